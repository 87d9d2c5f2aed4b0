/* Volatile and atomic accesses on RISC-V. */
#ifndef PHIAL_TARGET_RV64_ATOMIC_H
#define PHIAL_TARGET_RV64_ATOMIC_H

#include "ir/atomic.h"
#include "target/rv64/rv64.h"

/* A compare-and-swap of a field has one more operand than an instruction has fields. */
enum { FIELD_MASK_REG = LOOP_DATA };

static inline unsigned ordering_bits(unsigned sync)
{
    return (acquires(sync) ? ORDERING_AQ : 0) | (releases(sync) ? ORDERING_RL : 0);
}

/* Selects an instruction that SYNCS. */
void ph_rv64_select_sync(struct selector *s, const struct inst *inst);

/* Appends what an update's or a compare-and-swap's loop stands for. */
void ph_rv64_expand_retry_loop(struct mach *m, const struct insn *loop);

#endif
