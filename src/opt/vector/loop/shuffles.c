/* Moving lanes: reversal, and between records and their members.
 *
 * Zipping two vectors, and picking the even or the odd lanes of two, are cheap on every target. An
 * arbitrary shuffle of bytes is not, so it is used only where it costs less than a network of
 * those. */
#include "opt/vector/loop/emitter.h"

static struct inst shuffle(struct emitter *e, unsigned size, ref a, ref b, const uint8_t *lanes)
{
    struct vector_bytes bytes = {0};
    for (unsigned i = 0; i < e->shape.size; i++)
        bytes.at[i] = (uint8_t)(lanes[i / size] * size + i % size);
    return (struct inst){
        .op = OP_VSHUFFLE, .type = lanes_of(e, size), .args = {a, b, ph_emit_bytes(e, &bytes)}};
}

ref ph_emit_shuffle(struct emitter *e, unsigned size, ref a, ref b, const uint8_t *lanes)
{
    return ph_emit_inst(e, shuffle(e, size, a, b, lanes));
}

/* Without a shuffle, the members that move by one distance are shifted and masked together. */
ref ph_emit_permutation(struct emitter *e, unsigned size, unsigned count, ref v,
                        const uint8_t *lanes)
{
    enum { COST_OF_DISTANCE = 3 };
    uint64_t moved[2 * MOST_MEMBERS] = {0}, distances = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned distance = MOST_MEMBERS + i - lanes[i];
        distances |= bit(distance);
        moved[distance] |= low_bits(8 * size) << 8 * size * i % 64;
    }
    if (distances == bit(MOST_MEMBERS))
        return v;
    struct inst direct = shuffle(e, size, v, v, lanes);
    unsigned whole = size * count;
    if (whole > 8 || ph_cost_in_loop(e, direct) < COST_OF_DISTANCE * count_bits(distances))
        return ph_emit_inst(e, direct);
    ref all = 0;
    FOR_BITS (distance, distances) {
        int bits = 8 * (int)size * ((int)distance - MOST_MEMBERS);
        ref some =
            emit_shift(e, bits > 0 ? OP_VSHL : OP_VSHR, whole, v, (unsigned)MAX(bits, -bits));
        some = emit_binary(e, OP_VAND, direct.type, some,
                           ph_emit_number(e, whole, (int64_t)moved[distance]));
        all = all ? emit_binary(e, OP_VOR, direct.type, all, some) : some;
    }
    return all;
}

/* Without a shuffle, pairs of lanes are reversed, and then each pair is rotated. */
ref ph_emit_reversal(struct emitter *e, unsigned size, unsigned group, ref v)
{
    enum { ROTATION_COST = 4 };
    if (size == group)
        return v;
    uint8_t lanes[MOST_LANES] = {0};
    for (unsigned i = 0; i < e->shape.size / size; i++)
        lanes[i] = (uint8_t)(i ^ (group / size - 1));
    struct inst direct = shuffle(e, size, v, v, lanes);
    if (size >= 4 || ph_cost_in_loop(e, direct) <= ROTATION_COST)
        return ph_emit_inst(e, direct);
    v = ph_emit_reversal(e, 2 * size, group, v);
    ref left = emit_shift(e, OP_VSHL, 2 * size, v, 8 * size);
    return emit_binary(e, OP_VOR, lanes_of(e, size), left,
                       emit_shift(e, OP_VSHR, 2 * size, v, 8 * size));
}

/* The lanes of one half of `a` and of `b`, in turn. */
static ref zip(struct emitter *e, unsigned size, ref a, ref b, unsigned half)
{
    unsigned count = e->shape.size / size;
    uint8_t lanes[MOST_LANES] = {0};
    for (unsigned i = 0; i < count; i++)
        lanes[i] = (uint8_t)(i % 2 * count + half * count / 2 + i / 2);
    return ph_emit_shuffle(e, size, a, b, lanes);
}

