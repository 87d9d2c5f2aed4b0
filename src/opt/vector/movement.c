/* Formulas for the operations that move lanes, change their width, or sum them up. */
#include "opt/vector/legaliser.h"

/* A shuffle that takes more is no better than the shifts and packs that would stand for it. */
enum { CHEAP_SHUFFLE = 2 };

/* ---- Wider lanes ---------------------------------------------------------------------------- */

/* The lanes of one half of `a` and of `b`, in turn. */
static ref interleave(struct legaliser *l, enum type type, ref a, ref b, unsigned half)
{
    struct vector_bytes picks = {0};
    for (unsigned i = 0, size = lane_size(type); i < VECTOR_SIZE; i++)
        picks.at[i] = (uint8_t)(i / size % 2 * VECTOR_SIZE + half * VECTOR_SIZE / 2 +
                                i / size / 2 * size + i % size);
    return l->make(l, shuffle_inst(l, type, a, b, &picks));
}

static ref expand_widening(struct legaliser *l, struct inst inst)
{
    ref a = inst.args[0];
    if (has_float_lanes(inst.from))
        return 0;
    ref high = inst.sub == SIGN_SIGNED ? sign_mask(l, inst.from, a) : number(l, inst.from, 0);
    return interleave(l, inst.from, a, high, inst.args[2]);
}

static ref widen(struct legaliser *l, struct inst inst, ref a)
{
    return apply_at(l, vector_inst(OP_VWIDEN, inst.sub, inst.type, inst.from, a, 0), inst.args[2]);
}

/* Read as unsigned, a negative factor adds the other one to the high half. */
static ref multiply_as_unsigned(struct legaliser *l, struct inst inst)
{
    enum type from = inst.from;
    ref a = inst.args[0], b = inst.args[1];
    ref excess = apply(l, OP_VAND, from, sign_mask(l, from, a), b);
    excess = apply(l, OP_VADD, from, excess, apply(l, OP_VAND, from, sign_mask(l, from, b), a));
    excess = interleave(l, from, number(l, from, 0), excess, inst.args[2]);
    inst.sub = SIGN_UNSIGNED;
    return apply(l, OP_VSUB, inst.type, l->make(l, inst), excess);
}

static ref expand_wide_product(struct legaliser *l, struct inst inst)
{
    enum type from = inst.from;
    ref a = inst.args[0], b = inst.args[1];
    if (from == TYPE_H8 && has_operation(l, OP_VMULH, inst.sub, from)) {
        ref low = apply(l, OP_VMUL, from, a, b);
        return interleave(l, from, low, apply_signed(l, OP_VMULH, inst.sub, from, a, b),
                          inst.args[2]);
    }
    if (from == TYPE_W4 && has_conversion(l, inst.op, SIGN_UNSIGNED, inst.type, from))
        return multiply_as_unsigned(l, inst);
    if (!has_operation(l, OP_VMUL, 0, inst.type))
        return 0;
    a = widen(l, inst, a);
    return apply(l, OP_VMUL, inst.type, a, widen(l, inst, b));
}

/* The low half of each lane, extended. */
static ref extend_low_halves(struct legaliser *l, enum sign sign, enum type type, ref a)
{
    unsigned half = type_width(type) / 2;
    if (sign != SIGN_SIGNED)
        return apply_number(l, OP_VAND, type, a, low_bits(half));
    return apply_number(l, OP_VSAR, type, apply_number(l, OP_VSHL, type, a, half), half);
}

static ref expand_pairs(struct legaliser *l, struct inst inst)
{
    enum type type = inst.type, from = inst.from;
    ref a = inst.args[0];
    bool is_signed = inst.sub == SIGN_SIGNED;
    if (is_signed && lane_size(from) == 2 && has_conversion(l, OP_VDOT, 0, type, from))
        return convert(l, OP_VDOT, 0, type, from, a, number(l, from, 1));
    ref odd = apply_number(l, is_signed ? OP_VSAR : OP_VSHR, type, a, type_width(from));
    return apply(l, OP_VADD, type, odd, extend_low_halves(l, inst.sub, type, a));
}

/* ---- Narrower lanes ------------------------------------------------------------------------- */

/* What already fits is not changed by saturating. */
static ref expand_cut(struct legaliser *l, struct inst inst)
{
    struct inst evens = strided_inst(l, inst.type, inst.args[0], inst.args[1], 0, 2);
    unsigned cost = native_cost(l, evens);
    if (cost && cost <= CHEAP_SHUFFLE)
        return l->make(l, evens);
    inst.sub = SIGN_UNSIGNED;
    if (!native_cost(l, inst))
        inst.sub = SIGN_SIGNED;
    if (!native_cost(l, inst))
        return l->make(l, evens);
    for (unsigned i = 0; i < 2; i++)
        inst.args[i] = extend_low_halves(l, inst.sub, inst.from, inst.args[i]);
    return l->make(l, inst);
}

