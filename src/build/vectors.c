/* Vectors. docs/vectors.md is the manual. */
#include "build/vectors.h"

#include <phial/vectors.h>

#include "ir/front/vectors.h"

static ref use_vector(phial_builder *b, phial_value value, const char *role)
{
    ref r = use_value(b, value);
    if (!is_vector(type_of_ref(b, r)))
        MISUSE(b, "%s is an %s, but must be a vector", role, ph_value_type_name(type_of_ref(b, r)));
    return r;
}

static enum type vector_type(phial_builder *b, phial_type type)
{
    const struct scalar_type *named = ph_stored_type(b, type);
    if (!is_vector(named->type))
        MISUSE(b, "the type is PHIAL_%s, but must be a vector", named->name);
    return named->type;
}

static phial_value add(phial_builder *b, struct inst inst)
{
    return value_handle(b, ph_add_vector(&b->body, inst, b->place));
}

/* Gives an instruction the types that suit its first operand, and adds it. */
static phial_value add_typed(phial_builder *b, struct inst inst)
{
    enum type operand = type_of_ref(b, inst.args[0]);
    if (inst.op == OP_VCMP || leaves_lanes(inst.op))
        inst.from = (uint8_t)operand;
    else if (ph_ops[inst.op].first == TYPED_OWN)
        inst.type = (uint8_t)operand;
    else
        for (unsigned type = 0; type < NUM_TYPES && !inst.type; type++)
            if (is_vector(type) && ph_vector_source(inst.op, type) == operand)
                inst.type = (uint8_t)type;
    if (!ph_complete_vector(&inst))
        MISUSE(b, "the operation does not apply to an %s", ph_value_type_name(operand));
    return add(b, inst);
}

phial_value ph_add_namesake(phial_builder *b, enum op op, ref x, ref y)
{
    /* clang-format off */
    static const struct {
        uint8_t op, sub;
    } namesakes[NUM_OPS] = {
        [OP_ADD] = {.op = OP_VADD},            [OP_SUB] = {.op = OP_VSUB},
        [OP_MUL] = {.op = OP_VMUL},            [OP_DIV] = {.op = OP_VDIV},
        [OP_NEG] = {.op = OP_VNEG},            [OP_ABS] = {.op = OP_VABS},
        [OP_AND] = {.op = OP_VAND},            [OP_OR] = {.op = OP_VOR},
        [OP_XOR] = {.op = OP_VXOR},            [OP_SHL] = {.op = OP_VSHL},
        [OP_SHR] = {.op = OP_VSHR},            [OP_SAR] = {.op = OP_VSAR},
        [OP_POPCNT] = {.op = OP_VPOPCNT},      [OP_SQRT] = {.op = OP_VSQRT},
        [OP_FLOOR] = {OP_VROUND, OP_FLOOR},    [OP_CEIL] = {OP_VROUND, OP_CEIL},
        [OP_TRUNC] = {OP_VROUND, OP_TRUNC},    [OP_NEAREST] = {OP_VROUND, OP_NEAREST},
        [OP_MIN] = {OP_VMIN, SIGNED_OR_FLOAT}, [OP_UMIN] = {OP_VMIN, SIGN_UNSIGNED},
        [OP_MAX] = {OP_VMAX, SIGNED_OR_FLOAT}, [OP_UMAX] = {OP_VMAX, SIGN_UNSIGNED},
        [OP_MULH] = {OP_VMULH, SIGN_SIGNED},   [OP_UMULH] = {OP_VMULH, SIGN_UNSIGNED},
    };
    /* clang-format on */
    if (namesakes[op].op == OP_NOP)
        MISUSE(b, "the operand is an %s, but must be a scalar",
               ph_value_type_name(type_of_ref(b, x)));
    return add_typed(
        b, (struct inst){.op = namesakes[op].op, .sub = namesakes[op].sub, .args = {x, y}});
}

