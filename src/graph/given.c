/* The flow of a graph whose order, dominators and loops are known, without searching it. */
#include "graph/flow.h"

static const uint32_t lone_zeros[2], lone_size = 1, lone_idom = NONE;
static const struct pred lone_preds[1];
static const struct loop lone_loop = {.parent = NONE, .end = 1};

const struct flow ph_flow_of_one_block = {
    .num_blocks = 1,
    .first_succ = lone_zeros,
    .succs = lone_zeros,
    .num_reached = 1,
    .order = (uint32_t *)lone_zeros,
    .rank = (uint32_t *)lone_zeros,
    .first_pred = (uint32_t *)lone_zeros,
    .preds = (struct pred *)lone_preds,
    .loops = (struct loop *)&lone_loop,
    .num_loops = 1,
    .loop_of = (uint32_t *)lone_zeros,
    .preorder = (uint32_t *)lone_zeros,
    .idom = (uint32_t *)&lone_idom,
    .dom_first = (uint32_t *)lone_zeros,
    .dom_size = (uint32_t *)&lone_size,
    .dom_order = (uint32_t *)lone_zeros,
};

static void list_ordered_preds(struct arena *arena, struct flow *flow)
{
    const uint32_t *succs = flow->succs, *first_succ = flow->first_succ;
    uint32_t count = flow->num_blocks, num_edges = first_succ[count], total = 0;
    uint32_t *first = flow->first_pred = NEW_ZEROED(arena, uint32_t, count + 1);
    uint32_t *sources = NEW_ZEROED(arena, uint32_t, num_edges + 1);
    for (uint32_t edge = 0; edge < num_edges; edge++)
        first[succs[edge]]++;
    for (uint32_t block = 0; block < count; block++) {
        first[block] = total += first[block];
        sources[first_succ[block]]++;
        flow->order[block] = block;
    }
    first[count] = total;

    /* Edges stand by rank too. `sources` says how many blocks' edges start at each. */
    struct pred *preds = flow->preds = NEW(arena, struct pred, num_edges);
    for (uint32_t edge = num_edges, block = count - 1; edge-- > 0;) {
        block -= sources[edge + 1];
        preds[--first[succs[edge]]] = (struct pred){block, edge};
    }
}

void ph_flow_given(struct arena *arena, struct flow *flow, const uint32_t *idom)
{
    flow->num_reached = flow->num_blocks;
    flow->rank = flow->order = NEW(arena, uint32_t, flow->num_blocks);
    flow->preorder = NULL;
    list_ordered_preds(arena, flow);
    ph_number_loops(arena, flow);
    flow->idom = (uint32_t *)idom; /* it is only read */
    ph_number_dominators(arena, flow);
}
