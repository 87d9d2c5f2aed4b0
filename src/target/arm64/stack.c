/* The steps by which the stack grows on AArch64. */
#include "target/arm64/finish.h"

static void stack_minus(struct mach *m, unsigned to, unsigned reg)
{
    put_regs(m, A_SUB_EXT, to, SP, reg)->imm = MOD_UXTX;
}

static void align_down(struct mach *m, unsigned reg, uint32_t align)
{
    put_imm(m, A_AND_IMM, reg, reg, -(int64_t)align);
}

static void touch(struct mach *m)
{
    put_memory(m, A_LDR_X, ZR, MODE_BASE, SP, 0);
}

static void jump_if_above(struct mach *m, unsigned limit, label_id label)
{
    put_regs(m, A_CMP_EXT, NO_REG, SP, limit)->imm = MOD_UXTX;
    put_branch(m, CC_GT, label);
}

const struct stack_steps ph_arm64_stack_steps = {
    .add = ph_arm64_add,
    .stack_minus = stack_minus,
    .align_down = align_down,
    .touch = touch,
    .jump_if_above = jump_if_above,
};
