/* Each liberty is taken with its promise, and without it only on private memory. */
#include <string.h>

#include "opt/trial.h"
#include "oracle/oracle.h"

/* `text` occurs `kept` times in the optimised $f, or `taken` times once the liberty is. */
struct liberty {
    const char *name, *il, *text;
    unsigned kept, taken;
};

#define COUNTED_LOOP(bound, body)                                                                  \
    " %i =l copy 0\n %s =l copy 0\n@loop\n" body " %i =l add %i, 1\n %c =w csltl %i, " bound       \
    "\n jnz %c, @loop, @done\n@done\n ret %s\n}\n"

static const struct liberty of_libc[] = {
    {"abs", FUNCTION " %r =l call $llabs(l %x)\n ret %r\n}\n", "call", 1, 0},
    {"exit", FUNCTION " call $exit(w 1)\n call $after()\n ret 0\n}\n", "$after", 1, 0},
    {"sqrt", FUNCTION " %d =d cast %x\n %r =d call $sqrt(d %d)\n %b =l cast %r\n ret %b\n}\n",
     " sqrt ", 0, 1},
    {"strlen", FUNCTION " %a =l loadl %x\n call $strlen(l %a)\n %b =l loadl %x\n ret %b\n}\n",
     "load", 2, 1},
    {"fill",
     FUNCTION " call $malloc(l 1)\n" COUNTED_LOOP("900", " %p =l add %x, %i\n storeb 0, %p\n"),
     "$memset", 0, 1},
};

#define READER "function l $read(l %p) {\n@start\n %v =l loadl %p\n ret %v\n}\n"

static const struct liberty of_plain_memory[] = {
    {"joined loads",
     FUNCTION " %a =l loadub %x\n %p =l add %x, 1\n %b =l loadub %p\n %b =l shl %b, 8\n"
              " %r =l or %a, %b\n ret %r\n}\n",
     "loadub", 2, 0},
    {"joined stores", FUNCTION " storeb 1, %x\n %p =l add %x, 1\n storeb 2, %p\n ret 0\n}\n",
     "storeb", 2, 0},
    {"narrowed load",
     FUNCTION " %a =l loadl %x\n %a =l shr %a, 32\n %s =s cast %a\n %r =l stosi %s\n ret %r\n}\n",
     "loadl", 1, 0},
    {"repeated load", FUNCTION " %a =w loadsb %x\n %b =l extub %a\n call $use(w %a)\n ret %b\n}\n",
     "load", 1, 2},
    {"unrolled loads", FUNCTION COUNTED_LOOP("3", " %v =l loadl %x\n %s =l add %s, %v\n"), "load",
     3, 1},
    {"store read back", FUNCTION " storel 1, %x\n %v =l loadl %x\n storel 2, %x\n ret %v\n}\n",
     "store", 2, 1},
    {"overwritten slot",
     FUNCTION " %p =l alloc8 8\n storel 1, %p\n storel 2, %p\n call $use(l %p)\n ret 0\n}\n",
     "store", 2, 1},
    {"wiped key",
     FUNCTION " %p =l alloc8 16\n call $use(l %p)\n call $memset(l %p, w 0, l 16)\n ret 0\n}\n",
     "store", 2, 0},
    {"wiped private key",
     FUNCTION " %p =l alloc8 16\n %k =l and %x, 8\n %q =l add %p, %k\n storel %x, %p\n"
              " %r =l loadl %q\n call $memset(l %p, w 0, l 16)\n ret %r\n}\n",
     "storel 0", 2, 0},
    {"fill",
     FUNCTION " call $malloc(l 1)\n" COUNTED_LOOP("900", " %p =l add %x, %i\n storeb 0, %p\n"),
     "$memset", 0, 1},
    {"reads by a function",
     READER FUNCTION
     " %a =l call $read(l %x)\n %b =l call $read(l %x)\n %r =l xor %a, %b\n ret %r\n}\n",
     "load", 2, 0},
    {"unused read", READER FUNCTION " call $read(l %x)\n ret 0\n}\n", "$read", 1, 0},
    {"write by a function",
     "function $write(l %p) {\n@start\n storel 1, %p\n ret\n}\n" FUNCTION
     " %a =l loadl %x\n %p =l add %x, 8\n call $write(l %p)\n %b =l loadl %x\n %r =l xor %a, %b\n "
     "ret %r\n}\n",
     "load", 2, 0},
    {"key wiped by a function",
     "function $wipe(l %p) {\n@start\n storel 0, %p\n ret\n}\n" FUNCTION
     " %p =l alloc8 8\n storel %x, %p\n call $work()\n %r =l loadl %p\n call $wipe(l %p)\n ret "
     "%r\n}\n",
     "storel 0", 1, 0},
    {"delay",
     "function $wait(l %x) {\n@start\n %p =l alloc8 0\n %q =l alloc8 %x\n@loop\n"
     " %x =l sub %x, 1\n jnz %x, @loop, @done\n@done\n ret\n}\n" FUNCTION
     " %a =l loadl %x\n call $wait(l %a)\n %b =l loadl %x\n ret %b\n}\n",
     "load", 2, 1},
};

