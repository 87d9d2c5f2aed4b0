/* Making the vectors of a plan, and putting them in the place of its scalars. */
#include "ir/edit.h"
#include "ir/values.h"
#include "ir/vector_typing.h"
#include "opt/vector/namesakes.h"
#include "opt/vector/straight/packs.h"

/* ---- Instructions --------------------------------------------------------------------------- */

static ref build_shuffle(struct builder at, enum type type, ref a, ref b,
                         const struct vector_bytes *picks)
{
    ref constant = ph_build_vector_constant(at, type, picks);
    return build(at, (struct inst){.op = OP_VSHUFFLE, .type = type, .args = {a, b, constant}});
}

static ref build_shift(struct builder at, enum op op, enum type type, ref x, unsigned count)
{
    return build_binary(at, op, type, x, ph_const(at.f, TYPE_W, count));
}

static ref build_insertion(struct builder at, enum type type, ref into, ref x, unsigned lane)
{
    return build(at, (struct inst){.op = OP_VINSERT, .type = type, .args = {into, x, lane}});
}

static ref build_rotation(struct builder at, const struct pack *pack, ref x)
{
    enum type type = pack->bundle.type;
    if (pack->by_shuffles) {
        struct vector_bytes picks = {0};
        for (unsigned i = 0, size = lane_size(type); i < VECTOR_SIZE; i++)
            picks.at[i] = (uint8_t)(i - i % size + (i + pack->count / 8) % size);
        return build_shuffle(at, type, x, x, &picks);
    }
    ref low = build_shift(at, OP_VSHR, type, x, pack->count);
    ref high = build_shift(at, OP_VSHL, type, x, type_width(type) - pack->count);
    return build_binary(at, OP_VOR, type, low, high);
}

static ref build_sums_and_differences(struct builder at, const struct pack *pack, ref a, ref b)
{
    enum type type = pack->bundle.type;
    struct vector_bytes picks = {0};
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        picks.at[i] = (uint8_t)(pack->subtracted & bit(i / lane_size(type)) ? VECTOR_SIZE + i : i);
    ref sums = build_binary(at, OP_VADD, type, a, b);
    return build_shuffle(at, type, sums, build_binary(at, OP_VSUB, type, a, b), &picks);
}

static enum sign sign_of(unsigned op, enum type type)
{
    if (op == OP_UMIN || op == OP_UMAX)
        return SIGN_UNSIGNED;
    return (op == OP_MIN || op == OP_MAX) && !has_float_lanes(type) ? SIGN_SIGNED : SIGN_NONE;
}

static ref build_operation(struct builder at, const struct pack *pack, const ref *operands)
{
    enum type type = pack->bundle.type;
    if (pack->op == OP_ROTR)
        return build_rotation(at, pack, operands[0]);
    if (op_is(pack->op, SHIFTS))
        return build_shift(at, vector_namesake(pack->op), type, operands[0], pack->count);
    if (pack->op == OP_VBLEND) {
        ref mask = build(at, (struct inst){.op = OP_VCMP,
                                           .type = mask_type(type),
                                           .sub = pack->condition,
                                           .from = type,
                                           .args = {operands[0], operands[1]}});
        return build(
            at,
            (struct inst){.op = OP_VBLEND, .type = type, .args = {mask, operands[2], operands[3]}});
    }
    if (op_is(pack->op, LANES))
        return build_binary(at, pack->op, type, operands[0], operands[1]);
    if (alternates(pack))
        return build_sums_and_differences(at, pack, operands[0], operands[1]);
    return build(at,
                 (struct inst){.op = vector_namesake(pack->op),
                               .type = type,
                               .sub = sign_of(pack->op, type),
                               .args = {operands[0], pack->num_operands > 1 ? operands[1] : 0}});
}

static ref build_reduction(struct builder at, const struct pack *pack, const ref *operands)
{
    enum type type = pack->bundle.type;
    enum op op = vector_namesake(pack->op);
    ref all = operands[0];
    for (uint32_t k = 1; k < pack->num_operands; k++)
        all = build_binary(at, op, type, all, operands[k]);
    all = build(at,
                (struct inst){
                    .op = OP_VREDUCE, .type = lane_type(type), .from = type, .args = {all, 0, op}});
    for (uint32_t i = 0; i < pack->rest.count; i++)
        all = build_binary(at, pack->op, lane_type(type), all, pack->rest.at[i]);
    return all;
}

