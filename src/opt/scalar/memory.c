/* Redundant loads and dead stores.
 *
 * Each instruction that writes starts a new state of memory, which links back to the one before,
 * and a join links back to those of its predecessors. A load looks for a dominating access to the
 * same place, and follows the links back to it for a bounded number of steps.
 *
 * No link leads back through a loop's header. So nothing is carried into a loop from before it or
 * from its last iteration, and a load that polls a flag is made in every one.
 *
 * A store is dead if another in its block covers it before anything reads it. The last few unread
 * stores are compared with each access. Older ones to slots are *shelved*: they are found by their
 * place, and count as read once anything reads their slot. */
#include "opt/scalar/memory.h"

#include "base/bits.h"
#include "ir/build.h"
#include "ir/debug/variables.h"
#include "opt/analysis/alias.h"

enum { MAX_STEPS_BACK = 48, MAX_OF_ONE_PLACE = 6, MAX_UNREAD = 8 };

enum state_kind { STATE_UNKNOWN, STATE_JOIN, STATE_STORE, STATE_WRITER };

struct state {
    uint32_t kind;
    uint32_t subject;  /* the block that joins, the store's index in `accesses`, or the writer */
    uint32_t previous; /* unless it is a join */
    ref seen_by;       /* the last load whose search came here */
};

struct known_access {
    struct location location;
    ref inst;
    block_index block;
    uint32_t state; /* just after it */
    uint32_t older; /* in its bucket */
    uint8_t access;
    bool is_store;
    bool has_supplied; /* a load */
    bool is_shelved;
};

struct memory {
    struct func *f;
    const struct flow *flow;
    struct arena *arena;
    struct aliases aliases;
    block_index block;
    uint32_t state;
    uint32_t *last_state; /* by block */
    VEC(struct state) states;
    VEC(struct known_access) accesses;
    uint32_t *buckets, bucket_mask;
    uint32_t unread[MAX_UNREAD], num_unread; /* stores in this block that nothing has read yet */
    uint32_t first_shelved, end_shelved;     /* any shelved store outside these has been read */
    struct map read_below;                   /* by slot: so have its own below this index */
    bool *is_read;                           /* by private slot */
    bool all_are_read;
};

struct memory *ph_memory_begin(struct func *f, const struct flow *flow,
                               const struct pass_context *context)
{
    struct arena *arena = context->scratch;
    struct memory *m = NEW(arena, struct memory, 1);
    *m = (struct memory){
        .f = f, .flow = flow, .arena = arena, .aliases = ph_find_aliases(f, context)};
    m->last_state = NEW_ZEROED(arena, uint32_t, f->blocks.count);
    m->bucket_mask = (uint32_t)low_bits(highest_bit(f->insts.count / 4 + 8));
    m->buckets = NEW_NONE(arena, uint32_t, m->bucket_mask + 1);
    if (m->aliases.escapes)
        m->is_read = NEW_ZEROED(arena, bool, f->insts.count);
    VEC_RESERVE(arena, m->states, f->insts.count / 8 + 4);
    VEC_RESERVE(arena, m->accesses, f->insts.count / 8 + 4);
    VEC_PUSH(arena, m->states, (struct state){STATE_UNKNOWN, 0, 0, 0});
    return m;
}

static inline void start_state(struct memory *m, enum state_kind kind, uint32_t subject)
{
    VEC_PUSH(m->arena, m->states, (struct state){kind, subject, m->state, 0});
    m->state = m->states.count - 1;
}

static inline bool has_shelved(const struct memory *m)
{
    return m->first_shelved != m->end_shelved;
}

static inline void note_all_read(struct memory *m)
{
    m->num_unread = 0;
    m->first_shelved = m->end_shelved;
}

void ph_memory_enter(struct memory *m, block_index block)
{
    const struct block *b = block_at(m->f, block);
    m->last_state[m->block] = m->state;
    m->block = block;
    note_all_read(m);
    if (block == 0 || is_loop_header(m->flow, block)) {
        start_state(m, STATE_UNKNOWN, 0);
        return;
    }
    m->state = m->last_state[b->preds.at[0].block];
    for (uint32_t i = 1; i < b->preds.count; i++) {
        if (m->last_state[b->preds.at[i].block] != m->state) {
            start_state(m, STATE_JOIN, block);
            return;
        }
    }
}

