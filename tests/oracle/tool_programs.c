/* The oracle as a command, for scripts and for looking at a failure. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

static const char usage[] =
    "usage: oracle.programs print SEED [COUNT]    random programs and a $main\n"
    "       oracle.programs expect SEED [COUNT]   what they print\n"
    "       oracle.programs interpret FILE        run the file's $main\n"
    "       oracle.programs watch FILE            and print the variables at each dbgloc\n"
    "With `collected` before print or expect, the programs are for a moving collector.\n"
    "With `throwing` there, they throw exceptions.\n"
    "With `vectors`, `loops` or `groups`, they are small, and have vectors or tempt a "
    "vectoriser.\n";

static int print_programs(Generate *generate, uint64_t first, uint64_t count)
{
    Text il = {0};
    for (uint64_t i = 0; i < count; i++)
        generate(&il, first + i);
    oracle_generate_main(&il, first, count);
    fputs(text_string(&il), stdout);
    text_free(&il);
    return EXIT_SUCCESS;
}

typedef bool Run(const char *il, const char *entry, uint64_t argument, Outcome *outcome);

static int interpret(Run *run, const Text *il, const char *name)
{
    Outcome outcome;
    bool is_defined = run(text_string(il), "$main", 1, &outcome);
    fputs(text_string(&outcome.output), stdout);
    text_free(&outcome.output);
    if (!is_defined)
        fprintf(stderr, "%s: %s\n", name, outcome.error);
    return is_defined ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int print_expected(Generate *generate, uint64_t first, uint64_t count)
{
    int status = EXIT_SUCCESS;
    for (uint64_t seed = first; seed - first < count && status == EXIT_SUCCESS; seed++) {
        char name[32];
        snprintf(name, sizeof name, "seed %" PRIu64, seed);
        Text il = {0};
        generate(&il, seed);
        oracle_generate_main(&il, seed, 1);
        status = interpret(oracle_interpret, &il, name);
        text_free(&il);
    }
    return status;
}

static int interpret_file(Run *run, const char *path)
{
    Text il = {0};
    if (!text_read(&il, path))
        return EXIT_FAILURE;
    int status = interpret(run, &il, path);
    text_free(&il);
    return status;
}

int main(int argc, char **argv)
{
    Generate *generate = argc > 1 ? oracle_generator_named(argv[1]) : NULL;
    if (generate) {
        argc--;
        argv++;
    } else {
        generate = oracle_generate;
    }
    if (argc == 3 && strcmp(argv[1], "interpret") == 0)
        return interpret_file(oracle_interpret, argv[2]);
    if (argc == 3 && strcmp(argv[1], "watch") == 0)
        return interpret_file(oracle_watch, argv[2]);
    if (argc == 3 || argc == 4) {
        uint64_t first = strtoull(argv[2], NULL, 10);
        uint64_t count = argc == 4 ? strtoull(argv[3], NULL, 10) : 1;
        if (strcmp(argv[1], "print") == 0)
            return print_programs(generate, first, count);
        if (strcmp(argv[1], "expect") == 0)
            return print_expected(generate, first, count);
    }
    fputs(usage, stderr);
    return EXIT_FAILURE;
}
