/* Restating one instruction of an extended function. See restate.h, and for the constraints:
 *
 *   An early tied def is tied to a conversion of its input, which no other operand can share.
 *
 *   A temporary that is to have a clobbered register becomes a use, of a constant that is never
 *   made. As a use it keeps clear of the others; among the clobbers, of the defs.
 *
 *   Where an operand may have a tie or a subset, or else memory, it asks for the register. A flag
 *   tells an allocator that cares that memory would do. */
#include "regalloc/analysis/constraints.h"
#include "regalloc/extend/restate.h"
#include "regalloc/overlap/overlap.h"

/* ---- Added instructions --------------------------------------------------------------------- */

value_id ph_add_stand_in(struct restater *r, value_id like, unsigned flags)
{
    if (is_reference(r->given, like) && !(flags & PHIAL_RA_RECOMPUTE))
        flags |= r->reference_flags;
    VEC_PUSH(r->arena, r->draft.values,
             (phial_ra_value){r->given->values[like].cls, (uint8_t)flags});
    VEC_PUSH(r->arena, r->out->origins, like);
    if (r->given->sizes)
        VEC_PUSH(r->arena, r->draft.sizes, r->given->sizes[like]);
    return r->draft.values.count - 1;
}

void ph_add_restated(struct restater *r, unsigned flags, const phial_ra_operand *operands,
                     uint32_t count)
{
    VEC_PUSH(r->arena, r->out->inst_gaps, r->gap);
    VEC_PUSH(r->arena, r->draft.insts,
             (phial_ra_inst){.first_operand = r->draft.operands.count,
                             .num_operands = (uint16_t)count,
                             .flags = (uint16_t)(flags | r->keep_flags)});
    for (uint32_t k = 0; k < count; k++)
        VEC_PUSH(r->arena, r->draft.operands, operands[k]);
}

void ph_add_conversion(struct restater *r, value_id to, value_id from)
{
    phial_ra_operand operands[2] = {phial_ra_make_operand(to, PHIAL_RA_DEF, PHIAL_RA_TIED, 1),
                                    phial_ra_use(from)};
    ph_add_restated(r, 0, operands, 2);
}

/* A restated value that equals the client's. */
static value_id unpinned(struct restater *r, value_id value)
{
    if (!is_pinned(r->given, value))
        return value;
    phial_ra_operand def =
        phial_ra_fixed(phial_ra_def(ph_add_stand_in(r, value, 0)), r->given->anchors[value]);
    ph_add_restated(r, 0, &def, 1);
    return def.value;
}

void ph_restate_copy(struct restater *r, value_id to, value_id from)
{
    phial_ra_operand copy[2] = {phial_ra_def(to), phial_ra_use(unpinned(r, from))};
    if (is_pinned(r->given, to)) {
        phial_ra_operand use = phial_ra_fixed(copy[1], r->given->anchors[to]);
        ph_add_restated(r, 0, &use, 1);
    } else if (are_alike(r->given, to, from)) {
        ph_add_restated(r, PHIAL_RA_COPY, copy, 2);
    } else {
        ph_add_conversion(r, to, copy[1].value);
    }
}

value_id ph_restate_argument(struct restater *r, value_id to, value_id from)
{
    if (from == NONE)
        return is_reference(r->given, to) ? ph_add_stand_in(r, to, PHIAL_RA_RECOMPUTE) : NONE;
    value_id source = unpinned(r, from);
    if (are_alike(r->given, to, from))
        return source;
    value_id converted = ph_add_stand_in(r, to, 0);
    ph_add_conversion(r, converted, source);
    return converted;
}

void ph_add_sighting(struct restater *r, inst_id inst, operand_id operand, value_id value)
{
    if (r->assigned_by[value] == inst) {
        phial_ra_operand copy[2] = {phial_ra_def(ph_add_stand_in(r, value, 0)),
                                    phial_ra_use(value)};
        ph_add_restated(r, PHIAL_RA_COPY, copy, 2);
        value = copy[0].value;
    }
    VEC_PUSH(r->arena, r->out->sightings, (struct sighting){inst, operand, value, NONE});
}

/* ---- Operands, one by one ------------------------------------------------------------------- */

/* The instruction that is being restated. */
struct inst_draft {
    inst_id index;
    operand_id first, end;
    unsigned flags;
    bool *is_tied_to; /* by its own operands' numbers */
};

static void remove_operand(struct restater *r, struct inst_draft *inst, operand_id k,
                           operand_id fate)
{
    r->operands[k].constraint = PHIAL_RA_MEMORY;
    r->fates[k] = fate;
    inst->flags &= ~(unsigned)PHIAL_RA_COMMUTES;
}

