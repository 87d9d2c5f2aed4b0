/* Formulas for the operations whose lanes keep their width and their place. Many are those of
 * Warren's Hacker's Delight. */
#include "opt/vector/legaliser.h"

typedef ref formula(struct legaliser *l, struct inst inst, ref a, ref b);

/* ---- Bits ----------------------------------------------------------------------------------- */

static ref expand_and_not(struct legaliser *l, struct inst inst, ref a, ref b)
{
    return apply(l, OP_VAND, inst.type, a, invert(l, inst.type, b));
}

static ref expand_blend(struct legaliser *l, struct inst inst, ref mask, ref yes)
{
    ref no = apply(l, OP_VANDNOT, inst.type, inst.args[2], mask);
    return apply(l, OP_VOR, inst.type, apply(l, OP_VAND, inst.type, yes, mask), no);
}

/* Turns the order of unsigned integers into that of signed ones, or back. */
static ref flip_sign(struct legaliser *l, enum type type, ref a)
{
    struct vector_bytes bytes = {0};
    if (!ph_vector_constant(l->f, a, &bytes))
        return apply_number(l, OP_VXOR, type, a, sign_bit(type));
    for (unsigned end = lane_size(type); end <= type_size(type); end += lane_size(type))
        bytes.at[end - 1] ^= 0x80;
    return constant_of(l, type, &bytes);
}

/* `a` where `mask` is 0, and its negation where that is all ones. */
static ref negate_where(struct legaliser *l, enum type type, ref mask, ref a)
{
    return apply(l, OP_VSUB, type, apply(l, OP_VXOR, type, a, mask), mask);
}

static ref spread_sign(struct legaliser *l, enum type type, ref a)
{
    if (has_comparison(l, COND_SGT, type))
        return compare(l, COND_SGT, type, number(l, type, 0), a);
    enum type words = with_lanes(type, 4);
    return lane_size(type) == 8 ? permute(l, words, sign_mask(l, words, a), 4, 0) : 0;
}

/* The sign has moved to a known bit, from which a subtraction spreads it. */
static ref expand_signed_shift(struct legaliser *l, struct inst inst, ref a, ref count)
{
    enum type type = inst.type;
    const struct inst n = *inst_at(l->f, count);
    unsigned bits = (unsigned)n.bits % type_width(type);
    ref spread = n.op == OP_CONST && bits == type_width(type) - 1 ? spread_sign(l, type, a) : 0;
    if (spread)
        return spread;
    ref sign = n.op == OP_CONST ? number(l, type, sign_bit(type) >> bits)
                                : apply(l, OP_VSHR, type, number(l, type, sign_bit(type)), count);
    return negate_where(l, type, sign, apply(l, OP_VSHR, type, a, count));
}

/* Bytes are shifted in pairs, and what has crossed between them is cleared. */
static ref expand_shift(struct legaliser *l, struct inst inst, ref a, ref count)
{
    if (lane_size(inst.type) != 1)
        return 0;
    count = apply_scalar(l, OP_AND, TYPE_W, count, 7);
    ref byte = ph_const(l->f, TYPE_W, UINT8_MAX);
    ref kept = build_binary(l->at, inst.op == OP_VSHL ? OP_SHL : OP_SHR, TYPE_W, byte, count);
    ref shifted = apply(l, inst.op, with_lanes(inst.type, 2), a, count);
    return apply(l, OP_VAND, inst.type, shifted, apply(l, OP_VSPLAT, inst.type, kept, 0));
}

static ref count_by_table(struct legaliser *l, ref a)
{
    struct vector_bytes counts = {0};
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        counts.at[i] = (uint8_t)count_bits(i);
    ref table = constant_of(l, TYPE_B16, &counts);
    ref low = apply(l, OP_VSWIZZLE, TYPE_B16, table, apply_number(l, OP_VAND, TYPE_B16, a, 0xf));
    ref high = apply(l, OP_VSWIZZLE, TYPE_B16, table, apply_number(l, OP_VSHR, TYPE_B16, a, 4));
    return apply(l, OP_VADD, TYPE_B16, low, high);
}

