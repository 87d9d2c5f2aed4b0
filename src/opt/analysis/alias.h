/* Which accesses can touch the same bytes.
 *
 * The IL has no types to go by, so there are three ways to tell accesses apart: they lie in
 * different objects (slots and symbols), at different offsets from one base, or one of them is in
 * a private slot, which no call and no unknown pointer can reach.
 *
 * A slot or unexported data is private if its address, plus any offset, is only used to access
 * memory or to compare. Then no other object's address can be made to point into it either. */
#ifndef PHIAL_OPT_ANALYSIS_ALIAS_H
#define PHIAL_OPT_ANALYSIS_ALIAS_H

#include "ir/promise.h"
#include "opt/pass.h"

struct aliases {
    const struct func *f;
    const struct call_graph *calls;
    const bool *escapes; /* by OP_SLOT: its address may be known elsewhere. If NULL, all may */
};

/* `size` bytes at `base` + `offset`. */
struct location {
    ref object; /* the OP_SLOT or OP_SYMBOL that it lies in, or 0 if that is not known */
    ref base;   /* 0 if `offset` is from the start of the object */
    int64_t offset;
    uint32_t size;
    bool may_stray;          /* what is added to the object may be the distance to another */
    bool may_add_difference; /* and may be the plain difference of their addresses */
    bool anywhere; /* its address could not be followed, so it may even be in a private slot */
};

/* At most one walk over the function. The result is in the context's scratch arena, and holds
 * until a slot is added or its address gets a new kind of use. */
struct aliases ph_find_aliases(struct func *f, const struct pass_context *context);

/* Flags, by opcode: its first or second operand may be an address without harm, and its result is
 * then as good as that address. */
enum harmless_use { HARMLESS_FIRST = 1, HARMLESS_SECOND = 2, HARMLESS_BOTH = 3, DERIVES = 4 };

/* The uses that leave an object private. */
extern const uint8_t ph_private_uses[NUM_OPS];

/* Marks the values that have some other use, and those that they are derived from. */
bool *ph_find_leaks(const struct func *f, const uint8_t harmless[NUM_OPS], struct arena *arena);

bool ph_lets_slot_escape(const struct func *f, struct arena *scratch);

static inline bool is_sum(unsigned op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_COPY || op == OP_THREAD;
}

static inline bool is_object_address(const struct inst *inst)
{
    return inst->op == OP_SLOT || inst->op == OP_SYMBOL;
}

/* Looks for the one object among the terms of the sum `location->base`. `promises` are those that
 * an access there makes for itself. */
void ph_find_object(const struct func *f, struct location *location, unsigned promises);

static inline struct location promised_location(const struct func *f, ref address, int64_t offset,
                                                uint32_t size, unsigned promises)
{
    const struct inst *inst = inst_at(f, address);
    struct location location = {.base = address, .offset = offset, .size = size};
    if (is_object_address(inst)) {
        location.object = address;
        location.base = 0;
        if (inst->op == OP_SYMBOL)
            location.offset = (int64_t)((uint64_t)offset + inst->bits);
    } else if (is_sum(inst->op)) {
        ph_find_object(f, &location, promises);
    }
    return location;
}

static inline struct location location_at(const struct func *f, ref address, int64_t offset,
                                          uint32_t size)
{
    return promised_location(f, address, offset, size, 0);
}

/* What a load or a store touches. */
static inline struct location location_of(const struct aliases *aliases, ref access)
{
    const struct inst *inst = inst_at(aliases->f, access);
    return promised_location(aliases->f, inst->args[0], (int32_t)inst->args[2],
                             access_size(inst->sub), inst->flags);
}

/* Assumes that a `base` which both share has one value at both. */
bool ph_may_overlap(const struct aliases *aliases, struct location a, struct location b);

/* Makes `span` cover `other` too, which has the same base, unless it would grow too large. */
bool ph_widen_location(struct location *span, struct location other);

/* Whether it may overlap some location that is_in_slot(). */
bool ph_may_reach_slots(const struct func *f, struct location location);

/* Whether `writer`, any instruction that WRITES, may change what is at `location`. */
bool ph_may_write(const struct aliases *aliases, ref writer, struct location location);

/* Whether `location` is in data that nothing ever writes. Only late passes know. */
bool ph_is_read_only(const struct aliases *aliases, struct location location);

/* Whether an access may be moved, merged or dropped, by promise or because `location` is private.
 * Any other keeps its width and its place, since it may be a device's, or be there to trap. */
bool ph_is_plain(const struct aliases *aliases, ref access, struct location location);

/* The same at its own location, in a pass that may not need the rest. `*aliases` is zeroed at
 * first, and is filled in when it has to be. */
bool ph_is_plain_access(struct aliases *aliases, struct func *f, const struct pass_context *context,
                        ref access);

/* Whether a pure instruction may run at another time than its own, if it is sure to run. */
static inline bool may_move(const struct func *f, const struct inst *inst)
{
    return func_promises(f, PROMISE_PLAIN_MEMORY) || !may_trap(f, inst);
}

/* For a pass that runs copies of a loop's block one after another: keeps each of its loads from
 * being satisfied by the iteration before, unless its memory is plain. */
void ph_keep_loads(struct func *f, block_index block);

/* Whether it lies within a slot or data of this module, so that reading it cannot trap. */
bool ph_is_readable(const struct aliases *aliases, struct location location);

/* Whether it is surely in one of the function's slots. */
static inline bool is_in_slot(const struct func *f, struct location location)
{
    return inst_at(f, location.object)->op == OP_SLOT && !location.may_stray;
}

static inline bool is_private(const struct aliases *aliases, struct location location)
{
    return inst_at(aliases->f, location.object)->op == OP_SLOT && aliases->escapes &&
           !aliases->escapes[location.object];
}

#endif
