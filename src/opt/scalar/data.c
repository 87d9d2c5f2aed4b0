/* Constant data: loads from what nothing writes become constants.
 *
 * Needs:   a pruned call graph, in which opt/analysis/data.c has found the read-only data.
 * Ensures: no load is left at a constant address in read-only data, unless it splits an address. */
#include "ir/values.h"
#include "opt/analysis/summary.h"
#include "opt/passes.h"

unsigned ph_read_constant_data(struct func *f, const struct pass_context *context)
{
    unsigned cleanups = 0;
    if (!own_summary(context->calls, f)->reads_data)
        return 0;
    for (ref r = 1; r < f->insts.count; r++) {
        ref value = inst_at(f, r)->op == OP_LOAD ? ph_load_constant(context->calls, f, r) : 0;
        if (value) {
            become_copy(f, r, value);
            cleanups = CLEANUP_SIMPLIFY;
        }
    }
    return cleanups;
}
