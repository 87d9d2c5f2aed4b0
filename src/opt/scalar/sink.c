/* Sinking: a value that only a rarer branch uses is computed there.
 *
 * Ensures: control flow is unchanged, and nothing moves into a loop. A load of plain memory moves
 *          only to a block that directly follows its own, past nothing that writes; so does what
 *          may be a collector's root, past no call. No copy is left, and no value
 *          without a use.
 * Method:  one backward sweep keeps, for each value, the nearest block that dominates its uses.
 *          The value goes to the rarest block on the dominator tree's path there. */
#include "ir/edit.h"
#include "ir/pointers.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/passes.h"

/* How many dominators of its uses are weighed as a value's place. */
enum { MOST_STEPS = 16 };

/* A block must be this much rarer to be worth the longer lives of the operands. */
#define RARER 0.8f

struct sinker {
    struct func *f;
    const struct pass_context *context;
    struct aliases aliases; /* worked out when first needed */
    struct inst *insts;
    const struct flow *flow;
    block_index *needed_in; /* by instruction: a block that dominates the uses seen, or NONE */
    block_index *jumps;     /* from ph_dominator_jumps(), once a climb has been long */
    ref *start;             /* by block, once it has been swept: what follows its phis */
};

/* The nearest block that dominates both. */
static block_index meet(struct sinker *s, block_index a, block_index b)
{
    const struct flow *flow = s->flow;
    for (unsigned i = 0; i < MOST_STEPS; i++, b = flow->idom[b])
        if (dominates(flow, b, a))
            return b;
    if (!s->jumps)
        s->jumps = ph_dominator_jumps(s->context->scratch, flow);
    while (!dominates(flow, b, a))
        b = dominates(flow, s->jumps[b], a) ? flow->idom[b] : s->jumps[b];
    return b;
}

/* Also makes the operand name what it is a copy of. */
static ALWAYS_INLINE void note_use(struct sinker *s, ref *operand, block_index block)
{
    const struct inst *inst = &s->insts[*operand];
    if (inst->block == NONE)
        return;
    if (UNLIKELY(inst->op == OP_COPY))
        inst = &s->insts[ *operand = ph_follow_copies(s->f, *operand)];
    uint32_t *known = &s->needed_in[*operand];
    if (*known == NONE || block == inst->block)
        *known = block;
    else if (*known != block && *known != inst->block && op_is(inst->op, PURE | READS))
        *known = meet(s, *known, block);
}

static block_index rarest_block(const struct sinker *s, block_index home, block_index block,
                                bool only_next)
{
    const struct flow *flow = s->flow;
    block_index best = home;
    if (s->f->returns_twice)
        return home;
    float limit = block_at(s->f, home)->frequency * RARER;
    for (unsigned i = 0; i < MOST_STEPS && block != home; i++, block = flow->idom[block]) {
        float frequency = block_at(s->f, block)->frequency;
        if (frequency > limit || !loop_contains(flow, flow->loop_of[block], home) ||
            (only_next && (flow->idom[block] != home || count_preds(flow, block) != 1)))
            continue;
        best = block;
        limit = MIN(limit, frequency / RARER);
    }
    return best;
}

/* Where `r` should go, given the properties of what follows it in its block. */
static block_index choose_block(struct sinker *s, ref r, unsigned later)
{
    const struct inst *inst = &s->insts[r];
    block_index home = inst->block, needed = s->needed_in[r];
    if (inst->op == OP_LOAD) {
        block_index block = later & WRITES ? home : rarest_block(s, home, needed, true);
        return block != home && ph_is_plain_access(&s->aliases, s->f, s->context, r) ? block : home;
    }
    if (!op_is(inst->op, PURE) || !may_move(s->f, inst))
        return home;
    bool is_root = may_collect(s->f) && may_be_root(s->f, r);
    return is_root && later & CALLS ? home : rarest_block(s, home, needed, is_root);
}

static inline void note_phi_inputs(struct sinker *s, block_index block, struct edge target)
{
    const struct inst *insts = s->insts;
    for (ref r = block_at(s->f, target.block)->first; insts[r].op == OP_PHI; r = insts[r].next)
        note_use(s, phi_input(s->f, r, target.index), block);
}

static inline void sink_from_block(struct sinker *s, block_index block)
{
    struct func *f = s->f;
    const struct block *b = block_at(f, block);
    for (uint32_t succ = 0; succ < b->succs.count; succ++)
        note_phi_inputs(s, block, b->succs.at[succ]);
    unsigned later = 0; /* the properties of what follows */
    ref start = b->last;
    for (ref r = b->last, prev; r; r = prev) {
        struct inst *inst = &s->insts[r];
        unsigned properties = ph_ops[inst->op].properties;
        block_index needed = s->needed_in[r], to = block;
        prev = inst->prev;
        later |= properties;
        if (needed != block && !(properties & (EFFECT | ENDS))) {
            if (needed == NONE) {
                ph_inst_remove(f, r);
                continue;
            }
            to = choose_block(s, r, later);
        }
        if (inst->op == OP_PHI)
            continue;
        if (to == block) {
            start = r;
        } else {
            move_before(f, s->start[to], r);
            s->start[to] = r;
        }
        FOR_OPERANDS (operand, f, inst)
            note_use(s, operand, to);
    }
    s->start[block] = start;
}

unsigned ph_sink_values(struct func *f, const struct pass_context *context)
{
    struct sinker s = {.f = f, .context = context, .insts = f->insts.at, .flow = ph_func_flow(f)};
    s.needed_in = NEW_NONE(context->scratch, uint32_t, f->insts.count);
    s.start = NEW(context->scratch, ref, f->blocks.count);
    for (uint32_t i = s.flow->num_reached; i-- > 0;)
        sink_from_block(&s, s.flow->order[i]);
    return 0;
}
