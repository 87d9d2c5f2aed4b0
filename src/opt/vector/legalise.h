/* Legalising vectors: what a target lacks, in terms of what it has. */
#ifndef PHIAL_OPT_VECTOR_LEGALISE_H
#define PHIAL_OPT_VECTOR_LEGALISE_H

#include "opt/pass.h"

/* Runs at every level on a function that `has_vectors`, just before its scalars are legalised.
 *
 * Afterwards no vector is wider than the target's registers, none is chosen by an OP_SELECT, and
 * each instruction with LANES is a constant or has a `vector_cost`. A target with HAS_VECTORS must
 * give one to OP_VJOIN, to OP_VHALF, and to an OP_VEXTRACT from TYPE_L2. */
void ph_legalise_vectors(struct func *f, const struct pass_context *context);

/* What an instruction comes to once it is legalised, in simple instructions, without those that
 * make constants. It has LANES or is an OP_SELECT of vectors, and is given as to a `vector_cost`.
 * A shuffle's bytes must be given. That of an instruction that the target lacks is found by
 * expanding it. */
unsigned ph_legalised_cost(const struct pass_context *context, const struct func *f,
                           const struct inst *inst);

#endif
