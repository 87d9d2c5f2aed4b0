/* Simplification: folding, value numbering, redundant loads and decided branches, in one walk.
 *
 * Ensures: instructions are folded. One that repeats a dominating one is gone, as are loads of what
 *          is known, stores that are overwritten unread, branches whose outcome is known, phis of
 *          one value, and the dead code and unreachable blocks that all this leaves.
 * Method:  walk the dominator tree with siblings in order, so that a block comes after all its
 *          predecessors but those that close a loop. An edge goes as soon as it is known to be
 *          dead; that only adds to dominance, so the old tree stays true. Each result feeds the
 *          others at once, and nothing is iterated. */
#include "base/bits.h"
#include "ir/arithmetic.h"
#include "ir/division.h"
#include "ir/edit.h"
#include "ir/fold/fold.h"
#include "ir/pointers.h"
#include "ir/values.h"
#include "opt/analysis/facts.h"
#include "opt/analysis/summary.h"
#include "opt/passes.h"
#include "opt/scalar/copies.h"
#include "opt/scalar/memory.h"
#include "opt/scalar/relocations.h"
#include "opt/scalar/slices.h"

/* An epoch is a stretch of code with no call in it. They are told apart only for a collector. */
struct numbered {
    ref inst;
    uint32_t epoch;
};

struct simplifier {
    struct func *f;
    const struct pass_context *context;
    struct flow flow;
    struct memory *memory;
    struct facts facts;
    struct numbered *numbered; /* a hash table of pure instructions */
    uint32_t hash_mask, room;  /* for more of them, before it is three quarters full */
    uint32_t epoch, num_epochs;
    uint32_t *last_epoch; /* by block; NULL if no collector can run */
    unsigned cleanups;
    bool removed_edges;
};

/* Whether args[2] says something that the other two do not. */
static inline bool has_third_part(unsigned op)
{
    return op == OP_SELECT || op_is(op, LANES);
}

static inline bool same_computation(const struct inst *a, const struct inst *b)
{
    if (a->op != b->op || a->type != b->type || a->from != b->from ||
        (a->sub != b->sub && !can_wrap(a->op)))
        return false;
    if (a->args[2] != b->args[2] && has_third_part(a->op))
        return false;
    if (a->args[0] == b->args[0] && a->args[1] == b->args[1])
        return true;
    return a->args[0] == b->args[1] && a->args[1] == b->args[0] && op_is(a->op, COMMUTES) &&
           !is_float(a->type);
}

/* Where the table holds what computes the same as `inst`, or else where that may go. */
static ALWAYS_INLINE struct numbered *find_number(const struct simplifier *s,
                                                  const struct inst *inst)
{
    ref a = inst->args[0], b = inst->args[1];
    uint64_t rest = inst->args[2] && has_third_part(inst->op) ? inst->args[2] : inst->op;
    uint64_t key = pair_key(MIN(a, b), MAX(a, b)) + rest * INT32_MAX;
    for (uint32_t i = hash_word(key);; i++) {
        struct numbered *entry = &s->numbered[i & s->hash_mask];
        if (!entry->inst || same_computation(inst, inst_at(s->f, entry->inst)))
            return entry;
    }
}

static inline void start_numbers(struct simplifier *s, uint32_t capacity)
{
    s->numbered = NEW_ZEROED(s->context->scratch, struct numbered, capacity);
    s->hash_mask = capacity - 1;
    s->room = capacity - capacity / 4;
}

static NEVER_INLINE void grow_numbers(struct simplifier *s)
{
    const struct numbered *old = s->numbered, *end = old + s->hash_mask + 1;
    start_numbers(s, 2 * (s->hash_mask + 1));
    for (; old != end; old++) {
        if (old->inst) {
            *find_number(s, inst_at(s->f, old->inst)) = *old;
            s->room--;
        }
    }
}

/* A comparison is cheaper to repeat beside its branch than to keep in a register. */
static inline bool can_reuse(const struct simplifier *s, struct numbered earlier,
                             const struct inst *inst)
{
    block_index block = inst_at(s->f, earlier.inst)->block;
    if (!earlier.inst || (earlier.epoch != s->epoch && reads_root(s->f, inst)))
        return false;
    return block == inst->block || (inst->op != OP_CMP && dominates(&s->flow, block, inst->block));
}

