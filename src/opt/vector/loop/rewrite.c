/* Putting vector loops in front of a scalar one, which stays as it is.
 *
 *     preheader:  enough iterations?  every check holds?  ----- no -----.
 *     for each vector loop:  run it, if enough are left                 |
 *     all done?  ---- no ---->  work out the phis  ---->  the scalar loop
 *         `-- yes -->  the results' phis  <---------------------'
 */
#include "ir/values.h"
#include "ir/weights.h"
#include "opt/vector/loop/emitter.h"

/* Guesses, for layout and allocation. */
#define CHANCE_OF_SHORT_LOOP 0.2f
#define CHANCE_OF_OVERLAP 0.01f
#define CHANCE_OF_NONE_LEFT 0.5f

/* ---- Results -------------------------------------------------------------------------------- */

static struct exit exit_edge(const struct plan *plan)
{
    return (struct exit){plan->back_edge.block, !plan->back_edge.succ};
}

/* What `block` has for the values of loops that it is not in. */
struct closing {
    const struct func *f;
    const struct flow *flow;
    const ref *phis; /* by value, or 0 */
    block_index block;
};

static ref closed_value(const void *client, ref value)
{
    const struct closing *c = client;
    bool has_left = c->phis[value] &&
                    c->flow->loop_of[inst_at(c->f, value)->block] != c->flow->loop_of[c->block];
    return has_left ? c->phis[value] : value;
}

static void close_block(struct func *f, const struct closing *c)
{
    FOR_INSTS (r, f, c->block) {
        FOR_OPERANDS (operand, f, inst_at(f, r))
            *operand = closed_value(c, *operand);
        if (UNLIKELY(f->debug))
            ph_rename_view(f, r, closed_value, c);
    }
}

void ph_close_loops(struct plan *plans, uint32_t count, struct arena *scratch)
{
    struct func *f = plans[0].f;
    const struct flow *flow = plans[0].flow;
    uint32_t num_blocks = f->blocks.count;
    ref *phis = NEW_ZEROED(scratch, ref, f->insts.count);
    bool has_results = false;
    for (struct plan *plan = plans; plan != plans + count; plan++) {
        block_index exit = ph_edge_split(f, exit_edge(plan).block, exit_edge(plan).succ);
        block_at(f, exit)->frequency = block_at(f, plan->preheader)->frequency;
        for (uint32_t i = 0; i < plan->results.count; i++) {
            struct result *result = &plan->results.at[i];
            result->phi = ph_phi_new(f, exit, inst_at(f, result->value)->type);
            *phi_input(f, result->phi, 0) = result->value;
            phis[result->value] = result->phi;
            has_results = true;
        }
    }
    for (block_index block = 0; block < num_blocks && has_results; block++)
        close_block(f, &(struct closing){f, flow, phis, block});
    for (struct plan *plan = plans; plan != plans + count; plan++) {
        struct graph *g = &plan->graph;
        for (struct node *node = g->nodes.at; node <= &VEC_LAST(g->nodes); node++)
            if (node->kind == NODE_OUTER && phis[node->number])
                node->number = phis[node->number];
    }
}

/* ---- Control flow --------------------------------------------------------------------------- */

struct rewriter {
    struct plan *plan;
    struct func *f;
    struct scalars scalars;
    block_index block;  /* being written: it ends in a jump with no edge yet */
    block_index resume; /* the scalar loop's new preheader */
    block_index bypass; /* which leads there if no vector loop runs; or NONE */
    ref trips, usable;  /* all the iterations, and those that vector loops may make */
    struct progress progress;
};

static struct builder at_end(const struct rewriter *w)
{
    return folding_before(w->f, block_at(w->f, w->block)->last);
}

static block_index new_block(const struct rewriter *w, float frequency)
{
    return ph_new_loop_block(w->plan, w->f, OP_JMP, frequency);
}

static void jump(struct rewriter *w, block_index to)
{
    ph_edge_add(w->f, w->block, to);
    block_at(w->f, to)->frequency += block_at(w->f, w->block)->frequency;
}

/* Goes on in a new block if `condition` is not 0. */
static void branch(struct rewriter *w, ref condition, block_index otherwise, float chance)
{
    struct func *f = w->f;
    float frequency = block_at(f, w->block)->frequency;
    block_index next = new_block(w, frequency * (1 - chance));
    struct inst *end = terminator_of(f, w->block);
    end->op = OP_JNZ;
    end->args[0] = condition;
    set_weight(end, 0, 1 - chance);
    set_weight(end, 1, chance);
    ph_edge_add(f, w->block, next);
    ph_edge_add(f, w->block, otherwise);
    block_at(f, otherwise)->frequency += frequency * chance;
    w->block = next;
}

