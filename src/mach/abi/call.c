/* The caller's side: a call's arguments and its result. */
#include "mach/abi/lowering.h"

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

void ph_lower_call(struct lowering *l, ref call)
{
    struct func *f = l->f;
    struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    if (ph_settle_in_place(l, signature))
        return;
    struct arena_mark mark = arena_mark(l->scratch);
    struct placed_signature places = ph_lower_params(l, signature);
    ph_lower_results(l, signature, &places);

    uint32_t old_first = inst_at(f, call)->first;
    uint32_t first = ph_pool_new(f, 1 + signature->num_params);
    ref *operand = f->pool.at + first, hidden = 0;
    *operand++ = f->pool.at[old_first];
    struct builder at = builder_before(f, call);
    if (places.result.kind == BY_REFERENCE) {
        struct passing passing = old_passing(f, &places, places.old.num_params);
        *operand++ = hidden = ph_build_aggregate_slot(l, aggregate_of(f, passing), &places.result);
    }
    for (uint32_t i = 0; i < places.old.num_params; i++) {
        ref argument = f->pool.at[old_first + 1 + i];
        ph_send_value(l, at, argument, old_passing(f, &places, i), &places.params[i], operand);
        operand += places.params[i].num_parts;
    }
    inst_at(f, call)->first = first;
    inst_at(f, call)->count = 1 + signature->num_params;
    receive_result(l, call, &places, hidden);
    ph_arena_release(l->scratch, mark);
}
