/* The builder's vectors, of 128 or 256 bits. docs/vectors.md is the manual.
 *
 *     phial_value sums = phial_add(b, phial_load_at(b, PHIAL_I32X4, p, 0),
 *                                  phial_splat(b, PHIAL_I32X4, phial_i32(b, 1)));
 *     phial_return(b, phial_reduce(b, PHIAL_REDUCE_ADD, sums));
 *
 * Loads, stores, variables, phis, signatures, members and phial_select() take these types. The
 * arithmetic of build.h works lane by lane where vectors have it, and phial_compare() gives integer
 * lanes of all ones or 0. Operands have one type, unless a comment says otherwise. */
#ifndef PHIAL_VECTORS_H
#define PHIAL_VECTORS_H

#include "build.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PHIAL_I8X16 PHIAL_BUILT_IN_TYPE(15)
#define PHIAL_I16X8 PHIAL_BUILT_IN_TYPE(16)
#define PHIAL_I32X4 PHIAL_BUILT_IN_TYPE(17)
#define PHIAL_I64X2 PHIAL_BUILT_IN_TYPE(18)
#define PHIAL_F32X4 PHIAL_BUILT_IN_TYPE(19)
#define PHIAL_F64X2 PHIAL_BUILT_IN_TYPE(20)
#define PHIAL_I8X32 PHIAL_BUILT_IN_TYPE(21)
#define PHIAL_I16X16 PHIAL_BUILT_IN_TYPE(22)
#define PHIAL_I32X8 PHIAL_BUILT_IN_TYPE(23)
#define PHIAL_I64X4 PHIAL_BUILT_IN_TYPE(24)
#define PHIAL_F32X8 PHIAL_BUILT_IN_TYPE(25)
#define PHIAL_F64X4 PHIAL_BUILT_IN_TYPE(26)

/* ---- Making and moving ---------------------------------------------------------------------- */

/* Lane 0 is at the lowest address. The scalar for a lane of 8 or 16 bits is an I32, and an integer
 * lane takes the low bytes of a wider one. Even a vector of constants belongs to its block. */
PHIAL_API phial_value phial_vector(phial_builder *b, phial_type type, const phial_value *lanes,
                                   size_t num_lanes);
PHIAL_API phial_value phial_splat(phial_builder *b, phial_type type, phial_value x);

/* The same bits, as another vector of their size. */
PHIAL_API phial_value phial_as_vector(phial_builder *b, phial_type type, phial_value v);

/* The first extends a lane of 8 or 16 bits by zeros, and the second by its sign. */
PHIAL_API phial_value phial_extract(phial_builder *b, phial_value v, uint32_t lane);
PHIAL_API phial_value phial_sextract(phial_builder *b, phial_value v, uint32_t lane);
PHIAL_API phial_value phial_insert(phial_builder *b, phial_value v, phial_value x, uint32_t lane);

/* For each lane of the result, the number of a lane of `x` and `y` in a row. */
PHIAL_API phial_value phial_shuffle(phial_builder *b, phial_value x, phial_value y,
                                    const uint8_t *lanes, size_t num_lanes);

/* Of bytes: for each byte n of `y`, byte n of `x`, or 0 if there is none. */
PHIAL_API phial_value phial_swizzle(phial_builder *b, phial_value x, phial_value y);

/* 256 bits from two halves, or an I64X2 from two I64s; and the halves of 256 bits. */
PHIAL_API phial_value phial_join(phial_builder *b, phial_value low, phial_value high);
PHIAL_API phial_value phial_low(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_high(phial_builder *b, phial_value x);

/* ---- Lane by lane --------------------------------------------------------------------------- */

/* The bits: ~x; x & ~y; and those of `x` where `mask`, any vector of that size, has ones. */
PHIAL_API phial_value phial_not(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_andnot(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_blend(phial_builder *b, phial_value mask, phial_value x, phial_value y);

/* Of integers: the greater less the lesser. */
PHIAL_API phial_value phial_absdiff(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_uabsdiff(phial_builder *b, phial_value x, phial_value y);

/* Of lanes of 8 or 16 bits: the nearest number that fits; and (x + y + 1) / 2. */
PHIAL_API phial_value phial_addsat(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_uaddsat(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_subsat(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_usubsat(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_uavg(phial_builder *b, phial_value x, phial_value y);

/* Of lanes of 16 bits: (x * y + 0x4000) >> 15, saturated. */
PHIAL_API phial_value phial_mulq15(phial_builder *b, phial_value x, phial_value y);

/* Of floats: y < x ? y : x, and x < y ? y : x. */
PHIAL_API phial_value phial_pmin(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_pmax(phial_builder *b, phial_value x, phial_value y);

/* Between integers and floats of one width. The last two saturate, and a NaN gives 0. */
PHIAL_API phial_value phial_itof(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_uitof(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_ftoi(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_ftoui(phial_builder *b, phial_value x);

/* ---- Wider and narrower lanes --------------------------------------------------------------- */

/* Each result has its operands' size. Half of the lanes, extended; singles become doubles. */
PHIAL_API phial_value phial_widenlow(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_widenhigh(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_uwidenlow(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_uwidenhigh(phial_builder *b, phial_value x);

/* The exact products of half of the lanes. */
PHIAL_API phial_value phial_mullow(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_mulhigh(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_umullow(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_umulhigh(phial_builder *b, phial_value x, phial_value y);

/* The exact sums of neighbours; and those of the products of signed lanes of 16 bits. */
PHIAL_API phial_value phial_addpairs(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_uaddpairs(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_dot(phial_builder *b, phial_value x, phial_value y);

/* The lanes of `x` and then of `y`, at half the width. The first cuts integers and rounds doubles.
 * The others read signed integers, and saturate them to the signed or the unsigned range. */
PHIAL_API phial_value phial_narrow(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_narrowsat(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_unarrowsat(phial_builder *b, phial_value x, phial_value y);

/* ---- All the lanes -------------------------------------------------------------------------- */

typedef enum phial_reduction {
    /* Of signed integers, or of floats. */
    PHIAL_REDUCE_ADD,
    PHIAL_REDUCE_MIN,
    PHIAL_REDUCE_MAX,
    /* Of integers. */
    PHIAL_REDUCE_UMIN,
    PHIAL_REDUCE_UMAX,
    PHIAL_REDUCE_AND,
    PHIAL_REDUCE_OR,
    PHIAL_REDUCE_XOR
} phial_reduction;

/* A scalar: the low half is joined with the high one, until one lane is left. */
PHIAL_API phial_value phial_reduce(phial_builder *b, phial_reduction reduction, phial_value v);

/* Each is an I32. Bit i is the top bit of lane i; any integer lane is not 0; all are not. */
PHIAL_API phial_value phial_bitmask(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_any(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_all(phial_builder *b, phial_value x);

#ifdef __cplusplus
}
#endif

#endif
