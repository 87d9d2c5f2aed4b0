/* The back end's public interface. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <phial/phial.h>

static const char program[] = "export data $total = { w 1 }\n"
                              "section \".init_array\" data $starts = { l $start }\n"
                              "section \".fini_array\" data $stops = { l $stop }\n"
                              "function $start() {\n@s\n storew 100, $total\n ret\n}\n"
                              "function $stop() {\n@s\n call $note(w -1)\n ret\n}\n"
                              "function w $square(w %x) {\n@s\n %y =w mul %x, %x\n ret %y\n}\n"
                              "function $unused() {\n@s\n call $missing()\n ret\n}\n"
                              "export function w $sum(w %n) {\n"
                              "@s\n %t =w loadw $total\n"
                              "@l\n %q =w call $square(w %n)\n %t =w add %t, %q\n"
                              " %n =w sub %n, 1\n jnz %n, @l, @e\n"
                              "@e\n storew %t, $total\n call $note(w %t)\n ret %t\n}\n";

static phial_source source_of(const char *text)
{
    return (phial_source){"test.ssa", text, strlen(text)};
}

struct output {
    char *bytes;
    size_t size, limit; /* a limit of 0 is none */
};

static bool collect(void *user, const void *bytes, size_t size)
{
    struct output *out = user;
    char *grown = out->limit && out->size + size > out->limit
                      ? NULL
                      : realloc(out->bytes, out->size + size + 1);
    if (!grown)
        return false;
    out->bytes = grown;
    memcpy(grown + out->size, bytes, size);
    out->size += size;
    grown[out->size] = '\0';
    return true;
}

static phial_status compile(phial_context *context, const char *text, const phial_options *options,
                            phial_format format, struct output *out)
{
    phial_source source = source_of(text);
    out->size = 0;
    return phial_compile(context, &source, 1, options, format, &(phial_writer){collect, out});
}

static _Thread_local int noted;

static void note(int value)
{
    noted = value;
}

static void *resolve(void *user, const char *name)
{
    union {
        void (*function)(int);
        void *address;
    } found = {note};
    (void)user;
    return strcmp(name, "note") == 0 ? found.address : NULL;
}

static phial_status load(phial_context *context, const phial_options *options, phial_code **code)
{
    phial_source source = source_of(program);
    return phial_load(context, &source, 1, options, &(phial_resolver){resolve, NULL}, code);
}

static int call_sum(const phial_code *code, int n)
{
    return ((int (*)(int))phial_code_function(code, "sum"))(n);
}

/* Many functions that call each other, among data; function `broken` has an error. */
static char *many_functions(int count, int broken)
{
    char *text = malloc(400 * (size_t)count), *at = text;
    assert_non_null(text);
    for (int i = 0; i < count; i++)
        at += sprintf(at,
                      "data $d%d = { w %d }\n%s function w $f%d(w %%n) {\n@s\n %%a =w loadw $d%d\n"
                      "@l\n %%a =w %s %%a, %d\n %%n =w call $f%d(w %%a)\n jnz %%n, @l, @e\n"
                      "@e\n %%r =w call $f%d(w %%n)\n ret %%r\n}\n",
                      i, i, i % 5 ? "" : "export", i, i, i >= broken ? "mod" : "mul", i + 3, i / 2,
                      i * 7 % count);
    return text;
}

static void loaded_code_outlives_its_context(void **state)
{
    (void)state;
    phial_context *context = phial_new(NULL);
    phial_code *code;
    assert_int_equal(load(context, NULL, &code), PHIAL_OK);
    assert_string_equal(phial_error(context), "");
    struct output map = {0};
    assert_int_equal(phial_write_perf_map(context, code, &(phial_writer){collect, &map}), PHIAL_OK);
    assert_non_null(strstr(map.bytes, " sum\n"));
    phial_free(context);

    assert_int_equal(call_sum(code, 3), 114);
    assert_int_equal(noted, 114);
    assert_int_equal(*(int *)phial_code_data(code, "total"), 114);
    assert_true(phial_code_function(code, "square") == NULL);
    phial_code_stop(code);
    assert_int_equal(noted, -1);
    assert_int_equal(call_sum(code, 1), 115);
    phial_code_free(code);
    assert_int_equal(noted, 115);
    free(map.bytes);
}

