/* Directives for strings, numbers, addresses and padding. */
#include "obj/asm/assembly.h"

enum { NUMBERS_PER_LINE = 16 };

void ph_put_quoted(struct buffer *out, struct string text)
{
    enum { STEP = 1024 };
    put_char(out, '"');
    for (uint32_t i = 0; i < text.length;) {
        char *to = buffer_room(out, (size_t)4 * STEP);
        for (uint32_t end = i + MIN(text.length - i, STEP); i < end; i++) {
            uint8_t c = (uint8_t)text.at[i];
            if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
                *to++ = (char)c;
                continue;
            }
            *to++ = '\\';
            *to++ = (char)('0' + (c >> 6));
            *to++ = (char)('0' + (c >> 3 & 7));
            *to++ = (char)('0' + (c & 7));
        }
        out->next = to;
    }
    put_char(out, '"');
}

void ph_enter_section(struct object *object, section_index index, uint32_t align, bool for_code)
{
    struct assembly *assembly = object->state;
    struct buffer *out = &object->out;
    if (index != assembly->current_section) {
        assembly->current_section = index;
        syntax_of(object)->switch_section(object, index);
    }
    if (align > 1) {
        put_text(out, "\t.balign ");
        put_unsigned(out, align);
        if (!for_code && section_at(object, index)->flags & SECTION_EXECUTE)
            put_text(out, ",0");
        put_char(out, '\n');
    }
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

/* Writes the numbers from `item` on that have its size, up to a line. Returns their end. */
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

void ph_put_items(struct object *object, const struct definition *definition, section_index section,
                  uint64_t size)
{
    if (section_at(object, section)->type == SECTION_ZEROS)
        put_zeros(&object->out, size);
    else
        put_items(object, definition->items, definition->items + definition->num_items);
}
