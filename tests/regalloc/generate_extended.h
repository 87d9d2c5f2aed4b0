/* Adding to a random function what only an extended one may have. */
#ifndef TESTS_REGALLOC_GENERATE_EXTENDED_H
#define TESTS_REGALLOC_GENERATE_EXTENDED_H

#include <phial/regalloc.h>

#include "base/arena.h"

/* A valid function like the valid `func`, in `arena`. `*state` is for random_below(). */
phial_ra_func extend_at_random(struct arena *arena, uint64_t *state, const phial_ra_func *func);

#endif
