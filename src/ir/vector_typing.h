/* Which types the instructions with LANES may have. */
#ifndef PHIAL_IR_VECTOR_TYPING_H
#define PHIAL_IR_VECTOR_TYPING_H

#include "ir/vector.h"

/* For an `op` that makes a vector of `type` from operands at `from`, and is no comparison: the
 * usual `from`. TYPE_VOID if there is none. */
enum type ph_vector_source(unsigned op, unsigned type);

/* Whether `sub` must be SIGN_SIGNED or SIGN_UNSIGNED. */
bool ph_needs_sign(const struct inst *inst);

/* Whether all but its operands is as ops.def says. */
bool ph_has_valid_lanes(const struct inst *inst);

/* What an `op` with this `sub` does to each lane of `type`, once that is extended as it needs; or
 * OP_NOP if no one operation on scalars does that. */
enum op ph_scalar_namesake(unsigned op, unsigned sub, unsigned type);

/* Extended as `access` says. */
static inline uint64_t bits_of_lane(const struct vector_bytes *bytes, unsigned access,
                                    unsigned lane)
{
    uint64_t bits = 0;
    unsigned size = access_size(access);
    assert(size > 0);
    for (unsigned i = 0; i < size; i++)
        bits |= (uint64_t)bytes->at[lane * size + i] << 8 * i;
    return extend_bits(bits, access);
}

/* Whether its result is a scalar. */
static inline bool leaves_lanes(unsigned op)
{
    return ph_ops[op].result != TYPED_VECTOR;
}

/* The type that tells an instruction from the others of its opcode and `sub`. */
static inline enum type subject_type(const struct inst *inst)
{
    return inst->op == OP_VCMP || leaves_lanes(inst->op) ? inst->from : inst->type;
}

/* How an OP_VEXTRACT or an OP_VREDUCE extends its lane. */
static inline enum access extracted_access(const struct inst *inst)
{
    return inst->sub == SIGN_SIGNED ? as_signed(lane_access(inst->from)) : lane_access(inst->from);
}

/* That of a comparison of two of `type`. */
static inline enum type mask_type(unsigned type)
{
    return has_float_lanes(type) ? twin_type(type) : type;
}

#endif