static const struct liberty of_bounds[] = {
    {"narrow index",
     "export data $a = { z 8 }\nexport data $b = { z 8 }\n" FUNCTION
     " storel 1, $b\n %i =l extsw %w\n %p =l add $a, %i\n storel 2, %p\n"
     " %v =l loadl $b\n ret %v\n}\n",
     "load", 1, 0},
    {"subtracted index",
     "export data $a = { z 8 }\nexport data $b = { z 8 }\n" FUNCTION
     " storel 1, $b\n %i =l shl %x, 3\n %p =l sub $a, %i\n storel 2, %p\n"
     " %v =l loadl $b\n ret %v\n}\n",
     "load", 1, 0},
};

#define SLOTTED_CALLEE "function $g() {\n@start\n %p =l alloc8 8\n call $use(l %p)\n ret\n}\n"

static const struct liberty of_no_collector[] = {
    {"offset", FUNCTION " %p =l add %x, 4000\n call $collect()\n %v =l loadl %p\n ret %v\n}\n",
     " add ", 1, 0},
    {"tag", FUNCTION " %p =l xor %x, -1\n call $collect()\n %q =l xor %p, -1\n ret %q\n}\n", "xor",
     2, 0},
    {"reused sum",
     FUNCTION " %a =l sub %x, 4000\n call $collect(l %a)\n %b =l sub %x, 4000\n ret %b\n}\n",
     " add ", 2, 1},
    {"counter",
     FUNCTION COUNTED_LOOP("900", " %o =l mul %i, 24\n %p =l add %x, %o\n %p =l sub %p, 4000\n"
                                  " %v =l loadl %p\n %s =l xor %s, %v\n"),
     " add ", 3, 2},
    {"static heap",
     "export data $heap = { z 64 }\n" FUNCTION
     " %p =l add $heap, %x\n %p =l add %p, 16\n call $collect()\n %v =l loadl %p\n ret %v\n}\n",
     " add ", 2, 1},
    {"keeping alive",
     "function $keep(l %p) {\n@start\n ret\n}\n" FUNCTION
     " call $collect()\n call $keep(l %x)\n ret 0\n}\n",
     "$keep", 1, 0},
    {"union",
     FUNCTION " %u =l alloc8 8\n storel %x, %u\n jnz %w, @use, @small\n@small\n storew 1, "
              "%u\n@use\n call $collect()\n %v =l loadl %u\n ret %v\n}\n",
     "storel", 1, 0},
    {"callee's slot", SLOTTED_CALLEE FUNCTION " call $g()\n ret 0\n}\n", "$g", 1, 0},
    {"address of a callee's slot",
     "function l $g() {\n@start\n %p =l alloc8 8\n ret %p\n}\n" FUNCTION
     " %r =l call $g()\n ret %r\n}\n",
     "$g", 1, 0},
    {"caller's alloc",
     "function $g() {\n@start\n call $collect()\n ret\n}\n" FUNCTION
     " %p =l alloc8 %x\n call $use(l %p)\n call $g()\n ret 0\n}\n",
     "$g", 1, 0},
};

