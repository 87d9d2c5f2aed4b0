/* Hash maps in an arena, from 64-bit keys to indices. A zeroed map is empty. */
#ifndef PHIAL_BASE_MAP_H
#define PHIAL_BASE_MAP_H

#include "base/arena.h"

struct map_entry {
    uint64_t key;
    uint32_t value;
    bool taken;
};

struct map {
    struct map_entry *entries;
    uint32_t count, capacity; /* capacity is 0 or a power of two */
};

/* Makes room for `count` keys in all. */
void ph_map_reserve(struct arena *arena, struct map *map, uint32_t count);

static inline uint32_t hash_word(uint64_t word)
{
    return (uint32_t)((word ^ word >> 31) * 0x9e3779b97f4a7c15u >> 32);
}

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* The entry that holds `key`, or the empty one where it belongs. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    uint32_t mask = map->capacity - 1, i = hash_word(key) & mask;
    while (map->entries[i].taken && map->entries[i].key != key)
        i = (i + 1) & mask;
    return &map->entries[i];
}

/* The value of `key`, or NONE. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    if (map->count == 0)
        return NONE;
    const struct map_entry *entry = map_probe(map, key);
    return entry->taken ? entry->value : NONE;
}

/* Where the value of `key` is kept, until the next key is added. A new key's value is NONE. */
static inline uint32_t *map_slot(struct arena *arena, struct map *map, uint64_t key)
{
    if (UNLIKELY(map->count >= map->capacity / 2))
        ph_map_reserve(arena, map, map->count + 1);
    struct map_entry *entry = map_probe(map, key);
    if (!entry->taken) {
        *entry = (struct map_entry){key, NONE, true};
        map->count++;
    }
    return &entry->value;
}

#endif
