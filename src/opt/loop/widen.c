/* Widening: a word counter that is extended to index memory becomes a long.
 *
 * Ensures: control flow is unchanged. Users of the word read the long's low half. A counter that is
 *          never negative is divided by a number as unsigned, which is cheaper.
 * Method:  arithmetic wraps, so an extension can go only where the counter is shown not to. A test
 *          that every iteration makes before going round bounds the counter on one side, and its
 *          start bounds it on the other; by induction it then stays between them. A step that
 *          is promised not to wrap needs no test. */
#include "ir/arithmetic.h"
#include "ir/division.h"
#include "ir/fold/fold.h"
#include "ir/values.h"
#include "opt/analysis/induction.h"
#include "opt/passes.h"

enum { MOST_BLOCKS_UP = 24, MOST_ENTRIES = 16, MOST_SCALE = 1 << 16, MOST_SPLITS = 3 };

/* The numbers from `low` to `high`, as integers that do not wrap. */
struct interval {
    int64_t low, high;
};

/* What is known of a counter that is read as signed, or as unsigned. */
struct proof {
    struct counter counter;
    bool holds, is_signed, widened;
    struct interval always, after_test;
    block_index tested; /* `after_test` holds in the blocks that this dominates; NONE if in none */
};

struct widener {
    struct func *f;
    const struct flow *flow;
    struct arena *scratch;
    struct map proof_of; /* by phi */
    VEC(struct proof) proofs;
    unsigned cleanups;
};

static struct interval all_words(bool is_signed)
{
    return is_signed ? (struct interval){INT32_MIN, INT32_MAX} : (struct interval){0, UINT32_MAX};
}

static bool fits(struct interval values, int64_t offset, bool is_signed)
{
    struct interval all = all_words(is_signed);
    return values.low + offset >= all.low && values.high + offset <= all.high;
}

static struct interval interval_of(const struct func *f, ref r, bool is_signed)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_CONST) {
        int64_t n = is_signed ? (int64_t)(int32_t)inst->bits : (int64_t)(uint32_t)inst->bits;
        return (struct interval){n, n};
    }
    uint32_t bits = (uint32_t)ph_possible_bits(f, r, TYPE_W);
    return bits <= INT32_MAX ? (struct interval){0, bits} : all_words(is_signed);
}

/* The values of `test.left` that can pass. */
static struct interval passing_interval(const struct func *f, struct test test, bool is_signed)
{
    struct interval all = all_words(is_signed);
    struct range range;
    if (ph_passing_range(test, &range)) {
        int64_t low = is_signed ? (int64_t)(int32_t)range.low : (int64_t)range.low;
        struct interval passing = {low, low + (int64_t)range.span};
        return fits(passing, 0, is_signed) ? passing : all;
    }
    if (!test.right || ordering_of(test.condition) != (is_signed ? ORDER_SIGNED : ORDER_UNSIGNED))
        return all;
    struct interval right = interval_of(f, test.right, is_signed);
    switch (test.condition) {
    case COND_SLT:
    case COND_ULT:
        return (struct interval){all.low, right.high - 1};
    case COND_SLE:
    case COND_ULE:
        return (struct interval){all.low, right.high};
    case COND_SGT:
    case COND_UGT:
        return (struct interval){right.low + 1, all.high};
    default:
        return (struct interval){right.low, all.high};
    }
}

static struct interval start_interval(const struct widener *w, loop_index loop, ref phi,
                                      bool is_signed)
{
    block_index header = w->flow->loops[loop].header;
    struct interval start = {INT64_MAX, INT64_MIN};
    for (uint32_t pred = 0; pred < inst_at(w->f, phi)->count; pred++) {
        if (loop_contains(w->flow, loop, source_of(w->f, header, pred).block))
            continue;
        struct interval input = interval_of(w->f, *phi_input(w->f, phi, pred), is_signed);
        start = (struct interval){MIN(start.low, input.low), MAX(start.high, input.high)};
    }
    return start;
}

