/* Selecting calls that have a landing block. */
#ifndef PHIAL_MACH_SELECT_EXCEPTIONS_H
#define PHIAL_MACH_SELECT_EXCEPTIONS_H

#include "mach/select/selector.h"

/* The exception comes in the register of the call's first result, and an instruction defines a
 * register once. So the two are one value. This comes before anything is selected. */
void ph_share_result_registers(struct selector *s);

/* This comes just before such a call is selected, so that it defines no value twice. */
void ph_drop_shared_results(struct selector *s, ref call);

#endif
