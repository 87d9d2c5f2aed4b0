/* What the allocator's tests share. */
#ifndef TESTS_REGALLOC_HARNESS_H
#define TESTS_REGALLOC_HARNESS_H

#include <phial/regalloc_text.h>

enum { NUM_ALLOCATORS = PHIAL_RA_USE_BEST + 1 };

const char *allocator_name(phial_ra_allocator allocator);

/* The seeds [first, end): PHIAL_TEST_RUNS of them from PHIAL_TEST_SEED, where those are set. */
struct seeds {
    uint64_t first, end;
};

struct seeds test_seeds(uint64_t default_runs);

/* A whole file of the text format, for the caller to free; or NULL if it cannot be written. */
char *dump_to_text(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                   const phial_ra_names *names);

/* Prints to stderr the last error of `ra`, and then the function as text. */
void report_failure(phial_ra *ra, uint64_t seed, const phial_ra_func *func,
                    const phial_ra_result *result);

#endif
