/* Which constants AArch64 instructions can hold, and how to make the others. */
#include "target/arm64/arm64.h"

static uint64_t rotate_right(uint64_t n, unsigned count)
{
    return n >> (count & 63) | n << (-count & 63);
}

/* Rotated so that a run of ones starts at bit 0, the pattern shows its ones at the low end and its
 * zeros at the high end. Together they are its period, if it has one. */
uint32_t ph_arm64_encode_pattern(uint64_t n, unsigned size)
{
    if (size == 4)
        n = pair_key((uint32_t)n, (uint32_t)n);
    if (n == 0 || n == UINT64_MAX)
        return NONE;
    uint64_t above_lowest_run = n & (n + 1);
    unsigned rotation = above_lowest_run ? lowest_bit(above_lowest_run) : 0;
    uint64_t rotated = rotate_right(n, rotation);
    unsigned ones = lowest_bit(~rotated), period = ones + 63 - highest_bit(rotated);
    if (rotate_right(n, period) != n)
        return NONE;
    return (period >> 6) << 12 | (-rotation & (period - 1)) << 6 |
           ((-2 * period | (ones - 1)) & 63);
}

/* A sign, an exponent from -3 to 4, and four bits of fraction. */
uint32_t ph_arm64_encode_fraction(uint64_t bits, unsigned size)
{
    unsigned dropped = size == 8 ? 48 : 19, sign_at = 8 * size - 1;
    unsigned repeated = sign_at - dropped - 7; /* the exponent's bits that must be alike */
    uint64_t exponent = bits >> (dropped + 6) & low_bits(repeated + 1);
    if (bits & low_bits(dropped) || (exponent != bit(repeated) && exponent != low_bits(repeated)))
        return NONE;
    return (uint32_t)((bits >> sign_at & 1) << 7 | (bits >> dropped & 0x7f));
}

static unsigned count_halfwords(uint64_t n)
{
    unsigned count = 0;
    for (; n; n >>= 16)
        count += (uint16_t)n != 0;
    return count;
}

unsigned ph_arm64_spell_constant(struct insn insns[4], unsigned reg, uint64_t n)
{
    unsigned size = n <= UINT32_MAX ? 4 : 8;
    uint64_t inverse = ~n & low_bits(8 * size);
    bool inverts = count_halfwords(inverse) < count_halfwords(n);
    uint64_t left = inverts ? inverse : n; /* its halfwords are those still to be set */
    if (count_halfwords(left) > 1 && ph_arm64_encode_pattern(n, size) != NONE) {
        insns[0] = make_on_regs(A_ORR_IMM, size, reg, ZR, NO_REG);
        insns[0].imm = (int64_t)n;
        return 1;
    }
    unsigned count = 0;
    do {
        unsigned op = count ? A_MOVK : inverts ? A_MOVN : A_MOVZ;
        unsigned shift = left ? lowest_bit(left) / 16 * 16 : 0;
        insns[count] = make_on_regs(op, size, reg, NO_REG, NO_REG);
        insns[count].shift = (uint8_t)shift;
        insns[count++].imm = (uint16_t)((op == A_MOVN ? inverse : n) >> shift);
        left &= ~((uint64_t)UINT16_MAX << shift);
    } while (left);
    return count;
}
