#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */

#include "campaign.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_PER_PROGRAM = 20 };

static const char *const allocators[] = {
    [PHIAL_RA_USE_SCAN] = "scan",
    [PHIAL_RA_USE_COLOR] = "color",
    [PHIAL_RA_USE_STACK] = "stack",
    [PHIAL_RA_USE_BEST] = "best",
};

static const char *const frame_options[] = {
    [PHIAL_KEEP_FRAME_POINTER] = "--keep-frame-pointer",
    [PHIAL_OMIT_FRAME_POINTER] = "--omit-frame-pointer",
};

/* The index of the word, or -1. */
static int find_word(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && strcmp(word, words[i]) == 0)
            return (int)i;
    return -1;
}

static const char *value_after(const char *word, const char *name)
{
    return strncmp(word, name, strlen(name)) == 0 ? word + strlen(name) : NULL;
}

static bool parse_option(const char *word, phial_options *options)
{
    static const char *const levels[] = {"-O0", "-O1", "-O2"};
    int level = find_word(word, levels, LENGTH(levels));
    int frames = find_word(word, frame_options, LENGTH(frame_options));
    const char *name = value_after(word, "--allocator=");
    int allocator = name ? find_word(name, allocators, LENGTH(allocators)) : -1;
    if (level >= 0) {
        options->unoptimised = level == 0;
        options->aggressive = level == 2;
    } else if (frames >= 0) {
        options->frame_pointer = (phial_frame_pointer)frames;
    } else if (allocator >= 0) {
        options->allocator = (phial_ra_allocator)allocator;
    } else if (strcmp(word, "--check") == 0) {
        options->check = true;
    } else if (value_after(word, "--regs=")) {
        options->max_regs = (unsigned)strtoul(value_after(word, "--regs="), NULL, 10);
    } else if (value_after(word, "--assume=")) {
        options->assume = value_after(word, "--assume=");
    } else if (value_after(word, "--cpu=")) {
        options->cpu = value_after(word, "--cpu=");
    } else if (value_after(word, "--disable=")) {
        options->disable = value_after(word, "--disable=");
    } else {
        return false;
    }
    return true;
}

bool parse_options(char **words, phial_options *options)
{
    *options = (phial_options){0};
    while (*words && parse_option(*words, options))
        words++;
    return !*words;
}

static void print_options(const phial_options *options)
{
    printf("-O%d", options->aggressive ? 2 : !options->unoptimised);
    if (options->allocator != PHIAL_RA_USE_SCAN)
        printf(" --allocator=%s", allocators[options->allocator]);
    if (options->check)
        printf(" --check");
    if (options->max_regs)
        printf(" --regs=%u", options->max_regs);
    if (options->assume)
        printf(" --assume=%s", options->assume);
    if (options->cpu)
        printf(" --cpu=%s", options->cpu);
    if (options->disable)
        printf(" --disable=%s", options->disable);
    if (options->frame_pointer != PHIAL_FRAME_POINTER_BY_LEVEL)
        printf(" %s", frame_options[options->frame_pointer]);
}

void report(Progress *progress, const char *what)
{
    printf("FAIL seed %" PRIu64 " -- ", progress->seed);
    print_options(&progress->options);
    printf(": while %s: %s\n", progress->is_running ? "running" : "compiling", what);
    fflush(stdout);
    progress->failures++;
}

phial_code *load_program(phial_context *context, Progress *progress, const Text *il,
                         const phial_resolver *resolver)
{
    phial_source source = {"random.ssa", il->bytes, il->size};
    phial_code *code;
    progress->is_running = false;
    if (phial_load(context, &source, 1, &progress->options, resolver, &code))
        report(progress, phial_error(context));
    progress->is_running = code != NULL;
    return code;
}

static bool has_work(const Campaign *campaign, const Progress *progress)
{
    return progress->seed - campaign->first < campaign->count &&
           progress->failures < campaign->most_failures;
}

static void run_child(const Campaign *campaign, Progress *progress)
{
    phial_context *context = phial_new(NULL);
    for (; has_work(campaign, progress); progress->seed++) {
        alarm(SECONDS_PER_PROGRAM);
        progress->is_running = false;
        campaign->test_seed(context, progress, campaign->chosen);
    }
    phial_free(context);
    exit(EXIT_SUCCESS);
}

Progress run_campaign(const Campaign *campaign)
{
    Progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        abort();
    for (progress->seed = campaign->first; has_work(campaign, progress);) {
        pid_t child = fork();
        if (child == 0)
            run_child(campaign, progress);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            abort();
        if (status != 0) {
            report(progress, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an early exit");
            progress->seed++;
        }
    }
    printf("%" PRIu64 " passed, %" PRIu64 " failed\n",
           progress->seed - campaign->first - progress->failures, progress->failures);
    return *progress;
}
