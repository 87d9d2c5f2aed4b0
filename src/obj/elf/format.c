/* ELF's row, and the form that its object files are. */
#include <phial/maps.h>

#include "obj/dwarf/frames.h"
#include "obj/dwarf/source.h"
#include "obj/elf/file.h"
#include "obj/elf/syntax.h"

/* The object's `state`: what its pieces' events have become so far. */
struct tables {
    struct frame_table frames;
    struct source_tables source;
};

static void open_file(struct object *object)
{
    ph_open_contents(object);
    object->state = NEW_ZEROED(object->arena, struct tables, 1);
}

static void add_piece(struct object *object, const struct piece *piece, section_index section)
{
    struct tables *tables = object->state;
    ph_place_piece(object, piece, section);
    ph_add_frame(&tables->frames, object, piece);
    add_to_source_tables(&tables->source, object, piece);
}

static void finish_file(struct object *object)
{
    struct tables *tables = object->state;
    file_source_tables(&tables->source);
    ph_elf_claim_features(object);
    ph_file_frames(&tables->frames);
    section_at(object, ph_section_named(object, STRING(STACK_NOTE)))->is_used = true;
    ph_elf_write(object);
}

static const struct output_form file_form = {
    .notation = &ph_byte_notation,
    .takes_events = true,
    .merges_common = true,
    .open = open_file,
    .add_data = ph_place_data,
    .add_piece = add_piece,
    .add_draft = ph_place_draft,
    .finish = finish_file,
};

static bool has_reloc(const struct object_target *target, reloc_kind kind)
{
    return elf_machine_of(target)->relocs[kind].type != 0;
}

const struct object_format ph_elf = {
    .file_form = &file_form,
    .syntax = &ph_elf_syntax,
    .private_prefix = PRIVATE_PREFIX,
    .section_rules = ph_elf_section_rules,
    .pool_prefix = POOL_PREFIX,
    .cold_section = ".text.unlikely",
    .relocated_section = ".data.rel.ro",
    .exception_section = ".gcc_except_table",
    /* A linker tells personalities apart by the symbol of a relocation, and not by its addend. That
     * is the section's, so each cell has its own. */
    .cell_prefix = ".data.rel.ro.DW.ref.",
    .maps_section = PHIAL_MAPS_SECTION,
    .dwarf_sections = {[DWARF_FRAMES] = ".eh_frame",
                       [DWARF_LINES] = ".debug_line",
                       [DWARF_INFO] = ".debug_info",
                       [DWARF_ABBREVIATIONS] = ".debug_abbrev",
                       [DWARF_LOCATIONS] = ".debug_loc",
                       [DWARF_RANGES] = ".debug_ranges",
                       [DWARF_ADDRESS_INDEX] = ".debug_aranges"},
    .read_section_flags = ph_elf_read_flags,
    .has_reloc = has_reloc,
};
