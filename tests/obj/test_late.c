/* Symbols that bind late, and threads that load, call, redefine and free at once.
 *
 * Usage: obj.late [ROUNDS]. With a number, it shows that memory stays flat for that many rounds. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "obj/loading.h"

enum { NUM_THREADS = 4 };

static void run_threads(void *(*body)(void *), void *argument)
{
    pthread_t threads[NUM_THREADS];
    for (int i = 0; i < NUM_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, argument), 0);
    for (int i = 0; i < NUM_THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* ---- Binding -------------------------------------------------------------------------------- */

struct lazy {
    phial_context *context;
    phial_code *code;
    long addend;
    atomic_int binds, arrivals, num_right;
    int awaited; /* arrivals */
    unary *function;
};

static phial_function compile_adder(void *user, phial_entry *entry)
{
    (void)entry;
    struct lazy *lazy = user;
    lazy->binds++;
    while (lazy->arrivals < lazy->awaited)
        sched_yield();
    usleep(2000); /* for them to get from there to the symbol */
    phial_code_free(lazy->code);
    lazy->code = load_il(lazy->context, NULL, ADDER, lazy->addend);
    errno = EDOM;
    return (phial_function)f_of(lazy->code);
}

static long twice(long x)
{
    return 2 * x;
}

static void a_symbol_is_compiled_at_its_first_call_and_redefined(void **state)
{
    (void)state;
    phial_heap *heap;
    struct lazy lazy = {.context = new_context(NULL, &heap), .addend = 10};
    phial_entry *g = phial_heap_declare(heap, "g", &(phial_binder){compile_adder, &lazy});
    assert_ptr_equal(phial_heap_declare(heap, "g", NULL), g);
    assert_string_equal(phial_entry_name(g), "g");
    phial_code *caller = load_il(lazy.context, twice, CALLER);
    assert_int_equal(lazy.binds, 0);
    errno = 0;
    assert_int_equal(f_of(caller)(5), 16);
    assert_int_equal(errno, 0);
    assert_int_equal(((unary *)phial_entry_function(g))(5), 15);
    assert_int_equal(lazy.binds, 1);

    phial_entry_define(g, (phial_function)labs);
    assert_int_equal(f_of(caller)(-7), 8);
    phial_entry_define(g, NULL);
    lazy.addend = 20;
    assert_int_equal(f_of(caller)(5), 26);
    assert_int_equal(lazy.binds, 2);

    phial_code_free(caller);
    phial_entry_free(g);
    caller = load_il(lazy.context, twice, CALLER);
    assert_int_equal(f_of(caller)(5), 11);
    phial_code_free(caller);
    phial_code_free(lazy.code);
    phial_free(lazy.context);
}

static phial_function compile_wide_sum(void *user, phial_entry *entry)
{
    (void)entry;
    struct lazy *lazy = user;
    lazy->code = load_il(lazy->context, NULL,
                         "export function l $f(l4 %%a, l4 %%b) {\n@start\n%%c =l4 mul %%a, %%b\n"
                         "%%y =l reduceaddl4 %%c\nret %%y\n}\n");
    return (phial_function)f_of(lazy->code);
}

static void vectors_outlast_the_binding(void **state)
{
    (void)state;
    phial_heap *heap;
    struct lazy lazy = {.context = new_context(NULL, &heap)};
    phial_heap_declare(heap, "g", &(phial_binder){compile_wide_sum, &lazy});
    phial_code *caller =
        load_il(lazy.context, NULL,
                "export function l $f(l %%x) {\n@start\n%%a =l4 vector 1, 2, 3, %%x\n"
                "%%b =l4 vector 1, 10, 100, 1000\n%%y =l call $g(l4 %%a, l4 %%b)\nret %%y\n}\n");
    assert_int_equal(f_of(caller)(4), 4321);
    phial_code_free(caller);
    phial_code_free(lazy.code);
    phial_free(lazy.context);
}

/* Returns -1 for 0, and otherwise what $f does for 0: by a call, a tail call or its address. */
#define RECURSIVE                                                                                  \
    "data $table = { l $f }\n%s function l $f(l %%x) {\n@start\njnz %%x, @again, @end\n"           \
    "@again\n%s\n@end\nret -1\n}\n"

