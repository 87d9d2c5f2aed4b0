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
                        const uint8_t *sources)
{
    enum { COST_OF_DISTANCE = 3 };
    uint64_t moved[2 * MOST_MEMBERS] = {0}, distances = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned distance = MOST_MEMBERS + i - sources[i];
        distances |= bit(distance);
        moved[distance] |= low_bits(8 * size) << 8 * size * i % 64;
    }
    if (distances == bit(MOST_MEMBERS))
        return v;
    uint8_t lanes[MOST_LANES] = {0};
    for (unsigned i = 0; i < e->shape.size / size; i++)
        lanes[i] = (uint8_t)((i & ~(count - 1)) + sources[i & (count - 1)]);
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

/* Lanes of several vectors in a row are gathered by one shuffle for each vector after the first.
 * This is the one that takes those of `v[index]`, and keeps what `before` has. */
static struct inst gathering(struct emitter *e, unsigned size, const ref *v, const unsigned *lanes,
                             unsigned index, ref before)
{
    unsigned width = e->shape.size / size;
    uint8_t picks[MOST_LANES] = {0};
    for (unsigned i = 0; i < width; i++) {
        unsigned source = lanes[i] / width, lane = lanes[i] % width;
        picks[i] = (uint8_t)(source == index ? width + lane : index == 1 && source == 0 ? lane : i);
    }
    return shuffle(e, size, before, v[index], picks);
}

static ref gather(struct emitter *e, unsigned size, const ref *v, unsigned count,
                  const unsigned *lanes)
{
    uint64_t sources = 0;
    for (unsigned i = 0; i < e->shape.size / size; i++)
        sources |= bit(lanes[i] * size / e->shape.size);
    ref all = v[0];
    for (unsigned index = 1; index < count; index++)
        if (sources & (index == 1 ? 3 : bit(index)))
            all = ph_emit_inst(e, gathering(e, size, v, lanes, index, all));
    return all;
}

static ref swap_halves(struct emitter *e, ref v)
{
    return ph_emit_reversal(e, e->shape.size / 2, e->shape.size, v);
}

/* Zipping the two halves of n lanes takes lane i to 2i, modulo n - 1. Doing that once for each bit
 * of a vector's number of lanes takes 3i + m to where member m has its lane i. */
static ref unweave_any(struct emitter *e, unsigned size, const ref *records, unsigned count,
                       unsigned member)
{
    enum { ROUND_COST = 2 }; /* for each member */
    unsigned width = e->shape.size / size, lanes[MOST_LANES] = {0}, cost = 0;
    for (unsigned i = 0; i < width; i++)
        lanes[i] = count * i + member;
    for (unsigned index = 1; index < 3 && count == 3; index++)
        cost += ph_cost_in_loop(e, gathering(e, size, records, lanes, index, records[0]));
    if (size >= 4 || e->shape.size > VECTOR_SIZE || cost <= ROUND_COST * lowest_bit(width))
        return gather(e, size, records, count, lanes);
    ref v[3] = {records[0], records[1], records[2]};
    for (; width > 1; width /= 2) {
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
    if (count == 1)
        return records[0];
    if (!is_power_of_two(count))
        return unweave_any(e, size, records, count, member);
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
    unsigned width = e->shape.size / size, lanes[MOST_LANES] = {0};
    for (unsigned i = 0; i < width; i++)
        lanes[i] = (index * width + i) % count * width + (index * width + i) / count;
    return gather(e, size, members, count, lanes);
}
