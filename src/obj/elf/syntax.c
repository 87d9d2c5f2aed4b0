#include "obj/elf/syntax.h"

#include "obj/asm/assembly.h"
#include "obj/elf/conventions.h"
#include "obj/elf/spelling.h"

static void switch_section(struct object *object, section_index index)
{
    struct buffer *out = &object->out;
    const struct section *section = section_at(object, index);
    bool is_a_directive = index == TEXT_SECTION || index == DATA_SECTION || index == BSS_SECTION;
    put_text(out, is_a_directive ? "\t" : "\t.section ");
    if (index < NUM_STANDARD_SECTIONS) {
        put_string(out, section->name);
    } else {
        ph_put_quoted(out, section->name);
        put_text(out, ",\"");
        for (unsigned i = 0; i < NUM_ELF_FLAGS; i++)
            if (section->flags & ph_elf_flags[i].flag)
                put_char(out, ph_elf_flags[i].letter);
        put_char(out, '"');
    }
    put_char(out, '\n');
}

/* Starts a line with a directive and the name of a definition. */
static void put_about(struct object *object, const char *directive, symbol_index symbol)
{
    put_text(&object->out, directive);
    ph_put_defined_name(object, symbol);
}

/* Whether the symbol will be in the object's table, and so needs a type and a size. */
static bool is_listed(const struct object *object, const struct definition *definition)
{
    return definition->exported || !is_private_name(symbol_name(object, definition->symbol));
}

static void open_definition(struct object *object, const struct definition *definition)
{
    struct buffer *out = &object->out;
    if (definition->exported &&
        !has_attribute(object->module, definition->symbol, ATTRIBUTE_WEAK)) {
        put_about(object, "\t.globl ", definition->symbol);
        put_char(out, '\n');
    }
    if (is_listed(object, definition)) {
        put_about(object, "\t.type ", definition->symbol);
        put_text(out, definition->is_function ? ", @function\n" : ", @object\n");
    }
    ph_put_defined_name(object, definition->symbol);
    put_text(out, ":\n");
}

static void close_data(struct object *object, const struct definition *definition, uint64_t size)
{
    struct buffer *out = &object->out;
    if (is_listed(object, definition)) {
        put_about(object, "\t.size ", definition->symbol);
        put_text(out, ", ");
        put_unsigned(out, size);
        put_char(out, '\n');
    }
}

static void close_function(struct object *object, const struct definition *definition)
{
    struct buffer *out = &object->out;
    if (is_listed(object, definition)) {
        put_about(object, "\t.size ", definition->symbol);
        put_text(out, ", .-");
        put_string(out, object->spellings[definition->symbol]);
        put_char(out, '\n');
    }
}

static void put_common(struct object *object, const struct definition *definition, uint64_t size)
{
    struct buffer *out = &object->out;
    put_about(object, definition->thread ? "\t.tls_common " : "\t.comm ", definition->symbol);
    put_char(out, ',');
    put_unsigned(out, size);
    put_char(out, ',');
    put_unsigned(out, definition->align);
    put_char(out, '\n');
}

static void put_link(struct object *object, section_index section, uint32_t byte)
{
    put_text(&object->out, "\t.long ");
    ph_put_draft_place(object, section, byte);
}

static void declare_symbols(struct object *object)
{
    const struct module *module = object->module;
    ph_spell_symbols(object, &ph_elf_spelling);
    for (symbol_index s = 0; module->attributes && s < module->symbols.count; s++) {
        if (has_attribute(module, s, ATTRIBUTE_WEAK)) {
            put_about(object, "\t.weak ", s);
            put_char(&object->out, '\n');
        }
        if (is_marked_hidden(module, s)) {
            put_about(object, "\t.hidden ", s);
            put_char(&object->out, '\n');
        }
    }
}

static void put_notes(struct object *object)
{
    ph_elf_claim_features(object);
    put_text(&object->out, "\n\t.section " STACK_NOTE ",\"\",@progbits\n");
}

const struct asm_syntax ph_elf_syntax = {
    .spell_symbols = declare_symbols,
    .switch_section = switch_section,
    .open_definition = open_definition,
    .close_data = close_data,
    .close_function = close_function,
    .put_common = put_common,
    .put_link = put_link,
    .unwind = &ph_cfi_syntax,
    .finish = put_notes,
};
