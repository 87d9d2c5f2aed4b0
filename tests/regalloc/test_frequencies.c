/* Edge frequencies, given and derived. */
#include "generate.h"
#include "harness.h"
#include "regalloc/analysis/job.h"

static const char machine[] = "machine\nclass\nregisters r0 r1\n";

struct analysis {
    struct job job;
    phial_ra *ra;
    const phial_ra_func *func;
};

static void start_job(void *argument)
{
    struct analysis *a = argument;
    ph_job_start(&a->job, a->ra, a->func);
}

/* They last until the context's next use. */
static const float *edge_frequencies_of(phial_ra *ra, const phial_ra_func *func)
{
    struct analysis a = {.ra = ra, .func = func};
    ph_arena_reset(&ra->scratch);
    assert_int_equal(ph_attempt(&ra->fault, start_job, &a), PHIAL_OK);
    return a.job.edge_frequencies;
}

static void assert_edges(phial_ra *ra, const char *body, const float *expected, uint32_t count)
{
    struct sample sample = sample_open(machine, body);
    const float *found = edge_frequencies_of(ra, &sample.parsed->func);
    assert_int_equal(sample.parsed->func.num_edges, count);
    for (edge_id e = 0; e < count; e++)
        assert_float_equal(found[e], expected[e], 0.01);
    sample_close(&sample);
}

#define ASSERT_EDGES(ra, body, ...)                                                                \
    assert_edges(ra, body, (const float[]){__VA_ARGS__}, COUNT_OF(((const float[]){__VA_ARGS__})))

static void critical_edges_get_what_is_left(void **state)
{
    ASSERT_EDGES(*state,
                 "@a: frequency 100\n branch -> @b, @c\n@b: frequency 30\n branch -> @c, @d\n"
                 "@c: frequency 90\n ret\n@d: frequency 10\n ret\n",
                 30, 70, 20, 10);
}

#define CROSSING(first_flag)                                                                       \
    "@entry: frequency 100\n branch -> @a, @b\n"                                                   \
    "@a: frequency 60\n branch -> @c " first_flag ", @d\n@b: frequency 40\n branch -> @c, @d\n"    \
    "@c: frequency 50\n ret\n@d: frequency 50\n ret\n"

static void crossing_edges_share_in_proportion(void **state)
{
    ASSERT_EDGES(*state, CROSSING(""), 60, 40, 30, 30, 20, 20);
}

static void one_given_edge_settles_its_neighbours(void **state)
{
    ASSERT_EDGES(*state, CROSSING("!frequency(45)"), 60, 40, 45, 15, 5, 35);
}

static void given_edges_are_scaled_to_their_block(void **state)
{
    ASSERT_EDGES(*state,
                 "@a: frequency 8\n branch -> @b !frequency(3), @b !frequency(1)\n"
                 "@b: frequency 8\n ret\n",
                 6, 2);
}

static void given_edges_survive_a_restatement(void **state)
{
    /* The reference makes the function an extended one, and the swap needs a block on its edge. */
    const char *bodies[] = {
        "@a: frequency 8\n %x:r0, %y:r1 = entry\n branch -> @b(%x, %y) !frequency(7), @b(%y, %x)\n"
        "@b(%p, %q): frequency 8\n ret %p:r0, %q:r1\n",
        "values %x:reference %y:reference %p:reference %q:reference\n"
        "@a: frequency 8\n %x:r0, %y:r1 = entry\n branch -> @b(%x, %y) !frequency(7), @b(%y, %x)\n"
        "@b(%p, %q): frequency 8\n ret %p:r0, %q:r1\n"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        struct sample sample = sample_open("machine\nclass\nregisters r0 r1 r2\n", bodies[i]);
        const phial_ra_result *result;
        assert_int_equal(phial_ra_run(*state, &sample.parsed->func, NULL, &result), PHIAL_OK);
        assert_float_equal(result->stats.weighted_cost, 3, 0.01);
        sample_close(&sample);
    }
}

enum { NUM_BLOCKS = 24, MOST_EDGES = 6, NUM_WALKS = 200 };

/* A random graph, with the counts of some walks from its entry to its last block. */
struct walked_graph {
    uint32_t num_edges[NUM_BLOCKS], targets[NUM_BLOCKS][MOST_EDGES], runs[NUM_BLOCKS];
};

