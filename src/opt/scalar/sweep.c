/* Sweeping, as a pass of its own: see ph_sweep(). */
#include "ir/values.h"
#include "opt/passes.h"

unsigned ph_remove_dead_code(struct func *f, const struct pass_context *context)
{
    ph_sweep(f, context->scratch);
    return 0;
}
