/* Ensures: each operation is one that every target has, or that `features` name. Control flow is
 *          unchanged, and no call is added.
 * Method:  one walk, which goes on through what it inserts, so one expansion may use another: a
 *          count of zeros becomes a count of ones, and that becomes shifts and masks. It comes last
 *          so that the optimiser sees each operation whole. The formulas for bits are those of
 *          Warren's Hacker's Delight. */
#include "opt/scalar/legalise.h"

#include "base/bits.h"
#include "ir/arithmetic.h"
#include "ir/features.h"
#include "ir/fold/fold.h"
#include "ir/values.h"

/* An instruction that is being expanded. */
struct site {
    struct builder at;
    struct inst inst;
    enum type type; /* of what is made */
    unsigned features;
};

/* Returns the value that stands for the instruction, or 0 if it can stay. */
typedef ref expansion(struct site *s);

static ref apply(const struct site *s, enum op op, ref a, ref b)
{
    return build_binary(s->at, op, s->type, a, b);
}

static ref apply_number(const struct site *s, enum op op, ref a, uint64_t n)
{
    return apply(s, op, a, ph_const(s->at.f, op_is(op, SHIFTS) ? TYPE_W : s->type, n));
}

static ref apply_unary(const struct site *s, enum op op, ref a)
{
    return build_unary(s->at, op, s->type, 0, TYPE_VOID, a);
}

static ref compare(const struct site *s, enum condition condition, ref a, ref b)
{
    return build_compare(s->at, condition, s->type, a, b);
}

static ref compare_with_zero(const struct site *s, enum condition condition, ref a)
{
    return compare(s, condition, a, ph_const(s->at.f, s->type, 0));
}

/* The word `truth`, which is 0 or 1, as a `type`. */
static ref truth_as(const struct site *s, enum type type, ref truth)
{
    return type == TYPE_L ? build_extend(s->at, TYPE_L, ACCESS_UW, truth) : truth;
}

/* ---- Bits ----------------------------------------------------------------------------------- */

/* The low half of every group of 2 * `width` bits: 0x5555..., 0x3333..., 0x0f0f... */
static uint64_t low_halves(unsigned width)
{
    assert(width <= 32);
    return UINT64_MAX / (bit(width) + 1);
}

static ref expand_rotation(struct site *s)
{
    ref x = s->inst.args[0], count = s->inst.args[1];
    ref opposite = build_unary(s->at, OP_NEG, TYPE_W, 0, TYPE_VOID, count);
    if (s->inst.op == OP_ROTL)
        return apply(s, OP_ROTR, x, opposite);
    ref low = apply(s, OP_SHR, x, count);
    return apply(s, OP_OR, low, apply(s, OP_SHL, x, opposite));
}

static ref expand_byte_swap(struct site *s)
{
    unsigned half = type_width(s->type) / 2;
    ref x = s->inst.args[0];
    for (unsigned width = 8; width < half; width *= 2) {
        ref up = apply_number(s, OP_SHL, apply_number(s, OP_AND, x, low_halves(width)), width);
        ref down = apply_number(s, OP_AND, apply_number(s, OP_SHR, x, width), low_halves(width));
        x = apply(s, OP_OR, up, down);
    }
    return apply_number(s, OP_ROTR, x, half);
}

/* Counts in each two bits, then in each four and in each byte. A product sums the bytes. */
static ref expand_population_count(struct site *s)
{
    ref x = s->inst.args[0];
    x = apply(s, OP_SUB, x, apply_number(s, OP_AND, apply_number(s, OP_SHR, x, 1), low_halves(1)));
    ref high = apply_number(s, OP_AND, apply_number(s, OP_SHR, x, 2), low_halves(2));
    x = apply(s, OP_ADD, apply_number(s, OP_AND, x, low_halves(2)), high);
    x = apply_number(s, OP_AND, apply(s, OP_ADD, x, apply_number(s, OP_SHR, x, 4)), low_halves(4));
    x = apply_number(s, OP_MUL, x, UINT64_MAX / UINT8_MAX);
    return apply_number(s, OP_SHR, x, type_width(s->type) - 8);
}

/* Sets every bit but the zeros that are to be counted. */
static ref expand_zero_count(struct site *s)
{
    ref x = s->inst.args[0];
    if (s->inst.op == OP_CTZ)
        x = apply(s, OP_OR, x, apply_unary(s, OP_NEG, x));
    else
        for (unsigned count = 1; count < type_width(s->type); count *= 2)
            x = apply(s, OP_OR, x, apply_number(s, OP_SHR, x, count));
    return apply_unary(s, OP_POPCNT, apply_number(s, OP_XOR, x, UINT64_MAX));
}

/* ---- Choices -------------------------------------------------------------------------------- */

