/* What the files that make random calls share. */
#ifndef TESTS_BUILD_CALLER_H
#define TESTS_BUILD_CALLER_H

#include <phial/build.h>

enum { ROOM = 64, MAX_LIST = 6, NUM_VALUE_TYPES = 4, NUM_SCALARS = 10, NUM_BUILT_IN = 14 };

/* The last ROOM ids of one kind. */
struct ids {
    uint64_t at[ROOM];
    unsigned count;
};

struct block {
    phial_block handle;
    bool ended;
    struct ids values; /* that dominate its end */
    unsigned preds[2 * ROOM], num_preds;
    bool is_sealed; /* it sees the values of its only predecessor, so it may get no other */
};

struct caller {
    phial_builder *b;
    const uint8_t *next, *end;
    unsigned wildness;
    bool extends;   /* it makes the calls that QBE has no operation for, too */
    struct ids any; /* of every kind, and from any function */
    struct ids aggregates, symbols;
    unsigned num_names;

    /* Of the function. */
    phial_type result;
    bool is_variadic, has_lines;
    unsigned num_results; /* in place of `result`, all PHIAL_I64; or 0 */
    struct block blocks[ROOM], *block;
    unsigned num_blocks, num_variables, num_phis;
    struct {
        phial_variable handle;
        phial_type type;
    } variables[ROOM];
    struct {
        phial_value handle;
        const struct block *block;
    } phis[ROOM];
};

static inline unsigned pick(struct caller *c, unsigned count)
{
    return c->next == c->end ? 0 : *c->next++ % count;
}

static inline bool errs(struct caller *c)
{
    return c->wildness && pick(c, 256) > 255 - c->wildness;
}

static inline uint64_t keep(struct caller *c, struct ids *ids, uint64_t id)
{
    if (id) {
        ids->at[ids->count++ % ROOM] = id;
        c->any.at[c->any.count++ % ROOM] = id;
    }
    return id;
}

static inline uint64_t pick_id(struct caller *c, const struct ids *ids)
{
    return ids->count ? ids->at[pick(c, ids->count < ROOM ? ids->count : ROOM)] : 0;
}

/* `id`; or, by mistake, none, or any other, or one near that. */
static inline uint64_t or_wrong(struct caller *c, uint64_t id)
{
    if (!errs(c))
        return id;
    uint64_t other = pick(c, 4) ? pick_id(c, &c->any) : 0;
    return other + (pick(c, 4) ? 0 : pick(c, 64));
}

/* random_calls.c has these. */
int64_t pick_number(struct caller *c);
phial_type pick_built_in(struct caller *c, unsigned count);
phial_symbol pick_symbol(struct caller *c);
phial_value pick_value(struct caller *c, phial_type type);
phial_block pick_target(struct caller *c);

/* And random_extensions.c has these. The first may return none. */
phial_value add_extension(struct caller *c);
void end_with_extension(struct caller *c);
unsigned pick_attributes(struct caller *c);

/* And random_vectors.c has this. */
phial_value add_vector(struct caller *c);

#endif
