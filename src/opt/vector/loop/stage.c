/* One vector loop: a single block, which holds each copy of the iteration in turn. */
#include "ir/debug/variables.h"
#include "ir/weights.h"
#include "opt/vector/loop/emitter.h"

block_index ph_new_loop_block(const struct plan *plan, struct func *f, enum op op, float frequency)
{
    block_index block = ph_block_ending(f, op, frequency);
    if (f != plan->f)
        return block;
    share_dbgloc(f, block_at(f, block)->last, block_at(f, plan->back_edge.block)->last);
    if (UNLIKELY(f->debug))
        ph_narrow_view(f, block_at(f, block)->last, 0);
    return block;
}

static void start_recurrence(struct emitter *e, uint32_t index, ref before)
{
    struct accumulator *a = &e->accumulators[index];
    a->size = node_at(e->g, e->plan->carried.at[index].value).size;
    a->latest = a->phi = ph_phi_new(e->f, e->body, lanes_of(e, a->size));
    ref first = ph_emit_splat(e, a->size, before);
    *phi_input(e->f, a->phi, 0) = first;
}

static ref finish_recurrence(struct emitter *e, uint32_t index, struct builder after)
{
    const struct accumulator *a = &e->accumulators[index];
    struct node node = node_at(e->g, e->plan->carried.at[index].value);
    *phi_input(e->f, a->phi, 1) = a->latest;
    bool is_real = is_float(node.type);
    return build(after,
                 (struct inst){.op = OP_VEXTRACT,
                               .type = node.type,
                               .sub = a->size < 4 ? sign_of(node.bounds) : SIGN_NONE,
                               .from = is_real ? float_lanes_of(e, a->size) : lanes_of(e, a->size),
                               .args = {a->latest, 0, lanes_in_part(e, a->size) - 1}});
}

static void emit_copy(struct emitter *e)
{
    const struct plan *plan = e->plan;
    ref lasts[MOST_CARRIED] = {0};
    ph_emit_stores(e);
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        unsigned size = e->accumulators[i].size;
        if (plan->carried.at[i].role == ROLE_REDUCTION)
            ph_emit_terms(e, i);
        if (plan->carried.at[i].role == ROLE_RECURRENCE)
            lasts[i] = ph_emit_part(e, plan->carried.at[i].next, size, count_parts(e, size) - 1);
    }
    for (uint32_t i = 0; i < plan->carried.count; i++)
        if (lasts[i])
            e->accumulators[i].latest = lasts[i];
}

static void close_steppers(struct emitter *e)
{
    for (uint32_t i = 0; i < e->steppers.count; i++) {
        struct stepper s = e->steppers.at[i];
        uint64_t step = (uint64_t)s.step * e->shape.lanes * e->shape.copies;
        ref next = s.size ? emit_binary(e, OP_VADD, lanes_of(e, s.size), s.phi,
                                        ph_emit_number(e, s.size, (int64_t)step))
                          : build_with_const(in_loop(e), OP_ADD, TYPE_L, s.phi, step);
        *phi_input(e->f, s.phi, 1) = next;
    }
}

/* Any counter that is a long will do to end the loop, unless it may end early. */
static struct stepper choose_tested(struct emitter *e)
{
    for (uint32_t i = 0; i < e->steppers.count && !e->plan->polled.count; i++)
        if (!e->steppers.at[i].size)
            return e->steppers.at[i];
    return (struct stepper){.step = 1, .phi = ph_emit_stepper(e, 0, 1, 0)};
}

/* A load that decides when the loop ends stays in it, since something else may change what it
 * reads. If that happens, the limit becomes what has been done. */
static ref poll(struct emitter *e, ref limit, ref done)
{
    for (uint32_t i = 0; i < e->plan->polled.count; i++) {
        node_index n = e->plan->polled.at[i];
        enum type type = node_at(e->g, n).type;
        ref first = ph_scalar_of(e->scalars, n, type), now = ph_reload(e->scalars, in_loop(e), n);
        ref is_same = build_compare(in_loop(e), COND_EQ, type, now, first);
        limit = build_select(in_loop(e), TYPE_L, is_same, limit, done);
    }
    return limit;
}

/* Returns the number of iterations that are done when it ends. */
static ref end_loop(struct emitter *e, ref limit)
{
    struct stepper tested = choose_tested(e);
    close_steppers(e);
    ref next = *phi_input(e->f, tested.phi, 1);
    ref end = ph_build_linear(e->scalars, before_loop(e), TYPE_L,
                              (struct linear){tested.base, 0, tested.step}, limit);
    ref goes_on = build_compare(in_loop(e), COND_NE, TYPE_L, next, poll(e, end, next));
    terminator_of(e->f, e->body)->args[0] = goes_on;
    return e->plan->polled.count ? next : limit;
}

block_index ph_emit_loop(struct emitter *e, struct progress *progress, ref limit, float frequency)
{
    const struct plan *plan = e->plan;
    struct func *f = e->f;
    float entries = block_at(f, e->setup)->frequency;
    e->part = ph_emit_part;
    e->done = progress->done;
    e->body = ph_new_loop_block(plan, f, OP_JNZ, frequency);
    block_index exit = ph_new_loop_block(plan, f, OP_JMP, entries);
    ph_edge_add(f, e->setup, e->body);
    ph_edge_add(f, e->body, e->body);
    ph_edge_add(f, e->body, exit);
    set_weight(terminator_of(f, e->body), 0, frequency - entries);
    set_weight(terminator_of(f, e->body), 1, entries);

    for (uint32_t i = 0; i < plan->carried.count; i++) {
        if (plan->carried.at[i].role == ROLE_REDUCTION)
            ph_start_reduction(e, i);
        if (plan->carried.at[i].role == ROLE_RECURRENCE)
            start_recurrence(e, i, progress->values[i]);
    }
    for (e->copy = 0; e->copy < e->shape.copies; e->copy++)
        emit_copy(e);
    struct builder after = folding_before(f, block_at(f, exit)->last);
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        if (plan->carried.at[i].role == ROLE_REDUCTION)
            progress->values[i] = ph_finish_reduction(e, i, after, progress->values[i]);
        if (plan->carried.at[i].role == ROLE_RECURRENCE)
            progress->values[i] = finish_recurrence(e, i, after);
    }
    progress->done = end_loop(e, limit);
    return exit;
}
