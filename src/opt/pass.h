/* What a pass is, and the table that lists them. */
#ifndef PHIAL_OPT_PASS_H
#define PHIAL_OPT_PASS_H

#include "ir/module.h"

/* Flags: the operations that a target does cheaply, so that the optimiser may make them. Every
 * target has OP_MULH, OP_UMULH and OP_SWITCH. */
enum features {
    HAS_ROTATE = 1 << 0,
    HAS_BSWAP = 1 << 1,
    HAS_SELECT = 1 << 2,
    HAS_FLOAT_SELECT = 1 << 3,
    HAS_UNALIGNED_ACCESS = 1 << 4
};

/* What a pass may use besides the function, whose calls already follow the ABI. */
struct pass_context {
    struct arena *scratch; /* released after each pass */
    unsigned level;        /* 0 or 1 */
    unsigned features;
    const struct call_graph *calls; /* NULL at level 0 */
};

/* Early passes run on callees before their callers, and leave what inlining copies. Late passes
 * run on the functions that are still needed after that, in any order. */
enum stage { STAGE_EARLY, STAGE_LATE };

struct pass {
    const char *name;
    void (*run)(struct func *f, const struct pass_context *context);
    enum stage stage;
    unsigned min_level;
};

/* In the order in which they run. Ends with a row that has no name. */
extern const struct pass ph_passes[];

#endif