phial_value ph_compare_lanes(phial_builder *b, enum condition condition, ref x, ref y)
{
    return add_typed(b, (struct inst){.op = OP_VCMP, .sub = condition, .args = {x, y}});
}

/* ---- Calls that take only vectors of one type ----------------------------------------------- */

/* The whole of a public call. `y` is ignored if `inst` has one operand. */
static phial_value plain_call(phial_builder *b, struct inst inst, phial_value x, phial_value y,
                              const char *call)
{
    ENTER_AS(b, call, (phial_value){0});
    ref first = use_vector(b, x, "the operand");
    enum type type = type_of_ref(b, first);
    if (inst.op == OP_VSWIZZLE && lane_size(type) != 1)
        MISUSE(b, "the operand is an %s, but its lanes must be bytes", ph_value_type_name(type));
    ref second = ph_ops[inst.op].operands > 1 ? use_as(b, y, type, "the second operand") : 0;
    return add_typed(
        b, (struct inst){.op = inst.op, .sub = inst.sub, .args = {first, second, inst.args[2]}});
}

#define MODEL(name, sign, half)                                                                    \
    (struct inst)                                                                                  \
    {                                                                                              \
        .op = OP_##name, .sub = (sign), .args = { 0, 0, half }                                     \
    }

#define UNARY_CALL(name, ...)                                                                      \
    phial_value name(phial_builder *b, phial_value x)                                              \
    {                                                                                              \
        return plain_call(b, MODEL(__VA_ARGS__), x, x, __func__);                                  \
    }

#define BINARY_CALL(name, ...)                                                                     \
    phial_value name(phial_builder *b, phial_value x, phial_value y)                               \
    {                                                                                              \
        return plain_call(b, MODEL(__VA_ARGS__), x, y, __func__);                                  \
    }

UNARY_CALL(phial_low, VHALF, SIGN_NONE, 0)
UNARY_CALL(phial_high, VHALF, SIGN_NONE, 1)
UNARY_CALL(phial_itof, VITOF, SIGN_SIGNED, 0)
UNARY_CALL(phial_uitof, VITOF, SIGN_UNSIGNED, 0)
UNARY_CALL(phial_ftoi, VFTOI, SIGN_SIGNED, 0)
UNARY_CALL(phial_ftoui, VFTOI, SIGN_UNSIGNED, 0)
UNARY_CALL(phial_widenlow, VWIDEN, SIGNED_OR_FLOAT, 0)
UNARY_CALL(phial_widenhigh, VWIDEN, SIGNED_OR_FLOAT, 1)
UNARY_CALL(phial_uwidenlow, VWIDEN, SIGN_UNSIGNED, 0)
UNARY_CALL(phial_uwidenhigh, VWIDEN, SIGN_UNSIGNED, 1)
UNARY_CALL(phial_addpairs, VADDPAIRS, SIGN_SIGNED, 0)
UNARY_CALL(phial_uaddpairs, VADDPAIRS, SIGN_UNSIGNED, 0)
UNARY_CALL(phial_bitmask, VBITMASK, SIGN_NONE, 0)
UNARY_CALL(phial_any, VANY, SIGN_NONE, 0)
UNARY_CALL(phial_all, VALL, SIGN_NONE, 0)
BINARY_CALL(phial_swizzle, VSWIZZLE, SIGN_NONE, 0)
BINARY_CALL(phial_andnot, VANDNOT, SIGN_NONE, 0)
BINARY_CALL(phial_absdiff, VABSDIFF, SIGN_SIGNED, 0)
BINARY_CALL(phial_uabsdiff, VABSDIFF, SIGN_UNSIGNED, 0)
BINARY_CALL(phial_addsat, VADDSAT, SIGN_SIGNED, 0)
BINARY_CALL(phial_uaddsat, VADDSAT, SIGN_UNSIGNED, 0)
BINARY_CALL(phial_subsat, VSUBSAT, SIGN_SIGNED, 0)
BINARY_CALL(phial_usubsat, VSUBSAT, SIGN_UNSIGNED, 0)
BINARY_CALL(phial_uavg, VAVG, SIGN_UNSIGNED, 0)
BINARY_CALL(phial_mulq15, VMULQ15, SIGN_SIGNED, 0)
BINARY_CALL(phial_pmin, VPMIN, SIGN_NONE, 0)
BINARY_CALL(phial_pmax, VPMAX, SIGN_NONE, 0)
BINARY_CALL(phial_mullow, VMULWIDE, SIGN_SIGNED, 0)
BINARY_CALL(phial_mulhigh, VMULWIDE, SIGN_SIGNED, 1)
BINARY_CALL(phial_umullow, VMULWIDE, SIGN_UNSIGNED, 0)
BINARY_CALL(phial_umulhigh, VMULWIDE, SIGN_UNSIGNED, 1)
BINARY_CALL(phial_dot, VDOT, SIGN_SIGNED, 0)
BINARY_CALL(phial_narrow, VNARROW, SIGN_NONE, 0)
BINARY_CALL(phial_narrowsat, VNARROW, SIGN_SIGNED, 0)
BINARY_CALL(phial_unarrowsat, VNARROW, SIGN_UNSIGNED, 0)

