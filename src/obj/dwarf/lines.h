/* The line table (.debug_line) that an assembler would make from .loc directives. */
#ifndef PHIAL_OBJ_DWARF_LINES_H
#define PHIAL_OBJ_DWARF_LINES_H

#include "obj/draft.h"

/* `piece` holds bytes, has lines, and has been added to `object`. `table` starts zeroed. */
void ph_add_to_line_table(struct draft *table, struct object *object, const struct piece *piece);

/* After at least one piece. The table is then ready to be filed. */
void ph_close_line_table(struct draft *table);

#endif
