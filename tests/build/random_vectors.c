/* Random calls for vectors. */
#include <phial/vectors.h>

#include "build/caller.h"

enum { NUM_SHAPES = 6, MAX_LANES = 32 };

/* Sets of lanes, by their place among the types of one size. */
enum { BYTES = 1, HALVES = 2, WORDS = 4, LONGS = 8, SINGLES = 16, DOUBLES = 32 };
enum { INTEGERS = 15, FLOATS = SINGLES | DOUBLES, ALL = INTEGERS | FLOATS };

static unsigned shape_of(phial_type type)
{
    return (unsigned)((type.id - PHIAL_I8X16.id) % NUM_SHAPES);
}

static bool is_wide(phial_type type)
{
    return type.id >= PHIAL_I8X32.id;
}

static unsigned count_lanes(phial_type type)
{
    static const unsigned counts[NUM_SHAPES] = {16, 8, 4, 2, 4, 2};
    return counts[shape_of(type)] << is_wide(type);
}

static phial_value pick_lane(struct caller *c, phial_type type)
{
    const phial_type scalars[NUM_SHAPES] = {PHIAL_I32, PHIAL_I32, PHIAL_I32,
                                            PHIAL_I64, PHIAL_F32, PHIAL_F64};
    return pick_value(c, scalars[shape_of(type)]);
}

static phial_type pick_shape(struct caller *c, unsigned lanes)
{
    unsigned shape = pick(c, NUM_SHAPES);
    while (!(lanes >> shape & 1) && !errs(c))
        shape = (shape + 1) % NUM_SHAPES;
    return (phial_type){or_wrong(c, (pick(c, 3) ? PHIAL_I8X16 : PHIAL_I8X32).id + shape)};
}

static phial_value pick_vector(struct caller *c, phial_type type)
{
    for (int tries = 0; tries < 24 && c->block->values.count; tries++) {
        phial_value value = {pick_id(c, &c->block->values)};
        if (phial_type_of(c->b, value).id == type.id)
            return (phial_value){or_wrong(c, value.id)};
    }
    if (pick(c, 2))
        return phial_load_at(c->b, type, pick_value(c, PHIAL_PTR), pick(c, 2) ? 0 : 16);
    return phial_splat(c->b, type, pick_lane(c, type));
}

static phial_value compute_unary(struct caller *c)
{
    /* clang-format off */
    static const struct {
        phial_value (*call)(phial_builder *, phial_value);
        unsigned lanes;
    } rows[] = {
        {phial_neg, ALL}, {phial_abs, ALL}, {phial_not, ALL}, {phial_bitmask, ALL},
        {phial_popcnt, INTEGERS}, {phial_any, INTEGERS}, {phial_all, INTEGERS},
        {phial_sqrt, FLOATS}, {phial_floor, FLOATS}, {phial_ceil, FLOATS}, {phial_trunc, FLOATS},
        {phial_nearest, FLOATS}, {phial_ftoi, FLOATS}, {phial_ftoui, FLOATS},
        {phial_itof, WORDS | LONGS}, {phial_uitof, WORDS | LONGS},
        {phial_widenlow, BYTES | SINGLES}, {phial_widenhigh, HALVES | WORDS | SINGLES},
        {phial_uwidenlow, HALVES | WORDS}, {phial_uwidenhigh, BYTES | WORDS},
        {phial_addpairs, BYTES | HALVES}, {phial_uaddpairs, BYTES | WORDS},
    };
    /* clang-format on */
    unsigned row = pick(c, sizeof rows / sizeof *rows);
    return rows[row].call(c->b, pick_vector(c, pick_shape(c, rows[row].lanes)));
}

static phial_value compute_binary(struct caller *c)
{
    enum { SMALL = BYTES | HALVES, LARGE = WORDS | LONGS };
    /* clang-format off */
    static const struct {
        phial_value (*call)(phial_builder *, phial_value, phial_value);
        unsigned lanes;
    } rows[] = {
        {phial_add, ALL}, {phial_sub, ALL}, {phial_mul, ALL}, {phial_min, ALL}, {phial_max, ALL},
        {phial_and, ALL}, {phial_or, ALL}, {phial_xor, ALL}, {phial_andnot, ALL},
        {phial_umin, INTEGERS}, {phial_umax, INTEGERS}, {phial_absdiff, INTEGERS},
        {phial_uabsdiff, INTEGERS}, {phial_div, FLOATS}, {phial_pmin, FLOATS}, {phial_pmax, FLOATS},
        {phial_addsat, SMALL}, {phial_uaddsat, SMALL}, {phial_subsat, SMALL}, {phial_usubsat, SMALL},
        {phial_uavg, SMALL}, {phial_mulh, HALVES | WORDS}, {phial_umulh, HALVES | WORDS},
        {phial_mulq15, HALVES}, {phial_dot, HALVES}, {phial_swizzle, BYTES},
        {phial_mullow, SMALL}, {phial_mulhigh, WORDS}, {phial_umullow, WORDS}, {phial_umulhigh, SMALL},
        {phial_narrow, LARGE | DOUBLES}, {phial_narrowsat, HALVES | LARGE},
        {phial_unarrowsat, HALVES | LARGE},
    };
    /* clang-format on */
    unsigned row = pick(c, sizeof rows / sizeof *rows);
    phial_type type = pick_shape(c, rows[row].lanes);
    phial_value x = pick_vector(c, type);
    return rows[row].call(c->b, x, pick_vector(c, type));
}

