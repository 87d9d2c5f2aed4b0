/* phial_ra_run(): validate a function, and allocate it as a plain or an extended one. */
#include "regalloc/allocate.h"
#include "regalloc/extend/extend.h"

struct run {
    phial_ra *ra;
    const phial_ra_func *func;
    phial_ra_options options;
    const phial_ra_result *result;
    bool is_well_formed;
};

static void run_allocator(void *argument)
{
    struct run *run = argument;
    const phial_ra_options *options = &run->options;
    if ((unsigned)options->allocator > PHIAL_RA_USE_LOCAL)
        ph_fail(&run->ra->fault, PHIAL_ERR_INPUT, NONE, "there is no allocator %u",
                (unsigned)options->allocator);
    if (options->trusted)
        ph_ra_validate_sizes(run->ra, run->func);
    else
        ph_ra_validate_structure(run->ra, run->func);
    run->is_well_formed = true;
    run->result = run->func->flags & PHIAL_RA_EXTENDED
                      ? ph_allocate_extended(run->ra, run->func, options)
                      : ph_allocate_plain(run->ra, run->func, options);
}

/* The allocators keep early defs out of the clobbers, and only a restatement lets temporaries in.
 * To look for those only after a failure costs other functions nothing. */
static void run_with_temporaries(void *argument)
{
    struct run *run = argument;
    ph_arena_reset(&run->ra->output);
    ph_arena_reset(&run->ra->scratch);
    run->result = ph_allocate_extended(run->ra, run->func, &run->options);
}

phial_status ph_ra_run(phial_ra *ra, const phial_ra_func *func, const phial_ra_options *options,
                       const phial_ra_result **result)
{
    struct run run = {ra, func, options ? *options : (phial_ra_options){0}, NULL, false};
    ph_arena_reset(&ra->output);
    ph_arena_reset(&ra->scratch);
    phial_status status = ph_attempt(&ra->fault, run_allocator, &run);
    if (status == PHIAL_ERR_INPUT && run.is_well_formed && !(func->flags & PHIAL_RA_EXTENDED) &&
        ph_has_early_def_and_clobbers(func, ra->fault.place))
        status = ph_attempt(&ra->fault, run_with_temporaries, &run);
    *result = run.result;
    return status;
}
