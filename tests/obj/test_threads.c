/* Thread-local data in memory, at the edges of a thread's life. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>
#include <phial/phial.h>

enum { FIRST = 100, ALIGNMENT = 8192 };

/* $next returns 100, 101, ... on each thread, by adding initialised data to zeroed data. */
static const char il[] = "export thread data $first = align 8192 { l 100 }\n"
                         "thread data $calls = { z 8 }\n"
                         "export function l $next() {\n"
                         "@start\n"
                         "  %first =l loadl thread $first\n"
                         "  %calls =l loadl thread $calls\n"
                         "  %more =l add %calls, 1\n"
                         "  storel %more, thread $calls\n"
                         "  %sum =l add %first, %calls\n"
                         "  ret %sum\n"
                         "}\n";

static phial_code *code;
static long (*next)(void);

static void load(void)
{
    if (!phial_host_target())
        skip();
    phial_context *context = phial_new(NULL);
    phial_source source = {"test", il, sizeof il - 1};
    assert_int_equal(phial_load(context, &source, 1, NULL, NULL, &code), PHIAL_OK);
    phial_free(context);
    next = (long (*)(void))phial_code_function(code, "next");
}

static int unload(void **state)
{
    (void)state;
    phial_code_free(code);
    code = NULL;
    return 0;
}

static void run_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
    pthread_join(thread, NULL);
}

static void *note_next(void *result)
{
    *(long *)result = next();
    return NULL;
}

/* ---- Key destructors ------------------------------------------------------------------------ */

static pthread_key_t keys[2];
static long seen[2 * PTHREAD_DESTRUCTOR_ITERATIONS];
static int num_seen;

static void note_and_stay(void *key)
{
    seen[num_seen++] = next();
    pthread_setspecific(*(pthread_key_t *)key, key);
}

static void *set_keys(void *uses_data)
{
    for (int i = 0; i < 2; i++)
        pthread_setspecific(keys[i], &keys[i]);
    if (*(bool *)uses_data)
        next();
    return NULL;
}

static void every_round_of_destructors_sees_its_threads_data(void **state)
{
    (void)state;
    pthread_key_create(&keys[0], note_and_stay);
    load();
    pthread_key_create(&keys[1], note_and_stay);
    for (int i = 0; i < 4; i++) {
        bool uses_data = i % 2;
        num_seen = 0;
        run_thread(set_keys, &uses_data);
        assert_int_equal(num_seen, 2 * PTHREAD_DESTRUCTOR_ITERATIONS);
        for (int j = 0; j < num_seen; j++)
            assert_int_equal(seen[j], FIRST + uses_data + j);
    }
    for (int i = 0; i < 2; i++)
        pthread_key_delete(keys[i]);
}

/* ---- Signal handlers ------------------------------------------------------------------------ */

static atomic_long in_handler;
static atomic_int errno_in_handler;

static void handle(int number)
{
    (void)number;
    int before = errno;
    errno = EDOM;
    long value = next();
    errno_in_handler = errno;
    errno = before;
    in_handler = value;
}

/* Blocks of this size are not cached, so malloc() holds its lock for much of the time. */
static void *allocate_until_handled(void *after)
{
    while (!in_handler) {
        void *volatile block = malloc(5000);
        free(block);
    }
    return note_next(after);
}

static void interrupt_threads(void)
{
    struct sigaction before;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, &before);
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        long after;
        in_handler = 0;
        assert_int_equal(pthread_create(&thread, NULL, allocate_until_handled, &after), 0);
        usleep(200);
        pthread_kill(thread, SIGUSR1);
        pthread_join(thread, NULL);
        assert_int_equal(in_handler, FIRST);
        assert_int_equal(after, FIRST + 1);
        assert_int_equal(errno_in_handler, EDOM);
    }
    sigaction(SIGUSR1, &before, NULL);
}

static void the_first_use_may_interrupt_malloc(void **state)
{
    (void)state;
    load();
    interrupt_threads();
}

/* ---- fork() --------------------------------------------------------------------------------- */

struct forker {
    bool uses_data;
    int status;
};

