/* When a function is compiled, and how: quickly and with counters at its first call, and again by
 * those counts once it is hot. */
#include <stdlib.h>

#include "jit.h"

enum { HOT_CALLS = 1000, STACK_SIZE = 2 << 20 };

static void check(const struct jit *jit, phial_status status)
{
    if (status != PHIAL_OK) {
        fputs(phial_error(jit->context), stderr);
        exit(1);
    }
}

static phial_code *load(struct jit *jit, const phial_options *options)
{
    phial_code *code;
    check(jit, phial_builder_load(jit->context, jit->builder, options, NULL, &code));
    fputs(phial_warnings(jit->context), stderr); /* a profile that does not fit would show here */
    return code;
}

static phial_function compile_cold(void *user, phial_entry *entry)
{
    struct compiled *f = user;
    if (f->jit->trace)
        printf("; compiling %s\n", f->source->name);
    start_module(f->jit, true);
    translate(f, PHIAL_WEAK);
    f->cold = load(f->jit, &(phial_options){.unoptimised = true, .profile_generate = true});
    return phial_code_function(f->cold, phial_entry_name(entry));
}

static bool calls(const struct function *caller, int callee)
{
    for (const struct expr *e = caller->body; e != caller->exprs_end; e++)
        if (e->kind == CALL && e->index == callee)
            return true;
    return false;
}

static void compile_hot(struct compiled *f)
{
    struct jit *jit = f->jit;
    start_module(jit, false);
    translate(f, PHIAL_EXPORT);
    phial_code *counted[MAX_FUNCTIONS] = {f->cold};
    size_t num_counted = 1;
    for (int i = 0; i < jit->program->num_functions; i++) {
        struct compiled *callee = &jit->functions[i];
        if (callee != f && callee->cold && calls(f->source, i)) {
            translate(callee, 0); /* a copy of its own, which can be inlined */
            counted[num_counted++] = callee->cold;
        }
    }

    phial_source profile;
    check(jit, phial_get_profile(jit->context, counted, num_counted, &profile));
    f->hot =
        load(jit, &(phial_options){.aggressive = true, .profile = &profile, .stats = jit->trace});
    phial_entry_define(f->entry, phial_code_function(f->hot, phial_entry_name(f->entry)));
    if (jit->trace)
        printf("; recompiling %s, with %zu inlined\n", f->source->name,
               num_counted - phial_last_stats(jit->context)->num_functions);
}

static void count_call(struct compiled *f)
{
    if (++f->calls == HOT_CALLS)
        compile_hot(f);
}

static void start(struct jit *jit)
{
    phial_heap *heap = jit->gc.code_heap = phial_heap_new(NULL);
    jit->context = phial_new(NULL);
    jit->builder = phial_builder_new(NULL);
    if (!heap || !jit->context)
        die("out of memory");
    phial_use_heap(jit->context, heap);

    for (int i = 0; i < jit->program->num_functions; i++) {
        struct compiled *f = &jit->functions[i];
        *f = (struct compiled){.jit = jit, .source = &jit->program->functions[i]};
        char symbol[sizeof "lisp." + MAX_NAME];
        snprintf(symbol, sizeof symbol, "lisp.%s", f->source->name);
        f->entry = phial_heap_declare(heap, symbol, &(phial_binder){compile_cold, f});
        if (!f->entry)
            die("out of memory");
    }
}

void run(struct jit *jit)
{
    jit->count_call = count_call;
    jit->stack_limit = (uintptr_t)__builtin_frame_address(0) - STACK_SIZE;
    start(jit);
    ((value(*)(void))phial_entry_function(jit->functions[0].entry))();
}

void finish(struct jit *jit)
{
    for (int i = 0; i < jit->program->num_functions; i++) {
        struct compiled *f = &jit->functions[i];
        if (jit->trace && f->cold)
            printf("; cold calls of %s: %u\n", f->source->name, f->calls);
        phial_code_free(f->cold);
        phial_code_free(f->hot);
    }
    if (jit->trace)
        printf("; %zu collections moved %zu pairs\n", jit->gc.collections, jit->gc.moved);
    free(jit->gc.space);
    free(jit->gc.old_space);
    phial_builder_free(jit->builder);
    phial_free(jit->context);
    phial_heap_free(jit->gc.code_heap);
}
