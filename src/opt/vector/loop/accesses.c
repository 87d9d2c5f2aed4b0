/* A vector loop's loads and stores.
 *
 * A load is made when its lanes are first needed, which keeps few vectors alive. But it never comes
 * after a store whose turn is later. */
#include "opt/vector/loop/emitter.h"

enum { MOST_SCALE = 8, MOST_STORED_PARTS = MOST_MEMBERS * MOST_LANES * 8 / VECTOR_SIZE };

struct address {
    ref base;
    int32_t offset;
};

/* Of all that a record's leader covers in one copy. */
static unsigned count_bytes(const struct emitter *e, const struct place *place)
{
    return e->shape.lanes * count_members(place) * place->size;
}

static unsigned count_vectors(const struct emitter *e, const struct place *place)
{
    return MAX(count_bytes(e, place) / e->shape.size, 1);
}

/* Where an address may be a sum, all that have one step share a counter. */
static struct address address_of(struct emitter *e, const struct place *leader, unsigned vector)
{
    struct linear at = leader->address;
    int64_t iteration = e->copy * e->shape.lanes + (at.step < 0 ? e->shape.lanes - 1 : 0);
    int32_t offset = (int32_t)(at.offset + iteration * at.step + vector * e->shape.size);
    if (!(e->plan->context->features & HAS_INDEXED_ACCESS))
        return (struct address){ph_emit_stepper(e, at.base, at.step, 0), offset};
    bool scales = is_power_of_two((uint64_t)at.step) && at.step <= MOST_SCALE;
    ref index = ph_emit_stepper(e, 0, scales ? 1 : at.step, 0);
    if (scales && at.step > 1)
        index = emit_binary(e, OP_SHL, TYPE_L, index,
                            ph_const(e->f, TYPE_W, lowest_bit((uint64_t)at.step)));
    ref base = ph_scalar_of(e->scalars, at.base, TYPE_L);
    return (struct address){emit_binary(e, OP_ADD, TYPE_L, base, index), offset};
}

/* A part of a vector moves as a float, which is already in a vector register. */
static enum type moved_type(const struct emitter *e, const struct place *place)
{
    unsigned bytes = count_bytes(e, place);
    return bytes >= e->shape.size ? lanes_of(e, place->size) : bytes == 8 ? TYPE_D : TYPE_S;
}

static ref load_vector(struct emitter *e, uint32_t leader, unsigned vector)
{
    uint64_t key = pair_key(NONE - leader, e->copy << 16 | vector);
    ref v = map_get(&e->parts, key);
    if (v != NONE)
        return v;
    const struct place *place = &e->plan->places.at[leader];
    struct address at = address_of(e, place, vector);
    enum type type = moved_type(e, place);
    const struct inst *store = inst_at(e->f, e->last_store);
    bool was_just_stored = store->op == OP_STORE && store->sub == access_of_type(type) &&
                           store->args[0] == at.base && (int32_t)store->args[2] == at.offset &&
                           is_vector(type);
    v = was_just_stored ? store->args[1] : build_load(in_loop(e), type, at.base, at.offset);
    if (!is_vector(type))
        v = ph_emit_splat(e, type_size(type), v);
    *map_slot(e->g->arena, &e->parts, key) = v;
    return v;
}

static bool is_reversed(const struct emitter *e, const struct place *place)
{
    return (place->address.step < 0) != e->plan->is_backwards;
}

static ref reverse(struct emitter *e, unsigned size, ref v)
{
    return ph_emit_reversal(e, size, lanes_in_part(e, size) * size, v);
}

static unsigned offset_in_record(const struct plan *plan, const struct place *place)
{
    return (unsigned)(place->address.offset - plan->places.at[place->loads.leader].address.offset);
}

/* A member that is wanted in wider lanes is a field of a wider member, which takes fewer shuffles.
 */
