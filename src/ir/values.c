/* Resolving and counting uses, and removing dead code.
 *
 * Needs:   nothing; values may be forwarded.
 * Ensures: after a sweep, no operand is a copy, and an effect or a branch depends on every
 *          instruction.
 * Method:  mark from the effects. Most values are made in an earlier block than their users, so
 *          one walk backwards does nearly all of it, and a stack takes the rest. */
#include "ir/values.h"

#include "ir/debug/variables.h"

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

enum sweep_state { UNSEEN, NEEDED, DOUBTFUL };

struct sweeper {
    struct func *f;
    uint8_t *states;
    ref *revived; /* were doubtful, and are needed after all */
    uint32_t num_revived;
};

static inline void need_value(struct sweeper *s, ref r)
{
    if (UNLIKELY(s->states[r] == DOUBTFUL))
        s->revived[s->num_revived++] = r;
    s->states[r] = NEEDED;
}

static ALWAYS_INLINE void need_operands(struct sweeper *s, struct inst *inst)
{
    const struct func *f = s->f;
    struct operand_pair pair = first_operands(inst);
    if (LIKELY(are_all_resolved(f, pair))) {
        need_value(s, pair.a);
        need_value(s, pair.b);
        return;
    }
    FOR_OPERANDS (operand, f, inst)
        need_value(s, *operand = resolve(f, *operand));
}

static NEVER_INLINE void warn_views(const struct sweeper *s, struct arena *scratch)
{
    bool *is_dying = NEW(scratch, bool, s->f->insts.count);
    for (ref r = 0; r < s->f->insts.count; r++)
        is_dying[r] = s->states[r] == DOUBTFUL;
    ph_settle_views(s->f, is_dying, scratch);
}

void ph_sweep(struct func *f, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    uint32_t count = f->insts.count, num_doubtful = 0;
    struct inst *insts = f->insts.at;
    struct sweeper s = {f, NEW_ZEROED(scratch, uint8_t, count), NEW(scratch, ref, count), 0};
    ref *doubtful = NEW(scratch, ref, count);

    for (block_index block = f->blocks.count; block-- > 0;) {
        for (ref r = block_at(f, block)->last; r; r = insts[r].prev) {
            if (s.states[r] | (ph_ops[insts[r].op].properties & (EFFECT | ENDS))) {
                need_operands(&s, &insts[r]);
            } else {
                s.states[r] = DOUBTFUL;
                doubtful[num_doubtful++] = r;
            }
        }
    }
    while (s.num_revived)
        need_operands(&s, &insts[s.revived[--s.num_revived]]);
    if (UNLIKELY(f->debug))
        warn_views(&s, scratch);
    for (uint32_t i = 0; i < num_doubtful; i++)
        if (s.states[doubtful[i]] == DOUBTFUL)
            ph_inst_remove(f, doubtful[i]);
    ph_arena_release(scratch, mark);
}

uint32_t *ph_count_uses(const struct func *f, struct arena *arena)
{
    uint32_t *uses = NEW_ZEROED(arena, uint32_t, f->insts.count);
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            struct operand_pair pair = first_operands(inst_at(f, r));
            uses[pair.a]++;
            uses[pair.b]++;
            if (!pair.is_all)
                FOR_OPERANDS (operand, f, inst_at(f, r))
                    uses[*operand]++;
        }
    }
    uses[0] = 0;
    return uses;
}
