/* The counts and the cost of an allocation, as phial_ra_stats defines them. */
#ifndef PHIAL_REGALLOC_PLAN_COST_H
#define PHIAL_REGALLOC_PLAN_COST_H

#include "regalloc/analysis/job.h"

/* An operand that was given memory where it could have had a register, or that asked for a slot. */
struct memory_operand {
    operand_id operand;
    block_id block;
};

phial_ra_stats ph_cost_of(const struct job *job, const phial_ra_result *result,
                          const struct memory_operand *operands, uint32_t num_operands);

/* The same for any result that is right. */
phial_ra_stats ph_measure_result(const struct job *job, const phial_ra_result *result);

#endif
