#include "regalloc/plan.h"

void ph_plan_start(struct plan *plan, const struct liveness *live)
{
    const struct job *job = live->job;
    *plan = (struct plan){
        .job = job,
        .arena = job->arena,
        .locs = NEW_ZEROED(&job->ra->output, phial_ra_loc, job->func.num_operands),
    };
    uint32_t num_classes = job->func.machine->num_classes;
    VEC_RESERVE(plan->arena, plan->slots, TEMP_SLOTS * num_classes + 16);
    VEC_RESERVE(plan->arena, plan->edits[GAP_PREPARE], job->func.num_insts / 2 + 32);
    for (uint32_t cls = 0; cls < num_classes; cls++) {
        for (unsigned i = 0; i < TEMP_SLOTS; i++)
            add_slot(plan, cls, 0, job->end);
        plan->written[cls] = live->of_class[cls].clobbered;
    }
}

void ph_plan_copy(struct plan *plan, edit_vec *out, phial_ra_edit model, const struct move *moves,
                  uint32_t count, uint64_t spare)
{
    /* To save a register just to serve as a temporary would cost more than a slot does. */
    uint64_t unsaved =
        plan->job->func.machine->classes[model.cls].callee_saved & ~plan->written[model.cls];
    struct parallel_copy copy = {
        .bank = &plan->job->banks[model.cls],
        .moves = moves,
        .count = count,
        .spare = spare & ~unsaved,
        .cycle_temp = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, TEMP_SLOTS * model.cls),
        .borrow_temp = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, TEMP_SLOTS * model.cls + 1),
        .model = model,
    };
    ph_resolve_copy(plan->arena, &copy, out);
}

/* A counting sort by instruction, which keeps the stages, and each one's own order. */
static phial_ra_edit *sort_edits(const struct plan *plan, uint32_t *count)
{
    uint32_t num_insts = plan->job->func.num_insts, total = 0;
    uint32_t *next = NEW_ZEROED(plan->arena, uint32_t, num_insts);
    for (const edit_vec *stage = plan->edits; stage != plan->edits + NUM_GAP_STAGES; stage++)
        for (uint32_t i = 0, n = stage->count; i < n; i++)
            next[stage->at[i].inst]++;
    for (uint32_t inst = 0; inst < num_insts; inst++) {
        uint32_t here = next[inst];
        next[inst] = total;
        total += here;
    }
    phial_ra_edit *sorted = NEW(&plan->job->ra->output, phial_ra_edit, total);
    for (const edit_vec *stage = plan->edits; stage != plan->edits + NUM_GAP_STAGES; stage++)
        for (uint32_t i = 0, n = stage->count; i < n; i++)
            sorted[next[stage->at[i].inst]++] = stage->at[i];
    *count = total;
    return sorted;
}

static void mark_slot(struct plan *plan, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_SLOT)
        plan->slots.at[plan->slots.at[phial_ra_index_of(loc)].shared].used = true;
}

static void mark_slots_of_edits(struct plan *plan, const phial_ra_edit *edits, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        mark_slot(plan, is_reg(edits[i].to) ? edits[i].from : edits[i].to);
}

static phial_ra_loc final_place(const struct plan *plan, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) != PHIAL_RA_LOC_SLOT)
        return loc;
    return plan->slots.at[plan->slots.at[phial_ra_index_of(loc)].shared].place;
}

static unsigned access_cost(phial_ra_loc loc)
{
    return is_memory(loc) && phial_ra_kind_of(loc) != PHIAL_RA_LOC_CELL ? 2 : 1;
}

static void add_cost(phial_ra_stats *stats, uint32_t cost, double by_depth, double by_frequency)
{
    stats->cost += cost * by_depth;
    stats->weighted_cost += cost * by_frequency;
}

/* Gives an edit its final locations and the client's name for its value. Returns its cost. */
static unsigned finish_edit(struct plan *plan, phial_ra_edit *edit, phial_ra_stats *stats)
{
    phial_ra_loc *other = is_reg(edit->to) ? &edit->from : &edit->to;
    *other = final_place(plan, *other);
    if (plan->job->origin && edit->value != NONE)
        edit->value = plan->job->origin[edit->value];
    plan->written[edit->cls] |= reg_mask(edit->to);
    stats->moves += edit->kind == PHIAL_RA_MOVE;
    stats->stores += edit->kind == PHIAL_RA_STORE;
    stats->reloads += edit->kind == PHIAL_RA_RELOAD;
    stats->recomputations += edit->kind == PHIAL_RA_RECOMPUTED;
    return access_cost(*other);
}

