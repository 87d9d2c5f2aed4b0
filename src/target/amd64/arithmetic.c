/* Selecting x86-64 tests for overflow, counts of bits, and floats' signs, extremes and rounding.
 *
 * Whatever reads the flags here tells the allocator so, and its operands are asked for first. */
#include "mach/select/overflow.h"
#include "target/amd64/select.h"

/* ---- Overflow ------------------------------------------------------------------------------- */

/* Adds the arithmetic, and returns what the flags say if it overflowed. */
static enum cc put_overflow(struct selector *s, const struct inst *test)
{
    static const struct {
        row_id op, with_imm;
        uint8_t cc;
    } rows[NUM_OVERFLOWS] = {
        [OVERFLOW_SADD] = {X_ADDO, X_ADDO_IMM, CC_O}, [OVERFLOW_UADD] = {X_ADDO, X_ADDO_IMM, CC_B},
        [OVERFLOW_SSUB] = {X_SUB, X_SUB_IMM, CC_O},   [OVERFLOW_USUB] = {X_SUB, X_SUB_IMM, CC_B},
        [OVERFLOW_SMUL] = {X_IMUL, X_IMUL_IMM, CC_O}, [OVERFLOW_UMUL] = {X_UMULH, 0, CC_O}};
    unsigned size = type_size(test->from);
    int64_t n;
    value_id left = ph_consumed_value(s, test->args[0]);
    if (rows[test->sub].with_imm && match_imm(s, test->args[1], test->from, &n)) {
        put_imm(s, rows[test->sub].with_imm, size, ph_claim_wrapped_result(s, test),
                in_register(left), n);
        return rows[test->sub].cc;
    }
    struct address right = in_register(value_of(s, test->args[1]));
    put(s, rows[test->sub].op, size, ph_claim_wrapped_result(s, test), left, right);
    if (test->sub == OVERFLOW_UMUL) { /* the result is the low half, which that row discards */
        phial_ra_operand *halves = s->operands.at + last_added(s)->first_operand;
        SWAP(value_id, halves[0].value, halves[1].value);
    }
    return rows[test->sub].cc;
}

bool ph_amd64_select_on_overflow(struct selector *s, const struct inst *inst)
{
    bool negates;
    const struct inst *test = ph_match_overflow(s, inst->args[0], &negates);
    if (!test)
        return false;
    bool chooses = inst->op == OP_SELECT;
    value_id yes = chooses ? value_of(s, inst->args[1]) : 0;
    value_id no = chooses ? ph_consumed_value(s, inst->args[2]) : 0;
    uint8_t cc = opposite_if(negates, put_overflow(s, test));
    enum row_name op = !chooses ? X_BRANCH : is_float(inst->type) ? X_CMOVF : X_CMOV;
    put(s, op, chooses ? type_size(inst->type) : 0, result_of(s), no, in_register(yes))->cond = cc;
    return true;
}

/* ---- Counts --------------------------------------------------------------------------------- */

static void select_count(struct selector *s, const struct inst *inst, enum row_name op)
{
    unsigned size = type_size(inst->type);
    put(s, op, size, result_of(s), 0, ph_amd64_operand(s, inst->args[0], size));
}

/* bsf and bsr give the number of a bit, or set the zero flag if there is none. */
static void select_zero_count(struct selector *s, const struct inst *inst)
{
    unsigned size = type_size(inst->type), width = type_width(inst->type);
    bool leads = inst->op == OP_CLZ;
    if (has_feature(s->m, HAS_VEX)) {
        select_count(s, inst, leads ? X_LZCNT : X_TZCNT);
        return;
    }
    struct inst none = {.op = OP_CONST, .type = TYPE_W, .bits = leads ? 2 * width - 1 : width};
    value_id if_none = ph_amd64_constant(s, &none), found = temporary(s);
    value_id number = leads ? temporary(s) : result_of(s);
    put(s, leads ? X_BSR : X_BSF, size, found, 0, ph_amd64_operand(s, inst->args[0], size));
    put(s, X_CMOV, 4, number, found, in_register(if_none))->cond = CC_E;
    if (leads)
        put_imm(s, X_XOR_IMM, 4, result_of(s), in_register(number), width - 1);
}

/* ---- Floats --------------------------------------------------------------------------------- */

/* Returns `result`, or if that is 0 a new value. */
static value_id put_float(struct selector *s, enum row_name op, value_id result, value_id left,
                          struct address right)
{
    result = result ? result : ph_new_value(s, CLASS_FLOAT);
    put(s, op, type_size(s->insts[s->root].type), result, left, right);
    return result;
}

static value_id keep_bits(struct selector *s, value_id result, ref x, uint64_t mask)
{
    return put_float(s, X_ANDPS, result, ph_consumed_value(s, x), literal_address(mask, 16));
}

static void select_copysign(struct selector *s, const struct inst *inst)
{
    value_id sign = keep_bits(s, 0, inst->args[1], sign_bit(inst->type));
    value_id magnitude = keep_bits(s, 0, inst->args[0], sign_bit(inst->type) - 1);
    put_float(s, X_ORPS, result_of(s), magnitude, in_register(sign));
}

/* mins and maxs give their second operand for two zeros or a NaN, so each is made both ways round.
 * The union of the bits is then a NaN if either is, and -0 for zeros that differ. A maximum takes
 * their difference from that, which makes it +0. */
static void select_extreme(struct selector *s, const struct inst *inst)
{
    bool is_least = inst->op == OP_MIN;
    value_id a = value_of(s, inst->args[0]), b = value_of(s, inst->args[1]);
    value_id one = put_float(s, is_least ? X_MINF : X_MAXF, 0, a, in_register(b));
    value_id other = put_float(s, is_least ? X_MINF : X_MAXF, 0, b, in_register(a));
    if (is_least) {
        put_float(s, X_ORPS, result_of(s), one, in_register(other));
        return;
    }
    value_id differing = put_float(s, X_XORPS, 0, one, in_register(other));
    value_id either = put_float(s, X_ORPS, 0, other, in_register(differing));
    put_float(s, X_SUBF, result_of(s), either, in_register(differing));
}

void ph_amd64_select_arithmetic(struct selector *s, const struct inst *inst)
{
    switch (inst->op) {
    case OP_OVERFLOW: {
        enum cc cc = put_overflow(s, inst);
        put(s, X_SET, 1, result_of(s), 0, in_register(0))->cond = cc;
        break;
    }
    case OP_ABS:
        keep_bits(s, result_of(s), inst->args[0], sign_bit(inst->type) - 1);
        break;
    case OP_COPYSIGN:
        select_copysign(s, inst);
        break;
    case OP_MIN:
    case OP_MAX:
        select_extreme(s, inst);
        break;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_NEAREST:
        put_imm(s, inst->type == TYPE_S ? X_ROUNDSS : X_ROUNDSD, type_size(inst->type),
                result_of(s), ph_amd64_operand(s, inst->args[0], type_size(inst->type)),
                rounding_of(inst->op));
        break;
    case OP_POPCNT:
        select_count(s, inst, X_POPCNT);
        break;
    default:
        select_zero_count(s, inst);
        break;
    }
}
