/* What a program imports: glibc's, but for what Apple's convention or clang's calls make differ. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader.h"

#ifdef __aarch64__
/* AAPCS64's va_list reads 8 bytes at a time from the stack once no register is left, and Apple's is
 * just that pointer. */
static va_list list_at(void *arguments)
{
    return (va_list){.__stack = arguments};
}

/* Defines `name`, and `v##name` which takes Apple's va_list. */
#define FORMATTER(name, first_arguments, ...)                                                      \
    static int apple_v##name(__VA_ARGS__ const char *format, void *arguments)                      \
    {                                                                                              \
        return v##name(UNWRAP first_arguments format, list_at(arguments));                         \
    }                                                                                              \
    static int apple_##name(__VA_ARGS__ const char *format, ...)                                   \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        int result = apple_v##name(UNWRAP first_arguments format, list.__stack);                   \
        va_end(list);                                                                              \
        return result;                                                                             \
    }
#define UNWRAP(...) __VA_ARGS__

FORMATTER(printf, (), )
FORMATTER(fprintf, (file, ), FILE *file, )
FORMATTER(sprintf, (text, ), char *text, )
FORMATTER(snprintf, (text, size, ), char *text, size_t size, )

static int apple_open(const char *path, int flags, ...)
{
    va_list list;
    va_start(list, flags);
    int descriptor = open(path, flags, *(int *)list.__stack);
    va_end(list);
    return descriptor;
}
#endif

static void memset_pattern16(char *to, const char *pattern, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = pattern[i % 16];
}

static const struct {
    const char *name;
    void *address;
} replaced[] = {
#ifdef __aarch64__
    {"_printf", apple_printf},
    {"_vprintf", apple_vprintf},
    {"_fprintf", apple_fprintf},
    {"_vfprintf", apple_vfprintf},
    {"_sprintf", apple_sprintf},
    {"_vsprintf", apple_vsprintf},
    {"_snprintf", apple_snprintf},
    {"_vsnprintf", apple_vsnprintf},
    {"_open", apple_open},
#endif
    {"___bzero", explicit_bzero},
    {"_memset_pattern16", memset_pattern16},
    {"__tlv_bootstrap", find_thread_data},
    {"dyld_stub_binder", abort}, /* all is bound at the start */
    /* glibc has these only in its static part. */
    {"_atexit", atexit},
};

void *find_import(const char *name)
{
    for (size_t i = 0; i < sizeof replaced / sizeof *replaced; i++)
        if (strcmp(replaced[i].name, name) == 0)
            return replaced[i].address;
    if (name[0] != '_')
        return NULL;
    void *found = dlsym(RTLD_DEFAULT, name + 1);
    if (!found && dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_GLOBAL))
        found = dlsym(RTLD_DEFAULT, name + 1);
    return found;
}
