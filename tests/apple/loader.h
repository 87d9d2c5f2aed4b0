/* A loader that runs a linked Mach-O executable on Linux, for tests. It stands in for dyld and for
 * Apple's unwinder, and gives the program glibc in place of libSystem. */
#ifndef PHIAL_TESTS_APPLE_LOADER_H
#define PHIAL_TESTS_APPLE_LOADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint8_t *start;
    size_t size;
};

/* The parts of the program that matter once it runs. Any may be empty. */
struct image {
    uint8_t *base;
    struct span text, unwind_info, frames;
    struct span initialisers, finalisers;
    struct span thread_data; /* with the zeros that follow it */
};

extern struct image image;

static inline bool holds(struct span span, const void *address)
{
    return (uintptr_t)address - (uintptr_t)span.start < span.size;
}

/* main.c */
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);

/* image.c: maps the file, binds it and fills in `image`. Returns its entry. */
void *load_image(const char *path);
bool starts_function(const void *address);

/* library.c: what the program gets for a name that it imports, or NULL. */
void *find_import(const char *name);

/* threads.c: the routine of a thread-local descriptor. */
void find_thread_data(void);

/* stepping.c: from here on, unwinds from each instruction of the program that runs, and fails if
 * that does not give the state of the call. */
void start_stepping(void);

#endif