static void finish_edits(struct plan *plan, phial_ra_edit *edit, uint32_t count,
                         phial_ra_stats *stats)
{
    const struct job *job = plan->job;
    uint32_t block = 0;
    for (const phial_ra_edit *end = edit + count; edit != end;) {
        while (terminator_of(&job->func, block) < edit->inst)
            block++;
        uint32_t cost = 0;
        for (uint32_t last = terminator_of(&job->func, block); edit != end && edit->inst <= last;
             edit++)
            cost += finish_edit(plan, edit, stats);
        add_cost(stats, cost, depth_weight(&job->flow, block), job->spans[block].frequency);
    }
}

static void finish_splits(struct plan *plan, phial_ra_edit *edits, phial_ra_stats *stats)
{
    const struct job *job = plan->job;
    const struct flow *flow = &job->flow;
    uint32_t from = 0;
    for (uint32_t i = 0; i < plan->splits.count; i++) {
        phial_ra_split split = plan->splits.at[i];
        while (flow->first_succ[from + 1] <= split.edge)
            from++;
        uint32_t cost = 0;
        for (uint32_t k = 0; k < split.num_edits; k++)
            cost += finish_edit(plan, &edits[split.first_edit + k], stats);
        float by_depth = MIN(depth_weight(flow, from), depth_weight(flow, flow->succs[split.edge]));
        add_cost(stats, cost, by_depth, edge_frequency(job, from, split.edge));
    }
}

static void finish_memory_operands(struct plan *plan, phial_ra_stats *stats)
{
    const struct job *job = plan->job;
    for (uint32_t i = 0; i < plan->memory_operands.count; i++) {
        struct memory_operand use = plan->memory_operands.at[i];
        phial_ra_loc loc = plan->locs[use.operand] = final_place(plan, plan->locs[use.operand]);
        add_cost(stats, access_cost(loc), depth_weight(&job->flow, use.block),
                 job->spans[use.block].frequency);
    }
    stats->memory_operands = plan->memory_operands.count;
}

phial_ra_result *ph_plan_finish(struct plan *plan, phial_ra_allocator allocator)
{
    const struct job *job = plan->job;
    struct arena *output = &job->ra->output;
    ph_share_slots(plan);
    ph_place_edges(plan);

    phial_ra_result *result = NEW_ZEROED(output, phial_ra_result, 1);
    phial_ra_edit *edits = sort_edits(plan, &result->num_edits);
    phial_ra_edit *edge_edits =
        NEW_COPY(output, phial_ra_edit, plan->edge_edits.at, plan->edge_edits.count);
    result->locs = plan->locs;
    result->edits = edits;
    result->splits = NEW_COPY(output, phial_ra_split, plan->splits.at, plan->splits.count);
    result->num_splits = plan->splits.count;
    result->edge_edits = edge_edits;
    result->num_edge_edits = plan->edge_edits.count;

    mark_slots_of_edits(plan, edits, result->num_edits);
    mark_slots_of_edits(plan, edge_edits, result->num_edge_edits);
    for (uint32_t i = 0; i < plan->memory_operands.count; i++)
        mark_slot(plan, plan->locs[plan->memory_operands.at[i].operand]);
    ph_lay_out_slots(plan, result);

    result->stats.allocator = allocator;
    finish_edits(plan, edits, result->num_edits, &result->stats);
    finish_splits(plan, edge_edits, &result->stats);
    finish_memory_operands(plan, &result->stats);
    for (uint32_t cls = 0; cls < job->func.machine->num_classes; cls++) {
        result->saved[cls] = plan->written[cls] & job->func.machine->classes[cls].callee_saved;
        add_cost(&result->stats, count_bits(result->saved[cls]), job->banks[cls].save_cost,
                 job->banks[cls].save_cost);
    }
    return result;
}
