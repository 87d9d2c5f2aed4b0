/* Partially redundant loads: where most ways into a join have just stored or loaded what it loads,
 * a phi forwards that value, and the other ways load it for themselves.
 *
 *     @loop                                     %first =d loadd %p
 *         %a =d loadd %p                    @loop
 *         %b =d add %a, %x           →          %a =d phi %first, %b
 *         stored %b, %p                         %b =d add %a, %x
 *                                               stored %b, %p
 *
 * A load that follows the join in a branch of its own is forwarded if every way has the value.
 *
 * Ensures: control flow is unchanged, and no path makes more loads. Only plain memory is read so.
 *          A load that may decide whether its loop ends stays. No value passes a call or a loop.
 * Method:  the address is read as a sum, in terms of what each predecessor gives the join's phis.
 *          A bounded walk back from there looks for an access with the same sum. */
#include "ir/build.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/analysis/polling.h"
#include "opt/passes.h"
#include "opt/scalar/memory.h"

enum {
    MOST_PREDS = 4,
    MOST_STEPS = 48, /* instructions that a walk passes */
    MOST_DEPTH = 3,  /* of the arithmetic that makes an address */
    MOST_TERMS = 1 << MOST_DEPTH,
    MOST_FORWARDED = 4 /* loads of one join, each of which takes a register */
};

/* The share of a join's runs that may still load. */
#define MOST_LEFT 0.55f
/* The share that must go on to a later block, for its loads to be worth a phi. */
#define LEAST_REACHING 0.3f

/* ---- Addresses ------------------------------------------------------------------------------ */

/* `offset`, plus each of `values` times its scale. */
struct sum {
    ref values[MOST_TERMS];
    uint64_t scales[MOST_TERMS], offset;
    unsigned count;
};

static void add_term(struct sum *sum, ref value, uint64_t scale)
{
    for (unsigned i = 0; i < sum->count; i++) {
        if (sum->values[i] == value) {
            sum->scales[i] += scale;
            return;
        }
    }
    sum->values[sum->count] = value;
    sum->scales[sum->count++] = scale;
}

/* Adds `r` times `scale`, as it would be on entering a join along `entry`, if that has a block.
 * Fails if the join computes it in some other way than by sums. */
static bool add_value(const struct func *f, struct sum *sum, ref r, uint64_t scale,
                      struct edge entry, unsigned depth)
{
    r = resolve(f, r);
    const struct inst *inst = inst_at(f, r);
    bool is_in_join = entry.block != NONE && inst->block == entry.block;
    if (is_in_join && inst->op == OP_PHI)
        return add_value(f, sum, *phi_input(f, r, entry.index), scale, (struct edge){NONE, 0},
                         depth);
    if (inst->op == OP_CONST) {
        sum->offset += scale * inst->bits;
        return true;
    }
    if (depth > 0 && inst->op == OP_ADD)
        return add_value(f, sum, inst->args[0], scale, entry, depth - 1) &&
               add_value(f, sum, inst->args[1], scale, entry, depth - 1);
    if (depth > 0 && inst->op == OP_SHL && inst_at(f, inst->args[1])->op == OP_CONST)
        return add_value(f, sum, inst->args[0], scale << inst_at(f, inst->args[1])->bits % 64,
                         entry, depth - 1);
    add_term(sum, r, scale);
    return !is_in_join;
}

static bool read_address(const struct func *f, ref access, struct edge entry, struct sum *sum)
{
    sum->count = 0;
    sum->offset = (uint64_t)(int32_t)inst_at(f, access)->args[2];
    return add_value(f, sum, inst_at(f, access)->args[0], 1, entry, MOST_DEPTH);
}

static bool same_sum(const struct sum *a, const struct sum *b)
{
    unsigned alike = 0;
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned k = 0; k < b->count; k++)
            alike += a->values[i] == b->values[k] && a->scales[i] == b->scales[k];
    return a->offset == b->offset && alike == a->count && alike == b->count;
}

