/* phial_ra_run(): analyse a function once, then plan it with the allocator that was asked for. */
#include "regalloc/plan/plan.h"

struct run {
    phial_ra *ra;
    const phial_ra_func *func;
    phial_ra_options options;
    const struct flow *known;
    const phial_ra_result *result;
};

/* Returns NULL if the allocator is `color` and the graph is too large. */
static phial_ra_result *allocate_with(const struct liveness *live, phial_ra_allocator allocator,
                                      uint32_t max_graph_edges)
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
        planned = ph_allocate_color(&plan, live, max_graph_edges);
    phial_ra_result *result = planned ? ph_plan_finish(&plan, allocator) : NULL;
    ph_arena_release(live->job->arena, mark);
    return result;
}

static phial_ra_result *allocate_as_asked(const struct liveness *live, phial_ra_options options)
{
    if (options.allocator == PHIAL_RA_USE_SCAN || options.allocator == PHIAL_RA_USE_STACK)
        return allocate_with(live, options.allocator, 0);
    phial_ra_result *colored = allocate_with(live, PHIAL_RA_USE_COLOR, options.max_graph_edges);
    if (colored && options.allocator == PHIAL_RA_USE_COLOR)
        return colored;
    phial_ra_result *scanned = allocate_with(live, PHIAL_RA_USE_SCAN, 0);
    scanned->stats.graph_too_large = !colored;
    if (!colored)
        return scanned;
    bool is_cheaper = options.frequencies_are_guesses
                          ? colored->stats.cost < scanned->stats.cost
                          : colored->stats.weighted_cost < scanned->stats.weighted_cost;
    return is_cheaper ? colored : scanned;
}

static void run_allocator(void *argument)
{
    struct run *run = argument;
    if ((unsigned)run->options.allocator > PHIAL_RA_USE_BEST)
        ph_fail(&run->ra->fault, PHIAL_ERR_INPUT, NONE, "there is no allocator %u",
                (unsigned)run->options.allocator);
    struct job job;
    struct liveness live;
    if (run->known)
        ph_job_start_trusted(&job, run->ra, run->func, run->known);
    else
        ph_job_start(&job, run->ra, run->func);
    ph_find_liveness(&job, &live);
    phial_ra_result *result = allocate_as_asked(&live, run->options);
    if (UNLIKELY(job.demotion))
        ph_restore_demoted(&job, result);
    run->result = result;
}

phial_status ph_ra_run(phial_ra *ra, const phial_ra_func *func, const phial_ra_options *options,
                       const struct flow *known, const phial_ra_result **result)
{
    struct run run = {ra, func, options ? *options : (phial_ra_options){0}, known, NULL};
    ph_arena_reset(&ra->output);
    ph_arena_reset(&ra->scratch);
    phial_status status = ph_attempt(&ra->fault, run_allocator, &run);
    *result = run.result;
    return status;
}

phial_status phial_ra_run(phial_ra *ra, const phial_ra_func *func, const phial_ra_options *options,
                          const phial_ra_result **result)
{
    return ph_ra_run(ra, func, options, NULL, result);
}
