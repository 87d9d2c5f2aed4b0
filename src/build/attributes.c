#include "build/attributes.h"

#include "ir/front/attributes.h"
#include "ir/promise.h"

static const struct meaning {
    unsigned flag;
    uint8_t attribute, promise;
} meanings[] = {
    {PHIAL_WEAK, .attribute = ATTRIBUTE_WEAK},
    {PHIAL_HIDDEN, .attribute = ATTRIBUTE_HIDDEN},
    {PHIAL_READ_ONLY, .attribute = ATTRIBUTE_READ_ONLY},
    {PHIAL_ALWAYS_INLINE, .attribute = ATTRIBUTE_ALWAYS_INLINE},
    {PHIAL_NEVER_INLINE, .attribute = ATTRIBUTE_NEVER_INLINE},
    {PHIAL_NO_RETURN, .attribute = ATTRIBUTE_NO_RETURN},
    {PHIAL_RETURNS_TWICE, .attribute = ATTRIBUTE_RETURNS_TWICE},
    {PHIAL_COLD, .attribute = ATTRIBUTE_COLD},
    {PHIAL_LIBC, .promise = PROMISE_LIBC},
    {PHIAL_PLAIN_MEMORY, .promise = PROMISE_PLAIN_MEMORY},
    {PHIAL_IN_BOUNDS, .promise = PROMISE_IN_BOUNDS},
    {PHIAL_NO_COLLECTOR, .promise = PROMISE_NO_COLLECTOR},
    {PHIAL_NO_INTERPOSITION, .promise = PROMISE_NO_INTERPOSITION},
};

static struct meaning meaning_of(unsigned flags)
{
    struct meaning all = {0};
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (flags & meanings[i].flag) {
            all.attribute |= meanings[i].attribute;
            all.promise |= meanings[i].promise;
        }
    }
    return all;
}

unsigned ph_promises_among(unsigned flags)
{
    return meaning_of(flags).promise;
}

void ph_add_built_attributes(phial_builder *b, symbol_index symbol, unsigned flags)
{
    struct meaning meaning = meaning_of(flags);
    const char *problem = ph_add_attributes(&b->module, symbol, meaning.attribute, meaning.promise);
    if (problem)
        MISUSE(b, "$%.*s %s", NAME_ARGS(b->module.symbols.at[symbol].name), problem);
}
