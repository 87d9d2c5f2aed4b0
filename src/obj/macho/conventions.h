/* What Mach-O's assembly and its object files have in common: sections, and symbols' names.
 *
 * A linker cuts each section into *atoms* at its symbols, and may move or drop any of them. So all
 * that is loaded starts with a symbol, and what has no name is given one that starts with `l`,
 * which the linker leaves out of the program. */
#ifndef PHIAL_OBJ_MACHO_CONVENTIONS_H
#define PHIAL_OBJ_MACHO_CONVENTIONS_H

#include "obj/format.h"
#include "obj/macho/macho.h"

#define ATOM_PREFIX "l_"

#define RELOCATED_SECTION "__DATA,__const"
#define INITIALISER_SECTION "__DATA,__mod_init_func"
#define FINALISER_SECTION "__DATA,__mod_term_func"
#define EXCEPTION_SECTION "__TEXT,__gcc_except_tab"
#define MAPS_SECTION "__TEXT,__phial_maps"
#define FRAMES_SECTION "__TEXT,__eh_frame"
#define COMPACT_UNWIND_SECTION "__LD,__compact_unwind"

/* The symbol of thread-local data names a *descriptor*: this routine, a word for dyld, and the
 * address of the initial value. */
#define DESCRIPTOR_SECTION "__DATA,__thread_vars"
#define DESCRIPTOR_ROUTINE "__tlv_bootstrap"
enum { DESCRIPTOR_SIZE = 3 * ADDRESS_SIZE };

/* Of a segment's name, and of a section's. */
enum { MAX_NAME_LENGTH = 16 };

/* A section's type and attributes, as a header and as a `.section` directive have them. */
struct macho_kind {
    uint32_t flags;
    const char *spelling;
};

const struct macho_kind *ph_macho_kind_of(const struct section *section);

/* For the format's row: see format.h. */
extern const struct section_rule ph_macho_section_rules[];
section_index ph_macho_stated_section(struct object *object, const struct definition *definition);
const char *ph_macho_read_flags(struct string text, unsigned *flags);
bool ph_macho_may_reorder(const struct object *object);

/* Whether the IL has asked that a linker keep it. */
bool ph_macho_is_retained(const struct object *object, const struct definition *definition);

/* What goes before a symbol's name. */
struct string ph_macho_prefix_of(const struct object *object, symbol_index symbol);

static inline bool is_global(const struct definition *definition)
{
    return definition->exported || definition->common;
}

/* Thread-local data cannot be common, so that is weak instead. */
static inline bool is_weak_definition(const struct object *object,
                                      const struct definition *definition)
{
    return has_attribute(object->module, definition->symbol, ATTRIBUTE_WEAK) ||
           (definition->common && definition->thread);
}

/* A place in a weak function can be named only by the function's symbol, and so would come to lie
 * in whatever overrides it. So if anything names one, the code gets a local symbol, which has this
 * before the weak one's name. The weak one is that of a *stub*, which follows and jumps there. */
#define BODY_PREFIX "body"

bool ph_macho_needs_stub(const struct object *object, const struct piece *piece);

/* Data of no size would be another name for the next atom, and share its fate. */
static inline bool needs_filler(const struct section *section, uint64_t size)
{
    return size == 0 && !holds_routines(section);
}

/* Whether a linker is allowed to take the sections apart. */
static inline bool has_subsections(const struct object *object)
{
    return !object->map_tables || ph_macho_may_reorder(object);
}

#endif
