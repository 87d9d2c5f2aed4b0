#include "ir/promise.h"

static const struct {
    char name[17];
    uint8_t promises;
} names[] = {
    {"libc", PROMISE_LIBC},
    {"plain-memory", PROMISE_PLAIN_MEMORY},
    {"in-bounds", PROMISE_IN_BOUNDS},
    {"no-collector", PROMISE_NO_COLLECTOR},
    {"no-interposition", PROMISE_NO_INTERPOSITION},
    {"all", ALL_PROMISES},
    {"none", 0},
};

const char *ph_promise_name(enum promise promise)
{
    size_t i = 0;
    while (names[i].promises != promise)
        i++;
    return names[i].name;
}

static unsigned promise_named(struct fault *fault, struct string word, source_place place)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_equal(word, string_of(names[i].name)))
            return names[i].promises;
    ph_fail(fault, PHIAL_ERR_INPUT, place,
            "there is no promise named '%.*s'; the promises are libc, plain-memory, in-bounds, "
            "no-collector and no-interposition, or all or none",
            STRING_ARGS(word));
}

unsigned ph_parse_promises(struct fault *fault, const char *list, source_place place)
{
    unsigned promises = 0;
    bool says_none = false;
    while (*list) {
        unsigned named = promise_named(fault, next_word(&list), place);
        says_none |= !named;
        promises |= named;
    }
    if (says_none && promises)
        ph_fail(fault, PHIAL_ERR_INPUT, place, "'none' cannot go with a promise");
    return promises;
}

static bool defines_main(const struct module *module)
{
    for (definition_index d = 0; d < module->definitions.count; d++) {
        const struct definition *definition = &module->definitions.at[d];
        if (definition->is_function && definition->exported &&
            string_equal(module->symbols.at[definition->symbol].name, STRING("main")))
            return true;
    }
    return false;
}

void ph_set_promises(struct module *module, unsigned given, bool binds_to_itself)
{
    module->promises = given;
    /* The dynamic linker looks in the executable first. */
    if (binds_to_itself || defines_main(module))
        module->promises |= PROMISE_NO_INTERPOSITION;
}

unsigned ph_join_promises(struct func *f, const struct func *body)
{
    unsigned lost = f->promises & ~body->promises & ACCESS_PROMISES;
    for (ref r = 1; lost && r < f->insts.count; r++)
        if (is_ordinary_access(inst_at(f, r)))
            inst_at(f, r)->flags |= lost;
    f->promises &= body->promises;
    return body->promises & ~f->promises & ACCESS_PROMISES;
}
