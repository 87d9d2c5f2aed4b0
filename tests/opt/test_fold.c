/* Random expressions, dense in what the folding rules look for, against the interpreter.
 *
 *   PHIAL_TEST_RUNS=100000 PHIAL_TEST_SEED=1 opt.fold */
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

#include "opt/trial.h"
#include "oracle/text.h"

enum { VALUES = 36, DEFAULT_RUNS = 120 };

struct writer {
    Text il;
    uint64_t random;
    unsigned count;
    char types[VALUES + 1];
    bool is_bare; /* it has nothing that calls for promotion, so level 0 does not fold it */
};

static unsigned below(struct writer *w, unsigned limit)
{
    w->random = w->random * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(w->random >> 33) % limit;
}

#define PICK(w, array) (array)[below(w, LENGTH(array))]

static void write_constant(struct writer *w)
{
    static const unsigned powers[] = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 31, 32, 63};
    static const int64_t counts[] = {0, 8, 16, 24, 32, 48, 56};
    uint64_t power = UINT64_C(1) << PICK(w, powers), near = power - below(w, 2);
    text_add(&w->il, "%" PRId64,
             below(w, 4) == 0 ? PICK(w, counts) : (int64_t)(below(w, 5) ? near : 0 - near));
}

/* Mostly one of the last few values, so that rules meet each other's results. */
static void write_value(struct writer *w, char type)
{
    unsigned value = w->count - 1 - below(w, below(w, 4) && w->count > 2 ? 2 : w->count);
    while (type == 'l' && w->types[value] != 'l')
        value--;
    text_add(&w->il, "%%v%u", value);
}

static void write_operand(struct writer *w, char type, unsigned constants_in_ten)
{
    if (below(w, 10) < constants_in_ten)
        write_constant(w);
    else
        write_value(w, type);
}

static void write_first_operand(struct writer *w, char type)
{
    write_operand(w, type, !w->is_bare);
}

static void write_binary(struct writer *w, char type)
{
    static const char *const ops[] = {"add", "sub", "mul", "and", "or", "xor", "shl", "shr", "sar"};
    const char *op = PICK(w, ops);
    text_add(&w->il, " %%v%u =%c %s ", w->count, type, op);
    write_first_operand(w, type);
    text_append(&w->il, ", ");
    write_operand(w, type, 6);
}

static void write_division(struct writer *w, char type)
{
    static const char *const ops[] = {"div", "udiv", "rem", "urem"};
    static const int divisors[] = {1, 2, 3, 16, 255, -2};
    text_add(&w->il, " %%v%u =%c %s ", w->count, type, PICK(w, ops));
    write_first_operand(w, type);
    text_add(&w->il, ", %d", PICK(w, divisors));
}

static void write_comparison(struct writer *w, const char *name, char type)
{
    static const char *const ops[] = {"eq",  "ne",  "eq",  "ne",  "slt", "sle",
                                      "sgt", "sge", "ult", "ule", "ugt", "uge"};
    char from = "wl"[below(w, 2)];
    text_add(&w->il, " %%%s%u =%c c%s%c ", name, w->count, type, PICK(w, ops), from);
    write_first_operand(w, from);
    text_append(&w->il, ", ");
    write_operand(w, from, 7);
}

static void write_extension(struct writer *w, char type)
{
    static const char *const ops[] = {"neg", "extsb", "extub", "extsh", "extuh", "extsw", "extuw"};
    unsigned op = below(w, type == 'l' ? 7 : 5);
    text_add(&w->il, " %%v%u =%c %s ", w->count, type, ops[op]);
    write_first_operand(w, op == 0 ? type : 'w');
}

/* Perhaps a store, and a load that may overlap it, in a slot or in data. */
static void write_accesses(struct writer *w, char type)
{
    static const char *const loads[] = {"sb", "ub", "sh", "uh", "sw", "uw", "l"};
    const char *base = below(w, 2) ? "%slot" : "$data";
    if (below(w, 2)) {
        char size = "bhwl"[below(w, 4)];
        text_add(&w->il, " %%to%u =l add %s, %u\n store%c ", w->count, base,
                 below(w, 9) & ~below(w, 8), size);
        write_operand(w, size == 'l' ? 'l' : 'w', 1);
        text_add(&w->il, ", %%to%u\n", w->count);
    }
    text_add(&w->il, " %%at%u =l add %s, %u\n", w->count, base, below(w, 9) & ~below(w, 8));
    text_add(&w->il, " %%v%u =%c load%s %%at%u", w->count, type,
             loads[below(w, type == 'l' ? 7 : 6)], w->count);
}

