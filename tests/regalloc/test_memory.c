/* Memory: each allocation may fail, a warm context makes none, and results do not depend on it. */
#include <phial/machines.h>

#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "harness.h"

/* A memory allocator that counts, fails when told to, and hands out dirty memory. */
struct pool {
    phial_memory hooks;
    uint32_t calls, failing_call; /* calls count from 1 */
    size_t outstanding;
    int dirt;
};

static void *pool_allocate(void *user, size_t size)
{
    struct pool *pool = user;
    if (++pool->calls == pool->failing_call)
        return NULL;
    pool->outstanding += size;
    void *memory = malloc(size);
    assert_non_null(memory);
    return memset(memory, pool->dirt, size);
}

static void pool_release(void *user, void *pointer, size_t size)
{
    ((struct pool *)user)->outstanding -= size;
    free(pointer);
}

static void pool_start(struct pool *pool, uint32_t failing_call)
{
    *pool =
        (struct pool){{pool_allocate, pool_release, pool}, 0, failing_call, 0, (int)failing_call};
}

static bool pool_has_failed(const struct pool *pool)
{
    return pool->failing_call != 0 && pool->calls >= pool->failing_call;
}

/* ---- Work to do ----------------------------------------------------------------------------- */

enum { NUM_CARRIED = 24 };

/* A chain of loops, each with a call, that carry more values than there are registers. */
static phial_status build_loops(phial_ra_builder *builder, uint32_t num_loops, phial_ra_func *func)
{
    const uint64_t *call = phial_ra_find_machine("x86-32")->call_clobbers;
    uint32_t values[NUM_CARRIED], turned[NUM_CARRIED];
    phial_ra_builder_reset(builder);
    phial_ra_add_block(builder, NULL, 0, 0);
    for (uint32_t i = 0; i < NUM_CARRIED; i++) {
        values[i] = phial_ra_add_value(builder, 0, 0);
        phial_ra_add_inst(builder, (phial_ra_operand[]){phial_ra_def(values[i])}, 1, 0, NULL);
    }
    for (uint32_t loop = 1; loop <= num_loops; loop++) {
        phial_ra_add_edge(builder, loop, values, NUM_CARRIED);
        for (uint32_t i = 0; i < NUM_CARRIED; i++)
            turned[(i + 1) % NUM_CARRIED] = values[i] = phial_ra_add_value(builder, 0, 0);
        phial_ra_add_block(builder, values, NUM_CARRIED, 0);
        for (uint32_t i = 0; i < NUM_CARRIED; i++)
            phial_ra_add_inst(builder, (phial_ra_operand[]){phial_ra_use(values[i])}, 1,
                              i == 0 ? PHIAL_RA_CALL : 0, i == 0 ? call : NULL);
        phial_ra_add_edge(builder, loop, turned, NUM_CARRIED);
    }
    return phial_ra_build(builder, func);
}

static bool hash_bytes(void *user, const void *bytes, size_t size)
{
    uint64_t *hash = user;
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3u;
    return true;
}

enum call {
    RUN,
    CHECK = RUN + NUM_ALLOCATORS,
    RANGES,
    MEASURE,
    DUMP,
    DUMP_RANGES,
    LOWER,
    RESOLVE,
    NUM_CALLS
};

struct job {
    const phial_ra_func *func;
    const phial_ra_result *result; /* from another context */
};

static phial_status resolve_rotation(phial_ra *ra, const phial_ra_func *func, uint64_t *hash)
{
    enum { MOST = 4096 };
    phial_ra_move moves[MOST];
    uint32_t count = func->num_insts % MOST;
    for (uint32_t i = 0; i < count; i++)
        moves[i] = (phial_ra_move){phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 4 * i),
                                   phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 4 * ((i + 1) % count))};
    phial_ra_parallel_copy copy = {.machine = func->machine, .moves = moves, .num_moves = count};
    for (uint32_t i = 0; i < 2; i++)
        copy.temps[i] = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 4 * (MOST + i));
    const phial_ra_edit *edits;
    phial_status status = phial_ra_resolve(ra, &copy, &edits, &count);
    for (uint32_t i = 0; status == PHIAL_OK && i < count; i++)
        *hash = (*hash * 31 + edits[i].from) * 31 + edits[i].to;
    return status;
}

