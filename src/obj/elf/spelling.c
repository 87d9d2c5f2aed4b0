#include "obj/elf/spelling.h"

#include "obj/elf/conventions.h"
#include "obj/format.h"

/* What the assembler calls the sections that it makes itself. */
static const char assembler_sections[][20] = {
    ".eh_frame",       ".debug_line", ".debug_info",   ".debug_abbrev",
    ".debug_aranges",  ".debug_str",  ".debug_ranges", ".debug_line_str",
    ".debug_rnglists", STACK_NOTE,    PROPERTY_NOTE,   ".riscv.attributes"};

/* One that the extensions of the IL may add. */
static bool is_added_section(const struct object_format *format, struct string name)
{
    const char *const added[] = {format->cold_section, format->relocated_section,
                                 format->exception_section,
                                 format->dwarf_sections[DWARF_LOCATIONS]};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (string_equal(name, string_of(added[i])))
            return true;
    return false;
}

static bool names_a_section(const struct object *object, const struct name_set *stated,
                            struct string name)
{
    if (is_private_name(name))
        return false;
    if (is_added_section(format_of(object), name))
        return true;
    for (size_t i = 0; i < COUNT_OF(assembler_sections); i++)
        if (strlen(assembler_sections[i]) == name.length &&
            memcmp(assembler_sections[i], name.at, name.length) == 0)
            return true;
    struct string pool = STRING(POOL_PREFIX);
    if (starts_with(name, pool))
        return find_name(stated,
                         (struct string){name.at + pool.length, name.length - pool.length}) != NONE;
    return ph_find_section(object, name) < NUM_STANDARD_SECTIONS;
}

/* `.weakref` is the one alias that leaves relocations against the real symbol. Naming that once
 * more keeps the reference from being weak. */
const struct spelling_rules ph_elf_spelling = {
    .is_taken = names_a_section,
    .alias = "\t.weakref ",
    .mention = "\n\t.type ",
    .end_of_mention = ", @notype",
};
