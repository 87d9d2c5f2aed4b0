/* Trials of the optimiser: what it makes of a small program, and whether that is still right. */
#ifndef PHIAL_TESTS_TRIAL_H
#define PHIAL_TESTS_TRIAL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <phial/phial.h>

/* The start of the function under trial, with its parameter also as the word %w. */
#define FUNCTION "export function l $f(l %x) {\n@start\n %w =w copy %x\n"

/* Checks that `il` compiles, and that its $f gives what the interpreter does on a few hundred
 * small and extreme arguments, leaving out those for which it is not defined. */
void check_results(const char *il);
void check_results_with(phial_options options, const char *il);

/* The same, for one argument. */
void check_result_at(phial_options options, const char *il, uint64_t argument);

/* As check_results(), and optimises it with every promise for `target`, or for amd64, but does
 * not vectorise its loops. The other calls then look at its $f. */
void try_for(const char *target, const char *il);
void try_il(const char *il);

/* Only optimises it. */
void optimise_with(phial_options options, const char *il);

/* How often `text` occurs in the optimised function, or in one of its blocks, named by the label
 * that it had in the IL. */
unsigned occurrences(const char *text);
unsigned occurrences_in(const char *label, const char *text);

/* The same, in $f and the functions before it. */
unsigned occurrences_anywhere(const char *text);

/* The optimised function. */
const char *optimised(void);

#define assert_occurs(count, text) assert_count(occurrences(text), count)
#define assert_occurs_in(label, count, text) assert_count(occurrences_in(label, text), count)
#define assert_count(found, count)                                                                 \
    do {                                                                                           \
        if ((found) != (count))                                                                    \
            fail_msg("%s is %u, not %u, in\n%s", #found, found, (unsigned)(count), optimised());   \
    } while (0)

#endif
