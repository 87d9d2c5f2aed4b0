/* A built module, as the compiler sees it. A function's recipe is its saved body. */
#include "build/built.h"

#include "build/builder.h"
#include "il/parse.h"

/* Whether the place is the builder's, and not in a file of text that was read after it. */
static bool is_built(const struct module *module, source_place place)
{
    return place < ((const phial_builder *)module->front_end)->origins.count;
}

static void open_body(struct func *f, const struct module *module,
                      const struct definition *definition, struct arena *arena,
                      struct arena *scratch)
{
    if (!is_built(module, definition->place)) {
        ph_il_front_end.build_body(f, module, definition, arena, scratch);
        return;
    }
    ph_func_open(f, definition->recipe, arena);
    f->module = module;
    /* A callee may have been given the attribute since. */
    if (UNLIKELY(module->attributes & ATTRIBUTE_RETURNS_TWICE))
        for (uint32_t i = 0; i < definition->num_references; i++)
            f->returns_twice |= module->symbols.at[definition->references[i].symbol].returns_twice;
}

/* Each was checked as it was built, and the only text is the compiler's own. */
static void check_nothing(const struct module *module, const struct definition *definition,
                          struct arena *scratch)
{
    (void)module;
    (void)definition;
    (void)scratch;
}

static struct string label_at(const struct module *module, source_place place)
{
    return is_built(module, place) ? STRING("") : ph_il_front_end.label_at(module, place);
}

static struct string variable_at(const struct module *module, source_place place)
{
    if (!is_built(module, place))
        return ph_il_front_end.variable_at(module, place);
    const char *name = ((const phial_builder *)module->front_end)->origins.at[place].variable;
    return name ? string_of(name) : STRING("");
}

const struct front_end ph_built_front_end = {.build_body = open_body,
                                             .check_body = check_nothing,
                                             .label_at = label_at,
                                             .variable_at = variable_at};

static struct string defined_name(const phial_builder *b, definition_index definition)
{
    return b->module.symbols.at[b->module.definitions.at[definition].symbol].name;
}

void ph_require_whole(const phial_builder *b, struct fault *fault)
{
    phial_status status = phial_builder_status(b);
    if (status == PHIAL_ERR_MEMORY)
        ph_fail(fault, status, NONE, "out of memory");
    if (status != PHIAL_OK) {
        char message[sizeof b->error];
        ph_word_mistake(b, message, sizeof message);
        ph_fail(fault, status, NONE, "%s", message);
    }
    if (b->open.stamp)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "phial_end_function() was not called for $%.*s",
                NAME_ARGS(defined_name(b, b->open.definition)));
    if (b->datum != NONE)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "phial_end_data() was not called for $%.*s",
                NAME_ARGS(defined_name(b, b->datum)));
}

uint32_t ph_module_stamp(const phial_builder *b)
{
    return b->stamp;
}

void ph_copy_built(struct module *module, const phial_builder *b, struct arena *arena)
{
    ph_require_whole(b, arena->fault);
    *module = b->module;
    module->arena = arena;

    /* Linking changes these two. The others are only added to, which will now move them. */
    module->symbols.at = NEW_COPY(arena, struct symbol, module->symbols.at, module->symbols.count);
    module->definitions.at =
        NEW_COPY(arena, struct definition, module->definitions.at, module->definitions.count);
    module->symbols.capacity = module->symbols.count;
    module->definitions.capacity = module->definitions.count;
    module->aggregates.capacity = module->aggregates.count;
    module->debug_files.capacity = module->debug_files.count;

    /* A blank file, with a byte for each place. */
    struct string blank = {NEW_ZEROED(arena, char, b->origins.count), b->origins.count};
    VEC_START(arena, module->sources, 1);
    module->sources.at[module->sources.count++] = (struct source){"phial", blank};
}
