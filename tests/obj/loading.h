/* What the tests of heaps share: loading a little IL, and looking at the process's mappings. */
#ifndef TESTS_OBJ_LOADING_H
#define TESTS_OBJ_LOADING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <phial/jit.h>

/* $f returns its argument plus a number, which is left to printf. */
#define ADDER "export function l $f(l %%x) {\n@start\n%%y =l add %%x, %ld\nret %%y\n}\n"

/* $f returns what $g does, plus 1. */
#define CALLER                                                                                     \
    "export function l $f(l %%x) {\n@start\n%%y =l call $g(l %%x)\n%%z =l add %%y, 1\nret "        \
    "%%z\n}\n"

typedef long unary(long);

/* A context that loads into a new heap, which has no other hold. */
static inline phial_context *new_context(const phial_heap_options *options, phial_heap **heap)
{
    if (!phial_host_target())
        skip();
    phial_context *context = phial_new(NULL);
    phial_heap *made = phial_heap_new(options);
    assert_true(context && made);
    phial_use_heap(context, made);
    phial_heap_free(made);
    if (heap)
        *heap = made;
    return context;
}

static inline void *address_of(phial_function function)
{
    void *address;
    memcpy((void *)&address, (const void *)&function, sizeof address);
    return address;
}

static inline void *resolve_to_user(void *user, const char *name)
{
    (void)name;
    return user;
}

/* Every undefined name means `callee`. It may be called on any thread, so a failure aborts. */
__attribute__((format(printf, 3, 4))) static inline phial_code *
load_il(phial_context *context, unary *callee, const char *format, ...)
{
    char il[2048];
    va_list args;
    va_start(args, format);
    phial_source source = {"test", il, (size_t)vsnprintf(il, sizeof il, format, args)};
    va_end(args);
    phial_resolver resolver = {resolve_to_user, address_of((phial_function)callee)};
    phial_code *code;
    if (phial_load(context, &source, 1, NULL, &resolver, &code) != PHIAL_OK) {
        fputs(phial_error(context), stderr);
        abort();
    }
    return code;
}

static inline unary *f_of(const phial_code *code)
{
    return (unary *)phial_code_function(code, "f");
}

/* The lines of /proc/self/maps that hold both texts. */
static inline int count_mappings(const char *protection, const char *name)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        skip();
    int count = 0;
    for (char line[4352]; fgets(line, sizeof line, maps);)
        count += strstr(line, protection) && strstr(line, name);
    fclose(maps);
    return count;
}

static inline int count_pools(void)
{
    return count_mappings(" r-xs ", "memfd:phial");
}

#endif
