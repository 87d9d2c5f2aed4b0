/* The top level of a file: linkage, and which kind of definition comes next. */
#include "il/attributes.h"
#include "il/debug.h"
#include "ir/front/link.h"

/* ---- Definitions ---------------------------------------------------------------------------- */

static void read_debug_file(struct reader *reader)
{
    struct string path = ph_read_text(reader, "a path");
    uint32_t number = ph_intern(&reader->debug_files, path);
    if (number > reader->module->debug_files.count)
        ph_add_debug_file(reader->module, path);
    reader->debug_file = number - 1;
}

static void read_section(struct reader *reader, struct definition *definition, source_place place)
{
    if (definition->section.at)
        FAIL_AT(&reader->lexer, place, "a definition can have only one section");
    definition->section = ph_read_text(reader, "a section's name");
    if (definition->section.length == 0)
        FAIL_AT(&reader->lexer, place, "a section's name cannot be empty");
    if (ph_next_token(reader) == '"')
        definition->section_flags = ph_read_text(reader, "a section's flags");
}

/* Returns whether there was any. */
static bool read_linkage(struct reader *reader, struct definition *definition,
                         struct attributes *attributes)
{
    for (bool any = false;; any = true) {
        ph_next_token(reader);
        source_place place = place_of(&reader->lexer, reader->at);
        if (ph_accept_word(reader, STRING("export")))
            definition->exported = true;
        else if (ph_accept_word(reader, STRING("thread")))
            definition->thread = true;
        else if (ph_accept_word(reader, STRING("common")))
            definition->common = true;
        else if (ph_accept_word(reader, STRING("section")))
            read_section(reader, definition, place);
        else if (!ph_read_attribute(reader, attributes))
            return any;
    }
}

static void read_defined_name(struct reader *reader, struct definition *definition)
{
    ph_next_token(reader);
    definition->place = place_of(&reader->lexer, reader->at);
    definition->symbol = ph_read_symbol(reader);
}

/* As in `(w, l)`. */
static struct result_list read_results(struct reader *reader)
{
    VEC(uint8_t) types = {0};
    do {
        reader->at++;
        ph_next_token(reader);
        struct string word = ph_word_at(&reader->lexer, reader->at);
        struct passing passing;
        if (!ph_scalar_passing(word, &passing) || passing.kind != PASS_VALUE)
            ph_expected(&reader->lexer, reader->at, "w, l, s or d");
        VEC_PUSH(reader->arena, types, passing.type);
        reader->at = end_of(word);
    } while (ph_next_token(reader) == ',');
    ph_expect_char(reader, ')');
    return (struct result_list){types.at, types.count};
}

static void read_function(struct reader *reader, struct definition *definition)
{
    struct passing result = {.type = TYPE_VOID};
    struct result_list results = {0};
    char c = ph_next_token(reader);
    if (c == '(') {
        results = read_results(reader);
    } else if (c == ':') {
        result = (struct passing){.kind = PASS_AGGREGATE, .type = TYPE_L};
        result.aggregate = ph_read_type_name(reader);
    } else if (c != '$') {
        struct string word = ph_word_at(&reader->lexer, reader->at);
        if (!ph_scalar_passing(word, &result))
            ph_expected(&reader->lexer, reader->at, "a return type or the function's name");
        reader->at = end_of(word);
    }
    read_defined_name(reader, definition);
    if (has_linkage_of_data(definition))
        FAIL_AT(&reader->lexer, definition->place, "only data can have %s linkage",
                definition->thread ? "thread" : "common");
    ph_skim_function(reader, definition, result)->results = results;
}

static void read_declaration(struct reader *reader, struct definition *said,
                             struct attributes attributes)
{
    read_defined_name(reader, said);
    if (said->exported || has_linkage_of_data(said) || said->section.at)
        FAIL_AT(&reader->lexer, said->place, "a declaration can have attributes, but no linkage");
    if (peek(&reader->lexer, reader->at) != '@')
        ph_apply_attributes(reader, attributes, said->symbol, said->place);
    else if (attributes.flags | attributes.promises)
        FAIL_AT(&reader->lexer, said->place, "a block cannot have attributes");
    else
        ph_read_block_address(reader, said->symbol);
}

