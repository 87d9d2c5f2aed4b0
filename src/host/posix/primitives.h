/* See host/primitives.h. */
#ifndef PHIAL_HOST_POSIX_PRIMITIVES_H
#define PHIAL_HOST_POSIX_PRIMITIVES_H

#include <pthread.h>
#include <signal.h>

#include "base/base.h"

typedef pthread_mutex_t mutex;
typedef pthread_cond_t condition;
#define MUTEX_INITIALISER PTHREAD_MUTEX_INITIALIZER
#define CONDITION_INITIALISER PTHREAD_COND_INITIALIZER

#define lock_mutex pthread_mutex_lock
#define unlock_mutex pthread_mutex_unlock
#define destroy_mutex pthread_mutex_destroy
#define wait_for_condition pthread_cond_wait
#define broadcast_condition pthread_cond_broadcast
#define destroy_condition pthread_cond_destroy

typedef pthread_t thread_handle;
typedef void *thread_result;

static inline bool start_thread(thread_handle *thread, thread_result (*run)(void *), void *argument)
{
    return pthread_create(thread, NULL, run, argument) == 0;
}

static inline void join_thread(thread_handle thread)
{
    pthread_join(thread, NULL);
}

/* No two live threads have the same, but a new one is likely to get that of a dead one. */
static inline uintptr_t current_thread(void)
{
    return (uintptr_t)pthread_self();
}

typedef sigset_t signal_mask;

static inline void block_signals(signal_mask *before)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, before);
}

static inline void unblock_signals(const signal_mask *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

#endif
