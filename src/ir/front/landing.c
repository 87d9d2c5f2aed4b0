#include "ir/front/landing.h"

enum { MAX_CATCHES = 4096 };

static _Noreturn void refuse(const struct body *body, source_place place, const char *problem)
{
    ph_fail(body->scratch->fault, PHIAL_ERR_INPUT, place, "%s", problem);
}

ref ph_last_call(const struct body *body)
{
    const struct func *f = body->at.f;
    ref r = block_at(f, body->at.point.block)->last;
    while (inst_at(f, r)->op == OP_RESULT || inst_at(f, r)->op == OP_REFERENCE)
        r = inst_at(f, r)->prev;
    return inst_at(f, r)->op == OP_CALL && !(inst_at(f, r)->flags & CALL_GUARD) ? r : 0;
}

void ph_require_symbol(const struct body *body, ref operand, const char *role, source_place place)
{
    const struct inst *inst = inst_at(body->at.f, operand);
    if (!body->check_only && (inst->op != OP_SYMBOL || inst->bits || inst->sub & SYMBOL_THREAD))
        ph_fail(body->scratch->fault, PHIAL_ERR_INPUT, place,
                "%s must be a symbol, and not a thread-local one", role);
}

uint32_t ph_begin_unwind(struct body *body, ref personality, source_place place)
{
    struct func *f = body->at.f;
    ref call = ph_last_call(body);
    if (!call)
        refuse(body, place, "only a call can have a landing block, and this follows none");
    inst_at(f, call)->sub |= CALL_LANDS;
    f->has_landings = true;
    VEC_PUSH(f->arena, f->pool, personality);
    return f->pool.count - 1;
}

void ph_add_catch(struct body *body, uint32_t begun, ref type, source_place place)
{
    struct func *f = body->at.f;
    if (f->pool.count - begun > MAX_CATCHES)
        ph_fail(body->scratch->fault, PHIAL_ERR_INPUT, place,
                "a call catches more than the limit of %d types", MAX_CATCHES);
    if (inst_at(f, type)->op != OP_CONST || inst_at(f, type)->bits)
        ph_require_symbol(body, type, "a type other than 0", place);
    VEC_PUSH(f->arena, f->pool, type);
}

void ph_end_with_unwind(struct body *body, uint32_t begun, struct label_use next,
                        struct label_use landing, source_place place)
{
    if (next.label == landing.label)
        refuse(body, landing.place, "a call cannot both return to a block and land in it");
    add_successor(body, next);
    add_successor(body, landing);
    struct inst *unwind = end_block(body, OP_UNWIND, place);
    unwind->first = begun;
    unwind->count = body->at.f->pool.count - begun;
}

bool ph_may_miss_result(struct func *f, ref user, uint32_t i)
{
    struct inst *inst = inst_at(f, user);
    ref value = operands_of(f, inst)[i];
    if (!is_returned_value(f, value))
        return false;
    block_index home = inst_at(f, value)->block, reader = inst->block;
    if (inst->op == OP_PHI) {
        struct exit edge = source_of(f, reader, i);
        if (edge.block == home)
            return edge.succ == SUCC_LANDED;
        reader = edge.block;
    }
    block_index next = successor(f, home, SUCC_RETURNED);
    return block_at(f, next)->preds.count != 1 || !dominates(ph_func_flow(f), next, reader);
}
