/* Compares the results of the interpreter and of code that is compiled into this process, on random
 * programs that keep every promise. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "campaign.h"

static const char usage[] =
    "usage: oracle.jit [vectors|loops|groups] SEED COUNT [OPTION...]\n" OPTIONS_USAGE
    "Without options, each program is compiled at each level and with each allocator;\n"
    "or, if it is of one of those kinds, for each --cpu.\n";

static Generate *generate = oracle_generate;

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

/* The last needs AVX2 only if this machine has it. */
static const char *const cpus[] = {"baseline", "no-vectors",
#ifdef __x86_64__
                                   "x86-64-v2",
#endif
                                   "native"};

/* Scalar code is vectorised only at -O2. Each seed has one of its variants checked, and gives it
 * another allocator or few registers. */
static phial_options cpu_variant(uint64_t seed, unsigned index)
{
    uint64_t turn = seed / LENGTH(cpus);
    phial_options options =
        variant(turn, index == seed % LENGTH(cpus) ? LEVELS + turn % (VARIANTS - LEVELS)
                                                   : (turn + index) % LEVELS);
    if (generate != oracle_generate_vectors) {
        options.unoptimised = false;
        options.aggressive = true;
    }
    options.cpu = cpus[index];
    return options;
}

static void test_seed(phial_context *context, Progress *progress, const phial_options *chosen)
{
    Text il = {0};
    generate(&il, progress->seed);
    char entry[32];
    snprintf(entry, sizeof entry, "$p%" PRIu64, progress->seed);
    Outcome outcome;
    bool passes = oracle_interpret(il.bytes, entry, ORACLE_ARGUMENT, &outcome);
    if (!passes)
        report(progress, outcome.error);
    bool is_by_cpu = generate != oracle_generate;
    for (unsigned i = 0; passes && i < (chosen ? 1 : is_by_cpu ? LENGTH(cpus) : VARIANTS); i++) {
        progress->options =
            chosen ? *chosen : (is_by_cpu ? cpu_variant : variant)(progress->seed, i);
        passes = agrees(context, progress, &il, entry + 1, outcome.result);
    }
    text_free(&il);
}

int main(int argc, char **argv)
{
    if (argc > 1 && oracle_generator_named(argv[1])) {
        generate = oracle_generator_named(*++argv);
        argc--;
    }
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
