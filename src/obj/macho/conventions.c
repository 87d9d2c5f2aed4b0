#include "obj/macho/conventions.h"

enum {
    READ_ONLY = SECTION_LOAD,
    WRITABLE = SECTION_LOAD | SECTION_WRITE,
    EXECUTABLE = SECTION_LOAD | SECTION_EXECUTE
};

#define TEXT "__TEXT,__text"
#define DATA "__DATA,__data"
#define BSS "__DATA,__bss"
#define CONSTANTS "__TEXT,__const"
#define INITIALISERS "__DATA,__mod_init_func"
#define FINALISERS "__DATA,__mod_term_func"

const struct section_rule ph_macho_section_rules[] = {
    {TEXT, MATCH_EXACT, SECTION_BYTES, EXECUTABLE, NULL},
    {DATA, MATCH_EXACT, SECTION_BYTES, WRITABLE, NULL},
    {BSS, MATCH_EXACT, SECTION_ZEROS, WRITABLE, NULL},
    {CONSTANTS, MATCH_EXACT, SECTION_BYTES, READ_ONLY, NULL},
    {"__DATA,__thread_data", MATCH_EXACT, SECTION_BYTES, SECTION_PER_THREAD, NULL},
    {"__DATA,__thread_bss", MATCH_EXACT, SECTION_ZEROS, SECTION_PER_THREAD, NULL},
    {INITIALISERS, MATCH_EXACT, SECTION_INIT_ARRAY, WRITABLE, NULL},
    {FINALISERS, MATCH_EXACT, SECTION_FINI_ARRAY, WRITABLE, NULL},
    {"__DATA,__common", MATCH_EXACT, SECTION_ZEROS, WRITABLE, NULL},
    {"__DWARF,", MATCH_PREFIX, SECTION_BYTES, 0, NULL},
    {"__LD,", MATCH_PREFIX, SECTION_BYTES, 0, NULL},

    /* A linker would cut these at each literal, wherever the symbols are. */
    {"__TEXT,__cstring", MATCH_EXACT, SECTION_BYTES, READ_ONLY, CONSTANTS},
    {"__TEXT,__literal", MATCH_PREFIX, SECTION_BYTES, READ_ONLY, CONSTANTS},
    {"__TEXT,", MATCH_PREFIX, SECTION_BYTES, READ_ONLY, NULL},

    /* ELF's names. Atoms do the work of a section for each definition. */
    {".text", MATCH_DOTTED, SECTION_BYTES, EXECUTABLE, TEXT},
    {".data.rel.ro", MATCH_DOTTED, SECTION_BYTES, WRITABLE, RELOCATED_SECTION},
    {".data", MATCH_DOTTED, SECTION_BYTES, WRITABLE, DATA},
    {".bss", MATCH_DOTTED, SECTION_ZEROS, WRITABLE, BSS},
    {".rodata", MATCH_DOTTED, SECTION_BYTES, READ_ONLY, RELOCATED_SECTION},
    {".tdata", MATCH_DOTTED, SECTION_BYTES, SECTION_PER_THREAD, NULL},
    {".tbss", MATCH_DOTTED, SECTION_ZEROS, SECTION_PER_THREAD, NULL},
    {".preinit_array", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, INITIALISERS},
    {".init_array", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, INITIALISERS},
    {".ctors", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, INITIALISERS},
    {".fini_array", MATCH_DOTTED, SECTION_FINI_ARRAY, WRITABLE, FINALISERS},
    {".dtors", MATCH_DOTTED, SECTION_FINI_ARRAY, WRITABLE, FINALISERS},
    {"", MATCH_PREFIX, SECTION_BYTES, WRITABLE, NULL},
};

/* ---- Sections ------------------------------------------------------------------------------- */

