#include "obj/macho/syntax.h"

#include "obj/asm/assembly.h"
#include "obj/macho/conventions.h"

/* ---- Symbols -------------------------------------------------------------------------------- */

/* The letters of generated names. */
enum { SUBSTITUTE = 's', INITIAL_VALUE = 't' };

/* Unlike a label, it starts an atom. */
static struct string atom_name(struct object *object, char kind, symbol_index symbol)
{
    return join_names(object->arena, STRING("l"), ph_make_alias(object, kind, symbol));
}

/* The assembler's versions disagree on what a backslash in a name means. */
static bool can_be_quoted(struct string name)
{
    return !memchr(name.at, '"', name.length) && !memchr(name.at, '\\', name.length);
}

static struct string spell(struct object *object, symbol_index index)
{
    const struct module *module = object->module;
    const struct symbol *symbol = &module->symbols.at[index];
    const struct definition *definition =
        symbol->definition == NONE ? NULL : &module->definitions.at[symbol->definition];
    if (definition && definition->is_block)
        return ph_make_alias(object, SUBSTITUTE, index);
    struct string name = join_names(object->arena, ph_macho_prefix_of(object, index), symbol->name);
    if (!symbol->quoted)
        return name;
    if (can_be_quoted(name))
        return join_names(object->arena, join_names(object->arena, STRING("\""), name),
                          STRING("\""));
    if (!definition || is_global(definition))
        ph_fail(object->arena->fault, PHIAL_ERR_INPUT, definition ? definition->place : NONE,
                "the global symbol $\"%.*s\" holds a quote or a backslash, which this target's "
                "assembly cannot express; an object file can",
                SHORT_NAME(symbol->name));
    return atom_name(object, SUBSTITUTE, index);
}

static void put_about(struct object *object, const char *directive, symbol_index symbol)
{
    put_text(&object->out, directive);
    put_string(&object->out, object->spellings[symbol]);
    put_char(&object->out, '\n');
}

static void spell_symbols(struct object *object)
{
    const struct module *module = object->module;
    struct string *spellings = NEW(object->arena, struct string, module->symbols.count);
    object->spellings = spellings;
    for (symbol_index s = 0; s < module->symbols.count; s++) {
        spellings[s] = spell(object, s);
        if (has_attribute(module, s, ATTRIBUTE_WEAK) && module->symbols.at[s].definition == NONE)
            put_about(object, "\t.weak_reference ", s);
    }
}

/* ---- Definitions ---------------------------------------------------------------------------- */

static void switch_section(struct object *object, section_index index)
{
    const struct section *section = section_at(object, index);
    struct buffer *out = &object->out;
    if (index == TEXT_SECTION || index == DATA_SECTION) {
        put_text(out, index == TEXT_SECTION ? "\t.text\n" : "\t.data\n");
        return;
    }
    put_text(out, "\t.section ");
    put_string(out, section->name);
    put_text(out, ph_macho_kind_of(section)->spelling);
    put_char(out, '\n');
}

static const struct section *current_section(const struct object *object)
{
    const struct assembly *assembly = object->state;
    return section_at(object, assembly->current_section);
}

static void put_visibility(struct object *object, symbol_index symbol)
{
    if (has_attribute(object->module, symbol, ATTRIBUTE_HIDDEN))
        put_about(object, "\t.private_extern ", symbol);
}

static void define_symbol(struct object *object, const struct definition *definition)
{
    if (is_global(definition)) {
        put_about(object, "\t.globl ", definition->symbol);
        put_visibility(object, definition->symbol);
        if (is_weak_definition(object, definition))
            put_about(object, "\t.weak_definition ", definition->symbol);
    }
    if (ph_macho_is_retained(object, definition))
        put_about(object, "\t.no_dead_strip ", definition->symbol);
    put_string(&object->out, object->spellings[definition->symbol]);
    put_text(&object->out, ":\n");
}

/* A function's symbol depends on its code, so that comes with its call frame. */
static void open_definition(struct object *object, const struct definition *definition)
{
    if (definition->is_function)
        return;
    if (current_section(object)->flags & SECTION_THREAD) {
        put_string(&object->out, atom_name(object, INITIAL_VALUE, definition->symbol));
        put_text(&object->out, ":\n");
    } else {
        define_symbol(object, definition);
    }
}

static void put_descriptor(struct object *object, const struct definition *definition)
{
    ph_enter_section(object, ph_section_named(object, STRING(DESCRIPTOR_SECTION)), ADDRESS_SIZE,
                     false);
    define_symbol(object, definition);
    put_text(&object->out, "\t.quad " DESCRIPTOR_ROUTINE ",0,");
    put_string(&object->out, atom_name(object, INITIAL_VALUE, definition->symbol));
    put_char(&object->out, '\n');
}

