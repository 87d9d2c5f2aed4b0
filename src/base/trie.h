/* Persistent sets of small integers, as binary tries that share their parts.
 *
 * A set never changes: an operation returns another, which shares with its operands all that it
 * can. Results are remembered, as for binary decision diagrams (Bryant, 1986), so an operation on
 * sets that differ little from an earlier pair takes time only for the difference. A thousand sets
 * of a thousand keys, each one key away from the last, take ten thousand words, not a million. */
#ifndef PHIAL_BASE_TRIE_H
#define PHIAL_BASE_TRIE_H

#include "base/map.h"
#include "base/vec.h"

/* At height 0 it is a mask of keys, and above that the index of a node. */
typedef uint32_t trie;

enum { TRIE_EMPTY, TRIE_LEAF_BITS = 5 };
enum trie_operation { TRIE_UNION, TRIE_DIFFERENCE, TRIE_OVERLAP, NUM_TRIE_OPERATIONS };

struct trie_node {
    trie halves[2];
};

/* Holds sets that may be combined with each other. */
struct trie_pool {
    struct arena *arena;
    unsigned height;
    VEC(struct trie_node) nodes;
    struct map results[NUM_TRIE_OPERATIONS];
    uint32_t steps; /* taken for results that are not remembered */
};

/* Its sets can hold the keys below `num_keys`. */
void ph_trie_start(struct trie_pool *pool, struct arena *arena, uint32_t num_keys);

bool ph_trie_has(const struct trie_pool *pool, trie set, uint32_t key);

/* Appends the keys to `keys`, in rising order. */
void ph_trie_list(const struct trie_pool *pool, trie set, struct arena *arena, index_vec *keys);

/* Each of these returns `set` itself if the result is equal to it. */
trie ph_trie_with(struct trie_pool *pool, trie set, uint32_t key);
trie ph_trie_without(struct trie_pool *pool, trie set, uint32_t key);
trie ph_trie_union(struct trie_pool *pool, trie set, trie other);
trie ph_trie_difference(struct trie_pool *pool, trie set, trie other);

bool ph_tries_overlap(struct trie_pool *pool, trie set, trie other);

#endif
