/* The meaning of the arithmetic that phial adds to QBE's. Integers are worked out the slow way,
 * which the compiler does not use. */
#include "arithmetic.h"

#include <math.h>

static const Value undefined = {0};

/* An integer of 128 bits, in two's complement. */
typedef struct Wide {
    uint64_t low, high;
} Wide;

static Wide widen(uint64_t bits, char type, bool is_signed)
{
    uint64_t low = extended(number(bits, type), type, is_signed, 'l').bits;
    return (Wide){low, is_signed && low >> 63 ? UINT64_MAX : 0};
}

static Wide sum(Wide a, Wide b)
{
    return (Wide){a.low + b.low, a.high + b.high + (a.low + b.low < a.low)};
}

static Wide difference(Wide a, Wide b)
{
    return sum(a, sum((Wide){~b.low, ~b.high}, (Wide){1, 0}));
}

static Wide product(Wide a, Wide b)
{
    Wide total = {0, a.low * b.high};
    for (; b.low; b.low >>= 1, a = sum(a, a))
        if (b.low & 1)
            total = sum(total, a);
    return total;
}

static bool fits(Wide exact, char type, bool is_signed)
{
    Wide wrapped = widen(exact.low, type, is_signed);
    return wrapped.low == exact.low && wrapped.high == exact.high;
}

static bool overflows(Opcode opcode, char type, bool is_signed, uint64_t left, uint64_t right)
{
    Wide a = widen(left, type, is_signed), b = widen(right, type, is_signed);
    if (opcode == SHL)
        b = (Wide){UINT64_C(1) << right % (8 * size_of(type)), 0};
    Wide exact = opcode == ADD ? sum(a, b) : opcode == SUB ? difference(a, b) : product(a, b);
    return !fits(exact, type, is_signed);
}

bool breaks_promise(const Instruction *instruction, Value left, Value right)
{
    Opcode opcode = instruction->what.opcode;
    char type = instruction->result.type;
    if (left.tag != NUMBER || right.tag != NUMBER)
        return false;
    return (instruction->no_wrap & SIGNED_FITS &&
            overflows(opcode, type, true, left.bits, right.bits)) ||
           (instruction->no_wrap & UNSIGNED_FITS &&
            overflows(opcode, type, false, left.bits, right.bits));
}

static uint64_t count_bits(Arithmetic which, unsigned width, uint64_t bits)
{
    unsigned count = 0;
    for (unsigned i = 0; i < width; i++) {
        bool is_set = bits >> (which == LEADING_ZEROS ? width - 1 - i : i) & 1;
        if (is_set && which != ONES)
            break;
        count += is_set == (which == ONES);
    }
    return count;
}

static uint64_t move_bits(Arithmetic which, unsigned width, uint64_t bits, unsigned count)
{
    uint64_t moved = 0;
    for (unsigned i = 0; i < width; i++) {
        unsigned to = which == SWAP_BYTES    ? i ^ (width - 8)
                      : which == ROTATE_LEFT ? i + count
                                             : i - count;
        moved |= (bits >> i & 1) << to % width;
    }
    return moved;
}

static uint64_t on_integers(Machine *m, const Mnemonic *what, char type, uint64_t left,
                            uint64_t right)
{
    unsigned width = 8 * size_of(type);
    Wide a = widen(left, type, what->is_signed), b = widen(right, type, what->is_signed);
    switch (what->detail) {
    case SUM_OVERFLOWS:
        return overflows(ADD, type, what->is_signed, left, right);
    case DIFFERENCE_OVERFLOWS:
        return overflows(SUB, type, what->is_signed, left, right);
    case PRODUCT_OVERFLOWS:
        return overflows(MUL, type, what->is_signed, left, right);
    case HIGH_PRODUCT:
        return type == 'l' ? product(a, b).high : product(a, b).low >> 32;
    case LEADING_ZEROS:
    case TRAILING_ZEROS:
    case ONES:
        return count_bits(what->detail, width, left);
    case ROTATE_LEFT:
    case ROTATE_RIGHT:
    case SWAP_BYTES:
        return move_bits(what->detail, width, left, (unsigned)right);
    case MINIMUM:
        return difference(a, b).high >> 63 ? left : right;
    case MAXIMUM:
        return difference(a, b).high >> 63 ? right : left;
    case ABSOLUTE:
        return a.high ? -left : left;
    default:
        refuse(m, "a float operation on integers");
    }
}

static double on_floats(Machine *m, Arithmetic which, double a, double b)
{
    bool is_below = a < b || (a == b && signbit(a));
    switch (which) {
    case MINIMUM:
    case MAXIMUM:
        return isnan(a) || isnan(b) ? NAN : is_below == (which == MINIMUM) ? a : b;
    case SQUARE_ROOT:
        return sqrt(a);
    case FLOOR:
        return floor(a);
    case CEILING:
        return ceil(a);
    case TRUNCATE:
        return trunc(a);
    case NEAREST:
        return isinf(a) ? a : copysign(a - remainder(a, 1), a);
    default:
        refuse(m, "an integer operation on floats");
    }
}

/* Only the sign changes, even of a NaN; but that of a computed NaN is not known. */
static Value with_sign(char type, Value magnitude, Value sign)
{
    uint64_t bit = UINT64_C(1) << (8 * size_of(type) - 1);
    if (magnitude.tag != NUMBER)
        return magnitude;
    return sign.tag == NUMBER ? number((magnitude.bits & ~bit) | (sign.bits & bit), type)
                              : undefined;
}

Value evaluate_arithmetic(Machine *m, const Instruction *instruction, Value left, Value right,
                          Value third)
{
    const Mnemonic *what = &instruction->what;
    char type = instruction->result.type, from = type;
    if (what->operand_type)
        from = what->operand_type;
    if (what->detail == SELECT)
        return is_number(left, 'w') ? narrowed((uint32_t)left.bits ? right : third, type)
                                    : undefined;
    if (instruction->operands[1].kind == ABSENT)
        right = number(0, from);
    if (from == 'w' || from == 'l') {
        bool rotates = what->detail == ROTATE_LEFT || what->detail == ROTATE_RIGHT;
        if (!is_number(left, from) || !(rotates ? is_number(right, 'w') : is_number(right, from)))
            return undefined;
        return number(on_integers(m, what, from, left.bits, right.bits), type);
    }
    if (!is_usable_float(left, type) || !is_usable_float(right, type))
        return undefined;
    if (what->detail == ABSOLUTE || what->detail == COPY_SIGN)
        return with_sign(type, left, right);
    return from_float(on_floats(m, what->detail, float_of(left, type), float_of(right, type)),
                      type);
}
