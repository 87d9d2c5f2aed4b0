/* AArch64's shifted and extended operands and its bit-field moves, which fold the same operations.
 */
#include "target/arm64/select.h"

/* The operands of the instruction being added, which have room. */
struct operand_list {
    struct insn *insn;
    phial_ra_operand *at;
    unsigned count, fields;
};

static inline void list_operand(struct operand_list *list, enum field field, uint32_t value,
                                phial_ra_role role)
{
    if (value == ZERO_VALUE) {
        list->insn->regs[field] = ZR;
    } else if (value) {
        list->fields |= FIELDS(list->count, field);
        list->at[list->count++] = phial_ra_make_operand(value, role, PHIAL_RA_REG, 0);
    }
}

struct insn *ph_arm64_put(struct selector *s, enum row_name op, unsigned size, uint32_t d,
                          uint32_t n, uint32_t m, uint32_t a)
{
    VEC_RESERVE(s->arena, s->operands, NUM_FIELDS);
    struct operand_list list = {ph_begin_insn(s, make_insn(op, size)),
                                s->operands.at + s->operands.count, 0, 0};
    bool defines = ph_arm64_rows[op].operands[0] & IS_DEFINED;
    list_operand(&list, FIELD_MAIN, d, defines ? PHIAL_RA_DEF : PHIAL_RA_USE);
    list_operand(&list, FIELD_BASE, n, PHIAL_RA_USE);
    list_operand(&list, FIELD_INDEX, m, PHIAL_RA_USE);
    list_operand(&list, FIELD_EXTRA, a, PHIAL_RA_USE);
    list.insn->fields = (uint16_t)list.fields;
    last_added(s)->num_operands = (uint16_t)list.count;
    s->operands.count += list.count;
    return list.insn;
}

/* ---- Bit fields ----------------------------------------------------------------------------- */

/* The `width` bits of `source` from bit `from`, extended, and shifted left by `to`. */
struct bit_field {
    ref source;
    unsigned from, width, to;
    bool is_signed;
};

static bool describe_field(const struct selector *s, const struct inst *inst,
                           struct bit_field *field)
{
    unsigned bits = 8 * type_size(inst->type);
    int64_t n;
    if (inst->op == OP_EXT) {
        *field =
            (struct bit_field){inst->args[0], 0, 8 * access_size(inst->sub), 0, inst->sub % 2 == 0};
        return true;
    }
    bool is_shift = inst->op == OP_SHL || inst->op == OP_SHR || inst->op == OP_SAR;
    if (!(is_shift || inst->op == OP_AND || inst->op == OP_MUL) || is_float(inst->type) ||
        !match_const(s, inst->args[1], inst->type, &n))
        return false;
    uint64_t mask = (uint64_t)n & low_bits(bits);
    if (inst->op == OP_AND) {
        *field = (struct bit_field){inst->args[0], 0, highest_bit(mask | 1) + 1, 0, false};
        return mask == low_bits(field->width);
    }
    if (inst->op == OP_MUL && !is_power_of_two(mask))
        return false;
    unsigned count = is_shift ? (unsigned)n & (bits - 1) : lowest_bit(mask);
    bool is_left = inst->op == OP_SHL || inst->op == OP_MUL;
    *field = (struct bit_field){inst->args[0], is_left ? 0 : count, bits - count,
                                is_left ? count : 0, inst->op == OP_SAR};
    return true;
}

/* Makes `*outer`, whose result has `bits`, start from its source's own source, if that is worth it
 * and the two are still one field. */
static bool deepen_field(const struct selector *s, struct bit_field *outer, unsigned bits)
{
    const struct inst *inst = &s->insts[outer->source];
    struct bit_field inner;
    if (!describe_field(s, inst, &inner) || !match_cheap(s, outer->source, inst->op, inst->type))
        return false;
    unsigned outer_end = outer->from + outer->width, inner_end = inner.to + inner.width;
    unsigned start = MAX(outer->from, inner.to), end = MIN(outer_end, inner_end);
    struct bit_field both = {inner.source, inner.from + start - inner.to, end - start,
                             outer->to + start - outer->from,
                             outer_end > inner_end ? inner.is_signed : outer->is_signed};
    /* Copies of the inner sign must go on to the top. */
    bool cuts_sign = both.is_signed && !outer->is_signed && outer->to + outer->width < bits;
    /* A word that is made on all 64 bits would get its sign in the high half. */
    bool soils_word = both.is_signed && both.from + both.width > bits;
    if (start >= end || (both.from && both.to) || cuts_sign || soils_word)
        return false;
    *outer = both;
    return true;
}

bool ph_arm64_select_field(struct selector *s, const struct inst *inst)
{
    enum { MAX_DEPTH = 2 };
    struct bit_field field;
    if (!describe_field(s, inst, &field))
        return false;
    unsigned bits = 8 * type_size(inst->type);
    for (unsigned i = 0; i < MAX_DEPTH && deepen_field(s, &field, bits); i++)
        continue;

    /* What fits a word is done on words, which clears the high half for nothing. */
    if (!field.is_signed)
        bits = field.from + field.to + field.width <= 32 ? 32 : 64;
    uint32_t source = value_of(s, field.source);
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
    if (field->from == 0 && field->to + field->width == bits)
        return MOD_LSL;
    if (field->to == 0 && field->from + field->width == bits)
        return field->is_signed ? MOD_ASR : MOD_LSR;
    if (field->from || field->to > MAX_EXTENDED_SHIFT ||
        (field->width != 8 && field->width != 16 && field->width != 32))
        return NONE;
    return (field->is_signed ? MOD_SXTB : MOD_UXTB) + lowest_bit(field->width / 8);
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
    unsigned bits = 8 * type_size(type);
    struct bit_field field;
    int64_t n;
    if (inst->op == OP_ROTR && allowed >> MOD_ROR & 1 && match_cheap(s, r, OP_ROTR, type) &&
        match_const(s, inst->args[1], TYPE_W, &n))
        return (struct modified){inst->args[0], MOD_ROR, (uint8_t)(n & (bits - 1))};
    if (!describe_field(s, inst, &field) || !match_cheap(s, r, inst->op, type))
        return modified;
    if (take_field(&modified, &field, bits, allowed) && allowed & EXTENSIONS &&
        deepen_field(s, &field, bits))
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

struct insn *ph_arm64_put_modified(struct selector *s, enum row_name op, enum type type, uint32_t d,
                                   ref left, struct modified right)
{
    bool extends = right.modifier >= MOD_UXTB;
    uint32_t n = !left ? ZERO_VALUE : extends ? value_of(s, left) : value_or_zero(s, left, type);
    uint32_t m = value_of(s, right.source);
    struct insn *insn = put(s, extends ? op + TO_EXTENDED : op, type_size(type), d, n, m);
    insn->imm = right.modifier;
    insn->shift = right.amount;
    return insn;
}
