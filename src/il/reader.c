/* The top level of a file: linkage, names, and which kind of definition comes next. */
#include "il/reader.h"

char ph_next_token(struct reader *reader)
{
    const char *at = reader->at;
    char c;
    while (c = peek(&reader->lexer, at), char_is(c, CHAR_BLANK | CHAR_LINE_END))
        at = c == '#' ? ph_skip_comment(&reader->lexer, at) : at + 1;
    reader->at = at;
    return c;
}

void ph_expect_char(struct reader *reader, char c)
{
    if (ph_next_token(reader) != c)
        ph_expected(&reader->lexer, reader->at, (char[]){'\'', c, '\'', '\0'});
    reader->at++;
}

bool ph_accept_word(struct reader *reader, struct string word)
{
    if (ph_next_token(reader) != word.at[0] ||
        !string_equal(ph_word_at(&reader->lexer, reader->at), word))
        return false;
    reader->at += word.length;
    return true;
}

uint64_t ph_read_count(struct reader *reader, const char *what, uint64_t limit)
{
    const struct lexer *lexer = &reader->lexer;
    ph_next_token(reader);
    uint32_t place = place_of(lexer, reader->at);
    uint64_t count;
    reader->at = scan_integer(lexer, reader->at, &count);
    if ((int64_t)count < 0)
        FAIL_AT(lexer, place, "%s cannot be negative", what);
    if (count > limit)
        FAIL_AT(lexer, place, "%s is above the limit of %llu", what, (unsigned long long)limit);
    return count;
}

uint32_t ph_read_alignment(struct reader *reader)
{
    if (!ph_accept_word(reader, STRING("align")))
        return 0;
    ph_next_token(reader);
    uint32_t place = place_of(&reader->lexer, reader->at);
    uint32_t align = (uint32_t)ph_read_count(reader, "the alignment", MAX_ALIGNMENT);
    if (!is_power_of_two(align))
        FAIL_AT(&reader->lexer, place, "the alignment %u is not a power of two", (unsigned)align);
    return align;
}

/* ---- Symbols -------------------------------------------------------------------------------- */

