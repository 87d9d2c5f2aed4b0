/* One function on its way through the allocator, and what every allocator knows about it.
 *
 * Blocks are taken in flow.order, and the points in them are numbered from 1. A block has one
 * position at which its parameters are defined, one for each instruction, and one at which its
 * edges read their arguments. */
#ifndef PHIAL_REGALLOC_ANALYSIS_JOB_H
#define PHIAL_REGALLOC_ANALYSIS_JOB_H

#include "base/bits.h"
#include "base/vec.h"
#include "graph/flow.h"
#include "regalloc/context.h"

/* A register class, ready to choose from. */
struct bank {
    uint64_t allocatable;
    const uint64_t *runs; /* the allocation order, cut wherever the numbers stop rising */
    uint32_t save_cost;
    const struct aliasing *aliasing; /* NULL unless the class is aliased: see overlap/overlap.h */
};

struct block_span {
    position_id start, end; /* the positions of its parameters and of its edges' arguments */
    float frequency;
    uint32_t first_call; /* the first of liveness.calls at or after its start */
};

struct job {
    struct phial_ra *ra;
    struct arena *arena;

    /* The client's function, in strict SSA form and with no reader of a copy's result. It keeps
     * the client's numbers for blocks, edges, instructions and operands. */
    phial_ra_func func;
    const value_id *origin; /* the client's name for each value; NULL if they are the same */
    const struct demotion *demotion; /* if not NULL, it stands between the two: see demote.h */

    struct bank banks[PHIAL_RA_MAX_CLASSES];
    unsigned aliased; /* one bit for each class that is */
    struct flow flow;
    struct block_span *spans;
    position_id end;               /* the position after the last block */
    const float *edge_frequencies; /* NULL if blocks are weighed by their depth */
};

/* A phial_ra_value flag that clients cannot set: a constant that takes no code to make. */
enum { VALUE_UNDEFINED = 0x80 };

/* Flags that only a restated function has: see extend/restate.h. The blocks' frequencies are set,
 * though they need not add up. Memory would do for an instruction's tied operands, or for those
 * that ask for subsets. */
enum { FUNC_WEIGHTED = 0x8000 };
enum { INST_TIE_MAY_FOLD = 0x4000, INST_SUBSETS_MAY_FOLD = 0x8000 };

/* Likewise: a reference that would have to leave even a callee-saved register at most calls, since
 * they have PHIAL_RA_ROOTS_IN_MEMORY. It is advice, which an allocator may ignore. */
enum { VALUE_LOST_AT_CALLS = 0x40 };

/* Validates `func`, and fills in all but its SSA form. */
void ph_job_start(struct job *job, struct phial_ra *ra, const phial_ra_func *func);

/* Its steps, for a function that is known to be well formed. An open job has only its function and
 * its banks. `given` is NULL, or has the function's dominators and loops. */
void ph_job_open(struct job *job, struct phial_ra *ra, const phial_ra_func *func);
void ph_job_analyse(struct job *job, const phial_ra_options *given);

/* Gives each assignment a value of its own, adds phis, and makes readers of copies read their
 * sources. The copies stay in the function, to be skipped. Values whose phis would be too many
 * are demoted first. */
void ph_job_build_ssa(struct job *job);

/* Fails with PHIAL_ERR_INPUT, naming an instruction that keeps the function from strict SSA form.
 */
_Noreturn void ph_job_refuse_non_ssa(const struct job *job);

/* The weight of a block when no frequencies are given. */
static inline float depth_weight(const struct flow *flow, block_id block)
{
    static const float weights[] = {1, 10, 100, 1000};
    return weights[MIN(loop_depth(flow, block), COUNT_OF(weights) - 1)];
}

/* Heuristics divide by frequencies and add them up, so they are kept well inside the range. */
static inline float usable_frequency(float frequency)
{
    return MIN(MAX(frequency, 1e-9F), 1e15F);
}

/* How often `edge`, out of block `from`, is taken. Weights by depth do not add up, so with those
 * an edge weighs as much as its lighter end. */
static inline float edge_frequency(const struct job *job, block_id from, edge_id edge)
{
    if (job->edge_frequencies)
        return job->edge_frequencies[edge];
    return MIN(job->spans[from].frequency, job->spans[job->flow.succs[edge]].frequency);
}

static inline inst_id terminator_of(const phial_ra_func *func, block_id block)
{
    return func->blocks[block].first_inst + func->blocks[block].num_insts - 1;
}

static inline bool keeps_flags(const phial_ra_func *func, inst_id inst)
{
    return func->insts[inst].flags & PHIAL_RA_KEEP_FLAGS;
}

/* Whether an edge's edits may be put where the flags are live. */
static inline bool edge_keeps_flags(const phial_ra_func *func, block_id from, edge_id edge)
{
    return keeps_flags(func, terminator_of(func, from)) ||
           keeps_flags(func, func->blocks[func->edges[edge].target].first_inst);
}

/* No value is kept in a memory cell across one that may be, whether or not its client says so. */
static inline bool may_be_call(const phial_ra_inst *inst)
{
    return inst->clobbers || inst->flags & PHIAL_RA_CALL;
}

/* Whether it can be recomputed at every point, and so is never stored. */
static inline bool always_recomputable(const phial_ra_func *func, value_id value)
{
    return (func->values[value].flags & (PHIAL_RA_RECOMPUTE | PHIAL_RA_CLOBBERS_FLAGS)) ==
           PHIAL_RA_RECOMPUTE;
}

/* The most preferred of `regs`, some of which are allocatable. */
static inline unsigned first_in_order(const struct bank *bank, uint64_t regs)
{
    assert(regs & bank->allocatable);
    const uint64_t *run = bank->runs;
    while (!(*run & regs))
        run++;
    return lowest_bit(*run & regs);
}

static inline bool is_reg(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG;
}

static inline bool is_memory(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) >= PHIAL_RA_LOC_SLOT && phial_ra_kind_of(loc) <= PHIAL_RA_LOC_CELL;
}

/* The mask that holds just `loc`'s register, or none if it is not one. */
static inline uint64_t reg_mask(phial_ra_loc loc)
{
    return (uint64_t)is_reg(loc) << phial_ra_reg_of(loc);
}

static inline uint32_t spill_alignment(const phial_ra_class *cls)
{
    return cls->spill_align ? cls->spill_align : 1u << highest_bit(2 * cls->spill_size - 1);
}

/* Prepares banks[c] for each class c of a valid machine. They last until `ra` meets another. */
void ph_prepare_banks(struct phial_ra *ra, const phial_ra_machine *machine, struct bank *banks);

#endif
