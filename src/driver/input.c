/* Reading the input. From here on the driver knows only the module and its front end. */
#include "driver/context.h"
#include "il/parse.h"

void ph_read_sources(struct compilation *c, const struct source *sources, uint32_t num_sources,
                     const struct source *runtime)
{
    struct surroundings around = {runtime, c->form->in_memory ? &c->resolver : NULL};
    ph_read_module(&c->module, sources, num_sources, &around, &c->context->module,
                   &c->context->scratch);
}
