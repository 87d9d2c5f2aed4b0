/* x86-64's recipes for what works lane by lane, but for comparisons and conversions. */
#include "target/amd64/vector/unit.h"

/* The one instruction that does an operation on two vectors, or M_NOTHING. */
static row_id direct_row(struct unit u, enum op op)
{
    /* For bytes, halves, words and longs; the same if they are unsigned; singles and doubles. */
    static const struct {
        row_id integers[4], if_unsigned[4], floats[2];
    } rows[NUM_OPS] = {
        /* clang-format off */
        [OP_VADD]    = {{X_PADDB, X_PADDW, X_PADDD, X_PADDQ}, {0}, {X_ADDPS, X_ADDPD}},
        [OP_VSUB]    = {{X_PSUBB, X_PSUBW, X_PSUBD, X_PSUBQ}, {0}, {X_SUBPS, X_SUBPD}},
        [OP_VMUL]    = {{0, X_PMULLW, X_PMULLD},              {0}, {X_MULPS, X_MULPD}},
        [OP_VDIV]    = {{0},                                  {0}, {X_DIVPS, X_DIVPD}},
        [OP_VAND]    = {{X_PAND, X_PAND, X_PAND, X_PAND},     {0}, {X_ANDPS, X_ANDPS}},
        [OP_VOR]     = {{X_POR, X_POR, X_POR, X_POR},         {0}, {X_ORPS, X_ORPS}},
        [OP_VXOR]    = {{X_PXOR, X_PXOR, X_PXOR, X_PXOR},     {0}, {X_XORPS, X_XORPS}},
        [OP_VMIN]    = {{X_PMINSB, X_PMINSW, X_PMINSD}, {X_PMINUB, X_PMINUW, X_PMINUD}, {0}},
        [OP_VMAX]    = {{X_PMAXSB, X_PMAXSW, X_PMAXSD}, {X_PMAXUB, X_PMAXUW, X_PMAXUD}, {0}},
        [OP_VADDSAT] = {{X_PADDSB, X_PADDSW},           {X_PADDUSB, X_PADDUSW},         {0}},
        [OP_VSUBSAT] = {{X_PSUBSB, X_PSUBSW},           {X_PSUBUSB, X_PSUBUSW},         {0}},
        [OP_VAVG]    = {{X_PAVGB, X_PAVGW},             {0},                            {0}},
        [OP_VMULH]   = {{0, X_PMULHW},                  {0, X_PMULHUW},                 {0}},
        [OP_VDOT]    = {{0, X_PMADDWD},                 {0},                            {0}},
        /* clang-format on */
    };
    unsigned n = lowest_bit(u.lane);
    row_id row = u.is_float                                 ? rows[op].floats[u.lane == 8]
                 : u.is_unsigned && rows[op].if_unsigned[n] ? rows[op].if_unsigned[n]
                                                            : rows[op].integers[n];
    return can_use(u, row) ? row : M_NOTHING;
}

/* ---- Extremes ------------------------------------------------------------------------------- */

/* As for scalars: see select_extreme() in ../arithmetic.c. */
static value_id float_extreme(struct unit u, bool is_least, value_id a, value_id b)
{
    unsigned row = is_least ? by_float(u, X_MINPS, X_MINPD) : by_float(u, X_MAXPS, X_MAXPD);
    value_id one = op2(u, row, a, b), other = op2(u, row, b, a);
    if (is_least)
        return op2(u, X_ORPS, one, other);
    value_id differing = op2(u, X_XORPS, one, other);
    return op2(u, direct_row(u, OP_VSUB), op2(u, X_ORPS, other, differing), differing);
}

