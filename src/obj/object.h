/* The output of one compilation, in any form (see form.h).
 *
 * The driver opens an object, adds data and compiled functions (see piece.h) in a fixed order, and
 * then finishes or loads it. Functions may be compiled on any threads, since a piece only reads its
 * object; the calls here come from one thread at a time. So the output never depends on threads.
 *
 * A definition that is not added does not exist, and nothing that is added may refer to it. */
#ifndef PHIAL_OBJ_OBJECT_H
#define PHIAL_OBJ_OBJECT_H

#include "base/bits.h"
#include "ir/module.h"
#include "obj/names.h"
#include "obj/target.h"

typedef uint32_t section_index;

enum { MAX_LABEL_PREFIX = 16 };

struct object {
    const struct output_form *form;
    const struct module *module;
    const struct object_target *target;

    /* For assembly: how each symbol is written, and how generated labels start, which is as no
     * symbol does. */
    const struct string *spellings;
    char label_prefix[MAX_LABEL_PREFIX];

    /* The rest is the writers' own. */
    struct arena *arena;
    struct buffer out;
    VEC(struct section *) sections;
    struct name_set section_names;
    struct site *sites;            /* by symbol, in a binary form */
    index_vec placed;              /* their symbols, in the order in which they were added */
    struct map_tables *map_tables; /* NULL until a piece has stack maps */
    struct draft_place *cells;     /* by symbol, once there is one: see cells.h */
    VEC(uint64_t) held_routines;   /* if the format lacks priorities: ranks above definitions */
    uint32_t num_parts;            /* the drafts that were filed as such */
    bool *is_added;                /* by symbol, if the module has types of the source */
    void *state;                   /* the form's */
};

struct piece;

/* The module gains no symbol and no debug file from here on. `arena` is the object's alone until
 * it is finished. `writer` is NULL for code in memory. */
struct object *ph_object_open(struct arena *arena, const struct module *module,
                              const struct object_target *target, const struct output_form *form,
                              const phial_writer *writer);

/* Both fail with PHIAL_ERR_INPUT, at the definition's place, if the target cannot hold it. The
 * piece is copied, so its arena may be reset at once. */
void ph_object_add_data(struct object *object, const struct definition *definition);
void ph_object_add_piece(struct object *object, const struct piece *piece);

/* Writes all that is left. Code in memory can then be loaded. */
void ph_object_finish(struct object *object);

static inline struct string symbol_name(const struct object *object, symbol_index symbol)
{
    return object->module->symbols.at[symbol].name;
}

/* An empty name would end DWARF's list of files. */
static inline struct string debug_file_name(const struct object *object, file_index file)
{
    struct string name = object->module->debug_files.at[file];
    return name.length ? name : STRING("<unknown>");
}

/* A common symbol of no size would read as an undefined one. */
static inline uint64_t common_size(uint64_t size)
{
    return MAX(size, 1);
}

static inline uint64_t item_number(const struct item *item)
{
    return item->value & low_bits(8 * item->size);
}

static inline const struct reloc_info *reloc_info_of(const struct object *object, reloc_kind kind)
{
    return &object->target->isa->relocs[kind];
}

#endif
