/* Warnings. Each worker keeps its own, and they are put in the order of the source at the end. */
#include <stdarg.h>
#include <stdio.h>

#include "base/sort.h"
#include "driver/context.h"
#include "ir/front/unassigned.h"

/* Finding a line takes time in proportion to the text before it. */
enum { MAX_SHOWN_WARNINGS = 50 };

struct warning {
    source_place place;
    const char *message;
};

void ph_warn(struct worker *worker, source_place place, const char *format, ...)
{
    char message[sizeof worker->fault.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    struct warning warning = {place, NEW_COPY(&worker->saved, char, message, strlen(message) + 1)};
    VEC_PUSH(&worker->saved, worker->warnings, warning);
}

/* A builder has names only for its variables, which it keeps in slots. */
static void warn_of_read(const struct task *task, const struct unassigned *read)
{
    bool is_slot = read->kind != UNASSIGNED_VARIABLE && !task->compilation->builder;
    const char *kind = !read->name.length ? "a slot or a variable with no name"
                       : is_slot          ? "the slot %"
                                          : "%";
    if (read->kind == UNASSIGNED_PART)
        ph_warn(task->worker, read->place,
                "%s%.*s is read at offset %u, but no path assigns those bytes", kind,
                STRING_ARGS(read->name), (unsigned)read->offset);
    else
        ph_warn(task->worker, read->place, "%s%.*s is read here, but no path assigns it", kind,
                STRING_ARGS(read->name));
}

/* Promotion has seen an undefined value, which is rare and often harmless. It no longer knows what
 * the source said, so the function is built again. */
void ph_warn_of_unassigned(const struct task *task)
{
    const struct module *module = &task->compilation->module;
    struct worker *worker = task->worker;
    struct arena_mark mark = arena_mark(&worker->function);
    struct func f;
    build_body(&f, module, task->definition, &worker->function, &worker->scratch);
    uint32_t count;
    const struct unassigned *read = ph_find_unassigned(&f, &worker->function, &count);
    for (uint32_t i = 0; i < count; i++)
        warn_of_read(task, &read[i]);
    ph_arena_release(&worker->function, mark);
}

const char *ph_collect_warnings(const struct compilation *c)
{
    struct arena *arena = &c->context->module;
    VEC(struct warning) all = {0};
    for (uint32_t w = 0; w < c->num_threads; w++)
        for (uint32_t i = 0; i < c->context->workers[w]->warnings.count; i++)
            VEC_PUSH(arena, all, c->context->workers[w]->warnings.at[i]);
    if (all.count == 0)
        return "";
    uint64_t *order = NEW(arena, uint64_t, all.count);
    for (uint32_t i = 0; i < all.count; i++)
        order[i] = pair_key(all.at[i].place + 1, i); /* those with no place come first */
    ph_sort_words(arena, order, all.count);

    struct buffer out = {.arena = arena};
    uint32_t count = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        const struct warning *warning = &all.at[(uint32_t)order[i]];
        const struct warning *last = &all.at[(uint32_t)order[i ? i - 1 : 0]];
        bool repeats =
            i && last->place == warning->place && !strcmp(last->message, warning->message);
        if (!repeats && count++ < MAX_SHOWN_WARNINGS)
            ph_report_at(&out, c, warning->place, "warning", warning->message);
    }
    if (count > MAX_SHOWN_WARNINGS)
        ph_put_format(&out, "phial: warning: %u more are not shown\n",
                      (unsigned)(count - MAX_SHOWN_WARNINGS));
    put_char(&out, '\0');
    return out.start;
}
