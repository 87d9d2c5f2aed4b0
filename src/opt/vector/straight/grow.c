/* Growing packs from a seed, through operands, for as long as the lanes are alike.
 *
 * An operand is the first of these that it can be: a constant; a pack that there is, or a shuffle
 * of two; a new pack; scalars that are gathered. A new pack is taken back if it and all that it led
 * to cost more than gathering would. */
#include "ir/edit.h"
#include "opt/vector/namesakes.h"
#include "opt/vector/straight/operation.h"
#include "opt/vector/straight/packs.h"

enum {
    MOST_DEPTH = 96,
    MOST_NEW_PACKS = 1024,
    MOST_INPUTS = 4, /* of a phi, as of any operation */
    LOOKAHEAD = 2,   /* levels of operands, in matching those of what commutes */
    FUEL_PER_OPERAND = 16,
    ACCESS_COST = 2,
    COST_ACROSS_CALL = 4,
    STALL_RISK = 1, /* and for a mere copy, which has little to gain: */
    COPY_STALL_RISK = 4
};

static pack_index pack_operand(struct packer *p, const struct bundle *bundle, ref user,
                               unsigned depth);

static void set_owner(struct packer *p, const struct pack *pack, pack_index owner)
{
    const ref *owned = owns_lanes(pack) ? pack->bundle.lanes : pack->inner.at;
    uint32_t count = owns_lanes(pack) ? pack->bundle.count : pack->inner.count;
    for (uint32_t i = 0; i < count; i++) {
        struct scalar_info *scalar = &p->scalars[owned[i]];
        scalar->owner = owner;
        scalar->lane = (uint8_t)i;
        scalar->fate = FATE_UNUSED;
    }
}

static pack_index add_pack(struct packer *p, struct pack *pack)
{
    pack_index n = p->packs.count;
    const pack_index *known = pack->operands;
    pack->operands = NEW(p->context->scratch, pack_index, pack->num_operands);
    for (uint32_t k = 0; k < pack->num_operands; k++)
        pack->operands[k] = known ? known[k] : 0;
    VEC_PUSH(p->context->scratch, p->packs, *pack);
    set_owner(p, pack, n);
    p->balance +=
        ((float)pack->cost - (float)ph_replaced_cost(p, pack)) * frequency_at(p, pack->anchor);
    return n;
}

void ph_drop_packs(struct packer *p, pack_index first)
{
    while (p->packs.count > first)
        set_owner(p, &VEC_POP(p->packs), 0);
}

static bool is_same_bundle(const struct bundle *a, const struct bundle *b)
{
    return a->starts == b->starts && memcmp(a->lanes, b->lanes, a->count * sizeof(ref)) == 0;
}

static uint64_t hash_lanes(const struct bundle *b, uint64_t key)
{
    for (unsigned i = 0; i < b->count; i++)
        key = pair_key(hash_word(key), b->lanes[i]);
    return key;
}

/* ---- Lanes that are alike ------------------------------------------------------------------- */

/* Whether they are different instructions of one block, which no pack has. */
static bool are_free(const struct packer *p, const struct bundle *b)
{
    block_index block = inst_at(p->f, b->lanes[0])->block;
    for (unsigned i = 0; i < b->count; i++) {
        if (block == NONE || inst_at(p->f, b->lanes[i])->block != block ||
            p->scalars[b->lanes[i]].owner)
            return false;
        for (unsigned j = 0; j < i; j++)
            if (b->lanes[i] == b->lanes[j])
                return false;
    }
    return true;
}

/* Each fills its lane, unless all are `extended` alike. */
static bool are_neighbours(const struct packer *p, const struct bundle *b, bool extended)
{
    const struct inst *model = inst_at(p->f, b->lanes[0]);
    struct spot first = spot_of(p->f, b->lanes[0]);
    for (unsigned i = 0, start = 0; i < b->count; i++) {
        const struct inst *inst = inst_at(p->f, b->lanes[i]);
        struct spot spot = spot_of(p->f, b->lanes[i]);
        bool fits = extended ? inst->sub == model->sub && inst->type == lane_type(b->type)
                             : access_size(inst->sub) == size_at(b, start);
        if (!fits || spot.base != first.base || spot.offset != first.offset + start)
            return false;
        start += access_size(inst->sub);
    }
    return true;
}

