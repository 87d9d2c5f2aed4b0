/* The pipeline of one function, as data. One loop runs, times, dumps and verifies each step. */
#include "driver/context.h"
#include "il/print.h"
#include "ir/collector/collector.h"
#include "ir/debug/variables.h"
#include "ir/thread_local.h"
#include "ir/verify.h"
#include "mach/abi/exceptions.h"
#include "mach/isa.h"
#include "obj/memory/image.h"
#include "opt/calls/always.h"
#include "opt/cfg/cases.h"
#include "opt/scalar/allocs.h"
#include "opt/scalar/legalise.h"
#include "opt/vector/legalise.h"

static const struct definition *definition_of(const struct task *task)
{
    return &task->compilation->module.definitions.at[task->definition];
}

static bool parse(struct task *task)
{
    ph_read_function(&task->func, &task->compilation->module, task->definition,
                     &task->worker->function, &task->worker->scratch);
    return true;
}

static void lower(const struct task *task, struct func *f)
{
    if (UNLIKELY(f->has_cases))
        ph_lower_cases(f, &task->worker->scratch);
    if (UNLIKELY(f->has_sized_allocs))
        ph_give_allocs_slots(f, &task->worker->scratch);
    if (f->has_thread_symbols) {
        ph_pin_thread_symbols(f, &task->worker->scratch);
        if (task->compilation->form->in_memory)
            ph_emulate_thread_symbols(f, task->compilation->target->object->format);
    }
    ph_apply_abi(f, task->compilation->target, &task->worker->scratch);
    if (UNLIKELY(f->has_landings))
        ph_receive_exceptions(f, task->compilation->target->abi, &task->worker->scratch);
    if (UNLIKELY(f->debug))
        ph_begin_variables(f, task->compilation->options.unoptimised, &task->worker->scratch);
}

static void lower_callee(const void *argument, struct func *callee)
{
    const struct task *task = argument;
    restate_for_collector(callee, &task->worker->scratch);
    lower(task, callee);
}

static bool apply_abi(struct task *task)
{
    const struct compilation *c = task->compilation;
    lower(task, &task->func);
    if (UNLIKELY(c->module.attributes & ATTRIBUTE_ALWAYS_INLINE)) {
        ph_inline_always(&task->func, c->calls, (struct body_lowering){lower_callee, task},
                         &task->worker->scratch);
        if (task->func.debug && c->options.unoptimised)
            ph_begin_variables(&task->func, true, &task->worker->scratch);
    }
    return true;
}

static inline bool run_pass(struct task *task)
{
    const struct pass *pass = task->current->pass;
    if (is_due(pass->when, task->state))
        task->state = run_pass_on(pass, &task->func, &task->for_passes, task->state);
    if (UNLIKELY(task->func.reads_undefined) && pass == ph_passes)
        ph_warn_of_unassigned(task);
    return true;
}

static bool save(struct task *task)
{
    ph_call_graph_publish(task->compilation->calls, task->definition, &task->func,
                          &task->worker->saved);
    return true;
}

static bool reopen(struct task *task)
{
    ph_func_open(&task->func, ph_call_graph_body(task->compilation->calls, task->definition),
                 &task->worker->function);
    task->state = subjects_of(&task->func, &task->for_passes);
    return true;
}

static bool legalise(struct task *task)
{
    struct func *f = &task->func;
    if (UNLIKELY(f->has_vectors))
        ph_legalise_vectors(f, &task->for_passes);
    return ph_legalise(f, task->compilation->features) || f->has_vectors;
}

static phial_ra_allocator choose_allocator(const phial_options *options)
{
    bool is_default = options->allocator == PHIAL_RA_USE_SCAN && !options->always_scan;
    return is_default && options->unoptimised && !options->max_regs ? PHIAL_RA_USE_LOCAL
                                                                    : options->allocator;
}

static bool select_insts(struct task *task)
{
    const struct compilation *c = task->compilation;
    struct mach_options options = {.level = !c->options.unoptimised,
                                   .allocator = choose_allocator(&c->options),
                                   .max_regs = c->options.max_regs,
                                   .measure = c->options.stats || c->options.dump ||
                                              c->options.explain.write,
                                   .check = c->options.check,
                                   .annotate = c->options.annotate,
                                   .is_indirect_target = c->is_indirect_target[task->definition]};
    symbol_index entry = definition_of(task)->entry;
    options.names_entry = entry && c->live[c->module.symbols.at[entry].definition];
    task->mach = ph_select(&task->func, c->target, &options, &task->worker->function);
    return true;
}

static bool allocate(struct task *task)
{
    ph_allocate(task->mach, task->worker->ra);
    return true;
}

static bool lay_out(struct task *task)
{
    ph_lay_out(task->mach);
    return true;
}

static bool annotate(struct task *task)
{
    ph_annotate(task->mach, task->worker->ra, &task->remarks);
    return true;
}

