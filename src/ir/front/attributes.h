/* What a front end says of a symbol besides its definition: attributes, and promises.
 *
 * It may say so before or after the definition, or without one, as long as no body has been built.
 * docs/attributes.md says what each means. */
#ifndef PHIAL_IR_FRONT_ATTRIBUTES_H
#define PHIAL_IR_FRONT_ATTRIBUTES_H

#include "ir/module.h"

/* Adds to those that the symbol has. A definition that is weak or hidden becomes exported. Returns
 * NULL, or what is wrong with the symbol as it now stands, in words that follow its name. */
const char *ph_add_attributes(struct module *module, symbol_index symbol, unsigned attributes,
                              unsigned promises);

/* Makes `into` take the place of `from`, another file's symbol of the same name, as a linker would.
 * Returns a weak definition that gives way to the other's, or NONE. */
definition_index ph_merge_attributes(struct symbol *into, struct symbol *from);

#endif
