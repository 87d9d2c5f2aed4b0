/* What a target says about its calling convention. abi.c does the rest. */
#ifndef PHIAL_MACH_ABI_ABI_H
#define PHIAL_MACH_ABI_ABI_H

#include "ir/build.h"
#include "ir/module.h"

enum { MAX_PARTS = 4, MAX_ARGUMENT_REGS = 8, VECTOR_SIZE = 16 };

/* What a signature's earlier parameters have taken. It starts as zeros. */
struct abi_state {
    unsigned ints, floats; /* registers */
    uint64_t stack;        /* bytes */
};

/* A scalar that travels on its own. Its type says which class its register is in. */
struct part {
    uint8_t type, home;
    uint32_t offset, size; /* the bytes of an aggregate that it holds, in its low end */
    uint32_t where;        /* as in struct passing */
};

enum placement_kind {
    IN_PARTS,    /* a scalar is one part, whose type may be the integer type of its size */
    ON_STACK,    /* an aggregate is copied whole to the offset parts[0].where */
    BY_REFERENCE /* parts[0] is the address of a copy, or of the room for a result */
};

struct placement {
    enum placement_kind kind;
    unsigned num_parts;
    struct part parts[MAX_PARTS];
};

/* What a variadic function is given besides its named parameters. */
struct variadics {
    struct abi_state named;
    unsigned num_ints, num_floats; /* the argument registers that are left, in order */
    ref ints[MAX_ARGUMENT_REGS];
    ref stack; /* the address of the first unnamed argument on the stack */
    ref saved; /* the save area; if there is none, for save_variadics() to set */
};

struct abi {
    /* `aggregate` is NULL for a scalar of `type`. `*placement` starts with no parts. The result is
     * placed first, so that a hidden pointer can take its register from `state`. */
    void (*place_result)(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                         struct placement *placement);
    void (*place_param)(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement);
    bool returns_hidden_pointer; /* as a long result */
    uint8_t env_reg;
    bool env_excludes_variadics;

    /* The size of a save area, which ends with the float registers that are left, each whole. NULL
     * if the convention has none. */
    uint32_t (*save_area_size)(const struct variadics *variadics);
    /* These write IR: once at the entry, for each vastart, and for each vaarg. */
    void (*save_variadics)(struct builder at, struct variadics *variadics);
    void (*start_list)(struct builder at, const struct variadics *variadics, ref list);
    ref (*next_in_list)(struct builder at, enum type type, ref list);
};

/* Takes `size` bytes of the argument area, in steps of 8, and returns their offset. */
static inline uint32_t take_stack(struct abi_state *state, uint64_t size, uint32_t align)
{
    uint64_t offset = align_up(state->stack, align);
    state->stack = offset + align_up(size, 8);
    return (uint32_t)offset;
}

/* The integer type that holds `size` bytes. */
static inline enum type int_type_for(unsigned size)
{
    return size <= 4 ? TYPE_W : TYPE_L;
}

#endif
