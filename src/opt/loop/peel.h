/* Putting iterations in front of a loop that is known to make them. */
#ifndef PHIAL_OPT_LOOP_PEEL_H
#define PHIAL_OPT_LOOP_PEEL_H

#include "ir/dbgloc.h"
#include "ir/edit.h"

/* For an innermost loop with one entry, one back edge, and one exit that every iteration tests. */
struct peeler {
    struct func *f;
    const struct flow *flow; /* from before any block was added */
    struct arena *scratch;
    ref *copies; /* by instruction of a loop: what it is in the latest iteration */

    loop_index loop;
    struct exit entry; /* the edge into the header from outside */
    struct exit stay;  /* the edge of the exit's test that does not leave */

    /* These two start zeroed. */
    struct dbgloc_copier dbglocs;
    index_vec inputs;
};

/* Puts one iteration, without its test, on `entry`, which then starts in the last of the new
 * blocks. They run `share` times as often as the loop's own. What follows the loop needs no repair,
 * since it is still the loop that leads there. */
void ph_peel(struct peeler *p, float share);

#endif
