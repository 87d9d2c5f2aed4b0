/* Random programs under a collector that moves every object at every safepoint, against the
 * interpreter. For a long run:
 *
 *   PHIAL_TEST_RUNS=100000 PHIAL_TEST_SEED=0 collector.random */
#include <inttypes.h>
#include <stdio.h>

#include "loaded.h"
#include "oracle/oracle.h"
#include "regalloc/harness.h"

enum { DEFAULT_RUNS = 30, VARIANTS_PER_SEED = 3 };

static void check_seed(phial_context *context, uint64_t seed)
{
    static const unsigned limits[] = {0, 4, 0, 5, 0, 0, 7};
    Text il = {0};
    oracle_generate_collected(&il, seed);
    char entry[32];
    snprintf(entry, sizeof entry, "$p%" PRIu64, seed);
    Outcome outcome;
    if (!oracle_interpret(il.bytes, entry, ORACLE_ARGUMENT, &outcome))
        fail_msg("seed %" PRIu64 ": %s", seed, outcome.error);

    for (uint64_t i = VARIANTS_PER_SEED * seed; i < VARIANTS_PER_SEED * (seed + 1); i++) {
        phial_options options = variant((unsigned)(i % NUM_VARIANTS));
        options.max_regs = limits[i % LENGTH(limits)];
        phial_code *code =
            load_text(context, il.bytes, &options, (phial_resolver){gc_resolve, NULL});
        if (run_collected(code, entry + 1, ORACLE_ARGUMENT) != outcome.result)
            fail_msg("seed %" PRIu64 ", at level %d with %s and %u registers: wrong result", seed,
                     options.aggressive + !options.unoptimised, allocator_name(options.allocator),
                     options.max_regs);
        phial_code_free(code);
    }
    if (seed % 3 == 0)
        check_profiled(context, il.bytes, (phial_resolver){gc_resolve, NULL}, entry + 1,
                       ORACLE_ARGUMENT, outcome.result);
    text_free(&il);
}

static void moving_every_object_changes_no_result(void **state)
{
    for (struct seeds seeds = test_seeds(DEFAULT_RUNS); seeds.first != seeds.end; seeds.first++)
        check_seed(*state, seeds.first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(moving_every_object_changes_no_result)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
