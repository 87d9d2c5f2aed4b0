/* Registers that overlap, and values with sizes of their own.
 *
 * Most of the allocator takes one class at a time, and takes its registers to be disjoint. A
 * function is brought as near to that as it will go:
 *
 *   widen.c    restates each clobber set with all that overlaps it, and afterwards works out what
 *              must be saved
 *   files.c    finds the classes that are still *aliased*: the function has values of them, and
 *              those could collide. The aliased classes of a file are allocated together
 *   pack.c     finds such registers for the operands of one instruction, exactly
 *   resolve.c  orders a parallel copy among them
 *   sizes.c    shrinks the slots of a finished result to the values that they hold
 *
 * A function that has only doubles on a machine with singles, doubles and vectors therefore has no
 * aliased class. Where there are some, see scan/aliased.h and color/color.h. */
#ifndef PHIAL_REGALLOC_OVERLAP_OVERLAP_H
#define PHIAL_REGALLOC_OVERLAP_OVERLAP_H

#include "regalloc/analysis/job.h"

enum { MAX_UNITS = 64 };

/* An aliased class. */
struct aliasing {
    const uint64_t *units; /* by register */
    unsigned classes;      /* one bit for each class that it is allocated with, and for itself */
    unsigned width;        /* the fewest units that one of its registers has */
    bool overlaps_itself;
    uint64_t regs_on[MAX_UNITS / 4][16]; /* by four units at a time: the registers that have one */
};

/* Gives the banks of those among `classes` that are aliased their `aliasing`, and returns them. */
unsigned ph_find_aliasing(struct arena *arena, const phial_ra_machine *machine, unsigned classes,
                          struct bank *banks);

/* Adds to one mask for each class every register that overlaps one in them. */
void ph_widen_masks(const phial_ra_machine *machine, uint64_t *masks);

/* `given` as the allocators take it: with no sizes, and with clobber sets and callee-saved
 * registers that include whatever overlaps them. */
const phial_ra_func *ph_widen_func(struct arena *arena, const phial_ra_func *given);

/* These make the result for that into one for the client's function. */
void ph_find_saved(const struct job *job, const phial_ra_func *given, phial_ra_result *result);
void ph_fit_slots(struct arena *arena, const phial_ra_func *given, phial_ra_result *result);

/* The registers of an aliased class that have any of `units`. */
static inline uint64_t regs_on_units(const struct aliasing *aliasing, uint64_t units)
{
    uint64_t regs = 0;
    for (unsigned nibble = 0; units; nibble++, units >>= 4)
        regs |= aliasing->regs_on[nibble][units & 15];
    return regs;
}

static inline uint64_t units_of_regs(const uint64_t *units_by_reg, uint64_t regs)
{
    uint64_t units = 0;
    FOR_BITS (reg, regs)
        units |= units_by_reg[reg];
    return units;
}

static inline unsigned class_of_reg(phial_ra_loc reg)
{
    return phial_ra_index_of(reg) / PHIAL_RA_MAX_REGS;
}

/* Of memory, or of a register of an aliased class. */
static inline uint64_t units_of_loc(const struct bank *banks, phial_ra_loc loc)
{
    return is_reg(loc) ? banks[class_of_reg(loc)].aliasing->units[phial_ra_reg_of(loc)] : 0;
}

/* One bit for each class that is allocated together with `cls`, and for itself. */
static inline unsigned classes_with(const struct job *job, unsigned cls)
{
    return job->banks[cls].aliasing ? job->banks[cls].aliasing->classes : 1u << cls;
}

/* Those of `classes` that are not allocated together with an earlier one. */
static inline unsigned leading_classes(const struct job *job, unsigned classes)
{
    FOR_BITS (cls, classes & job->aliased)
        classes &= ~(classes_with(job, (unsigned)cls) & ~low_bits((unsigned)cls + 1));
    return classes;
}

/* Whether to write the register `reg` would change `loc`. */
static inline bool overwrites(const struct job *job, phial_ra_loc reg, phial_ra_loc loc)
{
    if (LIKELY(!job->aliased) || loc == reg)
        return loc == reg;
    return is_reg(loc) && job->aliased >> class_of_reg(reg) & 1 &&
           classes_with(job, class_of_reg(reg)) >> class_of_reg(loc) & 1 &&
           units_of_loc(job->banks, reg) & units_of_loc(job->banks, loc);
}

#endif
