/* Writing one vector loop, into the function or into a sketch whose cost is then counted.
 *
 * A node's lanes take one vector or several, which are its *parts*. They are made when they are
 * first asked for, at the width that is asked for, and never twice. What is the same in every
 * iteration goes before the loop. */
#ifndef PHIAL_OPT_VECTOR_LOOP_EMITTER_H
#define PHIAL_OPT_VECTOR_LOOP_EMITTER_H

#include "opt/vector/loop/plan.h"

/* Where invariant nodes are computed. */
struct scalars {
    const struct graph *graph;
    struct func *f;
    ref before;      /* which dominates all their uses; 0 in a sketch, where they are only named */
    struct map made; /* by node and type */
};

/* How far the vector loops have got. */
struct progress {
    ref done;                 /* the number of iterations */
    ref values[MOST_CARRIED]; /* of reductions and recurrences */
};

/* A phi of the vector loop that grows by `step` for each scalar iteration. */
struct stepper {
    node_index base;
    int64_t step;
    uint8_t size; /* of its lanes, or 0 if it is a long */
    ref phi;
};

/* Terms that have been summed in lanes narrower than those of their reduction. */
struct subtotal {
    ref sum; /* or 0 */
    unsigned size;
    struct bounds bounds;
};

struct accumulator {
    ref phi, latest;
    unsigned size;
    struct subtotal subtotals[MOST_TERMS];
};

struct vector_constant {
    struct vector_bytes bytes;
    ref value;
};

struct emitter {
    const struct plan *plan;
    const struct graph *g;
    struct func *f;
    struct scalars *scalars;
    struct vector_loop shape;
    block_index setup, body;
    /* ph_emit_part(), for the files that it calls and that need their operands from it. */
    ref (*part)(struct emitter *e, node_index n, unsigned size, unsigned part);
    ref done; /* when it starts */

    unsigned copy;    /* the one being written */
    struct map parts; /* by copy, node, size and part */
    struct map made;  /* by a hash of the instruction */
    VEC(struct vector_constant) constants;
    VEC(struct stepper) steppers;
    ref last_store; /* or 0 */
    struct accumulator accumulators[MOST_CARRIED];
};

/* ---- values.c ------------------------------------------------------------------------------- */

ref ph_scalar_of(struct scalars *s, node_index n, enum type type);
/* The same for an invariant load, but made anew. */
ref ph_reload(struct scalars *s, struct builder at, node_index n);
/* `base` + `step` * the long `count`. */
ref ph_build_linear(struct scalars *s, struct builder at, enum type type, struct linear linear,
                    ref count);

ref ph_emit_inst(struct emitter *e, struct inst inst);
unsigned ph_cost_in_loop(const struct emitter *e, struct inst inst);
ref ph_emit_bytes(struct emitter *e, const struct vector_bytes *bytes);
ref ph_emit_number(struct emitter *e, unsigned size, int64_t number);
ref ph_emit_splat(struct emitter *e, unsigned size, ref scalar);
/* With `size` 0, a long; otherwise the lanes of the first part. */
ref ph_emit_stepper(struct emitter *e, node_index base, int64_t step, unsigned size);

/* ---- parts.c and operations.c --------------------------------------------------------------- */

/* A part of `n` in lanes of `size` bytes. The bits that are demanded of it are right. */
ref ph_emit_part(struct emitter *e, node_index n, unsigned size, unsigned part);
/* The same for a NODE_LANEWISE, at its own size. */
ref ph_emit_operation(struct emitter *e, node_index n, unsigned part);
/* The opcode for vectors that does what a node's does. */
enum op ph_vector_op(unsigned op);
/* The cheapest sign by which `op` orders numbers within `bounds` rightly. */
enum sign ph_cheapest_sign(const struct emitter *e, enum op op, unsigned size,
                           struct bounds bounds);

/* ---- narrowing.c ---------------------------------------------------------------------------- */

/* Halves the lanes of `low` and `high`, which are `size` bytes wide and hold numbers within
 * `bounds`, by the cheapest instruction that keeps their low halves. */
ref ph_emit_narrowing(struct emitter *e, unsigned size, struct bounds bounds, ref low, ref high);
/* Whether the low bytes of words are better had by the call after this. */
bool ph_is_dear_to_cut(const struct emitter *e);
ref ph_emit_bytes_of_words(struct emitter *e, const ref words[4]);

/* ---- shuffles.c ----------------------------------------------------------------------------- */

