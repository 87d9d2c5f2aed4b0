/* Strength reduction: a product that grows by the same amount in each iteration becomes a counter.
 *
 * Ensures: control flow is unchanged. Sums and products wrap alike, so no range need be proved.
 * Method:  in an innermost loop, follow each counter through sums, products and shifts whose other
 *          operand is invariant. Where such a chain ends in a use in every iteration, and costs
 *          more than one addition, its value gets a phi of its own. */
#include "ir/build.h"
#include "ir/pointers.h"
#include "ir/values.h"
#include "opt/analysis/induction.h"
#include "opt/passes.h"

enum {
    MOST_ADDED = 4, /* counters, to one loop */
    MOST_LINKS = 6,
    PRODUCT_COST = 2,
    LEAST_COST = 2,
    MOST_SCALE_SHIFT = 3 /* that an address can apply to its index */
};

/* How a value is computed from a counter. */
struct chain {
    uint8_t links; /* counting the counter; 0 if it is not computed from one */
    uint8_t cost;
    uint8_t operand; /* the one that leads to the counter */
    bool chosen;
};

struct reducer {
    struct func *f;
    const struct flow *flow;
    struct chain *chains; /* by instruction */
    bool scales_index;

    loop_index loop;
    block_index preheader;
    uint32_t entry; /* its index among the header's predecessors */
    ref chosen[MOST_ADDED];
    unsigned num_chosen;
};

/* A value in the first iteration, and what each iteration adds to it. */
struct progression {
    ref start, step;
};

static unsigned cost_of_link(const struct reducer *s, const struct inst *inst)
{
    const struct inst *right = inst_at(s->f, inst->args[1]);
    if (inst->op == OP_MUL)
        return PRODUCT_COST;
    if (inst->op == OP_SHL && s->scales_index)
        return right->op != OP_CONST || right->bits > MOST_SCALE_SHIFT;
    return inst->op == OP_SHL || right->op != OP_CONST;
}

/* Returns whether `r` continues a chain. */
static bool extend_chain(struct reducer *s, ref r)
{
    const struct inst *inst = inst_at(s->f, r);
    if (inst->op != OP_ADD && inst->op != OP_SUB && inst->op != OP_MUL && inst->op != OP_SHL)
        return false;
    uint8_t operand =
        op_is(inst->op, COMMUTES) && is_outside(s->f, s->flow, s->loop, inst->args[0]);
    ref varying = inst->args[operand];
    if (is_outside(s->f, s->flow, s->loop, varying) ||
        !is_outside(s->f, s->flow, s->loop, inst->args[!operand]))
        return false;
    /* An address that is a counter would be all that is left of the object, less its offset. */
    if (inst->type == TYPE_L && !func_promises(s->f, PROMISE_NO_COLLECTOR) &&
        (inst->op == OP_ADD || inst->op == OP_SUB) && may_be_root(s->f, inst->args[!operand]))
        return false;
    struct chain chain = s->chains[varying];
    if (chain.links == 0 || chain.links == MOST_LINKS)
        return false;
    s->chains[r] =
        (struct chain){chain.links + 1, chain.cost + cost_of_link(s, inst), operand, false};
    return true;
}

static void choose(struct reducer *s, ref r)
{
    /* Values that differ by a number share a counter. */
    int64_t offset;
    r = strip_offset(s->f, r, TYPE_L, &offset);
    struct chain *chain = &s->chains[r];
    if (chain->cost >= LEAST_COST && !chain->chosen && s->num_chosen < MOST_ADDED &&
        !is_outside(s->f, s->flow, s->loop, r)) {
        chain->chosen = true;
        s->chosen[s->num_chosen++] = r;
    }
}

static void find_chains(struct reducer *s, block_index block)
{
    struct func *f = s->f;
    FOR_INSTS (r, f, block) {
        struct inst *inst = inst_at(f, r);
        struct counter counter;
        if (inst->op == OP_PHI)
            s->chains[r].links = read_counter(f, s->flow, s->loop, r, &counter);
        else if (!extend_chain(s, r))
            FOR_OPERANDS (operand, f, inst)
                if (s->chains[*operand].cost >= LEAST_COST)
                    choose(s, *operand);
    }
}

/* Builds both in the preheader. Recurses along the chain. */
static struct progression progression_of(const struct reducer *s, ref r)
{
    struct func *f = s->f;
    struct inst inst = *inst_at(f, r);
    if (inst.op == OP_PHI) {
        ref step = inst_at(f, *phi_input(f, r, !s->entry))->args[1];
        return (struct progression){*phi_input(f, r, s->entry), step};
    }
    unsigned operand = s->chains[r].operand;
    ref before = block_at(f, s->preheader)->last, other = inst.args[!operand];
    struct progression p = progression_of(s, inst.args[operand]);
    struct builder at = folding_before(f, before);
    p.start = build_binary(at, inst.op, inst.type, p.start, other);
    if (inst.op == OP_MUL || inst.op == OP_SHL)
        p.step = build_binary(at, inst.op, inst.type, p.step, other);
    return p;
}

static void make_counters(const struct reducer *s)
{
    struct func *f = s->f;
    block_index header = s->flow->loops[s->loop].header, latch = last_latch(s->flow, s->loop);
    /* One chain may run through another's end, so all are read before any is changed. */
    struct progression progressions[MOST_ADDED];
    for (unsigned i = 0; i < s->num_chosen; i++)
        progressions[i] = progression_of(s, s->chosen[i]);
    for (unsigned i = 0; i < s->num_chosen; i++) {
        enum type type = inst_at(f, s->chosen[i])->type;
        ref phi = ph_phi_new(f, header, type);
        *phi_input(f, phi, s->entry) = progressions[i].start;
        struct builder at = builder_before(f, block_at(f, latch)->last);
        ref stepped = build_binary(at, OP_ADD, type, phi, progressions[i].step);
        *phi_input(f, phi, !s->entry) = stepped;
        become_copy(f, s->chosen[i], phi);
    }
}

unsigned ph_reduce_strength(struct func *f, const struct pass_context *context)
{
    if (!has_loops(f))
        return 0;
    const struct flow *flow = &f->flow;
    struct reducer s = {.f = f, .flow = flow, .scales_index = context->features & HAS_SCALED_INDEX};
    VEC(struct reducer) reducers = {0};
    s.chains = NEW_ZEROED(context->scratch, struct chain, f->insts.count);
    for (s.loop = 1; s.loop < flow->num_loops; s.loop++) {
        const struct loop *loop = &flow->loops[s.loop];
        s.preheader = find_preheader(f, flow, s.loop);
        if (!is_innermost_loop(flow, s.loop) || s.preheader == NONE ||
            count_preds(flow, loop->header) != 2)
            continue;
        s.entry = source_of(f, loop->header, 1).block == s.preheader;
        s.num_chosen = 0;
        for (uint32_t i = loop->first; i < loop->end; i++)
            if (dominates(flow, flow->order[i], last_latch(flow, s.loop)))
                find_chains(&s, flow->order[i]);
        if (s.num_chosen)
            VEC_PUSH(context->scratch, reducers, s);
    }
    for (uint32_t i = 0; i < reducers.count; i++)
        make_counters(&reducers.at[i]);
    return reducers.count ? CLEANUP_SWEEP : 0;
}
