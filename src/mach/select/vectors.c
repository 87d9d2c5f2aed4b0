#include "mach/select/vectors.h"

#include "ir/vector_typing.h"

static value_id note_size(struct selector *s, value_id value, unsigned size)
{
    VEC_PUSH(s->arena, s->vectors, (struct sized_value){value, size});
    return value;
}

value_id ph_new_vector(struct selector *s, unsigned size)
{
    return note_size(s, ph_new_value(s, CLASS_FLOAT), size);
}

value_id ph_vector_recipe(struct selector *s, unsigned size, struct insn recipe)
{
    return note_size(s, ph_constant(s, CLASS_FLOAT, &recipe), size);
}

static uint32_t find_literal(struct selector *s, const struct literal *literal)
{
    struct mach *m = s->m;
    for (uint64_t key = hash_of_literal(literal);; key++) {
        uint32_t *index = map_slot(s->arena, &s->literal_map, key);
        if (*index == NONE) {
            *index = m->literals.count;
            VEC_PUSH(s->arena, m->literals, *literal);
        }
        if (memcmp(&m->literals.at[*index], literal, sizeof *literal) == 0)
            return *index;
    }
}

struct address ph_vector_literal(struct selector *s, const struct vector_bytes *bytes,
                                 unsigned size)
{
    struct literal literal = {0};
    for (unsigned i = 0; i < size / 8; i++)
        literal.words[i] = bits_of_lane(bytes, ACCESS_L, i);
    return (struct address){.mode = MODE_LITERAL,
                            .symbol = find_literal(s, &literal),
                            .shift = (uint8_t)(lowest_bit(size) | LITERAL_IS_LISTED)};
}

void ph_size_values(struct selector *s)
{
    for (ref r = 1; r < s->f->insts.count; r++)
        if (s->usage[r].value && is_vector(s->insts[r].type))
            note_size(s, s->usage[r].value, type_size(s->insts[r].type));
    if (!s->vectors.count)
        return;
    struct mach *m = s->m;
    phial_ra_size *sizes = NEW(s->arena, phial_ra_size, s->values.count);
    for (value_id value = 0; value < s->values.count; value++)
        sizes[value] = (phial_ra_size){.size = POINTER_SIZE};
    for (uint32_t i = 0; i < s->vectors.count; i++) {
        struct sized_value vector = s->vectors.at[i];
        sizes[vector.value].size = (uint16_t)MAX(sizes[vector.value].size, vector.size);
        m->vector_size = MAX(m->vector_size, vector.size);
    }
    m->func.sizes = sizes;
}
