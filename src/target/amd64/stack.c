/* The steps by which the stack grows on x86-64. */
#include "target/amd64/stack.h"

static void add(struct mach *m, unsigned to, unsigned from, int64_t addend)
{
    if (to != from)
        put_memory(m, X_LEA, to, from, addend);
    else
        put_imm(m, addend < 0 ? X_SUB_IMM : X_ADD_IMM, to, MAX(addend, -addend));
}

static void stack_minus(struct mach *m, unsigned to, unsigned reg)
{
    put_regs(m, X_MOV, to, RSP);
    put_regs(m, X_SUB, to, reg);
}

static void align_down(struct mach *m, unsigned reg, uint32_t align)
{
    put_imm(m, X_AND_IMM, reg, -(int64_t)align);
}

static void touch(struct mach *m)
{
    put_memory(m, X_TEST, RSP, RSP, 0);
}

static void jump_if_above(struct mach *m, unsigned limit, label_id label)
{
    struct insn jump = make_insn(X_JCC, 0);
    jump.cond = CC_G;
    put_regs(m, X_CMP, RSP, limit);
    append_jump(m, jump, label);
}

const struct stack_steps ph_amd64_stack_steps = {
    .add = add,
    .stack_minus = stack_minus,
    .align_down = align_down,
    .touch = touch,
    .jump_if_above = jump_if_above,
};
