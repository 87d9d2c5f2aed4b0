/* Liveness with phis, in space proportional to the function.
 *
 * All the parameters of a block are defined at once, at its start. An argument is used at the end
 * of its edge's source, and nowhere else. A constant is never live: it is made where it is read.
 *
 * Each value has an interval of positions that covers everywhere it is live, and a chain of its
 * uses. A value that outlives its block also holds a lane for the length of its interval: one bit
 * in the short row that each block has for what is live into it, and in the row for what is live
 * out. Values take turns in a lane, so the rows are as wide as the most intervals that overlap,
 * however many values there are. If MAX_LANES do, the next value overflows into the sets of
 * live_sets.h, which are as exact. All such values share one bit, which says to look there.
 *
 *     @0: %a = ...      -> @1           %a is live from @0 to @1, and %b from @2 to @3, so
 *     @1: use %a        -> @2           they take turns in one lane. Its bit is set in the
 *     @2: %b, %t = ...; use %t -> @3    rows out of @0 and @2, and into @1 and @3; the
 *     @3: use %b                        intervals say whose it is. %t needs no lane. */
#ifndef PHIAL_REGALLOC_ANALYSIS_LIVENESS_H
#define PHIAL_REGALLOC_ANALYSIS_LIVENESS_H

#include "regalloc/analysis/job.h"
#include "regalloc/analysis/live_sets.h"

enum {
    LANE_LOCAL,    /* of values that stay within a block: never set */
    LANE_OVERFLOW, /* of those that found no lane free: set, if there are any */
    FIRST_OWN_LANE,
    MAX_LANES = 512
};

enum live_flags {
    LIVE_HAS_HINT = 1 << 0,
    LIVE_INCOMING = 1 << 1, /* its def's stack location holds it for good */
    LIVE_APART = 1 << 2     /* it must not share a slot with the values that phis relate it to */
};

struct live_value {
    position_id def;     /* 0 for a constant, or a value that no reachable code has */
    position_id end;     /* it is not live after this position */
    block_id block;      /* of its definition */
    block_id last_block; /* of its last use */
    uint32_t operand;    /* that defines it, or its index among the function's parameters */
    use_id first_use;    /* 0 if it has none */
    value_id partner;    /* a later value that would like its register, or NONE */
    uint16_t lane;
    uint8_t class_bit;
    uint8_t traits; /* its phial_ra_value's flags */
    uint8_t hint;   /* a register that an operand fixes it, or its partner, to */
    uint8_t flags;
};

/* Use 0 ends every chain. Then come one for each operand and one for each argument. */
struct use {
    use_id next;
    position_id position;
    block_id block;
    float weight; /* the frequency of this use and all that follow it */
};

/* An instruction that clobbers much of some class. */
struct call_site {
    position_id position;
    block_id block;
    float weight; /* the frequency of this call and all that follow it */
};

/* The registers of one class that an instruction other than a call clobbers or fixes, or that a
 * call fixes. */
struct fixed_site {
    position_id position;
    uint64_t regs;
    uint64_t written; /* those of them that it does more than read */
};

struct class_liveness {
    VEC(struct fixed_site) fixed_sites; /* the last first, after one that is past the end */
    uint64_t clobbered;                 /* by any instruction */
    uint64_t lost_at_calls;             /* by every call */
};

/* Flags, above one bit for each class that an instruction's operands or clobbers are of. */
enum inst_summary {
    /* It has clobbers, several defs, or an operand other than a plain use or def that is
     * PHIAL_RA_REG, PHIAL_RA_ANY or PHIAL_RA_TIED. */
    INST_CONSTRAINED = 1 << PHIAL_RA_MAX_CLASSES,
    /* With that: its operands are all plain uses and defs of fixed registers, and no two uses or
     * defs have the same. So it is with most calls, returns and entries. */
    INST_ALL_FIXED = INST_CONSTRAINED << 1
};

struct liveness {
    const struct job *job;
    struct live_value *values;
    struct use *uses;
    uint16_t *summaries;    /* of each instruction; 0 for a copy */
    unsigned classes;       /* one bit for each that has a value */
    uint8_t *block_classes; /* and for each block, for each that it names a value of */
    struct class_liveness of_class[PHIAL_RA_MAX_CLASSES];
    const struct call_site *calls; /* in order, and then one that is past the end */

    const value_id *globals; /* the values that outlive their blocks, by the rank of those */
    uint32_t num_globals;
    struct live_sets *overflow; /* of those that have no lane; NULL if there are none */
    uint32_t words;             /* in a row; at least 1 */
    uint64_t *rows;             /* for each block, what is live in and then what is live out */
};

/* Returns false if the job's function is not in strict SSA form, or has copies. */
bool ph_find_ssa_liveness(struct job *job, struct liveness *live);

/* The second half of that, once the uses are chained. */
bool ph_find_lanes(struct liveness *live);

/* Puts the job's function in SSA form, if it is not, and analyses it. */
void ph_find_liveness(struct job *job, struct liveness *live);

static inline use_id use_of_operand(operand_id operand)
{
    return 1 + operand;
}

static inline use_id use_of_arg(const phial_ra_func *func, uint32_t arg)
{
    return 1 + func->num_operands + arg;
}

static inline bool is_defined_by_terminator(const struct liveness *live, value_id value,
                                            block_id block)
{
    return live->values[value].def == live->job->spans[block].end - 1;
}

static inline uint64_t *row_in(const struct liveness *live, block_id block)
{
    return live->rows + (size_t)block * 2 * live->words;
}

static inline uint64_t *row_out(const struct liveness *live, block_id block)
{
    return row_in(live, block) + live->words;
}

static inline bool is_in_overflow(const struct liveness *live, trie set, value_id value)
{
    return ph_trie_has(&live->overflow->pool, set, live->overflow->keys[value]);
}

/* Whether `value` is live past `position`, which is where `row` holds. */
static inline bool is_live_in_row(const struct live_value *value, const uint64_t *row,
                                  position_id position)
{
    return bitset_has(row, value->lane) & (position < value->end) & (position > value->def);
}

/* Not counting the block's own parameters. */
static inline bool is_live_in(const struct liveness *live, value_id value, block_id block)
{
    if (UNLIKELY(live->values[value].lane == LANE_OVERFLOW))
        return is_in_overflow(live, live->overflow->in[block], value);
    return is_live_in_row(&live->values[value], row_in(live, block), live->job->spans[block].start);
}

/* Whether it is live into a successor. To be an argument is not enough. */
static inline bool is_live_out(const struct liveness *live, value_id value, block_id block)
{
    if (UNLIKELY(live->values[value].lane == LANE_OVERFLOW))
        return is_in_overflow(live, live->overflow->out[block], value);
    return is_live_in_row(&live->values[value], row_out(live, block), live->job->spans[block].end);
}

/* The block whose live values an edge from rank `from` on to `target` must bring. A side entrance
 * to a loop leads on to all that its header does. */
static inline block_id block_entered(const struct flow *flow, block_id target, uint32_t from)
{
    uint32_t loop = flow->irreducible ? outermost_loop_after(flow, target, from) : 0;
    return loop ? flow->loops[loop].header : target;
}

/* The header of the innermost loop that `block` is in and does not head; else `block` itself. What
 * is live into that is live all through `block`. */
static inline block_id header_around(const struct flow *flow, block_id block)
{
    uint32_t loop = flow->loop_of[block];
    if (is_loop_header(flow, block))
        loop = flow->loops[loop].parent;
    return loop ? flow->loops[loop].header : block;
}

#endif
