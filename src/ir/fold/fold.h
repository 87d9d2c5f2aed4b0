/* Folding: the simplest form of one instruction, judged by its operands' definitions alone.
 *
 * What folding leaves is canonical, and passes may rely on it:
 *   - a constant is the second operand of what commutes, and of a comparison;
 *   - no constant is subtracted, and no integer is multiplied by a power of two;
 *   - a load or a store holds the constant part of its address as its offset;
 *   - a branch or a selection tests a word itself, not whether it differs from 0. */
#ifndef PHIAL_IR_FOLD_FOLD_H
#define PHIAL_IR_FOLD_FOLD_H

#include "ir/func.h"

/* Whether any rule is worth trying. Most accesses and branches have operands that none looks at. */
static inline bool may_fold(const struct func *f, const struct inst *inst)
{
    if (op_is(inst->op, PURE))
        return true;
    if (inst->op == OP_JNZ) {
        const struct inst *tested = inst_at(f, inst->args[0]);
        return tested->type == TYPE_L || (tested->op == OP_CMP && tested->sub == COND_NE);
    }
    if (inst->op != OP_LOAD && inst->op != OP_STORE)
        return false;
    unsigned address = inst_at(f, inst->args[0])->op;
    return address == OP_ADD || address == OP_SYMBOL ||
           (inst->op == OP_STORE && op_is(inst_at(f, inst->args[1])->op, PURE));
}

ref ph_fold_by_rules(struct func *f, ref r);

/* Returns the value that can stand for `r`, which is in a block and has resolved operands. That
 * may be `r` itself, rewritten in place, with new instructions before it. */
static inline ref ph_fold(struct func *f, ref r)
{
    return may_fold(f, inst_at(f, r)) ? ph_fold_by_rules(f, r) : r;
}

/* Makes the branch that ends `block` a jump if it tests a constant. Returns whether it does. */
bool ph_fold_branch(struct func *f, uint32_t block);

/* The constant that `inst` computes at run time, or 0 if an operand is not a number, or if it
 * would trap or the targets disagree. `inst` is pure, and need not be in the function. */
ref ph_evaluate(struct func *f, const struct inst *inst);

/* The bits that may be set in `r` when it is read at the integer `type`. Takes constant time. */
uint64_t ph_possible_bits(const struct func *f, ref r, enum type type);

/* Returns a value that equals `inst`, folded. What is new is inserted before `before`. */
ref ph_build(struct func *f, ref before, struct inst inst);

static inline ref build_binary(struct func *f, ref before, enum op op, enum type type, ref a, ref b)
{
    return ph_build(f, before,
                    (struct inst){.op = op, .type = type, .args = {a, b}, .place = NONE});
}

static inline ref build_with_const(struct func *f, ref before, enum op op, enum type type, ref a,
                                   uint64_t b)
{
    return build_binary(f, before, op, type, a, ph_const(f, type, b));
}

/* `sub` and `from` are as ops.def says for `op`, and otherwise 0. */
static inline ref build_unary(struct func *f, ref before, enum op op, enum type type, unsigned sub,
                              enum type from, ref a)
{
    struct inst inst = {
        .op = op, .type = type, .sub = sub, .from = from, .args = {a}, .place = NONE};
    return ph_build(f, before, inst);
}

/* The same bits as a type of the same size, which may be the same one. */
static inline ref build_cast(struct func *f, ref before, ref a, enum type from, enum type to)
{
    return is_float(from) == is_float(to) ? a : build_unary(f, before, OP_CAST, to, 0, from, a);
}

static inline ref build_compare(struct func *f, ref before, enum condition condition,
                                enum type from, ref a, ref b)
{
    struct inst inst = {.op = OP_CMP,
                        .type = TYPE_W,
                        .sub = condition,
                        .from = from,
                        .args = {a, b},
                        .place = NONE};
    return ph_build(f, before, inst);
}

#endif
