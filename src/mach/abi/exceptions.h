/* Receiving what the unwinder hands to a landing block. */
#ifndef PHIAL_MACH_ABI_EXCEPTIONS_H
#define PHIAL_MACH_ABI_EXCEPTIONS_H

#include "mach/abi/abi.h"

/* For a function that `has_landings`, once the rest of the ABI has been applied. */
void ph_receive_exceptions(struct func *f, const struct abi *abi, struct arena *scratch);

#endif
