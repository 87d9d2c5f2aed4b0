/* Selecting RISC-V comparisons, as branches and as truth values.
 *
 * Words that are compared have had their signs extended, which keeps both their signed and their
 * unsigned order, so they are compared as longs are. */
#include "target/rv64/select.h"

/* Leaves only <, >= and the tests of equality, by exchanging the operands. */
static struct comparison face_left(struct comparison c)
{
    unsigned base = positive_condition(c.cond);
    if (base == COND_SLE || base == COND_ULE || base == COND_FGT || base == COND_FGE) {
        SWAP(ref, c.left, c.right);
        c.cond = swap_condition(c.cond);
    }
    return c;
}

static value_id integer_operand(struct selector *s, ref r, enum type type)
{
    return r ? value_or_zero(s, r, type) : ZERO_VALUE;
}

static value_id float_operand(struct selector *s, ref r, enum type type)
{
    return r ? value_of(s, r) : ph_rv64_constant(s, &(struct inst){.op = OP_CONST, .type = type});
}

/* Makes the truth value of a float comparison, or of its opposite if its condition is negative.
 * Every instruction gives 0 for a NaN. */
static value_id compare_floats(struct selector *s, value_id result, struct comparison c)
{
    c = face_left(c);
    unsigned base = positive_condition(c.cond);
    enum row_name op = base == COND_FLT   ? float_row(c.type, R_FLT_S, R_FLT_D)
                       : base == COND_FLE ? float_row(c.type, R_FLE_S, R_FLE_D)
                                          : float_row(c.type, R_FEQ_S, R_FEQ_D);
    value_id left = float_operand(s, c.left, c.type), right = float_operand(s, c.right, c.type);
    if (base != COND_ORDERED)
        return put(s, op, result, left, right);
    left = put(s, op, 0, left, left);
    right = put(s, op, 0, right, right);
    return put(s, R_AND, result, left, right);
}

/* ---- Truth values --------------------------------------------------------------------------- */

static void select_equality(struct selector *s, struct comparison c)
{
    int64_t n;
    value_id difference = value_of(s, c.left);
    if (c.right && match_const(s, c.right, c.type, &n) && is_imm(n))
        difference = is_imm(-n) ? put_imm(s, R_ADDI, 0, difference, -n)
                                : put_imm(s, R_XORI, 0, difference, n);
    else if (c.right)
        difference = put(s, R_XOR, 0, difference, value_of(s, c.right));
    if (c.cond == COND_EQ)
        put_imm(s, R_SLTIU, result_of(s), difference, 1);
    else
        put(s, R_SLTU, result_of(s), ZERO_VALUE, difference);
}

/* Turns x <= n into x < n + 1, and x >= n into x > n - 1, so that no result has to be inverted. */
static bool order_with_constant(struct selector *s, struct comparison c)
{
    bool is_signed = ordering_of(c.cond) == ORDER_SIGNED;
    int64_t n = 0;
    if ((c.right && !match_const(s, c.right, c.type, &n)) || !fits_signed(n, 31))
        return false;
    if (c.cond == COND_SGE || (c.cond == COND_UGE && n != 0)) {
        value_id bound = n == 1 ? ZERO_VALUE : ph_rv64_integer(s, n - 1);
        put(s, is_signed ? R_SLT : R_SLTU, result_of(s), bound, value_of(s, c.left));
        return true;
    }
    if (c.cond == COND_SLE || (c.cond == COND_ULE && n != -1))
        n++;
    else if (c.cond != COND_SLT && c.cond != COND_ULT)
        return false;
    if (is_imm(n))
        put_imm(s, is_signed ? R_SLTI : R_SLTIU, result_of(s), value_of(s, c.left), n);
    return is_imm(n);
}

static value_id compare_order(struct selector *s, value_id result, struct comparison c)
{
    value_id left = integer_operand(s, c.left, c.type);
    return put(s, ordering_of(c.cond) == ORDER_SIGNED ? R_SLT : R_SLTU, result, left,
               integer_operand(s, c.right, c.type));
}

void ph_rv64_select_compare(struct selector *s, const struct inst *compare)
{
    struct comparison c = ph_describe_comparison(s, compare);
    bool floats = is_float(c.type);
    if (!floats && is_equality(c.cond)) {
        select_equality(s, c);
    } else if (floats || !order_with_constant(s, c)) {
        c = face_left(c);
        value_id result = is_negative_condition(c.cond) ? 0 : result_of(s);
        value_id truth = floats ? compare_floats(s, result, c) : compare_order(s, result, c);
        if (!result)
            put_imm(s, R_XORI, result_of(s), truth, 1);
    }
}

/* ---- Branches ------------------------------------------------------------------------------- */

static void put_branch(struct selector *s, enum cc cc, value_id left, value_id right)
{
    ph_rv64_put(s, branch_row(cc), 0, left, right)->cond = (uint8_t)cc;
}

/* Tests one bit, or all from either end, by a shift where the mask would need a register. */
static bool test_by_shift(struct selector *s, struct comparison c)
{
    const struct inst *masked = match_sole(s, c.left, OP_AND);
    ref x;
    int64_t n;
    if (!masked || !split_constant(s, masked, &x, &n) || is_imm(n))
        return false;
    uint64_t mask = (uint64_t)n;
    enum cc cc = c.cond == COND_EQ ? CC_EQ : CC_NE;
    value_id tested;
    if (is_power_of_two(-mask)) {
        tested = put_imm(s, R_SRLI, 0, value_of(s, x), lowest_bit(mask));
    } else if (is_power_of_two(mask) || is_power_of_two(mask + 1)) {
        tested = put_imm(s, R_SLLI, 0, value_of(s, x), 63 - highest_bit(mask));
        if (is_power_of_two(mask))
            cc = c.cond == COND_EQ ? CC_GE : CC_LT;
    } else {
        return false;
    }
    put_branch(s, cc, tested, ZERO_VALUE);
    return true;
}

/* x < 1 is x <= 0, which needs no constant. */
static struct comparison prefer_zero(const struct selector *s, struct comparison c)
{
    unsigned base = positive_condition(c.cond);
    if ((base == COND_SLT || base == COND_ULT) && is_const(s, c.right, c.type, 1)) {
        c.cond = negate_if(c.cond != base, base == COND_SLT ? COND_SLE : COND_EQ);
        c.right = 0;
    }
    return c;
}

void ph_rv64_select_branch(struct selector *s, const struct inst *jnz)
{
    static const uint8_t ccs[] = {[COND_EQ] = CC_EQ,  [COND_NE] = CC_NE,   [COND_SLT] = CC_LT,
                                  [COND_SGE] = CC_GE, [COND_ULT] = CC_LTU, [COND_UGE] = CC_GEU};
    ref condition = jnz->args[0];
    struct comparison c = describe_truth(s, condition);
    /* A truth value that is made anyway is quicker to test than floats are to compare again. */
    if (is_float(c.type) && s->usage[condition].count > 1)
        c = (struct comparison){COND_NE, TYPE_W, condition, 0};
    if (is_float(c.type)) {
        put_branch(s, is_negative_condition(c.cond) ? CC_EQ : CC_NE, compare_floats(s, 0, c),
                   ZERO_VALUE);
    } else if (!tests_zero(&c) || !test_by_shift(s, c)) {
        c = face_left(prefer_zero(s, c));
        value_id left = integer_operand(s, c.left, c.type);
        put_branch(s, ccs[c.cond], left, integer_operand(s, c.right, c.type));
    }
}
