#include "base/sort.h"

enum { SHORT_RUN = 16, FEW_WORDS = 48 };

static void insertion_sort(uint64_t *words, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        uint32_t j = i;
        if (i <= SHORT_RUN) {
            /* To pass over all of these is quicker than to mispredict where to stop. */
            for (j = 0; j < i; j++) {
                uint64_t other = words[j];
                words[j] = MIN(other, word);
                word = MAX(other, word);
            }
        } else {
            for (; j > 0 && words[j - 1] > word; j--)
                words[j] = words[j - 1];
        }
        words[j] = word;
    }
}

static void sort_by_byte(uint64_t *to, const uint64_t *from, uint32_t count, unsigned shift)
{
    uint32_t start[257] = {0};
    for (uint32_t i = 0; i < count; i++)
        start[(from[i] >> shift & 0xff) + 1]++;
    for (unsigned byte = 0; byte < 256; byte++)
        start[byte + 1] += start[byte];
    for (uint32_t i = 0; i < count; i++)
        to[start[from[i] >> shift & 0xff]++] = from[i];
}

void ph_sort_words(struct arena *arena, uint64_t *words, uint32_t count)
{
    if (count <= FEW_WORDS) {
        insertion_sort(words, count);
        return;
    }
    /* A radix sort, over only the bytes that can change the order. */
    uint64_t differing = 0;
    bool indices_ascend = true;
    for (uint32_t i = 1; i < count; i++) {
        differing |= words[i] ^ words[0];
        indices_ascend &= (uint32_t)words[i - 1] <= (uint32_t)words[i];
    }
    struct arena_mark mark = arena_mark(arena);
    uint64_t *from = words, *to = NEW(arena, uint64_t, count);
    for (unsigned shift = indices_ascend ? 32 : 0; shift < 64; shift += 8) {
        if (differing >> shift & 0xff) {
            sort_by_byte(to, from, count, shift);
            SWAP(uint64_t *, from, to);
        }
    }
    if (from != words)
        memcpy(words, from, count * sizeof *words);
    ph_arena_release(arena, mark);
}
