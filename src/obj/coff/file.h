/* A COFF object, while it is being made.
 *
 * The file holds its header, the section headers, each section's contents and relocations, the
 * symbol table and the strings. */
#ifndef PHIAL_OBJ_COFF_FILE_H
#define PHIAL_OBJ_COFF_FILE_H

#include "obj/binary/stream.h"
#include "obj/coff/conventions.h"

enum { SHORT_NAME_SIZE = 8, RELOCATION_SIZE = 10 };

/* What the file knows a section of the object by. */
struct coff_section {
    struct string name;
    uint32_t name_offset; /* among the strings, if it is long */
    uint32_t number;      /* from 1; 0 if it is left out */
    uint32_t symbol;
    uint64_t offset; /* of its contents, which its relocations follow */
};

struct coff {
    struct object *object;
    const struct coff_machine *machine;
    struct coff_section *sections;
    uint32_t num_sections; /* that have a number */
    bool *is_named;        /* by symbol: a relocation names it */
    uint32_t *symbols;     /* their numbers in the file */
    bool names_index;      /* a relocation names THREAD_INDEX_NAME */
    uint32_t index_symbol, num_symbols;
    struct buffer symbol_table, strings;
};

/* write.c: makes the file and writes it, by the steps below. */
void ph_coff_write(struct object *object);

/* relocations.c: settles the fixups of a section that need no linker, puts the addends of the
 * others in their fields, and notes what they name. Once the symbols have their numbers, those
 * others can be written. */
void ph_coff_simplify_fixups(struct coff *coff, section_index index);
void ph_coff_put_relocations(const struct coff *coff, const struct section *section);

/* symbols.c: fills the symbol table, once each section has a number. */
void ph_coff_add_symbols(struct coff *coff);

/* A header counts relocations in 16 bits. With more, an extra one comes first and holds the count.
 */
static inline bool has_many_relocations(const struct section *section)
{
    return section->fixups.count >= UINT16_MAX;
}

static inline uint16_t short_relocation_count(const struct section *section)
{
    return (uint16_t)MIN(section->fixups.count, UINT16_MAX);
}

/* Returns its offset among the strings. */
static inline uint32_t add_long_name(struct coff *coff, struct string name)
{
    uint32_t offset = (uint32_t)buffer_size(&coff->strings);
    put_terminated(&coff->strings, name);
    return offset;
}

#endif
