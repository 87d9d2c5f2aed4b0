/* SSA construction where looking up every variable would take more than linear time.
 *
 * Method: first the writes that can reach no read are dropped, which is all that a deep dead end
 * needs. Then variables are looked up hottest first. Each has a budget of its own, for its
 * accesses, and draws on a shared one for the rest. One that runs out of both stays in memory.
 *
 *     loop { op = code[pc++]; switch (op) { case 0: f0 = ...; case 1: f1 = ...; ... } }
 *
 * With 3,000 cases, `pc` and each field need a phi of 3,000 operands. `op` needs none, and is
 * always a value. `pc` is touched on every turn, so it comes first and gets its phi. Most of the
 * fields stay in memory, as they would after allocation. */
#include "base/map.h"
#include "base/sort.h"
#include "graph/frequency.h"
#include "graph/ssa_builder.h"

/* For each rank, the least or the greatest rank that paths from its block reach, its own included.
 */
static const uint32_t *find_horizons(struct arena *arena, const struct flow *flow, bool greatest)
{
    uint32_t count = flow->num_reached, *horizons = NEW_NONE(arena, uint32_t, count);
    uint32_t *stack = NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t goal = greatest ? count - 1 - i : i, depth = 0;
        if (horizons[goal] == NONE)
            stack[depth++] = horizons[goal] = goal;
        while (depth > 0) {
            uint32_t block = flow->order[stack[--depth]];
            for (uint32_t p = flow->first_pred[block]; p < flow->first_pred[block + 1]; p++) {
                uint32_t from = flow->rank[flow->preds[p].block];
                if (horizons[from] == NONE)
                    horizons[stack[depth++] = from] = goal;
            }
        }
    }
    return horizons;
}

/* Whether any of `ranks`, which fall, is within [least, greatest]. */
static bool has_rank_within(const index_vec *ranks, uint32_t least, uint32_t greatest)
{
    uint32_t low = 0, high = ranks->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ranks->at[middle] > greatest)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranks->count && ranks->at[low] >= least;
}

void ph_ssa_drop_unread_writes(struct ssa_builder *ssa)
{
    const uint32_t *least = find_horizons(ssa->arena, ssa->flow, false);
    const uint32_t *greatest = find_horizons(ssa->arena, ssa->flow, true);
    index_vec reads = {0};
    for (uint32_t variable = 0; variable < ssa->num_variables; variable++) {
        reads.count = 0;
        FOR_PENDING_READS (read, ssa, variable)
            VEC_PUSH(ssa->arena, reads, ssa_entry_of(ssa, read)->rank);
        for (uint32_t *link = &ssa->variables[variable].last_write; *link != NONE;) {
            struct ssa_write *write = &ssa->writes.at[*link];
            if (has_rank_within(&reads, least[write->rank], greatest[write->rank]))
                link = &write->earlier;
            else
                *link = write->earlier;
        }
    }
}

/* Loop depth would make each case of a switch as hot as the loop around it. */
static const float *guess_frequencies(struct arena *arena, const struct flow *flow)
{
    enum { ODDS_OF_STAYING = 8 };
    float *chances = NEW(arena, float, flow->first_succ[flow->num_blocks]);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        uint32_t block = flow->order[rank];
        uint32_t first = flow->first_succ[block], end = flow->first_succ[block + 1];
        float total = 0;
        for (uint32_t edge = first; edge < end; edge++) {
            bool stays = loop_contains(flow, flow->loop_of[block], flow->succs[edge]);
            total += chances[edge] = stays ? ODDS_OF_STAYING : 1;
        }
        for (uint32_t edge = first; edge < end; edge++)
            chances[edge] /= total;
    }
    return ph_propagate_frequencies(arena, flow, chances);
}

/* Returns the variables, hottest first, in the low halves. Counts each one's accesses. */
static const uint64_t *rank_variables(struct ssa_builder *ssa, uint32_t *num_accesses)
{
    const uint32_t *order = ssa->flow->order;
    const float *frequencies = guess_frequencies(ssa->arena, ssa->flow);
    uint64_t *ranked = NEW(ssa->arena, uint64_t, ssa->num_variables);
    for (uint32_t variable = 0; variable < ssa->num_variables; variable++) {
        float heat = 0;
        FOR_PENDING_READS (read, ssa, variable) {
            heat += frequencies[order[ssa_entry_of(ssa, read)->rank]];
            num_accesses[variable]++;
        }
        FOR_WRITES (write, ssa, variable) {
            heat += frequencies[order[ssa->writes.at[write].rank]];
            num_accesses[variable]++;
        }
        ranked[variable] = pair_key(~weight_key(heat), variable);
    }
    ph_sort_words(ssa->arena, ranked, ssa->num_variables);
    return ranked;
}

static void leave_in_memory(struct ssa_builder *ssa, uint32_t variable, struct ssa_form *form)
{
    const uint32_t *order = ssa->flow->order;
    FOR_PENDING_READS (read, ssa, variable)
        VEC_PUSH(ssa->arena, form->loads,
                 (struct ssa_access){variable, order[ssa_entry_of(ssa, read)->rank], read});
    FOR_WRITES (index, ssa, variable) {
        struct ssa_write write = ssa->writes.at[index];
        VEC_PUSH(ssa->arena, form->stores,
                 (struct ssa_access){variable, order[write.rank], write.value});
    }
}

void ph_ssa_share_budget(struct ssa_builder *ssa, struct ssa_form *form)
{
    uint32_t *num_accesses = NEW_ZEROED(ssa->arena, uint32_t, ssa->num_variables);
    const uint64_t *ranked = rank_variables(ssa, num_accesses);
    int64_t shared = shared_ssa_budget(ssa->flow);
    for (uint32_t i = 0; i < ssa->num_variables; i++) {
        uint32_t variable = (uint32_t)ranked[i];
        ssa->work_left = shared + own_ssa_budget(num_accesses[variable]);
        if (!ph_ssa_look_up(ssa, variable, variable + 1))
            leave_in_memory(ssa, variable, form);
        shared = MAX(MIN(shared, ssa->work_left), 0);
    }
}
