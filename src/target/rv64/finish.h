/* What the parts of RISC-V's code after allocation share. */
#ifndef PHIAL_TARGET_RV64_FINISH_H
#define PHIAL_TARGET_RV64_FINISH_H

#include "target/rv64/rv64.h"

/* These append one instruction, compressed if it can be. */
static inline void put_insn(struct mach *m, struct insn insn)
{
    ph_rv64_compress(append_insn(&m->code, insn));
}

static inline void put_regs(struct mach *m, enum row_name op, unsigned rd, unsigned rs1,
                            unsigned rs2)
{
    put_insn(m, make_on_regs(op, rd, rs1, rs2));
}

static inline void put_with_imm(struct mach *m, enum row_name op, unsigned rd, unsigned rs1,
                                int64_t imm)
{
    put_insn(m, make_with_imm(op, rd, rs1, imm));
}

/* A load or a store of `reg`. */
static inline void put_access(struct mach *m, enum row_name op, unsigned reg, unsigned base,
                              int64_t offset)
{
    struct insn insn = make_on_regs(op, NO_REG, base, NO_REG);
    insn.regs[ph_rv64_rows[op].form == RD_MEM ? RD : RS2] = (uint8_t)reg;
    insn.mode = MODE_BASE;
    insn.offset = (int32_t)offset;
    put_insn(m, insn);
}

static inline void put_branch(struct mach *m, enum cc cc, unsigned rs1, unsigned rs2,
                              label_id label)
{
    struct insn branch = make_on_regs(branch_row(cc), NO_REG, rs1, rs2);
    branch.cond = (uint8_t)cc;
    append_jump(m, branch, label);
}

/* Sets `rd` to `rs` + `addend`, a constant that can be spelled. It may use SCRATCH, which `rs` is
 * not. */
void ph_rv64_add(struct mach *m, unsigned rd, unsigned rs, int64_t addend);

#endif
