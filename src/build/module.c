/* Builders, and the symbols and places of their modules. */
#include "build/attributes.h"
#include "build/built.h"
#include "host/clock.h"

enum {
    DECLARED_FLAGS = PHIAL_THREAD | PHIAL_EXTERN | ATTRIBUTE_FLAGS,
    DEFINED_FLAGS = DECLARED_FLAGS | PHIAL_EXPORT | PHIAL_COMMON
};

/* ---- Builders ------------------------------------------------------------------------------- */

uint32_t ph_new_stamp(phial_builder *b)
{
    b->last_stamp = b->last_stamp == UINT32_MAX ? 1 : b->last_stamp + 1;
    return b->last_stamp;
}

static void start_module(phial_builder *b)
{
    ph_module_init(&b->module, &b->front_end, &b->arena);
    ph_names_init(&b->names, &b->arena, NUM_KNOWN_SYMBOLS);
    VEC_START(&b->arena, b->flags, 8);
    for (symbol_index s = 0; s < NUM_KNOWN_SYMBOLS; s++) {
        ph_intern(&b->names, b->module.symbols.at[s].name);
        b->flags.at[b->flags.count++] = 0;
    }
    VEC_START(&b->arena, b->origins, 4);
    memset(&b->compositions, 0, sizeof b->compositions);
    b->data = (struct data_builder){.scratch = &b->arena};
    b->files.entries.count = 0;
    b->num_strings = 0;
}

void phial_builder_reset(phial_builder *b)
{
    if (!b)
        return;
    b->fault.status = PHIAL_OK;
    b->stamp = ph_new_stamp(b);
    b->open.stamp = 0;
    b->body.at.point.block = b->place = b->file = b->datum = NONE;
    ph_arena_reset(&b->arena);
    ENTER(b);
    start_module(b);
}

phial_builder *phial_builder_new(const phial_memory *client_memory)
{
    phial_memory memory = ph_memory_or_default(client_memory);
    phial_builder *b = memory.allocate(memory.user, sizeof *b);
    if (!b)
        return NULL;
    *b = (phial_builder){.front_end = ph_built_front_end, .fault.resume = &b->resume};
    /* So that no two builders are likely to share a stamp, even at one address. */
    b->last_stamp = hash_word((uintptr_t)b) ^ hash_word((uint64_t)(ph_monotonic_seconds() * 1e9));
    ph_arena_init(&b->arena, &memory, &b->fault);
    ph_arena_init(&b->work, &memory, &b->fault);
    phial_builder_reset(b);
    return b;
}

void phial_builder_free(phial_builder *b)
{
    if (!b)
        return;
    phial_memory memory = b->arena.memory;
    ph_arena_free(&b->arena);
    ph_arena_free(&b->work);
    memory.release(memory.user, b, sizeof *b);
}

/* ---- Symbols -------------------------------------------------------------------------------- */

static struct string read_text(phial_builder *b, const char *text, const char *what)
{
    if (!text)
        MISUSE(b, "%s is NULL", what);
    size_t length = strlen(text);
    if (length > MAX_SOURCE_SIZE)
        MISUSE(b, "%s is longer than the limit of 1 GiB", what);
    return (struct string){text, (uint32_t)length};
}

static struct string copy_text(phial_builder *b, struct string text)
{
    return (struct string){NEW_COPY(&b->arena, char, text.at, text.length + 1), text.length};
}

struct string ph_keep_text(phial_builder *b, const char *text, const char *what)
{
    return copy_text(b, read_text(b, text, what));
}

static symbol_index add_symbol(phial_builder *b, struct string name, unsigned flags)
{
    if (name.length == 0)
        MISUSE(b, "a name cannot be empty");
    bool quoted = ph_needs_quotes(name);
    for (uint32_t i = 0; quoted && i < name.length; i++)
        if ((unsigned char)name.at[i] < ' ' || name.at[i] == 0x7f)
            MISUSE(b, "a name cannot hold a control character");
    name = copy_text(b, name);
    ph_intern(&b->names, name);
    VEC_PUSH(&b->arena, b->flags, flags);
    return ph_add_symbol(&b->module, name, quoted);
}

