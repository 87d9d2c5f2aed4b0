/* x86-64's recipes for changing the kind or the width of lanes. The unit takes the operands'. */
#include "target/amd64/vector/unit.h"

enum { AT_MOST = 2, IS_NUMBER = 7 }; /* among the predicates of cmpps */

static struct unit doubled(struct unit u)
{
    return at_integers(u, 2u * u.lane);
}

/* ---- Widening ------------------------------------------------------------------------------- */

static unsigned extension_row(struct unit u, unsigned to)
{
    static const row_id rows[2][3][4] = {{{0, X_PMOVSXBW, X_PMOVSXBD, X_PMOVSXBQ},
                                          {0, 0, X_PMOVSXWD, X_PMOVSXWQ},
                                          {0, 0, 0, X_PMOVSXDQ}},
                                         {{0, X_PMOVZXBW, X_PMOVZXBD, X_PMOVZXBQ},
                                          {0, 0, X_PMOVZXWD, X_PMOVZXWQ},
                                          {0, 0, 0, X_PMOVZXDQ}}};
    return rows[u.is_unsigned][lowest_bit(u.lane)][lowest_bit(to)];
}

/* Whether `size` bytes at `offset` in the vector `r` may be read from `*address`, which is set. A
 * load that is only widened is best made once for each part. */
static bool folds_part(struct unit u, ref r, unsigned offset, unsigned size,
                       struct address *address)
{
    if (!u.s)
        return false;
    const struct inst *load = &u.s->insts[r];
    const struct usage *usage = &u.s->usage[r];
    if (load->op != OP_LOAD)
        return offset == 0 && ph_amd64_folds_low_part(u, r, size, address);
    if (usage->value || usage->count > 2 || usage->epoch != u.s->usage[u.s->root].epoch ||
        !is_plain_memory(u.s, load) || (int32_t)load->args[2] > INT32_MAX - WIDE_VECTOR_SIZE)
        return false;
    *address = ph_amd64_address(u.s, load->args[0], (int32_t)(load->args[2] + offset));
    return true;
}

/* A half of `r`, in the low bytes of an operand that only so many are read of. */
static struct address half_as_source(struct unit u, ref r, unsigned half)
{
    struct address address;
    const struct inst *join = is_wide(u) ? match_lanes(u, r, OP_VJOIN) : NULL;
    if (join ? folds_part(u, join->args[half], 0, VECTOR_SIZE, &address)
             : folds_part(u, r, half * u.size / 2, u.size / 2, &address))
        return address;
    value_id x = in_lanes(u, join ? join->args[half] : r);
    if (join || !half)
        return in_register(x);
    return in_register(is_wide(u) ? half_of(u, x, 1) : op1_imm(u, X_PSHUFD, x, PICK(2, 3, 2, 3)));
}

static value_id interleave_extension(struct unit u, value_id x, unsigned half)
{
    if (u.is_unsigned || u.lane == 4)
        return op2(u, interleaving(u, half), x, u.is_unsigned ? zeros(u) : ph_amd64_signs(u, x));
    return ph_amd64_shift_lanes(doubled(u), OP_VSAR, op2(u, interleaving(u, half), x, x),
                                8u * u.lane);
}

static value_id widen(struct unit u, ref r, unsigned half)
{
    struct address address;
    if (u.is_float)
        return ph_amd64_emit(u, X_CVTPS2PD, 0, half_as_source(u, r, half), 0);
    unsigned row = extension_row(u, 2u * u.lane);
    if (is_wide(u) || (has_sse4(u) && !half))
        return ph_amd64_emit(u, row, 0, half_as_source(u, r, half), 0);
    if (has_sse4(u) && folds_part(u, r, u.size / 2, u.size / 2, &address))
        return ph_amd64_emit(u, row, 0, address, 0);
    return interleave_extension(u, half ? in_lanes(u, r) : ph_amd64_low_part(u, r, u.size / 2),
                                half);
}

