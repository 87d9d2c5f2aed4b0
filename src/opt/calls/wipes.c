#include "opt/calls/wipes.h"

#include "ir/library.h"
#include "opt/analysis/summary.h"
#include "opt/scalar/slices.h"

static bool is_wipe(struct func *f, const struct pass_context *context, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_STORE) {
        const struct inst *value = inst_at(f, inst->args[1]);
        struct vector_bytes bytes = {0}, zeros = {0};
        if (UNLIKELY(is_vector(value->type)))
            return ph_vector_constant(f, inst->args[1], &bytes) &&
                   memcmp(bytes.at, zeros.at, sizeof zeros.at) == 0;
        return value->op == OP_CONST && value->bits == 0;
    }
    if (inst->op != OP_CALL || inst_at(f, inst->next)->op == OP_RESULT)
        return false;
    const struct summary *callee = known_callee(context->calls, f, r);
    return callee ? callee->only_writes : library_callee(f, r) == SYMBOL_MEMSET;
}

void ph_expose_wiped_slots(struct func *f, const struct pass_context *context)
{
    ref *last_use = NEW_ZEROED(context->scratch, ref, f->insts.count);
    for (block_index block = 0; block < f->blocks.count; block++)
        FOR_INSTS (r, f, block)
            FOR_OPERANDS (operand, f, inst_at(f, r))
                last_use[slot_under(f, *operand)] = r;
    FOR_INSTS (r, f, 0)
        if (inst_at(f, r)->op == OP_SLOT && is_wipe(f, context, last_use[r]))
            inst_at(f, r)->args[1] |= SLOT_EXPOSED;
}
