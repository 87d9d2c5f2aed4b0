/* What the parts of x86-64's selection of vectors share.
 *
 * Each operation has one recipe, which serves twice. With a selector it adds instructions; without,
 * it only counts them, and notes any that the processor lacks. So a cost never disagrees with the
 * code, and a recipe need not ask for a feature unless it has another way.
 *
 * Adding an instruction is a side effect, so no two arguments of one call may both add any. */
#ifndef PHIAL_TARGET_AMD64_VECTOR_UNIT_H
#define PHIAL_TARGET_AMD64_VECTOR_UNIT_H

#include "mach/select/vectors.h"
#include "target/amd64/select.h"

/* The cost of an instruction that the processor lacks. */
enum { LACKING = 1000 };

/* What every value is while instructions are only counted. */
enum { SOME_VALUE = 1 };

/* Where instructions go, and how they take the lanes. */
struct unit {
    struct selector *s; /* NULL if they are only counted */
    const struct func *f;
    unsigned *cost;
    unsigned features;
    uint8_t size, lane; /* in bytes */
    bool is_float, is_unsigned;
};

static inline struct unit at_type(struct unit u, unsigned type)
{
    u.size = (uint8_t)type_size(type);
    u.lane = (uint8_t)lane_size(type);
    u.is_float = has_float_lanes(type);
    return u;
}

static inline struct unit at_integers(struct unit u, unsigned lane)
{
    u.lane = (uint8_t)lane;
    u.is_float = false;
    return u;
}

static inline struct unit at_sign(struct unit u, bool is_unsigned)
{
    u.is_unsigned = is_unsigned;
    return u;
}

static inline struct unit at_half(struct unit u)
{
    u.size = VECTOR_SIZE;
    return u;
}

static inline bool is_wide(struct unit u)
{
    return u.size == WIDE_VECTOR_SIZE;
}

static inline bool has_sse4(struct unit u)
{
    return u.features & HAS_SSE4;
}

static inline bool has_avx2(struct unit u)
{
    return u.features & HAS_VEX;
}

/* M_NOTHING stands for an instruction that no processor has. */
static inline bool can_use(struct unit u, unsigned row)
{
    unsigned flags = ph_amd64_rows[row].flags;
    return row != M_NOTHING &&
           (flags & ONLY_VEX ? has_avx2(u) : has_sse4(u) || !(flags & NEEDS_SSE4));
}

static inline unsigned by_lane(struct unit u, unsigned b, unsigned w, unsigned d, unsigned q)
{
    return u.lane == 1 ? b : u.lane == 2 ? w : u.lane == 4 ? d : q;
}

static inline unsigned by_float(struct unit u, unsigned singles, unsigned doubles)
{
    return u.lane == 4 ? singles : doubles;
}

static inline uint64_t top_bit(struct unit u)
{
    return bit(8 * u.lane - 1);
}

/* The immediate that picks four lanes. */
#define PICK(a, b, c, d) ((a) | (b) << 2 | (c) << 4 | (d) << 6)

/* ---- unit.c: instructions and their operands ---- */

/* Returns the new value that it defines. Of `first` and `rm`, what its form lacks is ignored. */
value_id ph_amd64_emit(struct unit u, unsigned row, value_id first, struct address rm,
                       unsigned imm);
value_id ph_amd64_emit_blend(struct unit u, value_id mask, value_id yes, value_id no);

/* The same register as a value of the unit's size, in which any further bytes are undefined. An
 * instruction may read all of its operand from a spill slot, so a scalar is resized first. */
value_id ph_amd64_resize(struct unit u, value_id x);

value_id ph_amd64_bytes(struct unit u, const struct vector_bytes *bytes);
/* The constant with `bits` in every lane. */
value_id ph_amd64_lanes_of(struct unit u, uint64_t bits);

/* The vector `r`, as the operand of an instruction that may take it from memory. */
struct address ph_amd64_source(struct unit u, ref r);

static inline value_id in_lanes(struct unit u, ref r)
{
    return u.s ? value_of(u.s, r) : SOME_VALUE;
}

/* As match_sole(), but while counting, the other users are not known. */
static inline const struct inst *match_lanes(struct unit u, ref r, enum op op)
{
    return u.s ? match_sole(u.s, r, op) : inst_at(u.f, r)->op == op ? inst_at(u.f, r) : NULL;
}

