/* Random functions on random machines, through each allocator and the checker.
 *
 *   PHIAL_TEST_RUNS=1000000 PHIAL_TEST_SEED=0 regalloc.random [ALLOCATOR[+overlaps]]
 *
 * The smallest function that fails is printed, as text that phial-alloc reads. */
#include <signal.h>
#include <stdio.h>

#include "generate.h"
#include "harness.h"

enum { DEFAULT_RUNS = 10000, ENOUGH_FAILURES = 200 };

/* Enough for all but the crowded functions, whose graphs are one large clique and slow to colour.
 */
enum { MAX_GRAPH_EDGES = 50000 };

static volatile uint64_t current_seed;

/* Says which seed crashed or failed an assertion. The process is about to end anyway. */
static void name_seed(int signal_number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler) */
    fprintf(stderr, "at seed %llu, which regalloc.generate prints\n",
            (unsigned long long)current_seed);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static bool allocates(phial_ra *ra, const phial_ra_func *func, const phial_ra_options *options,
                      const phial_ra_result **result)
{
    return phial_ra_run(ra, func, options, result) == PHIAL_OK &&
           phial_ra_check(ra, func, *result) == PHIAL_OK;
}

static void allocate_all(const phial_ra_options *options, bool has_overlaps)
{
    struct generator *generator = generator_new();
    generate_overlaps(generator, has_overlaps);
    phial_ra *ra = phial_ra_new(NULL);
    const phial_ra_result *result;
    signal(SIGABRT, name_seed);
    signal(SIGSEGV, name_seed);

    struct seeds seeds = test_seeds(has_overlaps ? DEFAULT_RUNS / 2 : DEFAULT_RUNS);
    uint64_t seed = seeds.first, smallest_seed = 0;
    uint32_t failures = 0, smallest = UINT32_MAX;
    for (; seed < seeds.end && failures < ENOUGH_FAILURES; seed++) {
        current_seed = seed;
        const phial_ra_func *func = generate_function(generator, seed);
        if (allocates(ra, func, options, &result))
            continue;
        failures++;
        uint32_t size = func->num_insts + func->num_operands + func->num_edges + func->num_args;
        if (size < smallest) {
            smallest = size;
            smallest_seed = seed;
        }
    }

    if (failures) {
        const phial_ra_func *func = generate_function(generator, smallest_seed);
        allocates(ra, func, options, &result);
        report_failure(ra, smallest_seed, func, result);
    }
    phial_ra_free(ra);
    generator_free(generator);
    if (failures)
        fail_msg("%u of %llu functions fail", failures, (unsigned long long)(seed - seeds.first));
}

static void every_function_is_allocated(void **state)
{
    allocate_all(*state, false);
}

static void so_it_is_where_registers_overlap(void **state)
{
    allocate_all(*state, true);
}

int main(int argc, char **argv)
{
    phial_ra_options options[NUM_ALLOCATORS] = {0};
    struct CMUnitTest tests[2 * NUM_ALLOCATORS];
    char names[NUM_ALLOCATORS][32];
    for (unsigned i = 0; i < NUM_ALLOCATORS; i++) {
        options[i].allocator = (phial_ra_allocator)i;
        options[i].max_graph_edges = MAX_GRAPH_EDGES;
        tests[i] = (struct CMUnitTest){.name = allocator_name(options[i].allocator),
                                       .test_func = every_function_is_allocated,
                                       .initial_state = &options[i]};
        snprintf(names[i], sizeof names[i], "%s+overlaps", tests[i].name);
        tests[NUM_ALLOCATORS + i] =
            (struct CMUnitTest){.name = names[i],
                                .test_func = so_it_is_where_registers_overlap,
                                .initial_state = &options[i]};
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
