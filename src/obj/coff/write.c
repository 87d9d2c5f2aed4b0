/* Writes a COFF object. */
#include "obj/coff/file.h"

enum { HEADER_SIZE = 20, SECTION_HEADER_SIZE = 40 };

/* GNU ld reads a section's number as signed. A header has 7 digits for where a long name is. */
enum { MAX_SECTIONS = INT16_MAX, MAX_NAME_OFFSET = 9999999 };

enum {
    SCN_CNT_CODE = 1 << 5,
    SCN_CNT_INITIALIZED_DATA = 1 << 6,
    SCN_CNT_UNINITIALIZED_DATA = 1 << 7,
    SCN_LNK_INFO = 1 << 9,
    SCN_LNK_REMOVE = 1 << 11,
    SCN_ALIGN_1BYTES = 1 << 20,
    SCN_LNK_NRELOC_OVFL = 1 << 24,
    SCN_MEM_DISCARDABLE = 1 << 25,
    SCN_MEM_EXECUTE = 1 << 29,
    SCN_MEM_READ = 1 << 30
};
#define SCN_MEM_WRITE 0x80000000u

static _Noreturn void refuse(const struct coff *coff, const char *problem)
{
    ph_fail(coff->object->arena->fault, PHIAL_ERR_INPUT, NONE, "a COFF object cannot hold %s",
            problem);
}

static void number_section(struct coff *coff, section_index index)
{
    const struct section *section = section_at(coff->object, index);
    struct coff_section *known = &coff->sections[index];
    known->name = ph_coff_section_name(coff->object, section);
    known->number = ++coff->num_sections;
    if (known->name.length > SHORT_NAME_SIZE || starts_with(known->name, STRING("/")))
        known->name_offset = add_long_name(coff, known->name);
    if (known->number > MAX_SECTIONS)
        refuse(coff, "more than 32767 sections");
    if (known->name_offset > MAX_NAME_OFFSET)
        refuse(coff, "more than 10 MB of sections' names");
    if (section->size > INT32_MAX)
        refuse(coff, "a section of 2 GiB");
}

static uint64_t size_in_file(const struct section *section)
{
    return is_left_out_of_file(section) ? 0 : section->size;
}

static uint64_t size_of_relocations(const struct section *section)
{
    return RELOCATION_SIZE * ((uint64_t)section->fixups.count + has_many_relocations(section));
}

/* Returns that of the symbol table. */
static uint32_t assign_offsets(struct coff *coff)
{
    uint64_t offset = HEADER_SIZE + SECTION_HEADER_SIZE * (uint64_t)coff->num_sections;
    for (section_index i = 0; i < coff->object->sections.count; i++) {
        const struct section *section = section_at(coff->object, i);
        coff->sections[i].offset = offset;
        offset += size_in_file(section) + size_of_relocations(section);
    }
    if (offset + buffer_size(&coff->symbol_table) + buffer_size(&coff->strings) > UINT32_MAX)
        refuse(coff, "4 GiB");
    return (uint32_t)offset;
}

static uint32_t characteristics_of(const struct section *section)
{
    uint32_t bits = SCN_ALIGN_1BYTES * (lowest_bit(section->align) + 1);
    if (string_equal(section->name, STRING(LINKER_OPTIONS)))
        return bits | SCN_LNK_INFO | SCN_LNK_REMOVE;
    if (section->flags & SECTION_EXECUTE)
        bits |= SCN_CNT_CODE | SCN_MEM_EXECUTE;
    else
        bits |=
            is_left_out_of_file(section) ? SCN_CNT_UNINITIALIZED_DATA : SCN_CNT_INITIALIZED_DATA;
    bits |= section->type == SECTION_NOTE ? SCN_MEM_DISCARDABLE : 0;
    bits |= has_many_relocations(section) ? SCN_LNK_NRELOC_OVFL : 0;
    return bits | SCN_MEM_READ | (is_writable(section) ? SCN_MEM_WRITE : 0);
}

static void put_section_header(struct stream *stream, const struct section *section,
                               const struct coff_section *known)
{
    char header[SECTION_HEADER_SIZE] = {0};
    if (known->name_offset) {
        header[0] = '/';
        char digits[MAX_DECIMAL_LENGTH];
        memcpy(header + 1, digits,
               (size_t)(ph_write_unsigned(digits, known->name_offset) - digits));
    } else if (known->name.length) {
        memcpy(header, known->name.at, known->name.length);
    }
    uint64_t size = size_in_file(section);
    store_le32(header + 16, (uint32_t)section->size);
    store_le32(header + 20, size ? (uint32_t)known->offset : 0);
    store_le32(header + 24, section->fixups.count ? (uint32_t)(known->offset + size) : 0);
    store_le16(header + 32, short_relocation_count(section));
    store_le32(header + 36, characteristics_of(section));
    put_span(stream, header, sizeof header);
}

static void put_file(const struct coff *coff, uint32_t symbols_offset)
{
    struct object *object = coff->object;
    struct stream stream = {&object->out, 0};
    uint8_t header[HEADER_SIZE] = {0};
    store_le16(header, coff->machine->number);
    store_le16(header + 2, (uint16_t)coff->num_sections);
    store_le32(header + 8, symbols_offset);
    store_le32(header + 12, coff->num_symbols);
    put_span(&stream, header, sizeof header);
    for (section_index i = 0; i < object->sections.count; i++)
        if (coff->sections[i].number)
            put_section_header(&stream, section_at(object, i), &coff->sections[i]);
    for (section_index i = 0; i < object->sections.count; i++) {
        const struct section *section = section_at(object, i);
        put_extents(&stream, section, coff->sections[i].offset);
        pad_to(&stream, coff->sections[i].offset + size_in_file(section));
        ph_coff_put_relocations(coff, section);
        stream.written += size_of_relocations(section);
    }
    put_span(&stream, coff->symbol_table.start, buffer_size(&coff->symbol_table));
    put_span(&stream, coff->strings.start, buffer_size(&coff->strings));
}

void ph_coff_write(struct object *object)
{
    struct arena *arena = object->arena;
    struct coff coff = {.object = object,
                        .machine = coff_machine_of(object->target),
                        .sections = NEW_ZEROED(arena, struct coff_section, object->sections.count),
                        .is_named = NEW_ZEROED(arena, bool, object->module->symbols.count),
                        .symbols = NEW(arena, uint32_t, object->module->symbols.count),
                        .symbol_table = {.arena = arena},
                        .strings = {.arena = arena}};
    put_le(&coff.strings, 0, 4); /* their size */
    for (section_index i = 0; i < object->sections.count; i++) {
        ph_coff_simplify_fixups(&coff, i);
        if (section_at(object, i)->is_used)
            number_section(&coff, i);
    }
    ph_coff_add_symbols(&coff);
    store_le32(coff.strings.start, (uint32_t)buffer_size(&coff.strings));
    put_file(&coff, assign_offsets(&coff));
}
