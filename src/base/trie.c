#include "base/trie.h"

#include "base/bits.h"

/* A result is remembered only if it took this long, which keeps the tables small. */
enum { STEPS_WORTH_SAVING = 64 };

void ph_trie_start(struct trie_pool *pool, struct arena *arena, uint32_t num_keys)
{
    *pool = (struct trie_pool){.arena = arena};
    while ((uint64_t)1 << (pool->height + TRIE_LEAF_BITS) < num_keys)
        pool->height++;
    VEC_PUSH(arena, pool->nodes, (struct trie_node){{TRIE_EMPTY, TRIE_EMPTY}});
}

static unsigned half_for(uint32_t key, unsigned height)
{
    return key >> (height + TRIE_LEAF_BITS - 1) & 1;
}

static trie leaf_for(uint32_t key)
{
    return (trie)1 << key % (1 << TRIE_LEAF_BITS);
}

bool ph_trie_has(const struct trie_pool *pool, trie set, uint32_t key)
{
    for (unsigned height = pool->height; height > 0; height--)
        set = pool->nodes.at[set].halves[half_for(key, height)];
    return set & leaf_for(key);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a key has bits */
static void list_keys(const struct trie_pool *pool, trie set, unsigned height, uint32_t path,
                      struct arena *arena, index_vec *keys)
{
    FOR_BITS (low, height == 0 ? set : 0)
        VEC_PUSH(arena, *keys, path << TRIE_LEAF_BITS | (uint32_t)low);
    for (unsigned half = 0; half < 2 && height > 0 && set != TRIE_EMPTY; half++)
        list_keys(pool, pool->nodes.at[set].halves[half], height - 1, 2 * path + half, arena, keys);
}

void ph_trie_list(const struct trie_pool *pool, trie set, struct arena *arena, index_vec *keys)
{
    list_keys(pool, set, pool->height, 0, arena, keys);
}

static bool has_halves(const struct trie_pool *pool, trie set, struct trie_node node)
{
    return memcmp(&pool->nodes.at[set], &node, sizeof node) == 0;
}

/* The set with these halves, which is `like` if that has them. */
static trie make_trie(struct trie_pool *pool, struct trie_node node, trie like)
{
    if (has_halves(pool, like, node))
        return like;
    if (has_halves(pool, TRIE_EMPTY, node))
        return TRIE_EMPTY;
    VEC_PUSH(pool->arena, pool->nodes, node);
    return pool->nodes.count - 1;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a key has bits */
static trie put_key(struct trie_pool *pool, trie set, unsigned height, uint32_t key, bool present)
{
    if (height == 0)
        return present ? set | leaf_for(key) : set & ~leaf_for(key);
    struct trie_node node = pool->nodes.at[set];
    trie *half = &node.halves[half_for(key, height)];
    *half = put_key(pool, *half, height - 1, key, present);
    return make_trie(pool, node, set);
}

trie ph_trie_with(struct trie_pool *pool, trie set, uint32_t key)
{
    return put_key(pool, set, pool->height, key, true);
}

trie ph_trie_without(struct trie_pool *pool, trie set, uint32_t key)
{
    return put_key(pool, set, pool->height, key, false);
}

static trie combine_nodes(struct trie_pool *pool, enum trie_operation operation, trie a, trie b,
                          unsigned height);

/* The result of TRIE_OVERLAP is no set: it is only empty or not, as the intersection would be. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a key has bits */
static inline trie combine(struct trie_pool *pool, enum trie_operation operation, trie a, trie b,
                           unsigned height)
{
    /* Where one is empty or both are the same, what is right for masks is right for indices. */
    if (height > 0 && a != TRIE_EMPTY && b != TRIE_EMPTY && a != b)
        return combine_nodes(pool, operation, a, b, height);
    return operation == TRIE_UNION ? a | b : a & (operation == TRIE_OVERLAP ? b : ~b);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a key has bits */
static trie combine_nodes(struct trie_pool *pool, enum trie_operation operation, trie a, trie b,
                          unsigned height)
{
    struct map *results = &pool->results[operation];
    bool may_be_saved = (uint32_t)1 << height >= STEPS_WORTH_SAVING;
    trie result = may_be_saved ? map_get(results, pair_key(a, b)) : NONE;
    if (result != NONE)
        return result;
    uint32_t steps_before = pool->steps++;
    struct trie_node node = pool->nodes.at[a], other = pool->nodes.at[b];
    node.halves[0] = combine(pool, operation, node.halves[0], other.halves[0], height - 1);
    if (operation == TRIE_OVERLAP) {
        result =
            node.halves[0] || combine(pool, operation, node.halves[1], other.halves[1], height - 1);
    } else {
        node.halves[1] = combine(pool, operation, node.halves[1], other.halves[1], height - 1);
        result = has_halves(pool, a, node) ? a : make_trie(pool, node, b);
    }
    if (pool->steps - steps_before >= STEPS_WORTH_SAVING) {
        *map_slot(pool->arena, results, pair_key(a, b)) = result;
        pool->steps = steps_before + 1;
    }
    return result;
}

trie ph_trie_union(struct trie_pool *pool, trie set, trie other)
{
    return combine(pool, TRIE_UNION, set, other, pool->height);
}

trie ph_trie_difference(struct trie_pool *pool, trie set, trie other)
{
    return combine(pool, TRIE_DIFFERENCE, set, other, pool->height);
}

bool ph_tries_overlap(struct trie_pool *pool, trie set, trie other)
{
    return combine(pool, TRIE_OVERLAP, set, other, pool->height) != TRIE_EMPTY;
}
