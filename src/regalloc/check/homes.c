/* Homes.
 *
 * A demand for a variable that is assigned in a few of the blocks before a join forks into all of
 * them, so k such variables at a join of n edges cost k times n:
 *
 *     @top:    switch -> @case0, @case1, ...
 *     @case0:  %f0[rax] = read;  + store slot(0) <- rax;  jump -> @top
 *     @case1:  %f1[rax] = read;  + store slot(8) <- rax;  jump -> @top
 *
 * But here the blocks that write slot(0) are those that assign %f0. If each of them leaves the slot
 * holding the variable, then by induction it does at the start of every block, and only those few
 * need a proof. That claim is stronger than the demand: if it fails, the result may still be right.
 */
#include "regalloc/check/homes.h"

#include "base/bits.h"
#include "base/sort.h"

#define NOT_A_HOME (NONE - 1)

/* The writes of one subject that have not been looked at. */
struct write_cursor {
    const struct check_write *next, *end;
};

static struct write_cursor home_writes_of(const struct checker *checker, uint32_t subject)
{
    return (struct write_cursor){checker->writes + checker->first_write[subject],
                                 checker->writes + checker->first_write[subject + 1]};
}

/* Passes the writes before step `end`, and returns the step of the last, or 0 if there is none. */
static uint32_t home_pass_writes(struct write_cursor *cursor, uint32_t end)
{
    uint32_t last = 0;
    for (; cursor->next != cursor->end && cursor->next->step < end; cursor->next++)
        last = cursor->next->step;
    return last;
}

/* Whether the next `stores` are in block `b`, after step `assigned`, or else on all its edges. */
static bool home_is_stored(const struct checker *checker, struct check_homes *homes,
                           struct write_cursor *stores, block_id b, uint32_t assigned)
{
    const phial_ra_block *block = &checker->func->blocks[b];
    if (home_pass_writes(stores, checker->block_steps[b].first) != 0)
        return false;
    bool in_block = home_pass_writes(stores, checker->block_steps[b].end) >= assigned;
    if (in_block && block->num_edges > 0)
        VEC_PUSH(checker->arena, homes->unproved, (struct check_exit){b, NONE});
    for (edge_id e = block->first_edge; !in_block && e < block->first_edge + block->num_edges;
         e++) {
        if (home_pass_writes(stores, checker->edge_steps[e].end) == 0)
            return false;
        VEC_PUSH(checker->arena, homes->unproved, (struct check_exit){b, e});
    }
    return true;
}

/* Whether each assignment is followed by a write of the slot, and nothing else writes it. */
static bool home_is_likely(const struct checker *checker, struct check_homes *homes,
                           struct check_home home)
{
    struct write_cursor assignments = home_writes_of(checker, home.value);
    struct write_cursor stores = home_writes_of(checker, checker->func->num_values + home.place);
    bool likely = assignments.next != assignments.end;
    while (likely && assignments.next != assignments.end) {
        if (checker->steps[assignments.next->step].kind == CHECK_EDGE)
            return false;
        block_id block = checker->steps[assignments.next->step].block;
        uint32_t assigned = home_pass_writes(&assignments, checker->block_steps[block].end);
        likely = home_is_stored(checker, homes, &stores, block, assigned);
    }
    return likely && stores.next == stores.end;
}

bool ph_check_assume_home(const struct checker *checker, struct check_homes *homes,
                          struct check_home home, block_id block)
{
    if (phial_ra_kind_of(checker->places.at[home.place].loc) != PHIAL_RA_LOC_SLOT ||
        is_reference(checker->func, home.value))
        return false;
    uint32_t *index = map_slot(checker->arena, &homes->known, pair_key(home.place, home.value));
    homes->unproved.count = 0;
    if (*index == NONE) {
        *index = home_is_likely(checker, homes, home) ? homes->list.count : NOT_A_HOME;
        if (*index != NOT_A_HOME)
            VEC_PUSH(checker->arena, homes->list, home);
    }
    if (*index != NOT_A_HOME)
        VEC_PUSH(checker->arena, homes->reads, pair_key(*index, block));
    return *index != NOT_A_HOME;
}

