#include "maps.h"

const phial_map *phial_rust_find_map(const void *start, const void *end, const void *return_address)
{
    return phial_find_map(start, end, return_address);
}

#if defined(__GNUC__) && defined(__ELF__)
const phial_map *phial_rust_find_linked_map(const void *return_address)
{
    return phial_find_linked_map(NULL, return_address);
}
#endif

phial_walk phial_rust_walk_from(phial_frame frame, phial_map_finder *find, void *user)
{
    return phial_walk_from(frame, find, user);
}

void **phial_rust_next_root(phial_walk *walk)
{
    return phial_next_root(walk);
}

phial_guard_values phial_rust_guard_values_of(phial_frame frame, phial_map_finder *find, void *user)
{
    return phial_guard_values_of(frame, find, user);
}

bool phial_rust_next_guard_value(phial_guard_values *values, phial_guard_value *value)
{
    return phial_next_guard_value(values, value);
}
