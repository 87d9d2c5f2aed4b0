/* Which bits of a value can be set, and which of them matter to a reader.
 *
 * Both questions are answered on demand, from a fixed number of definitions. */
#include "ir/fold/rules.h"
#include "ir/vector.h"

enum { MAX_DEPTH = 4, MAX_PHI_OPERANDS = 6 };

/* Every bit up to the highest of `bits`, and `more` above that. */
static uint64_t fill_below(uint64_t bits, unsigned more)
{
    return bits ? low_bits(highest_bit(bits) + 1 + more) : 0;
}

static uint64_t possible(const struct func *f, ref r, unsigned depth);

static uint64_t possible_after_shift(const struct func *f, const struct inst *inst, unsigned depth)
{
    uint64_t bits = possible(f, inst->args[0], depth) & type_mask(inst->type), count;
    if (inst->op == OP_SAR && bits & sign_bit(inst->type))
        return UINT64_MAX;
    if (!has_const(f, inst, inst->op, &count))
        return inst->op == OP_SHL ? UINT64_MAX : fill_below(bits, 0);
    count &= type_width(inst->type) - 1;
    return inst->op == OP_SHL ? bits << count : bits >> count;
}

/* Unless it wraps, a sum or a product is negative only if one of its `operands` is. */
static uint64_t keep_sign(const struct inst *inst, uint64_t operands, uint64_t bits)
{
    bool is_positive = inst->sub & NO_SIGNED_WRAP && !(operands & sign_bit(inst->type));
    return is_positive ? bits & ~sign_bit(inst->type) : bits;
}

static uint64_t possible_after_arithmetic(const struct func *f, const struct inst *inst,
                                          unsigned depth)
{
    uint64_t mask = type_mask(inst->type), b = possible(f, inst->args[1], depth) & mask;
    if (b == mask && inst->op != OP_AND)
        return mask;
    uint64_t a = possible(f, inst->args[0], depth) & mask;
    switch (inst->op) {
    case OP_AND:
        return a & b;
    case OP_ADD:
        return a & b ? keep_sign(inst, a | b, fill_below(a | b, 1)) : a | b;
    case OP_MUL:
        return b ? keep_sign(inst, a | b, fill_below(a, highest_bit(b) + 1)) : 0;
    case OP_UDIV:
        return b && inst_at(f, inst->args[1])->op == OP_CONST ? fill_below(a, 0) >> highest_bit(b)
                                                              : mask;
    case OP_UREM:
        return inst_at(f, inst->args[1])->op == OP_CONST && b ? fill_below(b, 0) : mask;
    default:
        return a | b;
    }
}

static uint64_t possible_after_extension(const struct func *f, const struct inst *inst,
                                         unsigned depth)
{
    unsigned width = 8 * access_size(inst->sub);
    uint64_t bits = low_bits(width);
    if (inst->op == OP_EXT)
        bits &= possible(f, inst->args[0], depth);
    return is_signed(inst->sub) && bits >> (width - 1) ? bits | ~low_bits(width) : bits;
}

/* Whether a phi of two inputs starts at 0 or above, and counts upwards without wrapping. */
static NEVER_INLINE bool counts_upwards(const struct func *f, const struct inst *phi)
{
    for (unsigned i = 0; i < 2 && phi->count == 2; i++) {
        const struct inst *next = inst_at(f, f->pool.at[phi->first + i]);
        uint64_t step;
        if (no_wrap_at(next, phi->type) & NO_SIGNED_WRAP && has_const(f, next, OP_ADD, &step) &&
            inst_at(f, next->args[0]) == phi)
            return !((step | possible(f, f->pool.at[phi->first + !i], 1)) & sign_bit(phi->type));
    }
    return false;
}

