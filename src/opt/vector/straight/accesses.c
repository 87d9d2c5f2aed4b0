/* When neighbouring accesses may become one, and when a load that does would stall.
 *
 * Loads only move up and stores only move down. Each is checked against what it passes, where that
 * stands now. This misses only a load and a store that pass each other half way, so a pack of
 * stores is checked once more against any pack of loads that it ends up in the midst of. */
#include "opt/vector/straight/packs.h"

enum {
    RECENT = 32,     /* instructions, for which a store may still be on its way to the cache */
    MOST_STORES = 32 /* near one address, that are looked at */
};

static bool is_of_slot(const struct packer *p, struct location location)
{
    return inst_at(p->f, location.object)->op == OP_SLOT;
}

static bool touches(struct packer *p, ref access, struct location location)
{
    struct location own = location_of(&p->aliases, access);
    if (!ph_may_overlap(&p->aliases, own, location))
        return false;
    if (p->aliases.escapes || own.object == location.object ||
        !(is_of_slot(p, own) || is_of_slot(p, location)))
        return true;
    p->aliases = ph_find_aliases(p->f, p->context);
    return ph_may_overlap(&p->aliases, own, location);
}

static const struct pack *owner_of(const struct packer *p, ref r)
{
    pack_index owner = p->scalars[r].owner;
    return owner ? pack_at(p, owner) : NULL;
}

/* Whether the access `moved` cannot pass `other`. Nothing passes a call, which may not return. */
static bool is_blocked_by(struct packer *p, ref moved, struct location location, ref other)
{
    const struct inst *inst = inst_at(p->f, other);
    if (inst->op == OP_LOAD)
        return inst_at(p->f, moved)->op == OP_STORE && touches(p, other, location);
    if (inst->op == OP_STORE)
        return touches(p, other, location);
    return op_is(inst->op, READS | WRITES | EFFECT);
}

/* From the anchor of a pack of loads to one of them. */
static bool can_raise(struct packer *p, ref load, ref anchor)
{
    struct location location = location_of(&p->aliases, load);
    for (ref r = anchor; r != load; r = inst_at(p->f, r)->next) {
        if (is_blocked_by(p, load, location, r))
            return false;
        const struct pack *stores = inst_at(p->f, r)->op == OP_STORE ? owner_of(p, r) : NULL;
        for (unsigned i = 0; stores && stores->anchor == r && i < stores->bundle.count; i++)
            if (touches(p, stores->bundle.lanes[i], location))
                return false;
    }
    return true;
}

/* From a store to the anchor of its pack. */
static bool can_lower(struct packer *p, ref store, ref anchor)
{
    struct location location = location_of(&p->aliases, store);
    for (ref r = store; r != anchor;) {
        r = inst_at(p->f, r)->next;
        if (is_blocked_by(p, store, location, r))
            return false;
        const struct pack *loads = inst_at(p->f, r)->op == OP_LOAD ? owner_of(p, r) : NULL;
        for (unsigned i = 0; loads && loads->anchor == r && i < loads->bundle.count; i++)
            if (touches(p, loads->bundle.lanes[i], location))
                return false;
    }
    return true;
}

bool ph_can_join_accesses(struct packer *p, const struct bundle *bundle, ref anchor)
{
    bool loads = inst_at(p->f, anchor)->op == OP_LOAD;
    for (unsigned i = 0; i < bundle->count; i++) {
        ref r = bundle->lanes[i];
        uint32_t here = position_of(p, r), there = position_of(p, anchor);
        uint32_t distance = loads ? here - there : there - here;
        if (distance > MOST_DISTANCE)
            return false;
        p->fuel -= distance / 4;
        if (loads ? !can_raise(p, r, anchor) : !can_lower(p, r, anchor))
            return false;
    }
    return true;
}

/* ---- Stalls --------------------------------------------------------------------------------- */

static uint64_t store_key(struct spot spot, int distance)
{
    uint64_t line = (uint64_t)spot.offset / VECTOR_SIZE + (uint64_t)distance;
    return pair_key(hash_word(spot.base), (uint32_t)line);
}

void ph_note_store(struct packer *p, ref store)
{
    uint32_t *last = map_slot(p->context->scratch, &p->stores, store_key(spot_of(p->f, store), 0));
    p->scalars[store].next_store = *last;
    *last = store;
}

/* Whether `store`, as it is planned, writes some of the 16 bytes at `offset` from its own base, but
 * not all. */
static bool writes_part(const struct packer *p, ref store, int64_t offset)
{
    const struct pack *pack = owner_of(p, store);
    int64_t start = spot_of(p->f, pack ? pack->bundle.lanes[0] : store).offset;
    int64_t end = start + (pack ? VECTOR_SIZE : access_size(inst_at(p->f, store)->sub));
    return start < offset + VECTOR_SIZE && end > offset &&
           (start > offset || end < offset + VECTOR_SIZE);
}

/* Anywhere in the function, since a loop or another call of it may come back to the load. */
static bool is_written_in_parts(const struct packer *p, struct spot spot)
{
    unsigned count = 0;
    for (int distance = -1; distance <= 1; distance++)
        for (ref r = map_get(&p->stores, store_key(spot, distance)); r != NONE;
             r = p->scalars[r].next_store)
            if (++count > MOST_STORES ||
                (spot_of(p->f, r).base == spot.base && writes_part(p, r, spot.offset)))
                return true;
    return false;
}

/* What ran just before `r`, if only one thing can have; or 0. */
static ref previous(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    const struct block *block = block_at(f, inst->block);
    if (inst->prev || block->preds.count != 1)
        return inst->prev;
    return block_at(f, block->preds.at[0].block)->last;
}

/* Through another pointer, a store is taken to reach the same bytes if it is to the same field, or
 * into the same object. Where it is not known what ran before, anything may have been stored. */
enum stall ph_foresee_stall(struct packer *p, const struct bundle *loads, ref anchor)
{
    struct spot spot = spot_of(p->f, loads->lanes[0]);
    struct location location = location_of(&p->aliases, loads->lanes[0]);
    location.size = VECTOR_SIZE;
    if (is_of_slot(p, location) || is_written_in_parts(p, spot))
        return STALL_LIKELY;
    if (ph_is_read_only(&p->aliases, location))
        return STALL_UNLIKELY;
    enum stall stall = STALL_UNLIKELY;
    ref r = anchor;
    for (unsigned n = 0; r && n < RECENT; n++, r = previous(p->f, r)) {
        const struct inst *inst = inst_at(p->f, r);
        if (!op_is(inst->op, WRITES) || !ph_may_write(&p->aliases, r, location))
            continue;
        if (inst->op == OP_STORE && spot_of(p->f, r).base != spot.base &&
            (writes_part(p, r, spot.offset) ||
             (location.object && location_of(&p->aliases, r).object)))
            return STALL_LIKELY;
        stall = STALL_POSSIBLE;
    }
    return r ? stall : STALL_POSSIBLE;
}
