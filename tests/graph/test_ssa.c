/* SSA construction: known shapes, and random programs run both before and after. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/vec.h"
#include "graph/ssa.h"

enum { FIRST_PHI = 1 << 20 };

struct fixture {
    struct fault fault;
    struct arena arena;
    index_vec first_succ, succs;
    struct flow flow;
    uint64_t seed;
};

static int set_up(void **state)
{
    struct fixture *t = *state = test_calloc(1, sizeof *t);
    ph_arena_init(&t->arena, NULL, &t->fault);
    return 0;
}

static int tear_down(void **state)
{
    ph_arena_free(&((struct fixture *)*state)->arena);
    test_free(*state);
    return 0;
}

/* Adds the next block. A successor that is NONE is left out. */
static void add_block(struct fixture *t, uint32_t a, uint32_t b)
{
    uint32_t first = t->succs.count;
    VEC_PUSH(&t->arena, t->first_succ, first);
    if (a != NONE)
        VEC_PUSH(&t->arena, t->succs, a);
    if (b != NONE)
        VEC_PUSH(&t->arena, t->succs, b);
}

static struct ssa_builder *begin(struct fixture *t, uint32_t num_variables)
{
    add_block(t, NONE, NONE);
    t->flow = (struct flow){.num_blocks = t->first_succ.count - 1,
                            .first_succ = t->first_succ.at,
                            .succs = t->succs.at};
    ph_flow_order(&t->arena, &t->flow);
    ph_flow_dominators(&t->arena, &t->flow);
    return ph_ssa_begin(&t->arena, &t->flow, num_variables, FIRST_PHI);
}

/* Both variables are read in the header before the body is filled; the body writes only one. */
static void unsealed_loop_header(void **state)
{
    struct fixture *t = *state;
    add_block(t, 1, NONE);
    add_block(t, 2, 3);
    add_block(t, 1, NONE);
    add_block(t, NONE, NONE);
    struct ssa_builder *ssa = begin(t, 2);

    ph_ssa_enter(ssa, 0);
    ph_ssa_write(ssa, 0, 10);
    ph_ssa_write(ssa, 1, 11);
    ph_ssa_enter(ssa, 1);
    uint32_t changed = ph_ssa_read(ssa, 0), kept = ph_ssa_read(ssa, 1);
    assert_true(changed >= FIRST_PHI && kept >= FIRST_PHI);
    ph_ssa_enter(ssa, 2);
    ph_ssa_write(ssa, 0, 12);
    ph_ssa_enter(ssa, 3);
    uint32_t after = ph_ssa_read(ssa, 0), count;

    const struct ssa_phi *phis = ph_ssa_finish(ssa, &count);
    assert_int_equal(count, 1);
    assert_int_equal(phis[0].block, 1);
    assert_int_equal(phis[0].inputs[0], 10);
    assert_int_equal(phis[0].inputs[1], 12);
    assert_int_equal(ph_ssa_resolve(ssa, changed), phis[0].value);
    assert_int_equal(ph_ssa_resolve(ssa, after), phis[0].value);
    assert_int_equal(ph_ssa_resolve(ssa, kept), 11);
}

static void a_last_write_is_read_at_once_in_a_loop(void **state)
{
    struct fixture *t = *state;
    add_block(t, 1, NONE);
    add_block(t, 1, NONE);
    struct ssa_builder *ssa = begin(t, 1);
    ph_ssa_enter(ssa, 0);
    ph_ssa_write_last(ssa, 0, 7);
    ph_ssa_enter(ssa, 1);
    assert_int_equal(ph_ssa_read(ssa, 0), 7);
}

static void written_on_one_path_keeps_its_phi(void **state)
{
    struct fixture *t = *state;
    add_block(t, 1, 2);
    add_block(t, 2, NONE);
    add_block(t, NONE, NONE);
    struct ssa_builder *ssa = begin(t, 1);
    ph_ssa_enter(ssa, 0);
    ph_ssa_enter(ssa, 1);
    ph_ssa_write(ssa, 0, 7);
    ph_ssa_enter(ssa, 2);
    ph_ssa_read(ssa, 0);

    uint32_t count;
    const struct ssa_phi *phis = ph_ssa_finish(ssa, &count);
    assert_int_equal(count, 1);
    assert_int_equal(phis[0].inputs[0], NONE);
    assert_int_equal(phis[0].inputs[1], 7);
}

