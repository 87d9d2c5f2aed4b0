/* Order, loops and dominators on random graphs, against their definitions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/bits.h"
#include "base/map.h"
#include "graph/flow.h"

enum { MAX_BLOCKS = 24, MAX_SUCCS = 3, GRAPHS = 20000 };

/* The blocks that `from` reaches by one edge or more, entering only blocks in `allowed`. */
static uint64_t reach(const struct flow *flow, uint32_t from, uint64_t allowed)
{
    uint64_t seen = 0;
    for (uint64_t pending = bit(from); pending;) {
        unsigned block = lowest_bit(pending);
        pending &= pending - 1;
        for (uint32_t e = flow->first_succ[block]; e < flow->first_succ[block + 1]; e++) {
            pending |= bit(flow->succs[e]) & allowed & ~seen;
            seen |= bit(flow->succs[e]) & allowed;
        }
    }
    return seen;
}

static void check_order(const struct flow *flow, uint64_t reached)
{
    assert_int_equal(flow->num_reached, count_bits(reached));
    for (uint32_t block = 0; block < flow->num_blocks; block++) {
        assert_int_equal(flow->rank[block] != NONE, reached >> block & 1);
        uint32_t previous = 0;
        for (uint32_t p = flow->first_pred[block]; p < flow->first_pred[block + 1]; p++) {
            struct pred pred = flow->preds[p];
            assert_int_equal(flow->succs[pred.edge], block);
            assert_in_range(flow->rank[pred.block], previous, flow->num_reached - 1);
            previous = flow->rank[pred.block];
            if (previous >= flow->rank[block])
                assert_true(is_loop_header(flow, block) &&
                            loop_contains(flow, flow->loop_of[block], pred.block));
        }
    }
}

static void check_dominators(const struct flow *flow, uint64_t reached)
{
    FOR_BITS (a, reached) {
        uint64_t avoiding = a == 0 ? 0 : reach(flow, 0, ~bit(a)) | 1;
        FOR_BITS (b, reached)
            assert_int_equal(dominates(flow, a, b), !(avoiding >> b & 1));
        assert_int_equal(flow->dom_order[flow->dom_first[a]], a);
    }
}

static void check_loops(const struct flow *flow)
{
    bool any_irreducible = false;
    for (uint32_t l = 1; l < flow->num_loops; l++) {
        const struct loop *loop = &flow->loops[l];
        uint64_t members = 0;
        for (uint32_t i = loop->first; i < loop->end; i++)
            members |= bit(flow->order[i]);
        bool side_entrance = false;
        FOR_BITS (block, members) {
            assert_int_equal(reach(flow, block, members), members);
            assert_in_range(flow->loop_of[block], l, loop->last_inner);
            side_entrance |= !dominates(flow, loop->header, block);
        }
        assert_int_equal(flow->order[loop->first], loop->header);
        assert_int_equal(loop->depth, flow->loops[loop->parent].depth + 1);
        assert_int_equal(loop->irreducible, side_entrance);
        any_irreducible |= side_entrance;
    }
    assert_int_equal(flow->irreducible, any_irreducible);
}

static void check_renumbering(struct arena *arena, const struct flow *known)
{
    uint32_t first_succ[MAX_BLOCKS + 1] = {0}, succs[MAX_BLOCKS * MAX_SUCCS], num_edges = 0;
    uint32_t count = known->num_reached;
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t block = known->order[rank];
        for (uint32_t e = known->first_succ[block]; e < known->first_succ[block + 1]; e++)
            succs[num_edges++] = known->rank[known->succs[e]];
        first_succ[rank + 1] = num_edges;
    }
    struct flow found = {.num_blocks = count, first_succ, succs}, taken = found;
    ph_flow_order(arena, &found);
    ph_flow_dominators(arena, &found);
    taken.num_loops = found.num_loops;
    taken.loop_of = NEW_ZEROED(arena, uint32_t, count);
    for (uint32_t l = 1; l < found.num_loops; l++)
        taken.loop_of[found.loops[l].header] = found.loops[l].end - found.loops[l].first;
    ph_flow_given(arena, &taken, found.idom);
    taken.irreducible = found.irreducible;
    for (uint32_t l = 1; l < found.num_loops; l++)
        taken.loops[l].irreducible = found.loops[l].irreducible;
    assert_memory_equal(taken.order, found.order, count * sizeof *found.order);
    assert_memory_equal(taken.loop_of, found.loop_of, count * sizeof *found.loop_of);
    assert_memory_equal(taken.first_pred, found.first_pred, (count + 1) * sizeof *found.first_pred);
    assert_memory_equal(taken.preds, found.preds, num_edges * sizeof *found.preds);
    check_dominators(&taken, low_bits(count));
    check_loops(&taken);
}

static void check_tangle(void *arena)
{
    enum { STATES = 2 * CACHED_BLOCKS };
    uint32_t *first_succ = NEW(arena, uint32_t, STATES + 1),
             *succs = NEW(arena, uint32_t, 2 * STATES);
    first_succ[0] = 0;
    for (size_t block = 0; block < STATES; block++) {
        succs[2 * block] = 1 + block % (STATES - 1);
        succs[2 * block + 1] = 1 + (7 * block + 3) % (STATES - 1);
        first_succ[block + 1] = 2 * block + 2;
    }
    struct flow flow = {.num_blocks = STATES, first_succ, succs};
    ph_flow_order(arena, &flow);
    assert_int_equal(flow.first_pred[STATES], 2 * STATES);
    for (uint32_t block = 0; block < STATES; block++)
        assert_int_equal(flow.order[block], block);
}

static void check_random_graphs(void *arena)
{
    uint64_t counter = 0;
    for (int i = 0; i < GRAPHS; i++) {
        uint32_t first_succ[MAX_BLOCKS + 1] = {0}, succs[MAX_BLOCKS * MAX_SUCCS], count = 0;
        struct flow flow = {.num_blocks = 1 + i % MAX_BLOCKS, first_succ, succs};
        for (uint32_t block = 0; block < flow.num_blocks; block++) {
            for (uint32_t n = hash_word(hash_word(++counter)) % (MAX_SUCCS + 1); n > 0; n--) {
                uint32_t random = hash_word(hash_word(++counter));
                succs[count++] =
                    (random % 4 ? block + 1 + random / 4 % 3 : random / 4) % flow.num_blocks;
            }
            first_succ[block + 1] = count;
        }
        ph_arena_reset(arena);
        ph_flow_order(arena, &flow);
        ph_flow_dominators(arena, &flow);
        uint64_t reached = reach(&flow, 0, UINT64_MAX) | 1;
        check_order(&flow, reached);
        check_dominators(&flow, reached);
        check_loops(&flow);
        check_renumbering(arena, &flow);
    }
}

static void run_in_arena(void (*check)(void *arena))
{
    struct fault fault = {0};
    struct arena arena;
    ph_arena_init(&arena, NULL, &fault);
    assert_int_equal(ph_attempt(&fault, check, &arena), PHIAL_OK);
    ph_arena_free(&arena);
}

static void random_graphs_match_the_definitions(void **state)
{
    (void)state;
    run_in_arena(check_random_graphs);
}

static void a_large_tangle_keeps_its_order(void **state)
{
    (void)state;
    run_in_arena(check_tangle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_graphs_match_the_definitions),
                                       cmocka_unit_test(a_large_tangle_keeps_its_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
