/* Splitting slots into scalars: the analysis that promotion starts with.
 *
 * A slot can be promoted if it is only loaded, stored and blitted, within its bounds and at
 * constant offsets. It is cut wherever a store starts or ends. Loads make no cuts: one that is
 * narrower than a slice shifts its bytes out, and a wider one joins several slices. A vector is
 * never cut: other accesses to its bytes must be to its lanes.
 *
 * That takes a table of the slot's bytes. A large slot has a list of its accesses in place of one,
 * and is promoted if any two of them are alike or apart; but not at level 0. */
#include "opt/scalar/slices.h"

#include "base/sort.h"
#include "ir/fold/fold.h"
#include "ir/front/limits.h"
#include "ir/pointers.h"
#include "ir/values.h"

enum { MAX_TABLED_SIZE = 512, MAX_SPLIT_BLIT = 64 };

enum byte_marks {
    CUT = 1,
    STORED = 2,
    STARTS_SINGLE = 4,
    STARTS_DOUBLE = 8,
    LONG_STORED = 16,
    LONG_LOADED = 32,
    ACCESSED = 64 /* times the size of each access that starts here */
};

struct listed_access {
    struct slice slice;
    uint32_t next; /* of the same slot, or NONE */
};

struct splitter {
    struct func *f;
    struct arena *arena;
    unsigned features;
    struct sliced_slots out;
    index_vec phis;
    VEC(struct listed_access) listed; /* to large slots */
    bool has_replaced;
    uint32_t num_candidates; /* slots that do not stay, so far */
};

static bool may_split(const struct inst *slot)
{
    return slot->args[0] <= MAX_FRAME_SIZE && !slot->args[1];
}

static struct split_slot *split_slot_of(const struct splitter *s, ref slot)
{
    return &s->out.slots.at[s->out.slot_of[slot]];
}

static inline void keep_in_memory(struct splitter *s, struct split_slot *slot)
{
    s->num_candidates -= !slot->stays;
    slot->stays = true;
}

static inline void forward(struct splitter *s, ref r, ref to)
{
    replace_value(s->f, r, to);
    s->has_replaced = true;
}

static void mark_bytes(uint16_t *bytes, struct slice access, bool is_store)
{
    bytes[access.offset] |= (uint16_t)(ACCESSED * access.size);
    if (is_float(access.type))
        bytes[access.offset] |= access.type == TYPE_S ? STARTS_SINGLE : STARTS_DOUBLE;
    else if (access.type == TYPE_L)
        bytes[access.offset] |= is_store ? LONG_STORED : LONG_LOADED;
    if (!is_store)
        return;
    bytes[access.offset] |= CUT;
    bytes[access.offset + access.size] |= CUT;
    for (unsigned i = 0; i < access.size; i++)
        bytes[access.offset + i] |= STORED;
}

static void note_access(struct splitter *s, struct split_slot *slot, uint64_t offset,
                        unsigned access, enum type type, bool is_store)
{
    unsigned size = access_size(access);
    if (offset >= slot->size || size > slot->size - offset)
        keep_in_memory(s, slot);
    if (slot->stays)
        return;
    struct slice slice = {(uint32_t)offset, size, type};
    bool is_first = slot->plain_access == NO_ACCESS;
    slot->plain_access = is_first && offset == 0 ? access : MIXED_ACCESS;
    if (UNLIKELY(slot->size > MAX_TABLED_SIZE)) {
        VEC_PUSH(s->arena, s->listed, (struct listed_access){slice, slot->last_listed});
        slot->last_listed = s->listed.count - 1;
    } else if (!slot->bytes &&
               (is_first || (slot->only.offset == offset && slot->only.size == size))) {
        slice.type = is_float(slot->only.type) ? slot->only.type : slice.type;
        slot->only = slice;
    } else {
        if (!slot->bytes) {
            slot->bytes = NEW_ZEROED(s->arena, uint16_t, slot->size + 1);
            mark_bytes(slot->bytes, slot->only, false);
            mark_bytes(slot->bytes, slot->only, slot->num_stores != 0);
        }
        mark_bytes(slot->bytes, slice, is_store);
    }
    slot->num_stores += is_store;
}

