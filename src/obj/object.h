/* The output of one compilation, in any of three formats.
 *
 * The driver opens an object, adds data and compiled functions (see piece.h) in a fixed order, and
 * then finishes or loads it. Functions may be compiled on any threads, since a piece only reads its
 * object; the calls here come from one thread at a time. So the output never depends on threads.
 *
 * A definition that is not added does not exist, and nothing that is added may refer to it. */
#ifndef PHIAL_OBJ_OBJECT_H
#define PHIAL_OBJ_OBJECT_H

#include "ir/module.h"
#include "obj/target.h"

enum object_format {
    OBJECT_ASSEMBLY, /* for GNU as; written as it comes */
    OBJECT_ELF,      /* relocatable; written when it is finished */
    OBJECT_MEMORY    /* see image.h */
};

enum { MAX_LABEL_PREFIX = 16 };

struct object {
    enum object_format format;
    const struct module *module;
    const struct object_target *target;

    /* For assembly: how each symbol is written, and how generated labels start, which is as no
     * symbol does. */
    const struct string *spellings;
    char label_prefix[MAX_LABEL_PREFIX];

    /* The rest is the writers' own. */
    struct arena *arena;
    struct buffer out;
    struct sections *sections;
    uint32_t current_section; /* of the assembly */
    struct dwarf *dwarf;
    struct debug_info *debug_info;
};

struct piece;

/* The module gains no symbol and no debug file from here on. `arena` is the object's alone until
 * it is finished. `writer` is NULL for OBJECT_MEMORY. */
struct object *ph_object_open(struct arena *arena, const struct module *module,
                              const struct object_target *target, enum object_format format,
                              const phial_writer *writer);

/* Both fail with PHIAL_ERR_INPUT, at the definition's place, if the format cannot hold it. The
 * piece is copied, so its arena may be reset at once. */
void ph_object_add_data(struct object *object, const struct definition *definition);
void ph_object_add_piece(struct object *object, const struct piece *piece);

/* Writes all that is left of assembly or ELF. */
void ph_object_finish(struct object *object);

#endif