/* Tries to bound the counter by a test of it plus `offset` that each iteration makes to go on. */
static bool prove(const struct widener *w, loop_index loop, struct test test, int64_t offset,
                  struct proof *proof)
{
    int64_t step = proof->counter.step;
    struct interval start = start_interval(w, loop, proof->counter.phi, proof->is_signed);
    struct interval passing = passing_interval(w->f, test, proof->is_signed);
    proof->always = proof->after_test = start;
    if (step > 0) {
        proof->after_test.high = passing.high - offset;
        proof->always.high = MAX(start.high, proof->after_test.high + step);
    } else {
        proof->after_test.low = passing.low - offset;
        proof->always.low = MIN(start.low, proof->after_test.low + step);
    }
    return fits(proof->always, 0, proof->is_signed) &&
           fits(proof->always, offset, proof->is_signed);
}

static bool prove_by_exit(const struct widener *w, loop_index loop, struct exit stay,
                          struct proof *proof)
{
    const struct func *f = w->f;
    struct test test = test_on(f, stay);
    int64_t offset;
    if (test.type != TYPE_W)
        return false;
    if (test.right && strip_offset(f, test.right, TYPE_W, &offset) == proof->counter.phi) {
        SWAP(ref, test.left, test.right);
        test.condition = swap_condition(test.condition);
    }
    if (strip_offset(f, test.left, TYPE_W, &offset) != proof->counter.phi)
        return false;
    block_index next = target_of(f, stay).block;
    proof->tested = block_at(f, next)->preds.count == 1 ? next : NONE;
    proof->is_signed = true;
    if (prove(w, loop, test, offset, proof))
        return true;
    proof->is_signed = false;
    return prove(w, loop, test, offset, proof);
}

static bool dominates_latches(const struct flow *flow, loop_index loop, block_index block)
{
    block_index header = flow->loops[loop].header;
    for (uint32_t i = flow->first_pred[header]; i < flow->first_pred[header + 1]; i++)
        if (loop_contains(flow, loop, flow->preds[i].block) &&
            !dominates(flow, block, flow->preds[i].block))
            return false;
    return true;
}

/* The counter stays between its start and the end of its type, or else it is undefined. */
static bool prove_by_promise(const struct widener *w, loop_index loop, struct proof *proof)
{
    unsigned no_wrap = no_wrap_at(inst_at(w->f, proof->counter.next), TYPE_W);
    proof->is_signed = no_wrap & NO_SIGNED_WRAP;
    if (!proof->is_signed && (!no_wrap || proof->counter.step < 0))
        return false;
    struct interval start = start_interval(w, loop, proof->counter.phi, proof->is_signed);
    proof->always = all_words(proof->is_signed);
    if (proof->counter.step > 0)
        proof->always.low = start.low;
    else
        proof->always.high = start.high;
    proof->tested = NONE;
    return true;
}

static bool find_proof(const struct widener *w, ref phi, struct proof *proof)
{
    const struct flow *flow = w->flow;
    uint32_t header = inst_at(w->f, phi)->block, loop = flow->loop_of[header];
    if (flow->loops[loop].irreducible || count_preds(flow, header) > MOST_ENTRIES ||
        inst_at(w->f, phi)->type != TYPE_W || !read_counter(w->f, flow, loop, phi, &proof->counter))
        return false;
    /* The header is tried first, and then the blocks that dominate the latch. */
    block_index block = header;
    for (unsigned i = 0; i < MOST_BLOCKS_UP; i++) {
        struct exit stay = {block, staying_succ(w->f, flow, loop, block)};
        if (stay.succ != NONE && prove_by_exit(w, loop, stay, proof) &&
            dominates_latches(flow, loop, block))
            return true;
        block = i == 0 ? last_latch(flow, loop) : flow->idom[block];
        if (block == header)
            break;
    }
    return prove_by_promise(w, loop, proof);
}