/* Computes before `before` what `r` would be on entering the join, which read_address() allowed. */
static ref translate(struct func *f, ref r, struct edge entry, ref before)
{
    r = resolve(f, r);
    const struct inst inst = *inst_at(f, r);
    if (inst.block != entry.block)
        return r;
    if (inst.op == OP_PHI)
        return resolve(f, *phi_input(f, r, entry.index));
    ref left = translate(f, inst.args[0], entry, before);
    ref right = translate(f, inst.args[1], entry, before);
    return build_binary(folding_before(f, before), inst.op, inst.type, left, right);
}

/* ---- Walking back --------------------------------------------------------------------------- */

struct forwarder {
    struct func *f;
    const struct pass_context *context;
    const struct flow *flow;
    struct aliases aliases;
    const bool *polled; /* NULL if there is no loop */
    ref first_new;
    block_index join;
    unsigned num_forwarded; /* to it */
};

struct walk {
    ref writers[MOST_STEPS]; /* that it has passed */
    unsigned num_writers, steps;
};

/* Returns whether the walk may go on. */
static bool pass_inst(const struct func *f, struct walk *walk, ref r)
{
    unsigned op = inst_at(f, r)->op;
    if (++walk->steps > MOST_STEPS || (op != OP_STORE && op != OP_BLIT && op_is(op, EFFECT)))
        return false;
    if (op_is(op, WRITES))
        walk->writers[walk->num_writers++] = r;
    return true;
}

/* Whether the memory of `access` is plain, and nothing that the walk has passed may write it. */
static bool is_undisturbed(const struct forwarder *s, const struct walk *walk, ref access)
{
    struct location location = location_of(&s->aliases, access);
    for (unsigned i = 0; i < walk->num_writers; i++)
        if (ph_may_write(&s->aliases, walk->writers[i], location))
            return false;
    return ph_is_plain(&s->aliases, access, location);
}

/* Passes all that may run between the dominator of `block` and its start, unless that is a loop. */
static bool pass_arms(const struct forwarder *s, struct walk *walk, block_index block)
{
    const struct flow *flow = s->flow;
    if (block == 0 || is_loop_header(flow, block))
        return false;
    block_index stack[MOST_STEPS + 1] = {block};
    for (unsigned depth = 1; depth > 0;) {
        block_index next = stack[--depth];
        for (uint32_t i = flow->first_pred[next]; i < flow->first_pred[next + 1]; i++) {
            block_index arm = flow->preds[i].block;
            if (arm == flow->idom[block]) {
                if (++walk->steps > MOST_STEPS)
                    return false;
                continue;
            }
            if (is_loop_header(flow, arm))
                return false;
            FOR_INSTS (r, s->f, arm)
                if (!pass_inst(s->f, walk, r))
                    return false;
            stack[depth++] = arm;
        }
    }
    return true;
}

static bool can_supply(const struct forwarder *s, ref r, ref load, const struct sum *wanted)
{
    const struct inst *inst = inst_at(s->f, r);
    struct sum address;
    return (inst->op == OP_STORE || (inst->op == OP_LOAD && r != load)) &&
           access_size(inst->sub) == access_size(inst_at(s->f, load)->sub) &&
           read_address(s->f, r, (struct edge){NONE, 0}, &address) && same_sum(&address, wanted);
}

/* The access that has left the value of `load` at the end of `block`, or 0. */
static ref find_supplier(const struct forwarder *s, ref load, const struct sum *address,
                         block_index block)
{
    struct walk walk;
    walk.num_writers = walk.steps = 0;
    for (;; block = s->flow->idom[block]) {
        for (ref r = block_at(s->f, block)->last; r; r = inst_at(s->f, r)->prev) {
            if (can_supply(s, r, load, address))
                return is_undisturbed(s, &walk, r) ? r : 0;
            if (!pass_inst(s->f, &walk, r))
                return 0;
        }
        if (!pass_arms(s, &walk, block))
            return 0;
    }
}

/* ---- Joins ---------------------------------------------------------------------------------- */

