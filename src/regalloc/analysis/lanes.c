/* Liveness between blocks: lanes and rows.
 *
 * Needs:   each value's definition and chain of uses.
 * Ensures: the intervals, lanes and rows of liveness.h.
 * Method:  the values that outlive their blocks are dealt into lanes. Rows take two passes over the
 *          blocks, with no iteration (Brandner et al., 2011): one back along the forward edges, and
 *          one that spreads what is live into each loop over it.
 *
 *     @0: %a = ... -> @1     @1: use %a -> @2     @2: branch -> @1, @3
 *
 * The first pass finds %a live into @1 and out of @0; it does not follow the edge from @2 back to
 * @1. The second sees %a live into the loop's header, and makes it live all through @1 and @2. */
#include "regalloc/analysis/liveness.h"

/* A value that is read in a loop that it is not defined in is live all through that loop. Only its
 * last use can extend its interval. Returns the rank of the interval's last block. */
static uint32_t finish_interval(const struct liveness *live, struct live_value *value)
{
    const struct job *job = live->job;
    block_id block = value->last_block;
    uint32_t loop = outermost_loop_after(&job->flow, block, job->flow.rank[value->block]);
    if (loop == 0)
        return job->flow.rank[block];
    uint32_t last = job->flow.loops[loop].end - 1;
    value->end = job->spans[job->flow.order[last]].end + 1;
    return last;
}

/* Lists the values that get none. */
static void deal_lanes(const struct job *job, struct liveness *live, index_vec *laneless)
{
    /* Lists of lanes: those that are free, and those that come free after each block. */
    uint32_t *freed_after = NEW_NONE(job->arena, uint32_t, job->flow.num_reached);
    uint32_t *next = NEW(job->arena, uint32_t, MIN(live->num_globals + FIRST_OWN_LANE, MAX_LANES));
    uint32_t spare = NONE, num_lanes = FIRST_OWN_LANE, rank = 0;
    for (uint32_t i = 0; i < live->num_globals; i++) {
        struct live_value *value = &live->values[live->globals[i]];
        uint32_t last = finish_interval(live, value);
        while (spare == NONE && rank < job->flow.rank[value->block])
            spare = freed_after[rank++];
        uint32_t lane = spare;
        if (lane != NONE) {
            spare = next[lane];
        } else if (num_lanes < MAX_LANES) {
            lane = num_lanes++;
        } else {
            value->lane = LANE_OVERFLOW;
            VEC_PUSH(job->arena, *laneless, live->globals[i]);
            continue;
        }
        next[lane] = freed_after[last];
        freed_after[last] = lane;
        value->lane = (uint16_t)lane;
    }
    live->words = (uint32_t)bitset_words(num_lanes);
}

/* Starts each block's first row with what it reads, and its second with what it defines. Returns
 * false if a definition does not dominate a use. */
static bool seed_rows(struct liveness *live)
{
    const struct flow *flow = &live->job->flow;
    const struct use *uses = live->uses;
    size_t words = live->words;
    bool all_dominate = true;
    for (uint32_t i = 0; i < live->num_globals; i++) {
        const struct live_value *value = &live->values[live->globals[i]];
        uint64_t *column = live->rows + value->lane / 64, mask = bit(value->lane % 64);
        block_id home = value->block;
        for (use_id use = value->first_use; use; use = uses[use].next) {
            all_dominate &= dominates(flow, home, uses[use].block);
            column[2 * words * uses[use].block] |= mask;
        }
        column[2 * words * home + words] |= mask;
    }
    return all_dominate;
}

