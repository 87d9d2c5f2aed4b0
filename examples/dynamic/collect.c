/* Cheney's copying collector. Its only roots are those in phial's stack maps. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_ROOM = 1024, /* in pairs */
    MOVED = 3,       /* no value; as a car, it says that the cdr is the pair's new place */
    POISON = 0xdb    /* fills an old space, so that a stale reference cannot seem to work */
};

static value forward(struct collector *gc, value v)
{
    if (!is_pair(v))
        return v;
    struct pair *old = pair_of(v);
    if (old->car != MOVED) {
        *gc->next = *old;
        *old = (struct pair){MOVED, (value)(uintptr_t)gc->next++ + PAIR_TAG};
        gc->moved++;
    }
    return old->cdr;
}

static void copy_live_pairs(struct collector *gc, phial_frame caller)
{
    phial_walk walk = phial_walk_from(caller, phial_find_loaded_map, gc->code_heap);
    for (value *root; (root = (value *)phial_next_root(&walk));)
        *root = forward(gc, *root);
    for (struct pair *scan = gc->space; scan != gc->next; scan++) {
        scan->car = forward(gc, scan->car);
        scan->cdr = forward(gc, scan->cdr);
    }
}

void collect(struct collector *gc)
{
    size_t used = gc->space ? (size_t)(gc->next - gc->space) : 0;
    free(gc->old_space);
    gc->old_space = gc->space;
    gc->next = gc->space = malloc((2 * used + MIN_ROOM) * sizeof(struct pair));
    if (!gc->space)
        die("out of memory");

    copy_live_pairs(gc, PHIAL_CALLER());

    if (gc->old_space)
        memset(gc->old_space, POISON, used * sizeof(struct pair));
    gc->limit = gc->next + (gc->stress ? 1 : gc->next - gc->space + MIN_ROOM);
    gc->collections++;
}
