/* Sets of names, numbered in the order in which they were added. A zeroed set is empty. */
#ifndef PHIAL_OBJ_NAMES_H
#define PHIAL_OBJ_NAMES_H

#include "base/map.h"
#include "base/vec.h"

/* The arguments that "%.*s" takes, for as much of a name as leaves room in a message. */
#define SHORT_NAME(name) (int)MIN((name).length, 200), (name).at

struct name_set {
    VEC(struct string) names;
    struct map by_hash;
};

/* FNV-1a. */
static inline uint64_t hash_name(struct string name)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (uint32_t i = 0; i < name.length; i++)
        hash = (hash ^ (uint8_t)name.at[i]) * 0x100000001b3u;
    return hash;
}

/* The number of `name`, or NONE. `*key` is where it is, or belongs: a name whose hash is taken by
 * another has the next free key. */
static inline uint32_t probe_name(const struct name_set *set, struct string name, uint64_t *key)
{
    for (*key = hash_name(name);; ++*key) {
        uint32_t index = map_get(&set->by_hash, *key);
        if (index == NONE || string_equal(set->names.at[index], name))
            return index;
    }
}

static inline uint32_t find_name(const struct name_set *set, struct string name)
{
    uint64_t key;
    return probe_name(set, name, &key);
}

/* The number of `name`, which is added, but not copied, if it is new. */
static inline uint32_t intern_name(struct arena *arena, struct name_set *set, struct string name)
{
    uint64_t key;
    uint32_t index = probe_name(set, name, &key);
    if (index == NONE) {
        index = set->names.count;
        VEC_PUSH(arena, set->names, name);
        *map_slot(arena, &set->by_hash, key) = index;
    }
    return index;
}

static inline bool starts_with(struct string name, struct string prefix)
{
    return name.length >= prefix.length && memcmp(name.at, prefix.at, prefix.length) == 0;
}

/* In every format, such a symbol stays out of the symbol table if it can, unless it is exported. */
static inline bool is_private_name(struct string name)
{
    return starts_with(name, STRING(".L"));
}

static inline struct string join_names(struct arena *arena, struct string head, struct string tail)
{
    char *at = NEW(arena, char, (uint64_t)head.length + tail.length);
    memcpy(at, head.at, head.length);
    memcpy(at + head.length, tail.at, tail.length);
    return (struct string){at, head.length + tail.length};
}

#endif