#define EXPORTED_CALLEE "export function l $g() {\n@start\n ret 7\n}\n"

static const struct liberty of_no_interposition[] = {
    {"inlining", EXPORTED_CALLEE FUNCTION " %r =l call $g()\n ret %r\n}\n", "call $g", 1, 0},
    {"no return",
     "export function $g() {\n@start\n hlt\n}\n" FUNCTION " call $g()\n call $after()\n ret 0\n}\n",
     "$after", 1, 0},
};

static void expect(const char *promises, const struct liberty *liberty, unsigned count)
{
    optimise_with((phial_options){.target = "amd64_sysv", .assume = promises}, liberty->il);
    if (occurrences(liberty->text) != count)
        fail_msg("%s, assuming %s: '%s' occurs %u times, not %u, in\n%s", liberty->name, promises,
                 liberty->text, occurrences(liberty->text), count, optimised());
}

static void check_liberties(const char *promise, const struct liberty *liberties, size_t count)
{
    static const char *const all[] = {"libc", "plain-memory", "in-bounds", "no-collector",
                                      "no-interposition"};
    Text others = {0};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (strcmp(all[i], promise) != 0)
            text_add(&others, "%s, ", all[i]);
    for (size_t i = 0; i < count; i++) {
        expect("none", &liberties[i], liberties[i].kept);
        expect(others.bytes, &liberties[i], liberties[i].kept);
        expect("all", &liberties[i], liberties[i].taken);
    }
    text_free(&others);
}

static void each_liberty_needs_its_promise(void **state)
{
    (void)state;
    check_liberties("libc", of_libc, LENGTH(of_libc));
    check_liberties("plain-memory", of_plain_memory, LENGTH(of_plain_memory));
    check_liberties("in-bounds", of_bounds, LENGTH(of_bounds));
    check_liberties("no-collector", of_no_collector, LENGTH(of_no_collector));
    check_liberties("no-interposition", of_no_interposition, LENGTH(of_no_interposition));
}

static void optimise_assuming(const char *promises, const char *il)
{
    optimise_with(
        (phial_options){.target = "amd64_sysv", .assume = promises, .disable = "vectorise"}, il);
}

static void what_can_trap_keeps_its_place(void **state)
{
    (void)state;
    static const char *const traps[] = {"loadl %x", "div 900, %x"};
    for (size_t i = 0; i < LENGTH(traps); i++) {
        Text loop = {0}, branch = {0};
        text_add(&loop, "%s", FUNCTION " %i =l copy 0\n %s =l copy 0\n@loop\n %v =l ");
        text_add(&loop, "%s\n%s", traps[i],
                 " %s =l xor %s, %v\n %i =l add %i, 1\n %c =w csltl %i, 900\n"
                 " jnz %c, @loop, @done\n@done\n ret %s\n}\n");
        text_add(&branch, "%s %%v =l %s\n%s", FUNCTION, traps[i],
                 " %c =w ceqw %w, 7\n jnz %c, @rare, @usual\n@rare\n call $use(l %v)\n"
                 "@usual\n ret 0\n}\n");
        for (unsigned plain = 0; plain < 2; plain++) {
            const char *text = i == 0 ? "load" : "div";
            optimise_assuming(plain ? "plain-memory" : "none", loop.bytes);
            assert_occurs_in("loop", !plain, text);
            optimise_assuming(plain ? "plain-memory" : "none", branch.bytes);
            assert_occurs_in("rare", plain, text);
        }
        text_free(&loop);
        text_free(&branch);
    }
}

static void a_root_is_not_sunk_past_a_call(void **state)
{
    (void)state;
    const char *il =
        FUNCTION " %p =l xor %x, -1\n %c =w call $collect()\n %c =w ceqw %c, 7\n"
                 " jnz %c, @rare, @usual\n@rare\n call $use(l %p)\n@usual\n ret 0\n}\n";
    optimise_assuming("none", il);
    assert_occurs_in("rare", 0, "xor");
    optimise_assuming("no-collector", il);
    assert_occurs_in("rare", 1, "xor");
}

