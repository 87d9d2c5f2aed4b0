/* Writes assembly, one definition at a time. */
#include "obj/asm/assembly.h"

static void open_assembly(struct object *object)
{
    struct assembly *assembly = object->state = NEW_ZEROED(object->arena, struct assembly, 1);
    assembly->current_section = NONE;
    struct buffer *out = &object->out;
    if (object->target->preamble)
        put_text(out, object->target->preamble);
    for (file_index i = 0; i < object->module->debug_files.count; i++) {
        put_text(out, "\t.file ");
        put_unsigned(out, i + 1);
        put_char(out, ' ');
        ph_put_quoted(out, debug_file_name(object, i));
        put_char(out, '\n');
    }
    ph_choose_label_prefix(object);
    syntax_of(object)->spell_symbols(object);
}

static void open_definition(struct object *object, const struct definition *definition,
                            section_index section, uint32_t align)
{
    put_char(&object->out, '\n');
    ph_enter_section(object, section, align, definition->is_function);
    syntax_of(object)->open_definition(object, definition);
}

static void print_data(struct object *object, const struct definition *definition,
                       section_index section, uint64_t size)
{
    if (section == NONE) {
        put_char(&object->out, '\n');
        syntax_of(object)->put_common(object, definition, common_size(size));
        return;
    }
    open_definition(object, definition, section, definition->align);
    ph_put_items(object, definition, section, size);
    syntax_of(object)->close_data(object, definition, size);
}

/* In steps, so that the output buffer need not grow to the size of the largest function. */
static void put_lines(struct buffer *out, const struct buffer *lines)
{
    enum { STEP = 8 * 1024 };
    for (size_t at = 0, size = buffer_size(lines); at < size; at += STEP)
        put_bytes(out, lines->start + at, MIN(size - at, STEP));
}

static void print_piece(struct object *object, const struct piece *piece, section_index section)
{
    struct assembly *assembly = object->state;
    const struct asm_syntax *syntax = syntax_of(object);
    const struct definition *definition = piece->definition;
    struct buffer *out = &object->out;
    open_definition(object, definition, section, piece->align);
    syntax->unwind->open(object, piece);
    put_lines(out, &piece->code);
    syntax->unwind->close(object, piece);
    syntax->close_function(object, definition);
    if (piece->pool_entries.count) {
        ph_enter_section(object, ph_pool_section_of(object, definition), piece->pool_align, false);
        start_atom(object);
        put_lines(out, &piece->pool);
    }
    if (piece->scopes.count)
        ph_debug_info_add(&assembly->debug_info, object, piece);
}

/* The assembler writes a unit of its own if there is none. That knows nothing of inlined calls or
 * variables, and names the folder that the assembler runs in. */
static bool needs_debug_info(const struct object *object, const struct debug_info *debug)
{
    const struct module *module = object->module;
    return debug->functions.count &&
           (module->debug_folder.at || module->debug || debug->has_inlined_calls ||
            syntax_of(object)->needs_debug_unit);
}

static void finish_assembly(struct object *object)
{
    const struct assembly *assembly = object->state;
    if (needs_debug_info(object, &assembly->debug_info)) {
        /* The assembler adds the table to this. */
        struct draft lines = new_draft(object, dwarf_section_name(object, DWARF_LINES));
        ph_file_debug_info(&assembly->debug_info, &lines);
    }
    syntax_of(object)->finish(object);
}

const struct output_form ph_assembly_form = {
    .notation = &ph_text_notation,
    .takes_events = true,
    .merges_common = true,
    .open = open_assembly,
    .add_data = print_data,
    .add_piece = print_piece,
    .add_draft = ph_print_draft,
    .finish = finish_assembly,
};
