/* Bit masks, and bit sets made of them. */
#ifndef PHIAL_BASE_BITS_H
#define PHIAL_BASE_BITS_H

#include "base/base.h"

static inline uint64_t bit(unsigned n)
{
    return (uint64_t)1 << n;
}

/* The lowest `n` bits, for `n` up to 64. */
static inline uint64_t low_bits(unsigned n)
{
    return n < 64 ? bit(n) - 1 : UINT64_MAX;
}

static inline bool is_power_of_two(uint64_t n)
{
    return n != 0 && (n & (n - 1)) == 0;
}

static inline unsigned count_bits(uint64_t mask)
{
    mask -= mask >> 1 & 0x5555555555555555u;
    mask = (mask & 0x3333333333333333u) + (mask >> 2 & 0x3333333333333333u);
    mask = (mask + (mask >> 4)) & 0x0f0f0f0f0f0f0f0fu;
    return (unsigned)(mask * 0x0101010101010101u >> 56);
}

/* `mask` is not 0. */
static inline unsigned lowest_bit(uint64_t mask)
{
#if HAVE_GNU_BUILTINS
    return (unsigned)__builtin_ctzll(mask);
#else
    return count_bits(~mask & (mask - 1));
#endif
}

/* `mask` is not 0. */
static inline unsigned highest_bit(uint64_t mask)
{
#if HAVE_GNU_BUILTINS
    return 63 - (unsigned)__builtin_clzll(mask);
#else
    unsigned n = 0;
    while (mask >>= 1)
        n++;
    return n;
#endif
}

/* `condition ? yes : no`, without a branch: for where one would often be mispredicted. */
static inline uint32_t if_else(bool condition, uint32_t yes, uint32_t no)
{
    return no ^ ((yes ^ no) & -(uint32_t)condition);
}

/* Declares `n`, and runs once for each set bit of `mask`, lowest first. `mask` is read once. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `n` is a name being declared */
#define FOR_BITS(n, mask)                                                                          \
    for (uint64_t n##_left = (mask), n = 0; n##_left && (n = lowest_bit(n##_left), true);          \
         n##_left &= n##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A bit set is an array of bitset_words(n) words. */
static inline size_t bitset_words(size_t n)
{
    return (n + 63) / 64;
}

static inline bool bitset_has(const uint64_t *set, uint32_t n)
{
    return set[n / 64] >> n % 64 & 1;
}

static inline void bitset_add(uint64_t *set, uint32_t n)
{
    set[n / 64] |= bit(n % 64);
}

#endif
