/* Values, and the functions in C that compiled code calls. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <setjmp.h>

#include <phial/jit.h>
#include <phial/maps.h>

/* An integer is doubled, so its low bit is 0. A pair is its address plus 1, and nil is no pair. */
typedef int64_t value;
enum { PAIR_TAG = 1, NIL = PAIR_TAG, TRUE = 2 };

struct pair {
    value car, cdr;
};

static inline bool is_pair(value v)
{
    return v & PAIR_TAG && v != NIL;
}

static inline struct pair *pair_of(value v)
{
    return (struct pair *)(uintptr_t)(v - PAIR_TAG); /* NOLINT(performance-no-int-to-ptr) */
}

/* Compiled code takes pairs from `next`, and calls collect() when that has reached `limit`. */
struct collector {
    struct pair *next, *limit;
    struct pair *space, *old_space;
    phial_heap *code_heap; /* which has the stack maps */
    bool stress;           /* collect at every allocation */
    size_t collections, moved;
};

/* Moves every live pair, and leaves room for at least one more. */
void collect(struct collector *gc);

value print(value v);

struct errors {
    const char *path; /* of the program */
    jmp_buf escape;
};

/* Reports an error in the program, and jumps to `escape`. */
_Noreturn void fail(struct errors *errors, int line, const char *message);

/* Reports an error that has no place in the program, and exits. */
_Noreturn void die(const char *message);

#endif
