/* Versioning: a loop whose word indices may wrap gets a faster twin, for when they do not.
 *
 *     for (i = j; i <= n; i++)              if (neither i nor i + c wraps)
 *         sum += a[i + c];           →          for (i = j, k = 0; i <= n; i++, k++)
 *                                                   sum += (a + j + c)[k];
 *                                           else the loop as it was
 *
 * Needs:   invariants in the preheader; and no collector, since `a` itself may die.
 * Ensures: both loops have preheaders, and make the same accesses.
 * Method:  an index that grows by an invariant step is, modulo 2^32, its start plus a multiple of
 *          that step. The test at the loop's end bounds the multiple. If the index is in range at
 *          that bound, it is so all the way there, and equals the same sum in longs. */
#include "ir/build.h"
#include "ir/promise.h"
#include "ir/values.h"
#include "ir/weights.h"
#include "opt/analysis/trips.h"
#include "opt/cfg/duplicate.h"
#include "opt/passes.h"

enum {
    MOST_INDICES = 6, /* each of which takes a register */
    MOST_DEPTH = 4,   /* of the arithmetic from a counter to an index */
    MOST_SIZE = 80,
    LEAST_GAIN = 2,    /* instructions saved in an iteration, */
    SIZE_PER_GAIN = 10 /* and at least one in so many */
};

#define CHANCE_OF_WRAP 0.001f

/* A value in the first iteration, and what each iteration adds to it. */
struct progression {
    ref start, step;
};

struct plan {
    struct func *f;
    const struct flow *flow;
    loop_index loop;
    block_index header, preheader;
    struct test test; /* that the latch passes to go round; its left side is a counter */
    ref extensions[MOST_INDICES];
    unsigned count;
    struct exit slow_entry;
};

/* Blocks that this pass has added are outside the loop. */
static bool is_invariant(const struct plan *p, ref r)
{
    block_index block = inst_at(p->f, r)->block;
    return block >= p->flow->num_blocks || !loop_contains(p->flow, p->loop, block);
}

/* The index of the way in among the header's two predecessors. */
static uint32_t entry_of(const struct plan *p)
{
    return source_of(p->f, p->header, 0).block == last_latch(p->flow, p->loop);
}

/* What each iteration adds to a phi, if that is invariant; or else 0. */
static ref step_of(const struct plan *p, ref phi)
{
    if (inst_at(p->f, phi)->block != p->header)
        return 0;
    const struct inst *next = inst_at(p->f, *phi_input(p->f, phi, !entry_of(p)));
    if (next->op != OP_ADD || (next->args[0] != phi && next->args[1] != phi))
        return 0;
    ref step = next->args[next->args[0] == phi];
    return is_invariant(p, step) ? step : 0;
}

static bool is_progression(const struct plan *p, ref r, unsigned depth)
{
    const struct inst *inst = inst_at(p->f, r);
    if (is_invariant(p, r))
        return true;
    if (inst->op == OP_PHI)
        return step_of(p, r) != 0;
    if (depth == 0 || (inst->op != OP_MUL && inst->op != OP_SHL && !op_is(inst->op, ADDS)))
        return false;
    if (inst->op == OP_SHL && (inst->type != TYPE_W || !is_invariant(p, inst->args[1])))
        return false;
    if (inst->op == OP_MUL && !is_invariant(p, inst->args[0]) && !is_invariant(p, inst->args[1]))
        return false;
    return is_progression(p, inst->args[0], depth - 1) &&
           is_progression(p, inst->args[1], depth - 1);
}

static struct builder in_preheader(const struct plan *p)
{
    return folding_before(p->f, block_at(p->f, p->preheader)->last);
}

