#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/threads.h"

#include "host/primitives.h"

struct monitor {
    mutex lock;
    condition changed;
};

struct thread {
    thread_work *work;
    void *argument;
    uint32_t index;
    struct monitor *monitor;
    thread_handle id;
};

struct monitor *ph_monitor_new(const phial_memory *memory)
{
    struct monitor *monitor = memory->allocate(memory->user, sizeof *monitor);
    if (monitor)
        *monitor = (struct monitor){MUTEX_INITIALISER, CONDITION_INITIALISER};
    return monitor;
}

void ph_monitor_free(struct monitor *monitor, const phial_memory *memory)
{
    destroy_condition(&monitor->changed);
    destroy_mutex(&monitor->lock);
    memory->release(memory->user, monitor, sizeof *monitor);
}

void ph_lock(struct monitor *monitor)
{
    lock_mutex(&monitor->lock);
}

void ph_unlock(struct monitor *monitor)
{
    unlock_mutex(&monitor->lock);
}

void ph_wait(struct monitor *monitor)
{
    wait_for_condition(&monitor->changed, &monitor->lock);
}

void ph_wake_all(struct monitor *monitor)
{
    broadcast_condition(&monitor->changed);
}

static thread_result run_thread(void *argument)
{
    const struct thread *thread = argument;
    thread->work(thread->argument, thread->index, thread->monitor);
    return 0;
}

void ph_run_threads(struct arena *arena, uint32_t count, thread_work *work, void *argument)
{
    struct thread *threads = NEW(arena, struct thread, count);
    struct monitor monitor = {MUTEX_INITIALISER, CONDITION_INITIALISER};
    for (uint32_t i = 0; i < count; i++)
        threads[i] =
            (struct thread){.work = work, .argument = argument, .index = i, .monitor = &monitor};
    uint32_t started = 1;
    while (started < count && start_thread(&threads[started].id, run_thread, &threads[started]))
        started++;
    run_thread(&threads[0]);
    while (--started)
        join_thread(threads[started].id);
    destroy_condition(&monitor.changed);
    destroy_mutex(&monitor.lock);
}
