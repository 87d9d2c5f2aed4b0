/* The section that a definition states. All of these name the same one:
 *
 *     section "__DATA,__hooks,regular,no_dead_strip"      as the assembler has it
 *     section "__DATA" "__hooks,regular,no_dead_strip"    as QBE needs it, which adds the comma
 *     section "__hooks" "awR"                             as for ELF */
#include "obj/elf/conventions.h"
#include "obj/macho/conventions.h"

struct stated {
    struct string name; /* with its segment, if it has one */
    unsigned flags;
    const char *stands_for; /* by its type, or NULL */
};

/* The assembler's types and attributes. Those for literals only permit a linker to merge. */
static const struct word {
    char text[20];
    uint8_t flags;
    const char *stands_for;
} words[] = {
    {"regular", 0, NULL},
    {"cstring_literals", 0, NULL},
    {"4byte_literals", 0, NULL},
    {"8byte_literals", 0, NULL},
    {"16byte_literals", 0, NULL},
    {"mod_init_funcs", 0, INITIALISER_SECTION},
    {"mod_term_funcs", 0, FINALISER_SECTION},
    {"pure_instructions", SECTION_EXECUTE, NULL},
    {"no_dead_strip", SECTION_RETAIN, NULL},
};

static bool is_letters(struct string text)
{
    return !ph_elf_read_flags(text, &(unsigned){0});
}

const char *ph_macho_read_flags(struct string text, unsigned *flags)
{
    return is_letters(text) ? ph_elf_read_flags(text, flags) : NULL;
}

/* Takes what comes before the next separator, and that too, from the start of `*text`. */
static struct string take_word(struct string *text)
{
    struct string word = {text->at, 0};
    while (word.length < text->length && word.at[word.length] != ',' && word.at[word.length] != '+')
        word.length++;
    uint32_t taken = MIN(word.length + 1, text->length);
    *text = (struct string){text->at + taken, text->length - taken};
    return word;
}

static bool add_word(struct stated *stated, struct string text)
{
    for (const struct word *word = words; word != words + COUNT_OF(words); word++) {
        if (string_equal(text, string_of(word->text))) {
            stated->flags |= word->flags;
            stated->stands_for = word->stands_for ? word->stands_for : stated->stands_for;
            return true;
        }
    }
    return false;
}

static struct stated read_stated(const struct object *object, const struct definition *definition)
{
    struct stated stated = {.name = definition->section};
    if (is_letters(definition->section_flags))
        ph_elf_read_flags(definition->section_flags, &stated.flags);
    else
        stated.name = join_names(object->arena, join_names(object->arena, stated.name, STRING(",")),
                                 definition->section_flags);
    struct string rest = stated.name;
    take_word(&rest);
    struct string section = take_word(&rest);
    if (section.length)
        stated.name.length = (uint32_t)(section.at + section.length - stated.name.at);
    while (rest.length)
        if (!add_word(&stated, take_word(&rest)))
            ph_refuse(object, definition,
                      "has a section whose type or attribute is none of regular, cstring_literals, "
                      "4byte_literals, 8byte_literals, 16byte_literals, mod_init_funcs, "
                      "mod_term_funcs, pure_instructions, no_dead_strip");
    return stated;
}

bool ph_macho_is_retained(const struct object *object, const struct definition *definition)
{
    return definition->section.at && read_stated(object, definition).flags & SECTION_RETAIN;
}

/* Of a segment or a section. */
static bool is_valid_name(const char *at, const char *end)
{
    if (at == end || end - at > MAX_NAME_LENGTH || (*at >= '0' && *at <= '9'))
        return false;
    for (; at != end; at++) {
        char lower = (char)(*at | 0x20);
        if (!(lower >= 'a' && lower <= 'z') && !(*at >= '0' && *at <= '9') && *at != '_' &&
            *at != '.')
            return false;
    }
    return true;
}

/* A name without a segment gets one. */
static struct string full_name(struct object *object, const struct definition *definition,
                               struct string name, bool is_code)
{
    if (!memchr(name.at, ',', name.length))
        name = join_names(object->arena, is_code ? STRING("__TEXT,") : STRING("__DATA,"), name);
    const char *comma = memchr(name.at, ',', name.length);
    if (!is_valid_name(name.at, comma) || !is_valid_name(comma + 1, name.at + name.length))
        ph_refuse(object, definition,
                  "has a section that this target cannot name: it takes \"SECTION\" or "
                  "\"SEGMENT,SECTION\", each of up to 16 letters, digits, '_' and '.'");
    return name;
}

/* They run backwards, which would take turning the data around. */
static bool is_ctors_or_dtors(const struct section_rule *rule)
{
    return strcmp(rule->name, ".ctors") == 0 || strcmp(rule->name, ".dtors") == 0;
}

static bool is_reserved(const struct section_rule *rule, struct string name)
{
    return !(rule->flags & SECTION_LOAD) || rule->flags & SECTION_THREAD ||
           string_equal(name, STRING(DESCRIPTOR_SECTION)) ||
           string_equal(name, STRING(FRAMES_SECTION));
}

section_index ph_macho_stated_section(struct object *object, const struct definition *definition)
{
    const struct object_format *format = format_of(object);
    struct stated stated = read_stated(object, definition);
    const struct section_rule *rule = ph_section_rule(format, stated.name);
    if (!definition->is_function && ph_is_thread_local(format, definition))
        return rule->type == SECTION_ZEROS ? TBSS_SECTION : TDATA_SECTION;

    bool is_code = definition->is_function || stated.flags & SECTION_EXECUTE;
    const char *other = stated.stands_for ? stated.stands_for : rule->stands_for;
    if (is_ctors_or_dtors(rule))
        ph_refuse(object, definition,
                  "is in a section that this target does not run: use .init_array or .fini_array");
    struct string name =
        other ? string_of(other) : full_name(object, definition, stated.name, is_code);
    rule = ph_section_rule(format, name);
    if (is_reserved(rule, name))
        ph_refuse(object, definition, "is in a section that is kept for the compiler's tables");
    if (definition->is_function && !starts_with(name, STRING("__TEXT,")))
        ph_refuse(object, definition, "is a function, but its section is not in __TEXT");
    section_index known = object->sections.count, index = ph_section_named(object, name);
    if (index == known && is_code)
        section_at(object, index)->flags |= SECTION_EXECUTE;
    return index;
}
