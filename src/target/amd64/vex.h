/* What finished x86-64 code needs with AVX. */
#ifndef PHIAL_TARGET_AMD64_VEX_H
#define PHIAL_TARGET_AMD64_VEX_H

#include "target/amd64/amd64.h"

/* Comes before a call, a tail call or a return is appended to a function with wide vectors. */
void ph_amd64_clear_upper_halves(struct mach *m, struct insn *insn);

#endif