value_id ph_amd64_combine(struct unit u, enum op op, value_id a, value_id b)
{
    row_id row = direct_row(u, op);
    if (row || (op != OP_VMIN && op != OP_VMAX))
        return op2(u, row, a, b);
    bool is_least = op == OP_VMIN;
    if (u.is_float)
        return float_extreme(u, is_least, a, b);
    if (u.is_unsigned && u.lane == 2) {
        value_id excess = op2(u, X_PSUBUSW, a, b);
        return is_least ? op2(u, X_PSUBW, a, excess) : op2(u, X_PADDW, excess, b);
    }
    return ph_amd64_blend(u, ph_amd64_greater(u, a, b), is_least ? b : a, is_least ? a : b);
}

/* (x ^ m) - m: it negates where `m` is all ones, and extends a sign where `m` is that bit. */
static value_id flip_and_subtract(struct unit u, value_id x, value_id m)
{
    return ph_amd64_combine(u, OP_VSUB, op2(u, X_PXOR, x, m), m);
}

static value_id absolute(struct unit u, ref r)
{
    unsigned row = by_lane(u, X_PABSB, X_PABSW, X_PABSD, M_NOTHING);
    if (u.is_float)
        return with_lanes_of(u, X_ANDPS, in_lanes(u, r), top_bit(u) - 1);
    if (can_use(u, row))
        return ph_amd64_emit(u, row, 0, ph_amd64_source(u, r), 0);
    value_id x = in_lanes(u, r);
    if (u.lane <= 2)
        return op2(u, u.lane == 1 ? X_PMINUB : X_PMAXSW, ph_amd64_combine(u, OP_VSUB, zeros(u), x),
                   x);
    return flip_and_subtract(u, x, ph_amd64_signs(u, x));
}

static value_id distance(struct unit u, value_id a, value_id b)
{
    if (u.is_unsigned && u.lane <= 2) {
        value_id above = ph_amd64_combine(u, OP_VSUBSAT, a, b);
        return op2(u, X_POR, above, ph_amd64_combine(u, OP_VSUBSAT, b, a));
    }
    if (direct_row(u, OP_VMAX)) {
        value_id greater = ph_amd64_combine(u, OP_VMAX, a, b);
        return ph_amd64_combine(u, OP_VSUB, greater, ph_amd64_combine(u, OP_VMIN, a, b));
    }
    value_id is_less = ph_amd64_greater(u, b, a);
    return flip_and_subtract(u, ph_amd64_combine(u, OP_VSUB, a, b), is_less);
}

/* ---- Shifts --------------------------------------------------------------------------------- */

static const struct {
    row_id by_vector, by_imm;
} shift_rows[][4] = {
    {{0}, {X_PSLLW, X_PSLLW_IMM}, {X_PSLLD, X_PSLLD_IMM}, {X_PSLLQ, X_PSLLQ_IMM}},
    {{0}, {X_PSRLW, X_PSRLW_IMM}, {X_PSRLD, X_PSRLD_IMM}, {X_PSRLQ, X_PSRLQ_IMM}},
    {{0}, {X_PSRAW, X_PSRAW_IMM}, {X_PSRAD, X_PSRAD_IMM}, {0}},
};

static row_id shift_row(enum op op, unsigned lane, bool by_imm)
{
    unsigned kind = op == OP_VSHL ? 0 : op == OP_VSHR ? 1 : 2, n = lowest_bit(lane);
    return by_imm ? shift_rows[kind][n].by_imm : shift_rows[kind][n].by_vector;
}

value_id ph_amd64_signs(struct unit u, value_id x)
{
    if (u.lane == 1 || (u.lane == 8 && has_sse4(u)))
        return op2(u, u.lane == 1 ? X_PCMPGTB : X_PCMPGTQ, zeros(u), x);
    if (u.lane == 2)
        return op1_imm(u, X_PSRAW_IMM, x, 15);
    return op1_imm(u, X_PSRAD_IMM, u.lane == 8 ? op1_imm(u, X_PSHUFD, x, PICK(1, 1, 3, 3)) : x, 31);
}

