/* The sizes of RISC-V jumps, and the instructions that make each. */
#include "target/rv64/rv64.h"

/* Whether a jump is compressed when it goes `distance` bytes. */
static bool is_short(const struct insn *jump, int64_t distance)
{
    if (jump->op == R_J)
        return fits_signed(distance, 12);
    return (jump->cond == CC_EQ || jump->cond == CC_NE) && jump->regs[RS2] == ZERO &&
           COMMON >> jump->regs[RS1] & 1 && fits_signed(distance, 9);
}

/* The size of the opposite branch that goes over a long one's jump. */
static unsigned skip_size(const struct insn *jump)
{
    return jump->op == R_J ? 0 : is_short(jump, 0) ? 2 : 4;
}

unsigned ph_rv64_size_jump(struct insn *jump, int64_t distance)
{
    if (jump->reach == REACH_SHORT && is_short(jump, distance))
        return 2;
    unsigned skip = skip_size(jump);
    enum reach needed = fits_signed(distance, 13)          ? REACH_BRANCH
                        : fits_signed(distance - skip, 21) ? REACH_JUMP
                                                           : REACH_ALL;
    jump->reach = (uint8_t)MAX(jump->reach, needed);
    return jump->reach == REACH_BRANCH ? 4 : skip + (jump->reach == REACH_JUMP ? 4 : 8);
}

static enum row_name jump_row(enum row_name full, bool is_compressed)
{
    if (!is_compressed)
        return full;
    return full == R_J ? R_C_J : full == R_BEQ ? R_C_BEQZ : R_C_BNEZ;
}

unsigned ph_rv64_spell_jump(struct insn insns[2], const struct insn *jump)
{
    insns[0] = *jump;
    if (jump->reach <= REACH_BRANCH) {
        insns[0].op = jump_row(jump->op, jump->reach == REACH_SHORT);
        return 1;
    }
    unsigned skip = skip_size(jump), count = 0;
    if (skip) {
        insns[0].op = jump_row(branch_row(opposite_cc(jump->cond)), skip == 2);
        insns[count++].offset = (int32_t)skip + (jump->reach == REACH_JUMP ? 4 : 8);
    }
    insns[count] = make_insn(jump->reach == REACH_JUMP ? R_J : R_JUMP, 0);
    insns[count].mode = MODE_JUMP;
    insns[count].symbol = jump->symbol;
    insns[count].offset = jump->offset - (int32_t)skip;
    return count + 1;
}