/* One instruction extends what is in memory by any factor. Returns 0 if it cannot. */
static value_id widen_from_memory(struct unit u, const struct inst *inst)
{
    unsigned to = 2u * u.lane, size = u.size / 2, offset = inst->args[2] * size;
    struct address address;
    for (const struct inst *inner; (inner = inst_at(u.f, inst->args[0]))->op == OP_VWIDEN;
         inst = inner) {
        /* What has been extended by zeros has no sign. */
        if (lane_size(inner->type) != u.lane || has_float_lanes(inner->type) ||
            (u.is_unsigned && inner->sub != SIGN_UNSIGNED) || u.s->usage[inst->args[0]].value)
            return 0;
        u = at_sign(at_type(u, inner->from), inner->sub == SIGN_UNSIGNED);
        size /= 2;
        offset = offset / 2 + inner->args[2] * u.size / 2;
        if (folds_part(u, inner->args[0], offset, size, &address))
            return ph_amd64_emit(u, extension_row(u, to), 0, address, 0);
    }
    return 0;
}

static value_id multiply_wide(struct unit u, const struct inst *inst)
{
    unsigned half = inst->args[2];
    if (u.lane == 1 || is_wide(u)) {
        /* pmaddwd and pmuldq read only the low part of each lane as signed. */
        struct unit extension = at_sign(u, u.is_unsigned || u.lane > 1);
        value_id a = widen(extension, inst->args[0], half),
                 b = widen(extension, inst->args[1], half);
        if (u.lane == 4)
            return ph_amd64_multiply_even(u, a, b);
        return op2(u, u.lane == 1 ? X_PMULLW : u.is_unsigned ? X_PMULLD : X_PMADDWD, a, b);
    }
    value_id a = in_lanes(u, inst->args[0]), b = in_lanes(u, inst->args[1]);
    if (u.lane == 2) {
        value_id high = ph_amd64_combine(u, OP_VMULH, a, b);
        return op2(u, interleaving(u, half), op2(u, X_PMULLW, a, b), high);
    }
    unsigned spread = half ? PICK(2, 2, 3, 3) : PICK(0, 0, 1, 1);
    a = op1_imm(u, X_PSHUFD, a, spread);
    return ph_amd64_multiply_even(u, a, op1_imm(u, X_PSHUFD, b, spread));
}

/* The bytes whose sums in eights `inst` makes, as the last of three unsigned steps; or 0. */
static ref match_sums_of_bytes(struct unit u, const struct inst *inst)
{
    for (unsigned lane = 4; inst && inst->sub == SIGN_UNSIGNED && lane_size(inst->from) == lane;
         lane /= 2) {
        if (lane == 1)
            return inst->args[0];
        inst = match_lanes(u, inst->args[0], OP_VADDPAIRS);
    }
    return 0;
}

static value_id sum_bytes(struct unit u, ref r)
{
    const struct inst *distance = match_lanes(u, r, OP_VABSDIFF);
    if (!distance || distance->sub != SIGN_UNSIGNED || lane_size(distance->type) != 1)
        return op2(u, X_PSADBW, in_lanes(u, r), zeros(u));
    value_id a = in_lanes(u, distance->args[0]);
    return ph_amd64_emit(u, X_PSADBW, a, ph_amd64_source(u, distance->args[1]), 0);
}

static value_id add_pairs(struct unit u, const struct inst *inst)
{
    ref bytes = match_sums_of_bytes(u, inst);
    if (bytes)
        return sum_bytes(u, bytes);
    value_id x = in_lanes(u, inst->args[0]);
    if (u.lane == 2 && !u.is_unsigned)
        return with_lanes_of(u, X_PMADDWD, x, 1);
    if (u.lane == 1 && has_sse4(u))
        return u.is_unsigned ? with_lanes_of(u, X_PMADDUBSW, x, 1)
                             : op2(u, X_PMADDUBSW, ph_amd64_lanes_of(u, 1), x);
    /* Signed lanes are made unsigned by a bias, which the sum has twice. */
    struct unit pairs = doubled(u);
    x = u.is_unsigned ? x : with_lanes_of(u, X_PXOR, x, top_bit(u));
    value_id odd = ph_amd64_shift_lanes(pairs, OP_VSHR, x, 8u * u.lane);
    value_id even = with_lanes_of(pairs, X_PAND, x, low_bits(8u * u.lane));
    value_id sums = ph_amd64_combine(pairs, OP_VADD, odd, even);
    return u.is_unsigned
               ? sums
               : ph_amd64_combine(pairs, OP_VSUB, sums, ph_amd64_lanes_of(pairs, 2 * top_bit(u)));
}

