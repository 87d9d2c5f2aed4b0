#include "base/map.h"

void ph_map_reserve(struct arena *arena, struct map *map, uint32_t count)
{
    if (count <= map->capacity / 2)
        return;
    if (count > UINT32_MAX / 4)
        ph_fail(arena->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    struct map grown = {.count = map->count, .capacity = 16};
    while (grown.capacity / 2 < count)
        grown.capacity *= 2;
    grown.entries = NEW_ZEROED(arena, struct map_entry, grown.capacity);
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].taken)
            *map_probe(&grown, map->entries[i].key) = map->entries[i];
    *map = grown;
}
