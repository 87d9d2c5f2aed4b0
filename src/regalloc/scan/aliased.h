/* `scan` on the aliased classes of one register file.
 *
 * Each class keeps its own maps, heuristics and stores, as if it were alone. The classes go through
 * the function in step, and all that joins them is that no two maps hold one unit:
 *
 *   aliased_walk.c  starts each block one class after another, in what the others leave; and makes
 *                   each edge's moves one parallel copy
 *   aliased_inst.c  places an instruction's operands, of all the classes at once */
#ifndef PHIAL_REGALLOC_SCAN_ALIASED_H
#define PHIAL_REGALLOC_SCAN_ALIASED_H

#include "regalloc/overlap/resolve.h"
#include "regalloc/scan/scan.h"

/* An operand of the file, with the constraint that it has once the instruction is commuted. */
struct file_operand {
    phial_ra_operand operand;
    operand_id index;
    struct scan *scan;
    value_id tied_def; /* the value that takes its register, or NONE */
};

struct file_scan {
    struct scan *scans, *end; /* the widest class first */
    struct scan *of_class[PHIAL_RA_MAX_CLASSES];
    unsigned classes;
    position_id position; /* a class is brought up to these only when it has something to do */
    inst_id inst;
    unsigned idle;     /* those of them that have no part in the current block */
    uint64_t held;     /* the units of all that the maps hold */
    uint64_t *unsaved; /* the plan's unsaved_units */
    uint64_t awaited;  /* the units in which the current loop's next turn expects values */

    /* Working space. */
    VEC(struct file_operand) operands;
    VEC(struct move) moves;
};

/* Allocates `classes`, the aliased ones of a file. `model` has been set up for no class yet. */
void ph_scan_file(const struct scan *model, unsigned classes);

/* Allocates the current instruction. */
void ph_scan_aliased_inst(struct file_scan *f);

static inline uint64_t units_of_reg(const struct scan *s, unsigned reg)
{
    return s->bank->aliasing->units[reg];
}

static inline uint64_t units_of_set(const struct scan *s, uint64_t regs)
{
    return units_of_regs(s->bank->aliasing->units, regs);
}

/* The registers of the class that have any of `units`. */
static inline uint64_t regs_over(const struct scan *s, uint64_t units)
{
    return regs_on_units(s->bank->aliasing, units);
}

static inline void catch_up(const struct file_scan *f, struct scan *s)
{
    s->position = f->position;
    s->inst = f->inst;
}

/* ph_scan_choose(), which keeps out of what the loop expects only of the value's own class. */
static inline unsigned choose_vacant(const struct file_scan *f, const struct scan *s,
                                     value_id value, uint64_t regs)
{
    uint64_t awaited = f->awaited & ~f->held;
    if (awaited)
        regs = narrow(regs, ~regs_over(s, awaited) | s->loop->used_regs);
    return ph_scan_choose(s, value, regs);
}

/* Adds to the moves one for each of `regs` that leaves its value where it is. */
static inline void list_kept_regs(struct file_scan *f, const struct scan *s, uint64_t regs,
                                  const value_id *values)
{
    FOR_BITS (reg, regs)
        VEC_PUSH(s->arena, f->moves,
                 (struct move){s->first_reg + reg, s->first_reg + reg, values[reg], 0});
}

/* A save for one class's sake serves the others too. */
static inline void note_saved_units(struct file_scan *f, uint64_t units)
{
    if (LIKELY(!(*f->unsaved & units)))
        return;
    *f->unsaved &= ~units;
    for (struct scan *s = f->scans; s != f->end; s++)
        s->unsaved &= regs_over(s, *f->unsaved);
}

#endif
