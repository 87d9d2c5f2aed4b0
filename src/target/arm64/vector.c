/* Selecting AArch64's arithmetic on vectors. Most operations are one row, which a table gives. */
#include "target/arm64/vector.h"

/* For signed integers, for unsigned ones and for floats. A row for integers that does not care for
 * their sign is in the first column alone. */
typedef row_id row_choice[3];

/* clang-format off */
static const row_choice rows[NUM_OPS] = {
    [OP_VADD]      = {A_VADD,    0,         A_VFADD},
    [OP_VSUB]      = {A_VSUB,    0,         A_VFSUB},
    [OP_VMUL]      = {A_VMUL,    0,         A_VFMUL},
    [OP_VDIV]      = {0,         0,         A_VFDIV},
    [OP_VNEG]      = {A_VNEG,    0,         A_VFNEG},
    [OP_VABS]      = {A_VABS,    0,         A_VFABS},
    [OP_VAND]      = {A_VAND,    0,         A_VAND},
    [OP_VOR]       = {A_VORR,    0,         A_VORR},
    [OP_VXOR]      = {A_VEOR,    0,         A_VEOR},
    [OP_VANDNOT]   = {A_VBIC,    0,         A_VBIC},
    [OP_VBLEND]    = {A_BSL,     0,         A_BSL},
    [OP_VSHL]      = {A_SHL,     0,         0},
    [OP_VSHR]      = {A_USHR,    0,         0},
    [OP_VSAR]      = {A_SSHR,    0,         0},
    [OP_VPOPCNT]   = {A_CNT,     0,         0},
    [OP_VSQRT]     = {0,         0,         A_VFSQRT},
    [OP_VMIN]      = {A_SMIN,    A_UMIN,    A_VFMIN},
    [OP_VMAX]      = {A_SMAX,    A_UMAX,    A_VFMAX},
    [OP_VADDSAT]   = {A_SQADD,   A_UQADD,   0},
    [OP_VSUBSAT]   = {A_SQSUB,   A_UQSUB,   0},
    [OP_VAVG]      = {A_URHADD,  0,         0},
    [OP_VABSDIFF]  = {A_SABD,    A_UABD,    0},
    [OP_VMULQ15]   = {A_SQRDMULH, 0,        0},
    [OP_VITOF]     = {A_VSCVTF,  A_VUCVTF,  0},
    [OP_VFTOI]     = {A_VFCVTZS, A_VFCVTZU, 0},
    [OP_VWIDEN]    = {A_SSHLL,   A_USHLL,   A_FCVTL},
    [OP_VMULWIDE]  = {A_VSMULL,  A_VUMULL,  0},
    [OP_VNARROW]   = {A_SQXTN,   A_SQXTUN,  A_FCVTN},
    [OP_VADDPAIRS] = {A_SADDLP,  A_UADDLP,  0},
    [OP_VDOT]      = {A_VSMULL,  0,         0},
    [OP_VSWIZZLE]  = {A_TBL,     0,         0},
};

/* By condition: the row, and the one for a comparison with zero. The others have their operands
 * exchanged. */
static const row_id comparisons[NUM_CONDITIONS][2] = {
    [COND_EQ]  = {A_CMEQ, A_CMEQ_0},
    [COND_SGT] = {A_CMGT, A_CMGT_0}, [COND_SLT] = {0, A_CMLT_0},
    [COND_SGE] = {A_CMGE, A_CMGE_0}, [COND_SLE] = {0, A_CMLE_0},
    [COND_UGT] = {A_CMHI},           [COND_UGE] = {A_CMHS},
    [COND_FGT] = {A_FCMGT},          [COND_FGE] = {A_FCMGE},
};
/* clang-format on */

static enum row_name choose_row(const row_choice choice, unsigned sign)
{
    return sign == SIGN_UNSIGNED && choice[1] ? choice[1] : choice[0];
}

/* The `size` of the instructions for `inst`. */
static unsigned size_of_lanes(const struct inst *inst)
{
    bool has_source = ph_ops[inst->op].first == TYPED_FROM;
    return has_source ? MIN(lane_size(inst->type), lane_size(inst->from)) : lane_size(inst->type);
}

static enum row_name comparison_row(const struct inst *inst)
{
    if (inst->sub == COND_EQ && has_float_lanes(inst->from))
        return A_FCMEQ;
    enum row_name row = comparisons[inst->sub][0];
    return row ? row : comparisons[swap_condition(inst->sub)][0];
}

