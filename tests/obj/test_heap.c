/* Heaps: packing, reuse, lookup by address, the client's pages, fork(), and resolvers that compile.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create() */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "obj/loading.h"

enum { MANY = 2500 }; /* more than two batches of freed slots, and than the first pool */

static phial_code *codes[MANY];

static void load_many(phial_context *context, long base)
{
    for (long i = 0; i < MANY; i++)
        codes[i] = load_il(context, NULL, ADDER, base + i);
}

static bool are_many_right(long base)
{
    for (long i = 0; i < MANY; i++)
        if (f_of(codes[i])(1) != base + i + 1)
            return false;
    return true;
}

static void free_many(void)
{
    for (long i = 0; i < MANY; i++)
        phial_code_free(codes[i]);
}

static void plain_loads_pack_and_outlive_their_context(void **state)
{
    (void)state;
    if (!phial_host_target())
        skip();
    int both = count_mappings(" rwx", "");
    phial_context *context = phial_new(NULL);
    load_many(context, 1000);
    phial_free(context);
    assert_true(are_many_right(1000));
    int adjacent = 0;
    for (long i = 1; i < MANY; i++)
        adjacent += (uintptr_t)f_of(codes[i]) - (uintptr_t)f_of(codes[i - 1]) <= 32;
    assert_true(adjacent > MANY - 5);
    assert_in_range(count_pools(), 1, 3);
    assert_int_equal(count_mappings(" rwx", ""), both);
    free_many();
    assert_int_equal(count_pools(), 0);
}

static void room_is_reused_with_fresh_data(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, NULL);
    phial_code *kept = load_il(context, NULL, ADDER, 7L);
    for (long i = 0; i < MANY; i++) {
        phial_code *code = load_il(context, NULL,
                                   "data $n = { l %ld }\ndata $z = { z 100 }\n"
                                   "export function l $f(l %%x) {\n@start\n"
                                   "%%a =l loadl $n\n%%b =l loadl $z\nstorel %%x, $z\n"
                                   "%%c =l add %%a, %%b\nret %%c\n}\n",
                                   i);
        assert_int_equal(f_of(code)(5), i);
        assert_int_equal(f_of(code)(5), i + 5);
        phial_code_free(code);
    }
    assert_int_equal(count_pools(), 1);
    assert_int_equal(f_of(kept)(1), 8);
    phial_code_free(kept);
    phial_free(context);
}

static long negate(long x)
{
    return -x;
}

static void a_near_callee_takes_no_stub(void **state)
{
    (void)state;
    phial_heap *heap;
    phial_context *context = new_context(NULL, &heap);
    phial_code *callee = load_il(context, NULL, ADDER, 10L);
    phial_code *near = load_il(context, f_of(callee), CALLER);
    phial_code *far = load_il(context, negate, CALLER);
    phial_found found;
    assert_true(phial_heap_find(heap, phial_code_data(near, "f"), &found));
    assert_ptr_equal((const char *)found.start + (found.size + 15) / 16 * 16,
                     phial_code_data(far, "f"));
    assert_int_equal(f_of(near)(1), 12);
    assert_int_equal(f_of(far)(5), -4);
    phial_code_free(far);
    phial_code_free(near);
    phial_code_free(callee);
    phial_free(context);
}

/* It has each kind of section, and an alignment that is left to printf. */
#define WHOLE_MODULE                                                                               \
    "export data $d = align %d { l 1 }\n"                                                          \
    "export section \".rodata\" data $c = align 32 { l $d }\n"                                     \
    "thread data $t = { l 20 }\n"                                                                  \
    "section \".init_array\" data $i = { l $init }\n"                                              \
    "function $init() {\n@start\nstorel 300, $d\nret\n}\n"                                         \
    "export function l $f(l %%x) {\n@start\n"                                                      \
    "%%p =l loadl $c\n%%a =l loadl %%p\n%%b =l loadl thread $t\n%%n =l call $g(l %%x)\n"           \
    "%%r =d sltof %%n\n%%s =d mul %%r, d_2.5\n%%m =l dtosi %%s\n"                                  \
    "%%y =l add %%a, %%b\n%%z =l add %%y, %%m\nret %%z\n}\n"

static void try_whole_modules(phial_context *context)
{
    for (int align = 8; align <= 16384; align *= 2) {
        phial_code *code = load_il(context, negate, WHOLE_MODULE, align);
        assert_int_equal(f_of(code)(2), 315);
        assert_int_equal((uintptr_t)phial_code_data(code, "d") % align, 0);
        assert_int_equal((uintptr_t)phial_code_data(code, "c") % 32, 0);
        assert_null(phial_code_data(code, "init"));
        phial_code_free(code);
    }
}