ref ph_emit_loaded(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    struct node node = node_at(e->g, n);
    const struct place *place = &e->plan->places.at[node.number];
    unsigned bytes = count_members(place) * place->size, offset = offset_in_record(e->plan, place);
    if (size < place->size || bytes % size)
        return 0;
    if (is_reversed(e, place))
        part = count_parts(e, size) - 1 - part;
    ref records[MOST_MEMBERS] = {0};
    for (unsigned i = 0; i < bytes / size; i++)
        records[i] = load_vector(e, place->loads.leader, part * (bytes / size) + i);
    ref v = ph_emit_unweaving(e, size, records, bytes / size, offset / size);
    if (size > place->size)
        v = emit_field(e, size, v, offset % size, node.sub);
    return is_reversed(e, place) ? reverse(e, size, v) : v;
}

/* Returns 0 unless the members can be had by shuffling one loaded vector. */
static ref weave_loaded(struct emitter *e, const struct node *node, unsigned size, unsigned part)
{
    const node_index *members = e->g->members.at + node->number;
    if (!ph_is_loaded_record(e->plan, node) || node_at(e->g, members[0]).size != size)
        return 0;
    uint8_t sources[MOST_MEMBERS] = {0};
    const struct place *places = e->plan->places.at;
    for (unsigned i = 0; i < node->sub; i++)
        sources[i] =
            (uint8_t)(offset_in_record(e->plan, &places[node_at(e->g, members[i]).number]) / size);
    ref v = load_vector(e, places[node_at(e->g, members[0]).number].loads.leader, part);
    return ph_emit_permutation(e, size, node->sub, v, sources);
}

ref ph_emit_woven(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    struct node node = node_at(e->g, n);
    ref v = weave_loaded(e, &node, size, part), members[MOST_MEMBERS] = {0};
    if (v)
        return v;
    struct vector_bytes bytes = {0};
    bool are_constants = true;
    for (unsigned i = 0; i < e->shape.size; i++) {
        node_index member =
            e->g->members.at[node.number + (part * e->shape.size + i) / size % node.sub];
        are_constants &= is_constant(e->g, member);
        bytes.at[i] = (uint8_t)((uint64_t)node_at(e->g, member).number >> 8 * (i % size));
    }
    if (are_constants)
        return ph_emit_bytes(e, &bytes);
    for (unsigned i = 0; i < node.sub; i++)
        members[i] = e->part(e, e->g->members.at[node.number + i], size, part / node.sub);
    return ph_emit_weaving(e, size, members, node.sub, part % node.sub);
}

static void emit_store(struct emitter *e, const struct place *place)
{
    const struct plan *plan = e->plan;
    unsigned count = count_vectors(e, place);
    ref parts[MOST_STORED_PARTS];
    for (unsigned i = 0; i < count; i++) {
        parts[i] =
            e->part(e, place->record, place->size, is_reversed(e, place) ? count - 1 - i : i);
        if (is_reversed(e, place))
            parts[i] = reverse(e, place->size, parts[i]);
    }
    for (const struct place *read = plan->places.at; read <= &VEC_LAST(plan->places); read++)
        if (read->is_read && read->loads.turn < place->stores.turn)
            for (unsigned i = 0; i < count_vectors(e, read); i++)
                load_vector(e, read->loads.leader, i);

    enum type type = moved_type(e, place);
    for (unsigned i = 0; i < count; i++) {
        if (!is_vector(type))
            parts[i] = ph_emit_inst(e, (struct inst){.op = OP_VEXTRACT,
                                                     .type = type,
                                                     .from = float_lanes_of(e, type_size(type)),
                                                     .args = {parts[i]}});
        struct address at = address_of(e, place, i);
        build_store(in_loop(e), type, at.base, at.offset, parts[i]);
        e->last_store = terminator_of(e->f, e->body)->prev;
    }
}

void ph_emit_stores(struct emitter *e)
{
    for (uint32_t turn = 0;;) {
        const struct place *next = NULL;
        for (uint32_t i = 0; i < e->plan->places.count; i++) {
            const struct place *place = &e->plan->places.at[i];
            if (place->record && place->stores.turn > turn &&
                (!next || place->stores.turn < next->stores.turn))
                next = place;
        }
        if (!next)
            return;
        emit_store(e, next);
        turn = next->stores.turn;
    }
}
