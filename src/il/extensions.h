/* The words that phial adds to QBE's, other than those that are just rows of mnemonics.c. They are
 * looked up only when a word is no mnemonic, so QBE's own IL pays nothing for them. */
#ifndef PHIAL_IL_EXTENSIONS_H
#define PHIAL_IL_EXTENSIONS_H

#include "il/parser.h"

/* The line that is being parsed. */
struct line {
    source_place place;
    variable_index result; /* 0 if it assigns nothing; and then */
    unsigned type;         /* TYPE_VOID */
};

/* An instruction, which has `parse`; or a modifier that stands before one, which has `modify`. */
struct extension {
    const char *word;
    /* Reads from just after the word, and returns where the line should end. */
    const char *(*parse)(struct parser *p, const char *at, const struct extension *row,
                         struct line line);
    /* Is called once the line has been read, with the first instruction that the line added. */
    void (*modify)(struct parser *p, ref r, const struct extension *row, source_place place);
    uint32_t detail; /* for those two */
    uint8_t results; /* of an instruction, as in struct mnemonic */
};

extern const struct extension ph_atomic_extensions[];
extern const struct extension ph_control_extensions[];

/* NULL if there is none. */
const struct extension *ph_find_extension(struct string word);

/* Keeps a modifier in `p->modifiers` until its instruction has been read. */
void ph_hold_modifier(struct parser *p, const struct extension *row, source_place place);
void ph_apply_modifiers(struct parser *p);

#endif
