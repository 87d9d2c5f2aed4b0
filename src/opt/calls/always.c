/* Inlining the functions that must always be, at every level.
 *
 * Ensures: no direct call of one is left, unless the function defers that to its only caller.
 * Method:  a callee that has been optimised is taken as it was published. Any other is built again:
 *          there are no published bodies at level 0, nor where the call graph has a cycle. Its own
 *          calls then go on the stack of work, above a mark. Meeting a callee again before its mark
 *          has come off shows recursion. */
#include "opt/calls/always.h"

#include "ir/front/limits.h"
#include "opt/analysis/summary.h"
#include "opt/calls/splice.h"

struct callee {
    const struct func *body;
    bool is_open; /* the work is within a copy of it */
};

/* A call to inline; or, if that is 0, the mark of a callee. */
struct work {
    ref call;
    uint32_t callee;
};

struct expander {
    struct func *f;
    const struct call_graph *calls;
    struct body_lowering lowering;
    struct arena *scratch;
    struct map callee_of; /* by symbol */
    VEC(struct callee) callees;
    VEC(struct work) stack;
    uint64_t frame_size;
};

/* The symbol that `r` calls, if that must be inlined; or NONE. */
static symbol_index forced_callee(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op != OP_CALL || inst->flags & CALL_GUARD)
        return NONE;
    const struct inst *target = inst_at(f, f->pool.at[inst->first]);
    bool is_forced = target->op == OP_SYMBOL && target->bits == 0 &&
                     has_attribute(f->module, target->symbol, ATTRIBUTE_ALWAYS_INLINE);
    return is_forced ? target->symbol : NONE;
}

static void refuse_if(const struct expander *e, ref call, const char *problem)
{
    if (!problem)
        return;
    const struct symbol *symbols = e->f->module->symbols.at;
    ph_fail(e->scratch->fault, PHIAL_ERR_INPUT, inst_at(e->f, call)->place,
            "$%.*s cannot be inlined into $%.*s: %s",
            STRING_ARGS(name_as_written(&symbols[forced_callee(e->f, call)])),
            STRING_ARGS(name_as_written(&symbols[e->f->symbol])), problem);
}

static const struct func *find_body(const struct expander *e, ref call, definition_index definition)
{
    if (e->calls) {
        ph_published_callee(e->calls, e->f, call);
        const struct summary *summary = &e->calls->summaries[definition];
        if (inst_at(e->f, call)->sub & CALL_KNOWN && summary->can_inline)
            return summary->body;
    }
    struct func body;
    build_body(&body, e->f->module, definition, e->f->arena, e->scratch);
    e->lowering.lower(e->lowering.client, &body);
    const struct func *saved = ph_func_save(&body, e->scratch);
    refuse_if(e, call, ph_inlining_obstacle(saved));
    return saved;
}

static uint32_t find_callee(struct expander *e, ref call)
{
    symbol_index symbol = forced_callee(e->f, call);
    uint32_t *index = map_slot(e->scratch, &e->callee_of, symbol);
    if (*index == NONE) {
        definition_index definition = e->f->module->symbols.at[symbol].definition;
        refuse_if(e, call, definition == NONE ? "it is not defined" : NULL);
        struct callee callee = {find_body(e, call, definition), symbol == e->f->symbol};
        *index = e->callees.count;
        VEC_PUSH(e->scratch, e->callees, callee);
    }
    return *index;
}

/* Calls come off the stack from the last, so that a block is split only up to the split before. */
static void take_in(struct expander *e, ref first)
{
    for (ref r = first; r < e->f->insts.count; r++) {
        const struct inst *inst = inst_at(e->f, r);
        if (inst->op == OP_SLOT)
            e->frame_size += align_up(inst->args[0], MAX_SLOT_ALIGN);
        else if (inst->block != NONE && forced_callee(e->f, r) != NONE)
            VEC_PUSH(e->scratch, e->stack, (struct work){r, NONE});
    }
}

static const char *problem_at(const struct expander *e, ref call, const struct callee *callee)
{
    if (callee->is_open)
        return "it calls itself";
    if (callee->body->has_tail_calls && inst_at(e->f, call)->sub & CALL_MUST_TAIL)
        return "a chain of tail calls would keep a frame";
    if (!ph_call_fits(e->f, call, callee->body))
        return "the call does not match its parameters and its result";
    if (e->f->insts.count + callee->body->insts.count > MAX_FUNCTION_INSTS)
        return "that would pass the limit on instructions";
    return NULL;
}

/* One copy may lie within another, so no two share a slot. */
static void expand(struct expander *e, ref call)
{
    uint32_t index = find_callee(e, call);
    struct callee *callee = &e->callees.at[index];
    refuse_if(e, call, problem_at(e, call, callee));
    callee->is_open = true;
    VEC_PUSH(e->scratch, e->stack, (struct work){0, index});
    ref first = e->f->insts.count;
    struct arena_mark mark = arena_mark(e->scratch);
    ph_splice(e->f, call, callee->body, &(struct slot_pool){0}, e->scratch);
    ph_arena_release(e->scratch, mark);
    take_in(e, first);
}

void ph_inline_always(struct func *f, const struct call_graph *calls, struct body_lowering lowering,
                      struct arena *scratch)
{
    if (calls && own_summary(calls, f)->defers_inlining)
        return;
    struct arena_mark mark = arena_mark(scratch);
    struct expander e = {.f = f, .calls = calls, .lowering = lowering, .scratch = scratch};
    take_in(&e, 1);
    while (e.stack.count) {
        struct work work = VEC_POP(e.stack);
        if (work.call)
            expand(&e, work.call);
        else
            e.callees.at[work.callee].is_open = false;
    }
    if (e.callees.count && e.frame_size > MAX_FRAME_SIZE)
        ph_fail(scratch->fault, PHIAL_ERR_INPUT, NONE,
                "with what it inlines, the function's frame is larger than the limit of 1 GiB");
    if (e.callees.count)
        ph_remove_unreachable(f); /* a callee may never return */
    ph_arena_release(scratch, mark);
}