/* The masks also clear what crosses between bytes that are shifted in pairs. */
static ref count_in_bytes(struct legaliser *l, enum type type, ref a)
{
    enum type pairs = with_lanes(type, 2);
    ref high = apply_number(l, OP_VAND, type, apply_number(l, OP_VSHR, pairs, a, 1), 0x55);
    a = apply(l, OP_VSUB, type, a, high);
    high = apply_number(l, OP_VAND, type, apply_number(l, OP_VSHR, pairs, a, 2), 0x33);
    a = apply(l, OP_VADD, type, apply_number(l, OP_VAND, type, a, 0x33), high);
    a = apply(l, OP_VADD, type, a, apply_number(l, OP_VSHR, pairs, a, 4));
    return apply_number(l, OP_VAND, type, a, 0xf);
}

static ref expand_population_count(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type;
    if (lane_size(type) == 1)
        return type == TYPE_B16 && has_operation(l, OP_VSWIZZLE, 0, type)
                   ? count_by_table(l, a)
                   : count_in_bytes(l, type, a);
    enum type from = with_lanes(type, lane_size(type) / 2);
    return convert(l, OP_VADDPAIRS, SIGN_UNSIGNED, type, from, apply(l, inst.op, from, a, b), 0);
}

/* ---- Comparisons ---------------------------------------------------------------------------- */

/* By one that the target has, with its operands exchanged or its result inverted; or 0. */
static ref restate_comparison(struct legaliser *l, enum condition condition, enum type type, ref a,
                              ref b)
{
    for (unsigned way = 0; way < 4; way++) {
        bool swaps = way & 1, negates = way & 2;
        enum condition tried = negate_if(negates, swaps ? swap_condition(condition) : condition);
        if (has_comparison(l, tried, type)) {
            ref mask = compare(l, tried, type, swaps ? b : a, swaps ? a : b);
            return negates ? invert(l, mask_type(type), mask) : mask;
        }
    }
    return 0;
}

/* `a` > `b`, or with `or_equal`, `a` >= `b`. */
static ref compare_unsigned(struct legaliser *l, bool or_equal, enum type type, ref a, ref b)
{
    if (or_equal && has_operation(l, OP_VMAX, SIGN_UNSIGNED, type))
        return compare(l, COND_EQ, type, apply_signed(l, OP_VMAX, SIGN_UNSIGNED, type, a, b), a);
    if (or_equal && lane_size(type) <= 2 && has_operation(l, OP_VSUBSAT, SIGN_UNSIGNED, type)) {
        ref excess = apply_signed(l, OP_VSUBSAT, SIGN_UNSIGNED, type, b, a);
        return compare(l, COND_EQ, type, excess, number(l, type, 0));
    }
    a = flip_sign(l, type, a);
    return compare(l, or_equal ? COND_SGE : COND_SGT, type, a, flip_sign(l, type, b));
}

/* Where the high words are equal, the borrow from the low ones decides. */
static ref compare_longs(struct legaliser *l, enum condition condition, enum type type, ref a,
                         ref b)
{
    enum type words = with_lanes(type, 4);
    ref equal = compare(l, COND_EQ, words, a, b);
    if (condition == COND_EQ)
        return apply(l, OP_VAND, type, equal, permute(l, words, equal, 0, 4));
    ref by_low = apply(l, OP_VAND, type, equal, apply(l, OP_VSUB, type, b, a));
    return permute(l, words, apply(l, OP_VOR, type, by_low, compare(l, COND_SGT, words, a, b)), 4,
                   0);
}

static ref expand_comparison(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum condition condition = inst.sub;
    enum type type = inst.from;
    ref mask = restate_comparison(l, condition, type, a, b);
    if (mask)
        return mask;
    if (condition == COND_ORDERED) {
        mask = compare(l, COND_EQ, type, a, a);
        return apply(l, OP_VAND, inst.type, mask, compare(l, COND_EQ, type, b, b));
    }
    if (condition == COND_NE || condition == COND_UNORDERED || condition == COND_SGE)
        return invert(l, inst.type, compare(l, negate_condition(condition), type, a, b));
    if (has_float_lanes(type))
        return 0;
    if (holds_if(condition, IF_LESS))
        return compare(l, swap_condition(condition), type, b, a);
    if (ordering_of(condition) == ORDER_UNSIGNED)
        return compare_unsigned(l, condition == COND_UGE, type, a, b);
    return lane_size(type) == 8 ? compare_longs(l, condition, type, a, b) : 0;
}

