/* Turning a value into the scalars that carry it, and back. */
#include "mach/abi/lowering.h"

ref ph_build_aligned_slot(const struct lowering *l, uint32_t size, uint32_t align)
{
    struct builder entry = builder_before(l->f, end_of_params(l));
    uint32_t slack = align > l->abi->stack_align ? align - l->abi->stack_align : 0;
    ref address = build_slot(entry, size + slack, lowest_bit(align - slack));
    if (!slack)
        return address;
    address = build_with_const(entry, OP_ADD, TYPE_L, address, slack);
    return build_with_const(entry, OP_AND, TYPE_L, address, -(uint64_t)align);
}

static enum type stored_type(struct part part)
{
    return is_integer(part.type) ? int_type_for(part.size) : (enum type)part.type;
}

ref ph_build_aggregate_slot(const struct lowering *l, const struct aggregate *aggregate,
                            const struct placement *placement)
{
    uint32_t size = (uint32_t)aggregate->size, align = aggregate->align;
    if (placement->kind == BY_REFERENCE)
        align = MAX(align, l->abi->copy_align);
    for (unsigned i = 0; placement->kind == IN_PARTS && i < placement->num_parts; i++) {
        unsigned stored = type_size(stored_type(placement->parts[i]));
        size = MAX(size, placement->parts[i].offset + stored);
        align = MAX(align, stored);
    }
    return ph_build_aligned_slot(l, size, align);
}

void ph_take_over(struct builder at, ref old, ref made)
{
    struct func *f = at.f;
    struct inst copy = {.op = OP_COPY, .type = inst_at(f, old)->type, .args = {made}};
    copy.place = NONE;
    *inst_at(f, old) = copy;
    ph_inst_insert(f, at.point.before, old);
}

/* Reads exactly the part's bytes, in several loads if their number is odd. */
static ref load_part(struct builder at, ref address, struct part part)
{
    if (part.size == type_size(part.type))
        return build_load(at, part.type, address, (int32_t)part.offset);
    ref whole = 0;
    for (unsigned done = 0; done < part.size;) {
        enum access access = widest_access(part.size - done);
        ref bytes = build_load_as(at, part.type, access, address, (int32_t)(part.offset + done));
        if (whole) {
            bytes = build_binary(at, OP_SHL, part.type, bytes, ph_const(at.f, TYPE_W, 8 * done));
            bytes = build_binary(at, OP_OR, part.type, whole, bytes);
        }
        whole = bytes;
        done += access_size(access);
    }
    return whole;
}

void ph_copy_value(struct builder at, ref to, ref value, struct passing passing)
{
    if (is_vector(passing.type))
        build_store(at, passing.type, to, 0, value);
    else
        build_blit(at, to, value, (uint32_t)aggregate_of(at.f, passing)->size);
}

void ph_send_value(const struct lowering *l, struct builder at, ref value, struct passing passing,
                   const struct placement *placement, ref *to)
{
    const struct aggregate *aggregate = aggregate_of(at.f, passing);
    if (placement->kind == BY_REFERENCE) {
        *to = ph_build_aggregate_slot(l, aggregate, placement);
        ph_copy_value(at, *to, value, passing);
    } else if (is_vector(passing.type)) {
        ph_split_vector(at, value, passing.type, placement, to);
    } else if (placement->kind == ON_STACK) {
        *to = value;
    } else if (aggregate) {
        for (unsigned i = 0; i < placement->num_parts; i++)
            to[i] = load_part(at, value, placement->parts[i]);
    } else if (passing.kind == PASS_NARROW) {
        *to = build_extend(at, TYPE_W, passing.access, value);
    } else {
        for (unsigned i = 0; i < placement->num_parts; i++)
            to[i] = build_cast(at, value, passing.type, placement->parts[i].type);
    }
}

ref ph_receive_value(const struct lowering *l, struct builder at, const ref *from,
                     struct passing passing, const struct placement *placement)
{
    const struct aggregate *aggregate = aggregate_of(at.f, passing);
    if (UNLIKELY(is_vector(passing.type)))
        return placement->kind == BY_REFERENCE
                   ? build_load(at, passing.type, *from, 0)
                   : ph_join_vector(at, passing.type, from, placement->num_parts);
    if (placement->kind != IN_PARTS)
        return *from;
    if (!aggregate)
        return build_cast(at, *from, placement->parts[0].type, passing.type);
    ref slot = ph_build_aggregate_slot(l, aggregate, placement);
    for (unsigned i = 0; i < placement->num_parts; i++)
        build_store(at, stored_type(placement->parts[i]), slot, (int32_t)placement->parts[i].offset,
                    from[i]);
    return slot;
}
