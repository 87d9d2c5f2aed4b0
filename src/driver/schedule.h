/* Running numbered jobs on several threads, with a result that does not depend on timing. */
#ifndef PHIAL_DRIVER_SCHEDULE_H
#define PHIAL_DRIVER_SCHEDULE_H

#include "driver/context.h"

struct jobs {
    struct compilation *compilation;
    uint32_t count;

    /* The first `num_ordered` jobs wait for others: job i for those in
     * needs[first_need[i], first_need[i + 1]), which are all below i. */
    uint32_t num_ordered;
    const uint32_t *first_need, *needs;

    void (*work)(struct compilation *c, struct worker *worker, uint32_t job);

    /* If not NULL, it is called for each job after `work`, in order and by one thread at a time.
     * What the job left in its worker's `pieces` lasts until then. */
    void (*commit)(struct compilation *c, struct worker *worker, uint32_t job);
};

/* Uses the compilation's `num_threads` workers, or as many as can be started. The callbacks fail
 * through their worker's fault, and the first such failure becomes the context's. */
void ph_run_jobs(const struct jobs *jobs);

#endif