static void read_definition(struct reader *reader)
{
    struct definition definition = {0};
    struct attributes attributes = {0};
    bool has_linkage = read_linkage(reader, &definition, &attributes);
    if (ph_accept_word(reader, STRING("function"))) {
        read_function(reader, &definition);
    } else if (ph_accept_word(reader, STRING("data"))) {
        read_defined_name(reader, &definition);
        ph_read_data(reader, &definition);
    } else if (ph_accept_word(reader, STRING("declare"))) {
        read_declaration(reader, &definition, attributes);
        return;
    } else {
        if (has_linkage)
            ph_expected(&reader->lexer, reader->at, "'function' or 'data'");
        if (ph_accept_word(reader, STRING("type")))
            ph_read_type(reader);
        else if (ph_accept_word(reader, STRING("dbgfile")))
            read_debug_file(reader);
        else if (ph_accept_word(reader, STRING("built")))
            reader->is_built = true;
        else if (!ph_read_debug_definition(reader))
            ph_expected(&reader->lexer, reader->at, "'function', 'data' or 'type'");
        return;
    }
    ph_define(reader->module, &definition);
    if (UNLIKELY(attributes.flags | attributes.promises))
        ph_apply_attributes(reader, attributes, definition.symbol, definition.place);
}

/* ---- Modules -------------------------------------------------------------------------------- */

static void name_known_symbols(struct reader *reader)
{
    for (symbol_index s = 0; s < NUM_KNOWN_SYMBOLS; s++) {
        uint32_t number = ph_intern(&reader->symbols, reader->module->symbols.at[s].name);
        reader->symbols.entries.at[number].value = s + 1;
    }
}

/* Among several files the known symbols belong to none, so that no local name claims one. */
static void read_file(struct reader *reader, struct source source, bool is_alone)
{
    struct lexer *lexer = &reader->lexer;
    struct module *module = reader->module;
    lexer->start = reader->at = source.text.at;
    lexer->end = end_of(source.text);
    reader->is_built = false;
    ph_names_init(&reader->symbols, lexer->scratch, MIN(source.text.length / 512, 1 << 12));
    ph_names_init(&reader->types, lexer->scratch, 0);
    reader->debug_types = (struct names){0};
    VEC_PUSH(reader->arena, module->sources, source);
    if (is_alone)
        name_known_symbols(reader);
    while (ph_next_token(reader), reader->at != lexer->end) {
        /* A file that was joined on may bring its byte order mark. */
        uint32_t mark = mark_length(reader->at, (size_t)(lexer->end - reader->at));
        reader->at += mark;
        if (!mark)
            read_definition(reader);
    }
    ph_define_blocks(reader);
    lexer->place += source.text.length + 1;
}

void ph_read_module(struct module *module, const struct source *sources, uint32_t num_sources,
                    const struct surroundings *around, struct arena *arena, struct arena *scratch)
{
    ph_module_init(module, &ph_il_front_end, arena);
    ph_read_into(module, sources, num_sources, around, scratch);
}

void ph_read_into(struct module *module, const struct source *sources, uint32_t num_sources,
                  const struct surroundings *around, struct arena *scratch)
{
    struct arena *arena = module->arena;
    const struct source *runtime = around->runtime;
    source_place start = module->sources.count ? module->sources.at[0].text.length + 1 : 0;
    uint64_t total = start + (runtime ? runtime->text.length : 0);
    for (uint32_t i = 0; i < num_sources; i++)
        total += sources[i].text.length + 1;
    if (total > INT32_MAX)
        ph_fail(arena->fault, PHIAL_ERR_INPUT, NONE,
                "the files together are larger than the limit of 2 GiB");

    struct arena_mark mark = arena_mark(scratch);
    struct reader reader = {
        .lexer.scratch = scratch, .module = module, .arena = arena, .data.scratch = scratch};
    struct mnemonic_index *mnemonics = NEW(arena, struct mnemonic_index, 1);
    ph_index_mnemonics(mnemonics);
    reader.mnemonics = mnemonics;
    reader.lexer.place = start;
    reader.debug_file = NONE;
    reader.adds_underscore = around->adds_underscore;
    ph_names_init(&reader.debug_files, scratch, 0);
    bool is_linked = num_sources > 1 || runtime;
    for (uint32_t i = 0; i < num_sources; i++)
        read_file(&reader, sources[i], !is_linked);
    symbol_index first_of_runtime = module->symbols.count;
    if (runtime)
        read_file(&reader, *runtime, false);
    if (is_linked)
        ph_link_files(module, first_of_runtime, around->library, scratch);
    ph_arena_release(scratch, mark);
}
