/* Data definitions. */
#include "il/reader.h"
#include "ir/front/aggregate.h"

static bool starts_item(struct reader *reader)
{
    char c = ph_next_token(reader);
    return c == '"' || c == '$' || starts_number(&reader->lexer, reader->at);
}

static void read_string(struct reader *reader, unsigned size)
{
    if (size != 1)
        FAIL_AT(&reader->lexer, place_of(&reader->lexer, reader->at),
                "a string can follow only 'b'");
    struct string raw = ph_quoted_at(&reader->lexer, reader->at);
    add_bytes(&reader->data, ph_decode_string(reader->arena, raw));
    reader->at = end_of(raw) + 1;
}

static void read_address(struct reader *reader, unsigned size)
{
    if (!can_hold_address(size))
        FAIL_AT(&reader->lexer, place_of(&reader->lexer, reader->at),
                "an address does not fit in a byte or a half");
    symbol_index symbol = ph_read_symbol(reader);
    if (peek(&reader->lexer, reader->at) == '@')
        symbol = ph_read_block_address(reader, symbol);
    uint64_t offset = 0;
    if (ph_next_token(reader) == '+') {
        reader->at++;
        ph_next_token(reader);
        reader->at = scan_integer(&reader->lexer, reader->at, &offset);
    }
    add_address(&reader->data, size, symbol, offset);
}

static void read_item(struct reader *reader, unsigned size)
{
    if (*reader->at == '"') {
        read_string(reader, size);
    } else if (*reader->at == '$') {
        read_address(reader, size);
    } else {
        uint64_t bits;
        reader->at = scan_number(&reader->lexer, reader->at, &bits);
        add_number(&reader->data, size, bits);
    }
}

/* A table is most of some units, and front ends write it as `b 1, b 2, b 3`. Reads on while the
 * text is just so. */
static void read_table(struct reader *reader, char letter, unsigned size)
{
    const struct lexer lexer = reader->lexer;
    const char separator[] = {',', ' ', letter, ' '}, *at = reader->at;
    while (lexer.end - at > (ptrdiff_t)sizeof separator &&
           memcmp(at, separator, sizeof separator) == 0 &&
           starts_number(&lexer, at + sizeof separator)) {
        uint64_t bits;
        at = scan_number(&lexer, at + sizeof separator, &bits);
        add_number(&reader->data, size, bits);
    }
    reader->at = at;
}

static void read_zeros(struct reader *reader)
{
    uint64_t count = 0;
    do
        count += ph_read_count(reader, "the count", MAX_OBJECT_SIZE);
    while (count <= MAX_OBJECT_SIZE && starts_integer(ph_next_token(reader)));
    ph_add_zeros(&reader->data, count);
}

/* Reads a type's letter and the items after it. */
static void read_field(struct reader *reader, const struct definition *definition)
{
    const struct lexer *lexer = &reader->lexer;
    enum scalar scalar = ph_scalar_at(reader);
    if (scalar == NUM_SCALARS)
        ph_expected(lexer, reader->at, "b, h, w, l, s, d or z");
    if (holds_only_zeros(definition))
        FAIL_AT(lexer, place_of(lexer, reader->at), "common data can hold only 'z' items");
    char letter = *reader->at++;
    if (!starts_item(reader))
        ph_expected(lexer, reader->at, "a number, a string or a global name");
    unsigned size = ph_scalar_size(scalar);
    do {
        read_item(reader, size);
        read_table(reader, letter, size);
    } while (starts_item(reader));
}

void ph_read_data(struct reader *reader, struct definition *definition)
{
    const struct lexer *lexer = &reader->lexer;
    ph_expect_char(reader, '=');
    uint32_t align = ph_read_alignment(reader);
    ph_expect_char(reader, '{');
    while (ph_next_token(reader) != '}') {
        source_place place = place_of(lexer, reader->at);
        if (ph_accept_word(reader, STRING("z")))
            read_zeros(reader);
        else
            read_field(reader, definition);
        if (reader->data.size > MAX_OBJECT_SIZE)
            FAIL_AT(lexer, place, "$%.*s is larger than the limit of 1 TiB",
                    NAME_ARGS(reader->module->symbols.at[definition->symbol].name));
        char c = ph_next_token(reader);
        if (c != ',' && c != '}')
            ph_expected(lexer, reader->at, "',' or '}'");
        reader->at += c == ',';
    }
    reader->at++;
    ph_offer_data(reader->module, definition, &reader->data, align);
}
