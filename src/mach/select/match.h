/* Patterns and facts that the selection of several targets needs. */
#ifndef PHIAL_MACH_SELECT_MATCH_H
#define PHIAL_MACH_SELECT_MATCH_H

#include "mach/select/select.h"

/* An instruction on longs for struct backend, with the fields of its two operands. */
#define TEMPLATE(row, to, from)                                                                    \
    {                                                                                              \
        .op = (row), .size = 8, .fields = FIELDS(0, to) | FIELDS(1, from), .regs = {               \
            NO_REG,                                                                                \
            NO_REG,                                                                                \
            NO_REG,                                                                                \
            NO_REG                                                                                 \
        }                                                                                          \
    }

/* The hook `is_extended`, for a target whose instructions on words clear the high half. */
bool ph_is_zero_extended(const struct func *f, const struct inst *inst);

/* What is left of a shift's count without the operations that keep its low `bits`. */
ref ph_strip_count(const struct selector *s, ref count, int64_t bits);

/* While a terminator is being selected: the instruction just before it, if there is one, that adds
 * a constant to the phi `r` and is needed. To use `r` after that would take a copy. */
ref ph_find_step(const struct selector *s, ref r);

static inline uint32_t temporary(struct selector *s)
{
    return ph_new_value(s, CLASS_INT);
}

/* Whether a constant that is asked for here is made before the loop, and so costs
 * only a register. */
static inline bool hoists_constants(const struct selector *s)
{
    return s->host != NONE;
}

/* Whether the right operand is a constant, or the left if they may trade places. */
static inline bool split_constant(const struct selector *s, const struct inst *inst, ref *other,
                                  int64_t *n)
{
    *other = inst->args[0];
    if (match_const(s, inst->args[1], inst->type, n))
        return true;
    *other = inst->args[1];
    return op_is(inst->op, COMMUTES) && match_const(s, inst->args[0], inst->type, n);
}

/* The address of the jump table of the switch that is being selected. */
static inline uint32_t table_value(struct selector *s)
{
    struct insn recipe = s->backend->take_address;
    struct address table = ph_table_address(s);
    set_address(&recipe, &table);
    return ph_constant(s, CLASS_INT, recipe);
}

#endif
