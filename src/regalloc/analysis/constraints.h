/* Which registers the operands of one instruction may take, class by class. */
#ifndef PHIAL_REGALLOC_ANALYSIS_CONSTRAINTS_H
#define PHIAL_REGALLOC_ANALYSIS_CONSTRAINTS_H

#include "regalloc/analysis/job.h"

/* Flags: when an operand holds its register. */
enum phase {
    PHASE_BEFORE = 1, /* while the uses are read */
    PHASE_AFTER = 2   /* once the clobbers and defs have been written */
};

/* A use and the def tied to it act as one operand: the use, holding its register throughout. */
static inline unsigned phases_of(phial_ra_operand operand, bool is_tied_to)
{
    if (operand.role == PHIAL_RA_DEF)
        return PHASE_AFTER;
    return operand.role == PHIAL_RA_USE && !is_tied_to ? PHASE_BEFORE : PHASE_BEFORE | PHASE_AFTER;
}

static inline bool needs_register(phial_ra_operand operand)
{
    return operand.constraint != PHIAL_RA_ANY && operand.constraint < PHIAL_RA_MEMORY;
}

/* Whether it has the choice between a register and memory. */
static inline bool may_be_in_memory(const phial_ra_inst *inst, phial_ra_operand operand)
{
    return operand.constraint == PHIAL_RA_ANY ||
           (operand.constraint == PHIAL_RA_SUBSET && inst->flags & INST_SUBSETS_MAY_FOLD);
}

/* The registers that an operand, not itself tied, could take if it were the only one. */
static inline uint64_t candidate_regs(const struct job *job, phial_ra_operand operand,
                                      unsigned phases, uint64_t clobbers)
{
    uint64_t regs = job->banks[job->func.values[operand.value].cls].allocatable;
    if (operand.constraint == PHIAL_RA_FIXED) {
        regs = bit(operand.arg);
        if (operand.role == PHIAL_RA_USE || operand.role == PHIAL_RA_DEF)
            return regs;
    } else if (operand.constraint == PHIAL_RA_SUBSET) {
        regs &= job->func.machine->subsets[operand.arg];
    }
    return phases & PHASE_AFTER ? regs & ~clobbers : regs;
}

enum { MAX_DEMANDS = 2 * PHIAL_RA_MAX_REGS };

/* Operands that must get one register. */
struct reg_demand {
    uint64_t regs;
    uint32_t operand; /* the first of them */
    uint8_t cls, phases;
    bool written;
    uint8_t reg[2]; /* in each phase's matching */
};

enum packing { PACKED, PACKING_IMPOSSIBLE, PACKING_TOO_TANGLED };

/* Gives registers to demands of aliased classes. */
enum packing ph_pack_demands(const struct job *job, struct reg_demand *demands, uint32_t count);

/* Sets locs[k] for each operand k of instruction `inst` that is of class `cls`, or of one aliased
 * with it: to a register if it needs one, else to 0.
 * Fails with PHIAL_ERR_INPUT if the instruction cannot be satisfied. */
void ph_solve_constraints(const struct job *job, inst_id inst, unsigned cls, phial_ra_loc *locs);

#endif
