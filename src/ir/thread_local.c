/* Pinning: the address of thread-local data is constant only between calls.
 *
 * A fiber may call on one thread and be resumed on another. As a constant, `thread $x` would let
 * `add thread $x, %i` be hoisted or shared across that call. So each use takes its address from an
 * OP_THREAD, which no pass moves. That stands at the start of the use's *stretch*: the entry, the
 * last call before it, or a block that different stretches lead to. A loop that makes no call lies
 * within one stretch, and so finds each address once. */
#include "ir/thread_local.h"

#include "ir/build.h"

struct pinner {
    struct func *f;
    struct arena *scratch;
    struct flow flow;
    /* A stretch is named by the first instruction that it had. */
    ref *last_stretch;      /* by block */
    uint32_t *calls_before; /* by rank: how many earlier blocks make a call */
    struct map addresses;   /* by stretch and symbol */
};

static void count_calls(struct pinner *p)
{
    p->calls_before[0] = 0;
    for (uint32_t rank = 0; rank < p->flow.num_reached; rank++) {
        bool calls = false;
        FOR_INSTS (r, p->f, p->flow.order[rank])
            calls |= inst_at(p->f, r)->op == OP_CALL;
        p->calls_before[rank + 1] = p->calls_before[rank] + calls;
    }
}

/* The stretch that all ways into a block belong to, or 0. */
static ref inherited_stretch(const struct pinner *p, block_index block)
{
    const struct flow *flow = &p->flow;
    const struct loop *loop = &flow->loops[flow->loop_of[block]];
    if (is_loop_header(flow, block) &&
        (loop->irreducible || p->calls_before[loop->end] != p->calls_before[loop->first]))
        return 0;
    ref stretch = 0;
    for (uint32_t i = flow->first_pred[block]; i < flow->first_pred[block + 1]; i++) {
        uint32_t pred = flow->preds[i].block;
        if (flow->rank[pred] >= flow->rank[block])
            continue;
        if (stretch && stretch != p->last_stretch[pred])
            return 0;
        stretch = p->last_stretch[pred];
    }
    return stretch;
}

/* What `operand` becomes in a stretch. */
static ref pin(struct pinner *p, ref stretch, ref operand)
{
    const struct inst *symbol = inst_at(p->f, operand);
    if (symbol->op != OP_SYMBOL || !(symbol->sub & SYMBOL_THREAD))
        return operand;
    ref *address = map_slot(p->scratch, &p->addresses, pair_key(stretch, operand));
    if (*address == NONE)
        *address = build_unary(builder_before(p->f, stretch), OP_THREAD, TYPE_L, 0, 0, operand);
    return *address;
}

static void pin_operand(struct pinner *p, ref stretch, ref user, uint32_t index)
{
    ref pinned = pin(p, stretch, operands_of(p->f, inst_at(p->f, user))[index]);
    operands_of(p->f, inst_at(p->f, user))[index] = pinned;
}

/* A phi's input is used at the end of its predecessor. */
static void pin_block(struct pinner *p, block_index block)
{
    struct func *f = p->f;
    ref stretch = inherited_stretch(p, block);
    FOR_INSTS (r, f, block) {
        if (op_is(inst_at(f, r)->op, PINNED))
            continue;
        stretch = stretch ? stretch : r;
        for (uint32_t i = 0; i < count_operands(inst_at(f, r)); i++)
            pin_operand(p, stretch, r, i);
        if (inst_at(f, r)->op == OP_CALL)
            stretch = 0;
    }
    p->last_stretch[block] = stretch;
    for (uint32_t i = 0; i < block_at(f, block)->succs.count; i++) {
        struct edge succ = block_at(f, block)->succs.at[i];
        FOR_PHIS (phi, f, succ.block)
            pin_operand(p, stretch, phi, succ.index);
    }
}

void ph_pin_thread_symbols(struct func *f, struct arena *scratch)
{
    struct pinner p = {.f = f, .scratch = scratch, .flow = *ph_func_flow(f)};
    struct arena_mark mark = arena_mark(scratch);
    p.last_stretch = NEW(scratch, ref, f->blocks.count);
    p.calls_before = NEW(scratch, uint32_t, p.flow.num_reached + 1);
    count_calls(&p);
    for (uint32_t rank = 0; rank < p.flow.num_reached; rank++)
        pin_block(&p, p.flow.order[rank]);
    ph_arena_release(scratch, mark);
}
