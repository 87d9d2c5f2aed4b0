/* Skimming a function: finding its end, and the global names in it.
 *
 * Only four bytes matter, and none is common, so most of the text is passed many at a time. */
#include "il/reader.h"

#if HAVE_SSE2
/* A bit for each stop among the 16 bytes from `at`. */
static inline uint64_t find_stops(const char *at)
{
    __m128i c = _mm_loadu_si128((const __m128i *)at);
    __m128i stops = _mm_cmpeq_epi8(c, _mm_set1_epi8('$')) | _mm_cmpeq_epi8(c, _mm_set1_epi8(':')) |
                    _mm_cmpeq_epi8(c, _mm_set1_epi8('#')) | _mm_cmpeq_epi8(c, _mm_set1_epi8('}'));
    return (unsigned)_mm_movemask_epi8(stops);
}
#endif

/* The first of those bytes at or after `at`, or else `end`. */
static const char *next_stop(const char *at, const char *end)
{
#if HAVE_SSE2
    for (; end - at >= 64; at += 64) {
        uint64_t stops = find_stops(at) | find_stops(at + 16) << 16 | find_stops(at + 32) << 32 |
                         find_stops(at + 48) << 48;
        if (stops)
            return at + lowest_bit(stops);
    }
#endif
    while (at != end && !char_is(*at, CHAR_STOP))
        at++;
    return at;
}

static const char *skim_symbol(struct reader *reader, const char *at)
{
    reader->at = at;
    symbol_index symbol = ph_read_symbol(reader);
    if (UNLIKELY(peek(&reader->lexer, reader->at) == '@')) {
        VEC_PUSH(reader->lexer.scratch, reader->references, (struct reference){symbol, false});
        symbol = ph_read_block_address(reader, symbol);
    }
    const char *after = reader->at;
    while (char_is(peek(&reader->lexer, after), CHAR_BLANK))
        after++;
    bool is_call = peek(&reader->lexer, after) == '(';
    VEC_PUSH(reader->lexer.scratch, reader->references, (struct reference){symbol, is_call});
    return after;
}

/* An unknown type is left for the parser, which may find an earlier error. One that is followed by
 * a string is that of a variable of the source, whose name may hold any byte. */
static const char *skim_type(struct reader *reader, const char *at)
{
    struct string name = ph_word_at(&reader->lexer, at + 1);
    at = end_of(name);
    while (char_is(peek(&reader->lexer, at), CHAR_BLANK))
        at++;
    bool is_debug = peek(&reader->lexer, at) == '"';
    VEC_PUSH(reader->lexer.scratch, reader->named_types,
             is_debug ? find_debug_type(reader, name) : ph_find_type(reader, name));
    return is_debug ? end_of(ph_quoted_at(&reader->lexer, at)) + 1 : at;
}

static const char *skim(struct reader *reader, const char *at)
{
    while ((at = next_stop(at, reader->lexer.end)) != reader->lexer.end) {
        if (*at == '}')
            return at + 1;
        if (*at == '#')
            at = ph_skip_comment(&reader->lexer, at);
        else if (*at == ':')
            at = skim_type(reader, at);
        else if (char_is(at[-1], CHAR_NAME))
            at++; /* the '$' is inside a name */
        else
            at = skim_symbol(reader, at);
    }
    return at;
}

/* Refuses a function of too many lines before any memory is spent on it. */
static void limit_lines(struct reader *reader, const char *start, symbol_index symbol)
{
    const char *end = reader->at;
    uint32_t count = 0;
    reader->at = start;
    for (char c; c = ph_next_token(reader), reader->at < end;) {
        count += !strchr("({@}", c);
        if (count > MAX_FUNCTION_INSTS)
            FAIL_AT(&reader->lexer, place_of(&reader->lexer, reader->at), TOO_MANY_INSTS,
                    NAME_ARGS(reader->module->symbols.at[symbol].name), MAX_FUNCTION_INSTS);
        while (reader->at < end && !char_is(*reader->at, CHAR_LINE_END))
            reader->at++;
    }
    reader->at = end;
}

struct function_text *ph_skim_function(struct reader *reader, struct definition *definition,
                                       struct passing result)
{
    const char *start = reader->at;
    reader->references.count = reader->named_types.count = 0;
    reader->at = skim(reader, start);
    struct string text = {start, (uint32_t)(reader->at - start)};
    if (text.length / (sizeof "nop\n" - 1) > MAX_FUNCTION_INSTS)
        limit_lines(reader, start, definition->symbol);
    if (reader->lexer.end - reader->at <= TEXT_PADDING) {
        char *padded = NEW(reader->arena, char, (uint64_t)text.length + 1 + TEXT_PADDING);
        memcpy(padded, text.at, text.length);
        memset(padded + text.length, 0, 1 + TEXT_PADDING);
        text.at = padded;
    }

    const aggregate_index *types =
        NEW_COPY(reader->arena, aggregate_index, reader->named_types.at, reader->named_types.count);
    struct function_text *saved = NEW(reader->arena, struct function_text, 1);
    *saved = (struct function_text){.text = text,
                                    .place = place_of(&reader->lexer, start),
                                    .debug_file = reader->debug_file,
                                    .is_built = reader->is_built,
                                    .result = result,
                                    .named_types = types,
                                    .mnemonics = reader->mnemonics};
    ph_offer_function(reader->module, definition, saved, text.length, reader->references.at,
                      reader->references.count);
    return saved;
}
