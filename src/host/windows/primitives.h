/* See host/primitives.h. */
#ifndef PHIAL_HOST_WINDOWS_PRIMITIVES_H
#define PHIAL_HOST_WINDOWS_PRIMITIVES_H

#include <process.h>

#include "base/base.h"
#include "host/windows/system.h"

typedef SRWLOCK mutex;
typedef CONDITION_VARIABLE condition;
#define MUTEX_INITIALISER SRWLOCK_INIT
#define CONDITION_INITIALISER CONDITION_VARIABLE_INIT

#define lock_mutex AcquireSRWLockExclusive
#define unlock_mutex ReleaseSRWLockExclusive
#define destroy_mutex (void)
#define wait_for_condition(changed, lock) SleepConditionVariableSRW(changed, lock, INFINITE, 0)
#define broadcast_condition WakeAllConditionVariable
#define destroy_condition (void)

typedef HANDLE thread_handle;
typedef unsigned thread_result;

static inline bool start_thread(thread_handle *thread, thread_result (*run)(void *), void *argument)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    *thread = (HANDLE)_beginthreadex(NULL, 0, run, argument, 0, NULL);
    return *thread != NULL;
}

static inline void join_thread(thread_handle thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

/* No two live threads have the same, but a new one is likely to get that of a dead one. */
static inline uintptr_t current_thread(void)
{
    return GetCurrentThreadId();
}

/* No signal interrupts a thread here. */
typedef char signal_mask;
#define block_signals (void)
#define unblock_signals (void)

#endif
