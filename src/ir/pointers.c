#include "ir/pointers.h"

enum { MAX_STEPS = 32 };

bool ph_may_call_between(const struct func *f, ref r, ref user)
{
    const struct inst *inst = inst_at(f, user);
    for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
        ref before = inst->prev;
        if (!before) {
            const struct block *block = block_at(f, inst->block);
            if (block->preds.count != 1)
                return true;
            before = block_at(f, block->preds.at[0].block)->last;
        }
        inst = inst_at(f, before);
        if (before == r || inst->op == OP_CALL)
            return before != r;
    }
    return true;
}
