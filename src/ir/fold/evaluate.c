/* Computing with constants, exactly as the targets do at run time.
 *
 * What traps is left for run time, and so is what the targets answer differently: arithmetic that
 * makes a NaN, and conversions that are out of range. */
#include <float.h>

#include "ir/fold/rules.h"

static double float_value(uint64_t bits, unsigned type)
{
    if (type == TYPE_S) {
        uint32_t word = (uint32_t)bits;
        float single;
        memcpy(&single, &word, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static ref single_const(struct func *f, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ph_const(f, TYPE_S, bits);
}

/* A double holds more than twice the digits of a single, so for the four basic operations
 * rounding through it changes nothing (Figueroa, 1995). */
static ref float_const(struct func *f, unsigned type, double value)
{
    if (value != value)
        return 0;
    if (type == TYPE_S)
        return single_const(f, (float)value);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ph_const(f, TYPE_D, bits);
}

static uint64_t signed_at(uint64_t bits, unsigned type)
{
    return type == TYPE_W ? extend_bits(bits, ACCESS_SW) : bits;
}

static enum outcomes compare_floats(double a, double b)
{
    return a < b ? IF_LESS : a > b ? IF_GREATER : a == b ? IF_EQUAL : IF_UNORDERED;
}

static bool holds(unsigned condition, unsigned type, uint64_t a, uint64_t b)
{
    if (is_float(type))
        return holds_if(condition, compare_floats(float_value(a, type), float_value(b, type)));
    /* With their signs flipped, signed numbers are in the unsigned order. */
    uint64_t flip = ordering_of(condition) == ORDER_SIGNED ? sign_bit(type) : 0;
    a = (a & type_mask(type)) ^ flip;
    b = (b & type_mask(type)) ^ flip;
    return holds_if(condition, a < b ? IF_LESS : a > b ? IF_GREATER : IF_EQUAL);
}

static uint64_t high_of_longs(uint64_t a, uint64_t b)
{
    uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
}

/* `a` and `b` are zero-extended. */
static uint64_t high_product(unsigned type, bool is_signed, uint64_t a, uint64_t b)
{
    uint64_t high = type == TYPE_W ? a * b >> 32 : high_of_longs(a, b);
    if (is_signed)
        high -= (a & sign_bit(type) ? b : 0) + (b & sign_bit(type) ? a : 0);
    return high & type_mask(type);
}

bool ph_overflows(enum overflow overflow, enum type type, uint64_t a, uint64_t b)
{
    uint64_t mask = type_mask(type), sign = sign_bit(type);
    a &= mask;
    b &= mask;
    switch (overflow) {
    case OVERFLOW_SADD:
        return (a ^ (a + b)) & (b ^ (a + b)) & sign;
    case OVERFLOW_UADD:
        return a > mask - b;
    case OVERFLOW_SSUB:
        return (a ^ b) & (a ^ (a - b)) & sign;
    case OVERFLOW_USUB:
        return a < b;
    case OVERFLOW_SMUL:
        return high_product(type, true, a, b) != (a * b & sign ? mask : 0);
    default:
        return high_product(type, false, a, b) != 0;
    }
}

static uint64_t reverse_bytes(uint64_t bits, unsigned size)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < size; i++)
        reversed = reversed << 8 | (bits >> 8 * i & 0xff);
    return reversed;
}

static ref evaluate_division(struct func *f, unsigned op, unsigned type, uint64_t a, uint64_t b)
{
    if (b == 0)
        return 0;
    if (op == OP_UDIV || op == OP_UREM)
        return ph_const(f, type, op == OP_UDIV ? a / b : a % b);
    if (a == sign_bit(type) && b == type_mask(type))
        return 0;
    int64_t x = (int64_t)signed_at(a, type), y = (int64_t)signed_at(b, type);
    return ph_const(f, type, (uint64_t)(op == OP_DIV ? x / y : x % y));
}

/* `a` and `b` are zero-extended. */
static uint64_t integer_result(unsigned op, unsigned type, uint64_t a, uint64_t b)
{
    unsigned width = type_width(type), count = b & (width - 1);
    switch (op) {
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_NEG:
        return 0 - a;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_SHL:
        return a << count;
    case OP_SHR:
        return a >> count;
    case OP_SAR:
        return ((a ^ sign_bit(type)) >> count) - (sign_bit(type) >> count);
    case OP_ROTR:
        return a >> count | a << (width - count) % width;
    case OP_BSWAP:
        return reverse_bytes(a, type_size(type));
    case OP_ROTL:
        return a << count | a >> (width - count) % width;
    case OP_CLZ:
        return a ? width - 1 - highest_bit(a) : width;
    case OP_CTZ:
        return a ? lowest_bit(a) : width;
    case OP_POPCNT:
        return count_bits(a);
    case OP_ABS:
        return a & sign_bit(type) ? 0 - a : a;
    case OP_MIN:
    case OP_MAX:
        return holds(COND_SLT, type, a, b) == (op == OP_MIN) ? a : b;
    case OP_UMIN:
    case OP_UMAX:
        return (a < b) == (op == OP_UMIN) ? a : b;
    default:
        assert(op == OP_MULH || op == OP_UMULH);
        return high_product(type, op == OP_MULH, a, b);
    }
}

/* Of a finite number above 0, correctly rounded: one digit at a time, with one to spare. A root is
 * never half way between two doubles. The library does without libm. */
static double square_root(double x)
{
    enum { FRACTION = 52, BIAS = 1023 };
    uint64_t bits, root = 0;
    memcpy(&bits, &x, sizeof bits);
    uint64_t biased = bits >> FRACTION;
    uint64_t rest = (bits & low_bits(FRACTION)) | (biased ? bit(FRACTION) : 0);
    unsigned shift = FRACTION - highest_bit(rest);
    uint64_t twice_exponent = MAX(biased, 1) + BIAS - shift;
    rest <<= shift + 1 + twice_exponent % 2;
    for (uint64_t digit = bit(FRACTION + 1); digit; digit >>= 1, rest <<= 1) {
        if (2 * root + digit <= rest) {
            rest -= 2 * root + digit;
            root += digit;
        }
    }
    return float_value(((twice_exponent / 2 - 1) << FRACTION) + (root + 1) / 2, TYPE_D);
}

/* To a whole number. A zero may lose its sign. */
static double rounded(unsigned op, double x)
{
    if (!(x > -0x1p52 && x < 0x1p52))
        return x;
    int64_t n = (int64_t)x;
    double rest = x - (double)n;
    if (op == OP_FLOOR)
        n -= rest < 0;
    else if (op == OP_CEIL)
        n += rest > 0;
    else if (op == OP_NEAREST)
        n += n % 2 ? (rest >= 0.5) - (rest <= -0.5) : (rest > 0.5) - (rest < -0.5);
    return (double)n;
}

static ref evaluate_extreme(struct func *f, unsigned op, unsigned type, uint64_t a, uint64_t b)
{
    enum outcomes outcome = compare_floats(float_value(a, type), float_value(b, type));
    if (outcome == IF_EQUAL) /* they differ at most in the sign of a zero */
        return ph_const(f, type, op == OP_MIN ? a | b : a & b);
    bool takes_first = (outcome == IF_LESS) == (op == OP_MIN);
    return outcome == IF_UNORDERED ? 0 : ph_const(f, type, takes_first ? a : b);
}

static ref evaluate_float(struct func *f, unsigned op, unsigned type, uint64_t a, uint64_t b)
{
    double x = float_value(a, type), y = float_value(b, type);
    switch (op) {
    case OP_ADD:
        return float_const(f, type, x + y);
    case OP_SUB:
        return float_const(f, type, x - y);
    case OP_MUL:
        return float_const(f, type, x * y);
    case OP_DIV:
        return y == 0 ? 0 : float_const(f, type, x / y);
    case OP_NEG:
        return ph_const(f, type, a ^ sign_bit(type));
    case OP_ABS:
        return ph_const(f, type, a & ~sign_bit(type));
    case OP_COPYSIGN:
        return ph_const(f, type, (a & ~sign_bit(type)) | (b & sign_bit(type)));
    case OP_MIN:
    case OP_MAX:
        return evaluate_extreme(f, op, type, a, b);
    case OP_SQRT:
        /* One that stands for a call of the library is left as it is. */
        if (!f->has_extended_arithmetic || !(x >= 0))
            return 0;
        return float_const(f, type, x == 0 || x > DBL_MAX ? x : square_root(x));
    default:
        assert(is_rounding(op));
        y = rounded(op, x);
        return y == 0 ? ph_const(f, type, a & sign_bit(type)) : float_const(f, type, y);
    }
}

static ref evaluate_truncation(struct func *f, unsigned op, unsigned type, double value)
{
    double half_range = (double)sign_bit(type);
    if (op == OP_FTOUI)
        return value > -1 && value < 2 * half_range ? ph_const(f, type, (uint64_t)value) : 0;
    return value >= -half_range && value < half_range ? ph_const(f, type, (uint64_t)(int64_t)value)
                                                      : 0;
}

ref ph_evaluate(struct func *f, const struct inst *inst)
{
    unsigned op = inst->op, type = inst->type, from = inst->from;
    const struct inst *first = inst_at(f, inst->args[0]);
    const struct inst *second = ph_ops[op].operands > 1 ? inst_at(f, inst->args[1]) : first;
    if (first->op != OP_CONST || second->op != OP_CONST || op == OP_SELECT)
        return 0;
    uint64_t a = first->bits, b = second->bits;

    switch (op) {
    case OP_COPY:
    case OP_CAST:
        return ph_const(f, type, a);
    case OP_EXT:
        return ph_const(f, type, extend_bits(a, inst->sub));
    case OP_CMP:
        return ph_const(f, type, holds(inst->sub, from, a, b));
    case OP_OVERFLOW:
        return ph_const(f, type, ph_overflows(inst->sub, from, a, b));
    case OP_FCONV:
        return float_const(f, type, float_value(a, from));
    case OP_FTOSI:
    case OP_FTOUI:
        return evaluate_truncation(f, op, type, float_value(a, from));
    case OP_SITOF:
        a = signed_at(a, from);
        return type == TYPE_S ? single_const(f, (float)(int64_t)a)
                              : float_const(f, type, (double)(int64_t)a);
    case OP_UITOF:
        a &= type_mask(from);
        return type == TYPE_S ? single_const(f, (float)a) : float_const(f, type, (double)a);
    case OP_VSPLAT:
    case OP_VJOIN:
        return 0;
    default:
        break;
    }
    if (is_float(type))
        return evaluate_float(f, op, type, a, b);
    a &= type_mask(type);
    b &= type_mask(type);
    return op_is(op, DIVIDES) ? evaluate_division(f, op, type, a, b)
                              : ph_const(f, type, integer_result(op, type, a, b));
}
