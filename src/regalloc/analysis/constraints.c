/* An exact solver for one instruction's register constraints.
 *
 * Method: operands that hold a register only before the instruction acts form one bipartite
 * matching, and those that hold one only after it form another. The few that hold one throughout
 * are in both, and the two must agree on them. Each is matched by augmenting paths; where they
 * disagree on an operand, the search tries each register for it.
 *
 *     early %t = op %a:subset(0), %b        with r0, r1 and r2, of which subset 0 is r0
 *
 * %t is in both matchings, and first takes r0. %a then finds r0 taken, and moves %t on to r1 along
 * an augmenting path. %b gets r2. The second matching has only %t, and offers it r1 first. */
#include "regalloc/analysis/constraints.h"

#include "regalloc/analysis/demote.h"
#include "regalloc/overlap/overlap.h"

/* Agreement is NP-hard in general, so the search has a limit, far beyond any real instruction. */
enum { MAX_SEARCH_STEPS = 100000, UNMATCHED = 0xff };

struct solver {
    struct reg_demand demands[MAX_DEMANDS];
    uint32_t count;
    uint32_t steps;
    const struct bank *bank;
    uint8_t holder[PHIAL_RA_MAX_REGS];
    uint64_t taken, visited;
};

/* Recurses at most once for each register. */
static bool augment(struct solver *s, uint32_t d, unsigned side)
{
    struct reg_demand *demand = &s->demands[d];
    uint64_t open = demand->regs & ~s->taken;
    unsigned reg = UNMATCHED;
    if (open && side == 1 && demand->phases & PHASE_BEFORE && open & bit(demand->reg[0]))
        reg = demand->reg[0];
    else if (open)
        reg = open & s->bank->allocatable ? first_in_order(s->bank, open) : lowest_bit(open);
    while (reg == UNMATCHED && demand->regs & ~s->visited) {
        unsigned next = lowest_bit(demand->regs & ~s->visited);
        s->visited |= bit(next);
        if (augment(s, s->holder[next], side))
            reg = next;
    }
    if (reg == UNMATCHED)
        return false;
    s->taken |= bit(reg);
    s->holder[reg] = (uint8_t)d;
    demand->reg[side] = (uint8_t)reg;
    return true;
}

/* Returns NONE, or a demand that is left without a register. */
static uint32_t match_phases(struct solver *s)
{
    for (unsigned side = 0; side < 2; side++) {
        s->taken = 0;
        /* Those in both phases go first, where they are likeliest to get the same register. */
        for (unsigned round = 0; round < 2; round++) {
            unsigned phases = round == 0 ? PHASE_BEFORE | PHASE_AFTER : PHASE_BEFORE << side;
            for (uint32_t d = 0; d < s->count; d++) {
                s->visited = 0;
                if (s->demands[d].phases == phases && !augment(s, d, side))
                    return d;
            }
        }
    }
    return NONE;
}

/* Recurses at most once for each register. */
static bool search_assignment(struct solver *s)
{
    if (++s->steps > MAX_SEARCH_STEPS || match_phases(s) != NONE)
        return false;
    struct reg_demand *torn = NULL;
    for (struct reg_demand *d = s->demands; d != s->demands + s->count; d++)
        if (d->phases == (PHASE_BEFORE | PHASE_AFTER) && d->reg[0] != d->reg[1] &&
            (!torn || count_bits(d->regs) < count_bits(torn->regs)))
            torn = d;
    if (!torn)
        return true;

    uint64_t regs = torn->regs;
    unsigned first = torn->reg[1];
    for (uint64_t left = regs; left; left &= ~torn->regs) {
        torn->regs = bit(left & bit(first) ? first : lowest_bit(left));
        if (search_assignment(s))
            return true;
    }
    torn->regs = regs;
    return false;
}

static _Noreturn void refuse_operand(const struct job *job, inst_id inst, uint32_t index,
                                     const char *cause)
{
    inst = client_inst(job, inst);
    ph_fail(&job->ra->fault, PHIAL_ERR_INPUT, inst,
            "instruction %u cannot be satisfied: operand %u %s", inst, index, cause);
}

/* Uses of one value that are fixed to one register are one demand, unless one would overwrite it
 * while the other is still needed. Returns the demand that `added` became part of. */
static uint32_t add_demand(struct solver *s, const phial_ra_operand *operands,
                           struct reg_demand added)
{
    phial_ra_operand operand = operands[added.operand];
    for (uint32_t d = 0; operand.constraint == PHIAL_RA_FIXED && !is_def(operand) && d < s->count;
         d++) {
        struct reg_demand *demand = &s->demands[d];
        phial_ra_operand other = operands[demand->operand];
        if (other.constraint != PHIAL_RA_FIXED || other.arg != operand.arg ||
            other.value != operand.value || is_def(other))
            continue;
        if (demand->phases & added.phases & PHASE_AFTER && (demand->written || added.written))
            continue;
        demand->regs &= added.regs;
        demand->phases |= added.phases;
        demand->written |= added.written;
        return d;
    }
    if (s->count == COUNT_OF(s->demands))
        return NONE;
    s->demands[s->count] = added;
    return s->count++;
}

