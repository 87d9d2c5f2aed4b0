/* Making the arithmetic that QBE lacks, for any front end. */
#ifndef PHIAL_IR_FRONT_ARITHMETIC_H
#define PHIAL_IR_FRONT_ARITHMETIC_H

#include "ir/arithmetic.h"
#include "ir/front/body.h"

/* Legalising, and some rules of the optimiser, skip a function for which this is never called. */
static inline void note_extended_arithmetic(struct func *f)
{
    f->has_extended_arithmetic = true;
}

/* Whether `r` is the arithmetic that `test` is about. It may be its own operand, if it assigns a
 * variable that it reads. */
static inline bool is_tested_by(const struct func *f, ref r, const struct inst *test)
{
    const struct inst *inst = inst_at(f, r);
    return inst->op == describe_overflow(test->sub).op && inst->type == test->from && !inst->sub &&
           inst->args[0] == test->args[0] && inst->args[1] == test->args[1] && r != test->args[0] &&
           r != test->args[1];
}

/* Comes just before `inst` is added to the open block. An OP_OVERFLOW has two operands so far, and
 * gets its third: the last instruction if that will do, or else a new one. */
static inline void prepare_arithmetic(struct body *body, struct inst *inst, source_place place)
{
    struct func *f = body->at.f;
    note_extended_arithmetic(f);
    if (inst->op != OP_OVERFLOW)
        return;
    const struct block *block = block_at(f, body->at.point.block);
    if (!is_tested_by(f, block->last, inst)) {
        struct inst *wrapped = append_inst(body, describe_overflow(inst->sub).op, place);
        wrapped->type = inst->from;
        wrapped->args[0] = inst->args[0];
        wrapped->args[1] = inst->args[1];
    }
    inst->args[2] = block->last;
}

/* Gives `r` the flags of `enum no_wrap`. Returns false if it cannot have any. */
static inline bool promise_no_wrap(struct func *f, ref r, unsigned flags)
{
    struct inst *inst = inst_at(f, r);
    if (!can_wrap(inst->op) || !is_integer(inst->type))
        return false;
    inst->sub |= (uint8_t)flags;
    note_extended_arithmetic(f);
    return true;
}

#endif
