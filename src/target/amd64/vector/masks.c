/* x86-64's recipes for comparing lanes, and for what is done with the masks. */
#include "target/amd64/vector/unit.h"

/* Integers are compared only for == and >, so a mask may come out as the opposite of its meaning.
 */
struct mask {
    value_id value;
    bool is_inverted;
};

static value_id equal(struct unit u, value_id a, struct address b)
{
    if (u.lane < 8 || has_sse4(u))
        return ph_amd64_emit(u, by_lane(u, X_PCMPEQB, X_PCMPEQW, X_PCMPEQD, X_PCMPEQQ), a, b, 0);
    value_id words = ph_amd64_emit(u, X_PCMPEQD, a, b, 0);
    return op2(u, X_PAND, op1_imm(u, X_PSHUFD, words, PICK(1, 0, 3, 2)), words);
}

static unsigned greater_row(struct unit u)
{
    return by_lane(u, X_PCMPGTB, X_PCMPGTW, X_PCMPGTD, X_PCMPGTQ);
}

value_id ph_amd64_greater(struct unit u, value_id a, value_id b)
{
    if (u.is_unsigned) {
        a = with_lanes_of(u, X_PXOR, a, top_bit(u));
        b = with_lanes_of(u, X_PXOR, b, top_bit(u));
    }
    if (can_use(u, greater_row(u)))
        return op2(u, greater_row(u), a, b);
    /* Where the high words are equal, that of b - a is the borrow from the low ones. */
    value_id ties = op2(u, X_PCMPEQD, a, b);
    ties = op2(u, X_PAND, ties, op2(u, X_PSUBQ, b, a));
    return op1_imm(u, X_PSHUFD, op2(u, X_POR, ties, op2(u, X_PCMPGTD, a, b)), PICK(1, 1, 3, 3));
}

static value_id compare_floats(struct unit u, enum condition cond, ref left, ref right)
{
    static const uint8_t predicates[NUM_CONDITIONS] = {
        [COND_EQ] = 0, [COND_FLT] = 1,     [COND_FLE] = 2,     [COND_UNORDERED] = 3,
        [COND_NE] = 4, [COND_NOT_FLT] = 5, [COND_NOT_FLE] = 6, [COND_ORDERED] = 7};
    if (positive_condition(cond) == COND_FGT || positive_condition(cond) == COND_FGE) {
        cond = swap_condition(cond);
        SWAP(ref, left, right);
    }
    value_id a = in_lanes(u, left);
    return ph_amd64_emit(u, by_float(u, X_CMPPS, X_CMPPD), a, ph_amd64_source(u, right),
                         predicates[cond]);
}

static struct mask compare(struct unit u, const struct inst *inst)
{
    enum condition cond = inst->sub;
    ref left = inst->args[0], right = inst->args[1];
    u = at_sign(at_type(u, inst->from), ordering_of(cond) == ORDER_UNSIGNED);
    if (u.is_float)
        return (struct mask){compare_floats(u, cond, left, right), false};
    if (is_equality(cond)) {
        if (u.s && match_load(u.s, left))
            SWAP(ref, left, right);
        value_id a = in_lanes(u, left);
        return (struct mask){equal(u, a, ph_amd64_source(u, right)), cond == COND_NE};
    }
    /* Now it is a > b or its opposite, a <= b. */
    bool is_strict = !holds_if(cond, IF_EQUAL);
    if (holds_if(cond, IF_LESS) == is_strict)
        SWAP(ref, left, right);
    value_id a = in_lanes(u, left);
    if (!u.is_unsigned && can_use(u, greater_row(u)))
        return (struct mask){ph_amd64_emit(u, greater_row(u), a, ph_amd64_source(u, right), 0),
                             !is_strict};
    value_id b = in_lanes(u, right);
    if (u.is_unsigned && u.lane <= 2)
        return (struct mask){
            equal(u, op2(u, u.lane == 1 ? X_PSUBUSB : X_PSUBUSW, a, b), in_register(zeros(u))),
            is_strict};
    if (u.is_unsigned && u.lane == 4 && has_sse4(u))
        return (struct mask){equal(u, op2(u, X_PMINUD, b, a), in_register(a)), is_strict};
    return (struct mask){ph_amd64_greater(u, a, b), !is_strict};
}

/* A comparison is counted where it stands. */
static struct mask mask_of(struct unit u, ref r)
{
    const struct inst *comparison = u.s ? match_sole(u.s, r, OP_VCMP) : NULL;
    bool takes_in = comparison && comparison->block == u.s->block;
    return takes_in ? compare(u, comparison) : (struct mask){in_lanes(u, r), false};
}

/* Whether each of the unit's lanes in `r` is all ones or all zeros. */
static bool is_mask(struct unit u, ref r, unsigned depth)
{
    enum { MAX_DEPTH = 3 };
    const struct inst *inst = inst_at(u.f, r);
    if (inst->op == OP_VCMP)
        return lane_size(inst->type) >= u.lane;
    bool is_logic =
        inst->op == OP_VAND || inst->op == OP_VOR || inst->op == OP_VXOR || inst->op == OP_VANDNOT;
    return is_logic && depth < MAX_DEPTH && is_mask(u, inst->args[0], depth + 1) &&
           is_mask(u, inst->args[1], depth + 1);
}

