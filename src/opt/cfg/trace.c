/* Traces: where a likely path makes a test whose outcome the path has already settled, it gets its
 * own copy of the blocks in between.
 *
 *     width = c < 128 ? 1 : decode(c);          if (c < 128) {
 *     if (p + width > end) return;        →         if (p + 1 > end) return;
 *     if (c < 128) ...                              ...
 *
 * `thread` does this on any path, but only for the test that ends the first join.
 *
 * Ensures: the function does what it did, with copies of a bounded size. No branch is decided here:
 *          a copy has one way in, so `simplify` finds in it what this pass foresaw.
 * Method:  follow the likelier edges from each block that no trace has yet, as for superblocks (Hwu
 *          et al., 1993), noting the tests that were passed and the inputs that phis take. */
#include "ir/fold/fold.h"
#include "ir/weights.h"
#include "opt/analysis/branch.h"
#include "opt/cfg/duplicate.h"
#include "opt/passes.h"

enum {
    MOST_STEPS = 64,    /* blocks in a trace */
    MOST_PER_TEST = 16, /* instructions that are copied to save one test */
    MOST_COPIED = 1024  /* in a function */
};

#define LEAST_RUNS 0.25f   /* of a test that is worth saving, for each call */
#define LEAST_CHANCE 0.25f /* of reaching it from the first copy */

/* A block of a trace. */
struct step {
    struct exit exit;
    struct test passed; /* its `left` is 0 if there is none */
    uint32_t passed_since;
    uint32_t size;
    float runs; /* that have come along the trace */
    bool is_copied;
};

/* What a value is, if control has kept to the trace from the step `since`. */
struct known {
    ref value; /* 0 if it is only itself */
    uint32_t since;
};

struct copy {
    struct exit entry; /* its block is NONE if that is the copy before */
    float runs;
};

struct tracer {
    struct func *f;
    const struct flow *flow;
    struct arena *scratch;
    struct known *known; /* by instruction */
    uint32_t *trace_of;  /* by block: from 1, or 0 */
    uint32_t trace, num_steps, budget;
    struct step steps[MOST_STEPS];
    VEC(struct copy) copies;
};

/* ---- What a trace knows --------------------------------------------------------------------- */

/* Lowers `*since` to the step from which the answer holds. */
static ref value_on_trace(const struct tracer *t, ref r, uint32_t *since)
{
    block_index block = inst_at(t->f, r)->block;
    if (block == NONE || t->trace_of[block] != t->trace || !t->known[r].value)
        return r;
    *since = MIN(*since, t->known[r].since);
    return t->known[r].value;
}

static struct known evaluate_on_trace(struct tracer *t, struct inst inst)
{
    uint32_t since = NONE;
    if (!op_is(inst.op, PURE) || op_is(inst.op, LANES) || ph_ops[inst.op].operands > 2)
        return (struct known){0};
    FOR_OPERANDS (operand, t->f, &inst)
        *operand = value_on_trace(t, *operand, &since);
    return (struct known){since == NONE ? 0 : ph_evaluate(t->f, &inst), since};
}

/* Notes the values of a block that is entered by its predecessor `pred`, and returns its size. */
static uint32_t read_block(struct tracer *t, block_index block, uint32_t pred)
{
    uint32_t size = 0;
    FOR_INSTS (r, t->f, block) {
        const struct inst inst = *inst_at(t->f, r);
        struct known known = {0, t->num_steps};
        if (inst.op != OP_PHI)
            known = evaluate_on_trace(t, inst);
        else if (pred != NONE)
            known.value = value_on_trace(t, *phi_input(t->f, r, pred), &known.since);
        t->known[r] = known;
        size += op_is(inst.op, CALLS) || inst.op == OP_ALLOC ? MOST_PER_TEST : inst.op != OP_PHI;
    }
    return size;
}

static struct test test_on_trace(const struct tracer *t, ref condition, uint32_t *since)
{
    struct test test = test_of(t->f, value_on_trace(t, condition, since));
    test.left = value_on_trace(t, test.left, since);
    test.right = value_on_trace(t, test.right, since);
    return test;
}

/* The successor that the block of a new step is sure to take, or NONE. */
static uint32_t foresee(const struct tracer *t, const struct inst *jump, uint32_t *since)
{
    const struct inst *tested = inst_at(t->f, value_on_trace(t, jump->args[0], since));
    if (tested->op == OP_CONST && jump->op == OP_SWITCH)
        return tested->bits < jump->args[2] ? t->f->pool.at[jump->args[1] + tested->bits] : NONE;
    if (jump->op != OP_JNZ)
        return NONE;
    if (tested->op == OP_CONST)
        return (uint32_t)tested->bits == 0;
    struct test test = test_on_trace(t, jump->args[0], since);
    for (uint32_t i = t->num_steps; i-- > 0;) {
        enum verdict verdict = ph_judge_by_fact(t->steps[i].passed, test);
        if (verdict != VERDICT_UNKNOWN) {
            *since = MIN(*since, t->steps[i].passed_since);
            return succ_for(verdict);
        }
    }
    return NONE;
}

/* ---- Choosing ------------------------------------------------------------------------------- */

