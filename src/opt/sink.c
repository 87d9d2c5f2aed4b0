/* Sinking: a value that only a rarer branch uses is computed there.
 *
 * Needs:   frequencies.
 * Ensures: control flow is unchanged, and nothing moves into a loop. A load moves only to a block
 *          that directly follows its own, past nothing that writes.
 * Method:  one backward sweep keeps, for each value, the nearest block that dominates its uses.
 *          The value goes to the rarest block on the dominator tree's path there. */
#include "opt/edit.h"
#include "opt/passes.h"

/* The furthest that the dominator tree is climbed for one use. */
enum { MOST_STEPS = 16 };

/* A block must be this much rarer to be worth the longer lives of the operands. */
#define RARER 0.8f

struct sinker {
    struct func *f;
    const struct flow *flow;
    uint32_t *needed_in; /* by instruction: a block that dominates the uses seen, or NONE */
    ref *start;          /* by block, once it has been swept: what follows its phis */
};

static uint32_t meet(const struct flow *flow, uint32_t a, uint32_t b, uint32_t home)
{
    for (unsigned i = 0; i < MOST_STEPS; i++, b = flow->idom[b])
        if (dominates(flow, b, a))
            return b;
    return home;
}

static inline void note_use(const struct sinker *s, ref r, uint32_t block)
{
    const struct inst *inst = inst_at(s->f, r);
    uint32_t known = s->needed_in[r];
    if (known == inst->block || known == block)
        return;
    if (known == NONE)
        s->needed_in[r] = block;
    else if (block == inst->block || !op_is(inst->op, PURE | READS))
        s->needed_in[r] = inst->block;
    else
        s->needed_in[r] = meet(s->flow, known, block, inst->block);
}

static uint32_t rarest_block(const struct sinker *s, uint32_t home, uint32_t block, bool is_load)
{
    const struct flow *flow = s->flow;
    uint32_t best = home;
    float limit = block_at(s->f, home)->frequency * RARER;
    for (unsigned i = 0; i < MOST_STEPS && block != home; i++, block = flow->idom[block]) {
        float frequency = block_at(s->f, block)->frequency;
        if (frequency > limit || !loop_contains(flow, flow->loop_of[block], home) ||
            (is_load && (flow->idom[block] != home || count_preds(flow, block) != 1)))
            continue;
        best = block;
        limit = MIN(limit, frequency / RARER);
    }
    return best;
}

static void sink_from_block(const struct sinker *s, uint32_t block)
{
    struct func *f = s->f;
    for (uint32_t succ = 0; succ < block_at(f, block)->succs.count; succ++) {
        struct edge target = target_of(f, (struct exit){block, succ});
        FOR_PHIS (phi, f, target.block)
            note_use(s, *phi_input(f, phi, target.index), block);
    }
    bool written = false;
    for (ref r = block_at(f, block)->last, prev; r && inst_at(f, r)->op != OP_PHI; r = prev) {
        struct inst *inst = inst_at(f, r);
        prev = inst->prev;
        written |= op_is(inst->op, WRITES);
        uint32_t needed = s->needed_in[r];
        bool is_load = inst->op == OP_LOAD;
        if (needed != block && needed != NONE && (is_load ? !written : op_is(inst->op, PURE))) {
            uint32_t to = rarest_block(s, block, needed, is_load);
            if (to != block) {
                move_before(f, s->start[to], r);
                s->start[to] = r;
            }
        }
        if (inst->block == block)
            s->start[block] = r;
        FOR_OPERANDS (operand, f, inst)
            note_use(s, *operand, inst->block);
    }
}

unsigned ph_sink_values(struct func *f, const struct pass_context *context)
{
    if (f->blocks.count < 3 || f->returns_twice)
        return 0;
    struct sinker s = {f, ph_func_flow(f), NEW_NONE(context->scratch, uint32_t, f->insts.count),
                       NEW(context->scratch, ref, f->blocks.count)};
    for (uint32_t i = s.flow->num_reached; i-- > 0;)
        sink_from_block(&s, s.flow->order[i]);
    return 0;
}
