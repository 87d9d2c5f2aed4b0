#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity() */
#include "host/process.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "host/threads.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron()) /* a shared library cannot name the variable */
#elif !defined(__linux__)
extern char **environ;
#endif

char **ph_environment(void)
{
    return environ;
}

struct error_numbers ph_get_errors(void)
{
    return (struct error_numbers){.library = errno};
}

void ph_set_errors(struct error_numbers errors)
{
    errno = errors.library;
}

uint32_t ph_count_processors(void)
{
#ifdef __linux__
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (uint32_t)CPU_COUNT(&set) : 1;
#else
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
#endif
}

int ph_defer_cancellation(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void ph_resume_cancellation(int state)
{
    pthread_setcancelstate(state, &state);
}