/* Whether a lane of `type` gets the low bits of what `inst` computes, from those of its operands.
 */
static bool suits_lanes(const struct inst *inst, enum type type)
{
    if (inst->type != lane_type(type) || is_integer_division(inst))
        return false;
    if (lane_size(type) < type_size(inst->type))
        return op_is(inst->op, ADDS | ASSOCIATES) || inst->op == OP_MUL || inst->op == OP_NEG ||
               inst->op == OP_SHL;
    return vector_namesake(inst->op) || inst->op == OP_ROTR || inst->op == OP_SELECT;
}

static bool match_count(const struct packer *p, const struct inst *shift, struct pack *pack)
{
    const struct inst *count = inst_at(p->f, shift->args[1]);
    if (count->op != OP_CONST || (pack->count && count->bits != pack->count))
        return false;
    pack->count = (uint8_t)count->bits;
    return count->bits > 0 && count->bits < type_width(pack->bundle.type);
}

static bool match_operation(struct packer *p, struct pack *pack)
{
    const struct bundle *b = &pack->bundle;
    struct operation model = read_operation(p->f, b->lanes[0]);
    for (unsigned i = 0; i < b->count; i++) {
        const struct inst *inst = inst_at(p->f, b->lanes[i]);
        struct operation own = read_operation(p->f, b->lanes[i]);
        if (!suits_lanes(inst, b->type) || own.op == OP_SELECT ||
            (own.op != model.op && !op_is(own.op, ADDS)) || own.condition != model.condition ||
            (op_is(own.op, SHIFTS) && !match_count(p, inst, pack)))
            return false;
        pack->subtracted |= (own.op == OP_SUB) << i;
    }
    pack->kind = PACK_OPERATION;
    pack->op = model.op;
    pack->condition = model.condition;
    pack->num_operands = model.num_args;
    ph_price_pack(p, pack);
    return true;
}

static bool match_phis(const struct packer *p, struct pack *pack)
{
    for (unsigned i = 0; i < pack->bundle.count; i++)
        if (inst_at(p->f, pack->bundle.lanes[i])->type != lane_type(pack->bundle.type))
            return false;
    pack->kind = PACK_PHI;
    pack->num_operands = inst_at(p->f, pack->anchor)->count;
    return pack->num_operands <= MOST_INPUTS && !p->f->has_landings;
}

static bool match_loads(struct packer *p, struct pack *pack, bool is_copy)
{
    const struct bundle *b = &pack->bundle;
    unsigned access = inst_at(p->f, pack->anchor)->sub;
    bool extends = is_even(b) && is_narrow(access) && access_size(access) < lane_size(b->type) &&
                   access_size(access) * b->count >= type_size(TYPE_W);
    if (!are_neighbours(p, b, extends) || !ph_can_join_accesses(p, b, pack->anchor))
        return false;
    enum stall stall = ph_foresee_stall(p, b, pack->anchor);
    unsigned risk = is_copy ? COPY_STALL_RISK : STALL_RISK;
    pack->kind = PACK_LOAD;
    pack->extended = extends ? 1 + access : 0;
    if (extends)
        ph_price_pack(p, pack);
    else
        pack->cost = ACCESS_COST;
    pack->cost += stall == STALL_POSSIBLE ? risk : 0;
    return stall != STALL_LIKELY;
}

/* Fills in a pack that has only its bundle, if it can own those lanes. */
static bool match_pack(struct packer *p, struct pack *pack, bool is_copy)
{
    const struct bundle *b = &pack->bundle;
    pack->anchor = b->lanes[0];
    pack->op = inst_at(p->f, pack->anchor)->op;
    for (unsigned i = 1; i < b->count; i++) {
        unsigned op = inst_at(p->f, b->lanes[i])->op;
        if (op != pack->op && !(op_is(op, ADDS) && op_is(pack->op, ADDS)))
            return false;
        bool is_later = position_of(p, b->lanes[i]) > position_of(p, pack->anchor);
        pack->anchor = is_later != (op == OP_LOAD) ? b->lanes[i] : pack->anchor;
    }
    switch (pack->op) {
    case OP_LOAD:
        return match_loads(p, pack, is_copy);
    case OP_STORE:
        pack->kind = PACK_STORE;
        pack->cost = ACCESS_COST;
        pack->num_operands = 1;
        return ph_can_join_accesses(p, b, pack->anchor);
    case OP_PHI:
        return is_even(b) && match_phis(p, pack);
    default:
        return is_even(b) && match_operation(p, pack);
    }
}

