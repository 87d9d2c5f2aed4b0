/* Ranges are true, complete, and no longer than their values live. */
#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "harness.h"
#include "simulate.h"

enum { DEFAULT_RUNS = 2000, NUM_PATHS = 6 };

static void a_small_function_has_these_ranges(void **state)
{
    (void)state;
    struct sample sample = sample_open("machine x86-64", "result frame 8 align 8\n"
                                                         "%a[rdi], %b[rsi] = entry\n"
                                                         "+ store slot(0) <- rdi\n"
                                                         "test %a[rdi] -> @exit, @call\n"
                                                         "@exit:\n"
                                                         "ret %b[rsi]\n"
                                                         "@call:\n"
                                                         "call !clobbers(call)\n"
                                                         "+ reload rax <- slot(0)\n"
                                                         "ret %a[rax]\n");
    const phial_ra_loc slot = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 0);
    const phial_ra_range expected[] = {{0, phial_ra_reg_loc(0, 7), 1, 2},
                                       {0, slot, 1, 2},
                                       {0, slot, 3, 4},
                                       {0, phial_ra_reg_loc(0, 0), 4, 5},
                                       {1, phial_ra_reg_loc(0, 6), 1, 3}};
    phial_ra *ra = phial_ra_new(NULL);
    const phial_ra_range *ranges;
    uint32_t count;
    assert_int_equal(
        phial_ra_ranges(ra, &sample.parsed->func, sample.parsed->result, &ranges, &count),
        PHIAL_OK);
    assert_int_equal(count, sizeof expected / sizeof *expected);
    assert_memory_equal(ranges, expected, sizeof expected);
    phial_ra_free(ra);
    sample_close(&sample);
}

static bool is_live_on_edge(const phial_ra_func *func, const phial_ra_edge *edge, uint32_t value,
                            const bool *live)
{
    const phial_ra_block *target = &func->blocks[edge->target];
    bool passed = false, assigned = false;
    for (uint32_t p = 0; p < target->num_params; p++) {
        passed |= func->args[edge->first_arg + p] == value;
        assigned |= func->params[target->first_param + p] == value;
    }
    return passed || (live[target->first_inst] && !assigned);
}

/* Sets live[i] if the value is live as instruction i starts, by iterating to a fixed point. */
static void find_live(const phial_ra_func *func, uint32_t value, bool *live)
{
    memset(live, 0, func->num_insts * sizeof *live);
    for (bool changed = true; changed;) {
        changed = false;
        for (const phial_ra_block *block = func->blocks + func->num_blocks;
             block-- != func->blocks;) {
            bool now = false;
            for (uint32_t e = 0; e < block->num_edges; e++)
                now |= is_live_on_edge(func, &func->edges[block->first_edge + e], value, live);
            for (uint32_t i = block->first_inst + block->num_insts; i-- > block->first_inst;) {
                bool reads = false;
                for (uint32_t k = 0; k < func->insts[i].num_operands; k++) {
                    phial_ra_operand operand = func->operands[func->insts[i].first_operand + k];
                    bool use = operand.role == PHIAL_RA_USE || operand.role == PHIAL_RA_LATE_USE;
                    reads |= operand.value == value && use;
                    now &= operand.value != value;
                }
                now |= reads;
                changed |= now != live[i];
                live[i] = now;
            }
        }
    }
}

static void assert_sorted_and_live(const struct simulation *found)
{
    bool *live = calloc(found->func->num_insts, sizeof *live);
    assert_non_null(live);
    for (uint32_t r = 0; r < found->num_ranges; r++) {
        const phial_ra_range *range = &found->ranges[r];
        if (r > 0 && range[-1].value >= range->value)
            assert_true(range[-1].value == range->value &&
                        range[-1].first_inst <= range->first_inst);
        else
            find_live(found->func, range->value, live);
        assert_in_range(range->end_inst, range->first_inst + 1, found->func->num_insts);
        /* A base is needed where nothing reads it, and a def for one edge does not end a value. */
        for (uint32_t i = range->first_inst; i < range->end_inst; i++)
            assert_true(live[i] || found->func->anchors || found->func->def_edges);
    }
    free(live);
}

/* As a moving collector would, the simulator destroys all that the ranges leave out. */
static void random_functions_need_only_their_ranges(void **state)
{
    (void)state;
    struct generator *generator = generator_new();
    phial_ra *ra = phial_ra_new(NULL);
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        struct simulation run = {.func = generate_function(generator, seed),
                                 .num_paths = NUM_PATHS,
                                 .trust_ranges = true};
        phial_ra_options options = {.allocator = (phial_ra_allocator)(seed % NUM_ALLOCATORS),
                                    .max_graph_edges = 50000};
        assert_int_equal(phial_ra_run(ra, run.func, &options, &run.result), PHIAL_OK);
        if (phial_ra_ranges(ra, run.func, run.result, &run.ranges, &run.num_ranges) != PHIAL_OK ||
            !simulate(&run)) {
            report_failure(ra, seed, run.func, run.result);
            fail_msg("the ranges are false or incomplete");
        }
        assert_sorted_and_live(&run);
    }
    phial_ra_free(ra);
    generator_free(generator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_function_has_these_ranges),
        cmocka_unit_test(random_functions_need_only_their_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
