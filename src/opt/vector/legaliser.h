/* What the files that legalise vectors share. legalise.c has their method. */
#ifndef PHIAL_OPT_VECTOR_LEGALISER_H
#define PHIAL_OPT_VECTOR_LEGALISER_H

#include "ir/vector_typing.h"
#include "opt/pass.h"

enum { MAX_LANES = WIDE_VECTOR_SIZE };

/* A vector that was put together from scalars. */
struct packed_lanes {
    enum type type;
    const ref *lanes;
};

struct legaliser {
    struct func *f;
    const struct pass_context *context;
    unsigned register_size; /* of the widest vector that the target holds; or of a long */
    struct builder at;      /* it folds, and is for scalars */
    /* Returns a value that equals `inst` and that the target can compute. */
    ref (*make)(struct legaliser *l, struct inst inst);
    struct map packed_index;
    VEC(struct packed_lanes) packed;
    ref slot; /* for looking up bytes; or 0 */
};

/* ---- Three ways to expand an instruction ---------------------------------------------------- */

/* In other operations on vectors. These return 0 where they know no good way. */
ref ph_expand_arithmetic(struct legaliser *l, struct inst inst);
ref ph_expand_movement(struct legaliser *l, struct inst inst);

/* As the same operation on each half. Of 16 bytes, only for what has no LANES. */
ref ph_expand_in_halves(struct legaliser *l, struct inst inst);

/* In scalars. Its vectors have 16 bytes. */
ref ph_expand_in_lanes(struct legaliser *l, struct inst inst);

/* ---- Shapes --------------------------------------------------------------------------------- */

/* The type that says how large the instruction's vectors are; or a scalar's. */
static inline enum type shape_of(const struct inst *inst)
{
    if (inst->op == OP_STORE)
        return type_of_access(inst->sub);
    bool makes_less = op_is(inst->op, LANES) && (!is_vector(inst->type) || inst->op == OP_VHALF);
    return makes_less ? inst->from : inst->type;
}

/* The vector of the same size whose lanes are integers of `bytes`. */
static inline enum type with_lanes(enum type type, unsigned bytes)
{
    return ph_vector_type(widest_access(bytes), type_size(type));
}

static inline enum type half_type(enum type type)
{
    return type_size(type) == VECTOR_SIZE ? TYPE_L : ph_vector_type(lane_access(type), VECTOR_SIZE);
}

/* ---- Asking the target ---------------------------------------------------------------------- */

/* 0 if it must be expanded. */
static inline unsigned native_cost(const struct legaliser *l, struct inst inst)
{
    if (type_size(shape_of(&inst)) > l->register_size)
        return 0;
    return l->context->vector_cost(l->context->features, l->f, &inst);
}

static inline struct inst vector_inst(enum op op, unsigned sub, enum type type, enum type from,
                                      ref a, ref b)
{
    return (struct inst){.op = op, .type = type, .sub = sub, .from = from, .args = {a, b}};
}

static inline bool has_conversion(const struct legaliser *l, enum op op, unsigned sub,
                                  enum type type, enum type from)
{
    return native_cost(l, vector_inst(op, sub, type, from, 0, 0));
}

static inline bool has_operation(const struct legaliser *l, enum op op, unsigned sub,
                                 enum type type)
{
    return has_conversion(l, op, sub, type, TYPE_VOID);
}

static inline bool has_comparison(const struct legaliser *l, enum condition condition,
                                  enum type from)
{
    return has_conversion(l, OP_VCMP, condition, mask_type(from), from);
}

/* ---- Making vectors ------------------------------------------------------------------------- */

static inline ref convert(struct legaliser *l, enum op op, unsigned sub, enum type type,
                          enum type from, ref a, ref b)
{
    return l->make(l, vector_inst(op, sub, type, from, a, b));
}

static inline ref apply_signed(struct legaliser *l, enum op op, unsigned sign, enum type type,
                               ref a, ref b)
{
    return convert(l, op, sign, type, TYPE_VOID, a, b);
}

static inline ref apply(struct legaliser *l, enum op op, enum type type, ref a, ref b)
{
    return apply_signed(l, op, SIGN_NONE, type, a, b);
}

/* `bits` in every lane. */
static inline ref number(struct legaliser *l, enum type type, uint64_t bits)
{
    uint64_t repeated = (bits & type_mask(type)) * (UINT64_MAX / type_mask(type));
    return apply(l, OP_VSPLAT, with_lanes(type, 8), ph_const(l->f, TYPE_L, repeated), 0);
}

static inline ref apply_number(struct legaliser *l, enum op op, enum type type, ref a, uint64_t n)
{
    bool shifts = ph_ops[op].others == TYPED_WORD;
    return apply(l, op, type, a, shifts ? ph_const(l->f, TYPE_W, n) : number(l, type, n));
}

