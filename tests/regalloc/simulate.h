/* Runs allocated code on concrete contents, along random paths: a second opinion on the checker,
 * which works backwards and on symbols. */
#ifndef TESTS_REGALLOC_SIMULATE_H
#define TESTS_REGALLOC_SIMULATE_H

#include <phial/regalloc.h>

struct simulation {
    const phial_ra_func *func;
    const phial_ra_result *result; /* its locations must exist, and suit their classes */
    uint32_t num_paths;

    /* If asked for, each range must be true, and whatever no range covers is destroyed. */
    bool trust_ranges;
    const phial_ra_range *ranges;
    uint32_t num_ranges;
};

/* Whether every use read what the original function would have, on each of the paths. */
bool simulate(const struct simulation *simulation);

#endif
