/* Checking that a built module and its printed IL compile to the same bytes. */
#ifndef TESTS_BUILD_ROUND_TRIP_H
#define TESTS_BUILD_ROUND_TRIP_H

#include <phial/build.h>

/* Starts zeroed. `at` is terminated, and the caller frees it. */
struct bytes {
    char *at;
    size_t size;
};

/* Appends to `bytes`, and refuses more than 16 MiB. */
phial_writer writer_to(struct bytes *bytes);

/* Whether the two end alike, with the same output if there is any, and neither fails a check. If
 * not, prints what happened. `*status` is that of compiling the builder's module. */
bool round_trips(phial_context *context, const phial_builder *b, const phial_options *options,
                 phial_format format, phial_status *status);

/* The same, with checks, and with the target, level and format that `choices` stands for. */
bool round_trips_somehow(phial_context *context, const phial_builder *b, size_t choices,
                         phial_status *status);

#endif
