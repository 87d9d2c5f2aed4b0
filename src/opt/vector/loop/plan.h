/* What is known about a loop that may be vectorised. The steps below fill it in, in their order,
 * and change nothing in the function. Each returns whether the loop can still be vectorised. */
#ifndef PHIAL_OPT_VECTOR_LOOP_PLAN_H
#define PHIAL_OPT_VECTOR_LOOP_PLAN_H

#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/vector/loop/graph.h"

enum {
    MOST_LOOP_BLOCKS = 24,
    MOST_LOOP_INSTS = 256,
    MOST_LOCATIONS = 64,
    MOST_CARRIED = 16,
    MOST_MEMBERS = 8, /* of a record that is loaded or stored whole */
    MOST_TERMS = 4,
    MOST_STEP = 1 << 20, /* of an address or a counter */
    MOST_LANES = 32,
    MOST_STAGES = 2
};

/* The loads, or the stores, of one location. Positions count through an iteration from 1. */
struct touch {
    uint32_t first, last; /* 0 if there are none */
    uint32_t turn;        /* the position at which the vector loop does them all */
    uint32_t leader;      /* the location at which its record starts */
};

/* What one access touches in each iteration. If its step is a few times its size, it is a member of
 * a record, whose other members are locations too. */
struct place {
    struct linear address;
    uint8_t size;
    ref access; /* any one of them */
    struct touch loads, stores;
    node_index stored;
    node_index record; /* what a leader stores, with the members that follow it */
    bool is_read;      /* some load is needed; from ph_choose_widths() */
};

enum role {
    ROLE_INDUCTION, /* it grows by an invariant */
    ROLE_REDUCTION,
    ROLE_RECURRENCE /* it is what `next` was, which does not depend on it */
};

/* A phi of the header. */
struct carried {
    ref phi;
    uint8_t role;
    uint8_t extension; /* an access that the phi is taken to fit, or ACCESS_L */
    node_index start, value, next;
    node_index step; /* of an induction */

    /* A reduction joins `start` with all the terms of all iterations, by `op`. If there is a
     * `chosen`, the result is `start` only if all terms are 0. Otherwise it is that invariant; or
     * that counter, in the iteration that the greatest term gives, from 1. */
    uint8_t op;
    uint8_t bits; /* that count; if they are fewer than the phi's, the others are lost */
    uint8_t num_terms;
    node_index terms[MOST_TERMS], chosen;
};

/* A word that is taken not to wrap: as extended by `access`, `base` + `offsets` + `step` * the
 * iteration stay within its bounds. */
struct assumption {
    node_index base;
    int64_t step;
    struct bounds offsets;
    uint8_t access;
};

/* One vector loop. Each time round it makes `copies` times `lanes` iterations. */
struct vector_loop {
    uint8_t size; /* of its vectors. Narrow lanes may fill only the low part of one */
    uint8_t lanes, copies;
};

struct estimate {
    struct vector_loop shape; /* with no lanes if there is none */
    unsigned body, overhead;  /* the costs of one copy, and of what is before and after the loop */
};

/* A value of the loop that is used after it. */
struct result {
    ref value, phi;
    node_index node;
};

struct plan {
    struct func *f;
    const struct pass_context *context;
    const struct flow *flow; /* from before any loop was changed */
    const char *refusal;

    loop_index loop;
    block_index header, preheader;
    uint32_t entry;        /* the index of the preheader among the header's two predecessors */
    struct exit back_edge; /* the latch's other edge is the only exit */

    struct graph graph;
    struct map nodes; /* by value */
    VEC(struct place) places;
    VEC(struct carried) carried;
    VEC(struct assumption) assumptions;
    index_vec checks;   /* invariants, none of which may be 0 if a vector loop is to run */
    node_index repeats; /* the mask of the latch's test, for going round */
    float scalar_cost;  /* of an iteration */
    uint32_t scalar_size;

    VEC(struct result) results;
    unsigned scalar_trips; /* the last iterations, which the scalar loop makes to give results */

    node_index trips; /* a long */
    bool is_word_count;
    index_vec polled; /* the invariant loads that it depends on */

