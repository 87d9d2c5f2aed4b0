#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include "../running.h"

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

#include "../files.h"

#ifndef __linux__
extern char **environ;
#endif

/* They are loaded only when a symbol is missing, which keeps them out of every other start-up. */
#ifdef __linux__
static const char *const libraries[] = {"libm.so.6", "libgcc_s.so.1"};
#elif defined(__OpenBSD__)
static const char *const libraries[] = {"libm.so", "libc++abi.so"};
#else
static const char *const libraries[] = {"libm.so", "libgcc_s.so.1"};
#endif

enum { LAST_STANDARD_SIGNAL = 31 };
static struct sigaction saved_actions[LAST_STANDARD_SIGNAL + 1];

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
    /* These are linked into each program, and a shared C library may lack them. */
    const struct {
        const char *name;
        union {
            phial_function function;
            void *address;
        };
    } linked[] = {{"atexit", {(phial_function)atexit}},
#ifdef __linux__
                  {"at_quick_exit", {(phial_function)at_quick_exit}},
#endif
                  {"pthread_atfork", {(phial_function)pthread_atfork}},
                  {"__dso_handle", {.address = (void *)&__dso_handle}}};
    (void)user;
    for (size_t i = 0; i < sizeof linked / sizeof *linked; i++)
        if (strcmp(name, linked[i].name) == 0)
            return linked[i].address;
    if (is_boundary(name))
        return NULL;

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

FILE *open_to_append(const char *folder, const char *path)
{
    char whole[2 * PATH_SIZE]; /* if it is cut short, it is still too long to open */
    bool is_relative = folder && *path != '/';
    if (is_relative)
        snprintf(whole, sizeof whole, "%s/%s", folder, path);
    return fopen(is_relative ? whole : path, "ab");
}

void save_signal_actions(void)
{
    for (int number = 1; number <= LAST_STANDARD_SIGNAL; number++)
        sigaction(number, NULL, &saved_actions[number]);
}

void restore_signal_actions(void)
{
    for (int number = 1; number <= LAST_STANDARD_SIGNAL; number++)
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

void reset_c_library(int argc, char **argv)
{
    (void)argc;
#ifdef __linux__
    program_invocation_name = argv[0];
    program_invocation_short_name = argv[0] + folder_length(argv[0]);
#else
    setprogname(argv[0]);
#endif
    clear_float_flags();
    dlerror();
    errno = 0;
}

char **environment(void)
{
    return environ;
}
