/* Which accesses can touch the same bytes.
 *
 * The IL has no types to go by, so there are three ways to tell accesses apart: they lie in
 * different objects (slots and symbols), at different offsets from one base, or one of them is in
 * a private slot, which no call and no unknown pointer can reach. */
#ifndef PHIAL_OPT_ALIAS_H
#define PHIAL_OPT_ALIAS_H

#include "opt/pass.h"

struct aliases {
    const struct func *f;
    const struct call_graph *calls;
    uint32_t
        count;     /* of instructions when it was made; later ones are followed to their operands */
    ref *object;   /* the OP_SLOT or OP_SYMBOL that a value points into, or 0 if it is not known */
    bool *escapes; /* of a slot: its address may be known elsewhere. All do if `returns_twice` */
};

/* `size` bytes at `base` + `offset`. */
struct location {
    ref object;
    ref base; /* 0 if `offset` is from the start of the object */
    int64_t offset;
    uint32_t size;
};

/* One walk over the function; the result is in the context's scratch arena. */
struct aliases ph_find_aliases(struct func *f, const struct pass_context *context);

/* What a load or a store touches. */
struct location ph_location_of(const struct aliases *aliases, ref access);

/* Assumes that a `base` which both share has one value at both. */
bool ph_may_overlap(const struct aliases *aliases, struct location a, struct location b);

/* Whether `writer`, any instruction that WRITES, may change what is at `location`. */
bool ph_may_write(const struct aliases *aliases, ref writer, struct location location);

/* Whether `location` is in data that nothing ever writes. */
bool ph_is_read_only(const struct aliases *aliases, struct location location);

/* Whether it lies within a slot or data of this module, so that reading it cannot trap. */
bool ph_is_readable(const struct aliases *aliases, struct location location);

static inline bool is_private(const struct aliases *aliases, struct location location)
{
    return inst_at(aliases->f, location.object)->op == OP_SLOT &&
           !aliases->escapes[location.object];
}

/* Marks the values that decide whether a loop ends: the conditions of its exits, and what they are
 * computed from inside it. A marked load may be polling a flag that another thread or a signal
 * handler sets, so it stays in its loop unless it is private or read-only. */
bool *ph_find_polled(struct func *f, struct arena *arena);

#endif
