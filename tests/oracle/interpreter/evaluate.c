/* The meaning of the instructions that only compute a value. */
#include <math.h>
#include <string.h>

#include "machine.h"

static const Value undefined = {0};

static unsigned scalar_size(char type)
{
    return type == 'b' ? 1 : type == 'h' ? 2 : type == 'w' || type == 's' ? 4 : 8;
}

unsigned size_of(char type)
{
    return is_vector_type(type) ? vector_bytes(type) : scalar_size(type);
}

bool is_float(char type)
{
    return type == 's' || type == 'd';
}

static uint64_t unsigned_of(Value value, char type)
{
    return value.bits & UINT64_MAX >> (64 - 8 * scalar_size(type));
}

static int64_t signed_of(Value value, char type)
{
    uint64_t sign = UINT64_C(1) << (8 * scalar_size(type) - 1);
    return (int64_t)((unsigned_of(value, type) ^ sign) - sign);
}

Value number(uint64_t bits, char type)
{
    return (Value){unsigned_of((Value){.bits = bits}, type), NUMBER, size_of(type)};
}

bool is_number(Value value, char type)
{
    return value.tag == NUMBER && value.size >= size_of(type);
}

Value narrowed(Value value, char type)
{
    if (is_vector_type(type) || value.tag == VECTOR)
        return value.size == size_of(type) ? value : undefined;
    if (value.size > size_of(type))
        value.size = size_of(type);
    value.bits = unsigned_of(value, type);
    /* A part of an address or of a NaN means nothing. A program may know that a distance is short.
     */
    unsigned least = value.tag == SOME_SINGLE_NAN || value.tag == DISTANCE ? 4 : 8;
    return value.tag == NUMBER || value.size >= least ? value : undefined;
}

Value extended(Value value, char from, bool is_signed, char to)
{
    if (size_of(from) >= size_of(to))
        return narrowed(value, to);
    if (value.tag == DISTANCE && from == 'w' && is_signed)
        return (Value){(uint64_t)signed_of(value, from), DISTANCE, size_of(to)};
    if (!is_number(value, from))
        return undefined;
    return number(is_signed ? (uint64_t)signed_of(value, from) : unsigned_of(value, from), to);
}

static Tag nan_tag(char type)
{
    return type == 's' ? SOME_SINGLE_NAN : SOME_DOUBLE_NAN;
}

bool is_usable_float(Value value, char type)
{
    return is_number(value, type) || value.tag == nan_tag(type);
}

double float_of(Value value, char type)
{
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)value.bits};
    double wide;
    memcpy(&wide, &value.bits, sizeof wide);
    return value.tag != NUMBER ? NAN : type == 's' ? single.value : wide;
}

/* Rounds once to `type`. A double is wide enough that rounding its sum, product or quotient of two
 * singles gives the correctly rounded single. */
Value from_float(double real, char type)
{
    if (isnan(real))
        return (Value){0, nan_tag(type), size_of(type)};
    union {
        float value;
        uint32_t bits;
    } single = {(float)real};
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return number(type == 's' ? single.bits : bits, type);
}

static Value float_arithmetic(Machine *m, Opcode opcode, char type, Value left, Value right)
{
    if (!is_usable_float(left, type) || !is_usable_float(right, type))
        return undefined;
    double a = float_of(left, type), b = float_of(right, type);
    switch (opcode) {
    case ADD:
        return from_float(a + b, type);
    case SUB:
        return from_float(a - b, type);
    case MUL:
        return from_float(a * b, type);
    case DIV:
        return from_float(a / b, type);
    case NEG:
        return from_float(-a, type);
    default:
        refuse(m, "an integer operation on floats");
    }
}

static Value divide(Machine *m, Opcode opcode, char type, Value left, Value right)
{
    if (!is_number(left, type) || !is_number(right, type) || unsigned_of(right, type) == 0)
        refuse(m, "a division that may trap");
    if (opcode == UDIV || opcode == UREM) {
        uint64_t a = unsigned_of(left, type), b = unsigned_of(right, type);
        return number(opcode == UDIV ? a / b : a % b, type);
    }
    int64_t a = signed_of(left, type), b = signed_of(right, type);
    if (b == -1 && a == (type == 'w' ? INT32_MIN : INT64_MIN))
        refuse(m, "a division that overflows");
    return number((uint64_t)(opcode == DIV ? a / b : a % b), type);
}

/* All that can be said about addresses without knowing where their objects lie. */
static Value address_arithmetic(const Machine *m, Opcode opcode, char type, Value left, Value right)
{
    if (opcode == AND && left.tag == ADDRESS && is_number(right, type) &&
        right.bits < m->objects[object_of(left)].align)
        return number(left.bits & right.bits, type);
    if (type != 'l')
        return undefined;
    if (opcode == ADD && is_number(left, type))
        return displaced(right, left.bits);
    if ((opcode == ADD || opcode == SUB) && left.tag == ADDRESS && is_number(right, type))
        return displaced(left, opcode == ADD ? right.bits : -right.bits);
    if (opcode == SUB && left.tag == right.tag && object_of(left) == object_of(right))
        return number(left.bits - right.bits, type);
    if (opcode == SUB && left.tag == right.tag)
        return distance_between(left, right);
    if (opcode == ADD && right.tag == DISTANCE && right.size == 8)
        return across(left, right);
    return undefined;
}

