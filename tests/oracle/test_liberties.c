/* The comparison of traces must allow a compiler's liberties, and nothing more. Each row gives two
 * bodies of a traced program; the interpreter runs both, and the second plays the compiled code. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "oracle.h"

#define LOAD_A "%needed =w loadw $a\n"
#define LOAD_B "%needed =w loadw $b\n"
#define LOAD_DEVICE "%unused =w volatile loadw $device\n"
#define STORE_A "storew 0, $a\n"
#define STORE_B "storew 0, $b\n"
#define CALL "call $observe(l 1)\n"
#define DIVIDE_BY_0 "%needed =w div 1, 0\n"
#define FOUR_TIMES(body) "%i =w copy 4\n@loop\n" body "%i =w sub %i, 1\njnz %i, @loop, @end\n@end\n"

static Trace trace_of(const char *body, unsigned promises)
{
    Text il = {0};
    text_add(&il,
             "data $a = { z 4096 }\ndata $b = { z 4096 }\ndata $flag = { z 4096 }\n"
             "data $device = { z 4096 }\ndata $watched = { l $a, l $b, l $flag, l $device }\n"
             "function $inner() {\n@start\n" CALL "ret\n}\n"
             "function $other() {\n@start\n" CALL "ret\n}\n"
             "function l $entry() {\n@start\n%%a2 =l add $a, 2\n%sret 0\n}\n",
             body);
    Trace trace = {.promises = promises};
    Outcome outcome;
    if (!oracle_trace(il.bytes, &trace, &outcome))
        fail_msg("%s\n%s", body, outcome.error);
    text_free(&il);
    return trace;
}

static void allows_only_the_liberties(void **state)
{
    (void)state;
    static const struct {
        const char *written, *compiled;
        const char *cause; /* "" if it is allowed */
        unsigned promises;
    } rows[] = {
        {LOAD_A LOAD_B, LOAD_B LOAD_A, "", 0},
        {"%unused =w loadw $a\n", "", "", 0},
        {LOAD_A, "", "a missing load", 0},
        {STORE_A STORE_B LOAD_A, STORE_A STORE_B, "", 0},
        {STORE_A CALL LOAD_A, STORE_A CALL, "a missing load", 0},
        {"storeh 0, $a\n" LOAD_A, "storeh 0, $a\n", "a missing load", 0},
        {LOAD_A, "%v =w loadub $a\n", "an added load", 0},
        {LOAD_A, LOAD_A LOAD_A, "an added load", 0},
        {LOAD_A STORE_B, STORE_B LOAD_A, "a missing load", 0},
        {FOUR_TIMES(LOAD_A LOAD_A), FOUR_TIMES(LOAD_A), "", 0},
        {FOUR_TIMES(LOAD_A), LOAD_A, "a missing load", 0},
        {FOUR_TIMES(LOAD_A STORE_A), LOAD_A FOUR_TIMES(STORE_A), "a missing load", 0},
        {LOAD_A FOUR_TIMES(STORE_B) LOAD_A, LOAD_A FOUR_TIMES(STORE_B), "", 0},
        {STORE_A STORE_B, STORE_B STORE_A, "another event", 0},
        {STORE_A STORE_A, STORE_A, "another event", 0},
        {"storeh 0, $a\nstoreh 0, %a2\n", STORE_A, "another event", 0},
        {"blit $b, $a, 4\n", "%v =w loadw $b\nstoreh %v, %a2\nstoreh %v, $a\n", "", 0},
        {"call $memset(l $a, w 0, l 4)\n", "storeh 0, $a\n", "an incomplete copy", 0},
        {"blit $b, $a, 4\n", "call $memcpy(l $a, l $b, l 4)\n", "an added call", 0},
        {"blit $b, $a, 4\n", "call $memcpy(l $a, l $b, l 4)\n", "", LIBC},
        {"call $abs(w 1)\n", "", "another event", 0},
        {"call $abs(w 1)\n", "", "", LIBC},
        {LOAD_A DIVIDE_BY_0 LOAD_B, LOAD_B DIVIDE_BY_0, "", 0},
        {STORE_A DIVIDE_BY_0, DIVIDE_BY_0, "another event", 0},
        {FOUR_TIMES(LOAD_A STORE_A), "", "", PLAIN_MEMORY},
        {"storew 1, $a\n" CALL, CALL "storew 1, $a\n", "wrong data", PLAIN_MEMORY},
        {FOUR_TIMES("%needed =w loadw $flag\n"), "%v =w loadw $flag\n", "a missing load",
         PLAIN_MEMORY},
        {LOAD_DEVICE LOAD_DEVICE, LOAD_DEVICE, "another event", PLAIN_MEMORY},
        {LOAD_DEVICE, "%v =w loadub $device\n", "another event", PLAIN_MEMORY},
        {LOAD_DEVICE LOAD_A, LOAD_A LOAD_DEVICE, "", PLAIN_MEMORY},
        {"call $inner()\n", CALL, "", 0},
        {"call $inner()\n", "call $other()\n", "a wrong frame chain", 0},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        Trace written = trace_of(rows[i].written, rows[i].promises);
        Trace compiled = trace_of(rows[i].compiled, rows[i].promises);
        Text why = {0};
        bool is_allowed = trace_allows(&written, &compiled, false, &why);
        if (is_allowed != !*rows[i].cause || !strstr(text_string(&why), rows[i].cause))
            fail_msg("%sas\n%sgives \"%s\"", rows[i].written, rows[i].compiled, text_string(&why));
        text_free(&why);
        free_trace(&written);
        free_trace(&compiled);
    }
}

static void can_ask_for_every_frame(void **state)
{
    (void)state;
    Trace written = trace_of("call $inner()\n", 0), inlined = trace_of(CALL, 0);
    Text why = {0};
    assert_true(trace_allows(&written, &written, true, &why));
    assert_false(trace_allows(&written, &inlined, true, &why));
    text_free(&why);
    free_trace(&written);
    free_trace(&inlined);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allows_only_the_liberties),
        cmocka_unit_test(can_ask_for_every_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
