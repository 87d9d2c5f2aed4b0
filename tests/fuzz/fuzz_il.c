/* A libFuzzer target: IL through to output, with every check on.
 *
 * The input's length chooses the options, so that a file of IL is a seed as it stands. Any input
 * may be refused; none may crash, leak, hang or fail a check. */
#include <stdio.h>
#include <stdlib.h>

#include <phial/phial.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A few bytes of IL can ask for a terabyte of zeros in an object. */
static bool count_bytes(void *user, const void *bytes, size_t size)
{
    size_t *total = user;
    (void)bytes;
    *total += size;
    return *total < (size_t)1 << 24;
}

static size_t choose(size_t *choices, size_t count)
{
    size_t choice = *choices % count;
    *choices /= count;
    return choice;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t choices = size, num_targets = 1, total = 0;
    while (phial_target_name(num_targets))
        num_targets++;
    phial_options options = {.check = true};
    phial_format format = (phial_format)choose(&choices, 2);
    options.target = phial_target_name(choose(&choices, num_targets));
    options.unoptimised = choose(&choices, 4) == 0;
    options.allocator = (phial_ra_allocator)choose(&choices, 4);
    options.max_regs = choose(&choices, 2) ? PHIAL_MIN_REGS : 0;

    phial_context *context = phial_new(NULL);
    phial_source source = {"input", (const char *)data, size};
    phial_writer writer = {count_bytes, &total};
    if (context &&
        phial_compile(context, &source, 1, &options, format, &writer) == PHIAL_ERR_CHECK) {
        fputs(phial_error(context), stderr);
        abort();
    }
    phial_free(context);
    return 0;
}
