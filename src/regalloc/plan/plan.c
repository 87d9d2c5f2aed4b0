/* Starting a plan, and adding parallel copies to it. */
#include "regalloc/plan/plan.h"

void ph_plan_start(struct plan *plan, const struct liveness *live)
{
    const struct job *job = live->job;
    *plan = (struct plan){
        .job = job,
        .arena = job->arena,
        .last_edge_move = NEW_NONE(job->arena, uint32_t, job->func.num_edges),
        .locs = NEW_ZEROED(&job->ra->output, phial_ra_loc, job->func.num_operands),
    };
    uint32_t num_classes = job->func.machine->num_classes;
    VEC_START(plan->arena, plan->slots, TEMP_SLOTS * num_classes + 16);
    VEC_START(plan->arena, plan->edits[GAP_PREPARE], job->func.num_insts / 2 + 32);
    VEC_START(plan->arena, plan->edits[GAP_STORE], job->func.num_insts / 8 + 8);
    VEC_START(plan->arena, plan->edge_moves, job->func.num_edges);
    VEC_START(plan->arena, plan->edge_edits, job->func.num_edges / 4 + 32);
    for (uint32_t cls = 0; cls < num_classes; cls++) {
        for (unsigned i = 0; i < TEMP_SLOTS; i++)
            add_slot(plan, cls, 0, job->end);
        plan->written[cls] = live->of_class[cls].clobbered;
        if (live->classes >> cls & 1)
            plan->edge_regs[cls] = NEW_ZEROED(plan->arena, struct edge_regs, job->func.num_edges);
    }
}

void ph_plan_copy(struct plan *plan, edit_vec *out, phial_ra_edit model, const struct move *moves,
                  uint32_t count, uint64_t spare)
{
    if (try_as_given(plan->arena, moves, count, model, out))
        return;
    /* To save a register just to serve as a temporary would cost more than a slot does. */
    uint64_t unsaved =
        plan->job->func.machine->classes[model.cls].callee_saved & ~plan->written[model.cls];
    struct parallel_copy copy = {
        .bank = &plan->job->banks[model.cls],
        .moves = moves,
        .count = count,
        .spare = spare & ~unsaved,
        .cycle_temp = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, TEMP_SLOTS * model.cls),
        .borrow_temp = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, TEMP_SLOTS * model.cls + 1),
        .model = model,
    };
    ph_order_copy(plan->arena, &copy, out);
}