value_id ph_amd64_shift_lanes(struct unit u, enum op op, value_id x, unsigned count)
{
    if (!count)
        return x;
    if (op == OP_VSHL && count == 1)
        return ph_amd64_combine(u, OP_VADD, x, x);
    if (shift_row(op, u.lane, true))
        return op1_imm(u, shift_row(op, u.lane, true), x, count);
    if (op != OP_VSAR) /* bytes are shifted as halves, and what strays is cleared */
        return with_lanes_of(u, X_PAND, op1_imm(u, shift_row(op, 2, true), x, count),
                             op == OP_VSHL ? 0xffu << count : 0xffu >> count);
    if (count == 8u * u.lane - 1)
        return ph_amd64_signs(u, x);
    return flip_and_subtract(u, ph_amd64_shift_lanes(u, OP_VSHR, x, count),
                             ph_amd64_lanes_of(u, top_bit(u) >> count));
}

static value_id shift_by_vector(struct unit u, enum op op, value_id x, value_id count)
{
    if (shift_row(op, u.lane, false))
        return op2(u, shift_row(op, u.lane, false), x, count);
    if (op == OP_VSAR) {
        value_id sign = shift_by_vector(u, OP_VSHR, ph_amd64_lanes_of(u, top_bit(u)), count);
        return flip_and_subtract(u, shift_by_vector(u, OP_VSHR, x, count), sign);
    }
    /* Of the two bytes in a half, one is cleared before the shift and the other after it. */
    struct unit halves = at_integers(u, 2);
    unsigned row = shift_row(op, 2, false), leading = op == OP_VSHL ? 0xff00 : 0x00ff;
    value_id first = op2(u, row, with_lanes_of(halves, X_PAND, x, leading), count);
    return op2(u, X_POR, first, with_lanes_of(halves, X_PAND, op2(u, row, x, count), ~leading));
}

static value_id shift(struct unit u, const struct inst *inst)
{
    const struct inst *count = inst_at(u.f, inst->args[1]);
    unsigned limit = 8u * u.lane - 1;
    value_id x = in_lanes(u, inst->args[0]);
    if (count->op == OP_CONST)
        return ph_amd64_shift_lanes(u, inst->op, x, (unsigned)count->bits & limit);
    struct unit word = at_integers(u, 4);
    value_id n = op1_imm(word, X_AND_IMM, in_lanes(u, inst->args[1]), limit);
    return shift_by_vector(u, inst->op, x, op1(word, X_MOVD_IN, n));
}

/* ---- Products ------------------------------------------------------------------------------- */

/* What the high half of an unsigned product of words exceeds that of the signed one by. */
static value_id signed_excess(struct unit u, value_id a, value_id b)
{
    value_id for_a = op2(u, X_PAND, op1_imm(u, X_PSRAD_IMM, a, 31), b);
    return op2(u, X_PADDD, for_a, op2(u, X_PAND, op1_imm(u, X_PSRAD_IMM, b, 31), a));
}

value_id ph_amd64_multiply_even(struct unit u, value_id a, value_id b)
{
    if (u.is_unsigned || has_sse4(u))
        return op2(u, u.is_unsigned ? X_PMULUDQ : X_PMULDQ, a, b);
    value_id excess = op1_imm(u, X_PSLLQ_IMM, signed_excess(u, a, b), 32);
    return op2(u, X_PSUBQ, op2(u, X_PMULUDQ, a, b), excess);
}

/* `r` with its odd words in the even lanes. */
static value_id odd_words(struct unit u, ref r)
{
    const struct inst *inst = inst_at(u.f, r);
    struct vector_bytes bytes = {0};
    bool are_alike = ph_vector_constant(u.f, r, &bytes)
                         ? memcmp(bytes.at, bytes.at + 4, u.size - 4u) == 0
                         : inst->op == OP_VSPLAT && lane_size(inst->type) <= 4;
    return are_alike ? in_lanes(u, r) : op1_imm(u, X_PSHUFD, in_lanes(u, r), PICK(1, 1, 3, 3));
}

