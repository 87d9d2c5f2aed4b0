#include "obj/draft.h"

#include "obj/section.h"

static void add_field(struct draft *draft, enum field_kind kind, unsigned size,
                      struct draft_field field)
{
    field.offset = buffer_size(&draft->bytes);
    field.kind = (uint8_t)kind;
    field.size = (uint8_t)size;
    VEC_PUSH(draft->bytes.arena, draft->fields, field);
    put_le(&draft->bytes, 0, size);
}

void ph_draft_address(struct draft *draft, symbol_index function, code_point point)
{
    add_field(draft, FIELD_ADDRESS, ADDRESS_SIZE,
              (struct draft_field){.function = function, .point = point});
}

void ph_draft_distance(struct draft *draft, symbol_index function, code_point point)
{
    add_field(draft, FIELD_DISTANCE, 4, (struct draft_field){.function = function, .point = point});
}

void ph_draft_length(struct draft *draft, symbol_index function, code_point from, code_point to)
{
    add_field(draft, FIELD_LENGTH, ADDRESS_SIZE,
              (struct draft_field){.function = function, .start = from, .point = to});
}

void ph_draft_short_length(struct draft *draft, symbol_index function, code_point from,
                           code_point to)
{
    add_field(draft, FIELD_LENGTH, 4,
              (struct draft_field){.function = function, .start = from, .point = to});
}

void ph_draft_place(struct draft *draft, struct draft_place place)
{
    add_field(draft, FIELD_PLACE, 4, (struct draft_field){.place = place});
}

void ph_draft_got(struct draft *draft, symbol_index symbol)
{
    add_field(draft, FIELD_GOT, 4, (struct draft_field){.function = symbol});
}

void ph_draft_symbol(struct draft *draft, symbol_index symbol)
{
    add_field(draft, FIELD_SYMBOL, ADDRESS_SIZE, (struct draft_field){.function = symbol});
}

void ph_draft_link(struct draft *draft, const struct draft *other, size_t offset)
{
    section_index section = ph_section_named(draft->object, other->name);
    add_field(draft, FIELD_LINK, 4,
              (struct draft_field){.section = section,
                                   .byte = (uint32_t)offset,
                                   .draft_start = section_at(draft->object, section)->size});
}

void ph_draft_file(const struct draft *draft, unsigned flags, uint32_t align)
{
    section_index section = ph_section_named(draft->object, draft->name);
    section_at(draft->object, section)->flags |= flags;
    draft->object->form->add_draft(draft, section, align);
}

struct draft_place ph_draft_file_part(struct draft *draft, unsigned flags, uint32_t align)
{
    section_index section = ph_section_named(draft->object, draft->name);
    uint64_t offset = align_up(section_at(draft->object, section)->size, align);
    draft->number = ++draft->object->num_parts;
    ph_draft_file(draft, flags, align);
    return (struct draft_place){section, draft->number, offset};
}
