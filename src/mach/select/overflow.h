/* Selecting a test for overflow together with its arithmetic, and with the branch or the choice
 * that uses it. ir/arithmetic.h has an example. */
#ifndef PHIAL_MACH_SELECT_OVERFLOW_H
#define PHIAL_MACH_SELECT_OVERFLOW_H

#include "ir/arithmetic.h"
#include "mach/select/values.h"

/* The OP_OVERFLOW in this block that decides the word `condition`; or NULL. Sets `*negates` if the
 * condition holds when there is no overflow. */
const struct inst *ph_match_overflow(const struct selector *s, ref condition, bool *negates);

/* The value that the instruction which sets the flags for `test` must define. That is the test's
 * own arithmetic, which is then not selected again, if nothing before the root needs it; or else a
 * temporary. The root must have asked for all its other operands. */
value_id ph_claim_wrapped_result(struct selector *s, const struct inst *test);

#endif
