/* vaarg, for conventions that save the argument registers of each class in an area of its own. */
#ifndef PHIAL_MACH_ABI_VARIADIC_H
#define PHIAL_MACH_ABI_VARIADIC_H

#include "ir/build.h"

/* How a va_list finds the arguments of one class. */
struct variadic_list {
    /* Its fields: a signed word, the address that this counts from, and the next on the stack. */
    int32_t offset, saved, stack;
    int32_t step;  /* from one saved register to the next */
    int32_t limit; /* the offset after the last */
};

static inline ref build_next_variadic(struct builder at, enum type type, ref list,
                                      const struct variadic_list *fields)
{
    ref limit = ph_const(at.f, TYPE_W, (uint64_t)fields->limit);
    ref offset = build_load(at, TYPE_W, list, fields->offset);
    ref stack = build_load(at, TYPE_L, list, fields->stack);
    ref saved = build_load(at, TYPE_L, list, fields->saved);
    saved = build_binary(at, OP_ADD, TYPE_L, saved, build_extend(at, TYPE_L, ACCESS_SW, offset));
    ref next_offset = build_with_const(at, OP_ADD, TYPE_W, offset, fields->step);
    ref next_stack = build_with_const(at, OP_ADD, TYPE_L, stack, 8);

    ref was_saved = build_compare(at, COND_SLT, TYPE_W, offset, limit);
    ref address = build_select(at, TYPE_L, was_saved, saved, stack);
    next_offset = build_select(at, TYPE_W, was_saved, next_offset, offset);
    next_stack = build_select(at, TYPE_L, was_saved, stack, next_stack);
    build_store(at, TYPE_W, list, fields->offset, next_offset);
    build_store(at, TYPE_L, list, fields->stack, next_stack);
    return build_load(at, type, address, 0);
}

#endif
