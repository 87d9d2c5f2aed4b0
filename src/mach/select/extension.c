/* Words whose registers already hold their extension to a long.
 *
 * Method: the target answers for each instruction. All phis are first taken to be extended, and
 *         those with an input that is not are struck out, in rounds. After a few, all are. */
#include "mach/select/extension.h"

enum { MAX_EXTENSION_ROUNDS = 4 };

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

/* Marks the phis that have an input not known to be extended. Returns whether there
 * were new ones. */
static bool mark_phis(struct selector *s, bool mark_all)
{
    bool changed = false;
    for (uint32_t i = 0; i < s->word_phis.count; i++) {
        ref phi = s->word_phis.at[i];
        if (s->usage[phi].flags & NOT_EXTENDED)
            continue;
        bool extended = !mark_all;
        FOR_OPERANDS (input, s->f, inst_at(s->f, phi))
            extended = extended && is_extended_so_far(s, *input);
        if (!extended) {
            s->usage[phi].flags |= NOT_EXTENDED;
            changed = true;
        }
    }
    return changed;
}

bool ph_is_extended(struct selector *s, ref r)
{
    if (s->insts[r].op == OP_PHI && !s->phis_classified) {
        s->phis_classified = true;
        unsigned round = 0;
        while (mark_phis(s, round >= MAX_EXTENSION_ROUNDS))
            round++;
    }
    return is_extended_so_far(s, r);
}