/* In words. */
static struct progression build_progression(const struct plan *p, ref r)
{
    const struct inst inst = *inst_at(p->f, r);
    if (is_invariant(p, r))
        return (struct progression){r, ph_const(p->f, TYPE_W, 0)};
    if (inst.op == OP_PHI)
        return (struct progression){*phi_input(p->f, r, entry_of(p)), step_of(p, r)};
    struct progression a = build_progression(p, inst.args[0]),
                       b = build_progression(p, inst.args[1]);
    if (!op_is(inst.op, ADDS) && is_invariant(p, inst.args[1]))
        b.step = b.start;
    else if (!op_is(inst.op, ADDS))
        a.step = a.start;
    ref start = build_binary(in_preheader(p), inst.op, TYPE_W, a.start, b.start);
    return (struct progression){start,
                                build_binary(in_preheader(p), inst.op, TYPE_W, a.step, b.step)};
}

static struct progression build_long_progression(const struct plan *p, ref word,
                                                 enum access extension)
{
    struct progression words = build_progression(p, word);
    ref start = build_extend(in_preheader(p), TYPE_L, extension, words.start);
    return (struct progression){start,
                                build_extend(in_preheader(p), TYPE_L, ACCESS_SW, words.step)};
}

/* ---- Choosing ------------------------------------------------------------------------------- */

/* Whether the loop goes round only while a word counter has not passed an invariant. */
static bool read_test(struct plan *p)
{
    struct exit back_edge = source_of(p->f, p->header, !entry_of(p));
    if (staying_succ(p->f, p->flow, p->loop, back_edge.block) != back_edge.succ)
        return false;
    struct test *test = &p->test;
    *test = test_on(p->f, back_edge);
    if (test->right && is_invariant(p, test->left)) {
        SWAP(ref, test->left, test->right);
        test->condition = swap_condition(test->condition);
    }
    struct counter counter;
    int64_t offset;
    return test->type == TYPE_W && !is_equality(test->condition) && is_invariant(p, test->right) &&
           read_counter(p->f, p->flow, p->loop, strip_offset(p->f, test->left, TYPE_W, &offset),
                        &counter) &&
           (int32_t)counter.step == counter.step &&
           holds_if(test->condition, counter.step > 0 ? IF_LESS : IF_GREATER);
}

/* Lists the indices, and returns whether the loop would gain enough. */
static bool find_indices(struct plan *p)
{
    unsigned size = 0, saved = 0;
    FOR_LOOP_INSTS (r, p->f, p->flow, p->loop) {
        const struct inst *inst = inst_at(p->f, r);
        if (++size > MOST_SIZE || inst->op == OP_CALL || has_table(inst) || inst->op == OP_UNWIND)
            return false;
        if (!extends_word(inst) || inst->type != TYPE_L || p->count == MOST_INDICES ||
            is_invariant(p, inst->args[0]) || !is_progression(p, inst->args[0], MOST_DEPTH))
            continue;
        p->extensions[p->count++] = r;
        saved += is_signed(inst->sub) + (inst_at(p->f, inst->args[0])->op != OP_PHI);
    }
    /* A new counter takes one back. */
    return saved > LEAST_GAIN && (saved - 1) * SIZE_PER_GAIN >= size;
}

static bool find_plan(struct plan *p)
{
    p->header = p->flow->loops[p->loop].header;
    p->preheader = find_preheader(p->f, p->flow, p->loop);
    return is_innermost_loop(p->flow, p->loop) && p->preheader != NONE &&
           count_preds(p->flow, p->header) == 2 && is_worth_a_twin(p->f, p->header, p->preheader) &&
           read_test(p) && find_indices(p);
}

/* ---- The check ------------------------------------------------------------------------------ */

/* A long whose high half is 0 just if the index is in range after `repeats` steps. */
static ref build_excess(const struct plan *p, struct progression index, enum access extension,
                        ref repeats)
{
    struct builder at = in_preheader(p);
    ref end = build_binary(at, OP_ADD, TYPE_L, index.start,
                           build_binary(at, OP_MUL, TYPE_L, repeats, index.step));
    return build_with_const(at, OP_ADD, TYPE_L, end, is_signed(extension) ? sign_bit(TYPE_W) : 0);
}

