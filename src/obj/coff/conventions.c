#include "obj/coff/conventions.h"

/* A linker joins "NAME$anything" to NAME, in the order of the names. ELF's names are taken too. */
const struct section_rule ph_coff_section_rules[] = {
    {".text", MATCH_DOTTED, SECTION_BYTES, EXECUTABLE, NULL},
    {".data", MATCH_DOTTED, SECTION_BYTES, WRITABLE, NULL},
    {".bss", MATCH_DOTTED, SECTION_ZEROS, WRITABLE, NULL},
    {".rdata", MATCH_DOTTED, SECTION_BYTES, READ_ONLY, NULL},
    {".tdata", MATCH_DOTTED, SECTION_BYTES, SECTION_PER_THREAD, NULL},
    {".tbss", MATCH_DOTTED, SECTION_ZEROS, SECTION_PER_THREAD, NULL},
    {".text$", MATCH_PREFIX, SECTION_BYTES, EXECUTABLE, NULL},
    {".bss$", MATCH_PREFIX, SECTION_ZEROS, WRITABLE, NULL},
    {".rdata$", MATCH_PREFIX, SECTION_BYTES, READ_ONLY, NULL},
    {".tls$", MATCH_PREFIX, SECTION_BYTES, SECTION_PER_THREAD, NULL},
    {".CRT$", MATCH_PREFIX, SECTION_BYTES, READ_ONLY, NULL},
    {FUNCTION_TABLE, MATCH_PREFIX, SECTION_BYTES, READ_ONLY, NULL},
    {UNWIND_DATA, MATCH_PREFIX, SECTION_BYTES, READ_ONLY, NULL},
    {LINKER_OPTIONS, MATCH_EXACT, SECTION_NOTE, READ_ONLY, NULL},
    {".debug", MATCH_PREFIX, SECTION_NOTE, READ_ONLY, NULL},
    {".rodata", MATCH_DOTTED, SECTION_BYTES, READ_ONLY, ".rdata"},
    {".init_array", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, NULL},
    {".fini_array", MATCH_DOTTED, SECTION_FINI_ARRAY, WRITABLE, NULL},
    {".preinit_array", MATCH_DOTTED, SECTION_PREINIT_ARRAY, WRITABLE, NULL},
    {"", MATCH_PREFIX, SECTION_BYTES, 0, NULL},
};

/* ELF's letters, and those of COFF's assemblers, for which data is writable unless it has an r. */
const char *ph_coff_read_flags(struct string text, unsigned *flags)
{
    static const char letters[] = "anrybdwxTMRS";
    bool is_constant =
        text.length && (memchr(text.at, 'r', text.length) || memchr(text.at, 'x', text.length));
    uint8_t data = is_constant ? READ_ONLY : WRITABLE;
    const uint8_t meanings[sizeof letters] = {READ_ONLY, READ_ONLY,  READ_ONLY,
                                              READ_ONLY, data,       data,
                                              WRITABLE,  EXECUTABLE, SECTION_PER_THREAD};
    for (uint32_t i = 0; i < text.length; i++) {
        const char *letter = memchr(letters, text.at[i], sizeof letters - 1);
        if (!letter)
            return "has a section flag that is none of a, b, d, n, r, w, x, y, M, R, S, T";
        *flags |= meanings[letter - letters];
    }
    return NULL;
}

enum { PRIORITY_DIGITS = 5 };

static struct string with_number(struct arena *arena, struct string name, uint32_t number)
{
    char digits[PRIORITY_DIGITS];
    for (unsigned i = PRIORITY_DIGITS; i-- > 0; number /= 10)
        digits[i] = (char)('0' + number % 10);
    return join_names(arena, name, (struct string){digits, sizeof digits});
}

static struct string name_routines(struct arena *arena, const struct section *section)
{
    uint32_t priority = ph_priority_of(section->name);
    if (section->type == SECTION_PREINIT_ARRAY)
        return STRING(".CRT$XCB");
    if (section->type == SECTION_INIT_ARRAY)
        return priority == NONE ? STRING(".CRT$XCU")
                                : with_number(arena, STRING(".CRT$XCT"), priority);
    return priority == NONE ? STRING(".dtors")
                            : with_number(arena, STRING(".dtors."), LAST_PRIORITY - priority);
}

struct string ph_coff_section_name(const struct object *object, const struct section *section)
{
    if (section->flags & SECTION_THREAD && !starts_with(section->name, STRING(".tls$")))
        return STRING(".tls$");
    return holds_routines(section) ? name_routines(object->arena, section) : section->name;
}

struct string ph_coff_symbol_name(const struct object *object, symbol_index symbol)
{
    struct string name = symbol_name(object, symbol);
    if (object->module->symbols.at[symbol].definition != NONE)
        return name;
    if (string_equal(name, STRING("__gcc_personality_v0")))
        return STRING("__gcc_personality_seh0");
    if (string_equal(name, STRING("__gxx_personality_v0")))
        return STRING("__gxx_personality_seh0");
    return name;
}
