/* Promotion: slots become SSA values, and instructions are folded on the way.
 *
 * Ensures: no slot is left that is only accessed at constant offsets, unless it is large or the
 *          function returns twice, or its phis would outgrow the function. A promoted load keeps
 *          its type and extension, and what was never stored reads as undefined. No copy, dead
 *          instruction or branch on a constant is left. But a function that has no slot, no copy
 *          and no constant as a first operand is only tidied, so code generation must be right
 *          without folding or sweeping.
 * Method:  slices.c cuts the slots into scalars, each of which is a variable for graph/ssa.c. A
 *          read that has to wait for the end of the walk stands meanwhile as an opaque value. */
#include "graph/ssa.h"
#include "ir/edit.h"
#include "ir/fold/fold.h"
#include "ir/values.h"
#include "ir/vector_typing.h"
#include "opt/passes.h"
#include "opt/scalar/copies.h"
#include "opt/scalar/demote.h"
#include "opt/scalar/promote_views.h"
#include "opt/scalar/slices.h"

/* Above every instruction's number. */
#define FIRST_PHI ((uint32_t)1 << 31)

struct promoter {
    struct func *f;
    struct arena *scratch;
    struct sliced_slots split;
    struct ssa_builder *ssa;
    index_vec pending; /* for each pending read in turn, an OP_NOP that holds its number */
    cell_assignments assignments; /* only if the function has variables of the source */
};

static inline ref read_slice(struct promoter *p, uint32_t slice, ref load)
{
    uint32_t value = ph_ssa_read(p->ssa, slice);
    if (value < FIRST_PHI)
        return value;
    if (value - FIRST_PHI >= p->pending.count) {
        struct inst opaque = {
            .op = OP_NOP, .type = p->split.slices.at[slice].type, .args = {value}};
        ref r = ph_inst_new(p->f, opaque);
        inst_at(p->f, r)->prev = inst_at(p->f, load)->prev; /* in case it has to be a load */
        VEC_PUSH(p->scratch, p->pending, r);
    }
    return p->pending.at[value - FIRST_PHI];
}

static inline void write_slice(struct promoter *p, ref store, uint32_t slice, ref value,
                               bool is_last)
{
    if (UNLIKELY(p->f->debug))
        VEC_PUSH(p->scratch, p->assignments,
                 (struct cell_assignment){slice, value, inst_at(p->f, store)->prev,
                                          inst_at(p->f, store)->block});
    const struct inst *inst = inst_at(p->f, value);
    uint32_t number = inst->op == OP_NOP ? inst->args[0] : value;
    if (is_last)
        ph_ssa_write_last(p->ssa, slice, number);
    else
        ph_ssa_write(p->ssa, slice, number);
}

static ref shift_bytes(struct func *f, ref before, enum op op, enum type type, ref value,
                       unsigned bytes)
{
    return bytes ? build_binary(folding_before(f, before), op, type, value,
                                ph_const(f, TYPE_W, 8 * bytes))
                 : value;
}

/* The low `size` bytes of `value`, with zeros above. */
static ref keep_bytes(struct func *f, ref before, ref value, unsigned size, enum type type)
{
    if (size == 8)
        return value;
    struct builder at = folding_before(f, before);
    if (is_power_of_two(size))
        return build_extend(at, type, widest_access(size), value);
    value = build_with_const(at, OP_AND, integer_type(size), value, low_bits(8 * size));
    return size > 4 ? value : build_extend(at, type, ACCESS_UW, value);
}

/* An integer whose low bytes are [start, end) of the slot, from the slices at `slice` onwards. */
static ref join_slices(struct promoter *p, ref before, const struct split_slot *slot,
                       uint32_t slice, uint32_t start, uint32_t end)
{
    struct func *f = p->f;
    enum type type = integer_type(end - start);
    ref joined = 0;
    struct builder at = folding_before(f, before);
    for (; slice < slot->end_slice && p->split.slices.at[slice].offset < end; slice++) {
        struct slice part = p->split.slices.at[slice];
        enum type part_type = integer_type(part.size);
        uint32_t low = MAX(start, part.offset), high = MIN(end, part.offset + part.size);
        ref value = build_cast(at, read_slice(p, slice, before), part.type, part_type);
        value = shift_bytes(f, before, OP_SHR, part_type, value, low - part.offset);
        if (high < end || is_narrower(part_type, type))
            value = keep_bytes(f, before, value, high - low, type);
        value = shift_bytes(f, before, OP_SHL, type, value, low - start);
        joined = joined ? build_binary(at, OP_OR, type, joined, value) : value;
    }
    p->f->reads_undefined |= !joined;
    return joined ? joined : ph_undef(f, type);
}

