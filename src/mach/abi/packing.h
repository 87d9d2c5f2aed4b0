/* Arguments that share a word of the stack. */
#ifndef PHIAL_MACH_ABI_PACKING_H
#define PHIAL_MACH_ABI_PACKING_H

#include "ir/func.h"

/* For an ABI that `packs_stack`, just before selection. Afterwards each argument on the stack has
 * a word to itself, and so has each parameter that a tail call may overwrite. */
void ph_join_packed_words(struct func *f);

#endif
