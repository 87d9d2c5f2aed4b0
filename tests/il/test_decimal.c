/* The quick conversion of float literals, against the C library's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "il/decimal.h"

/* Returns whether the quick conversion takes `text`. */
static bool check(const char *text)
{
    for (int single = 0; single < 2; single++) {
        double found, expected = single ? strtof(text, NULL) : strtod(text, NULL);
        if (!ph_convert_decimal((struct string){text, (uint32_t)strlen(text)}, single, &found))
            return false;
        char shown[2][32];
        snprintf(shown[0], sizeof shown[0], "%a", found);
        snprintf(shown[1], sizeof shown[1], "%a", expected);
        if (strcmp(shown[0], shown[1]) != 0)
            fail_msg("%s gives %s, not %s", text, shown[0], shown[1]);
    }
    return true;
}

static void ties_and_their_neighbours_round_once(void **state)
{
    (void)state;
    static const char *const texts[] = {"0",
                                        "-0",
                                        "1.",
                                        "16777217",
                                        "16777219",
                                        "16777217.0000000001",
                                        "8388608.5",
                                        "8388609.5",
                                        "9007199254740993",
                                        "9007199254740993.01",
                                        "4503599627370496.5",
                                        "1e-26",
                                        "0.00000000000000000000000001",
                                        "9223372036854775799"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_true(check(texts[i]));
}

static void the_rest_is_left_to_the_library(void **state)
{
    (void)state;
    static const char *const texts[] = {"",
                                        "-",
                                        ".5",
                                        "1e",
                                        "1e-",
                                        "1e-x",
                                        "1e5",
                                        "1e-27",
                                        "1.5.",
                                        "inf",
                                        "0x1p3",
                                        "18446744073709551617",
                                        "1e-4294967297"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(check(texts[i]));
}

static void random_numbers_agree(void **state)
{
    (void)state;
    unsigned long long random = 1;
    for (unsigned i = 0; i < 100000; i++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        char text[32];
        snprintf(text, sizeof text, "%llue-%u", random >> (2 + i % 61), i % 27);
        assert_true(check(text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_and_their_neighbours_round_once),
        cmocka_unit_test(the_rest_is_left_to_the_library),
        cmocka_unit_test(random_numbers_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
