/* Sections: where each definition goes, for every format, and their contents, for
 * the binary ones. */
#ifndef PHIAL_OBJ_SECTION_H
#define PHIAL_OBJ_SECTION_H

#include "base/bits.h"
#include "obj/names.h"
#include "obj/piece.h"

/* Half of the address space that a process gets. */
#define MAX_SECTION_SIZE ((uint64_t)1 << 46)

/* Types and flags have ELF's values. */
enum section_type {
    SECTION_BYTES = 1,
    SECTION_NOTE = 7,
    SECTION_ZEROS = 8,
    SECTION_INIT_ARRAY = 14,
    SECTION_FINI_ARRAY = 15,
    SECTION_PREINIT_ARRAY = 16
};

enum section_flags {
    SECTION_WRITE = 1 << 0,
    SECTION_LOAD = 1 << 1,
    SECTION_EXECUTE = 1 << 2,
    SECTION_THREAD = 1 << 10,
    SECTION_RETAIN = 1 << 21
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

/* Some of a section's bytes. All that no extent covers is zero, and takes no memory. */
struct extent {
    struct extent *next;
    uint64_t offset, size;
    uint8_t bytes[];
};

/* A relocation that has found its place. */
struct fixup {
    uint64_t offset;
    uint8_t *field; /* in its extent */
    int64_t addend;
    uint32_t index; /* of a symbol, or of a section */
    uint8_t kind;
    bool to_section;
};

struct section {
    struct string name;
    uint32_t type, flags;
    uint32_t align;
    bool is_used, has_code;
    uint64_t size;
    struct extent *first, *last;
    VEC(struct fixup) fixups;
};

/* Where a definition went. A common one has a size, but no section. */
struct site {
    const struct definition *definition; /* NULL if the symbol has none in this object */
    uint32_t section;
    uint64_t offset, size;
};

struct sections {
    struct name_set names;
    VEC(struct section *) list;
    struct site *sites; /* by symbol */
    index_vec placed;   /* symbols, in the order in which they were added */
};

/* ---- section.c: every format ---------------------------------------------------------------- */

void ph_sections_open(struct object *object);

/* The section of this name, made with the type and flags that the name implies if it is new. */
uint32_t ph_section_named(struct object *object, struct string name);

/* Where a definition goes, and where a function's constants and jump tables go. */
uint32_t ph_section_of(struct object *object, const struct definition *definition);
uint32_t ph_pool_section_of(struct object *object, const struct definition *definition);

/* Whether each thread has its own copy: by its linkage, or by its section. */
bool ph_is_thread_local(const struct definition *definition);

/* The flag that `letter` stands for in a `.section` directive, or 0. */
uint32_t ph_section_flag(char letter);

/* Fails with PHIAL_ERR_INPUT: "$NAME PROBLEM". */
_Noreturn void ph_refuse(const struct object *object, const struct definition *definition,
                         const char *problem);

/* ---- contents.c: the binary formats --------------------------------------------------------- */

/* Adds `size` bytes to the end of a section, for the caller to fill. */
struct extent *ph_section_extend(struct object *object, struct section *section, uint64_t size);

/* `index` is that of a section, or NONE for common data. */
void ph_place_data(struct object *object, const struct definition *definition, uint32_t index,
                   uint64_t size);
void ph_place_piece(struct object *object, const struct piece *piece, uint32_t index);

/* Makes the field at `at`, whose address is `place`, refer to `address`, if it can reach. */
bool ph_patch(const struct object_target *target, uint8_t *at, unsigned kind, uint64_t place,
              uint64_t address);

static inline struct section *section_at(const struct object *object, uint32_t section)
{
    return object->sections->list.at[section];
}

static inline struct string symbol_name(const struct object *object, uint32_t symbol)
{
    return object->module->symbols.at[symbol].name;
}

static inline uint64_t item_number(const struct item *item)
{
    return item->value & low_bits(8 * item->size);
}

static inline unsigned address_kind(const struct item *item)
{
    return RELOC_ABS8 + lowest_bit(item->size);
}

#endif