static void a_pool_holds_whole_modules(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, NULL);
    try_whole_modules(context);
    const char *il = "export data $narrow = { w $far }\n";
    phial_code *code;
    assert_int_equal(phial_load(context, &(phial_source){"test", il, strlen(il)}, 1, NULL,
                                &(phial_resolver){resolve_to_user, &code}, &code),
                     PHIAL_ERR_INPUT);
    phial_free(context);
    assert_int_equal(count_pools(), 0);
}

static void addresses_lead_to_functions(void **state)
{
    (void)state;
    phial_heap *heap;
    phial_context *context = new_context(NULL, &heap);
    /* The second is too aligned for a pool. */
    for (int align = 8; align <= 4096; align *= 512) {
        phial_code *code = load_il(context, negate, WHOLE_MODULE, align);
        assert_ptr_equal(phial_code_heap(code), heap);
        const char *start = phial_code_data(code, "f");
        phial_found found, other;
        assert_true(phial_heap_find(heap, start + 1, &found));
        assert_ptr_equal(found.code, code);
        assert_ptr_equal(found.start, start);
        assert_string_equal(found.name, "f");
        assert_true(phial_heap_find(heap, start + found.size - 1, &other) && other.start == start);
        assert_false(phial_heap_find(heap, start + found.size, &other) && other.start == start);
        assert_false(phial_heap_find(heap, phial_code_data(code, "c"), &other));
        assert_false(phial_heap_find(heap, phial_code_data(code, "d"), &other));
        assert_false(phial_heap_find(heap, NULL, &other));
        phial_code_free(code);
        assert_false(phial_heap_find(heap, start, &other));
    }
    phial_free(context);
}

/* ---- The client's pages --------------------------------------------------------------------- */

struct budget {
    size_t used, limit;
};

static bool map_dirty(void *user, phial_pages *pages)
{
    struct budget *budget = user;
    size_t size = pages->code_size + pages->data_size;
    if (budget->used + size > budget->limit)
        return false;
    budget->used += size;
    int object = memfd_create("client", 0);
    assert_int_equal(ftruncate(object, (off_t)size), 0);
    pages->start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, object, 0);
    pages->writable = mmap(NULL, pages->code_size, PROT_READ | PROT_WRITE, MAP_SHARED, object, 0);
    close(object);
    memset(pages->start, 0xa5, size);
    return mprotect(pages->start, pages->code_size, PROT_READ | PROT_EXEC) == 0;
}

static void unmap_dirty(void *user, const phial_pages *pages)
{
    struct budget *budget = user;
    budget->used -= pages->code_size + pages->data_size;
    munmap(pages->start, pages->code_size + pages->data_size);
    munmap(pages->writable, pages->code_size);
}

static void the_client_may_supply_the_pages(void **state)
{
    (void)state;
    struct budget budget = {.limit = 1 << 20};
    phial_context *context =
        new_context(&(phial_heap_options){.pages = {map_dirty, unmap_dirty, &budget}}, NULL);
    try_whole_modules(context);
    assert_int_equal(count_pools(), 0);

    /* When they run out, a load fails; and succeeds again once one is freed. */
    const char *il = "export function l $f(l %x) {\n@start\nret %x\n}\n";
    phial_source source = {"test", il, strlen(il)};
    size_t count = 0;
    while (count < MANY && phial_load(context, &source, 1, NULL, NULL, &codes[count]) == PHIAL_OK)
        count++;
    assert_in_range(count, 500, MANY - 1);
    assert_non_null(strstr(phial_error(context), "out of memory"));
    phial_code_free(codes[0]);
    assert_int_equal(phial_load(context, &source, 1, NULL, NULL, &codes[0]), PHIAL_OK);
    phial_free(context);
    while (count--) {
        assert_int_equal(f_of(codes[count])(9), 9);
        phial_code_free(codes[count]);
    }
    assert_int_equal(budget.used, 0);
    assert_null(phial_heap_new(&(phial_heap_options){.pages = {.map = map_dirty}}));
}

/* ---- fork() --------------------------------------------------------------------------------- */

/* One at a time, so that the new code takes the slots of the old. */
static void replace_many(phial_context *context, long base)
{
    for (long i = 0; i < MANY; i++) {
        phial_code_free(codes[i]);
        codes[i] = load_il(context, NULL, ADDER, base + i);
    }
}

