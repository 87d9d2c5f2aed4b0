/* Invariant code motion: what a loop computes alike on every pass is computed once, before it.
 *
 * Needs:   preheaders and frequencies.
 * Ensures: control flow is unchanged. Nothing that can trap runs where it would not have, and a
 *          load that decides whether a loop ends stays unless its memory is private or read-only.
 * Method:  inner loops first. One sweep over a loop's own blocks finds the invariants. A second,
 *          backwards, keeps those that are worth a register and what they are computed from. */
#include "opt/alias.h"
#include "opt/edit.h"
#include "opt/passes.h"

enum {
    MOST_WRITERS = 48, /* in a loop whose loads are examined */
    MOST_LEVELS = 4,   /* of loops that one value leaves */
    MOST_KEPT = 12     /* values hoisted from one loop that it still uses */
};

/* A block must run this many times as often as the preheader. */
#define LEAST_GAIN 1.5f

struct mark {
    uint32_t loop; /* the latest in which it was found invariant */
    uint8_t levels;
    bool wanted;
};

struct hoister {
    struct func *f;
    const struct pass_context *context;
    const struct flow *flow;
    struct mark *marks;   /* by instruction */
    index_vec invariants; /* of the current loop, each after its operands */
    uint32_t loop, preheader;

    /* Worked out when the first invariant load is met. */
    struct aliases aliases;
    const bool *polled;
    index_vec writers;      /* in loops, in the order of their blocks */
    uint32_t *first_writer; /* by rank */
};

static void study_memory(struct hoister *h)
{
    struct arena *scratch = h->context->scratch;
    const struct flow *flow = h->flow;
    h->aliases = ph_find_aliases(h->f, h->context);
    h->first_writer = NEW(scratch, uint32_t, flow->num_reached + 1);
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        h->first_writer[i] = h->writers.count;
        if (flow->loop_of[flow->order[i]] != 0)
            FOR_INSTS (r, h->f, flow->order[i])
                if (op_is(inst_at(h->f, r)->op, WRITES))
                    VEC_PUSH(scratch, h->writers, r);
    }
    h->first_writer[flow->num_reached] = h->writers.count;
}

static bool can_hoist_load(struct hoister *h, ref load, bool always_runs)
{
    if (!h->first_writer)
        study_memory(h);
    struct location location = ph_location_of(&h->aliases, load);
    if (!always_runs && !ph_is_readable(&h->aliases, location))
        return false;
    if (ph_is_read_only(&h->aliases, location))
        return true;
    const struct loop *loop = &h->flow->loops[h->loop];
    uint32_t first = h->first_writer[loop->first], end = h->first_writer[loop->end];
    if (end - first > MOST_WRITERS)
        return false;
    for (uint32_t i = first; i < end; i++)
        if (ph_may_write(&h->aliases, h->writers.at[i], location))
            return false;
    if (is_private(&h->aliases, location))
        return true;
    if (!h->polled)
        h->polled = ph_find_polled(h->f, h->context->scratch);
    return !h->polled[load];
}

static inline bool has_invariant_operands(const struct hoister *h, const struct inst *inst)
{
    for (unsigned i = 0; i < ph_ops[inst->op].operands; i++) {
        uint32_t block = inst_at(h->f, inst->args[i])->block;
        if (block != NONE && loop_contains(h->flow, h->loop, block) &&
            h->marks[inst->args[i]].loop != h->loop)
            return false;
    }
    return true;
}

/* `always_runs` says whether entering the loop is sure to lead to the block. Returns whether the
 * block is free of calls, any of which may never return. */
static bool find_invariants(struct hoister *h, uint32_t block, bool always_runs)
{
    bool no_call = true;
    FOR_INSTS (r, h->f, block) {
        const struct inst *inst = inst_at(h->f, r);
        if (inst->op == OP_CALL)
            always_runs = no_call = false;
        if ((!op_is(inst->op, PURE) && inst->op != OP_LOAD) || !has_invariant_operands(h, inst) ||
            h->marks[r].levels == MOST_LEVELS)
            continue;
        if (inst->op == OP_LOAD ? !can_hoist_load(h, r, always_runs)
                                : op_is(inst->op, MAY_TRAP) && !always_runs)
            continue;
        h->marks[r].loop = h->loop;
        h->marks[r].wanted = false;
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

static void choose_invariants(struct hoister *h)
{
    const struct func *f = h->f;
    uint32_t kept = 0;
    for (uint32_t i = h->invariants.count; i-- > 0;) {
        struct inst *inst = inst_at(f, h->invariants.at[i]);
        struct mark *mark = &h->marks[h->invariants.at[i]];
        if (!mark->wanted) {
            if (is_nearly_free(f, inst) || kept++ >= MOST_KEPT)
                continue;
            mark->wanted = true;
        }
        FOR_OPERANDS (operand, f, inst)
            h->marks[*operand].wanted = true;
    }
}

/* Whether every pass that gets to the end of the blocks before `rank` goes on to that block. */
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

static void hoist_from_loop(struct hoister *h)
{
    const struct flow *flow = h->flow;
    const struct loop *loop = &flow->loops[h->loop];
    const struct pred *preds = flow->preds + flow->first_pred[loop->header];
    h->preheader = preds[0].block;
    if (loop->irreducible || flow->rank[preds[1].block] < loop->first ||
        terminator_of(h->f, h->preheader)->op != OP_JMP)
        return;

    h->invariants.count = 0;
    float least = block_at(h->f, h->preheader)->frequency * LEAST_GAIN;
    bool no_call = true;
    for (uint32_t i = loop->first, furthest = 0; i < loop->end; i++) {
        uint32_t block = flow->order[i], inner = flow->loop_of[block];
        if (inner == h->loop && block_at(h->f, block)->frequency > least) {
            bool reached = i == loop->first || is_bottleneck(h, i, &furthest);
            no_call &= find_invariants(h, block, reached && no_call);
            continue;
        }
        if (inner != h->loop)
            i = flow->loops[inner].end - 1;
        furthest = NONE;
    }
    choose_invariants(h);
    for (uint32_t i = 0; i < h->invariants.count; i++) {
        ref r = h->invariants.at[i];
        if (h->marks[r].wanted) {
            move_before(h->f, block_at(h->f, h->preheader)->last, r);
            h->marks[r].levels++;
        }
    }
}

unsigned ph_hoist_invariants(struct func *f, const struct pass_context *context)
{
    if (f->blocks.count == 1 || f->returns_twice || ph_func_flow(f)->num_loops == 1)
        return 0;
    struct hoister h = {.f = f, .context = context, .flow = &f->flow};
    h.marks = NEW_ZEROED(context->scratch, struct mark, f->insts.count);
    for (h.loop = h.flow->num_loops; --h.loop > 0;)
        hoist_from_loop(&h);
    return 0;
}