/* Each variable is written on entry, read after a chain of loops, and written again. A lookup that
 * visited the blocks in between would leave a phi in each, and so take memory for SIZE squared. */
static void untouched_blocks_cost_nothing(void **state)
{
    enum { SIZE = 4000 };
    struct fixture *t = *state;
    add_block(t, 1, NONE);
    for (uint32_t block = 1; block < SIZE; block++)
        add_block(t, block, block + 1);
    add_block(t, NONE, NONE);
    struct ssa_builder *ssa = begin(t, SIZE);

    uint32_t *reads = NEW(&t->arena, uint32_t, SIZE), count;
    for (uint32_t block = 0; block <= SIZE; block++) {
        ph_ssa_enter(ssa, block);
        for (uint32_t v = 0; v < SIZE && block == 0; v++)
            ph_ssa_write(ssa, v, v);
        if (block == SIZE - 1)
            for (uint32_t v = 0; v < SIZE; v++)
                reads[v] = ph_ssa_read(ssa, v);
        for (uint32_t v = 0; v < SIZE && block == SIZE; v++)
            ph_ssa_write(ssa, v, 0);
    }
    ph_ssa_finish(ssa, &count);
    assert_int_equal(count, 0);
    for (uint32_t v = 0; v < SIZE; v++)
        assert_int_equal(ph_ssa_resolve(ssa, reads[v]), v);
    assert_true(t->arena.total < (size_t)SIZE * 1024);
}

/* Each of SIZE tests leads to the join, or to a block that writes one variable and returns. */
static void writes_that_miss_a_wide_join_cost_nothing(void **state)
{
    enum { SIZE = 2000, JOIN = 3 * SIZE };
    struct fixture *t = *state;
    for (uint32_t test = 0; test < JOIN; test += 3) {
        add_block(t, test + 1, test + 3);
        add_block(t, test + 2, JOIN);
        add_block(t, NONE, NONE);
    }
    add_block(t, NONE, NONE);
    struct ssa_builder *ssa = begin(t, SIZE);

    uint32_t *reads = NEW(&t->arena, uint32_t, SIZE), count;
    for (uint32_t rank = 0; rank <= JOIN; rank++) {
        uint32_t block = t->flow.order[rank];
        ph_ssa_enter(ssa, block);
        if (block % 3 == 2)
            ph_ssa_write(ssa, block / 3, 1);
        for (uint32_t v = 0; v < SIZE && block == JOIN; v++)
            reads[v] = ph_ssa_read(ssa, v);
    }
    ph_ssa_finish(ssa, &count);
    for (uint32_t v = 0; v < SIZE; v++)
        assert_int_equal(ph_ssa_resolve(ssa, reads[v]), NONE);
    assert_true(t->arena.total < (size_t)SIZE * 2048);
}

/* ---- Random programs ------------------------------------------------------------------------ */

enum { MAX_BLOCKS = 20, STEPS = 3, VARIABLES = 3, PROGRAMS = 10000, WALK = 200 };
enum action { NOTHING, READ, WRITE, COPY, NUM_ACTIONS };

/* Step s of block b is number b * STEPS + s, which also names the value that it writes. */
struct step {
    enum action action;
    uint32_t to, from;
    uint32_t read; /* what ph_ssa_read() returned */
};

struct program {
    struct step steps[MAX_BLOCKS * STEPS];
    struct ssa_builder *ssa;
    const struct ssa_phi *phis;
    uint32_t num_phis;
    /* While it runs. Every write makes a new number, and 0 is undefined. */
    uint32_t variables[VARIABLES], written[MAX_BLOCKS * STEPS], merged[MAX_BLOCKS * VARIABLES];
};

static uint32_t below(struct fixture *t, uint32_t limit)
{
    t->seed = t->seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(t->seed >> 33) % limit;
}

static uint32_t random_target(struct fixture *t, uint32_t block, uint32_t count)
{
    uint32_t target = below(t, 4) ? block + 1 + below(t, 3) : below(t, count);
    return target < count ? target : NONE;
}