static void restate_pinned(struct restater *r, struct inst_draft *inst, operand_id k)
{
    phial_ra_operand *operand = &r->operands[k];
    bool is_content =
        operand->constraint <= PHIAL_RA_ANY || (operand->constraint == PHIAL_RA_FIXED &&
                                                operand->arg == r->given->anchors[operand->value]);
    if (is_def(*operand) || (is_content && !inst->is_tied_to[k - inst->first])) {
        remove_operand(r, inst, k, NONE);
        return;
    }
    value_id *stand_in = map_slot(r->arena, &r->stand_ins, pair_key(inst->index, operand->value));
    if (*stand_in == NONE)
        *stand_in = unpinned(r, operand->value);
    operand->value = *stand_in;
}

/* Defs for different edges that are fixed to one register are a single def, of the largest size. */
static void restate_edge_def(struct restater *r, struct inst_draft *inst, operand_id k)
{
    phial_ra_operand *def = &r->operands[k];
    if (def->constraint == PHIAL_RA_FIXED) {
        phial_ra_loc reg = phial_ra_reg_loc(r->given->values[def->value].cls, def->arg);
        operand_id *first = map_slot(r->arena, &r->shared_defs, pair_key(inst->index, reg));
        *first = MIN(*first, k);
        operand_id *rival =
            map_slot(r->arena, &r->edge_defs, pair_key(*first, edge_of_def(r->given, k)));
        *rival = MIN(*rival, k);
        if (*first != k && *rival == k) {
            value_id *shared = &r->operands[*first].value;
            if (bytes_of(r->given, def->value) > bytes_of(r->given, r->out->origins.at[*shared]))
                *shared = ph_add_stand_in(r, def->value, 0);
            remove_operand(r, inst, k, *first);
            return;
        }
    }
    def->value = ph_add_stand_in(r, def->value, 0);
}

static void restate_tie(struct restater *r, struct inst_draft *inst, operand_id k)
{
    phial_ra_operand *def = &r->operands[k], *use = &r->operands[inst->first + def->arg];
    if (use->constraint == PHIAL_RA_SUBSET_OR_MEMORY)
        use->constraint = PHIAL_RA_SUBSET;
    if (use->constraint == PHIAL_RA_ANY) {
        use->constraint = PHIAL_RA_REG;
        inst->flags |= def->role == PHIAL_RA_DEF ? INST_TIE_MAY_FOLD : 0;
    }
    if (def->role == PHIAL_RA_EARLY_DEF) {
        value_id own = ph_add_stand_in(r, r->out->origins.at[use->value], 0);
        ph_add_conversion(r, own, use->value);
        use->value = own;
        def->role = PHIAL_RA_DEF;
    }
}

static void restate_operand(struct restater *r, struct inst_draft *inst, operand_id k)
{
    phial_ra_operand operand = r->operands[k];
    r->fates[k] = k;
    if (operand.constraint == PHIAL_RA_ANYWHERE) {
        remove_operand(r, inst, k, NONE);
        if (!(r->given->values[operand.value].flags & (PHIAL_RA_PINNED | PHIAL_RA_RECOMPUTE)))
            ph_add_sighting(r, inst->index, k, operand.value);
    } else if (is_pinned(r->given, operand.value)) {
        restate_pinned(r, inst, k);
    } else if (edge_of_def(r->given, k)) {
        restate_edge_def(r, inst, k);
    }
}

/* ---- Choices -------------------------------------------------------------------------------- */

/* A way to state the operands of one class, and of those that are aliased with it. */
struct phrasing {
    struct restater *r;
    const struct inst_draft *inst;
    const phial_ra_operand *before; /* the instruction's operands, before any was tried */
    const uint64_t *idle;           /* by class: the clobbered registers that no def can be in */
    unsigned classes;
    uint32_t num_clobbered; /* temporaries that take clobbered registers */
    bool in_memory;         /* the operands that may have a subset or memory */
};

static uint16_t subset_index(struct restater *r, inst_id inst, uint64_t regs)
{
    uint32_t *index = map_slot(r->arena, &r->subset_ids, regs);
    if (*index == NONE) {
        *index = r->subsets.count;
        VEC_PUSH(r->arena, r->subsets, regs);
    }
    if (*index > UINT16_MAX)
        ph_fail(r->arena->fault, PHIAL_ERR_INPUT, inst,
                "instruction %u: its temporaries make more than 65,536 subsets", inst);
    return (uint16_t)*index;
}

