/* Selecting AArch64 comparisons, and the branches, choices and truth values that use them.
 *
 * Nothing but a test sets the flags, so values may be asked for after one is added. */
#include "target/arm64/select.h"

/* An unordered fcmp sets the carry and overflow flags. */
static const uint8_t ccs[] = {
    [COND_EQ] = CC_EQ,  [COND_NE] = CC_NE,      [COND_SLT] = CC_LT,     [COND_SGE] = CC_GE,
    [COND_SLE] = CC_LE, [COND_SGT] = CC_GT,     [COND_ULT] = CC_LO,     [COND_UGE] = CC_HS,
    [COND_ULE] = CC_LS, [COND_UGT] = CC_HI,     [COND_FLT] = CC_MI,     [COND_NOT_FLT] = CC_PL,
    [COND_FLE] = CC_LS, [COND_NOT_FLE] = CC_HI, [COND_FGT] = CC_GT,     [COND_NOT_FGT] = CC_LE,
    [COND_FGE] = CC_GE, [COND_NOT_FGE] = CC_LT, [COND_ORDERED] = CC_VC, [COND_UNORDERED] = CC_VS,
};

static void test_bits(struct selector *s, enum type type, const struct inst *masked)
{
    ref left = masked->args[0];
    int64_t n;
    if (match_const(s, masked->args[1], type, &n) &&
        ph_arm64_encode_pattern((uint64_t)n, type_size(type)) != NONE) {
        put(s, A_TST_IMM, type_size(type), 0, value_of(s, left), 0)->imm = n;
        return;
    }
    struct modified modified;
    ph_arm64_match_either(s, &left, masked->args[1], type, LOGICAL_SHIFTS, &modified);
    ph_arm64_put_modified(s, A_TST, type, 0, left, modified);
}

/* Adds the instruction that sets the flags, and returns what they then say. */
static enum cc put_comparison(struct selector *s, struct comparison c)
{
    unsigned size = type_size(c.type);
    const struct inst *masked = tests_zero(&c) ? match_sole(s, c.left, OP_AND) : NULL;
    int64_t n = 0;
    if (is_float(c.type)) {
        value_id left = value_of(s, c.left);
        put(s, c.right ? A_FCMP : A_FCMP_ZERO, size, 0, left, c.right ? value_of(s, c.right) : 0);
    } else if (masked) {
        test_bits(s, c.type, masked);
    } else if (!c.right || (match_const(s, c.right, c.type, &n) && fits_signed(n, 25) &&
                            is_addend((uint64_t)MAX(n, -n)))) {
        put(s, n < 0 ? A_CMN_IMM : A_CMP_IMM, size, 0, value_of(s, c.left), 0)->imm = MAX(n, -n);
    } else {
        struct modified modified;
        if (ph_arm64_match_either(s, &c.left, c.right, c.type, ARITHMETIC_SHIFTS | EXTENSIONS,
                                  &modified))
            c.cond = swap_condition(c.cond);
        ph_arm64_put_modified(s, A_CMP, c.type, 0, c.left, modified);
    }
    return ccs[c.cond];
}

/* Adds a comparison that is made only if `guard` holds; else its condition reads as `otherwise`. */
static enum cc put_guarded(struct selector *s, struct comparison c, enum cc guard, bool otherwise)
{
    enum { V = 1, C = 2, Z = 4, N = 8, MAX_SMALL = 31 };
    static const uint8_t satisfying[CC_LE + 1] = {
        [CC_EQ] = Z, [CC_HS] = C, [CC_MI] = N, [CC_VS] = V, [CC_HI] = C, [CC_LT] = N, [CC_LE] = Z};
    unsigned size = type_size(c.type);
    value_id left = value_of(s, c.left);
    int64_t n = 0;
    struct insn *insn;
    if (is_float(c.type)) {
        struct inst zero = {.op = OP_CONST, .type = c.type};
        insn = put(s, A_FCCMP, size, 0, left,
                   c.right ? value_of(s, c.right) : ph_arm64_constant(s, &zero));
    } else if (!c.right ||
               (match_const(s, c.right, c.type, &n) && n >= -MAX_SMALL && n <= MAX_SMALL)) {
        insn = put(s, n < 0 ? A_CCMN_IMM : A_CCMP_IMM, size, 0, left, 0);
        insn->imm = MAX(n, -n);
    } else {
        insn = put(s, A_CCMP, size, 0, left, value_of(s, c.right));
    }
    insn->shift =
        (uint8_t)(16 * guard + satisfying[otherwise ? ccs[c.cond] : opposite_cc(ccs[c.cond])]);
    return ccs[c.cond];
}

