/* Making the arithmetic that QBE lacks, for any front end. */
#ifndef PHIAL_IR_FRONT_ARITHMETIC_H
#define PHIAL_IR_FRONT_ARITHMETIC_H

#include "ir/arithmetic.h"
#include "ir/front/body.h"

/* Comes just before `inst` is added to the open block. An OP_OVERFLOW has two operands so far, and
 * gets its third. */
static inline void prepare_arithmetic(struct body *body, struct inst *inst, source_place place)
{
    body->at.f->has_extended_arithmetic = true;
    if (inst->op != OP_OVERFLOW)
        return;
    struct inst *wrapped = append_inst(body, describe_overflow(inst->sub).op, place);
    wrapped->type = inst->from;
    wrapped->args[0] = inst->args[0];
    wrapped->args[1] = inst->args[1];
    inst->args[2] = (ref)(wrapped - body->at.f->insts.at);
}

/* Gives `r` the flags of `enum no_wrap`. Returns false if it cannot have any. */
static inline bool promise_no_wrap(struct func *f, ref r, unsigned flags)
{
    struct inst *inst = inst_at(f, r);
    if (!can_wrap(inst->op) || !is_integer(inst->type))
        return false;
    inst->sub |= (uint8_t)flags;
    f->has_extended_arithmetic = true;
    return true;
}

#endif
