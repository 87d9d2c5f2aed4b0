#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

/* Cells are taken round a ring, so an old address stays wrong for a long time. */
enum { RING_SIZE = 1 << 18, MOST_LIVE = 1 << 13, POISON = 0xde };

/* A call from compiled code that has called back. */
struct exit {
    phial_frame frame;
    const struct exit *older;
};

static struct cell ring[RING_SIZE];
static struct cell *old_start, *old_end, *start = ring, *end = ring;
static const struct exit *exits;
static phial_map_finder *finder = phial_find_linked_map;
static void *finder_user;

static void require(bool holds, const char *fault)
{
    if (!holds) {
        fprintf(stderr, "collector: %s\n", fault);
        abort();
    }
}

static bool is_object(const void *reference)
{
    return reference && !((uintptr_t)reference & 1);
}

static struct cell *add_cell(struct cell contents)
{
    require(end - start < MOST_LIVE, "there are too many objects");
    *end = contents;
    return end++;
}

static void forward(void **place)
{
    if (!is_object(*place))
        return;
    uintptr_t offset = (uintptr_t)*place - (uintptr_t)old_start;
    require(offset < (uintptr_t)old_end - (uintptr_t)old_start && offset % sizeof(struct cell) == 0,
            "a root or a field is not the address of an object");
    struct cell *cell = *place;
    if (cell->number & 1)
        cell->number = 2 * (uint64_t)(add_cell(*cell) - ring);
    *place = &ring[cell->number / 2];
}

static void collect(phial_frame caller, void **own_roots, size_t count)
{
    require(finder(finder_user, caller.return_address), "a safepoint has no map");
    old_start = start;
    old_end = end;
    start = end = ring + RING_SIZE - end < MOST_LIVE ? ring : end;
    for (size_t i = 0; i < count; i++)
        forward(&own_roots[i]);
    struct exit newest = {caller, exits};
    for (const struct exit *exit = &newest; exit; exit = exit->older) {
        phial_walk walk = phial_walk_from(exit->frame, finder, finder_user);
        for (void **root; (root = phial_next_root(&walk));)
            forward(root);
    }
    for (struct cell *cell = start; cell != end; cell++) {
        forward(&cell->fields[0]);
        forward(&cell->fields[1]);
    }
    memset(old_start, POISON, (size_t)(old_end - old_start) * sizeof *old_start);
}

void gc_start(phial_map_finder *find, void *user)
{
    finder = find;
    finder_user = user;
    start = end;
    exits = NULL;
}

void *gc_new(uint64_t number, void *left, void *right)
{
    struct cell cell = {number | 1, {left, right}};
    collect(PHIAL_CALLER(), cell.fields, 2);
    return add_cell(cell);
}

void gc_collect(void)
{
    collect(PHIAL_CALLER(), NULL, 0);
}

void *gc_call(void *(*function)(void *), void *argument)
{
    struct exit exit = {PHIAL_CALLER(), exits};
    collect(exit.frame, &argument, 1);
    exits = &exit;
    void *result = function(argument);
    exits = exit.older;
    return result;
}

uint64_t gc_exit(uint32_t id)
{
    phial_frame caller = PHIAL_CALLER();
    collect(caller, NULL, 0);
    uint64_t hash = id;
    phial_guard_values values = phial_guard_values_of(caller, finder, finder_user);
    for (phial_guard_value value; phial_next_guard_value(&values, &value);) {
        const struct cell *cell;
        memcpy((void *)&cell, &value.bits, sizeof value.bits);
        bool has_number = value.type == PHIAL_GUARD_REFERENCE && is_object(cell);
        hash = hash * 1000003 + (has_number ? cell->number : value.bits) + value.type;
    }
    return 2 * hash + 1;
}

uint64_t gc_is_stale(const void *before, const void *now)
{
    return is_object(now) ? before == now || !is_object(before) : before != now;
}

void *gc_resolve(void *user, const char *name)
{
    (void)user;
    static const struct {
        const char *name;
        void (*function)(void);
    } calls[] = {{"gc_new", (void (*)(void))gc_new},
                 {"gc_collect", gc_collect},
                 {"gc_call", (void (*)(void))gc_call},
                 {"gc_exit", (void (*)(void))gc_exit},
                 {"gc_is_stale", (void (*)(void))gc_is_stale}};
    void *address = NULL;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(name, calls[i].name) == 0)
            memcpy((void *)&address, (const void *)&calls[i].function, sizeof address);
    return address;
}
