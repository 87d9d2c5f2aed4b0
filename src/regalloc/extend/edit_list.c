/* Gathering edits in any order, and sorting them into a result. */
#include "base/sort.h"
#include "regalloc/extend/extend.h"

void ph_list_edit(struct edit_list *list, gap_id gap, enum edit_stage stage, phial_ra_edit edit)
{
    const struct job *job = list->job;
    const phial_ra_func *func = &job->func;
    inst_id next = gap;
    if (gap >= func->num_insts) {
        block_id target = func->edges[gap - func->num_insts].target;
        next = func->blocks[target].first_inst;
        if (target != 0 && count_preds(&job->flow, target) == 1) {
            gap = next;
            stage = MIN(stage, EDIT_ARRIVE);
        }
    }
    edit.inst = gap < func->num_insts ? gap : NONE;
    edit.keep_flags |= keeps_flags(func, next);
    VEC_PUSH(job->arena, list->keys, pair_key(gap * NUM_EDIT_STAGES + stage, list->edits.count));
    VEC_PUSH(job->arena, list->edits, edit);
}

void ph_list_edits_of(struct edit_list *list, const phial_ra_result *result)
{
    for (uint32_t i = 0; i < result->num_edits; i++)
        ph_list_edit(list, result->edits[i].inst, EDIT_ORDINARY, result->edits[i]);
    for (uint32_t i = 0; i < result->num_splits; i++) {
        phial_ra_split split = result->splits[i];
        for (uint32_t k = split.first_edit; k < split.first_edit + split.num_edits; k++)
            ph_list_edit(list, gap_on_edge(&list->job->func, split.edge), EDIT_ORDINARY,
                         result->edge_edits[k]);
    }
}

void ph_install_edits(struct edit_list *list, phial_ra_result *result)
{
    struct arena *output = &list->job->ra->output;
    uint32_t count = list->edits.count, num_insts = list->job->func.num_insts, num_before = 0;
    phial_ra_edit *sorted = NEW(output, phial_ra_edit, count);
    VEC(phial_ra_split) splits = {0};
    ph_sort_words(list->job->arena, list->keys.at, count);
    for (uint32_t i = 0; i < count; i++) {
        gap_id gap = (uint32_t)(list->keys.at[i] >> 32) / NUM_EDIT_STAGES;
        sorted[i] = list->edits.at[(uint32_t)list->keys.at[i]];
        if (gap < num_insts)
            num_before++;
        else if (splits.count && VEC_LAST(splits).edge == gap - num_insts)
            VEC_LAST(splits).num_edits++;
        else
            VEC_PUSH(output, splits, (phial_ra_split){gap - num_insts, i - num_before, 1});
    }
    result->edits = sorted;
    result->num_edits = num_before;
    result->edge_edits = sorted + num_before;
    result->num_edge_edits = count - num_before;
    result->splits = splits.at;
    result->num_splits = splits.count;
}

struct edit_index ph_index_edits(const struct job *job, const phial_ra_result *result)
{
    struct edit_index index = {NEW_ZEROED(job->arena, uint32_t, job->func.num_insts + 1),
                               NEW_ZEROED(job->arena, phial_ra_split, job->func.num_edges)};
    if (!result)
        return index;
    for (uint32_t i = 0; i < result->num_edits; i++)
        index.first[result->edits[i].inst + 1]++;
    for (inst_id i = 0; i < job->func.num_insts; i++)
        index.first[i + 1] += index.first[i];
    for (uint32_t i = 0; i < result->num_splits; i++)
        index.split_of[result->splits[i].edge] = result->splits[i];
    return index;
}