static void *fork_and_count(void *argument)
{
    struct forker *forker = argument;
    if (forker->uses_data)
        next();
    pid_t child = fork();
    if (child == 0)
        _exit((int)next());
    waitpid(child, &forker->status, 0);
    return NULL;
}

static void expect_after_fork(bool uses_data, bool on_new_thread)
{
    struct forker forker = {uses_data, 0};
    if (on_new_thread)
        run_thread(fork_and_count, &forker);
    else
        fork_and_count(&forker);
    assert_true(WIFEXITED(forker.status));
    assert_int_equal(WEXITSTATUS(forker.status), FIRST + uses_data);
}

/* The last thread is likely to get the pthread_t of the one before it. */
static void a_child_keeps_the_data_of_the_thread_that_forked(void **state)
{
    (void)state;
    load();
    expect_after_fork(true, false);
    expect_after_fork(true, true);
    expect_after_fork(false, true);
}

static void no_key_is_needed(void **state)
{
    (void)state;
    static pthread_key_t all[PTHREAD_KEYS_MAX];
    int count = 0;
    if (!phial_host_target())
        skip();
    while (count < PTHREAD_KEYS_MAX && pthread_key_create(&all[count], NULL) == 0)
        count++;
    load();
    while (count)
        pthread_key_delete(all[--count]);
    interrupt_threads();
    expect_after_fork(true, false);
}

/* ---- Many threads --------------------------------------------------------------------------- */

struct visit {
    long value;
    uintptr_t address;
};

static void *visit_data(void *argument)
{
    struct visit *visit = argument;
    visit->value = next();
    long *first = phial_code_data(code, "first");
    visit->address = (uintptr_t)first;
    *first = -1;
    return NULL;
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t x = ((const struct visit *)a)->address, y = ((const struct visit *)b)->address;
    return (x > y) - (x < y);
}

/* Each pair of threads has a stack of its own, and so a pthread_t that no other pair has. */
static void dead_threads_copies_are_reused_and_reset(void **state)
{
    (void)state;
    enum { COUNT = 3000, STACK_SIZE = 1 << 20, STEP = 4096, MOST_COPIES = 400 };
    static struct visit visits[COUNT];
    load();
    size_t size = STACK_SIZE + (size_t)COUNT / 2 * STEP;
    char *stacks = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(stacks, MAP_FAILED);
    for (size_t i = 0; i < COUNT; i++) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stacks + i / 2 * STEP, STACK_SIZE);
        assert_int_equal(pthread_create(&thread, &attributes, visit_data, &visits[i]), 0);
        pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
        assert_int_equal(visits[i].value, FIRST);
        assert_int_equal(visits[i].address % ALIGNMENT, 0);
    }
    munmap(stacks, size);
    qsort(visits, COUNT, sizeof *visits, compare_addresses);
    unsigned copies = 1;
    for (size_t i = 1; i < COUNT; i++)
        copies += visits[i].address != visits[i - 1].address;
    assert_in_range(copies, 1, MOST_COPIES);
}

static pthread_barrier_t all_started;

static void *count_around_barrier(void *result)
{
    next();
    pthread_barrier_wait(&all_started);
    return note_next(result);
}

/* There are more of them than chains. */
static void living_threads_share_no_copy(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    pthread_t threads[COUNT];
    long results[COUNT];
    load();
    pthread_barrier_init(&all_started, NULL, COUNT);
    for (int wave = 0; wave < 2; wave++) {
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, count_around_barrier, &results[i]),
                             0);
        for (int i = 0; i < COUNT; i++) {
            pthread_join(threads[i], NULL);
            assert_int_equal(results[i], FIRST + 1);
        }
    }
    pthread_barrier_destroy(&all_started);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_round_of_destructors_sees_its_threads_data, unload),
        cmocka_unit_test_teardown(the_first_use_may_interrupt_malloc, unload),
        cmocka_unit_test_teardown(a_child_keeps_the_data_of_the_thread_that_forked, unload),
        cmocka_unit_test_teardown(no_key_is_needed, unload),
        cmocka_unit_test_teardown(dead_threads_copies_are_reused_and_reset, unload),
        cmocka_unit_test_teardown(living_threads_share_no_copy, unload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
