/* Words whose registers already hold their extension to a long.
 *
 * Method: the target answers for each instruction. All phis are first taken to be extended, and
 *         those with an input that is not are struck out, and then those that they feed. */
#include "mach/select/extension.h"

/* Sweeps need no lists of uses, and this many settle most functions. */
enum { USUAL_SWEEPS = 4 };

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

static bool is_extended_so_far(const struct selector *s, ref r)
{
    const struct inst *inst = &s->insts[r];
    if (inst->op == OP_PHI)
        return inst->type == TYPE_W && !(s->usage[r].flags & NOT_EXTENDED);
    return s->isa->is_extended(s->f, inst);
}

/* Strikes out each phi that has an input not known to be extended. Returns whether any was. */
static bool strike_phis(struct selector *s)
{
    bool changed = false;
    for (uint32_t i = 0; i < s->word_phis.count; i++) {
        ref phi = s->word_phis.at[i];
        if (s->usage[phi].flags & NOT_EXTENDED)
            continue;
        bool extended = true;
        FOR_OPERANDS (input, s->f, inst_at(s->f, phi))
            extended = extended && is_extended_so_far(s, *input);
        if (!extended) {
            s->usage[phi].flags |= NOT_EXTENDED;
            changed = true;
        }
    }
    return changed;
}

struct phi_use {
    ref user;
    uint32_t next; /* use of the same phi, or NONE */
};

/* Finishes what sweeps would take long over: each phi that is struck out strikes its users. */
static void strike_users(struct selector *s)
{
    struct arena_mark mark = arena_mark(s->arena);
    uint32_t *first_use = NEW_NONE(s->arena, uint32_t, s->f->insts.count);
    VEC(struct phi_use) uses = {0};
    index_vec struck = {0};
    for (uint32_t i = 0; i < s->word_phis.count; i++) {
        ref phi = s->word_phis.at[i];
        if (s->usage[phi].flags & NOT_EXTENDED) {
            VEC_PUSH(s->arena, struck, phi);
            continue;
        }
        FOR_OPERANDS (input, s->f, inst_at(s->f, phi)) {
            VEC_PUSH(s->arena, uses, (struct phi_use){phi, first_use[*input]});
            first_use[*input] = uses.count - 1;
        }
    }
    while (uses.count && struck.count) {
        for (uint32_t use = first_use[VEC_POP(struck)]; use != NONE; use = uses.at[use].next) {
            ref user = uses.at[use].user;
            if (!(s->usage[user].flags & NOT_EXTENDED))
                VEC_PUSH(s->arena, struck, user);
            s->usage[user].flags |= NOT_EXTENDED;
        }
    }
    ph_arena_release(s->arena, mark);
}

static void classify_phis(struct selector *s)
{
    s->phis_classified = true;
    for (unsigned sweep = 0; sweep < USUAL_SWEEPS; sweep++)
        if (!strike_phis(s))
            return;
    strike_users(s);
}

bool ph_is_extended(struct selector *s, ref r)
{
    if (s->insts[r].op == OP_PHI && !s->phis_classified)
        classify_phis(s);
    return is_extended_so_far(s, r);
}