/* Two tests, of which the first may decide the second. */
static void write_branches(struct writer *w, char type)
{
    unsigned n = w->count;
    write_comparison(w, "c", 'w');
    text_append(&w->il, "\n");
    write_comparison(w, "d", 'w');
    text_add(
        &w->il,
        "\n jnz %%c%u, @a%u, @b%u\n@a%u\n jnz %%d%u, @c%u, @d%u\n@b%u\n jnz %%d%u, @e%u, @d%u\n", n,
        n, n, n, n, n, n, n, n, n, n);
    text_add(&w->il, "@c%u\n jmp @j%u\n@d%u\n jmp @j%u\n@e%u\n@j%u\n", n, n, n, n, n, n);
    text_add(&w->il, " %%v%u =%c phi @c%u 1, @d%u 0, @e%u ", n, type, n, n, n);
    write_operand(w, type, 5);
}

static void write_step(struct writer *w)
{
    char type = w->types[w->count] = "wl"[below(w, 2)];
    unsigned kind = below(w, 20);
    if (kind < 9)
        write_binary(w, type);
    else if (kind < 10)
        write_division(w, type);
    else if (kind < 12)
        write_comparison(w, "v", type);
    else if (kind < 16)
        write_extension(w, type);
    else if (kind < 19 && !w->is_bare)
        write_accesses(w, type);
    else
        write_branches(w, type);
    text_append(&w->il, "\n");
    w->count++;
}

static void check_program(uint64_t seed)
{
    struct writer w = {.random = seed, .count = 1, .types = "l"};
    text_append(&w.il, "export data $data = { z 16 }\n" FUNCTION " %slot =l alloc8 16\n");
    text_append(&w.il,
                " %v0 =l copy %x\n %high =l add %slot, 8\n %y =l mul %x, -7046029254386353131\n"
                " storel %x, %slot\n storel %y, %high\n blit %slot, $data, 16\n");
    while (w.count < VALUES)
        write_step(&w);
    text_append(&w.il, " %sum =l copy 0\n");
    for (unsigned i = 1; i < VALUES; i++)
        text_add(&w.il,
                 " %%term =l %s %%v%u\n %%sum =l mul %%sum, 1000003\n %%sum =l add %%sum, %%term\n",
                 w.types[i] == 'l' ? "copy" : "extuw", i);
    text_append(&w.il, " ret %sum\n}");
    check_results(text_string(&w.il));
    text_free(&w.il);
}

/* Some of its values are unused. */
static void check_bare_program(uint64_t seed)
{
    struct writer w = {.random = seed, .count = 1, .types = "l", .is_bare = true};
    text_append(&w.il, "export function l $f(l %v0) {\n@start\n %sum0 =l add %v0, 0\n");
    while (w.count < VALUES)
        write_step(&w);
    for (unsigned i = 1; i < VALUES; i++) {
        unsigned value = below(&w, VALUES);
        text_add(&w.il, " %%term%u =l %s %%v%u\n", i, w.types[value] == 'l' ? "neg" : "extuw",
                 value);
        text_add(&w.il, " %%times%u =l mul %%sum%u, 1000003\n", i, i - 1);
        text_add(&w.il, " %%sum%u =l add %%times%u, %%term%u\n", i, i, i);
    }
    text_add(&w.il, " ret %%sum%u\n}", VALUES - 1);
    check_results_with((phial_options){.unoptimised = true}, text_string(&w.il));
    text_free(&w.il);
}

static uint64_t from_environment(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void check_seeds(void (*check)(uint64_t seed), uint64_t default_runs)
{
    uint64_t first = from_environment("PHIAL_TEST_SEED", 1);
    uint64_t runs = from_environment("PHIAL_TEST_RUNS", default_runs);
    for (uint64_t seed = first; seed < first + runs; seed++)
        check(seed);
}

static void folding_keeps_every_result(void **state)
{
    (void)state;
    check_seeds(check_program, DEFAULT_RUNS);
}

static void code_is_right_without_folding(void **state)
{
    (void)state;
    check_seeds(check_bare_program, DEFAULT_RUNS / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_every_result),
        cmocka_unit_test(code_is_right_without_folding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
