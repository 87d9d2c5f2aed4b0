/* The flags of a symbol that stand for attributes and promises. */
#ifndef PHIAL_BUILD_ATTRIBUTES_H
#define PHIAL_BUILD_ATTRIBUTES_H

#include "build/builder.h"

enum {
    ATTRIBUTE_FLAGS = PHIAL_WEAK | PHIAL_HIDDEN | PHIAL_READ_ONLY | PHIAL_ALWAYS_INLINE |
                      PHIAL_NEVER_INLINE | PHIAL_NO_RETURN | PHIAL_RETURNS_TWICE | PHIAL_COLD |
                      PHIAL_LIBC | PHIAL_PLAIN_MEMORY | PHIAL_IN_BOUNDS | PHIAL_NO_COLLECTOR |
                      PHIAL_NO_INTERPOSITION
};

/* As `enum promise` has them. */
unsigned ph_promises_among(unsigned flags);

/* Gives the symbol those that are among `flags`. */
void ph_add_built_attributes(phial_builder *b, symbol_index symbol, unsigned flags);

#endif
