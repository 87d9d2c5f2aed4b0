/* A Mach-O object file, while it is being made.
 *
 * The file holds its header and load commands, the sections' contents, their relocations, the
 * symbol table and its strings. All sections lie in one segment and have addresses in it. */
#ifndef PHIAL_OBJ_MACHO_FILE_H
#define PHIAL_OBJ_MACHO_FILE_H

#include "obj/binary/stream.h"
#include "obj/dwarf/frames.h"
#include "obj/dwarf/source.h"
#include "obj/macho/conventions.h"

/* One that has no name in the module. */
struct atom {
    section_index section;
    symbol_index function; /* whose stub jumps to it, or NONE */
    uint64_t offset;
};

/* What the file knows a section of the object by. */
struct placed_section {
    uint32_t number; /* from 1; 0 if it is not in the file */
    uint64_t address;
    struct buffer relocs; /* in the file's form */
};

/* The object's `state`.
 *
 * Outside the debug sections, no fixup refers to a section. Its `index` is that of a symbol, or
 * after those, first DESCRIPTOR_ROUTINE and then the atoms. */
struct macho {
    struct object *object;
    const struct macho_machine *machine;
    VEC(struct atom) atoms;
    index_vec part_atoms; /* by the number of a draft that was filed as a part, less 1 */
    struct map bodies;    /* by a function that has a stub: the `index` of its code */
    bool has_descriptors;
    struct draft compact_unwind;
    struct frame_table frames;
    struct source_tables source;

    /* Once all has been added. */
    struct placed_section *sections;
    index_vec order;   /* of the sections in the file */
    uint32_t *symbols; /* their numbers in the file, by a fixup's `index` */
    uint32_t num_locals, num_defined, num_symbols;
    struct buffer symbol_table, strings;
};

static inline uint32_t index_of_routine(const struct macho *macho)
{
    return macho->object->module->symbols.count;
}

static inline uint32_t index_of_atom(const struct macho *macho, uint32_t atom)
{
    return index_of_routine(macho) + 1 + atom;
}

/* The `index` from which places in a function are counted. */
static inline uint32_t index_of_code(const struct macho *macho, symbol_index function)
{
    uint32_t body = map_get(&macho->bodies, function);
    return body == NONE ? function : body;
}

static inline uint64_t address_in_file(const struct macho *macho, section_index section,
                                       uint64_t offset)
{
    return macho->sections[section].address + offset;
}

static inline _Noreturn void refuse_file(const struct macho *macho, const char *problem)
{
    ph_fail(macho->object->arena->fault, PHIAL_ERR_INPUT, NONE, "a Mach-O object cannot %s",
            problem);
}

/* atoms.c: rows of the struct output_form. */
void ph_macho_add_data(struct object *object, const struct definition *definition,
                       section_index section, uint64_t size);
void ph_macho_add_code(struct object *object, const struct piece *piece, section_index section);
void ph_macho_add_draft(const struct draft *draft, section_index section, uint32_t align);

/* write.c: lays the file out and writes it, by the steps below. */
void ph_macho_write(struct macho *macho);

/* symbols.c: fills the symbol table, once the sections have addresses. */
void ph_macho_add_symbols(struct macho *macho);

/* relocations.c: makes each section's, and puts addends in its fields, once there are symbols. */
void ph_macho_add_relocations(struct macho *macho);

#endif
