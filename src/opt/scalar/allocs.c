/* Ensures: an allocation of a small constant size is a copy of a slot's address, unless the
 *          program could tell: it may run twice, and an earlier address may still be held.
 * Method:  outside loops, it runs at most once. In one, an address that is only used to reach
 *          memory, and passes through no phi, is forgotten when the next is made. */
#include "opt/scalar/allocs.h"

#include "ir/build.h"
#include "opt/analysis/alias.h"

/* A slot takes its room even on paths that would not have, and a deep recursion may count on those.
 * So those larger than a scalar have a budget for each function. */
enum { SCALAR_SIZE = 8, BUDGET = 512 };

static void give_slot(struct func *f, ref alloc, uint32_t size)
{
    ref first = block_at(f, 0)->first;
    while (inst_at(f, first)->op == OP_PARAM)
        first = inst_at(f, first)->next;
    struct inst model = {
        .op = OP_SLOT, .type = TYPE_L, .sub = (uint8_t)inst_at(f, alloc)->args[1], .args = {size}};
    ref slot = build(builder_before(f, first), model);
    struct inst *copy = inst_at(f, alloc);
    copy->op = OP_COPY;
    copy->args[0] = slot;
    copy->args[1] = 0;
}

void ph_give_allocs_slots(struct func *f, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    const struct flow *flow = ph_func_flow(f);
    const bool *leaks = ph_find_leaks(f, ph_private_uses, scratch);
    uint64_t budget = BUDGET;
    for (uint32_t rank = 1; rank < flow->num_reached; rank++) {
        block_index block = flow->order[rank];
        FOR_INSTS (r, f, block) {
            const struct inst *inst = inst_at(f, r);
            if (inst->op != OP_ALLOC || !inst->args[1] || (flow->loop_of[block] && leaks[r]))
                continue;
            uint64_t size = inst_at(f, inst->args[0])->bits, cost = size > SCALAR_SIZE ? size : 0;
            if (cost > budget)
                continue;
            budget -= cost;
            give_slot(f, r, (uint32_t)size);
        }
    }
    ph_arena_release(scratch, mark);
}
