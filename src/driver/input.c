/* Reading the input. From here on the driver knows only the module and its front end. */
#include "build/built.h"
#include "driver/context.h"
#include "il/parse.h"
#include "ir/collector/collector.h"
#include "obj/format.h"

void ph_read_sources(struct compilation *c, const struct source *sources, uint32_t num_sources,
                     const struct source *runtime)
{
    phial_context *context = c->context;
    struct surroundings around = {runtime, c->form->in_memory ? &c->resolver : NULL,
                                  c->target->object->format->adds_underscore};
    if (c->is_built) {
        ph_copy_built(&c->module, c->builder, &context->module);
        if (runtime)
            ph_read_into(&c->module, NULL, 0, &around, &context->scratch);
    } else {
        ph_read_module(&c->module, sources, num_sources, &around, &context->module,
                       &context->scratch);
    }
    c->module.is_profiled = c->options.profile_generate || c->options.profile;
}

void ph_read_function(struct func *f, const struct module *module, definition_index definition,
                      struct arena *arena, struct arena *scratch)
{
    build_body(f, module, definition, arena, scratch);
    restate_for_collector(f, scratch);
    ph_func_gather(f, scratch);
}

void ph_report_at(struct buffer *out, const struct compilation *c, source_place place,
                  const char *severity, const char *message)
{
    if (!c->is_built || !ph_report_built(out, c->builder, place, severity, message))
        ph_module_report(out, &c->module, place, severity, message);
}
