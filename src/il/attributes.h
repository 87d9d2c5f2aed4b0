/* The IL's words for the attributes and the promises of a symbol. */
#ifndef PHIAL_IL_ATTRIBUTES_H
#define PHIAL_IL_ATTRIBUTES_H

#include "il/reader.h"

/* Those that stand before a definition or a declaration. */
struct attributes {
    unsigned flags, promises;
};

/* Reads one more, if the word at `reader->at` is one. Returns whether it is. */
bool ph_read_attribute(struct reader *reader, struct attributes *attributes);

/* Gives them to the symbol that is named at `place`. */
void ph_apply_attributes(struct reader *reader, struct attributes attributes, symbol_index symbol,
                         source_place place);

/* Declares the symbols in order, so that reading the text numbers them as they are now. */
void ph_print_declarations(struct buffer *out, const struct module *module);

#endif
