/* A relocatable ELF-64 file, while it is being made.
 *
 * The file holds its header, the sections' contents, their relocations, the symbol table, the
 * strings (one table, for symbols and sections alike) and the section headers. */
#ifndef PHIAL_OBJ_ELF_FILE_H
#define PHIAL_OBJ_ELF_FILE_H

#include "obj/binary/stream.h"
#include "obj/elf/conventions.h"

enum { HEADER_SIZE = 64, SECTION_HEADER_SIZE = 64, SYMBOL_SIZE = 24, RELA_SIZE = 24 };
enum {
    SHT_PROGBITS = 1,
    SHT_SYMTAB = 2,
    SHT_STRTAB = 3,
    SHT_RELA = 4,
    SHT_NOTE = 7,
    SHT_NOBITS = 8,
    SHT_INIT_ARRAY = 14,
    SHT_FINI_ARRAY = 15,
    SHT_PREINIT_ARRAY = 16,
    SHT_SYMTAB_SHNDX = 18
};
enum { SHN_LORESERVE = 0xff00, SHN_COMMON = 0xfff2, SHN_XINDEX = 0xffff };

/* What relocations ask of a symbol. */
enum { NAMED = 1, NAMED_AS_THREAD = 2 };

struct section_header {
    uint32_t name, type, flags, link, info;
    uint32_t align, entry_size;
    uint64_t offset, size;
    const struct section *contents; /* or else: */
    const struct buffer *table;
    uint32_t anchor; /* the first symbol that its second relocations name */
};

/* What the file knows a section of the object by. */
struct section_numbers {
    uint32_t header, symbol;
    uint32_t first_anchor; /* the symbols that second relocations name */
    uint32_t num_relocs;
    bool is_named; /* by a relocation */
    char mapping;  /* the letter of its last mapping symbol */
};

struct elf {
    struct object *object;
    const struct elf_machine *machine;
    struct section_numbers *sections;
    uint8_t *uses;     /* by symbol */
    uint32_t *symbols; /* their numbers in the file */
    uint32_t num_symbols, num_locals;
    uint32_t label_name; /* in the strings, or 0 */
    bool has_many_sections;
    struct buffer strings, symbol_table, wide_indices;
    VEC(struct section_header) headers;
    bool retains; /* some section has SECTION_RETAIN */
    struct stream stream;
};

/* write.c: makes the file and writes it, by the steps below. */
void ph_elf_write(struct object *object);

/* relocations.c: settles the fixups of a section that need no linker, and notes what the others
 * name. Once the symbols have their numbers, those others can be written. */
void ph_elf_simplify_fixups(struct elf *elf, section_index index);
void ph_elf_put_relocations(struct elf *elf, const struct section *section, uint32_t anchor);

/* symbols.c: fills the symbol table, once each section has a header. */
void ph_elf_add_symbols(struct elf *elf);

/* headers.c: the header of a section, and after the symbols, those of relocations and tables. The
 * last gives each section its place in the file, and returns that of the headers. */
void ph_elf_add_content_header(struct elf *elf, section_index index);
void ph_elf_add_table_headers(struct elf *elf);
uint64_t ph_elf_assign_offsets(struct elf *elf);

static inline const struct elf_reloc *elf_reloc_of(const struct elf *elf, const struct fixup *fixup)
{
    return &elf->machine->relocs[fixup->kind];
}

/* Returns its offset among the strings. */
static inline uint32_t add_string(struct elf *elf, struct string text)
{
    size_t offset = buffer_size(&elf->strings);
    if (offset > UINT32_MAX)
        ph_fail(elf->object->arena->fault, PHIAL_ERR_INPUT, NONE, "names take more than 4 GiB");
    put_string(&elf->strings, text);
    put_char(&elf->strings, 0);
    return (uint32_t)offset;
}

#endif
