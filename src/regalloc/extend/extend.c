/* The steps that an extended function takes. */
#include "regalloc/allocate.h"
#include "regalloc/extend/restate.h"
#include "regalloc/plan/cost.h"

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
