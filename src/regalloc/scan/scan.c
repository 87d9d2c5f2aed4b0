/* `scan` takes the aliased classes a register file at a time, and then each other class alone. */
#include "regalloc/scan/aliased.h"
#include "regalloc/scan/walk.h"

void ph_allocate_scan(struct plan *plan, const struct liveness *live)
{
    const struct job *job = plan->job;
    struct scan s = {
        .plan = plan,
        .arena = plan->arena,
        .job = job,
        .func = &job->func,
        .live = live,
        .operands = job->func.operands,
        .locs = plan->locs,
        .infos = live->values,
        .uses = live->uses,
        .states = NEW_ZEROED(plan->arena, struct scan_value, job->func.num_values),
        .blocks = NEW(plan->arena, struct scan_block, job->func.num_blocks),
        .loops = NEW(plan->arena, struct scan_loop, job->flow.num_loops),
        .lane_holders = NEW(plan->arena, uint32_t, 64 * live->words),
    };
    VEC_START(s.arena, s.own_operands, PHIAL_RA_MAX_REGS);
    VEC_START(s.arena, s.moves, 2 * PHIAL_RA_MAX_REGS);
    VEC_START(s.arena, s.candidates, PHIAL_RA_MAX_REGS / 2);
    ph_spills_start(&s.spills, plan, live);
    FOR_BITS (cls, leading_classes(job, live->classes & job->aliased))
        ph_scan_file(&s, live->classes & classes_with(job, (unsigned)cls));
    FOR_BITS (cls, live->classes & ~job->aliased) {
        memset(s.lane_holders, 0xff, 64 * sizeof *s.lane_holders * live->words);
        ph_scan_class(&s, (unsigned)cls);
    }
}
