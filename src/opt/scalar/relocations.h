/* Relocations that cannot change anything. */
#ifndef PHIAL_OPT_SCALAR_RELOCATIONS_H
#define PHIAL_OPT_SCALAR_RELOCATIONS_H

#include "ir/func.h"

/* What stands for the OP_RELOCATED `r`: what was rooted, if that is a constant or if inlining has
 * left no safepoint since; or else `r`. */
static inline ref simplify_relocated(const struct func *f, ref r)
{
    enum { MAX_DISTANCE = 64 };
    ref handle = inst_at(f, r)->args[0], before = r;
    if (inst_at(f, handle)->op != OP_ROOT)
        return r;
    ref rooted = inst_at(f, handle)->args[0];
    if (op_is(inst_at(f, rooted)->op, FLOATING))
        return rooted;
    for (unsigned i = 0; i < MAX_DISTANCE && before && !is_safepoint(inst_at(f, before)); i++)
        if ((before = inst_at(f, before)->prev) == handle)
            return rooted;
    return r;
}

#endif
