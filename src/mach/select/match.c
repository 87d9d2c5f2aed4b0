/* Patterns and facts that the selection of several targets needs. */
#include "mach/select/match.h"

bool ph_is_zero_extended(const struct func *f, const struct inst *inst)
{
    switch (inst->op) {
    case OP_CONST:
        return inst->type == TYPE_W || inst->bits <= UINT32_MAX;
    case OP_CMP:
        return true;
    case OP_LOAD:
    case OP_EXT:
        return inst->type == TYPE_W || is_unsigned(inst->sub);
    case OP_AND:
    case OP_SHR: {
        const struct inst *right = inst_at(f, inst->args[1]);
        bool clears = inst->op == OP_AND ? right->bits <= UINT32_MAX : right->bits & 32;
        return inst->type == TYPE_W || (right->op == OP_CONST && clears);
    }
    case OP_COPY:
    case OP_FTOUI:
        return false;
    default:
        return inst->type == TYPE_W && op_is(inst->op, PURE);
    }
}

ref ph_strip_count(const struct selector *s, ref count, int64_t bits)
{
    const struct inst *inst = &s->insts[count];
    int64_t n;
    bool keeps = inst->op == OP_EXT ||
                 (inst->op == OP_AND && match_const(s, inst->args[1], TYPE_W, &n) && !(~n & bits));
    return keeps && match_sole(s, count, inst->op) && !match_load(s, inst->args[0]) ? inst->args[0]
                                                                                    : count;
}

ref ph_find_step(const struct selector *s, ref r)
{
    const struct inst *insts = s->insts;
    if (!(s->usage[r].flags & STEPS) || !op_is(insts[s->root].op, ENDS))
        return 0;
    for (ref step = insts[s->root].prev;
         insts[step].op == OP_ADD && insts[insts[step].args[0]].op == OP_PHI &&
         insts[insts[step].args[1]].op == OP_CONST;
         step = insts[step].prev)
        if (insts[step].args[0] == r)
            return s->usage[step].value ? step : 0;
    return 0;
}
