/* Contexts and their workers. */
#include "driver/context.h"

#include "obj/memory/heap.h"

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
    ph_arena_init(&context->profile, &memory, &context->fault);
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

static void free_context(phial_context *context)
{
    ph_heap_release(context->heap);
    phial_memory memory = context->memory;
    for_each_arena(context, ph_arena_free);
    ph_arena_free(&context->profile);
    for (uint32_t i = 0; i < context->num_workers; i++) {
        phial_ra_free(context->workers[i]->ra);
        memory.release(memory.user, context->workers[i], sizeof(struct worker));
    }
    memory.release(memory.user, context, sizeof *context);
}

void phial_free(phial_context *context)
{
    while (context) {
        phial_context *spare = context->spare;
        free_context(context);
        context = spare;
    }
}

static void exchange_work(phial_context *a, phial_context *b)
{
    SWAP(struct arena, a->module, b->module);
    SWAP(struct arena, a->scratch, b->scratch);
    SWAP(struct arena, a->output, b->output);
    for (uint32_t i = 0; i < MAX(a->num_workers, b->num_workers); i++)
        SWAP(struct worker *, a->workers[i], b->workers[i]);
    SWAP(uint32_t, a->num_workers, b->num_workers);
    SWAP(const char *, a->error, b->error);
    SWAP(const char *, a->warnings, b->warnings);
    SWAP(const phial_stats *, a->stats, b->stats);
}

/* The work in hand waits in the spare, and is back in its place before anything looks at it. */
void *ph_call_resolver(phial_context *context, const phial_resolver *resolver, const char *name)
{
    phial_context *spare = context->spare ? context->spare : phial_new(&context->memory);
    if (!spare)
        ph_fail(&context->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    spare->module.fault = spare->scratch.fault = spare->output.fault = &context->fault;
    exchange_work(context, spare);
    context->spare = spare->spare;
    void *address = resolver->resolve(resolver->user, name);
    spare->spare = context->spare;
    context->spare = spare;
    exchange_work(context, spare);
    return address;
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
