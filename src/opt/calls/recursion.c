/* A function's demanded tail calls of itself become a loop.
 *
 * Ensures: none is left, unless the function may be overridden, grows its stack, calls a routine
 *          that returns twice, or has variables for a debugger.
 * Method:  what follows the parameters becomes the loop's header, with a phi for each of them.
 *
 *     @start  %n = param 0                 @start  %first = param 0
 *             ...                    =>    @head   %n = phi @start %first, @again %less
 *     @again  tail $f(%less)                       ...
 *                                          @again  jmp @head */
#include "graph/frequency.h"
#include "ir/build.h"
#include "ir/dbgloc.h"
#include "ir/edit.h"
#include "ir/promise.h"
#include "ir/values.h"
#include "ir/weights.h"
#include "opt/analysis/summary.h"
#include "opt/passes.h"

struct tail_calls {
    index_vec own; /* the calls of the function itself */
    bool has_others, has_alloc;
};

static bool calls_itself(const struct func *f, ref call)
{
    const struct inst *callee = inst_at(f, f->pool.at[inst_at(f, call)->first]);
    return callee->op == OP_SYMBOL && callee->symbol == f->symbol && callee->bits == 0 &&
           ph_call_fits(f, call, f);
}

static struct tail_calls find_tail_calls(const struct func *f, struct arena *scratch)
{
    struct tail_calls found = {0};
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            const struct inst *inst = inst_at(f, r);
            found.has_alloc |= inst->op == OP_ALLOC;
            if (inst->op != OP_CALL || !(inst->sub & CALL_MUST_TAIL))
                continue;
            if (calls_itself(f, r))
                VEC_PUSH(scratch, found.own, r);
            else
                found.has_others = true;
        }
    }
    return found;
}

/* Each parameter becomes a copy of a phi, whose first input is a new parameter in its place. */
static block_index make_header(struct func *f)
{
    ref start = first_after_params(f);
    while (inst_at(f, start)->op == OP_SLOT)
        start = inst_at(f, start)->next;
    block_index header = ph_block_split(f, start);
    build_terminator(f, 0, OP_JMP);
    ph_edge_add(f, 0, header);
    for (ref r = block_at(f, 0)->first, next; inst_at(f, r)->op == OP_PARAM; r = next) {
        next = inst_at(f, r)->next;
        ref param = ph_clone(f, r), phi = ph_phi_new(f, header, inst_at(f, r)->type);
        ph_inst_insert(f, r, param);
        *phi_input(f, phi, 0) = param;
        move_before(f, start, r);
        become_copy(f, r, phi);
    }
    return header;
}

static void jump_back(struct func *f, ref call, block_index header)
{
    block_index block = inst_at(f, call)->block;
    ref jump = ph_inst_new(f, (struct inst){.op = OP_JMP});
    share_dbgloc(f, jump, call);
    ph_edge_add(f, block, header);
    uint32_t arguments = inst_at(f, call)->first + 1, pred = block_at(f, header)->preds.count - 1;
    FOR_PHIS (phi, f, header) {
        uint32_t number = inst_at(f, *phi_input(f, phi, 0))->args[0];
        *phi_input(f, phi, pred) = f->pool.at[arguments + number];
    }
    while (inst_at(f, call)->op == OP_CALL)
        ph_inst_remove(f, block_at(f, block)->last);
    ph_inst_append(f, block, jump);
}

/* A profile counted each iteration as a call. */
static void recount(struct func *f, block_index header)
{
    float entered = 1;
    for (uint32_t pred = 1; pred < block_at(f, header)->preds.count; pred++)
        entered -= block_at(f, source_of(f, header, pred).block)->frequency;
    entered = MAX(entered, 1 / (float)f->calls);
    for (block_index block = 1; block < f->blocks.count; block++)
        block_at(f, block)->frequency =
            MIN(block_at(f, block)->frequency / entered, GREATEST_FREQUENCY);
    f->hot_frequency /= entered;
    f->calls = whole_runs((double)f->calls * entered);
}

unsigned ph_loop_tail_recursion(struct func *f, const struct pass_context *context)
{
    if (!f->has_tail_calls || f->returns_twice || f->debug || !binds_locally(f->module, f->symbol))
        return 0;
    struct tail_calls calls = find_tail_calls(f, context->scratch);
    if (calls.own.count == 0 || calls.has_alloc)
        return 0;
    block_index header = make_header(f);
    for (uint32_t i = 0; i < calls.own.count; i++)
        jump_back(f, calls.own.at[i], header);
    if (f->profiled)
        recount(f, header);
    f->has_tail_calls = calls.has_others;
    return CLEANUP_SIMPLIFY | CLEANUP_TIDY;
}
