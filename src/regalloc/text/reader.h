/* The text format's reader. docs/text-format.md gives the grammar.
 *
 *   tokens.c    tokens, and the phrases that machines and functions share
 *   machine.c   a machine
 *   function.c  a function and its result
 *   reader.c    a file, and the public calls */
#ifndef PHIAL_REGALLOC_TEXT_READER_H
#define PHIAL_REGALLOC_TEXT_READER_H

#include "base/source.h"
#include "regalloc/draft.h"
#include "regalloc/text/text.h"

/* Punctuation is its own character. */
enum text_token_kind {
    TEXT_END = 256,
    TEXT_NEWLINE, /* one for any run of line ends, blank lines and comments */
    TEXT_WORD,
    TEXT_VALUE, /* %name */
    TEXT_BLOCK, /* @name */
    TEXT_ARROW,
    TEXT_BACK_ARROW
};

struct text_token {
    int kind;
    bool quoted; /* then it is never a keyword or a number */
    uint32_t place;
    struct string text; /* without its sigil, quotes and escapes */
};

struct phial_ra_reader {
    struct fault fault;    /* its place is an offset in the text */
    struct arena lasting;  /* machines */
    struct arena lookups;  /* `registers` */
    struct arena function; /* reset for each function */
    struct arena messages;
    const char *bytes;
    size_t size;
    struct text_keywords words; /* of the current version */

    struct source source;
    bool opened, versioned;
    uint32_t resume; /* where the next read starts */
    uint32_t cursor; /* just after `token` */
    struct text_token token;

    const phial_ra_machine *machine;
    const uint64_t *call_clobbers; /* for a ready machine */
    struct text_registers registers;

    phial_ra_parsed parsed;
    phial_ra_result result;
    uint32_t function_place;
    const uint32_t *inst_places;
};

#define TEXT_FAIL(reader, place, ...) ph_fail(&(reader)->fault, PHIAL_ERR_INPUT, place, __VA_ARGS__)

/* Moves on to the next token, and returns the one that was current. */
struct text_token ph_text_advance(phial_ra_reader *reader);

/* Fails at the current token, saying that `what` was expected there. */
_Noreturn void ph_text_expected(phial_ra_reader *reader, const char *what);

/* For messages: a name as the writer would quote it, cut short if it is long. */
const char *ph_text_show(phial_ra_reader *reader, struct string name);

/* These take one phrase, or fail. */
struct text_token ph_text_expect(phial_ra_reader *reader, int kind, const char *what);
void ph_text_end_line(phial_ra_reader *reader);
uint32_t ph_text_read_number(phial_ra_reader *reader, uint32_t most);
uint32_t ph_text_read_keyword(phial_ra_reader *reader, const char *const *list, const char *what);

/* For a name that means nothing where it stands: fails if it is a flag of a value, or a constraint,
 * that the file's version lacks. */
void ph_text_refuse_later_word(phial_ra_reader *reader, struct text_token name);

struct text_register {
    uint32_t cls, number;
};

/* "(CLASS, NUMBER)", with a number up to `most`. */
struct text_register ph_text_read_pair(phial_ra_reader *reader, uint32_t most);

/* A name, or "reg" and such a pair, which need not exist. */
struct text_register ph_text_read_register(phial_ra_reader *reader, uint32_t most);

/* Adds the registers up to the next token that is not a word to `masks`, which has `width`. */
void ph_text_read_registers(phial_ra_reader *reader, uint64_t *masks, uint32_t width);

/* Each starts after its keyword, and stops at the first line that is not its own. */
void ph_text_read_machine(phial_ra_reader *reader);
void ph_text_read_function(phial_ra_reader *reader);

static inline bool text_accept(phial_ra_reader *reader, int kind)
{
    if (reader->token.kind != kind)
        return false;
    ph_text_advance(reader);
    return true;
}

/* The current token's text if it could be a keyword or a number; otherwise nothing. */
static inline struct string text_bare_word(const phial_ra_reader *reader)
{
    return reader->token.kind == TEXT_WORD && !reader->token.quoted ? reader->token.text
                                                                    : STRING("");
}

static inline bool text_at_word(const phial_ra_reader *reader, const char *word)
{
    return string_equal(text_bare_word(reader), text_of(word));
}

static inline bool text_accept_word(phial_ra_reader *reader, const char *word)
{
    return text_at_word(reader, word) && text_accept(reader, TEXT_WORD);
}

/* Whether the current line starts a new part of the file. */
static inline bool text_at_section(const phial_ra_reader *reader)
{
    return reader->token.kind == TEXT_END || text_at_word(reader, "function") ||
           text_at_word(reader, "machine") || text_at_word(reader, TEXT_MAGIC);
}

#endif
