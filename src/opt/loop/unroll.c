/* Full unrolling of short loops whose number of iterations is known.
 *
 * Ensures: what was indexed by the counter is indexed by constants once the cleanups are done, so
 *          that local arrays can become scalars.
 * Method:  an innermost loop with one exit is copied once for each time that it goes round. The
 *          original stays as the last iteration, so whatever follows the loop needs no repair. */
#include "ir/weights.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/loop/peel.h"
#include "opt/passes.h"

enum {
    MOST_REPEATS = 32,
    MOST_BLOCKS = 8,
    MOST_GROWTH = 64,       /* instructions in all the copies, once they are folded */
    MOST_WITH_ARRAYS = 192, /* the same, if the counter indexes a local array */
    GENEROSITY = 4,         /* an aggressive compilation allows so many times more */
    CALL_SIZE = 12
};

struct unroller {
    struct func *f;
    const struct flow *flow;
    ref *copies;         /* for the peeler */
    bool *counted;       /* by instruction: it depends on nothing but counters and constants */
    uint32_t generosity; /* by which the limits on growth are multiplied */
    struct arena *scratch;
    uint32_t num_insts; /* at the start */

    loop_index loop;
    block_index header;
    struct exit entry, back, stay; /* the edges into the header, and the one that does not exit */
};

/* Whether the loop has one entry, one back edge, and one exit that is tested in every iteration. */
static bool find_edges(struct unroller *u)
{
    const struct func *f = u->f;
    const struct flow *flow = u->flow;
    const struct loop *loop = &flow->loops[u->loop];
    u->header = loop->header;
    if (!is_innermost_loop(flow, u->loop) || loop->irreducible ||
        loop->end - loop->first > MOST_BLOCKS || block_at(f, u->header)->preds.count != 2)
        return false;
    uint32_t back = source_of(f, u->header, 1).block == last_latch(flow, u->loop);
    u->entry = source_of(f, u->header, !back);
    u->back = source_of(f, u->header, back);
    u->stay.block = NONE;
    for (uint32_t i = loop->first; i < loop->end; i++) {
        block_index block = flow->order[i];
        for (uint32_t edge = flow->first_succ[block]; edge < flow->first_succ[block + 1]; edge++) {
            if (loop_contains(flow, u->loop, flow->succs[edge]))
                continue;
            if (u->stay.block != NONE)
                return false;
            u->stay = (struct exit){block, staying_succ(f, flow, u->loop, block)};
        }
    }
    return u->stay.block != NONE && u->stay.succ != NONE &&
           dominates(flow, u->stay.block, u->back.block);
}

/* How many times the loop goes round, or NONE if that is not known to be small. */
static uint32_t count_repeats(const struct unroller *u)
{
    const struct func *f = u->f;
    struct test test = test_on(f, u->stay);
    struct range staying;
    struct counter counter;
    int64_t offset;
    if (!ph_passing_range(test, &staying) ||
        !read_counter(f, u->flow, u->loop, strip_offset(f, test.left, test.type, &offset),
                      &counter))
        return NONE;
    const struct inst *start = inst_at(f, *phi_input(f, counter.phi, target_of(f, u->entry).index));
    uint64_t value = start->bits + (uint64_t)offset;
    for (uint32_t repeats = 0; start->op == OP_CONST && repeats <= MOST_REPEATS; repeats++) {
        if (!range_has(staying, value, type_mask(test.type)))
            return repeats;
        value += (uint64_t)counter.step;
    }
    return NONE;
}

static bool is_counted(const struct unroller *u, ref r)
{
    return op_is(inst_at(u->f, r)->op, FLOATING) || (r < u->num_insts && u->counted[r]);
}