/* Whether no path from the state `since` to the present one writes to what `load` reads. */
static bool is_unchanged(struct memory *m, ref load, struct location location, uint32_t since)
{
    uint32_t queue[MAX_STEPS_BACK], count = 0;
    queue[count++] = m->state;
    for (uint32_t next = 0; next < count; next++) {
        struct state *state = &m->states.at[queue[next]];
        if (queue[next] == since || state->seen_by == load)
            continue;
        state->seen_by = load;
        if (state->kind == STATE_JOIN) {
            const struct block *join = block_at(m->f, state->subject);
            if (join->preds.count > MAX_STEPS_BACK - count)
                return false;
            for (uint32_t i = 0; i < join->preds.count; i++)
                queue[count++] = m->last_state[join->preds.at[i].block];
            continue;
        }
        if (state->kind == STATE_UNKNOWN || count == MAX_STEPS_BACK)
            return false;
        bool may_change =
            state->kind == STATE_STORE
                ? ph_may_overlap(&m->aliases, m->accesses.at[state->subject].location, location)
                : ph_may_write(&m->aliases, state->subject, location);
        if (may_change)
            return false;
        queue[count++] = state->previous;
    }
    return true;
}

/* Folding moves a symbol's offset into the access, so one object has one name here. */
static inline bool same_base(struct location a, struct location b)
{
    return a.base == b.base && a.object == b.object;
}

static inline uint32_t *bucket_of(const struct memory *m, struct location location)
{
    uint64_t key =
        pair_key(location.base ? location.base : location.object, (uint32_t)location.offset);
    return &m->buckets[hash_word(key) & m->bucket_mask];
}

/* A store can give any load that it covers. Another load saves work only if it is much the same. */
static inline bool can_supply(const struct known_access *known, struct location location,
                              unsigned access)
{
    if (known->location.size == location.size)
        return known->is_store || is_float_access(known->access) == is_float_access(access);
    return known->location.size > location.size && known->is_store &&
           is_integer_access(known->access);
}

/* Follows a bucket's chain from `link` to the next dominating access that starts at `location`. */
static inline uint32_t *next_at_place(struct memory *m, uint32_t *link, struct location location)
{
    while (*link != NONE) {
        struct known_access *known = &m->accesses.at[*link];
        if (!dominates(m->flow, known->block, m->block))
            *link = known->older; /* the walk never comes back under its block */
        else if (same_base(known->location, location) && known->location.offset == location.offset)
            break;
        else
            link = &known->older;
    }
    return link;
}

static struct known_access *find_access(struct memory *m, uint32_t *link, struct location location,
                                        unsigned access)
{
    for (unsigned i = 0; i < MAX_OF_ONE_PLACE; i++) {
        link = next_at_place(m, link, location);
        if (*link == NONE)
            break;
        struct known_access *known = &m->accesses.at[*link];
        if (can_supply(known, location, access))
            return known;
        link = &known->older;
    }
    return NULL;
}

static inline void remember(struct memory *m, uint32_t *bucket, struct location location, ref r)
{
    const struct inst *inst = inst_at(m->f, r);
    VEC_PUSH(m->arena, m->accesses,
             (struct known_access){location, r, m->block, m->state, *bucket, inst->sub,
                                   inst->op == OP_STORE, false, false});
    *bucket = m->accesses.count - 1;
}

static void read_shelved(struct memory *m, struct location location)
{
    if (is_in_slot(m->f, location))
        *map_slot(m->arena, &m->read_below, location.object) = m->end_shelved;
    else if (ph_may_reach_slots(m->f, location))
        m->first_shelved = m->end_shelved;
}

static inline void note_read(struct memory *m, struct location location)
{
    if (UNLIKELY(has_shelved(m)))
        read_shelved(m, location);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < m->num_unread; i++)
        if (!ph_may_overlap(&m->aliases, m->accesses.at[m->unread[i]].location, location))
            m->unread[kept++] = m->unread[i];
    m->num_unread = kept;
    m->all_are_read |= location.anywhere;
    if (is_private(&m->aliases, location))
        m->is_read[location.object] = true;
}

static inline bool is_apart(const struct memory *m, ref access, struct location location)
{
    return inst_at(m->f, access)->flags & ACCESS_APART &&
           !ph_is_plain(&m->aliases, access, location);
}

ref ph_value_left_by(struct func *f, ref earlier, ref load, ref before)
{
    struct inst *known = inst_at(f, earlier);
    unsigned access = inst_at(f, load)->sub, type = inst_at(f, load)->type;
    /* It now stands for this load too, and so keeps only the promises of both. */
    known->flags &= inst_at(f, load)->flags | ~ACCESS_PROMISES;
    unsigned size = access_size(access);
    unsigned from = size < access_size(known->sub) ? TYPE_W : type_of_access(known->sub);
    struct builder at = folding_before(f, before);
    ref value = known->op == OP_STORE ? known->args[1] : earlier;
    value = build_cast(at, value, from, type_of_access(access));
    return size < type_size(type) ? build_extend(at, type, access, value) : value;
}

ref ph_memory_load(struct memory *m, ref load)
{
    struct func *f = m->f;
    unsigned access = inst_at(f, load)->sub;
    struct location location = location_of(&m->aliases, load);
    if (is_apart(m, load, location)) {
        note_read(m, location);
        return load;
    }
    uint32_t *bucket = bucket_of(m, location);
    struct known_access *known = find_access(m, bucket, location, access);
    if (known && (known->state == m->state || is_unchanged(m, load, location, known->state))) {
        known->has_supplied = true;
        return ph_value_left_by(f, known->inst, load, load);
    }
    note_read(m, location);
    remember(m, bucket, location, load);
    return load;
}