static inline bool is_zero_vector(struct unit u, ref r)
{
    struct vector_bytes bytes = {0};
    return ph_vector_constant(u.f, r, &bytes) &&
           memcmp(&bytes, &(struct vector_bytes){0}, sizeof bytes) == 0;
}

static inline value_id op1(struct unit u, unsigned row, value_id x)
{
    return ph_amd64_emit(u, row, x, in_register(x), 0);
}

static inline value_id op1_imm(struct unit u, unsigned row, value_id x, unsigned imm)
{
    return ph_amd64_emit(u, row, x, in_register(x), imm);
}

static inline value_id op2(struct unit u, unsigned row, value_id a, value_id b)
{
    return ph_amd64_emit(u, row, a, in_register(b), 0);
}

static inline value_id op2_imm(struct unit u, unsigned row, value_id a, value_id b, unsigned imm)
{
    return ph_amd64_emit(u, row, a, in_register(b), imm);
}

static inline value_id with_lanes_of(struct unit u, unsigned row, value_id a, uint64_t bits)
{
    return op2(u, row, a, ph_amd64_lanes_of(u, bits));
}

static inline value_id zeros(struct unit u)
{
    return ph_amd64_lanes_of(u, 0);
}

static inline value_id lacking(struct unit u)
{
    return op1(u, M_NOTHING, SOME_VALUE);
}

static inline value_id half_of(struct unit u, value_id x, unsigned half)
{
    return half ? op1_imm(u, X_VEXTRACTI128, x, 1) : ph_amd64_resize(at_half(u), x);
}

static inline value_id join_halves(struct unit u, value_id low, struct address high)
{
    return ph_amd64_emit(u, X_VINSERTI128, low, high, 1);
}

/* After an instruction that took from two vectors within each half: gathers what came from each. */
static inline value_id gather_quarters(struct unit u, value_id x)
{
    return is_wide(u) ? op1_imm(u, X_VPERMQ, x, PICK(0, 2, 1, 3)) : x;
}

static inline unsigned interleaving(struct unit u, unsigned half)
{
    return half ? by_lane(u, X_PUNPCKHBW, X_PUNPCKHWD, X_PUNPCKHDQ, X_PUNPCKHQDQ)
                : by_lane(u, X_PUNPCKLBW, X_PUNPCKLWD, X_PUNPCKLDQ, X_PUNPCKLQDQ);
}

/* ---- arithmetic.c ---- */

/* An operation that one instruction does, or OP_VMIN or OP_VMAX. */
value_id ph_amd64_combine(struct unit u, enum op op, value_id a, value_id b);
/* OP_VSHL, OP_VSHR or OP_VSAR, by less than the lanes' width. */
value_id ph_amd64_shift_lanes(struct unit u, enum op op, value_id x, unsigned count);
/* All ones in each lane that is negative. */
value_id ph_amd64_signs(struct unit u, value_id x);
/* The products, as longs, of the even words. */
value_id ph_amd64_multiply_even(struct unit u, value_id a, value_id b);
value_id ph_amd64_arithmetic_of(struct unit u, const struct inst *inst);

/* ---- masks.c ---- */

value_id ph_amd64_greater(struct unit u, value_id a, value_id b);
value_id ph_amd64_blend(struct unit u, value_id mask, value_id yes, value_id no);
/* Returns 0 unless the OP_VAND has a comparison to take in. */
value_id ph_amd64_masked(struct unit u, const struct inst *inst);
/* OP_VCMP, OP_VBLEND, OP_VBITMASK, OP_VANY and OP_VALL. */
value_id ph_amd64_mask_of(struct unit u, const struct inst *inst);
struct test ph_amd64_lane_test(struct unit u, const struct inst *inst);

/* ---- widths.c, lanes.c and shuffle.c ---- */

value_id ph_amd64_conversion_of(struct unit u, const struct inst *inst);
value_id ph_amd64_lane_move_of(struct unit u, const struct inst *inst);
/* Whether `r` is a vector whose first `size` bytes may be read from `*address`, which is set. */
bool ph_amd64_folds_low_part(struct unit u, ref r, unsigned size, struct address *address);
/* 16 bytes, of which the first `size` are those of the vector `r`. */
value_id ph_amd64_low_part(struct unit u, ref r, unsigned size);
value_id ph_amd64_shuffle_of(struct unit u, const struct inst *inst);
value_id ph_amd64_swizzle_of(struct unit u, const struct inst *inst);

#endif
