/* The pass table. */
#include "opt/pass.h"

#include "ir/debug/variables.h"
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

const struct pass ph_passes[] = {
    /* name        function                   stage  cleanup   needs                     gives         keeps */
    {"promote",    ph_promote,                EARLY, 0,        0,                        PROMOTED,     0},
    {"inline",     ph_inline,                 EARLY, 0,        PROMOTED,                 0,            ALL_BUT(VALUES | FLOW)},
    PROMOTE(EARLY), TIDY_UP(EARLY),
    {"thread",     ph_thread_jumps,           EARLY, 0,        TIDY,                     0,            ALL_BUT(VALUES | FLOW)},
    SIMPLIFY(EARLY), PROMOTE(EARLY), SIMPLIFY(EARLY),
    {"idioms",     ph_match_idioms,           EARLY, 0,        FOLDED,                   0,            ALL_BUT(SWEPT)},
    {"tidy",       ph_tidy,                   EARLY, 0,        0,                        TIDY,         ALL_BUT(SWEPT | FLOW)},
    SWEEP(EARLY),

    {"arguments",  ph_use_constant_arguments, LATE,  0,        0,                        0,            ALL_BUT(VALUES | TIDY)},
    {"data",       ph_read_constant_data,     LATE,  0,        0,                        0,            ALL_BUT(VALUES)},
    SIMPLIFY(LATE), TIDY_UP(LATE),
    {"switch",     ph_recover_switches,       LATE,  0,        FOLDED | TIDY,            0,            ALL_BUT(SWEPT | FLOW)},
    TIDY_UP(LATE),
    {"if-convert", ph_make_selects,           LATE,  0,        FOLDED | TIDY,            0,            ALL_BUT(SWEPT | FLOW)},
    TIDY_UP(LATE),
    {"widen",      ph_widen_counters,         LATE,  0,        FOLDED,                   0,            ALL_BUT(SIMPLIFIED | SWEPT)},
    {"unroll",     ph_unroll_loops,           LATE,  0,        FOLDED | TIDY,            UNROLLED,     ALL_BUT(VALUES | FLOW)},
    TIDY_UP(LATE),
    {"unroll",     ph_unroll_loops,           LATE,  UNROLLED, TIDY,                     UNROLLED,     ALL_BUT(VALUES | FLOW)},
    TIDY_UP(LATE), SIMPLIFY(LATE), PROMOTE(LATE), SIMPLIFY(LATE), TIDY_UP(LATE),
    {"divide",     ph_expand_divisions,       LATE,  0,        FOLDED,                   0,            ALL_BUT(SWEPT)},
    {"stores",     ph_merge_stores,           LATE,  0,        FOLDED,                   0,            ALL_BUT(SWEPT)},
    {"rotate",     ph_rotate_loops,           LATE,  0,        TIDY,                     ROTATED,      ALL_BUT(SWEPT | FLOW)},
    {"frequency",  ph_weigh_blocks,           LATE,  0,        0,                        WEIGHED,      ALL_BUT(0)},
    {"sink",       ph_sink_values,            LATE,  0,        WEIGHED,                  SWEPT,        ALL_BUT(0)},
    {"hoist",      ph_hoist_invariants,       LATE,  0,        ROTATED | WEIGHED,        HOISTED,      ALL_BUT(0)},
    {"fill",       ph_replace_fills,          LATE,  0,        ROTATED | FOLDED,         0,            ALL_BUT(SWEPT | TIDY)},
    {"reduce",     ph_reduce_strength,        LATE,  0,        LOOPS,                    0,            ALL_BUT(SWEPT)},
    SWEEP(LATE),
    {"counters",   ph_merge_counters,         LATE,  0,        ROTATED | FOLDED | SWEPT, 0,            ALL_BUT(TIDY)},
    {"repeat",     ph_repeat_hot_loops,       LATE,  0,        ROTATED | WEIGHED,        0,            ALL_BUT(VALUES | LOOPS)},
    SIMPLIFY(LATE), SWEEP(LATE),
    {"tail-calls", ph_mark_tail_calls,        LATE,  0,        SWEPT,                    TAILS_MARKED, ALL_BUT(TIDY)},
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

bool ph_run_pass(const struct pass *pass, struct func *f, const struct pass_context *context,
                 unsigned *pending)
{
    if (!is_due(pass, *pending))
        return false;
    struct arena_mark mark = arena_mark(context->scratch);
    unsigned cleanups = pass->run(f, context);
    assert(!(cleanups & pass->keeps & ~pass->gives));
    if (UNLIKELY(f->debug))
        ph_settle_views(f, NULL, context->scratch);
    *pending = (*pending & ~pass->gives) | cleanups;
    if (context->scratch->next != mark.next)
        ph_arena_release(context->scratch, mark);
    return true;
}
