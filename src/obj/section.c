/* Chooses each definition's section, and works out a section's type and flags as assemblers do. */
#include "obj/form.h"
#include "obj/format.h"

static bool matches(const struct section_rule *rule, struct string name)
{
    struct string start = string_of(rule->name);
    if (!starts_with(name, start))
        return false;
    if (name.length == start.length || rule->match == MATCH_PREFIX)
        return true;
    return rule->match == MATCH_DOTTED && name.at[start.length] == '.';
}

const struct section_rule *ph_section_rule(const struct object_format *format, struct string name)
{
    const struct section_rule *rule = format->section_rules;
    while (!matches(rule, name))
        rule++;
    return rule;
}

/* Stated flags add to those that the name implies, but replace them if they go beyond them. */
static unsigned flags_of(const struct object_format *format, const struct definition *definition)
{
    unsigned implied = ph_section_rule(format, definition->section)->flags;
    unsigned stated = definition->thread ? SECTION_PER_THREAD : 0;
    format->read_section_flags(definition->section_flags, &stated);
    bool goes_beyond = stated & ~(implied | SECTION_RETAIN);
    return goes_beyond ? stated : stated | implied;
}

bool ph_is_thread_local(const struct object_format *format, const struct definition *definition)
{
    return definition->thread ||
           (definition->section.at && flags_of(format, definition) & SECTION_THREAD);
}

uint32_t ph_priority_of(struct string name)
{
    uint32_t start = name.length, priority = 0;
    while (start > 1 && name.at[start - 1] >= '0' && name.at[start - 1] <= '9')
        start--;
    if (start == name.length || name.at[start - 1] != '.')
        return NONE;
    for (; start < name.length; start++)
        priority = MIN(10 * priority + (uint32_t)(name.at[start] - '0'), LAST_PRIORITY);
    return priority;
}

void ph_refuse(const struct object *object, const struct definition *definition,
               const char *problem)
{
    struct string name = symbol_name(object, definition->symbol);
    ph_fail(object->arena->fault, PHIAL_ERR_INPUT, definition->place, "$%.*s %s", SHORT_NAME(name),
            problem);
}

static void add_section(struct object *object, struct string name, const struct section_rule *rule)
{
    struct section *section = NEW(object->arena, struct section, 1);
    *section = (struct section){.name = name, .type = rule->type, .flags = rule->flags, .align = 1};
    VEC_PUSH(object->arena, object->sections, section);
}

/* Most modules name no section, so the names of these are listed, but not hashed. */
void ph_add_standard_sections(struct object *object)
{
    VEC_START(object->arena, object->sections, 2 * NUM_STANDARD_SECTIONS);
    VEC_START(object->arena, object->section_names.names, 2 * NUM_STANDARD_SECTIONS);
    for (section_index i = 0; i < NUM_STANDARD_SECTIONS; i++) {
        const struct section_rule *rule = &format_of(object)->section_rules[i];
        struct string name = string_of(rule->name);
        object->section_names.names.at[object->section_names.names.count++] = name;
        add_section(object, name, rule);
    }
}

section_index ph_find_section(const struct object *object, struct string name)
{
    for (section_index i = 0; i < NUM_STANDARD_SECTIONS; i++)
        if (string_equal(object->section_names.names.at[i], name))
            return i;
    return find_name(&object->section_names, name);
}

section_index ph_section_named(struct object *object, struct string name)
{
    section_index index = ph_find_section(object, name);
    if (index != NONE)
        return index;
    add_section(object, name, ph_section_rule(format_of(object), name));
    return intern_name(object->arena, &object->section_names, name);
}

section_index ph_section_like(struct object *object, section_index model, struct string name)
{
    const struct section *section = section_at(object, model);
    VEC_PUSH(object->arena, object->section_names.names, name);
    add_section(object, name,
                &(struct section_rule){.type = section->type, .flags = (uint8_t)section->flags});
    return object->sections.count - 1;
}

static section_index stated_section(struct object *object, const struct definition *definition)
{
    if (format_of(object)->stated_section)
        return format_of(object)->stated_section(object, definition);
    unsigned stated = 0;
    const char *problem = format_of(object)->read_section_flags(definition->section_flags, &stated);
    if (problem)
        ph_refuse(object, definition, problem);

    const char *other = ph_section_rule(format_of(object), definition->section)->stands_for;
    section_index known = object->sections.count;
    section_index index = ph_section_named(object, other ? string_of(other) : definition->section);
    struct section *section = section_at(object, index);
    if (index == known)
        section->flags = flags_of(format_of(object), definition);
    if (definition->thread && !(section->flags & SECTION_THREAD))
        ph_refuse(object, definition, "is thread-local, but its section is not");
    return index;
}

/* A dynamic linker writes the addresses, and then protects them. In memory they are written first.
 */
section_index ph_relocated_section(struct object *object)
{
    return object->form->in_memory
               ? RODATA_SECTION
               : ph_section_named(object, string_of(format_of(object)->relocated_section));
}

static section_index read_only_section(struct object *object, const struct definition *definition)
{
    for (uint32_t i = 0; i < definition->num_items; i++)
        if (definition->items[i].kind == ITEM_ADDRESS)
            return ph_relocated_section(object);
    return RODATA_SECTION;
}

/* In memory, each function is placed by itself. */
static section_index code_section(struct object *object, const struct definition *definition)
{
    const char *cold = format_of(object)->cold_section;
    if (has_attribute(object->module, definition->symbol, ATTRIBUTE_COLD) && cold &&
        !object->form->in_memory)
        return ph_section_named(object, string_of(cold));
    return TEXT_SECTION;
}

section_index ph_section_of(struct object *object, const struct definition *definition)
{
    if (definition->section.at)
        return stated_section(object, definition);
    if (definition->is_function)
        return code_section(object, definition);
    if (has_attribute(object->module, definition->symbol, ATTRIBUTE_READ_ONLY))
        return read_only_section(object, definition);
    for (uint32_t i = 0; i < definition->num_items; i++)
        if (definition->items[i].kind != ITEM_ZEROS)
            return definition->thread ? TDATA_SECTION : DATA_SECTION;
    return definition->thread ? TBSS_SECTION : BSS_SECTION;
}

/* A function in a section of its own gets one for its pool too: in a shared one, its jump tables
 * would keep the linker from dropping it. */
section_index ph_pool_section_of(struct object *object, const struct definition *definition)
{
    if (!definition->section.at || !format_of(object)->pool_prefix)
        return RODATA_SECTION;
    struct string prefix = string_of(format_of(object)->pool_prefix);
    return ph_section_named(object, join_names(object->arena, prefix, definition->section));
}
