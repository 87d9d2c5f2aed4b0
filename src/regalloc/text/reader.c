/* Reads a file of the text format, one function at a time, and words its errors. */
#include "regalloc/text/reader.h"

phial_ra_reader *phial_ra_reader_new(const char *file_name, const char *text, size_t size,
                                     const phial_memory *memory)
{
    phial_memory hooks = ph_memory_or_default(memory);
    phial_ra_reader *reader = hooks.allocate(hooks.user, sizeof *reader);
    if (!reader)
        return NULL;
    *reader = (phial_ra_reader){.source = {file_name ? file_name : "<text>", STRING("")},
                                .bytes = size ? text : "",
                                .size = size,
                                .function_place = NONE};
    ph_arena_init(&reader->lasting, &hooks, &reader->fault);
    reader->lookups = reader->function = reader->messages = reader->lasting;
    return reader;
}

void phial_ra_reader_free(phial_ra_reader *reader)
{
    if (!reader)
        return;
    ph_arena_free(&reader->lasting);
    ph_arena_free(&reader->lookups);
    ph_arena_free(&reader->function);
    ph_arena_free(&reader->messages);
    reader->lasting.memory.release(reader->lasting.memory.user, reader, sizeof *reader);
}

static void reader_read_version(phial_ra_reader *reader)
{
    uint32_t place = reader->token.place, version = ph_text_read_number(reader, NONE);
    if (version < 1 || version > TEXT_VERSION)
        TEXT_FAIL(reader, place,
                  "this is version %u of the format, and phial %s reads up to version %d", version,
                  PHIAL_VERSION, TEXT_VERSION);
    ph_text_end_line(reader);
    reader->words = ph_text_keywords(version);
    reader->versioned = true;
}

/* `resume` moves only past whole parts, so a read that fails can be tried again. */
static void reader_read_next(void *argument)
{
    phial_ra_reader *reader = argument;
    ph_arena_reset(&reader->function);
    ph_arena_reset(&reader->messages);
    reader->parsed = (phial_ra_parsed){0};
    if (!reader->opened)
        reader->source =
            ph_source_open(&reader->fault, reader->source.name, reader->bytes, reader->size);
    reader->opened = true;
    reader->cursor = reader->resume;
    ph_text_advance(reader);
    text_accept(reader, TEXT_NEWLINE);

    while (!reader->parsed.func.machine && !(reader->versioned && reader->token.kind == TEXT_END)) {
        reader->function_place = reader->token.place;
        if (text_accept_word(reader, TEXT_MAGIC))
            reader_read_version(reader);
        else if (!reader->versioned)
            ph_text_expected(reader, "'" TEXT_MAGIC " 1' as the first line");
        else if (text_accept_word(reader, "machine"))
            ph_text_read_machine(reader);
        else if (reader->machine && text_accept_word(reader, "function"))
            ph_text_read_function(reader);
        else
            ph_text_expected(reader, reader->machine ? "'function' or 'machine'" : "'machine'");
        reader->resume = reader->token.place;
    }
}

phial_status phial_ra_read(phial_ra_reader *reader, const phial_ra_parsed **parsed)
{
    phial_status status = ph_attempt(&reader->fault, reader_read_next, reader);
    *parsed = status == PHIAL_OK && reader->parsed.func.machine ? &reader->parsed : NULL;
    return status;
}

/* ---- Messages ------------------------------------------------------------------------------- */

struct reader_message {
    phial_ra_reader *reader;
    uint32_t place;
    const char *cause;
    bool numbered; /* it calls values and blocks by their numbers */
    struct buffer text;
};

/* The name of the value or block that `*cause` starts with, which is then skipped; or NULL. */
static const char *reader_take_name(const phial_ra_parsed *parsed, const char **cause)
{
    char sigil = **cause;
    if (sigil != '%' && sigil != '@')
        return NULL;
    struct string digits = {*cause + 1, (uint32_t)strspn(*cause + 1, "0123456789")};
    uint32_t index = text_number(digits);
    if (index >= (sigil == '%' ? parsed->func.num_values : parsed->func.num_blocks))
        return NULL;
    const char *name = (sigil == '%' ? parsed->names.values : parsed->names.blocks)[index];
    if (name)
        *cause += digits.length;
    return name;
}

static void reader_word_message(void *argument)
{
    struct reader_message *message = argument;
    phial_ra_reader *reader = message->reader;
    struct buffer cause = {.arena = &reader->messages};
    for (const char *c = message->cause; *c; c++) {
        put_char(&cause, *c);
        const char *name = message->numbered ? reader_take_name(&reader->parsed, &c) : NULL;
        if (name)
            ph_text_put_name(&cause, text_of(name), false);
    }
    put_char(&cause, '\0');
    ph_source_report(&message->text, &reader->source, message->place, "error", cause.start);
    put_char(&message->text, '\0');
}

/* Under a fault of its own, which leaves the reader's as it is. */
static const char *reader_report(struct reader_message message)
{
    struct fault fault = {0};
    struct arena *arena = message.text.arena = &message.reader->messages;
    ph_arena_reset(arena);
    arena->fault = &fault;
    phial_status status = ph_attempt(&fault, reader_word_message, &message);
    arena->fault = &message.reader->fault;
    return status == PHIAL_OK ? message.text.start : "error: out of memory\n";
}

const char *phial_ra_reader_error(phial_ra_reader *reader)
{
    return reader_report((struct reader_message){
        .reader = reader, .place = reader->fault.place, .cause = reader->fault.message});
}

const char *phial_ra_reader_locate(phial_ra_reader *reader, const phial_ra *ra)
{
    uint32_t inst = phial_ra_error_inst(ra);
    return reader_report((struct reader_message){.reader = reader,
                                                 .place = inst < reader->parsed.func.num_insts
                                                              ? reader->inst_places[inst]
                                                              : reader->function_place,
                                                 .cause = phial_ra_error(ra),
                                                 .numbered = true});
}
