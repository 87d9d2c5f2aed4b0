/* The pipeline of a whole module.
 *
 * The sources are skimmed, which shows what is needed. At level 1 the early stage then takes each
 * needed function, callees first, and inlining may leave fewer needed. The late stage finishes
 * those, and writes them with the data in the order of the source. At level 0, and where no
 * function has anything to learn of another definition, the late stage does everything. A function
 * that was never needed is parsed only for its errors. */
#include "driver/schedule.h"
#include "host/threads.h"
#include "ir/promise.h"
#include "mach/abi/library.h"
#include "opt/calls/binding.h"

/* A thread costs about as much as compiling a twentieth of this. */
enum { BYTES_PER_THREAD = 256 * 1024, MAX_AUTO_THREADS = 16 };

static uint32_t choose_threads(const struct compilation *c)
{
    uint64_t num_functions = 0, size = 0;
    for (definition_index d = 0; d < c->module.definitions.count; d++) {
        num_functions += c->module.definitions.at[d].is_function;
        size += c->live[d] ? c->module.definitions.at[d].rough_size : 0;
    }
    uint64_t threads = c->options.dump ? 1 : c->options.threads;
    if (threads == PHIAL_AUTO_THREADS) {
        threads = MIN(size / BYTES_PER_THREAD, MAX_AUTO_THREADS);
        if (threads > 1) {
            uint32_t processors = ph_count_processors();
            threads = MIN(threads, processors);
        }
    }
    return (uint32_t)MAX(MIN(threads, num_functions), 1);
}

static void check_unneeded(const struct compilation *c, struct worker *worker, definition_index d)
{
    if (!c->module.definitions.at[d].is_function || c->live[d])
        return;
    double start = ph_clock(c);
    check_body(&c->module, d, &worker->function);
    if (worker->seconds)
        worker->seconds[0] += ph_clock(c) - start;
}

/* The jobs are the graph's functions, and then all the definitions. */
static void start_function(struct compilation *c, struct worker *worker, uint32_t job)
{
    ph_arena_reset(&worker->function);
    if (job < c->calls->num_functions)
        ph_run_steps(c, worker, c->calls->order[job], 0, c->first_late);
    else
        check_unneeded(c, worker, job - c->calls->num_functions);
}

static void finish_function(struct compilation *c, struct worker *worker, definition_index d)
{
    ph_arena_reset(&worker->function);
    if (c->live[d] && c->module.definitions.at[d].is_function)
        c->pieces[d] = ph_run_steps(c, worker, d, c->first_late, c->num_steps);
    else if (!c->has_early_stage)
        check_unneeded(c, worker, d);
}

static void write_definition(struct compilation *c, struct worker *worker, definition_index d)
{
    if (!c->live[d] || c->module.definitions.at[d].is_block)
        return;
    double start = ph_clock(c);
    c->context->output.fault = &worker->fault;
    if (c->module.definitions.at[d].is_function)
        ph_object_add_piece(c->object, c->pieces[d]);
    else
        ph_object_add_data(c->object, &c->module.definitions.at[d]);
    if (c->drawings && c->module.definitions.at[d].is_function)
        ph_add_to_page(c, worker, d);
    c->seconds[PHASE_WRITE] += ph_clock(c) - start;
}

static void run_early_stage(struct compilation *c)
{
    struct call_graph *calls = c->calls;
    ph_run_jobs(&(struct jobs){.compilation = c,
                               .count = calls->num_functions + c->module.definitions.count,
                               .num_ordered = calls->num_functions,
                               .first_need = calls->first_need,
                               .needs = calls->needs,
                               .work = start_function});
    double start = ph_clock(c);
    ph_call_graph_prune(calls, &c->context->module);
    c->live = calls->live;
    c->seconds[PHASE_CALLS] += ph_clock(c) - start;
}

static void run_late_stage(struct compilation *c)
{
    phial_context *context = c->context;
    c->object = ph_object_open(&context->output, &c->module, c->target->object, c->form, c->writer);
    c->pieces = NEW(&context->module, struct piece *, c->module.definitions.count);
    ph_run_jobs(&(struct jobs){.compilation = c,
                               .count = c->module.definitions.count,
                               .work = finish_function,
                               .commit = write_definition});
    context->output.fault = &context->fault;
}

/* What level 0 writes. Someone at a debugger may call or read what nothing else does. */
static const bool *find_unoptimised(const struct module *module, struct arena *arena)
{
    bool *live = ph_find_live(module, arena);
    if (module->debug_files.count)
        memset(live, true, module->definitions.count);
    return live;
}

void ph_compile_module(struct compilation *c, const struct source *sources, uint32_t num_sources)
{
    phial_context *context = c->context;
    double start = ph_clock(c);
    ph_read_sources(c, sources, num_sources, NULL);
    if (c->module.is_profiled)
        ph_begin_profiling(c);
    ph_set_promises(&c->module, c->promises, c->form->in_memory || c->target->abi->binds_calls);
    c->module.features = c->features;
    if (c->options.debug_dir)
        c->module.debug_folder = string_of(c->options.debug_dir);
    double read = ph_clock(c);
    if (!c->options.unoptimised && !c->form->in_memory && !c->target->abi->binds_exports)
        ph_name_entries(&c->module);
    if (!c->options.unoptimised)
        c->calls = ph_call_graph_build(&c->module, &context->module);
    c->is_indirect_target = ph_find_indirect_targets(&c->module, c->target, &context->module);
    place_library_params(c->target, c->library_params, NUM_LIBRARY_PARAMS);
    c->live = c->calls ? c->calls->live : find_unoptimised(&c->module, &context->module);
    c->seconds[PHASE_READ] = read - start;
    c->seconds[PHASE_CALLS] = ph_clock(c) - read;

    c->has_early_stage = c->calls && c->calls->has_edges;
    ph_choose_steps(c);
    c->num_threads = choose_threads(c);
    ph_reserve_workers(context, c->num_threads);
    ph_begin_stats(c);
    if (c->options.explain.write)
        ph_begin_page(c, sources, num_sources);
    if (c->has_early_stage)
        run_early_stage(c);
    run_late_stage(c);
}
