/* Batching: a counted loop that only fills or copies memory makes four iterations for each test.
 *
 *     preheader:  many iterations?  -------- no --------.
 *     four iterations, for as long as more are left     |
 *     the loop itself, for what is left  <--------------'
 *
 * Ensures: the same accesses are made in the same order, so no promise is needed.
 * Method:  a processor takes one jump in a cycle, but can make two stores. Longer iterations hide
 *          their test and their jump, and are left alone. */
#include "ir/fold/fold.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/trips.h"
#include "opt/loop/peel.h"
#include "opt/passes.h"

enum {
    BATCH = 4,
    /* A short copy would pay for a second loop with a second mispredicted exit. */
    LEAST_REPEATS = 32,
    MOST_WORK = 2, /* instructions, besides the test and the arithmetic of addresses */
    MOST_SIZE = 12 /* with those */
};

/* A guess, for layout and allocation. */
#define CHANCE_OF_BATCH 0.5f

static bool is_overhead(const struct inst *inst)
{
    return inst->op == OP_PHI || inst->op == OP_CMP || op_is(inst->op, ENDS) ||
           (inst->type == TYPE_L && (inst->op == OP_ADD || inst->op == OP_SHL));
}

static bool only_moves_memory(const struct func *f, const struct flow *flow, loop_index loop)
{
    unsigned size = 0, work = 0;
    bool stores = false;
    FOR_LOOP_INSTS (r, f, flow, loop) {
        const struct inst *inst = inst_at(f, r);
        work += !is_overhead(inst);
        stores |= inst->op == OP_STORE;
        if (++size > MOST_SIZE || work > MOST_WORK ||
            (inst->op != OP_STORE && op_is(inst->op, EFFECT)))
            return false;
    }
    return stores;
}

/* Otherwise each iteration waits for the one before, and the jump costs nothing. */
static bool carries_only_counters(const struct func *f, const struct flow *flow, loop_index loop)
{
    struct counter counter;
    FOR_PHIS (phi, f, flow->loops[loop].header)
        if (!read_counter(f, flow, loop, phi, &counter))
            return false;
    return true;
}

/* Puts a block on the way into the loop. */
static block_index add_block(struct peeler *p, float frequency)
{
    block_index block = ph_edge_split(p->f, p->entry.block, p->entry.succ);
    block_at(p->f, block)->frequency = frequency;
    p->entry = (struct exit){block, 0};
    return block;
}

/* The same, with a phi for each of the header's. */
static block_index add_join(struct peeler *p, float frequency)
{
    struct func *f = p->f;
    block_index join = add_block(p, frequency);
    struct edge onward = target_of(f, p->entry);
    FOR_PHIS (phi, f, onward.block) {
        ref own = ph_phi_new(f, join, inst_at(f, phi)->type);
        ph_inst_unlink(f, own);
        ph_inst_insert(f, block_at(f, join)->last, own);
        inst_at(f, own)->from = inst_at(f, phi)->from;
        *phi_input(f, own, 0) = *phi_input(f, phi, onward.index);
        *phi_input(f, phi, onward.index) = own;
    }
    return join;
}

static struct builder before_jump(struct func *f, block_index block)
{
    return folding_before(f, block_at(f, block)->last);
}

/* Makes the jump that ends `from` depend on `condition`. Without it, control goes to `join`. */
static void add_branch(struct func *f, block_index from, ref condition, block_index join,
                       const index_vec *inputs)
{
    terminator_of(f, from)->op = OP_JNZ;
    terminator_of(f, from)->args[0] = condition;
    ph_edge_add(f, from, join);
    ph_set_inputs(f, (struct exit){from, 1}, inputs->at);
}

/* The steps of the counters become offsets. Folding judges a phi by its inputs, so the loop must be
 * closed by now. */
static void fold_blocks(struct func *f, block_index first)
{
    for (block_index block = first; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            resolve_operands(f, inst_at(f, r));
            ref value = ph_fold(f, r);
            if (value && value != r)
                become_copy(f, r, value);
        }
    }
}

static void batch(struct peeler *p, const struct counted_loop *counted)
{
    struct func *f = p->f;
    float entries = block_at(f, counted->preheader)->frequency;
    struct builder at = before_jump(f, counted->preheader);
    ref repeats = build_with_const(at, OP_SUB, TYPE_L, ph_build_trip_count(f, counted), 1);
    ref has_batch =
        build_compare(at, COND_UGE, TYPE_L, repeats, ph_const(f, TYPE_L, LEAST_REPEATS));
    ref batches = build_with_const(before_jump(f, add_block(p, entries * CHANCE_OF_BATCH)), OP_UDIV,
                                   TYPE_L, repeats, BATCH);

    index_vec starts = {0}, ends = {0};
    float share = f->profiled ? 1.0f / BATCH : 0.5f;
    ph_get_inputs(f, p->entry, &starts, p->scratch);
    block_index top = add_join(p, block_at(f, counted->header)->frequency * share);
    for (unsigned i = 0; i < BATCH; i++)
        ph_peel(p, share);
    block_index bottom = p->entry.block;
    ph_get_inputs(f, p->entry, &ends, p->scratch);
    block_index rest = add_join(p, entries);

    add_branch(f, counted->preheader, has_batch, rest, &starts);
    add_branch(f, bottom, 0, top, &ends);
    ref left = ph_phi_new(f, top, TYPE_L);
    at = before_jump(f, bottom);
    ref next = build_with_const(at, OP_SUB, TYPE_L, left, 1);
    ref is_done = build_compare(at, COND_EQ, TYPE_L, next, ph_const(f, TYPE_L, 0));
    terminator_of(f, bottom)->args[0] = is_done;
    *phi_input(f, left, 0) = batches;
    *phi_input(f, left, 1) = next;
    fold_blocks(f, top);
    block_at(f, counted->header)->frequency = block_at(f, counted->back_edge.block)->frequency =
        entries * (BATCH + 1) / 2;
}

unsigned ph_batch_iterations(struct func *f, const struct pass_context *context)
{
    if (f->returns_twice || !has_loops(f))
        return 0;
    const struct flow flow = f->flow;
    VEC(struct counted_loop) loops = {0};
    for (loop_index loop = 1; loop < flow.num_loops; loop++) {
        struct counted_loop counted;
        if (is_straight_loop(f, &flow, loop) && only_moves_memory(f, &flow, loop) &&
            carries_only_counters(f, &flow, loop) &&
            ph_find_counted_loop(f, &flow, loop, &counted) &&
            is_worth_a_twin(f, counted.header, counted.preheader))
            VEC_PUSH(context->scratch, loops, counted);
    }
    if (loops.count == 0)
        return 0;
    struct peeler p = {.f = f, .flow = &flow, .scratch = context->scratch};
    p.copies = NEW(context->scratch, ref, f->insts.count);
    for (const struct counted_loop *counted = loops.at; counted <= &VEC_LAST(loops); counted++) {
        p.loop = counted->loop;
        p.entry = (struct exit){counted->preheader, 0};
        p.stay = counted->back_edge;
        ph_keep_loads(f, counted->header);
        ph_keep_loads(f, counted->back_edge.block);
        batch(&p, counted);
    }
    ph_join_chains(f, context->scratch);
    return CLEANUP_SWEEP;
}