static void close_data(struct object *object, const struct definition *definition, uint64_t size)
{
    if (needs_filler(current_section(object), size))
        put_text(&object->out, "\t.zero 1\n");
    if (current_section(object)->flags & SECTION_THREAD)
        put_descriptor(object, definition);
}

static void close_function(struct object *object, const struct definition *definition)
{
    (void)object, (void)definition;
}

static void put_common(struct object *object, const struct definition *definition, uint64_t size)
{
    struct buffer *out = &object->out;
    if (definition->thread) {
        ph_enter_section(object, TBSS_SECTION, definition->align, false);
        open_definition(object, definition);
        ph_put_items(object, definition, TBSS_SECTION, size);
        close_data(object, definition, size);
        return;
    }
    put_visibility(object, definition->symbol);
    put_text(out, "\t.comm ");
    put_string(out, object->spellings[definition->symbol]);
    ph_put_format(out, ",%ju,%u\n", (uintmax_t)size, lowest_bit(definition->align));
}

/* ---- Tables --------------------------------------------------------------------------------- */

/* Debug sections stay in the object, where each holds one draft. */
static void put_link(struct object *object, section_index section, uint32_t byte)
{
    (void)section;
    put_text(&object->out, "\t.long ");
    put_unsigned(&object->out, byte);
    put_char(&object->out, '\n');
}

static void put_exceptions(struct object *object, const struct exception_table *table)
{
    struct buffer *out = &object->out;
    ph_put_format(out, "\t.cfi_personality %d,", CELL_ENCODING);
    put_string(out, object->spellings[table->personality]);
    ph_put_format(out, "\n\t.cfi_lsda %d,", DW_EH_PE_pcrel);
    ph_put_part_label(object, table->place.number);
    put_char(out, '\n');
}

static void put_body_name(struct object *object, symbol_index function)
{
    struct string spelling = object->spellings[function];
    uint32_t quotes = spelling.at[0] == '"';
    put_text(&object->out, quotes ? "\"" BODY_PREFIX : BODY_PREFIX);
    put_bytes(&object->out, spelling.at + quotes, spelling.length - quotes);
}

/* With no directive at all, a function would have no entry of compact unwind. */
static void put_frameless(struct object *object)
{
    ph_put_cfi_event(&object->out, UNWIND_FRAME_OFFSET, 0, object->target->isa->pushed_by_call);
}

/* An assembler takes all directives for those of a prologue, and so would make wrong compact unwind
 * of a function's epilogues; and where it makes none, ld64 tries. Both keep to DWARF if they see
 * `.cfi_same_value`, which is true of a callee-saved register. */
static void open_function(struct object *object, const struct piece *piece)
{
    struct buffer *out = &object->out;
    if (ph_macho_needs_stub(object, piece)) {
        put_body_name(object, piece->definition->symbol);
        put_text(out, ":\n");
    } else {
        define_symbol(object, piece->definition);
    }
    put_text(out, "\t.cfi_startproc\n");
    if (UNLIKELY(piece->exceptions))
        put_exceptions(object, piece->exceptions);
    if (piece->has_unwind_events || piece->exceptions)
        ph_put_format(out, "\t.cfi_same_value %u\n",
                      macho_machine_of(object->target)->kept_register);
    else
        put_frameless(object);
}

static void end_function(struct object *object, const struct piece *piece)
{
    ph_close_cfi(object, piece);
    if (!ph_macho_needs_stub(object, piece))
        return;
    define_symbol(object, piece->definition);
    put_text(&object->out, "\t.cfi_startproc\n");
    put_frameless(object);
    ph_put_format(&object->out, "\t%s ", macho_machine_of(object->target)->jump.mnemonic);
    put_body_name(object, piece->definition->symbol);
    put_char(&object->out, '\n');
    ph_close_cfi(object, piece);
}

static const struct unwind_syntax unwind_syntax = {open_function, end_function, ph_put_cfi_event};

static void finish(struct object *object)
{
    if (has_subsections(object))
        put_text(&object->out, "\n\t.subsections_via_symbols\n");
}

const struct asm_syntax ph_macho_syntax = {
    .spell_symbols = spell_symbols,
    .switch_section = switch_section,
    .open_definition = open_definition,
    .close_data = close_data,
    .close_function = close_function,
    .put_common = put_common,
    .put_link = put_link,
    .unwind = &unwind_syntax,
    .finish = finish,
    .atom_prefix = ATOM_PREFIX,
    .needs_debug_unit = true,
};
