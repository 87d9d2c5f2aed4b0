/* GNU as cannot read every name in an operand, even in quotes: "%rax", "a,b" and "a@plt" all go
 * wrong. So instructions know such a symbol by a generated alias, and only directives use its own
 * name. */
#include "obj/asm/spelling.h"

#include "obj/asm/assembly.h"

/* In a symbol's name, unlike a string, a backslash escapes only a quote or another backslash. */
void ph_put_quoted_name(struct buffer *out, struct string name)
{
    put_char(out, '"');
    for (uint32_t i = 0; i < name.length; i++) {
        if (name.at[i] == '"' || name.at[i] == '\\')
            put_char(out, '\\');
        put_char(out, name.at[i]);
    }
    put_char(out, '"');
}

/* A lone dot is the current address, and two prefixes are operators. */
static bool needs_alias(const struct symbol *symbol)
{
    struct string name = symbol->name;
    return symbol->quoted ||
           (name.at[0] == '.' && (name.length == 1 || starts_with(name, STRING(".sizeof.")) ||
                                  starts_with(name, STRING(".startof."))));
}

/* The assembler keeps sections and symbols in one table. */
static bool names_a_section(const struct object *object, const struct spelling_rules *rules,
                            const struct name_set *stated, struct string name)
{
    if (stated->names.count && find_name(stated, name) != NONE)
        return true;
    return name.at[0] == '.' && rules->is_taken(object, stated, name);
}

/* The letters that follow the label prefix: an alias stands beside the symbol's own name, and a
 * substitute takes its place. */
enum { ALIAS = 'a', SUBSTITUTE = 's' };

static struct string spell(struct object *object, const struct spelling_rules *rules,
                           const struct name_set *stated, symbol_index index)
{
    const struct module *module = object->module;
    const struct symbol *symbol = &module->symbols.at[index];
    struct string name = symbol->name;
    const struct definition *definition =
        symbol->definition == NONE ? NULL : &module->definitions.at[symbol->definition];

    if (definition && definition->is_block)
        return ph_make_alias(object, SUBSTITUTE, index);
    bool is_register = rules->sees_registers && name.at[0] == '%';
    if (is_register || names_a_section(object, rules, stated, name)) {
        if (definition && !definition->exported && !definition->common)
            return ph_make_alias(object, SUBSTITUTE, index);
        ph_fail(object->arena->fault, PHIAL_ERR_INPUT, definition ? definition->place : NONE,
                "the global symbol $\"%.*s\" is named as a %s, which assembly cannot express; "
                "an object file can",
                SHORT_NAME(name), is_register ? "register" : "section");
    }
    if (!needs_alias(symbol))
        return name;

    struct string alias = ph_make_alias(object, ALIAS, index);
    struct buffer *out = &object->out;
    put_text(out, rules->alias);
    put_string(out, alias);
    put_text(out, ", ");
    ph_put_quoted_name(out, name);
    if (!definition && rules->mention) {
        put_text(out, rules->mention);
        ph_put_quoted_name(out, name);
        put_text(out, rules->end_of_mention);
    }
    put_char(out, '\n');
    return alias;
}

struct string *ph_spell_symbols(struct object *object, const struct spelling_rules *rules)
{
    const struct module *module = object->module;
    struct name_set stated = {0};
    for (definition_index i = 0; i < module->definitions.count; i++)
        if (module->definitions.at[i].section.at)
            intern_name(object->arena, &stated, module->definitions.at[i].section);
    struct string *spellings = NEW(object->arena, struct string, module->symbols.count);
    for (symbol_index i = 0; i < module->symbols.count; i++)
        spellings[i] = spell(object, rules, &stated, i);
    object->spellings = spellings;
    return spellings;
}

void ph_put_defined_name(struct object *object, symbol_index symbol)
{
    struct string name = symbol_name(object, symbol), spelling = object->spellings[symbol];
    bool is_alias = spelling.at != name.at && spelling.at[strlen(object->label_prefix)] == ALIAS;
    if (is_alias)
        ph_put_quoted_name(&object->out, name);
    else
        put_string(&object->out, spelling);
}
