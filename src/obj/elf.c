/* Writes a relocatable ELF-64 object, from start to end, so that it may go down a pipe.
 *
 * The file holds its header, the sections' contents, their relocations, the symbol table, the
 * strings (one table, for symbols and sections alike) and the section headers. */
#include "obj/writers.h"

enum { HEADER_SIZE = 64, SECTION_HEADER_SIZE = 64, SYMBOL_SIZE = 24, RELA_SIZE = 24 };
enum { ET_REL = 1, ELFOSABI_GNU = 3 };
enum { SHT_SYMTAB = 2, SHT_STRTAB = 3, SHT_RELA = 4, SHT_SYMTAB_SHNDX = 18 };
enum { SHF_INFO_LINK = 0x40 };
enum { SHN_UNDEF = 0, SHN_LORESERVE = 0xff00, SHN_COMMON = 0xfff2, SHN_XINDEX = 0xffff };
enum { STT_NOTYPE = 0, STT_OBJECT = 1, STT_FUNC = 2, STT_SECTION = 3, STT_TLS = 6 };
enum { GLOBAL_BINDING = 1 << 4 };

/* Linkers do not need a section's place in the file to be aligned any further. */
enum { MAX_FILE_ALIGN = 16 };

#define MAX_FILE_SIZE ((uint64_t)16 << 30)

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
    struct section_numbers *sections;
    uint8_t *uses;     /* by symbol */
    uint32_t *symbols; /* their numbers in the file */
    uint32_t num_symbols, num_locals;
    uint32_t label_name; /* in the strings, or 0 */
    bool has_many_sections;
    struct buffer strings, symbol_table, wide_indices;
    VEC(struct section_header) headers;
    uint64_t written;
};

static const struct reloc_info *info_of(const struct elf *elf, const struct fixup *fixup)
{
    return &elf->object->target->relocs[fixup->kind];
}

static bool is_local(const struct site *site)
{
    return site->definition && !site->definition->exported && site->section != NONE;
}

/* ---- Relocations ---------------------------------------------------------------------------- */

/* Returns whether the linker is still needed. An exported symbol always needs it, because another
 * module's may take its place. */
static bool simplify(struct elf *elf, uint32_t section, struct fixup *fixup)
{
    struct object *object = elf->object;
    unsigned properties = info_of(elf, fixup)->properties;
    if (!fixup->to_section) {
        const struct site *to = &object->sections->sites[fixup->index];
        if (!is_local(to) || properties & (RELOC_GOT | RELOC_THREAD)) {
            elf->uses[fixup->index] |= properties & RELOC_THREAD ? NAMED_AS_THREAD : NAMED;
            return true;
        }
        fixup->to_section = true;
        fixup->index = to->section;
        fixup->addend += (int64_t)to->offset;
    }
    if (fixup->index == section && properties & RELOC_RELATIVE &&
        ph_patch(object->target, fixup->field, fixup->kind, fixup->offset, (uint64_t)fixup->addend))
        return false;
    elf->sections[fixup->index].is_named = true;
    return true;
}

static void simplify_fixups(struct elf *elf, uint32_t index)
{
    struct section *section = section_at(elf->object, index);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        struct fixup *fixup = &section->fixups.at[i];
        if (simplify(elf, index, fixup)) {
            elf->sections[index].num_relocs += info_of(elf, fixup)->elf_low_type ? 2 : 1;
            section->fixups.at[kept++] = *fixup;
        }
    }
    section->fixups.count = kept;
}

static void put_rela(struct buffer *out, uint64_t offset, uint32_t symbol, uint32_t type,
                     int64_t addend)
{
    char *to = buffer_room(out, RELA_SIZE);
    store_le64(to, offset);
    store_le32(to + 8, type);
    store_le32(to + 12, symbol);
    store_le64(to + 16, (uint64_t)addend);
    out->next = to + RELA_SIZE;
}

