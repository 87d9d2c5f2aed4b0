/* Slots for allocations of a constant size that stand outside the entry block. */
#ifndef PHIAL_OPT_SCALAR_ALLOCS_H
#define PHIAL_OPT_SCALAR_ALLOCS_H

#include "ir/func.h"

/* Runs at every level, before the ABI is applied, on a function that `has_sized_allocs`. */
void ph_give_allocs_slots(struct func *f, struct arena *scratch);

#endif