static bool is_of_classes(const phial_ra_func *func, phial_ra_operand operand, unsigned classes)
{
    return classes >> func->values[operand.value].cls & 1;
}

/* Leaves in locs[k] the demand that operand k belongs to, or NONE if it needs no register. */
static void list_demands(struct solver *s, const struct job *job, inst_id i, unsigned classes,
                         uint32_t *locs)
{
    const phial_ra_func *func = &job->func;
    const phial_ra_inst *inst = &func->insts[i];
    const phial_ra_operand *operands = func->operands + inst->first_operand;
    for (uint32_t k = 0; k < inst->num_operands; k++)
        if (is_of_classes(func, operands[k], classes))
            locs[k] = 0;
    for (uint32_t k = 0; k < inst->num_operands; k++)
        if (is_of_classes(func, operands[k], classes) && operands[k].constraint == PHIAL_RA_TIED &&
            locs[operands[k].arg]++)
            refuse_operand(job, i, k, "is tied to a use that another def is tied to");

    for (uint32_t k = 0; k < inst->num_operands; k++) {
        if (!is_of_classes(func, operands[k], classes))
            continue;
        bool is_tied_to = locs[k];
        locs[k] = NONE;
        if (!needs_register(operands[k]) || operands[k].constraint == PHIAL_RA_TIED)
            continue;
        unsigned phases = phases_of(operands[k], is_tied_to);
        uint8_t cls = func->values[operands[k].value].cls;
        uint64_t regs = candidate_regs(job, operands[k], phases, clobbered_by(func, inst, cls));
        if (!regs)
            refuse_operand(job, i, k,
                           "allows only registers that are clobbered or not allocatable");
        locs[k] = add_demand(s, operands,
                             (struct reg_demand){regs, k, cls, (uint8_t)phases, is_tied_to, {0}});
        if (locs[k] == NONE)
            refuse_operand(job, i, k, "needs a register, and the other operands leave it none");
    }
}

#define TOO_TANGLED "its constraints are too tangled to search"

/* Returns NULL, or why the demands cannot all be met, unless one alone is to blame. */
static const char *match_demands(struct solver *s, const struct job *job, inst_id i)
{
    if (search_assignment(s))
        return NULL;
    uint32_t unmatched = match_phases(s);
    if (unmatched != NONE)
        refuse_operand(job, i, s->demands[unmatched].operand,
                       "needs a register, and the other operands leave it none");
    return s->steps > MAX_SEARCH_STEPS
               ? TOO_TANGLED
               : "its tied, early and late operands leave the others too few registers";
}

/* The same for aliased classes. It blames the first demand that cannot join those before it. */
static const char *pack_or_blame(struct solver *s, const struct job *job, inst_id i)
{
    enum packing packing = ph_pack_demands(job, s->demands, s->count);
    if (packing != PACKING_IMPOSSIBLE)
        return packing == PACKED ? NULL : TOO_TANGLED;
    uint32_t few = 0, too_many = s->count;
    while (too_many - few > 1) {
        uint32_t middle = (few + too_many) / 2;
        if (ph_pack_demands(job, s->demands, middle) == PACKING_IMPOSSIBLE)
            too_many = middle;
        else
            few = middle;
    }
    refuse_operand(job, i, s->demands[few].operand,
                   "needs a register, and the other operands take or overlap all that it allows");
}

void ph_solve_constraints(const struct job *job, inst_id i, unsigned cls, phial_ra_loc *locs)
{
    const phial_ra_func *func = &job->func;
    const phial_ra_inst *inst = &func->insts[i];
    const phial_ra_operand *operands = func->operands + inst->first_operand;
    struct solver s;
    s.count = s.steps = 0;
    s.bank = &job->banks[cls];
    unsigned classes = classes_with(job, cls);
    list_demands(&s, job, i, classes, locs);

    const char *cause = s.bank->aliasing ? pack_or_blame(&s, job, i) : match_demands(&s, job, i);
    if (cause)
        ph_fail(&job->ra->fault, PHIAL_ERR_INPUT, client_inst(job, i),
                "instruction %u cannot be satisfied: %s", client_inst(job, i), cause);
    for (uint32_t k = 0; k < inst->num_operands; k++) {
        if (!is_of_classes(func, operands[k], classes))
            continue;
        const struct reg_demand *demand = locs[k] == NONE ? NULL : &s.demands[locs[k]];
        locs[k] = demand
                      ? phial_ra_reg_loc(demand->cls, demand->reg[!(demand->phases & PHASE_BEFORE)])
                      : 0;
    }
    for (uint32_t k = 0; k < inst->num_operands; k++)
        if (is_of_classes(func, operands[k], classes) && operands[k].constraint == PHIAL_RA_TIED)
            locs[k] = locs[operands[k].arg];
}
