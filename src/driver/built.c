/* The public calls that compile or print a builder's module. */
#include "build/built.h"

#include "driver/request.h"
#include "host/process.h"
#include "obj/memory/image.h"

static struct request request_for(unsigned version, const phial_builder *b,
                                  const phial_options *options)
{
    return (struct request){
        .compilation = {.builder = b, .is_built = true}, .version = version, .options = options};
}

phial_status phial_builder_compile_v(unsigned version, phial_context *context,
                                     const phial_builder *b, const phial_options *options,
                                     phial_format format, const phial_writer *writer)
{
    struct request request = request_for(version, b, options);
    request.compilation.form = format == PHIAL_OBJECT ? NULL : &ph_assembly_form;
    request.compilation.writer = writer;
    return ph_serve(context, &request);
}

phial_status phial_builder_link_v(unsigned version, phial_context *context, const phial_builder *b,
                                  const phial_options *options, const phial_resolver *resolver,
                                  phial_code **code)
{
    struct request request = request_for(version, b, options);
    request.compilation.form = &ph_memory_form;
    if (resolver)
        request.compilation.resolver = *resolver;
    phial_status status = ph_serve(context, &request);
    *code = (phial_code *)request.image;
    return status;
}

phial_status phial_builder_load_v(unsigned version, phial_context *context, const phial_builder *b,
                                  const phial_options *options, const phial_resolver *resolver,
                                  phial_code **code)
{
    static char *const no_arguments[] = {NULL};
    phial_status status = phial_builder_link_v(version, context, b, options, resolver, code);
    if (status == PHIAL_OK)
        phial_code_start(*code, 0, (char **)no_arguments, ph_environment());
    return status;
}

static void print_module(void *argument)
{
    const struct compilation *c = argument;
    struct buffer out = {.arena = &c->context->scratch, .writer = c->writer};
    ph_print_built(&out, c->builder);
    ph_buffer_flush(&out);
}

phial_status phial_builder_print(phial_context *context, const phial_builder *b,
                                 const phial_writer *writer)
{
    struct request request = request_for(PHIAL_API_VERSION, b, NULL);
    request.compilation.context = context;
    request.compilation.writer = writer;
    context->error = "";
    ph_arena_reset(&context->scratch);
    if (ph_attempt(&context->fault, print_module, &request.compilation) == PHIAL_OK)
        return PHIAL_OK;
    return ph_report_failure(&request);
}
