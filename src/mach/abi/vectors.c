/* Passing vectors.
 *
 * A convention is asked about a vector as about a structure that holds nothing else, since nearly
 * all treat the two alike. Where no register holds vectors, it is told that they are longs. */
#include "mach/abi/lowering.h"

const struct aggregate *ph_vector_structure(enum type type)
{
#define HOLDING(scalar, bytes)                                                                     \
    {                                                                                              \
        .size = (bytes), .align = (bytes), .starts = {[scalar] = 1}, .scalars = 1 << (scalar),     \
        .num_scalars = 1, .last_scalar = (scalar)                                                  \
    }
    static const struct aggregate narrow = HOLDING(SCALAR_V16, VECTOR_SIZE),
                                  wide = HOLDING(SCALAR_V32, WIDE_VECTOR_SIZE);
#undef HOLDING
    return type_size(type) == VECTOR_SIZE ? &narrow : &wide;
}

struct aggregate ph_vectors_as_longs(struct aggregate aggregate)
{
    uint32_t *starts = aggregate.starts;
    starts[SCALAR_L] |= starts[SCALAR_V16] * 0x0101 | starts[SCALAR_V32] * 0x01010101;
    starts[SCALAR_V16] = starts[SCALAR_V32] = 0;
    aggregate.scalars = (aggregate.scalars & ~VECTOR_SCALARS) | 1 << SCALAR_L;
    aggregate.num_scalars = MANY_SCALARS;
    return aggregate;
}

void ph_fit_vector_parts(const struct lowering *l, enum type type, struct placement *placement)
{
    if (placement->kind == ON_STACK) {
        uint32_t size = MIN(type_size(type), widest_register(l->f->module->features));
        uint32_t where = placement->parts[0].where;
        enum type part = size < VECTOR_SIZE ? TYPE_L : ph_vector_type(lane_access(type), size);
        *placement = (struct placement){.kind = IN_PARTS};
        for (uint32_t at = 0; at < type_size(type); at += size)
            placement->parts[placement->num_parts++] =
                (struct part){part, HOME_STACK, at, size, where + at};
    } else if (placement->kind == IN_PARTS && placement->num_parts == 1) {
        placement->parts[0].type = type;
    }
}

static ref take_part(struct builder at, ref vector, unsigned size, struct part part)
{
    if (part.size == size)
        return vector;
    struct inst half = {.op = OP_VEXTRACT, .type = TYPE_L, .from = TYPE_L2};
    if (size == WIDE_VECTOR_SIZE)
        half = (struct inst){.op = OP_VHALF, .type = TYPE_L2, .from = TYPE_L4};
    half.args[0] = vector;
    half.args[2] = part.offset % size / (size / 2);
    return take_part(at, build(at, half), size / 2, part);
}

void ph_split_vector(struct builder at, ref vector, enum type type,
                     const struct placement *placement, ref *to)
{
    for (unsigned i = 0; i < placement->num_parts; i++)
        to[i] = take_part(at, vector, type_size(type), placement->parts[i]);
}

ref ph_join_vector(struct builder at, enum type type, const ref *parts, unsigned count)
{
    if (count == 1)
        return *parts;
    enum type from = type_size(type) == VECTOR_SIZE ? TYPE_L : TYPE_L2;
    ref low = ph_join_vector(at, from, parts, count / 2);
    ref high = ph_join_vector(at, from, parts + count / 2, count / 2);
    return build(at,
                 (struct inst){.op = OP_VJOIN, .type = type, .from = from, .args = {low, high}});
}
