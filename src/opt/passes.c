/* The pass table. */
#include "opt/pass.h"

#include "opt/passes.h"

/* clang-format off */
#define ALWAYS(stage, name, run) {name, run, STAGE_##stage, 1, 0, 0}
#define CHORE(stage, name, run, chore, others) {name, run, STAGE_##stage, 1, chore, (chore) | (others)}

#define PROMOTE(stage)  CHORE(stage, "promote",  ph_promote_again,    CHORE_PROMOTE,  0)
#define SIMPLIFY(stage) CHORE(stage, "simplify", ph_simplify,         CHORE_SIMPLIFY, CHORE_SWEEP)
#define SWEEP(stage)    CHORE(stage, "sweep",    ph_remove_dead_code, CHORE_SWEEP,    0)
#define TIDY(stage)     CHORE(stage, "tidy",     ph_tidy,             CHORE_TIDY,     0)

const struct pass ph_passes[] = {
    {"promote", ph_promote, STAGE_EARLY, 0, 0, 0},
    ALWAYS(EARLY, "inline", ph_inline),
    PROMOTE(EARLY), TIDY(EARLY),
    ALWAYS(EARLY, "thread", ph_thread_jumps),
    SIMPLIFY(EARLY), PROMOTE(EARLY), SIMPLIFY(EARLY),
    ALWAYS(EARLY, "idioms", ph_match_idioms),
    {"tidy", ph_tidy, STAGE_EARLY, 1, 0, CHORE_TIDY},
    SWEEP(EARLY),

    ALWAYS(LATE, "arguments", ph_use_constant_arguments),
    ALWAYS(LATE, "data", ph_read_constant_data),
    SIMPLIFY(LATE), TIDY(LATE),
    ALWAYS(LATE, "switch", ph_recover_switches),
    TIDY(LATE),
    ALWAYS(LATE, "if-convert", ph_make_selects),
    TIDY(LATE),
    ALWAYS(LATE, "widen", ph_widen_counters),
    ALWAYS(LATE, "unroll", ph_unroll_loops),
    TIDY(LATE),
    CHORE(LATE, "unroll", ph_unroll_loops, CHORE_UNROLL, 0),
    TIDY(LATE), SIMPLIFY(LATE), PROMOTE(LATE), SIMPLIFY(LATE), TIDY(LATE),
    ALWAYS(LATE, "divide", ph_expand_divisions),
    ALWAYS(LATE, "stores", ph_merge_stores),
    ALWAYS(LATE, "rotate", ph_rotate_loops),
    ALWAYS(LATE, "frequency", ph_weigh_blocks),
    {"sink", ph_sink_values, STAGE_LATE, 1, 0, CHORE_SWEEP},
    ALWAYS(LATE, "hoist", ph_hoist_invariants),
    ALWAYS(LATE, "fill", ph_replace_fills),
    ALWAYS(LATE, "reduce", ph_reduce_strength),
    SWEEP(LATE),
    ALWAYS(LATE, "counters", ph_merge_counters),
    ALWAYS(LATE, "carry", ph_carry_stored_values),
    ALWAYS(LATE, "repeat", ph_repeat_hot_loops),
    SIMPLIFY(LATE), SWEEP(LATE),
    ALWAYS(LATE, "overlay", ph_overlay_slots),
    ALWAYS(LATE, "tail-calls", ph_mark_tail_calls),
    {0},
};
/* clang-format on */

bool ph_run_pass(const struct pass *pass, struct func *f, const struct pass_context *context,
                 unsigned *pending)
{
    if (context->level < pass->min_level || (pass->chore && !(*pending & pass->chore)))
        return false;
    struct arena_mark mark = arena_mark(context->scratch);
    *pending &= ~pass->done;
    *pending |= pass->run(f, context);
    ph_arena_release(context->scratch, mark);
    return true;
}
