#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/clock.h"

#include <time.h>

double ph_monotonic_seconds(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
