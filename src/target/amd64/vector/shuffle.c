/* x86-64's recipes for shuffles.
 *
 * Method: each way of shuffling says whether it fits a pattern, and the cheapest of those that do
 * is taken. Most instructions work within 16 bytes, and do the same in both halves of 32. So a wide
 * shuffle is also tried as one of those, before or after a move of whole longs. */
#include "target/amd64/vector/unit.h"

/* Byte i of the result is byte at[i] of the sources in a row. With one source, both are that. */
struct shuffle {
    uint8_t at[WIDE_VECTOR_SIZE];
    value_id sources[2];
    bool has_two;
};

/* Adds nothing and returns 0 if it does not fit. */
typedef value_id way(struct unit u, const struct shuffle *p);

enum { CLEARED = 0x80 }; /* in a pattern of pshufb's */

static value_id shuffle_within_halves(struct unit u, const struct shuffle *p);

/* Whether whole lanes of `lane` bytes move, among the first `size` bytes. If so, lists them. */
static bool moves_lanes(const struct shuffle *p, unsigned size, unsigned lane, uint8_t *lanes)
{
    for (unsigned i = 0; i < size; i++) {
        lanes[i / lane] = (uint8_t)(p->at[i - i % lane] / lane);
        if (p->at[i] != lanes[i / lane] * lane + i % lane)
            return false;
    }
    return true;
}

static unsigned pick_four(const uint8_t *lanes)
{
    return PICK(lanes[0] % 4u, lanes[1] % 4u, lanes[2] % 4u, lanes[3] % 4u);
}

static bool is_byte(const struct shuffle *p, unsigned i, unsigned source, unsigned byte)
{
    return p->at[i] == (p->has_two ? source * VECTOR_SIZE : 0) + byte;
}

/* ---- Within 16 bytes: the pattern is of that size, whatever the unit's ---------------------- */

static value_id by_words(struct unit u, const struct shuffle *p)
{
    uint8_t w[4];
    if (!moves_lanes(p, VECTOR_SIZE, 4, w))
        return 0;
    const value_id *from = p->sources;
    if (!p->has_two)
        return pick_four(w) == PICK(0, 1, 2, 3) ? from[0]
                                                : op1_imm(u, X_PSHUFD, from[0], pick_four(w));
    /* shufps takes its low long from one source and its high long from another. */
    value_id longs[2];
    for (unsigned i = 0; i < 4; i += 2) {
        longs[i / 2] = from[w[i] / 4];
        if (w[i] / 4 != w[i + 1] / 4) {
            longs[i / 2] = op2_imm(u, X_SHUFPS, longs[i / 2], from[w[i + 1] / 4],
                                   PICK(w[i] % 4u, 0, w[i + 1] % 4u, 0));
            w[i] = 0;
            w[i + 1] = 2;
        }
    }
    return op2_imm(u, X_SHUFPS, longs[0], longs[1], pick_four(w));
}

static value_id by_interleaving(struct unit u, const struct shuffle *p)
{
    unsigned first = p->at[0] / VECTOR_SIZE, half = p->at[0] / 8 % 2;
    for (unsigned lane = 1; lane <= 8; lane *= 2) {
        unsigned i = 0;
        while (i < VECTOR_SIZE &&
               is_byte(p, i, first ^ i / lane % 2, 8 * half + i / (2 * lane) * lane + i % lane))
            i++;
        if (i == VECTOR_SIZE)
            return op2(u, interleaving(at_integers(u, lane), half), p->sources[first],
                       p->sources[!first]);
    }
    return 0;
}

/* Every other byte or half, of one source and then of the other. */
static value_id by_packing(struct unit u, const struct shuffle *p)
{
    unsigned first = p->at[0] / VECTOR_SIZE, lane = p->at[1] == p->at[0] + 1 ? 2 : 1;
    unsigned odd = p->at[0] / lane % 2;
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        if (!is_byte(p, i, first ^ i / 8, (i % 8 / lane * 2 + odd) * lane + i % lane))
            return 0;
    value_id parts[2];
    for (unsigned k = 0; k <= p->has_two; k++) {
        value_id x = p->sources[first ^ k];
        if (lane == 2)
            x = op1_imm(u, X_PSRAD_IMM, odd ? x : op1_imm(u, X_PSLLD_IMM, x, 16), 16);
        else
            x = odd ? op1_imm(u, X_PSRLW_IMM, x, 8)
                    : with_lanes_of(at_integers(u, 2), X_PAND, x, 0xff);
        parts[k] = x;
    }
    return op2(u, lane == 2 ? X_PACKSSDW : X_PACKUSWB, parts[0], parts[p->has_two]);
}

