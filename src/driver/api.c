/* The public calls that compile, and the wording of their failures. */
#include "driver/context.h"
#include "driver/profile/profile.h"
#include "host/process.h"
#include "obj/memory/image.h"

_Static_assert(PHIAL_MAX_SOURCE_SIZE == MAX_SOURCE_SIZE, "the public limit is the one enforced");

struct request {
    struct compilation compilation;
    unsigned version; /* the client's PHIAL_API_VERSION */
    const phial_options *options;
    const phial_source *sources;
    size_t num_sources;
    struct image *image;
    struct fault failure;
};

static void compile(void *argument)
{
    struct request *request = argument;
    struct compilation *c = &request->compilation;
    phial_context *context = c->context;
    ph_take_options(c, request->version, request->options);
    ph_choose_steps(c);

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
        request->image = ph_image_load(c->object, &c->resolver);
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
        ph_module_report(&out, &c->module, failure->place, "error", failure->message);
    else
        ph_source_report(&out, &(struct source){.name = c->opening ? c->opening : "phial"}, NONE,
                         "error", failure->message);
    put_char(&out, '\0');
    c->context->error = out.start;
}

static phial_status report_failure(struct request *request)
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

static phial_status serve(phial_context *context, struct request *request)
{
    ph_reset_context(context);
    request->compilation.context = context;
    if (ph_attempt(&context->fault, compile, request) == PHIAL_OK)
        return PHIAL_OK;
    context->stats = NULL;
    context->warnings = "";
    return report_failure(request);
}

phial_status phial_compile_v(unsigned version, phial_context *context, const phial_source *sources,
                             size_t num_sources, const phial_options *options, phial_format format,
                             const phial_writer *writer)
{
    struct request request = {
        .version = version, .options = options, .sources = sources, .num_sources = num_sources};
    request.compilation.form = format == PHIAL_OBJECT ? NULL : &ph_assembly_form;
    request.compilation.writer = writer;
    return serve(context, &request);
}

/* ---- Code in memory ------------------------------------------------------------------------- */

/* A phial_code is an image, under its public name. */

phial_status phial_link_v(unsigned version, phial_context *context, const phial_source *sources,
                          size_t num_sources, const phial_options *options,
                          const phial_resolver *resolver, phial_code **code)
{
    struct request request = {
        .version = version, .options = options, .sources = sources, .num_sources = num_sources};
    request.compilation.form = &ph_memory_form;
    if (resolver)
        request.compilation.resolver = *resolver;
    phial_status status = serve(context, &request);
    *code = (phial_code *)request.image;
    return status;
}

void phial_code_start(phial_code *code, int argc, char **argv, char **envp)
{
    ph_image_start((struct image *)code, argc, argv, envp);
}

phial_status phial_load_v(unsigned version, phial_context *context, const phial_source *sources,
                          size_t num_sources, const phial_options *options,
                          const phial_resolver *resolver, phial_code **code)
{
    static char *const no_arguments[] = {NULL};
    phial_status status =
        phial_link_v(version, context, sources, num_sources, options, resolver, code);
    if (status == PHIAL_OK)
        phial_code_start(*code, 0, (char **)no_arguments, ph_environment());
    return status;
}

void *phial_code_data(const phial_code *code, const char *name)
{
    return ph_image_lookup((const struct image *)code, name);
}

phial_function phial_code_function(const phial_code *code, const char *name)
{
    void *address = phial_code_data(code, name);
    phial_function function;
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function;
}

/* A perf map or a profile, while it is written. */
struct report {
    const struct image *image;
    struct buffer out;
};

static void write_perf_map(void *argument)
{
    struct report *report = argument;
    ph_image_write_perf_map(report->image, &report->out);
    ph_buffer_flush(&report->out);
}

static void write_profile(void *argument)
{
    struct report *report = argument;
    const struct collector *collector = ph_image_lookup(report->image, COLLECTOR_NAME);
    if (!collector)
        ph_fail(report->out.arena->fault, PHIAL_ERR_INPUT, NONE,
                "the code was not compiled to generate a profile");
    char *record = buffer_room(&report->out, collector->room);
    report->out.next = record + collector->collect(record);
    ph_buffer_flush(&report->out);
}

static phial_status write_report(phial_context *context, const phial_code *code,
                                 const phial_writer *writer, void (*work)(void *))
{
    struct report report = {(const struct image *)code,
                            {.arena = &context->scratch, .writer = writer}};
    context->error = "";
    ph_arena_reset(&context->scratch);
    if (ph_attempt(&context->fault, work, &report) == PHIAL_OK)
        return PHIAL_OK;
    return report_failure(&(struct request){.compilation.context = context});
}

phial_status phial_write_perf_map(phial_context *context, const phial_code *code,
                                  const phial_writer *writer)
{
    return write_report(context, code, writer, write_perf_map);
}

phial_status phial_write_profile(phial_context *context, const phial_code *code,
                                 const phial_writer *writer)
{
    return write_report(context, code, writer, write_profile);
}

void phial_code_stop(phial_code *code)
{
    ph_image_stop((struct image *)code);
}

void phial_code_free(phial_code *code)
{
    ph_image_free((struct image *)code);
}
