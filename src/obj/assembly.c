/* Writes assembly for GNU as, one definition at a time. The directives suit every target. */
#include "obj/writers.h"

enum { NUMBERS_PER_LINE = 16 };

void ph_assembly_open(struct object *object)
{
    struct buffer *out = &object->out;
    if (object->target->preamble)
        put_text(out, object->target->preamble);
    for (uint32_t i = 0; i < object->module->debug_files.count; i++) {
        put_text(out, "\t.file ");
        put_unsigned(out, i + 1);
        put_char(out, ' ');
        ph_put_quoted(out, debug_file_name(object, i));
        put_char(out, '\n');
    }
    ph_spell_symbols(object);
}

void ph_assembly_finish(struct object *object)
{
    put_text(&object->out, "\n\t.section .note.GNU-stack,\"\",@progbits\n");
}

void ph_assembly_enter(struct object *object, uint32_t index, uint32_t align, bool for_code)
{
    struct buffer *out = &object->out;
    struct section *section = section_at(object, index);
    if (index != object->current_section) {
        object->current_section = index;
        put_text(out, index <= BSS_SECTION ? "\t" : "\t.section ");
        if (index < NUM_STANDARD_SECTIONS) {
            put_string(out, section->name);
        } else {
            ph_put_quoted(out, section->name);
            put_text(out, ",\"");
            for (const char *letter = "awxTR"; *letter; letter++)
                if (section->flags & ph_section_flag(*letter))
                    put_char(out, *letter);
            put_char(out, '"');
        }
        put_char(out, '\n');
    }
    if (align > 1) {
        put_text(out, "\t.balign ");
        put_unsigned(out, align);
        if (!for_code && section->flags & SECTION_EXECUTE)
            put_text(out, ",0");
        put_char(out, '\n');
    }
}

/* Starts a line with a directive and the name of a definition. */
static void put_about(struct object *object, const char *directive, uint32_t symbol)
{
    put_text(&object->out, directive);
    ph_put_defined_name(object, symbol);
}

/* Whether the symbol will be in the object's table, and so needs a type and a size. */
static bool is_listed(const struct object *object, const struct definition *definition)
{
    return definition->exported || !is_private_name(symbol_name(object, definition->symbol));
}

static void open_definition(struct object *object, const struct definition *definition,
                            uint32_t section, uint32_t align)
{
    struct buffer *out = &object->out;
    put_char(out, '\n');
    ph_assembly_enter(object, section, align, definition->is_function);
    if (definition->exported) {
        put_about(object, "\t.globl ", definition->symbol);
        put_char(out, '\n');
    }
    if (is_listed(object, definition)) {
        put_about(object, "\t.type ", definition->symbol);
        put_text(out, definition->is_function ? ", @function\n" : ", @object\n");
    }
    ph_put_defined_name(object, definition->symbol);
    put_text(out, ":\n");
}

static void put_zeros(struct buffer *out, uint64_t count)
{
    if (count) {
        put_text(out, "\t.zero ");
        put_unsigned(out, count);
        put_char(out, '\n');
    }
}

static void put_address(struct object *object, const struct item *item)
{
    struct buffer *out = &object->out;
    put_string(out, object->spellings[item->symbol]);
    if ((int64_t)item->value > 0)
        put_char(out, '+');
    if (item->value)
        put_signed(out, (int64_t)item->value);
}

/* Writes the numbers from `item` on that have its size, as far as a line goes. Returns their end.
 */
static const struct item *put_numbers(struct buffer *out, const struct item *item,
                                      const struct item *end)
{
    char *to = buffer_room(out, NUMBERS_PER_LINE * (MAX_DECIMAL_LENGTH + 1));
    const struct item first = *item;
    end = item + MIN(end - item, NUMBERS_PER_LINE);
    for (; item != end && item->kind == ITEM_NUMBER && item->size == first.size; item++) {
        uint64_t n = item_number(item);
        if (n < 10)
            *to++ = (char)('0' + n);
        else
            to = ph_write_unsigned(to, n);
        *to++ = ',';
    }
    out->next = to - 1;
    return item;
}

static void put_items(struct object *object, const struct item *item, const struct item *end)
{
    static const char directives[][9] = {"\t.byte ", "\t.short ", "\t.long ", "\t.quad "};
    struct buffer *out = &object->out;
    while (item != end) {
        const struct item *first = item++;
        if (first->kind == ITEM_ZEROS) {
            put_zeros(out, first->value);
            continue;
        }
        if (first->kind == ITEM_STRING) {
            put_text(out, "\t.ascii ");
            ph_put_quoted(out, (struct string){first->bytes, first->length});
        } else {
            put_text(out, directives[lowest_bit(first->size)]);
            if (first->kind == ITEM_NUMBER)
                item = put_numbers(out, first, end);
            else
                put_address(object, first);
        }
        put_char(out, '\n');
    }
}

void ph_assembly_data(struct object *object, const struct definition *definition, uint32_t section,
                      uint64_t size)
{
    struct buffer *out = &object->out;
    if (section == NONE) {
        put_about(object, definition->thread ? "\n\t.tls_common " : "\n\t.comm ",
                  definition->symbol);
        put_char(out, ',');
        put_unsigned(out, common_size(size));
        put_char(out, ',');
        put_unsigned(out, definition->align);
        put_char(out, '\n');
        return;
    }
    open_definition(object, definition, section, definition->align);
    if (section_at(object, section)->type == SECTION_ZEROS)
        put_zeros(out, size);
    else
        put_items(object, definition->items, definition->items + definition->num_items);
    if (is_listed(object, definition)) {
        put_about(object, "\t.size ", definition->symbol);
        put_text(out, ", ");
        put_unsigned(out, size);
        put_char(out, '\n');
    }
}

/* In steps, so that the output buffer need not grow to the size of the largest function. */
static void put_lines(struct buffer *out, const struct buffer *lines)
{
    enum { STEP = 8 * 1024 };
    for (size_t at = 0, size = buffer_size(lines); at < size; at += STEP)
        put_bytes(out, lines->start + at, MIN(size - at, STEP));
}

void ph_assembly_piece(struct object *object, const struct piece *piece, uint32_t section)
{
    const struct definition *definition = piece->definition;
    struct buffer *out = &object->out;
    open_definition(object, definition, section, piece->align);
    put_text(out, "\t.cfi_startproc\n");
    put_lines(out, &piece->code);
    put_text(out, "\t.cfi_endproc\n");
    if (is_listed(object, definition)) {
        put_about(object, "\t.size ", definition->symbol);
        put_text(out, ", .-");
        put_string(out, object->spellings[definition->symbol]);
        put_char(out, '\n');
    }
    if (piece->pool_entries.count) {
        ph_assembly_enter(object, ph_pool_section_of(object, definition), piece->pool_align, false);
        put_lines(out, &piece->pool);
    }
}