static value_id by_sliding(struct unit u, const struct shuffle *p)
{
    unsigned first = p->at[0] / VECTOR_SIZE, count = p->at[0] % VECTOR_SIZE;
    for (unsigned i = 0; i < VECTOR_SIZE; i++)
        if (!is_byte(p, i, first ^ (i + count) / VECTOR_SIZE, (i + count) % VECTOR_SIZE))
            return 0;
    if (has_sse4(u))
        return op2_imm(u, X_PALIGNR, p->sources[!first], p->sources[first], count);
    value_id low = op1_imm(u, X_PSRLDQ, p->sources[first], count);
    return op2(u, X_POR, low, op1_imm(u, X_PSLLDQ, p->sources[!first], VECTOR_SIZE - count));
}

static value_id by_blending(struct unit u, const struct shuffle *p)
{
    struct vector_bytes mask = {0};
    uint8_t h[8];
    for (unsigned i = 0; i < u.size; i++) {
        if (p->at[i % VECTOR_SIZE] % VECTOR_SIZE != i % VECTOR_SIZE)
            return 0;
        mask.at[i] = p->at[i % VECTOR_SIZE] >= VECTOR_SIZE ? 0xff : 0;
    }
    if (!has_sse4(u) || !moves_lanes(p, VECTOR_SIZE, 2, h))
        return ph_amd64_blend(u, ph_amd64_bytes(u, &mask), p->sources[1], p->sources[0]);
    unsigned taken = 0;
    for (unsigned i = 0; i < 8; i++)
        taken |= h[i] / 8u << i;
    return op2_imm(u, X_PBLENDW, p->sources[0], p->sources[1], taken);
}

/* Halves of one source, where each long takes from two words at most. */
static value_id by_halves(struct unit u, const struct shuffle *p)
{
    uint8_t h[8], w[4];
    if (p->has_two || !moves_lanes(p, VECTOR_SIZE, 2, h))
        return 0;
    for (unsigned k = 0; k < 4; k += 2) {
        uint8_t *own = h + 2 * (size_t)k;
        unsigned words = 0;
        for (unsigned i = 0; i < 4; i++)
            words |= 1u << own[i] / 2;
        words = words & ~(3u << k) ? words : 3u << k;
        w[k] = (uint8_t)lowest_bit(words);
        w[k + 1] = (uint8_t)highest_bit(words);
        if (words != (1u << w[k] | 1u << w[k + 1]))
            return 0;
        for (unsigned i = 0; i < 4; i++)
            own[i] = (uint8_t)(own[i] % 2 + (own[i] / 2 == w[k] ? 0 : 2));
    }
    const struct {
        unsigned row, picks;
    } steps[] = {
        {X_PSHUFD, pick_four(w)}, {X_PSHUFLW, pick_four(h)}, {X_PSHUFHW, pick_four(h + 4)}};
    value_id x = p->sources[0];
    for (unsigned i = 0; i < COUNT_OF(steps); i++)
        x = steps[i].picks == PICK(0, 1, 2, 3) ? x : op1_imm(u, steps[i].row, x, steps[i].picks);
    return x;
}

/* Halves move, and the bytes of each trade places. */
static value_id by_swapping_bytes(struct unit u, const struct shuffle *p)
{
    struct shuffle halves = *p;
    for (unsigned i = 0; i < VECTOR_SIZE; i++) {
        halves.at[i] = p->at[i ^ 1];
        if (halves.at[i] != (p->at[i | 1] & ~1) + i % 2)
            return 0;
    }
    value_id x = shuffle_within_halves(u, &halves), high = op1_imm(u, X_PSLLW_IMM, x, 8);
    return op2(u, X_POR, high, op1_imm(u, X_PSRLW_IMM, x, 8));
}

/* ---- Of any size ---------------------------------------------------------------------------- */

/* A byte comes from either source, and from its own half or the other. Each of those four kinds
 * takes a pshufb. `size` is that of the pattern. */
