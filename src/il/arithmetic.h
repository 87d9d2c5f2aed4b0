/* The text of the arithmetic that QBE lacks. Most of its names are rows of mnemonics.c. */
#ifndef PHIAL_IL_ARITHMETIC_H
#define PHIAL_IL_ARITHMETIC_H

#include "il/extensions.h"
#include "il/mnemonics.h"

/* The modifiers, and the names that are too long for a mnemonic. */
extern const struct extension ph_arithmetic_words[];

/* What follows a mnemonic of SYNTAX_ARITHMETIC. */
const char *ph_parse_arithmetic(struct parser *p, const char *at, const struct mnemonic *row,
                                struct line line);

#endif
