#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *allocator_name(phial_ra_allocator allocator)
{
    static const char *const names[NUM_ALLOCATORS] = {"scan", "color", "stack", "best", "local"};
    return names[allocator];
}

struct seeds test_seeds(uint64_t default_runs)
{
    const char *seed = getenv("PHIAL_TEST_SEED"), *runs = getenv("PHIAL_TEST_RUNS");
    uint64_t first = seed ? strtoull(seed, NULL, 10) : 0;
    return (struct seeds){first, first + (runs ? strtoull(runs, NULL, 10) : default_runs)};
}

int make_context(void **state)
{
    return (*state = phial_ra_new(NULL)) ? 0 : -1;
}

int free_context(void **state)
{
    phial_ra_free(*state);
    return 0;
}

static void *count_bytes(void *total, size_t size)
{
    *(size_t *)total += size;
    return malloc(size);
}

static void release(void *total, void *pointer, size_t size)
{
    (void)total;
    (void)size;
    free(pointer);
}

phial_memory counting_memory(size_t *total)
{
    return (phial_memory){count_bytes, release, total};
}

struct growing_text {
    char *at;
    size_t length;
};

static bool append(void *user, const void *bytes, size_t size)
{
    struct growing_text *text = user;
    char *grown = realloc(text->at, text->length + size + 1);
    if (!grown)
        return false;
    memcpy(grown + text->length, bytes, size);
    text->at = grown;
    text->length += size;
    text->at[text->length] = '\0';
    return true;
}

char *dump_to_text(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                   const phial_ra_names *names)
{
    struct growing_text text = {0};
    if (phial_ra_dump(ra, func, result, names, &(phial_writer){append, &text}) == PHIAL_OK)
        return text.at;
    free(text.at);
    return NULL;
}

struct sample sample_open(const char *machine, const char *body)
{
    struct growing_text text = {0};
    const char *const parts[] = {"phial-alloc 2\n", machine, "\nfunction\n", body};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_true(append(&text, parts[i], strlen(parts[i])));
    struct sample sample = {phial_ra_reader_new("sample", text.at, text.length, NULL), NULL,
                            text.at};
    if (phial_ra_read(sample.reader, &sample.parsed) != PHIAL_OK)
        fail_msg("%s", phial_ra_reader_error(sample.reader));
    return sample;
}

void sample_close(struct sample *sample)
{
    phial_ra_reader_free(sample->reader);
    free(sample->text);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text);
}

void report_failure(phial_ra *ra, uint64_t seed, const phial_ra_func *func,
                    const phial_ra_result *result)
{
    fprintf(stderr, "# seed %llu: %s\n", (unsigned long long)seed, phial_ra_error(ra));
    char *text = dump_to_text(ra, func, result, NULL);
    if (!text)
        text = dump_to_text(ra, func, NULL, NULL);
    fputs(text ? text : phial_ra_error(ra), stderr);
    free(text);
}