/* ---- The order of operands and of lanes ----------------------------------------------------- */

/* How well `y` would do in the lane after `x`. */
static unsigned affinity(const struct packer *p, ref x, ref y, unsigned levels)
{
    const struct inst *a = inst_at(p->f, x), *b = inst_at(p->f, y);
    if (x == y || a->op != b->op || a->op == OP_CONST)
        return a->op == b->op ? 2 : op_is(a->op, ADDS) && op_is(b->op, ADDS);
    if (a->block == NONE || a->block != b->block)
        return 0;
    if (p->scalars[x].owner && p->scalars[x].owner == p->scalars[y].owner)
        return 16;
    if (a->op == OP_LOAD) {
        struct spot s = spot_of(p->f, x), t = spot_of(p->f, y);
        return s.base != t.base ? 0 : t.offset - s.offset == access_size(a->sub) ? 8 : 1;
    }
    if (levels == 0 || !op_is(a->op, PURE))
        return 2;
    unsigned straight = affinity(p, a->args[0], b->args[0], levels - 1), crossed = 0;
    if (ph_ops[a->op].operands == 2)
        straight += affinity(p, a->args[1], b->args[1], levels - 1);
    if (op_is(a->op, COMMUTES))
        crossed = affinity(p, a->args[0], b->args[1], levels - 1) +
                  affinity(p, a->args[1], b->args[0], levels - 1);
    return 2 + MAX(straight, crossed) / 2;
}

static void match_commuted(const struct packer *p, const struct bundle *b, ref *first, ref *second)
{
    for (unsigned i = 1; i < b->count; i++) {
        /* A sum in lane 0 gives way to a difference beside it. */
        unsigned lane = i == 1 && inst_at(p->f, b->lanes[i])->op == OP_SUB ? 0 : i;
        if (op_is(inst_at(p->f, b->lanes[lane])->op, COMMUTES) &&
            affinity(p, first[i - 1], second[i], LOOKAHEAD) +
                    affinity(p, second[i - 1], first[i], LOOKAHEAD) >
                affinity(p, first[i - 1], first[i], LOOKAHEAD) +
                    affinity(p, second[i - 1], second[i], LOOKAHEAD))
            SWAP(ref, first[lane], second[lane]);
    }
}

/* Loads go by their addresses, phis by their first users, and the rest by their own places. */
static int64_t rank_of(const struct packer *p, ref r)
{
    const struct inst *inst = inst_at(p->f, r);
    if (inst->op == OP_LOAD)
        return spot_of(p->f, r).offset;
    return position_of(p, inst->op == OP_PHI && count_users(p, r) ? *users_of(p, r) : r);
}

static void sort_lanes(const struct packer *p, struct bundle *b)
{
    for (unsigned i = 1; i < b->count; i++)
        for (unsigned j = i; j > 0 && rank_of(p, b->lanes[j]) < rank_of(p, b->lanes[j - 1]); j--)
            SWAP(ref, b->lanes[j], b->lanes[j - 1]);
}

/* ---- Operands ------------------------------------------------------------------------------- */

/* Skips an extension that leaves the bits of a lane of `size` bytes alone. */
static ref lane_source(const struct func *f, ref r, unsigned size)
{
    const struct inst *inst = inst_at(f, r);
    bool is_idle = inst->op == OP_EXT && size < type_size(TYPE_W) && access_size(inst->sub) >= size;
    return is_idle ? inst->args[0] : r;
}

