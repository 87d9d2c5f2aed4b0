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

/* The locations that name slots, and so are still to get their places. */
struct slot_names {
    phial_ra_loc **at;
    uint32_t count;
};

static inline void list_if_slot(struct slot_names *names, phial_ra_loc *loc)
{
    names->at[names->count] = loc;
    names->count += phial_ra_kind_of(*loc) == PHIAL_RA_LOC_SLOT;
}

/* Notes the registers and slots that edits have, and gives them the client's names for values. */
static void survey_edits(struct plan *plan, phial_ra_edit *edits, uint32_t count,
                         struct slot_names *names)
{
    const value_id *origin = plan->job->origin;
    for (phial_ra_edit *edit = edits; edit != edits + count; edit++) {
        list_if_slot(names, &edit->from);
        list_if_slot(names, &edit->to);
        plan->written[edit->cls] |= reg_mask(edit->to);
        if (origin && edit->value != NONE)
            edit->value = origin[edit->value];
    }
}

static struct slot *shared_slot(const struct plan *plan, phial_ra_loc loc)
{
    return &plan->slots.at[plan->slots.at[phial_ra_index_of(loc)].shared];
}

static void place_named_slots(struct plan *plan, struct slot_names names, phial_ra_result *result)
{
    result->frame_align = 1;
    if (names.count == 0)
        return;
    for (uint32_t i = 0; i < names.count; i++)
        shared_slot(plan, *names.at[i])->used = true;
    ph_lay_out_slots(plan, result);
    for (uint32_t i = 0; i < names.count; i++)
        *names.at[i] = shared_slot(plan, *names.at[i])->place;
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
    uint64_t most =
        (uint64_t)result->num_edits + result->num_edge_edits + plan->memory_operands.count;
    struct slot_names names = {NEW(plan->arena, phial_ra_loc *, most + 1), 0};
    survey_edits(plan, edits, result->num_edits, &names);
    survey_edits(plan, edge_edits, result->num_edge_edits, &names);
    for (uint32_t i = 0; i < plan->memory_operands.count; i++)
        list_if_slot(&names, &plan->locs[operands[i].operand]);
    place_named_slots(plan, names, result);

    for (uint32_t cls = 0; cls < job->func.machine->num_classes; cls++)
        result->saved[cls] = plan->written[cls] & job->func.machine->classes[cls].callee_saved;
    if (with_stats)
        result->stats = ph_cost_of(job, result, operands, plan->memory_operands.count);
    return result;
}