static ref build_constants(const struct packer *p, struct builder at, const struct bundle *b)
{
    struct vector_bytes bytes = {0};
    uint64_t bits = 0;
    for (unsigned i = 0, lane = 0; i < VECTOR_SIZE; i++, bits >>= 8) {
        if (b->starts & bit(i))
            bits = inst_at(p->f, b->lanes[lane++])->bits;
        bytes.at[i] = (uint8_t)bits;
    }
    return ph_build_vector_constant(at, b->type, &bytes);
}

static ref build_moved_lanes(const struct packer *p, struct builder at, const struct pack *pack,
                             const ref *operands)
{
    struct vector_bytes picks = {0};
    for (unsigned i = 0, size = lane_size(pack->bundle.type); i < VECTOR_SIZE; i++) {
        const struct scalar_info *source = &p->scalars[pack->bundle.lanes[i / size]];
        unsigned first = source->owner == pack->operands[0] ? 0 : VECTOR_SIZE;
        picks.at[i] = (uint8_t)(first + source->lane * size + i % size);
    }
    return build_shuffle(at, pack->bundle.type, operands[0], operands[1], &picks);
}

/* Four words are interleaved in pairs, and then those pairs. */
static ref build_interleaved(struct builder at, enum type type, const ref *scalars)
{
    static const struct vector_bytes words = {
        {0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23}};
    static const struct vector_bytes longs = {
        {0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23}};
    ref pairs[2];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        ref low = build_insertion(at, type, ph_undef(at.f, type), scalars[2 * i], 0);
        ref high = build_insertion(at, type, ph_undef(at.f, type), scalars[2 * i + 1], 0);
        pairs[i] = build_shuffle(at, type, low, high, &words);
    }
    return build_shuffle(at, type, pairs[0], pairs[1], &longs);
}

/* The first lane is put in all, if it is in any other. */
static ref build_gather(struct builder at, const struct bundle *b, const ref *scalars)
{
    bool repeats = false;
    for (unsigned i = 1; i < b->count; i++)
        repeats |= b->lanes[i] == b->lanes[0];
    ref all = repeats ? build_unary(at, OP_VSPLAT, b->type, 0, TYPE_VOID, scalars[0])
                      : ph_undef(at.f, b->type);
    for (unsigned i = 0; i < b->count; i++)
        if (!repeats || b->lanes[i] != b->lanes[0])
            all = build_insertion(at, b->type, all, scalars[i], i);
    return all;
}

/* The scalar that holds the narrow lanes of a load. */
static enum type narrow_lanes_type(const struct pack *pack)
{
    return integer_type(pack->bundle.count * access_size(pack->extended - 1));
}

static ref build_extensions(struct builder at, const struct pack *pack, ref scalar)
{
    enum access access = pack->extended - 1;
    enum type type = ph_vector_type(access_of_type(narrow_lanes_type(pack)), VECTOR_SIZE);
    ref all = build_insertion(at, type, ph_undef(at.f, type), scalar, 0);
    for (unsigned size = access_size(access); size < lane_size(pack->bundle.type); size *= 2)
        all = build_unary(
            at, OP_VWIDEN, ph_vector_type(widest_access(2 * (uint64_t)size), VECTOR_SIZE),
            access_table[access].sign, ph_vector_type(widest_access(size), VECTOR_SIZE), all);
    return all;
}

ref ph_build_pack(const struct packer *p, struct builder at, const struct pack *pack,
                  const ref *operands)
{
    switch (pack->kind) {
    case PACK_LOAD:
        return build_extensions(at, pack, operands[0]);
    case PACK_OPERATION:
        return build_operation(at, pack, operands);
    case PACK_REDUCTION:
        return build_reduction(at, pack, operands);
    case PACK_CONSTANT:
        return build_constants(p, at, &pack->bundle);
    case PACK_SHUFFLE:
        return build_moved_lanes(p, at, pack, operands);
    default:
        return pack->by_shuffles ? build_interleaved(at, pack->bundle.type, operands)
                                 : build_gather(at, &pack->bundle, operands);
    }
}