/* ---- Narrowing ------------------------------------------------------------------------------ */

/* Whether the lanes of `r` are their low halves, extended as `sign` says. */
static bool fits_half(struct unit u, ref r, enum sign sign)
{
    const struct inst *inst = inst_at(u.f, r);
    if (!op_is(inst->op, LANES) || lane_size(inst->type) != u.lane || has_float_lanes(inst->type))
        return false;
    if (inst->op == (sign == SIGN_SIGNED ? OP_VSAR : OP_VSHR)) {
        const struct inst *count = inst_at(u.f, inst->args[1]);
        return count->op == OP_CONST && count->bits % (8u * u.lane) >= 4u * u.lane;
    }
    return inst->op == OP_VWIDEN ? inst->sub == sign : inst->op == OP_VCMP && sign == SIGN_SIGNED;
}

static value_id extend_low_half(struct unit u, ref r, enum sign sign)
{
    value_id x = in_lanes(u, r);
    if (fits_half(u, r, sign))
        return x;
    if (sign == SIGN_UNSIGNED)
        return with_lanes_of(u, X_PAND, x, low_bits(4u * u.lane));
    return ph_amd64_shift_lanes(u, OP_VSAR, ph_amd64_shift_lanes(u, OP_VSHL, x, 4u * u.lane),
                                4u * u.lane);
}

static unsigned packing_row(struct unit u, enum sign sign)
{
    return sign == SIGN_SIGNED ? by_lane(u, M_NOTHING, X_PACKSSWB, X_PACKSSDW, M_NOTHING)
                               : by_lane(u, M_NOTHING, X_PACKUSWB, X_PACKUSDW, M_NOTHING);
}

static value_id clamp_longs(struct unit u, value_id x, enum sign sign)
{
    if (sign == SIGN_NONE)
        return x;
    bool is_signed = sign == SIGN_SIGNED;
    u = at_sign(u, false);
    x = ph_amd64_combine(u, OP_VMAX, x, ph_amd64_lanes_of(u, is_signed ? (uint64_t)INT32_MIN : 0));
    return ph_amd64_combine(u, OP_VMIN, x,
                            ph_amd64_lanes_of(u, is_signed ? INT32_MAX : UINT32_MAX));
}

/* A word that is not negative, less 0x8000, saturates to a signed half at the right places. */
static value_id bias_for_packing(struct unit u, value_id x)
{
    return with_lanes_of(u, X_PSUBD, op2(u, X_PANDN, ph_amd64_signs(u, x), x), 0x8000);
}

/* Narrows within each 16 bytes. */
static value_id pack(struct unit u, ref left, ref right, enum sign sign)
{
    if (u.lane == 8) {
        value_id a = clamp_longs(u, in_lanes(u, left), sign);
        return op2_imm(u, X_SHUFPS, a, clamp_longs(u, in_lanes(u, right), sign), PICK(0, 2, 0, 2));
    }
    if (sign == SIGN_NONE) {
        bool are_signed = fits_half(u, left, SIGN_SIGNED) && fits_half(u, right, SIGN_SIGNED);
        sign =
            are_signed || !can_use(u, packing_row(u, SIGN_UNSIGNED)) ? SIGN_SIGNED : SIGN_UNSIGNED;
        value_id a = extend_low_half(u, left, sign);
        return op2(u, packing_row(u, sign), a,
                   left && left == right ? a : extend_low_half(u, right, sign));
    }
    value_id a = in_lanes(u, left), b = in_lanes(u, right);
    if (can_use(u, packing_row(u, sign)))
        return op2(u, packing_row(u, sign), a, b);
    a = bias_for_packing(u, a);
    value_id biased = op2(u, X_PACKSSDW, a, bias_for_packing(u, b));
    return with_lanes_of(at_integers(u, 2), X_PXOR, biased, 0x8000);
}