static symbol_index declare(phial_builder *b, const char *text, unsigned flags, unsigned allowed)
{
    struct string name = read_text(b, text, "the name");
    if (flags & ~allowed)
        MISUSE(b, "the flags 0x%x mean nothing here", flags & ~allowed);
    uint32_t number = ph_find_name(&b->names, name);
    symbol_index symbol = number ? number - 1 : add_symbol(b, name, flags);
    if (flags & ~b->flags.at[symbol] & PHIAL_THREAD)
        MISUSE(b, "$%.*s was first mentioned without PHIAL_THREAD", NAME_ARGS(name));
    b->flags.at[symbol] |= flags;
    if (flags & ATTRIBUTE_FLAGS)
        ph_add_built_attributes(b, symbol, flags);
    return symbol;
}

symbol_index ph_declare_routine(phial_builder *b, const char *name)
{
    return declare(b, name, 0, 0);
}

phial_symbol phial_declare(phial_builder *b, const char *name, unsigned flags)
{
    ENTER_FOR(b, phial_symbol);
    return symbol_handle(b, declare(b, name, flags, DECLARED_FLAGS));
}

definition_index ph_begin_definition(phial_builder *b, const char *name, unsigned flags,
                                     bool is_function)
{
    symbol_index symbol = declare(b, name, flags, DEFINED_FLAGS);
    if (b->module.symbols.at[symbol].definition != NONE)
        MISUSE(b, "$%.*s is defined twice", NAME_ARGS(b->module.symbols.at[symbol].name));
    flags = b->flags.at[symbol];
    struct definition definition = {.symbol = symbol,
                                    .place = ph_add_origin(b, (struct origin){.symbol = symbol}),
                                    .is_function = is_function,
                                    .exported = flags & PHIAL_EXPORT,
                                    .thread = flags & PHIAL_THREAD,
                                    .common = flags & PHIAL_COMMON};
    ph_define(&b->module, &definition);
    return b->module.definitions.count - 1;
}

void phial_set_section(phial_builder *b, phial_symbol symbol, const char *name, const char *flags)
{
    ENTER(b);
    const struct symbol *named = &b->module.symbols.at[symbol_of(b, symbol)];
    if (named->definition == NONE)
        MISUSE(b, "$%.*s has no definition yet", NAME_ARGS(named->name));
    struct definition *definition = &b->module.definitions.at[named->definition];
    if (definition->section.at)
        MISUSE(b, "$%.*s has a section already", NAME_ARGS(named->name));
    definition->section = ph_keep_text(b, name, "the section's name");
    if (definition->section.length == 0)
        MISUSE(b, "a section's name cannot be empty");
    if (flags)
        definition->section_flags = ph_keep_text(b, flags, "the section's flags");
}

/* ---- Places --------------------------------------------------------------------------------- */

source_place ph_add_origin(phial_builder *b, struct origin origin)
{
    if (b->origins.count == MAX_SOURCE_SIZE)
        MISUSE(b, "the module has too many definitions, lines and variables");
    VEC_PUSH(&b->arena, b->origins, origin);
    return b->origins.count - 1;
}

void phial_set_file(phial_builder *b, const char *path)
{
    ENTER(b);
    struct string text = read_text(b, path, "the path");
    if (b->files.entries.count == 0)
        ph_names_init(&b->files, &b->arena, 0);
    uint32_t number = ph_find_name(&b->files, text);
    if (!number) {
        text = copy_text(b, text);
        number = ph_intern(&b->files, text);
        ph_add_debug_file(&b->module, text);
    }
    if (b->open.stamp && b->origins.at[b->place].line && number - 1 != b->file)
        MISUSE(b, "all of a function's lines must be in one file");
    b->file = number - 1;
}
