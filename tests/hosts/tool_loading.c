/* Code in memory, on any host: it needs no test framework, and no `long`. It exits with 0 if all is
 * right. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <phial/jit.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

/* $f returns its argument plus a number, which is left to printf. */
#define ADDER "export function l $f(l %%x) {\n@start\n%%y =l add %%x, %d\nret %%y\n}\n"

enum { MANY = 2500, NUM_THREADS = 4 }; /* more than the first pool holds */

typedef int64_t unary(int64_t);

static phial_context *context;
static phial_heap *heap;
static phial_code *codes[MANY];

static _Noreturn void fail(int line, const char *what)
{
    fprintf(stderr, "line %d: %s\n", line, what);
    exit(1);
}

static void *give_callee(void *callee, const char *name)
{
    (void)name;
    return callee;
}

/* Every undefined name means `callee`. */
static phial_code *load(phial_context *own, unary *callee, const char *format, ...)
{
    char il[2048];
    va_list args;
    va_start(args, format);
    phial_source source = {"test", il, (size_t)vsnprintf(il, sizeof il, format, args)};
    va_end(args);
    phial_resolver resolver = {give_callee, NULL};
    memcpy((void *)&resolver.user, (const void *)&callee, sizeof callee);
    phial_code *code;
    if (phial_load(own, &source, 1, NULL, &resolver, &code) != PHIAL_OK)
        fail(__LINE__, phial_error(own));
    return code;
}

static unary *f_of(const phial_code *code)
{
    return (unary *)phial_code_function(code, "f");
}

static int64_t negate(int64_t x)
{
    return -x;
}

static void run_threads(int count, void *(*body)(void *), void *argument)
{
    pthread_t threads[NUM_THREADS];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, argument) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* ---- The heap ------------------------------------------------------------------------------- */

/* One at a time, so that new code takes the slots of the old. */
static void replace_many(int base)
{
    for (int i = 0; i < MANY; i++) {
        phial_code_free(codes[i]);
        codes[i] = load(context, NULL, ADDER, base + i);
    }
}

static void check_many(int base)
{
    for (int i = 0; i < MANY; i++)
        CHECK(f_of(codes[i])(1) == base + i + 1);
}

