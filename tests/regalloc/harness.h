/* What the allocator's tests share. */
#ifndef TESTS_REGALLOC_HARNESS_H
#define TESTS_REGALLOC_HARNESS_H

#include <phial/regalloc_text.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { NUM_ALLOCATORS = PHIAL_RA_USE_LOCAL + 1 };

const char *allocator_name(phial_ra_allocator allocator);

/* The seeds [first, end): PHIAL_TEST_RUNS of them from PHIAL_TEST_SEED, where those are set. */
struct seeds {
    uint64_t first, end;
};

struct seeds test_seeds(uint64_t default_runs);

/* For a group of tests whose state is a phial_ra. */
int make_context(void **state);
int free_context(void **state);

/* malloc and free, adding to `*total` the size of all that is asked for. */
phial_memory counting_memory(size_t *total);

/* A whole file of the text format, for the caller to free; or NULL if it cannot be written. */
char *dump_to_text(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                   const phial_ra_names *names);

/* The first function of a text. A syntax error fails the test. */
struct sample {
    phial_ra_reader *reader;
    const phial_ra_parsed *parsed;
    char *text;
};

/* The text is `machine` and then `body`, after the version line and around "function". */
struct sample sample_open(const char *machine, const char *body);
void sample_close(struct sample *sample);

/* Fails the test unless `text` contains `part`. */
void assert_contains(const char *text, const char *part);

/* Prints to stderr the last error of `ra`, and then the function as text. */
void report_failure(phial_ra *ra, uint64_t seed, const phial_ra_func *func,
                    const phial_ra_result *result);

#endif