static void flow_rows_back(struct liveness *live)
{
    const struct flow *flow = &live->job->flow;
    size_t words = live->words;
    for (size_t word = 0; word < words; word++) {
        uint64_t *rows = live->rows + word;
        for (uint32_t rank = flow->num_reached; rank-- > 0;) {
            block_id block = flow->order[rank];
            uint64_t leaving = 0, *in = &rows[2 * words * block], *out = in + words;
            for (edge_id e = flow->first_succ[block], end = flow->first_succ[block + 1]; e < end;
                 e++) {
                block_id succ = flow->succs[e];
                uint64_t wanted = rows[2 * words * block_entered(flow, succ, rank)];
                leaving |= flow->rank[succ] > rank ? wanted : 0;
            }
            *in = (*in | leaving) & ~*out;
            *out = leaving;
        }
    }
}

static void spread_rows_over_loops(struct liveness *live)
{
    const struct flow *flow = &live->job->flow;
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        uint32_t block = flow->order[rank], loop = flow->loop_of[block];
        if (loop == 0)
            continue;
        const uint64_t *through = row_in(live, header_around(flow, block));
        uint64_t *in = row_in(live, block), *out = row_out(live, block);
        bool is_header = flow->loops[loop].header == block;
        for (uint32_t word = 0; word < live->words; word++) {
            in[word] |= through[word];
            out[word] |= is_header ? in[word] : through[word];
        }
    }
}

/* Lists the values that outlive their blocks, by the rank of the block, and notes the classes in
 * use. Returns false if a value is read by the instruction that defines it; or is read but defined
 * by no reachable code, which is an error or an undefined value. */
static bool find_globals(struct liveness *live)
{
    const struct job *job = live->job;
    uint64_t *keys = NEW(job->arena, uint64_t, job->func.num_values + 1), *end = keys;
    unsigned classes = 0;
    for (value_id value = 0, count = job->func.num_values; value < count; value++) {
        struct live_value *info = &live->values[value];
        if (UNLIKELY(!info->def)) {
            if (info->first_use && !always_recomputable(&job->func, value))
                return false;
            classes |= info->first_use ? info->class_bit : 0;
            continue;
        }
        if (live->uses[info->first_use].position == info->def)
            return false;
        classes |= info->class_bit;
        info->end = MAX(info->end, info->def);
        *end = (uint64_t)job->flow.rank[info->block] << 32 | value;
        end += info->end > job->spans[info->block].end;
    }
    live->classes = classes;
    live->num_globals = (uint32_t)(end - keys);
    if (live->num_globals == 0)
        return true;

    /* A counting sort. */
    value_id *globals = NEW(job->arena, uint32_t, live->num_globals);
    uint32_t *next = NEW_ZEROED(job->arena, uint32_t, job->flow.num_reached + 1);
    for (const uint64_t *key = keys; key != end; key++)
        next[(*key >> 32) + 1]++;
    for (uint32_t rank = 1, count = job->flow.num_reached; rank < count; rank++)
        next[rank] += next[rank - 1];
    for (const uint64_t *key = keys; key != end; key++)
        globals[next[*key >> 32]++] = (uint32_t)*key;
    live->globals = globals;
    return true;
}

static void find_overflow(struct liveness *live, index_vec laneless)
{
    live->overflow = NEW(live->job->arena, struct live_sets, 1);
    ph_find_live_sets(live, laneless.at, laneless.count, live->overflow);
    for (size_t row = 0; row < 2 * (size_t)live->job->func.num_blocks; row++)
        bitset_add(live->rows + row * live->words, LANE_OVERFLOW);
}

bool ph_find_lanes(struct liveness *live)
{
    const struct job *job = live->job;
    index_vec laneless = {0};
    if (!find_globals(live))
        return false;
    live->words = 1;
    if (live->num_globals)
        deal_lanes(job, live, &laneless);
    live->rows = NEW_ZEROED(job->arena, uint64_t, (uint64_t)job->func.num_blocks * 2 * live->words);
    if (live->num_globals == 0)
        return true;
    if (!seed_rows(live))
        return false;
    flow_rows_back(live);
    if (job->flow.num_loops > 1)
        spread_rows_over_loops(live);
    if (laneless.count)
        find_overflow(live, laneless);
    return true;
}
