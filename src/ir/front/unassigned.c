/* Finding the reads that no path assigns.
 *
 * Needs:   a function that has just been built.
 * Ensures: each read that is listed is of bytes that no path to it writes. A slot whose address is
 *          used in any other way than to load, store or blit at a fixed offset is left alone. So
 *          is what front ends do on purpose: a load that is not used, updating a bit-field by
 *          reading its word, and copying a struct of which only some members are set.
 * Method:  each slot is a variable for graph/ssa.c, and so is each offset at which it is loaded.
 *          All writes give the same value, so a read is undefined only if none reaches it. */
#include "ir/front/unassigned.h"

#include "graph/ssa.h"

/* A larger slot is followed only as a whole. */
enum { MAX_FOLLOWED_SIZE = 512, ASSIGNED = 0, FIRST_PHI = 1 };

enum use_flags { USED = 1, USED_AS_VALUE = 2, MASKED = 4 };

struct studied_slot {
    ref slot;
    bool escapes;
    uint32_t *loaded; /* by offset: 1 + the variable of the loads there, or 0; NULL if too large */
};

/* A pointer into a slot. */
struct pointer {
    uint32_t slot; /* counted from 1; 0 if it is not such a pointer */
    uint64_t offset;
};

struct studied_load {
    ref load;
    uint32_t whole, part; /* what was read from the two variables */
};

struct study {
    struct func *f;
    struct arena *arena;
    VEC(struct studied_slot) slots; /* the first variables */
    VEC(uint8_t) widths;            /* of the others: the widest load */
    struct pointer *pointers;       /* by instruction */
    uint8_t *uses;                  /* by instruction */
    struct ssa_builder *ssa;
    VEC(struct studied_load) loads;
};

static void find_pointer(struct study *s, ref r)
{
    const struct inst *inst = inst_at(s->f, r);
    if (inst->op == OP_SLOT) {
        struct studied_slot slot = {.slot = r, .escapes = inst->args[1] & SLOT_REFERENCE};
        if (inst->args[0] <= MAX_FOLLOWED_SIZE)
            slot.loaded = NEW_ZEROED(s->arena, uint32_t, inst->args[0]);
        VEC_PUSH(s->arena, s->slots, slot);
        s->pointers[r].slot = s->slots.count;
    } else if (inst->op == OP_COPY && inst->type == TYPE_L) {
        s->pointers[r] = s->pointers[inst->args[0]];
    }
    for (unsigned i = 0; i < 2 && inst->op == OP_ADD && inst->type == TYPE_L; i++) {
        if (inst_at(s->f, inst->args[i])->op == OP_CONST) {
            s->pointers[r] = s->pointers[inst->args[!i]];
            s->pointers[r].offset += inst_at(s->f, inst->args[i])->bits;
        }
    }
}

/* Where a load, a store or a blit goes. */
static struct pointer target_of_access(const struct study *s, const struct inst *access)
{
    struct pointer target = s->pointers[access->args[0]];
    target.offset += access->op == OP_BLIT ? 0 : (uint64_t)(int32_t)access->args[2];
    return target;
}

static uint32_t slot_size(const struct study *s, const struct studied_slot *slot)
{
    return inst_at(s->f, slot->slot)->args[0];
}

static void note_load(struct study *s, struct pointer from, unsigned width)
{
    struct studied_slot *slot = &s->slots.at[from.slot - 1];
    slot->escapes |= from.offset >= slot_size(s, slot);
    if (slot->escapes || !slot->loaded)
        return;
    if (!slot->loaded[from.offset]) {
        VEC_PUSH(s->arena, s->widths, 0);
        slot->loaded[from.offset] = s->widths.count;
    }
    uint8_t *widest = &s->widths.at[slot->loaded[from.offset] - 1];
    *widest = (uint8_t)MAX(*widest, width);
}

static void note_uses(struct study *s, ref r)
{
    struct inst *inst = inst_at(s->f, r);
    FOR_OPERANDS (operand, s->f, inst) {
        bool is_address = inst->op == OP_BLIT ||
                          ((inst->op == OP_LOAD || inst->op == OP_STORE) && operand == inst->args);
        struct pointer pointer = s->pointers[*operand];
        if (pointer.slot && !is_address && !s->pointers[r].slot)
            s->slots.at[pointer.slot - 1].escapes = true;
        if (pointer.slot && inst->op == OP_LOAD)
            note_load(s, target_of_access(s, inst), access_size(inst->sub));
        s->uses[*operand] |= inst->op == OP_STORE && !is_address ? USED : USED | USED_AS_VALUE;

        /* The word of a bit-field is masked, and joined with the field's new value. */
        const struct inst *mask = inst_at(s->f, *operand);
        if (inst->op == OP_OR && mask->op == OP_AND && inst_at(s->f, mask->args[1])->op == OP_CONST)
            s->uses[mask->args[0]] |= MASKED;
    }
}

