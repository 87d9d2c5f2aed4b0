/* The loop vectoriser: a counted loop gets vector loops in front of it, which make most of its
 * iterations several at a time. docs/vectoriser.md says which loops.
 *
 * Needs:   rotated loops, with their invariants hoisted.
 * Ensures: every result is the same to the bit, and no byte is touched that was not. Only accesses
 *          of plain memory are joined and moved. A loop that is refused stays exactly as it was.
 * Method:  plan.h lists the steps. All the loops of a function are planned before any is changed,
 *          and a glance at its opcodes refuses most of them. */
#include "ir/values.h"
#include "opt/passes.h"
#include "opt/vector/loop/plan.h"

struct vectoriser {
    struct func *f;
    const struct pass_context *context;
    struct flow flow;
    struct aliases aliases; /* these two are worked out when first needed */
    const bool *escapes;
    struct func sketch;
};

static bool has_simple_body(struct plan *plan)
{
    const struct func *f = plan->f;
    uint32_t size = 0;
    FOR_LOOP_INSTS (r, f, plan->flow, plan->loop) {
        const struct inst *inst = inst_at(f, r);
        bool is_access = inst->op == OP_LOAD || inst->op == OP_STORE;
        if (++size > MOST_LOOP_INSTS)
            return refuse(plan, "it is too large");
        if (inst->op == OP_CALL)
            return refuse(plan, "it makes a call");
        if (op_is(inst->op, LANES) || is_vector(inst->type) ||
            (is_access && is_vector_access(inst->sub)))
            return refuse(plan, "it already has vectors");
        if (op_is(inst->op, PURE)
                ? may_trap(f, inst)
                : !is_access && inst->op != OP_PHI && inst->op != OP_JMP && inst->op != OP_JNZ)
            return refuse(plan, "vectors lack an operation");
    }
    return count_phis(f, plan->header, MOST_CARRIED) <= MOST_CARRIED ||
           refuse(plan, "it is too large");
}

static bool has_simple_shape(struct plan *plan)
{
    const struct func *f = plan->f;
    const struct flow *flow = plan->flow;
    const struct loop *shape = &flow->loops[plan->loop];
    if (!is_innermost_loop(flow, plan->loop))
        return refuse(plan, "it has a loop inside it");
    if (shape->end - shape->first > MOST_LOOP_BLOCKS)
        return refuse(plan, "it is too large");
    block_index latch = last_latch(flow, plan->loop);
    for (uint32_t rank = shape->first; rank < shape->end; rank++) {
        block_index block = flow->order[rank];
        for (uint32_t edge = flow->first_succ[block]; edge < flow->first_succ[block + 1]; edge++)
            if (block != latch && !loop_contains(flow, plan->loop, flow->succs[edge]))
                return refuse(plan, "it may end before the end of an iteration");
    }
    plan->preheader = find_preheader(f, flow, plan->loop);
    plan->back_edge = (struct exit){latch, staying_succ(f, flow, plan->loop, latch)};
    if (plan->preheader == NONE || count_preds(flow, plan->header) != 2 ||
        plan->back_edge.succ == NONE)
        return refuse(plan, "it has no one way in and one way round");
    plan->entry = source_of(f, plan->header, 1).block == plan->preheader;
    return true;
}

static bool is_allowed(struct vectoriser *v, struct plan *plan)
{
    if (!(v->context->features & HAS_VECTORS))
        return refuse(plan, "the processor has no vectors");
    if (!has_simple_shape(plan) || !has_simple_body(plan))
        return false;
    if (!ph_runs_often(plan))
        return refuse(plan, "it seldom runs");
    bool has_access = false;
    FOR_LOOP_INSTS (r, v->f, plan->flow, plan->loop) {
        if (!is_ordinary_access(inst_at(v->f, r)))
            continue;
        if (!ph_is_plain_access(&v->aliases, v->f, v->context, r))
            return refuse(plan, "its memory is not promised to be plain");
        has_access = true;
    }
    return has_access || func_promises(v->f, PROMISE_PLAIN_MEMORY) ||
           refuse(plan, "its memory is not promised to be plain");
}

/* By value, whether it is used outside its loop. */
static const bool *find_escapes(const struct vectoriser *v)
{
    const struct func *f = v->f;
    bool *escapes = NEW_ZEROED(v->context->scratch, bool, f->insts.count);
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            FOR_OPERANDS (operand, f, inst_at(f, r)) {
                block_index home = inst_at(f, *operand)->block;
                escapes[*operand] |=
                    home != NONE && v->flow.loop_of[home] != v->flow.loop_of[block];
            }
        }
    }
    return escapes;
}

static bool make_plan(struct vectoriser *v, struct plan *plan)
{
    if (!is_allowed(v, plan))
        return false;
    if (!v->sketch.arena)
        ph_func_init(&v->sketch, v->f->module, v->context->scratch, 64);
    if (!ph_translate_loop(plan, &v->sketch) || !ph_count_trips(plan) ||
        !ph_classify_carried(plan) || !ph_weave_stores(plan) || !ph_choose_widths(plan) ||
        !ph_group_loads(plan) || !ph_limit_lanes(plan))
        return false;
    v->escapes = v->escapes ? v->escapes : find_escapes(v);
    ph_list_results(plan, v->escapes);
    return ph_choose_stages(plan) && ph_require_no_overlap(plan, &v->aliases) &&
           ph_settle_stages(plan);
}

unsigned ph_vectorise_loops(struct func *f, const struct pass_context *context)
{
    if (f->returns_twice || !has_loops(f))
        return 0;
    struct vectoriser v = {.f = f, .context = context, .flow = f->flow};
    VEC(struct plan) plans = {0};
    for (loop_index loop = 1; loop < v.flow.num_loops; loop++) {
        struct plan plan = {.f = f,
                            .context = context,
                            .flow = &v.flow,
                            .loop = loop,
                            .header = v.flow.loops[loop].header};
        if (make_plan(&v, &plan))
            VEC_PUSH(context->scratch, plans, plan);
        else
            ph_remark(&plan, plan.header, "not vectorised: ", NULL);
    }
    if (plans.count == 0)
        return 0;
    ph_close_loops(plans.at, plans.count, context->scratch);
    for (uint32_t i = 0; i < plans.count; i++)
        ph_rewrite_loop(&plans.at[i]);
    ph_remove_unreachable(f);
    ph_join_chains(f, context->scratch);
    ph_expand_divisions(f, context);
    return CLEANUP_SWEEP;
}