static ref expand_narrowing(struct legaliser *l, struct inst inst)
{
    enum type type = inst.type, from = inst.from;
    if (has_float_lanes(type))
        return 0;
    if (inst.sub == SIGN_NONE)
        return expand_cut(l, inst);
    bool is_signed = inst.sub == SIGN_SIGNED;
    ref least = number(l, from, is_signed ? -sign_bit(type) : 0);
    ref most = number(l, from, type_mask(type) >> is_signed);
    for (unsigned i = 0; i < 2; i++) {
        ref raised = apply_signed(l, OP_VMAX, SIGN_SIGNED, from, inst.args[i], least);
        inst.args[i] = apply_signed(l, OP_VMIN, SIGN_SIGNED, from, raised, most);
    }
    inst.sub = SIGN_NONE;
    return l->make(l, inst);
}

/* ---- Moving lanes --------------------------------------------------------------------------- */

static ref expand_insertion(struct legaliser *l, struct inst inst)
{
    enum type type = inst.type;
    if (lane_size(type) == 8 || !has_operation(l, OP_VSPLAT, 0, type))
        return 0;
    struct vector_bytes lane = {0};
    memset(lane.at + (size_t)inst.args[2] * lane_size(type), UINT8_MAX, lane_size(type));
    ref mask = constant_of(l, type, &lane);
    return blend(l, type, mask, apply(l, OP_VSPLAT, type, inst.args[1], 0), inst.args[0]);
}

/* `gathered` is 0 if there is nothing yet. */
static ref gather(struct legaliser *l, ref gathered, ref part)
{
    return gathered ? apply(l, OP_VOR, TYPE_B16, gathered, part) : part;
}

/* Adds the first or the second byte of each pair, given the pairs that hold them. */
static ref gather_side(struct legaliser *l, ref gathered, ref pairs,
                       const struct vector_bytes *picks, unsigned side)
{
    for (unsigned from = 0; from < 2; from++) {
        struct vector_bytes kept = {0};
        unsigned count = 0;
        for (unsigned i = side; i < VECTOR_SIZE; i += 2) {
            kept.at[i] = picks->at[i] % 2 == from ? UINT8_MAX : 0;
            count += kept.at[i] != 0;
        }
        if (!count)
            continue;
        ref part =
            from == side ? pairs : apply_number(l, side ? OP_VSHL : OP_VSHR, TYPE_H8, pairs, 8);
        if (from == side || count < VECTOR_SIZE / 2)
            part = apply(l, OP_VAND, TYPE_B16, part, constant_of(l, TYPE_B16, &kept));
        gathered = gather(l, gathered, part);
    }
    return gathered;
}

/* A shuffle of pairs brings each even byte to within one place of its own, and another each odd
 * byte. To swap the bytes of integers, those two are the same. */
static ref shuffle_in_pairs(struct legaliser *l, struct inst inst, const struct vector_bytes *picks)
{
    struct vector_bytes moves[2] = {0};
    ref gathered = 0, pairs = 0;
    for (unsigned side = 0; side < 2; side++) {
        for (unsigned i = 0; i < VECTOR_SIZE; i++)
            moves[side].at[i] = (uint8_t)(picks->at[i / 2 * 2 + side] / 2 * 2 + i % 2);
        if (!side || memcmp(&moves[0], &moves[1], sizeof *moves) != 0)
            pairs = l->make(l, shuffle_inst(l, TYPE_H8, inst.args[0], inst.args[1], &moves[side]));
        gathered = gather_side(l, gathered, pairs, picks, side);
    }
    return gathered;
}

static ref expand_shuffle(struct legaliser *l, struct inst inst)
{
    struct vector_bytes picks;
    ph_vector_constant(l->f, inst.args[2], &picks);
    if (!has_operation(l, OP_VSWIZZLE, 0, TYPE_B16))
        return moves_whole_lanes(&picks, 2) ? 0 : shuffle_in_pairs(l, inst, &picks);
    ref gathered = 0;
    for (unsigned source = 0; source < 2; source++) {
        struct vector_bytes own = {0};
        bool is_needed = false;
        for (unsigned i = 0; i < VECTOR_SIZE; i++) {
            bool is_own = picks.at[i] / VECTOR_SIZE == source;
            own.at[i] = is_own ? picks.at[i] % VECTOR_SIZE : UINT8_MAX;
            is_needed |= is_own;
        }
        if (!is_needed)
            continue;
        ref part =
            apply(l, OP_VSWIZZLE, TYPE_B16, inst.args[source], constant_of(l, TYPE_B16, &own));
        gathered = gather(l, gathered, part);
    }
    return gathered;
}