static inline uint32_t first_slice_at(const struct promoter *p, const struct split_slot *slot,
                                      uint32_t offset)
{
    if (slot->bytes)
        return slot->first_slice + slot->bytes[offset];
    uint32_t low = slot->first_slice, high = slot->end_slice;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(p->split.slices.at[middle].offset <= offset ? &low : &high) = middle;
    }
    return low;
}

static inline bool is_whole_slice(const struct promoter *p, const struct split_slot *slot,
                                  uint32_t slice, uint32_t offset, unsigned size)
{
    return !slot->bytes || (slice < slot->end_slice && p->split.slices.at[slice].offset == offset &&
                            p->split.slices.at[slice].size == size);
}

/* Whether `offset` is in a vector, given first_slice_at(). */
static inline bool is_in_vector(const struct promoter *p, const struct split_slot *slot,
                                uint32_t slice, uint32_t offset)
{
    return slice < slot->end_slice && is_vector(p->split.slices.at[slice].type) &&
           p->split.slices.at[slice].offset <= offset;
}

static ref build_half(struct builder at, enum type type, ref vector, uint32_t half)
{
    struct inst inst = {.op = OP_VHALF, .type = type, .args = {vector, 0, half}};
    inst.from = ph_vector_source(OP_VHALF, type);
    return build(at, inst);
}

/* The lane or the half of a vector that the load `r` reads. */
static NEVER_INLINE ref read_lane(struct promoter *p, ref r, uint32_t slice)
{
    const struct inst load = *inst_at(p->f, r);
    struct slice whole = p->split.slices.at[slice];
    struct builder at = folding_before(p->f, r);
    ref vector = read_slice(p, slice, r);
    uint32_t lane = (load.args[2] - whole.offset) / access_size(load.sub);
    if (is_vector(load.type))
        return build_half(at, load.type, vector, lane);
    struct inst extract = {.op = OP_VEXTRACT,
                           .type = type_of_access(load.sub),
                           .from = ph_vector_type(load.sub, whole.size),
                           .args = {vector, 0, lane}};
    extract.sub = ph_needs_sign(&extract) ? access_table[load.sub].sign : SIGN_NONE;
    ref value = build(at, extract);
    return extract.type == load.type ? value : build_extend(at, load.type, load.sub, value);
}

/* The vector as the store `r` of `value` to a lane or a half leaves it. */
static NEVER_INLINE ref replace_lane(struct promoter *p, ref r, uint32_t slice, ref value)
{
    const struct inst store = *inst_at(p->f, r);
    struct slice whole = p->split.slices.at[slice];
    struct builder at = folding_before(p->f, r);
    ref vector = read_slice(p, slice, r);
    uint32_t lane = (store.args[2] - whole.offset) / access_size(store.sub);
    if (!is_vector_access(store.sub))
        return build(at, (struct inst){.op = OP_VINSERT,
                                       .type = ph_vector_type(store.sub, whole.size),
                                       .args = {vector, value, lane}});
    struct inst join = {.op = OP_VJOIN, .type = whole.type};
    join.from = ph_vector_source(OP_VJOIN, whole.type);
    join.args[lane] = value;
    join.args[!lane] = build_half(at, join.from, vector, !lane);
    return build(at, join);
}

static ref read_bytes(struct promoter *p, ref r, const struct split_slot *slot)
{
    struct func *f = p->f;
    const struct inst *load = inst_at(f, r);
    unsigned access = load->sub, type = load->type, size = access_size(access);
    uint32_t offset = load->args[2], slice = first_slice_at(p, slot, offset);

    bool whole = is_whole_slice(p, slot, slice, offset, size);
    if (!whole && UNLIKELY(is_in_vector(p, slot, slice, offset)))
        return read_lane(p, r, slice);
    ref value =
        whole ? read_slice(p, slice, r) : join_slices(p, r, slot, slice, offset, offset + size);
    unsigned held_as = whole ? p->split.slices.at[slice].type : integer_type(size);
    struct builder at = folding_before(f, r);
    value = build_cast(at, value, held_as, type_of_access(access));
    if (size < type_size(type))
        value = build_extend(at, type, access, value);
    return value;
}

static inline void promote_load(struct promoter *p, ref r, const struct split_slot *slot)
{
    bool is_plain = slot->plain_access == access_of_type(inst_at(p->f, r)->type);
    replace_value(p->f, r,
                  LIKELY(is_plain) ? read_slice(p, slot->first_slice, r) : read_bytes(p, r, slot));
}