static inline ref invert(struct legaliser *l, enum type type, ref a)
{
    return apply_number(l, OP_VXOR, type, a, UINT64_MAX);
}

static inline ref compare(struct legaliser *l, enum condition condition, enum type from, ref a,
                          ref b)
{
    return convert(l, OP_VCMP, condition, mask_type(from), from, a, b);
}

static inline ref blend(struct legaliser *l, enum type type, ref mask, ref yes, ref no)
{
    return l->make(l, (struct inst){.op = OP_VBLEND, .type = type, .args = {mask, yes, no}});
}

static inline ref join(struct legaliser *l, enum type type, ref low, ref high)
{
    return convert(l, OP_VJOIN, 0, type, half_type(type), low, high);
}

/* The operation with a lane's number or a half's, `n`, in args[2]. */
static inline ref apply_at(struct legaliser *l, struct inst inst, unsigned n)
{
    inst.args[2] = n;
    return l->make(l, inst);
}

static inline struct inst extraction(enum type from, enum sign sign, ref a, unsigned lane)
{
    sign = lane_size(from) >= 4 ? SIGN_NONE : sign == SIGN_SIGNED ? SIGN_SIGNED : SIGN_UNSIGNED;
    return (struct inst){.op = OP_VEXTRACT,
                         .type = lane_type(from),
                         .sub = sign,
                         .from = from,
                         .args = {a, 0, lane}};
}

static inline ref extract(struct legaliser *l, enum type from, enum sign sign, ref a, unsigned lane)
{
    return l->make(l, extraction(from, sign, a, lane));
}

/* A long, if `from` has 16 bytes. */
static inline ref half_of(struct legaliser *l, enum type from, ref a, unsigned half)
{
    if (type_size(from) == VECTOR_SIZE)
        return extract(l, TYPE_L2, SIGN_NONE, a, half);
    return apply_at(l, vector_inst(OP_VHALF, 0, half_type(from), from, a, 0), half);
}

/* A constant that needs no more legalising: `type` fits a register. */
static inline ref constant_of(struct legaliser *l, enum type type, const struct vector_bytes *bytes)
{
    struct builder at = l->at;
    at.add = ph_add_inst;
    return ph_build_vector_constant(at, type, bytes);
}

static inline struct inst shuffle_inst(struct legaliser *l, enum type type, ref a, ref b,
                                       const struct vector_bytes *picks)
{
    ref constant = constant_of(l, type, picks);
    return (struct inst){.op = OP_VSHUFFLE, .type = type, .args = {a, b, constant}};
}

/* Lane i of the result is lane `first` + i * `step` of `a` and `b` in a row. */
static inline struct inst strided_inst(struct legaliser *l, enum type type, ref a, ref b,
                                       unsigned first, unsigned step)
{
    struct vector_bytes picks = {0};
    for (unsigned i = 0, size = lane_size(type); i < type_size(type); i++)
        picks.at[i] = (uint8_t)((first + i / size * step) * size + i % size);
    return shuffle_inst(l, type, a, b, &picks);
}

/* Byte i of the result is byte (i | `set`) ^ `flipped` of `a`. */
static inline ref permute(struct legaliser *l, enum type type, ref a, unsigned set,
                          unsigned flipped)
{
    struct vector_bytes picks = {0};
    for (unsigned i = 0; i < type_size(type); i++)
        picks.at[i] = (uint8_t)((i | set) ^ flipped);
    return l->make(l, shuffle_inst(l, type, a, a, &picks));
}

/* Whether a shuffle of 16 bytes keeps lanes of `size` together. */
static inline bool moves_whole_lanes(const struct vector_bytes *picks, unsigned size)
{
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        if (picks->at[i] != picks->at[i - i % size] / size * size + i % size)
            return false;
    return true;
}

/* All ones in each lane that is negative. */
static inline ref sign_mask(struct legaliser *l, enum type type, ref a)
{
    return apply_number(l, OP_VSAR, type, a, type_width(type) - 1);
}

static inline ref apply_scalar(struct legaliser *l, enum op op, enum type type, ref a, uint64_t n)
{
    return build_binary(l->at, op, type, a, ph_const(l->f, op_is(op, SHIFTS) ? TYPE_W : type, n));
}

/* The bits of a float of the lanes' type, which is 2 to the power of `n`. */
static inline uint64_t power_of_two(enum type type, unsigned n)
{
    unsigned fraction = type_table[type].fraction;
    return ((sign_bit(type) >> fraction) / 2 - 1 + n) << fraction;
}

/* Which of the operations that OP_VREDUCE may name heed its sign. */
static inline enum sign sign_of_reduction(const struct inst *reduction)
{
    return reduction->args[2] == OP_VMIN || reduction->args[2] == OP_VMAX ? reduction->sub
                                                                          : SIGN_NONE;
}

#endif