/* The row that does all or most of `inst`, or 0. */
static enum row_name row_of(const struct inst *inst)
{
    static const row_id roundings[NUM_OPS] = {[OP_FLOOR] = A_VFRINTM,
                                              [OP_CEIL] = A_VFRINTP,
                                              [OP_TRUNC] = A_VFRINTZ,
                                              [OP_NEAREST] = A_VFRINTN};
    if (inst->op == OP_VROUND)
        return roundings[inst->sub];
    if (inst->op == OP_VCMP)
        return comparison_row(inst);
    if (has_float_lanes(inst->type) && inst->op != OP_VITOF)
        return rows[inst->op][2];
    enum row_name row = choose_row(rows[inst->op], inst->sub);
    return row && has_lanes_of(row, size_of_lanes(inst)) ? row : 0;
}

static bool moves_lanes(unsigned op)
{
    return op == OP_VSPLAT || op == OP_VJOIN || op == OP_VINSERT || op == OP_VEXTRACT ||
           op == OP_VSHUFFLE || op == OP_VREDUCE;
}

static bool is_cut(const struct inst *inst)
{
    return inst->sub == SIGN_NONE && !has_float_lanes(inst->type);
}

unsigned ph_arm64_vector_cost(unsigned features, const struct func *f, const struct inst *inst)
{
    (void)features;
    if (moves_lanes(inst->op))
        return ph_arm64_cost_of_moving(f, inst);
    if (!is_vector(inst->type) || !row_of(inst))
        return 0;
    if (inst->op == OP_VNARROW)
        return is_cut(inst) ? 1 : 2;
    return inst->op == OP_VDOT ? 3 : 1;
}

/* ---- Operands ------------------------------------------------------------------------------- */

static bool is_filled_with(const struct selector *s, ref r, uint8_t byte)
{
    struct vector_bytes bytes;
    return ph_vector_constant(s->f, r, &bytes) && bytes.at[0] == byte &&
           memcmp(bytes.at, bytes.at + 1, VECTOR_SIZE - 1) == 0;
}

/* What `inst` inverts, or 0. */
static ref inverted_by(const struct selector *s, const struct inst *inst)
{
    return inst && inst->op == OP_VXOR && is_filled_with(s, inst->args[1], UINT8_MAX)
               ? inst->args[0]
               : 0;
}

static const struct inst *match_only(const struct selector *s, ref r, enum op op, enum type type)
{
    return s->insts[r].type == type ? match_sole(s, r, op) : NULL;
}

/* The count of a shift, if `shift` is one and that is a constant other than 0; or 0. */
static unsigned count_of(const struct selector *s, const struct inst *shift)
{
    int64_t n;
    if (!shift || !match_const(s, shift->args[1], TYPE_W, &n))
        return 0;
    return (unsigned)n % type_width(shift->type);
}

/* Gives an instruction the half or the count of the `inst` that it does. */
static void finish_like(const struct selector *s, struct insn *insn, const struct inst *inst)
{
    if (inst->op == OP_VWIDEN || inst->op == OP_VMULWIDE)
        insn->cond = (uint8_t)inst->args[2];
    else if (ph_ops[inst->op].others == TYPED_WORD)
        insn->shift = (uint8_t)count_of(s, inst);
}

/* 0 if there is none, or it is a count. */
static value_id second_value(struct selector *s, const struct inst *inst)
{
    const struct op_info *info = &ph_ops[inst->op];
    return info->operands > 1 && info->others != TYPED_WORD ? value_of(s, inst->args[1]) : 0;
}

static void select_plain(struct selector *s, const struct inst *inst)
{
    value_id n = value_of(s, inst->args[0]), m = second_value(s, inst);
    finish_like(s, put(s, row_of(inst), size_of_lanes(inst), result_of(s), n, m), inst);
}

/* ---- Sums ----------------------------------------------------------------------------------- */

/* Selects `total` plus or minus `term`, if an instruction makes the term on the way. */
static bool select_accumulation(struct selector *s, const struct inst *sum, ref total, ref term)
{
    static const row_choice adding[NUM_OPS] = {[OP_VMUL] = {A_MLA},
                                               [OP_VMULWIDE] = {A_SMLAL, A_UMLAL},
                                               [OP_VABSDIFF] = {A_SABA, A_UABA},
                                               [OP_VADDPAIRS] = {A_SADALP, A_UADALP},
                                               [OP_VSAR] = {A_SSRA},
                                               [OP_VSHR] = {A_USRA}};
    static const row_choice subtracting[NUM_OPS] = {
        [OP_VMUL] = {A_MLS}, [OP_VMULWIDE] = {A_SMLSL, A_UMLSL}};
    const struct inst *inst = &s->insts[term];
    enum row_name row =
        choose_row((sum->op == OP_VADD ? adding : subtracting)[inst->op], inst->sub);
    if (!row || !match_only(s, term, inst->op, sum->type) ||
        (ph_ops[inst->op].others == TYPED_WORD && !count_of(s, inst)))
        return false;
    value_id old = ph_consumed_value(s, total), n = value_of(s, inst->args[0]),
             m = second_value(s, inst);
    finish_like(s, put_updating(s, row, size_of_lanes(inst), result_of(s), old, n, m), inst);
    return true;
}

