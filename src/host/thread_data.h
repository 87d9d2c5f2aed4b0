/* Thread-local data for code in memory, which the system's loader knows nothing of.
 *
 * A thread-local symbol stands for a descriptor. Code calls the function at the descriptor's start
 * with the descriptor itself, and gets the address of the calling thread's copy. */
#ifndef PHIAL_HOST_THREAD_DATA_H
#define PHIAL_HOST_THREAD_DATA_H

#include <stdatomic.h>

#include "base/base.h"

enum { THREAD_CHAINS = 256 };

/* All the thread-local data of an image. It starts zeroed. */
struct thread_storage {
    const uint8_t *initial; /* the first `initial_size` bytes of a copy; the rest are zero */
    size_t initial_size, size, align;
    unsigned key; /* one of the system's thread-local keys, if `has_key` */
    bool has_key;
    _Atomic(struct thread_copy *) chains[THREAD_CHAINS];
};

struct thread_descriptor {
    void *(*address)(const struct thread_descriptor *);
    struct thread_storage *storage;
    size_t offset;
};

/* Once its sizes are set. */
void ph_thread_storage_open(struct thread_storage *storage);
void ph_thread_storage_free(struct thread_storage *storage);

/* NULL if there is no memory for this thread's copy. Safe in a signal handler, and keeps errno. */
void *ph_thread_address(const struct thread_descriptor *descriptor);

#endif
