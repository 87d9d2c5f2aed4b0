/* From a plan to a result: slots get their places, edges their edits, and edits their order. */
#include "regalloc/plan/plan.h"

/* A counting sort by instruction, which keeps the stages, and each one's own order. */
static phial_ra_edit *sort_edits(const struct plan *plan, uint32_t *count)
{
    uint32_t num_insts = plan->job->func.num_insts, total = 0;
    uint32_t *next = NEW_ZEROED(plan->arena, uint32_t, num_insts);
    for (const edit_vec *stage = plan->edits; stage != plan->edits + NUM_GAP_STAGES; stage++)
        for (uint32_t i = 0, n = stage->count; i < n; i++)
            next[stage->at[i].inst]++;
    for (inst_id inst = 0; inst < num_insts; inst++) {
        uint32_t here = next[inst];
        next[inst] = total;
        total += here;
    }
    phial_ra_edit *sorted = NEW(&plan->job->ra->output, phial_ra_edit, total);
    for (const edit_vec *stage = plan->edits; stage != plan->edits + NUM_GAP_STAGES; stage++)
        for (uint32_t i = 0, n = stage->count; i < n; i++)
            sorted[next[stage->at[i].inst]++] = stage->at[i];
    *count = total;
    return sorted;
}

static void mark_slot(struct plan *plan, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_SLOT)
        plan->slots.at[plan->slots.at[phial_ra_index_of(loc)].shared].used = true;
}

static void mark_slots_of_edits(struct plan *plan, const phial_ra_edit *edits, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        mark_slot(plan, is_reg(edits[i].to) ? edits[i].from : edits[i].to);
}

static phial_ra_loc final_place(const struct plan *plan, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) != PHIAL_RA_LOC_SLOT)
        return loc;
    return plan->slots.at[plan->slots.at[phial_ra_index_of(loc)].shared].place;
}

/* Gives edits their final locations, and the client's names for their values. */
static void finish_edits(struct plan *plan, phial_ra_edit *edits, uint32_t count)
{
    const value_id *origin = plan->job->origin;
    for (phial_ra_edit *edit = edits; edit != edits + count; edit++) {
        edit->from = final_place(plan, edit->from);
        edit->to = final_place(plan, edit->to);
        plan->written[edit->cls] |= reg_mask(edit->to);
        if (origin && edit->value != NONE)
            edit->value = origin[edit->value];
    }
}

phial_ra_result *ph_plan_finish(struct plan *plan, bool with_stats)
{
    const struct job *job = plan->job;
    struct arena *output = &job->ra->output;
    ph_share_slots(plan);
    ph_place_edges(plan);

    phial_ra_result *result = NEW_ZEROED(output, phial_ra_result, 1);
    phial_ra_edit *edits = sort_edits(plan, &result->num_edits);
    phial_ra_edit *edge_edits =
        NEW_COPY(output, phial_ra_edit, plan->edge_edits.at, plan->edge_edits.count);
    result->locs = plan->locs;
    result->edits = edits;
    result->splits = NEW_COPY(output, phial_ra_split, plan->splits.at, plan->splits.count);
    result->num_splits = plan->splits.count;
    result->edge_edits = edge_edits;
    result->num_edge_edits = plan->edge_edits.count;

    const struct memory_operand *operands = plan->memory_operands.at;
    mark_slots_of_edits(plan, edits, result->num_edits);
    mark_slots_of_edits(plan, edge_edits, result->num_edge_edits);
    for (uint32_t i = 0; i < plan->memory_operands.count; i++)
        mark_slot(plan, plan->locs[operands[i].operand]);
    ph_lay_out_slots(plan, result);
    finish_edits(plan, edits, result->num_edits);
    finish_edits(plan, edge_edits, result->num_edge_edits);
    for (uint32_t i = 0; i < plan->memory_operands.count; i++)
        plan->locs[operands[i].operand] = final_place(plan, plan->locs[operands[i].operand]);

    for (uint32_t cls = 0; cls < job->func.machine->num_classes; cls++)
        result->saved[cls] = plan->written[cls] & job->func.machine->classes[cls].callee_saved;
    if (with_stats)
        result->stats = ph_cost_of(job, result, operands, plan->memory_operands.count);
    return result;
}
