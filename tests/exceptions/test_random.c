/* Random programs that throw, in memory, against the interpreter. For a long run:
 *
 *   PHIAL_TEST_RUNS=100000 PHIAL_TEST_SEED=0 exceptions.random */
#include <inttypes.h>
#include <stdio.h>

#include "collector/loaded.h"
#include "oracle/oracle.h"
#include "regalloc/harness.h"
#include "runtime.h"

enum { DEFAULT_RUNS = 30 };

static void *resolve(void *user, const char *name)
{
    void *address = eh_resolve(user, name);
    return address ? address : gc_resolve(user, name);
}

static void check_seed(phial_context *context, uint64_t seed)
{
    Text il = {0};
    char entry[32];
    Outcome outcome;
    snprintf(entry, sizeof entry, "$p%" PRIu64, seed);
    oracle_generate_throwing(&il, seed);
    if (!oracle_interpret(il.bytes, entry, ORACLE_ARGUMENT, &outcome))
        fail_msg("seed %" PRIu64 ": %s", seed, outcome.error);

    for (unsigned level = 0; level < 3; level++) {
        phial_options options = variant((unsigned)(3 * (seed + level) % NUM_VARIANTS) + level);
        options.max_regs = seed % 7 < 2 ? 4 + level : 0;
        phial_code *code = load_text(context, il.bytes, &options, (phial_resolver){resolve, NULL});
        if (run_collected(code, entry + 1, ORACLE_ARGUMENT) != outcome.result)
            fail_msg("seed %" PRIu64 " is wrong at level %u with %s and %u registers", seed, level,
                     allocator_name(options.allocator), options.max_regs);
        phial_code_free(code);
    }
    if (seed % 3 == 0)
        check_profiled(context, il.bytes, (phial_resolver){resolve, NULL}, entry + 1,
                       ORACLE_ARGUMENT, outcome.result);
    text_free(&il);
}

static void values_survive_a_throw(void **state)
{
    for (struct seeds seeds = test_seeds(DEFAULT_RUNS); seeds.first != seeds.end; seeds.first++)
        check_seed(*state, seeds.first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_survive_a_throw)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
