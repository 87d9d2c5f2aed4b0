/* Selecting the instructions of BMI, which overwrite no operand and need no count in %cl. */
#include "target/amd64/select.h"

static void put_on(struct selector *s, enum row_name op, value_id extra, ref r)
{
    unsigned size = type_size(s->insts[s->root].type);
    put(s, op, size, result_of(s), extra, ph_amd64_operand(s, r, size));
}

static value_id count_of(struct selector *s, const struct inst *shift)
{
    return value_of(s, ph_strip_count(s, shift->args[1], type_width(shift->type) - 1));
}

static bool select_shift(struct selector *s, const struct inst *inst)
{
    unsigned size = type_size(inst->type);
    int64_t n;
    bool is_constant = match_const(s, inst->args[1], TYPE_W, &n);
    if (is_constant != (inst->op == OP_ROTR))
        return false;
    if (is_constant)
        put_imm(s, X_RORX, size, result_of(s), ph_amd64_operand(s, inst->args[0], size),
                n & (8 * size - 1));
    else
        put_on(s,
               inst->op == OP_SHL   ? X_SHLX
               : inst->op == OP_SHR ? X_SHRX
                                    : X_SARX,
               count_of(s, inst), inst->args[0]);
    return true;
}

/* The x of `x op n` at the root's type, if only the root needs that; or 0. */
static ref match_with_constant(const struct selector *s, ref r, enum op op, int64_t n)
{
    const struct inst *inst = match_sole(s, r, op);
    enum type type = s->insts[s->root].type;
    return inst && inst->type == type && is_const(s, inst->args[1], type, n) ? inst->args[0] : 0;
}

/* The shift in (base << n), if only its user needs it; or NULL. */
static const struct inst *match_shifted(const struct selector *s, ref r, int64_t base)
{
    const struct inst *shift = r ? match_sole(s, r, OP_SHL) : NULL;
    enum type type = s->insts[s->root].type;
    return shift && shift->type == type && is_const(s, shift->args[0], type, base) ? shift : NULL;
}

/* bzhi does not take its count modulo the width. */
static void keep_low_bits(struct selector *s, ref x, const struct inst *shift)
{
    value_id count = temporary(s);
    put_imm(s, X_AND_IMM, 4, count, in_register(count_of(s, shift)), type_width(shift->type) - 1);
    put_on(s, X_BZHI, count, x);
}

/* x & (x - 1), x & -x, x & ((1 << n) - 1), x & ~(-1 << n) and x & ~y. */
static bool select_and(struct selector *s, ref x, ref mask)
{
    ref decremented = match_with_constant(s, mask, OP_ADD, -1);
    ref inverted = match_with_constant(s, mask, OP_XOR, -1);
    const struct inst *negation = match_sole(s, mask, OP_NEG);
    const struct inst *shift =
        inverted ? match_shifted(s, inverted, -1) : match_shifted(s, decremented, 1);
    if (decremented == x)
        put_on(s, X_BLSR, 0, x);
    else if (negation && negation->args[0] == x)
        put_on(s, X_BLSI, 0, x);
    else if (shift)
        keep_low_bits(s, x, shift);
    else if (inverted)
        put_on(s, X_ANDN, value_of(s, inverted), x);
    else
        return false;
    return true;
}

bool ph_amd64_select_bits(struct selector *s, const struct inst *inst)
{
    ref left = inst->args[0], right = inst->args[1];
    if (inst->op != OP_AND)
        return select_shift(s, inst);
    return s->insts[right].op != OP_CONST &&
           (select_and(s, left, right) || select_and(s, right, left));
}
