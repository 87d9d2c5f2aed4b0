/* Sections, and which one each definition goes in. The names are the format's: see format.h. */
#ifndef PHIAL_OBJ_SECTION_H
#define PHIAL_OBJ_SECTION_H

#include "obj/object.h"

/* Half of the address space that a process gets. */
#define MAX_SECTION_SIZE ((uint64_t)1 << 46)

enum section_type {
    SECTION_BYTES,
    SECTION_NOTE,
    SECTION_ZEROS,
    /* These hold the addresses of functions that run as a program starts or ends. */
    SECTION_PREINIT_ARRAY,
    SECTION_INIT_ARRAY,
    SECTION_FINI_ARRAY
};

enum section_flags {
    SECTION_WRITE = 1 << 0,
    SECTION_LOAD = 1 << 1,
    SECTION_EXECUTE = 1 << 2,
    SECTION_THREAD = 1 << 3,
    SECTION_RETAIN = 1 << 4, /* a linker keeps it, even if nothing refers to it */

    SECTION_PER_THREAD = SECTION_LOAD | SECTION_WRITE | SECTION_THREAD
};

/* Every object has these, in this order. */
enum standard_section {
    TEXT_SECTION,
    DATA_SECTION,
    BSS_SECTION,
    RODATA_SECTION,
    TDATA_SECTION,
    TBSS_SECTION,
    NUM_STANDARD_SECTIONS
};

struct section {
    struct string name;
    enum section_type type;
    unsigned flags;

    /* In a binary form: see binary/contents.h. */
    uint32_t align;
    bool is_used, has_code;
    uint64_t size;
    uint64_t address; /* where it has been loaded, or 0 */
    struct extent *first, *last;
    VEC(struct fixup) fixups;
};

void ph_add_standard_sections(struct object *object);

/* The section of this name, made with the type and flags that the name implies if it is new. */
section_index ph_section_named(struct object *object, struct string name);
/* Or NONE. */
section_index ph_find_section(const struct object *object, struct string name);

/* A new section with the type and flags of `model`. No search finds it by its name. */
section_index ph_section_like(struct object *object, section_index model, struct string name);

/* Where a definition goes, and where a function's constants and jump tables go. */
section_index ph_section_of(struct object *object, const struct definition *definition);
section_index ph_pool_section_of(struct object *object, const struct definition *definition);

/* Where read-only data goes if it holds addresses. */
section_index ph_relocated_section(struct object *object);

/* Whether each thread has its own copy: by its linkage, or by its section. */
bool ph_is_thread_local(const struct object_format *format, const struct definition *definition);

enum { LAST_PRIORITY = 65535 };

/* Of a section that holds routines: the number that ends a name such as ".init_array.200", or
 * NONE. */
uint32_t ph_priority_of(struct string name);

/* Fails with PHIAL_ERR_INPUT: "$NAME PROBLEM". */
_Noreturn void ph_refuse(const struct object *object, const struct definition *definition,
                         const char *problem);

static inline struct section *section_at(const struct object *object, section_index section)
{
    return object->sections.at[section];
}

static inline bool holds_routines(const struct section *section)
{
    return section->type == SECTION_PREINIT_ARRAY || section->type == SECTION_INIT_ARRAY ||
           section->type == SECTION_FINI_ARRAY;
}

static inline bool may_hold_code(const struct section *section)
{
    return section->has_code || section->flags & SECTION_EXECUTE;
}

#endif
