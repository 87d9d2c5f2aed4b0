/* Each change leaves a satisfiable instruction satisfiable: it loosens a constraint, or adds an
 * operand that needs no register or that is sure to find one. */
#include "generate_extended.h"

#include "base/bits.h"
#include "generate.h"
#include "regalloc/context.h"
#include "regalloc/draft.h"

enum extra {
    REFERENCE,
    INTERIOR,
    SAFEPOINT,
    ROOTS_IN_MEMORY,
    ANYWHERE,
    PINNED,
    LOOSE_SUBSET,
    LOOSE_TIE,
    EARLY_TIE,
    TEMPORARY,
    EDGE_DEF,
    EDGE_CLOBBERS,
    NUM_EXTRAS
};

struct extender {
    struct arena *arena;
    uint64_t *state;
    uint8_t rates[NUM_EXTRAS]; /* in percent */
    const phial_ra_func *old;
    struct func_draft draft;
    index_vec named;   /* the values that operands have named so far */
    index_vec pins;    /* only the last is ever assigned again */
    bool *is_assigned; /* by old value */
    uint64_t pinned[PHIAL_RA_MAX_CLASSES];

    /* The current instruction. */
    phial_ra_inst *inst;
    bool is_entry, names_recomputable;
};

static uint32_t below(struct extender *x, uint32_t bound)
{
    return random_below(x->state, bound);
}

static bool wants(struct extender *x, enum extra extra)
{
    return below(x, 100) < x->rates[extra];
}

static uint64_t allocatable(const phial_ra_class *cls)
{
    uint64_t regs = 0;
    for (uint32_t i = 0; i < cls->num_order; i++)
        regs |= bit(cls->order[i]);
    return regs;
}

/* Whether the class's registers stand alone, so that to count them is to know what is free. */
static bool is_simple(const struct extender *x, unsigned cls)
{
    const phial_ra_overlap *overlaps = x->old->machine->overlaps;
    return !overlaps || !overlaps[cls].units;
}

/* ---- Values --------------------------------------------------------------------------------- */

static value_id add_value(struct extender *x, unsigned cls, unsigned flags)
{
    VEC_PUSH(x->arena, x->draft.values, (phial_ra_value){(uint8_t)cls, (uint8_t)flags});
    return x->draft.values.count - 1;
}

static bool has_whole_size(const struct extender *x, value_id value)
{
    const phial_ra_func *old = x->old;
    return !old->sizes || value >= old->num_values ||
           (old->sizes[value].size == 0 && old->sizes[value].align == 0);
}

/* By value: whether it is valid to make it a reference. */
static bool *find_possible_references(struct extender *x)
{
    const phial_ra_func *old = x->old;
    bool *possible = NEW(x->arena, bool, old->num_values), entry_has_preds = false;
    for (edge_id e = 0; e < old->num_edges; e++)
        entry_has_preds |= old->edges[e].target == 0;
    for (value_id value = 0; value < old->num_values; value++)
        possible[value] = !entry_has_preds && !old->values[value].flags && x->is_assigned[value];
    for (operand_id k = 0; k < old->insts[0].num_operands; k++)
        possible[old->operands[k].value] &= is_def(old->operands[k]);
    for (const phial_ra_inst *inst = old->insts; inst != old->insts + old->num_insts; inst++)
        if (inst->flags & PHIAL_RA_COPY &&
            old->values[old->operands[inst->first_operand].value].flags)
            possible[old->operands[inst->first_operand + 1].value] = false;
    return possible;
}

static void mark_references(struct extender *x)
{
    const bool *possible = find_possible_references(x);
    index_vec bases = {0};
    for (value_id value = 0; value < x->old->num_values; value++) {
        if (!possible[value] || !wants(x, REFERENCE))
            continue;
        if (bases.count && wants(x, INTERIOR)) {
            x->draft.values.at[value].flags = PHIAL_RA_INTERIOR;
            ph_draft_set(x->arena, &x->draft.anchors, value,
                         bases.at[bases.count - 1 - below(x, MIN(bases.count, 3))]);
        } else {
            x->draft.values.at[value].flags = PHIAL_RA_REFERENCE;
            VEC_PUSH(x->arena, bases, value);
        }
    }
}

static bool defines_recomputable(const phial_ra_func *func, const phial_ra_inst *inst)
{
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(func->operands[k]) && func->values[func->operands[k].value].flags)
            return true;
    return false;
}

