/* A libFuzzer target: the allocator's text format, through each allocator and the checker.
 *
 * Any input may be refused. A function that is accepted must be allocated rightly, and whatever is
 * written must be read again. regalloc.generate and phial-alloc print seeds. */
#include <phial/regalloc_text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct text {
    char bytes[1 << 20];
    size_t size;
};

static bool append(void *user, const void *bytes, size_t size)
{
    struct text *text = user;
    if (size > sizeof text->bytes - text->size)
        return false;
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    return true;
}

static void require(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "%s\n", message);
        abort();
    }
}

static void write_and_read(phial_ra *ra, const phial_ra_parsed *parsed,
                           const phial_ra_result *result)
{
    static struct text text;
    text.size = 0;
    phial_writer writer = {append, &text};
    if (phial_ra_dump(ra, &parsed->func, result, &parsed->names, &writer) != PHIAL_OK)
        return;
    phial_status verdict = phial_ra_check(ra, &parsed->func, result);
    phial_ra_reader *reader = phial_ra_reader_new("dump", text.bytes, text.size, NULL);
    const phial_ra_parsed *again;
    if (phial_ra_read(reader, &again) != PHIAL_OK)
        require(false, phial_ra_reader_error(reader));
    require(phial_ra_check(ra, &again->func, again->result) == verdict, "the verdict has changed");
    phial_ra_reader_free(reader);
}

static void try_function(phial_ra *ra, phial_ra_reader *reader, const phial_ra_parsed *parsed)
{
    const phial_ra_func *func = &parsed->func;
    const phial_ra_range *ranges;
    uint32_t num_ranges;
    phial_ra_stats stats;
    phial_ra_lowering lowering;
    if (phial_ra_ranges(ra, func, parsed->result, &ranges, &num_ranges) == PHIAL_OK)
        require(phial_ra_measure(ra, func, parsed->result, &stats) != PHIAL_ERR_MEMORY,
                "no memory");
    else
        phial_ra_reader_locate(reader, ra);
    write_and_read(ra, parsed, parsed->result);
    phial_ra_lower_phis(ra, func, &lowering);

    for (unsigned allocator = 0; allocator <= PHIAL_RA_USE_LOCAL; allocator++) {
        phial_ra_options options = {.allocator = (phial_ra_allocator)allocator};
        const phial_ra_result *result;
        if (phial_ra_run(ra, func, &options, &result) != PHIAL_OK)
            continue;
        if (phial_ra_check(ra, func, result) != PHIAL_OK)
            require(false, phial_ra_reader_locate(reader, ra));
        if (allocator == PHIAL_RA_USE_SCAN)
            write_and_read(ra, parsed, result);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    phial_ra *ra = phial_ra_new(NULL);
    phial_ra_reader *reader = phial_ra_reader_new("input", (const char *)data, size, NULL);
    const phial_ra_parsed *parsed;
    phial_status status;
    while ((status = phial_ra_read(reader, &parsed)) == PHIAL_OK && parsed)
        try_function(ra, reader, parsed);
    if (status != PHIAL_OK)
        phial_ra_reader_error(reader);
    phial_ra_reader_free(reader);
    phial_ra_free(ra);
    return 0;
}
