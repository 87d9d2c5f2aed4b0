/* What the parts of x86-64's instruction selection share. */
#ifndef PHIAL_TARGET_AMD64_SELECT_H
#define PHIAL_TARGET_AMD64_SELECT_H

#include "target/amd64/amd64.h"

/* The shifts that an address can apply to its index. */
enum { INDEX_SHIFTS = 1 << 1 | 1 << 2 | 1 << 3 };

/* Adds an instruction. Of `result`, `reg` and `rm`, what its form lacks is ignored. */
static inline struct insn *put_addressed(struct selector *s, enum row_name op, unsigned size,
                                         value_id result, value_id reg, const struct address *rm)
{
    unsigned name = ph_amd64_rows[op].form;
    const struct form *form =
        &ph_amd64_forms[may_have_vex(op) && has_feature(s->m, HAS_VEX) ? vex_form(name) : name];
    const value_id values[] = {
        [FROM_RESULT] = result, [FROM_FIRST] = reg, [FROM_SECOND] = rm->base};
    return ph_add_insn(s, op, size, &form->constraints, values, rm);
}

static inline struct insn *put(struct selector *s, enum row_name op, unsigned size, value_id result,
                               value_id reg, struct address rm)
{
    return put_addressed(s, op, size, result, reg, &rm);
}

static inline void put_imm(struct selector *s, enum row_name op, unsigned size, value_id result,
                           struct address rm, int64_t imm)
{
    put(s, op, size, result, 0, rm)->imm = imm;
}

/* Whether `r` is a constant that an instruction at `type` can hold. */
static inline bool match_imm(const struct selector *s, ref r, unsigned type, int64_t *imm)
{
    return match_const(s, r, type, imm) && fits_signed(*imm, 32);
}

/* The low `size` bytes of `n`, sign-extended, as immediates are kept. */
static inline int64_t cut_to_size(int64_t n, unsigned size)
{
    return size == 1 ? (int8_t)n : size == 2 ? (int16_t)n : size == 4 ? (int32_t)n : n;
}

/* The immediate of roundss and its like, for OP_FLOOR and its like. */
static inline unsigned rounding_of(enum op op)
{
    enum { NEVER_INEXACT = 8 };
    return NEVER_INEXACT | (op == OP_FLOOR ? 1 : op == OP_CEIL ? 2 : op == OP_TRUNC ? 3 : 0);
}

/* An instruction that sets the flags, with its operands at hand but not yet added. */
struct test {
    row_id op;
    uint8_t size, cc;
    value_id reg;
    struct address rm;
    int64_t imm;
};

static inline void put_test(struct selector *s, const struct test *test)
{
    struct insn *insn = put_addressed(s, test->op, test->size, 0, test->reg, &test->rm);
    insn->imm = test->imm;
    insn->cond = test->cc;
}

/* ---- memory.c ---- */

/* Takes `sum->base` apart as far as an address can. */
void ph_amd64_match_sum(const struct selector *s, struct sum *sum, enum type type);
struct address ph_amd64_sum_address(struct selector *s, const struct sum *sum);
struct address ph_amd64_address(struct selector *s, ref r, int32_t offset);

static inline struct address address_of_access(struct selector *s, const struct inst *access)
{
    return ph_amd64_address(s, access->args[0], (int32_t)access->args[2]);
}

/* Whether the operand `r`, of which `size` bytes are read, would be taken from memory. */
bool ph_amd64_folds(const struct selector *s, ref r, unsigned size);

/* That operand: the place that it is loaded from if it folds, and else its value. */
struct address ph_amd64_operand(struct selector *s, ref r, unsigned size);

/* Loads or extends `from` into the result, which has `type`. */
void ph_amd64_load(struct selector *s, enum access access, enum type type, struct address from);
/* Does the operation whose row is `op` to what is at `place`, with `r` on its right. */
void ph_amd64_update_memory(struct selector *s, enum row_name op, unsigned size,
                            struct address place, ref r);
void ph_amd64_select_load(struct selector *s, const struct inst *load);
void ph_amd64_select_store(struct selector *s, const struct inst *store);

/* ---- arithmetic.c ---- */

void ph_amd64_select_arithmetic(struct selector *s, const struct inst *inst);
/* Selects a branch or a choice, if a test for overflow decides it. Returns whether one does. */
bool ph_amd64_select_on_overflow(struct selector *s, const struct inst *inst);

/* ---- bits.c ---- */

/* With BMI: returns false unless one of its instructions does a shift, a rotation or an and. */
bool ph_amd64_select_bits(struct selector *s, const struct inst *inst);

/* ---- vector/ ---- */

void ph_amd64_select_vector(struct selector *s, const struct inst *inst);
/* The test that holds where an OP_VANY or an OP_VALL gives 1. */
struct test ph_amd64_test_lanes(struct selector *s, const struct inst *inst);

/* ---- compare.c ---- */

void ph_amd64_select_compare(struct selector *s, const struct inst *compare);
/* Returns false unless the sum or difference can take its other operand from the carry flag. */
bool ph_amd64_select_carry(struct selector *s, const struct inst *inst);
void ph_amd64_select_choice(struct selector *s, const struct inst *select);
void ph_amd64_select_branch(struct selector *s, const struct inst *jnz);

#endif
