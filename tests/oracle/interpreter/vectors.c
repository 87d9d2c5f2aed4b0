/* The meaning of the vector operations, one lane at a time. A lane is a scalar value with its tag,
 * so an undefined byte or a computed NaN spoils only the lanes that are made from it. */
#include "vectors.h"

#include <math.h>

#include "arithmetic.h"

static const Value undefined = {0};

typedef struct Operation {
    Machine *m;
    const Mnemonic *what;
    const Value *operands;
    char lane;      /* of the result, or of the operand if the result is a scalar */
    unsigned count; /* of those lanes */
} Operation;

static char integer_of_size(unsigned size)
{
    return "bhwl"[(size > 1) + (size > 2) + (size > 4)];
}

/* The type of the same kind that has `size` bytes. */
static char resized_lane(char lane, unsigned size)
{
    if (is_float(lane))
        return size == 4 ? 's' : 'd';
    return integer_of_size(size);
}

static Value lane_at(const Operation *op, unsigned operand, char lane, uint64_t index)
{
    Value vector = op->operands[operand];
    if (vector.tag != VECTOR || index >= vector.size / size_of(lane))
        return undefined;
    const Vector *held = &op->m->vectors[vector.bits];
    size_t offset = index * size_of(lane);
    return from_bytes(held->bytes + offset, held->tags + offset, lane);
}

/* A lane of the first two operands in a row, each of which has `count`. */
static Value lane_of_pair(const Operation *op, char lane, unsigned count, uint64_t index)
{
    return index < count ? lane_at(op, 0, lane, index) : lane_at(op, 1, lane, index - count);
}

static Value all_ones_if(Value condition, char lane)
{
    return condition.tag == NUMBER ? number(-condition.bits, lane) : undefined;
}

/* ---- One lane ------------------------------------------------------------------------------- */

/* For lanes of at most 32 bits. */
static uint64_t saturated(int64_t exact, unsigned width, bool is_signed)
{
    int64_t most = (INT64_C(1) << (width - is_signed)) - 1, least = is_signed ? -most - 1 : 0;
    return (uint64_t)(exact < least ? least : exact > most ? most : exact);
}

/* `a` and `b` are extended from `width` bits, as `is_signed` says. */
static uint64_t on_integers(Machine *m, LaneOperation which, bool is_signed, unsigned width,
                            uint64_t a, uint64_t b)
{
    bool is_less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    uint64_t ones = 0;
    switch (which) {
    case V_ADD:
        return a + b;
    case V_SUB:
        return a - b;
    case V_MUL:
        return a * b;
    case V_NEG:
        return -a;
    case V_ABS:
        return (int64_t)a < 0 ? -a : a;
    case V_MIN:
        return is_less ? a : b;
    case V_MAX:
        return is_less ? b : a;
    case V_SHL:
        return a << b % width;
    case V_SHR:
        return is_signed ? (uint64_t)((int64_t)a >> b % width) : a >> b % width;
    case V_POPCNT:
        for (; a; a >>= 1)
            ones += a & 1;
        return ones;
    case V_ABSDIFF:
        return is_less ? b - a : a - b;
    case V_ADDSAT:
        return saturated((int64_t)(a + b), width, is_signed);
    case V_SUBSAT:
        return saturated((int64_t)(a - b), width, is_signed);
    case V_AVG:
        return (a + b + 1) / 2;
    case V_MULH:
        return a * b >> width % 64;
    case V_MULQ15:
        return saturated((int64_t)(a * b + 0x4000) >> 15, width, true);
    case V_AND:
        return a & b;
    case V_OR:
        return a | b;
    case V_XOR:
        return a ^ b;
    case V_NOT:
        return ~a;
    case V_ANDNOT:
        return a & ~b;
    default:
        refuse(m, "a float operation on integer lanes");
    }
}

static Value on_floats(Machine *m, LaneOperation which, char lane, Value a, Value b)
{
    static const struct {
        Opcode opcode;
        Arithmetic detail;
    } as_scalar[V_PMIN] = {
        [V_ADD] = {.opcode = ADD},
        [V_SUB] = {.opcode = SUB},
        [V_MUL] = {.opcode = MUL},
        [V_DIV] = {.opcode = DIV},
        [V_NEG] = {.opcode = NEG},
        [V_ABS] = {ARITHMETIC, ABSOLUTE},
        [V_MIN] = {ARITHMETIC, MINIMUM},
        [V_MAX] = {ARITHMETIC, MAXIMUM},
        [V_SQRT] = {ARITHMETIC, SQUARE_ROOT},
        [V_FLOOR] = {ARITHMETIC, FLOOR},
        [V_CEIL] = {ARITHMETIC, CEILING},
        [V_TRUNC] = {ARITHMETIC, TRUNCATE},
        [V_NEAREST] = {ARITHMETIC, NEAREST},
    };
    if (!is_usable_float(a, lane) || !is_usable_float(b, lane))
        return undefined;
    if (which == V_PMIN)
        return float_of(b, lane) < float_of(a, lane) ? b : a;
    if (which == V_PMAX)
        return float_of(a, lane) < float_of(b, lane) ? b : a;
    Instruction scalar = {
        .what = {.opcode = as_scalar[which].opcode, .detail = as_scalar[which].detail},
        .result.type = lane};
    if (which == V_MIN || which == V_MAX)
        scalar.operands[1].kind = TEMPORARY;
    return scalar.what.opcode == ARITHMETIC ? evaluate_arithmetic(m, &scalar, a, b, undefined)
                                            : evaluate(m, &scalar, a, b);
}

