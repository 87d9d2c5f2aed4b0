/* Finding the functions that an indirect call or jump can reach, and so need a landing pad. */
#include "mach/isa.h"

static void mark(const struct module *module, bool *reached, symbol_index symbol)
{
    definition_index definition = module->symbols.at[symbol].definition;
    if (definition != NONE)
        reached[definition] = true;
}

static void mark_addresses(const struct module *module, bool *reached, const struct definition *in)
{
    for (uint32_t i = 0; i < in->num_references; i++)
        if (!in->references[i].is_call)
            mark(module, reached, in->references[i].symbol);
    for (uint32_t i = 0; i < in->num_items; i++)
        if (in->items[i].kind == ITEM_ADDRESS)
            mark(module, reached, in->items[i].symbol);
}

const bool *ph_find_indirect_targets(const struct module *module, const struct target *target,
                                     struct arena *arena)
{
    bool *reached = NEW_ZEROED(arena, bool, module->definitions.count), is_scattered = false;
    for (definition_index d = 0; d < module->definitions.count; d++) {
        const struct definition *definition = &module->definitions.at[d];
        reached[d] |= definition->exported;
        is_scattered |=
            definition->is_function &&
            (definition->section.at || has_attribute(module, definition->symbol, ATTRIBUTE_COLD));
        mark_addresses(module, reached, definition);
    }
    /* Sections may be placed any distance apart, and inlining takes calls from one to another. */
    if (is_scattered && target->isa->has_veneers)
        memset(reached, true, module->definitions.count);
    return reached;
}
