/* vaarg, in the ways that several conventions share. */
#ifndef PHIAL_MACH_ABI_VARIADIC_H
#define PHIAL_MACH_ABI_VARIADIC_H

#include "mach/abi/abi.h"

static inline ref build_align_up(struct builder at, enum type type, ref x, uint64_t align)
{
    return build_with_const(at, OP_AND, type, build_with_const(at, OP_ADD, type, x, align - 1),
                            -align);
}

/* Where an argument is on the stack, if the one before it ends at `next`. */
static inline ref align_on_stack(struct builder at, enum type type, ref next)
{
    return is_vector(type) ? build_align_up(at, TYPE_L, next, type_size(type)) : next;
}

static inline ref step_on_stack(struct builder at, enum type type, ref argument)
{
    return build_with_const(at, OP_ADD, TYPE_L, argument, MAX(type_size(type), 8));
}

/* For an argument on the stack, to whose next word the list's field at `offset` points. */
static inline ref build_next_on_stack(struct builder at, enum type type, ref list, int32_t offset)
{
    ref argument = align_on_stack(at, type, build_load(at, TYPE_L, list, offset));
    build_store(at, TYPE_L, list, offset, step_on_stack(at, type, argument));
    return build_load(at, type, argument, 0);
}

/* How a va_list finds the arguments of one class, whose registers are saved in an area. */
struct variadic_list {
    /* Its fields: a signed word, the address that this counts from, and the next on the stack. */
    int32_t offset, saved, stack;
    int32_t step;  /* over the saved registers of one argument */
    int32_t limit; /* the least offset from which too few are left */
};

/* Without vector registers, a vector is passed as longs. */
static inline bool is_listed_with_floats(const struct func *f, enum type type)
{
    return is_float(type) || (is_vector(type) && f->module->features & HAS_VECTORS);
}

static inline ref build_next_variadic(struct builder at, enum type type, ref list,
                                      const struct variadic_list *fields)
{
    ref limit = ph_const(at.f, TYPE_W, (uint64_t)fields->limit);
    ref offset = build_load(at, TYPE_W, list, fields->offset);
    ref stack = build_load(at, TYPE_L, list, fields->stack);
    ref saved = build_load(at, TYPE_L, list, fields->saved);
    saved = build_binary(at, OP_ADD, TYPE_L, saved, build_extend(at, TYPE_L, ACCESS_SW, offset));
    ref next_offset = build_with_const(at, OP_ADD, TYPE_W, offset, fields->step);
    ref on_stack = align_on_stack(at, type, stack), next_stack = step_on_stack(at, type, on_stack);

    ref was_saved = build_compare(at, COND_SLT, TYPE_W, offset, limit);
    ref address = build_select(at, TYPE_L, was_saved, saved, on_stack);
    next_offset = build_select(at, TYPE_W, was_saved, next_offset, offset);
    next_stack = build_select(at, TYPE_L, was_saved, stack, next_stack);
    build_store(at, TYPE_W, list, fields->offset, next_offset);
    build_store(at, TYPE_L, list, fields->stack, next_stack);
    return build_load(at, type, address, 0);
}

#endif