static phial_value choose(struct caller *c)
{
    phial_type type = pick_shape(c, ALL);
    bool is_float = 1 << shape_of(type) & FLOATS && !errs(c);
    phial_value x = pick_vector(c, type), y = pick_vector(c, type), n = pick_value(c, PHIAL_I32);
    unsigned kind = pick(c, 4);
    if (kind == 0)
        return phial_reduce(c->b, (phial_reduction)pick(c, is_float ? 3 : 8 + errs(c)), x);
    if (kind == 1)
        return phial_select(c->b, n, x, y);
    if (kind == 2 && !is_float)
        return (pick(c, 2) ? phial_shl : pick(c, 2) ? phial_shr : phial_sar)(c->b, x, n);
    phial_condition condition = (phial_condition)pick(c, is_float ? PHIAL_ULT : PHIAL_ORDERED);
    return phial_blend(c->b, phial_compare(c->b, condition, x, y), y, x);
}

static phial_value move_lanes(struct caller *c)
{
    phial_type type = pick_shape(c, ALL);
    unsigned count = count_lanes(type), lane = pick(c, count + errs(c)), kind = pick(c, 7);
    phial_value x = pick_vector(c, type), y = pick_vector(c, type), scalar = pick_lane(c, type);
    phial_value scalars[MAX_LANES];
    uint8_t picks[MAX_LANES];
    switch (kind) {
    case 0:
        for (unsigned i = 0; i < count; i++)
            scalars[i] = pick(c, 2) ? scalar : pick_lane(c, type);
        return phial_vector(c->b, type, errs(c) ? NULL : scalars, count - errs(c));
    case 1:
    case 2:
        for (unsigned i = 0; i < count; i++)
            picks[i] = (uint8_t)pick(c, kind * count + errs(c));
        return phial_shuffle(c->b, x, y, picks, count);
    case 3:
        return (shape_of(type) < 2 && pick(c, 2) ? phial_sextract : phial_extract)(c->b, x, lane);
    case 4:
        return phial_insert(c->b, x, scalar, lane);
    case 5:
        return phial_as_vector(c->b, is_wide(type) ? PHIAL_I32X8 : PHIAL_I8X16, x);
    default:
        if (is_wide(type) == errs(c))
            return phial_join(c->b, x, y);
        return (lane % 2 ? phial_high : phial_low)(c->b, x);
    }
}

static phial_value pass_around(struct caller *c)
{
    phial_type type = pick_shape(c, ALL);
    phial_value x = pick_vector(c, type), address = pick_value(c, PHIAL_PTR);
    unsigned kind = pick(c, 5);
    if (kind == 0) {
        phial_store_at(c->b, type, address, pick(c, 2) ? 0 : 32, x);
        return x;
    }
    if (kind == 1)
        return phial_call(c->b, type, address, PHIAL_VALUES(x, address, x));
    if (kind == 2) {
        phial_type pair = phial_struct_type(c->b, (phial_type[]){type, type}, 1 + pick(c, 2), 0);
        return phial_call_typed(c->b, pair, address, PHIAL_ARGS({pair, address}, {type, x}));
    }
    if (kind == 3) {
        x = phial_va_arg(c->b, type, address);
        return phial_call_typed(c->b, type, address, PHIAL_ARGS({PHIAL_ELLIPSIS, x}, {type, x}));
    }
    phial_variable variable = phial_new_variable(c->b, type, NULL);
    phial_set(c->b, variable, x);
    return phial_get(c->b, variable);
}

phial_value add_vector(struct caller *c)
{
    static phial_value (*const makers[])(struct caller *) = {
        compute_unary, compute_binary, choose, move_lanes, move_lanes, pass_around};
    phial_value value = {0};
    for (unsigned count = 1 + pick(c, 4); count > 0; count--) {
        keep(c, &c->block->values, value.id);
        value = makers[pick(c, sizeof makers / sizeof *makers)](c);
    }
    if (pick(c, 2)) /* or most would be dead */
        phial_store_at(c->b, phial_type_of(c->b, value), pick_value(c, PHIAL_PTR), 0, value);
    return value;
}
