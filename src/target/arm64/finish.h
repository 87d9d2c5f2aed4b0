/* What the parts of AArch64's code after allocation share. */
#ifndef PHIAL_TARGET_ARM64_FINISH_H
#define PHIAL_TARGET_ARM64_FINISH_H

#include "target/arm64/arm64.h"

/* These append an instruction on longs, which stays where it is until the next. */
static inline struct insn *put_regs(struct mach *m, enum row_name op, unsigned d, unsigned n,
                                    unsigned index)
{
    return append_insn(&m->code, make_on_regs(op, 8, d, n, index));
}

static inline void put_imm(struct mach *m, enum row_name op, unsigned d, unsigned n, int64_t imm)
{
    put_regs(m, op, d, n, NO_REG)->imm = imm;
}

static inline struct insn *put_memory(struct mach *m, enum row_name op, unsigned reg, unsigned mode,
                                      unsigned base, int64_t offset)
{
    struct insn *insn = put_regs(m, op, reg, base, NO_REG);
    insn->mode = (uint8_t)mode;
    insn->offset = (int32_t)offset;
    return insn;
}

static inline void put_branch(struct mach *m, unsigned cc, label_id label)
{
    struct insn branch = make_insn(A_B_COND, 0);
    branch.cond = (uint8_t)cc;
    append_jump(m, branch, label);
}

/* Sets `d` to `n` + `addend`. Either may be SP. It may use SCRATCH, which `n` is not. */
void ph_arm64_add(struct mach *m, unsigned d, unsigned n, int64_t addend);

/* Appends an instruction, unless one of the last few can do its work too. */
void ph_arm64_merge(struct mach *m, const struct insn *insn);

#endif
