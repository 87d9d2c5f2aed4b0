#include "opt/calls/sqrt.h"

#include "ir/build.h"
#include "ir/edit.h"
#include "ir/library.h"
#include "ir/weights.h"
#include "opt/calls/shortcut.h"
#include "opt/scalar/copies.h"

bool ph_is_sqrt_call(const struct func *f, ref call)
{
    const struct inst *result = inst_at(f, inst_at(f, call)->next);
    if (result->op != OP_RESULT || !is_float(result->type))
        return false;
    symbol_index callee = library_callee(f, call);
    struct string name = result->type == TYPE_S ? STRING("sqrtf") : STRING("sqrt");
    return callee != NONE && string_equal(f->module->symbols.at[callee].name, name) &&
           ph_is_unary_call(f, call, result->type);
}

void ph_expand_sqrt(struct func *f, ref call)
{
    ref result = inst_at(f, call)->next, x = f->pool.at[inst_at(f, call)->first + 1];
    enum type type = inst_at(f, result)->type;
    struct builder at = folding_before(f, call);
    ref root = build_unary(at, OP_SQRT, type, 0, TYPE_VOID, x);
    ref is_nan = build_compare(at, COND_UNORDERED, type, root, root);

    block_index head = inst_at(f, call)->block;
    inst_at(f, call)->sub |= CALL_SETS_ERRNO;
    ph_add_shortcut(f, call, is_nan, root);
    if (f->profiled)
        set_weight(terminator_of(f, head), 1, 1);
}
