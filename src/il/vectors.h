/* Vectors in the text. docs/vectors.md is their manual. Their words are looked up only for a result
 * that is a vector, or when a word is nothing else. */
#ifndef PHIAL_IL_VECTORS_H
#define PHIAL_IL_VECTORS_H

#include "il/extensions.h"

/* TYPE_VOID unless `word` is such as w4. */
enum type ph_vector_type_named(struct string word);

/* Such as w or w4. */
void ph_print_type(struct buffer *out, unsigned type);

bool ph_is_vector_word(struct string word);

/* Fails at a word that is no instruction, with advice if it only gains or lacks a type. */
_Noreturn void ph_refuse_word(const struct parser *p, struct string word);

/* Reads from such a word, and returns where the line should end. */
const char *ph_parse_vector_line(struct parser *p, const char *at, struct line line);

/* Of an instruction with LANES. */
void ph_print_vector_mnemonic(struct buffer *out, const struct inst *inst);

/* Prints the lanes that a shuffle picks. Returns false, and does not, if it splits any. */
bool ph_print_shuffled_lanes(struct buffer *out, const struct func *f, const struct inst *shuffle);

/* Whether `r`, in a function as it was built, only makes the constant of the shuffle after it. */
bool ph_is_part_of_shuffle(const struct func *f, ref r);

#endif
