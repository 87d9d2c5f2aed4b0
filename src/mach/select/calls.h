/* Selecting a function's entry, calls and returns. */
#ifndef PHIAL_MACH_SELECT_CALLS_H
#define PHIAL_MACH_SELECT_CALLS_H

#include "mach/select/selector.h"

void ph_select_entry(struct selector *s);
void ph_select_call(struct selector *s, ref call, bool is_tail);
void ph_select_return(struct selector *s, const struct inst *ret);

/* The call that can take the place of a return, or 0. */
ref ph_find_tail_call(const struct selector *s, const struct inst *ret);

#endif