/* Pins values to reserved registers that no operand is fixed to, and spares those from clobbers. */
static void add_pins(struct extender *x)
{
    const phial_ra_func *old = x->old;
    uint64_t fixed[PHIAL_RA_MAX_CLASSES] = {0};
    for (operand_id k = 0; k < old->num_operands; k++)
        if (old->operands[k].constraint == PHIAL_RA_FIXED)
            fixed[old->values[old->operands[k].value].cls] |= bit(old->operands[k].arg);
    for (unsigned c = 0; c < old->machine->num_classes; c++) {
        const phial_ra_class *cls = &old->machine->classes[c];
        FOR_BITS (reg, low_bits(cls->num_regs) & ~allocatable(cls) & ~fixed[c]) {
            if (!x->rates[PINNED] || !is_simple(x, c) || below(x, 3) == 0 ||
                defines_recomputable(old, old->insts))
                continue;
            VEC_PUSH(x->arena, x->pins, add_value(x, c, PHIAL_RA_PINNED));
            ph_draft_set(x->arena, &x->draft.anchors, VEC_LAST(x->pins), reg);
            x->pinned[c] |= bit(reg);
        }
    }
    for (uint32_t i = 0; i < old->num_clobber_sets * old->machine->num_classes; i++)
        VEC_PUSH(x->arena, x->draft.clobbers,
                 old->clobbers[i] & ~x->pinned[i % old->machine->num_classes]);
}

/* Now and then, a pinned value to read in place of `value`. */
static value_id maybe_pinned(struct extender *x, value_id value, bool may_vary)
{
    if (value == NONE || x->pins.count <= !may_vary || !wants(x, PINNED))
        return value;
    value_id pin = x->pins.at[below(x, x->pins.count - !may_vary)];
    return x->draft.values.at[pin].cls == x->draft.values.at[value].cls && has_whole_size(x, value)
               ? pin
               : value;
}

/* ---- Instructions --------------------------------------------------------------------------- */

static phial_ra_operand *operand_of(struct extender *x, uint32_t k)
{
    return &x->draft.operands.at[x->inst->first_operand + k];
}

static void append(struct extender *x, phial_ra_operand operand)
{
    VEC_PUSH(x->arena, x->draft.operands, operand);
    x->inst->num_operands++;
}

static bool is_reference_value(const struct extender *x, value_id value)
{
    return x->draft.values.at[value].flags & (PHIAL_RA_REFERENCE | PHIAL_RA_INTERIOR);
}

static void loosen_tie(struct extender *x, phial_ra_operand *def)
{
    phial_ra_operand *use = operand_of(x, def->arg);
    if (use->constraint == PHIAL_RA_REG && wants(x, LOOSE_TIE))
        use->constraint = PHIAL_RA_ANY;
    if (use->constraint != PHIAL_RA_FIXED && !(x->inst->flags & PHIAL_RA_COMMUTES) &&
        wants(x, EARLY_TIE))
        def->role = PHIAL_RA_EARLY_DEF;
}

static void vary_operands(struct extender *x, bool may_read_pins)
{
    bool is_copy = x->inst->flags & PHIAL_RA_COPY;
    for (uint32_t k = 0; k < x->inst->num_operands; k++) {
        phial_ra_operand *operand = operand_of(x, k);
        bool is_placed =
            operand->constraint == PHIAL_RA_FIXED || operand->constraint == PHIAL_RA_STACK;
        VEC_PUSH(x->arena, x->named, operand->value);
        if (may_read_pins && !is_def(*operand) && !is_placed)
            operand->value = maybe_pinned(x, operand->value, !x->names_recomputable);
        if (is_copy || !wants(x, LOOSE_SUBSET))
            continue;
        if (operand->constraint == PHIAL_RA_ANY && x->old->machine->num_subsets) {
            operand->constraint = PHIAL_RA_SUBSET;
            operand->arg = (uint16_t)below(x, x->old->machine->num_subsets);
        }
        if (operand->constraint == PHIAL_RA_SUBSET)
            operand->constraint = PHIAL_RA_SUBSET_OR_MEMORY;
    }
    for (uint32_t k = 0; k < x->inst->num_operands; k++)
        if (operand_of(x, k)->constraint == PHIAL_RA_TIED)
            loosen_tie(x, operand_of(x, k));
}

static void add_temporaries(struct extender *x)
{
    unsigned cls = below(x, x->old->machine->num_classes);
    uint32_t room = count_bits(clobbered_by(x->old, x->inst, cls) &
                               allocatable(&x->old->machine->classes[cls]));
    bool clobbers_all = x->inst->num_operands == 0;
    for (unsigned c = 0; c < x->old->machine->num_classes; c++)
        clobbers_all &=
            clobbered_by(x->old, x->inst, c) == low_bits(x->old->machine->classes[c].num_regs);
    if (!is_simple(x, cls))
        room = clobbers_all;
    while (room > x->inst->num_operands && wants(x, TEMPORARY))
        append(x, phial_ra_make_operand(add_value(x, cls, 0), PHIAL_RA_EARLY_DEF, PHIAL_RA_REG, 0));
}

