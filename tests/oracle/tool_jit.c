/* Compares the interpreter with code that is compiled into this process, on random programs.
 * Seeds run in a child process, so that a crash or a hang is reported and the run goes on. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <phial/phial.h>

#include "oracle.h"

enum { SECONDS_PER_PROGRAM = 20, MOST_FAILURES = 10, EXIT_SKIPPED = 77 };

static const char usage[] =
    "usage: oracle.jit SEED COUNT [-O0|-O1] [--check] [--regs=N] [--allocator=NAME]\n"
    "Without options, each program is compiled at both levels and with each allocator.\n";

static const char *const allocators[] = {
    [PHIAL_RA_USE_SCAN] = "scan",
    [PHIAL_RA_USE_COLOR] = "color",
    [PHIAL_RA_USE_STACK] = "stack",
    [PHIAL_RA_USE_BEST] = "best",
};

/* Shared with the child, which says here what it is doing. */
typedef struct Progress {
    uint64_t seed, failures;
    phial_options options;
    bool is_running;
} Progress;

static void report(Progress *progress, const char *what)
{
    const phial_options *options = &progress->options;
    printf("FAIL seed %" PRIu64 " -- -O%d --allocator=%s%s", progress->seed, !options->unoptimised,
           allocators[options->allocator], options->check ? " --check" : "");
    if (options->max_regs)
        printf(" --regs=%u", options->max_regs);
    printf(": while %s: %s\n", progress->is_running ? "running" : "compiling", what);
    fflush(stdout);
    progress->failures++;
}

static bool agrees(phial_context *context, Progress *progress, const Text *il, const char *entry,
                   uint64_t expected)
{
    phial_source source = {"random.ssa", il->bytes, il->size};
    phial_code *code;
    progress->is_running = false;
    if (phial_load(context, &source, 1, &progress->options, &(phial_resolver){oracle_resolve, NULL},
                   &code)) {
        report(progress, phial_error(context));
        return false;
    }
    progress->is_running = true;
    uint64_t result = ((uint64_t(*)(uint64_t))phial_code_function(code, entry))(ORACLE_ARGUMENT);
    phial_code_free(code);
    if (result != expected)
        report(progress, "wrong result");
    return result == expected;
}

/* The defaults, then each allocator checked, with levels and register limits that vary by seed,
 * and then whichever level is left for the default allocator. */
enum { VARIANTS = LENGTH(allocators) + 2 };

static phial_options variant(uint64_t seed, unsigned index)
{
    static const unsigned limits[] = {0, 4, 5, 0, 7};
    if (index == 0 || index == VARIANTS - 1)
        return (phial_options){.unoptimised = index > 0};
    return (phial_options){.allocator = (phial_ra_allocator)(index - 1),
                           .check = true,
                           .unoptimised = (seed + index) % 3 == 0,
                           .max_regs = limits[(seed + index) % LENGTH(limits)]};
}

static void test_seed(phial_context *context, Progress *progress, const phial_options *chosen)
{
    Text il = {0};
    oracle_generate(&il, progress->seed);
    char entry[32];
    snprintf(entry, sizeof entry, "$p%" PRIu64, progress->seed);
    Outcome outcome;
    bool passes = oracle_interpret(il.bytes, entry, ORACLE_ARGUMENT, &outcome);
    if (!passes)
        report(progress, outcome.error);
    for (unsigned i = 0; passes && i < (chosen ? 1 : VARIANTS); i++) {
        progress->options = chosen ? *chosen : variant(progress->seed, i);
        passes = agrees(context, progress, &il, entry + 1, outcome.result);
    }
    text_free(&il);
}

static bool has_work(const Progress *progress, uint64_t end)
{
    return progress->seed < end && progress->failures < MOST_FAILURES;
}

static void run_child(Progress *progress, uint64_t end, const phial_options *chosen)
{
    phial_context *context = phial_new(NULL);
    for (; has_work(progress, end); progress->seed++) {
        alarm(SECONDS_PER_PROGRAM);
        test_seed(context, progress, chosen);
    }
    phial_free(context);
    exit(EXIT_SUCCESS);
}

static bool parse_option(const char *word, phial_options *options)
{
    const char *value = strchr(word, '=');
    if (strcmp(word, "-O0") == 0 || strcmp(word, "-O1") == 0) {
        options->unoptimised = word[2] == '0';
    } else if (strcmp(word, "--check") == 0) {
        options->check = true;
    } else if (value && strncmp(word, "--regs=", 7) == 0) {
        options->max_regs = (unsigned)strtoul(value + 1, NULL, 10);
    } else if (value && strncmp(word, "--allocator=", 12) == 0) {
        for (size_t i = 0; i < LENGTH(allocators); i++) {
            options->allocator = (phial_ra_allocator)i;
            if (strcmp(value + 1, allocators[i]) == 0)
                return true;
        }
        return false;
    } else {
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    phial_options chosen = {0};
    bool is_valid = argc >= 3;
    for (int i = 3; i < argc; i++)
        is_valid = is_valid && parse_option(argv[i], &chosen);
    if (!is_valid) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    if (!phial_host_target()) {
        puts("skipped: phial has no target for this machine");
        return EXIT_SKIPPED;
    }
    Progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        abort();
    uint64_t first = strtoull(argv[1], NULL, 10), end = first + strtoull(argv[2], NULL, 10);
    for (progress->seed = first; has_work(progress, end);) {
        pid_t child = fork();
        if (child == 0)
            run_child(progress, end, argc > 3 ? &chosen : NULL);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            abort();
        if (status != 0) {
            report(progress, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an early exit");
            progress->seed++;
        }
    }
    printf("%" PRIu64 " passed, %" PRIu64 " failed\n", progress->seed - first - progress->failures,
           progress->failures);
    return progress->failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