static const struct inst *match_widening(const struct selector *s, ref r, enum type type)
{
    return has_float_lanes(type) ? NULL : match_cheap(s, r, OP_VWIDEN, type);
}

/* Selects a sum, a difference or a product, if its operands are widened on the way. */
static bool select_widening(struct selector *s, const struct inst *inst, ref left, ref right)
{
    /* With both widened, and with only the right one. */
    static const row_choice widening[NUM_OPS][2] = {
        [OP_VADD] = {{A_SADDL, A_UADDL}, {A_SADDW, A_UADDW}},
        [OP_VSUB] = {{A_SSUBL, A_USUBL}, {A_SSUBW, A_USUBW}},
        [OP_VMUL] = {{A_VSMULL, A_VUMULL}}};
    const struct inst *a = match_widening(s, left, inst->type),
                      *b = match_widening(s, right, inst->type);
    if (!b)
        return false;
    bool both = a && a->sub == b->sub && a->args[2] == b->args[2];
    enum row_name row = choose_row(widening[inst->op][!both], b->sub);
    if (!row)
        return false;
    value_id n = value_of(s, both ? a->args[0] : left), m = value_of(s, b->args[0]);
    finish_like(s, put(s, row, size_of_lanes(b), result_of(s), n, m), b);
    return true;
}

static bool select_folded_arithmetic(struct selector *s, const struct inst *inst)
{
    ref a = inst->args[0], b = inst->args[1];
    if (inst->op != OP_VMUL && select_accumulation(s, inst, a, b))
        return true;
    if (inst->op == OP_VADD && select_accumulation(s, inst, b, a))
        return true;
    return select_widening(s, inst, a, b) ||
           (inst->op == OP_VADD && select_widening(s, inst, b, a));
}

static void select_dot(struct selector *s, const struct inst *inst)
{
    value_id a = value_of(s, inst->args[0]), b = value_of(s, inst->args[1]), products[2];
    for (uint8_t half = 0; half < 2; half++) {
        products[half] = temporary_vector(s);
        put(s, A_VSMULL, lane_size(inst->from), products[half], a, b)->cond = half;
    }
    put(s, A_ADDP, lane_size(inst->type), result_of(s), products[0], products[1]);
}

/* ---- Bits ----------------------------------------------------------------------------------- */

/* A count that is not a constant has become a vector: see counts.c. */
static void select_shift(struct selector *s, const struct inst *inst)
{
    unsigned size = lane_size(inst->type), count = count_of(s, inst);
    const struct inst *widening = match_widening(s, inst->args[0], inst->type);
    if (inst->op == OP_VSHL && widening && count && count < 4 * size) {
        struct insn *insn =
            put(s, row_of(widening), size / 2, result_of(s), value_of(s, widening->args[0]), 0);
        finish_like(s, insn, widening);
        insn->shift = (uint8_t)count;
    } else if (count) {
        select_plain(s, inst);
    } else {
        value_id n = value_of(s, inst->args[0]), counts = value_of(s, inst->args[1]);
        put(s, inst->op == OP_VSAR ? A_SSHL : A_USHL, size, result_of(s), n, counts);
    }
}

/* The bits of a shift to the right go below those of one to the left, as in a rotation. */
static bool select_insertion_of_bits(struct selector *s, ref left, ref right)
{
    const struct inst *up = &s->insts[left], *down = match_only(s, right, OP_VSHR, up->type);
    unsigned count = count_of(s, down);
    if (up->op != OP_VSHL || !count || count + count_of(s, up) != type_width(up->type))
        return false;
    value_id old = value_of(s, left), n = value_of(s, down->args[0]);
    finish_like(s, put_updating(s, A_SRI, lane_size(up->type), result_of(s), old, n, 0), down);
    return true;
}

static void select_inversion(struct selector *s, ref r)
{
    const struct inst *equal = match_sole(s, r, OP_VCMP);
    if (equal && comparison_row(equal) == A_CMEQ && is_filled_with(s, equal->args[1], 0)) {
        value_id tested = value_of(s, equal->args[0]);
        put(s, A_CMTST, lane_size(equal->from), result_of(s), tested, tested);
    } else {
        put(s, A_VMVN, 1, result_of(s), value_of(s, r), 0);
    }
}