static void a_weak_function_gives_way_to_its_entry(void **state)
{
    (void)state;
    static const char *const calls[] = {"%y =l call $f(l 0)\nret %y", "tail $f(l 0)",
                                        "%p =l loadl $table\n%y =l call %p(l 0)\nret %y",
                                        "%p =l add $f, %x\n%p =l sub %p, 1\ntail %p(l 0)"};
    for (size_t i = 0; i < 2 * sizeof calls / sizeof *calls; i++) {
        phial_heap *heap;
        phial_context *context = new_context(&(phial_heap_options){.debugger = i % 2}, &heap);
        phial_code *earlier = load_il(context, twice, RECURSIVE, "weak", calls[i / 2]);
        phial_entry *entry = phial_heap_declare(heap, "f", NULL);
        phial_code *weak = load_il(context, twice, RECURSIVE, "weak", calls[i / 2]);
        phial_code *strong = load_il(context, twice, RECURSIVE, "export", calls[i / 2]);
        phial_entry_define(entry, (phial_function)f_of(weak));
        assert_int_equal(f_of(weak)(1), -1);
        phial_entry_define(entry, (phial_function)twice);
        assert_int_equal(f_of(weak)(1), 0);
        assert_int_equal(f_of(weak)(0), -1);
        assert_int_equal(f_of(strong)(1), -1);
        assert_int_equal(f_of(earlier)(1), -1);
        phial_code_free(earlier);
        phial_code_free(weak);
        phial_code_free(strong);
        phial_free(context);
    }
}

static phial_function define_meanwhile(void *user, phial_entry *entry)
{
    (void)user;
    phial_entry_define(entry, (phial_function)labs);
    return (phial_function)twice;
}

static void a_definition_overtakes_the_binder(void **state)
{
    (void)state;
    phial_heap *heap;
    phial_context *context = new_context(NULL, &heap);
    unary *function = (unary *)phial_entry_function(
        phial_heap_declare(heap, NULL, &(phial_binder){define_meanwhile, NULL}));
    assert_int_equal(function(-4), -8);
    assert_int_equal(function(-4), 4);
    phial_free(context);
    assert_int_equal(count_pools(), 0);
}

static void each_name_has_one_symbol(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static phial_entry *symbols[COUNT];
    phial_heap *heap;
    phial_context *context = new_context(NULL, &heap);
    for (int i = 0; i < 2 * COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "s%d", i % COUNT);
        phial_entry *symbol = phial_heap_declare(heap, name, NULL);
        assert_string_equal(phial_entry_name(symbol), name);
        if (i < COUNT) {
            symbols[i] = symbol;
            phial_entry_define(symbol, i % 2 ? (phial_function)twice : (phial_function)labs);
            continue;
        }
        assert_ptr_equal(symbol, symbols[i - COUNT]);
        assert_int_equal(((unary *)phial_entry_function(symbol))(-3), i % 2 ? -6 : 3);
        phial_entry_free(symbol);
    }
    phial_free(context);
}

static void *arrive(void *argument)
{
    struct lazy *lazy = argument;
    long x = ++lazy->arrivals;
    lazy->num_right += lazy->function(x) == x + 10;
    return NULL;
}

static void expect_one_binding(void *(*body)(void *))
{
    phial_heap *heap;
    struct lazy lazy = {.context = new_context(NULL, &heap), .addend = 10, .awaited = NUM_THREADS};
    lazy.function = (unary *)phial_entry_function(
        phial_heap_declare(heap, NULL, &(phial_binder){compile_adder, &lazy}));
    run_threads(body, &lazy);
    assert_int_equal(lazy.binds, 1);
    assert_int_equal(lazy.num_right, NUM_THREADS);
    phial_code_free(lazy.code);
    phial_free(lazy.context);
}

static void threads_that_arrive_together_bind_once(void **state)
{
    (void)state;
    expect_one_binding(arrive);
}

static void *arrive_cancelled(void *argument)
{
    pthread_cancel(pthread_self());
    return arrive(argument);
}

/* The binder sleeps and the others wait, and both are cancellation points. */
static void cancellation_waits_for_the_binding(void **state)
{
    (void)state;
    expect_one_binding(arrive_cancelled);
}

/* ---- All at once ---------------------------------------------------------------------------- */

/* In each round a thread loads a definition of $g, installs it, and calls whichever is then the
 * latest. It frees its old ones in a batch, once every thread has been seen outside a call. */
