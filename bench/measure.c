/* measure FILE COMMAND...: runs the command, and writes its CPU seconds, its wall seconds and
 * its peak memory in KiB to the file. A child inherits its parent's peak, so the parent must be as
 * small as this. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "clock.h"

extern char **environ;

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    pid_t child;
    int status;
    struct rusage usage;
    double start = now();
    if (argc < 3 || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0 || getrusage(RUSAGE_CHILDREN, &usage) != 0)
        return EXIT_FAILURE;
    double wall = now() - start;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return EXIT_FAILURE;
    fprintf(file, "%.6f %.6f %ld\n", seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), wall,
            usage.ru_maxrss);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
