/* Making a call only when its result is not known some quicker way. */
#ifndef PHIAL_OPT_CALLS_SHORTCUT_H
#define PHIAL_OPT_CALLS_SHORTCUT_H

#include "ir/func.h"

/* Moves `call`, which has one result, to a block of its own that runs only if `condition` is not 0.
 * Otherwise the result is `value`. Both are computed before the call. Returns that block, which
 * has the frequency 0, and is successor 0 of the one that the call was in. */
block_index ph_add_shortcut(struct func *f, ref call, ref condition, ref value);

#endif