static void put_relocations(struct elf *elf, const struct section *section, uint32_t anchor)
{
    struct buffer *out = &elf->object->out;
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        const struct reloc_info *info = info_of(elf, fixup);
        uint32_t symbol =
            fixup->to_section ? elf->sections[fixup->index].symbol : elf->symbols[fixup->index];
        put_rela(out, fixup->offset, symbol, info->elf_type, fixup->addend);
        if (info->elf_low_type)
            put_rela(out, fixup->offset + 4, anchor++, info->elf_low_type, 0);
    }
}

/* ---- Symbols -------------------------------------------------------------------------------- */

static uint32_t add_string(struct elf *elf, struct string text)
{
    size_t offset = buffer_size(&elf->strings);
    if (offset > UINT32_MAX)
        ph_fail(elf->object->arena->fault, PHIAL_ERR_INPUT, NONE, "names take more than 4 GiB");
    put_string(&elf->strings, text);
    put_char(&elf->strings, 0);
    return (uint32_t)offset;
}

struct elf_symbol {
    uint32_t name;
    uint8_t info;
    bool is_common;
    uint32_t header;
    uint64_t value, size;
};

static uint32_t add_symbol(struct elf *elf, struct elf_symbol symbol)
{
    bool is_wide = symbol.header >= SHN_LORESERVE;
    char *to = buffer_room(&elf->symbol_table, SYMBOL_SIZE);
    store_le32(to, symbol.name);
    store_le16(to + 4, symbol.info);
    store_le16(to + 6, symbol.is_common ? SHN_COMMON : is_wide ? SHN_XINDEX : symbol.header);
    store_le64(to + 8, symbol.value);
    store_le64(to + 16, symbol.size);
    elf->symbol_table.next = to + SYMBOL_SIZE;
    if (elf->has_many_sections)
        put_le(&elf->wide_indices, is_wide ? symbol.header : 0, 4);
    return elf->num_symbols++;
}

static void add_named_symbol(struct elf *elf, uint32_t index)
{
    const struct object *object = elf->object;
    const struct site *site = &object->sections->sites[index];
    const struct definition *definition = site->definition;
    struct elf_symbol symbol = {.name = add_string(elf, symbol_name(object, index))};
    if (!definition) {
        symbol.info = elf->uses[index] & NAMED_AS_THREAD ? STT_TLS : STT_NOTYPE;
    } else if (site->section == NONE) {
        symbol.info = definition->thread ? STT_TLS : STT_OBJECT;
        symbol.is_common = true;
        symbol.value = definition->align;
        symbol.size = common_size(site->size);
    } else {
        bool per_thread = section_at(object, site->section)->flags & SECTION_THREAD;
        symbol.info = definition->is_function ? STT_FUNC : per_thread ? STT_TLS : STT_OBJECT;
        symbol.header = elf->sections[site->section].header;
        symbol.value = site->offset;
        symbol.size = site->size;
    }
    if (!is_local(site))
        symbol.info |= GLOBAL_BINDING;
    elf->symbols[index] = add_symbol(elf, symbol);
}

static bool may_hold_code(const struct section *section)
{
    return section->has_code || section->flags & SECTION_EXECUTE;
}

/* Linkers leave names that start with ".L" out of a program. */
static uint32_t add_label(struct elf *elf, uint32_t header, uint64_t offset)
{
    if (!elf->label_name)
        elf->label_name = add_string(elf, STRING(".L0 "));
    return add_symbol(
        elf, (struct elf_symbol){.name = elf->label_name, .header = header, .value = offset});
}

/* After `ld -r`, other objects' code stands between a section's symbol and ours, and may shrink. A
 * label moves with our code, all of which keeps its size. */
static uint32_t add_section_start(struct elf *elf, const struct section *section, uint32_t header)
{
    if (elf->object->target->relaxes && may_hold_code(section))
        return add_label(elf, header, 0);
    return add_symbol(elf, (struct elf_symbol){.info = STT_SECTION, .header = header});
}

static void add_section_symbols(struct elf *elf, uint32_t index)
{
    const struct section *section = section_at(elf->object, index);
    struct section_numbers *numbers = &elf->sections[index];
    if (numbers->is_named)
        numbers->symbol = add_section_start(elf, section, numbers->header);
    numbers->first_anchor = elf->num_symbols;
    if (numbers->num_relocs == section->fixups.count)
        return;
    for (uint32_t i = 0; i < section->fixups.count; i++)
        if (info_of(elf, &section->fixups.at[i])->elf_low_type)
            add_label(elf, numbers->header, section->fixups.at[i].offset);
}

