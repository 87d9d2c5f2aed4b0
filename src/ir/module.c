#include "ir/module.h"

struct string ph_block_label(const struct func *f, block_index block)
{
    uint32_t label = block_at(f, block)->label;
    return label ? f->module->front_end->label_at(f->module, label - 1) : STRING("");
}

struct string ph_assigned_name(const struct module *module, source_place place)
{
    return place == NONE ? STRING("") : module->front_end->variable_at(module, place);
}

const struct source *ph_source_at(const struct module *module, source_place *place)
{
    const struct source *source = module->sources.at;
    while (*place != NONE && *place > source->text.length && source != &VEC_LAST(module->sources))
        *place -= source++->text.length + 1;
    return source;
}

void ph_module_report(struct buffer *out, const struct module *module, source_place place,
                      const char *severity, const char *message)
{
    const struct source *source = ph_source_at(module, &place);
    ph_source_report(out, source, place, severity, message);
}
