/* latency FILE: prints the seconds from the file's text to a callable $hash, first in a new context
 * of a new process, and then as the mean of many loads in the same context. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <stdio.h>
#include <stdlib.h>

#include <phial/phial.h>

#include "clock.h"

enum { REPEATS = 200 };

static double time_load(phial_context *context, const phial_source *source)
{
    phial_code *code;
    double start = now();
    if (!context || phial_load(context, source, 1, NULL, NULL, &code) != PHIAL_OK)
        exit(EXIT_FAILURE);
    phial_function hash = phial_code_function(code, "hash");
    double seconds = now() - start;
    if (((int (*)(const char *, int))hash)("phial", 1) == 0)
        exit(EXIT_FAILURE);
    phial_code_free(code);
    return seconds;
}

int main(int argc, char **argv)
{
    static char text[1 << 16];
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return EXIT_FAILURE;
    phial_source source = {argv[1], text, fread(text, 1, sizeof text, file)};
    fclose(file);

    double start = now();
    phial_context *context = phial_new(NULL);
    double first = now() - start, total = 0;
    first += time_load(context, &source);
    for (int i = 0; i < REPEATS; i++)
        total += time_load(context, &source);
    phial_free(context);
    printf("%.9f %.9f\n", first, total / REPEATS);
    return EXIT_SUCCESS;
}
