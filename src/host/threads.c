#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity() */
#include "host/threads.h"

#include <pthread.h>
#include <sched.h>

struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

struct thread {
    thread_work *work;
    void *argument;
    uint32_t index;
    struct monitor *monitor;
    pthread_t id;
};

uint32_t ph_count_processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (uint32_t)CPU_COUNT(&set) : 1;
}

struct monitor *ph_monitor_new(const phial_memory *memory)
{
    struct monitor *monitor = memory->allocate(memory->user, sizeof *monitor);
    if (monitor)
        *monitor = (struct monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return monitor;
}

void ph_monitor_free(struct monitor *monitor, const phial_memory *memory)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->lock);
    memory->release(memory->user, monitor, sizeof *monitor);
}

void ph_lock(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void ph_unlock(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void ph_wait(struct monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->lock);
}

void ph_wake_all(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

int ph_defer_cancellation(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void ph_resume_cancellation(int state)
{
    pthread_setcancelstate(state, &state);
}

static void *run_thread(void *argument)
{
    const struct thread *thread = argument;
    thread->work(thread->argument, thread->index, thread->monitor);
    return NULL;
}

void ph_run_threads(struct arena *arena, uint32_t count, thread_work *work, void *argument)
{
    struct thread *threads = NEW(arena, struct thread, count);
    struct monitor monitor = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    for (uint32_t i = 0; i < count; i++)
        threads[i] =
            (struct thread){.work = work, .argument = argument, .index = i, .monitor = &monitor};
    uint32_t started = 1;
    while (started < count &&
           pthread_create(&threads[started].id, NULL, run_thread, &threads[started]) == 0)
        started++;
    run_thread(&threads[0]);
    while (--started)
        pthread_join(threads[started].id, NULL);
    pthread_cond_destroy(&monitor.changed);
    pthread_mutex_destroy(&monitor.lock);
}
