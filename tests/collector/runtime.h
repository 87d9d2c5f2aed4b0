/* A run time for tests, whose collector moves every object at every call and poisons the old ones.
 *
 * A reference is null, an odd number, or the address of an object. This uses only <phial/maps.h>,
 * so it is also linked with programs for other targets. tests/oracle interprets the same calls. */
#ifndef TESTS_COLLECTOR_RUNTIME_H
#define TESTS_COLLECTOR_RUNTIME_H

#include <phial/maps.h>

struct cell {
    uint64_t number; /* odd, until it is where the object has moved to */
    void *fields[2];
};

/* Forgets all objects. Until this is called, maps are those of linked code. */
void gc_start(phial_map_finder *find, void *user);

/* The address of one of the calls below, or NULL: a resolver for phial_load(). */
void *gc_resolve(void *user, const char *name);

/* Each of these collects, so it is called at a safepoint. It aborts on a root that is no reference,
 * is stale, or is listed twice. */
void *gc_new(uint64_t number, void *left, void *right);
void gc_collect(void);
/* Calls back into compiled code, whose frames are then cut off from their callers' by this one. */
void *gc_call(void *(*function)(void *), void *argument);
/* A guard's handler. Returns an odd hash of `id` and of the values, with an object's number for it.
 */
uint64_t gc_exit(uint32_t id);

/* 0 if `now` is what a collection makes of `before`, and otherwise 1. */
uint64_t gc_is_stale(const void *before, const void *now);

#endif