/* A word that is not 0 if anything may wrap. The tested counter is checked as an index is, so it
 * passes its bound within `repeats` steps. If those are fewer than 0, the loop never goes round. */
static ref build_check(const struct plan *p)
{
    struct func *f = p->f;
    struct builder at = in_preheader(p);
    enum access order = ordering_of(p->test.condition) == ORDER_SIGNED ? ACCESS_SW : ACCESS_UW;
    struct progression tested = build_long_progression(p, p->test.left, order);
    ref bound = p->test.right ? p->test.right : ph_const(f, TYPE_W, p->test.bound);
    ref ends[2] = {tested.start, build_extend(at, TYPE_L, order, bound)};
    bool rises = holds_if(p->test.condition, IF_LESS);
    ref distance = build_binary(at, OP_SUB, TYPE_L, ends[rises], ends[!rises]);
    ref repeats =
        build_with_const(at, OP_ADD, TYPE_L, distance, holds_if(p->test.condition, IF_EQUAL));
    ref excess = build_excess(p, tested, order, repeats);
    for (unsigned i = 0; i < p->count; i++) {
        const struct inst extension = *inst_at(f, p->extensions[i]);
        struct progression index = build_long_progression(p, extension.args[0], extension.sub);
        excess =
            build_binary(at, OP_OR, TYPE_L, excess, build_excess(p, index, extension.sub, repeats));
    }
    return build_with_const(at, OP_SHR, TYPE_L, excess, type_width(TYPE_W));
}

/* Both edges of the check lead to the loop, through blocks of their own. */
static void add_check(struct plan *p)
{
    struct func *f = p->f;
    block_index checker = p->preheader;
    ref wraps = build_check(p);
    struct inst *branch = terminator_of(f, checker);
    branch->op = OP_JNZ;
    branch->args[0] = wraps;
    set_weight(branch, 0, CHANCE_OF_WRAP);
    set_weight(branch, 1, 1 - CHANCE_OF_WRAP);
    ph_edge_add_like(f, checker, (struct exit){checker, 0});
    p->slow_entry = (struct exit){ph_edge_split(f, checker, 0), 0};
    p->preheader = ph_edge_split(f, checker, 1);
    block_at(f, p->preheader)->frequency = block_at(f, checker)->frequency;
    block_at(f, p->slow_entry.block)->frequency = block_at(f, checker)->frequency * CHANCE_OF_WRAP;
}

/* ---- The two loops -------------------------------------------------------------------------- */

static void copy_loop(struct duplicator *d, const struct plan *p)
{
    struct func *f = p->f;
    const struct flow *flow = p->flow;
    const struct loop *shape = &flow->loops[p->loop];
    block_index first = f->blocks.count;
    for (uint32_t rank = shape->first; rank < shape->end; rank++)
        ph_duplicate(d, flow->order[rank], NULL);
    ph_enter_copy(d, p->slow_entry, first);
    for (block_index copy = first; copy < f->blocks.count; copy++) {
        for (uint32_t succ = 0; succ < block_at(f, copy)->succs.count; succ++) {
            block_index to = successor(f, copy, succ);
            if (to < flow->num_blocks && loop_contains(flow, p->loop, to))
                ph_enter_copy(d, (struct exit){copy, succ}, first + flow->rank[to] - shape->first);
        }
    }
    for (uint32_t rank = shape->first; rank < shape->end; rank++)
        block_at(f, first + rank - shape->first)->frequency =
            block_at(f, flow->order[rank])->frequency * CHANCE_OF_WRAP;
}

/* A long that starts at 0. */
static ref add_counter(const struct plan *p, ref step)
{
    struct func *f = p->f;
    ref phi = ph_phi_new(f, p->header, TYPE_L), zero = ph_const(f, TYPE_L, 0);
    ref end = block_at(f, last_latch(p->flow, p->loop))->last, test = inst_at(f, end)->args[0];
    bool ends_in_test = inst_at(f, end)->prev == test && inst_at(f, test)->op == OP_CMP;
    ref next =
        build_binary(builder_before(f, ends_in_test ? test : end), OP_ADD, TYPE_L, phi, step);
    *phi_input(f, phi, entry_of(p)) = zero;
    *phi_input(f, phi, !entry_of(p)) = next;
    return phi;
}

