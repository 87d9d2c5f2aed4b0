/* Folding rules for integer arithmetic, logic and shifts.
 *
 * An operand of a word may be a long. Its sums, products and logic are the same in the low half,
 * so the rules look into those freely; its shifts are not, so those must have the same type. */
#include "ir/fold/rules.h"

/* Far less than any relocation can hold. */
enum { MAX_SYMBOL_OFFSET = 1 << 24 };

static ref constant(struct folding *s, uint64_t bits)
{
    return ph_const(s->f, s->inst.type, bits);
}

/* Whether `inst` shifts at `type` by a constant, which goes to `*count`. */
static bool is_shift(const struct func *f, const struct inst *inst, enum op op, unsigned type,
                     uint64_t *count)
{
    if (inst->type != type || !has_const(f, inst, op, count))
        return false;
    *count &= type_width(type) - 1;
    return true;
}

static ref ignore_bits(const struct folding *s, ref x, uint64_t mask)
{
    ref simpler = ph_ignore_bits(s->f, x, s->inst.type, mask);
    return simpler != x && s->inst.type == TYPE_L && must_hold(s->f, simpler, s->before) ? x
                                                                                         : simpler;
}

/* The flags that hold if the constant `c` is negated, or taken as a power of two. */
static unsigned no_wrap_with(const struct folding *s, uint64_t c)
{
    return s->inst.sub && c != sign_bit(s->inst.type) ? s->inst.sub : 0;
}

static ref fold_add_const(struct folding *s, const struct inst *a, uint64_t c)
{
    uint64_t inner;
    if (has_const(s->f, a, OP_ADD, &inner)) {
        unsigned no_wrap = s->inst.sub & no_wrap_at(a, s->inst.type);
        return rewrite_exactly(s, OP_ADD, a->args[0], inner + c,
                               no_wrap ? ph_no_wrap_of_sum(no_wrap, s->inst.type, inner, c) : 0);
    }
    if (a->op == OP_SYMBOL && s->inst.type == TYPE_L &&
        a->bits + c + MAX_SYMBOL_OFFSET < 2 * (uint64_t)MAX_SYMBOL_OFFSET)
        return ph_symbol(s->f, a->symbol, a->sub, (int64_t)(a->bits + c));
    if (a->op == OP_SUB && inst_at(s->f, a->args[0])->op == OP_CONST) {
        ref subtracted = a->args[1];
        return rewrite(s, OP_SUB, constant(s, inst_at(s->f, a->args[0])->bits + c), subtracted);
    }
    return KEEP;
}

static ref fold_mul_const(struct folding *s, const struct inst *a, uint64_t c)
{
    uint64_t inner;

    if (is_power_of_two(c))
        return rewrite_exactly(s, OP_SHL, s->inst.args[0], lowest_bit(c), no_wrap_with(s, c));
    uint64_t negated = (0 - c) & type_mask(s->inst.type);
    if (is_power_of_two(negated))
        return rewrite(
            s, OP_NEG,
            build_with_const(builder_of(s), OP_MUL, s->inst.type, s->inst.args[0], negated), 0);
    if (has_const(s->f, a, OP_MUL, &inner))
        return rewrite_with_const(s, OP_MUL, a->args[0], inner * c);
    if (is_shift(s->f, a, OP_SHL, s->inst.type, &inner))
        return rewrite_with_const(s, OP_MUL, a->args[0], c << inner);
    return KEEP;
}

static ref fold_division_by_const(struct folding *s, uint64_t c)
{
    unsigned op = s->inst.op, type = s->inst.type;
    ref x = s->inst.args[0];
    bool quotient = op == OP_DIV || op == OP_UDIV;
    if (c == 1)
        return quotient ? x : constant(s, 0);
    if (op == OP_DIV || op == OP_REM) {
        if (c == 0 || (c | ph_possible_bits(s->f, x, type)) & sign_bit(type))
            return KEEP;
        return rewrite(s, quotient ? OP_UDIV : OP_UREM, x, s->inst.args[1]);
    }
    if (!is_power_of_two(c))
        return KEEP;
    return quotient ? rewrite_with_const(s, OP_SHR, x, lowest_bit(c))
                    : rewrite_with_const(s, OP_AND, x, c - 1);
}

