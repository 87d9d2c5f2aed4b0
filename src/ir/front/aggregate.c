/* An aggregate keeps a summary of its members and not the members, so nesting is free. */
#include "ir/front/aggregate.h"

enum { SUMMARISED_BYTES = 32 };

unsigned ph_scalar_size(enum scalar scalar)
{
    static const uint8_t sizes[NUM_SCALARS] = {
        [SCALAR_B] = 1, [SCALAR_H] = 2, [SCALAR_W] = 4,    [SCALAR_L] = 8,
        [SCALAR_S] = 4, [SCALAR_D] = 8, [SCALAR_V16] = 16, [SCALAR_V32] = 32};
    return sizes[scalar];
}

struct aggregate ph_scalar_member(enum scalar scalar)
{
    struct aggregate member = {.size = ph_scalar_size(scalar), .align = ph_scalar_size(scalar)};
    member.starts[scalar] = member.num_scalars = 1;
    member.scalars = (uint8_t)(1 << scalar);
    member.last_scalar = (uint8_t)scalar;
    return member;
}

struct aggregate_builder ph_begin_aggregate(struct string name, uint32_t align, bool is_union)
{
    return (struct aggregate_builder){
        .type = {.name = name, .align = MAX(align, 1), .has_union = is_union}, .align = 1};
}

/* Notes what kinds of member a type gets with `count` of `member`. */
static void inherit_kinds(struct aggregate *type, const struct aggregate *member, uint64_t count)
{
    type->has_empty_array |= member->has_empty_array || count == 0;
    if (count == 0)
        return;
    type->opaque |= member->opaque;
    type->scalars |= member->scalars;
    type->has_union |= member->has_union && member->size;
    type->has_flexible_array |= member->has_flexible_array;
}

/* Notes the scalars of `count` of `member`, which lie from `start`. */
static void inherit_scalars(struct aggregate *type, const struct aggregate *member, uint64_t count,
                            uint64_t start)
{
    uint64_t end = start + count * member->size;
    for (uint64_t at = start; at < MIN(end, SUMMARISED_BYTES); at += member->size)
        for (unsigned s = 0; s < NUM_SCALARS; s++)
            type->starts[s] |= member->starts[s] << at;
    if (member->num_scalars && count) {
        type->num_scalars =
            (uint8_t)MIN(type->num_scalars + member->num_scalars * count, MANY_SCALARS);
        type->last_scalar = member->last_scalar;
        type->last_start = end - member->size + member->last_start;
    }
}

bool ph_add_member(struct aggregate_builder *layout, const struct aggregate *member, uint64_t count)
{
    struct aggregate *type = &layout->type;
    uint64_t start = align_up(layout->offset, member->align);
    if (member->size && count > (MAX_OBJECT_SIZE - start) / member->size)
        return false;
    type->has_padding |= start != layout->offset || (member->has_padding && count);
    inherit_scalars(type, member, count, start);
    inherit_kinds(type, member, count);
    layout->offset = start + count * member->size;
    layout->align = MAX(layout->align, member->align);
    layout->ends_empty = count == 0;
    return true;
}

void ph_end_members(struct aggregate_builder *layout)
{
    struct aggregate *type = &layout->type;
    type->has_padding |= layout->offset % layout->align != 0;
    type->has_flexible_array |= layout->ends_empty && layout->offset != 0;
    type->align = MAX(type->align, layout->align);
    type->size = MAX(type->size, layout->offset);
    layout->offset = 0;
    layout->align = 1;
    layout->ends_empty = false;
}

static aggregate_index add_aggregate(struct module *module, const struct aggregate *type)
{
    VEC_PUSH(module->arena, module->aggregates, *type);
    return module->aggregates.count - 1;
}

aggregate_index ph_end_aggregate(struct aggregate_builder *layout, struct module *module)
{
    struct aggregate *type = &layout->type;
    type->has_padding |= type->size % type->align != 0;
    type->size = align_up(type->size, type->align);
    return add_aggregate(module, type);
}

aggregate_index ph_add_opaque(struct module *module, struct string name, uint32_t align,
                              uint64_t size)
{
    return add_aggregate(
        module, &(struct aggregate){.name = name, .size = size, .align = align, .opaque = true});
}
