/* Dividing by a number takes fewer instructions where the dividend is known not to be negative. */
#ifndef PHIAL_IR_DIVISION_H
#define PHIAL_IR_DIVISION_H

#include "ir/build.h"

/* Whether it is a signed division or remainder of which only the dividend may be negative. */
static inline bool is_signed_by_dividend(const struct func *f, const struct inst *inst)
{
    return (inst->op == OP_DIV || inst->op == OP_REM) && !is_float(inst->type) &&
           inst_at(f, inst->args[1])->op == OP_CONST &&
           const_value(inst_at(f, inst->args[1]), inst->type) > 0;
}

/* What such a one is if its dividend is not. */
static inline ref build_unsigned_division(struct builder at, struct inst inst)
{
    return build_binary(at, inst.op == OP_DIV ? OP_UDIV : OP_UREM, inst.type, inst.args[0],
                        inst.args[1]);
}

#endif
