/* The optimiser's oracle: random IL programs, and an interpreter that knows what they compute. */
#ifndef ORACLE_H
#define ORACLE_H

#include <stdbool.h>
#include <stdint.h>

#include "text.h"
#include "trace/trace.h"

/* What the entry of a random program is called with. */
#define ORACLE_ARGUMENT UINT64_C(6364136223846793005)

/* Appends a well-defined program, the same for a seed on any host. Its entry is
 * `export function l $pSEED(l)`, which returns a checksum of all that the program computes, and may
 * be called once. Every global name starts with that of the entry, so programs can share a file. */
void oracle_generate(Text *il, uint64_t seed);

/* Append small programs with such an entry: one with vectors, one with a loop that tempts a
 * vectoriser, and one with such straight code. The last two call Linux's mmap() for guard pages. */
void oracle_generate_vectors(Text *il, uint64_t seed);
void oracle_generate_loop(Text *il, uint64_t seed);
void oracle_generate_group(Text *il, uint64_t seed);

/* Appends a traced program (see trace.h) that keeps these promises, and tends to break the others.
 */
void oracle_generate_traced(Text *il, uint64_t seed, unsigned promises);

/* Appends a program with such an entry that has references, safepoints and guards. It imports the
 * run time of tests/collector. */
void oracle_generate_collected(Text *il, uint64_t seed);

/* Appends one whose calls throw, and have landing blocks. It imports the run times of
 * tests/exceptions and tests/collector. */
void oracle_generate_throwing(Text *il, uint64_t seed);

/* One of those by the word for its kind, such as "loops"; or NULL. */
typedef void Generate(Text *il, uint64_t seed);
Generate *oracle_generator_named(const char *kind);

/* Appends a $main that runs `count` programs from seed `first`, and prints a line for each: the
 * seed and the checksum. */
void oracle_generate_main(Text *il, uint64_t first, uint64_t count);

/* A resolver for phial_load() that knows all that a random program imports. */
void *oracle_resolve(void *user, const char *name);

typedef struct Outcome {
    uint64_t result;
    Text output; /* what the program printed; the caller frees it */
    char error[160];
} Outcome;

/* Calls the function `entry` (with its $) of `il`; its first parameter receives `argument`.
 * Returns false, with the cause in `error`, unless every correct compiler must give the same
 * outcome on every target: the program may not depend on unassigned bytes, on the value of an
 * address or on the bits of a computed NaN, nor trap, nor run for very long. */
bool oracle_interpret(const char *il, const char *entry, uint64_t argument, Outcome *outcome);

/* The same, and at each `dbgloc` it also prints "@LINE NAME=BYTES ..." for its function's
 * variables, with ?? for a byte that may differ between compilers. */
bool oracle_watch(const char *il, const char *entry, uint64_t argument, Outcome *outcome);

/* Interprets a traced program in the same way, and records its trace, which may end in a trap. */
bool oracle_trace(const char *il, Trace *trace, Outcome *outcome);

#endif
