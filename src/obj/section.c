/* Chooses each definition's section, and works out a section's type and flags as GNU as does. */
#include "obj/section.h"

enum {
    READ_ONLY = SECTION_LOAD,
    WRITABLE = SECTION_LOAD | SECTION_WRITE,
    EXECUTABLE = SECTION_LOAD | SECTION_EXECUTE,
    PER_THREAD = WRITABLE | SECTION_THREAD
};

enum name_match { EXACT, DOTTED, PREFIX }; /* what may follow: nothing, ".anything", anything */

struct special_section {
    char name[16];
    uint8_t match, type;
    uint16_t flags;
};

/* The first rows are the standard sections. The first that matches counts. */
static const struct special_section special_sections[] = {
    {".text", DOTTED, SECTION_BYTES, EXECUTABLE},
    {".data", DOTTED, SECTION_BYTES, WRITABLE},
    {".bss", DOTTED, SECTION_ZEROS, WRITABLE},
    {".rodata", DOTTED, SECTION_BYTES, READ_ONLY},
    {".tdata", DOTTED, SECTION_BYTES, PER_THREAD},
    {".tbss", DOTTED, SECTION_ZEROS, PER_THREAD},
    {".init_array", DOTTED, SECTION_INIT_ARRAY, WRITABLE},
    {".fini_array", DOTTED, SECTION_FINI_ARRAY, WRITABLE},
    {".preinit_array", DOTTED, SECTION_PREINIT_ARRAY, WRITABLE},
    {".init", EXACT, SECTION_BYTES, EXECUTABLE},
    {".fini", EXACT, SECTION_BYTES, EXECUTABLE},
    {".data1", EXACT, SECTION_BYTES, WRITABLE},
    {".rodata1", EXACT, SECTION_BYTES, READ_ONLY},
    {".noinit", DOTTED, SECTION_ZEROS, WRITABLE},
    {".persistent", DOTTED, SECTION_BYTES, WRITABLE},
    {".gnu.linkonce.b", DOTTED, SECTION_ZEROS, WRITABLE},
    {".note.GNU-stack", EXACT, SECTION_BYTES, 0},
    {".note", PREFIX, SECTION_NOTE, 0},
    {"", PREFIX, SECTION_BYTES, 0},
};

static struct string name_of_special(const struct special_section *special)
{
    return (struct string){special->name, (uint32_t)strlen(special->name)};
}

static const struct special_section *classify(struct string name)
{
    for (const struct special_section *special = special_sections;; special++) {
        struct string prefix = name_of_special(special);
        if (starts_with(name, prefix) &&
            (name.length == prefix.length || special->match == PREFIX ||
             (special->match == DOTTED && name.at[prefix.length] == '.')))
            return special;
    }
}

uint32_t ph_section_flag(char letter)
{
    switch (letter) {
    case 'a':
        return SECTION_LOAD;
    case 'w':
        return SECTION_WRITE;
    case 'x':
        return SECTION_EXECUTE;
    case 'T':
        return SECTION_THREAD;
    case 'R':
        return SECTION_RETAIN;
    default:
        return 0;
    }
}

/* Stated flags add to those that the name implies, but replace them if they go beyond them. */
static uint32_t flags_of(const struct definition *definition)
{
    uint32_t implied = classify(definition->section)->flags;
    uint32_t stated = definition->thread ? PER_THREAD : 0;
    for (uint32_t i = 0; i < definition->section_flags.length; i++)
        stated |= ph_section_flag(definition->section_flags.at[i]);
    return stated & ~(implied | SECTION_RETAIN) ? stated : stated | implied;
}

bool ph_is_thread_local(const struct definition *definition)
{
    return definition->thread || (definition->section.at && flags_of(definition) & SECTION_THREAD);
}

void ph_refuse(const struct object *object, const struct definition *definition,
               const char *problem)
{
    struct string name = symbol_name(object, definition->symbol);
    ph_fail(object->arena->fault, PHIAL_ERR_INPUT, definition->place, "$%.*s %s", SHORT_NAME(name),
            problem);
}

static void add_section(struct object *object, struct string name,
                        const struct special_section *special)
{
    struct section *section = NEW(object->arena, struct section, 1);
    *section =
        (struct section){.name = name, .type = special->type, .flags = special->flags, .align = 1};
    VEC_PUSH(object->arena, object->sections->list, section);
}

void ph_sections_open(struct object *object)
{
    object->sections = NEW_ZEROED(object->arena, struct sections, 1);
    for (unsigned i = 0; i < NUM_STANDARD_SECTIONS; i++) {
        struct string name = name_of_special(&special_sections[i]);
        intern_name(object->arena, &object->sections->names, name);
        add_section(object, name, &special_sections[i]);
    }
    if (object->format != OBJECT_ASSEMBLY)
        object->sections->sites =
            NEW_ZEROED(object->arena, struct site, object->module->symbols.count);
}

uint32_t ph_section_named(struct object *object, struct string name)
{
    uint32_t index = intern_name(object->arena, &object->sections->names, name);
    if (index == object->sections->list.count)
        add_section(object, name, classify(name));
    return index;
}

static uint32_t stated_section(struct object *object, const struct definition *definition)
{
    struct string name = definition->section, letters = definition->section_flags;
    /* M and S only permit a linker to merge, which needs an entry size that the IL cannot give. */
    for (uint32_t i = 0; i < letters.length; i++)
        if (!ph_section_flag(letters.at[i]) && letters.at[i] != 'M' && letters.at[i] != 'S')
            ph_refuse(object, definition, "has a section flag that is none of a, w, x, M, R, S, T");

    uint32_t known = object->sections->list.count, index = ph_section_named(object, name);
    struct section *section = section_at(object, index);
    if (index == known)
        section->flags = flags_of(definition);
    if (definition->thread && !(section->flags & SECTION_THREAD))
        ph_refuse(object, definition, "is thread-local, but its section is not");
    return index;
}

uint32_t ph_section_of(struct object *object, const struct definition *definition)
{
    if (definition->section.at)
        return stated_section(object, definition);
    if (definition->is_function)
        return TEXT_SECTION;
    for (uint32_t i = 0; i < definition->num_items; i++)
        if (definition->items[i].kind != ITEM_ZEROS)
            return definition->thread ? TDATA_SECTION : DATA_SECTION;
    return definition->thread ? TBSS_SECTION : BSS_SECTION;
}

/* A function in a section of its own gets one for its pool too: in a shared one, its jump tables
 * would keep the linker from dropping it. */
uint32_t ph_pool_section_of(struct object *object, const struct definition *definition)
{
    if (!definition->section.at)
        return RODATA_SECTION;
    return ph_section_named(object,
                            join_names(object->arena, STRING(".rodata."), definition->section));
}
