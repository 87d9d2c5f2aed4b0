/* Restating a function with loads and stores for its demoted values.
 *
 * Ensures: no block reads such a value before it assigns it. An edge block takes as parameters
 * those that the terminator before it has assigned, and stores them. A terminator's def that may be
 * in memory gets a stand-in value, and will be given the home itself: it takes no store. */
#include "regalloc/analysis/demote.h"

#include "regalloc/draft.h"

struct value_demoter {
    const struct job *job;
    const phial_ra_func *func;
    const bool *in_memory;
    struct func_draft draft;
    VEC(struct demoted_inst) insts;
    uint32_t *held_in; /* by value: the last block that had it outside its home */
    uint32_t
        *last_def; /* by value: the last instruction, up to the current block's, to assign it */
    VEC(struct pred) edge_blocks;
    index_vec stored; /* by the edge blocks out of one block */
};

static bool is_demoted_value(const struct value_demoter *d, value_id value)
{
    return value != NONE && d->in_memory[value];
}

/* Adds a load, a store or a bare terminator, with the flags as they are before `next`. */
static void add_access(struct value_demoter *d, uint32_t next, unsigned flags,
                       const phial_ra_operand *operand)
{
    struct arena *arena = d->job->arena;
    VEC_PUSH(arena, d->insts, (struct demoted_inst){next, true});
    VEC_PUSH(arena, d->draft.insts,
             (phial_ra_inst){.first_operand = d->draft.operands.count,
                             .num_operands = operand != NULL,
                             .flags = flags & PHIAL_RA_KEEP_FLAGS});
    if (operand)
        VEC_PUSH(arena, d->draft.operands, *operand);
}

static void access_before(struct value_demoter *d, uint32_t next, phial_ra_operand operand)
{
    add_access(d, next, d->func->insts[next].flags, &operand);
}

static void load_if_needed(struct value_demoter *d, block_id block, uint32_t next, value_id value)
{
    if (is_demoted_value(d, value) && d->held_in[value] != block) {
        d->held_in[value] = block;
        access_before(d, next, phial_ra_def(value));
    }
}

static bool may_be_defined_at_home(phial_ra_operand def)
{
    return def.constraint == PHIAL_RA_ANY || def.constraint == PHIAL_RA_MEMORY;
}

static void restate_inst(struct value_demoter *d, block_id block, inst_id i)
{
    struct arena *arena = d->job->arena;
    phial_ra_inst inst = d->func->insts[i];
    const phial_ra_operand *operands = d->func->operands + inst.first_operand;
    bool ends_block = i == terminator_of(d->func, block);
    for (uint32_t k = 0; k < inst.num_operands; k++)
        if (!is_def(operands[k]))
            load_if_needed(d, block, i, operands[k].value);

    inst.first_operand = d->draft.operands.count;
    VEC_PUSH(arena, d->insts, (struct demoted_inst){i, false});
    VEC_PUSH(arena, d->draft.insts, inst);
    for (uint32_t k = 0; k < inst.num_operands; k++) {
        phial_ra_operand operand = operands[k];
        if (ends_block && is_def(operand) && d->in_memory[operand.value] &&
            may_be_defined_at_home(operand)) {
            operand.value = d->draft.values.count;
            operand.constraint = PHIAL_RA_MEMORY;
            VEC_PUSH(arena, d->draft.values,
                     (phial_ra_value){.cls = d->func->values[operands[k].value].cls});
        }
        VEC_PUSH(arena, d->draft.operands, operand);
    }

    for (uint32_t k = 0; k < inst.num_operands && !ends_block; k++) {
        value_id value = operands[k].value;
        if (!is_def(operands[k]) || !d->in_memory[value])
            continue;
        d->held_in[value] = block;
        if (d->last_def[value] == i)
            access_before(d, i + 1, phial_ra_use(value));
    }
}

/* Returns whether the block's terminator assigns a demoted value. */
static bool note_last_defs(struct value_demoter *d, block_id b)
{
    const phial_ra_func *func = d->func;
    bool any = false;
    for (inst_id i = func->blocks[b].first_inst; i <= terminator_of(func, b); i++) {
        const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
        any = false;
        for (uint32_t k = 0; k < func->insts[i].num_operands; k++) {
            if (is_def(operands[k])) {
                d->last_def[operands[k].value] = i;
                any |= d->in_memory[operands[k].value];
            }
        }
    }
    return any;
}

static void list_stored(struct value_demoter *d, block_id block)
{
    const phial_ra_inst *inst = &d->func->insts[terminator_of(d->func, block)];
    const phial_ra_operand *operands = d->func->operands + inst->first_operand;
    d->stored.count = 0;
    for (uint32_t k = 0; k < inst->num_operands; k++)
        if (is_def(operands[k]) && d->in_memory[operands[k].value] &&
            !may_be_defined_at_home(operands[k]))
            VEC_PUSH(d->job->arena, d->stored, operands[k].value);
}

