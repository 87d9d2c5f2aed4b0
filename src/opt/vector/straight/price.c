/* What packs cost and what they save, in halves of a simple instruction.
 *
 * An operation is priced by building it in a sketch, and asking what legalising would make of that.
 * A scalar is only saved if nothing needs it before its vector is made; and if something needs it
 * afterwards, it has to be extracted. */
#include "ir/edit.h"
#include "opt/vector/legalise.h"
#include "opt/vector/straight/packs.h"

enum {
    SIMPLE = 2,
    CROSSING_COST = 1, /* besides its instructions, for an integer that changes register files */
    MULTIPLY_LATENCY = 10, /* in cycles, of integer lanes */
    LONG_CHAIN = 64,       /* cycles */
    SCALAR_ISSUE = 3       /* scalar instructions a cycle */
};

/* ---- Vectors -------------------------------------------------------------------------------- */

static struct builder begin_sketch(struct packer *p)
{
    *block_at(&p->sketch, 0) = (struct block){0};
    return builder_at_end(&p->sketch, 0);
}

static unsigned cost_of_sketch(const struct packer *p)
{
    unsigned cost = 0;
    FOR_INSTS (r, &p->sketch, 0) {
        const struct inst *inst = inst_at(&p->sketch, r);
        struct vector_bytes bytes;
        if (!op_is(inst->op, LANES))
            cost += SIMPLE;
        else if (!is_vector(inst->type) || !ph_vector_constant(&p->sketch, r, &bytes))
            cost += SIMPLE * ph_legalised_cost(p->context, &p->sketch, inst);
    }
    return cost;
}

static unsigned sketch_pack(struct packer *p, const struct pack *pack)
{
    static const ref unknown[MOST_OPERANDS];
    assert(pack->num_operands <= MOST_OPERANDS);
    ph_build_pack(p, begin_sketch(p), pack, unknown);
    return cost_of_sketch(p);
}

static unsigned extraction_cost(struct packer *p, enum type type, unsigned lane)
{
    ph_build_extraction(begin_sketch(p), type, 0, lane);
    return cost_of_sketch(p) + (has_float_lanes(type) ? 0 : CROSSING_COST);
}

/* Twice the cost of its instructions, and 1 more if shuffles are the cheaper way. Whatever reads
 * one vector twice may have to copy it first. */
static uint32_t find_price(struct packer *p, struct pack pack)
{
    unsigned cost =
        sketch_pack(p, &pack) + (pack.op == OP_ROTR || alternates(&pack) ? SIMPLE / 2 : 0);
    pack.by_shuffles = pack.kind == PACK_GATHER ? pack.bundle.count == 4
                                                : pack.op == OP_ROTR && pack.count % 8 == 0;
    return pack.by_shuffles ? MIN(2 * cost, 2 * sketch_pack(p, &pack) + 1) : 2 * cost;
}

/* All that the instructions depend on; or 0 if that is too much to file. */
static uint64_t price_key(const struct packer *p, const struct pack *pack)
{
    const struct bundle *b = &pack->bundle;
    if (pack->kind == PACK_REDUCTION || (pack->kind == PACK_SHUFFLE && b->count > 8))
        return 0;
    uint64_t key = pair_key(pack->op << 8 | pack->condition | pack->count,
                            pack->subtracted << 8 | pack->extended);
    for (unsigned i = 0; pack->kind == PACK_GATHER && i < b->count; i++)
        key = key << 1 | (b->lanes[i] == b->lanes[0]);
    for (unsigned i = 0; pack->kind == PACK_SHUFFLE && i < b->count; i++) {
        const struct scalar_info *source = &p->scalars[b->lanes[i]];
        key = key << 4 | source->lane << 1 | (source->owner == pack->operands[0]);
    }
    return key << 16 | pack->kind << 8 | b->type;
}

void ph_price_pack(struct packer *p, struct pack *pack)
{
    const struct bundle *b = &pack->bundle;
    uint64_t key = price_key(p, pack);
    uint32_t *price = map_slot(p->context->scratch, &p->prices, key);
    if (*price == NONE || !key)
        *price = find_price(p, *pack);
    pack->cost = *price / 2;
    pack->by_shuffles = *price % 2;
    for (unsigned i = 0; pack->kind == PACK_GATHER && i < b->count; i++)
        if (i == 0 || b->lanes[i] != b->lanes[0])
            pack->cost += inst_at(p->f, b->lanes[i])->block == NONE ? SIMPLE
                          : has_float_lanes(b->type)                ? 0
                                                                    : CROSSING_COST;
}

