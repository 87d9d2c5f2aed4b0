/* What object.c calls in the writers. */
#ifndef PHIAL_OBJ_WRITERS_H
#define PHIAL_OBJ_WRITERS_H

#include "obj/draft.h"

/* Sets the object's spellings and label prefix, and writes the aliases that they need. */
void ph_spell_symbols(struct object *object);

/* Writes any bytes as a string that GNU as reads back unchanged. */
void ph_put_quoted(struct buffer *out, struct string text);

/* Writes the name that a definition gives to a symbol; instructions may know it by another. */
void ph_put_defined_name(struct object *object, uint32_t symbol);

/* `section` is NONE for common data. */
void ph_assembly_open(struct object *object);
void ph_assembly_data(struct object *object, const struct definition *definition, uint32_t section,
                      uint64_t size);
void ph_assembly_piece(struct object *object, const struct piece *piece, uint32_t section);
void ph_assembly_finish(struct object *object);

/* Switches to a section, and pads it with no-ops if code follows, or else with zeros. */
void ph_assembly_enter(struct object *object, uint32_t index, uint32_t align, bool for_code);

/* For ELF: adds a placed function to .eh_frame and to the line table. The others end those. */
void ph_dwarf_piece(struct object *object, const struct piece *piece);
void ph_file_frames(struct object *object);
struct draft ph_line_table(struct object *object);

/* For both: notes a function that has lines, and then writes the debug sections, if any has. */
void ph_debug_info_add(struct object *object, const struct piece *piece);
void ph_debug_info_finish(struct object *object);

void ph_elf_finish(struct object *object);

/* An empty name would end DWARF's list of files. */
static inline struct string debug_file_name(const struct object *object, uint32_t file)
{
    struct string name = object->module->debug_files.at[file];
    return name.length ? name : STRING("<unknown>");
}

/* A common symbol of no size would read as an undefined one. */
static inline uint64_t common_size(uint64_t size)
{
    return MAX(size, 1);
}

#endif
