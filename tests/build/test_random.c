/* Random sequences of the builder's calls. For a long run:
 *   PHIAL_TEST_RUNS=100000 PHIAL_TEST_SEED=1 build.random */
#include <stdlib.h>
#include <string.h>

#include "build/random_calls.h"
#include "build/round_trip.h"
#include "regalloc/harness.h"

enum { MAX_BYTES = 1500 };

static void make_calls(phial_builder *b, uint64_t seed, bool errs)
{
    uint8_t bytes[MAX_BYTES];
    uint64_t state = (seed + 1) * 0x9e3779b97f4a7c15u;
    for (size_t i = 0; i < MAX_BYTES; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        bytes[i] = (uint8_t)(state >> 56);
    }
    bytes[0] = (uint8_t)(bytes[0] / 2 * 2 + errs);
    make_random_calls(b, bytes, 1 + (state >> 32) % MAX_BYTES);
}

/* Returns the share of the modules that compiled. */
static double try_modules(struct seeds seeds, bool errs)
{
    phial_context *context = phial_new(NULL);
    phial_builder *b = phial_builder_new(NULL);
    uint64_t num_compiled = 0;
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        phial_builder_reset(b);
        make_calls(b, seed, errs);
        phial_status status;
        if (!round_trips_somehow(context, b, seed, &status))
            fail_msg("seed %llu", (unsigned long long)seed);
        if (phial_builder_status(b) != PHIAL_OK) {
            assert_int_equal(status, PHIAL_ERR_INPUT);
            assert_memory_equal(phial_builder_error(b), "phial_", strlen("phial_"));
            assert_contains(phial_error(context), phial_builder_error(b));
        }
        num_compiled += status == PHIAL_OK;
    }
    phial_builder_free(b);
    phial_free(context);
    return (double)num_compiled / (double)(seeds.end - seeds.first);
}

static void printed_modules_compile_to_the_same_bytes(void **state)
{
    (void)state;
    assert_true(try_modules(test_seeds(300), false) > 0.8); /* some targets refuse some */
}

static void mistakes_name_their_calls(void **state)
{
    (void)state;
    assert_true(try_modules(test_seeds(1000), true) < 0.5);
}

static void *allocate_while_allowed(void *user, size_t size)
{
    int *allowed = user;
    return (*allowed)-- > 0 ? malloc(size) : NULL;
}

static void release(void *user, void *pointer, size_t size)
{
    (void)user;
    (void)size;
    free(pointer);
}

static void running_out_of_memory_is_reported(void **state)
{
    (void)state;
    phial_context *context = phial_new(NULL);
    phial_status status = PHIAL_ERR_MEMORY;
    int limit = 0;
    for (; status == PHIAL_ERR_MEMORY; limit++) {
        int allowed = limit;
        phial_builder *b =
            phial_builder_new(&(phial_memory){allocate_while_allowed, release, &allowed});
        phial_begin_function(b, "long", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_I64));
        phial_value sum = phial_param(b, 0);
        for (int i = 0; i < 1500; i++)
            sum = phial_add(b, sum, phial_address_of(b, phial_string(b, "some text")));
        phial_return(b, sum);
        phial_end_function(b);
        struct bytes il = {0};
        phial_writer writer = writer_to(&il);
        status = phial_builder_print(context, b, &writer);
        assert_int_equal(status, allowed < 0 ? PHIAL_ERR_MEMORY : PHIAL_OK);
        assert_string_equal(phial_builder_error(b), allowed < 0 ? "out of memory" : "");
        free(il.at);
        phial_builder_free(b);
    }
    assert_true(limit > 8);
    phial_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_modules_compile_to_the_same_bytes),
        cmocka_unit_test(mistakes_name_their_calls),
        cmocka_unit_test(running_out_of_memory_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