static struct walked_graph walk_random_graph(uint64_t seed)
{
    struct walked_graph g = {0};
    for (block_id b = 0; b + 1 < NUM_BLOCKS; b++) {
        g.num_edges[b] = 1 + random_below(&seed, random_below(&seed, 4) ? 2 : MOST_EDGES);
        g.targets[b][0] = b + 1;
        for (uint32_t i = 1; i < g.num_edges[b]; i++)
            g.targets[b][i] = NUM_BLOCKS - 1 - random_below(&seed, NUM_BLOCKS - 1 - b / 2);
    }
    for (unsigned walk = 0; walk < NUM_WALKS; walk++)
        for (block_id b = 0; g.runs[b]++, g.num_edges[b];)
            b = g.targets[b][random_below(&seed, g.num_edges[b])];
    return g;
}

static void counted_blocks_give_edges_that_add_up(void **state)
{
    struct sample sample = sample_open(machine, "ret\n");
    phial_ra_builder *builder = phial_ra_builder_new(sample.parsed->func.machine, NULL);
    struct seeds seeds = test_seeds(300);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        struct walked_graph g = walk_random_graph(seed);
        phial_ra_builder_reset(builder);
        for (block_id b = 0; b < NUM_BLOCKS; b++) {
            phial_ra_add_block(builder, NULL, 0, (float)g.runs[b] / NUM_WALKS);
            phial_ra_add_inst(builder, NULL, 0, 0, NULL);
            for (uint32_t i = 0; i < g.num_edges[b]; i++)
                phial_ra_add_edge(builder, g.targets[b][i], NULL, 0);
        }
        phial_ra_func func;
        assert_int_equal(phial_ra_build(builder, &func), PHIAL_OK);
        const float *edges = edge_frequencies_of(*state, &func);

        float in[NUM_BLOCKS] = {1}, total = 0, missed = 0;
        for (block_id b = 0; b < NUM_BLOCKS; b++) {
            float out = 0;
            for (uint32_t i = 0; i < g.num_edges[b]; i++) {
                out += *edges;
                in[g.targets[b][i]] += *edges++;
            }
            assert_float_equal(out, g.num_edges[b] ? func.blocks[b].frequency : 0, 1e-3);
        }
        for (block_id b = 0; b < NUM_BLOCKS; b++) {
            total += func.blocks[b].frequency;
            missed += MAX(in[b] - func.blocks[b].frequency, 0);
        }
        assert_true(missed < total / 100);
    }
    phial_ra_builder_free(builder);
    sample_close(&sample);
}

static void the_builder_gives_the_last_edge_its_frequency(void **state)
{
    struct sample sample = sample_open(machine, "ret\n");
    phial_ra_builder *builder = phial_ra_builder_new(sample.parsed->func.machine, NULL);
    phial_ra_func func;
    phial_ra_set_edge_frequency(builder, 1);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_ERR_INPUT);

    phial_ra_builder_reset(builder);
    phial_ra_add_block(builder, NULL, 0, 4);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
    phial_ra_add_edge(builder, 1, NULL, 0);
    phial_ra_set_edge_frequency(builder, -1);
    phial_ra_add_edge(builder, 1, NULL, 0);
    phial_ra_add_block(builder, NULL, 0, 4);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
    assert_int_equal(phial_ra_build(builder, &func), PHIAL_OK);
    assert_true(func.edge_frequencies[0] == -1 && func.edge_frequencies[1] == 0);

    const phial_ra_result *result;
    assert_int_equal(phial_ra_run(*state, &func, NULL, &result), PHIAL_ERR_INPUT);
    assert_contains(phial_ra_error(*state), "edge 0 has a frequency that is negative");
    phial_ra_builder_free(builder);
    sample_close(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_edges_get_what_is_left),
        cmocka_unit_test(crossing_edges_share_in_proportion),
        cmocka_unit_test(one_given_edge_settles_its_neighbours),
        cmocka_unit_test(given_edges_are_scaled_to_their_block),
        cmocka_unit_test(given_edges_survive_a_restatement),
        cmocka_unit_test(counted_blocks_give_edges_that_add_up),
        cmocka_unit_test(the_builder_gives_the_last_edge_its_frequency),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
