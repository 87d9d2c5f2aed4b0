/* A form of output: assembly, an object file, or code in memory. Each is one writer, which the rest
 * of the library knows only by this table. */
#ifndef PHIAL_OBJ_FORM_H
#define PHIAL_OBJ_FORM_H

#include "obj/object.h"

struct draft;

struct output_form {
    const struct notation *notation; /* how a piece holds its code: see piece.h */
    bool in_memory;                  /* this process will run it */
    bool takes_events;               /* it uses the debug events of a piece */
    bool merges_common;              /* it leaves common data to a linker, in no section */

    /* Sets the object's `state`. */
    void (*open)(struct object *object);

    /* The definition has been checked, and `section` chosen; it is NONE for common data. */
    void (*add_data)(struct object *object, const struct definition *definition,
                     section_index section, uint64_t size);
    void (*add_piece)(struct object *object, const struct piece *piece, section_index section);
    void (*add_draft)(const struct draft *draft, section_index section, uint32_t align);

    /* Writes all that is left; NULL if it writes nothing. */
    void (*finish)(struct object *object);
};

/* In the syntax of the target's format, and written as it comes. */
extern const struct output_form ph_assembly_form;

/* See memory/image.h; the second also makes what a debugger needs. The last form is the `file_form`
 * of the target's format. */
extern const struct output_form ph_memory_form, ph_debugged_memory_form;

#endif
