/* The inline functions of <phial/maps.h>, as symbols that Rust can call. */
#ifndef PHIAL_RUST_MAPS_H
#define PHIAL_RUST_MAPS_H

#include "include/phial/maps.h"

const phial_map *phial_rust_find_map(const void *start, const void *end,
                                     const void *return_address);
const phial_map *phial_rust_find_linked_map(const void *return_address);
phial_walk phial_rust_walk_from(phial_frame frame, phial_map_finder *find, void *user);
void **phial_rust_next_root(phial_walk *walk);
phial_guard_values phial_rust_guard_values_of(phial_frame frame, phial_map_finder *find,
                                              void *user);
bool phial_rust_next_guard_value(phial_guard_values *values, phial_guard_value *value);

#endif
