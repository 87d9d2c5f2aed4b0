/* The checker's own view of the function's graph.
 *
 * Needs:   a valid function.
 * Ensures: the order, predecessors, dominator tree and loops of check.h.
 * Method:  graph/flow.h, which the allocators use, proposes an order and a tree. Neither is
 *          believed until it has been proved here, from the function's own edges; all else is
 * worked out afresh. So a fault there can make the checker refuse, but never accept. The
 *          allocators' order is the one to use because it is the one in which they share slots. */
#include "graph/flow.h"
#include "regalloc/check/check.h"

static void graph_require(const struct checker *checker, bool holds)
{
    if (!holds)
        CHECK_FAIL(checker, NONE, "phial's analysis of the control flow is wrong");
}

/* The order starts at the entry, repeats no block, and leaves out no successor. */
static void graph_rank_blocks(const struct checker *checker, struct check_graph *graph)
{
    const phial_ra_func *func = checker->func;
    graph->rank = NEW_NONE(checker->arena, uint32_t, func->num_blocks);
    graph_require(checker, graph->num_reached > 0 && graph->order[0] == 0);
    for (uint32_t rank = 0; rank < graph->num_reached; rank++) {
        block_id block = graph->order[rank];
        graph_require(checker, block < func->num_blocks && graph->rank[block] == NONE);
        graph->rank[block] = rank;
    }
    for (uint32_t rank = 0; rank < graph->num_reached; rank++) {
        const phial_ra_block *block = &func->blocks[graph->order[rank]];
        for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
            graph_require(checker, graph->rank[func->edges[e].target] != NONE);
    }
}

/* A counting sort, which leaves each block's predecessors by rank. */
static void graph_list_preds(const struct checker *checker, struct check_graph *graph)
{
    const phial_ra_func *func = checker->func;
    uint32_t *first = NEW_ZEROED(checker->arena, uint32_t, func->num_blocks + 1);
    for (uint32_t rank = 0; rank < graph->num_reached; rank++) {
        const phial_ra_block *block = &func->blocks[graph->order[rank]];
        for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
            first[func->edges[e].target]++;
    }
    for (uint32_t b = 1; b <= func->num_blocks; b++)
        first[b] += first[b - 1];
    graph->preds = NEW(checker->arena, struct check_exit, first[func->num_blocks]);
    for (uint32_t rank = graph->num_reached; rank-- > 0;) {
        const phial_ra_block *block = &func->blocks[graph->order[rank]];
        for (edge_id e = block->first_edge + block->num_edges; e-- > block->first_edge;)
            graph->preds[--first[func->edges[e].target]] =
                (struct check_exit){graph->order[rank], e};
    }
    graph->first_pred = first;
}

/* Numbers the tree so that each block's subtree is one span. Parents must come first in order. */
static const struct check_span *graph_number_tree(const struct checker *checker,
                                                  const struct check_graph *graph)
{
    uint32_t num_blocks = checker->func->num_blocks;
    uint32_t *descendants = NEW_ZEROED(checker->arena, uint32_t, num_blocks);
    for (uint32_t rank = graph->num_reached; rank-- > 1;) {
        uint32_t block = graph->order[rank], parent = graph->idom[block];
        graph_require(checker, parent < num_blocks && graph->rank[parent] < rank);
        descendants[parent] += descendants[block] + 1;
    }
    struct check_span *subtrees = NEW(checker->arena, struct check_span, num_blocks);
    subtrees[0] = (struct check_span){0, 1};
    for (uint32_t rank = 1; rank < graph->num_reached; rank++) {
        uint32_t block = graph->order[rank], *next = &subtrees[graph->idom[block]].end;
        subtrees[block] = (struct check_span){*next, *next + 1};
        *next += descendants[block] + 1;
    }
    return subtrees;
}

/* If every edge into a block comes from its parent's subtree, then no path gets there without
 * passing the parent. An edge from an earlier block shows that some path does get there. */
static void graph_prove_tree(const struct checker *checker, const struct check_graph *graph)
{
    const struct check_span *subtrees = graph_number_tree(checker, graph);
    for (uint32_t rank = 1; rank < graph->num_reached; rank++) {
        block_id block = graph->order[rank];
        uint32_t first = graph->first_pred[block], end = graph->first_pred[block + 1];
        graph_require(checker, first < end && graph->rank[graph->preds[first].block] < rank);
        struct check_span allowed = subtrees[graph->idom[block]];
        for (uint32_t p = first; p < end; p++) {
            uint32_t number = subtrees[graph->preds[p].block].first;
            graph_require(checker, allowed.first <= number && number < allowed.end);
        }
    }
}

/* A loop runs from the target of an edge that goes back to past its source, and on to the end of
 * any loop that starts within it. Going backwards, `open` holds the ranks not yet in a loop. */
static void graph_find_loops(const struct checker *checker, struct check_graph *graph)
{
    uint32_t *open = NEW(checker->arena, uint32_t, graph->num_reached), num_open = 0;
    graph->loop_end = NEW_ZEROED(checker->arena, uint32_t, graph->num_reached);
    graph->loop_around = NEW_ZEROED(checker->arena, uint32_t, graph->num_reached);
    for (uint32_t rank = graph->num_reached; rank-- > 1;) {
        uint32_t last_pred = graph->first_pred[graph->order[rank] + 1] - 1;
        uint32_t end = graph->rank[graph->preds[last_pred].block] + 1;
        while (num_open > 0 && open[num_open - 1] < end) {
            uint32_t inner = open[--num_open];
            graph->loop_around[inner] = rank;
            end = MAX(end, graph->loop_end[inner]);
        }
        graph->loop_end[rank] = end > rank ? end : 0;
        open[num_open++] = rank;
    }
}

void ph_check_adopt_graph(struct checker *checker, const uint32_t *order, uint32_t num_reached,
                          const uint32_t *idom)
{
    struct check_graph graph = {.order = order, .num_reached = num_reached, .idom = idom};
    graph_rank_blocks(checker, &graph);
    graph_list_preds(checker, &graph);
    graph_prove_tree(checker, &graph);
    graph_find_loops(checker, &graph);
    checker->graph = graph;
}

void ph_check_graph(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    uint32_t *first_succ = NEW(checker->arena, uint32_t, func->num_blocks + 1);
    uint32_t *succs = NEW(checker->arena, uint32_t, func->num_edges);
    for (block_id b = 0; b < func->num_blocks; b++)
        first_succ[b] = func->blocks[b].first_edge;
    first_succ[func->num_blocks] = func->num_edges;
    for (edge_id e = 0; e < func->num_edges; e++)
        succs[e] = func->edges[e].target;
    struct flow proposal = {
        .num_blocks = func->num_blocks, .first_succ = first_succ, .succs = succs};
    ph_flow_order(checker->arena, &proposal);
    ph_flow_dominators(checker->arena, &proposal);
    ph_check_adopt_graph(checker, proposal.order, proposal.num_reached, proposal.idom);
}