/* Makes one call, and sets `*hash` from what it returns. */
static phial_status make_call(phial_ra *ra, enum call call, const struct job *job, uint64_t *hash)
{
    const phial_writer writer = {hash_bytes, hash};
    const phial_ra_result *result;
    const phial_ra_range *ranges;
    phial_ra_lowering lowering;
    phial_ra_stats stats;
    phial_status status;
    uint32_t count;
    *hash = 0;
    switch (call) {
    case CHECK:
        return phial_ra_check(ra, job->func, job->result);
    case RANGES:
        status = phial_ra_ranges(ra, job->func, job->result, &ranges, &count);
        hash_bytes(hash, ranges, count * sizeof *ranges);
        return status;
    case MEASURE:
        status = phial_ra_measure(ra, job->func, job->result, &stats);
        *hash = status == PHIAL_OK ? (uint64_t)stats.cost : 0;
        return status;
    case DUMP:
        return phial_ra_dump(ra, job->func, job->result, NULL, &writer);
    case DUMP_RANGES:
        return phial_ra_dump_ranges(ra, job->func, job->result, NULL, &writer);
    case LOWER:
        if ((status = phial_ra_lower_phis(ra, job->func, &lowering)) == PHIAL_OK)
            hash_bytes(hash, lowering.copies, lowering.num_copies * sizeof *lowering.copies);
        return status;
    case RESOLVE:
        return resolve_rotation(ra, job->func, hash);
    default:
        status = phial_ra_run(ra, job->func,
                              &(phial_ra_options){.allocator = (phial_ra_allocator)call}, &result);
        assert_true((status == PHIAL_OK) == (result != NULL));
        return status == PHIAL_OK ? phial_ra_dump(ra, job->func, result, NULL, &writer) : status;
    }
}

/* Arenas ask for memory seldom, so each size of function runs out at other places. */
static void for_each_size(void (*test)(const struct job *job))
{
    phial_ra_builder *builder =
        phial_ra_builder_new(&phial_ra_find_machine("x86-32")->machine, NULL);
    phial_ra *ra = phial_ra_new(NULL);
    for (uint32_t num_loops = 1; num_loops < 60; num_loops += 1 + num_loops / 2) {
        phial_ra_func func;
        struct job job = {&func, NULL};
        assert_int_equal(build_loops(builder, num_loops, &func), PHIAL_OK);
        assert_int_equal(phial_ra_run(ra, &func, NULL, &job.result), PHIAL_OK);
        test(&job);
    }
    phial_ra_free(ra);
    phial_ra_builder_free(builder);
}

/* ---- Running out ---------------------------------------------------------------------------- */

static void fail_each_allocation_of_calls(const struct job *job)
{
    for (enum call call = RUN; call < NUM_CALLS; call++) {
        struct pool pool;
        uint64_t expected, hash;
        phial_ra *ra = phial_ra_new(NULL);
        assert_int_equal(make_call(ra, call, job, &expected), PHIAL_OK);
        phial_ra_free(ra);

        pool_start(&pool, 1);
        assert_null(phial_ra_new(&pool.hooks));
        do {
            pool_start(&pool, pool.failing_call + 1);
            ra = phial_ra_new(&pool.hooks);
            phial_status status = make_call(ra, call, job, &hash);
            assert_int_equal(status, pool_has_failed(&pool) ? PHIAL_ERR_MEMORY : PHIAL_OK);
            if (status != PHIAL_OK) {
                assert_string_equal(phial_ra_error(ra), "out of memory");
                assert_int_equal(make_call(ra, call, job, &hash), PHIAL_OK);
            }
            assert_int_equal(hash, expected);
            phial_ra_free(ra);
            assert_int_equal(pool.outstanding, 0);
        } while (pool_has_failed(&pool));
    }
}

static void calls_survive_each_failed_allocation(void **state)
{
    (void)state;
    for_each_size(fail_each_allocation_of_calls);
}

static void assert_same_function(const phial_ra_func *func, const struct job *job)
{
    phial_ra *ra = phial_ra_new(NULL);
    uint64_t expected, hash;
    assert_int_equal(make_call(ra, DUMP, job, &expected), PHIAL_OK);
    assert_int_equal(make_call(ra, DUMP, &(struct job){func, job->result}, &hash), PHIAL_OK);
    assert_int_equal(hash, expected);
    phial_ra_free(ra);
}

