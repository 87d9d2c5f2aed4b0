#include "obj/draft.h"

#include "obj/writers.h"

static bool is_text(const struct draft *draft)
{
    return draft->object->format == OBJECT_ASSEMBLY;
}

void ph_draft_fixup(struct draft *draft, unsigned kind, uint32_t section, uint64_t offset)
{
    VEC_PUSH(draft->bytes.arena, draft->fixups,
             (struct fixup){buffer_size(&draft->bytes), NULL, (int64_t)offset, section,
                            (uint8_t)kind, true});
    put_le(&draft->bytes, 0, kind == RELOC_ABS64 ? ADDRESS_SIZE : 4);
}

/* Ends the directive that has just been written. */
static void add_field(struct draft *draft, unsigned size)
{
    put_char(&draft->directives, '\n');
    VEC_PUSH(
        draft->bytes.arena, draft->fields,
        (struct text_field){buffer_size(&draft->bytes), buffer_size(&draft->directives), size});
    put_le(&draft->bytes, 0, size);
}

static void put_point(struct draft *draft, uint32_t function, uint32_t point)
{
    char *to = buffer_room(&draft->directives, MAX_LABEL_LENGTH);
    draft->directives.next =
        ph_write_unsigned(ph_write_label_prefix(to, draft->object, function), point);
}

void ph_draft_address(struct draft *draft, uint32_t function, uint32_t point)
{
    if (!is_text(draft)) {
        const struct site *site = &draft->object->sections->sites[function];
        ph_draft_fixup(draft, RELOC_ABS64, site->section, site->offset + point);
        return;
    }
    put_text(&draft->directives, "\t.quad ");
    put_point(draft, function, point);
    add_field(draft, ADDRESS_SIZE);
}

void ph_draft_length(struct draft *draft, uint32_t function, uint32_t from, uint32_t to)
{
    if (!is_text(draft)) {
        put_le(&draft->bytes, to - from, ADDRESS_SIZE);
        return;
    }
    put_text(&draft->directives, "\t.quad ");
    put_point(draft, function, to);
    put_char(&draft->directives, '-');
    put_point(draft, function, from);
    add_field(draft, ADDRESS_SIZE);
}

/* The label at the start of a draft. */
static void put_start(struct buffer *out, const struct draft *draft)
{
    put_text(out, draft->object->label_prefix);
    put_string(out, draft->name);
}

void ph_draft_link(struct draft *draft, const struct draft *other, size_t offset)
{
    if (!is_text(draft)) {
        uint32_t section = ph_section_named(draft->object, other->name);
        ph_draft_fixup(draft, RELOC_ABS32, section,
                       section_at(draft->object, section)->size + offset);
        return;
    }
    put_text(&draft->directives, "\t.long ");
    put_start(&draft->directives, other);
    put_char(&draft->directives, '+');
    put_unsigned(&draft->directives, offset);
    add_field(draft, 4);
}

static void print_bytes(const struct draft *draft, size_t from, size_t to)
{
    enum { BYTES_PER_LINE = 256 };
    struct buffer *out = &draft->object->out;
    for (; from < to; from += BYTES_PER_LINE) {
        uint32_t count = (uint32_t)MIN(to - from, BYTES_PER_LINE);
        put_text(out, "\t.ascii ");
        ph_put_quoted(out, (struct string){draft->bytes.start + from, count});
        put_char(out, '\n');
    }
}

static void print_draft(const struct draft *draft, uint32_t section, uint32_t align)
{
    struct buffer *out = &draft->object->out;
    put_char(out, '\n');
    ph_assembly_enter(draft->object, section, align, false);
    put_start(out, draft);
    put_text(out, ":\n");
    struct text_field done = {0};
    for (uint32_t i = 0; i < draft->fields.count; done = draft->fields.at[i++]) {
        const struct text_field *field = &draft->fields.at[i];
        print_bytes(draft, done.offset + done.size, field->offset);
        put_bytes(out, draft->directives.start + done.text_end, field->text_end - done.text_end);
    }
    print_bytes(draft, done.offset + done.size, buffer_size(&draft->bytes));
}

static void place_draft(const struct draft *draft, struct section *section, uint32_t align)
{
    struct object *object = draft->object;
    section->align = MAX(section->align, align);
    section->size = align_up(section->size, align);
    struct extent *extent = ph_section_extend(object, section, buffer_size(&draft->bytes));
    memcpy(extent->bytes, draft->bytes.start, extent->size);
    VEC_RESERVE(object->arena, section->fixups, draft->fixups.count);
    for (uint32_t i = 0; i < draft->fixups.count; i++) {
        struct fixup fixup = draft->fixups.at[i];
        fixup.field = extent->bytes + fixup.offset;
        fixup.offset += extent->offset;
        VEC_PUSH(object->arena, section->fixups, fixup);
    }
}

void ph_draft_file(const struct draft *draft, uint32_t flags, uint32_t align)
{
    uint32_t index = ph_section_named(draft->object, draft->name);
    struct section *section = section_at(draft->object, index);
    section->flags |= flags;
    if (is_text(draft))
        print_draft(draft, index, align);
    else
        place_draft(draft, section, align);
}
