/* Mach-O's row, and the form that its object files are. */
#include "obj/macho/file.h"
#include "obj/macho/syntax.h"

static void open_file(struct object *object)
{
    ph_open_contents(object);
    struct macho *macho = object->state = NEW(object->arena, struct macho, 1);
    *macho = (struct macho){.object = object,
                            .machine = macho_machine_of(object->target),
                            .compact_unwind = new_draft(object, STRING(COMPACT_UNWIND_SECTION))};
}

static void add_entry(struct macho *macho, symbol_index function, uint32_t start, uint32_t size,
                      uint32_t encoding)
{
    struct buffer *out = &macho->compact_unwind.bytes;
    ph_draft_address(&macho->compact_unwind, function, start);
    put_le(out, size, 4);
    put_le(out, encoding, 4);
    put_le(out, 0, ADDRESS_SIZE); /* a record has any personality and exception table */
    put_le(out, 0, ADDRESS_SIZE);
}

/* An entry of compact unwind gives one state for a whole function. That is right at every
 * instruction only if it has no frame, so any other's entry leads to a record in __eh_frame. */
static void add_unwind(struct macho *macho, const struct piece *piece)
{
    const struct macho_machine *machine = macho->machine;
    symbol_index function = piece->definition->symbol;
    uint32_t size = (uint32_t)buffer_size(&piece->code);
    bool has_frame = piece->unwind.count || piece->exceptions;
    add_entry(macho, function, 0, size,
              has_frame ? machine->dwarf_encoding : machine->frameless_encoding);
    if (has_frame)
        ph_add_frame(&macho->frames, macho->object, piece);
    if (index_of_code(macho, function) != function)
        add_entry(macho, function, size, machine->jump.size, machine->frameless_encoding);
}

static void add_piece(struct object *object, const struct piece *piece, section_index section)
{
    struct macho *macho = object->state;
    ph_macho_add_code(object, piece, section);
    add_unwind(macho, piece);
    add_to_source_tables(&macho->source, object, piece);
}

static void finish_file(struct object *object)
{
    struct macho *macho = object->state;
    if (macho->compact_unwind.fields.count)
        ph_draft_file(&macho->compact_unwind, 0, ADDRESS_SIZE);
    ph_file_frames(&macho->frames);
    file_source_tables(&macho->source);
    ph_macho_write(macho);
}

static const struct output_form file_form = {
    .notation = &ph_byte_notation,
    .takes_events = true,
    .merges_common = true,
    .open = open_file,
    .add_data = ph_macho_add_data,
    .add_piece = add_piece,
    .add_draft = ph_macho_add_draft,
    .finish = finish_file,
};

static bool has_reloc(const struct object_target *target, reloc_kind kind)
{
    return macho_machine_of(target)->relocs[kind].addend != NO_SUCH_RELOC;
}

const struct object_format ph_macho = {
    .file_form = &file_form,
    .syntax = &ph_macho_syntax,
    .private_prefix = "L",
    .adds_underscore = true,
    .section_rules = ph_macho_section_rules,
    .stated_section = ph_macho_stated_section,
    .relocated_section = RELOCATED_SECTION,
    .exception_section = EXCEPTION_SECTION,
    .maps_section = MAPS_SECTION,
    .may_reorder = ph_macho_may_reorder,
    .dwarf_sections = {[DWARF_FRAMES] = FRAMES_SECTION,
                       [DWARF_LINES] = "__DWARF,__debug_line",
                       [DWARF_INFO] = "__DWARF,__debug_info",
                       [DWARF_ABBREVIATIONS] = "__DWARF,__debug_abbrev",
                       [DWARF_LOCATIONS] = "__DWARF,__debug_loc",
                       [DWARF_RANGES] = "__DWARF,__debug_ranges",
                       [DWARF_ADDRESS_INDEX] = "__DWARF,__debug_aranges"},
    .max_align = 1 << 15, /* a common symbol has 4 bits for its logarithm */
    .lacks_priorities = true,
    .rewrites_frames = true,
    .read_section_flags = ph_macho_read_flags,
    .has_reloc = has_reloc,
};