static struct proof *proof_for(struct widener *w, ref phi)
{
    uint32_t *index = map_slot(w->scratch, &w->proof_of, phi);
    if (*index == NONE) {
        struct proof proof = {0};
        proof.holds = find_proof(w, phi, &proof);
        *index = w->proofs.count;
        VEC_PUSH(w->scratch, w->proofs, proof);
    }
    return &w->proofs.at[*index];
}

static void widen(struct func *f, const struct flow *flow, struct proof *proof)
{
    struct counter counter = proof->counter;
    block_index header = inst_at(f, counter.phi)->block;
    for (uint32_t pred = 0; pred < inst_at(f, counter.phi)->count; pred++) {
        ref input = resolve(f, *phi_input(f, counter.phi, pred));
        if (input == counter.next)
            continue;
        input = build_extend(folding_before(f, block_at(f, source_of(f, header, pred).block)->last),
                             TYPE_L, proof->is_signed ? ACCESS_SW : ACCESS_UW, input);
        *phi_input(f, counter.phi, pred) = input;
    }
    ref step = ph_const(f, TYPE_L, (uint64_t)counter.step);
    inst_at(f, counter.next)->args[1] = step;
    inst_at(f, counter.next)->sub &= proof->is_signed ? NO_SIGNED_WRAP : 0;
    inst_at(f, counter.phi)->type = inst_at(f, counter.next)->type = TYPE_L;
    proof->widened = true;
    if (!fits(proof->always, 0, true))
        return;
    inst_at(f, counter.phi)->from = TYPE_W;
    if (fits(proof->always, counter.step, true) || inst_at(f, counter.next)->sub ||
        (proof->tested != NONE && dominates(flow, proof->tested, inst_at(f, counter.next)->block)))
        inst_at(f, counter.next)->from = TYPE_W;
}

/* If the word `r` is a value times a small number, returns that value and sets `*scale`. What it
 * is subtracted from goes to `*offset`. Otherwise returns `r` and sets 1. */
static ref strip_scale(const struct func *f, ref r, int64_t *scale, int64_t *offset)
{
    const struct inst *inst = inst_at(f, r);
    bool subtracts = inst->op == OP_SUB && inst_at(f, inst->args[0])->op == OP_CONST;
    *scale = subtracts || inst->op == OP_NEG ? -1 : 1;
    if (subtracts)
        *offset += const_value(inst_at(f, inst->args[0]), TYPE_W);
    if (*scale < 0)
        return inst->args[subtracts];
    if ((inst->op != OP_SHL && inst->op != OP_MUL) || inst_at(f, inst->args[1])->op != OP_CONST)
        return r;
    uint64_t n = inst_at(f, inst->args[1])->bits;
    uint64_t factor = inst->op == OP_MUL ? n : n < 32 ? bit((unsigned)n) : 0;
    if (factor == 0 || factor > MOST_SCALE)
        return r;
    *scale = (int64_t)factor;
    return inst->args[0];
}

/* A word that is `scale` times a counter plus `offset`, and its `values` if nothing wrapped. */
struct multiple {
    struct proof *proof;
    int64_t scale, offset;
    struct interval values;
};

/* Reads the first operand of `user` as one. */
static bool read_multiple(struct widener *w, const struct inst *user, struct multiple *m)
{
    const struct func *f = w->f;
    ref word = strip_offset(f, user->args[0], TYPE_W, &m->offset);
    ref phi = strip_scale(f, word, &m->scale, &m->offset);
    if (inst_at(f, phi)->op != OP_PHI || !is_loop_header(w->flow, inst_at(f, phi)->block))
        return false;
    const struct proof *proof = m->proof = proof_for(w, phi);
    if (!proof->holds)
        return false;
    bool tested = proof->tested != NONE && dominates(w->flow, proof->tested, user->block);
    struct interval counts = tested ? proof->after_test : proof->always;
    if (m->scale < 0)
        SWAP(int64_t, counts.low, counts.high);
    m->values =
        (struct interval){counts.low * m->scale + m->offset, counts.high * m->scale + m->offset};
    return true;
}

