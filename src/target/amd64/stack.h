/* Appending x86-64 instructions on longs, for the code that manages the stack. */
#ifndef PHIAL_TARGET_AMD64_STACK_H
#define PHIAL_TARGET_AMD64_STACK_H

#include "target/amd64/amd64.h"

static inline void put_regs(struct mach *m, enum row_name op, unsigned reg, unsigned rm)
{
    append_on_regs(m, op, 8, reg, rm);
}

static inline void put_imm(struct mach *m, enum row_name op, unsigned rm, int64_t imm)
{
    append_on_regs(m, op, 8, NO_REG, rm)->imm = imm;
}

static inline void put_memory(struct mach *m, enum row_name op, unsigned reg, unsigned base,
                              int64_t offset)
{
    struct insn *insn = append_on_regs(m, op, 8, reg, base);
    insn->mode = MODE_BASE;
    insn->offset = (int32_t)offset;
}

#endif
