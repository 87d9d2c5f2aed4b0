/* What the parts of AArch64's selection of vectors share. */
#ifndef PHIAL_TARGET_ARM64_VECTOR_H
#define PHIAL_TARGET_ARM64_VECTOR_H

#include "mach/select/vectors.h"
#include "target/arm64/select.h"

/* Adds an instruction that changes part of D, or adds to it: `d` starts as `old`. */
static inline struct insn *put_updating(struct selector *s, enum row_name op, unsigned size,
                                        value_id d, value_id old, value_id n, value_id m)
{
    struct insn *insn = put(s, op, size, d, n, m);
    phial_ra_operand *def = &s->operands.at[last_added(s)->first_operand];
    def->constraint = PHIAL_RA_TIED;
    def->arg = last_added(s)->num_operands;
    add_operand(s, phial_ra_use(old));
    return insn;
}

static inline value_id temporary_vector(struct selector *s)
{
    return ph_new_vector(s, VECTOR_SIZE);
}

/* These are for the operations that move lanes, and for reductions. */
unsigned ph_arm64_cost_of_moving(const struct func *f, const struct inst *inst);
void ph_arm64_select_moving(struct selector *s, const struct inst *inst);

#endif
