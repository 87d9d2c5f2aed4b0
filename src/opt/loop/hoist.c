/* Invariant code motion: what a loop computes alike in every iteration is computed once, before it.
 *
 * Ensures: control flow is unchanged. Nothing that can trap runs where it would not have. Only
 *          loads of plain memory move, and one that decides whether a loop ends stays unless its
 *          memory is private or read-only.
 * Method:  one sweep over an innermost loop finds the invariants. A second, backwards, keeps those
 *          that are worth a register and what they are computed from. Outer loops are left alone: a
 *          value that lives through the loops inside them costs more than it saves. */
#include "ir/dbgloc.h"
#include "ir/pointers.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/analysis/polling.h"
#include "opt/passes.h"

enum {
    MOST_WRITERS = 48, /* or groups of like ones, in a loop whose loads are examined */
    MOST_KEPT = 12     /* values hoisted from one loop that can hope for a register */
};

/* A block must run this many times as often as the preheader. */
#define LEAST_GAIN 1.5f

enum mark { MARK_INVARIANT = 1, MARK_WANTED = 2 };

/* Calls with the same flags, or stores that differ only in their offsets and sizes. */
struct writer_group {
    ref first;
    struct location span; /* of all the stores; its size is 0 for any other writer */
};

struct hoister {
    struct func *f;
    const struct pass_context *context;
    const struct flow *flow;
    uint8_t *marks;         /* by instruction */
    struct aliases aliases; /* these two are worked out when first needed */
    const bool *polled;

    loop_index loop;
    index_vec invariants; /* each after its operands */
    index_vec writers;
    VEC(struct writer_group) groups; /* of those, if they are too many; made when first needed */
    bool knows_writers, has_call, has_opaque_call;
};

static void list_writers(struct hoister *h)
{
    h->knows_writers = true;
    h->has_call = h->has_opaque_call = false;
    h->writers.count = h->groups.count = 0;
    FOR_LOOP_INSTS (r, h->f, h->flow, h->loop) {
        const struct inst *inst = inst_at(h->f, r);
        if (op_is(inst->op, WRITES))
            VEC_PUSH(h->context->scratch, h->writers, r);
        h->has_call |= inst->op == OP_CALL;
        h->has_opaque_call |=
            inst->op == OP_CALL && !(inst->sub & (CALL_NO_WRITES | CALL_SETS_ERRNO));
    }
}

static bool join_group(const struct hoister *h, struct writer_group *group, ref writer)
{
    const struct inst *first = inst_at(h->f, group->first), *inst = inst_at(h->f, writer);
    if (inst->op != first->op)
        return false;
    if (inst->op != OP_STORE)
        return inst->op == OP_CALL && inst->sub == first->sub;
    if (inst->args[0] != first->args[0] || inst->flags != first->flags)
        return false;
    return ph_widen_location(&group->span, location_of(&h->aliases, writer));
}

/* Stops once there are too many groups. */
static void group_writers(struct hoister *h)
{
    for (uint32_t i = 0; i < h->writers.count && h->groups.count <= MOST_WRITERS; i++) {
        struct writer_group own = {.first = h->writers.at[i]};
        uint32_t group = h->groups.count;
        while (group > 0 && !join_group(h, &h->groups.at[group - 1], own.first))
            group--;
        if (group > 0)
            continue;
        if (inst_at(h->f, own.first)->op == OP_STORE)
            own.span = location_of(&h->aliases, own.first);
        VEC_PUSH(h->context->scratch, h->groups, own);
    }
}

static bool loop_may_write(struct hoister *h, struct location location)
{
    if (h->writers.count <= MOST_WRITERS) {
        for (uint32_t i = 0; i < h->writers.count; i++)
            if (ph_may_write(&h->aliases, h->writers.at[i], location))
                return true;
        return false;
    }
    if (!h->groups.count)
        group_writers(h);
    for (const struct writer_group *group = h->groups.at; group <= &VEC_LAST(h->groups); group++)
        if (ph_may_write(&h->aliases, group->first, location) ||
            (group->span.size && ph_may_overlap(&h->aliases, group->span, location)))
            return true;
    return h->groups.count > MOST_WRITERS;
}

static bool can_hoist_load(struct hoister *h, ref load, bool always_runs)
{
    /* Most loads can be ruled out before the whole function is studied. */
    unsigned base = inst_at(h->f, inst_at(h->f, load)->args[0])->op;
    bool is_named = base == OP_SLOT || base == OP_SYMBOL;
    if ((!is_named && !always_runs) || !ph_is_plain_access(&h->aliases, h->f, h->context, load))
        return false;
    if (!h->knows_writers)
        list_writers(h);
    if (!is_named && h->has_opaque_call)
        return false;

    if (!h->aliases.f)
        h->aliases = ph_find_aliases(h->f, h->context);
    struct location location = location_of(&h->aliases, load);
    if (!always_runs && !ph_is_readable(&h->aliases, location))
        return false;
    if (ph_is_read_only(&h->aliases, location))
        return true;
    if (loop_may_write(h, location))
        return false;
    if (is_private(&h->aliases, location))
        return true;
    if (!h->polled)
        h->polled = ph_find_polled(h->f, &h->aliases, h->context->scratch);
    return !h->polled[load];
}