/* An `and` or an `or` of truth values, from the last joined to the first. */
enum { MAX_LINKS = 4 };

struct chain {
    const struct inst *compares[MAX_LINKS + 1];
    bool is_or[MAX_LINKS];
    unsigned num_links;
};

/* `r`, if it can be part of a chain and nothing else uses it; or NULL. */
static const struct inst *match_link(const struct selector *s, ref r)
{
    unsigned op = s->insts[r].op;
    return op == OP_AND || op == OP_OR || op == OP_CMP ? match_sole(s, r, op) : NULL;
}

static bool match_chain(const struct selector *s, const struct inst *join, struct chain *chain)
{
    for (unsigned i = 0; i < MAX_LINKS && (join->op == OP_AND || join->op == OP_OR); i++) {
        unsigned side = match_sole(s, join->args[1], OP_CMP) != NULL;
        chain->is_or[i] = join->op == OP_OR;
        chain->compares[i] = match_sole(s, join->args[side], OP_CMP);
        join = match_link(s, join->args[!side]);
        if (!chain->compares[i] || !join)
            return false;
        if (join->op == OP_CMP) {
            chain->num_links = i + 1;
            chain->compares[i + 1] = join;
            return true;
        }
    }
    return false;
}

static enum cc put_chain(struct selector *s, const struct chain *chain)
{
    enum cc cc = put_comparison(s, ph_describe_comparison(s, chain->compares[chain->num_links]));
    for (unsigned i = chain->num_links; i-- > 0;)
        cc = put_guarded(s, ph_describe_comparison(s, chain->compares[i]),
                         opposite_if(chain->is_or[i], cc), chain->is_or[i]);
    return cc;
}

static bool tests_chain(const struct selector *s, const struct comparison *c, struct chain *chain)
{
    const struct inst *join = tests_zero(c) ? match_link(s, c->left) : NULL;
    return join && match_chain(s, join, chain);
}

/* As put_comparison(), for the comparison of a whole chain too. */
static enum cc put_test(struct selector *s, struct comparison c)
{
    struct chain chain;
    return tests_chain(s, &c, &chain) ? opposite_if(c.cond == COND_EQ, put_chain(s, &chain))
                                      : put_comparison(s, c);
}

bool ph_arm64_select_chain(struct selector *s, const struct inst *join)
{
    struct chain chain;
    if (!match_chain(s, join, &chain))
        return false;
    enum cc cc = put_chain(s, &chain);
    put(s, A_CSET, 4, result_of(s), 0, 0)->cond = cc;
    return true;
}

static void branch_on_bit(struct selector *s, ref r, unsigned number, bool if_set)
{
    /* Below the bits that it brings in, a right shift only renumbers them. */
    const struct inst *shift = &s->insts[r];
    int64_t n;
    if ((shift->op == OP_SHR || shift->op == OP_SAR) && match_sole(s, r, shift->op) &&
        match_const(s, shift->args[1], TYPE_W, &n) && n >= 0 &&
        number + n < type_width(shift->type)) {
        number += (unsigned)n;
        r = shift->args[0];
    }
    struct insn *insn = put(s, A_TBZ, number < 32 ? 4 : 8, value_of(s, r), 0, 0);
    insn->shift = (uint8_t)number;
    insn->cond = if_set ? CC_NE : CC_EQ;
}

