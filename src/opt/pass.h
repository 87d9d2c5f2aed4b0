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
    HAS_UNALIGNED_ACCESS = 1 << 4,
    HAS_SQRT = 1 << 5,
    HAS_INDEXED_ACCESS = 1 << 6, /* at two registers plus an offset */
    HAS_SCALED_INDEX = 1 << 7    /* at a register plus another times the size of the access */
};

enum { NUM_LIBRARY_PARAMS = 3 };

/* What a pass may use besides the function, whose calls already follow the ABI. */
struct pass_context {
    struct arena *scratch; /* released after each pass */
    unsigned level;        /* 0 or 1 */
    unsigned features;
    const struct call_graph *calls;       /* NULL at level 0 */
    const struct passing *library_params; /* how a call that a pass makes passes its longs */
};

/* Early passes run on callees before their callers, and leave what inlining copies. Late passes
 * run on the functions that are still needed after that, in any order. */
enum stage { STAGE_EARLY, STAGE_LATE };

/* Flags: work that one pass leaves for another. */
enum chores {
    CHORE_PROMOTE = 1 << 0,  /* a slot may have become promotable */
    CHORE_SIMPLIFY = 1 << 1, /* values may fold or repeat */
    CHORE_SWEEP = 1 << 2,    /* instructions may have lost their last use */
    CHORE_TIDY = 1 << 3,     /* blocks may merge, or be skipped */
    CHORE_UNROLL = 1 << 4,   /* a loop may have lost the last loop inside it */
    CHORE_WARN = 1 << 5      /* for the driver: something was read that nothing had written */
};

struct pass {
    const char *name;
    /* Returns the chores that it leaves. */
    unsigned (*run)(struct func *f, const struct pass_context *context);
    enum stage stage;
    unsigned min_level;
    unsigned chore; /* it runs only while this is pending; or always, if this is 0 */
    unsigned done;  /* the chores that it clears */
};

/* In the order in which they run. Ends with a row that has no name. */
extern const struct pass ph_passes[];

/* Runs a row if it is due, and returns whether it was. `*pending` is 0 when a stage starts. */
bool ph_run_pass(const struct pass *pass, struct func *f, const struct pass_context *context,
                 unsigned *pending);

#endif
