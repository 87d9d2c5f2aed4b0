/* Making a call only when its result is not known some quicker way. */
#ifndef PHIAL_OPT_CALLS_SHORTCUT_H
#define PHIAL_OPT_CALLS_SHORTCUT_H

#include "ir/func.h"

/* Moves `call` to a block of its own that runs only if `condition`, which is computed before it, is
 * not 0. Returns that block, which has the frequency 0, and is successor 0 of the one that the call
 * was in. The block after it has a phi for each result, whose input 0 is still to be given. */
block_index ph_set_call_aside(struct func *f, ref call, ref condition);

/* The same for a call with one result, which is otherwise `value`. */
block_index ph_add_shortcut(struct func *f, ref call, ref condition, ref value);

#endif
