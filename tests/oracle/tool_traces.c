/* Compares the traces of the interpreter and of code that is compiled into this process, on random
 * programs that keep only the promises that they are compiled with. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "campaign.h"
#include "monitor/monitor.h"

static const char usage[] =
    "usage: oracle.traces SEED COUNT [OPTION...]       without options, they vary by seed\n"
    "       oracle.traces catch SEED COUNT OPTION...   programs that promise nothing must fail\n"
    "       oracle.traces print SEED [OPTION...]       the program for these options\n"
    "       oracle.traces check FILE [OPTION...]       such a program, from a file\n" OPTIONS_USAGE;

/* Each seed gets one of these, and now and then another allocator or few registers. */
static phial_options variant(uint64_t seed)
{
    static char *const settings[] = {
        "-O0",
        "-O1",
        "-O2",
        "--check",
        "--assume=libc",
        "--assume=plain-memory",
        "--assume=in-bounds",
        "--assume=no-collector",
        "--assume=no-interposition",
        "--omit-frame-pointer",
        "--disable=inline",
    };
    static const unsigned limits[] = {0, 0, 4, 0, 7};
    phial_options options;
    parse_options((char *[]){settings[seed % LENGTH(settings)], NULL}, &options);
    options.max_regs = limits[seed % LENGTH(limits)];
    if (seed % 16 <= PHIAL_RA_USE_BEST)
        options.allocator = (phial_ra_allocator)(seed % 16);
    return options;
}

static bool mentions(const char *list, const char *name)
{
    return list && strstr(list, name);
}

static unsigned promises_of(const phial_options *options)
{
    static const struct {
        const char *name;
        unsigned promises;
    } names[] = {{"libc", LIBC},           {"plain-memory", PLAIN_MEMORY},
                 {"in-bounds", IN_BOUNDS}, {"no-collector", NO_COLLECTOR},
                 {"all", EVERY_PROMISE},   {"no-interposition", NO_INTERPOSITION}};
    unsigned promises = options->aggressive && !options->assume ? EVERY_PROMISE : 0;
    for (size_t i = 0; i < LENGTH(names); i++)
        promises |= mentions(options->assume, names[i].name) ? names[i].promises : 0;
    if (options->frame_pointer == PHIAL_OMIT_FRAME_POINTER ||
        (options->frame_pointer == PHIAL_FRAME_POINTER_BY_LEVEL && options->aggressive))
        promises |= NO_FRAME_WALKS;
    return promises;
}

static bool keeps_every_frame(const phial_options *options)
{
    return options->unoptimised || mentions(options->disable, "inline");
}

static bool append_bytes(void *text, const void *bytes, size_t size)
{
    text_add(text, "%.*s", (int)size, (const char *)bytes);
    return true;
}

static void test_code(phial_context *context, Progress *progress, const Text *il,
                      const Trace *expected)
{
    Trace actual = {.promises = expected->promises};
    phial_code *code =
        load_program(context, progress, il, &(phial_resolver){monitor_resolve, &actual});
    if (!code)
        return;
    Text map = {0}, why = {0};
    if (phial_write_perf_map(context, code, &(phial_writer){append_bytes, &map}))
        abort();
    Subject subject = {phial_code_function(code, "entry"), phial_code_data(code, "watched"),
                       text_string(&map)};
    if (!monitor_run(&subject, &actual, &why) ||
        !trace_allows(expected, &actual, keeps_every_frame(&progress->options), &why))
        report(progress, text_string(&why));
    phial_code_free(code);
    free_trace(&actual);
    text_free(&map);
    text_free(&why);
}

static void test_program(phial_context *context, Progress *progress, const Text *il,
                         unsigned promises)
{
    Trace expected = {.promises = promises};
    Outcome outcome;
    if (oracle_trace(text_string(il), &expected, &outcome)) {
        test_code(context, progress, il, &expected);
    } else {
        Text why = {0};
        text_add(&why, "the program is not well defined: %s", outcome.error);
        report(progress, text_string(&why));
        text_free(&why);
    }
    free_trace(&expected);
}

static void test_seed_keeping(phial_context *context, Progress *progress, unsigned promises)
{
    Text il = {0};
    oracle_generate_traced(&il, progress->seed, promises);
    test_program(context, progress, &il, promises);
    text_free(&il);
}

static void test_seed(phial_context *context, Progress *progress, const phial_options *chosen)
{
    progress->options = chosen ? *chosen : variant(progress->seed);
    test_seed_keeping(context, progress, promises_of(&progress->options));
}

static void test_false_promise(phial_context *context, Progress *progress,
                               const phial_options *chosen)
{
    progress->options = *chosen;
    test_seed_keeping(context, progress, 0);
}

static int compare_seeds(char **range, const phial_options *chosen)
{
    Campaign campaign = {strtoull(range[0], NULL, 10), strtoull(range[1], NULL, 10), MOST_FAILURES,
                         range[2] ? chosen : NULL, test_seed};
    return run_campaign(&campaign).failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int catch_false_promise(char **range, const phial_options *chosen)
{
    Campaign campaign = {strtoull(range[0], NULL, 10), strtoull(range[1], NULL, 10), 1, chosen,
                         test_false_promise};
    Progress last = run_campaign(&campaign);
    return last.failures && last.is_running ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int print_seed(char **seed, const phial_options *chosen)
{
    Text il = {0};
    oracle_generate_traced(&il, strtoull(*seed, NULL, 10), promises_of(chosen));
    fputs(text_string(&il), stdout);
    text_free(&il);
    return EXIT_SUCCESS;
}

static int check_file(char **path, const phial_options *chosen)
{
    Text il = {0};
    if (!text_read(&il, *path))
        return EXIT_FAILURE;
    phial_context *context = phial_new(NULL);
    Progress progress = {.options = *chosen};
    test_program(context, &progress, &il, promises_of(chosen));
    phial_free(context);
    text_free(&il);
    return progress.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct Command {
        const char *name;
        int operand_count;
        int (*run)(char **operands, const phial_options *chosen);
    } commands[] = {{"catch", 2, catch_false_promise},
                    {"print", 1, print_seed},
                    {"check", 1, check_file},
                    {NULL, 2, compare_seeds}};
    const struct Command *command = commands;
    while (command->name && (argc < 2 || strcmp(argv[1], command->name) != 0))
        command++;
    int first = command->name ? 2 : 1, end = first + command->operand_count;
    phial_options chosen;
    if (argc < end || !parse_options(argv + end, &chosen)) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    if (!HAS_MONITOR || !phial_host_target()) {
        puts("skipped: traces are taken on Linux on x86-64");
        return EXIT_SKIPPED;
    }
    return command->run(argv + first, &chosen);
}
