/* Alias analysis.
 *
 * An address points into the object that it was computed from by sums, unless a term may be the
 * distance to another object. Any variable may, unless the program promises to stay in bounds; but
 * no such distance starts or ends in a private object. An object's address escapes if it, or such a
 * sum, is used in any other way than to access memory or to compare. So a pointer that comes out of
 * a phi, a load or a call cannot point into a private slot. */
#include "opt/analysis/alias.h"

#include "ir/atomic.h"
#include "ir/fold/fold.h"
#include "ir/values.h"
#include "opt/analysis/branch.h"
#include "opt/analysis/summary.h"

enum { MAX_TERMS = 8 };

const uint8_t ph_private_uses[NUM_OPS] = {
    [OP_ADD] = HARMLESS_BOTH | DERIVES,
    [OP_SUB] = HARMLESS_FIRST | DERIVES,
    [OP_COPY] = HARMLESS_FIRST | DERIVES,
    [OP_LOAD] = HARMLESS_FIRST,
    [OP_STORE] = HARMLESS_FIRST,
    [OP_BLIT] = HARMLESS_BOTH,
    [OP_CMP] = HARMLESS_BOTH,
};

/* By OP_SLOT, whether its address may be known elsewhere; or NULL if there is no slot. */
static const bool *find_escapes(const struct func *f, struct arena *arena)
{
    bool *escapes = NULL;
    FOR_INSTS (r, f, 0) {
        if (inst_at(f, r)->op == OP_SLOT) {
            escapes = escapes ? escapes : ph_find_leaks(f, ph_private_uses, arena);
            escapes[r] |= (inst_at(f, r)->args[1] & SLOT_EXPOSED) != 0;
        }
    }
    return escapes;
}

bool *ph_find_leaks(const struct func *f, const uint8_t harmless[NUM_OPS], struct arena *arena)
{
    bool *leaks = NEW_ZEROED(arena, bool, f->insts.count);
    struct arena_mark mark = arena_mark(arena);
    /* An instruction is stacked once as it is met, and at most once more as it leaks. */
    ref *stack = NEW(arena, ref, 2 * (uint64_t)f->insts.count);
    uint32_t depth = 0;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            struct inst *inst = inst_at(f, r);
            struct operand_pair pair = first_operands(inst);
            unsigned uses = harmless[inst->op];
            leaks[pair.a] |= !(uses & HARMLESS_FIRST);
            leaks[pair.b] |= !(uses & HARMLESS_SECOND);
            stack[depth] = r;
            depth += (uses & DERIVES) != 0;
            if (!pair.is_all && !(uses & DERIVES))
                FOR_OPERANDS (operand, f, inst)
                    leaks[*operand] = true;
        }
    }
    while (depth) {
        ref r = stack[--depth];
        if (!leaks[r])
            continue;
        FOR_OPERANDS (operand, f, inst_at(f, r)) {
            stack[depth] = *operand;
            depth += !leaks[*operand] & ((harmless[inst_at(f, *operand)->op] & DERIVES) != 0);
            leaks[*operand] = true;
        }
    }
    ph_arena_release(arena, mark);
    return leaks;
}

struct aliases ph_find_aliases(struct func *f, const struct pass_context *context)
{
    return (struct aliases){f, context->calls,
                            f->returns_twice ? NULL : find_escapes(f, context->scratch)};
}

bool ph_lets_slot_escape(const struct func *f, struct arena *scratch)
{
    const bool *escapes = find_escapes(f, scratch);
    FOR_INSTS (r, f, 0)
        if (inst_at(f, r)->op == OP_SLOT && escapes[r])
            return true;
    return false;
}

/* Whether a value is plainly not an address. */
static inline bool is_distance(const struct inst *inst)
{
    static const bool makes[NUM_OPS] = {
        [OP_CONST] = true, [OP_EXT] = true, [OP_MUL] = true, [OP_SHL] = true, [OP_CMP] = true};
    return makes[inst->op] || (inst->op == OP_LOAD && is_narrow(inst->sub));
}

/* Whether a term of a sum is plainly an index, and not the distance from one object to another. */
static bool is_index(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (is_distance(inst))
        return true;
    if (inst->op != OP_PHI)
        return ph_possible_bits(f, r, TYPE_L) <= UINT32_MAX;
    /* A counter that was a word, or that starts from a number. */
    bool counts = true;
    for (uint32_t i = 0; counts && i < inst->count; i++) {
        int64_t step;
        ref input = strip_offset(f, *phi_input(f, r, i), TYPE_L, &step);
        counts = i < MAX_TERMS && (input == r || is_distance(inst_at(f, input)));
    }
    return counts || inst->from == TYPE_W;
}