static void enter_epoch(struct simplifier *s, block_index block)
{
    const struct block *b = block_at(s->f, block);
    bool is_shared = block != 0 && !is_loop_header(&s->flow, block);
    for (uint32_t i = 0; is_shared && i < b->preds.count; i++)
        is_shared = s->last_epoch[b->preds.at[i].block] == s->last_epoch[b->preds.at[0].block];
    s->epoch = is_shared ? s->last_epoch[b->preds.at[0].block] : ++s->num_epochs;
}

/* A quotient and a remainder by one constant need one division, where the first stood. (With
 * other divisors that is for the target to decide.) Returns what stands for `r`. */
static ref share_division(struct simplifier *s, ref r)
{
    struct func *f = s->f;
    struct inst other = *inst_at(f, r), quotient = other;
    bool is_signed = other.op == OP_DIV || other.op == OP_REM;
    quotient.op = is_signed ? OP_DIV : OP_UDIV;
    bool is_quotient = other.op == quotient.op;
    other.op = !is_quotient ? quotient.op : is_signed ? OP_REM : OP_UREM;
    struct numbered found = *find_number(s, &other);
    if (!can_reuse(s, found, &other))
        return r;

    ref earlier = found.inst;
    ref remainder = is_quotient ? earlier : r;
    ref q =
        is_quotient ? build(placed(folding_before(f, earlier), quotient.place), quotient) : earlier;
    struct builder at = folding_before(f, remainder);
    ref product = build_binary(at, OP_MUL, other.type, q, other.args[1]);
    ref difference = build_binary(at, OP_SUB, other.type, other.args[0], product);
    if (!is_quotient)
        return difference;
    become_copy(f, remainder, difference);
    return q;
}

/* The earlier instruction that computes what `r` does, or else `r`. */
static inline ref number_value(struct simplifier *s, ref r)
{
    const struct inst *inst = inst_at(s->f, r);
    struct numbered *entry = find_number(s, inst);
    if (can_reuse(s, *entry, inst)) {
        inst_at(s->f, entry->inst)->sub &= inst->sub; /* only their promises can differ */
        return entry->inst;
    }
    ref shared = r;
    if (UNLIKELY(is_integer_division(inst))) {
        s->f->lacks_divisions = false;
        if (is_signed_by_dividend(s->f, inst) &&
            ph_facts_exclude_sign(&s->facts, inst->block, inst->args[0], inst->type))
            return build_unsigned_division(folding_before(s->f, r), *inst);
        if (inst_at(s->f, inst->args[1])->op == OP_CONST)
            shared = share_division(s, r);
    }
    if (shared != r)
        return shared;
    s->room -= !entry->inst;
    *entry = (struct numbered){r, s->epoch};
    if (UNLIKELY(s->room == 0))
        grow_numbers(s);
    return r;
}

/* Whether a value of the block `home`, or a constant, can be read at the start of `block`. */
static bool is_defined_above(const struct flow *flow, block_index home, block_index block)
{
    return home == NONE ||
           (home != block && flow->rank[home] != NONE && dominates(flow, home, block));
}

/* The one value that a phi merges, or else the phi. */
static ref simplify_phi(struct simplifier *s, ref r)
{
    struct func *f = s->f;
    struct inst *phi = inst_at(f, r);
    ref same = 0;
    bool merges_undefined = false;
    FOR_OPERANDS (operand, f, phi) {
        ref value = *operand = resolve(f, *operand);
        if (value == r || value == same)
            continue;
        if (inst_at(f, value)->op == OP_UNDEF)
            merges_undefined = true;
        else if (same)
            return r;
        else
            same = value;
    }
    if (!same)
        return ph_undef(f, phi->type);
    block_index home = inst_at(f, same)->block;
    return !merges_undefined || is_defined_above(&s->flow, home, phi->block) ? same : r;
}

static void simplify_branch(struct simplifier *s, block_index block)
{
    struct func *f = s->f;
    if (!ph_fold_branch(f, block)) {
        const struct inst *branch = inst_at(f, block_at(f, block)->last);
        enum verdict verdict = branch->op == OP_JNZ
                                   ? ph_facts_decide(&s->facts, block, branch->args[0])
                                   : VERDICT_UNKNOWN;
        if (verdict == VERDICT_UNKNOWN)
            return;
        ph_keep_only(f, (struct exit){block, succ_for(verdict)});
    }
    s->removed_edges = true;
}

