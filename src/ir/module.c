#include "ir/module.h"

const struct source *ph_source_at(const struct module *module, uint32_t *place)
{
    const struct source *source = module->sources.at;
    while (*place != NONE && *place > source->text.length && source != &VEC_LAST(module->sources))
        *place -= source++->text.length + 1;
    return source;
}

void ph_module_report(struct buffer *out, const struct module *module, uint32_t place,
                      const char *severity, const char *message)
{
    const struct source *source = ph_source_at(module, &place);
    ph_source_report(out, source, place, severity, message);
}
