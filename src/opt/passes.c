/* The pass table. */
#include "opt/pass.h"

#include "opt/passes.h"

const struct pass ph_passes[] = {
    {"promote", ph_promote, STAGE_EARLY, 0, CHORE_PROMOTE | CHORE_SWEEP, false},
    {"inline", ph_inline, STAGE_EARLY, 1, 0, false},
    {"promote", ph_promote_again, STAGE_EARLY, 1, CHORE_PROMOTE, true},
    {"simplify", ph_simplify, STAGE_EARLY, 1, CHORE_SIMPLIFY | CHORE_SWEEP, false},
    {"promote", ph_promote_again, STAGE_EARLY, 1, CHORE_PROMOTE, true},
    {"simplify", ph_simplify, STAGE_EARLY, 1, CHORE_SIMPLIFY | CHORE_SWEEP, true},
    {"data", ph_read_constant_data, STAGE_LATE, 1, 0, false},
    {"simplify", ph_simplify, STAGE_LATE, 1, CHORE_SIMPLIFY | CHORE_SWEEP, true},
    {0},
};

bool ph_run_pass(const struct pass *pass, struct func *f, const struct pass_context *context,
                 unsigned *pending)
{
    if (context->level < pass->min_level || (pass->on_demand && !(*pending & pass->does)))
        return false;
    struct arena_mark mark = arena_mark(context->scratch);
    *pending = (*pending & ~pass->does) | pass->run(f, context);
    ph_arena_release(context->scratch, mark);
    return true;
}
