/* Folding rules for floats. None changes a result, whatever the operands.
 *
 * C computes `x * 0.5` in double precision even if x is a single. But a double holds more than
 * twice the digits, so rounding the result of one basic operation on singles to a double first
 * changes nothing (Figueroa, 1995), and the conversions can go. */
#include "ir/fold/rules.h"

enum { SINGLE_ONE = 0x3f800000 };

/* Dividing by a power of two is multiplying by its reciprocal, if that is a normal number too. */
static ref fold_float_division(struct folding *s)
{
    uint64_t bits;
    if (!has_const(s->f, &s->inst, OP_DIV, &bits))
        return KEEP;
    unsigned type = s->inst.type, fraction = type_table[type].fraction;
    uint64_t sign = bits & sign_bit(type), exponent = (bits ^ sign) >> fraction;
    uint64_t twice_bias = (sign_bit(type) >> fraction) - 2;
    if (bits & low_bits(fraction) || exponent == 0 || exponent >= twice_bias)
        return KEEP;
    return rewrite_with_const(s, OP_MUL, s->inst.args[0],
                              sign | (twice_bias - exponent) << fraction);
}

/* A NaN is left alone: its sign may reach the result. */
static ref fold_float_subtraction(struct folding *s)
{
    uint64_t bits, sign = sign_bit(s->inst.type);
    uint64_t infinity = sign - bit(type_table[s->inst.type].fraction);
    if (!has_const(s->f, &s->inst, OP_SUB, &bits) || (bits & (sign - 1)) > infinity)
        return KEEP;
    return rewrite_with_const(s, OP_ADD, s->inst.args[0], bits ^ sign);
}

ref ph_fold_float(struct folding *s)
{
    ref *args = s->inst.args;
    if (op_is(s->inst.op, COMMUTES) && inst_at(s->f, args[0])->op == OP_CONST &&
        inst_at(s->f, args[1])->op != OP_CONST)
        SWAP(ref, args[0], args[1]);
    return s->inst.op == OP_SUB ? fold_float_subtraction(s) : fold_float_division(s);
}

/* The double of which `inst` is the absolute value, or 0. */
static ref absolute_operand(const struct func *f, const struct inst *inst)
{
    uint64_t mask;
    if (inst->op != OP_CAST || !has_const(f, inst_at(f, inst->args[0]), OP_AND, &mask))
        return 0;
    const struct inst *bits = inst_at(f, inst_at(f, inst->args[0])->args[0]);
    return mask == INT64_MAX && bits->op == OP_CAST ? bits->args[0] : 0;
}

/* Whether the double `r` is plainly the value of some single. */
static bool is_single(const struct func *f, ref r)
{
    enum { LOST_DIGITS = 52 - 23, BIAS = 1023, MOST_EXPONENT = 126 };
    const struct inst *inst = inst_at(f, r);
    if (inst->op != OP_CONST)
        return inst->op == OP_FCONV || inst_at(f, absolute_operand(f, inst))->op == OP_FCONV;
    uint64_t magnitude = inst->bits & INT64_MAX;
    return !magnitude ||
           (!(magnitude & low_bits(LOST_DIGITS)) &&
            (magnitude >> 52) - (BIAS - MOST_EXPONENT) <= 2 * (uint64_t)MOST_EXPONENT);
}

static ref as_single(struct folding *s, ref r)
{
    struct func *f = s->f;
    if (inst_at(f, r)->op == OP_CONST)
        return build_unary(builder_of(s), OP_FCONV, TYPE_S, 0, TYPE_D, r);
    if (inst_at(f, r)->op == OP_FCONV)
        return inst_at(f, r)->args[0];
    r = inst_at(f, absolute_operand(f, inst_at(f, r)))->args[0];
    r = build_with_const(builder_of(s), OP_AND, TYPE_W,
                         build_cast(builder_of(s), r, TYPE_S, TYPE_W), INT32_MAX);
    return build_cast(builder_of(s), r, TYPE_W, TYPE_S);
}

bool ph_narrow_floats(struct folding *s, ref a, ref b)
{
    if (!is_single(s->f, a) || !is_single(s->f, b))
        return false;
    s->inst.args[0] = as_single(s, a);
    s->inst.args[1] = as_single(s, b);
    return true;
}

ref ph_fold_rounding(struct folding *s)
{
    const struct inst a = *inst_at(s->f, s->inst.args[0]);
    /* The product only quiets a signalling NaN, as the conversions did. */
    if (s->inst.type == TYPE_S && a.op != OP_CONST && is_single(s->f, s->inst.args[0]))
        return rewrite_with_const(s, OP_MUL, as_single(s, s->inst.args[0]), SINGLE_ONE);
    bool is_basic = a.op == OP_ADD || a.op == OP_SUB || a.op == OP_MUL || a.op == OP_DIV;
    if (s->inst.type != TYPE_S || !is_basic || !ph_narrow_floats(s, a.args[0], a.args[1]))
        return KEEP;
    return rewrite(s, a.op, s->inst.args[0], s->inst.args[1]);
}

/* Front ends copy structures as integers, whatever they hold, and two singles as one long. */
static ref load_as_float(struct folding *s, ref x)
{
    unsigned type = s->inst.type;
    const struct inst *a = inst_at(s->f, x);
    uint64_t count;
    uint32_t skipped = 0;
    if (type == TYPE_S && a->type == TYPE_L && has_const(s->f, a, OP_SHR, &count) && count == 32) {
        skipped = 4;
        a = inst_at(s->f, x = a->args[0]);
    }
    if (a->op != OP_LOAD || access_size(a->sub) < skipped + type_size(type) ||
        (int32_t)a->args[2] > INT32_MAX - (int32_t)skipped)
        return KEEP;
    return ph_load_again(s->f, x, type, access_of_type(type), skipped);
}

ref ph_fold_cast(struct folding *s)
{
    unsigned type = s->inst.type;
    ref x = s->inst.args[0] = type == TYPE_S ? as_word(s->f, s->inst.args[0]) : s->inst.args[0];
    const struct inst *a = inst_at(s->f, x);
    if (a->op == OP_CAST && a->from == type)
        return a->args[0];
    if (a->op == OP_UNDEF)
        return ph_undef(s->f, type);
    return is_float(type) ? load_as_float(s, x) : KEEP;
}