/* If `r` adds an invariant to `extension` shifted by a number, moves its start over to the
 * invariant. */
static void rebase_address(const struct plan *p, ref r, ref extension, ref start, ref counter)
{
    struct func *f = p->f;
    const struct inst sum = *inst_at(f, r);
    if (sum.op != OP_ADD || sum.type != TYPE_L)
        return;
    ref base = sum.args[!is_invariant(p, sum.args[0])], index = sum.args[base == sum.args[0]];
    uint64_t shift = 0;
    if (inst_at(f, index)->op == OP_SHL && inst_at(f, inst_at(f, index)->args[1])->op == OP_CONST) {
        shift = inst_at(f, inst_at(f, index)->args[1])->bits;
        index = inst_at(f, index)->args[0];
    }
    if (index != extension || !is_invariant(p, base))
        return;
    ref first = build_with_const(in_preheader(p), OP_SHL, TYPE_L, start, shift);
    first = build_binary(in_preheader(p), OP_ADD, TYPE_L, base, first);
    struct builder at = folding_before(f, r);
    ref offset = build_with_const(at, OP_SHL, TYPE_L, counter, shift);
    become_copy(f, r, build_binary(at, OP_ADD, TYPE_L, first, offset));
}

static bool same_step(const struct func *f, ref a, ref b)
{
    const struct inst *x = inst_at(f, a), *y = inst_at(f, b);
    return a == b ||
           (x->op == OP_EXT && y->op == OP_EXT && x->sub == y->sub && x->args[0] == y->args[0]);
}

/* Indices with one step share a counter. Simplifying finds their starts in the check. */
static void replace_indices(const struct plan *p)
{
    struct func *f = p->f;
    struct progression indices[MOST_INDICES];
    ref counters[MOST_INDICES] = {0};
    for (unsigned i = 0; i < p->count; i++) {
        const struct inst extension = *inst_at(f, p->extensions[i]);
        indices[i] = build_long_progression(p, extension.args[0], extension.sub);
    }
    for (unsigned i = 0; i < p->count; i++) {
        unsigned like = 0;
        while (!same_step(f, indices[like].step, indices[i].step))
            like++;
        counters[i] = like < i ? counters[like] : add_counter(p, indices[i].step);
        ref extension = p->extensions[i];
        FOR_LOOP_INSTS (r, f, p->flow, p->loop)
            rebase_address(p, r, extension, indices[i].start, counters[i]);
        become_copy(f, extension,
                    build_binary(folding_before(f, extension), OP_ADD, TYPE_L, counters[i],
                                 indices[i].start));
    }
}

unsigned ph_version_loops(struct func *f, const struct pass_context *context)
{
    if (!func_promises(f, PROMISE_NO_COLLECTOR) || f->returns_twice || !has_loops(f))
        return 0;
    const struct flow flow = f->flow;
    VEC(struct plan) plans = {0};
    for (loop_index loop = 1; loop < flow.num_loops; loop++) {
        struct plan plan = {.f = f, .flow = &flow, .loop = loop};
        if (find_plan(&plan))
            VEC_PUSH(context->scratch, plans, plan);
    }
    if (plans.count == 0)
        return 0;
    struct duplicator d = {.f = f, .scratch = context->scratch, .never_bypasses = true};
    for (uint32_t i = 0; i < plans.count; i++)
        add_check(&plans.at[i]);
    for (uint32_t i = 0; i < plans.count; i++)
        copy_loop(&d, &plans.at[i]);
    ph_finish_duplication(&d);
    for (uint32_t i = 0; i < plans.count; i++)
        replace_indices(&plans.at[i]);
    return CLEANUP_SIMPLIFY | CLEANUP_SWEEP;
}
