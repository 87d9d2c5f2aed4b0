/* Writes an ELF file. */
#include "obj/elf/file.h"

enum { ET_REL = 1, ELFOSABI_GNU = 3 };

static void put_file_header(struct elf *elf, uint64_t headers_offset)
{
    uint32_t count = elf->headers.count;
    uint8_t header[HEADER_SIZE] = {0x7f, 'E', 'L', 'F', 2, 1, 1}; /* 64 bits, little-endian */
    if (elf->retains)
        header[7] = ELFOSABI_GNU;
    store_le16(header + 16, ET_REL);
    store_le16(header + 18, elf->machine->number);
    store_le32(header + 20, 1);
    store_le64(header + 40, headers_offset);
    store_le32(header + 48, elf->machine->flags);
    store_le16(header + 52, HEADER_SIZE);
    store_le16(header + 58, SECTION_HEADER_SIZE);
    store_le16(header + 60, count < SHN_LORESERVE ? count : 0);
    store_le16(header + 62, count - 1 < SHN_LORESERVE ? count - 1 : SHN_XINDEX);
    put_span(&elf->stream, header, sizeof header);
}

static void put_section(struct elf *elf, const struct section_header *header)
{
    pad_to(&elf->stream, header->offset);
    if (header->table) {
        put_span(&elf->stream, header->table->start, header->size);
    } else if (header->type == SHT_RELA) {
        ph_elf_put_relocations(elf, header->contents, header->anchor);
        elf->stream.written += header->size;
    } else {
        put_extents(&elf->stream, header->contents, header->offset);
    }
}

static void put_section_header(struct buffer *out, const struct section_header *header)
{
    put_le(out, header->name, 4);
    put_le(out, header->type, 4);
    put_le(out, header->flags, 8);
    put_le(out, header->contents && header->type != SHT_RELA ? header->contents->address : 0, 8);
    put_le(out, header->offset, 8);
    put_le(out, header->size, 8);
    put_le(out, header->link, 4);
    put_le(out, header->info, 4);
    put_le(out, header->align, 8);
    put_le(out, header->entry_size, 8);
}

void ph_elf_write(struct object *object)
{
    struct arena *arena = object->arena;
    uint32_t num_sections = object->sections.count;
    struct elf elf = {.object = object,
                      .machine = elf_machine_of(object->target),
                      .sections = NEW_ZEROED(arena, struct section_numbers, num_sections),
                      .uses = NEW_ZEROED(arena, uint8_t, object->module->symbols.count),
                      .symbols = NEW(arena, uint32_t, object->module->symbols.count),
                      .strings = {.arena = arena},
                      .symbol_table = {.arena = arena},
                      .wide_indices = {.arena = arena},
                      .stream = {&object->out, 0}};
    put_char(&elf.strings, 0);
    VEC_PUSH(arena, elf.headers, (struct section_header){0});
    for (section_index i = 0; i < num_sections; i++) {
        ph_elf_simplify_fixups(&elf, i);
        if (section_at(object, i)->is_used)
            ph_elf_add_content_header(&elf, i);
    }
    elf.has_many_sections = elf.headers.count > SHN_LORESERVE;
    ph_elf_add_symbols(&elf);
    ph_elf_add_table_headers(&elf);

    uint64_t headers_offset = ph_elf_assign_offsets(&elf);
    put_file_header(&elf, headers_offset);
    for (uint32_t i = 1; i < elf.headers.count; i++)
        put_section(&elf, &elf.headers.at[i]);
    pad_to(&elf.stream, headers_offset);
    for (uint32_t i = 0; i < elf.headers.count; i++)
        put_section_header(&object->out, &elf.headers.at[i]);
}