static ref expand_select(struct site *s)
{
    enum type own = s->type;
    if (s->features & (is_float(own) ? HAS_FLOAT_SELECT : HAS_SELECT))
        return 0;
    s->type = is_float(own) ? twin_type(own) : own;
    ref zero = ph_const(s->at.f, TYPE_W, 0);
    ref truth = build_compare(s->at, COND_NE, TYPE_W, s->inst.args[0], zero);
    ref mask = apply_unary(s, OP_NEG, truth_as(s, s->type, truth));
    ref yes = build_cast(s->at, s->inst.args[1], own, s->type);
    ref no = build_cast(s->at, s->inst.args[2], own, s->type);
    ref chosen = apply(s, OP_XOR, no, apply(s, OP_AND, apply(s, OP_XOR, yes, no), mask));
    return build_cast(s->at, chosen, s->type, own);
}

static ref expand_extreme(struct site *s)
{
    static const uint8_t takes_first[NUM_OPS] = {
        [OP_MIN] = COND_SLT, [OP_MAX] = COND_SGT, [OP_UMIN] = COND_ULT, [OP_UMAX] = COND_UGT};
    ref a = s->inst.args[0], b = s->inst.args[1];
    if (is_float(s->type))
        return 0;
    return build_select(s->at, s->type, compare(s, takes_first[s->inst.op], a, b), a, b);
}

static ref expand_absolute(struct site *s)
{
    ref x = s->inst.args[0];
    if (is_float(s->type))
        return 0;
    if (s->features & HAS_SELECT) {
        ref negated = apply_unary(s, OP_NEG, x);
        return build_select(s->at, s->type, compare_with_zero(s, COND_SLT, x), negated, x);
    }
    ref sign = apply_number(s, OP_SAR, x, type_width(s->type) - 1);
    return apply(s, OP_SUB, apply(s, OP_XOR, x, sign), sign);
}

/* ---- Products and overflow ------------------------------------------------------------------ */

/* The whole product of the instruction's two words. What is made from here on is long. */
static ref multiply_words(struct site *s, bool is_signed)
{
    enum access access = is_signed ? ACCESS_SW : ACCESS_UW;
    ref a = build_extend(s->at, TYPE_L, access, s->inst.args[0]);
    s->type = TYPE_L;
    return apply(s, OP_MUL, a, build_extend(s->at, TYPE_L, access, s->inst.args[1]));
}

static ref expand_high_product(struct site *s)
{
    if (s->type == TYPE_L)
        return 0;
    bool is_signed = s->inst.op == OP_MULH;
    ref product = multiply_words(s, is_signed);
    return apply_number(s, is_signed ? OP_SAR : OP_SHR, product, type_width(TYPE_W));
}

/* The whole product also stands for the wrapped one, if that comes just before the test. */
static ref test_product_of_words(struct site *s, bool is_signed)
{
    const ref *args = s->inst.args;
    const struct inst *wrapped = inst_at(s->at.f, args[2]);
    bool can_replace = args[2] == s->inst.prev && wrapped->op == OP_MUL &&
                       wrapped->type == TYPE_W && args[2] != args[0] && args[2] != args[1];
    ref product = multiply_words(s, is_signed);
    if (can_replace)
        replace_value(s->at.f, args[2], product);
    if (is_signed)
        return compare(s, COND_NE, product, build_extend(s->at, TYPE_L, ACCESS_SW, product));
    return compare_with_zero(s, COND_NE, apply_number(s, OP_SHR, product, type_width(TYPE_W)));
}

static ref test_product(struct site *s, bool is_signed)
{
    const ref *args = s->inst.args;
    if (s->type == TYPE_W)
        return test_product_of_words(s, is_signed);
    ref high = apply(s, is_signed ? OP_MULH : OP_UMULH, args[0], args[1]);
    if (is_signed)
        return compare(s, COND_NE, high, apply_number(s, OP_SAR, args[2], type_width(TYPE_L) - 1));
    return compare_with_zero(s, COND_NE, high);
}

/* Unless it wraps, a signed sum is below its first term exactly if its second is negative. */
static ref test_sum(const struct site *s, struct overflow_info info)
{
    ref a = s->inst.args[0], b = s->inst.args[1], wrapped = s->inst.args[2];
    bool adds = info.op == OP_ADD;
    if (!info.is_signed)
        return adds ? compare(s, COND_ULT, wrapped, a) : compare(s, COND_ULT, a, b);
    ref went_back = compare(s, adds ? COND_SLT : COND_SGT, wrapped, a);
    return build_compare(s->at, COND_NE, TYPE_W, went_back, compare_with_zero(s, COND_SLT, b));
}

static ref expand_overflow(struct site *s)
{
    struct overflow_info info = describe_overflow(s->inst.sub);
    if (s->features & (info.op == OP_MUL ? HAS_PRODUCT_OVERFLOW : HAS_SUM_OVERFLOW))
        return 0;
    s->type = s->inst.from;
    ref truth = info.op == OP_MUL ? test_product(s, info.is_signed) : test_sum(s, info);
    return truth_as(s, s->inst.type, truth);
}

/* ---- Floats --------------------------------------------------------------------------------- */

