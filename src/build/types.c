/* Types: those that are built in, and aggregates. */
#include <phial/vectors.h>

#include "build/builder.h"
#include "ir/front/aggregate.h"

/* clang-format off */
/* By the ids in build.h. */
static const struct scalar_type scalars[] = {
    [1]  = {"I32", TYPE_W, ACCESS_SW, SCALAR_W, false},
    [2]  = {"I64", TYPE_L, ACCESS_L,  SCALAR_L, false},
    [3]  = {"F32", TYPE_S, ACCESS_S,  SCALAR_S, false},
    [4]  = {"F64", TYPE_D, ACCESS_D,  SCALAR_D, false},
    [5]  = {"I8",  TYPE_W, ACCESS_SB, SCALAR_B, false},
    [6]  = {"U8",  TYPE_W, ACCESS_UB, SCALAR_B, true},
    [7]  = {"I16", TYPE_W, ACCESS_SH, SCALAR_H, false},
    [8]  = {"U16", TYPE_W, ACCESS_UH, SCALAR_H, true},
    [9]  = {"U32", TYPE_W, ACCESS_UW, SCALAR_W, true},
    [10] = {"U64", TYPE_L, ACCESS_L,  SCALAR_L, true},
};

/* In the order of those in vectors.h. */
static const struct scalar_type vectors[] = {
    {"I8X16",  TYPE_B16, ACCESS_V16, SCALAR_V16, false},
    {"I16X8",  TYPE_H8,  ACCESS_V16, SCALAR_V16, false},
    {"I32X4",  TYPE_W4,  ACCESS_V16, SCALAR_V16, false},
    {"I64X2",  TYPE_L2,  ACCESS_V16, SCALAR_V16, false},
    {"F32X4",  TYPE_S4,  ACCESS_V16, SCALAR_V16, false},
    {"F64X2",  TYPE_D2,  ACCESS_V16, SCALAR_V16, false},
    {"I8X32",  TYPE_B32, ACCESS_V32, SCALAR_V32, false},
    {"I16X16", TYPE_H16, ACCESS_V32, SCALAR_V32, false},
    {"I32X8",  TYPE_W8,  ACCESS_V32, SCALAR_V32, false},
    {"I64X4",  TYPE_L4,  ACCESS_V32, SCALAR_V32, false},
    {"F32X8",  TYPE_S8,  ACCESS_V32, SCALAR_V32, false},
    {"F64X4",  TYPE_D4,  ACCESS_V32, SCALAR_V32, false},
};
/* clang-format on */

static bool is_scalar(phial_type type)
{
    return id_is_among(type.id, 0, 1, COUNT_OF(scalars));
}

const struct scalar_type *ph_built_in_scalar(phial_type type)
{
    if (is_scalar(type))
        return &scalars[type.id];
    uint64_t index = type.id - PHIAL_I8X16.id;
    return index < COUNT_OF(vectors) ? &vectors[index] : NULL;
}

aggregate_index ph_aggregate_of(phial_builder *b, phial_type type)
{
    if (id_is_among(type.id, b->stamp, 0, b->compositions.count))
        return (aggregate_index)type.id;
    if (type.id == 0 || type.id > PHIAL_F64X4.id)
        ph_refuse_handle(b, type.id, "type", false);
    return NONE;
}

const struct scalar_type *ph_scalar_type(phial_builder *b, phial_type type)
{
    if (LIKELY(is_scalar(type)))
        return &scalars[type.id];
    if (ph_aggregate_of(b, type) != NONE)
        MISUSE(b, "the type is an aggregate, but must be a scalar");
    if (ph_built_in_scalar(type))
        MISUSE(b, "the type is a vector, but must be a scalar");
    if (is_same_type(type, PHIAL_REF))
        MISUSE(b, "PHIAL_REF cannot stand here: use PHIAL_I64, and phial_reference() on a result");
    MISUSE(b, "%s cannot stand here",
           is_same_type(type, PHIAL_VOID)  ? "PHIAL_VOID"
           : is_same_type(type, PHIAL_ENV) ? "PHIAL_ENV"
                                           : "PHIAL_ELLIPSIS");
}

const struct scalar_type *ph_stored_type(phial_builder *b, phial_type type)
{
    const struct scalar_type *found = ph_built_in_scalar(type);
    return LIKELY(found) ? found : ph_scalar_type(b, type);
}

enum type ph_value_type(phial_builder *b, phial_type type)
{
    const struct scalar_type *scalar = ph_stored_type(b, type);
    if (is_below_word(scalar))
        MISUSE(b, "the type is PHIAL_%s, but no value is narrower than an I32", scalar->name);
    return scalar->type;
}

phial_type phial_type_of(phial_builder *b, phial_value value)
{
    ENTER_FOR(b, phial_type);
    require_function(b);
    ref r = ref_of(b, value);
    if (is_reference(b, r))
        return PHIAL_REF;
    enum type type = type_of_ref(b, r);
    phial_type found = is_vector(type) ? PHIAL_I8X16 : PHIAL_I32;
    while (ph_built_in_scalar(found)->type != type)
        found.id++;
    return found;
}

void ph_check_alignment(phial_builder *b, uint32_t align, uint32_t limit)
{
    if (align > limit)
        MISUSE(b, "the alignment is above the limit of %u", (unsigned)limit);
    if (align && !is_power_of_two(align))
        MISUSE(b, "the alignment %u is not a power of two", (unsigned)align);
}

