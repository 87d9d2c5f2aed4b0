/* Resolving and counting uses, and removing dead code.
 *
 * Needs:   nothing; values may be forwarded.
 * Ensures: after a sweep, no operand is a copy, and an effect or a branch depends on every
 *          instruction.
 * Method:  mark from the effects. Most operands come earlier in the array than their users, so
 *          one scan backwards does nearly all of it, and a stack takes the rest. */
#include "opt/values.h"

#include "opt/passes.h"

ref ph_follow_copies(const struct func *f, ref r)
{
    ref root = r;
    while (inst_at(f, root)->op == OP_COPY)
        root = inst_at(f, root)->args[0];
    while (r != root) {
        struct inst *copy = inst_at(f, r);
        r = copy->args[0];
        copy->args[0] = root;
    }
    return root;
}

void ph_resolve_all(struct func *f)
{
    for (struct inst *inst = f->insts.at, *end = inst + f->insts.count; inst != end; inst++)
        if (inst->block != NONE)
            resolve_operands(f, inst);
}

void ph_sweep(struct func *f, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    uint32_t count = f->insts.count, depth = 0, num_doubtful = 0;
    struct inst *insts = f->insts.at;
    bool *needed = NEW_ZEROED(scratch, bool, count);
    ref *stack = NEW(scratch, ref, count), *doubtful = NEW(scratch, ref, count);

    for (ref scan = count - 1; scan > 0; scan--) {
        if (insts[scan].block == NONE)
            continue;
        if (!needed[scan] && !op_is(insts[scan].op, EFFECT | ENDS)) {
            doubtful[num_doubtful++] = scan;
            continue;
        }
        needed[scan] = true;
        for (ref r = scan;; r = stack[--depth]) {
            FOR_OPERANDS (operand, f, &insts[r]) {
                ref used = *operand;
                if (UNLIKELY(insts[used].op == OP_COPY))
                    used = *operand = ph_follow_copies(f, used);
                if (used > scan && !needed[used] && insts[used].block != NONE)
                    stack[depth++] = used;
                needed[used] = true;
            }
            if (depth == 0)
                break;
        }
    }
    for (uint32_t i = 0; i < num_doubtful; i++)
        if (!needed[doubtful[i]])
            ph_inst_remove(f, doubtful[i]);
    ph_arena_release(scratch, mark);
}

unsigned ph_remove_dead_code(struct func *f, const struct pass_context *context)
{
    ph_sweep(f, context->scratch);
    return 0;
}

uint32_t *ph_count_uses(const struct func *f, struct arena *arena)
{
    uint32_t *uses = NEW_ZEROED(arena, uint32_t, f->insts.count);
    for (struct inst *inst = f->insts.at, *end = inst + f->insts.count; inst != end; inst++)
        if (inst->block != NONE)
            FOR_OPERANDS (operand, f, inst)
                uses[*operand]++;
    return uses;
}
