/* Folding rules for comparisons. */
#include "ir/fold/rules.h"
#include "ir/module.h"

/* The comparison's value, given how its operands stand. */
static ref decided(struct folding *s, enum outcomes outcome)
{
    return ph_const(s->f, s->inst.type, holds_if(s->inst.sub, outcome));
}

static ref compare_instead(struct folding *s, unsigned condition, unsigned from, ref a, ref b)
{
    rewrite(s, OP_CMP, a, b);
    s->inst.sub = condition;
    s->inst.from = from;
    return FOLD_AGAIN;
}

/* Whether `r` is the address of something that exists. */
static bool is_object(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    return inst->op == OP_SLOT || (inst->op == OP_SYMBOL && inst->bits == 0 &&
                                   f->module->symbols.at[inst->symbol].definition != NONE);
}

static bool selects_constants(const struct func *f, const struct inst *inst)
{
    return inst->op == OP_SELECT && inst_at(f, inst->args[1])->op == OP_CONST &&
           inst_at(f, inst->args[2])->op == OP_CONST;
}

/* A dynamic language makes a truth value by selection, and then compares that with its false. */
static ref test_condition_instead(struct folding *s, const struct inst *selection, uint64_t c)
{
    uint64_t mask = type_mask(s->inst.from);
    bool if_true = (inst_at(s->f, selection->args[1])->bits & mask) == c;
    bool if_false = (inst_at(s->f, selection->args[2])->bits & mask) == c;
    if (if_true == if_false)
        return decided(s, if_true ? IF_EQUAL : IF_GREATER);
    ref condition = selection->args[0];
    return compare_instead(s, negate_if(if_true, s->inst.sub), TYPE_W, condition,
                           ph_const(s->f, TYPE_W, 0));
}

/* Whether a number is a multiple of a power of two does not depend on its sign. */
ref ph_zero_alike(struct folding *s, ref r, enum type type)
{
    const struct inst *inst = inst_at(s->f, r);
    uint64_t divisor;
    if (!has_const(s->f, inst, OP_REM, &divisor) || inst->type != type || !is_power_of_two(divisor))
        return r;
    return build_with_const(builder_of(s), OP_AND, type, inst->args[0], divisor - 1);
}

static ref fold_equality_with_const(struct folding *s, uint64_t c, uint64_t possible)
{
    struct func *f = s->f;
    ref x = s->inst.args[0];
    const struct inst *a = inst_at(f, x);
    if (c & ~possible || (c == 0 && s->inst.from == TYPE_L && is_object(f, x)))
        return decided(s, IF_GREATER);
    if (selects_constants(f, a) && !is_narrower(a->type, s->inst.from))
        return test_condition_instead(s, a, c);
    if (c > 1 && is_power_of_two(possible)) /* as in (flags & BIT) == BIT */
        return compare_instead(s, negate_condition(s->inst.sub), s->inst.from, x,
                               ph_const(f, s->inst.from, 0));
    ref alike = c == 0 ? ph_zero_alike(s, x, s->inst.from) : x;
    if (alike != x)
        return compare_instead(s, s->inst.sub, s->inst.from, alike, s->inst.args[1]);
    if (possible != 1)
        return KEEP;
    bool inverts = (s->inst.sub == COND_EQ) == (c == 0);
    if (!inverts && !is_narrower(s->inst.from, s->inst.type))
        return x;
    if (a->op == OP_CMP)
        return compare_instead(s, negate_if(inverts, a->sub), a->from, a->args[0], a->args[1]);
    return KEEP;
}

static ref fold_comparison_with_const(struct folding *s, uint64_t c)
{
    unsigned condition = s->inst.sub, from = s->inst.from;
    uint64_t possible = ph_possible_bits(s->f, s->inst.args[0], from);
    if (is_equality(condition))
        return fold_equality_with_const(s, c, possible);
    if (ordering_of(condition) == ORDER_SIGNED) {
        if (possible & sign_bit(from))
            return KEEP;
        if (c & sign_bit(from))
            return decided(s, IF_GREATER);
    }

    /* Neither side is negative, and the positive condition is x < c or x <= c. */
    bool strict = !holds_if(positive_condition(condition), IF_EQUAL);
    if (strict && c == 0)
        return decided(s, IF_GREATER);
    uint64_t most = c - strict;
    if (possible <= most)
        return decided(s, IF_LESS);
    if (most == 0)
        return compare_instead(s, negate_if(is_negative_condition(condition), COND_EQ), from,
                               s->inst.args[0], ph_const(s->f, from, 0));
    return KEEP;
}

/* Whether the long `inst` is the word that it is read as, extended as `access`. */
static bool is_extended_as(const struct inst *inst, unsigned access)
{
    if (inst->op == OP_CONST)
        return extend_bits(inst->bits, access) == inst->bits;
    return inst->op == OP_EXT && inst->sub == access;
}

/* Longs that were extended alike compare as their words do. Sign extension keeps both orders. */
static ref narrow_comparison(struct folding *s)
{
    const struct inst *a = inst_at(s->f, s->inst.args[0]), *b = inst_at(s->f, s->inst.args[1]);
    if (!extends_word(a) || !is_extended_as(b, a->sub))
        return KEEP;
    unsigned condition = is_signed(a->sub) ? s->inst.sub : unsigned_condition(s->inst.sub);
    return compare_instead(s, condition, TYPE_W, s->inst.args[0], s->inst.args[1]);
}

ref ph_fold_comparison(struct folding *s)
{
    struct func *f = s->f;
    ref *args = s->inst.args;
    unsigned from = s->inst.from;
    if (inst_at(f, args[0])->op == OP_CONST) {
        SWAP(ref, args[0], args[1]);
        s->inst.sub = swap_condition(s->inst.sub);
    }
    if (from == TYPE_D && ph_narrow_floats(s, args[0], args[1]))
        s->inst.from = TYPE_S;
    if (is_float(from))
        return KEEP;
    if (from == TYPE_W) {
        args[0] = as_word(f, args[0]);
        args[1] = as_word(f, args[1]);
    } else if (narrow_comparison(s) != KEEP) {
        return FOLD_AGAIN;
    }
    if (args[0] == args[1])
        return decided(s, IF_EQUAL);
    if (UNLIKELY(f->has_extended_arithmetic) && ph_cancel_common_term(s) != KEEP)
        return FOLD_AGAIN;
    const struct inst *b = inst_at(f, args[1]);
    return b->op == OP_CONST ? fold_comparison_with_const(s, b->bits & type_mask(from)) : KEEP;
}
