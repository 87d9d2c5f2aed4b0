/* Statistics. Each worker keeps its own times, and they are added up at the end. */
#include "driver/context.h"
#include "host/clock.h"

double ph_clock(const struct compilation *c)
{
    return c->options.stats ? ph_monotonic_seconds() : 0;
}

void ph_begin_stats(struct compilation *c)
{
    struct arena *arena = &c->context->module;
    for (uint32_t i = 0; i < c->num_threads; i++)
        c->context->workers[i]->seconds =
            c->options.stats ? NEW_ZEROED(arena, double, c->num_steps) : NULL;
    if (c->options.stats)
        c->function_stats = NEW(arena, struct mach_stats, c->module.definitions.count);
}

static void add_time(phial_step_stats *steps, size_t *count, const char *name, double seconds)
{
    size_t i = 0;
    while (i < *count && strcmp(steps[i].name, name) != 0)
        i++;
    if (i == *count)
        steps[(*count)++] = (phial_step_stats){name, 0};
    steps[i].seconds += seconds;
}

const phial_stats *ph_collect_stats(const struct compilation *c)
{
    struct arena *arena = &c->context->module;
    phial_stats *stats = NEW_ZEROED(arena, phial_stats, 1);
    phial_step_stats *steps = NEW(arena, phial_step_stats, c->num_steps + NUM_PHASES);
    add_time(steps, &stats->num_steps, "read", c->seconds[PHASE_READ]);
    add_time(steps, &stats->num_steps, "calls", c->seconds[PHASE_CALLS]);
    for (uint32_t s = 0; s < c->num_steps; s++)
        for (uint32_t w = 0; w < c->num_threads; w++)
            add_time(steps, &stats->num_steps, name_of_step(&c->steps[s]),
                     c->context->workers[w]->seconds[s]);
    add_time(steps, &stats->num_steps, "write", c->seconds[PHASE_WRITE]);
    stats->steps = steps;

    const struct module *module = &c->module;
    phial_function_stats *functions = NEW(arena, phial_function_stats, module->definitions.count);
    for (definition_index d = 0; d < module->definitions.count; d++) {
        if (!c->live[d] || !module->definitions.at[d].is_function)
            continue;
        struct string name = module->symbols.at[module->definitions.at[d].symbol].name;
        const struct mach_stats *found = &c->function_stats[d];
        functions[stats->num_functions++] = (phial_function_stats){
            memcpy(NEW_ZEROED(arena, char, name.length + 1), name.at, name.length),
            found->allocation,
            found->frame_size,
            found->num_insts,
            found->counted ? &found->executed : NULL,
            found->allocation.allocator == PHIAL_RA_USE_LOCAL};
    }
    stats->functions = functions;
    return stats;
}
