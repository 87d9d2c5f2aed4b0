/* Making explicit what a collector does to references.
 *
 * Needs:   each reference has a slot, as references.c leaves it.
 * Ensures: a reference that is read after a safepoint is a new value there. Promotion then builds
 *          SSA form for the slots as for any others:
 *
 *              %a =l add %object, 8
 *              %handle =l root %object
 *              safepoint call $allocate()
 *              %object.1 =l relocated %handle
 *              %b =l add %object.1, 8
 *
 *          All but handles are now plain integers that never change, so no pass can go wrong: %a
 *          and %b have nothing in common. The two new operations are not pure, so they stay where
 *          they are. Nothing else reads a handle but a guard, and the phis that copying code makes.
 *          A callee that is inlined between them finds them around all its own safepoints.
 * Method:  liveness, one slot at a time. Safepoints are numbered block by block, and a run of them
 *          with no access in between shares one handle. */
#include "ir/build.h"
#include "ir/collector/collector.h"
#include "ir/exceptions.h"
#include "ir/front/limits.h"

/* How far an address is followed back, in instructions and in blocks, to see that it is stale. */
enum { MAX_DERIVATION = 8, MAX_BLOCKS_SEARCHED = 32 };

struct slot_access {
    ref inst;
    uint32_t next; /* of the same slot, or NONE */
};

struct relocator {
    struct func *f;
    struct arena *scratch;
    index_vec safepoints;
    uint32_t *first_safepoint; /* by block, and one more */
    uint32_t *positions;       /* by instruction: how many safepoints come before it */
    bool *is_reference;        /* by instruction: it is the slot of one */
    uint32_t *first_access;    /* by such a slot, or NONE */
    VEC(struct slot_access) accesses;

    /* By block: the last slot of which each is true. */
    ref *accessed, *live_out;
    index_vec worklist;
};

static _Noreturn void refuse(const struct relocator *x, source_place place, const char *problem)
{
    ph_fail(x->scratch->fault, PHIAL_ERR_INPUT, place, "%s", problem);
}

static bool is_access(const struct inst *inst)
{
    return inst->op == OP_LOAD || inst->op == OP_STORE;
}

static void number_safepoints(struct relocator *x)
{
    const struct func *f = x->f;
    for (block_index b = 0; b < f->blocks.count; b++) {
        x->first_safepoint[b] = x->safepoints.count;
        FOR_INSTS (r, f, b) {
            x->positions[r] = x->safepoints.count;
            if (is_safepoint(inst_at(f, r)))
                VEC_PUSH(x->scratch, x->safepoints, r);
        }
    }
    x->first_safepoint[f->blocks.count] = x->safepoints.count;
}

/* Backwards, so that each list is in order. */
static void list_accesses(struct relocator *x)
{
    const struct func *f = x->f;
    for (block_index b = f->blocks.count; b-- > 0;) {
        for (ref r = block_at(f, b)->last; r; r = inst_at(f, r)->prev) {
            ref slot = inst_at(f, r)->args[0];
            if (!is_access(inst_at(f, r)) || !x->is_reference[slot])
                continue;
            VEC_PUSH(x->scratch, x->accesses, (struct slot_access){r, x->first_access[slot]});
            x->first_access[slot] = x->accesses.count - 1;
        }
    }
}

/* ---- Stale addresses ------------------------------------------------------------------------ */

/* Whether a safepoint is found between an instruction and one that reads it. */
static bool spans_safepoint(const struct relocator *x, ref made, ref user)
{
    const uint32_t *first = x->first_safepoint;
    block_index from = inst_at(x->f, made)->block, to = inst_at(x->f, user)->block;
    if (from == to)
        return x->positions[made] != x->positions[user];
    if (x->positions[made] != first[from + 1] || x->positions[user] != first[to])
        return true;

    block_index found[MAX_BLOCKS_SEARCHED] = {from};
    for (uint32_t done = 0, count = 1; done < count; done++) {
        const struct block *block = block_at(x->f, done ? found[done] : to);
        for (uint32_t i = 0; i < MIN(block->preds.count, MAX_BLOCKS_SEARCHED); i++) {
            block_index pred = block->preds.at[i].block;
            uint32_t known = 0;
            while (known < count && found[known] != pred)
                known++;
            if (known == count && first[pred] != first[pred + 1])
                return true;
            if (known == count && count < MAX_BLOCKS_SEARCHED)
                found[count++] = pred;
        }
    }
    return false;
}

static bool reads_reference(const struct relocator *x, ref r)
{
    return inst_at(x->f, r)->op == OP_LOAD && x->is_reference[inst_at(x->f, r)->args[0]];
}

/* Whether it plainly points into the same object as its first operand. */
static bool displaces(const struct relocator *x, const struct inst *inst)
{
    if (inst->op == OP_COPY)
        return true;
    if (!op_is(inst->op, ADDS))
        return false;
    unsigned offset = inst_at(x->f, inst->args[1])->op;
    return offset == OP_CONST || (offset != OP_SYMBOL && reads_reference(x, inst->args[0]));
}