static ref fold_and_const(struct folding *s, const struct inst *a, uint64_t c)
{
    unsigned type = s->inst.type;
    ref x = s->inst.args[0];
    uint64_t possible = ph_possible_bits(s->f, x, type), inner;
    if (!(possible & ~c))
        return x;
    if (!(possible & c))
        return constant(s, 0);
    if (has_const(s->f, a, OP_AND, &inner))
        return rewrite_with_const(s, OP_AND, a->args[0], inner & c);
    if (c == UINT32_MAX)
        return rewrite_as_extension(s, ACCESS_UW, x);
    ref simpler = ignore_bits(s, x, c);
    return simpler == x ? KEEP : rewrite(s, OP_AND, simpler, s->inst.args[1]);
}

static ref fold_left_shift(struct folding *s, const struct inst *a, unsigned count)
{
    unsigned type = s->inst.type;
    uint64_t inner;
    /* A longer shift is no index's scale, and may be half of a rotation, as in hashes. */
    if (count <= 3 && has_const(s->f, a, OP_MUL, &inner))
        return rewrite_with_const(s, OP_MUL, a->args[0], inner << count);
    if ((is_shift(s->f, a, OP_SHR, type, &inner) || is_shift(s->f, a, OP_SAR, type, &inner)) &&
        inner == count)
        return rewrite_with_const(s, OP_AND, a->args[0], UINT64_MAX << count);
    return KEEP;
}

static ref fold_right_shift(struct folding *s, const struct inst *a, unsigned count)
{
    unsigned type = s->inst.type, kept = type_width(type) - count;
    ref x = s->inst.args[0];
    uint64_t inner, possible = ph_possible_bits(s->f, x, type);
    if (!(possible >> count))
        return constant(s, 0);
    if (s->inst.op == OP_SAR && !(possible & sign_bit(type)))
        return rewrite(s, OP_SHR, x, s->inst.args[1]);
    if (is_shift(s->f, a, OP_SHL, type, &inner) && inner == count) {
        if (s->inst.op == OP_SHR)
            return rewrite_with_const(s, OP_AND, a->args[0], low_bits(kept));
        if (kept >= 8 && is_power_of_two(kept))
            return rewrite_as_extension(s, as_signed(widest_access(kept / 8)), a->args[0]);
    }
    ref simpler = ignore_bits(s, x, UINT64_MAX << count);
    return simpler == x ? KEEP : rewrite(s, s->inst.op, simpler, s->inst.args[1]);
}

static ref fold_shift(struct folding *s)
{
    struct func *f = s->f;
    unsigned op = s->inst.op, type = s->inst.type, width = type_width(type);
    uint64_t count, inner;
    if (!has_const(f, &s->inst, op, &count)) {
        s->inst.args[1] = ph_ignore_bits(f, s->inst.args[1], TYPE_W, width - 1);
        return KEEP;
    }
    if (count >= width || inst_at(f, s->inst.args[1])->type != TYPE_W)
        return rewrite_with_const(s, op, s->inst.args[0], count % width);
    if (count == 0)
        return s->inst.args[0];

    const struct inst *a = look_into(s, s->inst.args[0]);
    if (is_shift(f, a, op, type, &inner)) {
        if (op == OP_ROTR || count + inner < width)
            return rewrite_with_const(s, op, a->args[0], count + inner);
        return op == OP_SAR ? rewrite_with_const(s, op, a->args[0], width - 1) : constant(s, 0);
    }
    if (op == OP_ROTR)
        return KEEP;
    return op == OP_SHL ? fold_left_shift(s, a, count) : fold_right_shift(s, a, count);
}