static uint64_t possible_in_phi(const struct func *f, const struct inst *phi, unsigned depth)
{
    if (phi->count > MAX_PHI_OPERANDS)
        return UINT64_MAX;
    if (UNLIKELY(f->has_extended_arithmetic) && depth > 0 && counts_upwards(f, phi))
        return sign_bit(phi->type) - 1;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < phi->count && (uint32_t)bits != UINT32_MAX; i++)
        bits |= possible(f, f->pool.at[phi->first + i], MIN(depth, 1));
    return (uint32_t)bits == UINT32_MAX ? UINT64_MAX : bits;
}

/* It is one of its operands, and a minimum is no more than either. */
static uint64_t possible_in_extreme(const struct func *f, const struct inst *inst, unsigned depth)
{
    uint64_t mask = type_mask(inst->type), sign = sign_bit(inst->type);
    uint64_t a = possible(f, inst->args[0], depth) & mask;
    uint64_t b = possible(f, inst->args[1], depth) & mask;
    if (inst->op == OP_UMIN || (inst->op == OP_MIN && !((a | b) & sign)))
        return (a | b) & fill_below(MIN(a, b), 0);
    return inst->op == OP_MAX && !(a & b & sign) ? (a | b) & ~sign : a | b;
}

/* For a word, the high half of the answer means nothing. */
static uint64_t possible(const struct func *f, ref r, unsigned depth)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_CONST)
        return inst->bits;
    if (depth-- == 0)
        return UINT64_MAX;
    switch (inst->op) {
    case OP_CMP:
    case OP_OVERFLOW:
    case OP_VANY:
    case OP_VALL:
        return 1;
    case OP_VBITMASK:
        return low_bits(num_lanes(inst->from));
    case OP_VEXTRACT:
    case OP_VREDUCE:
        return inst->sub == SIGN_SIGNED ? UINT64_MAX : type_mask(inst->from);
    case OP_CLZ:
    case OP_CTZ:
    case OP_POPCNT:
        return fill_below(type_width(inst->type), 0);
    case OP_MIN:
    case OP_MAX:
    case OP_UMIN:
    case OP_UMAX:
        return possible_in_extreme(f, inst, depth);
    case OP_LOAD:
    case OP_EXT:
        return possible_after_extension(f, inst, depth);
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        return possible_after_shift(f, inst, depth);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_ADD:
    case OP_MUL:
    case OP_UDIV:
    case OP_UREM:
        return possible_after_arithmetic(f, inst, depth);
    case OP_SELECT:
        return possible(f, inst->args[1], depth) | possible(f, inst->args[2], depth);
    case OP_PHI:
        return possible_in_phi(f, inst, depth);
    default:
        return UINT64_MAX;
    }
}

uint64_t ph_possible_bits(const struct func *f, ref r, enum type type)
{
    return possible(f, r, MAX_DEPTH) & type_mask(type);
}

/* The operand of `inst` that agrees with it in the bits of `mask`, or 0. */
static ref operand_that_agrees(const struct func *f, const struct inst *inst, unsigned type,
                               uint64_t mask)
{
    uint64_t bits;
    switch (inst->op) {
    case OP_EXT:
        if (type == TYPE_L && inst_at(f, inst->args[0])->type != TYPE_L)
            return 0;
        return mask >> 8 * access_size(inst->sub) ? 0 : inst->args[0];
    case OP_AND:
        return has_const(f, inst, OP_AND, &bits) && !(mask & ~bits) ? inst->args[0] : 0;
    case OP_OR:
        if (!(possible(f, inst->args[1], 2) & mask))
            return inst->args[0];
        return possible(f, inst->args[0], 2) & mask ? 0 : inst->args[1];
    default:
        return 0;
    }
}

ref ph_ignore_bits(const struct func *f, ref r, enum type type, uint64_t mask)
{
    for (unsigned step = 0; step < MAX_DEPTH; step++) {
        ref simpler = operand_that_agrees(f, inst_at(f, r), type, mask & type_mask(type));
        if (!simpler)
            break;
        r = simpler;
    }
    return r;
}
