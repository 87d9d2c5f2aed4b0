/* Looking up the pending reads of SSA construction.
 *
 * A plain lookup visits every block on its way, for every variable. This one climbs the dominator
 * tree instead. The paths from a block's immediate dominator to the block stay within one span of
 * the order, so if the variable is not written in that span, the block needs no phi for it. Jump
 * pointers (Myers, 1983) take any number of such steps in logarithmic time. A variable therefore
 * costs only its reads and the spans that hold one of its writes.
 *
 *     0: x = 1     1: branch     2: x = 2     3: join     4: branch     5: ...     6: read x
 *
 * The span of block 6 is block 5, and that of 4 is empty, so the read climbs to 3. The span of 3
 * holds the write in 2: there x gets an entry, which becomes a phi of the two writes. */
#include "graph/ssa_builder.h"

enum { MIN_WIDE_JOIN = 4, MAX_FORWARD_EDGES = 16 };

static void build_ssa_jumps(struct ssa_builder *ssa)
{
    const struct flow *flow = ssa->flow;
    struct ssa_jump *jumps = NEW(ssa->arena, struct ssa_jump, flow->num_reached);
    jumps[0] = (struct ssa_jump){.variable = NONE};

    for (uint32_t rank = 1; rank < flow->num_reached; rank++) {
        uint32_t block = flow->order[rank], parent = flow->rank[flow->idom[block]];
        /* A path can go further than the block only round a loop that its parent is not in. */
        uint32_t loop = outermost_loop_after(flow, block, parent);
        uint32_t end = loop ? flow->loops[loop].end : rank;

        const struct ssa_jump *up = &jumps[parent], *far = &jumps[up->far];
        struct ssa_jump *jump = &jumps[rank];
        *jump = (struct ssa_jump){parent, end, parent, end, up->depth + 1, NONE, NONE};
        if (up->depth - far->depth == far->depth - jumps[far->far].depth) {
            jump->far = far->far;
            jump->far_end = MAX(end, MAX(up->far_end, far->far_end));
        }
    }
    ssa->jumps = jumps;
}

/* The index in `own_writes` of the last write below `rank`, or their count. */
static uint32_t last_write_below(struct ssa_builder *ssa, uint32_t rank)
{
    uint32_t low = 0, high = ssa->own_writes.count, near = ssa->last_found;
    /* A wide phi's inputs are looked up in order, so each is close to the one before. */
    if (near < high && ssa->own_writes.at[near].rank < rank &&
        (near < 2 || ssa->own_writes.at[near - 2].rank >= rank)) {
        low = near < 2 ? 0 : near - 1;
        high = near;
    }
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ssa->own_writes.at[middle].rank < rank)
            high = middle;
        else
            low = middle + 1;
    }
    return ssa->last_found = low;
}

/* The highest dominator of `rank` that is reached through spans within (floor, ceiling). */
static uint32_t climb_ssa_jumps(const struct ssa_jump *jumps, uint32_t rank, uint32_t floor,
                                uint32_t ceiling)
{
    while (rank > floor) {
        const struct ssa_jump *jump = &jumps[rank];
        if (jump->far >= floor && jump->far_end <= ceiling)
            rank = jump->far;
        else if (jump->parent >= floor && jump->parent_end <= ceiling)
            rank = jump->parent;
        else
            break;
    }
    return rank;
}

/* What the variable holds at the start of a block, or at its end. May add an entry to complete. */
static uint32_t look_up_variable(struct ssa_builder *ssa, uint32_t rank, bool at_end)
{
    const struct flow *flow = ssa->flow;
    uint32_t index = ssa->write_at[rank];
    if (index < ssa->own_writes.count && ssa->own_writes.at[index].rank == rank)
        index += !at_end;
    else
        index = last_write_below(ssa, rank);
    bool is_written = index < ssa->own_writes.count;
    struct ssa_write before = is_written ? ssa->own_writes.at[index] : (struct ssa_write){0};
    if (is_written &&
        (before.rank == rank || (index == 0 && rank_dominates(flow, before.rank, rank))))
        return before.value;

    if (!ssa->jumps)
        build_ssa_jumps(ssa);
    uint32_t ceiling = index > 0 ? ssa->own_writes.at[index - 1].rank : NONE;
    rank = climb_ssa_jumps(ssa->jumps, rank, before.rank, ceiling);
    if (is_written && before.rank == rank)
        return before.value;
    if (count_preds(flow, flow->order[rank]) == 0)
        return NONE;

    struct ssa_jump *jump = &ssa->jumps[rank];
    if (jump->variable != ssa->variable) {
        jump->variable = ssa->variable;
        jump->value = new_ssa_entry(ssa, rank, NONE);
    }
    return jump->value;
}

