/* Contexts and their workers. */
#include "driver/context.h"

phial_context *phial_new(const phial_memory *client_memory)
{
    phial_memory memory = ph_memory_or_default(client_memory);
    phial_context *context = memory.allocate(memory.user, sizeof *context);
    if (!context)
        return NULL;
    *context = (phial_context){.memory = memory, .error = "", .warnings = ""};
    ph_arena_init(&context->module, &memory, &context->fault);
    ph_arena_init(&context->scratch, &memory, &context->fault);
    ph_arena_init(&context->output, &memory, &context->fault);
    return context;
}

static void for_each_arena(phial_context *context, void (*action)(struct arena *))
{
    action(&context->module);
    action(&context->scratch);
    action(&context->output);
    for (uint32_t i = 0; i < context->num_workers; i++) {
        struct worker *worker = context->workers[i];
        action(&worker->function);
        action(&worker->scratch);
        action(&worker->saved);
        action(&worker->pieces);
    }
}

void ph_reset_context(phial_context *context)
{
    for_each_arena(context, ph_arena_reset);
    context->output.fault = &context->fault;
    for (uint32_t i = 0; i < context->num_workers; i++)
        memset(&context->workers[i]->warnings, 0, sizeof context->workers[i]->warnings);
    context->error = context->warnings = "";
    context->stats = NULL;
}

void phial_free(phial_context *context)
{
    if (!context)
        return;
    phial_memory memory = context->memory;
    for_each_arena(context, ph_arena_free);
    for (uint32_t i = 0; i < context->num_workers; i++) {
        phial_ra_free(context->workers[i]->ra);
        memory.release(memory.user, context->workers[i], sizeof(struct worker));
    }
    memory.release(memory.user, context, sizeof *context);
}

void ph_reserve_workers(phial_context *context, uint32_t count)
{
    const phial_memory *memory = &context->memory;
    while (context->num_workers < count) {
        phial_ra *ra = phial_ra_new(memory);
        struct worker *worker = ra ? memory->allocate(memory->user, sizeof *worker) : NULL;
        if (!worker) {
            phial_ra_free(ra);
            ph_fail(&context->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
        }
        *worker = (struct worker){.ra = ra};
        ph_arena_init(&worker->function, memory, &worker->fault);
        ph_arena_init(&worker->scratch, memory, &worker->fault);
        ph_arena_init(&worker->saved, memory, &worker->fault);
        ph_arena_init(&worker->pieces, memory, &worker->fault);
        context->workers[context->num_workers++] = worker;
    }
}

const char *phial_error(const phial_context *context)
{
    return context->error;
}

const char *phial_warnings(const phial_context *context)
{
    return context->warnings;
}

const phial_stats *phial_last_stats(const phial_context *context)
{
    return context->stats;
}
