/* Selecting AArch64 tests for overflow, counts of zeros, and the extremes and roundings of
 * floats. */
#include "mach/select/overflow.h"
#include "target/arm64/select.h"

/* Adds a sum or a difference, and returns what the flags say if it overflowed. Adding -n sets them
 * as subtracting n does. */
static enum cc put_overflow(struct selector *s, const struct inst *test)
{
    struct overflow_info info = describe_overflow(test->sub);
    bool adds = info.op == OP_ADD;
    unsigned size = type_size(test->from);
    value_id left = value_of(s, test->args[0]);
    int64_t n;
    if (match_const(s, test->args[1], test->from, &n) && fits_signed(n, 25) &&
        is_addend((uint64_t)MAX(n, -n))) {
        enum row_name op = adds == (n >= 0) ? A_ADDS_IMM : A_SUBS_IMM;
        put(s, op, size, ph_claim_wrapped_result(s, test), left, 0)->imm = MAX(n, -n);
    } else {
        value_id right = value_of(s, test->args[1]);
        put(s, adds ? A_ADDS : A_SUBS, size, ph_claim_wrapped_result(s, test), left, right);
    }
    return info.is_signed ? CC_VS : adds ? CC_HS : CC_LO;
}

bool ph_arm64_select_on_overflow(struct selector *s, const struct inst *inst)
{
    bool negates;
    const struct inst *test = ph_match_overflow(s, inst->args[0], &negates);
    if (!test)
        return false;
    bool chooses = inst->op == OP_SELECT;
    value_id yes = chooses ? value_of(s, inst->args[1]) : 0;
    value_id no = chooses ? value_of(s, inst->args[2]) : 0;
    uint8_t cc = opposite_if(negates, put_overflow(s, test));
    enum row_name op = !chooses ? A_B_COND : is_float(inst->type) ? A_FCSEL : A_CSEL;
    put(s, op, chooses ? type_size(inst->type) : 0, result_of(s), yes, no)->cond = cc;
    return true;
}

void ph_arm64_select_arithmetic(struct selector *s, const struct inst *inst)
{
    static const row_id rows[NUM_OPS] = {
        [OP_CLZ] = A_CLZ,     [OP_CTZ] = A_CLZ,      [OP_ABS] = A_FABS,
        [OP_MIN] = A_FMIN,    [OP_MAX] = A_FMAX,     [OP_FLOOR] = A_FRINTM,
        [OP_CEIL] = A_FRINTP, [OP_TRUNC] = A_FRINTZ, [OP_NEAREST] = A_FRINTN};
    if (inst->op == OP_OVERFLOW) {
        enum cc cc = put_overflow(s, inst);
        put(s, A_CSET, 4, result_of(s), 0, 0)->cond = cc;
        return;
    }
    unsigned size = type_size(inst->type);
    value_id n = value_of(s, inst->args[0]);
    value_id m = ph_ops[inst->op].operands == 2 ? value_of(s, inst->args[1]) : 0;
    if (inst->op == OP_CTZ) {
        value_id reversed = temporary(s);
        put(s, A_RBIT, size, reversed, n, 0);
        n = reversed;
    }
    put(s, rows[inst->op], size, result_of(s), n, m);
}
