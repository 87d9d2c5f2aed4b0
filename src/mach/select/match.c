/* Patterns that several targets fold. */
#include "mach/select/match.h"

const struct inst *ph_match_compare(const struct selector *s, ref r)
{
    const struct inst *compare = &s->insts[r];
    if (compare->op != OP_CMP)
        return NULL;
    /* From afar, it would keep two values alive in the place of one. */
    bool pays = compare->block == s->block || s->insts[compare->args[1]].op == OP_CONST ||
                (s->usage[r].count == 1 && is_in_same_loop(s, r));
    return pays ? compare : NULL;
}

enum { MAX_PEELED = 4 };

void ph_peel_offset(const struct selector *s, struct sum *sum, enum type type, unsigned bits)
{
    for (unsigned i = 0; i < MAX_PEELED; i++) {
        const struct inst *add = &s->insts[sum->base];
        int64_t n;
        /* The operand of a loop's step should die there. */
        if (add->op != OP_ADD || s->usage[sum->base].flags & USED_BY_PHI ||
            !match_const(s, add->args[1], type, &n) || !fits_signed(n, 32) ||
            !fits_signed(sum->offset + n, bits))
            return;
        if (!may_postpone(s, sum->base) && !is_frame_object(s, add->args[0]))
            return;
        sum->offset += n;
        sum->base = add->args[0];
    }
}

/* The count of a left shift by a constant that is in the mask `shifts`, or 0. */
static unsigned foldable_shift(const struct selector *s, ref r, unsigned shifts)
{
    const struct inst *inst = &s->insts[r];
    int64_t n;
    if ((inst->op != OP_SHL && inst->op != OP_MUL) || !may_postpone(s, r) ||
        !match_const(s, inst->args[1], inst->type, &n))
        return 0;
    if (inst->op == OP_MUL)
        n = is_power_of_two((uint64_t)n) ? lowest_bit((uint64_t)n) : 0;
    return n > 0 && n < 32 && shifts >> n & 1 ? (unsigned)n : 0;
}

bool ph_split_index(const struct selector *s, struct sum *sum, unsigned shifts)
{
    const struct inst *add = &s->insts[sum->base];
    const struct usage *usage = &s->usage[sum->base];
    if (add->op != OP_ADD || s->insts[add->args[1]].op == OP_CONST || !may_postpone(s, sum->base))
        return false;
    /* If the sum is made anyway, or far away, folding would only keep its operands alive. */
    bool is_made_anyway = usage->value || usage->flags & USED_BY_PHI ||
                          (usage->count > 1 && usage->flags & USED_AS_DATA);
    if (sum->base != s->root && (is_made_anyway || !is_in_same_loop(s, sum->base)))
        return false;

    sum->base = add->args[0];
    sum->index = add->args[1];
    sum->shift = foldable_shift(s, sum->index, shifts);
    if (!sum->shift) {
        sum->shift = foldable_shift(s, sum->base, shifts);
        unsigned op = s->insts[sum->index].op;
        if (sum->shift || op == OP_SLOT || op == OP_SYMBOL)
            SWAP(ref, sum->base, sum->index);
    }
    if (sum->shift)
        sum->index = s->insts[sum->index].args[0];
    return true;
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
