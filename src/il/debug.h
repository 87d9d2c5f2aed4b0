/* The words that describe the source's types and variables: see docs/variables.md. */
#ifndef PHIAL_IL_DEBUG_H
#define PHIAL_IL_DEBUG_H

#include "il/extensions.h"

extern const struct extension ph_debug_extensions[];

/* Reads a `dbgtype` or a `dbgvar` at the top level, if one is next. */
bool ph_read_debug_definition(struct reader *reader);

/* Before a function that has a `dbgvar` is finished. */
void ph_find_holders(struct parser *p);

#endif
