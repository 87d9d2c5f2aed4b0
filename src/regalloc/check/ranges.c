/* Where each value lives.
 *
 * A value is in a place, and will be read from there, exactly where the checker needs it to be. So
 * the ranges are the stretches of the checker's proof, sorted and joined. */
#include "base/sort.h"
#include "regalloc/check/check.h"

struct range_finder {
    struct checker checker;
    range_vec ranges;
};

enum range_field { RANGE_VALUE, RANGE_LOC, RANGE_FIRST_INST };

/* A stable sort. */
static void ranges_sort(struct range_finder *finder, enum range_field field)
{
    struct arena *arena = finder->checker.arena;
    struct arena_mark mark = arena_mark(arena);
    uint32_t count = finder->ranges.count;
    const phial_ra_range *old = NEW_COPY(arena, phial_ra_range, finder->ranges.at, count);
    uint64_t *keys = NEW(arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t fields[] = {old[i].value, old[i].loc, old[i].first_inst};
        keys[i] = pair_key(fields[field], i);
    }
    ph_sort_words(arena, keys, count);
    for (uint32_t i = 0; i < count; i++)
        finder->ranges.at[i] = old[(uint32_t)keys[i]];
    ph_arena_release(arena, mark);
}

/* Joins the ranges of one value in one place that meet or overlap. */
static void ranges_join(struct range_finder *finder)
{
    ranges_sort(finder, RANGE_FIRST_INST);
    ranges_sort(finder, RANGE_LOC);
    ranges_sort(finder, RANGE_VALUE);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < finder->ranges.count; i++) {
        phial_ra_range next = finder->ranges.at[i];
        phial_ra_range *last = kept ? &finder->ranges.at[kept - 1] : NULL;
        if (last && last->value == next.value && last->loc == next.loc &&
            last->end_inst >= next.first_inst)
            last->end_inst = MAX(last->end_inst, next.end_inst);
        else
            finder->ranges.at[kept++] = next;
    }
    finder->ranges.count = kept;
}

static void ranges_find(void *argument)
{
    struct range_finder *finder = argument;
    ph_check_form(&finder->checker);
    ph_check_timeline(&finder->checker);
    ph_check_values(&finder->checker, &finder->ranges);
    ranges_join(finder);
    ranges_sort(finder, RANGE_FIRST_INST);
    ranges_sort(finder, RANGE_VALUE);
}

phial_status ph_ra_ranges(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                          const phial_ra_range **ranges, uint32_t *num_ranges)
{
    struct range_finder finder = {.checker = {.ra = ra, .func = func, .result = result}};
    phial_status status = ph_attempt(&ra->fault, ranges_find, &finder);
    *ranges = status == PHIAL_OK ? finder.ranges.at : NULL;
    *num_ranges = status == PHIAL_OK ? finder.ranges.count : 0;
    return status;
}
