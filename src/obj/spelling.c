/* How symbols and labels are written in assembly, so that no name can mean anything else.
 *
 * GNU as cannot read every name in an operand, even in quotes: "%rax", "a,b" and "a@plt" all go
 * wrong. So instructions know such a symbol by a generated alias, and only directives use its own
 * name. `.weakref` is the one alias that leaves relocations against the real symbol. */
#include "obj/writers.h"

/* What the assembler calls the sections that it makes itself. */
static const char assembler_sections[][20] = {
    ".eh_frame",       ".debug_line",     ".debug_info",        ".debug_abbrev",
    ".debug_aranges",  ".debug_str",      ".debug_ranges",      ".debug_line_str",
    ".debug_rnglists", ".note.GNU-stack", ".note.gnu.property", ".riscv.attributes"};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Labels are ".L", a series number, "_" and more. The series is the lowest that no name has. */
static void choose_label_prefix(struct object *object)
{
    uint32_t count = object->module->symbols.count;
    uint64_t *taken = NEW_ZEROED(object->arena, uint64_t, bitset_words((size_t)count + 1));
    for (uint32_t symbol = 0; symbol < count; symbol++) {
        struct string name = symbol_name(object, symbol);
        if (!is_private_name(name))
            continue;
        uint64_t series = 0;
        uint32_t end = 2;
        for (; end < name.length && is_digit(name.at[end]) && series <= count; end++)
            series = 10 * series + (uint64_t)(name.at[end] - '0');
        if (end < name.length && name.at[end] == '_' && series <= count)
            bitset_add(taken, (uint32_t)series);
    }
    uint32_t series = 0;
    while (bitset_has(taken, series))
        series++;
    char *to = object->label_prefix;
    *to++ = '.';
    *to++ = 'L';
    if (series)
        to = ph_write_unsigned(to, series);
    memcpy(to, "_", 2);
}

void ph_put_quoted(struct buffer *out, struct string text)
{
    enum { STEP = 1024 };
    put_char(out, '"');
    for (uint32_t i = 0; i < text.length;) {
        char *to = buffer_room(out, (size_t)4 * STEP);
        for (uint32_t end = i + MIN(text.length - i, STEP); i < end; i++) {
            uint8_t c = (uint8_t)text.at[i];
            if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
                *to++ = (char)c;
                continue;
            }
            *to++ = '\\';
            *to++ = (char)('0' + (c >> 6));
            *to++ = (char)('0' + (c >> 3 & 7));
            *to++ = (char)('0' + (c & 7));
        }
        out->next = to;
    }
    put_char(out, '"');
}

/* In a symbol's name, unlike a string, a backslash escapes only a quote or another backslash. */
static void put_quoted_name(struct buffer *out, struct string name)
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
static bool names_a_section(const struct object *object, const struct name_set *stated,
                            struct string name)
{
    if (stated->names.count && find_name(stated, name) != NONE)
        return true;
    if (name.at[0] != '.' || is_private_name(name))
        return false;
    for (size_t i = 0; i < COUNT_OF(assembler_sections); i++)
        if (strlen(assembler_sections[i]) == name.length &&
            memcmp(assembler_sections[i], name.at, name.length) == 0)
            return true;
    struct string pool = STRING(".rodata.");
    if (starts_with(name, pool))
        return find_name(stated,
                         (struct string){name.at + pool.length, name.length - pool.length}) != NONE;
    return find_name(&object->sections->names, name) < NUM_STANDARD_SECTIONS;
}

static struct string make_alias(struct object *object, char kind, uint32_t symbol)
{
    char *start = NEW(object->arena, char, MAX_LABEL_PREFIX + 1 + MAX_DECIMAL_LENGTH);
    memcpy(start, object->label_prefix, MAX_LABEL_PREFIX);
    char *to = start + strlen(object->label_prefix);
    *to++ = kind;
    return (struct string){start, (uint32_t)(ph_write_unsigned(to, symbol) - start)};
}

/* The letters that follow the label prefix: an alias stands beside the symbol's own name, and a
 * substitute takes its place. */
enum { ALIAS = 'a', SUBSTITUTE = 's' };

static struct string spell(struct object *object, const struct name_set *stated, uint32_t index)
{
    const struct module *module = object->module;
    const struct symbol *symbol = &module->symbols.at[index];
    struct string name = symbol->name;
    const struct definition *definition =
        symbol->definition == NONE ? NULL : &module->definitions.at[symbol->definition];

    if (names_a_section(object, stated, name)) {
        if (definition && !definition->exported && !definition->common)
            return make_alias(object, SUBSTITUTE, index);
        ph_fail(object->arena->fault, PHIAL_ERR_INPUT, definition ? definition->place : NONE,
                "the global symbol $\"%.*s\" is named as a section, which assembly cannot express; "
                "an object file can",
                SHORT_NAME(name));
    }
    if (!needs_alias(symbol))
        return name;

    struct string alias = make_alias(object, ALIAS, index);
    struct buffer *out = &object->out;
    put_text(out, "\t.weakref ");
    put_string(out, alias);
    put_text(out, ", ");
    put_quoted_name(out, name);
    if (!definition) {
        /* Naming it once more keeps the reference from being weak. */
        put_text(out, "\n\t.type ");
        put_quoted_name(out, name);
        put_text(out, ", @notype");
    }
    put_char(out, '\n');
    return alias;
}

void ph_spell_symbols(struct object *object)
{
    const struct module *module = object->module;
    choose_label_prefix(object);
    struct name_set stated = {0};
    for (uint32_t i = 0; i < module->definitions.count; i++)
        if (module->definitions.at[i].section.at)
            intern_name(object->arena, &stated, module->definitions.at[i].section);
    struct string *spellings = NEW(object->arena, struct string, module->symbols.count);
    for (uint32_t i = 0; i < module->symbols.count; i++)
        spellings[i] = spell(object, &stated, i);
    object->spellings = spellings;
}

void ph_put_defined_name(struct object *object, uint32_t symbol)
{
    struct string name = symbol_name(object, symbol), spelling = object->spellings[symbol];
    if (spelling.at != name.at && spelling.at[strlen(object->label_prefix)] == ALIAS)
        put_quoted_name(&object->out, name);
    else
        put_string(&object->out, spelling);
}