#ifdef _WIN32
static void check_system(void)
{
    MEMORY_BASIC_INFORMATION page;
    CHECK(VirtualQuery(phial_code_data(codes[0], "f"), &page, sizeof page));
    CHECK(page.Protect == PAGE_EXECUTE_READ);
    CHECK(VirtualQuery(codes[0], &page, sizeof page) && page.Protect == PAGE_READWRITE);
}
#else
static void check_system(void)
{
    int ends[2], status;
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        char byte;
        CHECK(read(ends[0], &byte, 1) == 1);
        check_many(20000);
        replace_many(40000);
        check_many(40000);
        _exit(0);
    }
    replace_many(30000);
    CHECK(write(ends[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    check_many(30000);
}
#endif

static void functions_pack_and_their_room_is_reused(void)
{
    replace_many(10000);
    check_many(10000);
    int adjacent = 0;
    for (int i = 1; i < MANY; i++)
        adjacent += (uintptr_t)f_of(codes[i]) - (uintptr_t)f_of(codes[i - 1]) <= 32;
    CHECK(adjacent > MANY - 5);
    replace_many(20000);
    check_many(20000);
    check_system();
    for (int i = 0; i < MANY; i++)
        phial_code_free(codes[i]);
}

static void *use_thread_data(void *code)
{
    CHECK(f_of(code)(2) == 315);
    CHECK(f_of(code)(2) == 316);
    return NULL;
}

/* Above 64, the alignment is too much for a pool. Later threads take the place of earlier ones. */
static void a_module_has_every_kind_of_data(void)
{
    for (int align = 8; align <= 4096; align *= 8) {
        phial_code *code = load(context, negate,
                                "export data $d = align %d { l 1 }\n"
                                "section \".rodata\" data $c = { l $d }\n"
                                "thread data $t = { l 20 }\n"
                                "section \".init_array\" data $i = { l $init }\n"
                                "function $init() {\n@start\nstorel 300, $d\nret\n}\n"
                                "export function l $f(l %%x) {\n@start\n"
                                "%%p =l loadl $c\n%%a =l loadl %%p\n%%b =l loadl thread $t\n"
                                "%%u =l add %%b, 1\nstorel %%u, thread $t\n%%n =l call $g(l %%x)\n"
                                "%%r =d sltof %%n\n%%s =d mul %%r, d_2.5\n%%m =l dtosi %%s\n"
                                "%%y =l add %%a, %%b\n%%z =l add %%y, %%m\nret %%z\n}\n",
                                align);
        CHECK((uintptr_t)phial_code_data(code, "d") % align == 0);
        use_thread_data(code);
        for (int round = 0; round < 5; round++)
            run_threads(NUM_THREADS, use_thread_data, code);
        CHECK(f_of(code)(2) == 317);
        phial_code_free(code);
    }
}

/* Where the system has none of these locales, this tries the "C" locale. */
static void numbers_ignore_the_locale(void)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        setlocale(LC_ALL, "German");
    phial_code *code =
        load(context, NULL, "export data $d = { d d_0x1.8p1, d d_0.100000000000000000000000001 }");
    const double *numbers = phial_code_data(code, "d");
    CHECK(numbers[0] == 3 && numbers[1] == 0.1);
    phial_code_free(code);
    setlocale(LC_ALL, "C");
}

/* ---- Entries -------------------------------------------------------------------------------- */

typedef double mixed(int64_t, double, int64_t, float, int64_t, double, int64_t, double);

static atomic_int num_binds;

static phial_function bind_mixed(void *code, phial_entry *entry)
{
    (void)entry;
    num_binds++;
    *(phial_code **)code =
        load(context, NULL,
             "export function d $f(l %%a, d %%b, l %%c, s %%d, l %%e, d %%f, l %%g, d %%h) {\n"
             "@start\n%%i =l sub %%a, %%c\n%%i =l mul %%i, %%e\n%%i =l add %%i, %%g\n"
             "%%x =d sltof %%i\n%%y =d exts %%d\n%%y =d sub %%y, %%b\n%%y =d mul %%y, %%f\n"
             "%%y =d add %%y, %%h\n%%x =d add %%x, %%y\nret %%x\n}\n");
    errno = EDOM;
#ifdef _WIN32
    SetLastError(ERROR_BAD_LENGTH);
#endif
    return phial_code_function(*(phial_code **)code, "f");
}

static void *call_mixed(void *entry)
{
    errno = 0;
#ifdef _WIN32
    SetLastError(0);
#endif
    double result = ((mixed *)phial_entry_function(entry))(9, 0.5, 2, 4.5f, 100, 10, 3, 0.25);
#ifdef _WIN32
    CHECK(GetLastError() == 0);
#endif
    CHECK(errno == 0 && result == 743.25);
    return NULL;
}

static void an_entry_binds_once_and_keeps_the_arguments(void)
{
    phial_code *code;
    phial_entry *entry = phial_heap_declare(heap, NULL, &(phial_binder){bind_mixed, (void *)&code});
    CHECK(entry);
    run_threads(NUM_THREADS, call_mixed, entry);
    CHECK(num_binds == 1);
    phial_entry_define(entry, (phial_function)negate);
    CHECK(((unary *)phial_entry_function(entry))(4) == -4);
    phial_entry_free(entry);
    phial_code_free(code);
}

/* ---- Unwinding ------------------------------------------------------------------------------ */

/* $f calls $inner, which calls $g. The alignment and the size of a frame are left to printf. */
#define TWO_FRAMES                                                                                 \
    "export data $d = align %d { l 0 }\n"                                                          \
    "export data $next = { l $inner }\n"                                                           \
    "function l $inner(l %%x) {\n@start\n%%s =l alloc8 %d\n%%y =l call $g(l %%s)\n"                \
    "storel %%x, $d\nret %%y\n}\n"                                                                 \
    "export function l $f(l %%x) {\n@start\n%%p =l loadl $next\n%%y =l call %%p(l %%x)\n"          \
    "storel %%x, $d\nret %%y\n}\n"

struct walk {
    int num_loaded;
    bool is_beyond; /* the last frame is not a loaded one */
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    struct walk *walk = argument;
    phial_found found;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    walk->is_beyond = !phial_heap_find(heap, (const void *)(_Unwind_GetIP(frame) - 1), &found);
    walk->num_loaded += !walk->is_beyond;
    return _URC_NO_REASON;
}

static int64_t count_loaded_frames(int64_t unused)
{
    (void)unused;
    struct walk walk = {0};
    _Unwind_Backtrace(visit_frame, &walk);
    return walk.is_beyond ? walk.num_loaded : -1;
}

static void *walk_through_new_code(void *unused)
{
    enum { CHAIN = 3 };
    phial_context *own = phial_new(NULL);
    phial_use_heap(own, heap);
    for (int round = 0; round < 150; round++) {
        phial_code *chain[CHAIN];
        unary *callee = count_loaded_frames;
        for (int i = 0; i < CHAIN; i++) {
            int align = (round + i) % 50 ? 8 : 4096;
            chain[i] = load(own, callee, TWO_FRAMES, align, 8 + (round + i) % 7 * 1000);
            callee = f_of(chain[i]);
        }
        CHECK(callee(0) == 2 * CHAIN);
        for (int i = 0; i < CHAIN; i++)
            phial_code_free(chain[i]);
    }
    phial_free(own);
    return unused;
}

static jmp_buf resume;

static int64_t jump_out(int64_t unused)
{
    (void)unused;
    longjmp(resume, 1);
}

static phial_function bind_after_walk(void *count, phial_entry *entry)
{
    (void)entry;
    *(int64_t *)count = count_loaded_frames(0);
    return (phial_function)jump_out;
}

/* On Windows, longjmp() unwinds. */
static void a_binder_sees_its_callers_and_longjmp_passes_them(void)
{
    static int64_t count;
    phial_entry *entry = phial_heap_declare(heap, "g", &(phial_binder){bind_after_walk, &count});
    phial_code *code = load(context, NULL, TWO_FRAMES, 8, 8);
    if (setjmp(resume) == 0) {
        f_of(code)(0);
        CHECK(false);
    }
    CHECK(count == 2);
    phial_code_free(code);
    phial_entry_free(entry);
}

int main(void)
{
    context = phial_new(NULL);
    heap = phial_heap_new(NULL);
    CHECK(context && heap);
    phial_use_heap(context, heap);
    functions_pack_and_their_room_is_reused();
    a_module_has_every_kind_of_data();
    numbers_ignore_the_locale();
    an_entry_binds_once_and_keeps_the_arguments();
    run_threads(2, walk_through_new_code, NULL);
    a_binder_sees_its_callers_and_longjmp_passes_them();
    phial_free(context);
    phial_heap_free(heap);
    return 0;
}
