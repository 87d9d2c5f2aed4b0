/* Checking that a function is what func.h and ops.def say it is. */
#ifndef PHIAL_IR_VERIFY_H
#define PHIAL_IR_VERIFY_H

#include "ir/module.h"

/* Fails with PHIAL_ERR_CHECK, naming the instruction or block. Unreachable blocks may hold any
 * operands. Neither the function nor `scratch` is changed. */
void ph_verify(const struct func *f, struct arena *scratch);

/* The type at which an instruction reads operand `index`; TYPE_VOID for an OP_RESULT's call. */
enum type ph_operand_type(const struct func *f, const struct inst *inst, uint32_t index);

/* Whether a value of type `actual` may stand where `wanted` is read. */
static inline bool type_fits(unsigned actual, unsigned wanted)
{
    return actual == wanted || (actual == TYPE_L && wanted == TYPE_W) ||
           (is_vector(wanted) && type_size(actual) == type_size(wanted));
}

#endif
