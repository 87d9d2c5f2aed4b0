/* Constant arguments: a parameter that every call gives the same constant becomes that constant.
 *
 * Needs:   a pruned call graph, in which opt/analysis/arguments.c has found those parameters.
 * Ensures: signatures and calls are unchanged. A function is left alone unless one of the constants
 *          decides something: the others are not worth another walk. */
#include "base/bits.h"
#include "ir/values.h"
#include "opt/analysis/summary.h"
#include "opt/calls/splice.h"
#include "opt/passes.h"

unsigned ph_use_constant_arguments(struct func *f, const struct pass_context *context)
{
    const struct summary *own = own_summary(context->calls, f);
    if (!own->constant_params || !(own->constant_params & ph_deciding_params(own->body)))
        return 0;
    for (ref r = block_at(f, 0)->first; inst_at(f, r)->op == OP_PARAM; r = inst_at(f, r)->next) {
        uint32_t n = inst_at(f, r)->args[0];
        if (n < MAX_ARGUMENTS_TRACKED && own->constant_params & bit(n))
            replace_value(f, r, ph_copy_constant(f, own->arguments[n]));
    }
    ph_resolve_all(f);
    return CLEANUP_SIMPLIFY | CLEANUP_TIDY;
}