/* The assembler has no word for the type of zeros, but knows the two sections that have it. */
const struct macho_kind *ph_macho_kind_of(const struct section *section)
{
    static const struct macho_kind regular = {0x00, ""},
                                   code = {0x80000400, ",regular,pure_instructions"},
                                   retained = {0x10000000, ",regular,no_dead_strip"},
                                   debug = {0x02000000, ",regular,debug"}, zeros = {0x01, ""},
                                   initialisers = {0x09, ",mod_init_funcs"},
                                   finalisers = {0x0a, ",mod_term_funcs"},
                                   thread_data = {0x11, ",thread_local_regular"},
                                   thread_zeros = {0x12, ",thread_local_zerofill"},
                                   descriptors = {0x13, ",thread_local_variables"},
                                   frames = {0x6800000b,
                                             ",coalesced,no_toc+strip_static_syms+live_support"};
    if (section->flags & SECTION_THREAD)
        return section->type == SECTION_ZEROS ? &thread_zeros : &thread_data;
    if (section->type == SECTION_ZEROS)
        return &zeros;
    if (holds_routines(section))
        return section->type == SECTION_INIT_ARRAY ? &initialisers : &finalisers;
    if (section->flags & SECTION_EXECUTE)
        return &code;
    if (section->flags & SECTION_RETAIN)
        return &retained;
    if (!(section->flags & SECTION_LOAD))
        return &debug;
    if (string_equal(section->name, STRING(DESCRIPTOR_SECTION)))
        return &descriptors;
    return string_equal(section->name, STRING(FRAMES_SECTION)) ? &frames : &regular;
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
                               bool is_code)
{
    struct string name = definition->section;
    if (!memchr(name.at, ',', name.length))
        name = join_names(object->arena, is_code ? STRING("__TEXT,") : STRING("__DATA,"), name);
    const char *comma = memchr(name.at, ',', name.length);
    if (!is_valid_name(name.at, comma) || !is_valid_name(comma + 1, name.at + name.length))
        ph_refuse(object, definition,
                  "has a section that this target cannot name: it takes \"SECTION\" or "
                  "\"SEGMENT,SECTION\", each of up to 16 letters, digits, '_' and '.'");
    return name;
}

static bool is_reserved(const struct section_rule *rule, struct string name)
{
    return !(rule->flags & SECTION_LOAD) || string_equal(name, STRING(DESCRIPTOR_SECTION)) ||
           string_equal(name, STRING(FRAMES_SECTION));
}

section_index ph_macho_stated_section(struct object *object, const struct definition *definition,
                                      const struct section_rule *rule, unsigned flags)
{
    if (flags & SECTION_THREAD && !definition->is_function)
        return rule->type == SECTION_ZEROS ? TBSS_SECTION : TDATA_SECTION;
    bool is_code = definition->is_function || flags & SECTION_EXECUTE;
    struct string name =
        rule->stands_for ? string_of(rule->stands_for) : full_name(object, definition, is_code);
    if (is_reserved(rule, name))
        ph_refuse(object, definition, "is in a section that is kept for the compiler's tables");
    if (definition->is_function && !starts_with(name, STRING("__TEXT,")))
        ph_refuse(object, definition, "is a function, but its section is not in __TEXT");
    section_index known = object->sections.count, index = ph_section_named(object, name);
    if (index == known && is_code)
        section_at(object, index)->flags |= SECTION_EXECUTE;
    return index;
}

/* A table of stack maps needs its functions in order, so it forbids subsections. But without them
 * an assembler binds calls to the weak definitions beside them. */
bool ph_macho_may_reorder(const struct object *object)
{
    return object->module->attributes & ATTRIBUTE_WEAK;
}

/* ---- Definitions ---------------------------------------------------------------------------- */

bool ph_macho_is_retained(const struct object *object, const struct definition *definition)
{
    unsigned flags = 0;
    if (definition->section_flags.length)
        format_of(object)->read_section_flags(definition->section_flags, &flags);
    return flags & SECTION_RETAIN;
}

/* A linker defines names such as section$start$__DATA$hooks. */
struct string ph_macho_prefix_of(const struct object *object, symbol_index symbol)
{
    const struct module *module = object->module;
    struct string name = symbol_name(object, symbol);
    definition_index definition = module->symbols.at[symbol].definition;
    if (definition != NONE)
        return is_private_name(name) && !is_global(&module->definitions.at[definition])
                   ? STRING("l")
                   : STRING("_");
    bool is_linkers =
        starts_with(name, STRING("section$")) || starts_with(name, STRING("segment$"));
    return is_linkers ? STRING("") : STRING("_");
}