/* Without these, disassemblers misread data among code, and linkers patch it for errata. */
static void add_mapping_symbol(struct elf *elf, const struct site *site)
{
    if (site->section == NONE || !site->size ||
        !may_hold_code(section_at(elf->object, site->section)))
        return;
    struct section_numbers *numbers = &elf->sections[site->section];
    char name[] = {'$', site->definition->is_function ? 'x' : 'd'};
    if (numbers->mapping == name[1])
        return;
    numbers->mapping = name[1];
    add_symbol(elf, (struct elf_symbol){.name = add_string(elf, (struct string){name, sizeof name}),
                                        .header = numbers->header,
                                        .value = site->offset});
}

/* Local symbols must come first. */
static void add_symbols(struct elf *elf)
{
    const struct object *object = elf->object;
    const struct sections *sections = object->sections;
    add_symbol(elf, (struct elf_symbol){0});
    for (uint32_t i = 0; i < sections->list.count; i++)
        add_section_symbols(elf, i);
    for (uint32_t i = 0; i < sections->placed.count; i++) {
        uint32_t symbol = sections->placed.at[i];
        if (object->target->marks_code)
            add_mapping_symbol(elf, &sections->sites[symbol]);
        if (is_local(&sections->sites[symbol]) &&
            (elf->uses[symbol] || !is_private_name(symbol_name(object, symbol))))
            add_named_symbol(elf, symbol);
    }
    elf->num_locals = elf->num_symbols;
    for (uint32_t symbol = 0; symbol < object->module->symbols.count; symbol++) {
        const struct site *site = &sections->sites[symbol];
        if (site->definition ? !is_local(site) : elf->uses[symbol])
            add_named_symbol(elf, symbol);
    }
}

/* ---- Section headers ------------------------------------------------------------------------ */

static uint32_t add_header(struct elf *elf, struct section_header header)
{
    VEC_PUSH(elf->object->arena, elf->headers, header);
    return elf->headers.count - 1;
}

static void add_content_header(struct elf *elf, uint32_t index)
{
    const struct section *section = section_at(elf->object, index);
    /* The name of its relocations ends in its own. */
    if (section->fixups.count)
        put_string(&elf->strings, STRING(".rela"));
    elf->sections[index].header = add_header(
        elf, (struct section_header){.name = add_string(elf, section->name),
                                     .type = section->type,
                                     .flags = section->flags,
                                     .align = section->align,
                                     .entry_size = section->type >= SECTION_INIT_ARRAY ? 8 : 0,
                                     .size = section->size,
                                     .contents = section});
}

static void add_relocation_header(struct elf *elf, uint32_t index, uint32_t symbol_table)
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
static void add_table_headers(struct elf *elf)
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
    for (uint32_t i = 0; i < elf->object->sections->list.count; i++)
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

/* Returns where the section headers go. */
static uint64_t assign_offsets(struct elf *elf)
{
    uint64_t offset = HEADER_SIZE;
    for (uint32_t i = 1; i < elf->headers.count; i++) {
        struct section_header *header = &elf->headers.at[i];
        header->offset = align_up(offset, MIN(header->align, MAX_FILE_ALIGN));
        offset = header->offset + (header->type == SECTION_ZEROS ? 0 : header->size);
        if (offset > MAX_FILE_SIZE)
            ph_fail(elf->object->arena->fault, PHIAL_ERR_INPUT, NONE,
                    "the object file would be larger than 16 GiB; only data that is all zeros "
                    "takes no room in it");
    }
    return align_up(offset, 8);
}

/* ---- The file ------------------------------------------------------------------------------- */