/* ---- Extremes and differences --------------------------------------------------------------- */

static ref expand_choice(struct legaliser *l, struct inst inst, ref a, ref b)
{
    ref takes_second = compare(l, inst.op == OP_VPMIN ? COND_FGT : COND_FLT, inst.type, a, b);
    return blend(l, inst.type, takes_second, b, a);
}

/* The choices in the two orders differ only for zeros and NaNs. Joining their bits gives the right
 * zero, and for a minimum, a NaN as well. */
static ref expand_float_extreme(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type;
    enum op choice = inst.op == OP_VMIN ? OP_VPMIN : OP_VPMAX;
    ref one = apply(l, choice, type, a, b), other = apply(l, choice, type, b, a);
    if (inst.op == OP_VMIN)
        return apply(l, OP_VOR, type, one, other);
    ref greater = apply(l, OP_VAND, type, one, other);
    return apply(l, OP_VOR, type, greater, compare(l, COND_UNORDERED, type, a, b));
}

static ref expand_extreme(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type;
    if (has_float_lanes(type))
        return expand_float_extreme(l, inst, a, b);
    bool is_unsigned = inst.sub == SIGN_UNSIGNED, is_min = inst.op == OP_VMIN;
    if (is_unsigned && lane_size(type) <= 2 && has_operation(l, OP_VSUBSAT, inst.sub, type)) {
        ref excess = apply_signed(l, OP_VSUBSAT, inst.sub, type, a, b);
        return is_min ? apply(l, OP_VSUB, type, a, excess) : apply(l, OP_VADD, type, b, excess);
    }
    ref is_greater = compare(l, is_unsigned ? COND_UGT : COND_SGT, type, a, b);
    return blend(l, type, is_greater, is_min ? b : a, is_min ? a : b);
}

static ref expand_negation(struct legaliser *l, struct inst inst, ref a, ref b)
{
    (void)b;
    if (has_float_lanes(inst.type))
        return apply_number(l, OP_VXOR, inst.type, a, sign_bit(inst.type));
    return apply(l, OP_VSUB, inst.type, number(l, inst.type, 0), a);
}

static ref expand_absolute(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type;
    if (has_float_lanes(type))
        return apply_number(l, OP_VAND, type, a, sign_bit(type) - 1);
    if (has_operation(l, OP_VMAX, SIGN_SIGNED, type))
        return apply_signed(l, OP_VMAX, SIGN_SIGNED, type, apply(l, OP_VNEG, type, a, b), a);
    if (has_operation(l, OP_VMIN, SIGN_UNSIGNED, type))
        return apply_signed(l, OP_VMIN, SIGN_UNSIGNED, type, apply(l, OP_VNEG, type, a, b), a);
    return negate_where(l, type, sign_mask(l, type, a), a);
}

static ref expand_difference(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type;
    if (has_operation(l, OP_VMAX, inst.sub, type)) {
        ref greater = apply_signed(l, OP_VMAX, inst.sub, type, a, b);
        return apply(l, OP_VSUB, type, greater, apply_signed(l, OP_VMIN, inst.sub, type, a, b));
    }
    bool is_unsigned = inst.sub == SIGN_UNSIGNED;
    if (is_unsigned && lane_size(type) <= 2) {
        ref excess = apply_signed(l, OP_VSUBSAT, inst.sub, type, a, b);
        return apply(l, OP_VOR, type, excess, apply_signed(l, OP_VSUBSAT, inst.sub, type, b, a));
    }
    ref is_less = compare(l, is_unsigned ? COND_ULT : COND_SLT, type, a, b);
    return negate_where(l, type, is_less, apply(l, OP_VSUB, type, a, b));
}

/* ---- Products ------------------------------------------------------------------------------- */

