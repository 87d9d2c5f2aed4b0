#include "obj/coff/syntax.h"

#include "obj/asm/assembly.h"
#include "obj/asm/spelling.h"
#include "obj/coff/conventions.h"

static const char *flags_of(const struct section *section)
{
    if (section->flags & SECTION_EXECUTE)
        return section->flags & SECTION_WRITE ? "xw" : "xr";
    if (is_left_out_of_file(section))
        return "bw";
    if (string_equal(section->name, STRING(LINKER_OPTIONS)))
        return "yn";
    return is_writable(section) ? "dw" : "dr";
}

static void switch_section(struct object *object, section_index index)
{
    struct buffer *out = &object->out;
    const struct section *section = section_at(object, index);
    if (index == TEXT_SECTION || index == DATA_SECTION || index == BSS_SECTION) {
        put_char(out, '\t');
        put_string(out, section->name);
        put_char(out, '\n');
        return;
    }
    put_text(out, "\t.section ");
    ph_put_quoted_name(out, ph_coff_section_name(object, section));
    put_text(out, ",\"");
    put_text(out, flags_of(section));
    put_text(out, "\"\n");
}

static void put_about(struct object *object, const char *directive, symbol_index symbol,
                      const char *rest)
{
    put_text(&object->out, directive);
    ph_put_defined_name(object, symbol);
    put_text(&object->out, rest);
}

static void open_definition(struct object *object, const struct definition *definition)
{
    symbol_index symbol = definition->symbol;
    bool is_weak = has_attribute(object->module, symbol, ATTRIBUTE_WEAK);
    if (definition->exported && !is_weak)
        put_about(object, "\t.globl ", symbol, "\n");
    if (definition->is_function && !is_weak && !is_private_name(symbol_name(object, symbol)))
        put_about(object, "\t.def ", symbol,
                  definition->exported ? "; .scl 2; .type 32; .endef\n"
                                       : "; .scl 3; .type 32; .endef\n");
    put_about(object, "", symbol, ":\n");
}

/* COFF's symbols have no sizes. */
static void close_data(struct object *object, const struct definition *definition, uint64_t size)
{
    (void)object;
    (void)definition;
    (void)size;
}

static void close_function(struct object *object, const struct definition *definition)
{
    (void)object;
    (void)definition;
}

/* GNU as gives a common symbol no alias. */
static void put_common(struct object *object, const struct definition *definition, uint64_t size)
{
    if (object->spellings[definition->symbol].at != symbol_name(object, definition->symbol).at)
        ph_refuse(object, definition,
                  "is common and has a name that needs quotes, which this target's assembly "
                  "cannot express; an object file can");
    put_about(object, "\t.comm ", definition->symbol, ",");
    ph_put_format(&object->out, "%ju,%u\n", (uintmax_t)padded_common_size(definition, size),
                  lowest_bit(definition->align));
}

static void put_link(struct object *object, section_index section, uint32_t byte)
{
    put_text(&object->out, "\t.secrel32 ");
    ph_put_draft_place(object, section, byte);
}

static bool is_taken(const struct object *object, const struct name_set *stated, struct string name)
{
    static const char starts[][12] = {".text",        ".data",     ".bss",  ".rdata", ".tls$",
                                      FUNCTION_TABLE, UNWIND_DATA, ".CRT$", ".dtors", ".debug_",
                                      LINKER_OPTIONS, CELL_PREFIX, ".weak."};
    (void)object;
    (void)stated;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (name.at[name.length > 1] == starts[i][1] && starts_with(name, string_of(starts[i])))
            return true;
    return false;
}

static void declare_symbols(struct object *object)
{
    static const struct spelling_rules rules = {
        .is_taken = is_taken, .sees_registers = true, .alias = "\t.set "};
    const struct module *module = object->module;
    struct string *spellings = ph_spell_symbols(object, &rules);
    for (symbol_index s = 0; s < module->symbols.count; s++) {
        if (spellings[s].at == symbol_name(object, s).at)
            spellings[s] = ph_coff_symbol_name(object, s);
        if (has_attribute(module, s, ATTRIBUTE_WEAK))
            put_about(object, "\t.weak ", s, "\n");
    }
}

static void name_cells(struct object *object)
{
    struct buffer *out = &object->out;
    for (symbol_index s = 0; object->cells && s < object->module->symbols.count; s++) {
        if (!object->cells[s].number)
            continue;
        put_text(out, "\t.set " CELL_PREFIX);
        put_string(out, object->spellings[s]);
        put_text(out, ", ");
        ph_put_part_label(object, object->cells[s].number);
        put_char(out, '\n');
    }
}

const struct asm_syntax ph_coff_syntax = {
    .spell_symbols = declare_symbols,
    .switch_section = switch_section,
    .open_definition = open_definition,
    .close_data = close_data,
    .close_function = close_function,
    .put_common = put_common,
    .put_link = put_link,
    .unwind = &ph_seh_syntax,
    .finish = name_cells,
};
