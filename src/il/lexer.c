#include "il/lexer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "il/decimal.h"

#define IS_LETTER(c) (((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z')
#define CLASS(c)                                                                                   \
    (IS_LETTER(c) || (c) == '.' || (c) == '_' ? CHAR_NAME | CHAR_NAME_START                        \
     : (c) >= '0' && (c) <= '9'               ? CHAR_NAME | CHAR_DIGIT                             \
     : (c) == '$'                             ? CHAR_NAME | CHAR_STOP                              \
     : (c) == ' ' || (c) == '\t'              ? CHAR_BLANK                                         \
     : (c) == '\n' || (c) == '\r'             ? CHAR_LINE_END                                      \
     : (c) == '#'                             ? CHAR_LINE_END | CHAR_STOP                          \
     : (c) == ':' || (c) == '}'               ? CHAR_STOP                                          \
                                              : 0)
#define CLASSES_4(c) CLASS(c), CLASS((c) + 1), CLASS((c) + 2), CLASS((c) + 3)
#define CLASSES_16(c) CLASSES_4(c), CLASSES_4((c) + 4), CLASSES_4((c) + 8), CLASSES_4((c) + 12)
#define CLASSES_64(c)                                                                              \
    CLASSES_16(c), CLASSES_16((c) + 16), CLASSES_16((c) + 32), CLASSES_16((c) + 48)

const uint8_t ph_char_classes[256] = {CLASSES_64(0), CLASSES_64(64)};

_Noreturn void ph_expected(const struct lexer *lexer, const char *at, const char *what)
{
    if (at >= lexer->end) {
        at = lexer->end;
        while (at > lexer->start && (at[-1] == '\n' || at[-1] == '\r'))
            at--;
        FAIL_AT(lexer, place_of(lexer, at), "expected %s, but the file ends here", what);
    }
    source_place place = place_of(lexer, at);
    unsigned char c = (unsigned char)*at;
    if (char_is(*at, CHAR_LINE_END))
        FAIL_AT(lexer, place, "expected %s, but the line ends here", what);
    if (c < ' ' || c > '~')
        FAIL_AT(lexer, place,
                "expected %s, but found the byte 0x%02x, which may stand only in quotes or in a "
                "comment",
                what, c);
    struct string token = {at, 1};
    if (char_is(*at, CHAR_NAME) || strchr("%@:-", c))
        token.length += ph_word_at(lexer, at + 1).length;
    FAIL_AT(lexer, place, "expected %s, but found '%.*s'", what, NAME_ARGS(token));
}

struct string ph_word_at(const struct lexer *lexer, const char *at)
{
    const char *end = at;
    for (uint32_t stride = TEXT_PADDING;
         stride == TEXT_PADDING && lexer->end - end >= TEXT_PADDING;)
        end += stride = name_stride(end);
    while (char_is(peek(lexer, end), CHAR_NAME))
        end++;
    return (struct string){at, (uint32_t)(end - at)};
}

struct string ph_name_at(const struct lexer *lexer, const char *at)
{
    if (!char_is(peek(lexer, at + 1), CHAR_NAME_START))
        ph_expected(lexer, at + 1, "a name that starts with a letter, '.' or '_'");
    return ph_word_at(lexer, at + 1);
}

const char *ph_skip_comment(const struct lexer *lexer, const char *at)
{
    while (at < lexer->end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

/* The token is copied, since it needs a terminator, and the decimal point of the client's locale.
 * Unlike localeconv(), snprintf() may be asked for that on any thread. */
static double convert_float(const struct lexer *lexer, struct string token, bool single)
{
    char half[16];
    size_t point_length = (size_t)snprintf(half, sizeof half, "%.1f", 0.5) - 2;
    struct arena_mark mark = arena_mark(lexer->scratch);
    char *text = NEW(lexer->scratch, char, token.length + point_length), *end = text;
    const char *point = memchr(token.at, '.', token.length);
    for (const char *at = token.at; at != token.at + token.length; at++) {
        size_t length = at == point ? point_length : 1;
        end = (char *)memcpy(end, at == point ? half + 1 : at, length) + length;
    }
    *end = '\0';

    double value = single ? strtof(text, &end) : strtod(text, &end);
    if (end == text || *end)
        ph_expected(lexer, token.at, "a floating-point number");
    ph_arena_release(lexer->scratch, mark);

    /* Libraries differ on a NaN: musl drops its sign, and Windows' sets all of its bits. */
    value = isnan(value) ? (double)NAN : value;
    return !signbit(value) == (*token.at == '-') ? -value : value;
}

const char *ph_scan_float(const struct lexer *lexer, const char *at, uint64_t *bits)
{
    bool single = *at == 's';
    at += 2;
    uint32_t length = 0;
    for (char c; c = peek(lexer, at + length), char_is(c, CHAR_NAME) || c == '+' || c == '-';)
        length++;
    double value;
    if (!ph_convert_decimal((struct string){at, length}, single, &value))
        value = convert_float(lexer, (struct string){at, length}, single);

    float narrow = single ? (float)value : 0;
    uint32_t word;
    memcpy(&word, &narrow, sizeof word);
    memcpy(bits, &value, sizeof *bits);
    *bits = single ? word : *bits;
    return at + length;
}

struct string ph_quoted_at(const struct lexer *lexer, const char *at)
{
    if (peek(lexer, at) != '"')
        ph_expected(lexer, at, "a string");
    const char *start = at + 1, *quote = at;
    for (;;) {
        quote = memchr(quote + 1, '"', (size_t)(lexer->end - (quote + 1)));
        if (!quote)
            FAIL_AT(lexer, place_of(lexer, at), "the string that starts here never ends");
        const char *backslashes = quote;
        while (backslashes[-1] == '\\')
            backslashes--;
        if ((quote - backslashes) % 2 == 0)
            return (struct string){start, (uint32_t)(quote - start)};
    }
}

static int hex_digit(char c)
{
    if (char_is(c, CHAR_DIGIT))
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* Decodes what follows a backslash, and returns its end. */
static const char *decode_escape(const char *at, const char *end, char *to)
{
    unsigned value = 0;
    if (char_is(*at, CHAR_DIGIT)) {
        /* The assembler takes 8 and 9 as octal digits too. */
        for (int i = 0; i < 3 && at < end && char_is(*at, CHAR_DIGIT); i++)
            value = 8 * value + (unsigned)(*at++ - '0');
    } else if (*at == 'x' || *at == 'X') {
        for (at++; at < end && hex_digit(*at) >= 0; at++)
            value = 16 * value + (unsigned)hex_digit(*at);
    } else {
        static const char letters[] = "bfnrtv", meanings[] = "\b\f\n\r\t\v";
        const char *letter = memchr(letters, *at, sizeof letters - 1);
        value = (unsigned char)(letter ? meanings[letter - letters] : *at);
        at++;
    }
    *to = (char)value;
    return at;
}

struct string ph_decode_string(struct arena *arena, struct string raw)
{
    if (!memchr(raw.at, '\\', raw.length) && !memchr(raw.at, '\r', raw.length))
        return raw;
    char *start = NEW(arena, char, raw.length), *to = start;
    for (const char *at = raw.at, *end = end_of(raw); at < end;) {
        char c = *at++;
        if (c == '\r') {
            /* A string that spans lines means the same however they end. */
            *to++ = '\n';
            at += at < end && *at == '\n';
        } else if (c != '\\') {
            *to++ = c;
        } else if (*at != '\r') {
            at = decode_escape(at, end, to++);
        }
    }
    return (struct string){start, (uint32_t)(to - start)};
}
