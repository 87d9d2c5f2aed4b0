/* Applying a calling convention.
 *
 * Needs:   a function as it was parsed: every home is undecided, and no calls share a signature.
 * Ensures: every home is decided, by the signature alone. An aggregate remains only where it is
 *          copied whole to the stack; hidden pointers are ordinary parameters and results; narrow
 *          arguments and results are extended; there is no vastart or vaarg; the size of each
 *          parsed slot is a multiple of its alignment.
 * Method:  the target places each parameter and result. Aggregates are taken apart by loads that
 *          stay within them, and put together by stores to a slot, which the optimiser can
 *          dissolve. A function that uses vastart takes further parameters: the remaining integer
 *          registers, the address of the remaining stack arguments, and that of its save area. */
#include "ir/dbgloc.h"
#include "mach/abi/lowering.h"

static bool has_vastart(const struct func *f)
{
    for (ref r = 1; f->signatures.at[0].num_named != NONE && r < f->insts.count; r++)
        if (inst_at(f, r)->op == OP_VASTART)
            return true;
    return false;
}

/* Front ends count on this, which QBE does: one stores a long in `alloc8 4`. */
static void round_slot(struct inst *slot)
{
    slot->args[0] = (uint32_t)align_up(slot->args[0], 1u << slot->sub);
}

/* A size that has wrapped below 0 must run into the guard, not raise the stack pointer. */
static void bound_alloc(struct func *f, ref alloc)
{
    ref size = build_with_const(builder_before(f, alloc), OP_AND, TYPE_L,
                                inst_at(f, alloc)->args[0], INT64_MAX);
    inst_at(f, alloc)->args[0] = size;
}

static void lower_inst(struct lowering *l, ref r, bool changes_results)
{
    switch (inst_at(l->f, r)->op) {
    case OP_SLOT:
        round_slot(inst_at(l->f, r));
        break;
    case OP_ALLOC:
        bound_alloc(l->f, r);
        break;
    case OP_CALL:
        ph_lower_call(l, r);
        break;
    case OP_RET:
        if (changes_results && !(inst_at(l->f, r)->sub & RETURN_OF_TAIL_CALL))
            ph_lower_return(l, r);
        break;
    default:
        ph_lower_variadic(l, r);
    }
}

/* New instructions take the line of the one that they go before. But variables must be set by the
 * time that line starts: parameters in the prologue, and results in the line of their call. */
static void lower_entry(struct lowering *l, bool starts_list)
{
    struct func *f = l->f;
    ref start = end_of_params(l);
    ph_lower_entry(l, starts_list);
    for (ref r = block_at(f, 0)->first; f->debug && r != start; r = inst_at(f, r)->next)
        ph_set_dbgloc(f, r, 0);
}

static void share_line(struct func *f, ref first, ref model)
{
    for (ref r = first; r < f->insts.count; r++)
        share_dbgloc(f, r, model);
}

void ph_apply_abi(struct func *f, const struct target *target, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    struct lowering l = {.f = f, .abi = target->abi, .scratch = scratch};
    for (ref r = block_at(f, 0)->first; inst_at(f, r)->op == OP_PARAM; r = inst_at(f, r)->next)
        l.last_param = r;
    uint32_t num_parsed = f->insts.count;
    bool starts_list = has_vastart(f);
    bool changed = starts_list || !ph_settle_in_place(&l, &f->signatures.at[0]);
    if (changed)
        lower_entry(&l, starts_list);
    for (ref r = 1; r < num_parsed; r++) {
        static const bool is_lowered[NUM_OPS] = {
            [OP_SLOT] = true,    [OP_ALLOC] = true, [OP_CALL] = true,
            [OP_VASTART] = true, [OP_VAARG] = true, [OP_RET] = true};
        if (!is_lowered[inst_at(f, r)->op])
            continue;
        ref first_new = f->insts.count;
        lower_inst(&l, r, changed);
        if (UNLIKELY(f->debug))
            share_line(f, first_new, r);
    }
    ph_arena_release(scratch, mark);
}
