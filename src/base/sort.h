/* Sorting. Callers pack a key above an index in one word, which also makes the order total. */
#ifndef PHIAL_BASE_SORT_H
#define PHIAL_BASE_SORT_H

#include "base/arena.h"

/* Sorts upwards, in linear time. The arena is left as it was found. */
void ph_sort_words(struct arena *arena, uint64_t *words, uint32_t count);

/* A key that sorts as `weight` does, which is not negative. */
static inline uint32_t weight_key(float weight)
{
    uint32_t key;
    memcpy(&key, &weight, sizeof key);
    return key;
}

#endif