static bool is_true(const struct func *f, ref condition)
{
    return inst_at(f, condition)->op == OP_CONST && const_value(inst_at(f, condition), TYPE_W);
}

static void check(struct rewriter *w, ref condition, float chance)
{
    if (is_true(w->f, condition))
        return;
    if (w->bypass == NONE)
        w->bypass = new_block(w, 0);
    branch(w, condition, w->bypass, chance);
    w->scalars.before = block_at(w->f, w->block)->last;
}

static void write_checks(struct rewriter *w)
{
    const struct plan *plan = w->plan;
    w->scalars.before = block_at(w->f, w->block)->last;
    w->trips = ph_scalar_of(&w->scalars, plan->trips, TYPE_L);
    check(w,
          build_compare(at_end(w), plan->is_word_count ? COND_SGE : COND_UGE, TYPE_L, w->trips,
                        ph_const(w->f, TYPE_L, plan->least_trips)),
          CHANCE_OF_SHORT_LOOP);
    for (uint32_t i = 0; i < plan->checks.count; i++)
        check(w, ph_scalar_of(&w->scalars, plan->checks.at[i], TYPE_W), CHANCE_OF_OVERLAP);
    w->usable = build_with_const(at_end(w), OP_SUB, TYPE_L, w->trips, plan->scalar_trips);
}

static enum type carried_type(const struct rewriter *w, uint32_t index)
{
    return inst_at(w->f, w->plan->carried.at[index].phi)->type;
}

static ref merge(struct func *f, block_index block, enum type type, ref first, ref second)
{
    ref phi = ph_phi_new(f, block, type);
    *phi_input(f, phi, 0) = first;
    *phi_input(f, phi, 1) = second;
    return phi;
}

static void write_stage(struct rewriter *w, unsigned index)
{
    const struct plan *plan = w->plan;
    struct func *f = w->f;
    struct vector_loop shape = plan->stages[index].shape;
    unsigned width = shape.lanes * shape.copies;
    ref limit = build_with_const(at_end(w), OP_AND, TYPE_L, w->usable, 0 - (uint64_t)width);
    ref runs = index == 0 && plan->least_trips >= width + plan->scalar_trips
                   ? ph_const(f, TYPE_W, 1)
                   : build_compare(at_end(w), COND_NE, TYPE_L, limit, w->progress.done);
    block_index join = is_true(f, runs) ? NONE : new_block(w, 0);
    struct progress before = w->progress;
    if (join != NONE)
        branch(w, runs, join, index ? CHANCE_OF_NONE_LEFT : CHANCE_OF_SHORT_LOOP);

    struct emitter e = {.plan = plan,
                        .g = &plan->graph,
                        .f = f,
                        .scalars = &w->scalars,
                        .shape = shape,
                        .setup = w->block};
    float frequency = block_at(f, w->block)->frequency * 2;
    if (index == 0)
        frequency =
            MAX(frequency, block_at(f, plan->header)->frequency / (f->profiled ? (float)width : 1));
    w->block = ph_emit_loop(&e, &w->progress, limit, frequency);
    ph_remark(plan, e.body, index ? "vectorised, for what is left" : "vectorised", &shape);
    if (join == NONE)
        return;
    jump(w, join);
    w->block = join;
    w->progress.done =
        plan->polled.count ? merge(f, join, TYPE_L, before.done, w->progress.done) : limit;
    for (uint32_t i = 0; i < plan->carried.count; i++)
        if (plan->carried.at[i].role != ROLE_INDUCTION)
            w->progress.values[i] =
                merge(f, join, carried_type(w, i), before.values[i], w->progress.values[i]);
}

/* What a phi of the header would have after the iterations that are done. */
static ref carried_value(struct rewriter *w, uint32_t index)
{
    const struct carried *carried = &w->plan->carried.at[index];
    enum type type = carried_type(w, index);
    if (carried->role != ROLE_INDUCTION)
        return w->progress.values[index];
    ref step = ph_scalar_of(&w->scalars, carried->step, type);
    ref grown = build_binary(at_end(w), OP_MUL, type, w->progress.done, step);
    return build_binary(at_end(w), OP_ADD, type, w->progress.values[index], grown);
}

