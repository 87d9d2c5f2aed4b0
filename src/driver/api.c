/* The public calls that compile, and the wording of their failures. */
#include "driver/request.h"

_Static_assert(PHIAL_MAX_SOURCE_SIZE == MAX_SOURCE_SIZE, "the public limit is the one enforced");

static void compile(void *argument)
{
    struct request *request = argument;
    struct compilation *c = &request->compilation;
    phial_context *context = c->context;
    ph_take_options(c, request->version, request->options);
    if (c->form->in_memory)
        ph_begin_loading(c);
    ph_check_step_names(c);

    /* No source at all is one that is empty. */
    size_t count = MAX(request->num_sources, 1);
    struct source *sources = NEW(&context->scratch, struct source, count);
    for (size_t i = 0; i < count; i++) {
        phial_source source = request->num_sources ? request->sources[i] : (phial_source){0};
        c->opening = source.name ? source.name : "-";
        sources[i] = ph_source_open(&context->fault, c->opening, source.text, source.size);
    }
    c->opening = NULL;
    ph_compile_module(c, sources, (uint32_t)count);

    double start = ph_clock(c);
    ph_object_finish(c->object);
    c->seconds[PHASE_WRITE] += ph_clock(c) - start;
    if (c->options.stats)
        context->stats = ph_collect_stats(c);
    context->warnings = ph_collect_warnings(c);
    /* Last, because nothing would free the image after a failure. */
    if (c->form->in_memory)
        request->image = ph_finish_loading(c);
}

/* Functions are parsed out of order, so an error may not be the first. Fails with one before it. */
static void find_earlier_error(void *argument)
{
    const struct request *request = argument;
    const struct compilation *c = &request->compilation;
    for (definition_index d = 0; d < c->module.definitions.count; d++) {
        const struct definition *definition = &c->module.definitions.at[d];
        if (definition->is_function && definition->place < request->failure.place)
            check_body(&c->module, d, &c->context->scratch);
    }
}

static void word_error(void *argument)
{
    const struct request *request = argument;
    const struct compilation *c = &request->compilation;
    const struct fault *failure = &request->failure;
    struct buffer out = {.arena = &c->context->scratch};
    if (failure->place != NONE)
        ph_report_at(&out, c, failure->place, "error", failure->message);
    else
        ph_source_report(&out, &(struct source){.name = c->opening ? c->opening : "phial"}, NONE,
                         "error", failure->message);
    put_char(&out, '\0');
    c->context->error = out.start;
}

phial_status ph_report_failure(struct request *request)
{
    phial_context *context = request->compilation.context;
    request->failure = context->fault;
    ph_arena_reset(&context->scratch);
    if (request->failure.status == PHIAL_ERR_INPUT && request->failure.place != NONE &&
        ph_attempt(&context->fault, find_earlier_error, request) == PHIAL_ERR_INPUT)
        request->failure = context->fault;
    if (request->failure.status != PHIAL_ERR_MEMORY &&
        ph_attempt(&context->fault, word_error, request) == PHIAL_OK)
        return request->failure.status;
    context->error = "phial: error: out of memory\n";
    return PHIAL_ERR_MEMORY;
}

phial_status ph_serve(phial_context *context, struct request *request)
{
    ph_reset_context(context);
    request->compilation.context = context;
    if (ph_attempt(&context->fault, compile, request) == PHIAL_OK)
        return PHIAL_OK;
    context->stats = NULL;
    context->warnings = "";
    return ph_report_failure(request);
}

phial_status phial_compile_v(unsigned version, phial_context *context, const phial_source *sources,
                             size_t num_sources, const phial_options *options, phial_format format,
                             const phial_writer *writer)
{
    struct request request = {
        .version = version, .options = options, .sources = sources, .num_sources = num_sources};
    request.compilation.form = format == PHIAL_OBJECT ? NULL : &ph_assembly_form;
    request.compilation.writer = writer;
    return ph_serve(context, &request);
}