static ref multiply_bytes(struct legaliser *l, enum type type, ref a, ref b)
{
    enum type pairs = with_lanes(type, 2);
    ref even = apply_number(l, OP_VAND, pairs, apply(l, OP_VMUL, pairs, a, b), 0x00ff);
    a = apply_number(l, OP_VSHR, pairs, a, 8);
    ref odd = apply(l, OP_VMUL, pairs, a, apply_number(l, OP_VAND, pairs, b, 0xff00));
    return apply(l, OP_VOR, type, even, odd);
}

static ref multiply_half(struct legaliser *l, enum sign sign, enum type from, ref a, ref b,
                         unsigned half)
{
    enum type wide = with_lanes(from, 2 * lane_size(from));
    return apply_at(l, vector_inst(OP_VMULWIDE, sign, wide, from, a, b), half);
}

/* The even or the odd lanes of the exact products, when those are seen as `type`. */
static ref pick_from_products(struct legaliser *l, enum sign sign, enum type type, ref a, ref b,
                              bool odd)
{
    ref low = multiply_half(l, sign, type, a, b, 0), high = multiply_half(l, sign, type, a, b, 1);
    return l->make(l, strided_inst(l, type, low, high, odd, 2));
}

static bool has_wide_product(const struct legaliser *l, enum sign sign, enum type from)
{
    return has_conversion(l, OP_VMULWIDE, sign, with_lanes(from, 2 * lane_size(from)), from);
}

/* Two longs are as quickly multiplied one by one, unless they are only words. */
static ref expand_product(struct legaliser *l, struct inst inst, ref a, ref b)
{
    const struct inst x = *inst_at(l->f, a), y = *inst_at(l->f, b);
    if (x.op == OP_VWIDEN && y.op == OP_VWIDEN && x.type == inst.type && y.type == inst.type &&
        !has_float_lanes(inst.type) && x.sub == y.sub && x.args[2] == y.args[2] &&
        has_wide_product(l, x.sub, x.from))
        return multiply_half(l, x.sub, x.from, x.args[0], y.args[0], x.args[2]);
    if (lane_size(inst.type) == 1)
        return multiply_bytes(l, inst.type, a, b);
    if (inst.type == TYPE_W4 && has_wide_product(l, SIGN_UNSIGNED, inst.type))
        return pick_from_products(l, SIGN_UNSIGNED, inst.type, a, b, false);
    return 0;
}

/* Read as unsigned, a negative factor adds the other one to the high half. */
static ref expand_high_product(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type;
    if (type_size(type) == VECTOR_SIZE && has_wide_product(l, inst.sub, type))
        return pick_from_products(l, inst.sub, type, a, b, true);
    if (inst.sub != SIGN_SIGNED || type_size(type) > VECTOR_SIZE)
        return 0;
    ref high = apply_signed(l, OP_VMULH, SIGN_UNSIGNED, type, a, b);
    high = apply(l, OP_VSUB, type, high, apply(l, OP_VAND, type, sign_mask(l, type, a), b));
    return apply(l, OP_VSUB, type, high, apply(l, OP_VAND, type, sign_mask(l, type, b), a));
}

static ref expand_rounded_product(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type words = with_lanes(inst.type, 4);
    ref halves[2];
    for (unsigned half = 0; half < 2; half++) {
        ref product = multiply_half(l, SIGN_SIGNED, inst.type, a, b, half);
        product = apply_number(l, OP_VADD, words, product, 0x4000);
        halves[half] = apply_number(l, OP_VSAR, words, product, 15);
    }
    return convert(l, OP_VNARROW, SIGN_SIGNED, inst.type, words, halves[0], halves[1]);
}

/* ---- Floats --------------------------------------------------------------------------------- */

/* 1.0 where `a` is greater than `b`, and elsewhere 0. */
static ref one_if_greater(struct legaliser *l, enum type type, ref a, ref b)
{
    return apply_number(l, OP_VAND, type, compare(l, COND_FGT, type, a, b), power_of_two(type, 0));
}

