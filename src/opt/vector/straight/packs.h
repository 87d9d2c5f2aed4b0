/* The plan for vectorising straight code: a graph of packs, each of scalars that one vector holds.
 *
 *     %x =d loadd %p          %y =d loadd %p+8          a load
 *     %u =d mul %x, %k        %v =d mul %y, %k          an operation, on that and a splat of %k
 *     stored %u, %q           stored %v, %q+8           a store, which was the seed
 *
 * Nothing is scheduled. A vector is loaded where its first lane was, and is computed or stored
 * where its last was. A scalar that is needed earlier than that simply stays. So the plan changes
 * nothing until it is complete, and a part of it can be taken back. */
#ifndef PHIAL_OPT_VECTOR_STRAIGHT_PACKS_H
#define PHIAL_OPT_VECTOR_STRAIGHT_PACKS_H

#include "opt/analysis/alias.h"

enum {
    MOST_LANES = VECTOR_SIZE,
    MOST_OPERANDS = 16,
    MOST_DISTANCE = 160 /* in instructions, that an access moves */
};

typedef uint32_t pack_index; /* 0 is none */

/* Scalars that fill a vector. Only those that are copied or constant may differ in size. */
struct bundle {
    ref lanes[MOST_LANES];
    uint16_t starts; /* the set of the bytes at which they start */
    uint8_t count, type;
};

enum pack_kind {
    /* These own their lanes, and take their place. */
    PACK_LOAD,
    PACK_STORE,
    PACK_PHI,
    PACK_OPERATION,
    PACK_REDUCTION, /* it owns a tree of one operation, whose root is its anchor */

    /* These make an operand, just before its first user. */
    PACK_CONSTANT,
    PACK_SHUFFLE, /* of its two operands */
    PACK_GATHER   /* from scalars, which may all be the same */
};

struct pack {
    struct bundle bundle;
    uint8_t kind;
    uint8_t op, condition; /* as in a `struct operation` */
    uint8_t extended;      /* 1 + the access of a load that is narrower than its lane; or 0 */
    uint8_t count;         /* of a shift, or of a rotation to the right */
    bool by_shuffles;      /* a rotation or a gather is done so */
    uint16_t subtracted;   /* the set of the lanes in which a sum is a difference */
    ref anchor;            /* the vector is made before it */
    uint32_t num_operands;
    pack_index *operands;
    index_vec inner, rest; /* a reduction's instructions, and the terms that stay scalars */
    unsigned cost;         /* in halves of a simple instruction, like all costs here */
    ref made;
};

enum fate {
    FATE_UNUSED,
    FATE_EXTRACTED, /* scalar code takes it from the vector */
    FATE_KEPT       /* it is also computed as it was */
};

struct scalar_info {
    uint32_t position;     /* it grows through each block */
    uint32_t calls_before; /* likewise */
    uint32_t first_user;   /* in `users`, up to that of the next */
    ref next_store;        /* see `stores` */
    pack_index owner;
    uint8_t lane, fate;
};

struct packer {
    struct func *f;
    const struct pass_context *context;
    struct aliases aliases; /* which slots escape is found when it first matters */
    struct func sketch;     /* in which operations are built, to be priced */

    struct scalar_info *scalars; /* by instruction; NULL until there is a seed */
    ref *users;
    struct map stores; /* a chain of those that start in the same 16 bytes */

    struct map prices;  /* see price.c */
    struct map refused; /* by a hash of its lanes, the attempt in which a pack did not pay */
    uint32_t attempt;

    VEC(struct pack) packs;
    struct map operands;  /* the packs that own no lanes, by a hash of them */
    pack_index first_new; /* those before it have been accepted */
    float balance;        /* the time that the new ones add, if all their lanes go */
    bool sorts_lanes;     /* new packs take the order of the code, and not that of their user */
    int64_t fuel;         /* steps left, of some 100 instructions each */
};

/* An address, in a form that is quick to compare. */
struct spot {
    uint64_t base;
    int64_t offset;
};

static inline struct spot spot_of(const struct func *f, ref access)
{
    const struct inst *inst = inst_at(f, access), *base = inst_at(f, inst->args[0]);
    int64_t offset = (int32_t)inst->args[2];
    if (base->op != OP_SYMBOL || !is_access_offset(base->bits))
        return (struct spot){inst->args[0], offset};
    return (struct spot){pair_key(1 + base->sub, base->symbol), offset + (int64_t)base->bits};
}

static inline struct pack *pack_at(const struct packer *p, pack_index n)
{
    return &p->packs.at[n];
}