static bool is_phrased(const struct phrasing *p, uint32_t k)
{
    return p->classes >> p->r->draft.values.at[p->before[k].value].cls & 1;
}

/* The clobbered registers that operand `k` could take, if it is a temporary. */
static uint64_t regs_for_temporary(const struct phrasing *p, uint32_t k)
{
    phial_ra_operand operand = p->before[k];
    if (operand.role != PHIAL_RA_EARLY_DEF || !p->r->is_temporary[operand.value] ||
        !is_phrased(p, k) || !needs_register(operand))
        return 0;
    return candidate_regs(p->r->out->job, operand, PHASE_BEFORE, 0) &
           p->idle[p->r->given->values[operand.value].cls];
}

static void find_idle_clobbers(const struct restater *r, const struct inst_draft *inst,
                               uint64_t *idle)
{
    const phial_ra_machine *machine = r->given->machine;
    uint64_t for_defs[PHIAL_RA_MAX_CLASSES];
    for (unsigned cls = 0; cls < machine->num_classes; cls++) {
        idle[cls] = clobbered_by(&r->solver.func, &r->given->insts[inst->index], cls);
        for_defs[cls] = r->solver.banks[cls].allocatable & ~idle[cls];
    }
    for (operand_id k = inst->first; k < inst->end; k++)
        if (r->operands[k].role == PHIAL_RA_DEF && r->operands[k].constraint == PHIAL_RA_FIXED)
            for_defs[r->draft.values.at[r->operands[k].value].cls] |= bit(r->operands[k].arg);
    for (unsigned cls = 0; cls < machine->num_classes; cls++)
        idle[cls] &= ~ph_regs_touched(machine, for_defs, cls);
}

static void apply_phrasing(const struct phrasing *p)
{
    struct restater *r = p->r;
    for (uint32_t k = 0, left = p->num_clobbered; k < p->inst->end - p->inst->first; k++) {
        phial_ra_operand operand = p->before[k];
        if (!is_phrased(p, k))
            continue;
        uint64_t regs = left ? regs_for_temporary(p, k) : 0;
        if (regs) {
            left--;
            operand.role = PHIAL_RA_USE;
            operand.value = ph_add_stand_in(r, operand.value, PHIAL_RA_RECOMPUTE);
            VEC_LAST(r->out->origins) = NONE;
            if (operand.constraint != PHIAL_RA_FIXED)
                operand = phial_ra_make_operand(operand.value, PHIAL_RA_USE, PHIAL_RA_SUBSET,
                                                subset_index(r, p->inst->index, regs));
        } else if (operand.constraint == PHIAL_RA_SUBSET_OR_MEMORY) {
            operand.constraint = p->in_memory ? PHIAL_RA_MEMORY : PHIAL_RA_SUBSET;
        }
        r->operands[p->inst->first + k] = operand;
    }
    r->out->machine.subsets = r->subsets.at;
    r->out->machine.num_subsets = r->subsets.count;
}

static void try_phrasing(void *argument)
{
    const struct phrasing *p = argument;
    struct restater *r = p->r;
    apply_phrasing(p);
    r->solver.func.machine = &r->out->machine;
    r->solver.func.operands = r->operands;
    r->solver.func.values = r->draft.values.at;
    struct arena_mark mark = arena_mark(r->arena);
    ph_solve_constraints(&r->solver, p->inst->index, lowest_bit(p->classes),
                         NEW(r->arena, phial_ra_loc, p->inst->end - p->inst->first));
    ph_arena_release(r->arena, mark);
}

static bool phrasing_works(struct phrasing *p)
{
    struct fault *fault = p->r->arena->fault;
    phial_status status = ph_attempt(fault, try_phrasing, p);
    if (status == PHIAL_ERR_MEMORY)
        ph_fail(fault, status, NONE, "out of memory");
    return status == PHIAL_OK;
}

/* Prefers clobbered registers for temporaries, since nothing else can be kept there, and registers
 * to memory. The last way is tried in earnest, and its failure is the client's. */
static void choose_phrasing(struct phrasing p)
{
    for (uint32_t k = 0; k < p.inst->end - p.inst->first; k++)
        p.num_clobbered += regs_for_temporary(&p, k) != 0;
    for (p.num_clobbered = MIN(p.num_clobbered, MAX_DEMANDS);; p.num_clobbered--) {
        p.in_memory = false;
        if (phrasing_works(&p))
            return;
        p.in_memory = true;
        if (p.num_clobbered == 0)
            break;
        if (phrasing_works(&p))
            return;
    }
    try_phrasing(&p);
}