static void add_sightings(struct extender *x, bool may_read_pins)
{
    while (x->named.count && wants(x, ANYWHERE)) {
        uint32_t back = below(x, below(x, 8) ? MIN(x->named.count, 12) : x->named.count);
        value_id value = x->named.at[x->named.count - 1 - back];
        if (!x->is_entry || !is_reference_value(x, value))
            append(x, phial_ra_make_operand(may_read_pins ? maybe_pinned(x, value, false) : value,
                                            PHIAL_RA_USE, PHIAL_RA_ANYWHERE, 0));
    }
}

/* Assigns the last pinned value: as a result, or in place. */
static void assign_pin(struct extender *x)
{
    value_id pin = VEC_LAST(x->pins);
    for (uint32_t k = 0; k < x->inst->num_operands; k++)
        if (operand_of(x, k)->value == pin)
            return;
    if (x->inst->flags & PHIAL_RA_COPY) {
        value_id source = operand_of(x, 1)->value;
        if (x->draft.values.at[source].cls != x->draft.values.at[pin].cls ||
            !has_whole_size(x, source))
            return;
        VEC_PUSH(x->arena, x->draft.insts,
                 (phial_ra_inst){x->draft.operands.count, 0, PHIAL_RA_COPY, 0});
        x->inst = &VEC_LAST(x->draft.insts);
        append(x, phial_ra_def(pin));
        append(x, phial_ra_use(source));
    } else if (below(x, 2)) {
        append(x, phial_ra_def(pin));
    } else {
        append(x, phial_ra_use(pin));
        append(x,
               phial_ra_make_operand(pin, PHIAL_RA_DEF, PHIAL_RA_TIED, x->inst->num_operands - 1u));
    }
}

static void make_safepoint(struct extender *x)
{
    unsigned flags =
        PHIAL_RA_SAFEPOINT | (wants(x, ROOTS_IN_MEMORY) ? PHIAL_RA_ROOTS_IN_MEMORY : 0);
    for (uint32_t k = 0; k < x->inst->num_operands; k++) {
        phial_ra_operand operand = *operand_of(x, k);
        if (is_reference_value(x, operand.value) && operand.role == PHIAL_RA_EARLY_DEF)
            return;
        if (is_reference_value(x, operand.value) && operand.role == PHIAL_RA_LATE_USE &&
            operand.constraint != PHIAL_RA_MEMORY && operand.constraint != PHIAL_RA_STACK)
            flags = PHIAL_RA_SAFEPOINT;
    }
    x->inst->flags |= (uint16_t)flags;
}

static void extend_inst(struct extender *x, const phial_ra_inst *old)
{
    VEC_PUSH(x->arena, x->draft.insts,
             (phial_ra_inst){x->draft.operands.count, 0, old->flags, old->clobbers});
    x->inst = &VEC_LAST(x->draft.insts);
    x->is_entry = old == x->old->insts;
    x->names_recomputable = defines_recomputable(x->old, old);
    for (uint32_t k = 0; k < old->num_operands; k++)
        append(x, x->old->operands[old->first_operand + k]);
    bool may_read_pins = !x->is_entry && (!x->names_recomputable || old->num_operands == 1 ||
                                          old->flags & PHIAL_RA_COPY);
    vary_operands(x, may_read_pins);
    if (!(old->flags & PHIAL_RA_COPY)) {
        if (may_read_pins && x->pins.count > 1 && wants(x, PINNED))
            append(x, phial_ra_use(x->pins.at[0]));
        add_temporaries(x);
        add_sightings(x, may_read_pins);
        if (!x->is_entry && wants(x, SAFEPOINT))
            make_safepoint(x);
    }
    for (uint32_t i = 0; x->is_entry && i < x->pins.count; i++)
        append(x, phial_ra_def(x->pins.at[i]));
    if (x->pins.count && !x->is_entry && !x->names_recomputable && wants(x, PINNED))
        assign_pin(x);
}

/* ---- Edges ---------------------------------------------------------------------------------- */

