/* Data definitions. */
#include "il/reader.h"

static bool starts_item(struct reader *reader)
{
    char c = ph_next_token(reader);
    return c == '"' || c == '$' || starts_number(&reader->lexer, reader->at);
}

static struct item read_item(struct reader *reader, unsigned size)
{
    const struct lexer *lexer = &reader->lexer;
    uint32_t place = place_of(lexer, reader->at);
    struct item item = {.kind = ITEM_NUMBER, .size = (uint8_t)size};
    if (*reader->at == '"') {
        if (size != 1)
            FAIL_AT(lexer, place, "a string can follow only 'b'");
        struct string raw = ph_quoted_at(lexer, reader->at);
        struct string bytes = ph_decode_string(reader->arena, raw);
        reader->at = end_of(raw) + 1;
        item.kind = ITEM_STRING;
        item.bytes = bytes.at;
        item.length = bytes.length;
    } else if (*reader->at == '$') {
        if (size < 4)
            FAIL_AT(lexer, place, "an address does not fit in a byte or a half");
        item.kind = ITEM_ADDRESS;
        item.symbol = ph_read_symbol(reader);
        if (ph_next_token(reader) == '+') {
            reader->at++;
            ph_next_token(reader);
            reader->at = scan_integer(lexer, reader->at, &item.value);
        }
    } else {
        reader->at = scan_number(lexer, reader->at, &item.value);
        item.value &= low_bits(8 * size);
    }
    return item;
}

/* A table is most of some units, and front ends write it as `b 1, b 2, b 3`. Reads on while the
 * text is just so, and returns the size of what it read. */
static uint64_t read_table(struct reader *reader, char letter, unsigned size)
{
    const struct lexer lexer = reader->lexer;
    const char separator[] = {',', ' ', letter, ' '}, *at = reader->at;
    uint64_t mask = low_bits(8 * size), value;
    uint32_t first = reader->items.count;
    while (lexer.end - at > (ptrdiff_t)sizeof separator &&
           memcmp(at, separator, sizeof separator) == 0 &&
           starts_number(&lexer, at + sizeof separator)) {
        at = scan_number(&lexer, at + sizeof separator, &value);
        VEC_PUSH(lexer.scratch, reader->items,
                 (struct item){.kind = ITEM_NUMBER, .size = (uint8_t)size, .value = value & mask});
    }
    reader->at = at;
    return (uint64_t)(reader->items.count - first) * size;
}

/* Reads a letter and the items after it, and returns their size. */
static uint64_t read_field(struct reader *reader, const struct definition *definition)
{
    const struct lexer *lexer = &reader->lexer;
    uint64_t size = 0;
    if (ph_accept_word(reader, STRING("z"))) {
        do
            size += ph_read_count(reader, "the count", MAX_OBJECT_SIZE);
        while (size <= MAX_OBJECT_SIZE && starts_integer(ph_next_token(reader)));
        if (reader->items.count && VEC_LAST(reader->items).kind == ITEM_ZEROS)
            VEC_LAST(reader->items).value += size;
        else
            VEC_PUSH(lexer->scratch, reader->items,
                     (struct item){.kind = ITEM_ZEROS, .value = size});
        return size;
    }

    enum scalar scalar = ph_scalar_at(reader);
    if (scalar == NUM_SCALARS)
        ph_expected(lexer, reader->at, "b, h, w, l, s, d or z");
    if (definition->common)
        FAIL_AT(lexer, place_of(lexer, reader->at), "common data can hold only 'z' items");
    char letter = *reader->at++;
    if (!starts_item(reader))
        ph_expected(lexer, reader->at, "a number, a string or a global name");
    do {
        struct item item = read_item(reader, ph_scalar_size(scalar));
        size += item.kind == ITEM_STRING ? item.length : item.size;
        VEC_PUSH(lexer->scratch, reader->items, item);
        size += read_table(reader, letter, item.size);
    } while (starts_item(reader));
    return size;
}

void ph_read_data(struct reader *reader, struct definition *definition)
{
    const struct lexer *lexer = &reader->lexer;
    ph_expect_char(reader, '=');
    uint32_t align = ph_read_alignment(reader);
    definition->align = align ? align : 8;
    ph_expect_char(reader, '{');

    reader->items.count = 0;
    for (uint64_t size = 0; ph_next_token(reader) != '}';) {
        uint32_t place = place_of(lexer, reader->at);
        size += read_field(reader, definition);
        if (size > MAX_OBJECT_SIZE)
            FAIL_AT(lexer, place, "$%.*s is larger than the limit of 1 TiB",
                    NAME_ARGS(reader->module->symbols.at[definition->symbol].name));
        char c = ph_next_token(reader);
        if (c != ',' && c != '}')
            ph_expected(lexer, reader->at, "',' or '}'");
        reader->at += c == ',';
    }
    reader->at++;

    /* So common data is always one run of zeros. */
    if (reader->items.count == 0)
        VEC_PUSH(lexer->scratch, reader->items, (struct item){.kind = ITEM_ZEROS});
    definition->num_items = reader->items.count;
    definition->items = NEW_COPY(reader->arena, struct item, reader->items.at, reader->items.count);
}
