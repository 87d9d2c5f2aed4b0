/* SSA form for input that is not in it, or that has copies.
 *
 * Needs:   a valid function and its flow.
 * Ensures: each value has one definition, which dominates its uses; nothing reads a copy's result;
 *          an operand that no assignment reaches reads a VALUE_UNDEFINED constant.
 * Method:  every value is a variable of graph/ssa.h. A copy just writes the value that it reads. A
 *          variable's first assignment keeps its number, so recomputable values keep theirs.
 *
 *     @0: %x = make -> @1                 @0:      %x = make -> @1(%x)
 *     @1: %y = copy %x                    @1(%x2): (the copy is skipped)
 *         %x = next %y -> @1, @2                   %x1 = next %x2 -> @1(%x1), @2 */
#include "base/map.h"
#include "graph/ssa.h"
#include "regalloc/analysis/demote.h"

struct renamer {
    struct job *job;
    struct ssa_builder *ssa;
    const phial_ra_func *old;
    phial_ra_operand *operands;
    value_id *params, *args; /* of the client's own phis */
    VEC(phial_ra_value) values;
    index_vec origin;
    bool *assigned;
    struct map undefined;
    uint32_t first_phi;  /* in the builder's numbering */
    uint32_t *phi_names; /* what those that remain are called here */
};

static uint32_t add_version(struct renamer *r, uint32_t variable, unsigned flags)
{
    phial_ra_value old = r->old->values[variable];
    VEC_PUSH(r->job->arena, r->values,
             (phial_ra_value){old.cls, (uint8_t)(flags | (old.flags & VALUE_LOST_AT_CALLS))});
    VEC_PUSH(r->job->arena, r->origin, variable);
    return r->values.count - 1;
}

static uint32_t assign_variable(struct renamer *r, uint32_t variable)
{
    value_id value = r->assigned[variable] ? add_version(r, variable, 0) : variable;
    r->assigned[variable] = true;
    ph_ssa_write(r->ssa, variable, value);
    return value;
}

static void rename_inst(struct renamer *r, const phial_ra_inst *inst)
{
    phial_ra_operand *first = r->operands + inst->first_operand, *end = first + inst->num_operands;
    for (phial_ra_operand *operand = first; operand != end; operand++)
        if (!is_def(*operand))
            operand->value = ph_ssa_read(r->ssa, operand->value);
    if (inst->flags & PHIAL_RA_COPY) {
        ph_ssa_write(r->ssa, first[0].value, first[1].value);
        return;
    }
    for (phial_ra_operand *operand = first; operand != end; operand++)
        if (is_def(*operand))
            operand->value = assign_variable(r, operand->value);
}

/* A constant is assigned where the function starts. */
static void assign_constants(struct renamer *r)
{
    const phial_ra_func *old = r->old;
    bool *has_def = NEW_ZEROED(r->job->arena, bool, old->num_values);
    for (operand_id i = 0; i < old->num_operands; i++)
        has_def[old->operands[i].value] |= is_def(old->operands[i]);
    for (value_id value = 0; value < old->num_values; value++)
        if (old->values[value].flags & PHIAL_RA_RECOMPUTE && !has_def[value])
            ph_ssa_write(r->ssa, value, value);
}

static void rename_block(struct renamer *r, block_id b)
{
    const phial_ra_func *old = r->old;
    const phial_ra_block *block = &old->blocks[b];
    ph_ssa_enter(r->ssa, b);
    if (b == 0)
        assign_constants(r);
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++)
        r->params[p] = assign_variable(r, old->params[p]);
    for (uint32_t i = 0; i < block->num_insts; i++)
        rename_inst(r, &old->insts[block->first_inst + i]);
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        uint32_t first = old->edges[e].first_arg;
        for (uint32_t a = first; a < first + old->blocks[old->edges[e].target].num_params; a++)
            r->args[a] = old->args[a] == NONE ? NONE : ph_ssa_read(r->ssa, old->args[a]);
    }
}

static uint32_t final_name(const struct renamer *r, value_id value)
{
    if (value != NONE)
        value = ph_ssa_resolve(r->ssa, value);
    return value != NONE && value >= r->first_phi ? r->phi_names[value - r->first_phi] : value;
}

static void name_phis(struct renamer *r, const struct ssa_phi *phis, uint32_t num_phis)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < num_phis; i++)
        count = MAX(count, phis[i].value - r->first_phi + 1);
    r->phi_names = NEW(r->job->arena, uint32_t, count);
    for (uint32_t i = 0; i < num_phis; i++)
        r->phi_names[phis[i].value - r->first_phi] = add_version(r, phis[i].variable, 0);
}

/* There is only one for a variable, since operands that read it may share a fixed place. */
static uint32_t undefined_version(struct renamer *r, uint32_t variable)
{
    uint32_t *version = map_slot(r->job->arena, &r->undefined, variable);
    if (*version == NONE)
        *version = add_version(r, variable, PHIAL_RA_RECOMPUTE | VALUE_UNDEFINED);
    return *version;
}

