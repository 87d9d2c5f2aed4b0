/* What leads a debugger from an address to a function, to the calls that were inlined there, and to
 * the line table: .debug_info and the sections that serve it. */
#ifndef PHIAL_OBJ_DWARF_INFO_H
#define PHIAL_OBJ_DWARF_INFO_H

#include "obj/draft.h"

/* A zeroed one is empty. */
struct debug_info {
    VEC(struct described_function) functions;
    bool has_inlined_calls;
};

/* Notes a piece that has lines, and has been added to `object`. */
void ph_debug_info_add(struct debug_info *debug, struct object *object, const struct piece *piece);

/* After at least one piece: adds those sections to the object of the line table, and that too. */
void ph_file_debug_info(const struct debug_info *debug, const struct draft *lines);

#endif