static void a_missing_symbol_is_named(void **state)
{
    (void)state;
    phial_context *context = phial_new(NULL);
    phial_source source = source_of(program);
    phial_code *code;
    assert_int_equal(phial_load(context, &source, 1, NULL, NULL, &code), PHIAL_ERR_INPUT);
    assert_null(code);
    assert_non_null(strstr(phial_error(context), "note"));
    phial_free(context);
}

static void what_is_not_needed_is_dropped_but_checked(void **state)
{
    (void)state;
    phial_context *context = phial_new(NULL);
    struct output out = {0};
    for (int level = 0; level < 2; level++) {
        phial_options options = {.unoptimised = !level};
        assert_int_equal(compile(context, program, &options, PHIAL_ASSEMBLY, &out), PHIAL_OK);
        assert_non_null(strstr(out.bytes, "sum:"));
        assert_null(strstr(out.bytes, "missing"));
        assert_int_equal(
            compile(context, "function $f() {\n@s\n\tjmp @t\n}", &options, PHIAL_OBJECT, &out),
            PHIAL_ERR_INPUT);
        assert_string_equal(phial_error(context),
                            "test.ssa:3:6: error: @t is not a block of this function\n"
                            "\tjmp @t\n\t    ^\n");
    }
    free(out.bytes);
    phial_free(context);
}

static void bad_requests_are_refused(void **state)
{
    static const struct {
        phial_options options;
        const char *text, *cause;
    } cases[] = {
        {{.target = "arm64_win"}, "", "'arm64_win' is not supported"},
        {{.max_regs = 3}, "", "at least 4"},
        {{.threads = 1000}, "", "at most 256"},
        {{.dump = "parse"}, "", "needs a writer"},
        {{.dump = "parse,pares", .dump_writer.write = collect}, "", "'pares'"},
        {{0}, "\xff\xfe#", "test.ssa: error: the input is UTF-16"},
        {{0}, "function $f() {\n@s\nbad\n}\nworse", "test.ssa:3:1: error: 'bad'"},
    };
    (void)state;
    phial_context *context = phial_new(NULL);
    struct output out = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(compile(context, cases[i].text, &cases[i].options, PHIAL_ASSEMBLY, &out),
                         PHIAL_ERR_INPUT);
        if (!strstr(phial_error(context), cases[i].cause))
            fail_msg("%s", phial_error(context));
    }
    assert_int_equal(
        phial_compile(context, NULL, 0, NULL, PHIAL_OBJECT, &(phial_writer){collect, &out}),
        PHIAL_OK);
    assert_memory_equal(out.bytes, "\177ELF", 4);
    free(out.bytes);
    phial_free(context);
}

static void statistics_list_what_was_compiled(void **state)
{
    (void)state;
    phial_context *context = phial_new(NULL);
    struct output out = {0};
    phial_options options = {.stats = true, .allocator = PHIAL_RA_USE_STACK};
    assert_int_equal(compile(context, program, &options, PHIAL_OBJECT, &out), PHIAL_OK);
    const phial_stats *stats = phial_last_stats(context);
    const phial_function_stats *last = &stats->functions[stats->num_functions - 1];
    assert_string_equal(last->name, "sum");
    assert_int_equal(last->allocation.allocator, PHIAL_RA_USE_STACK);
    assert_true(last->frame_size > 0 && last->allocation.cost > 0);
    assert_string_equal(stats->steps[0].name, "read");
    assert_int_equal(compile(context, program, NULL, PHIAL_OBJECT, &out), PHIAL_OK);
    assert_null(phial_last_stats(context));
    free(out.bytes);
    phial_free(context);
}

static void threads_change_nothing(void **state)
{
    (void)state;
    char *good = many_functions(300, 300), *bad = many_functions(300, 123);
    phial_context *context = phial_new(NULL);
    struct output alone = {0}, together = {0};
    for (unsigned mode = 0; mode < 4; mode++) {
        phial_format format = (phial_format)(mode % 2);
        phial_options options = {.unoptimised = mode / 2};
        assert_int_equal(compile(context, good, &options, format, &alone), PHIAL_OK);
        for (options.threads = 2; options.threads <= 8; options.threads += 3) {
            assert_int_equal(compile(context, bad, &options, format, &together), PHIAL_ERR_INPUT);
            assert_non_null(strstr(phial_error(context), "test.ssa:1482:8: error: 'mod'"));
            together.limit = alone.size / 2;
            assert_int_equal(compile(context, good, &options, format, &together), PHIAL_ERR_OUTPUT);
            together.limit = 0;
            assert_int_equal(compile(context, good, &options, format, &together), PHIAL_OK);
            assert_int_equal(together.size, alone.size);
            assert_memory_equal(together.bytes, alone.bytes, alone.size);
        }
    }
    free(good);
    free(bad);
    free(alone.bytes);
    free(together.bytes);
    phial_free(context);
}

