/* The state of instruction selection, and what it may assume. */
#ifndef PHIAL_MACH_SELECT_SELECTOR_H
#define PHIAL_MACH_SELECT_SELECTOR_H

#include "base/bits.h"
#include "ir/func.h"
#include "ir/promise.h"
#include "mach/mach.h"

enum usage_flags {
    USED_AS_DATA = 1 << 0, /* by something other than the address of a load or a store */
    USED_BY_PHI = 1 << 1,
    SINKING = 1 << 2,     /* on its way down its block */
    STEPS = 1 << 3,       /* a phi to which a constant is added */
    PAIRED = 1 << 4,      /* one instruction makes it and another */
    NOT_EXTENDED = 1 << 5 /* a phi, as ph_is_extended() would say */
};

struct usage {
    value_id value;  /* 0 until it is asked for */
    uint32_t count;  /* of its uses */
    uint32_t stored; /* the offset_bit() of each store that has it as its address */
    uint16_t flags;

    /* Each of these is the same for two instructions that have between them: */
    uint16_t traps;   /* within an epoch, no load or division that must keep its order */
    uint32_t epoch;   /* no write, and no end of a block */
    uint32_t stretch; /* on any path, no call in which a collector may run */
};

/* A hash of the word at which an access starts. Offsets that are 128 bytes apart share a bit. */
static inline uint32_t offset_bit(const struct inst *access)
{
    return (uint32_t)1 << access->args[2] / 4 % 32;
}

/* For an instruction that is moved to just before another. */
static inline void take_position(struct usage *moved, const struct usage *other)
{
    moved->traps = other->traps;
    moved->epoch = other->epoch;
    moved->stretch = other->stretch;
}

struct constant {
    value_id value;
    block_index host; /* the IR block that defines it, or NONE */
    uint32_t next;    /* of the same host */
};

struct sized_value {
    value_id value;
    uint32_t size;
};

struct selector {
    struct mach *m;
    struct func *f;
    const struct isa *isa;
    struct arena *arena;
    const struct inst *insts; /* selection adds none */
    struct usage *usage;      /* by IR instruction */
    ref root;                 /* the one being selected */
    block_index block;        /* its block */

    /* The rest belongs to src/mach. */
    VEC(struct insn) selected;
    phial_ra_inst *ra_insts; /* one for each of those */
    uint32_t first_of_group; /* those from here on are the root's */
    VEC(phial_ra_operand) operands;
    VEC(phial_ra_value) values;
    struct value_origin *origins; /* one for each of those */
    VEC(struct insn) recipes;
    VEC(struct constant) constants; /* one for each of those */
    VEC(struct sized_value) vectors;
    struct map constant_map, slot_map, literal_map;
    block_index host;       /* where constants used in this block are defined, or NONE */
    uint32_t *first_hosted; /* by IR block */
    index_vec word_phis;
    bool phis_classified, jumps_indirectly;
};

/* Whether `r` is a constant, and if so its value as read at `type`. */
static inline bool match_const(const struct selector *s, ref r, unsigned type, int64_t *value)
{
    if (s->insts[r].op != OP_CONST)
        return false;
    *value = const_value(&s->insts[r], type);
    return true;
}

static inline bool is_const(const struct selector *s, ref r, unsigned type, int64_t value)
{
    return s->insts[r].op == OP_CONST && const_value(&s->insts[r], type) == value;
}

/* ---- What is promised ----------------------------------------------------------------------- */

static inline const struct passing *passing_of_param(const struct func *f, const struct inst *param)
{
    return &f->passings.at[f->signatures.at[0].first + param->args[0]];
}

/* Whether `r` is a slot or an aggregate on the stack. */
static inline bool is_frame_object(const struct selector *s, ref r)
{
    const struct inst *inst = &s->insts[r];
    return inst->op == OP_SLOT ||
           (inst->op == OP_PARAM && passing_of_param(s->f, inst)->kind == PASS_AGGREGATE);
}

/* Whether an access may change its width and its order with loads. */
static inline bool is_plain_memory(const struct selector *s, const struct inst *access)
{
    if (is_plain_access(s->f, access))
        return true;
    ref address = access->args[0];
    const struct inst *add = &s->insts[address];
    bool has_offset = add->op == OP_ADD && s->insts[add->args[1]].op == OP_CONST;
    return is_frame_object(s, has_offset ? add->args[0] : address);
}

/* Whether a load may be replaced by one of its lowest `size` bytes. */
static inline bool may_read_as(const struct selector *s, const struct inst *load, unsigned size)
{
    return access_size(load->sub) == size ||
           (access_size(load->sub) > size && is_plain_memory(s, load));
}

/* Whether the operands of `r` may be held until here in its place. A long may be the only pointer
 * into an object, while what it was made from points outside. */
static inline bool may_postpone(const struct selector *s, ref r)
{
    return s->usage[r].stretch == s->usage[s->root].stretch || s->insts[r].type != TYPE_L;
}

#endif