/* The classes whose operands do more than take any of plenty of registers. */
static unsigned classes_to_solve(const struct restater *r, const struct inst_draft *inst)
{
    unsigned classes = 0;
    for (operand_id k = inst->first; k < inst->end; k++) {
        unsigned cls = r->draft.values.at[r->operands[k].value].cls;
        if (r->operands[k].constraint > PHIAL_RA_ANY || r->given->insts[inst->index].clobbers ||
            r->solver.banks[cls].aliasing ||
            inst->end - inst->first > r->given->machine->classes[cls].num_order)
            classes |= classes_with(&r->solver, cls);
    }
    return classes;
}

static void settle_constraints(struct restater *r, const struct inst_draft *inst, bool is_reachable)
{
    unsigned classes = classes_to_solve(r, inst);
    if (!classes)
        return;
    uint64_t idle[PHIAL_RA_MAX_CLASSES] = {0};
    if (r->given->insts[inst->index].clobbers)
        find_idle_clobbers(r, inst, idle);
    struct phrasing phrasing = {.r = r,
                                .inst = inst,
                                .before =
                                    NEW_COPY(r->arena, phial_ra_operand, r->operands + inst->first,
                                             inst->end - inst->first),
                                .idle = idle};
    FOR_BITS (cls, leading_classes(&r->solver, classes)) {
        phrasing.classes = classes_with(&r->solver, cls);
        if (is_reachable)
            choose_phrasing(phrasing);
        else
            apply_phrasing(&phrasing);
    }
}

/* Whether it has operands in subsets, and memory would do for them all. */
static bool subsets_may_fold(const struct restater *r, const struct inst_draft *inst)
{
    bool any = false;
    for (operand_id k = inst->first; k < inst->end; k++) {
        if (r->operands[k].constraint != PHIAL_RA_SUBSET)
            continue;
        if (r->given->operands[k].constraint != PHIAL_RA_SUBSET_OR_MEMORY ||
            inst->is_tied_to[k - inst->first])
            return false;
        any = true;
    }
    return any;
}

/* ---- Instructions --------------------------------------------------------------------------- */

void ph_begin_restated_inst(struct restater *r, inst_id i)
{
    const phial_ra_inst *inst = &r->given->insts[i];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(r->operands[k]))
            r->assigned_by[r->operands[k].value] = i;
}

static void emit_restated_inst(struct restater *r, const struct inst_draft *inst)
{
    operand_id *restated = r->out->restated, first = r->draft.operands.count;
    ph_add_restated(r, inst->flags, NULL, 0);
    for (operand_id k = inst->first; k < inst->end; k++) {
        if (r->fates[k] == k) {
            restated[k] = r->draft.operands.count;
            VEC_PUSH(r->arena, r->draft.operands, r->operands[k]);
        } else if (r->fates[k] != NONE) {
            restated[k] = restated[r->fates[k]];
        }
    }
    for (operand_id k = first; k < r->draft.operands.count; k++) {
        phial_ra_operand *operand = &r->draft.operands.at[k];
        if (operand->constraint == PHIAL_RA_TIED)
            operand->arg = (uint16_t)(restated[inst->first + operand->arg] - first);
    }
    VEC_LAST(r->draft.insts).num_operands = (uint16_t)(r->draft.operands.count - first);
    VEC_LAST(r->draft.insts).clobbers = r->given->insts[inst->index].clobbers;
}

void ph_finish_restated_inst(struct restater *r, inst_id i, bool is_reachable)
{
    const phial_ra_inst *given = &r->given->insts[i];
    struct inst_draft inst = {.index = i,
                              .first = given->first_operand,
                              .end = given->first_operand + given->num_operands,
                              .flags = given->flags & ~(unsigned)PHIAL_RA_SAFEPOINT,
                              .is_tied_to = NEW_ZEROED(r->arena, bool, given->num_operands)};
    for (operand_id k = inst.first; k < inst.end; k++)
        if (r->operands[k].constraint == PHIAL_RA_TIED &&
            !is_pinned(r->given, r->operands[k].value))
            inst.is_tied_to[r->operands[k].arg] = true;
    for (operand_id k = inst.first; k < inst.end; k++)
        restate_operand(r, &inst, k);
    for (operand_id k = inst.first; k < inst.end; k++)
        if (r->operands[k].constraint == PHIAL_RA_TIED)
            restate_tie(r, &inst, k);
    settle_constraints(r, &inst, is_reachable);
    if (subsets_may_fold(r, &inst))
        inst.flags |= INST_SUBSETS_MAY_FOLD;
    emit_restated_inst(r, &inst);
}
