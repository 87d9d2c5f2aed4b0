/* library new|kept FILE...: compiles each file to an object in memory, through the C API, with a
 * new context for each or with one for all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <phial/phial.h>

enum { MAX_BYTES = 1 << 26 };

static char text[MAX_BYTES];

static bool count_bytes(void *total, const void *bytes, size_t size)
{
    (void)bytes;
    *(size_t *)total += size;
    return true;
}

static bool compile(phial_context *context, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    phial_source source = {path, text, fread(text, 1, sizeof text, file)};
    fclose(file);
    size_t total = 0;
    phial_writer writer = {count_bytes, &total};
    return phial_compile(context, &source, 1, NULL, PHIAL_OBJECT, &writer) == PHIAL_OK && total > 0;
}

int main(int argc, char **argv)
{
    phial_context *context = phial_new(NULL);
    for (int i = 2; i < argc; i++) {
        if (!context || !compile(context, argv[i]))
            return EXIT_FAILURE;
        if (strcmp(argv[1], "new") == 0) {
            phial_free(context);
            context = phial_new(NULL);
        }
    }
    phial_free(context);
    return EXIT_SUCCESS;
}
