/* Inlining at a call that has a landing block, which the calls of the body then inherit. */
#ifndef PHIAL_OPT_CALLS_INHERIT_H
#define PHIAL_OPT_CALLS_INHERIT_H

#include "ir/exceptions.h"

/* What followed the call, now a block of its own in which both outcomes meet. */
struct outcome {
    block_index block;
    ref caught[NUM_CAUGHT]; /* its phis for those */
    struct passing passings[NUM_CAUGHT];
};

/* Before the body is spliced: leaves a call that has no landing block. */
struct outcome ph_detach_landing(struct func *f, ref call);

/* After it: has each call from the instruction `first` on lead to the outcome if it throws. If
 * there is none, blocks may become unreachable. */
void ph_inherit_landing(struct func *f, const struct outcome *outcome, ref first);

#endif