static void expect_success(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_child_and_its_parent_keep_their_code(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, NULL);
    load_many(context, 10000);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        char byte;
        bool is_right = read(ends[0], &byte, 1) == 1 && are_many_right(10000);
        replace_many(context, 30000);
        _exit(!is_right || !are_many_right(30000));
    }
    replace_many(context, 20000);
    assert_int_equal(write(ends[1], "", 1), 1);
    expect_success(child);
    assert_true(are_many_right(20000));

    /* Both now take the same new slot, the parent first. */
    child = fork();
    if (child == 0) {
        char byte;
        _exit(read(ends[0], &byte, 1) != 1 ||
              f_of(load_il(context, NULL, ADDER, 40000L))(0) != 40000);
    }
    phial_code *last = load_il(context, NULL, ADDER, 50000L);
    assert_int_equal(write(ends[1], "", 1), 1);
    expect_success(child);
    assert_int_equal(f_of(last)(0), 50000);
    phial_code_free(last);
    close(ends[0]);
    close(ends[1]);
    free_many();
    phial_free(context);
}

/* ---- Resolvers that compile ----------------------------------------------------------------- */

enum { DEPTH = 20 };

/* $fN calls $fN+1, up to the depth. On the way, a load fails. */
static void *compile_callee(void *user, const char *name)
{
    phial_context *context = user;
    long n = strtol(name + 1, NULL, 10);
    phial_code *failed;
    assert_int_equal(phial_load(context, &(phial_source){"bad", "?", 1}, 1, NULL, NULL, &failed),
                     PHIAL_ERR_INPUT);
    assert_non_null(strstr(phial_error(context), "bad:1:1"));
    if (n == DEPTH)
        return address_of((phial_function)negate);
    char il[256];
    int size = snprintf(il, sizeof il,
                        "export function l $f%ld(l %%x) {\n@start\n%%y =l call $f%ld(l %%x)\n"
                        "%%z =l add %%y, 1\nret %%z\n}\n",
                        n, n + 1);
    assert_int_equal(phial_load(context, &(phial_source){name, il, (size_t)size}, 1, NULL,
                                &(phial_resolver){compile_callee, context}, &codes[n]),
                     PHIAL_OK);
    assert_string_equal(phial_error(context), "");
    return phial_code_data(codes[n], name);
}

static void a_resolver_may_compile_with_the_same_context(void **state)
{
    (void)state;
    if (!phial_host_target())
        skip();
    phial_context *context = phial_new(NULL);
    /* The second file's $f20 is private, so the resolver is asked while the files are still read.
     */
    const char *first = "export function l $f(l %x) {\n@start\n%y =l call $f20(l %x)\n"
                        "%z =l call $f0(l %y)\nret %z\n}\n";
    const char *second = "function l $f20(l %x) {\n@start\nret 0\n}\n";
    phial_source sources[] = {{"first", first, strlen(first)}, {"second", second, strlen(second)}};
    phial_code *code;
    assert_int_equal(
        phial_load(context, sources, 2, NULL, &(phial_resolver){compile_callee, context}, &code),
        PHIAL_OK);
    assert_string_equal(phial_error(context), "");
    phial_free(context);
    assert_int_equal(f_of(code)(100), 100 + DEPTH);
    phial_code_free(code);
    for (int i = 0; i < DEPTH; i++)
        phial_code_free(codes[i]);
}

static void the_resolver_is_asked_for_libcs_names(void **state)
{
    (void)state;
    phial_context *context = new_context(NULL, NULL);
    phial_code *code =
        load_il(context, negate,
                "export function l $f(l %%x) {\n@s\n%%y =l call $labs(l %%x)\nret %%y\n}\n");
    assert_int_equal(f_of(code)(5), -5);
    phial_code_free(code);
    phial_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_loads_pack_and_outlive_their_context),
        cmocka_unit_test(room_is_reused_with_fresh_data),
        cmocka_unit_test(a_near_callee_takes_no_stub),
        cmocka_unit_test(a_pool_holds_whole_modules),
        cmocka_unit_test(addresses_lead_to_functions),
        cmocka_unit_test(the_client_may_supply_the_pages),
        cmocka_unit_test(a_child_and_its_parent_keep_their_code),
        cmocka_unit_test(a_resolver_may_compile_with_the_same_context),
        cmocka_unit_test(the_resolver_is_asked_for_libcs_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
