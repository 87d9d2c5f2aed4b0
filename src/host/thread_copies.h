/* The copies of an image's thread-local data, in a hash table by thread. For this folder only. */
#ifndef PHIAL_HOST_THREAD_COPIES_H
#define PHIAL_HOST_THREAD_COPIES_H

#include "base/map.h"
#include "host/thread_data.h"

/* It starts a mapping, in which the data follows at the next aligned address. */
struct thread_copy {
    /* What tells its thread from the dead ones that had the same handle; or NO_OWNER, while the
     * copy changes hands. Read it first. */
    _Atomic uint64_t owner;
    _Atomic uintptr_t thread;
    struct thread_copy *next;
    char *data;
};

enum { NO_OWNER };

typedef _Atomic(struct thread_copy *) thread_chain;

static inline thread_chain *chain_of(struct thread_storage *storage, uintptr_t thread)
{
    return &storage->chains[hash_word(thread) % THREAD_CHAINS];
}

/* Adds a copy that has no owner, or returns NULL. It takes no lock, and does not call malloc(). */
struct thread_copy *ph_add_thread_copy(const struct thread_storage *storage, thread_chain *chain);

void ph_reset_thread_copy(const struct thread_storage *storage, struct thread_copy *copy);
void ph_free_thread_copies(struct thread_storage *storage);

#endif