ref ph_build_extraction(struct builder at, enum type type, ref vector, unsigned lane)
{
    return build(at, (struct inst){.op = OP_VEXTRACT,
                                   .type = lane_type(type),
                                   .from = type,
                                   .args = {vector, 0, lane}});
}

/* It makes only the promises that all its lanes do. */
static ref build_access(struct builder at, const struct bundle *b, enum type type, ref stored)
{
    struct inst access = *inst_at(at.f, b->lanes[0]);
    for (unsigned i = 1; i < b->count; i++) {
        unsigned flags = inst_at(at.f, b->lanes[i])->flags;
        access.flags = (access.flags & flags) | ((access.flags | flags) & ACCESS_APART);
    }
    access.type = stored ? TYPE_VOID : type;
    access.sub = access_of_type(type);
    access.args[1] = stored;
    return build(at, access);
}

/* ---- The function --------------------------------------------------------------------------- */

/* A phi gets its inputs later. */
static ref vector_of(struct packer *p, pack_index n)
{
    struct pack *pack = pack_at(p, n);
    if (pack->made)
        return pack->made;
    if (pack->kind == PACK_PHI)
        return pack->made = ph_phi_new(p->f, inst_at(p->f, pack->anchor)->block, pack->bundle.type);
    ref operands[MOST_OPERANDS] = {0};
    for (uint32_t k = 0; k < pack->num_operands; k++)
        operands[k] = vector_of(p, pack->operands[k]);
    struct builder at = builder_before(p->f, pack->anchor);
    if (pack->extended)
        operands[0] = build_access(at, &pack->bundle, narrow_lanes_type(pack), 0);
    else if (pack->kind == PACK_LOAD || pack->kind == PACK_STORE)
        return pack->made = build_access(at, &pack->bundle, pack->bundle.type, operands[0]);
    return pack->made = ph_build_pack(p, at, pack,
                                      pack->kind == PACK_GATHER ? pack->bundle.lanes : operands);
}

static void replace_lanes(struct packer *p, const struct pack *pack)
{
    struct func *f = p->f;
    for (unsigned i = 0; i < pack->bundle.count; i++) {
        ref r = pack->bundle.lanes[i], after = pack->made;
        if (pack->kind == PACK_STORE) {
            if (UNLIKELY(f->debug) && r != pack->anchor)
                ph_doubt_memory(f, r, pack->made);
            ph_inst_remove(f, r);
        } else if (p->scalars[r].fate == FATE_EXTRACTED) {
            do
                after = inst_at(f, after)->next;
            while (inst_at(f, after)->op == OP_PHI);
            replace_value(
                f, r,
                ph_build_extraction(builder_before(f, after), pack->bundle.type, pack->made, i));
        }
    }
}

/* An operand that is shared goes before the first of its users. */
static void anchor_operands(struct packer *p, const struct pack *pack)
{
    for (uint32_t k = 0; !is_operand(pack) && k < pack->num_operands; k++) {
        struct pack *operand = pack_at(p, pack->operands[k]);
        ref reader = reader_of(p, pack, k);
        if (is_operand(operand) && position_of(p, reader) < position_of(p, operand->anchor))
            operand->anchor = reader;
    }
}

/* A scalar that goes may be left reading an extraction that comes after it, until the sweep. */
void ph_emit_packs(struct packer *p)
{
    p->f->has_vectors = true;
    for (pack_index n = 1; n < p->packs.count; n++)
        anchor_operands(p, pack_at(p, n));
    for (pack_index n = 1; n < p->packs.count; n++)
        vector_of(p, n);
    for (pack_index n = 1; n < p->packs.count; n++) {
        const struct pack *pack = pack_at(p, n);
        for (uint32_t k = 0; pack->kind == PACK_PHI && k < pack->num_operands; k++)
            *phi_input(p->f, pack->made, k) = pack_at(p, pack->operands[k])->made;
        if (pack->kind == PACK_REDUCTION)
            replace_value(p->f, pack->anchor, pack->made);
        else if (owns_lanes(pack))
            replace_lanes(p, pack);
    }
    ph_sweep(p->f, p->context->scratch);
}
