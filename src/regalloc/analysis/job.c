#include "regalloc/analysis/job.h"

#include "regalloc/analysis/edge_frequencies.h"
#include "regalloc/overlap/overlap.h"

enum { DEFAULT_SAVE_COST = 4 };

static void learn_order(struct known_order *known, const phial_ra_class *cls)
{
    uint64_t *runs = known->runs, allocatable = 0, run = 0;
    for (uint32_t i = 0; i < cls->num_order; i++) {
        uint64_t reg = bit(cls->order[i]);
        if (reg < run) {
            *runs++ = run;
            run = 0;
        }
        run |= reg;
        allocatable |= reg;
    }
    *runs = run;
    known->allocatable = allocatable;
    known->length = cls->num_order;
    memcpy(known->order, cls->order, cls->num_order);
}

void ph_prepare_banks(struct phial_ra *ra, const phial_ra_machine *machine, struct bank *banks)
{
    for (uint32_t c = 0; c < machine->num_classes; c++) {
        const phial_ra_class *cls = &machine->classes[c];
        struct known_order *known = &ra->orders[c];
        if (known->length != cls->num_order || memcmp(known->order, cls->order, known->length) != 0)
            learn_order(known, cls);
        banks[c] = (struct bank){known->allocatable, known->runs,
                                 cls->save_cost ? cls->save_cost : DEFAULT_SAVE_COST, NULL};
    }
}

static void adopt_flow(struct job *job, const phial_ra_options *given)
{
    struct flow *flow = &job->flow;
    const phial_ra_loop *loops = given->loops;
    flow->num_loops = given->num_loops + 1;
    flow->loop_of = NEW_ZEROED(job->arena, uint32_t, flow->num_blocks);
    for (uint32_t i = 0; i < given->num_loops; i++)
        flow->loop_of[loops[i].first_block] = loops[i].end_block - loops[i].first_block;
    ph_flow_given(job->arena, flow, given->dominators);
    flow->irreducible = false;
    for (uint32_t i = 0; i < given->num_loops; i++)
        flow->irreducible |= flow->loops[flow->loop_of[loops[i].first_block]].irreducible =
            loops[i].irreducible;
}

static void analyse_flow(struct job *job, const phial_ra_options *given)
{
    const phial_ra_func *func = &job->func;
    if (func->num_blocks == 1 && func->num_edges == 0) {
        job->flow = ph_flow_of_one_block;
        return;
    }
    uint32_t *first_succ = NEW(job->arena, uint32_t, func->num_blocks + 1);
    uint32_t *succs = NEW(job->arena, uint32_t, func->num_edges);
    for (block_id block = 0, count = func->num_blocks; block < count; block++)
        first_succ[block] = func->blocks[block].first_edge;
    first_succ[func->num_blocks] = func->num_edges;
    for (edge_id edge = 0, count = func->num_edges; edge < count; edge++)
        succs[edge] = func->edges[edge].target;

    job->flow.num_blocks = func->num_blocks;
    job->flow.first_succ = first_succ;
    job->flow.succs = succs;
    if (given) {
        adopt_flow(job, given);
        return;
    }
    ph_flow_order(job->arena, &job->flow);
    ph_flow_dominators(job->arena, &job->flow);
}

static void number_positions(struct job *job)
{
    bool given = job->func.flags & (PHIAL_RA_FREQUENCIES | FUNC_WEIGHTED);
    job->spans = NEW(job->arena, struct block_span, job->func.num_blocks);
    position_id position = 1;
    for (uint32_t i = 0, count = job->flow.num_reached; i < count; i++) {
        block_id b = job->flow.order[i];
        const phial_ra_block *block = &job->func.blocks[b];
        job->spans[b] = (struct block_span){
            .start = position,
            .end = position + block->num_insts + 1,
            .frequency = given ? usable_frequency(block->frequency) : depth_weight(&job->flow, b),
        };
        position += block->num_insts + 2;
    }
    job->end = position;
}

static unsigned classes_of_values(const phial_ra_func *func)
{
    unsigned classes = 0;
    for (value_id value = 0; value < func->num_values; value++)
        classes |= 1u << func->values[value].cls;
    return classes;
}

void ph_job_open(struct job *job, struct phial_ra *ra, const phial_ra_func *func)
{
    job->ra = ra;
    job->arena = &ra->scratch;
    job->func = *func;
    /* An empty array may be NULL, to which C does not let even 0 be added. */
    static const phial_ra_operand no_operands[1];
    static const uint32_t no_values[1];
    job->func.operands = func->num_operands ? func->operands : no_operands;
    job->func.args = func->num_args ? func->args : no_values;
    job->origin = NULL;
    job->demotion = NULL;
    ph_prepare_banks(ra, func->machine, job->banks);
    job->aliased = 0;
    if (UNLIKELY(func->machine->overlaps))
        job->aliased =
            ph_find_aliasing(job->arena, func->machine, classes_of_values(func), job->banks);
}

void ph_job_analyse(struct job *job, const phial_ra_options *given)
{
    analyse_flow(job, given);
    if (job->flow.num_reached < job->func.num_blocks)
        ph_ra_validate_assignments(job->ra, &job->func);
    number_positions(job);
    job->edge_frequencies = job->func.flags & PHIAL_RA_FREQUENCIES && job->func.num_edges
                                ? ph_find_edge_frequencies(job)
                                : NULL;
}

void ph_job_start(struct job *job, struct phial_ra *ra, const phial_ra_func *func)
{
    ph_ra_validate_structure(ra, func);
    ph_job_open(job, ra, func);
    ph_job_analyse(job, NULL);
}
