/* What callers may assume about a function: how large it is, and what it cannot do. */
#include "opt/analysis/summary.h"

#include "base/bits.h"
#include "ir/exceptions.h"
#include "ir/promise.h"
#include "opt/analysis/alias.h"

enum { FREE_ALLOWED = 64, FREE_PER_INST = 16 };

/* Of a function that is only pointed to, and is studied in case a call through a pointer folds. */
enum { MAX_UNCALLED = 32 };

/* Of a function whose constant arguments may get it inlined. */
enum { MAX_DECIDED = 256 };

/* Whether an address is plainly within the function's own frame. */
static bool is_in_frame(const struct func *f, ref address)
{
    return is_in_slot(f, location_at(f, address, 0, 1));
}

/* The effects, among READS and WRITES, that an instruction has outside the function's frame. */
static unsigned outer_effects(const struct func *f, const struct inst *inst)
{
    if (inst->op == OP_CALL)
        return inst->sub & CALL_NO_WRITES ? READS : READS | WRITES;
    if ((inst->op == OP_LOAD || inst->op == OP_STORE) && is_in_frame(f, inst->args[0]))
        return 0;
    return ph_ops[inst->op].properties & (READS | WRITES);
}

static uint32_t param_bit(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_EXT)
        inst = inst_at(f, inst->args[0]);
    return inst->op == OP_PARAM && inst->args[0] < MAX_ARGUMENTS_TRACKED
               ? (uint32_t)bit(inst->args[0])
               : 0;
}

/* The parameter, if any, that would decide a branch, a divisor or a callee if it were constant. */
static uint32_t deciding_param(const struct func *f, const struct inst *inst)
{
    switch (inst->op) {
    case OP_CMP:
        if (inst_at(f, inst->args[0])->op == OP_PHI) /* perhaps the bound of a loop */
            return param_bit(f, inst->args[1]);
        return inst_at(f, inst->args[1])->op == OP_CONST ? param_bit(f, inst->args[0]) : 0;
    case OP_JNZ:
    case OP_SWITCH:
        return param_bit(f, inst->args[0]);
    case OP_DIV:
    case OP_UDIV:
    case OP_REM:
    case OP_UREM:
        return param_bit(f, inst->args[1]);
    case OP_CALL:
        return param_bit(f, f->pool.at[inst->first]);
    default:
        return 0;
    }
}

uint32_t ph_deciding_params(const struct func *f)
{
    uint32_t params = 0;
    FOR_SAVED_INSTS (r, f)
        params |= deciding_param(f, inst_at(f, r));
    return params;
}

/* Flags, by opcode. An instruction that is notable says more about its function than that it takes
 * room, reads or writes. */
enum { IS_FREE = 1, IS_NOTABLE = 2 };
static const uint8_t op_notes[NUM_OPS] = {
    [OP_PARAM] = IS_FREE,
    [OP_PHI] = IS_FREE,
    [OP_RESULT] = IS_FREE,
    [OP_JMP] = IS_FREE,
    [OP_SLOT] = IS_FREE | IS_NOTABLE,
    [OP_RET] = IS_FREE | IS_NOTABLE,
    [OP_CALL] = IS_NOTABLE,
    [OP_BLIT] = IS_NOTABLE,
    [OP_SWITCH] = IS_NOTABLE,
    [OP_ALLOC] = IS_NOTABLE,
    [OP_UNWIND] = IS_NOTABLE,
    [OP_IJMP] = IS_NOTABLE,
};

/* In machine instructions, beyond the first. */
static unsigned extra_size(const struct inst *inst)
{
    switch (inst->op) {
    case OP_CALL:
        return inst->count;
    case OP_BLIT:
        return 3;
    case OP_SWITCH:
        return 3 + inst->args[2] / 2;
    default:
        return 0;
    }
}

/* Every cycle has an edge that does not lead to a higher block. */
static bool may_loop(const struct func *f)
{
    for (block_index b = 0; b < f->blocks.count; b++)
        for (uint32_t i = 0; i < block_at(f, b)->succs.count; i++)
            if (block_at(f, b)->succs.at[i].block <= b)
                return true;
    return false;
}

