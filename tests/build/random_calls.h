/* Sequences of the builder's calls that bytes choose, for test_random.c and the fuzzer. */
#ifndef TESTS_BUILD_RANDOM_CALLS_H
#define TESTS_BUILD_RANDOM_CALLS_H

#include <phial/build.h>

/* Builds a module. The first byte says how often a call is given wrong handles or arguments, and
 * when it is even, that is never on purpose. */
void make_random_calls(phial_builder *b, const uint8_t *bytes, size_t size);

#endif
