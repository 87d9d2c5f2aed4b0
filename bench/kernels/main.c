/* Checks and times one kernel, as kernel.h describes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernel.h"

static const struct kernel *const kernels[] = {
    &dispatch_kernel, &tagged_kernel, &recursion_kernel, &filter_kernel,
    &join_kernel,     &group_kernel,  &strings_kernel,   NULL,
};

/* Whether `code` returns what C does, and leaves the same memory. */
static bool is_right(const struct kernel *kernel, kernel_code *code)
{
    void *expected = malloc(kernel->input_size);
    if (!expected)
        return false;
    kernel->prepare();
    int64_t result = kernel->in_c(kernel->input, kernel->count);
    memcpy(expected, kernel->input, kernel->input_size);
    kernel->prepare();
    bool right = code(kernel->input, kernel->count) == result &&
                 memcmp(kernel->input, expected, kernel->input_size) == 0;
    free(expected);
    return right;
}

static int measure(const struct kernel *kernel, int level)
{
    kernel_code *code = compile_kernel(kernel, level);
    if (!code || !is_right(kernel, code)) {
        fprintf(stderr, "%s: %s\n", kernel->name, code ? "the code is wrong" : "no code");
        return EXIT_FAILURE;
    }
    clock_t start = clock();
    for (int64_t i = 0; i < kernel->calls; i++)
        code(kernel->input, kernel->count);
    printf("%.3f\n", 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++) {
        if (argc == 1)
            puts((*kernel)->name);
        else if (argc == 3 && strcmp(argv[2], (*kernel)->name) == 0)
            return measure(*kernel, (int)strtol(argv[1], NULL, 10));
    }
    if (argc == 1)
        return EXIT_SUCCESS;
    fprintf(stderr, "usage: %s [LEVEL KERNEL]\n", argv[0]);
    return EXIT_FAILURE;
}