/* How far `address` is beyond the slot under it. */
static inline uint64_t offset_in_slot(const struct func *f, ref address)
{
    const struct inst *inst = inst_at(f, address);
    return inst->op == OP_SLOT ? 0 : inst_at(f, inst->args[1])->bits;
}

static inline void note_escape(struct splitter *s, ref value)
{
    ref slot = slot_under(s->f, value);
    if (slot)
        keep_in_memory(s, split_slot_of(s, slot));
}

/* Returns whether it touches a slot. */
static ALWAYS_INLINE bool note_load_or_store(struct splitter *s, struct inst *inst)
{
    ref address = inst->args[0] = resolve(s->f, inst->args[0]), slot = slot_under(s->f, address);
    if (!slot)
        return false;
    struct split_slot *split = split_slot_of(s, slot);
    if (LIKELY(address == slot && inst->sub == split->plain_access && inst->args[2] == 0)) {
        split->num_stores += inst->op == OP_STORE;
        return true;
    }
    uint64_t offset = offset_in_slot(s->f, address) + (uint64_t)(int32_t)inst->args[2];
    enum type type = type_of_access(inst->sub);
    if (UNLIKELY(is_vector(type))) {
        type = inst->op == OP_LOAD ? inst->type : inst_at(s->f, inst->args[1])->type;
        split->lane = lane_access(type);
    }
    note_access(s, split, offset, inst->sub, type, inst->op == OP_STORE);
    if (offset <= INT32_MAX / 2) {
        inst->args[0] = slot;
        inst->args[2] = (uint32_t)offset;
    }
    return true;
}

static void note_blit(struct splitter *s, struct inst *blit)
{
    uint32_t size = blit->args[2];
    resolve_operands(s->f, blit);
    for (unsigned side = 0; side < 2; side++) {
        ref address = blit->args[side], slot = slot_under(s->f, address);
        if (size > MAX_SPLIT_BLIT || !(s->features & HAS_UNALIGNED_ACCESS))
            note_escape(s, address);
        else if (slot)
            for (uint32_t done = 0; done < size; done += access_size(widest_access(size - done)))
                note_access(s, split_slot_of(s, slot), offset_in_slot(s->f, address) + done,
                            widest_access(size - done), type_of_access(widest_access(size - done)),
                            side == 0);
    }
}

/* Front ends leave the offset of an element to be worked out, so constants are folded here. */
static inline void note_arithmetic(struct splitter *s, ref r)
{
    struct func *f = s->f;
    struct inst *inst = inst_at(f, r);
    ref a = inst->args[0] = resolve(f, inst->args[0]);
    ref b = ph_ops[inst->op].operands > 1 ? inst->args[1] = resolve(f, inst->args[1]) : a;
    bool first_const = inst_at(f, a)->op == OP_CONST, second_const = inst_at(f, b)->op == OP_CONST;
    if (first_const && second_const) {
        ref constant = ph_evaluate(f, inst);
        if (constant)
            forward(s, r, constant);
        return;
    }
    if (!slot_under(f, a) && !slot_under(f, b))
        return;
    if ((first_const || second_const) &&
        (inst->op == OP_ADD || inst->op == OP_SUB || inst->op == OP_CMP)) {
        ref folded = ph_fold(f, r);
        if (folded != r)
            forward(s, r, folded);
        if (inst_at(f, folded)->op == OP_CONST ||
            (slot_under(f, folded) && inst_at(f, folded)->type == TYPE_L))
            return;
    }
    note_escape(s, a);
    note_escape(s, b);
}

static void note_other_uses(struct splitter *s, struct inst *inst)
{
    FOR_OPERANDS (operand, s->f, inst) {
        *operand = resolve(s->f, *operand);
        note_escape(s, *operand);
    }
}

