/* The arithmetic that phial adds to QBE's. Each is an ARITHMETIC, whose `detail` says which. */
#ifndef ORACLE_ARITHMETIC_H
#define ORACLE_ARITHMETIC_H

#include "machine.h"

/* clang-format off */
typedef enum Arithmetic {
    SUM_OVERFLOWS, DIFFERENCE_OVERFLOWS, PRODUCT_OVERFLOWS, HIGH_PRODUCT,
    LEADING_ZEROS, TRAILING_ZEROS, ONES, ROTATE_LEFT, ROTATE_RIGHT, SWAP_BYTES,
    SELECT, MINIMUM, MAXIMUM, ABSOLUTE, COPY_SIGN, SQUARE_ROOT, FLOOR, CEILING, TRUNCATE, NEAREST
} Arithmetic;

#define EXTRA(text, which) {text, ARITHMETIC, 0, true, which}
#define EXTRA_PAIR(text, which) EXTRA(text, which), {"u" text, ARITHMETIC, 0, false, which}
#define OVERFLOW_TESTS(text, which)                                                                \
    {"s" text "w", ARITHMETIC, 'w', true, which}, {"u" text "w", ARITHMETIC, 'w', false, which},   \
    {"s" text "l", ARITHMETIC, 'l', true, which}, {"u" text "l", ARITHMETIC, 'l', false, which}

#define ARITHMETIC_MNEMONICS                                                                       \
    OVERFLOW_TESTS("addo", SUM_OVERFLOWS), OVERFLOW_TESTS("subo", DIFFERENCE_OVERFLOWS),           \
    OVERFLOW_TESTS("mulo", PRODUCT_OVERFLOWS), EXTRA_PAIR("mulh", HIGH_PRODUCT),                   \
    EXTRA("clz", LEADING_ZEROS), EXTRA("ctz", TRAILING_ZEROS), EXTRA("popcnt", ONES),              \
    EXTRA("rotl", ROTATE_LEFT), EXTRA("rotr", ROTATE_RIGHT), EXTRA("bswap", SWAP_BYTES),           \
    EXTRA("select", SELECT), EXTRA_PAIR("min", MINIMUM), EXTRA_PAIR("max", MAXIMUM),               \
    EXTRA("abs", ABSOLUTE), EXTRA("copysign", COPY_SIGN), EXTRA("sqrt", SQUARE_ROOT),              \
    EXTRA("floor", FLOOR), EXTRA("ceil", CEILING), EXTRA("trunc", TRUNCATE),                       \
    EXTRA("nearest", NEAREST)
/* clang-format on */

/* Flags, in an instruction's `no_wrap`. */
enum { SIGNED_FITS = 1, UNSIGNED_FITS = 2 };

Value evaluate_arithmetic(Machine *m, const Instruction *instruction, Value left, Value right,
                          Value third);

/* Whether an instruction wraps although it is promised not to. */
bool breaks_promise(const Instruction *instruction, Value left, Value right);

#endif
