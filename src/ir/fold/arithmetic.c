/* Folding rules for the arithmetic that QBE lacks, and for what is promised not to wrap. */
#include "ir/fold/rules.h"

/* An extension moves up through at most so many operations. */
enum { MOST_LINKS = 3 };

static bool is_constant(const struct func *f, ref r)
{
    return inst_at(f, r)->op == OP_CONST;
}

static bool is_non_negative(const struct func *f, ref r, enum type type)
{
    return !(ph_possible_bits(f, r, type) & sign_bit(type));
}

/* Whether the known bits of its operands show that a test cannot find an overflow. */
static bool cannot_overflow(const struct func *f, const struct inst *test)
{
    struct overflow_info info = describe_overflow(test->sub);
    uint64_t a = ph_possible_bits(f, test->args[0], test->from);
    uint64_t b = ph_possible_bits(f, test->args[1], test->from);
    bool may_be_negative = info.is_signed && (a | b) & sign_bit(test->from);
    if (b == 0 || (info.op == OP_MUL && b == 1))
        return true;
    if (info.op == OP_SUB)
        return test->args[0] == test->args[1] || (info.is_signed && !may_be_negative);
    return !may_be_negative && !ph_overflows(test->sub, test->from, a, b);
}

static ref fold_overflow(struct folding *s)
{
    ref *args = s->inst.args;
    for (unsigned i = 0; i < 2 && s->inst.from == TYPE_W; i++)
        args[i] = as_word(s->f, args[i]);
    if (is_constant(s->f, args[0]) && describe_overflow(s->inst.sub).op != OP_SUB)
        SWAP(ref, args[0], args[1]);
    return cannot_overflow(s->f, &s->inst) ? ph_const(s->f, s->inst.type, 0) : KEEP;
}

static ref fold_extreme(struct folding *s)
{
    ref *args = s->inst.args;
    unsigned op = s->inst.op, type = s->inst.type;
    if (is_constant(s->f, args[0]))
        SWAP(ref, args[0], args[1]);
    if (args[0] == args[1])
        return args[0];
    uint64_t bound;
    if (is_float(type) || !has_const(s->f, &s->inst, op, &bound))
        return KEEP;
    bound &= type_mask(type);
    bool is_signed = op == OP_MIN || op == OP_MAX, takes_least = op == OP_MIN || op == OP_UMIN;
    uint64_t most = ph_possible_bits(s->f, args[0], type);
    if (is_signed && most & sign_bit(type))
        return KEEP;
    if (bound == 0 || (is_signed && bound & sign_bit(type)))
        return args[takes_least];
    return most <= bound ? args[!takes_least] : KEEP;
}

static ref fold_absolute(struct folding *s)
{
    ref x = s->inst.args[0];
    unsigned type = s->inst.type;
    const struct inst *a = look_into(s, x);
    if (a->type == type && a->op == OP_ABS)
        return x;
    if (a->type == type && (a->op == OP_NEG || a->op == OP_COPYSIGN))
        return rewrite(s, OP_ABS, a->args[0], 0);
    return !is_float(type) && is_non_negative(s->f, x, type) ? x : KEEP;
}

static ref fold_copysign(struct folding *s)
{
    ref x = s->inst.args[0];
    uint64_t bits;
    if (x == s->inst.args[1])
        return x;
    if (!has_const(s->f, &s->inst, OP_COPYSIGN, &bits))
        return KEEP;
    if (!(bits & sign_bit(s->inst.type)))
        return rewrite(s, OP_ABS, x, 0);
    return rewrite(s, OP_NEG, build_unary(builder_of(s), OP_ABS, s->inst.type, 0, 0, x), 0);
}

static bool is_whole_number(const struct inst *inst)
{
    return is_rounding(inst->op) || inst->op == OP_SITOF || inst->op == OP_UITOF;
}

