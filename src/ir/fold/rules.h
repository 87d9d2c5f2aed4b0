/* What the files of folding rules share. Passes use ir/fold/fold.h. */
#ifndef PHIAL_IR_FOLD_RULES_H
#define PHIAL_IR_FOLD_RULES_H

#include "base/bits.h"
#include "ir/arithmetic.h"
#include "ir/fold/fold.h"
#include "ir/pointers.h"

/* An instruction that is being folded. It is a copy, since making a constant moves the others. */
struct folding {
    struct func *f;
    inst_adder *add; /* folds, in their turn, the instructions that a rule makes */
    ref before;      /* where they go */
    struct inst inst;
};

static inline struct builder builder_of(const struct folding *s)
{
    return (struct builder){s->f, s->add, {s->before, NONE}, NONE};
}

/* A rule returns the value that stands for the instruction, or one of these. */
#define KEEP 0          /* it is as simple as it gets */
#define FOLD_AGAIN NONE /* it was rewritten */

ref ph_fold_integer(struct folding *s);
ref ph_fold_extension(struct folding *s);
ref ph_fold_comparison(struct folding *s);
ref ph_fold_float(struct folding *s);
ref ph_fold_rounding(struct folding *s);
ref ph_fold_cast(struct folding *s);
ref ph_fold_arithmetic(struct folding *s);
ref ph_fold_vector(struct folding *s);
/* Of an instruction with LANES, which is not itself a constant's. */
ref ph_evaluate_vector(struct folding *s);

/* Where a word is promised not to wrap, the extension of x + 1 is that of x, plus 1. */
ref ph_extend_operand(struct folding *s);
/* And x + a < x + b is a < b. */
ref ph_cancel_common_term(struct folding *s);
/* Those of the `enum no_wrap` flags that hold for the sum of two numbers. */
unsigned ph_no_wrap_of_sum(unsigned flags, enum type type, uint64_t a, uint64_t b);

bool ph_overflows(enum overflow overflow, enum type type, uint64_t a, uint64_t b);

/* If the doubles `a` and `b` are both the values of singles, makes those the operands. */
bool ph_narrow_floats(struct folding *s, ref a, ref b);

/* The bytes that `load` gives, less the first `skipped`, read in another way by a load right after
 * it. The first then usually goes unused. KEEP if the memory may not be plain. */
ref ph_load_again(struct func *f, ref load, enum type type, enum access access, uint32_t skipped);

/* A value that is 0 at `type` exactly when `r` is: a simpler one, or else `r`. */
ref ph_zero_alike(struct folding *s, ref r, enum type type);

/* A simpler value that agrees with `r` in the bits of `mask`, and can be read at `type`. */
ref ph_ignore_bits(const struct func *f, ref r, enum type type, uint64_t mask);

/* How an operand is computed, for a rule that would use those operands in its place. If it has to
 * stay as it is, this is an OP_NOP, which no rule matches. */
static inline const struct inst *look_into(const struct folding *s, ref operand)
{
    const struct inst *inst = inst_at(s->f, operand);
    bool is_opaque = op_is(inst->op, PURE) && must_hold(s->f, operand, s->before);
    return is_opaque ? inst_at(s->f, 0) : inst;
}

/* Whether `inst` is `op` with a constant second operand, which goes to `*bits`. */
static inline bool has_const(const struct func *f, const struct inst *inst, enum op op,
                             uint64_t *bits)
{
    if (inst->op != op || inst_at(f, inst->args[1])->op != OP_CONST)
        return false;
    *bits = inst_at(f, inst->args[1])->bits;
    return true;
}

/* An operand that is read as a word: it needs no extension, and a constant is a word's. */
static inline ref as_word(struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (LIKELY(inst->type == TYPE_W))
        return r;
    if (inst->op == OP_CONST)
        return ph_const(f, TYPE_W, inst->bits);
    if (inst->op == OP_OR)
        r = ph_ignore_bits(f, r, TYPE_W, UINT32_MAX);
    inst = inst_at(f, r);
    return extends_word(inst) ? inst->args[0] : r;
}

static inline ref rewrite(struct folding *s, enum op op, ref a, ref b)
{
    s->inst.op = op;
    s->inst.sub = s->inst.from = 0;
    s->inst.args[0] = a;
    s->inst.args[1] = b;
    s->inst.args[2] = 0;
    return FOLD_AGAIN;
}

static inline ref rewrite_with_const(struct folding *s, enum op op, ref a, uint64_t bits)
{
    return rewrite(s, op, a, ph_const(s->f, op_is(op, SHIFTS) ? TYPE_W : s->inst.type, bits));
}

/* The other rewrites drop the flags of `enum no_wrap`. This leaves those that it is given. */
static inline ref rewrite_exactly(struct folding *s, enum op op, ref a, uint64_t bits,
                                  unsigned no_wrap)
{
    rewrite_with_const(s, op, a, bits);
    s->inst.sub = (uint8_t)no_wrap;
    return FOLD_AGAIN;
}

static inline ref rewrite_as_extension(struct folding *s, enum access access, ref a)
{
    rewrite(s, OP_EXT, a, 0);
    s->inst.sub = access;
    return FOLD_AGAIN;
}

#endif
