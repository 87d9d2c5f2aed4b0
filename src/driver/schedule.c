#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity() */
#include "driver/schedule.h"

#include <pthread.h>
#include <sched.h>

/* Everything that changes here is under `lock`. */
struct schedule {
    const struct jobs *jobs;
    pthread_mutex_t lock;
    pthread_cond_t changed;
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
    pthread_t id;
};

uint32_t ph_count_processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (uint32_t)CPU_COUNT(&set) : 1;
}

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

static uint32_t take_job(struct schedule *s)
{
    while (!s->failure && s->num_taken == s->num_ready && s->num_taken < s->jobs->count)
        pthread_cond_wait(&s->changed, &s->lock);
    return s->failure || s->num_taken == s->jobs->count ? NONE : s->ready[s->num_taken++];
}

static void finish_job(struct schedule *s, uint32_t job)
{
    uint32_t num_ready = s->num_ready;
    s->done[job] = true;
    for (uint32_t w = s->first_waiter[job]; w < s->first_waiter[job + 1]; w++)
        if (--s->num_unmet[s->waiters[w]] == 0)
            s->ready[s->num_ready++] = s->waiters[w];
    if (s->num_ready != num_ready)
        pthread_cond_broadcast(&s->changed);
}

/* Whichever thread finds the next jobs done commits them, while the others work on. */
static void commit_jobs(struct schedule *s, struct worker *worker)
{
    const struct jobs *jobs = s->jobs;
    while (!s->committing && s->done[s->num_committed]) {
        uint32_t first = s->num_committed, end = first;
        while (s->done[end])
            end++;
        s->committing = true;
        pthread_mutex_unlock(&s->lock);
        for (uint32_t job = first; job < end; job++)
            jobs->commit(jobs->compilation, worker, job);
        pthread_mutex_lock(&s->lock);
        s->committing = false;
        s->num_committed = end;
    }
}

static void take_jobs(void *argument)
{
    const struct thread *thread = argument;
    struct schedule *s = thread->schedule;
    const struct jobs *jobs = s->jobs;
    pthread_mutex_lock(&s->lock);
    for (uint32_t job, held = 0; (job = take_job(s)) != NONE;) {
        bool all_written = held <= s->num_committed;
        pthread_mutex_unlock(&s->lock);
        if (all_written)
            ph_arena_reset(&thread->worker->pieces);
        jobs->work(jobs->compilation, thread->worker, job);
        held = MAX(held, job + 1);
        pthread_mutex_lock(&s->lock);
        finish_job(s, job);
        if (jobs->commit)
            commit_jobs(s, thread->worker);
    }
    pthread_mutex_unlock(&s->lock);
}

static void *run_thread(void *argument)
{
    const struct thread *thread = argument;
    struct schedule *s = thread->schedule;
    if (ph_attempt(&thread->worker->fault, take_jobs, argument) != PHIAL_OK) {
        pthread_mutex_lock(&s->lock);
        if (!s->failure)
            s->failure = &thread->worker->fault;
        pthread_cond_broadcast(&s->changed);
        pthread_mutex_unlock(&s->lock);
    }
    return NULL;
}

static const struct fault *run_together(const struct jobs *jobs, uint32_t num_threads)
{
    phial_context *context = jobs->compilation->context;
    struct arena *arena = &context->scratch;
    struct schedule s = {
        .jobs = jobs, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    s.ready = NEW(arena, uint32_t, jobs->count);
    s.done = NEW_ZEROED(arena, bool, jobs->count + 1);
    find_waiters(&s, arena);
    for (uint32_t job = 0; job < jobs->count; job++)
        if (s.num_unmet[job] == 0)
            s.ready[s.num_ready++] = job;

    struct thread *threads = NEW(arena, struct thread, num_threads);
    for (uint32_t i = 0; i < num_threads; i++)
        threads[i] = (struct thread){.schedule = &s, .worker = context->workers[i]};
    uint32_t started = 1;
    while (started < num_threads &&
           pthread_create(&threads[started].id, NULL, run_thread, &threads[started]) == 0)
        started++;
    run_thread(&threads[0]);
    while (--started)
        pthread_join(threads[started].id, NULL);
    pthread_cond_destroy(&s.changed);
    pthread_mutex_destroy(&s.lock);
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
