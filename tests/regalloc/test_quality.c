/* What the allocators promise beyond being right: each case has one good answer, and its cost. */
#include <stdio.h>
#include <stdlib.h>

#include "generate.h"
#include "harness.h"

/* Calls destroy r0 to r2. */
static const char small[] = "machine\nclass\nregisters r0 r1 r2 r3\ncallee_saved r3\n";
static const char none_saved[] = "machine\nclass\nregisters r0 r1 r2\n";
#define CALL " call !call !clobbers(r0 r1 r2)\n"

static phial_ra_result allocate(phial_ra *ra, const char *machine, const char *body,
                                phial_ra_options options)
{
    struct sample sample = sample_open(machine, body);
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(ra, &sample.parsed->func, &options, &result), PHIAL_OK);
    assert_int_equal(phial_ra_check(ra, &sample.parsed->func, result), PHIAL_OK);
    phial_ra_stats measured;
    assert_int_equal(phial_ra_measure(ra, &sample.parsed->func, result, &measured), PHIAL_OK);
    assert_true(measured.cost == result->stats.cost &&
                measured.weighted_cost == result->stats.weighted_cost);
    sample_close(&sample);
    return *result;
}

/* Both `scan` and `color` come to `cost`. Returns `color`'s result. */
static phial_ra_result assert_cost(phial_ra *ra, const char *machine, const char *body, double cost)
{
    phial_ra_result result =
        allocate(ra, machine, body, (phial_ra_options){.allocator = PHIAL_RA_USE_SCAN});
    assert_float_equal(result.stats.weighted_cost, cost, 0.001);
    result = allocate(ra, machine, body, (phial_ra_options){.allocator = PHIAL_RA_USE_COLOR});
    assert_float_equal(result.stats.weighted_cost, cost, 0.001);
    return result;
}

static void hints_flow_back_through_ties_and_phis(void **state)
{
    assert_cost(*state, small,
                "@entry:\n %a = make\n jump -> @loop(%a)\n"
                "@loop(%i):\n %j:tied(1) = inc %i\n branch %j -> @loop(%j), @exit\n"
                "@exit:\n %k:tied(1) = neg %j\n ret %k:r2\n",
                0);
}

static void inputs_commute_to_save_a_copy(void **state)
{
    assert_cost(*state, small, "%a, %b = entry\n %c:tied(1) = add %a, %b !commutes\n ret %a, %c\n",
                0);
}

static double cost_of_scan(phial_ra *ra, const char *machine, const char *body)
{
    return allocate(ra, machine, body, (phial_ra_options){0}).stats.cost;
}

static void hints_flow_back_to_either_input_that_commutes(void **state)
{
    const char *body = "%a:r0 = entry\n %b = make\n %c:tied(1) = add %a, %b !commutes\n"
                       " ret %a:r0, %c:r2\n";
    assert_float_equal(cost_of_scan(*state, small, body), 0, 0);
}

/* The store and the reload of %a are all that is needed. */
static void a_value_leaves_early_for_a_calls_argument(void **state)
{
    const char *body = "%a:r0 = entry\n %b = load %a\n call %b:r0 !call !clobbers(r0 r1 r2)\n"
                       " ret %a\n";
    assert_float_equal(cost_of_scan(*state, none_saved, body), 4, 0);
}

/* r3 is saved, and %a moves to it once. */
static void a_move_on_both_arms_is_made_before_the_branch(void **state)
{
    const char *body = "@entry:\n %a:r0 = entry\n branch -> @arm, @join\n"
                       "@arm:\n" CALL " use %a\n jump -> @join\n"
                       "@join:\n" CALL " use %a\n" CALL " use %a\n ret\n";
    assert_float_equal(cost_of_scan(*state, small, body), 5, 0);
}

static void value_across_hot_calls_takes_a_saved_register(void **state)
{
    phial_ra_result result =
        assert_cost(*state, small,
                    "@entry:\n %a = make\n jump -> @loop\n"
                    "@loop:\n" CALL " branch %a -> @loop, @exit\n@exit:\n ret\n",
                    4);
    assert_int_equal(result.saved[0], 1 << 3);
}

static void cold_call_leaves_the_hot_loop_alone(void **state)
{
    assert_cost(*state, none_saved,
                "@entry: frequency 1\n %a = make\n jump -> @loop(%a)\n"
                "@loop(%i): frequency 100\n %j:tied(1) = inc %i\n branch -> @latch, @cold\n"
                "@cold: frequency 0.5\n" CALL " jump -> @latch\n"
                "@latch: frequency 100\n branch %j -> @loop(%j), @exit\n"
                "@exit: frequency 1\n ret\n",
                2);
}

