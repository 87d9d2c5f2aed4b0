/* Inlining, and what else follows from knowing a callee.
 *
 * Needs:   the functions that this one needs are published.
 * Ensures: calls carry their callees' flags, and a call that does not return ends its block. Short
 *          copies and fills are written out. Each call that is inlined adds a bounded amount of
 *          code, or moves a function that has no other use.
 * Method:  callees come first, so a body is already as small as it gets, and its own calls have
 *          been decided. A call is inlined if the body is within an allowance, which is the product
 *          of what a call of that kind costs and a guess at how often it runs. What a linker may
 *          override is inlined behind a check: see binding.h. */
#include "base/bits.h"
#include "ir/build.h"
#include "ir/edit.h"
#include "ir/library.h"
#include "ir/pointers.h"
#include "ir/weights.h"
#include "opt/analysis/summary.h"
#include "opt/calls/binding.h"
#include "opt/calls/splice.h"
#include "opt/calls/sqrt.h"
#include "opt/calls/wipes.h"
#include "opt/passes.h"
#include "opt/scalar/copies.h"
#include "opt/scalar/slices.h"

/* Sizes are in instructions, as summary.c counts them. An allowance is for growth: the body's size
 * less the call's. These are for a call that runs about as often as an exported function does. A
 * body with no call frees the caller's registers too, so it is allowed more. */
enum {
    CALLING_ALLOWED = 9,
    LOOPING_ALLOWED = 8, /* next to a loop of its own, a call costs little */
    LEAF_ALLOWED = 22,
    STRAIGHT_ALLOWED = 96, /* to a leaf with no branch, which often folds */
    MOVED_ALLOWED = 64     /* to a function with one call, which then goes */
};

/* Factors of an allowance. */
#define IF_DECIDED 2.0f /* a constant argument lets something fold */
#define IN_LOOP 3.5f
#define IN_INNER_LOOP 10.0f

enum {
    CHECK_SIZE = 12, /* what the check of a binding costs to compile */
    MAX_CALLER = 8000,
    WRAPPER_SIZE = 40,
    MOVED_PER_OWN = 16,
    MAX_FRAME_GROWTH = 512, /* in bytes */
    MAX_RECURSIVE_FRAME_GROWTH = 64,
};

/* The limits that depend on the level. */
struct limits {
    uint32_t generosity;     /* by which each allowance is multiplied */
    uint32_t always_allowed; /* even on the way to a trap */
    uint32_t most_allowed;
    uint32_t most_moved;
    uint32_t least_budget; /* of growth in one caller; or twice its size, if that is more */
};

static const struct limits thrifty = {1, 2, 128, 160, 1000};
static const struct limits generous = {8, 4, 250, 1000, 6000};

/* With a profile. The allowance grows with the call's count, from the first of these. */
enum { LEAST_COUNTED_ALLOWED = 60, MOST_COUNTED_ALLOWED = 600, COUNTED_BUDGET = 6000 };

/* Counted frequencies, for each run of the caller. */
#define CERTAIN 0.9f
#define SLOW_PATH 0.2f
#define COLD 0.01f

struct call_site {
    ref call;
    const struct summary *callee;
    uint32_t growth;
    float weight; /* a guess at how often it runs, for each run of the caller */
    bool is_cold, is_certain;
};

struct inliner {
    struct func *f;
    const struct pass_context *context;
    const struct summary *own;
    struct limits limits;
    VEC(struct call_site) sites;
    index_vec sqrt_calls;
    struct slot_pool slots;
    uint32_t first_size, size, budget, counted_budget;
    uint32_t num_calls; /* that are left, or that gave way to a body with calls */
    unsigned cleanups;
    bool lost_blocks, needs_weights, has_alloc, knows_wipes;
};

static void end_block_after(struct inliner *in, ref call)
{
    struct func *f = in->f;
    block_index block = inst_at(f, call)->block;
    if (inst_at(f, inst_at(f, call)->next)->op == OP_HLT || inst_at(f, call)->sub & CALL_MUST_TAIL)
        return;
    while (block_at(f, block)->last != call)
        ph_inst_remove(f, block_at(f, block)->last);
    remove_successors(f, block);
    build_terminator(f, block, OP_HLT);
    in->lost_blocks = true;
    in->cleanups |= CLEANUP_SIMPLIFY | CLEANUP_TIDY;
}

static bool passes_deciding_constant(const struct func *f, const struct call_site *site)
{
    const ref *arguments = f->pool.at + inst_at(f, site->call)->first + 1;
    FOR_BITS (n, site->callee->deciding_params)
        if (op_is(inst_at(f, arguments[n])->op, FLOATING))
            return true;
    return false;
}