static void build_random_program(struct fixture *t, struct program *p)
{
    uint32_t count = 1 + below(t, MAX_BLOCKS), density = 1 + below(t, 6);
    for (uint32_t block = 0; block < count; block++) {
        uint32_t first = random_target(t, block, count);
        add_block(t, first, below(t, 3) ? random_target(t, block, count) : NONE);
    }
    p->ssa = begin(t, VARIABLES);
    for (uint32_t rank = 0; rank < t->flow.num_reached; rank++) {
        uint32_t block = t->flow.order[rank];
        ph_ssa_enter(p->ssa, block);
        for (uint32_t s = block * STEPS; s < (block + 1) * STEPS; s++) {
            struct step *step = &p->steps[s];
            step->action = below(t, density) ? NOTHING : below(t, NUM_ACTIONS);
            step->to = below(t, VARIABLES);
            step->from = below(t, VARIABLES);
            if (step->action == READ || step->action == COPY)
                step->read = ph_ssa_read(p->ssa, step->from);
            if (step->action == WRITE || step->action == COPY)
                ph_ssa_write(p->ssa, step->to, step->action == COPY ? step->read : s);
        }
    }
    p->phis = ph_ssa_finish(p->ssa, &p->num_phis);
}

/* What an SSA value holds now. Its definition must dominate `block`. */
static uint32_t contents(const struct flow *flow, struct program *p, uint32_t value, uint32_t block)
{
    if (value == NONE)
        return 0;
    if (value < FIRST_PHI) {
        assert_true(dominates(flow, value / STEPS, block));
        return p->written[value];
    }
    uint32_t i = 0;
    while (i < p->num_phis && p->phis[i].value != value)
        i++;
    assert_true(i < p->num_phis && dominates(flow, p->phis[i].block, block));
    return p->merged[i];
}

static void take_edge(const struct flow *flow, struct program *p, uint32_t from, uint32_t edge)
{
    uint32_t to = flow->succs[edge], index = 0, merged[COUNT_OF(p->merged)];
    while (flow->preds[flow->first_pred[to] + index].edge != edge)
        index++;
    for (uint32_t i = 0; i < p->num_phis; i++)
        merged[i] = p->phis[i].block == to ? contents(flow, p, p->phis[i].inputs[index], from)
                                           : p->merged[i];
    memcpy(p->merged, merged, p->num_phis * sizeof *merged);
}

static void run_program(struct fixture *t, struct program *p)
{
    const struct flow *flow = &t->flow;
    memset(p->variables, 0, sizeof p->variables);
    memset(p->merged, 0, sizeof p->merged);
    for (uint32_t clock = 0, block = 0; clock < WALK;) {
        for (uint32_t s = block * STEPS; s < (block + 1) * STEPS; s++) {
            const struct step *step = &p->steps[s];
            clock++;
            if (step->action == READ || step->action == COPY)
                assert_int_equal(contents(flow, p, ph_ssa_resolve(p->ssa, step->read), block),
                                 p->variables[step->from]);
            if (step->action == WRITE)
                p->variables[step->to] = p->written[s] = clock;
            if (step->action == COPY)
                p->variables[step->to] = p->variables[step->from];
        }
        uint32_t first = flow->first_succ[block], count = flow->first_succ[block + 1] - first;
        if (count == 0)
            return;
        uint32_t edge = first + below(t, count);
        take_edge(flow, p, block, edge);
        block = flow->succs[edge];
    }
}

static void assert_no_trivial_phi(const struct flow *flow, const struct program *p)
{
    for (const struct ssa_phi *phi = p->phis; phi != p->phis + p->num_phis; phi++) {
        bool differs = phi->block == 0;
        for (uint32_t i = 0; i < count_preds(flow, phi->block); i++)
            differs |= phi->inputs[i] != phi->inputs[0] && phi->inputs[i] != phi->value;
        assert_true(differs);
    }
}

static void random_programs_read_what_was_written(void **state)
{
    struct fixture *t = *state;
    for (unsigned n = 0; n < PROGRAMS; n++) {
        ph_arena_reset(&t->arena);
        t->first_succ = t->succs = (index_vec){0};
        struct program p = {0};
        build_random_program(t, &p);
        assert_no_trivial_phi(&t->flow, &p);
        for (unsigned run = 0; run < 8; run++)
            run_program(t, &p);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(unsealed_loop_header, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_last_write_is_read_at_once_in_a_loop, set_up, tear_down),
        cmocka_unit_test_setup_teardown(written_on_one_path_keeps_its_phi, set_up, tear_down),
        cmocka_unit_test_setup_teardown(untouched_blocks_cost_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(writes_that_miss_a_wide_join_cost_nothing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(random_programs_read_what_was_written, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