/* Replaces the extension `r` if it is of such a word, and that fits. */
static bool drop_extension(struct widener *w, ref r)
{
    struct func *f = w->f;
    const struct inst extension = *inst_at(f, r);
    struct multiple m;
    if (!read_multiple(w, &extension, &m) || !fits(m.values, 0, extension.sub == ACCESS_SW))
        return false;
    if (!m.proof->widened)
        widen(f, w->flow, m.proof);
    ref value = m.proof->counter.next;
    struct builder at = folding_before(f, r);
    if (extension.args[0] != value) {
        value = build_with_const(at, OP_MUL, TYPE_L, m.proof->counter.phi, (uint64_t)m.scale);
        value = build_with_const(at, OP_ADD, TYPE_L, value, (uint64_t)m.offset);
    }
    become_copy(f, r, value);
    /* Addresses that differed in a word now differ by their offsets. */
    w->cleanups |= m.scale != 1 && m.offset != 0 ? CLEANUP_SIMPLIFY | CLEANUP_SWEEP : CLEANUP_SWEEP;
    return true;
}

static void drop_sign(struct widener *w, ref r)
{
    const struct inst division = *inst_at(w->f, r);
    struct multiple m;
    if (!read_multiple(w, &division, &m) || m.values.low < 0 || m.values.high > INT32_MAX)
        return;
    become_copy(w->f, r, build_unsigned_division(folding_before(w->f, r), division));
    w->cleanups |= CLEANUP_SIMPLIFY | CLEANUP_SWEEP;
}

/* The extension of a word that is promised not to wrap, as in a[i * n + k], is the same arithmetic
 * on its operands' extensions. Replaces `r` by that if one of those can be dropped. */
static bool split_extension(struct widener *w, ref r, unsigned depth)
{
    struct func *f = w->f;
    ref operand = inst_at(f, r)->args[0];
    const struct inst word = *inst_at(f, operand);
    unsigned no_wrap = no_wrap_at(&word, TYPE_W), access = inst_at(f, r)->sub;
    if (no_wrap & NO_SIGNED_WRAP && ph_possible_bits(f, operand, TYPE_W) <= INT32_MAX)
        access = ACCESS_SW;
    if (depth == 0 || word.op == OP_SHL || !(no_wrap & no_wrap_for_extension(access)))
        return false;
    ref parts[2];
    bool pays = false;
    for (unsigned i = 0; i < 2; i++) {
        parts[i] = build_extend(builder_before(f, r), TYPE_L, access, word.args[i]);
        pays |= drop_extension(w, parts[i]) || split_extension(w, parts[i], depth - 1);
    }
    if (!pays) {
        ph_inst_remove(f, parts[0]);
        ph_inst_remove(f, parts[1]);
        return false;
    }
    become_copy(f, r, build_binary(builder_before(f, r), word.op, TYPE_L, parts[0], parts[1]));
    w->cleanups |= CLEANUP_SIMPLIFY | CLEANUP_SWEEP;
    return true;
}

unsigned ph_widen_counters(struct func *f, const struct pass_context *context)
{
    if (!has_loops(f))
        return 0;
    struct widener w = {.f = f, .flow = &f->flow, .scratch = context->scratch};
    for (uint32_t i = w.flow->loops[1].first; i < w.flow->num_reached; i++) {
        block_index block = w.flow->order[i];
        if (w.flow->loop_of[block] == 0)
            continue;
        FOR_INSTS (r, f, block) {
            const struct inst *inst = inst_at(f, r);
            if (is_signed_by_dividend(f, inst) && inst->type == TYPE_W)
                drop_sign(&w, r);
            else if (extends_word(inst) && inst->type == TYPE_L && !drop_extension(&w, r) &&
                     f->has_extended_arithmetic)
                split_extension(&w, r, MOST_SPLITS);
        }
    }
    return w.cleanups;
}
