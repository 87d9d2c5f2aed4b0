/* The allocator's values, for IR instructions and for constants. */
#ifndef PHIAL_MACH_SELECT_VALUES_H
#define PHIAL_MACH_SELECT_VALUES_H

#include "mach/select/address.h"

uint32_t ph_new_value(struct selector *s, enum reg_class cls);

/* What value_of() does the first time, and for constants. */
uint32_t ph_find_value(struct selector *s, ref r);

/* Asks for an operand in a register. Within a loop, a constant may be made before the loop. */
static inline uint32_t value_of(struct selector *s, ref r)
{
    return s->usage[r].value ? s->usage[r].value : ph_find_value(s, r);
}

/* The same, for an operand that is overwritten or fixed, so that a constant is best made afresh. */
uint32_t ph_consumed_value(struct selector *s, ref r);

/* The value that the instruction being selected must define. */
static inline uint32_t result_of(const struct selector *s)
{
    return s->usage[s->root].value;
}

/* A value that `recipe` can make at any point, without changing the flags if they are live. It
 * reads no register, and `fields` names the one that it writes. */
uint32_t ph_constant(struct selector *s, enum reg_class cls, struct insn recipe);

static inline enum reg_class class_of(unsigned type)
{
    return is_float(type) ? CLASS_FLOAT : CLASS_INT;
}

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

/* The address of the jump table of the switch that is being selected. */
static inline uint32_t table_value(struct selector *s)
{
    struct insn recipe = s->isa->take_address;
    struct address table = ph_table_address(s);
    set_address(&recipe, &table);
    return ph_constant(s, CLASS_INT, recipe);
}

#endif
