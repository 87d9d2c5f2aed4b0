/* The instructions of volatile and atomic accesses, and what the optimiser does around them. */
#include <stdio.h>

#include "mach/expect.h"

#define AMD64 "amd64_sysv"
#define BODY(lines) FUNCTION("$f(l %p, l %q, l %x)", lines "ret\n")

/* A host's processor forgives a weaker order, so these are what hold each mapping to its ABI. */
static void each_order_has_its_standard_mapping(void **state)
{
    (void)state;
    static const char *const rows[][4] = {
        {"%v =l relaxed loadl %p", "movq", "ldr", "ld"},
        {"%v =l acquire loadl %p", "movq", "ldar", "ld fence"},
        {"%v =l seqcst loadl %p", "movq", "ldar", "fence ld fence"},
        {"relaxed storel %x, %p", "movq", "str", "sd"},
        {"release storel %x, %p", "movq", "stlr", "fence sd"},
        {"seqcst storel %x, %p", "xchgq", "stlr", "fence sd fence"},
        {"%v =l relaxed fetchaddl %x, %p", "lock addq", "ldxr add stxr cbnz", "amoadd.d"},
        {"%v =l acquire xchgl %x, %p", "xchgq", "ldaxr stxr cbnz", "amoswap.d.aq"},
        {"%v =l release fetchorl %x, %p", "lock orq", "ldxr orr stlxr cbnz", "amoor.d.rl"},
        {"%v =l fetchxorl %x, %p", "lock xorq", "ldaxr eor stlxr cbnz", "amoxor.d.aqrl"},
        {"%v =l acqrel casl %x, %q, %p", "lock cmpxchgq", "ldaxr cmp b.ne stlxr cbnz",
         "lr.d.aq bne sc.d.rl bne"},
        {"%v =l casl %x, %q, %p", "lock cmpxchgq", "ldaxr cmp b.ne stlxr cbnz",
         "lr.d.aqrl bne sc.d.rl bne"},
        {"acqrel fence", NULL, "dmb", "fence.tso"},
        {"fence", "mfence", "dmb", "fence"},
        {"relaxed fence", NULL, NULL, NULL},
    };
    static const char *const targets[] = {AMD64, "arm64", "rv64"};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        for (size_t t = 0; t < 3; t++) {
            char il[128], expected[64];
            const char *code = rows[i][t + 1];
            snprintf(il, sizeof il, "export function $f(l %%p, l %%q, l %%x) {\n@s\n%s\nret\n}\n",
                     rows[i][0]);
            snprintf(expected, sizeof expected, "%s%sret", code ? code : "", code ? " " : "");
            expect_mnemonics(targets[t], il, expected);
        }
    }
    const char *fences = BODY("acquire fence\nrelease fence\nfence\n");
    expect_text("arm64", fences, "dmb ishld|dmb ish\n|dmb ish\n");
    expect_text("rv64", fences, "fence r,rw|fence rw,w|fence rw,rw");
    expect_text("rv64", BODY("%v =l seqcst loadl %p\nseqcst storel %v, %q\n"),
                "fence rw,rw|ld|fence r,rw|fence rw,w|sd|fence rw,rw");
}

static void a_volatile_access_is_never_merged(void **state)
{
    (void)state;
    const char *zeros = BODY("%n =l add %p, 8\nvolatile storel 0, %p\nstorel 0, %n\n"
                             "%o =l add %p, 16\nvolatile storel 0, %o\n");
    expect_mnemonics(AMD64, zeros, "movq movq movq ret");
    expect_mnemonics("arm64", zeros, "str str str ret");
    const char *loads = BODY("%n =l add %p, 8\n%a =l volatile loadl %p\n%b =l volatile loadl %n\n"
                             "%c =l volatile loadl %n\n");
    expect_mnemonics(AMD64, loads, "movq movq movq ret");
    expect_mnemonics("arm64", loads, "ldr ldr ldr ret");
    expect_mnemonics("rv64", loads, "ld ld ld ret");
    expect_mnemonics(AMD64,
                     FUNCTION("w $f(l %p)", "%a =l volatile loadl %p\n%r =w extub %a\nret %r\n"),
                     "movq movzbl ret");
}

