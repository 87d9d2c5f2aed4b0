/* Tokens. The parsers hold a pointer into the text, look at its first byte, and call what scans
 * the token that they expect; each such function returns the token's end. */
#ifndef PHIAL_IL_LEXER_H
#define PHIAL_IL_LEXER_H

#include "base/buffer.h"
#include "host/simd.h"
#include "ir/index.h"
#include "ir/names.h"

/* A stretch of text, and what a failure inside it needs. */
struct lexer {
    const char *start, *end;
    source_place place; /* of `start`, in the module */
    struct arena *scratch;
};

enum char_class {
    CHAR_BLANK = 1 << 0,
    CHAR_NAME_START = 1 << 1,
    CHAR_NAME = 1 << 2,
    CHAR_DIGIT = 1 << 3,
    CHAR_LINE_END = 1 << 4, /* a comment counts */
    CHAR_STOP = 1 << 5      /* skimming looks at it */
};

extern const uint8_t ph_char_classes[256];

#define FAIL_AT(lexer, place, ...)                                                                 \
    ph_fail((lexer)->scratch->fault, PHIAL_ERR_INPUT, place, __VA_ARGS__)

/* Fails, saying that `what` should stand at `at`, and what does. */
_Noreturn void ph_expected(const struct lexer *lexer, const char *at, const char *what);

/* The letters, digits and punctuation of a name that start at `at`; perhaps none. */
struct string ph_word_at(const struct lexer *lexer, const char *at);

/* The name after the sigil at `at`. */
struct string ph_name_at(const struct lexer *lexer, const char *at);

/* The bits of the float whose `s_` or `d_` is at `at`. */
const char *ph_scan_float(const struct lexer *lexer, const char *at, uint64_t *bits);

/* What stands between the quote at `at` and the one that closes it. */
struct string ph_quoted_at(const struct lexer *lexer, const char *at);

/* Decodes escapes as GNU as does. The result is `raw` itself if it has none. */
struct string ph_decode_string(struct arena *arena, struct string raw);

/* The end of the line: its first line-ending byte, or the end of the text. */
const char *ph_skip_comment(const struct lexer *lexer, const char *at);

static inline bool char_is(char c, unsigned classes)
{
    return ph_char_classes[(unsigned char)c] & classes;
}

static inline source_place place_of(const struct lexer *lexer, const char *at)
{
    return lexer->place + (uint32_t)(at - lexer->start);
}

/* The byte at `at`, or 0 at the end. */
static inline char peek(const struct lexer *lexer, const char *at)
{
    return at < lexer->end ? *at : '\0';
}

static inline bool starts_integer(char c)
{
    return char_is(c, CHAR_DIGIT) || c == '-';
}

static inline bool starts_number(const struct lexer *lexer, const char *at)
{
    char c = peek(lexer, at);
    return starts_integer(c) || ((c == 's' || c == 'd') && peek(lexer, at + 1) == '_');
}

/* Wraps modulo 2^64. */
static inline const char *scan_integer(const struct lexer *lexer, const char *at, uint64_t *value)
{
    bool negative = peek(lexer, at) == '-';
    const char *digits = at + negative, *end = digits;
    uint64_t n = 0;
    for (unsigned digit; end < lexer->end && (digit = (unsigned char)*end - '0') < 10; end++)
        n = 10 * n + digit;
    if (UNLIKELY(end == digits))
        ph_expected(lexer, end, "an integer");
    *value = negative ? -n : n;
    return end;
}

static inline const char *scan_number(const struct lexer *lexer, const char *at, uint64_t *bits)
{
    return starts_integer(*at) ? scan_integer(lexer, at, bits) : ph_scan_float(lexer, at, bits);
}

/* ---- Padded text ---------------------------------------------------------------------------- */

/* The text of a function ends in a byte that stops every token, and TEXT_PADDING more can be read
 * after it. So what follows needs no bounds. */
enum { TEXT_PADDING = 16 };

static inline const char *skip_blanks(const char *at)
{
    while (char_is(*at, CHAR_BLANK))
        at++;
    return at;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* As scan_integer(), where a digit stands at `at`. */
static inline const char *scan_digits(const char *at, uint64_t *value)
{
    uint64_t n = 0;
    do
        n = 10 * n + (uint64_t)(*at - '0');
    while (is_digit(*++at));
    *value = n;
    return at;
}

/* Whether the text at `at` starts with a short literal. */
#define STARTS_WITH(at, literal) (memcmp(at, "" literal, sizeof(literal) - 1) == 0)

/* Finds the bytes before the first that is below '.', and returns false if there are more than
 * seven. Blanks, line ends, commas and parentheses all are below it; of a name's
 * bytes, only '$'. */
static ALWAYS_INLINE bool short_word(const char *at, uint64_t *word, size_t *length)
{
    const uint64_t ones = 0x0101010101010101u;
    uint64_t bytes = load_word(at), stops = (bytes - ones * '.') & ~bytes & ones * 0x80;
    if (UNLIKELY(stops == 0))
        return false;
    *word = bytes & (stops ^ (stops - 1)) >> 8;
    *length = lowest_bit(stops) / 8;
    return true;
}

/* How many of the TEXT_PADDING bytes from `at` can be part of a name, before one that cannot. */
static ALWAYS_INLINE uint32_t name_stride(const char *at)
{
#if HAVE_SSE2
    /* A range is tested by moving it to the top of the signed bytes. */
    __m128i c = _mm_loadu_si128((const __m128i *)at);
    __m128i letter = _mm_add_epi8(c | _mm_set1_epi8(0x20), _mm_set1_epi8(127 - 'z'));
    __m128i digit = _mm_add_epi8(c, _mm_set1_epi8(127 - '9'));
    __m128i inside = _mm_cmpgt_epi8(letter, _mm_set1_epi8(127 - 26)) |
                     _mm_cmpgt_epi8(digit, _mm_set1_epi8(127 - 10)) |
                     _mm_cmpeq_epi8(c, _mm_set1_epi8('.')) | _mm_cmpeq_epi8(c, _mm_set1_epi8('_')) |
                     _mm_cmpeq_epi8(c, _mm_set1_epi8('$'));
    return lowest_bit(~(unsigned)_mm_movemask_epi8(inside));
#else
    uint32_t length = 0;
    while (length < TEXT_PADDING && char_is(at[length], CHAR_NAME))
        length++;
    return length;
#endif
}

static ALWAYS_INLINE uint32_t name_length(const char *at)
{
    uint32_t length = name_stride(at);
    if (UNLIKELY(length == TEXT_PADDING))
        while (char_is(at[length], CHAR_NAME))
            length++;
    return length;
}

#endif