/* A fixed one may get a twin, in the same register on another edge. */
static void give_defs_edges(struct extender *x, uint32_t num_edges)
{
    for (uint32_t k = 0, count = x->inst->num_operands; k < count; k++) {
        phial_ra_operand def = *operand_of(x, k);
        phial_ra_value value = x->draft.values.at[def.value];
        if (def.role != PHIAL_RA_DEF || value.flags & (PHIAL_RA_RECOMPUTE | PHIAL_RA_PINNED) ||
            !wants(x, EDGE_DEF))
            continue;
        uint32_t edge = below(x, num_edges);
        ph_draft_set(x->arena, &x->draft.def_edges, x->inst->first_operand + k, 1 + edge);
        if (def.constraint != PHIAL_RA_FIXED || num_edges == 1 || x->named.count == 0)
            continue;
        def.value = x->named.at[below(x, x->named.count)];
        phial_ra_value twin = x->draft.values.at[def.value];
        bool fits = twin.cls == value.cls && !(twin.flags & PHIAL_RA_RECOMPUTE);
        for (uint32_t other = 0; other < x->inst->num_operands; other++)
            fits &= operand_of(x, other)->value != def.value || !is_def(*operand_of(x, other));
        if (!fits)
            continue;
        append(x, def);
        ph_draft_set(x->arena, &x->draft.def_edges, x->draft.operands.count - 1,
                     1 + (edge + 1) % num_edges);
    }
}

static void add_edge_clobbers(struct extender *x)
{
    const phial_ra_machine *machine = x->old->machine;
    bool all = below(x, 2);
    assert(machine->num_classes > 0);
    for (unsigned c = 0; c < machine->num_classes; c++) {
        uint64_t regs = all ? UINT64_MAX : below(x, UINT32_MAX);
        VEC_PUSH(x->arena, x->draft.clobbers,
                 regs & low_bits(machine->classes[c].num_regs) & ~x->pinned[c]);
    }
    ph_draft_set(x->arena, &x->draft.edge_clobbers, x->draft.edges.count - 1,
                 x->draft.clobbers.count / machine->num_classes);
}

static void extend_block(struct extender *x, const phial_ra_block *block)
{
    const phial_ra_func *old = x->old;
    ph_draft_start_block(x->arena, &x->draft, block->frequency);
    for (uint32_t p = 0; p < block->num_params; p++)
        VEC_PUSH(x->arena, x->draft.params, old->params[block->first_param + p]);
    for (uint32_t i = 0; i < block->num_insts; i++)
        extend_inst(x, &old->insts[block->first_inst + i]);
    if (block->num_edges)
        give_defs_edges(x, block->num_edges);
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        VEC_PUSH(x->arena, x->draft.edges, old->edges[e]);
        for (uint32_t p = 0; p < old->blocks[old->edges[e].target].num_params; p++)
            VEC_PUSH(x->arena, x->draft.args,
                     maybe_pinned(x, old->args[old->edges[e].first_arg + p], true));
        if (wants(x, EDGE_CLOBBERS))
            add_edge_clobbers(x);
        if (old->edge_frequencies)
            ph_draft_set_edge_frequency(x->arena, &x->draft, old->edge_frequencies[e]);
    }
}

phial_ra_func extend_at_random(struct arena *arena, uint64_t *state, const phial_ra_func *func)
{
    static const uint8_t rates[] = {10, 20, 35, 60, 80};
    struct extender x = {.arena = arena,
                         .state = state,
                         .old = func,
                         .draft.flags = func->flags,
                         .is_assigned = NEW_ZEROED(arena, bool, func->num_values)};
    uint32_t rarity = 1 + below(&x, 3);
    for (unsigned extra = 0; extra < NUM_EXTRAS; extra++)
        x.rates[extra] = below(&x, rarity) == 0 ? rates[below(&x, COUNT_OF(rates))] : 0;
    if (x.rates[REFERENCE])
        x.rates[SAFEPOINT] = rates[below(&x, COUNT_OF(rates))];

    for (operand_id k = 0; k < func->num_operands; k++)
        x.is_assigned[func->operands[k].value] |= is_def(func->operands[k]);
    for (uint32_t p = 0; p < func->num_params; p++)
        x.is_assigned[func->params[p]] = true;
    for (value_id value = 0; value < func->num_values; value++) {
        add_value(&x, func->values[value].cls, func->values[value].flags);
        if (func->sizes)
            VEC_PUSH(arena, x.draft.sizes, func->sizes[value]);
    }
    mark_references(&x);
    add_pins(&x);
    for (block_id b = 0; b < func->num_blocks; b++)
        extend_block(&x, &func->blocks[b]);
    ph_draft_complete(arena, &x.draft);
    phial_ra_func extended = ph_draft_finish(&x.draft, func->machine);
    extended.flags |= ph_ra_is_extended(&extended) ? PHIAL_RA_EXTENDED : 0;
    return extended;
}