/* ---- Scalars -------------------------------------------------------------------------------- */

/* Packs look through extensions and comparisons, which then go if their only user does. */
static bool goes_with_user(const struct packer *p, ref r)
{
    unsigned op = inst_at(p->f, r)->op;
    return (op == OP_EXT || op == OP_CMP) && count_users(p, r) == 1;
}

/* Whether it writes back what one operation has made of the same bytes. */
static bool updates_in_place(const struct func *f, ref store)
{
    const struct inst *value = inst_at(f, inst_at(f, store)->args[1]);
    if (!is_integer(value->type) || !op_is(value->op, ADDS | ASSOCIATES | SHIFTS))
        return false;
    struct spot to = spot_of(f, store);
    for (unsigned i = 0; i < 2; i++)
        if (inst_at(f, value->args[i])->op == OP_LOAD &&
            spot_of(f, value->args[i]).base == to.base &&
            spot_of(f, value->args[i]).offset == to.offset)
            return true;
    return false;
}

/* Arithmetic may have an access as its operand, which then costs less. */
static unsigned scalar_cost(const struct packer *p, ref r)
{
    const struct inst *inst = inst_at(p->f, r);
    bool folds = p->context->features & HAS_INDEXED_ACCESS;
    switch (inst->op) {
    case OP_PHI:
        return 0;
    case OP_LOAD:
        folds &= count_users(p, r) == 1 && op_is(inst_at(p->f, *users_of(p, r))->op, PURE);
        return folds ? SIMPLE / 2 : SIMPLE;
    case OP_SELECT:
        return goes_with_user(p, inst->args[0]) && !is_float(inst->type) ? 2 * SIMPLE : SIMPLE;
    case OP_STORE: {
        const struct inst *value = inst_at(p->f, inst->args[1]);
        if (value->op == OP_CONST && (int64_t)value->bits != (int32_t)value->bits)
            return SIMPLE + SIMPLE / 2;
        return folds && updates_in_place(p->f, r) ? 0 : SIMPLE;
    }
    default:
        return SIMPLE;
    }
}

unsigned ph_replaced_cost(const struct packer *p, const struct pack *pack)
{
    unsigned cost = SIMPLE * pack->inner.count;
    for (unsigned i = 0; owns_lanes(pack) && i < pack->bundle.count; i++)
        if (p->scalars[pack->bundle.lanes[i]].fate != FATE_KEPT)
            cost += scalar_cost(p, pack->bundle.lanes[i]);
    return cost;
}

/* ---- Fates ---------------------------------------------------------------------------------- */

static void need_scalar(struct packer *p, ref r, ref user);

/* A load is as quickly repeated as extracted, and a narrow lane has only some of a word's bits. */
static void need_lane(struct packer *p, ref r, ref user)
{
    if (inst_at(p->f, r)->block == NONE)
        return;
    struct scalar_info *scalar = &p->scalars[r];
    const struct pack *pack = pack_at(p, scalar->owner);
    if (scalar->owner < p->first_new || !owns_lanes(pack) || scalar->fate == FATE_KEPT)
        return;
    if (pack->kind != PACK_LOAD && lane_size(pack->bundle.type) >= type_size(TYPE_W) &&
        is_ready_for(p, pack->anchor, user)) {
        scalar->fate = FATE_EXTRACTED;
        return;
    }
    scalar->fate = FATE_KEPT;
    FOR_OPERANDS (operand, p->f, inst_at(p->f, r))
        need_scalar(p, *operand, r);
}

/* Scalar code at `user` reads `r`. */
static void need_scalar(struct packer *p, ref r, ref user)
{
    need_lane(p, r, user);
    if (goes_with_user(p, r))
        FOR_OPERANDS (operand, p->f, inst_at(p->f, r))
            need_lane(p, *operand, r);
}

static bool is_replaced(const struct packer *p, ref r)
{
    return p->scalars[goes_with_user(p, r) ? *users_of(p, r) : r].owner >= p->first_new;
}

