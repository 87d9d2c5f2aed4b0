/* Volatile and atomic accesses on RISC-V. */
#ifndef PHIAL_TARGET_RV64_ATOMIC_H
#define PHIAL_TARGET_RV64_ATOMIC_H

#include "target/rv64/rv64.h"

/* Selects an instruction that SYNCS. */
void ph_rv64_select_sync(struct selector *s, const struct inst *inst);

/* Appends what an update's or a compare-and-swap's loop stands for. */
void ph_rv64_expand_retry_loop(struct mach *m, const struct insn *loop);

#endif
