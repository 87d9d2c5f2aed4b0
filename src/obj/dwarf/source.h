/* All that an object file says about the source: the line table, and what leads a debugger to it.
 */
#ifndef PHIAL_OBJ_DWARF_SOURCE_H
#define PHIAL_OBJ_DWARF_SOURCE_H

#include "obj/dwarf/info.h"
#include "obj/dwarf/lines.h"

/* A zeroed one is empty. */
struct source_tables {
    struct draft lines;
    struct debug_info debug_info;
};

/* `piece` holds bytes, and has been added to `object`. */
static inline void add_to_source_tables(struct source_tables *tables, struct object *object,
                                        const struct piece *piece)
{
    if (piece->scopes.count) {
        ph_add_to_line_table(&tables->lines, object, piece);
        ph_debug_info_add(&tables->debug_info, object, piece);
    }
}

/* Adds the tables to their object, unless they are empty. */
static inline void file_source_tables(struct source_tables *tables)
{
    if (tables->debug_info.functions.count) {
        ph_close_line_table(&tables->lines);
        ph_file_debug_info(&tables->debug_info, &tables->lines);
    }
}

#endif
