/* A draft in assembly: its bytes as strings, and each field as an expression of labels. */
#include "obj/asm/assembly.h"

static void put_point(struct object *object, symbol_index function, code_point point)
{
    char *to = buffer_room(&object->out, MAX_LABEL_LENGTH);
    object->out.next = ph_write_unsigned(ph_write_label_prefix(to, object, function), point);
}

/* The label at the start of the draft in a section. Some formats have a comma in the name. */
static void put_start(struct object *object, section_index section)
{
    struct string name = section_at(object, section)->name;
    put_text(&object->out, object->label_prefix);
    for (uint32_t i = 0; i < name.length; i++)
        put_char(&object->out, (char)(name.at[i] == ',' ? '.' : name.at[i]));
}

void ph_put_draft_place(struct object *object, section_index section, uint32_t byte)
{
    put_start(object, section);
    put_char(&object->out, '+');
    put_unsigned(&object->out, byte);
    put_char(&object->out, '\n');
}

void ph_put_part_label(struct object *object, uint32_t number)
{
    put_text(&object->out, object->label_prefix);
    put_text(&object->out, "part");
    put_unsigned(&object->out, number);
}

static void print_field(struct object *object, const struct draft_field *field)
{
    struct buffer *out = &object->out;
    if (field->kind != FIELD_LINK)
        put_text(out, field->size == 4 ? "\t.long " : "\t.quad ");
    switch ((enum field_kind)field->kind) {
    case FIELD_ADDRESS:
        put_point(object, field->function, field->point);
        if (field->bytes_after)
            ph_put_format(out, "+%u", (unsigned)field->bytes_after);
        break;
    case FIELD_GOT:
        assert(!"the assembler makes the call frames");
        break;
    case FIELD_SYMBOL:
        put_string(out, object->spellings[field->function]);
        break;
    case FIELD_DISTANCE:
        put_point(object, field->function, field->point);
        put_text(out, "-.");
        break;
    case FIELD_LENGTH:
        put_point(object, field->function, field->point);
        put_char(out, '-');
        put_point(object, field->function, field->start);
        break;
    case FIELD_PLACE:
        ph_put_part_label(object, field->place.number);
        put_text(out, "-.");
        break;
    case FIELD_LINK:
        syntax_of(object)->put_link(object, field->section, field->byte);
        return;
    }
    put_char(out, '\n');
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

void ph_print_contents(const struct draft *draft)
{
    size_t done = 0;
    for (uint32_t i = 0; i < draft->fields.count; i++) {
        const struct draft_field *field = &draft->fields.at[i];
        print_bytes(draft, done, field->offset);
        print_field(draft->object, field);
        done = field->offset + field->size;
    }
    print_bytes(draft, done, buffer_size(&draft->bytes));
}

void ph_print_draft(const struct draft *draft, section_index section, uint32_t align)
{
    struct object *object = draft->object;
    put_char(&object->out, '\n');
    ph_enter_section(object, section, align, false);
    if (section_at(object, section)->flags & SECTION_LOAD)
        start_atom(object);
    if (draft->number)
        ph_put_part_label(object, draft->number);
    else
        put_start(object, section);
    put_text(&object->out, ":\n");
    ph_print_contents(draft);
}
