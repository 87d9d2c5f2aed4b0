#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include "running.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <phial/phial.h>

static struct sigaction saved_actions[SIGSYS + 1];

/* What names the executable to __cxa_atexit() and its like. */
extern void *__dso_handle; /* NOLINT(bugprone-reserved-identifier) */

/* Some shared libraries export these, but the program means its own, which phial defines. */
static bool is_boundary(const char *name)
{
    return strcmp(name, "_end") == 0 || strcmp(name, "_edata") == 0 ||
           strcmp(name, "__bss_start") == 0;
}

void *find_symbol(void *user, const char *name)
{
    /* glibc links these into each program, and its shared library lacks them. */
    const struct {
        const char *name;
        union {
            phial_function function;
            void *address;
        };
    } linked[] = {{"atexit", {(phial_function)atexit}},
                  {"at_quick_exit", {(phial_function)at_quick_exit}},
                  {"pthread_atfork", {(phial_function)pthread_atfork}},
                  {"__dso_handle", {.address = (void *)&__dso_handle}}};
    (void)user;
    for (size_t i = 0; i < sizeof linked / sizeof *linked; i++)
        if (strcmp(name, linked[i].name) == 0)
            return linked[i].address;
    if (is_boundary(name))
        return NULL;

    /* Loading these only here keeps them out of every other start-up. */
    static const char *const libraries[] = {"libm.so.6", "libgcc_s.so.1"};
    void *address = dlsym(RTLD_DEFAULT, name);
    for (size_t i = 0; !address && i < sizeof libraries / sizeof *libraries; i++)
        if (dlopen(libraries[i], RTLD_LAZY | RTLD_GLOBAL))
            address = dlsym(RTLD_DEFAULT, name);
    return address;
}

FILE *create_perf_map(const char **path)
{
    static char name[64];
    snprintf(name, sizeof name, "/tmp/perf-%ld.map", (long)getpid());
    *path = name;
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

void save_signal_actions(void)
{
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &saved_actions[number]);
}

void restore_signal_actions(void)
{
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, &saved_actions[number], NULL);
}

/* Compiling raises floating-point flags. A program that can test them has had libm loaded. */
static void clear_float_flags(void)
{
    union {
        void *address;
        int (*function)(int);
    } clear = {dlsym(RTLD_DEFAULT, "feclearexcept")};
    if (clear.address)
        clear.function(FE_ALL_EXCEPT);
}

void reset_c_library(char *name)
{
    program_invocation_name = name;
    program_invocation_short_name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    clear_float_flags();
    dlerror();
    errno = 0;
}

char **environment(void)
{
    return environ;
}
