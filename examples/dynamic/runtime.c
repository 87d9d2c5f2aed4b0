/* What a program prints, and its errors. */
#include "runtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PRINTED_DEPTH = 100 };

static void write_value(value v, int depth)
{
    if (v == NIL) {
        printf("nil");
    } else if (!is_pair(v)) {
        printf("%" PRId64, v / 2);
    } else if (depth == MAX_PRINTED_DEPTH) {
        printf("(...)");
    } else {
        for (char before = '('; is_pair(v); v = pair_of(v)->cdr, before = ' ') {
            putchar(before);
            write_value(pair_of(v)->car, depth + 1);
        }
        if (v != NIL)
            printf(" . %" PRId64, v / 2);
        putchar(')');
    }
}

value print(value v)
{
    write_value(v, 0);
    putchar('\n');
    return v;
}

void fail(struct errors *errors, int line, const char *message)
{
    fflush(stdout);
    fprintf(stderr, "%s:%d: error: %s\n", errors->path, line, message);
    longjmp(errors->escape, 1);
}

void die(const char *message)
{
    fflush(stdout);
    fprintf(stderr, "dynamic: %s\n", message);
    exit(1);
}
