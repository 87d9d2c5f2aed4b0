/* The text format's tokens, and the phrases that machines and functions share. */
#include "base/bits.h"
#include "regalloc/text/reader.h"

/* The byte at `place`, or 0 past the end. */
static char scan_byte(const phial_ra_reader *reader, uint32_t place)
{
    return place < reader->source.text.length ? reader->source.text.at[place] : '\0';
}

static bool scan_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static int scan_hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static char scan_escape(phial_ra_reader *reader)
{
    uint32_t at = reader->cursor;
    char c = scan_byte(reader, at + 1);
    reader->cursor += 2;
    if (c == '"' || c == '\\')
        return c;
    int high = scan_hex_digit(scan_byte(reader, at + 2));
    int low = scan_hex_digit(scan_byte(reader, at + 3));
    if (c != 'x' || high < 0 || low < 0 || high + low == 0)
        TEXT_FAIL(reader, at, "an escape is \\\", \\\\, or \\x01 to \\xff");
    reader->cursor += 2;
    return (char)(high * 16 + low);
}

static struct string scan_quoted(phial_ra_reader *reader)
{
    uint32_t start = reader->cursor++;
    VEC(char) text = {0};
    for (char c; (c = scan_byte(reader, reader->cursor)) != '"';) {
        if (c == '\0' || scan_is_line_end(c))
            TEXT_FAIL(reader, start, "the closing quote is missing");
        if (c == '\\')
            c = scan_escape(reader);
        else
            reader->cursor++;
        VEC_PUSH(&reader->function, text, c);
    }
    reader->cursor++;
    return (struct string){text.count ? text.at : "", text.count};
}

static void scan_name(phial_ra_reader *reader, int kind)
{
    struct text_token *token = &reader->token;
    token->kind = kind;
    token->quoted = scan_byte(reader, reader->cursor) == '"';
    if (token->quoted) {
        token->text = scan_quoted(reader);
        return;
    }
    const char *text = reader->source.text.at;
    uint32_t start = reader->cursor, end = start;
    while (end < reader->source.text.length && text_is_word_char(text[end]))
        end++;
    if (end > start && text[end - 1] == '-' && scan_byte(reader, end) == '>')
        end--;
    if (end == start)
        TEXT_FAIL(reader, token->place, "expected a name after '%c'", text[token->place]);
    token->text = (struct string){text + start, end - start};
    reader->cursor = end;
}

/* Skips blanks and comments, and line ends too if `lines`. */
static void scan_blanks(phial_ra_reader *reader, bool lines)
{
    const struct string text = reader->source.text;
    uint32_t at = reader->cursor;
    while (at < text.length) {
        char c = text.at[at];
        if (c == ' ' || c == '\t' || (lines && scan_is_line_end(c)))
            at++;
        else if (c == '#')
            while (at < text.length && !scan_is_line_end(text.at[at]))
                at++;
        else if (c == '\xef' && mark_length(text.at + at, text.length - at))
            at += 3; /* the byte order mark of a file that was joined on */
        else
            break;
    }
    reader->cursor = at;
}

struct text_token ph_text_advance(phial_ra_reader *reader)
{
    struct text_token previous = reader->token, *token = &reader->token;
    scan_blanks(reader, false);
    uint32_t at = reader->cursor;
    char c = scan_byte(reader, at), next = scan_byte(reader, at + 1);
    *token = (struct text_token){.kind = c, .place = at};
    if (at == reader->source.text.length) {
        token->kind = TEXT_END;
    } else if (c == '%' || c == '@') {
        reader->cursor++;
        scan_name(reader, c == '%' ? TEXT_VALUE : TEXT_BLOCK);
    } else if (scan_is_line_end(c)) {
        token->kind = TEXT_NEWLINE;
        scan_blanks(reader, true);
    } else if ((c == '-' && next == '>') || (c == '<' && next == '-')) {
        token->kind = c == '-' ? TEXT_ARROW : TEXT_BACK_ARROW;
        reader->cursor += 2;
    } else if (c == '"' || (c != '+' && text_is_word_char(c))) {
        scan_name(reader, TEXT_WORD);
    } else if (c > ' ' && c <= '~') {
        reader->cursor++;
    } else {
        TEXT_FAIL(reader, at, "the byte 0x%02x may stand only in quotes or in a comment",
                  (unsigned char)c);
    }
    return previous;
}