/* The low or the high halves of the products. */
static value_id multiply_words(struct unit u, const struct inst *inst, unsigned half)
{
    unsigned row = half && !u.is_unsigned && has_sse4(u) ? X_PMULDQ : X_PMULUDQ;
    value_id a = in_lanes(u, inst->args[0]), b = in_lanes(u, inst->args[1]);
    value_id odd = odd_words(u, inst->args[0]);
    odd = op2(u, row, odd, odd_words(u, inst->args[1]));
    value_id mixed =
        op2_imm(u, X_SHUFPS, op2(u, row, a, b), odd, PICK(half, 2 + half, half, 2 + half));
    value_id products = op1_imm(u, X_PSHUFD, mixed, PICK(0, 2, 1, 3));
    bool lacks_signs = half && !u.is_unsigned && !has_sse4(u);
    return lacks_signs ? op2(u, X_PSUBD, products, signed_excess(u, a, b)) : products;
}

/* Whether the longs of `r` are words, extended as `sign` says. */
static bool holds_words(struct unit u, ref r, enum sign sign)
{
    const struct inst *inst = inst_at(u.f, r);
    struct vector_bytes bytes = {0};
    if (inst->op == OP_VWIDEN)
        return inst->sub == sign && lane_access(inst->type) == ACCESS_L;
    if (!ph_vector_constant(u.f, r, &bytes))
        return false;
    for (unsigned i = 0; i < u.size; i++)
        if (i % 8 >= 4 &&
            bytes.at[i] != (sign == SIGN_SIGNED && bytes.at[i / 8 * 8 + 3] >> 7 ? 0xff : 0))
            return false;
    return true;
}

static value_id multiply_longs(struct unit u, ref left, ref right)
{
    value_id a = in_lanes(u, left), b = in_lanes(u, right), crossed = 0;
    if (holds_words(u, left, SIGN_SIGNED) && holds_words(u, right, SIGN_SIGNED))
        return ph_amd64_multiply_even(at_sign(u, false), a, b);
    if (!holds_words(u, left, SIGN_UNSIGNED))
        crossed = op2(u, X_PMULUDQ, odd_words(u, left), b);
    if (!holds_words(u, right, SIGN_UNSIGNED)) {
        value_id other = op2(u, X_PMULUDQ, odd_words(u, right), a);
        crossed = crossed ? op2(u, X_PADDQ, crossed, other) : other;
    }
    value_id low = op2(u, X_PMULUDQ, a, b);
    return crossed ? op2(u, X_PADDQ, low, op1_imm(u, X_PSLLQ_IMM, crossed, 32)) : low;
}

static value_id multiply(struct unit u, const struct inst *inst)
{
    if (u.lane == 8)
        return multiply_longs(u, inst->args[0], inst->args[1]);
    if (u.lane == 4)
        return multiply_words(u, inst, 0);
    struct unit halves = at_integers(u, 2);
    value_id a = in_lanes(u, inst->args[0]), b = in_lanes(u, inst->args[1]);
    value_id odd = op1_imm(u, X_PSRLW_IMM, a, 8);
    odd = op2(u, X_PMULLW, odd, with_lanes_of(halves, X_PAND, b, 0xff00));
    return op2(u, X_POR, odd, with_lanes_of(halves, X_PAND, op2(u, X_PMULLW, a, b), 0xff));
}

/* Only the square of -1 overflows, and nothing else gives -1. */
static value_id multiply_fractions(struct unit u, value_id a, value_id b)
{
    value_id product = op2(u, X_PMULHRSW, a, b);
    return op2(u, X_PXOR, with_lanes_of(u, X_PCMPEQW, product, 0x8000), product);
}

/* ---- The rest ------------------------------------------------------------------------------- */