static void value_that_passes_through_a_loop_is_spilled_around_it(void **state)
{
    assert_cost(*state, none_saved,
                "@entry:\n %far = make\n jump -> @loop\n"
                "@loop:\n %a = make\n %b = make\n %c = make\n branch %a, %b, %c -> @loop, @exit\n"
                "@exit:\n ret %far\n",
                4);
}

/* Saving r3 once is cheaper than storing and reloading %far around each run of the inner loop. */
static void an_inner_loop_takes_a_saved_register(void **state)
{
    const char *body =
        "@entry: frequency 1\n %far = make\n %n = make\n %k = make\n jump -> @outer\n"
        "@outer: frequency 10\n use %far\n jump -> @inner(%k)\n"
        "@inner(%i): frequency 100\n %j:tied(1) = add %i, %k\n"
        " branch %j, %n -> @inner(%j), @latch\n"
        "@latch: frequency 10\n branch -> @outer, @exit\n"
        "@exit: frequency 1\n ret\n";
    phial_ra_result result = allocate(*state, small, body, (phial_ra_options){0});
    assert_int_equal(result.saved[0], 1 << 3);
    assert_int_equal(result.frame_size, 0);
}

static void value_is_stored_once(void **state)
{
    phial_ra_result result =
        assert_cost(*state, none_saved, "%a = make\n" CALL " use %a\n" CALL " ret %a\n", 6);
    assert_int_equal(result.stats.stores, 1);
}

static void reload_folds_into_its_use(void **state)
{
    phial_ra_result result = assert_cost(*state, none_saved, "%a = make\n" CALL " ret %a:any\n", 4);
    assert_int_equal(result.stats.memory_operands, 1);
}

static void constant_is_recomputed_not_stored(void **state)
{
    const char *body = "values %k:recompute\n use %k\n" CALL " ret %k\n";
    assert_int_equal(assert_cost(*state, none_saved, body, 2).frame_size, 0);
}

static void slots_are_shared(void **state)
{
    const char *body = "%a = make\n" CALL " use %a\n %b = make\n" CALL " ret %b\n";
    assert_int_equal(assert_cost(*state, none_saved, body, 8).frame_size, 8);
}

static void private_slots_are_not_shared(void **state)
{
    struct sample sample =
        sample_open(none_saved, "%a = make\n" CALL " use %a\n %b = make\n" CALL " ret %b\n");
    phial_ra_func func = sample.parsed->func;
    func.flags |= PHIAL_RA_PRIVATE_SLOTS;
    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
        const phial_ra_result *result;
        phial_ra_options options = {.allocator = (phial_ra_allocator)allocator};
        assert_int_equal(phial_ra_run(*state, &func, &options, &result), PHIAL_OK);
        assert_int_equal(result->frame_size, 16);
    }
    sample_close(&sample);
}

static void best_keeps_the_cheaper_result(void **state)
{
    struct generator *generator = generator_new();
    unsigned wins[NUM_ALLOCATORS] = {0};
    for (uint64_t seed = 0; seed < 500; seed++) {
        const phial_ra_func *func = generate_function(generator, seed);
        double costs[NUM_ALLOCATORS];
        for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
            const phial_ra_result *result;
            phial_ra_options options = {.allocator = (phial_ra_allocator)allocator,
                                        .frequencies_are_guesses = seed % 2};
            assert_int_equal(phial_ra_run(*state, func, &options, &result), PHIAL_OK);
            costs[allocator] = seed % 2 ? result->stats.cost : result->stats.weighted_cost;
            wins[result->stats.allocator] += allocator == PHIAL_RA_USE_BEST;
        }
        bool color_wins = costs[PHIAL_RA_USE_COLOR] < costs[PHIAL_RA_USE_SCAN];
        assert_true(costs[PHIAL_RA_USE_BEST] ==
                    costs[color_wins ? PHIAL_RA_USE_COLOR : PHIAL_RA_USE_SCAN]);
    }
    assert_true(wins[PHIAL_RA_USE_SCAN] > 0 && wins[PHIAL_RA_USE_COLOR] > 0);
    generator_free(generator);
}

static void cells_serve_between_calls(void **state)
{
    const char *machine = "machine\nclass\nregisters r0 r1\ncells 1\n";
    const char *body = "%far = make\n %a = make\n %b = make\n use %a, %b\n ret %far\n";
    assert_int_equal(assert_cost(*state, machine, body, 2).frame_size, 0);
}

static void clobbers_keep_values_out_of_cells(void **state)
{
    const char *body = "%a = make\n %b = make\n %c = make\n %d = make\n call !clobbers(call)\n"
                       " use %a, %b\n ret %c, %d\n";
    for (unsigned i = 0; i < NUM_ALLOCATORS; i++) {
        phial_ra_options options = {.allocator = (phial_ra_allocator)i};
        phial_ra_result result = allocate(*state, "machine x86-32", body, options);
        assert_true(result.stats.stores > 0);
        for (uint32_t k = 0; k < result.num_edits; k++)
            assert_int_not_equal(phial_ra_kind_of(result.edits[k].to), PHIAL_RA_LOC_CELL);
    }
}