/* ---- Aggregates ----------------------------------------------------------------------------- */

static struct aggregate summary_of(phial_builder *b, phial_type type)
{
    aggregate_index aggregate = ph_aggregate_of(b, type);
    return aggregate == NONE ? ph_scalar_member(ph_stored_type(b, type)->scalar)
                             : b->module.aggregates.at[aggregate];
}

struct member ph_as_member(const phial_builder *b, phial_type type)
{
    const struct composition *array =
        ph_built_in_scalar(type) ? NULL : &b->compositions.at[(uint32_t)type.id];
    return array && array->shape == SHAPE_ARRAY ? (struct member){array->members[0], array->count}
                                                : (struct member){type, 1};
}

/* Returns its offset. */
static uint64_t add_member(phial_builder *b, struct aggregate_builder *layout, struct member member)
{
    struct aggregate summary = summary_of(b, member.type);
    uint64_t offset = align_up(layout->offset, summary.align);
    if (member.count > MAX_OBJECT_SIZE || !ph_add_member(layout, &summary, member.count))
        MISUSE(b, "the type is larger than the limit of 1 TiB");
    return offset;
}

static struct string next_name(phial_builder *b)
{
    char *name = NEW(&b->arena, char, 1 + MAX_DECIMAL_LENGTH);
    name[0] = 't';
    const char *end = ph_write_unsigned(name + 1, b->compositions.count);
    return (struct string){name, (uint32_t)(end - name)};
}

static phial_type add_composition(phial_builder *b, aggregate_index aggregate,
                                  struct composition composition)
{
    assert(aggregate == b->compositions.count);
    VEC_PUSH(&b->arena, b->compositions, composition);
    return (phial_type){make_id(b->stamp, aggregate)};
}

static phial_type compose(phial_builder *b, enum shape shape, const phial_type *members,
                          size_t count, uint32_t align)
{
    require_array(b, members, count);
    ph_check_alignment(b, align, MAX_ALIGNMENT);
    if (count > INT32_MAX)
        MISUSE(b, "the type has too many members");
    bool is_union = shape == SHAPE_UNION && count > 0;
    struct aggregate_builder layout = ph_begin_aggregate(next_name(b), align, is_union);
    uint64_t *offsets = NEW(&b->arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        summary_of(b, members[i]); /* checks the handle */
        offsets[i] = add_member(b, &layout, ph_as_member(b, members[i]));
        if (is_union)
            ph_end_members(&layout);
    }
    if (!is_union)
        ph_end_members(&layout);
    members = NEW_COPY(&b->arena, phial_type, members, count);
    return add_composition(b, ph_end_aggregate(&layout, &b->module),
                           (struct composition){shape, align, count, members, offsets});
}

phial_type phial_struct_type(phial_builder *b, const phial_type *members, size_t count,
                             uint32_t align)
{
    ENTER_FOR(b, phial_type);
    return compose(b, SHAPE_STRUCT, members, count, align);
}

phial_type phial_union_type(phial_builder *b, const phial_type *members, size_t count,
                            uint32_t align)
{
    ENTER_FOR(b, phial_type);
    return compose(b, SHAPE_UNION, members, count, align);
}

phial_type phial_array_type(phial_builder *b, phial_type element, uint64_t count)
{
    ENTER_FOR(b, phial_type);
    struct aggregate_builder layout = ph_begin_aggregate(next_name(b), 0, false);
    add_member(b, &layout, (struct member){element, count});
    ph_end_members(&layout);
    struct composition array = {.shape = SHAPE_ARRAY,
                                .count = count,
                                .members = NEW_COPY(&b->arena, phial_type, &element, 1)};
    return add_composition(b, ph_end_aggregate(&layout, &b->module), array);
}

phial_type phial_opaque_type(phial_builder *b, uint64_t size, uint32_t align)
{
    ENTER_FOR(b, phial_type);
    ph_check_alignment(b, align, MAX_ALIGNMENT);
    if (align == 0)
        MISUSE(b, "an opaque type needs an alignment");
    if (size > MAX_OBJECT_SIZE)
        MISUSE(b, "the type is larger than the limit of 1 TiB");
    return add_composition(b, ph_add_opaque(&b->module, next_name(b), align, size),
                           (struct composition){.shape = SHAPE_OPAQUE, .align = align});
}

uint64_t phial_size_of(phial_builder *b, phial_type type)
{
    ENTER_FOR(b, uint64_t);
    return summary_of(b, type).size;
}

uint32_t phial_align_of(phial_builder *b, phial_type type)
{
    ENTER_FOR(b, uint32_t);
    return summary_of(b, type).align;
}

uint64_t phial_offset_of(phial_builder *b, phial_type type, uint64_t member)
{
    ENTER_FOR(b, uint64_t);
    aggregate_index aggregate = ph_aggregate_of(b, type);
    if (aggregate == NONE || member >= b->compositions.at[aggregate].count)
        MISUSE(b, "the type has no member %llu", (unsigned long long)member);
    const struct composition *composition = &b->compositions.at[aggregate];
    return composition->shape == SHAPE_ARRAY ? member * summary_of(b, composition->members[0]).size
                                             : composition->offsets[member];
}
