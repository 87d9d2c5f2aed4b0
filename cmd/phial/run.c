/* --run: a program in memory, with the C library at hand. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

static phial_code *program;
static phial_context *profiler; /* NULL unless the program counts */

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
    FILE *stream = fopen(path, "ab");
    if (!stream || setvbuf(stream, NULL, _IONBF, 0) != 0 ||
        phial_write_profile(profiler, program, &(phial_writer){write_stream, stream}) != PHIAL_OK)
        perror(path);
    if (stream)
        fclose(stream);
}

/* The code stays mapped: other threads may still run it, and stdio may hold a buffer in it. */
static void stop_program(void)
{
    if (program)
        phial_code_stop(program);
    if (profiler)
        write_profile();
}

_Noreturn void run_program(const struct command *command, char **argv)
{
    (void)argv;
    /* Before any constructor runs, so that it comes after all the program's own handlers. */
    atexit(stop_program);
    struct compilation job = start_compilation(command);
    phial_code *code;
    phial_status status = phial_load(job.context, job.sources, command->num_files, &job.options,
                                     &(phial_resolver){find_symbol, NULL}, &code);
    end_compilation(command, job.context, status);
    program = code;
    phial_function entry = phial_code_function(code, "main");
    if (!entry)
        die("there is no exported function $main to run");
    if (command->options.profile_generate)
        profiler = job.context;
    if (command->perf_map)
        write_perf_map(job.context);
    exit(((int (*)(int, char **, char **))entry)(command->num_arguments, command->arguments,
                                                 environ));
}