static float chance_of_edge(const struct func *f, block_index block, uint32_t succ)
{
    const struct block *own = block_at(f, successor(f, block, succ));
    const struct block *other = block_at(f, successor(f, block, !succ));
    float runs = block_at(f, block)->frequency;
    if (own->preds.count == 1)
        return MIN(own->frequency / runs, 1);
    return other->preds.count == 1 ? MAX(1 - other->frequency / runs, 0) : 0.5f;
}

/* Copies the steps from the first join at or after `since` to the latest, if that is worth a test.
 */
static void consider_copying(struct tracer *t, uint32_t since)
{
    struct step *first = t->steps + since, *last = t->steps + t->num_steps;
    while (first <= last && block_at(t->f, first->exit.block)->preds.count == 1)
        first++;
    if (first > last || last->runs < MAX(LEAST_RUNS, LEAST_CHANCE * first->runs))
        return;
    uint32_t size = 0;
    for (const struct step *step = first; step <= last; step++)
        size += step->is_copied ? 0 : step->size;
    if (size > MIN(MOST_PER_TEST, t->budget))
        return;
    t->budget -= size;
    for (struct step *step = first; step <= last; step++)
        step->is_copied = true;
}

/* Fills in the exit of a new step. Returns the chance that it is taken, or 0 if the trace ends. */
static float choose_exit(struct tracer *t, struct step *step)
{
    block_index block = step->exit.block;
    const struct inst *jump = terminator_of(t->f, block);
    if (jump->op != OP_JNZ && jump->op != OP_SWITCH)
        return jump->op == OP_JMP ? 1 : 0;
    uint32_t since = NONE;
    step->exit.succ = foresee(t, jump, &since);
    if (step->exit.succ != NONE) {
        consider_copying(t, MIN(since, t->num_steps + 1));
        return 1;
    }
    if (jump->op == OP_SWITCH)
        return 0;
    step->exit.succ = chance_of_edge(t->f, block, 1) > chance_of_edge(t->f, block, 0);
    step->passed_since = t->num_steps + 1;
    step->passed = test_on_trace(t, jump->args[0], &step->passed_since);
    step->passed.condition = negate_if(step->exit.succ, step->passed.condition);
    return chance_of_edge(t->f, block, step->exit.succ);
}

static void follow_trace(struct tracer *t, block_index start)
{
    const struct flow *flow = t->flow;
    struct edge next = {start, NONE};
    float runs = block_at(t->f, start)->frequency;
    t->trace++;
    for (t->num_steps = 0; t->num_steps < MOST_STEPS;) {
        struct step *step = &t->steps[t->num_steps];
        t->trace_of[next.block] = t->trace;
        *step = (struct step){.exit = {next.block, 0}, .runs = runs};
        step->size = read_block(t, next.block, next.index);
        runs *= choose_exit(t, step);
        t->num_steps++;
        if (runs < LEAST_RUNS)
            return;
        next = target_of(t->f, step->exit);
        if (t->trace_of[next.block] || is_loop_header(flow, next.block) ||
            flow->loop_of[next.block] != flow->loop_of[start])
            return;
    }
}

static void list_copies(struct tracer *t)
{
    for (const struct step *step = t->steps + 1; step < t->steps + t->num_steps; step++) {
        struct copy copy = {step[-1].exit, step->runs};
        copy.entry.block = step[-1].is_copied ? NONE : copy.entry.block;
        if (step->is_copied)
            VEC_PUSH(t->scratch, t->copies, copy);
    }
}

/* ---- Copying -------------------------------------------------------------------------------- */

static void make_copies(const struct tracer *t)
{
    struct func *f = t->f;
    struct duplicator d = {.f = f, .scratch = t->scratch, .never_bypasses = true};
    block_index made = NONE;
    for (const struct copy *copy = t->copies.at; copy <= &VEC_LAST(t->copies); copy++) {
        struct exit entry = {copy->entry.block == NONE ? made : copy->entry.block,
                             copy->entry.succ};
        block_index model = target_of(f, entry).block;
        float runs = block_at(f, model)->frequency;
        made = ph_duplicate(&d, model, NULL);
        ph_enter_copy(&d, entry, made);
        block_at(f, made)->frequency = copy->runs;
        block_at(f, model)->frequency = MAX(runs - copy->runs, runs / 16);
    }
    ph_finish_duplication(&d);
    ph_join_chains(f, t->scratch);
}

unsigned ph_copy_traces(struct func *f, const struct pass_context *context)
{
    const struct flow *flow = ph_func_flow(f);
    if (f->returns_twice || f->has_landings || flow->irreducible)
        return 0;
    struct tracer *t = NEW(context->scratch, struct tracer, 1);
    *t = (struct tracer){f, flow, context->scratch, .budget = MOST_COPIED};
    t->known = NEW(t->scratch, struct known, f->insts.count);
    t->trace_of = NEW_ZEROED(t->scratch, uint32_t, f->blocks.count);
    for (uint32_t i = 0; i < flow->num_reached; i++) {
        block_index block = flow->order[i];
        if (t->trace_of[block] || block_at(f, block)->frequency < LEAST_RUNS)
            continue;
        follow_trace(t, block);
        list_copies(t);
    }
    if (t->copies.count == 0)
        return 0;
    make_copies(t);
    return CLEANUP_SIMPLIFY | CLEANUP_SWEEP;
}
