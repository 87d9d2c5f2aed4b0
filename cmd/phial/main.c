/* The `phial` command: a compiler of QBE IL, built on <phial/phial.h> alone. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"

_Noreturn void die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("phial: error: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(1);
}

static bool write_dump(void *user, const void *bytes, size_t size)
{
    (void)user;
    return fwrite(bytes, 1, size, stderr) == size;
}

static bool discard(void *user, const void *bytes, size_t size)
{
    (void)user;
    (void)bytes;
    (void)size;
    return true;
}

int main(int argc, char **argv)
{
    struct command command = parse_options(argc, argv);
    command.options.dump_writer = (phial_writer){write_dump, NULL};
    phial_source *sources = allocate_or_die(command.num_files * sizeof *sources);
    phial_context *context = phial_new(&command_memory);
    if (!context)
        die("out of memory");
    for (size_t i = 0; i < command.num_files; i++)
        sources[i] = read_source(command.files[i], command.output);

    /* As in qbe, a dump takes the place of the output. */
    bool has_output = !command.run && !command.options.dump;
    phial_code *code = NULL;
    phial_status status;
    if (command.run) {
        phial_resolver resolver = library_resolver();
        status =
            phial_load(context, sources, command.num_files, &command.options, &resolver, &code);
    } else {
        phial_writer writer =
            has_output ? open_output(command.output) : (phial_writer){discard, NULL};
        status = phial_compile(context, sources, command.num_files, &command.options,
                               command.format, &writer);
    }
    if (status != PHIAL_OK) {
        fputs(phial_error(context), stderr);
        return 1;
    }
    if (has_output)
        finish_output();
    if (command.options.stats)
        print_stats(phial_last_stats(context), command.stats_format);
    if (command.run)
        run_program(context, code, &command);
    return 0;
}
