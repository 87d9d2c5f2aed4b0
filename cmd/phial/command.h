/* What the files of the `phial` command share. */
#ifndef PHIAL_COMMAND_H
#define PHIAL_COMMAND_H

#include <phial/phial.h>

#include "../common.h"
#include "../system/heap.h"
#include "../system/process.h"

enum stats_format { STATS_TEXT, STATS_JSON };

struct command {
    phial_options options;
    phial_format format;
    enum stats_format stats_format;
    const char *output;  /* NULL for standard output */
    const char *profile; /* its path, or NULL */
    const char *page;    /* the path that --explain gives, or NULL */
    bool run, perf_map;
    bool level_omits_frame_pointer; /* the last word on that is -O2's */
    char **files;                   /* at least one; "-" is standard input */
    size_t num_files;
    int num_arguments; /* with --run, how many words follow `--` */
};

/* Exits after --help, --version, `-t ?` or a mistake. */
struct command parse_options(int argc, char **argv);

/* To standard error. */
void print_stats(const phial_stats *stats, enum stats_format format);

struct compilation {
    phial_context *context;
    phial_source *sources;
    phial_options options;
};

/* What comes before and after the library's work, with or without --run. The end finishes the
 * outputs and prints the warnings and statistics; or else it prints the error, and exits. */
struct compilation start_compilation(const struct command *command);
void end_compilation(const struct command *command, phial_context *context, phial_status status);

/* Compiles into memory, runs $main, and exits with its result. `argv` is as main() received it. */
_Noreturn void run_program(const struct command *command, int argc, char **argv);

#endif