/* Its blocks are in order, with a loop that can be entered at @a or at @b inside another. */
static void a_given_flow_gives_the_same_result(void **state)
{
    const char *body = "%n, %m = entry -> @outer(%n)\n@outer(%i):\n branch %i -> @b, @a\n"
                       "@a:\n use %m\n" CALL " -> @b\n@b:\n branch %n -> @a, @latch\n"
                       "@latch:\n %j = next %i -> @outer(%j), @exit\n@exit:\n ret %m\n";
    struct sample sample = sample_open(small, body);
    const phial_ra_func *func = &sample.parsed->func;
    phial_ra_options given = {.trusted = true,
                              .dominators = (const uint32_t[]){PHIAL_RA_NONE, 0, 1, 1, 3, 4},
                              .loops = (const phial_ra_loop[]){{2, 4, true}, {1, 5, false}},
                              .num_loops = 2};
    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(*state, func, NULL, &result), PHIAL_OK);
    char *expected = dump_to_text(*state, func, result, NULL);
    double cost = result->stats.cost;
    assert_int_equal(phial_ra_run(*state, func, &given, &result), PHIAL_OK);
    char *found = dump_to_text(*state, func, result, NULL);
    assert_string_equal(found, expected);
    assert_true(cost > 100 && result->stats.cost == cost);
    free(found);
    free(expected);
    sample_close(&sample);
}

static void local_keeps_registers_within_a_run(void **state)
{
    const phial_ra_options local = {.allocator = PHIAL_RA_USE_LOCAL};
    const char *body = "%a, %b = entry\n %c = copy %b\n test %c -> @1, @2\n"
                       "@1:\n %c:tied(1) = inc %c\n put %c -> @2\n@2:\n ret %a\n";
    phial_ra_stats stats = allocate(*state, small, body, local).stats;
    assert_int_equal(stats.allocator, PHIAL_RA_USE_LOCAL);
    assert_true(stats.stores == 1 && stats.reloads == 1 && stats.cost == 4);
}

static void copies_disappear(void **state)
{
    assert_cost(*state, small, "%a = make\n %b = copy %a\n %dead = copy %b\n ret %a, %b\n", 0);
}

/* %n is wanted in r0, but the division writes r0: it is copied there each turn, and not spilled. */
static void loop_invariant_avoids_the_register_that_its_reader_writes(void **state)
{
    const char body[] = "@entry:\n %n:r0, %d:r1 = entry\n jump -> @loop\n"
                        "@loop:\n %q:r0 = div %n:r0, %d\n branch %q -> @loop, @exit\n"
                        "@exit:\n ret\n";
    assert_cost(*state, none_saved, body, 11);
}

static void edits_say_what_took_the_register(void **state)
{
    static const struct {
        const char *body;
        phial_ra_reason reason;
    } cases[] = {
        {"%a:r0, %b:r1, %c:r2 = entry\n %d:r0 = op\n ret %a:any, %b, %c\n", PHIAL_RA_FOR_CLOBBER},
        {"%a:r0, %b:r1, %c:r2 = entry\n %d:tied(1) = op %a, %b:r1\n ret %a:any, %b, %c\n",
         PHIAL_RA_FOR_TIE},
        {"%a:r0, %b:r1, %c:r2 = entry\n early %d = op\n ret %a:any, %b:any, %c:any\n",
         PHIAL_RA_FOR_PRESSURE},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        phial_ra_result result = allocate(*state, none_saved, cases[i].body, (phial_ra_options){0});
        assert_int_equal(result.num_edits, 1);
        assert_int_equal(result.edits[0].reason, cases[i].reason);
    }
}

static void a_calls_operand_is_reloaded_into_its_place(void **state)
{
    /* A store, and each turn a reload and no move. */
    assert_cost(*state, none_saved,
                "@entry:\n %a:r0 = make\n jump -> @loop\n"
                "@loop:\n call %a:r1 !call !clobbers(r0 r1 r2)\n branch -> @loop, @exit\n"
                "@exit:\n ret\n",
                22);
}

static void a_phi_that_meets_no_call_takes_no_saved_register(void **state)
{
    assert_cost(*state, small,
                "@entry:\n %a = make\n jump -> @loop(%a)\n"
                "@loop(%p):\n %q:r0 = call %p:r0 !call !clobbers(r1 r2)\n"
                " branch -> @loop(%q), @exit\n@exit:\n ret\n",
                0);
}