static void find_needs(struct packer *p, const struct pack *pack)
{
    const struct bundle *b = &pack->bundle;
    if (pack->kind == PACK_LOAD || pack->kind == PACK_STORE)
        need_scalar(p, inst_at(p->f, pack->anchor)->args[0], pack->anchor);
    for (uint32_t i = 0; i < pack->rest.count; i++)
        need_scalar(p, pack->rest.at[i], pack->anchor);
    for (uint32_t k = 0; k < pack->num_operands; k++) {
        const struct pack *operand = pack_at(p, pack->operands[k]);
        for (unsigned i = 0; operand->kind == PACK_GATHER && i < operand->bundle.count; i++)
            need_scalar(p, operand->bundle.lanes[i], reader_of(p, pack, k));
    }
    for (unsigned i = 0; owns_lanes(pack) && i < b->count; i++) {
        const ref *users = users_of(p, b->lanes[i]);
        p->fuel -= count_users(p, b->lanes[i]);
        for (uint32_t k = 0; k < count_users(p, b->lanes[i]); k++)
            if (!is_replaced(p, users[k]))
                need_lane(p, b->lanes[i], users[k]);
    }
}

/* ---- Latency -------------------------------------------------------------------------------- */

/* In cycles: the longest chains of integer vectors that end in a pack, within its block. */
struct latency {
    unsigned from_any, from_phi; /* the second is 0 if there is none */
    bool is_known;
};

static unsigned own_latency(const struct packer *p, const struct pack *pack)
{
    if (pack->op == OP_MUL)
        return MULTIPLY_LATENCY;
    unsigned steps = MIN(pack->cost / SIMPLE, 2);
    return p->context->features & HAS_SLOW_LANES ? 2 * steps : steps;
}

/* `known` is by new pack. */
static struct latency latency_of(const struct packer *p, pack_index n, block_index block,
                                 struct latency *known)
{
    const struct pack *pack = pack_at(p, n);
    if (n < p->first_new || inst_at(p->f, pack->anchor)->block != block ||
        has_float_lanes(pack->bundle.type) || pack->kind == PACK_PHI)
        return (struct latency){.from_phi = pack->kind == PACK_PHI};
    struct latency *own = &known[n - p->first_new];
    for (uint32_t k = 0; !own->is_known && k < pack->num_operands; k++) {
        struct latency operand = latency_of(p, pack->operands[k], block, known);
        own->from_any = MAX(own->from_any, operand.from_any + own_latency(p, pack));
        if (operand.from_phi)
            own->from_phi = MAX(own->from_phi, operand.from_phi + own_latency(p, pack));
    }
    own->is_known = true;
    return *own;
}

/* Chains of scalars run side by side, while a vector waits for each of its steps. That tells if the
 * chain goes round a loop, or is too long for the processor to look past. */
static bool lengthens_block(const struct packer *p, pack_index n, struct latency *known)
{
    const struct pack *pack = pack_at(p, n);
    block_index block = inst_at(p->f, pack->anchor)->block;
    unsigned longest = latency_of(p, n, block, known).from_any;
    longest = longest > LONG_CHAIN ? longest : 0;
    for (uint32_t k = 0; pack->kind == PACK_PHI && k < pack->num_operands; k++) {
        unsigned latency = latency_of(p, pack->operands[k], block, known).from_phi;
        longest = MAX(longest, latency);
    }
    return longest > 2 &&
           body_size(p->f, block, SCALAR_ISSUE * longest) / SCALAR_ISSUE + 2 < longest;
}

static bool is_root(const struct pack *pack)
{
    return pack->kind == PACK_STORE || pack->kind == PACK_PHI || pack->kind == PACK_REDUCTION;
}

float ph_weigh_new_packs(struct packer *p)
{
    for (pack_index n = p->first_new; n < p->packs.count; n++)
        find_needs(p, pack_at(p, n));
    struct latency *latencies =
        NEW_ZEROED(p->context->scratch, struct latency, p->packs.count - p->first_new);
    float time_saved = 0;
    int size_saved = 0;
    for (pack_index n = p->first_new; n < p->packs.count; n++) {
        const struct pack *pack = pack_at(p, n);
        const struct bundle *b = &pack->bundle;
        if (is_root(pack) && lengthens_block(p, n, latencies))
            return 0;
        int saved = (int)ph_replaced_cost(p, pack) - (int)pack->cost;
        for (unsigned i = 0; owns_lanes(pack) && i < b->count; i++)
            if (p->scalars[b->lanes[i]].fate == FATE_EXTRACTED)
                saved -= (int)extraction_cost(p, b->type, i);
        size_saved += saved;
        time_saved += (float)saved * frequency_at(p, pack->anchor);
    }
    return size_saved >= 0 && time_saved > 0 ? time_saved : 0;
}
