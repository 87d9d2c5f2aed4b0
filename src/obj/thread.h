/* Thread-local data for code in memory, which the system's loader knows nothing of.
 *
 * A thread-local symbol stands for a descriptor. Code calls the function at the descriptor's start
 * with the descriptor itself, and gets the address of the calling thread's copy. */
#ifndef PHIAL_OBJ_THREAD_H
#define PHIAL_OBJ_THREAD_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/base.h"

/* All the thread-local data of an image. A thread's copy is made when it is first needed, and
 * lasts as long as the image: freeing it as the thread exits would race with freeing the image. */
struct thread_storage {
    pthread_key_t key;
    const uint8_t *initial; /* the first `initial_size` bytes of a copy; the rest are zero */
    size_t initial_size, size, align;
    _Atomic(struct thread_copy *) copies;
};

struct thread_descriptor {
    void *(*address)(const struct thread_descriptor *);
    struct thread_storage *storage;
    size_t offset;
};

/* NULL if there is no memory for this thread's copy. */
void *ph_thread_address(const struct thread_descriptor *descriptor);

/* Frees the copies and the key. */
void ph_thread_storage_free(struct thread_storage *storage);

#endif