phial_value phial_not(phial_builder *b, phial_value x)
{
    ENTER_FOR(b, phial_value);
    ref operand = use_vector(b, x, "the operand");
    return add(b, ph_prepare_not(&b->body, type_of_ref(b, operand), operand, b->place));
}

phial_value phial_reduce(phial_builder *b, phial_reduction reduction, phial_value v)
{
    static const struct {
        uint8_t op, sign;
    } reductions[] = {[PHIAL_REDUCE_ADD] = {OP_VADD, SIGN_NONE},
                      [PHIAL_REDUCE_MIN] = {OP_VMIN, SIGNED_OR_FLOAT},
                      [PHIAL_REDUCE_MAX] = {OP_VMAX, SIGNED_OR_FLOAT},
                      [PHIAL_REDUCE_UMIN] = {OP_VMIN, SIGN_UNSIGNED},
                      [PHIAL_REDUCE_UMAX] = {OP_VMAX, SIGN_UNSIGNED},
                      [PHIAL_REDUCE_AND] = {OP_VAND, SIGN_NONE},
                      [PHIAL_REDUCE_OR] = {OP_VOR, SIGN_NONE},
                      [PHIAL_REDUCE_XOR] = {OP_VXOR, SIGN_NONE}};
    ENTER_FOR(b, phial_value);
    if ((unsigned)reduction >= COUNT_OF(reductions))
        MISUSE(b, "%d is not a phial_reduction", (int)reduction);
    ref operand = use_vector(b, v, "the operand");
    return add_typed(b, (struct inst){.op = OP_VREDUCE,
                                      .sub = reductions[reduction].sign,
                                      .args = {operand, 0, reductions[reduction].op}});
}

/* ---- Making and moving ---------------------------------------------------------------------- */

static void require_lanes(phial_builder *b, enum type type, const void *lanes, size_t count)
{
    require_array(b, lanes, count);
    if (count != num_lanes(type))
        MISUSE(b, "an %s has %u lanes, but %zu are given", ph_value_type_name(type),
               num_lanes(type), count);
}

static void require_lane(phial_builder *b, uint32_t lane, uint32_t count)
{
    if (lane >= count)
        MISUSE(b, "the lane is %u, but must be below %u", (unsigned)lane, (unsigned)count);
}

static ref use_sized(phial_builder *b, phial_value value, enum type like, const char *role)
{
    ref r = use_vector(b, value, role);
    if (!type_fits(type_of_ref(b, r), like))
        MISUSE(b, "%s is an %s, but must have %u bits", role, ph_value_type_name(type_of_ref(b, r)),
               8 * type_size(like));
    return r;
}

