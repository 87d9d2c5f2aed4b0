/* The tokens of the top level, and global names. */
#include "il/reader.h"

char ph_next_token(struct reader *reader)
{
    const char *at = reader->at;
    char c;
    while (c = peek(&reader->lexer, at), char_is(c, CHAR_BLANK | CHAR_LINE_END))
        at = c == '#' ? ph_skip_comment(&reader->lexer, at) : at + 1;
    reader->at = at;
    return c;
}

void ph_expect_char(struct reader *reader, char c)
{
    if (ph_next_token(reader) != c)
        ph_expected(&reader->lexer, reader->at, (char[]){'\'', c, '\'', '\0'});
    reader->at++;
}

bool ph_accept_word(struct reader *reader, struct string word)
{
    if (ph_next_token(reader) != word.at[0] ||
        !string_equal(ph_word_at(&reader->lexer, reader->at), word))
        return false;
    reader->at += word.length;
    return true;
}

uint64_t ph_read_count(struct reader *reader, const char *what, uint64_t limit)
{
    const struct lexer *lexer = &reader->lexer;
    ph_next_token(reader);
    source_place place = place_of(lexer, reader->at);
    uint64_t count;
    reader->at = scan_integer(lexer, reader->at, &count);
    if ((int64_t)count < 0)
        FAIL_AT(lexer, place, "%s cannot be negative", what);
    if (count > limit)
        FAIL_AT(lexer, place, "%s is above the limit of %llu", what, (unsigned long long)limit);
    return count;
}

uint32_t ph_read_alignment(struct reader *reader)
{
    if (!ph_accept_word(reader, STRING("align")))
        return 0;
    ph_next_token(reader);
    source_place place = place_of(&reader->lexer, reader->at);
    uint32_t align = (uint32_t)ph_read_count(reader, "the alignment", MAX_ALIGNMENT);
    if (!is_power_of_two(align))
        FAIL_AT(&reader->lexer, place, "the alignment %u is not a power of two", (unsigned)align);
    return align;
}

struct string ph_read_text(struct reader *reader, const char *what)
{
    ph_next_token(reader);
    source_place place = place_of(&reader->lexer, reader->at);
    struct string raw = ph_quoted_at(&reader->lexer, reader->at);
    reader->at = end_of(raw) + 1;
    struct string text = ph_decode_string(reader->arena, raw);
    if (memchr(text.at, '\0', text.length))
        FAIL_AT(&reader->lexer, place, "%s cannot hold a zero byte", what);
    return text;
}

/* ---- Symbols -------------------------------------------------------------------------------- */

/* The symbol of this name in the current file, which is made if it is new. */
static symbol_index symbol_named(struct reader *reader, struct string name, bool quoted)
{
    uint32_t number = ph_intern(&reader->symbols, name);
    uint32_t *value = &reader->symbols.entries.at[number].value;
    if (*value == 0)
        *value = 1 + ph_add_symbol(reader->module, name, quoted);
    return *value - 1;
}

/* In a symbol's name, the assembler knows only the escapes \" and \\. */
static symbol_index read_quoted_symbol(struct reader *reader)
{
    source_place place = place_of(&reader->lexer, reader->at++);
    struct string raw = ph_quoted_at(&reader->lexer, reader->at);
    reader->at = end_of(raw) + 1;
    if (raw.length == 0)
        FAIL_AT(&reader->lexer, place, "a name cannot be empty");
    char *name = NEW(reader->arena, char, raw.length);
    uint32_t length = 0;
    for (const char *at = raw.at; at != end_of(raw); at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            FAIL_AT(&reader->lexer, place_of(&reader->lexer, at),
                    "a name cannot hold a line end or another control character");
        at += *at == '\\' && (at[1] == '\\' || at[1] == '"');
        name[length++] = *at;
    }
    struct string decoded = {name, length};
    if (reader->adds_underscore && length > 1 && name[0] == '_' && !ph_needs_quotes(decoded))
        decoded = (struct string){name + 1, length - 1};
    return symbol_named(reader, decoded, ph_needs_quotes(decoded));
}

symbol_index ph_read_symbol(struct reader *reader)
{
    if (ph_next_token(reader) != '$')
        ph_expected(&reader->lexer, reader->at, "a global name");
    if (peek(&reader->lexer, reader->at + 1) == '"')
        return read_quoted_symbol(reader);
    struct string name = ph_name_at(&reader->lexer, reader->at);
    reader->at = end_of(name);
    return symbol_named(reader, name, false);
}
