/* Printing the source's types and variables, as they were declared. */
#ifndef PHIAL_IL_PRINT_DEBUG_H
#define PHIAL_IL_PRINT_DEBUG_H

#include "ir/debug/variables.h"

/* The types go before all definitions, and the names of data after them. */
void ph_print_debug_types(struct buffer *out, const struct module *module);
void ph_print_debug_data(struct buffer *out, const struct module *module);

/* For the entry block of a function that no step has changed. Leaves the outermost scope open. */
void ph_print_debug_variables(struct buffer *out, const struct func *f);

/* Makes `scope` the open one, if `*current` is not. */
void ph_print_scope(struct buffer *out, lexical_index scope, lexical_index *current);

#endif
