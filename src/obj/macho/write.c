/* Lays out a Mach-O file, and writes it. */
#include "obj/macho/file.h"

#define MH_MAGIC_64 0xfeedfacf
enum { MH_OBJECT = 1, MH_SUBSECTIONS_VIA_SYMBOLS = 0x2000, PLATFORM_MACOS = 1 };
enum { LC_SYMTAB = 0x02, LC_DYSYMTAB = 0x0b, LC_SEGMENT_64 = 0x19, LC_BUILD_VERSION = 0x32 };
enum { NUM_COMMANDS = 4, ALL_ACCESS = 7, MAX_SECTIONS = 255 };

/* In bytes. */
enum {
    HEADER_SIZE = 32,
    SEGMENT_SIZE = 72,
    SECTION_SIZE = 80,
    BUILD_VERSION_SIZE = 24,
    SYMTAB_SIZE = 24,
    DYSYMTAB_SIZE = 80,
    RELOC_SIZE = 8
};

/* Where the parts of the file start, and where it ends. */
struct layout {
    uint64_t contents, relocs, symbols, strings, end;
    uint64_t contents_size, memory_size;
};

static bool is_in_file(const struct section *section)
{
    return section->type != SECTION_ZEROS;
}

/* Gives addresses from `address` on to the sections that are in the file, or to the others. */
static uint64_t place_sections(struct macho *macho, bool in_file, uint64_t address)
{
    struct object *object = macho->object;
    for (section_index i = 0; i < object->sections.count; i++) {
        const struct section *section = section_at(object, i);
        if ((!section->is_used && i != TEXT_SECTION) || is_in_file(section) != in_file)
            continue;
        if (macho->order.count == MAX_SECTIONS)
            refuse_file(macho, "hold more than 255 sections");
        VEC_PUSH(object->arena, macho->order, i);
        macho->sections[i].number = macho->order.count;
        macho->sections[i].address = align_up(address, section->align);
        address = macho->sections[i].address + section->size;
    }
    return address;
}

static void place_tables(const struct macho *macho, struct layout *layout)
{
    layout->contents = HEADER_SIZE + SEGMENT_SIZE + SECTION_SIZE * macho->order.count +
                       BUILD_VERSION_SIZE + SYMTAB_SIZE + DYSYMTAB_SIZE;
    layout->symbols = layout->relocs = align_up(layout->contents + layout->contents_size, 8);
    for (uint32_t i = 0; i < macho->order.count; i++)
        layout->symbols += buffer_size(&macho->sections[macho->order.at[i]].relocs);
    layout->strings = layout->symbols + buffer_size(&macho->symbol_table);
    layout->end = layout->strings + buffer_size(&macho->strings);
    if (layout->end > UINT32_MAX)
        refuse_file(macho, "be larger than 4 GiB");
}

/* ---- Load commands -------------------------------------------------------------------------- */

static void put_words(struct buffer *out, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_le(out, words[i], 4);
}

#define PUT_WORDS(out, ...)                                                                        \
    put_words(out, (const uint32_t[]){__VA_ARGS__},                                                \
              sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static void put_name(struct buffer *out, const char *at, size_t length)
{
    char name[MAX_NAME_LENGTH] = {0};
    put_bytes(out, memcpy(name, at, length), sizeof name);
}

static void put_section_header(const struct macho *macho, const struct layout *layout,
                               section_index index, uint64_t relocs_offset)
{
    struct buffer *out = &macho->object->out;
    const struct section *section = section_at(macho->object, index);
    const struct placed_section *placed = &macho->sections[index];
    struct string name = section->name;
    size_t segment_length = (size_t)((const char *)memchr(name.at, ',', name.length) - name.at);
    uint32_t num_relocs = (uint32_t)(buffer_size(&placed->relocs) / RELOC_SIZE);
    put_name(out, name.at + segment_length + 1, name.length - segment_length - 1);
    put_name(out, name.at, segment_length);
    put_le(out, placed->address, 8);
    put_le(out, section->size, 8);
    PUT_WORDS(out, is_in_file(section) ? (uint32_t)(layout->contents + placed->address) : 0,
              lowest_bit(section->align), num_relocs ? (uint32_t)relocs_offset : 0, num_relocs,
              ph_macho_kind_of(section)->flags, 0, 0, 0);
}

static void put_segment(const struct macho *macho, const struct layout *layout)
{
    struct buffer *out = &macho->object->out;
    PUT_WORDS(out, LC_SEGMENT_64, SEGMENT_SIZE + SECTION_SIZE * macho->order.count);
    put_name(out, "", 0);
    put_le(out, 0, 8);
    put_le(out, layout->memory_size, 8);
    put_le(out, layout->contents, 8);
    put_le(out, layout->contents_size, 8);
    PUT_WORDS(out, ALL_ACCESS, ALL_ACCESS, macho->order.count, 0);
    uint64_t relocs_offset = layout->relocs;
    for (uint32_t i = 0; i < macho->order.count; i++) {
        put_section_header(macho, layout, macho->order.at[i], relocs_offset);
        relocs_offset += buffer_size(&macho->sections[macho->order.at[i]].relocs);
    }
}

static void put_commands(const struct macho *macho, const struct layout *layout)
{
    struct buffer *out = &macho->object->out;
    const struct macho_machine *machine = macho->machine;
    PUT_WORDS(out, MH_MAGIC_64, machine->cpu_type, machine->cpu_subtype, MH_OBJECT, NUM_COMMANDS,
              (uint32_t)layout->contents - HEADER_SIZE,
              has_subsections(macho->object) ? MH_SUBSECTIONS_VIA_SYMBOLS : 0, 0);
    put_segment(macho, layout);
    PUT_WORDS(out, LC_BUILD_VERSION, BUILD_VERSION_SIZE, PLATFORM_MACOS, machine->min_version, 0,
              0);
    PUT_WORDS(out, LC_SYMTAB, SYMTAB_SIZE, (uint32_t)layout->symbols, macho->num_symbols,
              (uint32_t)layout->strings, (uint32_t)(layout->end - layout->strings));
    const uint32_t groups[DYSYMTAB_SIZE / 4] = {LC_DYSYMTAB,
                                                DYSYMTAB_SIZE,
                                                0,
                                                macho->num_locals,
                                                macho->num_locals,
                                                macho->num_defined - macho->num_locals,
                                                macho->num_defined,
                                                macho->num_symbols - macho->num_defined};
    put_words(out, groups, COUNT_OF(groups));
}

/* ---- The file ------------------------------------------------------------------------------- */

static void put_table(struct stream *stream, const struct buffer *table)
{
    put_span(stream, table->start, buffer_size(table));
}

void ph_macho_write(struct macho *macho)
{
    struct object *object = macho->object;
    macho->sections = NEW_ZEROED(object->arena, struct placed_section, object->sections.count);
    struct layout layout = {.contents_size = place_sections(macho, true, 0)};
    layout.memory_size = place_sections(macho, false, layout.contents_size);
    ph_macho_add_symbols(macho);
    ph_macho_add_relocations(macho);
    place_tables(macho, &layout);

    put_commands(macho, &layout);
    struct stream stream = {&object->out, layout.contents};
    for (uint32_t i = 0; i < macho->order.count; i++)
        put_extents(&stream, section_at(object, macho->order.at[i]),
                    layout.contents + macho->sections[macho->order.at[i]].address);
    pad_to(&stream, layout.relocs);
    for (uint32_t i = 0; i < macho->order.count; i++)
        put_table(&stream, &macho->sections[macho->order.at[i]].relocs);
    put_table(&stream, &macho->symbol_table);
    put_table(&stream, &macho->strings);
}
