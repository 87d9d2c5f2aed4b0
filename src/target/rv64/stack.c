/* The steps by which the stack grows on RISC-V. */
#include "target/rv64/finish.h"

static void stack_minus(struct mach *m, unsigned to, unsigned reg)
{
    put_regs(m, R_SUB, to, SP, reg);
}

static void align_down(struct mach *m, unsigned reg, uint32_t align)
{
    put_with_imm(m, R_ANDI, reg, reg, -(int64_t)align);
}

static void touch(struct mach *m)
{
    put_access(m, R_LD, ZERO, SP, 0);
}

static void jump_if_above(struct mach *m, unsigned limit, label_id label)
{
    put_branch(m, CC_LT, limit, SP, label);
}

const struct stack_steps ph_rv64_stack_steps = {
    .add = ph_rv64_add,
    .stack_minus = stack_minus,
    .align_down = align_down,
    .touch = touch,
    .jump_if_above = jump_if_above,
};
