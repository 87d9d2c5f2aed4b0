/* The builder: the one way to make instructions.
 *
 * A builder is a small value that says where instructions go, and whether they are folded on the
 * way. One that does not fold makes exactly what it is told. One that does returns any value that
 * equals what it was asked for, which may be a constant or an older instruction:
 *
 *     struct builder at = folding_before(f, user);
 *     ref twice = build_with_const(at, OP_MUL, TYPE_L, x, 2);      makes  shl x, 1
 *     ref same = build_with_const(at, OP_ADD, TYPE_L, twice, 0);   makes nothing
 *
 * Passes and the ABI add to a function that is already in SSA form. A front end starts from nothing
 * and needs labels and variables too: ir/front/body.h has those, and a builder for its blocks. */
#ifndef PHIAL_IR_BUILD_H
#define PHIAL_IR_BUILD_H

#include "ir/func.h"

/* Before an instruction or, if that is 0, at the end of a block. */
struct insertion_point {
    ref before;
    block_index block;
};

typedef ref inst_adder(struct func *f, struct insertion_point point, struct inst inst);

/* The two ways to add. ir/fold/fold.h says what the second leaves. */
inst_adder ph_add_inst, ph_add_folded;

struct builder {
    struct func *f;
    inst_adder *add;
    struct insertion_point point;
    source_place place; /* of all that it makes */
};

static inline struct builder builder_before(struct func *f, ref before)
{
    return (struct builder){f, ph_add_inst, {before, NONE}, NONE};
}

static inline struct builder builder_at_end(struct func *f, block_index block)
{
    return (struct builder){f, ph_add_inst, {0, block}, NONE};
}

static inline struct builder folding(struct builder at)
{
    at.add = ph_add_folded;
    return at;
}

static inline struct builder folding_before(struct func *f, ref before)
{
    return folding(builder_before(f, before));
}

static inline struct builder placed(struct builder at, source_place place)
{
    at.place = place;
    return at;
}

/* Like every call below, this may move the function's instructions. */
static ALWAYS_INLINE ref build(struct builder at, struct inst inst)
{
    inst.place = at.place;
    return at.add(at.f, at.point, inst);
}

/* The quickest way, at the end of a block and without folding: `r`, which is in no block, becomes
 * an `op` whose other fields are 0, for the caller to fill in. */
static ALWAYS_INLINE struct inst *build_blank(struct builder at, ref r, enum op op)
{
    struct block *block = block_at(at.f, at.point.block);
    struct inst *insts = at.f->insts.at, *inst = &insts[r];
    ref last = block->last;
    block->last = r;
    if (LIKELY(last))
        insts[last].next = r;
    else
        block->first = r;
    memset(inst, 0, sizeof *inst);
    inst->op = (uint8_t)op;
    inst->block = at.point.block;
    inst->prev = last;
    inst->place = at.place;
    return inst;
}

/* A terminator, with no operand and no edge yet. */
static ALWAYS_INLINE void build_terminator(struct func *f, block_index block, enum op op)
{
    ph_inst_append(f, block, ph_inst_new(f, (struct inst){.op = op, .place = NONE}));
}

/* ---- Values --------------------------------------------------------------------------------- */

/* `sub` and `from` are as ops.def says for `op`, and otherwise 0. */
static ALWAYS_INLINE ref build_unary(struct builder at, enum op op, enum type type, unsigned sub,
                                     enum type from, ref x)
{
    return build(at, (struct inst){.op = op, .type = type, .sub = sub, .from = from, .args = {x}});
}

static ALWAYS_INLINE ref build_binary(struct builder at, enum op op, enum type type, ref x, ref y)
{
    return build(at, (struct inst){.op = op, .type = type, .args = {x, y}});
}

static ALWAYS_INLINE ref build_with_const(struct builder at, enum op op, enum type type, ref x,
                                          uint64_t bits)
{
    return build_binary(at, op, type, x, ph_const(at.f, type, bits));
}

static ALWAYS_INLINE ref build_extend(struct builder at, enum type type, enum access access, ref x)
{
    return build_unary(at, OP_EXT, type, access, TYPE_VOID, x);
}

/* The same bits as a type of the same size, which may be the same one. */
static ALWAYS_INLINE ref build_cast(struct builder at, ref x, enum type from, enum type to)
{
    return is_float(from) == is_float(to) ? x : build_unary(at, OP_CAST, to, 0, from, x);
}

static ALWAYS_INLINE ref build_compare(struct builder at, enum condition condition, enum type from,
                                       ref x, ref y)
{
    struct inst compare = {
        .op = OP_CMP, .type = TYPE_W, .sub = condition, .from = from, .args = {x, y}};
    return build(at, compare);
}

static ALWAYS_INLINE ref build_select(struct builder at, enum type type, ref condition, ref yes,
                                      ref no)
{
    return build(at, (struct inst){.op = OP_SELECT, .type = type, .args = {condition, yes, no}});
}

/* ---- Memory --------------------------------------------------------------------------------- */

static ALWAYS_INLINE ref build_load_as(struct builder at, enum type type, enum access access,
                                       ref address, int32_t offset)
{
    struct inst load = {
        .op = OP_LOAD, .type = type, .sub = access, .args = {address, 0, (uint32_t)offset}};
    return build(at, load);
}

static ALWAYS_INLINE void build_store_as(struct builder at, enum access access, ref address,
                                         int32_t offset, ref value)
{
    build(at,
          (struct inst){.op = OP_STORE, .sub = access, .args = {address, value, (uint32_t)offset}});
}

/* These two move the whole of a `type`. */
static ALWAYS_INLINE ref build_load(struct builder at, enum type type, ref address, int32_t offset)
{
    return build_load_as(at, type, access_of_type(type), address, offset);
}

static ALWAYS_INLINE void build_store(struct builder at, enum type type, ref address,
                                      int32_t offset, ref value)
{
    build_store_as(at, access_of_type(type), address, offset, value);
}

static ALWAYS_INLINE void build_blit(struct builder at, ref to, ref from, uint32_t size)
{
    build(at, (struct inst){.op = OP_BLIT, .args = {to, from, size}});
}

/* `at` is in the entry block. */
static ALWAYS_INLINE ref build_slot(struct builder at, uint32_t size, unsigned log_align)
{
    return build(at,
                 (struct inst){.op = OP_SLOT, .type = TYPE_L, .sub = log_align, .args = {size}});
}

#endif
