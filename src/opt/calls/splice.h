/* Putting a copy of a function's body in the place of a call. */
#ifndef PHIAL_OPT_CALLS_SPLICE_H
#define PHIAL_OPT_CALLS_SPLICE_H

#include "ir/module.h"

/* The slots that bodies have brought into one caller. No two of those bodies run at once, so they
 * all draw on the same ones. A zeroed pool is empty. */
struct slot_pool {
    VEC(struct pooled_slot) slots;
    uint64_t size; /* in bytes */
};

/* The constant of `f` that equals one of another function. */
ref ph_copy_constant(struct func *f, const struct inst *constant);

/* `body` is saved, and ph_call_fits() holds. The results become copies. Takes time in proportion to
 * the body and to what follows the call in its block. `pool` grows in `scratch`. */
void ph_splice(struct func *f, ref call, const struct func *body, struct slot_pool *pool,
               struct arena *scratch);

#endif
