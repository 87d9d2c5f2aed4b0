/* Running `scan` again, this time keeping its record of losses.
 *
 * It is deterministic, so if the result is the same, this is the record of the first run. No run
 * need then know whether it will be drawn, and a result that was read from a file has one too. */
#include "explain/replay.h"

#include "regalloc/scan/losses.h"

static bool are_same_edits(const phial_ra_edit *a, const phial_ra_edit *b, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (a[i].from != b[i].from || a[i].to != b[i].to || a[i].value != b[i].value ||
            a[i].inst != b[i].inst)
            return false;
    return true;
}

static bool are_same_results(const phial_ra_func *func, const phial_ra_result *a,
                             const phial_ra_result *b)
{
    for (operand_id k = 0; k < func->num_operands; k++)
        if (a->locs[k] != b->locs[k])
            return false;
    return a->num_edits == b->num_edits && a->num_edge_edits == b->num_edge_edits &&
           are_same_edits(a->edits, b->edits, a->num_edits) &&
           are_same_edits(a->edge_edits, b->edge_edits, a->num_edge_edits);
}

static void mark_memory_users(bool *marks, const phial_ra_edit *edits, uint32_t count)
{
    for (const phial_ra_edit *edit = edits; count-- > 0; edit++)
        if (edit->value != NONE && (is_memory(edit->from) || is_memory(edit->to)))
            marks[edit->value] = true;
}

/* An edit does not say which of a value's assignments it serves, so those with several go. */
static void keep_relevant(struct losses *losses, const struct job *job,
                          const phial_ra_result *result)
{
    bool *is_relevant = NEW_ZEROED(job->arena, bool, job->func.num_values);
    mark_memory_users(is_relevant, result->edits, result->num_edits);
    mark_memory_users(is_relevant, result->edge_edits, result->num_edge_edits);
    for (value_id value = 0; job->origin && value < job->func.num_values; value++)
        if (job->origin[value] != value && job->origin[value] != NONE)
            is_relevant[job->origin[value]] = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < losses->list.count; i++)
        if (is_relevant[losses->list.at[i].value])
            losses->list.at[kept++] = losses->list.at[i];
    losses->list.count = kept;
}

struct losses ph_replay_losses(const struct liveness *live, const phial_ra_result *result)
{
    const struct job *job = live->job;
    struct losses losses = {0};
    if (result->stats.allocator != PHIAL_RA_USE_SCAN || job->demotion)
        return losses;
    struct arena_mark mark = arena_mark(&job->ra->output);
    struct plan plan;
    ph_plan_start(&plan, live);
    plan.losses = &losses;
    ph_allocate_scan(&plan, live);
    if (are_same_results(&job->func, ph_plan_finish(&plan, false), result))
        keep_relevant(&losses, job, result);
    else
        losses.list.count = 0;
    ph_arena_release(&job->ra->output, mark);
    return losses;
}