static bool returns_twice(struct string name)
{
    static const char routines[][12] = {"setjmp", "sigsetjmp",  "qsetjmp",    "savectx",
                                        "vfork",  "getcontext", "swapcontext"};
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

/* The symbol of this name in the current file, which is made if it is new. */
static uint32_t symbol_named(struct reader *reader, struct string name, bool quoted)
{
    uint32_t number = ph_intern(&reader->symbols, name);
    uint32_t *value = &reader->symbols.entries.at[number].value;
    if (*value == 0) {
        VEC_PUSH(reader->arena, reader->module->symbols,
                 (struct symbol){name, NONE, quoted, returns_twice(name), 0});
        *value = reader->module->symbols.count;
    }
    return *value - 1;
}

/* In a symbol's name, the assembler knows only the escapes \" and \\. */
static uint32_t read_quoted_symbol(struct reader *reader)
{
    uint32_t place = place_of(&reader->lexer, reader->at++);
    struct string raw = ph_quoted_at(&reader->lexer, reader->at);
    reader->at = end_of(raw) + 1;
    if (raw.length == 0)
        FAIL_AT(&reader->lexer, place, "a name cannot be empty");
    char *name = NEW(reader->arena, char, raw.length);
    uint32_t length = 0;
    bool plain = char_is(raw.at[0], CHAR_NAME_START);
    for (const char *at = raw.at; at != end_of(raw); at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            FAIL_AT(&reader->lexer, place_of(&reader->lexer, at),
                    "a name cannot hold a line end or another control character");
        at += *at == '\\' && (at[1] == '\\' || at[1] == '"');
        plain &= char_is(*at, CHAR_NAME);
        name[length++] = *at;
    }
    return symbol_named(reader, (struct string){name, length}, !plain);
}

uint32_t ph_read_symbol(struct reader *reader)
{
    if (ph_next_token(reader) != '$')
        ph_expected(&reader->lexer, reader->at, "a global name");
    if (peek(&reader->lexer, reader->at + 1) == '"')
        return read_quoted_symbol(reader);
    struct string name = ph_name_at(&reader->lexer, reader->at);
    reader->at = end_of(name);
    return symbol_named(reader, name, false);
}

/* ---- Definitions ---------------------------------------------------------------------------- */

/* Reads and decodes a string that will end in a zero byte. */
static struct string read_text(struct reader *reader, const char *what)
{
    ph_next_token(reader);
    uint32_t place = place_of(&reader->lexer, reader->at);
    struct string raw = ph_quoted_at(&reader->lexer, reader->at);
    reader->at = end_of(raw) + 1;
    struct string text = ph_decode_string(reader->arena, raw);
    if (memchr(text.at, '\0', text.length))
        FAIL_AT(&reader->lexer, place, "%s cannot hold a zero byte", what);
    return text;
}

static void read_debug_file(struct reader *reader)
{
    struct string path = read_text(reader, "a path");
    uint32_t number = ph_intern(&reader->debug_files, path);
    if (number > reader->module->debug_files.count)
        VEC_PUSH(reader->arena, reader->module->debug_files, path);
    reader->debug_file = number - 1;
}

static void read_section(struct reader *reader, struct definition *definition, uint32_t place)
{
    if (definition->section.at)
        FAIL_AT(&reader->lexer, place, "a definition can have only one section");
    definition->section = read_text(reader, "a section's name");
    if (definition->section.length == 0)
        FAIL_AT(&reader->lexer, place, "a section's name cannot be empty");
    if (ph_next_token(reader) == '"')
        definition->section_flags = read_text(reader, "a section's flags");
}

/* Returns whether there was any. */
static bool read_linkage(struct reader *reader, struct definition *definition)
{
    for (bool any = false;; any = true) {
        ph_next_token(reader);
        uint32_t place = place_of(&reader->lexer, reader->at);
        if (ph_accept_word(reader, STRING("export")))
            definition->exported = true;
        else if (ph_accept_word(reader, STRING("thread")))
            definition->thread = true;
        else if (ph_accept_word(reader, STRING("common")))
            definition->common = true;
        else if (ph_accept_word(reader, STRING("section")))
            read_section(reader, definition, place);
        else
            return any;
    }
}

static void read_defined_name(struct reader *reader, struct definition *definition)
{
    ph_next_token(reader);
    definition->place = place_of(&reader->lexer, reader->at);
    definition->symbol = ph_read_symbol(reader);
}

static void read_function(struct reader *reader, struct definition *definition)
{
    struct passing result = {.type = TYPE_VOID};
    char c = ph_next_token(reader);
    if (c == ':') {
        result = (struct passing){.kind = PASS_AGGREGATE, .type = TYPE_L};
        result.aggregate = ph_read_type_name(reader);
    } else if (c != '$') {
        struct string word = ph_word_at(&reader->lexer, reader->at);
        if (!ph_scalar_passing(word, &result))
            ph_expected(&reader->lexer, reader->at, "a return type or the function's name");
        reader->at = end_of(word);
    }
    read_defined_name(reader, definition);
    if (definition->thread || definition->common)
        FAIL_AT(&reader->lexer, definition->place, "only data can have %s linkage",
                definition->thread ? "thread" : "common");
    definition->is_function = true;
    definition->align = 1;
    ph_skim_function(reader, definition, result);
}

static void read_definition(struct reader *reader)
{
    struct definition definition = {0};
    bool has_linkage = read_linkage(reader, &definition);
    if (ph_accept_word(reader, STRING("function"))) {
        read_function(reader, &definition);
    } else if (ph_accept_word(reader, STRING("data"))) {
        read_defined_name(reader, &definition);
        ph_read_data(reader, &definition);
    } else {
        if (has_linkage)
            ph_expected(&reader->lexer, reader->at, "'function' or 'data'");
        if (ph_accept_word(reader, STRING("type")))
            ph_read_type(reader);
        else if (ph_accept_word(reader, STRING("dbgfile")))
            read_debug_file(reader);
        else
            ph_expected(&reader->lexer, reader->at, "'function', 'data' or 'type'");
        return;
    }
    struct module *module = reader->module;
    VEC_PUSH(reader->arena, module->definitions, definition);
    if (!ph_bind_symbol(module, definition.symbol, module->definitions.count - 1))
        module->definitions.count--;
}

/* ---- Modules -------------------------------------------------------------------------------- */

static void add_known_symbols(struct reader *reader)
{
    symbol_named(reader, STRING("memcpy"), false);
    symbol_named(reader, STRING("memmove"), false);
    symbol_named(reader, STRING("memset"), false);
    assert(reader->module->symbols.count == NUM_KNOWN_SYMBOLS);
}

static void read_file(struct reader *reader, struct source source)
{
    struct lexer *lexer = &reader->lexer;
    struct module *module = reader->module;
    lexer->start = reader->at = source.text.at;
    lexer->end = end_of(source.text);
    ph_names_init(&reader->symbols, lexer->scratch, MIN(source.text.length / 512, 1 << 12));
    ph_names_init(&reader->types, lexer->scratch, 0);
    VEC_PUSH(reader->arena, module->sources, source);
    if (module->symbols.count == 0)
        add_known_symbols(reader);
    while (ph_next_token(reader), reader->at != lexer->end) {
        /* A file that was joined on may bring its byte order mark. */
        uint32_t mark = mark_length(reader->at, (size_t)(lexer->end - reader->at));
        reader->at += mark;
        if (!mark)
            read_definition(reader);
    }
    lexer->place += source.text.length + 1;
}

void ph_read_surrounded(struct module *module, const struct source *sources, uint32_t num_sources,
                        const struct surroundings *around, struct arena *arena,
                        struct arena *scratch)
{
    const struct source *runtime = around->runtime;
    *module = (struct module){.arena = arena};
    uint64_t total = runtime ? runtime->text.length : 0;
    for (uint32_t i = 0; i < num_sources; i++)
        total += sources[i].text.length + 1;
    if (total > INT32_MAX)
        ph_fail(arena->fault, PHIAL_ERR_INPUT, NONE,
                "the files together are larger than the limit of 2 GiB");

    struct arena_mark mark = arena_mark(scratch);
    struct reader reader = {.lexer.scratch = scratch, .module = module, .arena = arena};
    struct mnemonic_index *mnemonics = NEW(arena, struct mnemonic_index, 1);
    ph_index_mnemonics(mnemonics);
    reader.mnemonics = mnemonics;
    reader.debug_file = NONE;
    ph_names_init(&reader.debug_files, scratch, 0);
    /* Among several files the known symbols belong to none, so that no local name claims one. */
    bool is_linked = num_sources > 1 || runtime;
    if (is_linked) {
        ph_names_init(&reader.symbols, scratch, 0);
        add_known_symbols(&reader);
    }
    for (uint32_t i = 0; i < num_sources; i++)
        read_file(&reader, sources[i]);
    uint32_t first_of_runtime = module->symbols.count;
    if (runtime)
        read_file(&reader, *runtime);
    if (is_linked)
        ph_link_files(module, first_of_runtime, around->library, scratch);
    ph_arena_release(scratch, mark);
}

void ph_read_module(struct module *module, const struct source *sources, uint32_t num_sources,
                    struct arena *arena, struct arena *scratch)
{
    ph_read_surrounded(module, sources, num_sources, &(struct surroundings){0}, arena, scratch);
}
