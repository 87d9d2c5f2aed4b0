/* Each thread's copy of an image's thread-local data.
 *
 * A copy must serve its thread to the very end, in key destructors, signal handlers and exit(), so
 * it cannot hang from a key, which is cleared before then. Copies are kept in a hash table instead,
 * by pthread_self(). A new thread may get the pthread_t of a dead one, so a copy also records its
 * owner's processor-time clock: that is the kernel's number for the thread, libc gives it without a
 * system call, and it cannot be read once the thread is gone. `owner` is the process above that.
 *
 * Nothing runs when a thread ends. A new thread takes over a dead one's copy if its chain has one,
 * and otherwise maps another. Chains only grow, and there is no lock and no malloc(). */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for syscall() */
#include "host/thread_data.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "host/primitives.h"
#include "host/thread_copies.h"

/* glibc keeps this many keys in the thread itself, and calls calloc() to set any other. */
enum { KEYS_SAFE_TO_SET = 32 };

struct caller {
    uintptr_t thread;
    clockid_t clock;
    thread_chain *chain;
};

static inline struct caller identify_caller(struct thread_storage *storage)
{
    pthread_t self = pthread_self();
    struct caller caller = {.thread = (uintptr_t)self};
    pthread_getcpuclockid(self, &caller.clock);
    caller.chain = chain_of(storage, caller.thread);
    return caller;
}

static inline struct thread_copy *find_own(const struct caller *caller)
{
    struct thread_copy *copy = *caller->chain;
    while (copy && ((clockid_t)copy->owner != caller->clock || copy->thread != caller->thread))
        copy = copy->next;
    return copy;
}

/* ---- A thread's first use ------------------------------------------------------------------- */

/* fork() gives the thread that calls it a new number. Only the key, which the child keeps, tells
 * that thread's copy from one that a dead thread with the same pthread_t left in the parent. */
static struct thread_copy *find_inherited(const struct thread_storage *storage,
                                          const struct caller *caller)
{
    if (syscall(SYS_gettid) != getpid())
        return NULL;
    if (storage->has_key)
        return pthread_getspecific(storage->key);
    struct thread_copy *copy = *caller->chain;
    while (copy && (copy->owner == NO_OWNER || copy->thread != caller->thread))
        copy = copy->next;
    return copy;
}

/* An owner from before a fork() may be the thread that forked, which has yet to ask. */
static bool is_dead(uint64_t owner)
{
    struct timespec time;
    return (pid_t)(owner >> 32) == getpid() && clock_gettime((clockid_t)owner, &time) != 0;
}

enum donor { SAME_PTHREAD_T, ANY_DEAD_THREAD };

/* Takes a dead thread's copy from the caller's chain, and sets its data afresh. */
static struct thread_copy *take_over(const struct thread_storage *storage,
                                     const struct caller *caller, enum donor donor)
{
    for (struct thread_copy *copy = *caller->chain; copy; copy = copy->next) {
        uint64_t owner = copy->owner;
        bool is_free = owner != NO_OWNER &&
                       (donor == SAME_PTHREAD_T ? copy->thread == caller->thread : is_dead(owner));
        if (!is_free || !atomic_compare_exchange_strong(&copy->owner, &owner, NO_OWNER))
            continue;
        ph_reset_thread_copy(storage, copy);
        return copy;
    }
    return NULL;
}

/* A chain never holds two copies for one pthread_t. */
static struct thread_copy *acquire(const struct thread_storage *storage,
                                   const struct caller *caller)
{
    struct thread_copy *copy = find_inherited(storage, caller);
    copy = copy ? copy : take_over(storage, caller, SAME_PTHREAD_T);
    copy = copy ? copy : take_over(storage, caller, ANY_DEAD_THREAD);
    copy = copy ? copy : ph_add_thread_copy(storage, caller->chain);
    if (!copy)
        return NULL;
    copy->thread = caller->thread;
    copy->owner = pair_key((uint32_t)getpid(), (uint32_t)caller->clock);
    if (storage->has_key)
        pthread_setspecific(storage->key, copy);
    return copy;
}

/* Signals wait, or a handler would acquire a second copy. One may have come just before. */
static NEVER_INLINE struct thread_copy *acquire_once(struct thread_storage *storage)
{
    int error = errno;
    signal_mask before;
    block_signals(&before);
    struct caller caller = identify_caller(storage);
    struct thread_copy *copy = find_own(&caller);
    copy = copy ? copy : acquire(storage, &caller);
    unblock_signals(&before);
    errno = error;
    return copy;
}

/* ---- The storage ---------------------------------------------------------------------------- */

void *ph_thread_address(const struct thread_descriptor *descriptor)
{
    struct caller caller = identify_caller(descriptor->storage);
    struct thread_copy *copy = find_own(&caller);
    if (UNLIKELY(!copy))
        copy = acquire_once(descriptor->storage);
    return copy ? copy->data + descriptor->offset : NULL;
}

void ph_thread_storage_open(struct thread_storage *storage)
{
    pthread_key_t key;
    if (pthread_key_create(&key, NULL) != 0)
        return;
    storage->has_key = key < KEYS_SAFE_TO_SET;
    if (storage->has_key)
        storage->key = (unsigned)key;
    else
        pthread_key_delete(key);
}

void ph_thread_storage_free(struct thread_storage *storage)
{
    if (storage->has_key)
        pthread_key_delete(storage->key);
    ph_free_thread_copies(storage);
}
