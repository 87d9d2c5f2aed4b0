/* Calls of sqrt and sqrtf, as an instruction. */
#ifndef PHIAL_OPT_CALLS_SQRT_H
#define PHIAL_OPT_CALLS_SQRT_H

#include "ir/func.h"

/* Whether `call` gets a square root from the C library, and has a result. */
bool ph_is_sqrt_call(const struct func *f, ref call);

/* Computes the root in place. The call stays for when that is not a number, since it may have to
 * set errno. Splits the block, in time linear in what follows the call. */
void ph_expand_sqrt(struct func *f, ref call);

#endif
