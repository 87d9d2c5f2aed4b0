/* Section headers, and where each section lies in the file. */
#include "obj/elf/file.h"

enum { SHF_INFO_LINK = 0x40 };

/* Linkers do not need a section's place in the file to be aligned any further. */
enum { MAX_FILE_ALIGN = 16 };

#define MAX_FILE_SIZE ((uint64_t)16 << 30)

static const uint8_t elf_types[] = {
    [SECTION_BYTES] = SHT_PROGBITS,        [SECTION_NOTE] = SHT_NOTE,
    [SECTION_ZEROS] = SHT_NOBITS,          [SECTION_PREINIT_ARRAY] = SHT_PREINIT_ARRAY,
    [SECTION_INIT_ARRAY] = SHT_INIT_ARRAY, [SECTION_FINI_ARRAY] = SHT_FINI_ARRAY,
};

static uint32_t elf_flags_of(const struct section *section)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < NUM_ELF_FLAGS; i++)
        if (section->flags & ph_elf_flags[i].flag)
            bits |= ph_elf_flags[i].bit;
    return bits;
}

static uint32_t add_header(struct elf *elf, struct section_header header)
{
    VEC_PUSH(elf->object->arena, elf->headers, header);
    return elf->headers.count - 1;
}

void ph_elf_add_content_header(struct elf *elf, section_index index)
{
    const struct section *section = section_at(elf->object, index);
    elf->retains |= (section->flags & SECTION_RETAIN) != 0;
    /* The name of its relocations ends in its own. */
    if (section->fixups.count)
        put_string(&elf->strings, STRING(".rela"));
    elf->sections[index].header = add_header(
        elf, (struct section_header){.name = add_string(elf, section->name),
                                     .type = elf_types[section->type],
                                     .flags = elf_flags_of(section),
                                     .align = section->align,
                                     .entry_size = holds_routines(section) ? ADDRESS_SIZE : 0,
                                     .size = section->size,
                                     .contents = section});
}

static void add_relocation_header(struct elf *elf, section_index index, uint32_t symbol_table)
{
    const struct section_numbers *numbers = &elf->sections[index];
    uint32_t name = elf->headers.at[numbers->header].name - STRING(".rela").length;
    add_header(elf, (struct section_header){.name = name,
                                            .type = SHT_RELA,
                                            .flags = SHF_INFO_LINK,
                                            .link = symbol_table,
                                            .info = numbers->header,
                                            .align = 8,
                                            .entry_size = RELA_SIZE,
                                            .size = (uint64_t)numbers->num_relocs * RELA_SIZE,
                                            .contents = section_at(elf->object, index),
                                            .anchor = numbers->first_anchor});
}

static uint32_t add_table_header(struct elf *elf, struct string name, struct section_header header)
{
    header.name = add_string(elf, name);
    header.size = buffer_size(header.table);
    return add_header(elf, header);
}

/* The strings come last, and so does their header. */
void ph_elf_add_table_headers(struct elf *elf)
{
    uint32_t symbols = add_table_header(elf, STRING(".symtab"),
                                        (struct section_header){.type = SHT_SYMTAB,
                                                                .info = elf->num_locals,
                                                                .align = 8,
                                                                .entry_size = SYMBOL_SIZE,
                                                                .table = &elf->symbol_table});
    if (elf->has_many_sections)
        add_table_header(elf, STRING(".symtab_shndx"),
                         (struct section_header){.type = SHT_SYMTAB_SHNDX,
                                                 .link = symbols,
                                                 .align = 4,
                                                 .entry_size = 4,
                                                 .table = &elf->wide_indices});
    for (section_index i = 0; i < elf->object->sections.count; i++)
        if (elf->sections[i].num_relocs)
            add_relocation_header(elf, i, symbols);
    uint32_t strings = add_table_header(
        elf, STRING(".strtab"),
        (struct section_header){.type = SHT_STRTAB, .align = 1, .table = &elf->strings});
    elf->headers.at[symbols].link = strings;

    /* Numbers too large for the file's header go in that of section 0. */
    if (elf->headers.count >= SHN_LORESERVE)
        elf->headers.at[0].size = elf->headers.count;
    if (strings >= SHN_LORESERVE)
        elf->headers.at[0].link = strings;
}

uint64_t ph_elf_assign_offsets(struct elf *elf)
{
    uint64_t offset = HEADER_SIZE;
    for (uint32_t i = 1; i < elf->headers.count; i++) {
        struct section_header *header = &elf->headers.at[i];
        header->offset = align_up(offset, MIN(header->align, MAX_FILE_ALIGN));
        offset = header->offset + (header->type == SHT_NOBITS ? 0 : header->size);
        if (offset > MAX_FILE_SIZE)
            ph_fail(elf->object->arena->fault, PHIAL_ERR_INPUT, NONE,
                    "the object file would be larger than 16 GiB; only data that is all zeros "
                    "takes no room in it");
    }
    return align_up(offset, 8);
}
