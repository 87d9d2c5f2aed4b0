/* Multi-way branches: choosing and building the code that sends a value to its case. */
#ifndef PHIAL_OPT_CFG_DISPATCH_H
#define PHIAL_OPT_CFG_DISPATCH_H

#include "ir/edit.h"

/* The values from `low` to `high`, counted from the dispatch's origin, go to one target. */
struct segment {
    uint64_t low, high;
    uint32_t target; /* an index in `targets`; neighbours have different ones */
    uint32_t turn;   /* the old code tested segments in this order */
    float runs;      /* in each call, if the function is profiled; or in each dispatch, if hinted */
};

struct dispatch {
    ref subject;
    enum type type;
    uint64_t origin;
    const struct segment *segments; /* in order, from 0 and with no gap; nothing else can occur */
    uint32_t num_segments;
    const struct exit *targets; /* edges that have the destinations */
    uint32_t num_targets;
    bool is_hinted; /* the root's frequency is 1, and the segments' runs add up to that */
};

/* Sets `origin` and the segments, from intervals of the subject's own values. Those are in order,
 * from 0 and with no gap, and neighbours may have one target. */
void ph_set_segments(struct dispatch *dispatch, const struct segment *intervals, uint32_t count,
                     struct arena *scratch);

/* If that is better than the `num_tests` comparisons that start at the end of `root`, builds new
 * code for them, which `root` then jumps to. Returns whether it did. */
bool ph_build_dispatch(struct func *f, struct arena *scratch, const struct dispatch *dispatch,
                       uint32_t root, uint32_t num_tests);

#endif
