/* Profiles in the pipeline: the steps that add counters or apply counts, and what they need. */
#include "driver/context.h"
#include "driver/profile/profile.h"
#include "mach/abi/abi.h"

struct profiling {
    const uint64_t *units;          /* by definition */
    const bool *live;               /* likewise; what is kept only for debuggers has no counts */
    definition_index first_runtime; /* the definitions from here on are not the client's */

    /* To generate. */
    uint64_t *first_counter; /* by definition */

    /* To use. */
    const struct profile *profile;
    bool is_foreign; /* it names none of the module's functions */
};

static const char *profile_name(const struct compilation *c)
{
    return c->options.profile->name ? c->options.profile->name : "profile";
}

static bool is_needed_function(const struct compilation *c, const bool *live, definition_index d)
{
    return live[d] && c->module.definitions.at[d].is_function;
}

/* The runtime must know the size of each function, so they are all parsed once beforehand, and the
 * module is then read again with the runtime at its end. */
static void append_runtime(struct compilation *c, const bool *live)
{
    struct profiling *profiling = c->profiling;
    struct module *module = &c->module;
    struct arena *arena = &c->context->module, *scratch = &c->context->scratch;
    struct identity *functions = NEW(arena, struct identity, module->definitions.count);
    profiling->first_counter = NEW(arena, uint64_t, module->definitions.count);
    uint32_t count = 0;
    uint64_t num_counters = 0;
    for (definition_index d = 0; d < module->definitions.count; d++) {
        if (!is_needed_function(c, live, d))
            continue;
        struct func f;
        ph_read_function(&f, module, d, &c->context->output, scratch);
        functions[count] = ph_place_counters(&f, profiling->units[d]);
        profiling->first_counter[d] = num_counters;
        num_counters += functions[count++].num_counters;
        ph_arena_reset(&c->context->output);
    }
    enum keeping keeping = c->form->in_memory             ? KEEP_IN_MEMORY
                           : c->target->abi->has_kernel32 ? KEEP_BY_KERNEL32
                                                          : KEEP_BY_LIBC;
    struct source runtime = ph_write_runtime(module, functions, count, keeping, arena);
    ph_read_sources(c, module->sources.at, module->sources.count, &runtime);
}

static bool is_foreign(const struct compilation *c, const bool *live)
{
    bool any = false;
    for (definition_index d = 0; d < c->module.definitions.count; d++) {
        if (!is_needed_function(c, live, d))
            continue;
        const struct symbol *symbol = &c->module.symbols.at[c->module.definitions.at[d].symbol];
        if (ph_profile_has_name(c->profiling->profile, name_as_written(symbol)))
            return false;
        any = true;
    }
    return any;
}

void ph_begin_profiling(struct compilation *c)
{
    struct arena *arena = &c->context->module;
    struct profiling *profiling = c->profiling = NEW_ZEROED(arena, struct profiling, 1);
    const bool *live = profiling->live = ph_find_live(&c->module, arena);
    profiling->units = ph_identify_units(&c->module, arena);
    profiling->first_runtime = c->module.definitions.count;
    if (c->options.profile_generate) {
        append_runtime(c, live);
        return;
    }
    c->opening = profile_name(c);
    profiling->profile = ph_read_profile(c->options.profile, arena);
    c->opening = NULL;
    profiling->is_foreign = is_foreign(c, live);
}

bool ph_count_step(struct task *task)
{
    const struct compilation *c = task->compilation;
    const struct profiling *profiling = c->profiling;
    if (task->definition >= profiling->first_runtime || !profiling->live[task->definition])
        return false;
    ph_place_counters(&task->func, 0);
    ph_add_counters(&task->func, c->module.definitions.at[profiling->first_runtime].symbol,
                    profiling->first_counter[task->definition]);
    return true;
}

static void warn_of_no_counts(struct task *task, struct string name)
{
    const struct compilation *c = task->compilation;
    source_place place = c->module.definitions.at[task->definition].place;
    if (c->profiling->is_foreign)
        ph_warn(task->worker, NONE,
                "the profile '%s' is of another program: it has none of these functions",
                profile_name(c));
    else if (ph_profile_has_name(c->profiling->profile, name))
        ph_warn(task->worker, place,
                "the profile '%s' is stale: $%.*s has changed, so its counts are ignored",
                profile_name(c), STRING_ARGS(name));
    else
        ph_warn(task->worker, place, "the profile '%s' is stale: it has no counts for $%.*s",
                profile_name(c), STRING_ARGS(name));
}

bool ph_profile_step(struct task *task)
{
    const struct profiling *profiling = task->compilation->profiling;
    if (!profiling->live[task->definition])
        return false;
    struct identity identity = ph_place_counters(&task->func, profiling->units[task->definition]);
    const uint64_t *counts = ph_find_counts(profiling->profile, &identity);
    task->func.counted = counts != NULL;
    if (counts)
        ph_apply_counts(&task->func, counts, ph_hot_count(profiling->profile));
    else
        warn_of_no_counts(task, identity.name);
    return true;
}