ref ph_fold_arithmetic(struct folding *s)
{
    ref x = s->inst.args[0];
    const struct inst *a = look_into(s, x);
    switch (s->inst.op) {
    case OP_OVERFLOW:
        return fold_overflow(s);
    case OP_MIN:
    case OP_MAX:
    case OP_UMIN:
    case OP_UMAX:
        return fold_extreme(s);
    case OP_ABS:
        return fold_absolute(s);
    case OP_COPYSIGN:
        return fold_copysign(s);
    case OP_ROTL:
        return rewrite(s, OP_ROTR, x,
                       build_unary(builder_of(s), OP_NEG, TYPE_W, 0, 0, s->inst.args[1]));
    case OP_POPCNT:
        return ph_possible_bits(s->f, x, s->inst.type) == 1 ? x : KEEP;
    default:
        assert(is_rounding(s->inst.op));
        return is_whole_number(a) ? x : KEEP;
    }
}

/* ---- What does not wrap --------------------------------------------------------------------- */

unsigned ph_no_wrap_of_sum(unsigned flags, enum type type, uint64_t a, uint64_t b)
{
    if (ph_overflows(OVERFLOW_SADD, type, a, b))
        flags &= ~(unsigned)NO_SIGNED_WRAP;
    return ph_overflows(OVERFLOW_UADD, type, a, b) ? flags & ~(unsigned)NO_UNSIGNED_WRAP : flags;
}

/* Whether the word `inst` has a constant second operand, and the flag `no_wrap`. */
static bool is_exact_link(const struct func *f, const struct inst *inst, unsigned no_wrap)
{
    return no_wrap_at(inst, TYPE_W) & no_wrap && is_constant(f, inst->args[1]);
}

ref ph_extend_operand(struct folding *s)
{
    struct func *f = s->f;
    const struct inst word = *inst_at(f, s->inst.args[0]), *link = &word;
    unsigned access = s->inst.sub, links = 0;
    unsigned no_wrap = no_wrap_for_extension(access);
    for (; links <= MOST_LINKS && is_exact_link(f, link, no_wrap); links++)
        link = inst_at(f, link->args[0]);
    if (links == 0 || links > MOST_LINKS || !is_word_access(access))
        return KEEP;
    uint64_t bits = inst_at(f, word.args[1])->bits;
    bits = word.op == OP_SHL ? bits % type_width(TYPE_W) : extend_bits(bits, access);
    return rewrite_with_const(s, word.op, build_extend(builder_of(s), TYPE_L, access, word.args[0]),
                              bits);
}

/* If `r` is `base`, or `base` plus a term with the flag `no_wrap`, returns that term. Else 0. */
static ref term_added_to(struct func *f, ref r, ref base, enum type type, unsigned no_wrap)
{
    const struct inst *sum = inst_at(f, r);
    if (r == base)
        return ph_const(f, type, 0);
    if (sum->op != OP_ADD || !(no_wrap_at(sum, type) & no_wrap))
        return 0;
    return sum->args[0] == base ? sum->args[1] : sum->args[1] == base ? sum->args[0] : 0;
}

ref ph_cancel_common_term(struct folding *s)
{
    struct func *f = s->f;
    ref *args = s->inst.args;
    unsigned type = s->inst.from, no_wrap = no_wrap_for(ordering_of(s->inst.sub));
    for (unsigned side = 0; side < 2 && !is_equality(s->inst.sub); side++) {
        const struct inst sum = *inst_at(f, args[side]);
        if (sum.op != OP_ADD || !(no_wrap_at(&sum, type) & no_wrap))
            continue;
        for (unsigned i = 0; i < 2; i++) {
            ref other = term_added_to(f, args[!side], sum.args[i], type, no_wrap);
            if (other && !is_constant(f, sum.args[i])) {
                args[side] = sum.args[!i];
                args[!side] = other;
                return FOLD_AGAIN;
            }
        }
    }
    return KEEP;
}