static void write_bytes(struct promoter *p, ref r, const struct split_slot *slot, ref value)
{
    struct func *f = p->f;
    const struct inst *store = inst_at(f, r);
    unsigned type = type_of_access(store->sub), size = access_size(store->sub);
    uint32_t offset = store->args[2], slice = first_slice_at(p, slot, offset);
    bool is_last = slot->num_stores == 0;

    struct builder at = folding_before(f, r);
    if (is_whole_slice(p, slot, slice, offset, size)) {
        write_slice(p, r, slice, build_cast(at, value, type, p->split.slices.at[slice].type),
                    is_last);
    } else if (UNLIKELY(is_in_vector(p, slot, slice, offset))) {
        write_slice(p, r, slice, replace_lane(p, r, slice, value), is_last);
    } else {
        value = build_cast(at, value, type, integer_type(size));
        uint32_t first = p->assignments.count;
        for (; slice < slot->end_slice && p->split.slices.at[slice].offset < offset + size;
             slice++) {
            struct slice part = p->split.slices.at[slice];
            ref bytes = shift_bytes(f, r, OP_SHR, integer_type(size), value, part.offset - offset);
            write_slice(p, r, slice, build_cast(at, bytes, integer_type(part.size), part.type),
                        is_last);
        }
        /* A debugger sees all the slices change at once. */
        while (first < p->assignments.count)
            p->assignments.at[first++].after = inst_at(f, r)->prev;
    }
}

static inline void promote_store(struct promoter *p, ref r, struct split_slot *slot)
{
    ref value = resolve(p->f, inst_at(p->f, r)->args[1]);
    slot->num_stores--;
    if (LIKELY(slot->plain_access != MIXED_ACCESS))
        write_slice(p, r, slot->first_slice, value, slot->num_stores == 0);
    else
        write_bytes(p, r, slot, value);
    ph_inst_remove(p->f, r);
}

static inline struct split_slot *promoted_slot(const struct promoter *p, ref r)
{
    if (inst_at(p->f, r)->op != OP_SLOT || !p->ssa)
        return NULL;
    struct split_slot *slot = &p->split.slots.at[p->split.slot_of[r]];
    return slot->stays ? NULL : slot;
}

/* Returns the instruction to visit next. */
static ref promote_blit(struct promoter *p, ref r)
{
    struct func *f = p->f;
    const struct inst *blit = inst_at(f, r);
    if (!promoted_slot(p, slot_under(f, blit->args[0])) &&
        !promoted_slot(p, slot_under(f, blit->args[1])))
        return blit->next;
    struct cursor cursor = cursor_before(f, r);
    ph_expand_blit(f, r);
    return cursor_next(f, cursor);
}

static void promote_block(struct promoter *p, block_index block)
{
    struct func *f = p->f;
    for (ref r = block_at(f, block)->first, next; r; r = next) {
        struct inst *inst = inst_at(f, r);
        struct split_slot *slot;
        next = inst->next;
        if (inst->op == OP_LOAD && (slot = promoted_slot(p, inst->args[0]))) {
            promote_load(p, r, slot);
        } else if (inst->op == OP_STORE && (slot = promoted_slot(p, inst->args[0]))) {
            promote_store(p, r, slot);
        } else if (inst->op == OP_BLIT) {
            resolve_operands(f, inst);
            next = promote_blit(p, r);
        } else if (ph_ops[inst->op].operands != 0 && ph_ops[inst->op].operands != LIST) {
            resolve_operands(f, inst);
            ref folded = ph_fold(f, r);
            if (folded != r)
                replace_value(f, r, folded);
        }
    }
}

static ref value_of_ssa(struct func *f, const ref *phis, uint32_t value, enum type type)
{
    return value == NONE ? ph_undef(f, type) : value < FIRST_PHI ? value : phis[value - FIRST_PHI];
}

static void fill_phi(struct func *f, const ref *phis, const struct ssa_phi *phi)
{
    const struct flow *flow = &f->flow;
    ref r = phis[phi->value - FIRST_PHI];
    enum type type = inst_at(f, r)->type;
    uint32_t first = inst_at(f, r)->first, count = count_preds(flow, phi->block);
    for (uint32_t i = 0; count != inst_at(f, r)->count && i < inst_at(f, r)->count; i++)
        f->pool.at[first + i] = ph_undef(f, type); /* some predecessors are unreachable */
    for (uint32_t i = 0; i < count; i++) {
        struct pred pred = flow->preds[flow->first_pred[phi->block] + i];
        struct edge edge = target_of(f, exit_of(flow, pred));
        f->pool.at[first + edge.index] = value_of_ssa(f, phis, phi->inputs[i], type);
    }
}

