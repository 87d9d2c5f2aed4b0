/* Threads, and how they wait for each other. */
#ifndef PHIAL_HOST_THREADS_H
#define PHIAL_HOST_THREADS_H

#include "base/arena.h"

/* How many threads this process can run at once. */
uint32_t ph_count_processors(void);

/* A lock, with one condition to wait for. */
struct monitor;

/* Returns NULL when out of memory. */
struct monitor *ph_monitor_new(const phial_memory *memory);
void ph_monitor_free(struct monitor *monitor, const phial_memory *memory);

void ph_lock(struct monitor *monitor);
void ph_unlock(struct monitor *monitor);

/* Both need the lock. A wait gives it up meanwhile, and may end for no reason. */
void ph_wait(struct monitor *monitor);
void ph_wake_all(struct monitor *monitor);

/* Between these, the calling thread is not cancelled. The second takes what the first returns. */
int ph_defer_cancellation(void);
void ph_resume_cancellation(int state);

/* `index` counts the threads from 0. They share `argument` and `monitor`. */
typedef void thread_work(void *argument, uint32_t index, struct monitor *monitor);

/* Runs `work` on `count` threads, or on as many as can be started, and waits for them all. The
 * caller is thread 0. `work` must return: it cannot fail past this call. */
void ph_run_threads(struct arena *arena, uint32_t count, thread_work *work, void *argument);

#endif
