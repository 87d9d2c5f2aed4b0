/* The entries of the source's types and variables, and .debug_loc. */
#ifndef PHIAL_OBJ_DWARF_VARIABLES_H
#define PHIAL_OBJ_DWARF_VARIABLES_H

#include "obj/dwarf/entries.h"
#include "obj/variables.h"

/* All the module's types, which come before whatever has one. */
void ph_put_types(struct unit *u);

void ph_put_data_variables(struct unit *u);
void ph_put_variable(struct unit *u, symbol_index function, const struct variable_table *table,
                     const struct piece_variable *variable);

struct variable_table *ph_copy_variable_table(const struct variable_table *table,
                                              struct arena *arena);

#endif
