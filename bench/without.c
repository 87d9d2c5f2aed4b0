/* Takes the place of src/opt/passes.c in a compiler that leaves out the optional pass which the
 * environment variable WITHOUT names. */
#include <stdlib.h>

#define ph_run_pass run_any_pass
#include "opt/passes.c" /* NOLINT(bugprone-suspicious-include) */
#undef ph_run_pass

bool ph_run_pass(const struct pass *pass, struct func *f, const struct pass_context *context,
                 unsigned *pending);

bool ph_run_pass(const struct pass *pass, struct func *f, const struct pass_context *context,
                 unsigned *pending)
{
    static const char *without;
    if (!without && !(without = getenv("WITHOUT")))
        without = "";
    if (pass->min_level == 0 || *pass->name != *without || strcmp(pass->name, without) != 0)
        return run_any_pass(pass, f, context, pending);
    /* A pass gets no credit for the dead code that it removes along the way. */
    static const struct pass sweep = SWEEP(LATE);
    bool sweeps = pass->run != sweep.run && (pass->done & CHORE_SWEEP);
    return sweeps && run_any_pass(&sweep, f, context, pending);
}
