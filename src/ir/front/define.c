#include "ir/front/define.h"

#include "ir/front/attributes.h"
#include "ir/names.h"

enum { USUAL_DATA_ALIGN = 8 };

static bool returns_twice(struct string name)
{
    static const char routines[][20] = {
        "setjmp",     "sigsetjmp",   "qsetjmp",  "savectx",          "vfork",
        "getcontext", "swapcontext", "setjmpex", "intrinsic_setjmp", "intrinsic_setjmpex"};
    /* Hare's is in a module. */
    if (string_equal(name, STRING("rt.setjmp")))
        return true;
    for (int i = 0; i < 2 && name.length > 1 && name.at[0] == '_'; i++)
        name = (struct string){name.at + 1, name.length - 1};
    if (name.length >= sizeof routines[0])
        return false;
    for (size_t i = 0; i < COUNT_OF(routines); i++)
        if (routines[i][0] == name.at[0] && routines[i][name.length] == '\0' &&
            memcmp(routines[i], name.at, name.length) == 0)
            return true;
    return false;
}

symbol_index ph_add_symbol(struct module *module, struct string name, bool quoted)
{
    VEC_PUSH(module->arena, module->symbols,
             (struct symbol){name, NONE, quoted, .returns_twice = returns_twice(name)});
    return module->symbols.count - 1;
}

bool ph_needs_quotes(struct string name)
{
    for (uint32_t i = 0; i < name.length; i++) {
        char c = name.at[i], lower = (char)(c | 0x20);
        bool may_start = (lower >= 'a' && lower <= 'z') || c == '.' || c == '_';
        bool may_follow = (c >= '0' && c <= '9') || c == '$';
        if (!may_start && !(may_follow && i > 0))
            return true;
    }
    return false;
}

void ph_module_init(struct module *module, const struct front_end *front_end, struct arena *arena)
{
    static const struct symbol known[NUM_KNOWN_SYMBOLS] = {
        [SYMBOL_MEMCPY] = {.name = STATIC_STRING("memcpy"), .definition = NONE},
        [SYMBOL_MEMMOVE] = {.name = STATIC_STRING("memmove"), .definition = NONE},
        [SYMBOL_MEMSET] = {.name = STATIC_STRING("memset"), .definition = NONE}};
    *module = (struct module){.arena = arena, .front_end = front_end};
    VEC_START(arena, module->symbols, 2 * NUM_KNOWN_SYMBOLS);
    memcpy(module->symbols.at, known, sizeof known);
    module->symbols.count = NUM_KNOWN_SYMBOLS;
}

file_index ph_add_debug_file(struct module *module, struct string path)
{
    VEC_PUSH(module->arena, module->debug_files, path);
    return module->debug_files.count - 1;
}

static void merge_common(const struct module *module, struct definition *first,
                         const struct definition *second)
{
    if (!first->common || !second->common || first->thread != second->thread)
        ph_fail(module->arena->fault, PHIAL_ERR_INPUT, second->place, "$%.*s is defined twice",
                NAME_ARGS(module->symbols.at[second->symbol].name));
    first->align = MAX(first->align, second->align);
    if (second->items[0].value > first->items[0].value)
        first->items = second->items;
}

/* Of a symbol that was given attributes before it was defined. */
static void check_attributes(struct module *module, const struct definition *definition)
{
    const char *problem = ph_add_attributes(module, definition->symbol, 0, 0);
    if (problem)
        ph_fail(module->arena->fault, PHIAL_ERR_INPUT, definition->place, "$%.*s %s",
                NAME_ARGS(module->symbols.at[definition->symbol].name), problem);
}

void ph_define(struct module *module, const struct definition *definition)
{
    struct symbol *symbol = &module->symbols.at[definition->symbol];
    definition_index *bound = &symbol->definition;
    /* Even if it fails, so that an earlier error in a function's body can be found. */
    VEC_PUSH(module->arena, module->definitions, *definition);
    if (*bound == NONE) {
        *bound = module->definitions.count - 1;
        if (UNLIKELY(symbol->attributes | symbol->promises))
            check_attributes(module, definition);
        return;
    }
    merge_common(module, &module->definitions.at[*bound], definition);
    module->definitions.count--;
}

void ph_offer_function(struct module *module, struct definition *definition, const void *recipe,
                       uint32_t size, const struct reference *references, uint32_t num_references)
{
    assert(!has_linkage_of_data(definition));
    definition->is_function = true;
    definition->align = 1;
    definition->recipe = recipe;
    definition->rough_size = size;
    definition->num_references = num_references;
    definition->references = NEW_COPY(module->arena, struct reference, references, num_references);
}

void ph_add_zeros(struct data_builder *data, uint64_t count)
{
    if (data->items.count == 0 || VEC_LAST(data->items).kind != ITEM_ZEROS)
        add_item(data, (struct item){.kind = ITEM_ZEROS});
    VEC_LAST(data->items).value += count;
    data->size += count;
}

void ph_offer_data(struct module *module, struct definition *definition, struct data_builder *data,
                   uint32_t align)
{
    /* So common data is always one run of zeros. */
    if (data->items.count == 0)
        ph_add_zeros(data, 0);
    definition->align = align ? align : USUAL_DATA_ALIGN;
    definition->num_items = data->items.count;
    definition->items = NEW_COPY(module->arena, struct item, data->items.at, data->items.count);
    data->items.count = 0;
    data->size = 0;
}
