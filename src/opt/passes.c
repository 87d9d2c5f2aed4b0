/* The pass table. */
#include "opt/pass.h"

#include "opt/passes.h"

/* Whatever moves an instruction may come between a tail call and its return. */
#define ALL_BUT(properties) (~(unsigned)(TAILS_MARKED | (properties)))

enum {
    VALUES = PROMOTED | SIMPLIFIED | FOLDED | SWEPT, /* what copying code breaks */
    LOOPS = ROTATED | HOISTED,
    FLOW = TIDY | LOOPS | WEIGHED /* what adding or joining blocks breaks */
};

/* clang-format off */
#define PROMOTE(stage)  {"promote",  ph_promote_again,    stage, PROMOTED,   0, PROMOTED,                    ALL_BUT(SIMPLIFIED | FOLDED | FLOW)}
#define SIMPLIFY(stage) {"simplify", ph_simplify,         stage, SIMPLIFIED, 0, SIMPLIFIED | FOLDED | SWEPT, ALL_BUT(PROMOTED | TIDY | LOOPS)}
#define SWEEP(stage)    {"sweep",    ph_remove_dead_code, stage, SWEPT,      0, SWEPT,                       ALL_BUT(0)}
#define TIDY_UP(stage)  {"tidy",     ph_tidy,             stage, TIDY,       0, TIDY,                        ALL_BUT(SWEPT | FLOW)}

#define EARLY STAGE_EARLY
#define LATE STAGE_LATE
#define BRANCHES WITH_BRANCHES
#define LOOPING WITH_LOOPS
#define CALLING WITH_CALLS
#define DIVIDING WITH_DIVISIONS
#define NARROW WITH_NARROW_STORES
#define O2 WITH_AGGRESSION

