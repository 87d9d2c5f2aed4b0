#include "il/parsed.h"

#include <stdlib.h>

#include "il/parse.h"
#include "il/print.h"
#include "ir/verify.h"

static void parse_all(void *argument)
{
    struct parsed *p = argument;
    struct arena *arena = &p->arena, *scratch = &p->scratch;
    ph_read_module(&p->module, p->sources, p->num_sources, &(struct surroundings){0}, arena,
                   scratch);
    p->funcs = NEW_ZEROED(arena, struct func *, p->module.definitions.count);
    for (uint32_t d = 0; d < p->module.definitions.count; d++) {
        struct definition *definition = &p->module.definitions.at[d];
        if (!definition->is_function)
            continue;
        struct func f;
        build_body(&f, &p->module, d, scratch, arena);
        ph_verify(&f, arena);
        p->funcs[d] = ph_func_save(&f, arena);
        ph_verify(p->funcs[d], scratch);
    }
}

struct parsed *parse_files(const char *const *texts)
{
    static const char names[][2] = {"a", "b", "c", "d"};
    struct parsed *p = calloc(1, sizeof *p);
    if (!p)
        abort();
    ph_arena_init(&p->arena, NULL, &p->fault);
    ph_arena_init(&p->scratch, NULL, &p->fault);
    struct source *sources = NEW(&p->arena, struct source, COUNT_OF(names));
    for (; p->num_sources < COUNT_OF(names) && texts[p->num_sources]; p->num_sources++) {
        /* With no terminator, so that a sanitizer sees any read past the end. */
        size_t size = strlen(texts[p->num_sources]);
        char *text = NEW(&p->arena, char, size) + (align_up(size, ARENA_ALIGN) - size);
        memcpy(text, texts[p->num_sources], size);
        sources[p->num_sources] = ph_source_open(&p->fault, names[p->num_sources], text, size);
    }
    p->sources = sources;
    if (ph_attempt(&p->fault, parse_all, p) != PHIAL_OK) {
        struct buffer out = {.arena = &p->arena};
        ph_module_report(&out, &p->module, p->fault.place, "error", p->fault.message);
        put_char(&out, '\0');
        p->error = out.start;
    }
    return p;
}

struct parsed *parse_il(const char *text)
{
    return parse_files((const char *[]){text, NULL});
}

void free_parsed(struct parsed *parsed)
{
    ph_arena_free(&parsed->arena);
    ph_arena_free(&parsed->scratch);
    free(parsed);
}

const char *print_func(struct parsed *parsed, const struct func *f)
{
    struct buffer out = {.arena = &parsed->arena};
    ph_print_function(&out, f);
    put_char(&out, '\0');
    return out.start;
}
