/* Folding: the simplest form of one instruction, judged by its operands' definitions alone.
 *
 * What folding leaves is canonical, and passes may rely on it:
 *   - a constant is the second operand of what commutes, and of a comparison;
 *   - no number is subtracted, and no integer is multiplied by a power of two;
 *   - a load or a store holds the constant part of its address as its offset;
 *   - a branch or a selection tests a word itself, not whether it differs from 0.
 *
 * It looks through phis. So a block must have all its edges before a user of its phis is folded;
 * an input that is still 0 counts as unknown. */
#ifndef PHIAL_IR_FOLD_FOLD_H
#define PHIAL_IR_FOLD_FOLD_H

#include "ir/build.h"

/* Whether a sum of longs, the commonest arithmetic, has terms that no rule combines. */
static inline bool is_plain_sum(const struct func *f, const struct inst *sum)
{
    const struct inst *a = inst_at(f, sum->args[0]), *b = inst_at(f, sum->args[1]);
    if (b->op == OP_CONST)
        return b->bits != 0 && !op_is(a->op, FLOATING | ADDS);
    return a->op != OP_CONST && a->op != OP_SUB && a->op != OP_NEG && b->op != OP_SUB &&
           b->op != OP_NEG;
}

/* Whether it is a product or logic of longs, on two different values that are not numbers. */
static inline bool is_plain_combination(const struct func *f, const struct inst *inst)
{
    bool combines = inst->op == OP_MUL || op_is(inst->op, ASSOCIATES);
    return combines && inst->args[0] != inst->args[1] &&
           inst_at(f, inst->args[1])->op != OP_CONST && inst_at(f, inst->args[0])->op != OP_CONST;
}

/* Whether any rule is worth trying. Most sums, accesses and branches have operands that none looks
 * at. */
static inline bool may_fold(const struct func *f, const struct inst *inst)
{
    if (op_is(inst->op, PURE))
        return inst->type != TYPE_L ||
               !(inst->op == OP_ADD ? is_plain_sum(f, inst) : is_plain_combination(f, inst));
    if (inst->op == OP_JNZ) {
        const struct inst *tested = inst_at(f, inst->args[0]);
        return tested->type == TYPE_L || tested->op == OP_REM ||
               (tested->op == OP_CMP && tested->sub == COND_NE);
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
bool ph_fold_branch(struct func *f, block_index block);

/* The constant that `inst` computes at run time, or 0 if an operand is not a number, or if it
 * would trap or the targets disagree. `inst` is pure, and need not be in the function. */
ref ph_evaluate(struct func *f, const struct inst *inst);

/* The bits that may be set in `r` when it is read at the integer `type`. Takes constant time. */
uint64_t ph_possible_bits(const struct func *f, ref r, enum type type);

#endif