static bool has_cold_call(const struct func *f, block_index block)
{
    FOR_INSTS (r, f, block)
        if (inst_at(f, r)->op == OP_CALL && inst_at(f, r)->sub & CALL_COLD)
            return true;
    return false;
}

/* Whether every path to a return passes a cold call. */
static bool is_cold(const struct func *f, struct arena *scratch)
{
    bool *seen = NEW_ZEROED(scratch, bool, f->blocks.count);
    uint32_t *stack = NEW(scratch, uint32_t, f->blocks.count), depth = 0;
    for (stack[depth++] = 0; depth;) {
        block_index b = stack[--depth];
        const struct block *block = block_at(f, b);
        if (has_cold_call(f, b))
            continue;
        if (inst_at(f, block->last)->op == OP_RET)
            return false;
        for (uint32_t i = 0; i < block->succs.count; i++) {
            uint32_t succ = block->succs.at[i].block;
            if (!seen[succ])
                stack[depth++] = succ;
            seen[succ] = true;
        }
    }
    return true;
}

static bool is_safe_access(const struct func *f, const struct inst *access)
{
    struct location location =
        location_at(f, access->args[0], (int32_t)access->args[2], access_size(access->sub));
    return is_in_slot(f, location) && ph_is_readable(&(struct aliases){.f = f}, location);
}

/* Whether the function could be in a backtrace. */
static bool may_call_or_trap(const struct func *f)
{
    FOR_SAVED_INSTS (r, f) {
        const struct inst *inst = inst_at(f, r);
        if (inst->op == OP_LOAD || inst->op == OP_STORE) {
            if (!is_safe_access(f, inst))
                return true;
        } else if (inst->op == OP_HLT || op_is(inst->op, READS | WRITES) || may_trap(f, inst)) {
            return true;
        }
    }
    return false;
}

static bool has_parameter_in_frame(const struct func *f, uint32_t least_align)
{
    const struct passing *params = f->passings.at + f->signatures.at[0].first;
    for (uint32_t i = 0; i < f->signatures.at[0].num_params; i++)
        if (params[i].kind == PASS_AGGREGATE &&
            f->module->aggregates.at[params[i].aggregate].align >= least_align)
            return true;
    return false;
}

/* A collector scans from a slot of its own up to a slot of $main's. That takes in every other
 * slot, and every spill, only if the slots keep the order of the calls. */
static bool needs_own_frame(const struct summary *summary, bool has_slots, struct arena *scratch)
{
    const struct func *f = summary->body;
    if (is_promised(f->module, PROMISE_NO_COLLECTOR))
        return false;
    if (summary->makes_calls)
        return has_slots || has_parameter_in_frame(f, 0);
    return has_slots && ph_lets_slot_escape(f, scratch);
}

/* What costs nothing at run time still has to be copied. */
static bool is_mostly_free(const struct summary *summary)
{
    const struct func *f = summary->body;
    return (uint64_t)f->insts.count + f->pool.count >
           FREE_ALLOWED + FREE_PER_INST * (uint64_t)summary->size;
}

static const char *obstacle_in_signature(const struct func *f)
{
    if (f->returns_twice)
        return "it calls a routine that returns twice";
    if (f->signatures.at[0].num_named != NONE)
        return "it is variadic";
    return has_parameter_in_frame(f, 2 * MAX_SLOT_ALIGN) ? "a parameter is aligned to over 16 bytes"
                                                         : NULL;
}

static inline const char *obstacle_at(const struct inst *inst)
{
    if (inst->op == OP_ALLOC)
        return "it grows the stack";
    /* A guard's exit costs nothing only if the function ends there. */
    if (inst->op == OP_CALL && inst->flags & CALL_GUARD)
        return "it has a guard";
    if (inst->op == OP_UNWIND)
        return "it has a landing block";
    return inst->op == OP_IJMP ? "it jumps to the address of a block" : NULL;
}

const char *ph_inlining_obstacle(const struct func *f)
{
    FOR_SAVED_INSTS (r, f)
        if (obstacle_at(inst_at(f, r)))
            return obstacle_at(inst_at(f, r));
    return obstacle_in_signature(f);
}

