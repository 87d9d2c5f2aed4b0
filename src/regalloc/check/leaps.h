/* Short cuts up the dominator tree, over which a demand passes whole regions at once. */
#ifndef PHIAL_REGALLOC_CHECK_LEAPS_H
#define PHIAL_REGALLOC_CHECK_LEAPS_H

#include "regalloc/check/check.h"

enum { MAX_REGION_RUNS = 6, REGION_SCATTERED };

/* A set of blocks, as rising runs of their numbers. One that needs more runs is not kept. */
struct region {
    uint32_t num_runs; /* or REGION_SCATTERED */
    struct check_span runs[MAX_REGION_RUNS];
};

/* A way from a block's entry up to the end of `block`, one of its dominators. Every path between
 * the two stays within the steps from that end up to `reach`. */
struct leap {
    uint32_t block, reach;
    const struct region *region; /* just the blocks on those paths; NULL unless asked for */
};

/* `far` leaps 2^k - 1 levels, so that any dominator is a logarithmic number of leaps away. */
struct leaps {
    struct leap near, far;
    uint32_t depth;
};

/* Returns those of each reachable block but the entry. Needs the timeline. */
const struct leaps *ph_check_find_leaps(const struct checker *checker, bool with_regions);

#endif