static const struct studied_slot *followed_slot(const struct study *s, struct pointer pointer)
{
    const struct studied_slot *slot = pointer.slot ? &s->slots.at[pointer.slot - 1] : NULL;
    return slot && !slot->escapes ? slot : NULL;
}

static void write_bytes(struct study *s, struct pointer to, uint32_t size)
{
    const struct studied_slot *slot = followed_slot(s, to);
    if (!slot)
        return;
    ph_ssa_write(s->ssa, to.slot - 1, ASSIGNED);
    if (!slot->loaded || to.offset >= slot_size(s, slot))
        return;
    uint64_t end = MIN(to.offset + size, slot_size(s, slot));
    for (uint64_t at = to.offset - MIN(to.offset, access_size(ACCESS_V32) - 1); at < end; at++)
        if (slot->loaded[at] && at + s->widths.at[slot->loaded[at] - 1] > to.offset)
            ph_ssa_write(s->ssa, s->slots.count + slot->loaded[at] - 1, ASSIGNED);
}

static void follow_access(struct study *s, ref r)
{
    const struct inst *inst = inst_at(s->f, r);
    if (inst->op == OP_STORE || inst->op == OP_BLIT)
        write_bytes(s, target_of_access(s, inst),
                    inst->op == OP_STORE ? access_size(inst->sub) : inst->args[2]);
    if (inst->op != OP_LOAD || (s->uses[r] & (USED | MASKED)) != USED)
        return;
    struct pointer from = target_of_access(s, inst);
    const struct studied_slot *slot = followed_slot(s, from);
    if (!slot)
        return;
    struct studied_load load = {r, ph_ssa_read(s->ssa, from.slot - 1), ASSIGNED};
    if (slot->loaded && s->uses[r] & USED_AS_VALUE)
        load.part = ph_ssa_read(s->ssa, s->slots.count + slot->loaded[from.offset] - 1);
    VEC_PUSH(s->arena, s->loads, load);
}

static void walk(struct study *s, void (*visit)(struct study *, ref))
{
    const struct flow *flow = ph_func_flow(s->f);
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        if (s->ssa)
            ph_ssa_enter(s->ssa, flow->order[i]);
        FOR_INSTS (r, s->f, flow->order[i])
            visit(s, r);
    }
}

const struct unassigned *ph_find_unassigned(struct func *f, struct arena *arena, uint32_t *count)
{
    struct study s = {.f = f, .arena = arena};
    s.pointers = NEW_ZEROED(arena, struct pointer, f->insts.count);
    s.uses = NEW_ZEROED(arena, uint8_t, f->insts.count);
    VEC_RESERVE(arena, s.slots, 1);
    assert(s.slots.at);
    walk(&s, find_pointer);
    walk(&s, note_uses);
    s.ssa = ph_ssa_begin(arena, ph_func_flow(f), s.slots.count + s.widths.count, FIRST_PHI);
    walk(&s, follow_access);
    ph_ssa_finish_linear(s.ssa); /* a variable that it gives up counts as assigned */

    struct unassigned *found = NEW(arena, struct unassigned, s.loads.count);
    *count = 0;
    for (uint32_t i = 0; i < s.loads.count; i++) {
        struct studied_load load = s.loads.at[i];
        const struct inst *inst = inst_at(f, load.load);
        struct pointer from = target_of_access(&s, inst);
        struct studied_slot *slot = &s.slots.at[from.slot - 1];
        bool whole = ph_ssa_resolve(s.ssa, load.whole) == NONE;
        if (slot->escapes || (!whole && ph_ssa_resolve(s.ssa, load.part) != NONE))
            continue;
        slot->escapes = true; /* so that it is named once */
        const struct inst *made = inst_at(f, slot->slot);
        found[(*count)++] = (struct unassigned){.place = inst->place,
                                                .name = ph_assigned_name(f->module, made->place),
                                                .kind = made->from ? UNASSIGNED_VARIABLE
                                                        : whole    ? UNASSIGNED_SLOT
                                                                   : UNASSIGNED_PART,
                                                .offset = (uint32_t)from.offset};
    }
    return found;
}