static bool emit(struct task *task)
{
    const struct compilation *c = task->compilation;
    task->piece = ph_emit(task->mach, c->object, definition_of(task), &task->worker->pieces);
    if (c->function_stats) {
        uint64_t calls = task->func.calls;
        uint64_t inlined = c->calls ? ph_inlined_calls(c->calls, task->definition) : 0;
        c->function_stats[task->definition] =
            ph_mach_stats(task->mach, (double)(calls - MIN(inlined, calls)));
    }
    return true;
}

static bool generates_profile(const phial_options *options)
{
    return options->profile_generate;
}

static bool uses_profile(const phial_options *options)
{
    return options->profile != NULL;
}

static bool annotates(const phial_options *options)
{
    return options->annotate;
}

static bool explains(const phial_options *options)
{
    return options->explain.write != NULL;
}

/* The rows of ph_passes come between these two, with `stage_steps` after the early ones. */
static const struct step first_steps[] = {
    {.name = "parse", .run = parse, .product = PRODUCT_IR},
    {.name = "count", .run = ph_count_step, .product = PRODUCT_IR, .is_wanted = generates_profile},
    {.name = "profile", .run = ph_profile_step, .product = PRODUCT_IR, .is_wanted = uses_profile},
    {.name = "abi", .run = apply_abi, .product = PRODUCT_IR},
};
static const struct step last_steps[] = {
    {.name = "legalise", .run = legalise, .product = PRODUCT_IR},
    {.name = "select", .run = select_insts, .product = PRODUCT_MACHINE},
    {.name = "allocate", .run = allocate, .product = PRODUCT_MACHINE},
    {.name = "layout", .run = lay_out},
    {.name = "annotate", .run = annotate, .is_wanted = annotates},
    {.name = "emit", .run = emit},
    {.name = "explain", .run = ph_explain_step, .is_wanted = explains},
};
static const struct step pass_step = {.run = run_pass, .product = PRODUCT_IR};
static const struct step stage_steps[] = {
    {.name = "save", .run = save},
    {.name = "reopen", .run = reopen, .product = PRODUCT_IR},
};

/* ---- Choosing ------------------------------------------------------------------------------- */

/* They come first, and late ones follow. */
static size_t count_early_passes(void)
{
    size_t count = 0;
    while (ph_passes[count].stage == STAGE_EARLY)
        count++;
    return count;
}

const char *phial_step_name(size_t index)
{
    size_t num_early = count_early_passes();
    if (index < COUNT_OF(first_steps))
        return first_steps[index].name;
    index -= COUNT_OF(first_steps);
    if (index >= num_early) {
        if (index - num_early < COUNT_OF(stage_steps))
            return stage_steps[index - num_early].name;
        index -= COUNT_OF(stage_steps);
    }
    if (index < ph_num_passes)
        return ph_passes[index].name;
    index -= ph_num_passes;
    return index < COUNT_OF(last_steps) ? last_steps[index].name : NULL;
}

/* The first row builds SSA form, without which there is no code. */
const char *phial_pass_name(size_t index)
{
    return index + 1 < ph_num_passes ? ph_passes[index + 1].name : NULL;
}

static bool is_among(struct string word, const char *(*name_at)(size_t))
{
    for (size_t i = 0; name_at(i); i++)
        if (string_equal(word, string_of(name_at(i))))
            return true;
    return false;
}

void ph_check_step_names(const struct compilation *c)
{
    for (const char *list = c->options.dump; list && *list;) {
        struct string word = next_word(&list);
        if (!string_equal(word, STRING("all")) && !is_among(word, phial_step_name))
            ph_fail(&c->context->fault, PHIAL_ERR_INPUT, NONE,
                    "there is no step named '%.*s' to dump", STRING_ARGS(word));
    }
    for (const char *list = c->options.disable; list && *list;) {
        struct string word = next_word(&list);
        if (!is_among(word, phial_pass_name))
            ph_fail(&c->context->fault, PHIAL_ERR_INPUT, NONE,
                    "there is no pass named '%.*s' to disable", STRING_ARGS(word));
    }
}

/* `list` may be NULL. */
static bool is_listed(const char *list, const char *name)
{
    while (list && *list)
        if (string_equal(next_word(&list), string_of(name)))
            return true;
    return false;
}

/* These add to the list that ends at `end`, and return its new end. */
static ALWAYS_INLINE struct chosen_step *choose_among(struct chosen_step *end,
                                                      const phial_options *options,
                                                      const struct step *steps, size_t count)
{
    for (const struct step *step = steps; step != steps + count; step++)
        if (!step->is_wanted || step->is_wanted(options))
            *end++ = (struct chosen_step){step, NULL, 0};
    return end;
}