/* Each link of a chain of functions with one call holds a copy of those below it. So a large body
 * moves into a link only if that has a fair share of its own. */
static uint32_t most_moved(const struct inliner *in)
{
    if (!has_one_call(in->own))
        return in->limits.most_moved;
    uint64_t in_proportion = (uint64_t)MOVED_PER_OWN * in->first_size;
    return (uint32_t)MIN(MAX(in_proportion, thrifty.most_moved), in->limits.most_moved);
}

static float basic_allowance(const struct summary *callee)
{
    if (has_one_call(callee))
        return MOVED_ALLOWED;
    if (!callee->is_leaf)
        return CALLING_ALLOWED;
    if (callee->has_loop)
        return LOOPING_ALLOWED;
    bool may_fold = callee->body->blocks.count == 1 && !callee->may_be_overridden;
    return may_fold ? STRAIGHT_ALLOWED : LEAF_ALLOWED;
}

/* Of a callee's many calls, few are hot. */
static uint32_t allowance(const struct inliner *in, const struct call_site *site)
{
    const struct summary *callee = site->callee;
    float allowed = basic_allowance(callee) * (float)in->limits.generosity * in->own->heat *
                    site->weight / rough_root(rough_root((float)MAX(callee->num_calls, 1)));
    if (passes_deciding_constant(in->f, site))
        allowed *= IF_DECIDED;
    uint32_t most = has_one_call(callee) ? in->limits.most_moved : in->limits.most_allowed;
    return (uint32_t)MIN(allowed, (float)most);
}

/* For a call that a profile shows to be among the program's hottest. */
static uint32_t counted_allowance(const struct func *f, ref call)
{
    block_index block = inst_at(f, call)->block;
    if (!is_hot_block(f, block))
        return 0;
    float heat = block_at(f, block)->frequency / f->hot_frequency;
    return (uint32_t)MIN(LEAST_COUNTED_ALLOWED * heat, MOST_COUNTED_ALLOWED);
}

/* What leads straight to a cold call is cold too. */
static void cool_sites_in(struct inliner *in, block_index block)
{
    for (uint32_t i = in->sites.count; i-- > 0;) {
        struct call_site *site = &in->sites.at[i];
        if (site->is_cold || inst_at(in->f, site->call)->block != block)
            return;
        site->is_cold = true;
    }
}

/* A call that could only vanish was written for its own sake: to touch a device, to trap, to wait,
 * or to keep its arguments from a collector. */
static bool would_vanish(const struct func *f, ref call, const struct summary *callee)
{
    bool may_go = func_promises(callee->body, PROMISE_PLAIN_MEMORY) && !may_collect(f);
    return !may_go && callee->only_reads && inst_at(f, inst_at(f, call)->next)->op != OP_RESULT;
}

/* A function with a section may have to run from there, unless that is just a section of its own
 * for the linker to drop. */
static bool may_leave_section(const struct func *f, const struct func *callee)
{
    const struct module *module = f->module;
    const struct symbol *symbol = &module->symbols.at[callee->symbol];
    struct string section = module->definitions.at[symbol->definition].section;
    struct string own = module->definitions.at[module->symbols.at[f->symbol].definition].section;
    struct string prefix = STRING(".text."), name = name_as_written(symbol);
    return !section.at || string_equal(section, own) || string_equal(section, STRING(".text")) ||
           (section.length == prefix.length + name.length &&
            memcmp(section.at, prefix.at, prefix.length) == 0 &&
            memcmp(section.at + prefix.length, name.at, name.length) == 0);
}

/* A fault in the callee may lead back to a setjmp, which must then find what was stored before the
 * call. And inlined bodies share their slots. */
static bool suits_second_return(const struct func *f, const struct summary *callee)
{
    return is_promised(f->module, PROMISE_PLAIN_MEMORY) && !callee->frame_size;
}

static bool can_inline_call(const struct func *f, ref call, const struct summary *callee)
{
    /* A chain of tail calls must not gain a link that keeps its frame. */
    if (callee && callee->body->has_tail_calls && inst_at(f, call)->sub & CALL_MUST_TAIL)
        return false;
    if (callee && callee->may_be_overridden && !ph_can_check_binding(f, call))
        return false;
    return callee && callee->can_inline && (!f->returns_twice || suits_second_return(f, callee)) &&
           ph_call_fits(f, call, callee->body) && !would_vanish(f, call, callee) &&
           may_leave_section(f, callee->body);
}

