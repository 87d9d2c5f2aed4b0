/* Volatile and atomic accesses on AArch64. */
#ifndef PHIAL_TARGET_ARM64_ATOMIC_H
#define PHIAL_TARGET_ARM64_ATOMIC_H

#include "target/arm64/arm64.h"

/* Selects an instruction that SYNCS. */
void ph_arm64_select_sync(struct selector *s, const struct inst *inst);

/* Appends what an update's or a compare-and-swap's loop stands for. */
void ph_arm64_expand_retry_loop(struct mach *m, const struct insn *loop);

#endif
