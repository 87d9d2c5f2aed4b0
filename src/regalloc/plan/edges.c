/* Edges: resolving each one's parallel copies, and choosing where they go.
 *
 * Needs:   shared slots, since two moves can only now be seen to name one place.
 * Ensures: an edge's edits run on that edge, and on no other where they would be seen. An edge
 *          gets a block of its own only if it has edits and neither end can take them.
 *
 *     @a: branch -> @b, @join        @b: jump -> @join
 *
 * The edits from @a to @b start @b, which has no other predecessor. Those from @b to @join go
 * before the jump. Those from @a to @join need a block, unless that is the likely edge and they
 * write only registers that neither the branch nor @b reads: then they go before the branch. */
#include "regalloc/overlap/resolve.h"

static phial_ra_loc shared_loc(const struct plan *plan, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) != PHIAL_RA_LOC_SLOT)
        return loc;
    return phial_ra_make_loc(PHIAL_RA_LOC_SLOT, plan->slots.at[phial_ra_index_of(loc)].shared);
}

static bool is_likely_edge(const struct job *job, block_id from, edge_id edge)
{
    return 3 * edge_frequency(job, from, edge) >= 2 * job->spans[from].frequency;
}

/* Whether edits that belong after the terminator of `from` would do the same before it. */
static bool can_precede_terminator(const struct plan *plan, block_id from, edge_id edge,
                                   const phial_ra_edit *edits, uint32_t count)
{
    const phial_ra_func *func = &plan->job->func;
    const phial_ra_inst *inst = &func->insts[terminator_of(func, from)];
    bool branches = func->blocks[from].num_edges > 1;
    if (may_be_call(inst) || func->blocks[from].num_edges > 2)
        return false;
    if (!branches && inst->num_operands == 0)
        return true;

    /* Above a branch they also run on the other edge, which must not mind, and must be rarer. */
    if (branches && !is_likely_edge(plan->job, from, edge))
        return false;
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(func->operands[k]))
            return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_reg(edits[i].to) ||
            (branches && ~plan->edge_regs[edits[i].cls][edge].unshared & reg_mask(edits[i].to)))
            return false;
        for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
            if (overwrites(plan->job, edits[i].to, plan->locs[k]))
                return false;
    }
    return true;
}

/* Moves the edits of `edge`, the last of edge_edits from `first` on, to where they belong. Only
 * one edge's may go above a branch: `hoisted_in` is the last block where some did. */
static void place_edits(struct plan *plan, block_id from, edge_id edge, uint32_t first,
                        uint32_t *hoisted_in)
{
    const phial_ra_func *func = &plan->job->func;
    phial_ra_edit *edits = plan->edge_edits.at + first;
    uint32_t count = plan->edge_edits.count - first, to = func->edges[edge].target, inst;
    bool at_start = to != 0 && count_preds(&plan->job->flow, to) == 1;
    enum stage_of_gap stage;
    if (!at_start && *hoisted_in != from &&
        can_precede_terminator(plan, from, edge, edits, count)) {
        inst = terminator_of(func, from);
        stage = GAP_PREPARE;
        *hoisted_in = from;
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

/* Resolves the copy of one class that starts at move `next` of an edge's list. Returns the rest. */
static uint32_t resolve_edge_copy(struct plan *plan, uint32_t from, edge_id edge, uint32_t next,
                                  struct move *moves)
{
    const struct edge_move *all = plan->edge_moves.at;
    uint8_t cls = all[next].cls;
    struct move *end = moves + plan->edge_moves.count, *first = end;
    for (; next != NONE && all[next].cls == cls; next = all[next].previous) {
        *--first = all[next].move;
        first->from = shared_loc(plan, first->from);
        first->to = shared_loc(plan, first->to);
    }
    phial_ra_edit model = {
        .inst = NONE, .cls = cls, .keep_flags = edge_keeps_flags(&plan->job->func, from, edge)};
    plan_any_copy(plan, &plan->edge_edits, model, first, (uint32_t)(end - first),
                  plan->edge_regs[cls][edge].spare);
    return next;
}

void ph_place_edges(struct plan *plan)
{
    if (plan->edge_moves.count == 0)
        return;
    const uint32_t *first_succ = plan->job->flow.first_succ;
    struct move *moves = NEW(plan->arena, struct move, plan->edge_moves.count);
    uint32_t from = 0, hoisted_in = NONE;
    for (edge_id edge = 0, count = plan->job->func.num_edges; edge < count; edge++) {
        if (plan->last_edge_move[edge] == NONE)
            continue;
        while (first_succ[from + 1] <= edge)
            from++;
        uint32_t first = plan->edge_edits.count;
        for (uint32_t next = plan->last_edge_move[edge]; next != NONE;)
            next = resolve_edge_copy(plan, from, edge, next, moves);
        if (plan->edge_edits.count > first)
            place_edits(plan, from, edge, first, &hoisted_in);
    }
}
