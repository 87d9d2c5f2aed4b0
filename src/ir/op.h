/* The opcodes, whose table is ops.def. */
#ifndef PHIAL_IR_OP_H
#define PHIAL_IR_OP_H

#include "base/base.h"

enum op {
#define OP(name, ...) OP_##name,
#include "ir/ops.def"
#undef OP
    NUM_OPS
};

_Static_assert(NUM_OPS <= UINT8_MAX + 1, "an instruction holds its opcode in a byte");

enum op_properties {
    FLOATING = 1 << 0, /* in no block */
    PURE = 1 << 1,     /* depends on its operands alone */
    PINNED = 1 << 2,   /* cannot move, but can go if it is unused */
    MAY_TRAP = 1 << 3, /* must not run where it would not have */
    READS = 1 << 4,
    WRITES = 1 << 5,
    EFFECT = 1 << 6, /* stays even if it is unused */
    ENDS = 1 << 7,
    CALLS = 1 << 8,
    COMMUTES = 1 << 9,
    ASSOCIATES = 1 << 10, /* on integers */
    ADDS = 1 << 11,       /* or subtracts */
    DIVIDES = 1 << 12,
    SHIFTS = 1 << 13, /* or rotates */
    SYNCS = 1 << 14,  /* it is volatile or atomic: see atomic.h */
    LANES = 1 << 15   /* it makes or reads vectors: see vector.h */
};

/* What an instruction's type may be, or at what type it reads an operand. */
enum typing {
    TYPED_NONE,
    TYPED_ANY,
    TYPED_INTEGER,
    TYPED_FLOAT,
    TYPED_VECTOR,
    TYPED_WORD,
    TYPED_LONG,
    TYPED_OWN,    /* the instruction's type */
    TYPED_FROM,   /* its `from` */
    TYPED_LANE,   /* that which holds a lane of the instruction's type */
    TYPED_ACCESS, /* that of its access */
    TYPED_PASSED  /* as a signature says */
};

enum { LIST = 0xff };

struct op_info {
    char text[10];
    uint8_t operands;              /* how many of args[] are values, or LIST */
    uint8_t result, first, others; /* typings */
    uint16_t properties;
};

extern const struct op_info ph_ops[NUM_OPS];

/* All ones for each operand of an opcode that has one or two, and otherwise 0. */
struct operand_masks {
    uint32_t first, second;
};

extern const struct operand_masks ph_operand_masks[NUM_OPS];

static inline bool op_is(unsigned op, unsigned properties)
{
    return ph_ops[op].properties & properties;
}

#endif