static struct bundle operand_bundle(const struct packer *p, const struct pack *users, unsigned k)
{
    struct bundle b = users->bundle;
    for (unsigned i = 0; i < b.count; i++) {
        ref r = b.lanes[i];
        r = users->kind == PACK_PHI     ? *phi_input(p->f, r, k)
            : users->kind == PACK_STORE ? inst_at(p->f, r)->args[1]
                                        : read_operation(p->f, r).args[k];
        b.lanes[i] = is_even(&b) ? lane_source(p->f, r, lane_size(b.type)) : r;
    }
    return b;
}

/* Finds packs for the operands of one that owns its lanes. Returns whether all have one. */
static bool grow(struct packer *p, pack_index n, unsigned depth)
{
    const struct pack copy = *pack_at(p, n), *pack = &copy;
    struct bundle inputs[MOST_INPUTS];
    for (unsigned k = 0; k < pack->num_operands; k++)
        inputs[k] = operand_bundle(p, pack, k);
    if (pack->kind == PACK_OPERATION && pack->num_operands == 2)
        match_commuted(p, &pack->bundle, inputs[0].lanes, inputs[1].lanes);
    for (unsigned k = 0; k < pack->num_operands; k++) {
        pack->operands[k] = pack_operand(p, &inputs[k], reader_of(p, pack, k), depth + 1);
        if (!pack->operands[k])
            return false;
    }
    return true;
}

static bool are_constants(const struct packer *p, const struct bundle *b)
{
    for (unsigned i = 0; i < b->count; i++)
        if (inst_at(p->f, b->lanes[i])->op != OP_CONST)
            return false;
    return true;
}

static bool can_gather(const struct packer *p, const struct bundle *b)
{
    for (unsigned i = 0; i < b->count; i++)
        if (is_float(inst_at(p->f, b->lanes[i])->type) != has_float_lanes(b->type))
            return false;
    return is_even(b);
}

/* Adds an operand that owns no lanes, unless its block has the same one already. */
static pack_index share_operand(struct packer *p, struct pack *pack)
{
    block_index block = inst_at(p->f, pack->anchor)->block;
    uint64_t key = hash_lanes(&pack->bundle, block);
    uint32_t *known = map_slot(p->context->scratch, &p->operands, key);
    if (*known < p->packs.count) {
        const struct pack *old = pack_at(p, *known);
        if (old->kind == pack->kind && is_same_bundle(&old->bundle, &pack->bundle) &&
            inst_at(p->f, old->anchor)->block == block &&
            p->scalars[old->anchor].calls_before == p->scalars[pack->anchor].calls_before)
            return *known;
    }
    return *known = add_pack(p, pack);
}

/* The pack that has these lanes, or a shuffle of the one or two that do; or 0. */
static pack_index reuse_packs(struct packer *p, const struct bundle *b, ref user)
{
    pack_index sources[2] = {0, 0};
    for (unsigned i = 0; i < b->count; i++) {
        if (inst_at(p->f, b->lanes[i])->block == NONE)
            return 0;
        pack_index n = p->scalars[b->lanes[i]].owner;
        const struct pack *source = pack_at(p, n);
        unsigned k = sources[0] && sources[0] != n;
        if (!n || !owns_lanes(source) || source->bundle.starts != b->starts ||
            !is_ready_for(p, source->anchor, user) || (sources[k] && sources[k] != n))
            return 0;
        sources[k] = n;
    }
    if (is_same_bundle(&pack_at(p, sources[0])->bundle, b))
        return sources[0];
    if (!is_even(b))
        return 0;
    sources[1] = sources[1] ? sources[1] : sources[0];
    struct pack shuffle = {
        .bundle = *b, .kind = PACK_SHUFFLE, .anchor = user, .num_operands = 2, .operands = sources};
    ph_price_pack(p, &shuffle);
    return share_operand(p, &shuffle);
}

/* A new pack for these lanes, shuffled into their order if it has another; or 0. */
static pack_index try_new_pack(struct packer *p, const struct bundle *b, ref user, unsigned depth)
{
    if (depth > MOST_DEPTH || p->packs.count - p->first_new > MOST_NEW_PACKS || p->fuel < 0 ||
        !are_free(p, b) || map_get(&p->refused, hash_lanes(b, 0)) == p->attempt)
        return 0;
    struct pack pack = {.bundle = *b};
    if (is_even(b) && (p->sorts_lanes || inst_at(p->f, b->lanes[0])->op == OP_LOAD))
        sort_lanes(p, &pack.bundle);
    if (!match_pack(p, &pack, inst_at(p->f, user)->op == OP_STORE))
        return 0;
    if (p->scalars[pack.anchor].calls_before != p->scalars[user].calls_before)
        pack.cost += COST_ACROSS_CALL;
    return grow(p, add_pack(p, &pack), depth) ? reuse_packs(p, b, user) : 0;
}