static void early_and_late_exits_agree_on_a_register(void **state)
{
    assert_cost(*state, none_saved,
                "@entry:\n %a, %n = make\n branch -> @exit(%a), @start\n"
                "@start:\n %i = begin\n call %n:r1 !clobbers(r1)\n jump -> @loop(%i)\n"
                "@loop(%p):\n %b = load %p\n %q = next %p\n branch -> @loop(%q), @exit(%b)\n"
                "@exit(%r):\n ret %r\n",
                0);
}

static void color_hands_a_large_graph_to_scan(void **state)
{
    const char *body = "%a, %b, %c = entry\n ret %a, %b, %c\n";
    phial_ra_stats stats =
        allocate(*state, small, body,
                 (phial_ra_options){.allocator = PHIAL_RA_USE_COLOR, .max_graph_edges = 3})
            .stats;
    assert_true(stats.allocator == PHIAL_RA_USE_COLOR && !stats.graph_too_large);
    stats = allocate(*state, small, body,
                     (phial_ra_options){.allocator = PHIAL_RA_USE_COLOR, .max_graph_edges = 2})
                .stats;
    assert_true(stats.allocator == PHIAL_RA_USE_SCAN && stats.graph_too_large);
}

/* More values are live at once than liveness has lanes, around a loop whose phis rotate. */
static void more_live_values_than_lanes(void **state)
{
    enum { VALUES = 1500 };
    char *body = malloc(100 * VALUES), *end = body;
    assert_non_null(body);
    end += sprintf(end, "@entry:\n");
    for (int i = 0; i < VALUES; i++)
        end += sprintf(end, " %%v%d = make\n", i);
    for (int pass = 0; pass < 3; pass++) {
        end += sprintf(end, "%s",
                       pass == 0   ? " jump -> @loop("
                       : pass == 1 ? "@loop("
                                   : " branch -> @skip, @latch\n@skip:\n" CALL
                                     " jump -> @latch\n@latch:\n branch -> @exit, @loop(");
        for (int i = 0; i < VALUES; i++)
            end += sprintf(end, "%%%c%d%s", pass ? 'p' : 'v', (i + pass / 2) % VALUES,
                           i + 1 < VALUES ? ", "
                           : pass == 1    ? "):\n"
                                          : ")\n");
    }
    end += sprintf(end, "@exit:\n");
    for (int i = 0; i < VALUES; i++)
        end += sprintf(end, " use %%v%d, %%p%d\n", i, i);

    for (unsigned allocator = 0; allocator < NUM_ALLOCATORS; allocator++) {
        phial_ra_stats stats =
            allocate(*state, small, body,
                     (phial_ra_options){.allocator = (phial_ra_allocator)allocator})
                .stats;
        assert_int_equal(stats.graph_too_large,
                         allocator == PHIAL_RA_USE_COLOR || allocator == PHIAL_RA_USE_BEST);
    }
    free(body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hints_flow_back_through_ties_and_phis),
        cmocka_unit_test(inputs_commute_to_save_a_copy),
        cmocka_unit_test(hints_flow_back_to_either_input_that_commutes),
        cmocka_unit_test(a_value_leaves_early_for_a_calls_argument),
        cmocka_unit_test(a_move_on_both_arms_is_made_before_the_branch),
        cmocka_unit_test(value_across_hot_calls_takes_a_saved_register),
        cmocka_unit_test(cold_call_leaves_the_hot_loop_alone),
        cmocka_unit_test(value_that_passes_through_a_loop_is_spilled_around_it),
        cmocka_unit_test(an_inner_loop_takes_a_saved_register),
        cmocka_unit_test(value_is_stored_once),
        cmocka_unit_test(reload_folds_into_its_use),
        cmocka_unit_test(constant_is_recomputed_not_stored),
        cmocka_unit_test(slots_are_shared),
        cmocka_unit_test(private_slots_are_not_shared),
        cmocka_unit_test(best_keeps_the_cheaper_result),
        cmocka_unit_test(cells_serve_between_calls),
        cmocka_unit_test(clobbers_keep_values_out_of_cells),
        cmocka_unit_test(a_given_flow_gives_the_same_result),
        cmocka_unit_test(local_keeps_registers_within_a_run),
        cmocka_unit_test(copies_disappear),
        cmocka_unit_test(loop_invariant_avoids_the_register_that_its_reader_writes),
        cmocka_unit_test(edits_say_what_took_the_register),
        cmocka_unit_test(a_calls_operand_is_reloaded_into_its_place),
        cmocka_unit_test(a_phi_that_meets_no_call_takes_no_saved_register),
        cmocka_unit_test(early_and_late_exits_agree_on_a_register),
        cmocka_unit_test(color_hands_a_large_graph_to_scan),
        cmocka_unit_test(more_live_values_than_lanes),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
