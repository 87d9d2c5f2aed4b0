/* The interpreter's extended arithmetic, against the C compiler's builtins and libm. */
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "oracle.h"

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

static const uint64_t integers[] = {0,          1,         UINT64_MAX,        2,
                                    33,         65536,     INT32_MAX,         UINT64_C(1) << 31,
                                    UINT32_MAX, INT64_MAX, UINT64_C(1) << 63, 0x8123456789abcdef,
                                    3037000500, 46341};
static const double reals[] = {
    0,   -0.0, 0.5,          -0.5,   1.5,       2.5,      -3.5, 0.49999999999999994,
    2.7, -2.2, 0x1p52 - 0.5, 0x1p60, 0x1p-1074, INFINITY, NAN};

/* `body` sets %r from %a and %b. Returns whether that is defined. */
static bool interpret(const char *body, uint64_t a, uint64_t b, uint64_t *result)
{
    Text il = {0};
    text_add(&il,
             "function l $f() {\n@start\n%%a =l copy %" PRIu64 "\n%%b =l copy %" PRIu64
             "\n%s\nret %%r\n}\n",
             a, b, body);
    Outcome outcome;
    bool is_defined = oracle_interpret(il.bytes, "$f", 0, &outcome);
    text_free(&il);
    *result = outcome.result;
    return is_defined;
}

static void expect(const char *body, uint64_t a, uint64_t b, uint64_t expected)
{
    uint64_t result;
    if (!interpret(body, a, b, &result) || result != expected)
        fail_msg("%s\nof %" PRIx64 " and %" PRIx64 " is not %" PRIx64, body, a, b, expected);
}

#define LONG(line, expected) expect("%r =l " line, a, b, (uint64_t)(expected))
#define WORD(line, expected) expect("%w =w " line "\n%r =l extuw %w", a, b, (uint32_t)(expected))

/* A promise makes the result undefined exactly where the test finds an overflow. */
#define OVERFLOW(sign, name, letter, type)                                                         \
    do {                                                                                           \
        uint64_t result;                                                                           \
        type wrapped;                                                                              \
        bool wraps = __builtin_##name##_overflow((type)a, (type)b, &wrapped);                      \
        LONG(#sign #name "o" #letter " %a, %b", wraps);                                            \
        assert_true(wraps != interpret("%v =" #letter " n" #sign "w " #name                        \
                                       " %a, %b\n%r =l extub %v",                                  \
                                       a, b, &result));                                            \
    } while (0)

#define OVERFLOWS(name)                                                                            \
    OVERFLOW(s, name, w, int32_t);                                                                 \
    OVERFLOW(u, name, w, uint32_t);                                                                \
    OVERFLOW(s, name, l, int64_t);                                                                 \
    OVERFLOW(u, name, l, uint64_t)

static void check_longs(uint64_t a, uint64_t b)
{
    LONG("mulh %a, %b", (int128)(int64_t)a * (int64_t)b >> 64);
    LONG("umulh %a, %b", (uint128)a * b >> 64);
    LONG("clz %a", a ? __builtin_clzll(a) : 64);
    LONG("ctz %a", a ? __builtin_ctzll(a) : 64);
    LONG("popcnt %a", __builtin_popcountll(a));
    LONG("bswap %a", __builtin_bswap64(a));
    LONG("rotl %a, %b", a << b % 64 | a >> -b % 64);
    LONG("rotr %a, %b", a >> b % 64 | a << -b % 64);
    LONG("min %a, %b", (int64_t)a < (int64_t)b ? a : b);
    LONG("umax %a, %b", a > b ? a : b);
    LONG("abs %a", (int64_t)a < 0 ? -a : a);
    LONG("select %a, %b, 5", (uint32_t)a ? b : 5);
}

static void check_words(uint64_t a, uint64_t b)
{
    uint32_t x = (uint32_t)a, y = (uint32_t)b;
    WORD("mulh %a, %b", (int64_t)(int32_t)x * (int32_t)y >> 32);
    WORD("umulh %a, %b", (uint64_t)x * y >> 32);
    WORD("clz %a", x ? __builtin_clz(x) : 32);
    WORD("ctz %a", x ? __builtin_ctz(x) : 32);
    WORD("popcnt %a", __builtin_popcount(x));
    WORD("bswap %a", __builtin_bswap32(x));
    WORD("rotl %a, %b", x << y % 32 | x >> -y % 32);
    WORD("rotr %a, %b", x >> y % 32 | x << -y % 32);
    WORD("max %a, %b", (int32_t)x > (int32_t)y ? x : y);
    WORD("umin %a, %b", x < y ? x : y);
    WORD("abs %a", (int32_t)x < 0 ? -x : x);
}

static void check_overflows(uint64_t a, uint64_t b)
{
    OVERFLOWS(add);
    OVERFLOWS(sub);
    OVERFLOWS(mul);
}

static void integers_agree_with_the_builtins(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(integers); i++) {
        for (size_t k = 0; k < LENGTH(integers); k++) {
            check_longs(integers[i], integers[k]);
            check_words(integers[i], integers[k]);
            check_overflows(integers[i], integers[k]);
        }
    }
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

#define DOUBLES(line) "%x =d cast %a\n%y =d cast %b\n%z =d " line
#define REAL(line, expected)                                                                       \
    (isnan(expected)                                                                               \
         ? expect(DOUBLES(line) "\n%r =l cuod %z, %z", bits_of(x), bits_of(y), 1)                  \
         : expect(DOUBLES(line) "\n%r =l cast %z", bits_of(x), bits_of(y), bits_of(expected)))

static void floats_agree_with_libm(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(reals); i++) {
        double x = reals[i], y = 0;
        REAL("floor %x", floor(x));
        REAL("ceil %x", ceil(x));
        REAL("trunc %x", trunc(x));
        REAL("nearest %x", nearbyint(x));
        REAL("sqrt %x", sqrt(x));
        REAL("abs %x", fabs(x));
        for (size_t k = 0; k < LENGTH(reals); k++) {
            y = reals[k];
            bool are_zeros = x == 0 && y == 0, are_numbers = !isunordered(x, y);
            REAL("copysign %x, %y", copysign(x, y));
            REAL("min %x, %y", are_zeros ? -(-x - y) : are_numbers ? fmin(x, y) : NAN);
            REAL("max %x, %y", are_zeros ? x + y : are_numbers ? fmax(x, y) : NAN);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_agree_with_the_builtins),
        cmocka_unit_test(floats_agree_with_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
