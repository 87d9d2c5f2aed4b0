/* The flow of a graph whose blocks have been renumbered by rank, without analysing it again. */
#include "graph/flow.h"

static void renumber_preds(struct arena *arena, struct flow *flow, const struct flow *known)
{
    uint32_t count = flow->num_blocks, num_edges = flow->first_succ[count], total = 0;
    uint32_t *first = flow->first_pred = NEW(arena, uint32_t, count + 1);
    uint32_t *sources = NEW_ZEROED(arena, uint32_t, num_edges + 1);
    for (uint32_t block = 0; block < count; block++) {
        first[block] = total += count_preds(known, known->order[block]);
        sources[flow->first_succ[block]]++;
    }
    first[count] = total;

    /* Edges stand by rank too. `sources` says how many blocks' edges start at each. */
    struct pred *preds = flow->preds = NEW(arena, struct pred, num_edges);
    for (uint32_t edge = num_edges, block = count - 1; edge-- > 0;) {
        block -= sources[edge + 1];
        preds[--first[flow->succs[edge]]] = (struct pred){block, edge};
    }
}

void ph_flow_by_rank(struct arena *arena, struct flow *flow, const struct flow *known)
{
    const uint32_t *rank = known->rank, count = known->num_reached;
    uint32_t **arrays[] = {&flow->order,     &flow->preorder, &flow->loop_of,  &flow->idom,
                           &flow->dom_first, &flow->dom_size, &flow->dom_order};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = NEW(arena, uint32_t, count);
    for (uint32_t block = 0; block < count; block++) {
        uint32_t old = known->order[block];
        flow->order[block] = block;
        flow->preorder[block] = rank[known->preorder[block]];
        flow->loop_of[block] = known->loop_of[old];
        flow->idom[block] = block ? rank[known->idom[old]] : NONE;
        flow->dom_first[block] = known->dom_first[old];
        flow->dom_size[block] = known->dom_size[old];
        flow->dom_order[block] = rank[known->dom_order[block]];
    }
    flow->rank = flow->order;
    flow->num_reached = count;
    flow->irreducible = known->irreducible;
    flow->num_loops = known->num_loops;
    flow->loops = NEW(arena, struct loop, known->num_loops);
    for (uint32_t loop = 0; loop < known->num_loops; loop++) {
        flow->loops[loop] = known->loops[loop];
        flow->loops[loop].header = known->loops[loop].first;
    }
    renumber_preds(arena, flow, known);
}
