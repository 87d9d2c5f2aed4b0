#include "ir/library.h"

enum { EXITS = CALL_NO_RETURN | CALL_COLD };

struct standard_function {
    char name[20];
    uint8_t flags;
};

static const struct standard_function *find_standard(struct string name)
{
    static const struct standard_function known[] = {
        {"_Exit", EXITS},
        {"__assert_fail", EXITS},
        {"_exit", EXITS},
        {"_longjmp", EXITS},
        {"abort", EXITS},
        {"exit", EXITS},
        {"longjmp", EXITS},
        {"siglongjmp", EXITS},
        {"memchr", CALL_NO_WRITES},
        {"memcmp", CALL_NO_WRITES},
        {"strchr", CALL_NO_WRITES},
        {"strcmp", CALL_NO_WRITES},
        {"strlen", CALL_NO_WRITES},
        {"strncmp", CALL_NO_WRITES},
        {"strrchr", CALL_NO_WRITES},
        {"strcasecmp", CALL_NO_WRITES},
        {"strcspn", CALL_NO_WRITES},
        {"strncasecmp", CALL_NO_WRITES},
        {"strnlen", CALL_NO_WRITES},
        {"strspn", CALL_NO_WRITES},
        {"strstr", CALL_NO_WRITES},
        {"tolower", CALL_NO_WRITES},
        {"toupper", CALL_NO_WRITES},
        {"__ctype_b_loc", CALL_NO_WRITES},
        {"__ctype_tolower_loc", CALL_NO_WRITES},
        {"__ctype_toupper_loc", CALL_NO_WRITES},
        {"__errno_location", CALL_NO_WRITES},
        {"calloc", 0},
        {"free", 0},
        {"malloc", 0},
        {"memcpy", 0},
        {"memmove", 0},
        {"memset", 0},
        {"realloc", 0},
        {"strcpy", 0},
    };
    if (name.length == 0 || name.length >= sizeof known[0].name)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].name[0] == name.at[0] && known[i].name[name.length] == 0 &&
            memcmp(known[i].name, name.at, name.length) == 0)
            return &known[i];
    return NULL;
}

static unsigned standard_flags(struct string name)
{
    const struct standard_function *function = find_standard(name);
    return function ? function->flags : 0;
}

bool ph_is_quick_library_function(const struct module *module, symbol_index symbol)
{
    if (!is_promised(module, PROMISE_LIBC) || !is_c_function(module, symbol) ||
        has_attribute(module, symbol, ATTRIBUTE_WEAK | ATTRIBUTE_HIDDEN))
        return false;
    const struct standard_function *function = find_standard(module->symbols.at[symbol].name);
    return function && !(function->flags & CALL_COLD);
}

unsigned ph_library_flags(const struct module *module, symbol_index symbol)
{
    unsigned declared = has_attribute(module, symbol, ATTRIBUTE_NO_RETURN) ? EXITS
                        : has_attribute(module, symbol, ATTRIBUTE_COLD)    ? CALL_COLD
                                                                           : 0;
    if (module->symbols.at[symbol].definition != NONE || is_known_symbol(symbol))
        return declared;
    unsigned flags = standard_flags(module->symbols.at[symbol].name);
    return declared | (is_c_function(module, symbol) ? flags : flags & CALL_COLD);
}

unsigned ph_own_library_flags(const struct func *f, symbol_index symbol)
{
    return is_c_function_in(f, symbol) ? standard_flags(f->module->symbols.at[symbol].name) : 0;
}

/* Code that allocates and copies nothing is often the very code that a memset is made of. */
bool ph_implies_memset(const struct module *module, symbol_index symbol)
{
    struct string name = module->symbols.at[symbol].name;
    return is_promised(module, PROMISE_LIBC) && is_c_function(module, SYMBOL_MEMSET) &&
           is_c_function(module, symbol) &&
           (symbol == SYMBOL_MEMSET || symbol == SYMBOL_MEMCPY ||
            string_equal(name, STRING("malloc")) || string_equal(name, STRING("calloc")) ||
            string_equal(name, STRING("realloc")));
}