/* Lane i is lane `lanes[i]` of `a` and `b` in a row. */
ref ph_emit_shuffle(struct emitter *e, unsigned size, ref a, ref b, const uint8_t *lanes);
/* In each record of `count` lanes, member i becomes member `sources[i]`. Unless that changes
 * nothing, a whole number of records fills the vector. */
ref ph_emit_permutation(struct emitter *e, unsigned size, unsigned count, ref v,
                        const uint8_t *sources);
/* Reverses the lanes within each `group` bytes. */
ref ph_emit_reversal(struct emitter *e, unsigned size, unsigned group, ref v);
/* `count` vectors that hold records of `count` members, to one member's lanes; and back, to the
 * vector `index` of the records. */
ref ph_emit_unweaving(struct emitter *e, unsigned size, const ref *records, unsigned count,
                      unsigned member);
ref ph_emit_weaving(struct emitter *e, unsigned size, const ref *members, unsigned count,
                    unsigned index);

/* ---- accesses.c ----------------------------------------------------------------------------- */

/* Of a NODE_LOADED, or 0 if lanes of that size must be converted from others. */
ref ph_emit_loaded(struct emitter *e, node_index n, unsigned size, unsigned part);
ref ph_emit_woven(struct emitter *e, node_index n, unsigned size, unsigned part);
/* All those of the current copy, and the loads that must come before them. */
void ph_emit_stores(struct emitter *e);

/* ---- reductions.c --------------------------------------------------------------------------- */

void ph_start_reduction(struct emitter *e, uint32_t index);
/* Adds the terms of the current copy. */
void ph_emit_terms(struct emitter *e, uint32_t index);
/* Closes the phi, and joins its lanes with `before` at `after`. */
ref ph_finish_reduction(struct emitter *e, uint32_t index, struct builder after, ref before);

/* ---- stage.c -------------------------------------------------------------------------------- */

/* A block that ends in `op`, which has the location of the scalar loop's test. */
block_index ph_new_loop_block(const struct plan *plan, struct func *f, enum op op, float frequency);

/* Writes a loop that follows `e->setup`, which ends in a jump with no edge yet, and that goes on
 * until `limit` iterations are done. Returns a block like that after it. */
block_index ph_emit_loop(struct emitter *e, struct progress *progress, ref limit, float frequency);

static inline enum type lanes_of(const struct emitter *e, unsigned size)
{
    return ph_vector_type(widest_access(size), e->shape.size);
}

static inline enum type float_lanes_of(const struct emitter *e, unsigned size)
{
    return twin_type(lanes_of(e, size));
}

/* Of a node that is not woven. */
static inline unsigned count_parts(const struct emitter *e, unsigned size)
{
    return MAX(e->shape.lanes * size / e->shape.size, 1);
}

static inline unsigned lanes_in_part(const struct emitter *e, unsigned size)
{
    return e->shape.lanes / count_parts(e, size);
}

static inline bool is_partial(const struct emitter *e, unsigned size)
{
    return e->shape.lanes * size < e->shape.size;
}

/* By which exact lanes are extended. */
static inline enum sign sign_of(struct bounds bounds)
{
    return bounds.low < 0 ? SIGN_SIGNED : SIGN_UNSIGNED;
}

static inline struct builder before_loop(const struct emitter *e)
{
    return folding_before(e->f, block_at(e->f, e->setup)->last);
}

static inline struct builder in_loop(const struct emitter *e)
{
    return builder_before(e->f, block_at(e->f, e->body)->last);
}

static inline ref emit_binary(struct emitter *e, enum op op, enum type type, ref a, ref b)
{
    return ph_emit_inst(e, (struct inst){.op = op, .type = type, .args = {a, b}});
}

static inline ref emit_shift(struct emitter *e, enum op op, unsigned size, ref v, unsigned count)
{
    return count ? emit_binary(e, op, lanes_of(e, size), v, ph_const(e->f, TYPE_W, count)) : v;
}

/* The lanes' low bytes, from `offset`, extended as `access` says. */
static inline ref emit_field(struct emitter *e, unsigned size, ref v, unsigned offset,
                             enum access access)
{
    unsigned own = access_size(access), above = size - offset - own;
    if (is_signed(access))
        return emit_shift(e, OP_VSAR, size, emit_shift(e, OP_VSHL, size, v, 8 * above),
                          8 * (size - own));
    v = emit_shift(e, OP_VSHR, size, v, 8 * offset);
    return above ? emit_binary(e, OP_VAND, lanes_of(e, size), v,
                               ph_emit_number(e, size, (int64_t)low_bits(8 * own)))
                 : v;
}

#endif
