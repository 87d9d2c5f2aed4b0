/* Finding the parameters that every call gives the same constant.
 *
 * Only a function that is named nowhere but as a callee qualifies, since all its calls are known;
 * and not one that closes a cycle. Callers are visited first, so a constant also passes down a
 * chain of calls. */
#include "base/bits.h"
#include "opt/analysis/summary.h"

struct argument_finder {
    struct call_graph *graph;
    struct arena *arena;
    const struct func *f;
    struct summary *own;
};

static bool is_candidate(const struct summary *summary)
{
    return summary && summary->body && !summary->is_shared && !summary->is_pointed_to &&
           !summary->closes_cycle;
}

/* The constant that `r` is, or NULL. */
static const struct inst *constant_of(const struct argument_finder *a, ref r)
{
    const struct inst *inst = inst_at(a->f, r);
    if (inst->op == OP_PARAM && a->own->arguments && inst->args[0] < MAX_ARGUMENTS_TRACKED &&
        a->own->constant_params & bit(inst->args[0]))
        return a->own->arguments[inst->args[0]];
    return inst->op == OP_CONST || inst->op == OP_SYMBOL ? inst : NULL;
}

static bool same_constant(const struct inst *a, const struct inst *b)
{
    return a->op == b->op && a->sub == b->sub && a->bits == b->bits && a->symbol == b->symbol;
}

static void note_call(const struct argument_finder *a, ref call, struct summary *callee)
{
    const struct inst *inst = inst_at(a->f, call);
    uint32_t count = MIN(inst->count - 1, MAX_ARGUMENTS_TRACKED);
    const struct passing *passings = a->f->passings.at + a->f->signatures.at[inst->signature].first;
    if (!ph_call_fits(a->f, call, callee->body))
        callee->varying_params = UINT32_MAX;
    else if (!callee->arguments)
        callee->arguments = NEW_ZEROED(a->arena, const struct inst *, count);
    FOR_BITS (n, low_bits(count) & ~callee->varying_params) {
        const struct inst *constant = constant_of(a, a->f->pool.at[inst->first + 1 + n]);
        if (constant && passings[n].kind == PASS_VALUE &&
            (!callee->arguments[n] || same_constant(callee->arguments[n], constant)))
            callee->arguments[n] = constant;
        else
            callee->varying_params |= bit(n);
    }
}

static void note_calls(const struct argument_finder *a)
{
    FOR_SAVED_INSTS (r, a->f) {
        if (inst_at(a->f, r)->op != OP_CALL)
            continue;
        struct summary *callee =
            summary_named_by(a->graph, inst_at(a->f, a->f->pool.at[inst_at(a->f, r)->first]));
        if (is_candidate(callee))
            note_call(a, r, callee);
    }
}

static bool calls_candidate(const struct call_graph *graph, const struct func *f)
{
    FOR_SAVED_CONSTANTS (inst, f)
        if (is_candidate(summary_named_by(graph, inst)))
            return true;
    return false;
}

void ph_find_constant_arguments(struct call_graph *graph, struct arena *arena)
{
    for (uint32_t i = graph->num_functions; i-- > 0;) {
        struct summary *own = &graph->summaries[graph->order[i]];
        if (!graph->live[graph->order[i]])
            continue;
        if (own->arguments) {
            uint32_t count = MIN(own->body->signatures.at[0].num_params, MAX_ARGUMENTS_TRACKED);
            own->constant_params = (uint32_t)low_bits(count) & ~own->varying_params;
        }
        if (calls_candidate(graph, own->body))
            note_calls(&(struct argument_finder){graph, arena, own->body, own});
    }
}