static value_id blend_bits(struct unit u, value_id mask, value_id yes, value_id no)
{
    value_id taken = op2(u, u.is_float ? X_ANDPS : X_PAND, yes, mask);
    return op2(u, u.is_float ? X_ORPS : X_POR, op2(u, u.is_float ? X_ANDNPS : X_PANDN, mask, no),
               taken);
}

value_id ph_amd64_blend(struct unit u, value_id mask, value_id yes, value_id no)
{
    return has_avx2(u) ? ph_amd64_emit_blend(u, mask, yes, no) : blend_bits(u, mask, yes, no);
}

static value_id keep_where(struct unit u, struct mask mask, ref r)
{
    unsigned row = mask.is_inverted ? X_PANDN : X_PAND;
    return ph_amd64_emit(u, row, mask.value, ph_amd64_source(u, r), 0);
}

value_id ph_amd64_masked(struct unit u, const struct inst *inst)
{
    for (unsigned side = 0; u.s && side < 2; side++)
        if (match_sole(u.s, inst->args[side], OP_VCMP))
            return keep_where(u, mask_of(u, inst->args[side]), inst->args[!side]);
    return 0;
}

static value_id select_blend(struct unit u, const struct inst *inst)
{
    struct mask mask = mask_of(u, inst->args[0]);
    ref yes = inst->args[mask.is_inverted ? 2 : 1], no = inst->args[mask.is_inverted ? 1 : 2];
    if (is_zero_vector(u, no) || is_zero_vector(u, yes)) {
        mask.is_inverted = is_zero_vector(u, yes);
        return keep_where(u, mask, mask.is_inverted ? no : yes);
    }
    value_id a = in_lanes(u, yes), b = in_lanes(u, no);
    return is_mask(at_integers(u, 1), inst->args[0], 0) ? ph_amd64_blend(u, mask.value, a, b)
                                                        : blend_bits(u, mask.value, a, b);
}

static value_id top_bits(struct unit u, value_id x)
{
    if (u.lane != 2)
        return op1(u, by_lane(u, X_PMOVMSKB, M_NOTHING, X_MOVMSKPS, X_MOVMSKPD), x);
    value_id high = is_wide(u) ? half_of(u, x, 1) : zeros(u);
    value_id low = is_wide(u) ? half_of(u, x, 0) : x;
    return op1(at_half(u), X_PMOVMSKB, op2(at_half(u), X_PACKSSWB, low, high));
}

/* Whether the mask has no ones, or with `of_zeros` no zeros; `cc` says if that or the opposite. */
static struct test test_mask(struct unit u, value_id mask, bool of_zeros, enum cc cc)
{
    return (struct test){X_CMP_IMM, 4, cc, .rm = in_register(op1(u, X_PMOVMSKB, mask)),
                         .imm = of_zeros ? cut_to_size((int64_t)low_bits(u.size), 4) : 0};
}

struct test ph_amd64_lane_test(struct unit u, const struct inst *inst)
{
    bool asks_all = inst->op == OP_VALL;
    ref r = inst->args[0];
    u = at_integers(u, asks_all ? u.lane : 1);
    if (is_mask(u, r, 0)) {
        /* A load is not folded into a test, which may be made twice. */
        const struct inst *comparison = inst_at(u.f, r);
        bool has_load =
            u.s && (match_load(u.s, comparison->args[0]) || match_load(u.s, comparison->args[1]));
        struct mask mask = has_load ? (struct mask){in_lanes(u, r), false} : mask_of(u, r);
        return test_mask(u, mask.value, asks_all != mask.is_inverted, asks_all ? CC_E : CC_NE);
    }
    value_id x = in_lanes(u, r);
    if (!asks_all && has_sse4(u))
        return (struct test){X_PTEST, u.size, CC_NE, x, .rm = in_register(x)};
    return test_mask(u, equal(u, x, in_register(zeros(u))), !asks_all, asks_all ? CC_E : CC_NE);
}

static value_id truth_of_test(struct unit u, const struct inst *inst)
{
    struct test test = ph_amd64_lane_test(u, inst);
    if (!u.s)
        return op1(u, X_SET, SOME_VALUE);
    value_id truth = temporary(u.s);
    put_test(u.s, &test);
    put(u.s, X_SET, 1, truth, 0, in_register(0))->cond = test.cc;
    return truth;
}

value_id ph_amd64_mask_of(struct unit u, const struct inst *inst)
{
    switch (inst->op) {
    case OP_VCMP: {
        struct mask mask = compare(u, inst);
        return mask.is_inverted ? with_lanes_of(u, X_PXOR, mask.value, UINT64_MAX) : mask.value;
    }
    case OP_VBLEND:
        return select_blend(u, inst);
    case OP_VBITMASK:
        return top_bits(u, in_lanes(u, inst->args[0]));
    default:
        return truth_of_test(u, inst);
    }
}