/* Each of `a` and `b` has half of the unit's size. */
static value_id concatenate(struct unit u, value_id a, value_id b)
{
    return is_wide(u) ? join_halves(u, a, in_register(b)) : op2(u, X_PUNPCKLQDQ, a, b);
}

/* `r`, if it makes longs from doubles that fit words; or NULL. */
static const struct inst *match_small_longs(struct unit u, ref r)
{
    const struct inst *inst = inst_at(u.f, r);
    bool matches =
        inst->op == OP_VFTOI && inst->args[2] == FITS_SIGNED_WORD && lane_size(inst->type) == 8;
    return matches ? inst : NULL;
}

/* The conversions are counted where they stand. */
static value_id doubles_to_words(struct unit u, const struct inst *conversion)
{
    return u.s ? op1(u, X_CVTTPD2DQ, in_lanes(u, conversion->args[0])) : SOME_VALUE;
}

static value_id narrow(struct unit u, const struct inst *inst)
{
    ref left = inst->args[0], right = inst->args[1];
    if (u.is_float) {
        value_id a = op1(u, X_CVTPD2PS, in_lanes(u, left));
        return concatenate(u, a, op1(u, X_CVTPD2PS, in_lanes(u, right)));
    }
    const struct inst *first = match_small_longs(u, left), *second = match_small_longs(u, right);
    if (u.lane == 8 && inst->sub != SIGN_UNSIGNED && first && second) {
        value_id a = doubles_to_words(u, first);
        return concatenate(u, a, first == second ? a : doubles_to_words(u, second));
    }
    return gather_quarters(u, pack(u, left, right, inst->sub));
}

/* ---- Between integers and floats ------------------------------------------------------------ */

/* Both parts of a lane convert exactly, so their sum is rounded once. */
static value_id unsigned_words_to_floats(struct unit u, value_id x)
{
    const uint64_t two_to_16 = 0x47800000;
    value_id high = op1(u, X_CVTDQ2PS, op1_imm(u, X_PSRLD_IMM, x, 16));
    high = with_lanes_of(u, X_MULPS, high, two_to_16);
    return op2(u, X_ADDPS, high, op1(u, X_CVTDQ2PS, with_lanes_of(u, X_PAND, x, 0xffff)));
}

/* The same, with each word made the low bits of the fraction of a power of two. A signed high word
 * is biased by 2^31. */
static value_id longs_to_floats(struct unit u, value_id x)
{
    const uint64_t two_to_52 = 0x4330000000000000, two_to_84 = 0x4530000000000000;
    uint64_t high_offset = two_to_84 | (u.is_unsigned ? 0 : bit(31));
    value_id high = with_lanes_of(u, X_PXOR, op1_imm(u, X_PSRLQ_IMM, x, 32), high_offset);
    high = with_lanes_of(u, X_SUBPD, high, high_offset | bit(52 - 32));
    return op2(u, X_ADDPD, high,
               with_lanes_of(u, X_POR, with_lanes_of(u, X_PAND, x, UINT32_MAX), two_to_52));
}

static value_id to_floats(struct unit u, ref r)
{
    const struct inst *words = inst_at(u.f, r);
    if (u.lane == 4)
        return u.is_unsigned ? unsigned_words_to_floats(u, in_lanes(u, r))
                             : ph_amd64_emit(u, X_CVTDQ2PS, 0, ph_amd64_source(u, r), 0);
    if (words->op == OP_VWIDEN && words->sub == SIGN_SIGNED && !u.is_unsigned &&
        lane_access(words->type) == ACCESS_L && (!u.s || match_sole(u.s, r, OP_VWIDEN)))
        return ph_amd64_emit(u, X_CVTDQ2PD, 0, half_as_source(u, words->args[0], words->args[2]),
                             0);
    return longs_to_floats(u, in_lanes(u, r));
}

