/* The caller's side: a call's arguments and its result. */
#include "mach/abi/lowering.h"
#include "mach/abi/tail.h"

static void receive_result(struct lowering *l, ref call, const struct placed_signature *places,
                           ref hidden)
{
    struct func *f = l->f;
    ref old = inst_at(f, call)->next;
    if (inst_at(f, old)->op != OP_RESULT)
        return;
    ph_inst_unlink(f, old);
    struct builder at = builder_before(f, inst_at(f, call)->next);
    ref parts[MAX_PARTS] = {hidden};
    for (uint32_t i = 0; !hidden && i < places->result.num_parts; i++) {
        struct inst result = {.op = OP_RESULT, .args = {call, i}};
        result.type = places->result.parts[i].type;
        parts[i] = build(at, result);
    }
    struct passing passing = old_passing(f, places, places->old.num_params);
    ph_take_over(at, old, ph_receive_value(l, at, parts, passing, &places->result));
}

/* A tail call has the function's own results, so they are returned in the parts in which they come.
 */
static void forward_results(struct func *f, ref call)
{
    while (inst_at(f, inst_at(f, call)->next)->op == OP_RESULT)
        ph_inst_remove(f, inst_at(f, call)->next);
    ref ret = block_at(f, inst_at(f, call)->block)->last;
    const struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    struct builder at = builder_before(f, inst_at(f, call)->next);
    uint32_t first = ph_pool_new(f, signature->num_results);
    for (uint32_t i = 0; i < signature->num_results; i++) {
        uint8_t type = results_of(f, signature)[i].type;
        f->pool.at[first + i] =
            build(at, (struct inst){.op = OP_RESULT, .type = type, .args = {call, i}});
    }
    inst_at(f, ret)->first = first;
    inst_at(f, ret)->count = signature->num_results;
}

/* Where a call is to put the results that come back in memory. */
static ref room_for_results(const struct lowering *l, bool is_tail,
                            const struct placed_signature *places)
{
    if (is_tail)
        return l->hidden;
    if (places->results.count)
        return ph_build_aligned_slot(l, places->results.size_in_memory, POINTER_SIZE);
    struct passing passing = old_passing(l->f, places, places->old.num_params);
    return ph_build_aggregate_slot(l, aggregate_of(l->f, passing), &places->result);
}

static void rewrite_call(struct lowering *l, ref call, struct signature *signature)
{
    struct func *f = l->f;
    bool is_tail = inst_at(f, call)->sub & CALL_MUST_TAIL;
    struct arena_mark mark = arena_mark(l->scratch);
    struct placed_signature places = ph_lower_params(l, signature);
    ph_lower_results(l, signature, &places);

    uint32_t old_first = inst_at(f, call)->first;
    uint32_t first = ph_pool_new(f, 1 + signature->num_params);
    ref *operand = f->pool.at + first, hidden = 0;
    *operand++ = f->pool.at[old_first];
    struct builder at = builder_before(f, call);
    if (places.result.kind == BY_REFERENCE)
        *operand++ = hidden = room_for_results(l, is_tail, &places);
    for (uint32_t i = 0; i < places.old.num_params; i++) {
        ref argument = f->pool.at[old_first + 1 + i];
        if (is_tail && places.params[i].kind != IN_PARTS)
            ph_refuse_aggregate_in_tail_call(f, call, old_passing(f, &places, i));
        ph_send_value(l, at, argument, old_passing(f, &places, i), &places.params[i], operand);
        operand += places.params[i].num_parts;
    }
    inst_at(f, call)->first = first;
    inst_at(f, call)->count = 1 + signature->num_params;
    if (is_tail)
        forward_results(f, call);
    else if (places.results.count)
        ph_receive_results(l, call, &places.results, hidden);
    else
        receive_result(l, call, &places, hidden);
    ph_arena_release(l->scratch, mark);
}

void ph_lower_call(struct lowering *l, ref call)
{
    struct func *f = l->f;
    struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    if (!ph_settle_in_place(l, signature))
        rewrite_call(l, call, signature);
    if (UNLIKELY(inst_at(f, call)->sub & CALL_MUST_TAIL))
        ph_check_tail_call(f, call);
}
