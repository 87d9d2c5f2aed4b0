/* A libFuzzer target: the builder's calls, right and wrong, through to output with every check on.
 *
 * Any sequence may be refused. None may crash, leak, hang or fail a check, and the module's printed
 * IL must compile to the same bytes. The input's length chooses the options. */
#include <stdlib.h>

#include "build/random_calls.h"
#include "build/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    phial_context *context = phial_new(NULL);
    phial_builder *b = phial_builder_new(NULL);
    phial_status status;
    make_random_calls(b, data, size);
    if (context && !round_trips_somehow(context, b, size, &status))
        abort();
    phial_builder_free(b);
    phial_free(context);
    return 0;
}
