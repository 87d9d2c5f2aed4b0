/* Putting every reference in a slot, where its reads and writes are plain to see.
 *
 * Ensures: there is no OP_REFERENCE and no SLOT_REFERENCE. A slot that holds a reference is first
 *          set to null, and is used only to load and store all of it.
 * Method:  a value that is a reference is stored where it is made, and loaded before each use. */
#include "ir/build.h"
#include "ir/collector/collector.h"
#include "ir/debug/variables.h"
#include "ir/values.h"

static bool holds_reference(const struct inst *inst)
{
    return inst->op == OP_SLOT && inst->args[1] & SLOT_REFERENCE;
}

static void check_slot_uses(const struct func *f, struct inst *user)
{
    bool moves_all = (user->op == OP_LOAD || user->op == OP_STORE) && user->sub == ACCESS_L;
    FOR_OPERANDS (operand, f, user)
        if (holds_reference(inst_at(f, *operand)) && !(moves_all && operand == user->args))
            ph_fail(f->arena->fault, PHIAL_ERR_INPUT, user->place,
                    "a slot that holds a reference can only be the address of a loadl or a storel");
}

/* `slot_of` is by instruction. */
static void load_operands(struct func *f, ref user, const ref *slot_of)
{
    for (uint32_t i = 0; i < count_operands(inst_at(f, user)); i++) {
        struct inst *inst = inst_at(f, user);
        ref slot = slot_of[operands_of(f, inst)[i]], before = user;
        if (!slot)
            continue;
        if (inst->op == OP_PHI)
            before = block_at(f, block_at(f, inst->block)->preds.at[i].block)->last;
        ref load = build_load(placed(builder_before(f, before), inst->place), TYPE_L, slot, 0);
        operands_of(f, inst_at(f, user))[i] = load;
    }
}

static void demote_values(struct func *f, struct arena *scratch)
{
    ref count = f->insts.count, start = first_after_params(f);
    ref *slot_of = NEW_ZEROED(scratch, ref, count);
    for (ref r = 1; r < count; r++) {
        if (inst_at(f, r)->op != OP_REFERENCE)
            continue;
        struct builder at = placed(builder_before(f, start), inst_at(f, r)->place);
        slot_of[r] = build_slot(at, 8, 3);
        inst_at(f, slot_of[r])->args[1] = SLOT_REFERENCE;
        inst_at(f, r)->op = OP_COPY;
        at.point.before = inst_at(f, r)->next;
        build_store(at, TYPE_L, slot_of[r], 0, r);
    }
    for (ref r = 1; r < count; r++)
        if (inst_at(f, r)->block != NONE)
            load_operands(f, r, slot_of);
    for (home_index h = 0; f->debug && h < f->debug->homes.count; h++) {
        struct debug_home *home = &f->debug->homes.at[h];
        if (slot_of[home->where]) {
            home->where = slot_of[home->where];
            home->kind = IN_FRAME;
        }
    }
}

index_vec ph_gather_references(struct func *f, struct arena *scratch)
{
    for (block_index b = 0; b < f->blocks.count; b++)
        FOR_INSTS (r, f, b)
            check_slot_uses(f, inst_at(f, r));
    demote_values(f, scratch);
    index_vec slots = {0};
    FOR_INSTS (r, f, 0) {
        if (!holds_reference(inst_at(f, r)))
            continue;
        inst_at(f, r)->args[1] &= ~(unsigned)SLOT_REFERENCE;
        build_store(builder_before(f, inst_at(f, r)->next), TYPE_L, r, 0, ph_const(f, TYPE_L, 0));
        VEC_PUSH(scratch, slots, r);
    }
    return slots;
}