static struct chosen_step *choose_passes(struct chosen_step *end, const char *disabled,
                                         size_t first, size_t last)
{
    for (const struct pass *pass = ph_passes + first; pass != ph_passes + last; pass++)
        if (LIKELY(!disabled) || pass == ph_passes || !is_listed(disabled, pass->name))
            *end++ = (struct chosen_step){&pass_step, pass, pass->when};
    return end;
}

void ph_choose_steps(struct compilation *c)
{
    assert(!ph_find_misplaced_pass(ph_passes));
    const phial_options *options = &c->options;
    size_t count =
        COUNT_OF(first_steps) + ph_num_passes + COUNT_OF(stage_steps) + COUNT_OF(last_steps);
    size_t num_early = c->has_early_stage ? count_early_passes() : 0;
    struct chosen_step *end = c->steps = NEW(&c->context->module, struct chosen_step, count);
    end = choose_among(end, options, first_steps, COUNT_OF(first_steps));
    if (c->has_early_stage) {
        end = choose_passes(end, options->disable, 0, num_early);
        end = choose_among(end, options, stage_steps, COUNT_OF(stage_steps));
        c->first_late = (uint32_t)(end - c->steps) - 1;
    }
    end = choose_passes(end, options->disable, num_early, options->unoptimised ? 1 : ph_num_passes);
    end = choose_among(end, options, last_steps, COUNT_OF(last_steps));
    c->num_steps = (uint32_t)(end - c->steps);
}

/* ---- Running -------------------------------------------------------------------------------- */

static void dump(const struct task *task)
{
    const struct compilation *c = task->compilation;
    struct arena_mark mark = arena_mark(&task->worker->scratch);
    struct buffer out = {.arena = &task->worker->scratch, .writer = &c->options.dump_writer};
    ph_put_format(&out, "# After %s:\n", name_of_step(task->current));
    if (task->current->step->product == PRODUCT_IR)
        ph_print_function(&out, &task->func);
    else
        ph_mach_dump(task->mach, task->worker->ra, &out);
    put_char(&out, '\n');
    ph_buffer_flush(&out);
    ph_arena_release(&task->worker->scratch, mark);
}

/* Runs the current step, and times, dumps and verifies it as the options say. */
static NEVER_INLINE void run_watched(struct task *task)
{
    const struct compilation *c = task->compilation;
    const struct step *step = task->current->step;
    const char *dumped = c->options.dump;
    double start = ph_clock(c);
    bool ran = step->run(task);
    if (task->worker->seconds)
        task->worker->seconds[task->current - c->steps] += ph_clock(c) - start;
    if (ran && step->product != PRODUCT_NONE &&
        (is_listed(dumped, "all") || is_listed(dumped, name_of_step(task->current))))
        dump(task);
    if (ran && c->options.check && step->product == PRODUCT_IR)
        ph_verify(&task->func, &task->worker->scratch);
}

struct run {
    struct task task;
    const struct chosen_step *end;
};

static void run_steps(void *argument)
{
    struct run *run = argument;
    struct task *task = &run->task;
    const phial_options *options = &task->compilation->options;
    bool is_watched = options->stats || options->dump || options->check;
    unsigned assumed = is_watched ? ALL_SUBJECTS : 0; /* a dump shows every function */
    for (const struct chosen_step *chosen = task->current; chosen != run->end; chosen++) {
        if (!is_due(chosen->when, task->state | assumed))
            continue;
        task->current = chosen;
        if (UNLIKELY(is_watched))
            run_watched(task);
        else if (chosen->pass)
            run_pass(task); /* so that it is inlined */
        else
            chosen->step->run(task);
    }
}

struct piece *ph_run_steps(const struct compilation *c, struct worker *worker,
                           definition_index definition, uint32_t first, uint32_t end)
{
    struct run run = {.task = {.compilation = c,
                               .worker = worker,
                               .definition = definition,
                               .current = c->steps + first,
                               .state = ALL_SUBJECTS,
                               .for_passes = {.scratch = &worker->scratch,
                                              .features = c->features,
                                              .classes = c->target->abi->machine.classes,
                                              .aggressive = c->options.aggressive,
                                              .vector_cost = c->target->isa->vector_cost,
                                              .calls = c->calls,
                                              .library_params = c->library_params}},
                      .end = c->steps + end};
    run.task.for_passes.remarks = c->options.annotate ? &run.task.remarks : NULL;
    struct fault *fault = &worker->fault;
    phial_status status = ph_attempt(fault, run_steps, &run);
    if (status == PHIAL_OK)
        return run.task.piece;

    source_place place = fault->place != NONE ? fault->place : definition_of(&run.task)->place;
    if (status == PHIAL_ERR_CHECK)
        ph_fail(fault, status, place, "internal fault after the step '%s': %s",
                name_of_step(run.task.current), fault->message);
    ph_fail(fault, status, status == PHIAL_ERR_INPUT ? place : NONE, "%s", fault->message);
}