/* Whether a path within the span before `join` may lead there from the end of `from`. */
static bool may_reach_join(const struct ssa_builder *ssa, uint32_t from, uint32_t join)
{
    const struct flow *flow = ssa->flow;
    const struct ssa_jump *span = &ssa->jumps[join];
    uint32_t queue[MAX_FORWARD_EDGES + 1] = {from}, count = 1, edges = 0;
    for (uint32_t next = 0; next < count; next++) {
        uint32_t block = flow->order[queue[next]];
        for (uint32_t edge = flow->first_succ[block]; edge < flow->first_succ[block + 1]; edge++) {
            uint32_t rank = flow->rank[flow->succs[edge]];
            if (rank == join || ++edges > MAX_FORWARD_EDGES)
                return true;
            if (rank > span->parent && rank < span->parent_end)
                queue[count++] = rank;
        }
    }
    return false;
}

/* The few writes in the span of a wide join often leave by another way, as on an error. Seeing
 * that saves a lookup for each predecessor. */
static bool all_writes_miss(struct ssa_builder *ssa, uint32_t join, uint32_t num_preds)
{
    if (join == 0 || num_preds < MIN_WIDE_JOIN)
        return false;
    uint32_t first = last_write_below(ssa, ssa->jumps[join].parent_end);
    uint32_t end = last_write_below(ssa, ssa->jumps[join].parent + 1);
    if (end - first > num_preds)
        return false;
    ssa->work_left -= end - first;
    for (uint32_t i = first; i < end; i++)
        if (may_reach_join(ssa, ssa->own_writes.at[i].rank, join))
            return false;
    return true;
}

/* Returns false if the work runs out. */
static bool complete_ssa_entry(struct ssa_builder *ssa, uint32_t value)
{
    const struct flow *flow = ssa->flow;
    uint32_t rank = ssa_entry_of(ssa, value)->rank, block = flow->order[rank];
    uint32_t count = count_preds(flow, block);
    const struct pred *preds = flow->preds + flow->first_pred[block];
    if ((count == 1 && rank != 0) || all_writes_miss(ssa, rank, count)) {
        uint32_t input = look_up_variable(ssa, ssa->jumps[rank].parent, true);
        ssa_entry_of(ssa, value)->stands_for = input;
        return --ssa->work_left >= 0;
    }
    if (SSA_PHI_WORK + count > ssa->work_left)
        return false;
    ssa->work_left -= SSA_PHI_WORK + count;
    uint32_t *inputs = NEW(ssa->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        inputs[i] = look_up_variable(ssa, flow->rank[preds[i].block], true);
    VEC_PUSH(ssa->arena, ssa->phis, (struct ssa_phi){value, ssa->variable, block, inputs});
    return true;
}

/* Returns false if the work runs out. */
static inline bool settle_variable(struct ssa_builder *ssa, uint32_t variable)
{
    ssa->variable = variable;
    ssa->own_writes.count = 0;
    FOR_WRITES (w, ssa, variable) {
        ssa->write_at[ssa->writes.at[w].rank] = ssa->own_writes.count;
        VEC_PUSH(ssa->arena, ssa->own_writes, ssa->writes.at[w]);
    }

    uint32_t first_new = ssa->entries.count;
    FOR_PENDING_READS (read, ssa, variable) {
        uint32_t value = look_up_variable(ssa, ssa_entry_of(ssa, read)->rank, false);
        ssa_entry_of(ssa, read)->stands_for = value;
    }
    for (uint32_t entry = first_new; entry < ssa->entries.count; entry++)
        if (!complete_ssa_entry(ssa, ssa->first_phi + entry))
            return false;
    return true;
}

/* Takes back the lookups of the variables [first, end), which began with these counts. */
static void forget_lookups(struct ssa_builder *ssa, uint32_t first, uint32_t end,
                           uint32_t num_entries, uint32_t num_phis)
{
    while (ssa->entries.count > num_entries)
        ssa->jumps[VEC_POP(ssa->entries).rank].variable = NONE;
    ssa->phis.count = num_phis;
    for (uint32_t variable = first; variable < end; variable++)
        FOR_PENDING_READS (read, ssa, variable)
            ssa_entry_of(ssa, read)->stands_for = read;
}

bool ph_ssa_look_up(struct ssa_builder *ssa, uint32_t first, uint32_t end)
{
    uint32_t num_entries = ssa->entries.count, num_phis = ssa->phis.count;
    for (uint32_t variable = first; variable < end; variable++) {
        if (ssa->variables[variable].last_pending != NONE && !settle_variable(ssa, variable)) {
            forget_lookups(ssa, first, variable + 1, num_entries, num_phis);
            return false;
        }
    }
    return true;
}