/* Fills `suppliers`, by predecessor, with 0 for those that must load. Returns whether that pays. */
static bool find_suppliers(const struct forwarder *s, ref load, ref suppliers[MOST_PREDS])
{
    const struct func *f = s->f;
    block_index join = s->join;
    bool may_load = inst_at(f, load)->block == join;
    float left = block_at(f, join)->frequency * MOST_LEFT;
    bool has_any = false;
    for (uint32_t pred = 0; pred < block_at(f, join)->preds.count; pred++) {
        block_index from = source_of(f, join, pred).block;
        struct sum address;
        if (!read_address(f, load, (struct edge){join, pred}, &address))
            return false;
        suppliers[pred] = find_supplier(s, load, &address, from);
        has_any |= suppliers[pred] != 0;
        left -= suppliers[pred] ? 0 : block_at(f, from)->frequency;
        if (left < 0 || (!suppliers[pred] && (!may_load || terminator_of(f, from)->op != OP_JMP)))
            return false;
    }
    return has_any;
}

static bool may_poll(struct forwarder *s, ref load)
{
    block_index join = s->join;
    if (!s->polled || !is_loop_header(s->flow, join) ||
        is_private(&s->aliases, location_of(&s->aliases, load)))
        return false;
    return !is_innermost_loop(s->flow, s->flow->loop_of[join]) || s->polled[load];
}

static ref value_on_entry(struct func *f, ref load, ref supplier, struct edge entry)
{
    struct inst inst = *inst_at(f, load);
    ref before = block_at(f, source_of(f, entry.block, entry.index).block)->last;
    if (supplier)
        return ph_value_left_by(f, supplier, load, before);
    inst.args[0] = translate(f, inst.args[0], entry, before);
    return build(placed(folding_before(f, before), inst.place), inst);
}

static bool forward_load(struct forwarder *s, ref load, const struct walk *from_start)
{
    struct func *f = s->f;
    block_index join = s->join;
    ref suppliers[MOST_PREDS] = {0};
    if (is_vector(inst_at(f, load)->type) || !is_undisturbed(s, from_start, load) ||
        may_poll(s, load) || !find_suppliers(s, load, suppliers))
        return false;
    ref phi = ph_phi_new(f, join, inst_at(f, load)->type);
    for (uint32_t pred = 0; pred < block_at(f, join)->preds.count; pred++) {
        ref value = value_on_entry(f, load, suppliers[pred], (struct edge){join, pred});
        *phi_input(f, phi, pred) = value;
    }
    become_copy(f, load, phi);
    return true;
}

/* Forwards the loads of `block`, which is the join or has one way in from it, and of those after.
 */
static void forward_from(struct forwarder *s, block_index block, struct walk *walk)
{
    const struct func *f = s->f;
    FOR_INSTS (r, f, block) {
        if (r < s->first_new && inst_at(f, r)->op == OP_LOAD && s->num_forwarded < MOST_FORWARDED)
            s->num_forwarded += forward_load(s, r, walk);
        if (!pass_inst(f, walk, r))
            return;
    }
    if (terminator_of(f, block)->op != OP_JNZ || is_loop_header(s->flow, s->join))
        return;
    unsigned num_writers = walk->num_writers, steps = walk->steps;
    for (uint32_t succ = 0; succ < 2; succ++) {
        const struct block *next = block_at(f, successor(f, block, succ));
        walk->num_writers = num_writers;
        walk->steps = steps;
        if (next->preds.count == 1 &&
            next->frequency >= block_at(f, s->join)->frequency * LEAST_REACHING)
            forward_from(s, successor(f, block, succ), walk);
    }
}

unsigned ph_forward_loads(struct func *f, const struct pass_context *context)
{
    if (f->returns_twice || ph_func_flow(f)->irreducible)
        return 0;
    struct forwarder s = {f, context, &f->flow, ph_find_aliases(f, context),
                          .first_new = f->insts.count};
    if (has_loops(f))
        s.polled = ph_find_polled(f, &s.aliases, context->scratch);
    bool changed = false;
    for (uint32_t i = 0; i < s.flow->num_reached; i++) {
        s.join = s.flow->order[i];
        if (count_preds(s.flow, s.join) < 2 || count_preds(s.flow, s.join) > MOST_PREDS)
            continue;
        struct walk walk;
        s.num_forwarded = walk.num_writers = walk.steps = 0;
        forward_from(&s, s.join, &walk);
        changed |= s.num_forwarded > 0;
    }
    return changed ? CLEANUP_SWEEP : 0;
}
