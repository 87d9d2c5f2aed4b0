/* Keeping in memory the reassigned values whose phis would outgrow the function.
 *
 * Such a value gets a home: a slot of its own, which holds it between blocks. The function is
 * restated with instructions that load and store it, so that it needs no phi:
 *
 *     @case: %v = add %v, %x        @case: %v = load
 *            jump                          %v = add %v, %x
 *                                          store %v
 *                                          jump
 *
 * An allocator takes those for instructions like any other. In its result they become edits. */
#ifndef PHIAL_REGALLOC_ANALYSIS_DEMOTE_H
#define PHIAL_REGALLOC_ANALYSIS_DEMOTE_H

#include "regalloc/analysis/job.h"

/* What an instruction of the restated function stands for. */
struct demoted_inst {
    inst_id inst;  /* the client's that it is or precedes; NONE on an edge */
    bool is_added; /* if it has an operand, it is a load or a store */
};

/* The restated function keeps the client's numbers for values, blocks and edges. An edge whose
 * terminator assigns a demoted value passes through an edge block: one more block, with one more
 * edge.
 */
struct demotion {
    phial_ra_func given, restated;
    const bool *in_memory;            /* by the client's value */
    const struct demoted_inst *insts; /* by restated instruction */
};

/* Starts `job` again on its function restated, and sets its `demotion`. No constant is in memory.
 */
void ph_demote_values(struct job *job, const bool *in_memory);

/* The client's number for the job's instruction `inst`, which is not an added one. */
static inline inst_id client_inst(const struct job *job, inst_id inst)
{
    return job->demotion ? job->demotion->insts[inst].inst : inst;
}

#endif