static Value integer_arithmetic(Opcode opcode, char type, Value left, Value right)
{
    bool is_shift = opcode == SAR || opcode == SHR || opcode == SHL;
    if (!is_number(left, type) || !is_number(right, is_shift ? 'w' : type))
        return undefined;
    uint64_t a = unsigned_of(left, type), b = right.bits, count = b % (8 * scalar_size(type));
    const uint64_t results[] = {
        [ADD] = a + b,      [SUB] = a - b,
        [MUL] = a * b,      [NEG] = -a,
        [AND] = a & b,      [OR] = a | b,
        [XOR] = a ^ b,      [SHR] = a >> count,
        [SHL] = a << count, [SAR] = (uint64_t)(signed_of(left, type) >> count),
    };
    return number(results[opcode], type);
}

/* A distance may be scaled and moved, for as long as the program knows how objects are aligned. */
static Value distance_arithmetic(Opcode opcode, char type, Value left, Value right)
{
    if (type != 'l' || (opcode != ADD && opcode != MUL && opcode != SAR && opcode != SHL))
        return undefined;
    left.tag = NUMBER;
    Value result = integer_arithmetic(opcode, type, left, right);
    return result.tag == NUMBER ? (Value){result.bits, DISTANCE, result.size} : undefined;
}

#define ORDER(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : (a) == (b) ? EQUAL : UNORDERED)

/* The set of outcomes that the comparison may have. */
static unsigned possible_orders(const Mnemonic *what, Value left, Value right)
{
    char type = what->operand_type;
    if (is_float(type) && is_usable_float(left, type) && is_usable_float(right, type))
        return ORDER(float_of(left, type), float_of(right, type));
    if (is_number(left, type) && is_number(right, type))
        return what->is_signed ? ORDER(signed_of(left, type), signed_of(right, type))
                               : ORDER(unsigned_of(left, type), unsigned_of(right, type));
    if (type == 'l' && left.tag == ADDRESS && right.tag == ADDRESS)
        return object_of(left) == object_of(right) ? ORDER(left.bits, right.bits) : LESS | GREATER;
    if (type == 'l' && left.tag == ADDRESS && is_number(right, type) && right.bits == 0)
        return LESS | GREATER;
    return LESS | EQUAL | GREATER | UNORDERED;
}

static Value compare(const Mnemonic *what, char type, Value left, Value right)
{
    unsigned possible = possible_orders(what, left, right), satisfying = possible & what->detail;
    return satisfying == 0 || satisfying == possible ? number(satisfying != 0, type) : undefined;
}

static Value to_integer(const Mnemonic *what, char type, Value operand)
{
    double real = trunc(float_of(operand, what->operand_type));
    double limit = ldexp(1, (int)(8 * scalar_size(type)) - what->is_signed);
    if (!is_number(operand, what->operand_type) ||
        !(real >= (what->is_signed ? -limit : 0) && real < limit))
        return undefined;
    return number(what->is_signed ? (uint64_t)(int64_t)real : (uint64_t)real, type);
}

static Value to_float(const Mnemonic *what, char type, Value operand)
{
    char from = what->operand_type;
    if (!is_number(operand, from))
        return undefined;
    int64_t with_sign = signed_of(operand, from);
    uint64_t without = unsigned_of(operand, from);
    /* Going to a single by way of a double would round twice. */
    if (type == 's')
        return from_float(what->is_signed ? (float)with_sign : (float)without, type);
    return from_float(what->is_signed ? (double)with_sign : (double)without, type);
}

Value evaluate(Machine *m, const Instruction *instruction, Value left, Value right)
{
    const Mnemonic *what = &instruction->what;
    char type = instruction->result.type, from = what->operand_type;
    switch (what->opcode) {
    case COMPARE:
        return compare(what, type, left, right);
    case EXTEND:
        return extended(left, from, what->is_signed, type);
    case RESIZE_FLOAT:
        return is_usable_float(left, from) ? from_float(float_of(left, from), type) : undefined;
    case TO_INTEGER:
        return to_integer(what, type, left);
    case TO_FLOAT:
        return to_float(what, type, left);
    case CAST:
    case COPY:
        return narrowed(left, type);
    case NEG:
        right = left;
        break;
    default:
        break;
    }
    if (is_float(type))
        return float_arithmetic(m, what->opcode, type, left, right);
    if (what->opcode == DIV || what->opcode == UDIV || what->opcode == REM || what->opcode == UREM)
        return divide(m, what->opcode, type, left, right);
    if (left.tag == ADDRESS || right.tag == ADDRESS)
        return address_arithmetic(m, what->opcode, type, left, right);
    if (left.tag == DISTANCE)
        return distance_arithmetic(what->opcode, type, left, right);
    return integer_arithmetic(what->opcode, type, left, right);
}
