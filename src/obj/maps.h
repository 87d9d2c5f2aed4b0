/* The section of stack maps, whose format docs/collectors.md gives. */
#ifndef PHIAL_OBJ_MAPS_H
#define PHIAL_OBJ_MAPS_H

#include "obj/piece.h"

/* Copies the maps of a piece whose code has been written. Their points are labels, in order. */
void ph_piece_stack_maps(struct piece *piece, const struct stack_map *maps, uint32_t count);

/* Keeps those of a piece that has been added to `section`. */
void ph_gather_stack_maps(struct object *object, const struct piece *piece, section_index section);

/* Writes all that were kept, if there are any. */
void ph_file_stack_maps(struct object *object);

/* In memory, once an object that has `map_tables` is finished: where the table of a function is.
 * Returns false if it has none. */
bool ph_find_map_table(const struct object *object, symbol_index function, section_index *section,
                       uint64_t *offset);

#endif
