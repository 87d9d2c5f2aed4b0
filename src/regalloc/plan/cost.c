#include "regalloc/plan/cost.h"

struct tally {
    phial_ra_stats stats;
    uint32_t by_kind[PHIAL_RA_RECOMPUTED + 1];
};

static unsigned extra_cost(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_SLOT ||
           phial_ra_kind_of(loc) == PHIAL_RA_LOC_STACK;
}

static unsigned tally_edit(struct tally *tally, const phial_ra_edit *edit)
{
    tally->by_kind[edit->kind]++;
    return 1 + extra_cost(edit->from) + extra_cost(edit->to);
}

static void add_cost(struct tally *tally, uint32_t cost, double by_depth, double by_frequency)
{
    tally->stats.cost += cost * by_depth;
    tally->stats.weighted_cost += cost * by_frequency;
}

static void tally_edits(const struct job *job, const phial_ra_result *result, struct tally *tally)
{
    const phial_ra_edit *edit = result->edits;
    for (uint32_t block = 0, left = result->num_edits; left > 0; block++) {
        uint32_t cost = 0;
        for (inst_id last = terminator_of(&job->func, block); left > 0 && edit->inst <= last;
             left--)
            cost += tally_edit(tally, edit++);
        if (cost)
            add_cost(tally, cost, depth_weight(&job->flow, block), job->spans[block].frequency);
    }
}

static void tally_splits(const struct job *job, const phial_ra_result *result, struct tally *tally)
{
    const struct flow *flow = &job->flow;
    for (uint32_t i = 0, from = 0; i < result->num_splits; i++) {
        phial_ra_split split = result->splits[i];
        while (flow->first_succ[from + 1] <= split.edge)
            from++;
        uint32_t cost = 0;
        for (uint32_t k = 0; k < split.num_edits; k++)
            cost += tally_edit(tally, &result->edge_edits[split.first_edit + k]);
        float by_depth = MIN(depth_weight(flow, from), depth_weight(flow, flow->succs[split.edge]));
        add_cost(tally, cost, by_depth, edge_frequency(job, from, split.edge));
    }
}

phial_ra_stats ph_cost_of(const struct job *job, const phial_ra_result *result,
                          const struct memory_operand *operands, uint32_t num_operands)
{
    struct tally tally = {0};
    tally_edits(job, result, &tally);
    tally_splits(job, result, &tally);
    for (uint32_t i = 0; i < num_operands; i++) {
        block_id block = operands[i].block;
        add_cost(&tally, 1 + extra_cost(result->locs[operands[i].operand]),
                 depth_weight(&job->flow, block), job->spans[block].frequency);
    }
    for (uint32_t cls = 0; cls < job->func.machine->num_classes; cls++)
        add_cost(&tally, count_bits(result->saved[cls]), job->banks[cls].save_cost,
                 job->banks[cls].save_cost);

    tally.stats.moves = tally.by_kind[PHIAL_RA_MOVE];
    tally.stats.stores = tally.by_kind[PHIAL_RA_STORE];
    tally.stats.reloads = tally.by_kind[PHIAL_RA_RELOAD];
    tally.stats.recomputations = tally.by_kind[PHIAL_RA_RECOMPUTED];
    tally.stats.memory_operands = num_operands;
    return tally.stats;
}

phial_ra_stats ph_measure_result(const struct job *job, const phial_ra_result *result)
{
    const phial_ra_func *func = &job->func;
    VEC(struct memory_operand) operands = {0};
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        block_id block = job->flow.order[rank];
        for (inst_id i = func->blocks[block].first_inst; i <= terminator_of(func, block); i++) {
            const phial_ra_inst *inst = &func->insts[i];
            for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands;
                 k++)
                if (is_memory(result->locs[k]) && func->operands[k].constraint != PHIAL_RA_STACK &&
                    func->operands[k].constraint != PHIAL_RA_ANYWHERE &&
                    !(inst->flags & PHIAL_RA_COPY))
                    VEC_PUSH(job->arena, operands, (struct memory_operand){k, block});
        }
    }
    return ph_cost_of(job, result, operands.at, operands.count);
}

struct measurement {
    phial_ra *ra;
    const phial_ra_func *func;
    const phial_ra_result *result;
    phial_ra_stats *stats;
};

static void measure_request(void *argument)
{
    const struct measurement *m = argument;
    struct job job;
    ph_job_start(&job, m->ra, m->func);
    *m->stats = ph_measure_result(&job, m->result);
}

phial_status ph_ra_measure(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                           phial_ra_stats *stats)
{
    struct measurement m = {ra, func, result, stats};
    ph_arena_reset(&ra->scratch);
    return ph_attempt(&ra->fault, measure_request, &m);
}
