/* Failing, and the options that both commands take. */
#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const allocator_names[] = {"scan", "color", "stack", "best", "local", NULL};

_Noreturn void die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s: error: ", command_name);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(1);
}

phial_ra_allocator parse_allocator(const char *name)
{
    for (unsigned i = 0; allocator_names[i]; i++)
        if (strcmp(name, allocator_names[i]) == 0)
            return (phial_ra_allocator)i;
    die("--allocator takes scan, color, stack, best or local, not '%s'", name);
}

const char *page_path(const char *value)
{
    if (!*value || strcmp(value, "-") == 0)
        die("--explain needs the name of a file");
    return value;
}
