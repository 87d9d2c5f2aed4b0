/* --run: a program in memory, with the C library at hand.
 *
 * The program must find the process as a linked one would. So none of it runs until the command has
 * finished its own work, and has put back whatever that could not help changing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../system/interpose.h"
#include "../system/running.h"
#include "command.h"

static phial_code *program;
static phial_context *profiler;  /* NULL unless the program counts */
static const char *first_folder; /* where it started; NULL if that is not known */

static bool write_stream(void *stream, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

static void write_perf_map(phial_context *context)
{
    const char *path;
    FILE *stream = create_perf_map(&path);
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
    FILE *stream = open_to_append(first_folder, path);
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
    if (command->page)
        save_signal_actions();
    struct compilation job = start_compilation(command);
    phial_status status = phial_link(job.context, job.sources, command->num_files, &job.options,
                                     &(phial_resolver){find_symbol, NULL}, &program);
    end_compilation(command, job.context, status);
    if (command->page)
        restore_signal_actions();
    return job.context;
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
        first_folder = physical_folder();
    }
    interpose_variables(program);
    /* Before any constructor runs, so that it comes after all the program's own handlers. */
    atexit(stop_program);

    /* The tail of the command's own arguments, so that the environment follows it in memory. */
    int count = command->num_arguments + 1;
    char **arguments = argv + argc - count;
    arguments[0] = command->files[0];
    reset_c_library(count, arguments);
    phial_code_start(program, count, arguments, environment());
    exit(((int (*)(int, char **, char **))entry)(count, arguments, environment()));
}