/* ---- Ranges: plain liveness, for 64 homes at a time ----------------------------------------- */

/* Masks of homes. */
struct home_block {
    uint64_t assigned, live_in, live_through;
    bool is_queued;
};

struct home_batch {
    const struct checker *checker;
    const struct check_home *homes;
    struct home_block *blocks;
    uint32_t *queue; /* a ring with room for every block */
    uint32_t head, length;
};

static void home_make_live(struct home_batch *batch, block_id b, uint64_t homes)
{
    struct home_block *block = &batch->blocks[b];
    if (homes & ~block->live_in && !block->is_queued) {
        batch->queue[(batch->head + batch->length++) % batch->checker->func->num_blocks] = b;
        block->is_queued = true;
    }
    block->live_in |= homes;
}

static void home_spread_liveness(struct home_batch *batch)
{
    const struct check_graph *graph = &batch->checker->graph;
    while (batch->length > 0) {
        block_id b = batch->queue[batch->head];
        batch->head = (batch->head + 1) % batch->checker->func->num_blocks;
        batch->length--;
        batch->blocks[b].is_queued = false;
        for (uint32_t p = graph->first_pred[b]; p < graph->first_pred[b + 1]; p++) {
            struct home_block *pred = &batch->blocks[graph->preds[p].block];
            pred->live_through |= batch->blocks[b].live_in & ~pred->assigned;
            home_make_live(batch, graph->preds[p].block, pred->live_through);
        }
    }
}

static void home_list_ranges(const struct home_batch *batch, range_vec *ranges)
{
    const struct checker *checker = batch->checker;
    const phial_ra_func *func = checker->func;
    uint32_t starts[64] = {0};
    uint64_t before = 0;
    for (block_id b = 0; b <= func->num_blocks; b++) {
        uint64_t now = b < func->num_blocks ? batch->blocks[b].live_through : 0;
        inst_id inst = b < func->num_blocks ? func->blocks[b].first_inst : func->num_insts;
        FOR_BITS (i, now & ~before)
            starts[i] = inst;
        FOR_BITS (i, before & ~now) {
            struct check_home home = batch->homes[i];
            VEC_PUSH(
                checker->arena, *ranges,
                (phial_ra_range){home.value, checker->places.at[home.place].loc, starts[i], inst});
        }
        before = now;
    }
}

void ph_check_home_ranges(const struct checker *checker, struct check_homes *homes,
                          range_vec *ranges)
{
    uint32_t num_blocks = checker->func->num_blocks, read = 0;
    struct home_batch batch = {.checker = checker,
                               .blocks = NEW(checker->arena, struct home_block, num_blocks),
                               .queue = NEW(checker->arena, uint32_t, num_blocks)};
    const uint64_t *reads = homes->reads.at;
    ph_sort_words(checker->arena, homes->reads.at, homes->reads.count);
    for (uint32_t first = 0; first < homes->list.count; first += 64) {
        uint32_t count = MIN(homes->list.count - first, 64);
        batch.homes = homes->list.at + first;
        memset(batch.blocks, 0, num_blocks * sizeof *batch.blocks);
        for (uint32_t i = 0; i < count; i++)
            for (struct write_cursor w = home_writes_of(checker, batch.homes[i].value);
                 w.next != w.end; w.next++)
                batch.blocks[checker->steps[w.next->step].block].assigned |= bit(i);
        for (; read < homes->reads.count && reads[read] >> 32 < first + count; read++)
            home_make_live(&batch, (uint32_t)reads[read], bit((reads[read] >> 32) - first));
        home_spread_liveness(&batch);
        home_list_ranges(&batch, ranges);
    }
}
