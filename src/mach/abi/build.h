/* Adding IR instructions one after another, for the code that applies an ABI. */
#ifndef PHIAL_MACH_ABI_BUILD_H
#define PHIAL_MACH_ABI_BUILD_H

#include "ir/func.h"

struct builder {
    struct func *f;
    ref before;     /* new instructions go before this one */
    ref last_param; /* or 0; new slots go after it */
};

static inline ref build(struct builder *b, struct inst inst)
{
    inst.place = NONE;
    ref r = ph_inst_new(b->f, inst);
    ph_inst_insert(b->f, b->before, r);
    return r;
}

static inline ref build_binary(struct builder *b, enum op op, enum type type, ref x, ref y)
{
    return build(b, (struct inst){.op = op, .type = type, .args = {x, y}});
}

static inline ref build_with_const(struct builder *b, enum op op, enum type type, ref x, int64_t n)
{
    return build_binary(b, op, type, x, ph_const(b->f, type, (uint64_t)n));
}

static inline ref build_extend(struct builder *b, enum type type, enum access access, ref x)
{
    return build(b, (struct inst){.op = OP_EXT, .type = type, .sub = access, .args = {x}});
}

static inline ref build_compare(struct builder *b, enum condition cond, enum type from, ref x,
                                ref y)
{
    struct inst compare = {.op = OP_CMP, .type = TYPE_W, .sub = cond, .from = from, .args = {x, y}};
    return build(b, compare);
}

static inline ref build_select(struct builder *b, enum type type, ref cond, ref yes, ref no)
{
    return build(b, (struct inst){.op = OP_SELECT, .type = type, .args = {cond, yes, no}});
}

static inline ref build_load(struct builder *b, enum type type, ref address, int32_t offset)
{
    struct inst load = {.op = OP_LOAD, .type = type, .args = {address, 0, (uint32_t)offset}};
    load.sub = access_of_type(type);
    return build(b, load);
}

static inline void build_store(struct builder *b, enum type type, ref address, int32_t offset,
                               ref value)
{
    struct inst store = {.op = OP_STORE, .args = {address, value, (uint32_t)offset}};
    store.sub = access_of_type(type);
    build(b, store);
}

/* The address of `size` new bytes of frame. Whatever `b` says, they are made in the entry block. */
ref ph_build_slot(struct builder *b, uint32_t size, uint32_t align);

#endif