static void note_uses(struct splitter *s, block_index block)
{
    struct func *f = s->f;
    FOR_INSTS (r, f, block) {
        struct inst *inst = inst_at(f, r);
        if (inst->op == OP_LOAD) {
            note_load_or_store(s, inst);
        } else if (inst->op == OP_STORE) {
            bool to_slot = note_load_or_store(s, inst);
            inst->args[1] = resolve(f, inst->args[1]);
            if (slot_under(f, inst->args[1])) {
                note_escape(s, inst->args[1]);
                s->out.holds_address |= to_slot;
            }
        } else if (inst->op == OP_COPY) {
            forward(s, r, inst->args[0]);
        } else if (op_is(inst->op, PURE) && ph_ops[inst->op].operands <= 2) {
            note_arithmetic(s, r);
        } else if (inst->op == OP_PHI) {
            VEC_PUSH(s->arena, s->phis, r);
        } else if (inst->op == OP_BLIT) {
            note_blit(s, inst);
        } else {
            note_other_uses(s, inst);
        }
    }
}

/* A slice is a float if anything takes it as one: integer accesses to it are mostly copies. */
static unsigned slice_type(const struct split_slot *slot, unsigned marks, unsigned size)
{
    if (UNLIKELY(size >= VECTOR_SIZE))
        return ph_vector_type(slot->lane, size);
    if (size == 8 && marks & STARTS_DOUBLE)
        return TYPE_D;
    if (size == 4 && marks & STARTS_SINGLE)
        return TYPE_S;
    return integer_type(size);
}

/* Whether a long that goes in and comes out whole would be held in halves, as in a union of a word
 * and a pointer. A collector would not know it. */
static bool would_cut_pointer(const struct split_slot *slot)
{
    for (uint32_t start = 0; slot->bytes && start < slot->size; start++) {
        if ((slot->bytes[start] & (LONG_STORED | LONG_LOADED)) != (LONG_STORED | LONG_LOADED))
            continue;
        unsigned inside = 0;
        for (uint32_t i = 1; i < type_size(TYPE_L); i++)
            inside |= slot->bytes[start + i];
        if (inside & CUT && !(inside & STARTS_SINGLE))
            return true;
    }
    return false;
}

/* Marks each vector as stored whole. Returns false if an access to some of its bytes is not to all
 * of them, nor to a lane or a half. */
static bool mark_vectors(const struct split_slot *slot)
{
    uint16_t *bytes = slot->bytes;
    uint32_t start = 0, end = 0, reach = 0; /* the last vector; and the end of any access so far */
    for (uint32_t at = 0; at < slot->size; at++) {
        unsigned sizes = bytes[at] / ACCESSED, widest = sizes ? 1u << highest_bit(sizes) : 1;
        if (at < end) {
            if ((at - start) % widest)
                return false;
            bytes[at] &= (uint16_t)~CUT;
        } else if (widest >= VECTOR_SIZE) {
            if (reach > at)
                return false;
            start = at;
            end = at + widest;
            bytes[start] |= CUT | STORED;
            bytes[end] |= CUT;
        }
        reach = MAX(reach, at + widest);
    }
    return true;
}

static void cut_slot(struct splitter *s, struct split_slot *slot)
{
    uint16_t *bytes = slot->bytes;
    for (uint32_t start = 0, end; start < slot->size; start = end) {
        unsigned marks = bytes[start], before = s->out.slices.count - slot->first_slice;
        for (end = start + 1; end < slot->size && !(bytes[end] & CUT);)
            bytes[end++] = before;
        bytes[start] = before;
        if (marks & STORED)
            VEC_PUSH(s->arena, s->out.slices,
                     (struct slice){start, end - start, slice_type(slot, marks, end - start)});
    }
}

