#include "build/round_trip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool append(void *user, const void *more, size_t size)
{
    struct bytes *bytes = user;
    char *at = bytes->size + size > 1 << 24 ? NULL : realloc(bytes->at, bytes->size + size + 1);
    if (!at)
        return false;
    memcpy(at + bytes->size, more, size);
    *bytes = (struct bytes){at, bytes->size + size};
    at[bytes->size] = '\0';
    return true;
}

phial_writer writer_to(struct bytes *bytes)
{
    return (phial_writer){append, bytes};
}

static void show_difference(struct bytes built, struct bytes parsed)
{
    size_t at = 0;
    while (at < built.size && at < parsed.size && built.at[at] == parsed.at[at])
        at++;
    size_t start = at < 200 ? 0 : at - 200;
    fprintf(stderr, "they differ at byte %zu\n-- built:\n%.400s\n-- parsed:\n%.400s\n", at,
            built.at ? built.at + start : "", parsed.at ? parsed.at + start : "");
}

bool round_trips(phial_context *context, const phial_builder *b, const phial_options *options,
                 phial_format format, phial_status *status)
{
    struct bytes il = {0}, built = {0}, parsed = {0};
    phial_writer to_il = writer_to(&il), to_built = writer_to(&built),
                 to_parsed = writer_to(&parsed);
    *status = phial_builder_compile(context, b, options, format, &to_built);
    phial_status again = phial_builder_print(context, b, &to_il);
    if (again == PHIAL_OK)
        again = phial_compile(context, &(phial_source){"printed", il.at, il.size}, 1, options,
                              format, &to_parsed);
    bool same = built.size == parsed.size &&
                (built.size == 0 || memcmp(built.at, parsed.at, built.size) == 0);
    bool holds = again == *status && again != PHIAL_ERR_CHECK && (again != PHIAL_OK || same);
    if (!holds) {
        fprintf(stderr, "%s\nbuilt: status %d; parsed: status %d\n%s", il.at ? il.at : "", *status,
                again, phial_error(context));
        show_difference(built, parsed);
    }
    free(il.at);
    free(built.at);
    free(parsed.at);
    return holds;
}

/* If two blocks have one address, the local labels of assembly may be numbered otherwise. */
static bool takes_block_addresses(phial_context *context, const phial_builder *b)
{
    struct bytes il = {0};
    phial_writer writer = writer_to(&il);
    bool does = phial_builder_print(context, b, &writer) == PHIAL_OK && strstr(il.at, "@nowhere");
    free(il.at);
    return does;
}

bool round_trips_somehow(phial_context *context, const phial_builder *b, size_t choices,
                         phial_status *status)
{
    size_t num_targets = 1, level = choices / 2 % 3;
    while (phial_target_name(num_targets))
        num_targets++;
    phial_options options = {.check = true,
                             .target = phial_target_name(choices / 6 % num_targets),
                             .unoptimised = level == 0,
                             .aggressive = level == 2};
    bool is_object = choices % 2 || takes_block_addresses(context, b);
    return round_trips(context, b, &options, is_object ? PHIAL_OBJECT : PHIAL_ASSEMBLY, status);
}