/* What stands for `r`, which is folded; 0 if it has been removed. */
static inline ref simplify_folded(struct simplifier *s, ref r)
{
    struct func *f = s->f;
    const struct inst *inst = inst_at(f, r);
    switch (inst->op) {
    case OP_LOAD: {
        ref constant = inst_at(f, inst->args[0])->op == OP_SYMBOL
                           ? ph_load_constant(s->context->calls, f, r)
                           : 0;
        return constant ? constant : ph_memory_load(s->memory, r);
    }
    case OP_STORE:
        f->lacks_narrow_stores &= !is_narrow(inst->sub);
        ph_memory_store(s->memory, r);
        return r;
    case OP_CALL:
        if (ph_expand_library_call(f, r, s->context->features, &s->cleanups))
            return 0;
        if (s->last_epoch)
            s->epoch = ++s->num_epochs;
        ph_memory_touch(s->memory, r);
        return r;
    case OP_JNZ:
    case OP_SWITCH:
        simplify_branch(s, inst->block);
        return r;
    case OP_RELOCATED:
        return simplify_relocated(f, r);
    case OP_RET:
        ph_memory_return(s->memory);
        return r;
    default:
        if (op_is(inst->op, PURE))
            return number_value(s, r);
        if (op_is(inst->op, READS | WRITES))
            ph_memory_touch(s->memory, r);
        return r;
    }
}

static void simplify_phis(struct simplifier *s, block_index block)
{
    FOR_PHIS (r, s->f, block) {
        ref value = simplify_phi(s, r);
        if (value != r)
            replace_value(s->f, r, value);
    }
}

/* Whatever is inserted before an instruction is simplified next, and then the instruction again if
 * it is still there. */
static void simplify_block(struct simplifier *s, block_index block)
{
    struct func *f = s->f;
    simplify_phis(s, block);
    for (ref r = block_at(f, block)->first; r;) {
        struct inst *inst = inst_at(f, r);
        struct cursor cursor = {block, inst->prev};
        resolve_operands(f, inst);
        ref value = ph_fold(f, r);
        if (value == r && inst_at(f, r)->prev == cursor.prev) {
            value = simplify_folded(s, r);
            if (value == r) {
                r = inst_at(f, r)->next;
                continue;
            }
        }
        if (value && value != r)
            replace_value(f, r, value);
        r = cursor_next(f, cursor);
    }
}

/* Dead blocks have lost their edges by now. Only an irreducible loop can be entered from behind. */
static bool is_reached(const struct simplifier *s, block_index block)
{
    const struct flow *flow = &s->flow;
    const struct block *b = block_at(s->f, block);
    if (!s->removed_edges ||
        (is_loop_header(flow, block) && flow->loops[flow->loop_of[block]].irreducible))
        return true;
    for (uint32_t i = 0; i < b->preds.count; i++)
        if (flow->rank[b->preds.at[i].block] < flow->rank[block])
            return true;
    return false;
}

unsigned ph_simplify(struct func *f, const struct pass_context *context)
{
    struct simplifier s = {.f = f, .context = context, .flow = *ph_func_flow(f)};
    const struct flow *flow = &s.flow;
    s.memory = ph_memory_begin(f, flow, context);
    s.facts = ph_facts_begin(f, flow, context->scratch);
    start_numbers(&s, (uint32_t)bit(highest_bit(f->insts.count + 8)));
    if (may_collect(f))
        s.last_epoch = NEW_ZEROED(context->scratch, uint32_t, f->blocks.count);

    f->lacks_divisions = f->lacks_narrow_stores = true;
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        block_index block = flow->dom_order[i];
        if (is_reached(&s, block)) {
            ph_memory_enter(s.memory, block);
            ph_facts_enter(&s.facts, block);
            if (s.last_epoch)
                enter_epoch(&s, block);
            simplify_block(&s, block);
            if (s.last_epoch)
                s.last_epoch[block] = s.epoch;
            continue;
        }
        FOR_INSTS (r, f, block)
            s.cleanups |= uses_slot(f, r) ? CLEANUP_PROMOTE : 0;
        remove_successors(f, block);
    }
    ph_memory_finish(s.memory);
    if (s.removed_edges) {
        ph_remove_unreachable(f);
        s.cleanups |= CLEANUP_TIDY;
    }
    for (loop_index loop = flow->num_loops; --loop > 0;)
        simplify_phis(&s, flow->loops[loop].header);
    ph_sweep(f, context->scratch);
    return s.cleanups;
}