static bool branch_on_register(struct selector *s, const struct comparison *c)
{
    unsigned size = type_size(c->type);
    if (tests_sign(c)) {
        branch_on_bit(s, c->left, 8 * size - 1, c->cond == COND_SLT);
        return true;
    }
    struct chain chain;
    if (!tests_zero(c) || tests_chain(s, c, &chain))
        return false;
    const struct inst *masked = match_sole(s, c->left, OP_AND);
    int64_t n;
    if (masked && match_const(s, masked->args[1], c->type, &n) &&
        is_power_of_two((uint64_t)n & low_bits(8 * size))) {
        branch_on_bit(s, masked->args[0], lowest_bit((uint64_t)n), c->cond == COND_NE);
        return true;
    }
    if (masked)
        return false;
    const struct inst *extension = match_sole(s, c->left, OP_EXT);
    bool is_word = extension && access_size(extension->sub) == 4;
    value_id value = value_of(s, is_word ? extension->args[0] : c->left);
    put(s, A_CBZ, is_word ? 4 : size, value, 0, 0)->cond = ccs[c->cond];
    return true;
}

void ph_arm64_select_branch(struct selector *s, const struct inst *jnz)
{
    if (UNLIKELY(s->f->has_extended_arithmetic) && ph_arm64_select_on_overflow(s, jnz))
        return;
    struct comparison c = describe_truth(s, jnz->args[0]);
    if (!branch_on_register(s, &c)) {
        enum cc cc = put_test(s, c);
        VEC_LAST(s->selected).cond = cc;
    }
}

void ph_arm64_select_compare(struct selector *s, const struct inst *compare)
{
    struct comparison c = ph_describe_comparison(s, compare);
    unsigned size = type_size(c.type);
    if (tests_sign(&c) && c.cond == COND_SLT) {
        put(s, A_LSR_IMM, size, result_of(s), value_of(s, c.left), 0)->shift = 8 * size - 1;
        return;
    }
    enum cc cc = put_comparison(s, c);
    put(s, A_CSET, 4, result_of(s), 0, 0)->cond = cc;
}

void ph_arm64_select_counting(struct selector *s, enum type type, ref x, const struct inst *compare)
{
    value_id value = x ? value_or_zero(s, x, type) : ZERO_VALUE;
    enum cc cc = put_comparison(s, ph_describe_comparison(s, compare));
    put(s, x ? A_CSINC : A_CSINV, type_size(type), result_of(s), value, value)->cond =
        opposite_cc(cc);
}

/* The row that gives `*r` as its second choice, and what it must be given for that; 0 is zero. */
static enum row_name match_second_choice(const struct selector *s, ref *r, enum type type)
{
    const struct inst *inst = &s->insts[*r];
    int64_t n;
    if (match_const(s, *r, type, &n) && (n == 1 || n == -1)) {
        *r = 0;
        return n == 1 ? A_CSINC : A_CSINV;
    }
    enum row_name op = A_CSEL;
    if (inst->op == OP_NEG)
        op = A_CSNEG;
    else if (inst->op == OP_ADD && is_const(s, inst->args[1], type, 1))
        op = A_CSINC;
    else if (inst->op == OP_XOR && is_const(s, inst->args[1], type, -1))
        op = A_CSINV;
    if (op == A_CSEL || !match_sole(s, *r, inst->op))
        return A_CSEL;
    *r = inst->args[0];
    return op;
}

void ph_arm64_select_choice(struct selector *s, const struct inst *select)
{
    if (UNLIKELY(s->f->has_extended_arithmetic) && ph_arm64_select_on_overflow(s, select))
        return;
    enum type type = select->type;
    ref first = select->args[1], second = select->args[2];
    enum row_name op = is_float(type) ? A_FCSEL : match_second_choice(s, &second, type);
    bool swaps = op == A_CSEL && (op = match_second_choice(s, &first, type)) != A_CSEL;
    if (swaps)
        SWAP(ref, first, second);
    value_id n = op == A_FCSEL ? value_of(s, first) : value_or_zero(s, first, type);
    value_id m = op == A_FCSEL ? value_of(s, second)
                 : second      ? value_or_zero(s, second, type)
                               : ZERO_VALUE;
    enum cc cc = put_test(s, describe_truth(s, select->args[0]));
    put(s, op, type_size(type), result_of(s), n, m)->cond = opposite_if(swaps, cc);
}