/* What is out of range converts to the sign bit alone. */
static value_id to_signed(struct unit u, value_id x)
{
    uint64_t limit = u.lane == 4 ? 0x4f000000 : 0x43e0000000000000;
    unsigned comparison = by_float(u, X_CMPPS, X_CMPPD);
    value_id is_large = op2_imm(u, comparison, ph_amd64_lanes_of(u, limit), x, AT_MOST);
    x = op2(u, X_ANDPS, op2_imm(u, comparison, x, x, IS_NUMBER), x);
    if (u.lane == 4)
        return op2(u, X_PXOR, op1(u, X_CVTTPS2DQ, x), is_large);
    value_id pairs[2] = {0};
    struct unit pair = at_half(u);
    for (unsigned half = 0; half < u.size / VECTOR_SIZE; half++) {
        value_id both = half ? half_of(u, x, 1) : x;
        value_id high = op1(pair, X_CVTTSD2SI, op1_imm(pair, X_PSHUFD, both, PICK(2, 3, 2, 3)));
        value_id low = op1(pair, X_MOVQ_IN, op1(pair, X_CVTTSD2SI, both));
        pairs[half] = op2(pair, X_PUNPCKLQDQ, low, op1(pair, X_MOVQ_IN, high));
    }
    return op2(u, X_PXOR, is_wide(u) ? concatenate(u, pairs[0], pairs[1]) : pairs[0], is_large);
}

static value_id to_signed_words(struct unit u, ref r)
{
    if (u.lane == 4)
        return ph_amd64_emit(u, X_CVTTPS2DQ, 0, ph_amd64_source(u, r), 0);
    value_id words = op1(u, X_CVTTPD2DQ, in_lanes(u, r));
    u = at_sign(at_integers(u, 4), false);
    return has_sse4(u) ? op1(u, X_PMOVSXDQ, words) : interleave_extension(u, words, 0);
}

static value_id to_unsigned_words(struct unit u, value_id x)
{
    const uint64_t two_to_31 = 0x4f000000, two_to_32 = 0x4f800000;
    x = op2(u, X_MAXPS, x, zeros(u)); /* which is what a NaN gives */
    value_id is_large = op2_imm(u, X_CMPPS, ph_amd64_lanes_of(u, two_to_32), x, AT_MOST);
    value_id small = op1(u, X_CVTTPS2DQ, x);
    value_id rest = op1(u, X_CVTTPS2DQ, with_lanes_of(u, X_SUBPS, x, two_to_31));
    rest = op2(u, X_PAND, rest, op1_imm(u, X_PSRAD_IMM, small, 31));
    return op2(u, X_POR, op2(u, X_POR, rest, small), is_large);
}

value_id ph_amd64_conversion_of(struct unit u, const struct inst *inst)
{
    ref r = inst->args[0];
    switch (inst->op) {
    case OP_VITOF:
        return to_floats(u, r);
    case OP_VFTOI:
        if (inst->args[2] == FITS_SIGNED_WORD)
            return to_signed_words(u, r);
        if (!u.is_unsigned)
            return to_signed(u, in_lanes(u, r));
        return u.lane == 4 ? to_unsigned_words(u, in_lanes(u, r)) : lacking(u);
    case OP_VWIDEN: {
        value_id loaded = u.s && has_sse4(u) && !u.is_float ? widen_from_memory(u, inst) : 0;
        return loaded ? loaded : widen(u, r, inst->args[2]);
    }
    case OP_VMULWIDE:
        return multiply_wide(u, inst);
    case OP_VNARROW:
        return narrow(u, inst);
    default:
        return add_pairs(u, inst);
    }
}
