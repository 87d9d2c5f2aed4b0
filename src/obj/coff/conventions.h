/* What COFF's assembly and its object files have in common: names and flags. */
#ifndef PHIAL_OBJ_COFF_CONVENTIONS_H
#define PHIAL_OBJ_COFF_CONVENTIONS_H

#include "obj/coff/coff.h"
#include "obj/format.h"

#define FUNCTION_TABLE ".pdata"
#define UNWIND_DATA ".xdata"
#define LINKER_OPTIONS ".drectve"

/* For the format's row: see format.h. */
extern const struct section_rule ph_coff_section_rules[];
const char *ph_coff_read_flags(struct string text, unsigned *flags);

/* What the output calls a section. A linker knows thread-local data and the lists of routines by
 * their names alone, so these may differ from the IL's, and several may be the same. */
struct string ph_coff_section_name(const struct object *object, const struct section *section);

/* What the output calls a symbol: GCC's personality routines have other names on Windows. */
struct string ph_coff_symbol_name(const struct object *object, symbol_index symbol);

/* A common symbol has no room for its alignment. Microsoft's linker takes that from its size, and
 * the others from an option. */
static inline uint64_t padded_common_size(const struct definition *definition, uint64_t size)
{
    return MAX(size, definition->align);
}

/* Each thread's data is copied whole from the file. */
static inline bool is_left_out_of_file(const struct section *section)
{
    return section->type == SECTION_ZEROS && !(section->flags & SECTION_THREAD);
}

/* Every section is loaded, and one that has no flags is ordinary data. A linker joins a list of
 * routines only to one with the same rights, and mingw's destructors are writable. */
static inline bool is_writable(const struct section *section)
{
    if (holds_routines(section))
        return section->type == SECTION_FINI_ARRAY;
    return !section->flags || section->flags & SECTION_WRITE;
}

#endif
