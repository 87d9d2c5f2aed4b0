/* Vector types by their shape, and vector constants. */
#include "ir/vector.h"

enum type ph_vector_type(unsigned lane, unsigned size)
{
    for (unsigned type = 0; type < NUM_TYPES; type++)
        if (is_vector(type) && lane_access(type) == as_unsigned(lane) && type_size(type) == size)
            return type;
    return TYPE_VOID;
}

/* Reads the `size` bytes of a scalar or a vector, if it is a constant. */
static bool read_constant(const struct func *f, ref r, unsigned size, uint8_t *bytes)
{
    const struct inst *inst = inst_at(f, r);
    switch (inst->op) {
    case OP_CONST:
        for (unsigned i = 0; i < size; i++)
            bytes[i] = (uint8_t)(inst->bits >> 8 * i);
        return true;
    case OP_VSPLAT:
        if (!read_constant(f, inst->args[0], lane_size(inst->type), bytes))
            return false;
        for (unsigned i = lane_size(inst->type); i < size; i++)
            bytes[i] = bytes[i - lane_size(inst->type)];
        return true;
    case OP_VJOIN:
        return read_constant(f, inst->args[0], size / 2, bytes) &&
               read_constant(f, inst->args[1], size / 2, bytes + size / 2);
    default:
        return false;
    }
}

bool ph_vector_constant(const struct func *f, ref r, struct vector_bytes *bytes)
{
    return read_constant(f, r, type_size(inst_at(f, r)->type), bytes->at);
}

static ref long_of_bytes(struct func *f, const uint8_t *bytes)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < sizeof bits; i++)
        bits |= (uint64_t)bytes[i] << 8 * i;
    return ph_const(f, TYPE_L, bits);
}

static ref build_constant(struct builder at, enum type type, const uint8_t *bytes)
{
    unsigned size = type_size(type), half = size / 2;
    if (size == sizeof(uint64_t))
        return long_of_bytes(at.f, bytes);
    if (memcmp(bytes, bytes + sizeof(uint64_t), size - sizeof(uint64_t)) == 0)
        return build_unary(at, OP_VSPLAT, ph_vector_type(ACCESS_L, size), 0, TYPE_VOID,
                           long_of_bytes(at.f, bytes));
    enum type from = size == VECTOR_SIZE ? TYPE_L : TYPE_L2;
    ref low = build_constant(at, from, bytes), high = build_constant(at, from, bytes + half);
    return build(at,
                 (struct inst){.op = OP_VJOIN, .type = type, .from = from, .args = {low, high}});
}

ref ph_build_vector_constant(struct builder at, enum type type, const struct vector_bytes *bytes)
{
    at.f->has_vectors = true;
    return build_constant(at, type, bytes->at);
}
