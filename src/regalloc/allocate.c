/* Allocating a plain function: analyse it once, then plan it with the allocator that was asked for.
 */
#include "regalloc/allocate.h"

#include "regalloc/local/local.h"
#include "regalloc/overlap/overlap.h"
#include "regalloc/plan/plan.h"

/* Returns NULL if the allocator is `color` and the graph is too large. */
static phial_ra_result *allocate_with(const struct liveness *live, phial_ra_allocator allocator,
                                      const phial_ra_options *options)
{
    struct arena_mark mark = arena_mark(live->job->arena);
    struct plan plan;
    bool planned = true;
    ph_plan_start(&plan, live);
    if (allocator == PHIAL_RA_USE_SCAN)
        ph_allocate_scan(&plan, live);
    else if (allocator == PHIAL_RA_USE_STACK)
        ph_allocate_stack(&plan, live);
    else
        planned = ph_allocate_color(&plan, live, options->max_graph_edges);
    phial_ra_result *result = NULL;
    if (planned) {
        result =
            ph_plan_finish(&plan, !options->skip_stats || options->allocator == PHIAL_RA_USE_BEST);
        result->stats.allocator = allocator;
    }
    ph_arena_release(live->job->arena, mark);
    return result;
}

phial_ra_result *ph_keep_cheaper(phial_ra_result *colored, phial_ra_result *scanned,
                                 const phial_ra_options *options)
{
    scanned->stats.graph_too_large = !colored;
    if (!colored)
        return scanned;
    bool is_cheaper = options->frequencies_are_guesses
                          ? colored->stats.cost < scanned->stats.cost
                          : colored->stats.weighted_cost < scanned->stats.weighted_cost;
    return is_cheaper ? colored : scanned;
}

static phial_ra_result *allocate_as_asked(const struct liveness *live,
                                          const phial_ra_options *options)
{
    if (options->allocator == PHIAL_RA_USE_SCAN || options->allocator == PHIAL_RA_USE_STACK)
        return allocate_with(live, options->allocator, options);
    phial_ra_result *colored = allocate_with(live, PHIAL_RA_USE_COLOR, options);
    if (colored && options->allocator == PHIAL_RA_USE_COLOR)
        return colored;
    return ph_keep_cheaper(colored, allocate_with(live, PHIAL_RA_USE_SCAN, options), options);
}

static phial_ra_result *allocate_globally(struct job *job, const phial_ra_options *options)
{
    struct liveness live;
    ph_job_analyse(job, options->trusted && options->dominators ? options : NULL);
    ph_find_liveness(job, &live);
    phial_ra_result *result = allocate_as_asked(&live, options);
    if (UNLIKELY(job->demotion))
        ph_restore_demoted(job, result);
    return result;
}

static phial_ra_result *allocate_locally(struct job *job, const phial_ra_options *options)
{
    if (!options->trusted)
        ph_ra_validate_assignments(job->ra, &job->func);
    phial_ra_result *result = job->aliased ? NULL : ph_allocate_local(job);
    if (!result) {
        phial_ra_options scan = *options;
        scan.allocator = PHIAL_RA_USE_SCAN;
        return allocate_globally(job, &scan);
    }
    if (!options->skip_stats) {
        ph_job_analyse(job, NULL);
        result->stats = ph_measure_result(job, result);
    }
    result->stats.allocator = PHIAL_RA_USE_LOCAL;
    return result;
}

phial_ra_result *ph_allocate_plain(phial_ra *ra, const phial_ra_func *func,
                                   const phial_ra_options *options)
{
    bool is_widened = func->machine->overlaps || func->sizes;
    struct job job;
    ph_job_open(&job, ra, is_widened ? ph_widen_func(&ra->scratch, func) : func);
    phial_ra_result *result = options->allocator == PHIAL_RA_USE_LOCAL
                                  ? allocate_locally(&job, options)
                                  : allocate_globally(&job, options);
    if (UNLIKELY(func->machine->overlaps))
        ph_find_saved(&job, func, result);
    if (UNLIKELY(func->sizes))
        ph_fit_slots(job.arena, func, result);
    return result;
}
