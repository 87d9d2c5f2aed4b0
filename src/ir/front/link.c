/* Joining the files of a module.
 *
 * Each file starts with symbols of its own. Those of one name become one, even if the definition is
 * local, as when QBE writes several files to one output. A local definition is set apart, under a
 * new name, if its own is wanted for something else: another definition, or the library's. */
#include "ir/front/link.h"

#include "ir/debug/types.h"
#include "ir/front/attributes.h"
#include "ir/front/define.h"
#include "ir/names.h"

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

/* What the files have to do with one name. */
struct claims {
    uint32_t num_definitions;
    symbol_index local;  /* a symbol with a local definition, or NONE */
    symbol_index shared; /* the first symbol that keeps the name, or NONE */
    bool is_used;        /* by a file that does not define it, or by the compiler */
    bool is_used_by_runtime, means_library;
};

struct linker {
    struct module *module;
    symbol_index first_of_runtime;
    const phial_resolver *library;
    struct names names;
    uint32_t *name_of;     /* by symbol */
    struct claims *claims; /* by name */
    uint32_t num_renamed;
};

static bool is_local(const struct module *module, symbol_index symbol)
{
    definition_index d = module->symbols.at[symbol].definition;
    return d != NONE && !module->definitions.at[d].exported && !module->definitions.at[d].common;
}

static void gather_claims(struct linker *l, struct arena *scratch)
{
    uint32_t count = l->module->symbols.count;
    ph_names_init(&l->names, scratch, count);
    l->name_of = NEW(scratch, uint32_t, count);
    l->claims = NEW(scratch, struct claims, count + 1);
    for (symbol_index s = 0; s < count; s++) {
        uint32_t num_known = l->names.entries.count;
        l->name_of[s] = ph_intern(&l->names, l->module->symbols.at[s].name);
        struct claims *claims = &l->claims[l->name_of[s]];
        if (l->name_of[s] == num_known)
            *claims = (struct claims){.local = NONE, .shared = NONE};
        if (l->module->symbols.at[s].definition != NONE)
            claims->num_definitions++;
        else if (s < l->first_of_runtime)
            claims->is_used = true;
        else
            claims->is_used_by_runtime = true;
        if (is_local(l->module, s))
            claims->local = s;
    }
}

static bool library_has(const struct linker *l, uint32_t name, struct arena *scratch)
{
    if (name <= l->name_of[NUM_KNOWN_SYMBOLS - 1])
        return true;
    struct string text = text_of(&l->names.entries.at[name]);
    char *terminated = memcpy(NEW_ZEROED(scratch, char, text.length + 1), text.at, text.length);
    return l->library->resolve && l->library->resolve(l->library->user, terminated);
}

static bool has_sole_local(const struct claims *claims)
{
    return claims->num_definitions == 1 && claims->local != NONE;
}

static void set_apart(struct linker *l, struct symbol *symbol)
{
    struct string fresh = fresh_name(l->module, &l->names, symbol->name, &l->num_renamed);
    symbol->suffix_length = (uint8_t)(fresh.length - symbol->name.length);
    symbol->name = fresh;
}

/* The symbol that `s` becomes. */
static symbol_index merge_symbol(struct linker *l, symbol_index s)
{
    struct claims *claims = &l->claims[l->name_of[s]];
    bool is_contested =
        claims->num_definitions > 1 || claims->is_used_by_runtime || claims->means_library;
    if (is_contested && is_local(l->module, s)) {
        set_apart(l, &l->module->symbols.at[s]);
        return s;
    }
    /* A runtime does not change what the other files mean. */
    bool is_displaced =
        claims->is_used_by_runtime && has_sole_local(claims) && !claims->means_library;
    if (is_displaced && s < l->first_of_runtime)
        return claims->local;
    return claims->shared = MIN(claims->shared, s);
}

static const symbol_index *merge_symbols(struct linker *l, struct arena *scratch)
{
    gather_claims(l, scratch);
    for (uint32_t name = 1; l->library && name < l->names.entries.count; name++) {
        struct claims *claims = &l->claims[name];
        claims->means_library =
            claims->is_used && has_sole_local(claims) && library_has(l, name, scratch);
    }
    symbol_index *merged = NEW(scratch, symbol_index, l->module->symbols.count);
    for (symbol_index s = 0; s < l->module->symbols.count; s++)
        merged[s] = merge_symbol(l, s);
    return merged;
}

/* The module made these arrays, which are constant only to the rest of the compiler. */
static void rename_symbols(struct definition *definition, const symbol_index *merged)
{
    definition->symbol = merged[definition->symbol];
    struct reference *references = (struct reference *)definition->references;
    for (uint32_t i = 0; i < definition->num_references; i++)
        references[i].symbol = merged[references[i].symbol];
    struct item *items = (struct item *)definition->items;
    for (uint32_t i = 0; i < definition->num_items; i++)
        if (items[i].kind == ITEM_ADDRESS)
            items[i].symbol = merged[items[i].symbol];
    symbol_index *blocks = (symbol_index *)definition->blocks;
    for (uint32_t i = 0; i < definition->num_blocks; i++)
        blocks[i] = merged[blocks[i]];
}

/* Returns which definitions give way to another. They are only checked for errors. */
static const bool *merge_attributes(struct module *module, const symbol_index *merged,
                                    struct arena *scratch)
{
    bool *gives_way = NEW_ZEROED(scratch, bool, module->definitions.count);
    for (symbol_index s = 0; s < module->symbols.count; s++) {
        if (merged[s] == s)
            continue;
        definition_index d =
            ph_merge_attributes(&module->symbols.at[merged[s]], &module->symbols.at[s]);
        if (d == NONE)
            continue;
        gives_way[d] = true;
        if (module->definitions.at[d].is_function)
            check_body(module, d, scratch);
    }
    return gives_way;
}

void ph_link_files(struct module *module, symbol_index first_of_runtime,
                   const phial_resolver *library, struct arena *scratch)
{
    struct linker l = {.module = module, .first_of_runtime = first_of_runtime, .library = library};
    const symbol_index *merged = merge_symbols(&l, scratch);
    const bool *gives_way = merge_attributes(module, merged, scratch);
    for (symbol_index s = 0; s < module->symbols.count; s++)
        module->symbols.at[s].definition = NONE;
    if (module->debug)
        ph_rename_debug_data(module, merged);

    /* Each is defined again, in its own place or an earlier one. */
    uint32_t count = module->definitions.count;
    module->definitions.count = 0;
    for (definition_index d = 0; d < count; d++) {
        struct definition definition = module->definitions.at[d];
        rename_symbols(&definition, merged);
        if (!gives_way[d])
            ph_define(module, &definition);
    }
}
