/* Division and remainder by constants, as multiplications and shifts.
 *
 * Ensures: no integer is divided by a constant other than 0, or -1 if signed, which may trap.
 * Method:  Granlund and Montgomery (1994). With m = 2^p / d rounded up, x * m >> p is the quotient
 *          for every x of n bits if m * d - 2^p is at most 2^(p - n). The least such p is taken. */
#include "base/bits.h"
#include "ir/fold/fold.h"
#include "ir/values.h"
#include "opt/passes.h"

struct magic {
    uint64_t factor; /* its low 64 bits */
    bool overflows;  /* it has a 65th */
    unsigned shift;  /* p */
};

/* Where the instructions go, and their type. */
struct site {
    struct builder at;
    enum type type;
};

/* `divisor` is not a power of two. */
static struct magic find_magic(uint64_t divisor, unsigned num_bits, unsigned least_shift)
{
    uint64_t quotient = 0, remainder = 1;
    for (unsigned shift = 1;; shift++) {
        bool overflows = quotient >> 63, carry = remainder >= divisor - remainder;
        quotient = 2 * quotient + carry;
        remainder = 2 * remainder - (carry ? divisor : 0);
        if (shift >= MAX(least_shift, num_bits) &&
            (shift - num_bits >= 64 || divisor - remainder <= bit(shift - num_bits)))
            return (struct magic){quotient + 1, overflows, shift};
    }
}

static ref apply(struct site site, enum op op, ref a, ref b)
{
    return build_binary(site.at, op, site.type, a, b);
}

static ref apply_number(struct site site, enum op op, ref a, uint64_t n)
{
    return build_with_const(site.at, op, site.type, a, n);
}

static ref extend(struct site site, enum access access, ref word)
{
    return build_extend(site.at, TYPE_L, access, word);
}

/* `x` has at most `num_bits` bits. */
static ref divide_unsigned(struct site site, ref x, uint64_t divisor, unsigned num_bits)
{
    if (is_power_of_two(divisor))
        return apply_number(site, OP_SHR, x, lowest_bit(divisor));
    if (site.type == TYPE_W)
        x = extend(site, ACCESS_UW, x);
    site.type = TYPE_L;
    struct magic magic = find_magic(divisor, num_bits, 0);
    if (num_bits <= 32 && magic.factor <= UINT32_MAX && magic.shift < 64)
        return apply_number(site, OP_SHR, apply_number(site, OP_MUL, x, magic.factor), magic.shift);

    magic = find_magic(divisor, num_bits, 64);
    ref high = apply_number(site, OP_UMULH, x, magic.factor);
    if (!magic.overflows)
        return apply_number(site, OP_SHR, high, magic.shift - 64);
    /* x + high may not fit, so it is halved on the way. */
    ref half = apply_number(site, OP_SHR, apply(site, OP_SUB, x, high), 1);
    return apply_number(site, OP_SHR, apply(site, OP_ADD, half, high), magic.shift - 65);
}

/* `divisor` is above 1, and at most the magnitude of the type's least value. */
static ref divide_signed(struct site site, ref x, uint64_t divisor)
{
    unsigned width = type_width(site.type);
    ref sign = apply_number(site, OP_SAR, x, width - 1), floor;
    if (is_power_of_two(divisor)) {
        unsigned shift = lowest_bit(divisor);
        ref bias = apply_number(site, OP_SHR, shift == 1 ? x : sign, width - shift);
        return apply_number(site, OP_SAR, apply(site, OP_ADD, x, bias), shift);
    }
    struct site wide = {site.at, TYPE_L};
    if (site.type == TYPE_W) {
        struct magic magic = find_magic(divisor, 31, 0);
        ref product = apply_number(wide, OP_MUL, extend(site, ACCESS_SW, x), magic.factor);
        floor = apply_number(wide, OP_SAR, product, magic.shift);
    } else {
        struct magic magic = find_magic(divisor, 63, 64);
        ref high = apply_number(wide, OP_MULH, x, magic.factor);
        if (magic.factor >> 63)
            high = apply(wide, OP_ADD, high, x);
        floor = apply_number(wide, OP_SAR, high, magic.shift - 64);
    }
    return apply(site, OP_SUB, floor, sign);
}

/* What can stand for the division `r`, or 0. */
static ref expand(struct func *f, ref r)
{
    const struct inst inst = *inst_at(f, r);
    struct site site = {folding_before(f, r), inst.type};
    uint64_t mask = type_mask(inst.type), divisor = inst_at(f, inst.args[1])->bits & mask;
    bool is_signed = inst.op == OP_DIV || inst.op == OP_REM;
    bool wants_remainder = inst.op == OP_REM || inst.op == OP_UREM;
    if (divisor == 0 || (is_signed && divisor == mask))
        return 0;
    bool negative = is_signed && divisor > mask / 2;
    if (negative)
        divisor = -divisor & mask;

    ref x = resolve(f, inst.args[0]), quotient;
    uint64_t bits = ph_possible_bits(f, x, inst.type) & mask;
    if (is_signed && bits > mask / 2 && divisor > 1)
        quotient = divide_signed(site, x, divisor);
    else if (wants_remainder && is_power_of_two(divisor))
        return apply_number(site, OP_AND, x, divisor - 1);
    else
        quotient = divide_unsigned(site, x, divisor, highest_bit(bits | 1) + 1);
    if (wants_remainder)
        return apply(site, OP_SUB, x, apply_number(site, OP_MUL, quotient, divisor));
    return negative ? build_unary(site.at, OP_NEG, inst.type, 0, 0, quotient) : quotient;
}

unsigned ph_expand_divisions(struct func *f, const struct pass_context *context)
{
    (void)context;
    bool changed = false;
    for (ref r = 1, end = f->insts.count; r < end; r++) {
        const struct inst *inst = inst_at(f, r);
        if (!is_integer_division(inst) || inst_at(f, inst->args[1])->op != OP_CONST)
            continue;
        ref value = expand(f, r);
        if (value) {
            become_copy(f, r, value);
            changed = true;
        }
    }
    return changed ? CLEANUP_SWEEP : 0;
}
