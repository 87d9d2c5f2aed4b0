#include "obj/macho/conventions.h"

#include "obj/piece.h"

#define TEXT "__TEXT,__text"
#define DATA "__DATA,__data"
#define BSS "__DATA,__bss"
#define CONSTANTS "__TEXT,__const"

const struct section_rule ph_macho_section_rules[] = {
    {TEXT, MATCH_EXACT, SECTION_BYTES, EXECUTABLE, NULL},
    {DATA, MATCH_EXACT, SECTION_BYTES, WRITABLE, NULL},
    {BSS, MATCH_EXACT, SECTION_ZEROS, WRITABLE, NULL},
    {CONSTANTS, MATCH_EXACT, SECTION_BYTES, READ_ONLY, NULL},
    {"__DATA,__thread_data", MATCH_EXACT, SECTION_BYTES, SECTION_PER_THREAD, NULL},
    {"__DATA,__thread_bss", MATCH_EXACT, SECTION_ZEROS, SECTION_PER_THREAD, NULL},
    {INITIALISER_SECTION, MATCH_EXACT, SECTION_INIT_ARRAY, WRITABLE, NULL},
    {FINALISER_SECTION, MATCH_EXACT, SECTION_FINI_ARRAY, WRITABLE, NULL},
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
    {".preinit_array", MATCH_DOTTED, SECTION_PREINIT_ARRAY, WRITABLE, INITIALISER_SECTION},
    {".init_array", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, INITIALISER_SECTION},
    {".ctors", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, NULL},
    {".fini_array", MATCH_DOTTED, SECTION_FINI_ARRAY, WRITABLE, FINALISER_SECTION},
    {".dtors", MATCH_DOTTED, SECTION_FINI_ARRAY, WRITABLE, NULL},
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

/* A table of stack maps needs its functions in order, so it forbids subsections. But without them
 * an assembler binds calls to the weak definitions beside them. */
bool ph_macho_may_reorder(const struct object *object)
{
    return object->module->attributes & ATTRIBUTE_WEAK;
}

/* ---- Symbols -------------------------------------------------------------------------------- */

bool ph_macho_needs_stub(const struct object *object, const struct piece *piece)
{
    if (!is_weak_definition(object, piece->definition))
        return false;
    for (uint32_t i = 0; i < piece->pool_entries.count; i++)
        if (piece->pool_entries.at[i].targets)
            return true;
    return piece->definition->num_blocks || piece->stack_maps.count;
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
