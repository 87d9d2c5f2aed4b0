/* Random machines, and random functions that are valid on them. */
#ifndef TESTS_REGALLOC_GENERATE_H
#define TESTS_REGALLOC_GENERATE_H

#include <phial/regalloc.h>

struct generator;

struct generator *generator_new(void);
void generator_free(struct generator *generator);

/* From now on, no function is extended. */
void generate_only_plain(struct generator *generator);

/* The function and its machine depend on `seed` alone, and last until the next call. One seed
 * in 16 gives a large function, and one in 256 has over a thousand values live at once. About a
 * third are extended. */
const phial_ra_func *generate_function(struct generator *generator, uint64_t seed);

/* Whether, from now on, machines have registers that overlap, and some functions have sizes. */
void generate_overlaps(struct generator *generator, bool has_overlaps);

/* A number below `bound`, which is not 0. The stream is SplitMix64. */
static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return (uint32_t)(((z ^ z >> 31) >> 32) * bound >> 32);
}

#endif
