/* A C program unwinds through loaded code, with the unwinder that glibc opens for itself. */
#include <execinfo.h>

#include "obj/loading.h"

enum { MAX_FRAMES = 64, CHAIN = 3 };

static phial_heap *heap;

/* Returns how many frames are loaded functions, if one beyond them is found too. */
static long count_loaded_frames(long unused)
{
    (void)unused;
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES), loaded = 0;
    phial_found found;
    for (int i = 0; i < count; i++)
        loaded += phial_heap_find(heap, (char *)frames[i] - 1, &found);
    return phial_heap_find(heap, (char *)frames[count - 1] - 1, &found) ? -100 : loaded;
}

/* $f calls $inner, which calls $g. The size of their frames and the alignment are left to printf.
 */
#define TWO_FRAMES                                                                                 \
    "export data $d = align %d { l 0 }\n"                                                          \
    "export data $next = { l $inner }\n"                                                           \
    "function l $inner(l %%x) {\n@start\n%%s =l alloc8 %d\n%%y =l call $g(l %%s)\n"                \
    "storel %%x, $d\nret %%y\n}\n"                                                                 \
    "export function l $f(l %%x) {\n@start\n%%p =l loadl $next\n%%y =l call %%p(l %%x)\n"          \
    "storel %%x, $d\nret %%y\n}\n"

static void backtraces_pass_through_reused_slots(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, &heap);
    for (int round = 0; round < 400; round++) {
        phial_code *chain[CHAIN];
        unary *callee = count_loaded_frames;
        for (int i = 0; i < CHAIN; i++) {
            int align = (round + i) % 50 ? 8 : 4096; /* too much for a pool */
            chain[i] = load_il(context, callee, TWO_FRAMES, align, 8 + (round + i) % 7 * 40);
            callee = f_of(chain[i]);
        }
        assert_int_equal(callee(0), 2 * CHAIN);
        for (int i = 0; i < CHAIN; i++)
            phial_code_free(chain[i]);
    }
    phial_free(context);
}

static phial_function bind_after_backtrace(void *frames, phial_entry *entry)
{
    (void)entry;
    *(long *)frames = count_loaded_frames(0);
    return (phial_function)labs;
}

static void a_binder_sees_its_callers(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, &heap);
    long frames = 0;
    phial_heap_declare(heap, "g", &(phial_binder){bind_after_backtrace, &frames});
    phial_code *code = load_il(context, NULL, CALLER);
    assert_int_equal(f_of(code)(-2), 3);
    assert_int_equal(frames, 1);
    phial_code_free(code);
    phial_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backtraces_pass_through_reused_slots),
        cmocka_unit_test(a_binder_sees_its_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
