/* The generator's random choices, and constants that favour the edges of each type. */
#include <string.h>

#include "generator.h"

/* SplitMix64. */
uint64_t random_bits(Generator *g)
{
    uint64_t bits = g->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

unsigned below(Generator *g, unsigned limit)
{
    return (unsigned)((random_bits(g) >> 32) * limit >> 32);
}

bool chance(Generator *g, unsigned percent)
{
    return below(g, 100) < percent;
}

char letter_of(Generator *g, const char *letters)
{
    return letters[below(g, (unsigned)strlen(letters))];
}

char any_type(Generator *g)
{
    return letter_of(g, chance(g, g->float_percent) ? "sd" : "wl");
}

size_t weighted(Generator *g, const unsigned *weights, size_t stride, size_t count,
                const unsigned *bias)
{
    unsigned total = 0;
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned weight = weights[i * stride / sizeof *weights] * bias[i];
        total += weight;
        if (below(g, total) < weight)
            chosen = i;
    }
    return chosen;
}

static uint64_t integer_bits(Generator *g, unsigned width)
{
    /* Where immediates and types end, on one target or another. */
    static const unsigned edges[] = {5, 6, 7, 8, 11, 12, 15, 16, 20, 24, 31, 31, 32, 32, 63};
    unsigned kind = below(g, 10), shift = below(g, width);
    uint64_t bits = random_bits(g);
    switch (kind) {
    case 0:
        return bits % 3 - 1;
    case 1:
    case 2:
        return bits % 40;
    case 3:
        return UINT64_C(1) << shift;
    case 4:
    case 5:
        bits = (UINT64_C(1) << ONE_OF(g, edges)) + bits % 3 - 1;
        return chance(g, 30) ? -bits : bits;
    case 6: /* a run of ones */
        return UINT64_MAX >> bits % 64 << shift;
    case 7:
        return chance(g, 30) ? -(bits >> (63 - shift)) : bits >> (63 - shift);
    default:
        return bits;
    }
}

static Term float_constant(Generator *g, char type)
{
    static const char *const special[] = {
        "0",   "-0", "1",     "-1",   "2",      "0.5",        "0.1",         "inf", "-inf",
        "nan", "4",  "1e-40", "1e30", "0x1p31", "4294967295", "-2147483648", "1.5", "0x1p63",
    };
    if (chance(g, 10))
        return integer(type, random_bits(g));
    if (chance(g, 45))
        return term(type, "%c_%s", type, ONE_OF(g, special));
    int whole = (int)below(g, 200) - 100;
    return term(type, "%c_%d.%u", type, whole, below(g, 1000));
}

Term any_constant(Generator *g, char type)
{
    Term constant = is_floating(type) ? float_constant(g, type)
                                      : integer(type, integer_bits(g, 8 * bytes_of(type)));
    constant.is_exact = true;
    return constant;
}