static void finish_operands(struct renamer *r, block_id b)
{
    const phial_ra_inst *inst = &r->old->insts[r->old->blocks[b].first_inst];
    const phial_ra_inst *last = &r->old->insts[terminator_of(r->old, b)];
    for (operand_id i = inst->first_operand; i < last->first_operand + last->num_operands; i++) {
        phial_ra_operand *operand = &r->operands[i];
        if (is_def(*operand))
            continue;
        operand->value = final_name(r, operand->value);
        if (operand->value == NONE)
            operand->value = undefined_version(r, r->old->operands[i].value);
    }
}

/* Makes room for each block's new phis after its own parameters, and for their arguments. */
static void lay_out_phis(const struct renamer *r, phial_ra_func *func, phial_ra_block *blocks,
                         phial_ra_edge *edges)
{
    uint64_t num_params = 0, num_args = 0;
    for (block_id b = 0; b < func->num_blocks; b++) {
        blocks[b].first_param = (uint32_t)num_params;
        num_params += blocks[b].num_params;
    }
    for (edge_id e = 0; e < func->num_edges; e++) {
        edges[e].first_arg = (uint32_t)num_args;
        num_args += blocks[edges[e].target].num_params;
    }
    if (MAX(MAX(num_params, num_args), r->values.count) > PHIAL_RA_MAX_ITEMS)
        ph_fail(&r->job->ra->fault, PHIAL_ERR_INPUT, NONE,
                "in SSA form the function has more than %u values or arguments",
                PHIAL_RA_MAX_ITEMS);
    func->num_params = (uint32_t)num_params;
    func->num_args = (uint32_t)num_args;
}

static void add_phis(struct renamer *r, phial_ra_func *func, const struct ssa_phi *phis,
                     uint32_t num_phis)
{
    struct arena *arena = r->job->arena;
    const struct flow *flow = &r->job->flow;
    const phial_ra_func *old = r->old;
    phial_ra_block *blocks = NEW_COPY(arena, phial_ra_block, old->blocks, old->num_blocks);
    phial_ra_edge *edges = NEW_COPY(arena, phial_ra_edge, old->edges, old->num_edges);
    for (uint32_t i = 0; i < num_phis; i++)
        blocks[phis[i].block].num_params++;
    lay_out_phis(r, func, blocks, edges);

    value_id *params = NEW(arena, uint32_t, func->num_params);
    value_id *args = NEW_NONE(arena, uint32_t, func->num_args);
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        uint32_t b = flow->order[i], num_own = old->blocks[b].num_params;
        const struct pred *preds = flow->preds + flow->first_pred[b];
        for (uint32_t p = 0; p < blocks[b].num_params; p++) {
            const struct ssa_phi *phi = p < num_own ? NULL : phis++;
            params[blocks[b].first_param + p] =
                phi ? final_name(r, phi->value) : r->params[old->blocks[b].first_param + p];
            for (uint32_t k = 0; k < count_preds(flow, b); k++) {
                uint32_t input =
                    phi ? phi->inputs[k] : r->args[old->edges[preds[k].edge].first_arg + p];
                args[edges[preds[k].edge].first_arg + p] = final_name(r, input);
            }
        }
    }
    func->blocks = blocks;
    func->edges = edges;
    func->params = params;
    func->args = args;
}

/* Reports every read and write of `old`, the job's function. */
static struct renamer rename_values(struct job *job, const phial_ra_func *old)
{
    struct arena *arena = job->arena;
    struct renamer r = {
        .job = job,
        .old = old,
        .operands = NEW_COPY(arena, phial_ra_operand, old->operands, old->num_operands),
        .params = NEW(arena, uint32_t, old->num_params),
        .args = NEW(arena, uint32_t, old->num_args),
        .assigned = NEW_ZEROED(arena, bool, old->num_values),
        .first_phi = old->num_values + old->num_operands + old->num_params,
    };
    for (value_id value = 0; value < old->num_values; value++)
        add_version(&r, value, old->values[value].flags);

    r.ssa = ph_ssa_begin(arena, &job->flow, old->num_values, r.first_phi);
    for (uint32_t i = 0; i < job->flow.num_reached; i++)
        rename_block(&r, job->flow.order[i]);
    return r;
}

void ph_job_build_ssa(struct job *job)
{
    phial_ra_func old = job->func;
    ph_ra_validate_assignments(job->ra, &old);
    bool *in_memory = NEW_ZEROED(job->arena, bool, old.num_values);
    struct arena_mark mark = arena_mark(job->arena);
    struct renamer r = rename_values(job, &old);
    struct ssa_form form = ph_ssa_finish_linear(r.ssa);
    if (UNLIKELY(form.loads.count)) {
        for (uint32_t i = 0; i < form.loads.count; i++)
            in_memory[form.loads.at[i].variable] = true;
        ph_arena_release(job->arena, mark);
        ph_demote_values(job, in_memory);
        old = job->func;
        r = rename_values(job, &old);
        form.phis = ph_ssa_finish(r.ssa, &form.num_phis);
    }

    name_phis(&r, form.phis, form.num_phis);
    for (uint32_t i = 0; i < job->flow.num_reached; i++)
        finish_operands(&r, job->flow.order[i]);
    add_phis(&r, &job->func, form.phis, form.num_phis);
    job->func.operands = r.operands;
    job->func.values = r.values.at;
    job->func.num_values = r.values.count;
    job->origin = r.origin.at;
}
