/* The allocator's values, for IR instructions and for constants. */
#ifndef PHIAL_MACH_SELECT_VALUES_H
#define PHIAL_MACH_SELECT_VALUES_H

#include "mach/select/address.h"

value_id ph_new_value(struct selector *s, enum reg_class cls);

/* What value_of() does the first time, and for constants. */
value_id ph_find_value(struct selector *s, ref r);

/* Asks for an operand in a register. Within a loop, a constant may be made before the loop. */
static inline value_id value_of(struct selector *s, ref r)
{
    return s->usage[r].value ? s->usage[r].value : ph_find_value(s, r);
}

/* The same, for an operand that is overwritten or fixed, so that a constant is best made afresh. */
value_id ph_consumed_value(struct selector *s, ref r);

/* The value that the instruction being selected must define. */
static inline value_id result_of(const struct selector *s)
{
    return s->usage[s->root].value;
}

/* A value that `recipe` can make at any point, without changing the flags if they are live. It
 * reads no register, and the field that it writes is linked to operand 0. */
value_id ph_constant(struct selector *s, enum reg_class cls, const struct insn *recipe);

/* These make a recipe whose row writes FIELD_MAIN. */
static inline struct insn *init_recipe(struct insn *recipe, unsigned op, unsigned size,
                                       struct address address)
{
    link_operand(init_insn(recipe, op, size), FIELD_MAIN, 0);
    set_address(recipe, &address);
    return recipe;
}

static inline struct insn make_recipe(unsigned op, unsigned size, struct address address)
{
    struct insn recipe;
    return *init_recipe(&recipe, op, size, address);
}

/* The value of an address that needs no register of the allocator's. */
static inline value_id constant_address(struct selector *s, struct address address)
{
    struct insn recipe;
    init_recipe(&recipe, s->isa->take_address, POINTER_SIZE, address);
    return ph_constant(s, CLASS_INT, &recipe);
}

static inline value_id temporary(struct selector *s)
{
    return ph_new_value(s, CLASS_INT);
}

/* Whether a constant that is asked for here is made before the loop, and so costs only a
 * register. */
static inline bool hoists_constants(const struct selector *s)
{
    return s->host != NONE;
}

/* The address of the jump table of the switch that is being selected. */
static inline value_id table_value(struct selector *s)
{
    return constant_address(s, ph_table_address(s));
}

#endif