static void private_data_needs_no_promise(void **state)
{
    (void)state;
#define SUMS_N                                                                                     \
    "export function $set(l %v) {\n@start\n storel %v, $n\n ret\n}\n" FUNCTION COUNTED_LOOP(       \
        "900", " %v =l loadl $n\n %s =l xor %s, %v\n")
    optimise_assuming("none", "data $n = { l 0 }\n" SUMS_N);
    assert_occurs_in("loop", 0, "load");
    optimise_assuming("none", "export data $n = { l 0 }\n" SUMS_N);
    assert_occurs_in("loop", 1, "load");
    optimise_assuming("none",
                      "data $n = { l 0 }\nexport function l $at() {\n@start\n ret $n\n}\n" SUMS_N);
    assert_occurs_in("loop", 1, "load");
    optimise_assuming("none", "data $n = { l 0 }\nexport data $handler = { l $set }\n" SUMS_N);
    assert_occurs_in("loop", 1, "load");
}

static void a_private_slot_needs_no_promise(void **state)
{
    (void)state;
    optimise_assuming("none", FUNCTION " %p =l alloc8 16\n storeb 1, %p\n %q =l add %p, 1\n"
                                       " storeb 2, %q\n %k =l and %x, 1\n %q =l add %p, %k\n"
                                       " %r =l loadub %q\n ret %r\n}\n");
    assert_occurs(0, "storeb");
}

static void nothing_overrides_the_module_of_main(void **state)
{
    (void)state;
    optimise_assuming("none",
                      "export function w $main() {\n@start\n ret 0\n}\n" EXPORTED_CALLEE FUNCTION
                      " %r =l call $g()\n ret %r\n}\n");
    assert_occurs(0, "$g");
}

static void a_function_stays_in_its_section(void **state)
{
    (void)state;
#define IN_SECTION(name)                                                                           \
    "section \"" name "\" function l $g(l %x) {\n@start\n %r =l add %x, 1\n ret %r\n}\n" FUNCTION  \
    " %r =l call $g(l %x)\n ret %r\n}\n"
    optimise_assuming("all", IN_SECTION(".text.fixup"));
    assert_occurs(1, "$g");
    optimise_assuming("all", IN_SECTION(".text.g"));
    assert_occurs(0, "$g");
}

static void frames_stay_where_they_can_be_walked(void **state)
{
    (void)state;
#define CALLS_G(body)                                                                              \
    "function l $g(l %x) {\n@start\n" body " ret %r\n}\n" FUNCTION                                 \
    " %r =l call $g(l %x)\n ret %r\n}\n"
    optimise_assuming("all", FUNCTION " %r =l call $g()\n ret %r\n}\n");
    assert_occurs(0, "tail");
    optimise_assuming("all", "dbgfile \"a\"\n" CALLS_G(" %r =l loadl %x\n"));
    assert_occurs(1, "$g");
    optimise_assuming("all", "dbgfile \"a\"\n" CALLS_G(" %r =l div 1, %x\n"));
    assert_occurs(1, "$g");
    optimise_assuming("all", "dbgfile \"a\"\n" CALLS_G(" %r =l div %x, 3\n"));
    assert_occurs(0, "$g");
    optimise_assuming("all", CALLS_G(" %r =l loadl %x\n"));
    assert_occurs(0, "$g");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_liberty_needs_its_promise),
        cmocka_unit_test(what_can_trap_keeps_its_place),
        cmocka_unit_test(a_root_is_not_sunk_past_a_call),
        cmocka_unit_test(private_data_needs_no_promise),
        cmocka_unit_test(a_private_slot_needs_no_promise),
        cmocka_unit_test(nothing_overrides_the_module_of_main),
        cmocka_unit_test(a_function_stays_in_its_section),
        cmocka_unit_test(frames_stay_where_they_can_be_walked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
