/* Trying a range of seeds on the compiler in this process: what oracle.jit and oracle.traces share.
 * Seeds run in a child process, so that a crash or a hang is reported and the run goes on. */
#ifndef ORACLE_CAMPAIGN_H
#define ORACLE_CAMPAIGN_H

#include <phial/phial.h>

#include "oracle.h"

enum { EXIT_SKIPPED = 77, MOST_FAILURES = 10 };

#define OPTIONS_USAGE                                                                              \
    "options: -O0 -O1 -O2 --check --regs=N --allocator=NAME --assume=LIST --disable=LIST\n"        \
    "         --cpu=NAME --omit-frame-pointer --keep-frame-pointer\n"

/* Shared with the child, which says here what it is doing. */
typedef struct Progress {
    uint64_t seed, failures;
    phial_options options;
    bool is_running; /* the compiled code */
} Progress;

typedef struct Campaign {
    uint64_t first, count, most_failures;
    const phial_options *chosen; /* NULL leaves the options to the test */
    void (*test_seed)(phial_context *context, Progress *progress, const phial_options *chosen);
} Campaign;

/* Reads options as the command spells them; returns false if one is unknown. */
bool parse_options(char **words, phial_options *options);

/* Prints a failure of the current seed, with the options that repeat it. */
void report(Progress *progress, const char *what);

/* Compiles with the current options. A failure is reported, and gives NULL. */
phial_code *load_program(phial_context *context, Progress *progress, const Text *il,
                         const phial_resolver *resolver);

/* Prints how many seeds passed and failed, and returns where it stopped. */
Progress run_campaign(const Campaign *campaign);

#endif