static ref final_value(struct rewriter *w, struct result result)
{
    const struct plan *plan = w->plan;
    struct node node = node_at(&plan->graph, result.node);
    enum type type = inst_at(w->f, result.phi)->type, own = node.type;
    if (is_invariant(&plan->graph, result.node))
        return ph_scalar_of(&w->scalars, result.node, type);
    ref value = 0;
    for (uint32_t i = 0; i < plan->carried.count && !value; i++) {
        if (plan->carried.at[i].next == result.node && node.kind != NODE_LINEAR) {
            value = carried_value(w, i);
            own = carried_type(w, i);
        }
    }
    if (!value) {
        struct linear last = {node.args[0], (int64_t)((uint64_t)node.number - (uint64_t)node.step),
                              node.step};
        value = ph_build_linear(&w->scalars, at_end(w), own, last, w->trips);
    }
    return is_narrower(own, type) ? build_extend(at_end(w), type, ACCESS_SW, value) : value;
}

static void write_finish(struct rewriter *w)
{
    const struct plan *plan = w->plan;
    block_index exit = target_of(w->f, exit_edge(plan)).block;
    ref values[MOST_LOOP_INSTS];
    for (uint32_t i = 0; i < plan->results.count; i++)
        values[i] = final_value(w, plan->results.at[i]);
    ph_edge_add(w->f, w->block, exit);
    for (uint32_t i = 0; i < plan->results.count; i++)
        *phi_input(w->f, plan->results.at[i].phi, block_at(w->f, exit)->preds.count - 1) =
            values[i];
}

/* Leads the block being written to the scalar loop. `phis` are those of its new preheader. */
static void resume_with(struct rewriter *w, const ref *phis, const ref *values)
{
    jump(w, w->resume);
    for (uint32_t i = 0; i < w->plan->carried.count; i++)
        *phi_input(w->f, phis[i], block_at(w->f, w->resume)->preds.count - 1) = values[i];
}

static void write_ending(struct rewriter *w, const ref *phis)
{
    const struct plan *plan = w->plan;
    ref is_done = plan->scalar_trips
                      ? ph_const(w->f, TYPE_W, 0)
                      : build_compare(at_end(w), COND_EQ, TYPE_L, w->progress.done, w->trips);
    if (is_true(w->f, is_done)) {
        write_finish(w);
        return;
    }
    if (inst_at(w->f, is_done)->op != OP_CONST) {
        block_index rest = new_block(w, 0);
        branch(w, is_done, rest, 1 - CHANCE_OF_NONE_LEFT);
        write_finish(w);
        w->block = rest;
    }
    ref values[MOST_CARRIED] = {0};
    for (uint32_t i = 0; i < plan->carried.count; i++)
        values[i] = carried_value(w, i);
    resume_with(w, phis, values);
}

/* It now makes a few iterations, and only at times. */
static void demote_scalar_loop(const struct rewriter *w)
{
    const struct plan *plan = w->plan;
    const struct loop *shape = &plan->flow->loops[plan->loop];
    float runs = block_at(w->f, w->resume)->frequency *
                 (float)plan->stages[plan->num_stages - 1].shape.lanes;
    float share = MIN(runs / block_at(w->f, plan->header)->frequency, 0.5f);
    for (uint32_t rank = shape->first; rank < shape->end && runs > 0; rank++) {
        block_at(w->f, plan->flow->order[rank])->frequency *= share;
        forget_block(w->f, plan->flow->order[rank]);
    }
}

void ph_rewrite_loop(struct plan *plan)
{
    struct func *f = plan->f;
    struct rewriter w = {plan, f, {.graph = &plan->graph, .f = f}, plan->preheader, .bypass = NONE};
    ref phis[MOST_CARRIED] = {0}, starts[MOST_CARRIED] = {0};
    f->has_vectors = true;
    w.resume = ph_edge_split(f, plan->preheader, 0);
    block_at(f, w.resume)->frequency = 0;
    ph_edge_remove(f, plan->preheader, 0);
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        phis[i] = ph_phi_new(f, w.resume, carried_type(&w, i));
        ref *input = phi_input(f, plan->carried.at[i].phi, plan->entry);
        w.progress.values[i] = starts[i] = *input;
        *input = phis[i];
    }
    w.progress.done = ph_const(f, TYPE_L, 0);

    write_checks(&w);
    block_index first = new_block(&w, 0);
    jump(&w, first);
    w.block = first;
    for (unsigned i = 0; i < plan->num_stages; i++)
        write_stage(&w, i);
    write_ending(&w, phis);
    if (w.bypass != NONE) {
        w.block = w.bypass;
        resume_with(&w, phis, starts);
    }
    demote_scalar_loop(&w);
    ph_remark(plan, plan->header, "scalar, for what vector loops leave", NULL);
}