static Value combine(const Operation *op, LaneOperation which, Value a, Value b)
{
    char lane = op->lane;
    if (is_float(lane) && which < V_AND)
        return on_floats(op->m, which, lane, a, b);
    if (!is_number(a, lane) || !is_number(b, lane))
        return undefined;
    bool is_signed = op->what->is_signed;
    return number(on_integers(op->m, which, is_signed, 8 * size_of(lane),
                              extended(a, lane, is_signed, 'l').bits,
                              extended(b, lane, is_signed, 'l').bits),
                  lane);
}

/* A whole lane passes with its tag, so a blend can take a computed NaN out. */
static Value blended(char lane, Value mask, Value yes, Value no)
{
    if (!is_number(mask, lane))
        return undefined;
    if (mask.bits == 0 || mask.bits == number(UINT64_MAX, lane).bits)
        return mask.bits ? yes : no;
    if (!is_number(yes, lane) || !is_number(no, lane))
        return undefined;
    return number((yes.bits & mask.bits) | (no.bits & ~mask.bits), lane);
}

static Value as_scalar(const Operation *op, Mnemonic what, char type, Value a, Value b)
{
    return evaluate(op->m, &(Instruction){.what = what, .result.type = type}, a, b);
}

static Value saturated_integer(const Operation *op, Value operand)
{
    char lane = op->lane, from = lane == 'w' ? 's' : 'd';
    bool is_signed = op->what->is_signed;
    if (!is_usable_float(operand, from))
        return undefined;
    Mnemonic conversion = {"", TO_INTEGER, from, is_signed, 0};
    Value exact = as_scalar(op, conversion, lane, operand, undefined);
    if (exact.tag == NUMBER)
        return exact;
    double real = float_of(operand, from);
    uint64_t most = number(UINT64_MAX, lane).bits >> is_signed;
    return number(isnan(real) ? 0 : real > 0 ? most : ~most, lane);
}

/* Lane `index` of an operand whose lanes are half as wide, extended. */
static Value widened(const Operation *op, unsigned operand, unsigned index)
{
    char from = resized_lane(op->lane, size_of(op->lane) / 2);
    Value value = lane_at(op, operand, from, index);
    if (is_float(from))
        return as_scalar(op, (Mnemonic){"", RESIZE_FLOAT, from, true, 0}, 'd', value, undefined);
    return extended(value, from, op->what->is_signed, op->lane);
}

static Value wide_product(const Operation *op, unsigned index)
{
    return combine(op, V_MUL, widened(op, 0, index), widened(op, 1, index));
}

static Value narrower(const Operation *op, unsigned index)
{
    char lane = op->lane, from = resized_lane(lane, 2 * size_of(lane));
    Value value = lane_of_pair(op, from, op->count / 2, index);
    if (is_float(from))
        return as_scalar(op, (Mnemonic){"", RESIZE_FLOAT, from, true, 0}, 's', value, undefined);
    if (op->what->detail == V_NARROW)
        return narrowed(value, lane);
    if (!is_number(value, from))
        return undefined;
    int64_t exact = (int64_t)extended(value, from, true, 'l').bits;
    return number(saturated(exact, 8 * size_of(lane), op->what->is_signed), lane);
}

static Value swizzled(const Operation *op, unsigned index)
{
    Value pick = lane_at(op, 1, 'b', index);
    if (!is_number(pick, 'b'))
        return undefined;
    return pick.bits < op->count ? lane_at(op, 0, 'b', pick.bits) : number(0, 'b');
}

/* The halves are vectors, or longs. */
static Value joined(const Operation *op, unsigned index)
{
    unsigned half = op->count / 2, size = size_of(op->lane);
    if (half * size > 8)
        return lane_of_pair(op, op->lane, half, index);
    uint8_t bytes[8], tags[8];
    unsigned offset = index * size;
    to_bytes(bytes, tags, op->operands[offset / 8], 'l');
    return from_bytes(bytes + offset % 8, tags + offset % 8, op->lane);
}

