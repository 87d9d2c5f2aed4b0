/* Overlaying: private slots that are never in use at once take the same room in the frame.
 *
 * Ensures: a slot whose address escapes, and so may be used at any time, keeps its own room.
 * Method:  a slot lives from its first access to its last, in the order of the blocks, and through
 *          the whole of any loop around one. The slots are taken by where they start, and each goes
 *          into the room that fits best among a few that have come free. */
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/passes.h"

/* Fewer bytes than this are not worth a walk over the function. */
enum { LEAST_SAVED = 256, MOST_ROOMS = 32 };

struct lifetime {
    ref slot;
    uint32_t start, end; /* numbers of accesses */
};

struct overlay {
    struct func *f;
    struct arena *scratch;
    struct aliases aliases;
    struct map index_of;            /* by slot */
    VEC(struct lifetime) lifetimes; /* by start */
    index_vec in_loop;              /* those that the current outermost loop has touched */
    uint32_t now, loop_start;       /* the latter is NONE outside loops */
    bool is_unsure;
};

static bool may_save_enough(const struct func *f)
{
    uint64_t total = 0, largest = 0;
    FOR_INSTS (r, f, 0) {
        uint64_t size = inst_at(f, r)->op == OP_SLOT ? inst_at(f, r)->args[0] : 0;
        total += size;
        largest = MAX(largest, size);
    }
    return total - largest >= LEAST_SAVED;
}

static void note_access(struct overlay *o, ref address)
{
    struct location location = ph_locate(o->f, address, 0, 1);
    o->is_unsure |= location.anywhere;
    if (!is_private(&o->aliases, location))
        return;
    uint32_t *index = map_slot(o->scratch, &o->index_of, location.object);
    if (*index == NONE) {
        *index = o->lifetimes.count;
        VEC_PUSH(o->scratch, o->lifetimes,
                 (struct lifetime){location.object, MIN(o->now, o->loop_start), 0});
    }
    o->lifetimes.at[*index].end = o->now;
    if (o->loop_start != NONE)
        VEC_PUSH(o->scratch, o->in_loop, *index);
}

static void find_lifetimes(struct overlay *o)
{
    struct func *f = o->f;
    const struct flow *flow = ph_func_flow(f);
    for (uint32_t rank = 0, loop_end = 0; rank < flow->num_reached; rank++) {
        uint32_t block = flow->order[rank];
        if (o->loop_start == NONE && flow->loop_of[block] != 0) {
            o->loop_start = ++o->now;
            loop_end = flow->loops[flow->loop_of[block]].end;
        }
        FOR_INSTS (r, f, block) {
            const struct inst *inst = inst_at(f, r);
            o->now++;
            /* Two slots whose addresses are compared must differ. */
            bool has_two = inst->op == OP_BLIT || inst->op == OP_CMP;
            if (has_two || inst->op == OP_LOAD || inst->op == OP_STORE)
                note_access(o, inst->args[0]);
            if (has_two)
                note_access(o, inst->args[1]);
        }
        if (rank + 1 == loop_end) {
            while (o->in_loop.count)
                o->lifetimes.at[VEC_POP(o->in_loop)].end = o->now;
            o->loop_start = NONE;
        }
    }
}

/* The free room whose size is nearest to the slot's, or NULL. */
static struct lifetime *best_room(const struct func *f, struct lifetime *rooms, uint32_t count,
                                  struct lifetime wanted)
{
    struct lifetime *best = NULL;
    uint32_t size = inst_at(f, wanted.slot)->args[0], least = UINT32_MAX;
    for (struct lifetime *room = rooms; room != rooms + count; room++) {
        uint32_t held = inst_at(f, room->slot)->args[0],
                 difference = MAX(held, size) - MIN(held, size);
        if (room->end < wanted.start && difference < least) {
            best = room;
            least = difference;
        }
    }
    return best;
}

static void move_in(struct func *f, struct lifetime *room, struct lifetime guest)
{
    struct inst *host = inst_at(f, room->slot);
    host->args[0] = MAX(host->args[0], inst_at(f, guest.slot)->args[0]);
    host->sub = MAX(host->sub, inst_at(f, guest.slot)->sub);
    room->end = guest.end;
    /* The guest's address may be worked out before the host's is named. */
    ph_inst_unlink(f, room->slot);
    ph_inst_insert(f, first_after_params(f), room->slot);
    replace_value(f, guest.slot, room->slot);
}

unsigned ph_overlay_slots(struct func *f, const struct pass_context *context)
{
    if (f->returns_twice || !may_save_enough(f))
        return 0;
    struct overlay o = {.f = f,
                        .scratch = context->scratch,
                        .aliases = ph_find_aliases(f, context),
                        .loop_start = NONE};
    find_lifetimes(&o);
    if (o.is_unsure || o.lifetimes.count < 2)
        return 0;
    struct lifetime rooms[MOST_ROOMS];
    for (uint32_t i = 0, count = 0; i < o.lifetimes.count; i++) {
        struct lifetime *room = best_room(f, rooms, MIN(count, MOST_ROOMS), o.lifetimes.at[i]);
        if (room)
            move_in(f, room, o.lifetimes.at[i]);
        else
            rooms[count++ % MOST_ROOMS] = o.lifetimes.at[i];
    }
    ph_resolve_all(f);
    return 0;
}
