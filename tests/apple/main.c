/* loader PROGRAM [ARGUMENT...]
 *
 * With PHIAL_STEP in the environment, it checks the unwind tables at every instruction. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "loader.h"

enum { LOADER_FAILED = 125 };

void fail(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    (void)fputs("loader: ", stderr);
    (void)vfprintf(stderr, format, list);
    (void)fputc('\n', stderr);
    va_end(list);
    _exit(LOADER_FAILED);
}

typedef int routine(int argc, char **argv, char **environment);

static void run_finalisers(void)
{
    void (**all)(void) = (void (**)(void))image.finalisers.start;
    for (size_t i = image.finalisers.size / sizeof *all; i-- > 0;)
        all[i]();
}

int main(int argc, char **argv, char **environment)
{
    if (argc < 2)
        fail("usage: loader PROGRAM [ARGUMENT...]");
    routine *entry = (routine *)load_image(argv[1]);
    if (getenv("PHIAL_STEP"))
        start_stepping();
    if (atexit(run_finalisers) != 0)
        fail("cannot register the finalisers");
    routine **initialisers = (routine **)image.initialisers.start;
    for (size_t i = 0; i < image.initialisers.size / sizeof *initialisers; i++)
        initialisers[i](argc - 1, argv + 1, environment);
    return entry(argc - 1, argv + 1, environment);
}