/* As for a scalar, adding the least float that has no fraction rounds to the nearest. */
static ref expand_rounding(struct legaliser *l, struct inst inst, ref x, ref b)
{
    enum type type = inst.type;
    ref limit = number(l, type, power_of_two(type, type_table[type].fraction));
    ref magnitude = apply(l, OP_VABS, type, x, b), sign = apply(l, OP_VXOR, type, x, magnitude);
    ref n = apply(l, OP_VSUB, type, apply(l, OP_VADD, type, magnitude, limit), limit);
    if (inst.sub == OP_TRUNC)
        n = apply(l, OP_VSUB, type, n, one_if_greater(l, type, n, magnitude));
    n = apply(l, OP_VOR, type, n, sign);
    if (inst.sub == OP_FLOOR)
        n = apply(l, OP_VSUB, type, n, one_if_greater(l, type, n, x));
    if (inst.sub == OP_CEIL)
        n = apply(l, OP_VOR, type, apply(l, OP_VADD, type, n, one_if_greater(l, type, x, n)), sign);
    return blend(l, type, compare(l, COND_FLT, type, magnitude, limit), n, x);
}

/* Each half of an integer's bits is put in the fraction of a float, under an exponent that gives it
 * its weight. Taking away the implied ones is exact, so only the last sum rounds. */
static ref expand_to_float(struct legaliser *l, struct inst inst, ref a, ref b)
{
    (void)b;
    enum type type = inst.type, from = inst.from;
    unsigned fraction = type_table[type].fraction, half = type_width(type) / 2;
    uint64_t high_one = power_of_two(type, fraction + half);
    if (inst.sub == SIGN_SIGNED)
        high_one |= bit(half - 1);
    ref low = apply_number(l, OP_VAND, from, a, low_bits(half));
    low = apply_number(l, OP_VOR, from, low, power_of_two(type, fraction));
    ref high = apply_number(l, OP_VXOR, from, apply_number(l, OP_VSHR, from, a, half), high_one);
    high = apply_number(l, OP_VSUB, type, high, high_one | bit(fraction - half));
    return apply(l, OP_VADD, type, high, low);
}

/* What is too large for a signed integer is converted without its top bit. */
static ref expand_to_integer(struct legaliser *l, struct inst inst, ref a, ref b)
{
    enum type type = inst.type, from = inst.from;
    if (!has_conversion(l, OP_VFTOI, SIGN_SIGNED, type, from))
        return 0;
    ref top = number(l, from, power_of_two(from, type_width(type) - 1));
    ref small = apply(l, OP_VPMAX, from, number(l, from, 0), a);
    small = convert(l, OP_VFTOI, SIGN_SIGNED, type, from, small, b);
    ref large = convert(l, OP_VFTOI, SIGN_SIGNED, type, from, apply(l, OP_VSUB, from, a, top), b);
    large = flip_sign(l, type, large);
    return blend(l, type, compare(l, COND_FGE, from, a, top), large, small);
}

ref ph_expand_arithmetic(struct legaliser *l, struct inst inst)
{
    static formula *const formulas[NUM_OPS] = {
        [OP_VANDNOT] = expand_and_not,
        [OP_VBLEND] = expand_blend,
        [OP_VSHL] = expand_shift,
        [OP_VSHR] = expand_shift,
        [OP_VSAR] = expand_signed_shift,
        [OP_VPOPCNT] = expand_population_count,
        [OP_VCMP] = expand_comparison,
        [OP_VPMIN] = expand_choice,
        [OP_VPMAX] = expand_choice,
        [OP_VMIN] = expand_extreme,
        [OP_VMAX] = expand_extreme,
        [OP_VNEG] = expand_negation,
        [OP_VABS] = expand_absolute,
        [OP_VABSDIFF] = expand_difference,
        [OP_VMUL] = expand_product,
        [OP_VMULH] = expand_high_product,
        [OP_VMULQ15] = expand_rounded_product,
        [OP_VROUND] = expand_rounding,
        [OP_VITOF] = expand_to_float,
        [OP_VFTOI] = expand_to_integer,
    };
    ref b = ph_ops[inst.op].operands > 1 ? inst.args[1] : 0;
    return formulas[inst.op] ? formulas[inst.op](l, inst, inst.args[0], b) : 0;
}