const struct pass ph_passes[] = {
    /* name        function                    stage  when           needs                     gives         keeps */
    {"promote",    ph_promote,                 EARLY, 0,             0,                        PROMOTED,     0},
    {"recursion",  ph_loop_tail_recursion,     EARLY, CALLING,       0,                        0,            ALL_BUT(SIMPLIFIED | SWEPT | FLOW)},
    {"inline",     ph_inline,                  EARLY, CALLING,       PROMOTED,                 0,            ALL_BUT(VALUES | FLOW)},
    PROMOTE(EARLY), TIDY_UP(EARLY), SWEEP(EARLY),
    {"thread",     ph_thread_jumps,            EARLY, BRANCHES,      TIDY,                     0,            ALL_BUT(VALUES | FLOW)},
    SIMPLIFY(EARLY), PROMOTE(EARLY), SIMPLIFY(EARLY),
    {"idioms",     ph_match_idioms,            EARLY, 0,             FOLDED,                   0,            ALL_BUT(SWEPT)},
    {"tidy",       ph_tidy,                    EARLY, BRANCHES,      0,                        TIDY,         ALL_BUT(SWEPT | FLOW)},
    SWEEP(EARLY),

    {"arguments",  ph_use_constant_arguments,  LATE,  0,             0,                        0,            ALL_BUT(VALUES | TIDY)},
    {"data",       ph_read_constant_data,      LATE,  0,             0,                        0,            ALL_BUT(VALUES)},
    {"strings",    ph_shorten_comparisons,     LATE,  CALLING | O2,  0,                        0,            ALL_BUT(VALUES | FLOW)},
    SIMPLIFY(LATE), TIDY_UP(LATE),
    {"thread",     ph_thread_jumps,            LATE,  BRANCHES | O2, TIDY,                     0,            ALL_BUT(VALUES | FLOW)},
    SIMPLIFY(LATE), TIDY_UP(LATE),
    {"switch",     ph_recover_switches,        LATE,  BRANCHES,      FOLDED | TIDY,            0,            ALL_BUT(SWEPT | FLOW)},
    TIDY_UP(LATE),
    {"if-convert", ph_make_selects,            LATE,  BRANCHES,      FOLDED | TIDY,            0,            ALL_BUT(SWEPT | FLOW)},
    TIDY_UP(LATE),
    {"widen",      ph_widen_counters,          LATE,  LOOPING,       FOLDED,                   0,            ALL_BUT(SIMPLIFIED | SWEPT)},
    {"unroll",     ph_unroll_loops,            LATE,  LOOPING,       FOLDED | TIDY,            UNROLLED,     ALL_BUT(VALUES | FLOW)},
    TIDY_UP(LATE),
    {"unroll",     ph_unroll_loops,            LATE,  UNROLLED,      TIDY,                     UNROLLED,     ALL_BUT(VALUES | FLOW)},
    TIDY_UP(LATE), SIMPLIFY(LATE), PROMOTE(LATE), SIMPLIFY(LATE), TIDY_UP(LATE),
    {"divide",     ph_expand_divisions,        LATE,  DIVIDING,      FOLDED,                   0,            ALL_BUT(SWEPT)},
    {"stores",     ph_merge_stores,            LATE,  NARROW,        FOLDED,                   0,            ALL_BUT(SWEPT)},
    {"rotate",     ph_rotate_loops,            LATE,  LOOPING,       TIDY,                     ROTATED,      ALL_BUT(SWEPT | FLOW)},
    {"frequency",  ph_weigh_blocks,            LATE,  0,             0,                        WEIGHED,      ALL_BUT(0)},
    {"sink",       ph_sink_values,             LATE,  BRANCHES,      WEIGHED,                  SWEPT,        ALL_BUT(0)},
    {"hoist",      ph_hoist_invariants,        LATE,  LOOPING,       ROTATED | WEIGHED,        HOISTED,      ALL_BUT(0)},
    {"fill",       ph_replace_fills,           LATE,  LOOPING,       ROTATED | FOLDED,         0,            ALL_BUT(SWEPT | TIDY)},
    {"vectorise",  ph_vectorise_loops,         LATE,  LOOPING,       LOOPS | WEIGHED,          0,            ALL_BUT(SWEPT | TIDY)},
    {"version",    ph_version_loops,           LATE,  LOOPING | O2,  LOOPS | WEIGHED,          0,            ALL_BUT(SIMPLIFIED | SWEPT)},
    {"batch",      ph_batch_iterations,        LATE,  LOOPING,       LOOPS | WEIGHED,          0,            ALL_BUT(SWEPT)},
    {"forward",    ph_forward_loads,           LATE,  BRANCHES | O2, LOOPS | WEIGHED,          0,            ALL_BUT(SWEPT)},
    {"reduce",     ph_reduce_strength,         LATE,  LOOPING,       LOOPS,                    0,            ALL_BUT(SWEPT)},
    SWEEP(LATE),
    {"counters",   ph_merge_counters,          LATE,  LOOPING,       ROTATED | FOLDED | SWEPT, 0,            ALL_BUT(TIDY)},
    {"trace",      ph_copy_traces,             LATE,  BRANCHES | O2, FOLDED | SWEPT | WEIGHED, 0,            ALL_BUT(SIMPLIFIED | SWEPT | TIDY | HOISTED)},
    {"repeat",     ph_repeat_hot_loops,        LATE,  LOOPING,       ROTATED | WEIGHED,        0,            ALL_BUT(VALUES | LOOPS)},
    SIMPLIFY(LATE), SWEEP(LATE),
    {"slp",        ph_vectorise_straight_code, LATE,  0,             FOLDED | SWEPT | WEIGHED, 0,            ALL_BUT(0)},
    {"interleave", ph_interleave,              LATE,  LOOPING | O2,  SWEPT,                    0,            ALL_BUT(0)},
    {"schedule",   ph_schedule,                LATE,  0,             SWEPT,                    0,            ALL_BUT(0)},
    {"tail-calls", ph_mark_tail_calls,         LATE,  CALLING,       SWEPT,                    TAILS_MARKED, ALL_BUT(TIDY)},
    {.needs = SWEPT | WEIGHED | TAILS_MARKED},
};
/* clang-format on */

const size_t ph_num_passes = COUNT_OF(ph_passes) - 1;

const struct pass *ph_find_misplaced_pass(const struct pass *passes)
{
    unsigned holding = 0;
    for (const struct pass *pass = passes;; pass++) {
        if (pass->needs & ~holding)
            return pass;
        if (!pass->name)
            return NULL;
        holding = (holding & pass->keeps) | pass->gives;
    }
}
