/* The public calls for code in memory. */
#include "driver/profile/profile.h"
#include "driver/request.h"
#include "host/process.h"
#include "obj/memory/image.h"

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
    phial_status status = ph_serve(context, &request);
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
    return function_at(phial_code_data(code, name));
}

/* A perf map or a profile, while it is written. */
struct report {
    phial_code *const *codes;
    size_t num_codes;
    struct buffer out;
};

static void write_perf_map(void *argument)
{
    struct report *report = argument;
    ph_image_write_perf_map((const struct image *)report->codes[0], &report->out);
    ph_buffer_flush(&report->out);
}

static void write_profile(void *argument)
{
    struct report *report = argument;
    struct fault *fault = report->out.arena->fault;
    if (!report->num_codes)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "there is no code to take a profile of");
    for (size_t i = 0; i < report->num_codes; i++) {
        const phial_code *code = report->codes[i];
        const struct counter_table *table = code ? phial_code_data(code, COUNTER_TABLE_NAME) : NULL;
        if (!table)
            ph_fail(fault, PHIAL_ERR_INPUT, NONE,
                    "the code was not compiled to generate a profile");
        ph_put_record(&report->out, table);
    }
    if (report->out.writer)
        ph_buffer_flush(&report->out);
}

static phial_status make_report(phial_context *context, struct report *report, void (*work)(void *))
{
    context->error = "";
    ph_arena_reset(report->out.arena);
    if (ph_attempt(&context->fault, work, report) == PHIAL_OK)
        return PHIAL_OK;
    return ph_report_failure(&(struct request){.compilation.context = context});
}

static phial_status write_report(phial_context *context, const phial_code *code,
                                 const phial_writer *writer, void (*work)(void *))
{
    phial_code *codes[] = {(phial_code *)code};
    struct report report = {codes, 1, {.arena = &context->scratch, .writer = writer}};
    return make_report(context, &report, work);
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

phial_status phial_get_profile(phial_context *context, phial_code *const *codes, size_t num_codes,
                               phial_source *profile)
{
    struct report report = {codes, num_codes, {.arena = &context->profile}};
    phial_status status = make_report(context, &report, write_profile);
    *profile = (phial_source){"in memory", report.out.start,
                              status == PHIAL_OK ? buffer_size(&report.out) : 0};
    return status;
}

void phial_code_stop(phial_code *code)
{
    ph_image_stop((struct image *)code);
}

void phial_code_free(phial_code *code)
{
    ph_image_free((struct image *)code);
}
