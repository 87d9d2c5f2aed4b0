/* `stack`, the minimal allocator: a baseline to compare with when hunting a bug.
 *
 * Method: each value has its own slot, and sits in a register for one instruction only. Each edge
 * copies its arguments to temporary slots, from which the phis' block fetches them. It relies on
 * no live ranges and on no order of moves. */
#include "regalloc/analysis/branches.h"
#include "regalloc/analysis/constraints.h"
#include "regalloc/overlap/resolve.h"

struct stacker {
    struct plan *plan;
    const struct liveness *live;
    const phial_ra_func *func;
    phial_ra_loc *homes, *temps; /* by value; 0 until needed */
    VEC(struct move) moves;
    struct branch_finder branches;
    unsigned cls, classes; /* the one being allocated; and a bit for each that goes with it */
};

static phial_ra_loc private_slot(struct stacker *s, phial_ra_loc *slots, value_id value)
{
    if (!slots[value])
        slots[value] = add_slot(s->plan, s->func->values[value].cls, 0, s->plan->job->end);
    return slots[value];
}

static phial_ra_loc own_home(struct stacker *s, value_id value)
{
    const struct live_value *info = &s->live->values[value];
    if (info->flags & LIVE_INCOMING)
        return phial_ra_make_loc(PHIAL_RA_LOC_STACK, s->func->operands[info->operand].arg);
    return private_slot(s, s->homes, value);
}

static phial_ra_loc own_source(struct stacker *s, value_id value)
{
    return always_recomputable(s->func, value) ? recompute_loc(s->func, value) : own_home(s, value);
}

static void queue_move(struct stacker *s, phial_ra_loc from, phial_ra_loc to, value_id value,
                       phial_ra_reason reason)
{
    if (from)
        VEC_PUSH(s->plan->arena, s->moves, (struct move){from, to, value, (uint8_t)reason});
}

static void flush_before(struct stacker *s, enum stage_of_gap stage, inst_id inst)
{
    struct plan *plan = s->plan;
    plan_any_copy(plan, &plan->edits[stage], edit_before(plan, inst, s->cls), s->moves.at,
                  s->moves.count, UINT64_MAX);
    s->moves.count = 0;
}

static bool is_of_class(const struct stacker *s, value_id value)
{
    return value != NONE && s->classes >> s->func->values[value].cls & 1;
}

static void load_operands(struct stacker *s, block_id block, inst_id i)
{
    const phial_ra_inst *inst = &s->func->insts[i];
    phial_ra_loc *locs = s->plan->locs;
    ph_solve_constraints(s->plan->job, i, s->cls, locs + inst->first_operand);
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        phial_ra_operand operand = s->func->operands[k];
        if (!is_of_class(s, operand.value))
            continue;
        if (operand.constraint == PHIAL_RA_STACK)
            locs[k] = phial_ra_make_loc(PHIAL_RA_LOC_STACK, operand.arg);
        else if (!locs[k])
            set_memory_operand(s->plan, k, block, own_home(s, operand.value));
        if (is_def(operand))
            s->plan->written[s->func->values[operand.value].cls] |= reg_mask(locs[k]);
        else
            queue_move(s, own_source(s, operand.value), locs[k], operand.value,
                       PHIAL_RA_FOR_OPERAND);
    }
    flush_before(s, GAP_PREPARE, i);
}

static void queue_results(struct stacker *s, inst_id i)
{
    const phial_ra_inst *inst = &s->func->insts[i];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        value_id value = s->func->operands[k].value;
        if (is_of_class(s, value) && is_def(s->func->operands[k]) &&
            !always_recomputable(s->func, value))
            queue_move(s, s->plan->locs[k], own_home(s, value), value, PHIAL_RA_FOR_PRESSURE);
    }
}

/* A terminator's results go home on the edges that lead to their uses. */
static void send_results_home(struct stacker *s, block_id block)
{
    queue_results(s, terminator_of(s->func, block));
    for (uint32_t m = 0; m < s->moves.count; m++) {
        struct move move = s->moves.at[m];
        if (move.from == move.to)
            continue;
        const index_vec *edges = ph_edges_to_uses(&s->branches, s->live, move.value);
        for (uint32_t i = 0; i < edges->count; i++)
            add_edge_move(s->plan, edges->at[i], s->cls, move);
    }
    s->moves.count = 0;
}

static void pass_arguments(struct stacker *s, block_id block, edge_id edge)
{
    const phial_ra_func *func = s->func;
    const phial_ra_block *target = &func->blocks[func->edges[edge].target];
    for (uint32_t p = 0; p < target->num_params; p++) {
        value_id arg = func->args[func->edges[edge].first_arg + p];
        if (!is_of_class(s, arg))
            continue;
        const struct live_value *info = &s->live->values[arg];
        bool just_made = is_defined_by_terminator(s->live, arg, block);
        queue_move(s, just_made ? s->plan->locs[info->operand] : own_source(s, arg),
                   private_slot(s, s->temps, func->params[target->first_param + p]), arg,
                   PHIAL_RA_FOR_PHI);
    }
    for (uint32_t i = 0; i < s->moves.count; i++)
        add_edge_move(s->plan, edge, s->cls, s->moves.at[i]);
    s->plan->edge_regs[s->cls][edge].spare = UINT64_MAX;
    s->moves.count = 0;
}

static void stack_block(struct stacker *s, block_id b)
{
    const phial_ra_block *block = &s->func->blocks[b];
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        value_id value = s->func->params[p];
        if (is_of_class(s, value))
            queue_move(s, private_slot(s, s->temps, value), own_home(s, value), value,
                       PHIAL_RA_FOR_PHI);
    }
    flush_before(s, GAP_STORE, block->first_inst);

    for (inst_id i = block->first_inst, last = terminator_of(s->func, b); i <= last; i++) {
        if (!(s->live->summaries[i] & s->classes))
            continue;
        load_operands(s, b, i);
        if (i < last) {
            queue_results(s, i);
            flush_before(s, GAP_ARRIVE, i + 1);
        }
    }
    send_results_home(s, b);
    for (edge_id edge = block->first_edge; edge < block->first_edge + block->num_edges; edge++)
        pass_arguments(s, b, edge);
}

void ph_allocate_stack(struct plan *plan, const struct liveness *live)
{
    const struct job *job = plan->job;
    struct stacker s = {
        .plan = plan,
        .live = live,
        .func = &job->func,
        .homes = NEW_ZEROED(plan->arena, phial_ra_loc, job->func.num_values),
        .temps = NEW_ZEROED(plan->arena, phial_ra_loc, job->func.num_values),
    };
    FOR_BITS (cls, leading_classes(job, live->classes)) {
        s.cls = cls;
        s.classes = classes_with(job, s.cls);
        for (uint32_t rank = 0; rank < job->flow.num_reached; rank++)
            stack_block(&s, job->flow.order[rank]);
    }
}
