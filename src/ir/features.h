/* What the processor that code is made for can do. A module holds its `features`. */
#ifndef PHIAL_IR_FEATURES_H
#define PHIAL_IR_FEATURES_H

/* Flags: the operations that a target does cheaply, so that the optimiser may make them. Every
 * target has OP_SWITCH; OP_MULH and OP_UMULH of longs; and OP_SQRT, OP_ABS, OP_MIN and OP_MAX of
 * floats. Legalising expands the rest. */
enum features {
    HAS_ROTATE = 1 << 0,
    HAS_BSWAP = 1 << 1,
    HAS_SELECT = 1 << 2,
    HAS_FLOAT_SELECT = 1 << 3,
    HAS_UNALIGNED_ACCESS = 1 << 4,
    HAS_SQRT = 1 << 5,           /* in place of a call of the library */
    HAS_INDEXED_ACCESS = 1 << 6, /* at two registers plus an offset */
    HAS_SCALED_INDEX = 1 << 7,   /* at a register plus another times the size of the access */
    HAS_SUM_OVERFLOW = 1 << 8,   /* and that of a difference */
    HAS_PRODUCT_OVERFLOW = 1 << 9,
    HAS_ZERO_COUNTS = 1 << 10,
    HAS_COPYSIGN = 1 << 11,
    HAS_ROUNDING = 1 << 12,
    HAS_VECTORS = 1 << 13,      /* registers of 16 bytes */
    HAS_WIDE_VECTORS = 1 << 14, /* and of 32 */
    HAS_POPULATION_COUNT = 1 << 15,

    /* Only floats may be put in the vector registers, which a kernel does not save. */
    SPARES_VECTOR_REGISTERS = 1 << 16,
    /* The result of the simplest operation on integer lanes takes two cycles. */
    HAS_SLOW_LANES = 1 << 17,
    /* Some of its processors wait for each operand, and run nothing later meanwhile. */
    MAY_RUN_IN_ORDER = 1 << 18,

    FIRST_FEATURE_OF_ISA = 1 << 24 /* and up: these mean something to one target alone */
};

#endif
