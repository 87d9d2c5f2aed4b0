/* What only very large functions come to, tried on small random ones: values that stay in memory,
 * and the checker's short cut for them. */
#include <stdlib.h>

#include "generate.h"
#include "harness.h"
#include "regalloc/analysis/demote.h"
#include "regalloc/check/check.h"
#include "regalloc/plan/plan.h"
#include "simulate.h"

enum { DEFAULT_RUNS = 2000, NUM_PATHS = 4 };

struct trial {
    phial_ra *outer, *inner; /* the first restates the function, and the second allocates that */
    const phial_ra_func *func;
    uint64_t seed;
    phial_ra_result result;
    range_vec ranges;
};

static void allocate_with_some_in_memory(void *argument)
{
    struct trial *t = argument;
    const phial_ra_func *func = t->func;
    struct job job;
    ph_arena_reset(&t->outer->scratch);
    ph_arena_reset(&t->outer->output);
    ph_job_start(&job, t->outer, func);
    bool *in_memory = NEW_ZEROED(job.arena, bool, func->num_values);
    uint64_t random = t->seed;
    for (uint32_t k = 0; k < func->num_operands; k++)
        if (is_def(func->operands[k]))
            in_memory[func->operands[k].value] = random_below(&random, 2);
    for (uint32_t p = 0; p < func->num_params; p++)
        in_memory[func->params[p]] = random_below(&random, 2);
    ph_demote_values(&job, in_memory);

    const phial_ra_result *result;
    phial_ra_options options = {.allocator = (phial_ra_allocator)(t->seed % NUM_ALLOCATORS),
                                .max_graph_edges = 10000};
    if (phial_ra_run(t->inner, &job.func, &options, &result) != PHIAL_OK)
        fail_msg("seed %llu: %s", (unsigned long long)t->seed, phial_ra_error(t->inner));
    t->result = *result;
    ph_restore_demoted(&job, &t->result);
}

static void check_with_homes(void *argument)
{
    struct trial *t = argument;
    struct checker checker = {.ra = t->inner, .func = t->func, .result = &t->result};
    ph_check_form(&checker);
    ph_check_timeline(&checker);
    checker.fork_budget = 0;
    t->ranges = (range_vec){0};
    ph_check_values(&checker, &t->ranges);
}

static bool is_right_and_its_ranges_complete(struct trial *t)
{
    if (phial_ra_check(t->inner, t->func, &t->result) != PHIAL_OK ||
        ph_attempt(&t->inner->fault, check_with_homes, t) != PHIAL_OK)
        return false;
    return simulate(
        &(struct simulation){t->func, &t->result, NUM_PATHS, true, t->ranges.at, t->ranges.count});
}

/* With one store turned to another register, both ways of checking must agree. */
static void compare_on_a_mutant(struct trial *t)
{
    uint64_t random = t->seed;
    phial_ra_edit *edits = (phial_ra_edit *)t->result.edits;
    for (uint32_t i = random_below(&random, t->result.num_edits + 1); i < t->result.num_edits;
         i++) {
        if (edits[i].kind == PHIAL_RA_STORE) {
            edits[i].from ^= 1;
            break;
        }
    }
    assert_int_equal(phial_ra_check(t->inner, t->func, &t->result),
                     ph_attempt(&t->inner->fault, check_with_homes, t));
}

static void any_values_can_stay_in_memory(void **state)
{
    struct generator *generator = generator_new();
    generate_only_plain(generator);
    struct trial t = {.outer = *state, .inner = phial_ra_new(NULL)};
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    for (t.seed = seeds.first; t.seed < seeds.end; t.seed++) {
        t.func = generate_function(generator, t.seed);
        assert_int_equal(ph_attempt(&t.outer->fault, allocate_with_some_in_memory, &t), PHIAL_OK);
        if (!is_right_and_its_ranges_complete(&t)) {
            report_failure(t.inner, t.seed, t.func, &t.result);
            fail_msg("the result or its ranges are wrong");
        }
        compare_on_a_mutant(&t);
    }
    phial_ra_free(t.inner);
    generator_free(generator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_values_can_stay_in_memory)};
    return cmocka_run_group_tests(tests, make_context, free_context);
}