static ref fold_with_const(struct folding *s, uint64_t c)
{
    ref x = s->inst.args[0];
    const struct inst *a = look_into(s, x);
    uint64_t inner;
    switch (s->inst.op) {
    case OP_ADD:
        return c == 0 ? x : fold_add_const(s, a, c);
    case OP_SUB:
        return rewrite_exactly(s, OP_ADD, x, 0 - c, no_wrap_with(s, c) & NO_SIGNED_WRAP);
    case OP_MUL:
        return c == 1 ? x : c == 0 ? s->inst.args[1] : fold_mul_const(s, a, c);
    case OP_AND:
        return fold_and_const(s, a, c);
    case OP_OR:
        if (c == type_mask(s->inst.type))
            return s->inst.args[1];
        if (has_const(s->f, a, OP_OR, &inner))
            return rewrite_with_const(s, OP_OR, a->args[0], inner | c);
        if (has_const(s->f, a, OP_AND, &inner) && !(~(inner | c) & type_mask(s->inst.type)))
            return rewrite(s, OP_OR, a->args[0], s->inst.args[1]); /* as in setting a bit field */
        return c == 0 ? x : KEEP;
    case OP_XOR:
        if (has_const(s->f, a, OP_XOR, &inner))
            return rewrite_with_const(s, OP_XOR, a->args[0], inner ^ c);
        return c == 0 ? x : KEEP;
    case OP_MULH:
    case OP_UMULH:
        return KEEP;
    default:
        return fold_division_by_const(s, c);
    }
}

static ALWAYS_INLINE const struct inst *look_into_sum(const struct folding *s, ref operand)
{
    unsigned op = inst_at(s->f, operand)->op;
    return op == OP_ADD || op == OP_SUB || op == OP_NEG ? look_into(s, operand)
                                                        : inst_at(s->f, operand);
}

static ref fold_sum(struct folding *s, ref x, ref y)
{
    const struct inst *a = look_into_sum(s, x), *b = look_into_sum(s, y);
    if (b->op == OP_NEG)
        return rewrite(s, OP_SUB, x, b->args[0]);
    if (a->op == OP_NEG)
        return rewrite(s, OP_SUB, y, a->args[0]);
    if (a->op == OP_SUB && a->args[1] == y)
        return a->args[0];
    if (b->op == OP_SUB && b->args[1] == x)
        return b->args[0];
    return KEEP;
}

static ref fold_difference(struct folding *s, ref x, ref y)
{
    const struct inst *a = look_into_sum(s, x), *b = look_into_sum(s, y);
    uint64_t inner;
    if (x == y)
        return constant(s, 0);
    if (b->op == OP_NEG)
        return rewrite(s, OP_ADD, x, b->args[0]);
    if (a->op == OP_CONST && a->bits == 0)
        return rewrite(s, OP_NEG, y, 0);
    if (a->op == OP_CONST && has_const(s->f, b, OP_ADD, &inner)) {
        ref subtracted = b->args[0];
        return rewrite(s, OP_SUB, constant(s, a->bits - inner), subtracted);
    }
    if (a->op == OP_ADD && (a->args[0] == y || a->args[1] == y))
        return a->args[a->args[0] == y];
    if (b->op == OP_SUB && b->args[0] == x)
        return b->args[1];
    return KEEP;
}

ref ph_fold_integer(struct folding *s)
{
    struct func *f = s->f;
    unsigned op = s->inst.op;
    ref *args = s->inst.args;
    if (s->inst.type == TYPE_W) {
        args[0] = as_word(f, args[0]);
        args[1] = as_word(f, args[1]);
    }
    if (op_is(op, SHIFTS))
        return fold_shift(s);
    if (inst_at(f, args[0])->op == OP_CONST && op_is(op, COMMUTES))
        SWAP(ref, args[0], args[1]);
    if (inst_at(f, args[1])->op == OP_CONST)
        return fold_with_const(s, inst_at(f, args[1])->bits & type_mask(s->inst.type));

    switch (op) {
    case OP_ADD:
        return fold_sum(s, args[0], args[1]);
    case OP_SUB:
        return fold_difference(s, args[0], args[1]);
    case OP_AND:
    case OP_OR:
        return args[0] == args[1] ? args[0] : KEEP;
    case OP_XOR:
        return args[0] == args[1] ? constant(s, 0) : KEEP;
    default:
        return KEEP;
    }
}

