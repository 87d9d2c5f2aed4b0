/* Compares the results of the interpreter and of code that is compiled into this process, on random
 * programs that keep every promise. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "campaign.h"

static const char usage[] =
    "usage: oracle.jit SEED COUNT [OPTION...]\n" OPTIONS_USAGE
    "Without options, each program is compiled at each level and with each allocator.\n";

static bool agrees(phial_context *context, Progress *progress, const Text *il, const char *entry,
                   uint64_t expected)
{
    phial_code *code = load_program(context, progress, il, &(phial_resolver){oracle_resolve, NULL});
    if (!code)
        return false;
    uint64_t result = ((uint64_t(*)(uint64_t))phial_code_function(code, entry))(ORACLE_ARGUMENT);
    phial_code_free(code);
    if (result != expected)
        report(progress, "wrong result");
    return result == expected;
}

/* Each level as it comes, and then each allocator checked, with levels and register limits that
 * vary by seed. */
enum { LEVELS = 3, VARIANTS = LEVELS + PHIAL_RA_USE_BEST + 1 };

static phial_options variant(uint64_t seed, unsigned index)
{
    static const unsigned limits[] = {0, 4, 5, 0, 7};
    unsigned level = index < LEVELS ? index : (seed + index) % LEVELS;
    phial_options options = {.unoptimised = level == 0, .aggressive = level == 2};
    if (index >= LEVELS) {
        options.allocator = (phial_ra_allocator)(index - LEVELS);
        options.check = true;
        options.max_regs = limits[(seed + index) % LENGTH(limits)];
    }
    return options;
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

int main(int argc, char **argv)
{
    phial_options chosen;
    if (argc < 3 || !parse_options(argv + 3, &chosen)) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    if (!phial_host_target()) {
        puts("skipped: phial has no target for this machine");
        return EXIT_SKIPPED;
    }
    Campaign campaign = {strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10), MOST_FAILURES,
                         argc > 3 ? &chosen : NULL, test_seed};
    return run_campaign(&campaign).failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
