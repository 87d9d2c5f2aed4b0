#include "host/process.h"

#include <errno.h>
#include <stdlib.h>

#include "base/bits.h"
#include "host/clock.h"
#include "host/threads.h"
#include "host/windows/system.h"

char **ph_environment(void)
{
    return _environ;
}

struct error_numbers ph_get_errors(void)
{
    DWORD last = GetLastError();
    return (struct error_numbers){errno, last};
}

void ph_set_errors(struct error_numbers errors)
{
    errno = errors.library;
    SetLastError(errors.system);
}

/* The mask is 0 if the process has threads in several groups of processors. */
uint32_t ph_count_processors(void)
{
    DWORD_PTR own, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own)
        return count_bits(own);
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

/* No thread is cancelled at a wait of the system's. */
int ph_defer_cancellation(void)
{
    return 0;
}

void ph_resume_cancellation(int state)
{
    (void)state;
}

double ph_monotonic_seconds(void)
{
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}
