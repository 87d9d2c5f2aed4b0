/* The operations on vectors that do in each lane what one on scalars does. */
#ifndef PHIAL_OPT_VECTOR_NAMESAKES_H
#define PHIAL_OPT_VECTOR_NAMESAKES_H

#include "ir/op.h"

/* OP_NOP if there is none. A minimum or a maximum also needs its sign. */
static inline enum op vector_namesake(unsigned op)
{
    /* clang-format off */
    static const uint8_t namesakes[NUM_OPS] = {
        [OP_ADD] = OP_VADD,   [OP_SUB] = OP_VSUB,   [OP_MUL] = OP_VMUL,   [OP_DIV] = OP_VDIV,
        [OP_NEG] = OP_VNEG,   [OP_ABS] = OP_VABS,   [OP_AND] = OP_VAND,   [OP_OR] = OP_VOR,
        [OP_XOR] = OP_VXOR,   [OP_SHL] = OP_VSHL,   [OP_SHR] = OP_VSHR,   [OP_SAR] = OP_VSAR,
        [OP_MIN] = OP_VMIN,   [OP_MAX] = OP_VMAX,   [OP_UMIN] = OP_VMIN,  [OP_UMAX] = OP_VMAX,
        [OP_SQRT] = OP_VSQRT, [OP_POPCNT] = OP_VPOPCNT,
    };
    /* clang-format on */
    return namesakes[op];
}

#endif
