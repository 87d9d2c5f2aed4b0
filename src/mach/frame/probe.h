/* Growing the stack by more than a guard page, or by an amount that is not known.
 *
 * The stack pointer goes down in steps, and the stack is touched after each, so that the guard is
 * never stepped over. `limit` is a register that is free. */
#ifndef PHIAL_MACH_FRAME_PROBE_H
#define PHIAL_MACH_FRAME_PROBE_H

#include "mach/mach.h"

/* Lowers the stack pointer by `size` bytes, and then to a multiple of `align`. Unless that is
 * counted from the frame register, it ends `depth` below the frame address; else `depth` is NONE.
 */
void ph_lower_stack(struct mach *m, unsigned limit, uint32_t size, uint32_t align, uint32_t depth);

/* For `alloc`: takes as many bytes as the register `size` says, and puts their address in `result`,
 * which may be `limit`. The stack pointer ends at a multiple of `align`. */
void ph_grow_stack(struct mach *m, unsigned limit, unsigned result, unsigned size, uint32_t align);

#endif