    unsigned most_lanes;
    bool is_backwards; /* the first lane is that of the last iteration */

    struct estimate stages[MOST_STAGES];
    unsigned num_stages;
    unsigned least_trips; /* that repay the checks, and outlast the stores of an earlier run */
};

static inline bool refuse(struct plan *plan, const char *reason)
{
    plan->refusal = plan->refusal ? plan->refusal : reason;
    return false;
}

static inline void require(struct plan *plan, enum condition condition, enum type type,
                           node_index x, node_index y)
{
    node_index check = make_comparison(&plan->graph, OP_CMP, condition, type, x, y);
    for (uint32_t i = 0; i < plan->checks.count; i++)
        if (plan->checks.at[i] == check)
            return;
    if (!is_equal_to(&plan->graph, check, 1))
        VEC_PUSH(plan->graph.arena, plan->checks, check);
}

static inline bool loses_bits(const struct graph *g, const struct carried *carried)
{
    return carried->role == ROLE_REDUCTION &&
           carried->bits < type_width(node_at(g, carried->value).type);
}

static inline bool is_same_stream(struct linear a, struct linear b)
{
    return a.base == b.base && a.step == b.step;
}

/* At which a scalar instruction reads its operand `i`. */
static inline enum type operand_type(unsigned op, enum type type, enum type from, unsigned i)
{
    unsigned typing = i ? ph_ops[op].others : ph_ops[op].first;
    return typing == TYPED_WORD   ? TYPE_W
           : typing == TYPED_LONG ? TYPE_L
           : typing == TYPED_FROM ? from
                                  : type;
}

/* 1 for an array, and more for records. */
static inline unsigned count_members(const struct place *place)
{
    return (unsigned)MAX(place->address.step, -place->address.step) >> lowest_bit(place->size);
}

/* cost.c: whether the loop may be worth any code at all. */
bool ph_runs_often(const struct plan *plan);

/* translate.c: makes the graph, and lists places, carried values and assumptions. */
bool ph_translate_loop(struct plan *plan, struct func *sketch);

/* operands.c, for that: the node of a value, as an instruction that reads it at `type` sees it; and
 * that of a pure instruction of the loop, or 0. */
node_index ph_operand_node(struct plan *plan, ref r, enum type type);
node_index ph_operation_node(struct plan *plan, ref r);

/* count.c: finds the number of iterations, and the checks that it and the assumptions need. */
bool ph_count_trips(struct plan *plan);

/* carried.c: finds the terms of reductions; and lists the results. `escapes` says, by value,
 * whether it is used outside its loop. */
bool ph_classify_carried(struct plan *plan);
void ph_list_results(struct plan *plan, const bool *escapes);

/* records.c: finds the leaders of the stores, and what each stores. The second does as much for
 * the loads that are needed, and sets the turns of both. */
bool ph_weave_stores(struct plan *plan);
bool ph_group_loads(struct plan *plan);

/* Whether the members of a NODE_WOVEN are all loaded from one record of their own number, and are
 * in order or fit a vector, so that no lane has far to go. */
bool ph_is_loaded_record(const struct plan *plan, const struct node *woven);

/* widths.c: finds the nodes that are needed, and the sizes of their lanes. */
bool ph_choose_widths(struct plan *plan);

/* dependences.c: finds how many lanes the turns of the accesses allow. Once the
 * stages are known, the second adds the checks for overlap. `aliases` is zeroed at first. */
bool ph_limit_lanes(struct plan *plan);
bool ph_require_no_overlap(struct plan *plan, struct aliases *aliases);

/* cost.c: chooses the stages; and, once the checks are known, what there is room for. */
bool ph_choose_stages(struct plan *plan);
bool ph_settle_stages(struct plan *plan);

/* rewrite.c: changes the function. The first gives every result a phi after the loop, and makes all
 * later code and plans use that. */
void ph_close_loops(struct plan *plans, uint32_t count, struct arena *scratch);
void ph_rewrite_loop(struct plan *plan);

/* remark.c: tells --annotate of a loop, with the refusal if there is one. `shape` may be NULL.
 */
void ph_remark(const struct plan *plan, block_index block, const char *verdict,
               const struct vector_loop *shape);

#endif