/* In `to + (end - at)`, the object of `end` may have been cancelled by `at`, and then says nothing
 * about the sum. */
void ph_find_object(const struct func *f, struct location *location, unsigned promises)
{
    struct term {
        ref value;
        bool may_cancel;
    } terms[MAX_TERMS + 1];
    terms[0] = (struct term){location->base, false};
    ref others[MAX_TERMS + 1];
    unsigned num_others = 0;
    bool subtracts_variable = false;
    for (unsigned count = 1, steps = 0; count > 0;) {
        struct term term = terms[--count];
        const struct inst *inst = inst_at(f, term.value);
        bool is_object = is_object_address(inst);
        if ((is_object && (location->object || term.may_cancel)) ||
            (is_sum(inst->op) && ++steps > MAX_TERMS) ||
            (inst->op == OP_SUB && is_object_address(inst_at(f, inst->args[1])))) {
            location->object = 0;
            location->anywhere = true;
            return;
        }
        if (is_object)
            location->object = term.value;
        else if (!is_sum(inst->op))
            others[num_others++] = term.value;
        if (inst->op == OP_SUB) {
            const struct inst *subtracted = inst_at(f, inst->args[1]);
            term.may_cancel |= !is_distance(subtracted);
            subtracts_variable |= subtracted->op != OP_CONST;
        }
        if (is_sum(inst->op))
            terms[count++] = (struct term){inst->args[0], term.may_cancel};
        if (inst->op == OP_ADD)
            terms[count++] = (struct term){inst->args[1], term.may_cancel};
    }
    bool is_in_bounds = promises & PROMISE_IN_BOUNDS || func_promises(f, PROMISE_IN_BOUNDS);
    location->may_stray = subtracts_variable && !is_in_bounds;
    while (location->object && num_others) {
        ref other = others[--num_others];
        location->may_add_difference |= !is_index(f, other);
        location->may_stray |=
            is_in_bounds ? location->may_add_difference : inst_at(f, other)->op != OP_CONST;
    }
}

static inline bool is_same_object(const struct func *f, ref a, ref b)
{
    const struct inst *x = inst_at(f, a), *y = inst_at(f, b);
    return a == b || (x->op == OP_SYMBOL && y->op == OP_SYMBOL && x->symbol == y->symbol);
}

/* Whether a pointer that belongs to no known object may reach the object of `known`. */
static inline bool may_reach(const struct aliases *aliases, struct location unknown,
                             struct location known)
{
    if (unknown.anywhere)
        return true;
    /* A parameter was computed before the frame was there. */
    return !is_private(aliases, known) &&
           (!is_in_slot(aliases->f, known) || inst_at(aliases->f, unknown.base)->op != OP_PARAM);
}

static bool is_private_data(const struct aliases *aliases, struct location location)
{
    const struct summary *summary = summary_of(aliases->calls, aliases->f, location.object);
    return summary && summary->is_private;
}

static inline bool is_hidden(const struct aliases *aliases, struct location location)
{
    return is_private(aliases, location) || is_private_data(aliases, location) ||
           ph_is_read_only(aliases, location);
}

bool ph_may_overlap(const struct aliases *aliases, struct location a, struct location b)
{
    if (a.object && b.object && !is_same_object(aliases->f, a.object, b.object))
        return (a.may_stray || b.may_stray) && !is_hidden(aliases, a) && !is_hidden(aliases, b);
    if (a.base == b.base) {
        uint64_t distance = (uint64_t)a.offset - (uint64_t)b.offset;
        return distance < b.size || 0 - distance < a.size;
    }
    if (!a.object == !b.object)
        return true;
    return a.object ? may_reach(aliases, b, a) : may_reach(aliases, a, b);
}

bool ph_widen_location(struct location *span, struct location other)
{
    int64_t distance = (int64_t)((uint64_t)other.offset - (uint64_t)span->offset);
    if (distance < -INT32_MAX || distance > INT32_MAX)
        return false;
    int64_t start = MIN(distance, 0), end = MAX(distance + other.size, (int64_t)span->size);
    if (end - start > INT32_MAX)
        return false;
    span->offset = distance < 0 ? other.offset : span->offset;
    span->size = (uint32_t)(end - start);
    return true;
}

