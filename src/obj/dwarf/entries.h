/* The kinds of entry in .debug_info, and the unit that they are written to. */
#ifndef PHIAL_OBJ_DWARF_ENTRIES_H
#define PHIAL_OBJ_DWARF_ENTRIES_H

#include "obj/draft.h"
#include "obj/dwarf/dwarf.h"

/* entries.c lists the attributes of each. */
enum entry {
    UNIT,
    UNIT_IN_FOLDER,
    UNKNOWN_TYPE,
    ABSTRACT_FUNCTION,
    FUNCTION,
    CALL,

    /* Only in a module that has types. */
    FIRST_TYPED_ENTRY,
    FUNCTION_WITH_FRAME = FIRST_TYPED_ENTRY,
    LEXICAL_BLOCK,
    PARAMETER,
    LOST_PARAMETER,
    VARIABLE,
    LOST_VARIABLE,
    DATA,
    BASE_TYPE,
    POINTER_TYPE,
    VOID_POINTER_TYPE,
    ARRAY_TYPE,
    ARRAY_BOUNDS,
    ALIAS_TYPE,
    STRUCT_TYPE,
    UNION_TYPE,
    ENUM_TYPE,
    INCOMPLETE_TYPE,
    MEMBER,
    ENUMERATOR,
    NUM_ENTRIES
};

struct unit {
    struct object *object;
    const struct debug_info *debug;
    struct draft info, ranges, aranges, locations;
    uint32_t unknown_type; /* the offset of its entry */
    struct map abstract;   /* likewise, by the symbol of an inlined function */
    uint32_t *types;       /* likewise, by the module's type */
};

/* Each kind has two abbreviations, without children and with them. 0 is none. */
static inline void put_code(struct buffer *out, enum entry entry, bool has_children)
{
    put_uleb(out, 1 + 2 * entry + has_children);
}

/* Those of the kinds before `end`. */
void ph_put_abbreviations(struct buffer *out, enum entry end);

#endif
