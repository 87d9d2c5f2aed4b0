/* The page of allocations. Any worker draws a function, and it is written with the function's code,
 * so the page is the same for any number of threads. */
#include <phial/regalloc_explain.h>

#include "driver/context.h"

void ph_begin_page(struct compilation *c, const struct source *sources, uint32_t num_sources)
{
    phial_context *context = c->context;
    struct buffer title = {.arena = &context->module};
    put_text(&title, sources[0].name);
    if (num_sources > 1)
        ph_put_format(&title, " and %u more", num_sources - 1);
    ph_put_format(&title, ", for %s%c", c->target->name, '\0');

    phial_ra *ra = context->workers[0]->ra;
    phial_status status = phial_ra_explain_begin(ra, title.start, &c->options.explain);
    if (status != PHIAL_OK)
        ph_fail(&context->fault, status, NONE, "%s", phial_ra_error(ra));
    c->drawings = NEW(&context->module, struct buffer, c->module.definitions.count);
}

bool ph_explain_step(struct task *task)
{
    const struct compilation *c = task->compilation;
    struct buffer *drawing = &c->drawings[task->definition];
    *drawing = (struct buffer){.arena = &task->worker->pieces};
    ph_mach_explain(task->mach, task->worker->ra, drawing);
    return true;
}

void ph_add_to_page(const struct compilation *c, struct worker *worker, definition_index definition)
{
    const struct buffer *drawing = &c->drawings[definition];
    const phial_writer *page = &c->options.explain;
    if (!page->write(page->user, drawing->start, buffer_size(drawing)))
        ph_fail(&worker->fault, PHIAL_ERR_OUTPUT, NONE, "the page could not be written");
}
