/* The operations of docs/vectors.md. Each is a LANES, whose `detail` says which, or a LANE_COMPARE.
 * Their operands are the instruction's arguments. Loads, stores, copies, phis and `select` take
 * vectors as they take any value. */
#ifndef ORACLE_VECTORS_H
#define ORACLE_VECTORS_H

#include "machine.h"

/* clang-format off */
typedef enum LaneOperation {
    /* Lane by lane. */
    V_ADD, V_SUB, V_MUL, V_DIV, V_NEG, V_ABS, V_MIN, V_MAX, V_SHL, V_SHR, V_POPCNT, V_ABSDIFF,
    V_ADDSAT, V_SUBSAT, V_AVG, V_MULH, V_MULQ15, V_SQRT, V_FLOOR, V_CEIL, V_TRUNC, V_NEAREST,
    V_PMIN, V_PMAX, V_AND, V_OR, V_XOR, V_NOT, V_ANDNOT, V_BLEND, V_ITOF, V_FTOI,
    /* From other lanes. */
    V_VECTOR, V_SPLAT, V_INSERT, V_SHUFFLE, V_SWIZZLE, V_JOIN, V_LOW, V_HIGH,
    V_WIDENLOW, V_WIDENHIGH, V_MULLOW, V_MULHIGH, V_ADDPAIRS, V_DOT, V_NARROW, V_NARROWSAT,
    /* To a scalar. A reduction is one of the first group, with an operand type. */
    V_EXTRACT, V_BITMASK, V_ANY, V_ALL
} LaneOperation;
/* clang-format on */

/* The vector type that is spelled so, or 0. */
char vector_type_named(const char *text, size_t length);

/* What a word means in a line whose result has this type. */
Mnemonic mnemonic_for(Machine *m, Name *name, char result);

Value evaluate_lanes(Machine *m, const Instruction *instruction, const Value *operands);

#endif
