/* COFF's row, and the form that its object files are. */
#include <phial/maps.h>

#include "obj/coff/file.h"
#include "obj/coff/syntax.h"
#include "obj/coff/unwind.h"
#include "obj/dwarf/source.h"

/* The object's `state`. */
struct tables {
    struct source_tables source;
    struct draft bytes; /* of one function's entry, or its unwind data */
    section_index functions, unwind_data;
    struct draft options; /* for the linker */
};

static void open_file(struct object *object)
{
    ph_open_contents(object);
    struct tables *tables = object->state = NEW_ZEROED(object->arena, struct tables, 1);
    tables->bytes = tables->options = new_draft(object, STRING(LINKER_OPTIONS));
    tables->functions = tables->unwind_data = NONE;
}

/* The linkers have no one way to escape a name in an option. */
static void ask_for_alignment(struct object *object, const struct definition *common)
{
    struct tables *tables = object->state;
    struct string name = symbol_name(object, common->symbol);
    if (memchr(name.at, '"', name.length) || memchr(name.at, '\\', name.length) ||
        memchr(name.at, ',', name.length))
        ph_refuse(
            object, common,
            "is common, so on this target its name cannot hold a quote, a backslash or a comma");
    ph_put_format(&tables->options.bytes, " -aligncomm:\"%.*s\",%u", STRING_ARGS(name),
                  lowest_bit(common->align));
}

static void add_data(struct object *object, const struct definition *definition,
                     section_index section, uint64_t size)
{
    ph_place_data(object, definition, section, size);
    if (section == NONE && definition->align > 1)
        ask_for_alignment(object, definition);
}

static struct fixup in_section(section_index section, uint64_t offset)
{
    return (struct fixup){.addend = (int64_t)offset, .index = section, .to_section = true};
}

static void add_function_entry(struct object *object, const struct piece *piece)
{
    struct tables *tables = object->state;
    if (tables->functions == NONE) {
        tables->unwind_data = ph_section_named(object, STRING(UNWIND_DATA));
        tables->functions = ph_section_named(object, STRING(FUNCTION_TABLE));
    }
    const struct site *code = &object->sites[piece->definition->symbol];
    uint64_t data = ph_place_unwind_data(&tables->bytes, tables->unwind_data, piece);
    put_bytes(&tables->bytes.bytes, (char[RUNTIME_FUNCTION_SIZE]){0}, RUNTIME_FUNCTION_SIZE);
    ph_move_to_table(&tables->bytes, tables->functions);
    ph_refer_in_image(object, tables->functions, 0, in_section(code->section, code->offset));
    ph_refer_in_image(object, tables->functions, 4,
                      in_section(code->section, code->offset + code->size));
    ph_refer_in_image(object, tables->functions, 8, in_section(tables->unwind_data, data));
}

static void add_piece(struct object *object, const struct piece *piece, section_index section)
{
    struct tables *tables = object->state;
    ph_place_piece(object, piece, section);
    if (needs_unwind_data(piece))
        add_function_entry(object, piece);
    add_to_source_tables(&tables->source, object, piece);
}

static void finish_file(struct object *object)
{
    struct tables *tables = object->state;
    file_source_tables(&tables->source);
    if (buffer_size(&tables->options.bytes))
        ph_draft_file(&tables->options, 0, 1);
    ph_coff_write(object);
}

static const struct output_form file_form = {
    .notation = &ph_byte_notation,
    .takes_events = true,
    .merges_common = true,
    .open = open_file,
    .add_data = add_data,
    .add_piece = add_piece,
    .add_draft = ph_place_draft,
    .finish = finish_file,
};

static bool has_reloc(const struct object_target *target, reloc_kind kind)
{
    return coff_machine_of(target)->relocs[kind].type != 0;
}

const struct object_format ph_coff = {
    .file_form = &file_form,
    .syntax = &ph_coff_syntax,
    .private_prefix = ".L",
    .section_rules = ph_coff_section_rules,
    .pool_prefix = ".rdata$",
    .relocated_section = ".rdata",
    .exception_section = UNWIND_DATA,
    .tables_follow_unwind_data = true,
    .lacks_got = true,
    .maps_section = PHIAL_MAPS_COFF_GROUP "m",
    .dwarf_sections = {[DWARF_FRAMES] = ".debug_frame",
                       [DWARF_LINES] = ".debug_line",
                       [DWARF_INFO] = ".debug_info",
                       [DWARF_ABBREVIATIONS] = ".debug_abbrev",
                       [DWARF_LOCATIONS] = ".debug_loc",
                       [DWARF_RANGES] = ".debug_ranges",
                       [DWARF_ADDRESS_INDEX] = ".debug_aranges"},
    .max_align = 8192,
    .lacks_thread_merging = true,
    .lacks_retain = true,
    .read_section_flags = ph_coff_read_flags,
    .has_reloc = has_reloc,
};
