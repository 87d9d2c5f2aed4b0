/* Random overlaps for machines, and random sizes for values. */
#ifndef TESTS_REGALLOC_GENERATE_OVERLAPS_H
#define TESTS_REGALLOC_GENERATE_OVERLAPS_H

#include <phial/regalloc.h>

#include "base/arena.h"

const phial_ra_overlap *random_overlaps(struct arena *arena, uint64_t *state,
                                        const phial_ra_machine *machine);

/* Values that a phi or a copy joins get one size. */
const phial_ra_size *random_sizes(struct arena *arena, uint64_t *state, const phial_ra_func *func);

/* Adds `regs` of class `cls`, and all that overlaps them, to one mask for each class. */
void add_overlapping(const phial_ra_machine *machine, unsigned cls, uint64_t regs, uint64_t *masks);

#endif
