/* Vectors, of 16 or 32 bytes. Lane 0 is at the lowest address.
 *
 * They have opcodes of their own, those with LANES, so no rule for scalars can mistake one. Of the
 * rest, only these may have a vector's type: OP_UNDEF, OP_PARAM, OP_PHI, OP_COPY, OP_SELECT,
 * OP_LOAD, OP_VAARG and OP_RESULT. OP_STORE, OP_CALL and OP_RET may read one. An access needs no
 * alignment.
 *
 * As with scalars, an instruction alone says how it reads its operands. So any vector may stand
 * where another of its size is read, and there is no cast.
 *
 * There is no vector OP_CONST either. A constant is an OP_VSPLAT or an OP_VJOIN of constants, which
 * is numbered, hoisted and inlined like any other pure instruction. */
#ifndef PHIAL_IR_VECTOR_H
#define PHIAL_IR_VECTOR_H

#include "ir/build.h"
#include "ir/features.h"

enum { VECTOR_SIZE = 16, WIDE_VECTOR_SIZE = 32 };

struct vector_bytes {
    uint8_t at[WIDE_VECTOR_SIZE];
};

/* What an OP_VFTOI makes of a float that is out of range. */
enum truncation {
    SATURATES, /* and a NaN gives 0 */
    /* As for the scalar OP_FTOSI to a word, anything. That holds for lanes of longs too. */
    FITS_SIGNED_WORD
};

static inline unsigned num_lanes(unsigned type)
{
    return type_table[type].lanes;
}

/* It is not signed. */
static inline enum access lane_access(unsigned type)
{
    return type_table[type].lane;
}

static inline unsigned lane_size(unsigned type)
{
    return access_size(lane_access(type));
}

/* Of the scalar that holds a lane. */
static inline enum type lane_type(unsigned type)
{
    return type_of_access(lane_access(type));
}

static inline bool has_float_lanes(unsigned type)
{
    return is_float_access(lane_access(type));
}

/* In bytes: the widest vector that a register holds with these features; or with none, a long. */
static inline unsigned widest_register(unsigned features)
{
    return features & HAS_WIDE_VECTORS ? WIDE_VECTOR_SIZE
           : features & HAS_VECTORS    ? VECTOR_SIZE
                                       : type_size(TYPE_L);
}

/* The vector of `size` bytes whose lanes the scalar access `lane` moves. */
enum type ph_vector_type(unsigned lane, unsigned size);

/* Whether the vector `r` is a constant. If so, as many of `bytes` are set as it has. */
bool ph_vector_constant(const struct func *f, ref r, struct vector_bytes *bytes);

/* Makes a constant, as an OP_VSPLAT if its longs are all alike. */
ref ph_build_vector_constant(struct builder at, enum type type, const struct vector_bytes *bytes);

/* What a target with these `features` spends on an instruction with LANES, in simple instructions;
 * or 0 if it cannot select it, so that legalising must expand it. `inst` need not be in `f`, and
 * an operand of 0 stands for a value that is no constant. */
typedef unsigned vector_cost(unsigned features, const struct func *f, const struct inst *inst);

#endif