enum { BATCH = 64 };

struct churn {
    phial_heap *heap;
    phial_entry *g;
    unary *caller;
    long rounds; /* for each thread */
    atomic_int num_threads, num_wrong;
    atomic_ulong calls[NUM_THREADS]; /* odd during one */
};

static long rounds = 4000;

static void wait_for_calls(struct churn *churn)
{
    for (int i = 0; i < NUM_THREADS; i++)
        for (unsigned long seen = churn->calls[i]; seen % 2 && churn->calls[i] == seen;)
            sched_yield();
}

/* Each returns twice its argument, by way of a word of data that its code must agree with. */
static phial_code *load_definition(phial_context *context, long round)
{
    long key = round % 3 ? round % 100 : round << 33;
    return load_il(context, twice,
                   "export data $key = { l %ld, z %ld }\n"
                   "export function l $f(l %%x) {\n@start\n%s\n"
                   "%%k =l loadl $key\n%%d =l sub %%k, %ld\n%%r =l add %%y, %%d\nret %%r\n}\n",
                   key, round % 5 * 20, round % 2 ? "%y =l add %x, %x" : "%y =l call $twice(l %x)",
                   key);
}

static bool is_found(phial_heap *heap, const phial_code *code)
{
    phial_found found;
    return phial_heap_find(heap, phial_code_data(code, "f"), &found) && found.code == code;
}

static void *churn_rounds(void *argument)
{
    struct churn *churn = argument;
    atomic_ulong *calls = &churn->calls[churn->num_threads++ % NUM_THREADS];
    phial_context *context = phial_new(NULL);
    phial_use_heap(context, churn->heap);
    phial_code *old[BATCH];
    int num_old = 0;
    for (long round = 0; round < churn->rounds; round++) {
        phial_code *code = old[num_old++] = load_definition(context, round);
        phial_entry_define(churn->g, (phial_function)f_of(code));
        ++*calls;
        churn->num_wrong += churn->caller(round) != 2 * round + 1 || !is_found(churn->heap, code);
        ++*calls;
        if (num_old < BATCH && round + 1 < churn->rounds)
            continue;
        phial_entry_define(churn->g, NULL);
        wait_for_calls(churn);
        while (num_old)
            phial_code_free(old[--num_old]);
    }
    phial_free(context);
    return NULL;
}

static phial_function give_twice(void *user, phial_entry *entry)
{
    (void)user;
    (void)entry;
    return (phial_function)twice;
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void threads_load_call_redefine_and_free(void **state)
{
    enum { LONG_STAGES = 10, SLACK_KILOBYTES = 1024 };
    bool is_long = *state != NULL;
    int num_stages = is_long ? LONG_STAGES : 1;
    struct churn churn = {.rounds = rounds / num_stages / NUM_THREADS};
    phial_context *context = new_context(NULL, &churn.heap);
    churn.g = phial_heap_declare(churn.heap, "g", &(phial_binder){give_twice, NULL});
    phial_code *caller = load_il(context, NULL, CALLER);
    churn.caller = f_of(caller);
    long first_peak = 0;
    for (int stage = 1; stage <= num_stages; stage++) {
        run_threads(churn_rounds, &churn);
        assert_int_equal(churn.num_wrong, 0);
        assert_in_range(count_pools(), 1, 3);
        if (!is_long)
            break;
        printf("%ld rounds: at most %ld kB\n", stage * churn.rounds * NUM_THREADS,
               peak_kilobytes());
        first_peak = first_peak ? first_peak : peak_kilobytes();
        assert_true(peak_kilobytes() <= first_peak + SLACK_KILOBYTES);
    }
    phial_code_free(caller);
    phial_free(context);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_symbol_is_compiled_at_its_first_call_and_redefined),
        cmocka_unit_test(vectors_outlast_the_binding),
        cmocka_unit_test(a_weak_function_gives_way_to_its_entry),
        cmocka_unit_test(a_definition_overtakes_the_binder),
        cmocka_unit_test(each_name_has_one_symbol),
        cmocka_unit_test(threads_that_arrive_together_bind_once),
        cmocka_unit_test(cancellation_waits_for_the_binding),
        cmocka_unit_test_prestate(threads_load_call_redefine_and_free, argv[1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