/* Comes before a call that is given a slot can go. */
static void protect_wipes(struct inliner *in, ref call)
{
    if (in->knows_wipes || !uses_slot(in->f, call))
        return;
    in->knows_wipes = true;
    ph_expose_wiped_slots(in->f, in->context);
}

static void study_call(struct inliner *in, ref call)
{
    struct func *f = in->f;
    if (is_known_symbol(library_callee(f, call)))
        protect_wipes(in, call);
    if (ph_expand_library_call(f, call, in->context->features, &in->cleanups)) {
        in->cleanups |= CLEANUP_SIMPLIFY;
        return;
    }
    if (in->context->features & HAS_SQRT && ph_is_sqrt_call(f, call))
        VEC_PUSH(in->context->scratch, in->sqrt_calls, call);
    in->num_calls++;
    const struct summary *callee = ph_published_callee(in->context->calls, f, call);
    if (inst_at(f, call)->sub & CALL_NO_RETURN) {
        if (!has_landing(inst_at(f, call)))
            end_block_after(in, call);
        return;
    }
    if (inst_at(f, call)->sub & CALL_COLD) {
        cool_sites_in(in, inst_at(f, call)->block);
        return;
    }
    if (!can_inline_call(f, call, callee))
        return;
    uint32_t call_size = 1 + inst_at(f, call)->count;
    struct call_site site = {call, callee, .weight = IN_INNER_LOOP};
    site.growth = callee->may_be_overridden ? callee->size + CHECK_SIZE
                                            : MAX(callee->size, call_size) - call_size;
    bool is_small = site.growth <= in->limits.always_allowed;
    if (!is_small && site.growth > allowance(in, &site) && site.growth > counted_allowance(f, call))
        return;
    protect_wipes(in, call);
    in->needs_weights |= !is_small;
    VEC_PUSH(in->context->scratch, in->sites, site);
}

/* For each block, 1 more than the number of branches that must go one way for it to run. */
static const uint32_t *count_conditions(const struct func *f, const struct flow *flow,
                                        struct arena *scratch)
{
    uint32_t *counts = NEW(scratch, uint32_t, f->blocks.count);
    counts[0] = 1;
    for (uint32_t i = 1; i < flow->num_reached; i++) {
        block_index block = flow->order[i], above = flow->idom[block];
        bool is_arm = block_at(f, block)->preds.count == 1 && block_at(f, above)->succs.count > 1;
        counts[block] = counts[above] + is_arm;
    }
    return counts;
}

/* Without a profile the shape of the code is enough: estimated frequencies cost more, and tell the
 * hot calls no better. */
static void weigh_sites(struct inliner *in)
{
    struct func *f = in->f;
    const struct flow *flow = ph_func_flow(f);
    static const float by_depth[] = {1, IN_LOOP, IN_INNER_LOOP};
    const uint32_t *conditions = count_conditions(f, flow, in->context->scratch);
    uint32_t last_certain = 0;
    while (terminator_of(f, flow->order[last_certain])->op == OP_JMP &&
           last_certain + 1 < flow->num_reached)
        last_certain++;
    for (struct call_site *site = in->sites.at; site <= &VEC_LAST(in->sites); site++) {
        block_index block = inst_at(f, site->call)->block;
        if (block == NONE)
            continue;
        float frequency = block_at(f, block)->frequency;
        uint32_t depth = flow->loops[flow->loop_of[block]].depth;
        if (!is_hot_block(f, block))
            site->weight = by_depth[MIN(depth, 2)] / rough_root((float)conditions[block]);
        site->is_certain = f->profiled ? frequency >= CERTAIN : flow->rank[block] <= last_certain;
        site->is_cold = f->profiled ? frequency < COLD && !is_hot_block(f, block)
                                    : site->is_cold || terminator_of(f, block)->op == OP_HLT ||
                                          is_unlikely_block(f, block, COLD);
    }
}

/* A function with one call costs no text to inline. But it would make a small wrapper too large
 * to inline in turn, and burden the wrapper's fast path with its own frame. */
static bool is_worth_moving(const struct inliner *in, const struct call_site *site)
{
    const struct summary *callee = site->callee;
    if (!has_one_call(callee) || callee->size > most_moved(in) ||
        in->size + callee->size > MAX_CALLER)
        return false;
    return site->is_certain || in->first_size > WRAPPER_SIZE || has_one_call(in->own);
}

