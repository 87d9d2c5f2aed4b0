/* Fewer counters: those of one loop move in step, so one can stand for the others.
 *
 * Ensures: a loop runs the same iterations. What follows it may get a block of its own.
 * Method:  a counter that only ends its loop is dropped, and the loop tests another against the
 *          value that it will have by then. Where an address may be a sum, pointers that have one
 *          step become their starting values plus one shared offset. If the code after a loop wants
 *          a dropped counter, the loop must have one exit, where it is worked out. */
#include "ir/build.h"
#include "ir/debug/variables.h"
#include "ir/pointers.h"
#include "ir/values.h"
#include "opt/analysis/trips.h"
#include "opt/passes.h"

enum { MOST_COUNTERS = 8, MOST_STEP = 1 << 20, MOST_BLOCKS = 8 };

struct merger {
    struct counted_loop counted;
    struct counter longs[MOST_COUNTERS]; /* besides the one that is tested */
    unsigned count;
    unsigned pointers; /* the set of `longs` that are to share an offset */
    bool drops_tested, works_out_tested;
    bool needs_exit; /* something that changes is used after the loop */
};

/* The uses of a counter's phi and its next value, other than by each other. */
struct usage {
    uint32_t as_address; /* of the phi only */
    uint32_t otherwise, outside;
};

static struct usage usage_of(const struct func *f, loop_index loop, struct counter counter,
                             const uint32_t *uses)
{
    struct usage usage = {.outside = uses[counter.phi] + uses[counter.next]};
    FOR_LOOP_INSTS (r, f, &f->flow, loop) {
        struct inst *inst = inst_at(f, r);
        FOR_OPERANDS (operand, f, inst) {
            if (*operand != counter.phi && *operand != counter.next)
                continue;
            usage.outside--;
            if ((inst->op == OP_LOAD || inst->op == OP_STORE) && operand == inst->args &&
                *operand == counter.phi)
                usage.as_address++;
            else if (r != counter.phi && r != counter.next)
                usage.otherwise++;
        }
    }
    return usage;
}

static void find_long_counters(const struct func *f, struct merger *merger)
{
    FOR_PHIS (phi, f, merger->counted.header) {
        struct counter *counter = &merger->longs[merger->count];
        if (phi != merger->counted.counter.phi && inst_at(f, phi)->type == TYPE_L &&
            read_counter(f, &f->flow, merger->counted.loop, phi, counter) &&
            counter->step > -MOST_STEP && counter->step < MOST_STEP &&
            ++merger->count == MOST_COUNTERS)
            return;
    }
}

/* Chooses the largest set of pointers with one step, if it has two or more. */
static void choose_pointers(const struct func *f, struct merger *merger, const uint32_t *uses)
{
    unsigned pointers = 0, used_outside = 0;
    for (unsigned i = 0; i < merger->count; i++) {
        struct usage usage = usage_of(f, merger->counted.loop, merger->longs[i], uses);
        if (!usage.otherwise &&
            (!usage.outside || is_straight_loop(f, &f->flow, merger->counted.loop)))
            pointers |= 1u << i;
        used_outside |= usage.outside ? 1u << i : 0;
    }
    FOR_BITS (i, pointers) {
        unsigned alike = 0;
        FOR_BITS (k, pointers)
            alike |= merger->longs[k].step == merger->longs[i].step ? 1u << k : 0;
        if (count_bits(alike) > MAX(count_bits(merger->pointers), 1))
            merger->pointers = alike;
    }
    merger->needs_exit |= (merger->pointers & used_outside) != 0;
}

static void choose_test(const struct func *f, struct merger *merger, const uint32_t *uses)
{
    const struct counted_loop *counted = &merger->counted;
    struct counter counter = counted->counter;
    ref condition = terminator_of(f, counted->back_edge.block)->args[0];
    struct test test = test_of(f, condition);
    bool tests_next = test.left == counter.next || test.right == counter.next;
    bool tests_phi = test.left == counter.phi || test.right == counter.phi;
    /* Counting down to 0 sets the flags for free. */
    if (inst_at(f, condition)->op != OP_CMP || uses[condition] != 1 ||
        (tests_next ? !test.right && test.bound == 0 : !tests_phi))
        return;
    /* A word's trip count times a small step cannot wrap round a long. A long's can. */
    int64_t step = merger->longs[merger->pointers ? lowest_bit(merger->pointers) : 0].step;
    if (counted->type == TYPE_L && step != 1 && step != -1)
        return;

    struct usage usage = usage_of(f, counted->loop, counter, uses);
    bool can_work_out = tests_next && counted->type == inst_at(f, counter.phi)->type &&
                        is_straight_loop(f, &f->flow, counted->loop);
    merger->drops_tested =
        usage.as_address + usage.otherwise == 1 && (!usage.outside || can_work_out);
    merger->works_out_tested = merger->drops_tested && usage.outside;
    merger->needs_exit |= merger->works_out_tested;
}

static ref first_after_phis(const struct func *f, block_index block)
{
    ref r = block_at(f, block)->first;
    while (inst_at(f, r)->op == OP_PHI)
        r = inst_at(f, r)->next;
    return r;
}

