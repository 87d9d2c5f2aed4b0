/* What the allocator and the back end share: versions, status codes, memory and output hooks. */
#ifndef PHIAL_COMMON_H
#define PHIAL_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PHIAL_VERSION "0.2.0"

/* Rises whenever a struct gains a field, which it does only at its end. A call that takes such a
 * struct is an inline function that passes this number on, so the library knows how much of the
 * struct a program has, and takes the rest as zero. It refuses a number above its own. */
#define PHIAL_API_VERSION 1

#ifndef PHIAL_API
#if defined(__GNUC__)
#define PHIAL_API __attribute__((visibility("default")))
#else
#define PHIAL_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The PHIAL_VERSION of the library that the program is running with. */
PHIAL_API const char *phial_version(void);

typedef enum phial_status {
    PHIAL_OK,
    PHIAL_ERR_INPUT,  /* invalid, unsatisfiable, or past a stated limit */
    PHIAL_ERR_MEMORY, /* the memory allocator returned NULL */
    PHIAL_ERR_OUTPUT, /* a writer refused its bytes */
    PHIAL_ERR_CHECK   /* a checker found a wrong result */
} phial_status;

/* A client's memory allocator. `allocate` returns memory aligned as malloc's, or NULL. `release`
 * is given the size that was asked for. Wherever one is taken, NULL stands for malloc and free. */
typedef struct phial_memory {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *pointer, size_t size);
    void *user;
} phial_memory;

/* Takes output a part at a time. When `write` returns false, the call fails with PHIAL_ERR_OUTPUT.
 */
typedef struct phial_writer {
    bool (*write)(void *user, const void *bytes, size_t size);
    void *user;
} phial_writer;

#ifdef __cplusplus
}
#endif

#endif