/* Writes `size` bytes, or zeros if `bytes` is NULL, in steps that keep the buffer small. */
static void put_span(struct elf *elf, const void *bytes, uint64_t size)
{
    enum { STEP = 8 * 1024 };
    struct buffer *out = &elf->object->out;
    for (uint64_t at = 0; at < size; at += STEP) {
        size_t step = (size_t)MIN(size - at, STEP);
        if (bytes)
            memcpy(buffer_room(out, step), (const char *)bytes + at, step);
        else
            memset(buffer_room(out, step), 0, step);
        out->next += step;
    }
    elf->written += size;
}

static void pad_to(struct elf *elf, uint64_t offset)
{
    put_span(elf, NULL, offset - elf->written);
}

static void put_file_header(struct elf *elf, uint64_t headers_offset)
{
    const struct object_target *target = elf->object->target;
    uint32_t count = elf->headers.count;
    uint8_t header[HEADER_SIZE] = {0x7f, 'E', 'L', 'F', 2, 1, 1}; /* 64 bits, little-endian */
    for (uint32_t i = 0; i < count; i++)
        if (elf->headers.at[i].flags & SECTION_RETAIN)
            header[7] = ELFOSABI_GNU;
    store_le16(header + 16, ET_REL);
    store_le16(header + 18, target->elf_machine);
    store_le32(header + 20, 1);
    store_le64(header + 40, headers_offset);
    store_le32(header + 48, target->elf_flags);
    store_le16(header + 52, HEADER_SIZE);
    store_le16(header + 58, SECTION_HEADER_SIZE);
    store_le16(header + 60, count < SHN_LORESERVE ? count : 0);
    store_le16(header + 62, count - 1 < SHN_LORESERVE ? count - 1 : SHN_XINDEX);
    put_span(elf, header, sizeof header);
}

static void put_section(struct elf *elf, const struct section_header *header)
{
    pad_to(elf, header->offset);
    if (header->table) {
        put_span(elf, header->table->start, header->size);
    } else if (header->type == SHT_RELA) {
        put_relocations(elf, header->contents, header->anchor);
        elf->written += header->size;
    } else {
        for (const struct extent *extent = header->contents->first; extent; extent = extent->next) {
            pad_to(elf, header->offset + extent->offset);
            put_span(elf, extent->bytes, extent->size);
        }
    }
}

static void put_section_header(struct buffer *out, const struct section_header *header)
{
    put_le(out, header->name, 4);
    put_le(out, header->type, 4);
    put_le(out, header->flags, 8);
    put_le(out, 0, 8); /* no address yet */
    put_le(out, header->offset, 8);
    put_le(out, header->size, 8);
    put_le(out, header->link, 4);
    put_le(out, header->info, 4);
    put_le(out, header->align, 8);
    put_le(out, header->entry_size, 8);
}

void ph_elf_finish(struct object *object)
{
    struct arena *arena = object->arena;
    section_at(object, ph_section_named(object, STRING(".note.GNU-stack")))->is_used = true;
    uint32_t num_sections = object->sections->list.count;
    struct elf elf = {.object = object,
                      .sections = NEW_ZEROED(arena, struct section_numbers, num_sections),
                      .uses = NEW_ZEROED(arena, uint8_t, object->module->symbols.count),
                      .symbols = NEW(arena, uint32_t, object->module->symbols.count),
                      .strings = {.arena = arena},
                      .symbol_table = {.arena = arena},
                      .wide_indices = {.arena = arena}};
    put_char(&elf.strings, 0);
    add_header(&elf, (struct section_header){0});
    for (uint32_t i = 0; i < num_sections; i++) {
        simplify_fixups(&elf, i);
        if (section_at(object, i)->is_used)
            add_content_header(&elf, i);
    }
    elf.has_many_sections = elf.headers.count > SHN_LORESERVE;
    add_symbols(&elf);
    add_table_headers(&elf);

    uint64_t headers_offset = assign_offsets(&elf);
    put_file_header(&elf, headers_offset);
    for (uint32_t i = 1; i < elf.headers.count; i++)
        put_section(&elf, &elf.headers.at[i]);
    pad_to(&elf, headers_offset);
    for (uint32_t i = 0; i < elf.headers.count; i++)
        put_section_header(&object->out, &elf.headers.at[i]);
}
