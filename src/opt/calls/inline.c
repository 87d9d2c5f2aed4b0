/* Inlining, and what else follows from knowing a callee.
 *
 * Needs:   the functions that this one needs are published.
 * Ensures: calls carry their callees' flags, and a call that does not return ends its block. Short
 *          copies and fills are written out. Each call that is inlined adds a bounded amount of
 *          code, or moves a function that has no other use.
 * Method:  callees come first, so a body is already as small as it gets, and its own calls have
 *          been decided. A call is inlined if the body is within an allowance that grows with what
 *          the call costs, how often it runs, and whether its constants decide anything. */
#include "base/bits.h"
#include "ir/build.h"
#include "ir/edit.h"
#include "ir/pointers.h"
#include "ir/weights.h"
#include "opt/analysis/library.h"
#include "opt/analysis/summary.h"
#include "opt/calls/splice.h"
#include "opt/calls/sqrt.h"
#include "opt/calls/wipes.h"
#include "opt/passes.h"
#include "opt/scalar/copies.h"
#include "opt/scalar/slices.h"

/* Sizes are in instructions, as summary.c counts them. An allowance is for growth: the body's size
 * less the call's. A body with no call frees the caller's registers too, so it is allowed more. */
enum {
    ALWAYS_ALLOWED = 2,
    SMALL_ALLOWED = 4, /* however many calls it has, and even on the way to a trap */
    LEAF_ALLOWED = 40,
    STRAIGHT_ALLOWED = 64, /* to a leaf with no branch; twice this where it is hot */
    DECIDED_BONUS = 16,
    MAX_CALLER = 8000,
    WRAPPER_SIZE = 40,
    MOVED_PER_OWN = 16,
    MAX_HOT_LOOP = 100,     /* in blocks; no one place in a larger loop runs often */
    MAX_FRAME_GROWTH = 512, /* in bytes */
    MAX_RECURSIVE_FRAME_GROWTH = 64,
};

/* The limits that depend on the level. */
struct limits {
    uint32_t calling_allowed, hot_calling_allowed;
    uint32_t total_growth; /* if every call of one function were inlined; hot ones are exempt */
    uint32_t least_budget; /* of growth in one caller; or twice its size, if that is more */
    uint32_t most_moved;   /* of a function with one call */
    uint32_t few_calls;    /* see saves_little() */
};

static const struct limits thrifty = {6, 10, 800, 1000, 160, 2};
static const struct limits generous = {50, 100, 4000, 6000, 1000, UINT32_MAX};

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
    bool in_loop, is_hot, is_cold, is_certain;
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
    uint32_t num_kept_calls; /* that cannot be inlined */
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

static bool is_straight_leaf(const struct summary *summary)
{
    return summary->is_leaf && summary->body->blocks.count == 1;
}

static bool passes_deciding_constant(const struct func *f, const struct call_site *site)
{
    const ref *arguments = f->pool.at + inst_at(f, site->call)->first + 1;
    FOR_BITS (n, site->callee->deciding_params)
        if (op_is(inst_at(f, arguments[n])->op, FLOATING))
            return true;
    return false;
}

static uint32_t allowance(const struct inliner *in, const struct call_site *site, bool is_hot)
{
    const struct summary *callee = site->callee;
    uint32_t allowed = is_hot ? in->limits.hot_calling_allowed : in->limits.calling_allowed;
    bool is_decided = passes_deciding_constant(in->f, site);
    /* Next to a loop of its own, a call costs little, unless it is made often. */
    if (callee->is_leaf && (is_hot || is_decided || !callee->has_loop))
        allowed = MAX(allowed, is_straight_leaf(callee) ? (uint32_t)STRAIGHT_ALLOWED << is_hot
                                                        : LEAF_ALLOWED);
    if (is_decided)
        allowed += DECIDED_BONUS;
    return is_hot ? allowed : MIN(allowed, in->limits.total_growth / MAX(callee->num_calls, 1));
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
    in->num_kept_calls++;
    const struct summary *callee = ph_known_callee(in->context->calls, f, call);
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
    struct call_site site = {call, callee, .growth = MAX(callee->size, call_size) - call_size};
    if (site.growth > allowance(in, &site, true) && site.growth > counted_allowance(f, call) &&
        !(has_one_call(callee) && callee->size <= in->limits.most_moved))
        return;
    protect_wipes(in, call);
    in->needs_weights |= site.growth > ALWAYS_ALLOWED;
    VEC_PUSH(in->context->scratch, in->sites, site);
}