/* An extension of something that extends too. Readers of a word take a long as well, so a load or
 * a comparison can be widened where it stands. */
static ref fold_double_extension(struct folding *s, ref x)
{
    struct inst *a = inst_at(s->f, x);
    unsigned access = s->inst.sub, type = s->inst.type;
    if (a->op == OP_LOAD && a->type == TYPE_W && access_size(a->sub) == 4 && is_word_access(access))
        a->sub = access;
    if (a->op == OP_LOAD && a->sub == ACCESS_SB && access == ACCESS_UB)
        return ph_load_again(s->f, x, type, access, 0);
    if (a->op != OP_CMP && !survives_extension(a->sub, access))
        return KEEP;
    if (a->op == OP_EXT && is_narrower(a->type, type))
        return rewrite_as_extension(s, a->sub, a->args[0]);
    a->type = wider_type(a->type, type);
    return x;
}

/* Whether the word `x` plus `n` stays within what `access` extends. */
static bool cannot_wrap(const struct func *f, ref x, int64_t n, unsigned access)
{
    int64_t low = 0, high = (int64_t)ph_possible_bits(f, x, TYPE_W);
    uint64_t count;
    if (access == ACCESS_UW)
        return n >= 0 && high + n <= UINT32_MAX;
    if (inst_at(f, x)->type == TYPE_W && has_const(f, inst_at(f, x), OP_SAR, &count) &&
        high > INT32_MAX) {
        high = INT32_MAX >> count % 32;
        low = -high - 1;
    }
    return high <= INT32_MAX && low + n >= INT32_MIN && high + n <= INT32_MAX;
}

/* In `a[(x >> 8) + 1]`, the number can go on into the offset of the access. */
static ref extend_before_adding(struct folding *s, const struct inst *sum)
{
    uint64_t bits;
    if (!has_const(s->f, sum, OP_ADD, &bits) ||
        !cannot_wrap(s->f, sum->args[0], (int32_t)bits, s->inst.sub))
        return KEEP;
    ref extended = build_extend(builder_of(s), TYPE_L, s->inst.sub, sum->args[0]);
    return build_with_const(builder_of(s), OP_ADD, TYPE_L, extended, (uint64_t)(int32_t)bits);
}

ref ph_fold_extension(struct folding *s)
{
    struct func *f = s->f;
    unsigned access = s->inst.sub, type = s->inst.type, width = 8 * access_size(access);
    ref x = s->inst.args[0];
    assert(width >= 8 && width <= 32);
    if (type == TYPE_W && width == 32)
        return x;
    unsigned op = inst_at(f, x)->op;
    ref result = op == OP_LOAD || op == OP_EXT || op == OP_CMP ? fold_double_extension(s, x) : KEEP;
    if (op == OP_ADD && width == 32)
        result = extend_before_adding(s, inst_at(f, x));
    if (UNLIKELY(f->has_extended_arithmetic) && result == KEEP)
        result = ph_extend_operand(s);
    if (result != KEEP)
        return result;

    unsigned read_at = narrower_type(type, inst_at(f, x)->type);
    uint64_t possible = ph_possible_bits(f, x, read_at);
    if (!(possible & bit(width - 1)))
        s->inst.sub = access = as_unsigned(access);
    if (!is_signed(access) && !(possible >> width))
        return read_at == type ? x : width < 32 ? rewrite_as_extension(s, ACCESS_UW, x) : KEEP;
    ref simpler = ph_ignore_bits(f, x, TYPE_W, low_bits(width));
    return simpler == x ? KEEP : rewrite_as_extension(s, access, simpler);
}
