/* A cmocka fixture for tests that build a module, load it and call it. */
#ifndef TESTS_BUILD_TRIAL_H
#define TESTS_BUILD_TRIAL_H

#include <stdlib.h>

#include "build/round_trip.h"
#include "regalloc/harness.h"

#define TRIAL(test) cmocka_unit_test_setup_teardown(test, open_trial, close_trial)
#define FUNCTION(T, name) ((T)phial_code_function(t->code, name))

struct trial {
    phial_context *context;
    phial_builder *b;
    phial_code *code;
    phial_options options;
};

static inline int open_trial(void **state)
{
    struct trial *t = *state = malloc(sizeof *t);
    *t = (struct trial){phial_new(NULL), phial_builder_new(NULL), NULL, {.check = true}};
    return 0;
}

static inline int close_trial(void **state)
{
    struct trial *t = *state;
    phial_code_free(t->code);
    phial_builder_free(t->b);
    phial_free(t->context);
    free(t);
    return 0;
}

/* Also checks that the module's printed IL compiles to the same bytes. */
static inline void load(struct trial *t)
{
    phial_code_free(t->code);
    if (phial_builder_load(t->context, t->b, &t->options, NULL, &t->code) != PHIAL_OK)
        fail_msg("%s", phial_error(t->context));
    phial_status status;
    assert_true(round_trips(t->context, t->b, &t->options, PHIAL_OBJECT, &status));
}

#endif