static void *load_and_run(void *argument)
{
    int *right = argument;
    phial_context *context = phial_new(NULL);
    for (int i = 0; i < 50; i++) {
        phial_code *code;
        *right += load(context, NULL, &code) == PHIAL_OK && call_sum(code, 2) == 105;
        phial_code_free(code);
    }
    phial_free(context);
    return NULL;
}

static void contexts_are_independent(void **state)
{
    (void)state;
    pthread_t threads[4];
    int right[4] = {0};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_and_run, &right[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(right[i], 50);
    }
}

/* ---- Memory --------------------------------------------------------------------------------- */

struct heap {
    atomic_size_t calls, bytes;
    size_t failing_call; /* counted from 1 */
};

static void *heap_allocate(void *user, size_t size)
{
    struct heap *heap = user;
    if (++heap->calls == heap->failing_call)
        return NULL;
    heap->bytes += size;
    return malloc(size);
}

static void heap_release(void *user, void *pointer, size_t size)
{
    struct heap *heap = user;
    heap->bytes -= size;
    free(pointer);
}

/* Modes 0 and 1 are the formats, and 2 loads the code and runs it. */
static phial_status exercise(phial_context *context, const phial_options *options, int mode)
{
    if (mode < 2) {
        struct output out = {0};
        phial_status status = compile(context, program, options, (phial_format)mode, &out);
        free(out.bytes);
        return status;
    }
    phial_code *code;
    phial_status status = load(context, options, &code);
    if (status == PHIAL_OK)
        assert_int_equal(call_sum(code, 2), 105);
    phial_code_free(code);
    return status;
}

static void a_warm_context_allocates_nothing(void **state)
{
    (void)state;
    for (int mode = 0; mode < 3; mode++) {
        struct heap heap = {0};
        phial_context *context = phial_new(&(phial_memory){heap_allocate, heap_release, &heap});
        assert_int_equal(exercise(context, NULL, mode), PHIAL_OK);
        heap.calls = 0;
        assert_int_equal(exercise(context, NULL, mode), PHIAL_OK);
        assert_int_equal(heap.calls, 0);
        phial_free(context);
        assert_int_equal(heap.bytes, 0);
    }
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    for (int mode = 0; mode < 6; mode++) {
        phial_options options = {.threads = 1 + mode / 3, .check = true, .stats = true};
        for (size_t failing = 1, calls = 1; failing <= calls + 1; failing++) {
            struct heap heap = {.failing_call = failing};
            phial_context *context = phial_new(&(phial_memory){heap_allocate, heap_release, &heap});
            phial_status status =
                context ? exercise(context, &options, mode % 3) : PHIAL_ERR_MEMORY;
            calls = heap.calls;
            assert_int_equal(status, calls >= failing ? PHIAL_ERR_MEMORY : PHIAL_OK);
            if (context && status != PHIAL_OK) {
                assert_non_null(strstr(phial_error(context), "out of memory"));
                assert_int_equal(exercise(context, &options, mode % 3), PHIAL_OK);
            }
            phial_free(context);
            assert_int_equal(heap.bytes, 0);
        }
    }
}

static void a_client_of_a_later_library_is_refused(void **state)
{
    (void)state;
    phial_context *context = phial_new(NULL);
    phial_code *code;
    assert_int_equal(phial_load_v(PHIAL_API_VERSION + 1, context, NULL, 0, NULL, NULL, &code),
                     PHIAL_ERR_INPUT);
    assert_null(code);
    assert_non_null(strstr(phial_error(context), phial_version()));
    assert_int_equal(phial_load_v(1, context, NULL, 0, NULL, NULL, &code), PHIAL_OK);
    phial_code_free(code);
    phial_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loaded_code_outlives_its_context),
        cmocka_unit_test(a_missing_symbol_is_named),
        cmocka_unit_test(what_is_not_needed_is_dropped_but_checked),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(a_client_of_a_later_library_is_refused),
        cmocka_unit_test(statistics_list_what_was_compiled),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(contexts_are_independent),
        cmocka_unit_test(a_warm_context_allocates_nothing),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