static bool has_stale_address(const struct relocator *x, ref access, unsigned operand)
{
    ref chain[MAX_DERIVATION] = {access, inst_at(x->f, access)->args[operand]};
    unsigned last = 1;
    for (; last + 1 < MAX_DERIVATION && displaces(x, inst_at(x->f, chain[last])); last++)
        chain[last + 1] = inst_at(x->f, chain[last])->args[0];
    if (!reads_reference(x, chain[last]))
        return false;
    for (; last > 0; last--)
        if (spans_safepoint(x, chain[last], chain[last - 1]))
            return true;
    return false;
}

/* How many of its first operands are addresses that it reads or writes. */
static unsigned count_addresses(const struct inst *inst)
{
    if (inst->op == OP_BLIT)
        return 2;
    return is_access(inst) || (op_is(inst->op, SYNCS) && inst->op != OP_FENCE);
}

/* To use an address that was taken before a safepoint is the likeliest mistake, and the hardest to
 * find by running. Its plain cases are refused. */
static void refuse_stale_addresses(const struct relocator *x)
{
    for (block_index b = 0; b < x->f->blocks.count; b++)
        FOR_INSTS (r, x->f, b)
            for (unsigned i = 0; i < count_addresses(inst_at(x->f, r)); i++)
                if (has_stale_address(x, r, i))
                    refuse(x, inst_at(x->f, r)->place,
                           "this address was taken from a reference before a safepoint, where its "
                           "object may have moved");
}

/* ---- Handles -------------------------------------------------------------------------------- */

/* Carries a reference over the safepoints [first, end), which are in one block. */
static void relocate(const struct relocator *x, ref slot, uint32_t first, uint32_t end)
{
    struct func *f = x->f;
    if (first == end)
        return;
    source_place place = inst_at(f, slot)->place;
    /* A jump out of the safepoint would miss the relocation. */
    if (f->returns_twice)
        refuse(x, place,
               "this reference is live at a safepoint, in a function that calls a routine that "
               "returns twice");
    if (f->insts.count > MAX_FUNCTION_INSTS)
        refuse(x, place, "the function has too many references live at too many safepoints");

    struct builder at = placed(builder_before(f, x->safepoints.at[first]), place);
    ref handle = build_root(at, build_load(at, TYPE_L, slot, 0));
    at.point.before = ph_after_results(f, x->safepoints.at[end - 1]);
    build_store(at, TYPE_L, slot, 0, build_unary(at, OP_RELOCATED, TYPE_L, 0, TYPE_VOID, handle));
}

/* Marks the blocks that the slot is live out of, and relocates it in those that it only crosses. */
static void follow_liveness(struct relocator *x, ref slot)
{
    struct arena *scratch = x->scratch;
    for (uint32_t i = x->first_access[slot]; i != NONE; i = x->accesses.at[i].next) {
        const struct inst *access = inst_at(x->f, x->accesses.at[i].inst);
        if (x->accessed[access->block] != slot && access->op == OP_LOAD)
            VEC_PUSH(scratch, x->worklist, access->block);
        x->accessed[access->block] = slot;
    }
    while (x->worklist.count) {
        const struct block *block = block_at(x->f, VEC_POP(x->worklist));
        for (uint32_t i = 0; i < block->preds.count; i++) {
            block_index pred = block->preds.at[i].block;
            if (x->live_out[pred] != slot && x->accessed[pred] != slot) {
                relocate(x, slot, x->first_safepoint[pred], x->first_safepoint[pred + 1]);
                VEC_PUSH(scratch, x->worklist, pred);
            }
            x->live_out[pred] = slot;
        }
    }
}

static void relocate_between_accesses(const struct relocator *x, ref slot)
{
    const struct slot_access *accesses = x->accesses.at;
    uint32_t since = NONE; /* the position of the last access, if that is in the same block */
    for (uint32_t i = x->first_access[slot]; i != NONE; i = accesses[i].next) {
        ref r = accesses[i].inst;
        block_index block = inst_at(x->f, r)->block;
        if (inst_at(x->f, r)->op == OP_LOAD)
            relocate(x, slot, since == NONE ? x->first_safepoint[block] : since, x->positions[r]);
        since = x->positions[r];
        uint32_t next = accesses[i].next;
        if (next != NONE && inst_at(x->f, accesses[next].inst)->block == block)
            continue;
        if (x->live_out[block] == slot)
            relocate(x, slot, since, x->first_safepoint[block + 1]);
        since = NONE;
    }
}

void ph_relocate_references(struct func *f, index_vec slots, struct arena *scratch)
{
    struct relocator x = {.f = f,
                          .scratch = scratch,
                          .first_safepoint = NEW(scratch, uint32_t, f->blocks.count + 1),
                          .positions = NEW(scratch, uint32_t, f->insts.count),
                          .is_reference = NEW_ZEROED(scratch, bool, f->insts.count),
                          .first_access = NEW_NONE(scratch, uint32_t, f->insts.count),
                          .accessed = NEW_ZEROED(scratch, ref, f->blocks.count),
                          .live_out = NEW_ZEROED(scratch, ref, f->blocks.count)};
    number_safepoints(&x);
    if (x.safepoints.count == 0)
        return;
    for (uint32_t i = 0; i < slots.count; i++)
        x.is_reference[slots.at[i]] = true;
    list_accesses(&x);
    refuse_stale_addresses(&x);
    for (uint32_t i = 0; i < slots.count; i++) {
        follow_liveness(&x, slots.at[i]);
        relocate_between_accesses(&x, slots.at[i]);
    }
}
