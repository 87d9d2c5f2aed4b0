#include "ir/front/attributes.h"

#include "ir/promise.h"

enum {
    OF_FUNCTIONS = ATTRIBUTE_ALWAYS_INLINE | ATTRIBUTE_NEVER_INLINE | ATTRIBUTE_NO_RETURN |
                   ATTRIBUTE_RETURNS_TWICE | ATTRIBUTE_COLD
};

static const char *conflict_among(unsigned attributes)
{
    static const struct {
        unsigned one, others;
        const char *problem;
    } conflicts[] = {
        {ATTRIBUTE_ALWAYS_INLINE, ATTRIBUTE_NEVER_INLINE,
         "cannot be both always and never inlined"},
        {ATTRIBUTE_ALWAYS_INLINE, ATTRIBUTE_WEAK, "is weak, so it cannot be inlined"},
        {ATTRIBUTE_ALWAYS_INLINE, ATTRIBUTE_RETURNS_TWICE,
         "returns twice, so it cannot be inlined"},
        {ATTRIBUTE_NO_RETURN, ATTRIBUTE_RETURNS_TWICE, "cannot both return twice and never return"},
        {ATTRIBUTE_READ_ONLY, OF_FUNCTIONS, "has attributes both of data and of a function"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (attributes & conflicts[i].one && attributes & conflicts[i].others)
            return conflicts[i].problem;
    return NULL;
}

static const char *conflict_with(const struct definition *definition, const struct symbol *symbol)
{
    bool is_read_only = symbol->attributes & ATTRIBUTE_READ_ONLY;
    if (definition->is_function)
        return is_read_only ? "is a function, and only data can be read-only" : NULL;
    if (symbol->attributes & OF_FUNCTIONS)
        return "is data, but has an attribute of a function";
    if (symbol->promises & ~PROMISE_PLAIN_MEMORY)
        return "is data, which can promise only plain-memory";
    if (is_read_only && (definition->thread || definition->common))
        return "is thread-local or common, so it cannot be read-only";
    if (symbol->attributes & ATTRIBUTE_WEAK && definition->common)
        return "is common, so it cannot be weak";
    return NULL;
}

const char *ph_add_attributes(struct module *module, symbol_index symbol, unsigned attributes,
                              unsigned promises)
{
    struct symbol *named = &module->symbols.at[symbol];
    module->attributes |= attributes;
    named->attributes |= attributes;
    named->promises |= promises;
    named->returns_twice |= (named->attributes & ATTRIBUTE_RETURNS_TWICE) != 0;
    const char *problem = conflict_among(named->attributes);
    if (problem || named->definition == NONE)
        return problem;
    struct definition *definition = &module->definitions.at[named->definition];
    definition->exported |= (named->attributes & (ATTRIBUTE_WEAK | ATTRIBUTE_HIDDEN)) != 0;
    return conflict_with(definition, named);
}

/* Of two symbols, the stronger says whether both are weak. */
static unsigned strength_of(const struct symbol *symbol)
{
    return 2u * (symbol->definition != NONE) + !(symbol->attributes & ATTRIBUTE_WEAK);
}

definition_index ph_merge_attributes(struct symbol *into, struct symbol *from)
{
    struct symbol winner = *into, loser = *from;
    if (strength_of(&loser) > strength_of(&winner))
        SWAP(struct symbol, winner, loser);
    /* What was said of a definition goes with it, but for who can see the name. */
    bool gives_way = loser.definition != NONE && loser.attributes & ATTRIBUTE_WEAK;
    into->attributes =
        winner.attributes | (loser.attributes & (gives_way ? ATTRIBUTE_HIDDEN : ~ATTRIBUTE_WEAK));
    into->promises = winner.promises | (gives_way ? 0 : loser.promises);
    into->returns_twice |= (into->attributes & ATTRIBUTE_RETURNS_TWICE) != 0;
    into->definition = winner.definition;
    from->attributes = from->promises = 0;
    return gives_way ? loser.definition : NONE;
}