bool ph_may_reach_slots(const struct func *f, struct location location)
{
    if (location.object)
        return location.may_stray || inst_at(f, location.object)->op == OP_SLOT;
    return location.anywhere || inst_at(f, location.base)->op != OP_PARAM;
}

/* Unless it has an order, it is an access like any other to the plain ones around it. */
static bool may_sync_with(const struct aliases *aliases, const struct inst *inst,
                          struct location location)
{
    const struct func *f = aliases->f;
    if (orders_other_accesses(inst) || !func_promises(f, PROMISE_PLAIN_MEMORY))
        return !is_private(aliases, location);
    return inst->op != OP_SYNC_LOAD &&
           ph_may_overlap(aliases, location_at(f, inst->args[0], 0, access_size(inst->sub)),
                          location);
}

static bool may_store_to(const struct aliases *aliases, ref r, struct location location)
{
    const struct inst *inst = inst_at(aliases->f, r);
    switch (inst->op) {
    case OP_STORE:
        if (inst->flags & ACCESS_APART && !ph_is_plain(aliases, r, location))
            return true;
        return ph_may_overlap(aliases, location_of(aliases, r), location);
    case OP_BLIT:
        return ph_may_overlap(
            aliases, promised_location(aliases->f, inst->args[0], 0, inst->args[2], inst->flags),
            location);
    case OP_CALL:
        if (inst->sub & CALL_SETS_ERRNO && location.size > sizeof(int32_t))
            return false;
        return !(inst->sub & CALL_NO_WRITES) && !is_private(aliases, location);
    default:
        return op_is(inst->op, SYNCS) ? may_sync_with(aliases, inst, location)
                                      : !is_private(aliases, location);
    }
}

bool ph_may_write(const struct aliases *aliases, ref writer, struct location location)
{
    return may_store_to(aliases, writer, location) && !ph_is_read_only(aliases, location);
}

bool ph_is_read_only(const struct aliases *aliases, struct location location)
{
    const struct inst *object = inst_at(aliases->f, location.object);
    if (object->op != OP_SYMBOL || location.may_add_difference)
        return false;
    const struct summary *summary = summary_of(aliases->calls, aliases->f, location.object);
    return (summary && summary->is_read_only) ||
           (has_attribute(aliases->f->module, object->symbol, ATTRIBUTE_READ_ONLY) &&
            !location.may_stray);
}

/* Whether it is in data that is private, or is promised to be plain. */
static bool is_in_plain_object(const struct aliases *aliases, struct location location)
{
    const struct inst *object = inst_at(aliases->f, location.object);
    return is_hidden(aliases, location) ||
           (object->op == OP_SYMBOL && !location.may_stray &&
            symbol_promises(aliases->f->module, object->symbol, PROMISE_PLAIN_MEMORY));
}

bool ph_is_plain(const struct aliases *aliases, ref access, struct location location)
{
    return is_plain_access(aliases->f, inst_at(aliases->f, access)) ||
           is_in_plain_object(aliases, location);
}

bool ph_is_plain_access(struct aliases *aliases, struct func *f, const struct pass_context *context,
                        ref access)
{
    if (is_plain_access(f, inst_at(f, access)))
        return true;
    struct location location =
        promised_location(f, inst_at(f, access)->args[0], 0, 1, inst_at(f, access)->flags);
    if (!location.object)
        return false;
    if (inst_at(f, location.object)->op == OP_SYMBOL)
        return is_in_plain_object(&(struct aliases){f, context->calls, NULL}, location);
    if (!aliases->f)
        *aliases = ph_find_aliases(f, context);
    return is_hidden(aliases, location);
}

void ph_keep_loads(struct func *f, block_index block)
{
    FOR_INSTS (r, f, block)
        if (inst_at(f, r)->op == OP_LOAD)
            inst_at(f, r)->flags |= ACCESS_APART;
}

bool ph_is_readable(const struct aliases *aliases, struct location location)
{
    const struct inst *object = inst_at(aliases->f, location.object);
    const struct summary *summary = summary_of(aliases->calls, aliases->f, location.object);
    uint64_t size = object->op == OP_SLOT ? object->args[0] : summary ? summary->num_bytes : 0;
    return !location.base && (uint64_t)location.offset < size &&
           location.size <= size - (uint64_t)location.offset;
}