static value_id look_up_bytes(struct unit u, const struct shuffle *p, unsigned size)
{
    value_id all = 0;
    for (unsigned kind = 0; kind < 4; kind++) {
        struct vector_bytes pattern = {0};
        bool is_needed = false, crosses = kind / 2;
        for (unsigned i = 0; i < u.size; i++) {
            unsigned n = p->at[i % size];
            bool is_own = n / size == kind % 2 &&
                          (n % size / VECTOR_SIZE != i % size / VECTOR_SIZE) == crosses;
            pattern.at[i] = is_own ? n % VECTOR_SIZE : CLEARED;
            is_needed |= is_own;
        }
        if (!is_needed)
            continue;
        value_id x = p->sources[kind % 2];
        x = crosses ? op1_imm(u, X_VPERMQ, x, PICK(2, 3, 0, 1)) : x;
        x = op2(u, X_PSHUFB, x, ph_amd64_bytes(u, &pattern));
        all = all ? op2(u, X_POR, all, x) : x;
    }
    return all;
}

static value_id by_bytes(struct unit u, const struct shuffle *p)
{
    return look_up_bytes(u, p, VECTOR_SIZE);
}

/* Among equals the first is taken. The last must fit every pattern. */
static value_id by_cheapest(struct unit u, const struct shuffle *p, way *const *ways, size_t count)
{
    unsigned least = UINT32_MAX;
    size_t best = count - 1;
    for (size_t i = 0; i < count && least > 1; i++) {
        unsigned cost = 0;
        struct unit trial = u;
        trial.s = NULL;
        trial.cost = &cost;
        if (ways[i](trial, p) && cost < least) {
            least = cost;
            best = i;
        }
    }
    if (u.s)
        return ways[best](u, p);
    *u.cost += least;
    return SOME_VALUE;
}

static value_id shuffle_within_halves(struct unit u, const struct shuffle *p)
{
    static way *const ways[] = {by_words,  by_interleaving, by_sliding,        by_blending,
                                by_halves, by_packing,      by_swapping_bytes, by_bytes};
    return by_cheapest(u, p, ways, COUNT_OF(ways));
}

/* ---- Of 32 bytes ---------------------------------------------------------------------------- */

/* Whether both halves do the same, each from its own. If so, sets the pattern for one. */
static bool has_like_halves(const struct shuffle *p, struct shuffle *half)
{
    for (unsigned i = 0; i < VECTOR_SIZE; i++) {
        if (p->at[i] & VECTOR_SIZE || p->at[i + VECTOR_SIZE] != p->at[i] + VECTOR_SIZE)
            return false;
        half->at[i] = (uint8_t)(p->at[i] / WIDE_VECTOR_SIZE * VECTOR_SIZE + p->at[i] % VECTOR_SIZE);
    }
    return true;
}

static value_id by_like_halves(struct unit u, const struct shuffle *p)
{
    struct shuffle half = *p;
    return has_like_halves(p, &half) ? shuffle_within_halves(u, &half) : 0;
}

/* Where gather_quarters() takes a byte from, and also where it puts it. */
static unsigned gathered(unsigned byte)
{
    return byte / 8 % 2 != byte / 16 % 2 ? byte ^ (8 | 16) : byte;
}

static value_id by_gathering_before(struct unit u, const struct shuffle *p)
{
    struct shuffle inner = *p, half = *p;
    for (unsigned i = 0; i < WIDE_VECTOR_SIZE; i++)
        inner.at[i] = (uint8_t)gathered(p->at[i]);
    if (!has_like_halves(&inner, &half))
        return 0;
    half.sources[0] = gather_quarters(u, p->sources[0]);
    half.sources[1] = p->has_two ? gather_quarters(u, p->sources[1]) : half.sources[0];
    return shuffle_within_halves(u, &half);
}

static value_id by_moving_longs_after(struct unit u, const struct shuffle *p)
{
    /* Each of these undoes itself. */
    static const uint8_t orders[][4] = {{0, 2, 1, 3}, {2, 3, 0, 1}};
    for (unsigned k = 0; k < COUNT_OF(orders); k++) {
        struct shuffle inner = *p, half = *p;
        for (unsigned i = 0; i < WIDE_VECTOR_SIZE; i++)
            inner.at[i] = p->at[orders[k][i / 8] * 8 + i % 8];
        if (has_like_halves(&inner, &half))
            return op1_imm(u, X_VPERMQ, shuffle_within_halves(u, &half), pick_four(orders[k]));
    }
    return 0;
}

static value_id by_whole_halves(struct unit u, const struct shuffle *p)
{
    uint8_t halves[2];
    if (!moves_lanes(p, WIDE_VECTOR_SIZE, VECTOR_SIZE, halves))
        return 0;
    return op2_imm(u, X_VPERM2I128, p->sources[0], p->sources[1], halves[0] | halves[1] << 4u);
}