static bool can_inline(const struct summary *summary, bool has_slots, struct arena *scratch)
{
    const struct func *f = summary->body;
    return !has_attribute(f->module, f->symbol, ATTRIBUTE_NEVER_INLINE) &&
           !obstacle_in_signature(f) && !is_mostly_free(summary) &&
           !needs_own_frame(summary, has_slots, scratch) &&
           !(keeps_backtraces(f->module) && may_call_or_trap(f));
}

/* A loop that reads may be waiting for another thread to write. It is the callers' accesses that
 * would move, so the function's own promise is not enough. */
static bool leaves_memory_alone(const struct func *f, unsigned effects)
{
    return is_promised(f->module, PROMISE_PLAIN_MEMORY) && !(effects & WRITES) &&
           !(effects & READS && may_loop(f));
}

void ph_summarise(struct summary *summary, const struct func *body, struct arena *scratch)
{
    unsigned effects = 0, callee_flags = 0;
    uint64_t frame_size = body->signatures.at[0].stack_size;
    bool returns = false, has_slots = false, has_own_frame = false;
    summary->body = body;
    if (summary->num_calls == 0 && (!summary->is_pointed_to || body->insts.count > MAX_UNCALLED))
        return;
    summary->is_leaf = true;
    FOR_SAVED_INSTS (r, body) {
        const struct inst *inst = inst_at(body, r);
        summary->size += !(op_notes[inst->op] & IS_FREE);
        if (op_is(inst->op, (READS | WRITES) & ~effects))
            effects |= outer_effects(body, inst);
        if (!(op_notes[inst->op] & IS_NOTABLE))
            continue;
        summary->size += extra_size(inst);
        if (inst->op == OP_CALL) {
            summary->makes_calls = true;
            summary->is_leaf &= (inst->sub & (CALL_COLD | CALL_SETS_ERRNO)) != 0;
            callee_flags |= inst->sub;
        } else if (inst->op == OP_RET) {
            returns = true;
        } else if (inst->op == OP_SLOT) {
            frame_size += inst->args[0] + bit(inst->sub) / 2;
            has_slots = true;
            has_own_frame |= (inst->args[1] & SLOT_EXPOSED) != 0;
        }
        has_own_frame |= obstacle_at(inst) != NULL;
    }
    summary->frame_size = (uint32_t)MIN(frame_size, UINT32_MAX);
    summary->can_inline = !has_own_frame && can_inline(summary, has_slots, scratch);
    if (summary->can_inline && summary->size <= MAX_DECIDED)
        summary->deciding_params = ph_deciding_params(body);
    summary->only_reads = !(effects & WRITES);
    summary->only_writes = !(effects & READS);
    /* What was stored before a trap may still be seen from outside. */
    if (!returns)
        summary->call_flags = CALL_NO_RETURN | CALL_COLD;
    else if (leaves_memory_alone(body, effects))
        summary->call_flags = CALL_NO_WRITES;
    if (callee_flags & CALL_COLD && is_cold(body, scratch))
        summary->call_flags |= CALL_COLD;
}

static bool same_passing(const struct module *module, struct passing a, struct passing b)
{
    if (a.kind != b.kind || a.type != b.type || a.home != b.home || a.where != b.where)
        return false;
    return a.kind != PASS_AGGREGATE ||
           module->aggregates.at[a.aggregate].size == module->aggregates.at[b.aggregate].size;
}

bool ph_call_fits(const struct func *f, ref call, const struct func *body)
{
    const struct signature *given = &f->signatures.at[inst_at(f, call)->signature];
    const struct signature *taken = body->signatures.at;
    uint32_t num_results = given->num_results - (has_landing(inst_at(f, call)) ? NUM_CAUGHT : 0);
    if (inst_at(f, call)->flags & CALL_GUARD || taken->num_named != NONE ||
        given->num_params != taken->num_params || num_results > taken->num_results)
        return false;
    for (uint32_t i = 0; i < given->num_params + num_results; i++)
        if (!same_passing(f->module, f->passings.at[given->first + i],
                          body->passings.at[taken->first + i]))
            return false;
    return true;
}