static bool select_folded_logic(struct selector *s, const struct inst *inst)
{
    if (inverted_by(s, inst)) {
        select_inversion(s, inst->args[0]);
        return true;
    }
    for (unsigned i = 0; i < 2; i++) {
        ref other = inst->args[i],
            inverted = inverted_by(s, match_sole(s, inst->args[!i], OP_VXOR));
        if (inst->op != OP_VAND && select_insertion_of_bits(s, other, inst->args[!i]))
            return true;
        if (inst->op != OP_VXOR && inverted) {
            value_id n = value_of(s, other), m = value_of(s, inverted);
            put(s, inst->op == OP_VAND ? A_VBIC : A_VORN, 1, result_of(s), n, m);
            return true;
        }
    }
    return false;
}

/* There is a row for overwriting each of the three operands. */
static void select_blend(struct selector *s, const struct inst *inst)
{
    static const struct {
        row_id row;
        uint8_t old, n, m;
    } forms[] = {{A_BIT, 2, 1, 0}, {A_BSL, 0, 1, 2}, {A_BIF, 1, 2, 0}};
    size_t best = 0;
    for (size_t i = COUNT_OF(forms); i-- > 0;) {
        struct vector_bytes bytes;
        ref old = inst->args[forms[i].old];
        if (s->usage[old].count == 1 && s->insts[old].block == s->block &&
            !ph_vector_constant(s->f, old, &bytes))
            best = i;
    }
    value_id old = ph_consumed_value(s, inst->args[forms[best].old]);
    value_id n = value_of(s, inst->args[forms[best].n]), m = value_of(s, inst->args[forms[best].m]);
    put_updating(s, forms[best].row, 1, result_of(s), old, n, m);
}

static void select_comparison(struct selector *s, const struct inst *inst)
{
    unsigned size = lane_size(inst->from);
    for (unsigned i = 0; i < 2 && !has_float_lanes(inst->from); i++) {
        enum row_name row = comparisons[i ? swap_condition(inst->sub) : inst->sub][1];
        if (row && is_filled_with(s, inst->args[!i], 0)) {
            put(s, row, size, result_of(s), value_of(s, inst->args[i]), 0);
            return;
        }
    }
    bool swaps = !comparisons[inst->sub][0];
    value_id n = value_of(s, inst->args[swaps]), m = value_of(s, inst->args[!swaps]);
    put(s, comparison_row(inst), size, result_of(s), n, m);
}

/* ---- Narrowing ------------------------------------------------------------------------------ */

/* How far both operands are shifted right, if none of what comes in at the top is kept; or 0. */
static unsigned common_shift(const struct selector *s, const struct inst *cut)
{
    unsigned counts[2];
    for (unsigned i = 0; i < 2; i++) {
        enum op op = s->insts[cut->args[i]].op == OP_VSAR ? OP_VSAR : OP_VSHR;
        counts[i] = count_of(s, match_only(s, cut->args[i], op, cut->from));
    }
    return counts[0] == counts[1] && counts[0] <= type_width(cut->type) ? counts[0] : 0;
}

static void select_narrowing(struct selector *s, const struct inst *inst)
{
    unsigned size = lane_size(inst->type), count = is_cut(inst) ? common_shift(s, inst) : 0;
    value_id wide[2];
    for (unsigned i = 0; i < 2; i++)
        wide[i] = value_of(s, count ? s->insts[inst->args[i]].args[0] : inst->args[i]);
    if (is_cut(inst) && count % (8 * size) == 0) {
        put(s, count ? A_UZP2 : A_UZP1, size, result_of(s), wide[0], wide[1]);
        return;
    }
    enum row_name row = count ? A_SHRN : row_of(inst);
    value_id low = temporary_vector(s);
    put(s, row, size, low, wide[0], 0)->shift = (uint8_t)count;
    struct insn *high = put_updating(s, row, size, result_of(s), low, wide[1], 0);
    high->cond = 1;
    high->shift = (uint8_t)count;
}

void ph_arm64_select_vector(struct selector *s, const struct inst *inst)
{
    switch (inst->op) {
    case OP_VADD:
    case OP_VSUB:
    case OP_VMUL:
        if (has_float_lanes(inst->type) || !select_folded_arithmetic(s, inst))
            select_plain(s, inst);
        break;
    case OP_VAND:
    case OP_VOR:
    case OP_VXOR:
        if (!select_folded_logic(s, inst))
            select_plain(s, inst);
        break;
    case OP_VSHL:
    case OP_VSHR:
    case OP_VSAR:
        select_shift(s, inst);
        break;
    case OP_VBLEND:
        select_blend(s, inst);
        break;
    case OP_VCMP:
        select_comparison(s, inst);
        break;
    case OP_VNARROW:
        select_narrowing(s, inst);
        break;
    case OP_VDOT:
        select_dot(s, inst);
        break;
    default:
        if (moves_lanes(inst->op))
            ph_arm64_select_moving(s, inst);
        else
            select_plain(s, inst);
    }
}
