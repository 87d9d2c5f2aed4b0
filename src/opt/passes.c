/* The pass table. */
#include "opt/pass.h"

#include "opt/scalar.h"

const struct pass ph_passes[] = {
    {"promote", ph_promote, STAGE_EARLY, 0, CHORE_PROMOTE | CHORE_SWEEP, false},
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
