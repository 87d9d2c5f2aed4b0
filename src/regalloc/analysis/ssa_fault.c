/* Finds the instruction at fault in a function that had to be in strict SSA form, and is not.
 *
 * Method: in flow order, a definition that dominates a use comes before it. */
#include "regalloc/analysis/job.h"

struct fault_finder {
    const struct job *job;
    block_id *def_blocks; /* by value, of those met so far */
    block_id block;
};

static void meet_def(struct fault_finder *f, inst_id inst, value_id value)
{
    if (f->def_blocks[value] != NONE)
        ph_fail(&f->job->ra->fault, PHIAL_ERR_INPUT, inst,
                "not in strict SSA form: instruction %u, or its block, assigns %%%u again or after "
                "it is read",
                inst, value);
    f->def_blocks[value] = f->block;
}

static void meet_use(struct fault_finder *f, inst_id inst, value_id value)
{
    block_id *def_block = &f->def_blocks[value];
    if (*def_block == NONE && always_recomputable(&f->job->func, value))
        *def_block = 0; /* a constant, unless it is assigned later */
    if (*def_block == NONE || !dominates(&f->job->flow, *def_block, f->block))
        ph_fail(&f->job->ra->fault, PHIAL_ERR_INPUT, inst,
                "not in strict SSA form: instruction %u reads %%%u, which some path to it does not "
                "assign",
                inst, value);
}

static void meet_block(struct fault_finder *f)
{
    const phial_ra_func *func = &f->job->func;
    const phial_ra_block *block = &func->blocks[f->block];
    inst_id last = terminator_of(func, f->block);
    for (uint32_t p = 0; p < block->num_params; p++)
        meet_def(f, block->first_inst, func->params[block->first_param + p]);
    for (inst_id i = block->first_inst; i <= last; i++) {
        const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
        for (uint32_t k = 0; k < func->insts[i].num_operands; k++)
            if (!is_def(operands[k]))
                meet_use(f, i, operands[k].value);
        for (uint32_t k = 0; k < func->insts[i].num_operands; k++)
            if (is_def(operands[k]))
                meet_def(f, i, operands[k].value);
    }
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        const value_id *args = func->args + func->edges[e].first_arg;
        for (uint32_t p = 0; p < func->blocks[func->edges[e].target].num_params; p++)
            if (args[p] != NONE)
                meet_use(f, last, args[p]);
    }
}

void ph_job_refuse_non_ssa(const struct job *job)
{
    struct fault_finder f = {job, NEW_NONE(job->arena, uint32_t, job->func.num_values), 0};
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        f.block = job->flow.order[rank];
        meet_block(&f);
    }
    ph_fail(&job->ra->fault, PHIAL_ERR_INPUT, NONE, "the function is not in strict SSA form");
}
