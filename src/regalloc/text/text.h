/* What the text format's reader and writer share: its words, and tables of names. */
#ifndef PHIAL_REGALLOC_TEXT_TEXT_H
#define PHIAL_REGALLOC_TEXT_TEXT_H

#include <phial/regalloc_text.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"

#define TEXT_MAGIC "phial-alloc"
enum { TEXT_VERSION = 2 }; /* the latest */

/* Lists of keywords, each ending in NULL. A word's position is the enumerator, or the number of the
 * flag's bit, that it stands for; "" stands for one that is not written as a word. */
struct text_keywords {
    const char *roles[5], *constraints[10], *inst_flags[7], *value_flags[6];
    const char *loc_kinds[6], *edit_kinds[5], *reasons[10];
    const char *line_starts[10]; /* a mnemonic that is one of these must be quoted */
};

/* Those of a version of the format. What a later one adds is a name like any other in this one. */
struct text_keywords ph_text_keywords(unsigned version);

/* The position of `word` in such a list, or NONE. */
uint32_t ph_text_find_keyword(const char *const *list, struct string word);

/* Whether a constraint that is written as a word has its `arg` after it, in parentheses. */
static inline bool text_takes_argument(unsigned constraint)
{
    return constraint == PHIAL_RA_SUBSET || constraint == PHIAL_RA_TIED ||
           constraint == PHIAL_RA_STACK || constraint == PHIAL_RA_SUBSET_OR_MEMORY;
}

/* What a name may hold outside quotes. A '-' is not part of it if a '>' follows. */
static inline bool text_is_word_char(char c)
{
    unsigned byte = (unsigned char)c;
    const uint64_t low = UINT64_C(0x03ff681000000000);  /* $ + - . 0-9 */
    const uint64_t high = UINT64_C(0x07fffffe87fffffe); /* A-Z _ a-z */
    return byte < 128 && (byte < 64 ? low : high) >> byte % 64 & 1;
}

/* The value of a decimal number below NONE that has no leading zero; NONE for any other text. */
static inline uint32_t text_number(struct string word)
{
    if (word.length == 0 || word.length > 10 || (word.at[0] == '0' && word.length > 1))
        return NONE;
    uint64_t number = 0;
    for (uint32_t i = 0; i < word.length; i++) {
        if (word.at[i] < '0' || word.at[i] > '9')
            return NONE;
        number = number * 10 + (unsigned)(word.at[i] - '0');
    }
    return (uint32_t)MIN(number, NONE);
}

static inline struct string text_of(const char *name)
{
    return (struct string){name, (uint32_t)strlen(name)};
}

/* Writes a name, in quotes if it needs them or is `reserved`. The output is printable ASCII. */
void ph_text_put_name(struct buffer *out, struct string name, bool reserved);

/* Numbers names in the order in which they are added. A name that is its own number, as in a dump,
 * is kept as NULL and needs no hashing. A zeroed table is empty. */
struct text_names {
    VEC(const char *) names;
    struct map index;
};

/* Returns the name's number, or NONE. */
uint32_t ph_text_find_name(const struct text_names *table, struct string name);

/* Adds a copy of a name that is not there yet, and returns its number. */
uint32_t ph_text_add_name(struct arena *arena, struct text_names *table, struct string name);

/* A terminated copy. */
const char *ph_text_copy(struct arena *arena, struct string text);

/* A machine's registers by name. Where several have one name, it stands for the first. */
struct text_registers {
    struct text_names names;
    index_vec locs;
};

void ph_text_add_registers(struct arena *arena, struct text_registers *table,
                           const phial_ra_machine *machine, unsigned cls);

/* Returns the register's location, or 0. */
phial_ra_loc ph_text_find_register(const struct text_registers *table, struct string name);

#endif
