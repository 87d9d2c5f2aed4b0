/* What a pass is, and the table that lists them. */
#ifndef PHIAL_OPT_PASS_H
#define PHIAL_OPT_PASS_H

#include <phial/regalloc.h>

#include "ir/debug/variables.h"
#include "ir/features.h"
#include "ir/module.h"
#include "ir/remarks.h"
#include "ir/vector.h"

enum { NUM_LIBRARY_PARAMS = 3 };

/* What a pass may use besides the function, whose calls already follow the ABI. */
struct pass_context {
    struct arena *scratch; /* released after each pass */
    unsigned features;
    const phial_ra_class *classes;  /* of registers: for integers, and for floats and vectors */
    bool aggressive;                /* speed is worth more text, and more time to compile */
    vector_cost *vector_cost;       /* for a target with HAS_VECTORS */
    const struct call_graph *calls; /* NULL at level 0 */
    const struct passing *library_params; /* how a call that a pass makes passes its longs */
    struct remarks *remarks;              /* NULL unless they are wanted */
};

/* Whether the level is above 0. */
static inline bool is_optimising(const struct pass_context *context)
{
    return context->calls != NULL;
}

/* Early passes run on callees before their callers, and leave what inlining copies. Late passes
 * run on the functions that are still needed after that, in any order. */
enum stage { STAGE_EARLY, STAGE_LATE };

/* Flags: what is true of a function, as far as one run of a pass makes it so. A pass finds less to
 * do without those that it needs, but stays right: any but the first may be disabled. */
enum property {
    PROMOTED = 1 << 0,   /* no slot could be a value */
    SIMPLIFIED = 1 << 1, /* no value is computed or loaded twice */
    SWEPT = 1 << 2,      /* no instruction is unused */
    TIDY = 1 << 3,       /* no block can be joined to another, or skipped */
    UNROLLED = 1 << 4,   /* no short loop is left */
    FOLDED = 1 << 5,     /* instructions have the forms that ir/fold/fold.h lists */
    ROTATED = 1 << 6,    /* tight loops have preheaders, and test at the bottom */
    WEIGHED = 1 << 7,    /* blocks have frequencies */
    HOISTED = 1 << 8,    /* invariants are in the preheaders */
    TAILS_MARKED = 1 << 9
};

/* Flags: what a pass returns, to have a later row restore a property that it has just broken. */
enum cleanup {
    CLEANUP_PROMOTE = PROMOTED,
    CLEANUP_SIMPLIFY = SIMPLIFIED,
    CLEANUP_SWEEP = SWEPT,
    CLEANUP_TIDY = TIDY,
    CLEANUP_UNROLL = UNROLLED
};

/* Flags: what a function must have for a pass to find any work in it, or to be worth its time. */
enum subject {
    WITH_BRANCHES = 1 << 16,
    WITH_CALLS = 1 << 17,
    WITH_DIVISIONS = 1 << 18,
    WITH_NARROW_STORES = 1 << 19,
    WITH_LOOPS = 1 << 20,
    WITH_AGGRESSION = 1 << 21, /* the compilation is aggressive */
    ALL_SUBJECTS = 2 * WITH_AGGRESSION - WITH_BRANCHES
};

struct pass {
    const char *name;
    /* Returns the cleanups that it calls for. */
    unsigned (*run)(struct func *f, const struct pass_context *context);
    enum stage stage;
    unsigned when;                /* a cleanup that must be pending, and subjects; or 0 */
    unsigned needs, gives, keeps; /* properties */
};

/* In the order in which they run. The first builds SSA form, and is all that level 0 runs. The
 * last has no name, and says what code generation needs. */
extern const struct pass ph_passes[];
extern const size_t ph_num_passes; /* without that last row */

/* The first row of such a table that the rows before it may leave without what it needs; or NULL.
 */
const struct pass *ph_find_misplaced_pass(const struct pass *passes);

/* A function's state is its pending cleanups and its subjects. It starts as ALL_SUBJECTS. */
static inline bool is_due(unsigned when, unsigned state)
{
    return !(when & ~state);
}

static inline unsigned subjects_of(const struct func *f, const struct pass_context *context)
{
    bool may_branch = f->blocks.count > 1;
    bool may_loop = f->flow.num_blocks ? f->flow.num_loops > 1 : may_branch;
    return may_branch * WITH_BRANCHES | may_loop * WITH_LOOPS | may_call(f) * WITH_CALLS |
           !f->lacks_divisions * WITH_DIVISIONS | !f->lacks_narrow_stores * WITH_NARROW_STORES |
           context->aggressive * WITH_AGGRESSION;
}

/* Runs a row that is due, and returns the function's new state. */
static inline unsigned run_pass_on(const struct pass *pass, struct func *f,
                                   const struct pass_context *context, unsigned state)
{
    struct arena_mark mark = arena_mark(context->scratch);
    unsigned cleanups = pass->run(f, context);
    assert(!(cleanups & pass->keeps & ~pass->gives));
    if (UNLIKELY(f->debug))
        ph_settle_views(f, NULL, context->scratch);
    if (context->scratch->next != mark.next)
        ph_arena_release(context->scratch, mark);
    /* No pass adds a subject without calling for a cleanup. */
    if (!(cleanups | pass->gives))
        return state;
    return (state & ~(pass->gives | ALL_SUBJECTS)) | cleanups | subjects_of(f, context);
}

#endif