/* Returns, by its number, each phi and each pending read that is to be a load. */
static const ref *place_phis(struct promoter *p, const struct ssa_form *form)
{
    struct func *f = p->f;
    const struct ssa_phi *needed = form->phis;
    uint32_t end = FIRST_PHI + p->pending.count;
    for (uint32_t i = 0; i < form->num_phis; i++)
        end = MAX(end, needed[i].value + 1);
    ref *phis = NEW(p->scratch, ref, end - FIRST_PHI);
    for (uint32_t i = 0; i < form->loads.count; i++) {
        uint32_t read = form->loads.at[i].value - FIRST_PHI;
        phis[read] = p->pending.at[read];
    }
    for (uint32_t i = form->num_phis; i-- > 0;)
        phis[needed[i].value - FIRST_PHI] =
            ph_phi_new(f, needed[i].block, p->split.slices.at[needed[i].variable].type);
    for (uint32_t i = 0; i < form->num_phis; i++)
        fill_phi(f, phis, &needed[i]);
    for (const struct ssa_phi *phi = needed; f->debug && phi != needed + form->num_phis; phi++) {
        ref r = phis[phi->value - FIRST_PHI];
        VEC_PUSH(p->scratch, p->assignments, (struct cell_assignment){phi->variable, r, r, NONE});
    }
    return phis;
}

static void name_accesses(struct promoter *p, const ref *phis, struct ssa_access *accesses,
                          uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        accesses[i].value = value_of_ssa(p->f, phis, ph_ssa_resolve(p->ssa, accesses[i].value),
                                         p->split.slices.at[accesses[i].variable].type);
}

static void settle_pending_reads(struct promoter *p)
{
    struct func *f = p->f;
    struct ssa_form form = ph_ssa_finish_linear(p->ssa);
    const ref *phis = place_phis(p, &form);
    for (uint32_t i = 0; i < p->pending.count; i++) {
        ref r = p->pending.at[i];
        ref value =
            value_of_ssa(f, phis, ph_ssa_resolve(p->ssa, FIRST_PHI + i), inst_at(f, r)->type);
        p->f->reads_undefined |= inst_at(f, value)->op == OP_UNDEF;
        inst_at(f, r)->op = OP_COPY;
        inst_at(f, r)->args[0] = value;
    }
    if (UNLIKELY(form.loads.count)) {
        name_accesses(p, phis, form.loads.at, form.loads.count);
        name_accesses(p, phis, form.stores.at, form.stores.count);
        ph_demote_variables(f, p->scratch, &form);
    }
}

static void fold_constant_branches(struct func *f)
{
    bool any = false;
    for (block_index block = 0; block < f->blocks.count; block++) {
        if (block_at(f, block)->succs.count < 2)
            continue;
        resolve_operands(f, inst_at(f, block_at(f, block)->last));
        any |= ph_fold_branch(f, block);
    }
    if (any)
        ph_remove_unreachable(f);
}

static unsigned promote(struct func *f, struct sliced_slots split, struct arena *scratch)
{
    struct promoter p = {.f = f, .scratch = scratch, .split = split};
    const struct flow *flow = ph_func_flow(f);
    if (split.any_promoted)
        p.ssa = ph_ssa_begin(scratch, flow, split.slices.count, FIRST_PHI);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        if (p.ssa)
            ph_ssa_enter(p.ssa, flow->order[rank]);
        promote_block(&p, flow->order[rank]);
    }
    if (p.pending.count)
        settle_pending_reads(&p);
    if (UNLIKELY(f->debug) && split.any_promoted)
        ph_promote_views(f, &split, &p.assignments, scratch);
    fold_constant_branches(f);
    ph_sweep(f, scratch);
    return CLEANUP_SIMPLIFY | CLEANUP_TIDY | (split.holds_address ? CLEANUP_PROMOTE : 0);
}

static bool needs_promotion(const struct func *f)
{
    for (const struct inst *inst = f->insts.at, *end = inst + f->insts.count; inst != end; inst++) {
        bool has_args = ph_ops[inst->op].operands != 0 && ph_ops[inst->op].operands != LIST;
        if (has_args ? inst->op == OP_COPY || op_is(inst_at(f, inst->args[0])->op, FLOATING)
                     : inst->op == OP_SLOT)
            return true;
    }
    return false;
}

/* A front end leaves a third of its blocks empty or in chains, and all that follows pays for each.
 * But at level 0 a debugger must be able to stop at a jump that has a line to itself. */
static bool is_tidied_first(const struct func *f, const struct pass_context *context)
{
    return is_optimising(context) || !f->dbglocs.count;
}

unsigned ph_promote(struct func *f, const struct pass_context *context)
{
    if (is_tidied_first(f, context))
        ph_tidy(f, context);
    if (!needs_promotion(f))
        return CLEANUP_SIMPLIFY | CLEANUP_SWEEP | CLEANUP_TIDY;
    return promote(f, ph_split_slots(f, context), context->scratch);
}

unsigned ph_promote_again(struct func *f, const struct pass_context *context)
{
    if (!ph_may_split_slots(f, context->scratch))
        return 0;
    struct sliced_slots split = ph_split_slots(f, context);
    return split.any_promoted ? promote(f, split, context->scratch) : 0;
}