const char *ph_text_show(phial_ra_reader *reader, struct string name)
{
    enum { LONGEST = 60 };
    struct buffer out = {.arena = &reader->messages};
    ph_text_put_name(&out, (struct string){name.at, MIN(name.length, LONGEST)}, false);
    put_text(&out, name.length > LONGEST ? "..." : "");
    put_char(&out, '\0');
    return out.start;
}

_Noreturn void ph_text_expected(phial_ra_reader *reader, const char *what)
{
    const struct text_token *token = &reader->token;
    if (token->kind == TEXT_END || token->kind == TEXT_NEWLINE)
        TEXT_FAIL(reader, token->place, "expected %s, but the line ends", what);
    struct string spelled = {reader->source.text.at + token->place, reader->cursor - token->place};
    if (token->quoted)
        TEXT_FAIL(reader, token->place, "expected %s, not a name in quotes", what);
    TEXT_FAIL(reader, token->place, "expected %s, not '%.*s'", what, (int)MIN(spelled.length, 60),
              spelled.at);
}

struct text_token ph_text_expect(phial_ra_reader *reader, int kind, const char *what)
{
    if (reader->token.kind != kind)
        ph_text_expected(reader, what);
    return ph_text_advance(reader);
}

void ph_text_end_line(phial_ra_reader *reader)
{
    if (reader->token.kind != TEXT_END)
        ph_text_expect(reader, TEXT_NEWLINE, "the end of the line");
}

uint32_t ph_text_read_number(phial_ra_reader *reader, uint32_t most)
{
    uint32_t number = text_number(text_bare_word(reader));
    if (number == NONE)
        ph_text_expected(reader, "a number");
    if (number > most)
        TEXT_FAIL(reader, reader->token.place, "%u is too large: the most is %u", number, most);
    ph_text_advance(reader);
    return number;
}

uint32_t ph_text_read_keyword(phial_ra_reader *reader, const char *const *list, const char *what)
{
    uint32_t position = ph_text_find_keyword(list, text_bare_word(reader));
    if (position == NONE)
        ph_text_expected(reader, what);
    ph_text_advance(reader);
    return position;
}

static bool text_is_qualifier(const struct text_keywords *words, struct string word)
{
    return ph_text_find_keyword(words->value_flags, word) != NONE ||
           ph_text_find_keyword(words->constraints, word) != NONE;
}

void ph_text_refuse_later_word(phial_ra_reader *reader, struct text_token name)
{
    struct text_keywords latest = ph_text_keywords(TEXT_VERSION);
    if (text_is_qualifier(&latest, name.text) && !text_is_qualifier(&reader->words, name.text))
        TEXT_FAIL(reader, name.place, "%s needs the first line '" TEXT_MAGIC " %d'",
                  ph_text_show(reader, name.text), TEXT_VERSION);
}

struct text_register ph_text_read_pair(phial_ra_reader *reader, uint32_t most)
{
    struct text_register pair;
    ph_text_expect(reader, '(', "'('");
    pair.cls = ph_text_read_number(reader, PHIAL_RA_MAX_CLASSES - 1);
    ph_text_expect(reader, ',', "','");
    pair.number = ph_text_read_number(reader, most);
    ph_text_expect(reader, ')', "')'");
    return pair;
}

struct text_register ph_text_read_register(phial_ra_reader *reader, uint32_t most)
{
    if (text_accept_word(reader, "reg"))
        return ph_text_read_pair(reader, most);
    struct text_token name = ph_text_expect(reader, TEXT_WORD, "a register");
    phial_ra_loc loc = ph_text_find_register(&reader->registers, name.text);
    if (!loc) {
        ph_text_refuse_later_word(reader, name);
        TEXT_FAIL(reader, name.place, "the machine has no register %s",
                  ph_text_show(reader, name.text));
    }
    return (struct text_register){phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS, phial_ra_reg_of(loc)};
}

void ph_text_read_registers(phial_ra_reader *reader, uint64_t *masks, uint32_t width)
{
    while (reader->token.kind == TEXT_WORD) {
        uint32_t place = reader->token.place;
        struct text_register reg = ph_text_read_register(reader, PHIAL_RA_MAX_REGS - 1);
        if (reg.cls >= width)
            TEXT_FAIL(reader, place, "the machine has no class %u", reg.cls);
        masks[reg.cls] |= bit(reg.number);
        text_accept(reader, ',');
    }
}