/* The pack for what the vector instruction before `user` reads; or 0 if the lanes differ in size
 * or kind, and are neither loads nor constants. */
static pack_index pack_operand(struct packer *p, const struct bundle *bundle, ref user,
                               unsigned depth)
{
    p->fuel -= FUEL_PER_OPERAND;
    struct pack pack = {.bundle = *bundle, .kind = PACK_CONSTANT, .anchor = user};
    if (are_constants(p, bundle)) {
        pack.cost = ACCESS_COST;
        return share_operand(p, &pack);
    }
    pack_index n = reuse_packs(p, bundle, user), mark = p->packs.count;
    if (n)
        return n;
    float balance = p->balance;
    n = try_new_pack(p, bundle, user, depth);
    if (n && (p->balance <= balance || !can_gather(p, bundle)))
        return n;
    pack.kind = PACK_GATHER;
    if (can_gather(p, bundle))
        ph_price_pack(p, &pack);
    if (n && p->balance - balance <= (float)pack.cost * frequency_at(p, user))
        return n;
    if (n)
        *map_slot(p->context->scratch, &p->refused, hash_lanes(bundle, 0)) = p->attempt;
    ph_drop_packs(p, mark);
    p->balance = balance;
    return can_gather(p, bundle) ? share_operand(p, &pack) : 0;
}

/* ---- Seeds ---------------------------------------------------------------------------------- */

/* To gather different scalars costs as much as to store them. */
static bool stores_gathered(const struct packer *p, const struct pack *pack)
{
    const struct pack *stored = pack_at(p, pack->kind == PACK_STORE ? pack->operands[0] : 0);
    return stored->kind == PACK_GATHER && stored->bundle.lanes[0] != stored->bundle.lanes[1];
}

static bool add_seed(struct packer *p, const struct bundle *seed)
{
    struct pack pack = {.bundle = *seed};
    if (inst_at(p->f, seed->lanes[0])->op == OP_PHI)
        sort_lanes(p, &pack.bundle);
    return p->fuel >= 0 && are_free(p, seed) && match_pack(p, &pack, false) && add_pack(p, &pack);
}

/* Seeds are all added before any grows, so that a load knows which stores will be vectors. */
uint32_t ph_pack_seeds(struct packer *p, const struct bundle *seeds, uint32_t chosen)
{
    pack_index n = p->packs.count;
    uint32_t added = 0, failed = 0;
    for (; chosen; chosen &= chosen - 1)
        if (add_seed(p, &seeds[lowest_bit(chosen)]))
            added |= bit(lowest_bit(chosen));
    for (; added; added &= added - 1, n++)
        if (!grow(p, n, 0) || stores_gathered(p, pack_at(p, n)))
            failed |= bit(lowest_bit(added));
    return failed;
}

void ph_pack_reduction(struct packer *p, index_vec inner, index_vec terms)
{
    const struct inst *root = inst_at(p->f, inner.at[0]);
    struct bundle b = bundle_of_type(ph_vector_type(access_of_type(root->type), VECTOR_SIZE));
    uint32_t num_left = terms.count % b.count;
    struct pack pack = {.bundle = b,
                        .kind = PACK_REDUCTION,
                        .op = root->op,
                        .anchor = inner.at[0],
                        .num_operands = terms.count / b.count,
                        .inner = inner,
                        .rest = {terms.at + terms.count - num_left, num_left, num_left}};
    ph_price_pack(p, &pack);
    add_pack(p, &pack);
    for (size_t k = 0; k < pack.num_operands; k++) {
        memcpy(b.lanes, terms.at + k * b.count, b.count * sizeof(ref));
        pack.operands[k] = pack_operand(p, &b, pack.anchor, 1);
    }
}
