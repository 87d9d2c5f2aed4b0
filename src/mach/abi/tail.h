/* Whether a call's arguments fit where the function's own came, so that it can be a tail call. */
#ifndef PHIAL_MACH_ABI_TAIL_H
#define PHIAL_MACH_ABI_TAIL_H

#include "ir/module.h"

/* The function's own parameter whose word on the stack a tail call can fill with `argument`, or
 * NONE. The search starts at the parameter `from`, since offsets rise along a list. */
uint32_t ph_find_reusable_param(const struct func *f, struct passing argument, uint32_t from);

/* Whether each argument on the stack has such a parameter. */
bool ph_can_reuse_stack(const struct func *f, const struct signature *callee);

/* For a CALL_MUST_TAIL whose homes are decided. Each fails with PHIAL_ERR_INPUT at its place. */
void ph_check_tail_call(const struct func *f, ref call);
_Noreturn void ph_refuse_aggregate_in_tail_call(const struct func *f, ref call,
                                                struct passing passing);

#endif
