/* The last step of `local`: the registers to save, and the result. */
#include "regalloc/local/local.h"
#include "regalloc/plan/plan.h"

static void note_written(const struct local *l, phial_ra_loc loc, unsigned cls)
{
    l->result->saved[cls] |= reg_mask(loc) & l->func->machine->classes[cls].callee_saved;
}

static void find_saved(const struct local *l)
{
    for (operand_id k = 0; k < l->func->num_operands; k++)
        if (is_def(l->operands[k]))
            note_written(l, l->locs[k], l->values[l->operands[k].value].cls);
    for (uint32_t i = 0; i < l->edits.count; i++)
        note_written(l, l->edits.at[i].to, l->edits.at[i].cls);
    for (uint32_t i = 0; i < l->edge_edits.count; i++)
        note_written(l, l->edge_edits.at[i].to, l->edge_edits.at[i].cls);
}

void ph_local_finish(struct local *l)
{
    phial_ra_result *result = l->result;
    if (l->may_write_callee_saved)
        find_saved(l);
    set_frame_size(l->arena->fault, result, l->frame_size);
    result->locs = l->locs;
    result->edits = l->edits.at;
    result->num_edits = l->edits.count;
    result->splits = l->splits.at;
    result->num_splits = l->splits.count;
    result->edge_edits = l->edge_edits.at;
    result->num_edge_edits = l->edge_edits.count;
}
