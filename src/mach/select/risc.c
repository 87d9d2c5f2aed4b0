/* Patterns for the targets that reach memory only by loads and stores. */
#include "mach/select/risc.h"

/* A load can extend by reading less, or if the two extensions agree. */
const struct inst *ph_match_converting_load(const struct selector *s, const struct inst *inst,
                                            enum access *access)
{
    const struct inst *load = match_load(s, inst->args[0]);
    if (!load)
        return NULL;
    *access = inst->op == OP_EXT ? (enum access)inst->sub : access_of_type(inst->type);
    if (access_size(load->sub) >= access_size(*access))
        return may_read_as(s, load, access_size(*access)) ? load : NULL;
    *access = load->sub;
    return inst->op == OP_EXT && survives_extension(load->sub, inst->sub) ? load : NULL;
}

value_id ph_stored_value(struct selector *s, ref r, enum access access, bool *is_in_float)
{
    const struct inst *inst = &s->insts[r];
    unsigned size = access_size(access);
    if (inst->op == OP_CONST && !(inst->bits & low_bits(8 * size))) {
        *is_in_float = false;
        return ZERO_VALUE;
    }
    if ((inst->op == OP_EXT && access_size(inst->sub) >= size && !s->usage[r].value) ||
        (match_sole(s, r, OP_CAST) && size == type_size(inst->type)))
        r = inst->args[0];
    *is_in_float = class_of(s->insts[r].type) == CLASS_FLOAT;
    return value_of(s, r);
}

bool ph_describe_field(const struct selector *s, const struct inst *inst, struct bit_field *field)
{
    unsigned bits = type_width(inst->type);
    int64_t n;
    if (inst->op == OP_EXT) {
        *field = (struct bit_field){inst->args[0], 0, 8 * access_size(inst->sub), 0,
                                    is_signed(inst->sub)};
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

bool ph_deepen_field(const struct selector *s, struct bit_field *outer, unsigned bits)
{
    const struct inst *inst = &s->insts[outer->source];
    struct bit_field inner;
    if (!ph_describe_field(s, inst, &inner) || !match_cheap(s, outer->source, inst->op, inst->type))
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

struct comparison ph_describe_comparison(const struct selector *s, const struct inst *compare)
{
    struct comparison c = {compare->sub, compare->from, compare->args[0], compare->args[1]};
    if (s->insts[c.left].op == OP_CONST) {
        SWAP(ref, c.left, c.right);
        c.cond = swap_condition(c.cond);
    }
    if (is_const(s, c.right, c.type, 0)) {
        c.right = 0;
    } else if ((c.cond == COND_SGT || c.cond == COND_SLE) && is_const(s, c.right, c.type, -1)) {
        c.cond = c.cond == COND_SGT ? COND_SGE : COND_SLT;
        c.right = 0;
    }
    if (!c.right && (c.cond == COND_UGT || c.cond == COND_ULE))
        c.cond = c.cond == COND_UGT ? COND_NE : COND_EQ;
    return c;
}
