/* Code in memory that runs under the collector of runtime.h. */
#ifndef TESTS_COLLECTOR_LOADED_H
#define TESTS_COLLECTOR_LOADED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <phial/jit.h>

#include "runtime.h"

enum { NUM_VARIANTS = 3 * (PHIAL_RA_USE_LOCAL + 1) };

/* Each allocator at each level, checked. */
static inline phial_options variant(unsigned index)
{
    unsigned level = index % 3;
    return (phial_options){.unoptimised = level == 0,
                           .aggressive = level == 2,
                           .allocator = (phial_ra_allocator)(index % NUM_VARIANTS / 3),
                           .check = true};
}

/* Has the collector walk the frames of `code`, and calls a function of one argument. */
static inline uint64_t run_collected(const phial_code *code, const char *name, uint64_t argument)
{
    gc_start(phial_find_loaded_map, phial_code_heap(code));
    return ((uint64_t(*)(uint64_t))phial_code_function(code, name))(argument);
}

static inline int open_context(void **state)
{
    return (*state = phial_new(NULL)) == NULL;
}

static inline int close_context(void **state)
{
    phial_free(*state);
    return 0;
}

/* Skips the test on a machine that cannot run it. */
static inline phial_code *load_text(phial_context *context, const char *il,
                                    const phial_options *options, phial_resolver resolver)
{
    if (!phial_host_target())
        skip();
    phial_code *code;
    if (phial_load(context, &(phial_source){"test", il, strlen(il)}, 1, options, &resolver, &code))
        fail_msg("%s", phial_error(context));
    return code;
}

/* The program gives `expected` while it counts, and again when it is compiled by those counts. */
static inline void check_profiled(phial_context *context, const char *il, phial_resolver resolver,
                                  const char *name, uint64_t argument, uint64_t expected)
{
    phial_options options = {.unoptimised = true, .check = true, .profile_generate = true};
    phial_code *code = load_text(context, il, &options, resolver);
    if (run_collected(code, name, argument) != expected)
        fail_msg("$%s is wrong with counters", name);
    phial_source profile;
    assert_int_equal(phial_get_profile(context, &code, 1, &profile), PHIAL_OK);
    phial_code_free(code);

    code = load_text(context, il, &(phial_options){.check = true, .profile = &profile}, resolver);
    assert_null(strstr(phial_warnings(context), "profile"));
    if (run_collected(code, name, argument) != expected)
        fail_msg("$%s is wrong with a profile", name);
    phial_code_free(code);
}

#endif
