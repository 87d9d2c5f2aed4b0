/* A scalar instruction, as a lane of a vector would compute it. */
#ifndef PHIAL_OPT_VECTOR_STRAIGHT_OPERATION_H
#define PHIAL_OPT_VECTOR_STRAIGHT_OPERATION_H

#include "ir/func.h"

/* A selection takes in its comparison. It is then a minimum or a maximum, which for floats is an
 * OP_VPMIN or an OP_VPMAX; or an OP_VBLEND of args[2] and args[3], by comparing the others. */
struct operation {
    uint8_t op, condition, num_args;
    ref args[4];
};

/* The choice of `yes`, which is `a` or `b`, if `a` is the lesser; and otherwise of the other. */
static inline struct operation read_extreme(enum ordering ordering, ref a, ref b, ref yes)
{
    bool is_least = yes == a;
    if (ordering == ORDER_FLOAT)
        return is_least ? (struct operation){OP_VPMIN, 0, 2, {b, a}}
                        : (struct operation){OP_VPMAX, 0, 2, {a, b}};
    if (ordering == ORDER_SIGNED)
        return (struct operation){is_least ? OP_MIN : OP_MAX, 0, 2, {a, b}};
    return (struct operation){is_least ? OP_UMIN : OP_UMAX, 0, 2, {a, b}};
}

static inline struct operation read_operation(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    const struct inst *test = inst_at(f, inst->op == OP_SELECT ? inst->args[0] : 0);
    if (test->op != OP_CMP || test->from != inst->type) {
        unsigned count = op_is(inst->op, SHIFTS) ? 1 : ph_ops[inst->op].operands;
        return (struct operation){inst->op, 0, count, {inst->args[0], inst->args[1]}};
    }
    ref a = test->args[0], b = test->args[1], yes = inst->args[1], no = inst->args[2];
    unsigned condition = test->sub;
    if (is_negative_condition(condition)) {
        condition = negate_condition(condition);
        SWAP(ref, yes, no);
    }
    if (holds_if(condition, IF_GREATER) && !holds_if(condition, IF_LESS)) {
        condition = swap_condition(condition);
        SWAP(ref, a, b);
    }
    enum ordering ordering = ordering_of(condition);
    bool is_order = ordering == ORDER_FLOAT ? condition == COND_FLT : ordering != ORDER_NONE;
    if (is_order && ((yes == a && no == b) || (yes == b && no == a)))
        return read_extreme(ordering, a, b, yes);
    return (struct operation){OP_VBLEND, condition, 4, {a, b, yes, no}};
}

#endif