static inline bool is_operand(const struct pack *pack)
{
    return pack->kind == PACK_CONSTANT || pack->kind == PACK_SHUFFLE || pack->kind == PACK_GATHER;
}

static inline bool owns_lanes(const struct pack *pack)
{
    return pack->kind != PACK_REDUCTION && !is_operand(pack);
}

static inline bool alternates(const struct pack *pack)
{
    return pack->subtracted && pack->subtracted != low_bits(pack->bundle.count);
}

static inline uint32_t position_of(const struct packer *p, ref r)
{
    return p->scalars[r].position;
}

static inline uint32_t count_users(const struct packer *p, ref r)
{
    return p->scalars[r + 1].first_user - p->scalars[r].first_user;
}

static inline const ref *users_of(const struct packer *p, ref r)
{
    return p->users + p->scalars[r].first_user;
}

/* Whether what is made before `anchor` is at hand for `user`, which one of its lanes dominates. */
static inline bool is_ready_for(const struct packer *p, ref anchor, ref user)
{
    const struct inst *inst = inst_at(p->f, user);
    return inst->op == OP_PHI || inst->block != inst_at(p->f, anchor)->block ||
           position_of(p, anchor) < position_of(p, user);
}

/* The instruction before which a pack needs its operand `k`. */
static inline ref reader_of(const struct packer *p, const struct pack *pack, uint32_t k)
{
    const struct block *block = block_at(p->f, inst_at(p->f, pack->anchor)->block);
    return pack->kind == PACK_PHI ? block_at(p->f, block->preds.at[k].block)->last : pack->anchor;
}

static inline float frequency_at(const struct packer *p, ref r)
{
    return block_at(p->f, inst_at(p->f, r)->block)->frequency;
}

static inline uint16_t even_starts(enum type type)
{
    return (uint16_t)(UINT16_MAX / low_bits(lane_size(type)));
}

static inline bool is_even(const struct bundle *bundle)
{
    return bundle->starts == even_starts(bundle->type);
}

/* Of the lane that starts at byte `start`. */
static inline unsigned size_at(const struct bundle *bundle, unsigned start)
{
    return 1 + lowest_bit((bundle->starts | bit(VECTOR_SIZE)) >> (start + 1));
}

/* One with no lanes yet. */
static inline struct bundle bundle_of_type(enum type type)
{
    return (struct bundle){.starts = even_starts(type), .count = num_lanes(type), .type = type};
}

/* ---- grow.c --------------------------------------------------------------------------------- */

/* Adds packs for the set `chosen` of seeds, and for their operands. Returns the set of
 * those that came to nothing. Unless that is empty, the new packs must be taken back. */
uint32_t ph_pack_seeds(struct packer *p, const struct bundle *seeds, uint32_t chosen);

/* The same for a tree, whose root comes first. Its terms are in the order of their lanes. */
void ph_pack_reduction(struct packer *p, index_vec inner, index_vec terms);

/* Takes back the packs from `first` on. */
void ph_drop_packs(struct packer *p, pack_index first);

/* ---- accesses.c ----------------------------------------------------------------------------- */

void ph_note_store(struct packer *p, ref store);

/* Whether a bundle of neighbouring loads or stores can all be done at `anchor`. */
bool ph_can_join_accesses(struct packer *p, const struct bundle *bundle, ref anchor);

/* A processor cannot pass several recent stores to one load, which then waits for the cache. */
enum stall { STALL_UNLIKELY, STALL_POSSIBLE, STALL_LIKELY };

enum stall ph_foresee_stall(struct packer *p, const struct bundle *loads, ref anchor);

/* ---- price.c -------------------------------------------------------------------------------- */

/* Sets the cost of what ph_build_pack() makes, and chooses the cheapest way. */
void ph_price_pack(struct packer *p, struct pack *pack);

/* Of all the instructions that it owns. */
unsigned ph_replaced_cost(const struct packer *p, const struct pack *pack);

/* Settles the fates of the new packs' lanes. Returns the time that those packs save, or 0 if they
 * make the code slower or longer. */
float ph_weigh_new_packs(struct packer *p);

/* ---- emit.c --------------------------------------------------------------------------------- */

/* The instructions for a pack that is no phi, from the vectors of its operands; for a gather, from
 * its scalars; or for a load that is extended, from what it loads. Those may be 0, in a sketch. */
ref ph_build_pack(const struct packer *p, struct builder at, const struct pack *pack,
                  const ref *operands);

ref ph_build_extraction(struct builder at, enum type type, ref vector, unsigned lane);

/* Changes the function as planned. */
void ph_emit_packs(struct packer *p);

#endif