/* What an instruction adds to each copy. Notes whether it indexes a local array. */
static uint32_t size_when_copied(struct unroller *u, ref r, bool *indexes_array)
{
    const struct func *f = u->f;
    struct inst *inst = inst_at(f, r);
    struct counter counter;
    if (inst->op == OP_PHI && inst->block == u->header) {
        ref start = *phi_input(f, r, target_of(f, u->entry).index);
        u->counted[r] = is_counted(u, start) && read_counter(f, u->flow, u->loop, r, &counter);
        return 0;
    }
    if (!op_is(inst->op, PURE))
        return inst->op == OP_CALL ? CALL_SIZE : inst->op != OP_JMP;
    u->counted[r] = true;
    FOR_OPERANDS (operand, f, inst)
        u->counted[r] &= is_counted(u, *operand);
    /* A counted term of an address becomes its offset. */
    for (unsigned i = 0; i < 2 && inst->op == OP_ADD && inst->type == TYPE_L; i++) {
        if (inst_at(f, inst->args[i])->op != OP_CONST && is_counted(u, inst->args[i])) {
            *indexes_array |= inst_at(f, inst->args[!i])->op == OP_SLOT;
            return 0;
        }
    }
    return !u->counted[r];
}

static bool pays(struct unroller *u, uint32_t repeats)
{
    uint64_t size = 0, unfolded = 0;
    bool indexes_array = false;
    if (is_unseen_block(u->f, u->header))
        return false;
    FOR_LOOP_INSTS (r, u->f, u->flow, u->loop) {
        if (inst_at(u->f, r)->op == OP_IJMP)
            return false;
        size += size_when_copied(u, r, &indexes_array);
        unfolded++;
    }
    uint64_t limit = (uint64_t)u->generosity * (indexes_array ? MOST_WITH_ARRAYS : MOST_GROWTH);
    return (size - 1) * repeats <= limit && unfolded * repeats <= 4 * limit;
}

static void unroll(struct unroller *u, uint32_t repeats)
{
    const struct loop *loop = &u->flow->loops[u->loop];
    for (uint32_t i = loop->first; i < loop->end; i++)
        ph_keep_loads(u->f, u->flow->order[i]);
    struct peeler peeler = {u->f,    u->flow,  u->scratch,     u->copies,
                            u->loop, u->entry, .stay = u->stay};
    float share = 1 / (float)(repeats + 1);
    for (uint32_t i = 0; i < repeats; i++)
        ph_peel(&peeler, share);
    for (uint32_t i = loop->first; i < loop->end; i++)
        block_at(u->f, u->flow->order[i])->frequency *= share;
    ph_keep_only(u->f, (struct exit){u->stay.block, !u->stay.succ});
}

unsigned ph_unroll_loops(struct func *f, const struct pass_context *context)
{
    if (f->returns_twice || !has_loops(f))
        return 0;
    const struct flow flow = f->flow;
    struct unroller u = {.f = f, .flow = &flow, .scratch = context->scratch};
    u.num_insts = f->insts.count;
    u.generosity = context->aggressive ? GENEROSITY : 1;
    unsigned cleanups = 0;
    /* From the last, since only the edges into a loop's header come to start in new blocks. */
    for (u.loop = flow.num_loops;
         --u.loop > 0 && f->insts.count < 4 * (uint64_t)u.num_insts + 2048;) {
        uint32_t repeats = find_edges(&u) ? count_repeats(&u) : NONE;
        if (repeats == NONE)
            continue;
        if (!u.copies) {
            u.copies = NEW(u.scratch, ref, u.num_insts);
            u.counted = NEW_ZEROED(u.scratch, bool, u.num_insts);
        }
        if (pays(&u, repeats)) {
            unroll(&u, repeats);
            cleanups |= CLEANUP_PROMOTE | CLEANUP_SIMPLIFY | CLEANUP_SWEEP | CLEANUP_TIDY;
            if (flow.loops[u.loop].parent != 0)
                cleanups |= CLEANUP_UNROLL;
        }
    }
    if (cleanups)
        ph_remove_unreachable(f);
    return cleanups;
}
