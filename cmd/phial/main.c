/* The `phial` command: a compiler of QBE IL, built on <phial/phial.h> alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../system/input.h"
#include "../system/output.h"
#include "command.h"

const char command_name[] = "phial";

static bool discard(void *user, const void *bytes, size_t size)
{
    (void)user;
    (void)bytes;
    (void)size;
    return true;
}

struct compilation start_compilation(const struct command *command)
{
    phial_source *sources = allocate_or_die(command->num_files * sizeof *sources);
    phial_context *context = phial_new(&command_memory);
    if (!context)
        die("out of memory");
    const char *outputs[] = {command->output ? command->output : "-", command->page, NULL};
    for (size_t i = 0; i < command->num_files; i++)
        sources[i] = read_input(command->files[i], INPUT_TEXT, outputs, &input_memory);
    struct compilation job = {context, sources, command->options};
    if (command->profile) {
        phial_source *profile = allocate_or_die(sizeof *profile);
        *profile = read_input(command->profile, INPUT_PROFILE, outputs, &input_memory);
        job.options.profile = profile;
    }
    if (command->page)
        job.options.explain = open_output(command->page);
    return job;
}

void end_compilation(const struct command *command, phial_context *context, phial_status status)
{
    if (status != PHIAL_OK) {
        fputs(phial_error(context), stderr);
        exit(1);
    }
    finish_outputs();
    write_to_stderr(NULL, phial_warnings(context), strlen(phial_warnings(context)));
    if (command->options.stats)
        print_stats(phial_last_stats(context), command->stats_format);
}

int main(int argc, char **argv)
{
    start_process(&argc, &argv);
    struct command command = parse_options(argc, argv);
    command.options.dump_writer = (phial_writer){write_to_stderr, NULL};
    if (command.run)
        run_program(&command, argc, argv);

    /* As in qbe, a dump takes the place of the output. */
    bool has_output = !command.options.dump;
    if (!command.options.debug_dir)
        command.options.debug_dir = current_folder();
    struct compilation job = start_compilation(&command);
    phial_writer writer = has_output ? open_output(command.output) : (phial_writer){discard, NULL};
    phial_status status = phial_compile(job.context, job.sources, command.num_files, &job.options,
                                        command.format, &writer);
    end_compilation(&command, job.context, status);
    return 0;
}
