/* Volatile and atomic accesses on x86-64. */
#ifndef PHIAL_TARGET_AMD64_ATOMIC_H
#define PHIAL_TARGET_AMD64_ATOMIC_H

#include "target/amd64/amd64.h"

/* Selects an instruction that SYNCS. */
void ph_amd64_select_sync(struct selector *s, const struct inst *inst);

/* Finishes the last instruction, which `is_pinned`. */
void ph_amd64_finish_pinned(struct mach *m);

#endif