/* Without a profile the shape of the code is enough: estimating frequencies costs more than it
 * gains here. */
static void weigh_sites(struct inliner *in)
{
    struct func *f = in->f;
    const struct flow *flow = ph_func_flow(f);
    uint32_t last_certain = 0;
    while (terminator_of(f, flow->order[last_certain])->op == OP_JMP &&
           last_certain + 1 < flow->num_reached)
        last_certain++;
    for (struct call_site *site = in->sites.at; site <= &VEC_LAST(in->sites); site++) {
        block_index block = inst_at(f, site->call)->block;
        if (block == NONE)
            continue;
        float frequency = block_at(f, block)->frequency;
        const struct loop *loop = &flow->loops[flow->loop_of[block]];
        site->in_loop = loop->depth > 0;
        site->is_hot =
            is_hot_block(f, block) || (loop->depth > 0 && loop->end - loop->first <= MAX_HOT_LOOP);
        site->is_certain = f->profiled ? frequency >= CERTAIN : flow->rank[block] <= last_certain;
        site->is_cold = f->profiled ? frequency < COLD && !is_hot_block(f, block)
                                    : site->is_cold || terminator_of(f, block)->op == OP_HLT ||
                                          is_unlikely_block(f, block, COLD);
    }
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

/* Code that runs once between other calls gains little from one call less, and such code is most
 * of a program. Plain arithmetic still goes in: it folds, and frees the slots of its arguments. */
static bool saves_little(const struct inliner *in, const struct call_site *site)
{
    const struct summary *callee = site->callee;
    return !site->in_loop && !site->is_hot && in->num_kept_calls > in->limits.few_calls &&
           !has_one_call(callee) && !is_straight_leaf(callee);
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
    if (site->growth <= ALWAYS_ALLOWED)
        return true;
    if (saves_little(in, site))
        return false;
    if (site->growth <= SMALL_ALLOWED)
        return true;
    if (site->is_cold)
        return false;
    if (is_worth_moving(in, site))
        return true;
    if (is_worth_its_count(in, site)) {
        in->counted_budget -= site->growth;
        return true;
    }
    if (site->growth > MIN(in->budget, allowance(in, site, site->is_hot)))
        return false;
    in->budget -= site->growth;
    return true;
}

/* A function that has lost its last call is spared the rules for a collector: see may_call(). */
static unsigned finish(const struct inliner *in)
{
    struct func *f = in->f;
    if (!in->cleanups)
        return 0;
    for (block_index block = 0; block < f->blocks.count; block++)
        FOR_INSTS (r, f, block)
            if (inst_at(f, r)->op == OP_CALL)
                return in->cleanups;
    f->signatures.count = 1;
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
    in.num_kept_calls -= in.sites.count;
    in.budget = MAX(2 * in.size, in.limits.least_budget);
    in.counted_budget = COUNTED_BUDGET;
    /* From the last, so that a block is split only up to the split before. */
    for (uint32_t i = in.sites.count; i-- > 0;) {
        const struct call_site *site = &in.sites.at[i];
        if (inst_at(f, site->call)->op != OP_CALL || !should_inline(&in, site))
            continue;
        in.cleanups |= CLEANUP_SIMPLIFY | CLEANUP_TIDY;
        if (site->callee->frame_size || uses_slot(f, site->call))
            in.cleanups |= CLEANUP_PROMOTE;
        if (f->profiled)
            note_inlined_calls(&in, site);
        ph_splice(f, site->call, site->callee->body, &in.slots, context->scratch);
        in.size += site->callee->size;
    }
    if (UNLIKELY(f->has_landings))
        ph_remove_unreachable(f); /* a callee may have had no call to throw */
    return finish(&in);
}