static bool can_hoist_arithmetic(struct hoister *h, const struct inst *inst, bool always_runs)
{
    if (op_is(inst->op, MAY_TRAP) && !(always_runs && may_move(h->f, inst)))
        return false;
    if (!may_collect(h->f) || !reads_root(h->f, inst))
        return true;
    if (!h->knows_writers)
        list_writers(h);
    return !h->has_call;
}

static inline bool has_invariant_operands(const struct hoister *h, const struct inst *inst)
{
    for (unsigned i = 0; i < ph_ops[inst->op].operands; i++)
        if (!(h->marks[inst->args[i]] & MARK_INVARIANT) &&
            !is_outside(h->f, h->flow, h->loop, inst->args[i]))
            return false;
    return true;
}

/* `always_runs` says whether entering the loop is sure to lead to the block. Returns whether the
 * block is free of calls, any of which may never return. */
static bool find_invariants(struct hoister *h, block_index block, bool always_runs)
{
    bool no_call = true;
    FOR_INSTS (r, h->f, block) {
        const struct inst *inst = inst_at(h->f, r);
        if (inst->op == OP_CALL && !(inst->sub & CALL_SETS_ERRNO))
            always_runs = no_call = false;
        if ((!op_is(inst->op, PURE) && inst->op != OP_LOAD) || !has_invariant_operands(h, inst))
            continue;
        if (inst->op == OP_LOAD ? !can_hoist_load(h, r, always_runs)
                                : !can_hoist_arithmetic(h, inst, always_runs))
            continue;
        h->marks[r] = MARK_INVARIANT;
        VEC_PUSH(h->context->scratch, h->invariants, r);
    }
    return no_call;
}

/* A comparison is one with its branch, and a constant term is part of an address. */
static bool is_nearly_free(const struct func *f, const struct inst *inst)
{
    return inst->op == OP_CMP || (inst->op == OP_ADD && inst_at(f, inst->args[1])->op == OP_CONST &&
                                  inst->type == TYPE_L);
}

/* Whether it costs more than the reload that takes its place if it gets no register: it divides, or
 * ends a chain of invariants that nothing chosen so far needs. */
static bool is_worth_a_reload(const struct hoister *h, struct inst *inst)
{
    FOR_OPERANDS (operand, h->f, inst)
        if (h->marks[*operand] == MARK_INVARIANT && !is_outside(h->f, h->flow, h->loop, *operand) &&
            !is_nearly_free(h->f, inst_at(h->f, *operand)))
            return true;
    return op_is(inst->op, DIVIDES);
}

static void choose_invariants(struct hoister *h)
{
    const struct func *f = h->f;
    uint32_t kept[2] = {0}; /* scalars and vectors, which mostly have registers of their own */
    for (uint32_t i = h->invariants.count; i-- > 0;) {
        struct inst *inst = inst_at(f, h->invariants.at[i]);
        uint8_t *mark = &h->marks[h->invariants.at[i]];
        if (!(*mark & MARK_WANTED) &&
            (is_nearly_free(f, inst) ||
             (kept[is_vector(inst->type)]++ >= MOST_KEPT && !is_worth_a_reload(h, inst))))
            continue;
        *mark |= MARK_WANTED;
        FOR_OPERANDS (operand, f, inst)
            h->marks[*operand] |= MARK_WANTED;
    }
}

/* Whether every iteration that finishes the blocks before `rank` goes on to that block. */
static bool is_bottleneck(const struct hoister *h, uint32_t rank, uint32_t *furthest)
{
    const struct flow *flow = h->flow;
    uint32_t before = flow->order[rank - 1];
    for (uint32_t edge = flow->first_succ[before]; edge < flow->first_succ[before + 1]; edge++) {
        uint32_t to = flow->rank[flow->succs[edge]];
        *furthest = MAX(*furthest, to < rank ? NONE : to);
    }
    return *furthest <= rank;
}

static void hoist_from_loop(struct hoister *h, block_index preheader)
{
    const struct loop *loop = &h->flow->loops[h->loop];
    float least = block_at(h->f, preheader)->frequency * LEAST_GAIN;
    bool no_call = true;
    h->invariants.count = 0;
    h->knows_writers = false;
    for (uint32_t i = loop->first, furthest = 0; i < loop->end; i++) {
        block_index block = h->flow->order[i];
        bool reached = i == loop->first || is_bottleneck(h, i, &furthest);
        no_call &= block_at(h->f, block)->frequency > least &&
                   find_invariants(h, block, reached && no_call);
    }
    choose_invariants(h);
    struct dbgloc_copier dbglocs =
        ph_copier_for_loop(h->f, last_latch(h->flow, h->loop), h->context->scratch);
    for (uint32_t i = 0; i < h->invariants.count; i++) {
        ref r = h->invariants.at[i];
        if (h->marks[r] & MARK_WANTED) {
            move_before(h->f, block_at(h->f, preheader)->last, r);
            copy_dbgloc(&dbglocs, r, r);
        }
    }
}

unsigned ph_hoist_invariants(struct func *f, const struct pass_context *context)
{
    if (f->returns_twice || !has_loops(f))
        return 0;
    struct hoister h = {.f = f, .context = context, .flow = &f->flow};
    h.marks = NEW_ZEROED(context->scratch, uint8_t, f->insts.count);
    for (h.loop = 1; h.loop < h.flow->num_loops; h.loop++) {
        block_index preheader = find_preheader(f, h.flow, h.loop);
        if (is_innermost_loop(h.flow, h.loop) && preheader != NONE)
            hoist_from_loop(&h, preheader);
    }
    return 0;
}