/* The slow path of a wrapper stays a call, as in is_worth_moving(), even if it is hot. */
static bool is_worth_its_count(const struct inliner *in, const struct call_site *site)
{
    const struct func *f = in->f;
    return site->growth <= MIN(in->counted_budget, counted_allowance(f, site->call)) &&
           (in->first_size > WRAPPER_SIZE ||
            block_at(f, inst_at(f, site->call)->block)->frequency >= SLOW_PATH);
}

static void note_inlined_calls(const struct inliner *in, const struct call_site *site)
{
    const struct func *f = in->f;
    struct summary *summaries = in->context->calls->summaries;
    double frequency = block_at(f, inst_at(f, site->call)->block)->frequency;
    summaries[site->callee - summaries].inlined_calls += whole_runs(frequency * (double)f->calls);
}

static bool should_inline(struct inliner *in, const struct call_site *site)
{
    const struct summary *callee = site->callee;
    uint64_t frame_limit = in->own->is_recursive ? MAX_RECURSIVE_FRAME_GROWTH : MAX_FRAME_GROWTH;
    if (callee->frame_size > frame_limit || (callee->frame_size && in->slots.size > frame_limit))
        return false;
    /* The callee's spills would lie above what was allocated, where a collector may stop. */
    if (in->has_alloc && callee->makes_calls && may_collect(in->f))
        return false;
    if (site->growth <= in->limits.always_allowed)
        return true;
    if (site->is_cold)
        return false;
    uint32_t allowed = allowance(in, site);
    if (site->growth <= allowed && is_worth_moving(in, site))
        return true;
    if (is_worth_its_count(in, site)) {
        in->counted_budget -= site->growth;
        return true;
    }
    if (has_one_call(callee))
        allowed = MIN(allowed, LEAF_ALLOWED); /* for want of a reason to move it */
    if (site->growth > MIN(in->budget, allowed))
        return false;
    in->budget -= site->growth;
    return true;
}

static void inline_site(struct inliner *in, const struct call_site *site)
{
    struct func *f = in->f;
    const struct summary *callee = site->callee;
    ref call = site->call;
    in->cleanups |= CLEANUP_SIMPLIFY | CLEANUP_TIDY;
    if (callee->frame_size || (!callee->may_be_overridden && uses_slot(f, call)))
        in->cleanups |= CLEANUP_PROMOTE;
    /* The caller's test of the result can be threaded into both paths once its copies are gone. */
    if (callee->may_be_overridden && inst_at(f, inst_at(f, call)->next)->op == OP_RESULT)
        in->cleanups |= CLEANUP_SWEEP;
    if (f->profiled)
        note_inlined_calls(in, site);
    if (callee->may_be_overridden)
        call = ph_check_binding(f, call);
    else if (!callee->makes_calls)
        in->num_calls--;
    ph_splice(f, call, callee->body, &in->slots, in->context->scratch);
    in->size += callee->size;
}

/* A function that has lost its last call is spared the rules for a collector: see may_call(). */
static unsigned finish(const struct inliner *in)
{
    if (in->cleanups && in->num_calls == 0)
        in->f->signatures.count = 1;
    return in->cleanups;
}

unsigned ph_inline(struct func *f, const struct pass_context *context)
{
    struct inliner in = {.f = f, .context = context};
    in.own = own_summary(context->calls, f);
    in.limits = context->aggressive ? generous : thrifty;
    in.knows_wipes = is_promised(f->module, PROMISE_PLAIN_MEMORY);
    if (!may_call(f))
        return 0;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            in.size++;
            in.has_alloc |= inst_at(f, r)->op == OP_ALLOC;
            if (inst_at(f, r)->op == OP_CALL)
                study_call(&in, r);
        }
    }
    while (in.sqrt_calls.count) {
        ph_expand_sqrt(f, VEC_POP(in.sqrt_calls));
        in.cleanups |= CLEANUP_SIMPLIFY;
    }
    if (in.lost_blocks)
        ph_remove_unreachable(f);
    if (in.sites.count == 0)
        return finish(&in);

    if (in.needs_weights)
        weigh_sites(&in);
    in.first_size = in.size;
    in.budget = MAX(2 * in.size, in.limits.least_budget);
    in.counted_budget = COUNTED_BUDGET;
    /* From the last, so that a block is split only up to the split before. */
    for (uint32_t i = in.sites.count; i-- > 0;) {
        const struct call_site *site = &in.sites.at[i];
        if (inst_at(f, site->call)->op == OP_CALL && should_inline(&in, site))
            inline_site(&in, site);
    }
    if (UNLIKELY(f->has_landings))
        ph_remove_unreachable(f); /* a callee may have had no call to throw */
    return finish(&in);
}