/* Returns the counter of the offset. `exit` ends the block after the loop, if there is one. */
static struct counter share_offset(struct func *f, const struct merger *merger, ref exit)
{
    const struct counted_loop *counted = &merger->counted;
    struct counter offset = {ph_phi_new(f, counted->header, TYPE_L), 0,
                             merger->longs[lowest_bit(merger->pointers)].step};
    ref zero = ph_const(f, TYPE_L, 0);
    ref branch = block_at(f, counted->back_edge.block)->last,
        condition = inst_at(f, branch)->args[0];
    ref end = inst_at(f, branch)->prev == condition ? condition : branch;
    offset.next =
        build_with_const(folding_before(f, end), OP_ADD, TYPE_L, offset.phi, (uint64_t)offset.step);
    *phi_input(f, offset.phi, counted->entry) = zero;
    *phi_input(f, offset.phi, !counted->entry) = offset.next;
    FOR_BITS (i, merger->pointers) {
        struct counter pointer = merger->longs[i];
        ref base = resolve(f, *phi_input(f, pointer.phi, counted->entry));
        replace_value(f, pointer.phi,
                      build_binary(folding_before(f, first_after_phis(f, counted->header)), OP_ADD,
                                   TYPE_L, base, offset.phi));
        if (exit)
            replace_value(f, pointer.next,
                          build_binary(folding_before(f, exit), OP_ADD, TYPE_L, base, offset.next));
    }
    return offset;
}

static void test_instead(struct func *f, const struct counted_loop *counted, struct counter counter)
{
    ref before = block_at(f, counted->preheader)->last;
    struct builder at = folding_before(f, before);
    ref end = build_with_const(at, OP_MUL, TYPE_L, ph_build_trip_count(f, counted),
                               (uint64_t)counter.step);
    end = build_binary(at, OP_ADD, TYPE_L, *phi_input(f, counter.phi, counted->entry), end);

    ref branch = block_at(f, counted->back_edge.block)->last, old = inst_at(f, branch)->args[0];
    ref test = build_compare(folding_before(f, branch), negate_if(counted->back_edge.succ, COND_NE),
                             TYPE_L, counter.next, end);
    inst_at(f, branch)->args[0] = test;
    inst_at(f, counter.next)->sub = 0; /* its last value may have been unused, and have wrapped */
    ph_inst_remove(f, old);
}

/* Only the code after the loop still uses the counter, whose next value has met its bound. */
static void work_out_counter(struct func *f, const struct counted_loop *counted, ref before)
{
    struct counter counter = counted->counter;
    ref base = counted->last.base ? counted->last.base : ph_const(f, counted->type, 0);
    uint64_t offset = counted->last.offset;
    struct builder at = folding_before(f, before);
    forget_value(f, counter.phi);
    forget_value(f, counter.next);
    replace_value(f, counter.next, build_with_const(at, OP_ADD, counted->type, base, offset));
    replace_value(
        f, counter.phi,
        build_with_const(at, OP_ADD, counted->type, base, offset - (uint64_t)counter.step));
}

static void carry_out(struct func *f, const struct merger *merger)
{
    const struct counted_loop *counted = &merger->counted;
    ref exit = 0;
    if (merger->needs_exit) {
        block_index block = ph_edge_split(f, counted->back_edge.block, !counted->back_edge.succ);
        exit = block_at(f, block)->last;
    }
    struct counter kept = merger->pointers ? share_offset(f, merger, exit) : merger->longs[0];
    if (merger->drops_tested)
        test_instead(f, counted, kept);
    if (merger->works_out_tested)
        work_out_counter(f, counted, exit);
}

unsigned ph_merge_counters(struct func *f, const struct pass_context *context)
{
    if (!has_loops(f))
        return 0;
    VEC(struct merger) mergers = {0};
    const uint32_t *uses = NULL;
    for (loop_index loop = 1; loop < f->flow.num_loops; loop++) {
        const struct loop *shape = &f->flow.loops[loop];
        struct merger merger = {0};
        if (!is_innermost_loop(&f->flow, loop) || shape->end - shape->first > MOST_BLOCKS ||
            !ph_find_counted_loop(f, &f->flow, loop, &merger.counted))
            continue;
        find_long_counters(f, &merger);
        if (merger.count == 0 || (may_collect(f) && loop_has_call(f, &f->flow, loop)))
            continue;
        uses = uses ? uses : ph_count_uses(f, context->scratch);
        if (merger.count > 1 && context->features & HAS_INDEXED_ACCESS)
            choose_pointers(f, &merger, uses);
        choose_test(f, &merger, uses);
        if (merger.pointers || merger.drops_tested)
            VEC_PUSH(context->scratch, mergers, merger);
    }
    for (uint32_t i = 0; i < mergers.count; i++)
        carry_out(f, &mergers.at[i]);
    if (mergers.count == 0)
        return 0;
    ph_sweep(f, context->scratch);
    return CLEANUP_TIDY;
}