static ref expand_copysign(struct site *s)
{
    enum type own = s->type;
    s->type = twin_type(own);
    ref magnitude = build_cast(s->at, s->inst.args[0], own, s->type);
    ref sign = build_cast(s->at, s->inst.args[1], own, s->type);
    magnitude = apply_number(s, OP_AND, magnitude, ~sign_bit(own));
    sign = apply_number(s, OP_AND, sign, sign_bit(own));
    return build_cast(s->at, apply(s, OP_OR, magnitude, sign), s->type, own);
}

/* A float that fits an integer, rounded down, up or towards zero. A zero loses its sign. */
static ref round_through_integer(const struct site *s, ref x)
{
    enum type integer = twin_type(s->type);
    ref n = build_unary(s->at, OP_FTOSI, integer, 0, s->type, x);
    ref truncated = build_unary(s->at, OP_SITOF, s->type, 0, integer, n);
    if (s->inst.op == OP_TRUNC)
        return truncated;
    bool is_floor = s->inst.op == OP_FLOOR;
    ref is_off = truth_as(s, integer, compare(s, is_floor ? COND_FGT : COND_FLT, truncated, x));
    n = build_binary(s->at, is_floor ? OP_SUB : OP_ADD, integer, n, is_off);
    return build_unary(s->at, OP_SITOF, s->type, 0, integer, n);
}

/* From 2^52 up, or 2^23 for a single, every float is a whole number. So adding that limit rounds a
 * smaller one to the nearest, and a larger one, like a NaN, is its own result. */
static ref expand_rounding(struct site *s)
{
    unsigned fraction = type_table[s->type].fraction;
    uint64_t bias = (sign_bit(s->type) >> fraction) / 2 - 1;
    ref limit = ph_const(s->at.f, s->type, (bias + fraction) << fraction);
    ref x = s->inst.args[0], magnitude = apply_unary(s, OP_ABS, x);
    ref rounded = s->inst.op == OP_NEAREST
                      ? apply(s, OP_SUB, apply(s, OP_ADD, magnitude, limit), limit)
                      : round_through_integer(s, x);
    rounded = apply(s, OP_COPYSIGN, rounded, x);
    return build_select(s->at, s->type, compare(s, COND_FLT, magnitude, limit), rounded, x);
}

/* ---- The walk ------------------------------------------------------------------------------- */

static const struct {
    expansion *expand;
    unsigned needless_with; /* a feature */
} expansions[NUM_OPS] = {
    [OP_ROTL] = {expand_rotation, 0},
    [OP_ROTR] = {expand_rotation, HAS_ROTATE},
    [OP_BSWAP] = {expand_byte_swap, HAS_BSWAP},
    [OP_POPCNT] = {expand_population_count, HAS_POPULATION_COUNT},
    [OP_CLZ] = {expand_zero_count, HAS_ZERO_COUNTS},
    [OP_CTZ] = {expand_zero_count, HAS_ZERO_COUNTS},
    [OP_SELECT] = {expand_select, 0},
    [OP_MIN] = {expand_extreme, 0},
    [OP_MAX] = {expand_extreme, 0},
    [OP_UMIN] = {expand_extreme, 0},
    [OP_UMAX] = {expand_extreme, 0},
    [OP_ABS] = {expand_absolute, 0},
    [OP_MULH] = {expand_high_product, 0},
    [OP_UMULH] = {expand_high_product, 0},
    [OP_OVERFLOW] = {expand_overflow, 0},
    [OP_COPYSIGN] = {expand_copysign, HAS_COPYSIGN},
    [OP_FLOOR] = {expand_rounding, HAS_ROUNDING},
    [OP_CEIL] = {expand_rounding, HAS_ROUNDING},
    [OP_TRUNC] = {expand_rounding, HAS_ROUNDING},
    [OP_NEAREST] = {expand_rounding, HAS_ROUNDING},
};

/* Returns the instruction to look at next. */
static ref legalise_inst(struct func *f, ref r, unsigned features)
{
    const struct inst inst = *inst_at(f, r);
    if (!expansions[inst.op].expand || features & expansions[inst.op].needless_with)
        return inst.next;
    ref first_new = f->insts.count, next = inst.next;
    struct site site = {placed(folding_before(f, r), inst.place), inst, inst.type, features};
    ref value = expansions[inst.op].expand(&site);
    if (value)
        replace_value(f, r, value);
    while (inst_at(f, next)->prev >= first_new)
        next = inst_at(f, next)->prev;
    return next;
}

bool ph_legalise(struct func *f, unsigned features)
{
    if (LIKELY(!f->has_extended_arithmetic))
        return false;
    const struct flow *flow = ph_func_flow(f);
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        for (ref r = block_at(f, flow->order[i])->first; r;) {
            resolve_operands(f, inst_at(f, r));
            r = legalise_inst(f, r, features);
        }
    }
    ph_resolve_all(f);
    return true;
}