/* A signal handler that sees the second store must not see the third before it. */
static void a_fence_with_no_instruction_keeps_stores_apart(void **state)
{
    (void)state;
    expect_text("arm64",
                BODY("%n =l add %p, 8\n%o =l add %p, 32\n"
                     "storel %x, %p\nstorel %q, %o\nrelaxed fence\nstorel %q, %n\n"),
                "str x2, [x0]|str x1, [x0, #32]|str x1, [x0, #8]");
    expect_mnemonics(AMD64, BODY("%n =l add %p, 8\nstorel 0, %p\nrelease fence\nstorel 0, %n\n"),
                     "movq movq ret");
}

static void a_slot_with_a_volatile_access_stays_in_memory(void **state)
{
    (void)state;
    expect_text("arm64",
                FUNCTION("w $f(w %x)", "%s =l alloc4 4\nvolatile storew %x, %s\n"
                                       "%r =w volatile loadw %s\nret %r\n"),
                "str w0, [sp|ldr w0, [sp");
}

static void only_an_order_keeps_a_plain_load_from_being_reused(void **state)
{
    (void)state;
#define AROUND(access)                                                                             \
    FUNCTION("l $f(l %p, l %q)",                                                                   \
             "%a =l loadl %p\n" access "\n%b =l loadl %p\n%r =l mul %a, %b\nret %r\n")
    expect_mnemonics("rv64", AROUND("%v =w volatile loadw %q"), "ld lw mul ret");
    expect_mnemonics("rv64", AROUND("%v =w relaxed loadw %q"), "ld lw mul ret");
    expect_mnemonics("rv64", AROUND("%v =w acquire loadw %q"), "ld lw fence ld mul ret");
    expect_mnemonics("rv64", AROUND("relaxed fence"), "ld ld mul ret");
    expect_mnemonics("rv64", AROUND("volatile storew 0, %q"), "ld sw ld mul ret");
}

static void a_store_before_a_release_stays(void **state)
{
    (void)state;
    expect_mnemonics("rv64",
                     BODY("storel %x, %p\n%v =l loadl %p\nrelease storel %v, %q\nstorel 0, %p\n"),
                     "sd fence sd sd ret");
}

static void misuse_is_refused(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {BODY("%v =l release loadl %p\n"), "3:7: error: a load cannot release"},
        {BODY("acqrel storel %x, %p\n"), "a store cannot acquire"},
        {BODY("%v =d acquire loadd %p\n"), "an atomic access must be of an integer"},
        {BODY("%v =l acquire seqcst loadl %p\n"), "3:15: error: an instruction can have only one"},
        {BODY("%v =l acquire add %p, 1\n"), "can have an order"},
        {BODY("volatile blit %p, %q, 8\n"), "only a load or a store can be volatile"},
        {BODY("volatile fence\n"), "only a load or a store can be volatile"},
        {BODY("plain volatile storel %x, %p\n"), "cannot make a promise"},
        {BODY("volatile plain storel %x, %p\n"), "cannot make a promise"},
        {BODY("%v =l plain add %p, 1\n"), "only a load, a store or a blit can make a promise"},
        {BODY("%v =l xchgb %x, %p\n"), "the result of 'xchgb' cannot be a long"},
        {BODY("casw 1, 2, %p\n"), "must be assigned"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_text(AMD64, rows[i][0], rows[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_order_has_its_standard_mapping),
        cmocka_unit_test(a_volatile_access_is_never_merged),
        cmocka_unit_test(a_fence_with_no_instruction_keeps_stores_apart),
        cmocka_unit_test(a_slot_with_a_volatile_access_stays_in_memory),
        cmocka_unit_test(only_an_order_keeps_a_plain_load_from_being_reused),
        cmocka_unit_test(a_store_before_a_release_stays),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
