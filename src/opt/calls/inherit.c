/* What stands between a call and its OP_UNWIND must run either way, so the inner calls do not land
 * in the landing block itself. They lead to that code, which then tests how it was reached:
 *
 *         call $outer()                   call $inner()
 *         ...                             unwind @rest, @outcome
 *         unwind @next, @landing      @rest
 *                                         jmp @outcome
 *                                     @outcome
 *                                         %returned =w phi @rest 1, 0
 *                                         ...
 *                                         jnz %returned, @next, @landing
 *
 * Jump threading removes the test. */
#include "opt/calls/inherit.h"

#include "ir/build.h"
#include "ir/dbgloc.h"
#include "ir/values.h"
#include "ir/weights.h"

/* A phi of a block that has one predecessor. */
static ref add_phi(struct func *f, block_index block, enum type type, ref input)
{
    ref phi = ph_phi_new(f, block, type);
    *phi_input(f, phi, 0) = input;
    return phi;
}

/* Returns the block that takes what follows the call's results. */
static block_index split_after(struct func *f, ref call, ref terminator)
{
    block_index head = inst_at(f, call)->block, rest = ph_block_split(f, ph_after_results(f, call));
    ph_inst_append(f, head, terminator);
    share_dbgloc(f, terminator, call);
    ph_edge_add(f, head, rest);
    return rest;
}

struct outcome ph_detach_landing(struct func *f, ref call)
{
    struct outcome outcome = {
        .block = split_after(f, call, ph_inst_new(f, (struct inst){.op = OP_JMP}))};
    struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    uint32_t num_results = signature->num_results -= NUM_CAUGHT;
    memcpy(outcome.passings, results_of(f, signature) + num_results, sizeof outcome.passings);
    inst_at(f, call)->sub &= ~CALL_LANDS;

    ref start = block_at(f, outcome.block)->first;
    for (unsigned i = 0; i < NUM_CAUGHT; i++)
        outcome.caught[i] =
            add_phi(f, outcome.block, type_of_caught(i), ph_undef(f, type_of_caught(i)));
    for (ref r = inst_at(f, call)->next, next; inst_at(f, r)->op == OP_RESULT; r = next) {
        struct inst result = *inst_at(f, r);
        next = result.next;
        ref phi = result.args[1] >= num_results
                      ? outcome.caught[result.args[1] - num_results]
                      : add_phi(f, outcome.block, result.type, build(builder_before(f, r), result));
        move_before(f, start, r);
        become_copy(f, r, phi);
    }
    return outcome;
}

static void add_landing(struct func *f, const struct outcome *outcome, ref call)
{
    ref caught[NUM_CAUGHT];
    block_index block = inst_at(f, call)->block;
    inst_at(f, call)->sub |= CALL_LANDS;
    ph_add_caught(f, call, outcome->passings, caught);
    split_after(f, call, ph_clone(f, block_at(f, outcome->block)->last));
    ph_edge_add(f, block, outcome->block);
    uint32_t pred = block_at(f, outcome->block)->preds.count - 1;
    FOR_PHIS (phi, f, outcome->block) {
        ref anything = ph_undef(f, inst_at(f, phi)->type);
        *phi_input(f, phi, pred) = anything;
    }
    for (unsigned i = 0; i < NUM_CAUGHT; i++)
        *phi_input(f, outcome->caught[i], pred) = caught[i];
}

static void test_outcome(struct func *f, block_index block)
{
    ref returned = ph_phi_new(f, block, TYPE_W);
    for (uint32_t pred = 0; pred < block_at(f, block)->preds.count; pred++) {
        ref input = ph_const(f, TYPE_W, pred == 0);
        *phi_input(f, returned, pred) = input;
    }
    float thrown = runs_on_edge(f, block, SUCC_LANDED), runs = block_at(f, block)->frequency;
    float chance = f->profiled && runs > 0 ? thrown / runs : 0;
    struct inst *branch = terminator_of(f, block);
    branch->op = OP_JNZ;
    branch->args[0] = returned;
    set_weight(branch, SUCC_RETURNED, MAX(1 - chance, CHANCE_OF_THROW));
    set_weight(branch, SUCC_LANDED, MAX(chance, CHANCE_OF_THROW));
}

/* From the last, so that a block is split only up to the split before. */
void ph_inherit_landing(struct func *f, const struct outcome *outcome, ref first)
{
    for (ref r = f->insts.count; r-- > first;)
        if (inst_at(f, r)->op == OP_CALL)
            add_landing(f, outcome, r);
    if (block_at(f, outcome->block)->preds.count == 1)
        ph_keep_only(f, (struct exit){outcome->block, SUCC_RETURNED});
    else
        test_outcome(f, outcome->block);
}