phial_value phial_vector(phial_builder *b, phial_type type, const phial_value *lanes,
                         size_t num_lanes)
{
    ENTER_FOR(b, phial_value);
    enum type made = vector_type(b, type);
    require_lanes(b, made, lanes, num_lanes);
    ref scalars[MAX_LANES] = {0};
    for (size_t i = 0; i < num_lanes; i++)
        scalars[i] = ph_use_low(b, lanes[i], lane_type(made), "a lane");
    return add(b, ph_prepare_lanes(&b->body, made, scalars, b->place));
}

phial_value phial_splat(phial_builder *b, phial_type type, phial_value x)
{
    ENTER_FOR(b, phial_value);
    enum type made = vector_type(b, type);
    ref scalar = ph_use_low(b, x, lane_type(made), "the lane");
    return add(b, (struct inst){.op = OP_VSPLAT, .type = made, .args = {scalar}});
}

phial_value phial_as_vector(phial_builder *b, phial_type type, phial_value v)
{
    ENTER_FOR(b, phial_value);
    enum type made = vector_type(b, type);
    return add_value(b, OP_COPY, made, use_sized(b, v, made, "the operand"), 0);
}

static phial_value extract(phial_builder *b, phial_value v, uint32_t lane, enum sign sign,
                           const char *call)
{
    ENTER_AS(b, call, (phial_value){0});
    ref vector = use_vector(b, v, "the operand");
    require_lane(b, lane, num_lanes(type_of_ref(b, vector)));
    return add_typed(b, (struct inst){.op = OP_VEXTRACT, .sub = sign, .args = {vector, 0, lane}});
}

phial_value phial_extract(phial_builder *b, phial_value v, uint32_t lane)
{
    return extract(b, v, lane, SIGN_NONE, __func__);
}

phial_value phial_sextract(phial_builder *b, phial_value v, uint32_t lane)
{
    return extract(b, v, lane, SIGN_SIGNED, __func__);
}

phial_value phial_insert(phial_builder *b, phial_value v, phial_value x, uint32_t lane)
{
    ENTER_FOR(b, phial_value);
    ref vector = use_vector(b, v, "the operand");
    enum type type = type_of_ref(b, vector);
    require_lane(b, lane, num_lanes(type));
    ref scalar = ph_use_low(b, x, lane_type(type), "the lane");
    return add_typed(b, (struct inst){.op = OP_VINSERT, .args = {vector, scalar, lane}});
}

phial_value phial_shuffle(phial_builder *b, phial_value x, phial_value y, const uint8_t *lanes,
                          size_t num_lanes)
{
    ENTER_FOR(b, phial_value);
    ref first = use_vector(b, x, "the operand");
    enum type type = type_of_ref(b, first);
    ref second = use_as(b, y, type, "the second operand");
    require_lanes(b, type, lanes, num_lanes);
    for (size_t i = 0; i < num_lanes; i++)
        require_lane(b, lanes[i], 2 * (uint32_t)num_lanes);
    return add(b, ph_prepare_shuffle(&b->body, type, first, second, lanes, b->place));
}

phial_value phial_join(phial_builder *b, phial_value low, phial_value high)
{
    ENTER_FOR(b, phial_value);
    ref first = use_value(b, low);
    enum type type = type_of_ref(b, first);
    ref second = use_as(b, high, type, "the second operand");
    if (type == TYPE_L)
        return add(b, ph_prepare_lanes(&b->body, TYPE_L2, (ref[]){first, second}, b->place));
    return add_typed(b, (struct inst){.op = OP_VJOIN, .args = {first, second}});
}

phial_value phial_blend(phial_builder *b, phial_value mask, phial_value x, phial_value y)
{
    ENTER_FOR(b, phial_value);
    ref first = use_vector(b, x, "the first choice");
    enum type type = type_of_ref(b, first);
    ref second = use_as(b, y, type, "the second choice");
    ref bits = use_sized(b, mask, type, "the mask");
    return add(b, (struct inst){.op = OP_VBLEND, .type = type, .args = {bits, first, second}});
}
