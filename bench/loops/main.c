/* loops: lists the loops, each after its set.
 * loops NAME REPEATS: prints a checksum of one call, and the CPU nanoseconds of each further one.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../random.h"
#include "loops.h"

/* The arrays fit the nearest caches, and no vector's length divides theirs. */
enum { LENGTH = 1501, ROOM = MAX_STRIDE * LENGTH };

union array {
    u8 bytes[ROOM * sizeof(long)];
    int ints[ROOM];
    long longs[ROOM];
    float floats[ROOM];
    double doubles[ROOM];
};

enum element { ELEMENT_BITS, ELEMENT_INT, ELEMENT_LONG, ELEMENT_FLOAT, ELEMENT_DOUBLE };

/* clang-format off */
#define ELEMENT(Type) _Generic((Type)0, int: ELEMENT_INT, long: ELEMENT_LONG, float: ELEMENT_FLOAT, \
                               double: ELEMENT_DOUBLE, default: ELEMENT_BITS)
/* clang-format on */

#define LOOP(set, name, Out, In)                                                                   \
    static long call_##name(void *out, const void *a, const void *b)                               \
    {                                                                                              \
        return name(out, a, b, LENGTH);                                                            \
    }
#include "loops.def"
#undef LOOP

static const struct loop {
    const char *set, *name;
    long (*call)(void *out, const void *a, const void *b);
    enum element out, in;
} loops[] = {
#define LOOP(set, name, Out, In) {#set, #name, call_##name, ELEMENT(Out), ELEMENT(In)},
#include "loops.def"
#undef LOOP
};

/* Signed numbers are small, so that no sum of them overflows. No float is 0. */
static void fill(union array *array, enum element element, uint64_t seed)
{
    for (size_t i = 0; i < sizeof array->bytes; i++)
        array->bytes[i] = (u8)random_below(&seed, 256);
    for (size_t i = 0; i < ROOM; i++) {
        int number = 2 * (int)random_below(&seed, 1000) - 999;
        if (element == ELEMENT_INT)
            array->ints[i] = number / 3;
        else if (element == ELEMENT_LONG)
            array->longs[i] = number;
        else if (element == ELEMENT_FLOAT)
            array->floats[i] = (float)number / 500;
        else if (element == ELEMENT_DOUBLE)
            array->doubles[i] = (double)number / 500;
    }
}

static void measure(const struct loop *loop, long repeats)
{
    static _Alignas(64) union array out, a, b;
    fill(&out, loop->out, 1);
    fill(&a, loop->in, 2);
    fill(&b, loop->in, 3);
    unsigned long checksum = (unsigned long)loop->call(&out, &a, &b);
    for (size_t i = 0; i < sizeof out.bytes; i++)
        checksum = checksum * 31 + out.bytes[i];

    clock_t start = clock();
    for (long i = 0; i < repeats; i++)
        loop->call(&out, &a, &b);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    printf("%lx %.1f\n", checksum, 1e9 * seconds / (double)repeats);
}

int main(int argc, char **argv)
{
    long repeats = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (const struct loop *loop = loops; loop != loops + sizeof loops / sizeof *loops; loop++) {
        if (argc == 1) {
            printf("%s %s\n", loop->set, loop->name);
        } else if (repeats > 0 && strcmp(argv[1], loop->name) == 0) {
            measure(loop, repeats);
            return EXIT_SUCCESS;
        }
    }
    if (argc == 1)
        return EXIT_SUCCESS;
    fprintf(stderr, "usage: %s [NAME REPEATS]\n", argv[0]);
    return EXIT_FAILURE;
}
