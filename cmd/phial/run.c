/* --run: a program in memory, with the C library at hand.
 *
 * The program must find the process as a linked one would. So none of it runs until the command has
 * finished its own work, and has put back whatever that could not help changing. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

static phial_code *program;
static phial_context *profiler;     /* NULL unless the program counts */
static char first_folder[PATH_MAX]; /* where it started; empty if that is not known */

static void *find_symbol(void *user, const char *name)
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
                  {"pthread_atfork", {(phial_function)pthread_atfork}}};
    (void)user;
    for (size_t i = 0; i < sizeof linked / sizeof *linked; i++)
        if (strcmp(name, linked[i].name) == 0)
            return linked[i].address;

    /* Loading libm only here keeps it out of every other start-up. */
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address && dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL))
        address = dlsym(RTLD_DEFAULT, name);
    return address;
}

static bool write_stream(void *stream, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

static void write_perf_map(phial_context *context)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream ||
        phial_write_perf_map(context, program, &(phial_writer){write_stream, stream}) != PHIAL_OK ||
        fclose(stream) != 0)
        die("cannot write to '%s': %s", path, strerror(errno));
}

/* As a linked program does: in one write, so that runs at the same time do not mix. */
static void write_profile(void)
{
    const char *path = getenv(PHIAL_PROFILE_VARIABLE);
    if (!path || !*path)
        path = PHIAL_PROFILE_PATH;
    char whole[2 * PATH_MAX]; /* if it is cut short, it is still too long to open */
    snprintf(whole, sizeof whole, "%s/%s", first_folder, path);
    FILE *stream = fopen(*first_folder && *path != '/' ? whole : path, "ab");
    if (!stream || setvbuf(stream, NULL, _IONBF, 0) != 0 ||
        phial_write_profile(profiler, program, &(phial_writer){write_stream, stream}) != PHIAL_OK)
        perror(path);
    if (stream)
        fclose(stream);
}

/* The code stays mapped: other threads may still run it, and stdio may hold a buffer in it. */
static void stop_program(void)
{
    phial_code_stop(program);
    if (profiler)
        write_profile();
}

static phial_context *compile_program(const struct command *command)
{
    /* Writing a page catches or ignores some of the standard signals. */
    struct sigaction actions[SIGSYS + 1];
    for (int number = 1; command->page && number <= SIGSYS; number++)
        sigaction(number, NULL, &actions[number]);
    struct compilation job = start_compilation(command);
    phial_status status = phial_link(job.context, job.sources, command->num_files, &job.options,
                                     &(phial_resolver){find_symbol, NULL}, &program);
    end_compilation(command, job.context, status);
    for (int number = 1; command->page && number <= SIGSYS; number++)
        sigaction(number, &actions[number], NULL);
    return job.context;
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

static void reset_c_library(char *name)
{
    program_invocation_name = name;
    program_invocation_short_name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    clear_float_flags();
    dlerror();
    errno = 0;
}

_Noreturn void run_program(const struct command *command, int argc, char **argv)
{
    phial_context *context = compile_program(command);
    phial_function entry = phial_code_function(program, "main");
    if (!entry)
        die("there is no exported function $main to run");
    if (command->perf_map)
        write_perf_map(context);
    if (command->options.profile_generate) {
        profiler = context;
        if (!getcwd(first_folder, sizeof first_folder))
            *first_folder = '\0';
    }
    /* Before any constructor runs, so that it comes after all the program's own handlers. */
    atexit(stop_program);

    /* The tail of the command's own arguments, so that the environment follows it in memory. */
    int count = command->num_arguments + 1;
    char **arguments = argv + argc - count;
    arguments[0] = command->files[0];
    reset_c_library(arguments[0]);
    phial_code_start(program, count, arguments, environ);
    exit(((int (*)(int, char **, char **))entry)(count, arguments, environ));
}