/* A vpalignr slides each half into the next, which a vperm2i128 has put beside it. */
static value_id by_sliding_across(struct unit u, const struct shuffle *p)
{
    unsigned first = p->at[0] / WIDE_VECTOR_SIZE, count = p->at[0] % WIDE_VECTOR_SIZE;
    unsigned span = p->has_two ? 2 * WIDE_VECTOR_SIZE : WIDE_VECTOR_SIZE;
    for (unsigned i = 0; i < WIDE_VECTOR_SIZE; i++)
        if (p->at[i] != (p->at[0] + i) % span)
            return 0;
    value_id a = p->sources[first], b = p->sources[!first];
    value_id middle = op2_imm(u, X_VPERM2I128, a, b, 0x21);
    return count < VECTOR_SIZE ? op2_imm(u, X_PALIGNR, middle, a, count)
                               : op2_imm(u, X_PALIGNR, b, middle, count - VECTOR_SIZE);
}

/* Each source's words go to their places, and are then blended. */
static value_id by_permuting_words(struct unit u, const struct shuffle *p)
{
    uint8_t w[8], q[4];
    if (!moves_lanes(p, WIDE_VECTOR_SIZE, 4, w))
        return 0;
    bool moves_longs = moves_lanes(p, WIDE_VECTOR_SIZE, 8, q), moves[2] = {false, false};
    struct vector_bytes pattern = {0};
    unsigned taken = 0;
    for (size_t i = 0; i < 8; i++) {
        pattern.at[4 * i] = w[i] % 8;
        taken |= w[i] / 8u << i;
        moves[w[i] / 8] |= w[i] % 8 != i;
    }
    value_id placed[2] = {p->sources[0], p->sources[1]};
    for (unsigned k = 0; k < 2; k++)
        if (moves[k])
            placed[k] = moves_longs ? op1_imm(u, X_VPERMQ, placed[k], pick_four(q))
                                    : op2(u, X_VPERMD, ph_amd64_bytes(u, &pattern), placed[k]);
    return p->has_two ? op2_imm(u, X_VPBLENDD, placed[0], placed[1], taken) : placed[0];
}

static value_id by_bytes_across(struct unit u, const struct shuffle *p)
{
    return look_up_bytes(u, p, WIDE_VECTOR_SIZE);
}

value_id ph_amd64_shuffle_of(struct unit u, const struct inst *inst)
{
    static way *const wide_ways[] = {by_like_halves,        by_permuting_words,  by_whole_halves,
                                     by_moving_longs_after, by_gathering_before, by_sliding_across,
                                     by_bytes_across};
    struct vector_bytes pattern = {0};
    if (!ph_vector_constant(u.f, inst->args[2], &pattern)) /* only a cost is asked for */
        return op2(u, X_PSHUFB, SOME_VALUE, SOME_VALUE);
    struct shuffle p = {0};
    bool uses[2] = {false, false};
    for (unsigned i = 0; i < u.size; i++)
        uses[pattern.at[i] / u.size % 2] = true;
    p.has_two = uses[0] && uses[1] && (inst->args[0] != inst->args[1] || !inst->args[0]);
    for (unsigned i = 0; i < u.size; i++)
        p.at[i] = pattern.at[i] % (p.has_two ? 2 * u.size : u.size);
    p.sources[0] = in_lanes(u, inst->args[!uses[0]]);
    p.sources[1] = p.has_two ? in_lanes(u, inst->args[1]) : p.sources[0];
    return is_wide(u) ? by_cheapest(u, &p, wide_ways, COUNT_OF(wide_ways))
                      : shuffle_within_halves(u, &p);
}

/* An index above 15 is pushed into the range in which pshufb gives 0. */
static value_id look_up(struct unit u, value_id table, value_id indices)
{
    return op2(u, X_PSHUFB, table, with_lanes_of(u, X_PADDUSB, indices, CLEARED - VECTOR_SIZE));
}

value_id ph_amd64_swizzle_of(struct unit u, const struct inst *inst)
{
    u = at_integers(u, 1);
    value_id table = in_lanes(u, inst->args[0]), indices = in_lanes(u, inst->args[1]);
    if (!is_wide(u))
        return look_up(u, table, indices);
    value_id low = look_up(u, op1_imm(u, X_VPERMQ, table, PICK(0, 1, 0, 1)), indices);
    value_id high = op1_imm(u, X_VPERMQ, table, PICK(2, 3, 2, 3));
    return op2(u, X_POR, low, look_up(u, high, with_lanes_of(u, X_PSUBB, indices, VECTOR_SIZE)));
}
