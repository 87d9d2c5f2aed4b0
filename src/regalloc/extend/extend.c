/* The steps that an extended function takes. */
#include "regalloc/allocate.h"
#include "regalloc/extend/restate.h"
#include "regalloc/overlap/overlap.h"
#include "regalloc/plan/cost.h"

uint64_t ph_regs_touched(const phial_ra_machine *machine, const uint64_t *regs, unsigned cls)
{
    if (!machine->overlaps)
        return regs[cls];
    uint64_t touched[PHIAL_RA_MAX_CLASSES];
    memcpy(touched, regs, machine->num_classes * sizeof *regs);
    ph_widen_masks(machine, touched);
    return touched[cls];
}

const bool *ph_find_temporaries(struct arena *arena, const phial_ra_func *func)
{
    bool *is_temporary = NEW(arena, bool, func->num_values);
    for (value_id value = 0; value < func->num_values; value++)
        is_temporary[value] = func->values[value].flags == 0;
    for (operand_id k = 0; k < func->num_operands; k++)
        is_temporary[func->operands[k].value] &= is_def(func->operands[k]);
    for (uint32_t arg = 0; arg < func->num_args; arg++)
        if (func->args[arg] != NONE)
            is_temporary[func->args[arg]] = false;
    return is_temporary;
}

static phial_ra_result *allocate_restated(const struct restatement *restatement,
                                          phial_ra_allocator allocator, uint32_t max_graph_edges)
{
    const struct job *job = restatement->job;
    phial_ra_options options = {.allocator = allocator,
                                .max_graph_edges = max_graph_edges,
                                .skip_stats = true,
                                .trusted = true};
    struct extended_result extended =
        ph_recover(restatement, ph_allocate_plain(job->ra, &restatement->func, &options));
    ph_find_roots(&extended);

    phial_ra_stats stats = ph_measure_result(job, extended.result);
    stats.allocator = extended.result->stats.allocator;
    stats.graph_too_large = extended.result->stats.graph_too_large;
    extended.result->stats = stats;
    return extended.result;
}

phial_ra_result *ph_allocate_extended(phial_ra *ra, const phial_ra_func *func,
                                      const phial_ra_options *options)
{
    struct job job;
    struct restatement restatement;
    ph_ra_validate_assignments(ra, func);
    ph_job_open(&job, ra, func);
    ph_job_analyse(&job, NULL);
    ph_restate(&restatement, &job);
    if (options->allocator != PHIAL_RA_USE_BEST)
        return allocate_restated(&restatement, options->allocator, options->max_graph_edges);

    /* Probes and shelters change the costs, so it is the finished results that are compared. */
    phial_ra_result *colored =
        allocate_restated(&restatement, PHIAL_RA_USE_COLOR, options->max_graph_edges);
    if (colored->stats.graph_too_large)
        return colored;
    return ph_keep_cheaper(colored, allocate_restated(&restatement, PHIAL_RA_USE_SCAN, 0), options);
}

bool ph_has_safepoint(const phial_ra_func *func)
{
    for (inst_id i = 0; i < func->num_insts; i++)
        if (func->insts[i].flags & PHIAL_RA_SAFEPOINT)
            return true;
    return false;
}

bool ph_has_early_def_and_clobbers(const phial_ra_func *func, inst_id i)
{
    if (i >= func->num_insts || !func->insts[i].clobbers)
        return false;
    for (uint32_t k = 0; k < func->insts[i].num_operands; k++)
        if (func->operands[func->insts[i].first_operand + k].role == PHIAL_RA_EARLY_DEF)
            return true;
    return false;
}
