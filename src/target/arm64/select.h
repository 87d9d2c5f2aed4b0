/* What the parts of AArch64's instruction selection share. */
#ifndef PHIAL_TARGET_ARM64_SELECT_H
#define PHIAL_TARGET_ARM64_SELECT_H

#include "target/arm64/arm64.h"

/* Adds an instruction, given the values of its operands D or T, N, M and A; 0 is none. */
struct insn *ph_arm64_put(struct selector *s, enum row_name op, unsigned size, value_id d,
                          value_id n, value_id m, value_id a);

static inline struct insn *put(struct selector *s, enum row_name op, unsigned size, value_id d,
                               value_id n, value_id m)
{
    return ph_arm64_put(s, op, size, d, n, m, 0);
}

/* ---- operand.c ---- */

/* An instruction's last source: `source`, modified by `amount` bits. */
struct modified {
    ref source;
    uint8_t modifier, amount;
};

/* Masks: the modifiers that an instruction takes. */
enum {
    ARITHMETIC_SHIFTS = 1 << MOD_LSL | 1 << MOD_LSR | 1 << MOD_ASR,
    LOGICAL_SHIFTS = ARITHMETIC_SHIFTS | 1 << MOD_ROR,
    WORD_EXTENSIONS = 1 << MOD_UXTW | 1 << MOD_SXTW,
    EXTENSIONS = WORD_EXTENSIONS | 1 << MOD_UXTB | 1 << MOD_UXTH | 1 << MOD_SXTB | 1 << MOD_SXTH
};

/* As much of `r`, read at `type`, as the modifiers in `allowed` can do. */
struct modified ph_arm64_match_modified(const struct selector *s, ref r, enum type type,
                                        unsigned allowed);

/* The same for the right one of two operands, which trade places if the left folds more. Returns
 * whether they did. */
bool ph_arm64_match_either(const struct selector *s, ref *left, ref right, enum type type,
                           unsigned allowed, struct modified *modified);

/* Adds the row `op`, or its extended one. `d` is 0 for a comparison, and `left` for zero. */
struct insn *ph_arm64_put_modified(struct selector *s, enum row_name op, enum type type, value_id d,
                                   ref left, struct modified right);

/* Selects a shift by a constant, an extension or a mask of low bits, with as many of their kind
 * below it as one bit-field move can do. Returns false if `inst` is none of these. */
bool ph_arm64_select_field(struct selector *s, const struct inst *inst);

/* ---- memory.c ---- */

value_id ph_arm64_integer(struct selector *s, uint64_t bits);

/* Loads the result, which has `type`, from where `load` does. */
void ph_arm64_load(struct selector *s, enum access access, enum type type, const struct inst *load);
void ph_arm64_select_store(struct selector *s, const struct inst *store);
void ph_arm64_select_memory(struct selector *s, const struct inst *inst);

/* ---- arithmetic.c ---- */

void ph_arm64_select_arithmetic(struct selector *s, const struct inst *inst);
/* Selects a branch or a choice, if a test for overflow decides it. Returns whether one does. */
bool ph_arm64_select_on_overflow(struct selector *s, const struct inst *inst);

/* ---- vector.c ---- */

void ph_arm64_select_vector(struct selector *s, const struct inst *inst);

/* ---- compare.c ---- */

void ph_arm64_select_compare(struct selector *s, const struct inst *compare);
void ph_arm64_select_choice(struct selector *s, const struct inst *select);
void ph_arm64_select_branch(struct selector *s, const struct inst *jnz);

/* Selects an `and` or an `or`, if it joins comparisons. Returns whether it does. */
bool ph_arm64_select_chain(struct selector *s, const struct inst *join);

/* Selects `x` plus the truth value of `compare`, or if `x` is 0 minus that value. */
void ph_arm64_select_counting(struct selector *s, enum type type, ref x,
                              const struct inst *compare);

#endif