static inline bool covers(struct location outer, struct location inner)
{
    return same_base(outer, inner) && inner.size <= outer.size &&
           (uint64_t)inner.offset - (uint64_t)outer.offset <= outer.size - inner.size;
}

/* Front ends for QBE emit a volatile store as any other. So even in plain memory, repeated stores
 * stay, unless they are to a slot, or the program expects to read the value back. */
static inline bool may_drop(const struct memory *m, const struct known_access *store)
{
    return (store->has_supplied || inst_at(m->f, store->location.object)->op == OP_SLOT) &&
           ph_is_plain(&m->aliases, store->inst, store->location);
}

/* Memory is right again once `until` has run. */
static void drop_store(struct func *f, ref store, ref until)
{
    if (UNLIKELY(f->debug))
        ph_doubt_memory(f, store, until);
    ph_inst_remove(f, store);
}

static void shelve(struct memory *m, uint32_t store)
{
    struct known_access *known = &m->accesses.at[store];
    if (!is_in_slot(m->f, known->location))
        return;
    known->is_shelved = true;
    if (!has_shelved(m))
        m->first_shelved = store;
    m->end_shelved = store + 1;
}

static bool is_shelved_unread(const struct memory *m, uint32_t store)
{
    const struct known_access *known = &m->accesses.at[store];
    if (store < m->first_shelved || !known->is_shelved)
        return false;
    uint32_t read_below = map_get(&m->read_below, known->location.object);
    return read_below == NONE || store >= read_below;
}

/* Drops the last access to the place where `store` starts, if that is a shelved store. */
static void overwrite_shelved(struct memory *m, ref store, struct location location)
{
    uint32_t *link = next_at_place(m, bucket_of(m, location), location);
    if (*link == NONE || !is_shelved_unread(m, *link))
        return;
    struct known_access *earlier = &m->accesses.at[*link];
    if (covers(location, earlier->location) && may_drop(m, earlier)) {
        earlier->is_shelved = false;
        drop_store(m->f, earlier->inst, store);
    }
}

void ph_memory_store(struct memory *m, ref store)
{
    struct location location = location_of(&m->aliases, store);
    if (is_apart(m, store, location)) {
        start_state(m, STATE_WRITER, store);
        return;
    }
    if (UNLIKELY(has_shelved(m)))
        overwrite_shelved(m, store, location);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < m->num_unread; i++) {
        const struct known_access *earlier = &m->accesses.at[m->unread[i]];
        if (covers(location, earlier->location) && may_drop(m, earlier))
            drop_store(m->f, earlier->inst, store);
        else if (i > 0 || m->num_unread < MAX_UNREAD)
            m->unread[kept++] = m->unread[i];
        else
            shelve(m, m->unread[i]);
    }
    m->unread[kept] = m->accesses.count;
    m->num_unread = kept + 1;
    start_state(m, STATE_STORE, m->accesses.count);
    remember(m, bucket_of(m, location), location, store);
}

void ph_memory_touch(struct memory *m, ref other)
{
    const struct inst *inst = inst_at(m->f, other);
    if (inst->op == OP_BLIT)
        note_read(m, location_at(m->f, inst->args[1], 0, inst->args[2]));
    else
        note_all_read(m);
    if (inst->op != OP_CALL || !(inst->sub & CALL_NO_WRITES))
        start_state(m, STATE_WRITER, other);
}

/* The last stores to a slot may be there to wipe a key, even if the slot is private by now. */
static inline void drop_at_return(struct memory *m, const struct known_access *store)
{
    if (is_plain_access(m->f, inst_at(m->f, store->inst)) &&
        (is_in_slot(m->f, store->location) || is_private(&m->aliases, store->location)))
        drop_store(m->f, store->inst, block_at(m->f, m->block)->last);
}

void ph_memory_return(struct memory *m)
{
    for (uint32_t i = m->first_shelved; i < m->end_shelved; i++)
        if (is_shelved_unread(m, i))
            drop_at_return(m, &m->accesses.at[i]);
    for (uint32_t i = 0; i < m->num_unread; i++)
        drop_at_return(m, &m->accesses.at[m->unread[i]]);
}

void ph_memory_finish(struct memory *m)
{
    for (uint32_t i = 0; m->is_read && !m->all_are_read && i < m->accesses.count; i++) {
        const struct known_access *known = &m->accesses.at[i];
        if (is_private(&m->aliases, known->location) && !m->is_read[known->location.object] &&
            inst_at(m->f, known->inst)->op == OP_STORE) {
            forget_value(m->f, known->location.object);
            ph_inst_remove(m->f, known->inst);
        }
    }
}