/* Each nibble is looked up, and the bytes of a lane are summed. */
static value_id population(struct unit u, value_id x)
{
    struct unit bytes = at_integers(u, 1);
    struct vector_bytes counts = {0};
    for (unsigned i = 0; i < u.size; i++)
        counts.at[i] = (uint8_t)((i & 1) + (i >> 1 & 1) + (i >> 2 & 1) + (i >> 3 & 1));
    value_id table = ph_amd64_bytes(u, &counts);
    value_id high = op2(u, X_PSHUFB, table, ph_amd64_shift_lanes(bytes, OP_VSHR, x, 4));
    value_id sums =
        op2(u, X_PADDB, high, op2(u, X_PSHUFB, table, with_lanes_of(bytes, X_PAND, x, 15)));
    if (u.lane == 8)
        return op2(u, X_PSADBW, sums, zeros(u));
    sums = u.lane > 1 ? with_lanes_of(bytes, X_PMADDUBSW, sums, 1) : sums;
    return u.lane > 2 ? with_lanes_of(at_integers(u, 2), X_PMADDWD, sums, 1) : sums;
}

static value_id on_operands(struct unit u, unsigned row, ref left, ref right)
{
    value_id a = in_lanes(u, left);
    return ph_amd64_emit(u, row, a, ph_amd64_source(u, right), 0);
}

static value_id by_direct_row(struct unit u, const struct inst *inst, unsigned row)
{
    ref left = inst->args[0], right = inst->args[1];
    struct vector_bytes bytes;
    if (u.s && op_is(inst->op, COMMUTES) && !match_load(u.s, right) &&
        (match_load(u.s, left) || ph_vector_constant(u.f, left, &bytes)))
        SWAP(ref, left, right);
    return on_operands(u, row, left, right);
}

value_id ph_amd64_arithmetic_of(struct unit u, const struct inst *inst)
{
    ref left = inst->args[0], right = inst->args[1];
    value_id masked = inst->op == OP_VAND ? ph_amd64_masked(u, inst) : 0;
    if (masked)
        return masked;
    if (direct_row(u, inst->op))
        return by_direct_row(u, inst, direct_row(u, inst->op));
    switch (inst->op) {
    case OP_VMUL:
        return multiply(u, inst);
    case OP_VMULH:
        return multiply_words(u, inst, 1);
    case OP_VNEG:
        if (u.is_float)
            return with_lanes_of(u, X_XORPS, in_lanes(u, left), top_bit(u));
        return ph_amd64_emit(u, direct_row(u, OP_VSUB), zeros(u), ph_amd64_source(u, left), 0);
    case OP_VABS:
        return absolute(u, left);
    case OP_VANDNOT:
        return on_operands(u, u.is_float ? X_ANDNPS : X_PANDN, right, left);
    case OP_VPMIN:
        return on_operands(u, by_float(u, X_MINPS, X_MINPD), right, left);
    case OP_VPMAX:
        return on_operands(u, by_float(u, X_MAXPS, X_MAXPD), right, left);
    case OP_VSHL:
    case OP_VSHR:
    case OP_VSAR:
        return shift(u, inst);
    case OP_VPOPCNT:
        return population(u, in_lanes(u, left));
    case OP_VSQRT:
        return ph_amd64_emit(u, by_float(u, X_SQRTPS, X_SQRTPD), 0, ph_amd64_source(u, left), 0);
    case OP_VROUND:
        return ph_amd64_emit(u, by_float(u, X_ROUNDPS, X_ROUNDPD), 0, ph_amd64_source(u, left),
                             rounding_of(inst->sub));
    default:
        break;
    }
    value_id a = in_lanes(u, left), b = in_lanes(u, right);
    return inst->op == OP_VABSDIFF  ? distance(u, a, b)
           : inst->op == OP_VMULQ15 ? multiply_fractions(u, a, b)
                                    : ph_amd64_combine(u, inst->op, a, b);
}