/* ---- All the lanes -------------------------------------------------------------------------- */

static ref expand_reduction(struct legaliser *l, struct inst inst)
{
    enum type from = inst.from;
    enum sign sign = sign_of_reduction(&inst);
    ref a = inst.args[0];
    if (from == TYPE_L2 && !has_operation(l, inst.args[2], sign, from))
        return 0;
    for (unsigned size = VECTOR_SIZE / 2; size >= lane_size(from); size /= 2) {
        ref high = size >= 4 ? permute(l, from, a, 0, size)
                             : apply_number(l, OP_VSHR, TYPE_W4, a, 8 * (uint64_t)size);
        a = apply_signed(l, inst.args[2], sign, from, a, high);
    }
    return extract(l, from, inst.sub, a, 0);
}

/* Each lane that is negative contributes its bit to a sum. Bytes are too narrow for that, so those
 * of the two halves are paired first. */
static ref sum_top_bits(struct legaliser *l, enum type type, ref a)
{
    struct vector_bytes weights = {0};
    for (unsigned i = 0; i < num_lanes(type); i++)
        weights.at[(size_t)i * lane_size(type)] = (uint8_t)bit(i % 8);
    a = sign_mask(l, type, a);
    a = apply(l, OP_VAND, type, a, constant_of(l, type, &weights));
    if (type == TYPE_B16) {
        a = interleave(l, type, a, permute(l, type, a, 0, VECTOR_SIZE / 2), 0);
        type = TYPE_H8;
    }
    enum sign sign = type == TYPE_H8 ? SIGN_UNSIGNED : SIGN_NONE;
    return apply_at(l, vector_inst(OP_VREDUCE, sign, lane_type(type), type, a, 0), OP_VADD);
}

static bool has_byte_mask(const struct legaliser *l)
{
    return has_conversion(l, OP_VBITMASK, 0, TYPE_W, TYPE_B16);
}

static ref expand_bit_mask(struct legaliser *l, struct inst inst)
{
    if (inst.from != TYPE_H8 || !has_byte_mask(l))
        return sum_top_bits(l, mask_type(inst.from), inst.args[0]);
    ref zero = number(l, inst.from, 0);
    ref bytes = convert(l, OP_VNARROW, SIGN_SIGNED, TYPE_B16, inst.from, inst.args[0], zero);
    return convert(l, OP_VBITMASK, 0, inst.type, TYPE_B16, bytes, 0);
}

static ref expand_test(struct legaliser *l, struct inst inst)
{
    bool is_any = inst.op == OP_VANY;
    struct inst extreme = vector_inst(OP_VREDUCE, SIGN_UNSIGNED, TYPE_W,
                                      is_any ? TYPE_W4 : inst.from, inst.args[0], 0);
    extreme.args[2] = is_any ? OP_VMAX : OP_VMIN;
    if (!has_byte_mask(l) && extreme.from != TYPE_L2 && native_cost(l, extreme)) {
        ref found = l->make(l, extreme);
        return build_compare(l->at, COND_NE, TYPE_W, found, ph_const(l->f, TYPE_W, 0));
    }
    if (is_any && !has_byte_mask(l))
        return 0;
    enum type from = is_any ? TYPE_B16 : inst.from;
    ref zeros = compare(l, COND_EQ, from, inst.args[0], number(l, from, 0));
    ref found = convert(l, has_byte_mask(l) ? OP_VBITMASK : OP_VANY, 0, TYPE_W, TYPE_B16, zeros, 0);
    return build_compare(l->at, is_any ? COND_NE : COND_EQ, TYPE_W, found,
                         ph_const(l->f, TYPE_W, is_any ? UINT16_MAX : 0));
}

ref ph_expand_movement(struct legaliser *l, struct inst inst)
{
    static ref (*const formulas[NUM_OPS])(struct legaliser * l, struct inst inst) = {
        [OP_VWIDEN] = expand_widening,   [OP_VMULWIDE] = expand_wide_product,
        [OP_VADDPAIRS] = expand_pairs,   [OP_VNARROW] = expand_narrowing,
        [OP_VINSERT] = expand_insertion, [OP_VSHUFFLE] = expand_shuffle,
        [OP_VREDUCE] = expand_reduction, [OP_VBITMASK] = expand_bit_mask,
        [OP_VANY] = expand_test,         [OP_VALL] = expand_test,
    };
    /* What crosses between the halves of a wide vector is better done on each. */
    bool is_wide = type_size(shape_of(&inst)) > VECTOR_SIZE && inst.op != OP_VADDPAIRS;
    return formulas[inst.op] && !is_wide ? formulas[inst.op](l, inst) : 0;
}
