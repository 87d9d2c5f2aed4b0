/* A gate is a few instructions at a fixed address, which jump wherever a cell in memory says.
 *
 * The jump leaves the cell's address in a scratch register. So the cell may lead to the one
 * trampoline, which saves the arguments, asks the cell's `bind` where to go, and goes there. */
#ifndef PHIAL_HOST_GATES_H
#define PHIAL_HOST_GATES_H

#include <phial/phial.h>
#include <stdatomic.h>

#include "base/base.h"

/* The trampoline knows the offsets. */
struct gate_cell {
    _Atomic(phial_function) target;
    phial_function (*bind)(struct gate_cell *cell);
    bool keeps_wide_vectors; /* as arguments; only if ph_host_has_wide_vectors() */
};

#ifdef __x86_64__
enum { GATE_SIZE = 16 };
#else
enum { GATE_SIZE = 32 };
#endif

/* NULL if there is none for this machine or compiler; there are then no gates either. */
phial_function ph_trampoline(void);

/* Writes a gate at `to`, which will run at `address`, less than 1 GiB before the cell. */
void ph_write_gate(void *to, const void *address, const struct gate_cell *cell);

#endif
