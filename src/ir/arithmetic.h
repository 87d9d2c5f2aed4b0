/* Arithmetic beyond QBE's: tests for overflow, and promises that there is none.
 *
 * An OP_OVERFLOW is a pure test, like a comparison. Its third operand is what the arithmetic gives
 * when it wraps, so the optimiser keeps that arithmetic above the test, and needs no instruction
 * with two results. Selection then makes both with one:
 *
 *     %r =l add %a, %b
 *     %c =w overflow %a, %b, %r          add %rsi, %rdi
 *     jnz %c, @slow, @fast               jo  slow
 *
 * Folding may give %r any form that has the same value. */
#ifndef PHIAL_IR_ARITHMETIC_H
#define PHIAL_IR_ARITHMETIC_H

#include "ir/func.h"

/* In the `sub` of an OP_OVERFLOW. */
enum overflow {
    OVERFLOW_SADD,
    OVERFLOW_UADD,
    OVERFLOW_SSUB,
    OVERFLOW_USUB,
    OVERFLOW_SMUL,
    OVERFLOW_UMUL,
    NUM_OVERFLOWS
};

struct overflow_info {
    uint8_t op;
    bool is_signed;
};

static inline struct overflow_info describe_overflow(unsigned overflow)
{
    static const struct overflow_info table[NUM_OVERFLOWS] = {
        [OVERFLOW_SADD] = {OP_ADD, true}, [OVERFLOW_UADD] = {OP_ADD, false},
        [OVERFLOW_SSUB] = {OP_SUB, true}, [OVERFLOW_USUB] = {OP_SUB, false},
        [OVERFLOW_SMUL] = {OP_MUL, true}, [OVERFLOW_UMUL] = {OP_MUL, false}};
    return table[overflow];
}

/* Flags, in the `sub` of an integer sum, difference, product or left shift: the exact result fits
 * its type. If it does not, the result is undefined, and so is what is computed from it; nothing
 * else happens, so the instruction may be moved with its flags. One that comes to stand for another
 * keeps only the flags that both have. */
enum no_wrap { NO_SIGNED_WRAP = 1, NO_UNSIGNED_WRAP = 2 };

static inline bool can_wrap(unsigned op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_SHL;
}

/* The flags of `inst` for a reader at `type`. Those of a long say nothing of its low half. */
static inline unsigned no_wrap_at(const struct inst *inst, unsigned type)
{
    return can_wrap(inst->op) && inst->type == type ? inst->sub : 0;
}

/* The flag under which arithmetic keeps an order, which is ORDER_SIGNED or ORDER_UNSIGNED. */
static inline unsigned no_wrap_for(enum ordering ordering)
{
    return ordering == ORDER_SIGNED ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP;
}

/* And that under which it can be done after an extension, by ACCESS_SW or ACCESS_UW. */
static inline unsigned no_wrap_for_extension(enum access access)
{
    return is_signed(access) ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP;
}

static inline bool is_rounding(unsigned op)
{
    return op == OP_FLOOR || op == OP_CEIL || op == OP_TRUNC || op == OP_NEAREST;
}

/* Whether some target takes many instructions for an operation on integers. */
static inline bool may_be_expanded(unsigned op)
{
    return op == OP_CLZ || op == OP_CTZ || op == OP_POPCNT || op == OP_OVERFLOW;
}

#endif
