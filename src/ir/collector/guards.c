/* Giving each guard its branch and its exit.
 *
 *     guard %ok, 7, $handler(w %n, r %object)         jnz %ok, @pass, @fail
 *     ...                                         @fail
 *                                                     %handle =l root %object
 *                                                     %x =l call $handler(w 7, w %n, l %handle)
 *                                                     ret %x
 *                                                 @pass
 *                                                     ...
 *
 * The values are operands like any others, so every pass keeps them right. Only the ABI and
 * selection know that they are not passed, but left where they are. */
#include "ir/build.h"
#include "ir/collector/collector.h"
#include "ir/dbgloc.h"
#include "ir/weights.h"

/* How many times a guard is taken to pass for each time that it fails. */
#define PASSES_PER_FAILURE 100000.0f

/* The handler is not told the condition, and returns what the function does. */
static void restate_call(struct func *f, ref call, source_place place)
{
    struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    uint32_t old = signature->first, arguments = inst_at(f, call)->first + 1;
    signature->first = f->passings.count;
    signature->num_params--;
    signature->num_results = f->signatures.at[0].num_results;
    inst_at(f, call)->count--;
    inst_at(f, call)->sub |= CALL_COLD;
    inst_at(f, call)->flags |= CALL_SAFEPOINT;
    for (uint32_t i = 0; i < signature->num_params; i++) {
        struct passing passing = f->passings.at[old + i];
        if (passing.kind == PASS_REPORTED_ROOT) {
            passing.kind = PASS_REPORTED;
            ref handle =
                build_root(placed(builder_before(f, call), place), f->pool.at[arguments + i]);
            f->pool.at[arguments + i] = handle;
        }
        VEC_PUSH(f->arena, f->passings, passing);
    }
    for (uint32_t i = 0; i < signature->num_results; i++) {
        struct passing result = results_of(f, f->signatures.at)[i];
        VEC_PUSH(f->arena, f->passings, result);
    }
}

static void return_results(struct func *f, ref call, source_place place)
{
    struct builder at = placed(builder_at_end(f, inst_at(f, call)->block), place);
    uint32_t count = f->signatures.at[0].num_results, first = ph_pool_new(f, count);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t type = results_of(f, f->signatures.at)[i].type;
        ref result = build(at, (struct inst){.op = OP_RESULT, .type = type, .args = {call, i}});
        f->pool.at[first + i] = result;
    }
    share_dbgloc(f, build(at, (struct inst){.op = OP_RET, .args = {first, count}}), call);
}

static void expand_guard(struct func *f, ref call)
{
    struct inst guard = *inst_at(f, call);
    ref rest = guard.next;
    while (inst_at(f, rest)->op == OP_SLOT) /* which stays in the entry block */
        rest = inst_at(f, rest)->next;
    block_index pass = ph_block_split(f, rest), fail = ph_block_new(f);
    ph_inst_unlink(f, call);
    ph_inst_append(f, fail, call);
    restate_call(f, call, guard.place);
    return_results(f, call, guard.place);

    struct inst branch = {.op = OP_JNZ, .args = {f->pool.at[guard.first + guard.count - 1]}};
    set_weight(&branch, 0, PASSES_PER_FAILURE);
    set_weight(&branch, 1, 1);
    share_dbgloc(f, build(placed(builder_at_end(f, guard.block), guard.place), branch), call);
    ph_edge_add(f, guard.block, pass);
    ph_edge_add(f, guard.block, fail);
}

/* From the last, so that a block is split only up to the split before. */
void ph_expand_guards(struct func *f)
{
    for (block_index b = f->blocks.count; b-- > 0;) {
        for (ref r = block_at(f, b)->last; r; r = inst_at(f, r)->prev) {
            if (inst_at(f, r)->op == OP_CALL && inst_at(f, r)->flags & CALL_GUARD) {
                expand_guard(f, r);
                r = block_at(f, b)->last;
            }
        }
    }
}
