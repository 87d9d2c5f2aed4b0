/* Cells: read-only words that hold the addresses of symbols, one for each in an object.
 *
 * Exception tables reach symbols through them. So does code, in a format whose linkers make no
 * global offset table: a piece then lists the symbols of its RELOC_GOT references in `cells`. */
#ifndef PHIAL_OBJ_CELLS_H
#define PHIAL_OBJ_CELLS_H

#include "obj/draft.h"

/* Files the cell if it is new. */
struct draft_place ph_cell_of(struct object *object, symbol_index symbol);

#endif
