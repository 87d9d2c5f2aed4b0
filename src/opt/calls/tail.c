/* Tail calls: a call whose results are returned at once gives up the frame first.
 *
 * Ensures: a call marked CALL_TAIL is followed by its results and a return of them. Its arguments
 *          take no more of the stack than the function's do, and nothing outside the function can
 *          yet know an address in the frame. It is no safepoint, whose callee may look for its
 *          map.
 * Method:  look before each return, and before each jump to a block that only returns. */
#include "ir/edit.h"
#include "ir/promise.h"
#include "opt/analysis/alias.h"
#include "opt/passes.h"

/* The call that ends a block but for its results and terminator, or 0. */
static ref final_call(const struct func *f, block_index block)
{
    ref r = terminator_of(f, block)->prev;
    while (inst_at(f, r)->op == OP_RESULT)
        r = inst_at(f, r)->prev;
    return inst_at(f, r)->op == OP_CALL ? r : 0;
}

static const struct passing *result_passing(const struct func *f, signature_index signature,
                                            uint32_t i)
{
    const struct signature *s = &f->signatures.at[signature];
    return &results_of(f, s)[i];
}

/* What the return in `exit_block` returns as its result `i` when control comes from `block`. */
static ref returned_from(const struct func *f, block_index block, block_index exit_block,
                         uint32_t i)
{
    ref value = f->pool.at[terminator_of(f, exit_block)->first + i];
    if (block == exit_block || inst_at(f, value)->block != exit_block)
        return value;
    return *phi_input(f, value, target_of(f, (struct exit){block, 0}).index);
}

static bool returns_results_of(const struct func *f, ref call, block_index exit_block)
{
    const struct inst *inst = inst_at(f, call);
    for (uint32_t i = 0; i < terminator_of(f, exit_block)->count; i++) {
        const struct inst *value = inst_at(f, returned_from(f, inst->block, exit_block, i));
        if (value->op != OP_RESULT || value->args[0] != call)
            return false;
        const struct passing *ours = result_passing(f, 0, i);
        const struct passing *theirs = result_passing(f, inst->signature, value->args[1]);
        if (ours->home != theirs->home || ours->where != theirs->where ||
            ours->type != theirs->type)
            return false;
    }
    return true;
}

/* The block whose return follows a call in tail position at the end of `block`, or NONE. */
static block_index find_return(const struct func *f, block_index block)
{
    unsigned op = terminator_of(f, block)->op;
    if (op != OP_JMP && op != OP_RET)
        return NONE;
    block_index exit_block = op == OP_JMP ? successor(f, block, 0) : block;
    if (op == OP_JMP && (terminator_of(f, exit_block)->op != OP_RET || body_size(f, exit_block, 0)))
        return NONE;
    ref call = final_call(f, block);
    if (!call || (inst_at(f, call)->sub & CALL_NO_RETURN) || is_safepoint(inst_at(f, call)) ||
        f->signatures.at[inst_at(f, call)->signature].stack_size > f->signatures.at[0].stack_size)
        return NONE;
    return returns_results_of(f, call, exit_block) ? exit_block : NONE;
}

static bool names_escaping_slot(const struct aliases *aliases, struct func *f, block_index block)
{
    FOR_INSTS (r, f, block)
        FOR_OPERANDS (operand, f, inst_at(f, r))
            if (inst_at(f, *operand)->op == OP_SLOT && aliases->escapes[*operand])
                return true;
    return false;
}

/* Whether an address in the frame may be known outside the function from its start. */
static bool is_exposed_on_entry(const struct func *f)
{
    /* A parameter in memory gives away where the return address is. */
    for (uint32_t i = 0; i < f->signatures.at[0].num_params; i++)
        if (f->passings.at[f->signatures.at[0].first + i].kind == PASS_AGGREGATE)
            return true;
    for (const struct inst *inst = f->insts.at, *end = inst + f->insts.count; inst != end; inst++)
        if (inst->op == OP_ALLOC || (inst->op == OP_SLOT && inst->args[1] & SLOT_EXPOSED))
            return true;
    return false;
}

/* By block: whether one may be known by its end. That takes a path through a use of such a slot. */
static const bool *find_exposed(struct func *f, const struct pass_context *context)
{
    bool *exposed = NEW_ZEROED(context->scratch, bool, f->blocks.count);
    struct aliases aliases = ph_find_aliases(f, context);
    index_vec pending = {0};
    if (is_exposed_on_entry(f))
        VEC_PUSH(context->scratch, pending, 0);
    for (block_index block = 0; aliases.escapes && block < f->blocks.count; block++)
        if (names_escaping_slot(&aliases, f, block))
            VEC_PUSH(context->scratch, pending, block);
    while (pending.count) {
        block_index block = VEC_POP(pending);
        for (uint32_t succ = 0; !exposed[block] && succ < block_at(f, block)->succs.count; succ++)
            VEC_PUSH(context->scratch, pending, successor(f, block, succ));
        exposed[block] = true;
    }
    return exposed;
}

/* Replaces a block's jump with a copy of the return that it leads to. */
static void copy_return(struct func *f, block_index block, block_index exit_block)
{
    ref copy = ph_clone(f, block_at(f, exit_block)->last);
    for (uint32_t i = 0; i < inst_at(f, copy)->count; i++)
        f->pool.at[inst_at(f, copy)->first + i] = returned_from(f, block, exit_block, i);
    ph_edge_remove(f, block, 0);
    ph_inst_remove(f, block_at(f, block)->last);
    ph_inst_append(f, block, copy);
    if (UNLIKELY(f->debug))
        ph_narrow_view(f, copy, 0);
    float *frequency = &block_at(f, exit_block)->frequency;
    *frequency = MAX(*frequency - block_at(f, block)->frequency, *frequency / 16);
}

unsigned ph_mark_tail_calls(struct func *f, const struct pass_context *context)
{
    const bool *exposed = NULL;
    bool copied = false;
    if (!may_call(f) || f->returns_twice || keeps_frame_records(f->module))
        return 0;
    for (block_index block = 0; block < f->blocks.count; block++) {
        block_index exit_block = find_return(f, block);
        if (exit_block == NONE)
            continue;
        exposed = exposed ? exposed : find_exposed(f, context);
        if (exposed[block])
            continue;
        if (exit_block != block) {
            copy_return(f, block, exit_block);
            copied = true;
        }
        inst_at(f, final_call(f, block))->sub |= CALL_TAIL;
    }
    if (copied)
        ph_remove_unreachable(f);
    return 0;
}