/* The even or the odd lanes of `a` and then of `b`. */
static ref unzip(struct emitter *e, unsigned size, ref a, ref b, unsigned parity)
{
    enum { NARROWING_COST = 5 };
    uint8_t lanes[MOST_LANES] = {0};
    for (unsigned i = 0; i < e->shape.size / size; i++)
        lanes[i] = (uint8_t)(2 * i + parity);
    struct inst direct = shuffle(e, size, a, b, lanes);
    if (size >= 4 || ph_cost_in_loop(e, direct) <= NARROWING_COST)
        return ph_emit_inst(e, direct);
    enum op shift = size == 1 ? OP_VSHR : OP_VSAR;
    a = emit_shift(e, shift, 2 * size, a, 8 * size * parity);
    b = emit_shift(e, shift, 2 * size, b, 8 * size * parity);
    return ph_emit_narrowing(e, 2 * size, type_bounds(TYPE_L), a, b);
}

/* Two shuffles that give the lanes `lanes` of three vectors in a row. The second is to take the
 * result of the first as its first operand. */
static void plan_three(struct emitter *e, unsigned size, const ref *v, const unsigned *lanes,
                       struct inst steps[2])
{
    unsigned count = e->shape.size / size;
    uint8_t first[MOST_LANES] = {0}, second[MOST_LANES] = {0};
    for (unsigned i = 0; i < count; i++) {
        first[i] = (uint8_t)(lanes[i] < 2 * count ? lanes[i] : i);
        second[i] = (uint8_t)(lanes[i] < 2 * count ? i : lanes[i] - count);
    }
    steps[0] = shuffle(e, size, v[0], v[1], first);
    steps[1] = shuffle(e, size, v[0], v[2], second);
}

static ref emit_three(struct emitter *e, struct inst steps[2])
{
    steps[1].args[0] = ph_emit_inst(e, steps[0]);
    return ph_emit_inst(e, steps[1]);
}

static ref swap_halves(struct emitter *e, ref v)
{
    return ph_emit_reversal(e, e->shape.size / 2, e->shape.size, v);
}

/* Zipping the two halves of n lanes takes lane i to 2i, modulo n - 1. Doing that once for each bit
 * of a vector's number of lanes takes 3i + m to where member m has its lane i. */
static ref unweave_three(struct emitter *e, unsigned size, const ref *records, unsigned member)
{
    enum { ROUND_COST = 2 }; /* for each member */
    unsigned count = e->shape.size / size, lanes[MOST_LANES];
    struct inst steps[2];
    for (unsigned i = 0; i < count; i++)
        lanes[i] = 3 * i + member;
    plan_three(e, size, records, lanes, steps);
    if (size >= 4 || e->shape.size > VECTOR_SIZE ||
        ph_cost_in_loop(e, steps[0]) + ph_cost_in_loop(e, steps[1]) <=
            ROUND_COST * lowest_bit(count))
        return emit_three(e, steps);
    ref v[3] = {records[0], records[1], records[2]};
    for (; count > 1; count /= 2) {
        ref a = zip(e, size, v[0], swap_halves(e, v[1]), 0);
        ref b = zip(e, size, swap_halves(e, v[0]), v[2], 0);
        v[2] = zip(e, size, v[1], swap_halves(e, v[2]), 0);
        v[0] = a;
        v[1] = b;
    }
    return v[member];
}

ref ph_emit_unweaving(struct emitter *e, unsigned size, const ref *records, unsigned count,
                      unsigned member)
{
    if (count == 1 || count == 3)
        return count == 1 ? records[0] : unweave_three(e, size, records, member);
    unsigned half = count / 2;
    ref a = ph_emit_unweaving(e, size, records, half, member % half);
    ref b = ph_emit_unweaving(e, size, records + half, half, member % half);
    return unzip(e, size, a, b, member / half);
}

ref ph_emit_weaving(struct emitter *e, unsigned size, const ref *members, unsigned count,
                    unsigned index)
{
    if (count == 2)
        return zip(e, size, members[0], members[1], index);
    if (count == 4) {
        ref even = zip(e, size, members[0], members[2], index / 2);
        return zip(e, size, even, zip(e, size, members[1], members[3], index / 2), index % 2);
    }
    unsigned width = e->shape.size / size, lanes[MOST_LANES];
    struct inst steps[2];
    for (unsigned i = 0; i < width; i++)
        lanes[i] = (index * width + i) % 3 * width + (index * width + i) / 3;
    plan_three(e, size, members, lanes, steps);
    return emit_three(e, steps);
}
