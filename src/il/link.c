/* Binding symbols to definitions, within a file and between files. */
#include "il/reader.h"

bool ph_bind_symbol(struct module *module, uint32_t symbol, uint32_t definition)
{
    struct symbol *bound = &module->symbols.at[symbol];
    if (bound->definition == NONE) {
        bound->definition = definition;
        return true;
    }
    struct definition *first = &module->definitions.at[bound->definition];
    const struct definition *second = &module->definitions.at[definition];
    if (!first->common || !second->common || first->thread != second->thread)
        ph_fail(module->arena->fault, PHIAL_ERR_INPUT, second->place, "$%.*s is defined twice",
                NAME_ARGS(bound->name));
    first->align = MAX(first->align, second->align);
    if (second->items[0].value > first->items[0].value)
        first->items = second->items;
    return false;
}

/* A name like `name` that is not in `names`, to which it is added. */
static struct string fresh_name(struct module *module, struct names *names, struct string name,
                                uint32_t *counter)
{
    char *text = NEW(module->arena, char, (uint64_t)name.length + 1 + MAX_DECIMAL_LENGTH);
    memcpy(text, name.at, name.length);
    text[name.length] = '.';
    for (;;) {
        const char *end = ph_write_unsigned(text + name.length + 1, ++*counter);
        struct string fresh = {text, (uint32_t)(end - text)};
        if (!ph_find_name(names, fresh)) {
            ph_intern(names, fresh);
            return fresh;
        }
    }
}

/* Returns the symbol that each becomes. A name's value counts its definitions, and the
 * library's if a runtime names it. */
static const uint32_t *merge_symbols(struct module *module, uint32_t first_of_runtime,
                                     struct arena *scratch)
{
    uint32_t count = module->symbols.count, counter = 0;
    struct names names;
    ph_names_init(&names, scratch, count);
    uint32_t *merged = NEW(scratch, uint32_t, count);
    for (uint32_t s = 0; s < count; s++) {
        merged[s] = ph_intern(&names, module->symbols.at[s].name);
        names.entries.at[merged[s]].value +=
            module->symbols.at[s].definition != NONE || s >= first_of_runtime;
    }
    uint32_t *shared = NEW_NONE(scratch, uint32_t, names.entries.count);
    for (uint32_t s = 0; s < count; s++) {
        struct symbol *symbol = &module->symbols.at[s];
        const struct definition *definition =
            symbol->definition == NONE ? NULL : &module->definitions.at[symbol->definition];
        uint32_t name = merged[s];
        if (definition && !definition->exported && !definition->common &&
            names.entries.at[name].value > 1) {
            struct string fresh = fresh_name(module, &names, symbol->name, &counter);
            symbol->suffix_length = (uint8_t)(fresh.length - symbol->name.length);
            symbol->name = fresh;
            merged[s] = s;
        } else {
            merged[s] = shared[name] = MIN(shared[name], s);
        }
    }
    return merged;
}

void ph_link_files(struct module *module, uint32_t first_of_runtime, struct arena *scratch)
{
    const uint32_t *merged = merge_symbols(module, first_of_runtime, scratch);
    for (uint32_t s = 0; s < module->symbols.count; s++)
        module->symbols.at[s].definition = NONE;

    uint32_t kept = 0;
    for (uint32_t d = 0; d < module->definitions.count; d++) {
        struct definition *definition = &module->definitions.at[kept];
        *definition = module->definitions.at[d];
        definition->symbol = merged[definition->symbol];
        /* The reader made these arrays, which are constant only to the rest of the compiler. */
        struct mention *mentions = (struct mention *)definition->mentions;
        for (uint32_t i = 0; i < definition->num_mentions; i++)
            if (mentions[i].kind != MENTION_TYPE)
                mentions[i].index = merged[mentions[i].index];
        struct item *items = (struct item *)definition->items;
        for (uint32_t i = 0; i < definition->num_items; i++)
            if (items[i].kind == ITEM_ADDRESS)
                items[i].symbol = merged[items[i].symbol];
        kept += ph_bind_symbol(module, definition->symbol, kept);
    }
    module->definitions.count = kept;
}