/* Returns false, and adds no slice, if two accesses overlap in part. */
static bool cut_large_slot(struct splitter *s, const struct split_slot *slot)
{
    VEC(uint64_t) order = {0};
    for (uint32_t i = slot->last_listed; i != NONE; i = s->listed.at[i].next)
        VEC_PUSH(s->arena, order, pair_key(s->listed.at[i].slice.offset, i));
    ph_sort_words(s->arena, order.at, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        struct slice slice = s->listed.at[(uint32_t)order.at[i]].slice;
        struct slice *last = i ? &VEC_LAST(s->out.slices) : NULL;
        if (!last || slice.offset >= last->offset + last->size) {
            VEC_PUSH(s->arena, s->out.slices, slice);
        } else if (slice.offset != last->offset || slice.size != last->size) {
            s->out.slices.count = slot->first_slice;
            return false;
        } else if (is_float(slice.type)) {
            last->type = slice.type;
        }
    }
    return true;
}

struct sliced_slots ph_split_slots(struct func *f, const struct pass_context *context)
{
    struct splitter s = {.f = f, .arena = context->scratch, .features = context->features};
    if (f->returns_twice)
        return s.out;
    s.out.slot_of = NEW(s.arena, uint32_t, f->insts.count);
    VEC_RESERVE(s.arena, s.out.slots, 16);
    FOR_INSTS (r, f, 0) {
        if (inst_at(f, r)->op != OP_SLOT)
            continue;
        s.out.slot_of[r] = s.out.slots.count;
        bool is_candidate = may_split(inst_at(f, r)) &&
                            (is_optimising(context) || inst_at(f, r)->args[0] <= MAX_TABLED_SIZE);
        VEC_PUSH(s.arena, s.out.slots,
                 (struct split_slot){.size = inst_at(f, r)->args[0],
                                     .plain_access = NO_ACCESS,
                                     .last_listed = NONE,
                                     .stays = !is_candidate});
        s.num_candidates += is_candidate;
    }
    if (s.num_candidates == 0)
        return s.out;

    const struct flow *flow = ph_func_flow(f);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        note_uses(&s, flow->order[rank]);
        if (s.num_candidates == 0) {
            if (s.has_replaced)
                ph_resolve_all(f);
            return s.out;
        }
    }
    for (uint32_t i = 0; i < s.phis.count; i++)
        note_other_uses(&s, inst_at(f, s.phis.at[i]));

    VEC_RESERVE(s.arena, s.out.slices, s.out.slots.count);
    for (struct split_slot *slot = s.out.slots.at; slot <= &VEC_LAST(s.out.slots); slot++) {
        if (UNLIKELY(f->has_vectors) && !slot->stays && slot->bytes)
            slot->stays = !mark_vectors(slot);
        slot->stays = slot->stays || (may_collect(f) && would_cut_pointer(slot));
        if (slot->stays)
            continue;
        slot->first_slice = s.out.slices.count;
        if (slot->last_listed != NONE)
            slot->stays = !cut_large_slot(&s, slot);
        else if (slot->bytes)
            cut_slot(&s, slot);
        else if (slot->only.size)
            VEC_PUSH(s.arena, s.out.slices, slot->only);
        slot->end_slice = s.out.slices.count;
        s.out.any_promoted |= !slot->stays;
    }
    return s.out;
}

/* Most slots that stay are passed to calls. */
bool ph_may_split_slots(const struct func *f, struct arena *scratch)
{
    bool *is_passed = NEW_ZEROED(scratch, bool, f->insts.count);
    for (struct inst *inst = f->insts.at, *end = inst + f->insts.count; inst != end; inst++)
        if (inst->op == OP_CALL)
            FOR_OPERANDS (operand, f, inst)
                is_passed[slot_under(f, *operand)] = true;
    FOR_INSTS (r, f, 0)
        if (inst_at(f, r)->op == OP_SLOT && !is_passed[r] && may_split(inst_at(f, r)))
            return true;
    return false;
}
