/* Edges: resolving each one's parallel copies, and choosing where they go.
 *
 * Needs:   shared slots, since two moves can only now be seen to name one place.
 * Ensures: an edge's edits run on that edge, and on no other where they would be seen. An edge
 *          gets a block of its own only if it has edits and neither end can take them. */
#include "base/sort.h"
#include "regalloc/plan.h"

static phial_ra_loc shared_loc(const struct plan *plan, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) != PHIAL_RA_LOC_SLOT)
        return loc;
    return phial_ra_make_loc(PHIAL_RA_LOC_SLOT, plan->slots.at[phial_ra_index_of(loc)].shared);
}

/* Whether edits that belong after the terminator of `from` would do the same before it. */
static bool can_precede_terminator(const struct plan *plan, uint32_t from, uint32_t edge,
                                   const phial_ra_edit *edits, uint32_t count)
{
    const phial_ra_func *func = &plan->job->func;
    const phial_ra_inst *inst = &func->insts[terminator_of(func, from)];
    bool branches = func->blocks[from].num_edges > 1;
    if (inst->clobbers || inst->flags & PHIAL_RA_CALL)
        return false;
    if (!branches && inst->num_operands == 0)
        return true;

    /* Above a branch they also run on the other edges, which must not mind, and must be rarer. */
    if (branches &&
        3 * edge_frequency(plan->job, from, edge) < 2 * plan->job->spans[from].frequency)
        return false;
    for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(func->operands[k]))
            return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_reg(edits[i].to) ||
            (branches && ~plan->edge_regs[edits[i].cls][edge].unshared & reg_mask(edits[i].to)))
            return false;
        for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
            if (plan->locs[k] == edits[i].to)
                return false;
    }
    return true;
}

/* Moves the edits of `edge`, the last of edge_edits from `first` on, to where they belong. */
static void place_edits(struct plan *plan, uint32_t from, uint32_t edge, uint32_t first,
                        bool *may_hoist)
{
    const phial_ra_func *func = &plan->job->func;
    phial_ra_edit *edits = plan->edge_edits.at + first;
    uint32_t count = plan->edge_edits.count - first, to = func->edges[edge].target, inst;
    bool at_start = to != 0 && count_preds(&plan->job->flow, to) == 1;
    enum stage_of_gap stage;
    if (!at_start && *may_hoist && can_precede_terminator(plan, from, edge, edits, count)) {
        inst = terminator_of(func, from);
        stage = GAP_PREPARE;
        *may_hoist = false;
    } else if (at_start) {
        inst = func->blocks[to].first_inst;
        stage = GAP_ARRIVE;
    } else {
        VEC_PUSH(plan->arena, plan->splits, (phial_ra_split){edge, first, count});
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        edits[i].inst = inst;
        VEC_PUSH(plan->arena, plan->edits[stage], edits[i]);
    }
    plan->edge_edits.count = first;
}

/* Resolves the copy that starts at order[next], of one class on one edge. Returns its end. */
static uint32_t resolve_edge_copy(struct plan *plan, const uint64_t *order, uint32_t next,
                                  uint32_t from, struct move *moves)
{
    const struct edge_move *first = &plan->edge_moves.at[(uint32_t)order[next]];
    uint32_t count = 0;
    for (uint64_t key = order[next] >> 32;
         next < plan->edge_moves.count && order[next] >> 32 == key; next++) {
        struct move move = plan->edge_moves.at[(uint32_t)order[next]].move;
        move.from = shared_loc(plan, move.from);
        move.to = shared_loc(plan, move.to);
        moves[count++] = move;
    }
    phial_ra_edit model = {.inst = NONE,
                           .cls = first->cls,
                           .keep_flags = edge_keeps_flags(&plan->job->func, from, first->edge)};
    ph_plan_copy(plan, &plan->edge_edits, model, moves, count,
                 plan->edge_regs[first->cls][first->edge].spare);
    return next;
}

void ph_place_edges(struct plan *plan)
{
    const struct edge_move *all = plan->edge_moves.at;
    uint32_t count = plan->edge_moves.count;
    if (count == 0)
        return;
    uint64_t *order = NEW(plan->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (uint64_t)(all[i].edge * PHIAL_RA_MAX_CLASSES + all[i].cls) << 32 | i;
    ph_sort_words(plan->arena, order, count);

    struct move *moves = NEW(plan->arena, struct move, count);
    uint32_t from = NONE;
    bool may_hoist = false;
    for (uint32_t next = 0; next < count;) {
        uint32_t edge = all[(uint32_t)order[next]].edge, first = plan->edge_edits.count;
        if (from == NONE || plan->job->flow.first_succ[from + 1] <= edge) {
            while (plan->job->flow.first_succ[++from + 1] <= edge)
                continue;
            may_hoist = true;
        }
        while (next < count && all[(uint32_t)order[next]].edge == edge)
            next = resolve_edge_copy(plan, order, next, from, moves);
        if (plan->edge_edits.count > first)
            place_edits(plan, from, edge, first, &may_hoist);
    }
}
