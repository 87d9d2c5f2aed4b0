/* The IL's words for volatile and atomic accesses, and for the promises of one access. */
#ifndef PHIAL_IL_ATOMICS_H
#define PHIAL_IL_ATOMICS_H

#include "base/buffer.h"
#include "ir/func.h"

/* Prints the modifiers of an instruction, if it has any, each with a space after it. */
void ph_print_access_modifiers(struct buffer *out, const struct inst *inst);

/* That of an OP_UPDATE, an OP_CAS or an OP_FENCE. */
const char *ph_atomic_mnemonic(const struct inst *inst);

#endif
