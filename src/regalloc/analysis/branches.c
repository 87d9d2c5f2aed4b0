/* The edges that lead to a value's uses.
 *
 * Method: a use that a branch's target dominates is reached along that branch alone. If some use is
 * past a join instead, any edge may lead to it. So a switch that defines a value for each of its
 * thousand cases takes a thousand stores, and not a million. */
#include "regalloc/analysis/branches.h"

static void list_branches(struct branch_finder *finder, const struct job *job)
{
    const struct flow *flow = &job->flow;
    finder->branches = NEW(job->arena, uint32_t, job->func.num_edges);
    finder->num_branches = NEW_ZEROED(job->arena, uint32_t, job->func.num_blocks);
    finder->taken_by = NEW_NONE(job->arena, uint32_t, job->func.num_edges);
    for (uint32_t i = 1; i < flow->num_reached; i++) {
        block_id block = flow->dom_order[i];
        struct pred pred = flow->preds[flow->first_pred[block]];
        if (count_preds(flow, block) == 1)
            finder->branches[flow->first_succ[pred.block] + finder->num_branches[pred.block]++] =
                pred.edge;
    }
}

/* The branch out of `from` whose target dominates `block`, or NONE. */
static uint32_t branch_towards(const struct branch_finder *finder, const struct flow *flow,
                               block_id from, block_id block)
{
    const uint32_t *branches = finder->branches + flow->first_succ[from];
    uint32_t low = 0, high = finder->num_branches[from];
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (flow->dom_first[flow->succs[branches[middle]]] <= flow->dom_first[block])
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && dominates(flow, flow->succs[branches[low - 1]], block) ? branches[low - 1]
                                                                             : NONE;
}

const index_vec *ph_edges_to_uses(struct branch_finder *finder, const struct liveness *live,
                                  value_id value)
{
    const struct job *job = live->job;
    const struct flow *flow = &job->flow;
    uint32_t from = live->values[value].block, use = live->values[value].first_use;
    if (!finder->branches)
        list_branches(finder, job);
    finder->edges.count = 0;
    for (; use; use = live->uses[use].next) {
        if (live->uses[use].block == from)
            continue;
        edge_id edge = branch_towards(finder, flow, from, live->uses[use].block);
        if (edge == NONE)
            break;
        if (finder->taken_by[edge] != value)
            VEC_PUSH(job->arena, finder->edges, edge);
        finder->taken_by[edge] = value;
    }
    if (use) {
        finder->edges.count = 0;
        for (edge_id edge = flow->first_succ[from]; edge < flow->first_succ[from + 1]; edge++)
            VEC_PUSH(job->arena, finder->edges, edge);
    }
    return &finder->edges;
}