static Value moved_lane(const Operation *op, unsigned i)
{
    const Value *operands = op->operands;
    switch (op->what->detail) {
    case V_VECTOR:
        return operands[i];
    case V_SPLAT:
        return operands[0];
    case V_INSERT:
        return operands[2].bits == i ? operands[1] : lane_at(op, 0, op->lane, i);
    case V_SHUFFLE:
        return lane_of_pair(op, op->lane, op->count, operands[2 + i].bits);
    case V_SWIZZLE:
        return swizzled(op, i);
    case V_JOIN:
        return joined(op, i);
    case V_LOW:
        return lane_at(op, 0, op->lane, i);
    case V_HIGH:
        return lane_at(op, 0, op->lane, op->count + i);
    case V_WIDENLOW:
        return widened(op, 0, i);
    case V_WIDENHIGH:
        return widened(op, 0, op->count + i);
    case V_MULLOW:
        return wide_product(op, i);
    case V_MULHIGH:
        return wide_product(op, op->count + i);
    case V_ADDPAIRS:
        return combine(op, V_ADD, widened(op, 0, 2 * i), widened(op, 0, 2 * i + 1));
    case V_DOT:
        return combine(op, V_ADD, wide_product(op, 2 * i), wide_product(op, 2 * i + 1));
    default:
        return narrower(op, i);
    }
}

static Value computed_lane(const Operation *op, size_t operand_count, unsigned i)
{
    const Mnemonic *what = op->what;
    char lane = op->lane;
    Value a = lane_at(op, 0, lane, i), b = operand_count > 1 ? lane_at(op, 1, lane, i) : a;
    if (what->opcode == LANE_COMPARE) {
        Mnemonic comparison = {"", COMPARE, lane, what->is_signed, what->detail};
        return all_ones_if(as_scalar(op, comparison, 'w', a, b), lane);
    }
    switch (what->detail) {
    case V_SHL:
    case V_SHR:
        b = is_number(op->operands[1], 'w') ? number(op->operands[1].bits % 64, lane) : undefined;
        break;
    case V_BLEND:
        return blended(lane, a, b, lane_at(op, 2, lane, i));
    case V_ITOF:
        return as_scalar(
            op, (Mnemonic){"", TO_FLOAT, integer_of_size(size_of(lane)), what->is_signed, 0}, lane,
            a, undefined);
    case V_FTOI:
        return saturated_integer(op, a);
    default:
        break;
    }
    return combine(op, what->detail, a, b);
}

/* ---- All the lanes -------------------------------------------------------------------------- */

static Value reduced(const Operation *op)
{
    Value lanes[MOST_VECTOR_BYTES] = {{0}};
    for (unsigned i = 0; i < op->count; i++)
        lanes[i] = lane_at(op, 0, op->lane, i);
    for (unsigned half = op->count / 2; half > 0; half /= 2)
        for (unsigned i = 0; i < half; i++)
            lanes[i] = combine(op, op->what->detail, lanes[i], lanes[half + i]);
    return lanes[0];
}

static Value tested(const Operation *op)
{
    uint64_t tops = 0, nonzero = 0;
    for (unsigned i = 0; i < op->count; i++) {
        Value value = lane_at(op, 0, op->lane, i);
        if (!is_number(value, op->lane))
            return undefined;
        tops |= value.bits >> (8 * size_of(op->lane) - 1) << i;
        nonzero += value.bits != 0;
    }
    if (op->what->detail == V_BITMASK)
        return number(tops, 'w');
    return number(op->what->detail == V_ANY ? nonzero > 0 : nonzero == op->count, 'w');
}

static Value scalar_result(const Operation *op, char type)
{
    if (op->what->detail > V_EXTRACT)
        return tested(op);
    Value value = op->what->detail == V_EXTRACT ? lane_at(op, 0, op->lane, op->operands[1].bits)
                                                : reduced(op);
    return extended(value, op->lane, op->what->is_signed, type);
}

Value evaluate_lanes(Machine *m, const Instruction *instruction, const Value *operands)
{
    const Mnemonic *what = &instruction->what;
    char type = instruction->result.type;
    if (what->operand_type)
        type = what->operand_type;
    Operation op = {m, what, operands, lane_of(type), size_of(type) / size_of(lane_of(type))};
    if (!is_vector_type(instruction->result.type))
        return scalar_result(&op, instruction->result.type);
    bool moves = what->opcode == LANES && what->detail >= V_VECTOR;
    Vector result = {0};
    for (unsigned i = 0, at = 0; i < op.count; i++, at += size_of(op.lane))
        to_bytes(result.bytes + at, result.tags + at,
                 moves ? moved_lane(&op, i) : computed_lane(&op, instruction->argument_count, i),
                 op.lane);
    return new_vector(m, &result, size_of(type));
}