static void lead_to_edge_block(struct value_demoter *d, struct pred exit)
{
    struct arena *arena = d->job->arena;
    if (exit.edge == d->func->blocks[exit.block].first_edge)
        list_stored(d, exit.block);
    VEC_PUSH(arena, d->draft.edges,
             (phial_ra_edge){d->func->num_blocks + d->edge_blocks.count, d->draft.args.count});
    VEC_PUSH(arena, d->edge_blocks, exit);
    for (uint32_t i = 0; i < d->stored.count; i++)
        VEC_PUSH(arena, d->draft.args, d->stored.at[i]);
}

static void restate_edge(struct value_demoter *d, edge_id e)
{
    phial_ra_edge edge = d->func->edges[e];
    VEC_PUSH(d->job->arena, d->draft.edges, (phial_ra_edge){edge.target, d->draft.args.count});
    for (uint32_t p = 0; p < d->func->blocks[edge.target].num_params; p++)
        VEC_PUSH(d->job->arena, d->draft.args, d->func->args[edge.first_arg + p]);
}

static void restate_params(struct value_demoter *d, block_id b)
{
    const phial_ra_block *block = &d->func->blocks[b];
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        value_id param = d->func->params[p];
        VEC_PUSH(d->job->arena, d->draft.params, param);
        d->held_in[param] = b;
        if (d->in_memory[param])
            access_before(d, block->first_inst, phial_ra_use(param));
    }
}

static void restate_block(struct value_demoter *d, block_id b)
{
    const phial_ra_func *func = d->func;
    const phial_ra_block *block = &func->blocks[b];
    struct arena *arena = d->job->arena;
    uint32_t last = terminator_of(func, b), end_edge = block->first_edge + block->num_edges;
    bool takes_edge_blocks = note_last_defs(d, b) && d->job->flow.rank[b] != NONE;
    ph_draft_start_block(arena, &d->draft, block->frequency);
    restate_params(d, b);
    for (uint32_t i = block->first_inst; i < last; i++)
        restate_inst(d, b, i);

    for (edge_id e = block->first_edge; e < end_edge; e++) {
        if (takes_edge_blocks) {
            lead_to_edge_block(d, (struct pred){b, e});
        } else {
            for (uint32_t p = 0; p < func->blocks[func->edges[e].target].num_params; p++)
                load_if_needed(d, b, last, func->args[func->edges[e].first_arg + p]);
            restate_edge(d, e);
        }
        if (func->edge_frequencies)
            ph_draft_set_edge_frequency(arena, &d->draft, func->edge_frequencies[e]);
    }
    restate_inst(d, b, last);
}

static void add_edge_block(struct value_demoter *d, struct pred edge_block)
{
    const phial_ra_func *func = d->func;
    phial_ra_edge edge = func->edges[edge_block.edge];
    unsigned flags =
        edge_keeps_flags(func, edge_block.block, edge_block.edge) ? PHIAL_RA_KEEP_FLAGS : 0;
    ph_draft_start_block(d->job->arena, &d->draft,
                         edge_frequency(d->job, edge_block.block, edge_block.edge));
    if (edge_block.edge == func->blocks[edge_block.block].first_edge)
        list_stored(d, edge_block.block);
    for (uint32_t i = 0; i < d->stored.count; i++) {
        phial_ra_operand store = phial_ra_use(d->stored.at[i]);
        VEC_PUSH(d->job->arena, d->draft.params, store.value);
        add_access(d, NONE, flags, &store);
    }
    for (uint32_t p = 0; p < func->blocks[edge.target].num_params; p++) {
        phial_ra_operand load = phial_ra_def(func->args[edge.first_arg + p]);
        if (is_demoted_value(d, load.value))
            add_access(d, NONE, flags, &load);
    }
    add_access(d, NONE, flags, NULL);
    restate_edge(d, edge_block.edge);
}

void ph_demote_values(struct job *job, const bool *in_memory)
{
    const phial_ra_func *func = &job->func;
    struct value_demoter d = {.job = job,
                              .func = func,
                              .in_memory = in_memory,
                              .draft.flags = func->flags,
                              .held_in = NEW_NONE(job->arena, uint32_t, func->num_values),
                              .last_def = NEW(job->arena, uint32_t, func->num_values)};
    for (uint32_t v = 0; v < func->num_values; v++)
        VEC_PUSH(job->arena, d.draft.values,
                 (phial_ra_value){func->values[v].cls, in_memory[v] ? 0 : func->values[v].flags});
    for (uint32_t b = 0; b < func->num_blocks; b++)
        restate_block(&d, b);
    for (uint32_t i = 0; i < d.edge_blocks.count; i++)
        add_edge_block(&d, d.edge_blocks.at[i]);
    ph_draft_complete(job->arena, &d.draft);

    struct demotion *demotion = NEW(job->arena, struct demotion, 1);
    *demotion =
        (struct demotion){*func, ph_draft_finish(&d.draft, func->machine), in_memory, d.insts.at};
    demotion->restated.clobbers = func->clobbers;
    demotion->restated.num_clobber_sets = func->num_clobber_sets;
    ph_ra_validate_sizes(job->ra, &demotion->restated);
    ph_job_open(job, job->ra, &demotion->restated);
    ph_job_analyse(job, NULL);
    job->demotion = demotion;
}
