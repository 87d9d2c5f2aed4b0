/* What the files that parse one function share. A name's number in its table is that of its
 * variable or its label in the body. */
#ifndef PHIAL_IL_PARSER_H
#define PHIAL_IL_PARSER_H

#include "il/reader.h"
#include "ir/front/signature.h"

enum { MAX_MODIFIERS = 8 };

struct modifier {
    const struct extension *row;
    source_place place;
};

/* The words before the mnemonic of the line that is being parsed: see extensions.h. */
struct modifiers {
    uint32_t count;
    block_index block;
    ref after;           /* the block's last instruction before that line, or 0 */
    struct modifier *at; /* allocated for the first */
};

struct parser {
    struct lexer lexer;
    struct body body;
    const struct function_text *text;
    const struct mnemonic_index *mnemonics;
    const struct reference *next_reference;
    const aggregate_index *next_type;
    struct names temporaries, labels;
    struct modifiers modifiers;
    bool has_personality;
    ref personality;
};

/* Its client is the parser. */
flaw_reporter ph_word_flaw;

/* Fails unless bit `type` of `results`, which are those of the instruction `word`, is set. */
void ph_check_result(const struct parser *p, struct string word, unsigned results, unsigned type);

/* "word", "long", "single", "double", "vector w4" and so on. */
const char *ph_type_name(unsigned type);

#endif
