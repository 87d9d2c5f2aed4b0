/* The oracle's own tests: the interpreter must tell defined programs from undefined ones, and the
 * generator must write only the first kind. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "oracle.h"

static Outcome run_body(const char *body)
{
    Text il = {0};
    text_add(&il, "function l $f() {\n@start\n%%slot =l alloc8 8\n%s\nret %%r\n}\n", body);
    Outcome outcome;
    oracle_interpret(il.bytes, "$f", 0, &outcome);
    text_free(&il);
    return outcome;
}

static void computes_edge_values(void **state)
{
    (void)state;
    static const struct {
        const char *body;
        uint64_t result;
    } rows[] = {
        {"%r =l rem -7, 2", UINT64_MAX},
        {"%w =w sar 2147483648, 63\n%r =l extuw %w", UINT32_MAX},
        {"%r =l csltw 4294967295, 0", 1},
        {"%r =l cned d_nan, d_nan", 1},
        {"%r =l dtoui d_0x1.8p63", UINT64_C(3) << 62},
        {"%s =s sltof 4611686293305294849\n%r =l stosi %s", UINT64_C(4611686568183201792)},
        {"storel -1, %slot\n%w =w fetchaddb 2, %slot\n%r =l acquire loaduh %slot", 0xff01},
        {"storel 5, %slot\n%w =w casb 261, 7, %slot\n%w =w casb 5, 9, %slot\n%r =l extuw %w", 7},
        {"storel -2, %slot\n%r =l loaduh %slot", 65534},
        {"%r =l copy 1\njnz 4294967296, @a, @b\n@a\n%r =l copy 2\n@b", 1},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        Outcome outcome = run_body(rows[i].body);
        assert_string_equal(outcome.error, "");
        assert_int_equal(outcome.result, rows[i].result);
    }
}

/* Each row sets %v from %a and %b, and gives its low 64 bits. */
static void computes_lanes(void **state)
{
    (void)state;
    static const struct {
        const char *body;
        uint64_t result;
    } rows[] = {
        {"%v =h8 addsat %a, %b", 0xffff00037fff8000},
        {"%v =h8 usubsat %a, %b", 0xffff00017ffe0000},
        {"%v =h8 uavg %a, %b", 0x8000000240008000},
        {"%v =h8 mulq15 %a, %b", 0x0000000000017fff},
        {"%v =h8 absdiff %a, %b", 0x000100017ffe0000},
        {"%v =b16 sar %a, 9", 0xffff00013fffc000},
        {"%v =h8 csgth8 %a, %b", 0x0000ffffffff0000},
        {"%v =w4 dot %a, %b", 0x0000000240007fff},
        {"%v =w4 uwidenhigh %a", 0x0000000500000004},
        {"%v =b16 unarrowsat %a, %b", 0x070605040002ff00},
        {"%v =h8 shuffle %a, %b, 9, 7, 0, 2, 0, 0, 0, 0", 0x0002800000070001},
        {"%s =w reduceminh8 %a\n%v =w4 splat %s", 0xffff8000ffff8000},
        {"%s =w bitmaskh8 %a\n%v =l2 join %s, 0\n%v =w4 insert %v, 1, 1", 0x100000009},
        {"%f =s4 vector s_3e9, s_nan, 0, 0\n%v =w4 ftoi %f", 0x7fffffff},
        {"%f =s4 splat 0\n%f =s4 div %f, %f\n%m =w4 cuos4 %f, %f\n%v =s4 blend %m, %b, %f",
         0x0000000100018000},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        Text body = {0};
        text_add(&body,
                 "%%a =h8 vector -32768, 32767, 2, -1, 4, 5, 6, 7\n"
                 "%%b =h8 vector -32768, 1, 1, 0, 0, 0, 0, 0\n%s\n%%r =l extractl2 %%v, 0",
                 rows[i].body);
        Outcome outcome = run_body(body.bytes);
        text_free(&body);
        assert_string_equal(outcome.error, "");
        assert_int_equal(outcome.result, rows[i].result);
    }
}

static void refuses_undefined_programs(void **state)
{
    (void)state;
    static const struct {
        const char *body, *cause;
    } rows[] = {
        {"storew 1, %slot\n%r =l loadl %slot", "result is undefined"},
        {"%r =l mul %slot, 3", "result is undefined"},
        {"%n =d div d_0, d_0\n%r =l cast %n", "result is undefined"},
        {"%r =l dtosi d_0x1p63", "result is undefined"},
        {"%p =l add %slot, 2\nrelease storew 1, %p", "not aligned"},
        {"%v =d2 splat d_-1\n%v =d2 sqrt %v\n%r =l extractl2 %v, 1", "result is undefined"},
        {"%v =l2 splat 1\n%v =l2 insert %v, %u, 1\n%r =l reduceorl2 %v", "result is undefined"},
        {"%v =w4 load %slot", "outside a live object"},
        {"%r =l udiv 1, 0", "may trap"},
        {"%r =l div -9223372036854775808, -1", "overflows"},
        {"%p =l add %slot, 1\n%r =l loadl %p", "outside a live object"},
        {"jnz %r, @a, @a\n@a", "branch on an undefined"},
        {"@a\njmp @a\n@b", "too long"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        Outcome outcome = run_body(rows[i].body);
        if (!strstr(outcome.error, rows[i].cause))
            fail_msg("%s\ngives \"%s\"", rows[i].body, outcome.error);
    }
}

static void generates_defined_programs(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        Text il = {0}, again = {0};
        oracle_generate(&il, seed);
        oracle_generate(&again, seed);
        assert_string_equal(il.bytes, again.bytes);
        oracle_generate_main(&il, seed, 1);
        Outcome outcome;
        if (!oracle_interpret(il.bytes, "$main", 0, &outcome))
            fail_msg("seed %" PRIu64 ": %s", seed, outcome.error);
        text_free(&outcome.output);
        text_free(&again);
        text_free(&il);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes_edge_values),
        cmocka_unit_test(computes_lanes),
        cmocka_unit_test(refuses_undefined_programs),
        cmocka_unit_test(generates_defined_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
