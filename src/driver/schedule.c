#include "driver/schedule.h"

#include "host/threads.h"

/* Everything that changes here is under the monitor's lock. */
struct schedule {
    const struct jobs *jobs;
    const struct fault *failure;

    /* ready[num_taken, num_ready) are the jobs that wait for nothing but a thread. */
    uint32_t *ready;
    uint32_t num_taken, num_ready;
    uint32_t *num_unmet;              /* by job */
    uint32_t *first_waiter, *waiters; /* the needs, the other way round */

    bool *done;
    uint32_t num_committed;
    bool committing;
};

struct thread {
    struct schedule *schedule;
    struct worker *worker;
    struct monitor *monitor;
};

static void find_waiters(struct schedule *s, struct arena *arena)
{
    const struct jobs *jobs = s->jobs;
    uint32_t num_needs = jobs->num_ordered ? jobs->first_need[jobs->num_ordered] : 0;
    s->num_unmet = NEW_ZEROED(arena, uint32_t, jobs->count);
    s->first_waiter = NEW_ZEROED(arena, uint32_t, jobs->count + 2);
    s->waiters = NEW(arena, uint32_t, num_needs);
    for (uint32_t n = 0; n < num_needs; n++)
        s->first_waiter[jobs->needs[n] + 2]++;
    for (uint32_t job = 0; job < jobs->count; job++)
        s->first_waiter[job + 2] += s->first_waiter[job + 1];
    for (uint32_t job = 0; job < jobs->num_ordered; job++) {
        s->num_unmet[job] = jobs->first_need[job + 1] - jobs->first_need[job];
        for (uint32_t n = jobs->first_need[job]; n < jobs->first_need[job + 1]; n++)
            s->waiters[s->first_waiter[jobs->needs[n] + 1]++] = job;
    }
}

/* The lock is held around these three, and nothing that can fail runs under it. */

static uint32_t take_job(struct schedule *s, struct monitor *monitor)
{
    while (!s->failure && s->num_taken == s->num_ready && s->num_taken < s->jobs->count)
        ph_wait(monitor);
    return s->failure || s->num_taken == s->jobs->count ? NONE : s->ready[s->num_taken++];
}

static void finish_job(struct schedule *s, struct monitor *monitor, uint32_t job)
{
    uint32_t num_ready = s->num_ready;
    s->done[job] = true;
    for (uint32_t w = s->first_waiter[job]; w < s->first_waiter[job + 1]; w++)
        if (--s->num_unmet[s->waiters[w]] == 0)
            s->ready[s->num_ready++] = s->waiters[w];
    if (s->num_ready != num_ready)
        ph_wake_all(monitor);
}

/* Whichever thread finds the next jobs done commits them, while the others work on. */
static void commit_jobs(struct schedule *s, struct monitor *monitor, struct worker *worker)
{
    const struct jobs *jobs = s->jobs;
    while (!s->committing && s->done[s->num_committed]) {
        uint32_t first = s->num_committed, end = first;
        while (s->done[end])
            end++;
        s->committing = true;
        ph_unlock(monitor);
        for (uint32_t job = first; job < end; job++)
            jobs->commit(jobs->compilation, worker, job);
        ph_lock(monitor);
        s->committing = false;
        s->num_committed = end;
    }
}

static void take_jobs(void *argument)
{
    const struct thread *thread = argument;
    struct schedule *s = thread->schedule;
    struct monitor *monitor = thread->monitor;
    const struct jobs *jobs = s->jobs;
    ph_lock(monitor);
    for (uint32_t job, held = 0; (job = take_job(s, monitor)) != NONE;) {
        bool all_written = held <= s->num_committed;
        ph_unlock(monitor);
        if (all_written)
            ph_arena_reset(&thread->worker->pieces);
        jobs->work(jobs->compilation, thread->worker, job);
        held = MAX(held, job + 1);
        ph_lock(monitor);
        finish_job(s, monitor, job);
        if (jobs->commit)
            commit_jobs(s, monitor, thread->worker);
    }
    ph_unlock(monitor);
}

static void run_thread(void *argument, uint32_t index, struct monitor *monitor)
{
    struct schedule *s = argument;
    struct thread thread = {s, s->jobs->compilation->context->workers[index], monitor};
    if (ph_attempt(&thread.worker->fault, take_jobs, &thread) != PHIAL_OK) {
        ph_lock(monitor);
        if (!s->failure)
            s->failure = &thread.worker->fault;
        ph_wake_all(monitor);
        ph_unlock(monitor);
    }
}

static const struct fault *run_together(const struct jobs *jobs, uint32_t num_threads)
{
    struct arena *arena = &jobs->compilation->context->scratch;
    struct schedule s = {.jobs = jobs};
    s.ready = NEW(arena, uint32_t, jobs->count);
    s.done = NEW_ZEROED(arena, bool, jobs->count + 1);
    find_waiters(&s, arena);
    for (uint32_t job = 0; job < jobs->count; job++)
        if (s.num_unmet[job] == 0)
            s.ready[s.num_ready++] = job;
    ph_run_threads(arena, num_threads, run_thread, &s);
    return s.failure;
}

static void run_in_order(void *argument)
{
    const struct jobs *jobs = argument;
    struct worker *worker = jobs->compilation->context->workers[0];
    for (uint32_t job = 0; job < jobs->count; job++) {
        ph_arena_reset(&worker->pieces);
        jobs->work(jobs->compilation, worker, job);
        if (jobs->commit)
            jobs->commit(jobs->compilation, worker, job);
    }
}

void ph_run_jobs(const struct jobs *jobs)
{
    phial_context *context = jobs->compilation->context;
    uint32_t num_threads = MIN(jobs->compilation->num_threads, jobs->count);
    const struct fault *failure = NULL;
    if (num_threads > 1)
        failure = run_together(jobs, num_threads);
    else if (ph_attempt(&context->workers[0]->fault, run_in_order, (void *)jobs) != PHIAL_OK)
        failure = &context->workers[0]->fault;
    if (failure)
        ph_fail(&context->fault, failure->status, failure->place, "%s", failure->message);
}
