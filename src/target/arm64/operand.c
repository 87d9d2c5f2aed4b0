/* AArch64's shifted and extended operands and its bit-field moves, which fold the same
 * operations. */
#include "target/arm64/select.h"

struct insn *ph_arm64_put(struct selector *s, enum row_name op, unsigned size, value_id d,
                          value_id n, value_id m, value_id a)
{
    bool defines = ph_arm64_rows[op].operands[0] & IS_DEFINED;
    const value_id values[NUM_FIELDS] = {
        [FIELD_MAIN] = d, [FIELD_BASE] = n, [FIELD_INDEX] = m, [FIELD_EXTRA] = a};
    return add_on_regs(s, make_insn(op, size), ZR, defines, values);
}

/* ---- Bit fields ----------------------------------------------------------------------------- */

bool ph_arm64_select_field(struct selector *s, const struct inst *inst)
{
    enum { MAX_DEPTH = 2 };
    struct bit_field field;
    if (!ph_describe_field(s, inst, &field))
        return false;
    unsigned bits = type_width(inst->type);
    for (unsigned i = 0; i < MAX_DEPTH && ph_deepen_field(s, &field, bits); i++)
        continue;

    /* What fits a word is done on words, which clears the high half for nothing. */
    if (!field.is_signed)
        bits = field.from + field.to + field.width <= 32 ? 32 : 64;
    value_id source = value_of(s, field.source);
    enum row_name op;
    if (field.width == bits) {
        put(s, A_MOV, bits / 8, result_of(s), 0, source);
        return true;
    }
    if (field.to)
        op = field.to + field.width == bits ? A_LSL_IMM : field.is_signed ? A_SBFIZ : A_UBFIZ;
    else if (field.from + field.width == bits)
        op = field.is_signed ? A_ASR_IMM : A_LSR_IMM;
    else if (field.is_signed)
        op = field.from == 0 && field.width == 32 ? A_SXTW : A_SBFX;
    else
        op = A_UBFX;
    struct insn *insn = put(s, op, bits / 8, result_of(s), source, 0);
    insn->shift = (uint8_t)(field.from + field.to);
    insn->imm = field.width;
    return true;
}

/* ---- Modified operands ---------------------------------------------------------------------- */

/* The modifier that does just what `field` does, to a result of `bits`; or NONE. */
static unsigned modifier_of(const struct bit_field *field, unsigned bits)
{
    enum { MAX_EXTENDED_SHIFT = 4 };
    /* By the width in bytes: with zeros, and with the sign. */
    static const uint8_t extensions[][2] = {
        [1] = {MOD_UXTB, MOD_SXTB}, [2] = {MOD_UXTH, MOD_SXTH}, [4] = {MOD_UXTW, MOD_SXTW}};
    if (field->from == 0 && field->to + field->width == bits)
        return MOD_LSL;
    if (field->to == 0 && field->from + field->width == bits)
        return field->is_signed ? MOD_ASR : MOD_LSR;
    if (field->from || field->to > MAX_EXTENDED_SHIFT ||
        (field->width != 8 && field->width != 16 && field->width != 32))
        return NONE;
    return extensions[field->width / 8][field->is_signed];
}

static bool take_field(struct modified *modified, const struct bit_field *field, unsigned bits,
                       unsigned allowed)
{
    unsigned modifier = modifier_of(field, bits);
    if (modifier == NONE || !(allowed >> modifier & 1))
        return false;
    *modified =
        (struct modified){field->source, (uint8_t)modifier, (uint8_t)(field->from + field->to)};
    return true;
}

struct modified ph_arm64_match_modified(const struct selector *s, ref r, enum type type,
                                        unsigned allowed)
{
    const struct inst *inst = &s->insts[r];
    struct modified modified = {r, MOD_LSL, 0};
    unsigned bits = type_width(type);
    struct bit_field field;
    int64_t n;
    if (inst->op == OP_ROTR && allowed >> MOD_ROR & 1 && match_cheap(s, r, OP_ROTR, type) &&
        match_const(s, inst->args[1], TYPE_W, &n))
        return (struct modified){inst->args[0], MOD_ROR, (uint8_t)(n & (bits - 1))};
    if (!ph_describe_field(s, inst, &field) || !match_cheap(s, r, inst->op, type))
        return modified;
    if (take_field(&modified, &field, bits, allowed) && allowed & EXTENSIONS &&
        ph_deepen_field(s, &field, bits))
        take_field(&modified, &field, bits, allowed);
    return modified;
}

bool ph_arm64_match_either(const struct selector *s, ref *left, ref right, enum type type,
                           unsigned allowed, struct modified *modified)
{
    *modified = ph_arm64_match_modified(s, right, type, allowed);
    if (modified->source != right && s->usage[right].count == 1)
        return false;
    struct modified other = ph_arm64_match_modified(s, *left, type, allowed);
    if (other.source == *left || (modified->source != right && s->usage[*left].count > 1))
        return false;
    *modified = other;
    *left = right;
    return true;
}

struct insn *ph_arm64_put_modified(struct selector *s, enum row_name op, enum type type, value_id d,
                                   ref left, struct modified right)
{
    bool extends = is_extension(right.modifier);
    value_id n = !left ? ZERO_VALUE : extends ? value_of(s, left) : value_or_zero(s, left, type);
    value_id m = value_of(s, right.source);
    struct insn *insn = put(s, extends ? variants_of(op)->extended : op, type_size(type), d, n, m);
    insn->imm = right.modifier;
    insn->shift = right.amount;
    return insn;
}
