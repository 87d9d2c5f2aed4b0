/* Lowering the switches that a front end states.
 *
 * Ensures: there is no OP_CASES, and every block is reached. Counts, or else the front end's
 *          weights, go to the new branches.
 * Method:  the cases and the gaps between them are the intervals that dispatch.c works from. Those
 *          above the subject's possible bits are left out, so that a full table has no check. */
#include "opt/cfg/cases.h"

#include "ir/cases.h"
#include "ir/fold/fold.h"
#include "ir/weights.h"
#include "opt/cfg/dispatch.h"

/* How often each case is taken. A counted edge shares its runs among its cases. */
static float *find_runs(const struct func *f, const struct inst *cases, struct arena *scratch)
{
    uint32_t count = count_cases(cases);
    float *runs = NEW(scratch, float, count);
    uint32_t *sharing = NEW_ZEROED(scratch, uint32_t, block_at(f, cases->block)->succs.count);
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        sharing[case_at(f, cases, i).succ]++;
        total += hinted_weight(case_at(f, cases, i).weight);
    }
    for (uint32_t i = 0; i < count; i++) {
        struct switch_case entry = case_at(f, cases, i);
        runs[i] = f->profiled
                      ? runs_on_edge(f, cases->block, entry.succ) / (float)sharing[entry.succ]
                      : (float)(hinted_weight(entry.weight) / total);
    }
    return runs;
}

static void find_segments(struct func *f, const struct inst *cases, struct dispatch *dispatch,
                          struct arena *scratch)
{
    uint64_t greatest = ph_possible_bits(f, cases->args[0], cases->from) & type_mask(cases->from);
    const float *runs = find_runs(f, cases, scratch);
    uint32_t fallback = case_at(f, cases, 0).succ, count = 0;
    struct segment *intervals = NEW(scratch, struct segment, 2 * (uint64_t)count_cases(cases));
    uint64_t next = 0;
    for (uint32_t i = 1; i < count_cases(cases) && case_at(f, cases, i).value <= greatest; i++) {
        struct switch_case entry = case_at(f, cases, i);
        if (entry.value != next)
            intervals[count++] = (struct segment){next, entry.value - 1, fallback, 0, 0};
        intervals[count++] = (struct segment){entry.value, entry.value, entry.succ, i, runs[i]};
        next = entry.value + 1;
    }
    if (count == 0 || intervals[count - 1].high != greatest)
        intervals[count++] = (struct segment){next, greatest, fallback, 0, 0};

    /* Nothing says which values the default gets, so they count as those of the widest gap. */
    struct segment *widest = NULL;
    for (struct segment *gap = intervals; gap != intervals + count; gap++)
        if (gap->turn == 0 && (!widest || gap->high - gap->low > widest->high - widest->low))
            widest = gap;
    if (widest)
        widest->runs = runs[0];
    ph_set_segments(dispatch, intervals, count, scratch);
}

static void lower(struct func *f, block_index root, struct arena *scratch)
{
    const struct inst cases = *terminator_of(f, root);
    uint32_t num_targets = block_at(f, root)->succs.count;
    struct exit *targets = NEW(scratch, struct exit, num_targets);
    struct dispatch dispatch = {.subject = cases.args[0],
                                .type = cases.from,
                                .targets = targets,
                                .num_targets = num_targets,
                                .is_hinted = cases.sub & SWITCH_WEIGHED && !f->profiled};
    find_segments(f, &cases, &dispatch, scratch);
    for (uint32_t succ = 0; succ < num_targets; succ++) {
        targets[succ] = (struct exit){root, succ};
        /* Many tests may lead to one target, and each edge would add an input to each phi. */
        if (has_phis(f, successor(f, root, succ)))
            ph_edge_split(f, root, succ);
    }
    float frequency = block_at(f, root)->frequency;
    if (dispatch.is_hinted)
        block_at(f, root)->frequency = 1;
    ph_build_dispatch(f, scratch, &dispatch, root, UINT32_MAX);
    block_at(f, root)->frequency = frequency;
}

void ph_lower_cases(struct func *f, struct arena *scratch)
{
    for (block_index b = 0, count = f->blocks.count; b < count; b++) {
        if (terminator_of(f, b)->op != OP_CASES)
            continue;
        struct arena_mark mark = arena_mark(scratch);
        lower(f, b, scratch);
        ph_arena_release(scratch, mark);
    }
    f->has_cases = false;
    ph_remove_unreachable(f);
}