static void fail_each_allocation_of_builder(const struct job *job)
{
    struct pool pool;
    pool_start(&pool, 1);
    assert_null(phial_ra_builder_new(job->func->machine, &pool.hooks));
    do {
        pool_start(&pool, pool.failing_call + 1);
        phial_ra_builder *builder = phial_ra_builder_new(job->func->machine, &pool.hooks);
        phial_ra_func func;
        phial_status status = build_loops(builder, job->func->num_blocks - 1, &func);
        assert_int_equal(status, pool_has_failed(&pool) ? PHIAL_ERR_MEMORY : PHIAL_OK);
        assert_int_equal(build_loops(builder, job->func->num_blocks - 1, &func), PHIAL_OK);
        assert_same_function(&func, job);

        uint32_t calls = pool.calls;
        assert_int_equal(build_loops(builder, job->func->num_blocks - 1, &func), PHIAL_OK);
        assert_int_equal(pool.calls, calls);
        phial_ra_builder_free(builder);
        assert_int_equal(pool.outstanding, 0);
    } while (pool_has_failed(&pool));
}

static void the_builder_survives_each_failed_allocation(void **state)
{
    (void)state;
    for_each_size(fail_each_allocation_of_builder);
}

static void fail_each_allocation_of_reader(const struct job *job)
{
    phial_ra *ra = phial_ra_new(NULL);
    char *text = dump_to_text(ra, job->func, job->result, NULL);
    struct pool pool;
    pool_start(&pool, 1);
    assert_null(phial_ra_reader_new("f", text, strlen(text), &pool.hooks));
    do {
        pool_start(&pool, pool.failing_call + 1);
        phial_ra_reader *reader = phial_ra_reader_new("f", text, strlen(text), &pool.hooks);
        const phial_ra_parsed *parsed;
        phial_status status = phial_ra_read(reader, &parsed);
        assert_int_equal(status, pool_has_failed(&pool) ? PHIAL_ERR_MEMORY : PHIAL_OK);
        if (status != PHIAL_OK) {
            assert_contains(phial_ra_reader_error(reader), "error: out of memory\n");
            assert_int_equal(phial_ra_read(reader, &parsed), PHIAL_OK);
        }
        assert_same_function(&parsed->func, job);
        assert_contains(phial_ra_reader_locate(reader, ra), "error: ");
        phial_ra_reader_free(reader);
        assert_int_equal(pool.outstanding, 0);
    } while (pool_has_failed(&pool));
    free(text);
    phial_ra_free(ra);
}

static void the_reader_survives_each_failed_allocation(void **state)
{
    (void)state;
    for_each_size(fail_each_allocation_of_reader);
}

/* ---- Warm contexts -------------------------------------------------------------------------- */

static void repeat_each_call(const struct job *job)
{
    for (enum call call = RUN; call < NUM_CALLS; call++) {
        struct pool pool;
        uint64_t hash;
        pool_start(&pool, 0);
        phial_ra *ra = phial_ra_new(&pool.hooks);
        for (int round = 0; round < 3; round++) {
            assert_int_equal(make_call(ra, call, job, &hash), PHIAL_OK);
            pool.failing_call = pool.calls + 1;
        }
        phial_ra_free(ra);
    }
}

static void a_warm_context_allocates_nothing(void **state)
{
    (void)state;
    for_each_size(repeat_each_call);
}

/* A context that has seen other functions against a new one, whose memory is dirty. */
static void results_depend_on_the_input_alone(void **state)
{
    (void)state;
    enum { DEFAULT_RUNS = 3000 };
    struct generator *generator = generator_new();
    phial_ra *warm = phial_ra_new(NULL);
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        struct pool pool;
        pool_start(&pool, 0);
        pool.dirt = (int)(seed / NUM_ALLOCATORS % 256);
        phial_ra *cold = phial_ra_new(&pool.hooks);
        struct job job = {generate_function(generator, seed), NULL};
        uint64_t expected, hash;
        assert_int_equal(make_call(warm, RUN + seed % NUM_ALLOCATORS, &job, &expected), PHIAL_OK);
        assert_int_equal(make_call(cold, RUN + seed % NUM_ALLOCATORS, &job, &hash), PHIAL_OK);
        if (hash != expected)
            fail_msg("seed %llu is allocated in two ways", (unsigned long long)seed);
        phial_ra_free(cold);
    }
    phial_ra_free(warm);
    generator_free(generator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_survive_each_failed_allocation),
        cmocka_unit_test(the_builder_survives_each_failed_allocation),
        cmocka_unit_test(the_reader_survives_each_failed_allocation),
        cmocka_unit_test(a_warm_context_allocates_nothing),
        cmocka_unit_test(results_depend_on_the_input_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
