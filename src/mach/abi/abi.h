/* What an ABI decides: how values are passed, how registers are used, and what frames look like.
 * The files beside this one apply the first of those. */
#ifndef PHIAL_MACH_ABI_ABI_H
#define PHIAL_MACH_ABI_ABI_H

#include <phial/regalloc.h>

#include "ir/build.h"
#include "ir/module.h"
#include "ir/vector.h"
#include "mach/insn.h"

struct framing;

enum { MAX_PARTS = 4, MAX_ARGUMENT_REGS = 8 };

/* What a signature's earlier parameters have taken. The counts start at 0. */
struct abi_state {
    unsigned ints, floats; /* registers */
    uint64_t stack;        /* bytes */
    bool is_variadic;      /* the signature has a `...` */
    bool has_wide_vectors; /* a register holds 32 bytes */
    uint8_t narrow_size;   /* of the parameter at hand, if it is narrower than its type; or 0 */
};

/* A value that travels on its own. Its type says which class its register is in. */
struct part {
    uint8_t type, home;
    uint32_t offset, size; /* the bytes of an aggregate that it holds, in its low end */
    uint32_t where;        /* as in struct passing */
};

enum placement_kind {
    IN_PARTS,    /* each part of a scalar is all of it, perhaps as the integer type of its size */
    ON_STACK,    /* an aggregate is copied whole to the offset parts[0].where */
    BY_REFERENCE /* parts[0] is the address of a copy, or of the room for a result */
};

struct placement {
    enum placement_kind kind;
    unsigned num_parts;
    struct part parts[MAX_PARTS];
};

struct register_list {
    uint8_t count, regs[MAX_ARGUMENT_REGS];
};

/* What a variadic function is given besides its named parameters. */
struct variadics {
    struct abi_state named;
    unsigned num_ints, num_floats; /* the argument registers that are left, in order */
    ref ints[MAX_ARGUMENT_REGS];
    ref stack; /* the address of the first unnamed argument on the stack */
    ref saved; /* the save area; if there is none, for save_variadics() to set */
};

/* Fields of a phial_ra_class. `names` is the instruction set's table of registers. */
#define REGISTER_CLASS(cls, names, allocated, saved)                                               \
    .name = (cls) == CLASS_INT ? "int" : "float", .reg_names = (names)[cls],                       \
    .num_regs = COUNT_OF((names)[cls]), .order = (allocated), .num_order = COUNT_OF(allocated),    \
    .callee_saved = (saved), .spill_size = 8

struct abi {
    /* ---- Registers. The classes are those of `enum reg_class`. Their orders leave out what the
     * ABI or the instruction set reserves. */
    phial_ra_machine machine;
    uint64_t call_clobbers[NUM_CLASSES];
    uint8_t saved_sizes[NUM_CLASSES]; /* how much of a callee-saved register is kept, in bytes */
    /* In no order, and not callee-saved, where the instruction set needs such a float register. */
    uint8_t scratch_vector;

    /* ---- The stack, in bytes. */
    uint32_t stack_align;    /* at a call */
    uint32_t red_zone;       /* below the stack pointer, that signal handlers leave alone */
    uint32_t guard_size;     /* as the stack grows, no two accesses may be further apart */
    uint32_t variadics_room; /* that a variadic function keeps just below its incoming arguments */
    const struct framing *framing;
    bool packs_stack;           /* scalars may share a word of it: see packing.h */
    bool demands_frame_records; /* in each function that calls, whatever is promised */

    /* ---- Symbols: see mach/symbol.h. */
    bool has_local_exec;
    bool has_thread_index; /* a module finds its thread-local data by its index in a table */
    bool binds_exports;    /* no other module can take over a definition that is not weak */
    bool binds_calls;      /* nor can any option of a linker's let one take over its calls */
    bool can_skip_stubs;   /* one instruction calls through the GOT */
    bool has_kernel32;     /* every program is linked with Windows' own library */

    /* Its assemblers bind or misplace a direct call of a weak function, and 0 is out of reach. */
    bool calls_weak_through_cells;

    /* The cell of a MODE_THREAD_GOT leads to a descriptor, whose first word is a routine that
     * takes it and finds the data. */
    bool has_thread_descriptors;
    bool omits_landing_pads; /* the system never checks where an indirect jump lands */

    /* ---- Parameters and results. */

    /* `aggregate` is NULL for a scalar of `type`; for a vector, it is a structure of just that.
     * `*placement` starts with no parts. The result is
     * placed first, so that a hidden pointer can take its register from `state`. */
    void (*place_result)(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                         struct placement *placement);
    void (*place_param)(struct abi_state *state, const struct aggregate *aggregate, enum type type,
                        bool named, struct placement *placement);

    /* For several results: see results.c. A call clobbers all these registers. */
    struct register_list result_regs[NUM_CLASSES];
    /* What a result of a pair travels as, to be where C has that member of a structure: its own
     * type, a long for a word, or an integer for a float. NULL if it is always its own. */
    enum type (*type_in_pair)(enum type type, enum type other);
    bool pairs_in_memory; /* C returns a structure of 16 bytes there */

    /* In which the unwinder gives a landing pad the exception and the selector. */
    uint8_t exception_regs[2];

    bool returns_hidden_pointer; /* as a long result */
    uint8_t num_float_args;      /* in registers; with a save area, those from 0 up */
    uint8_t copy_align;          /* the least, of what is passed by reference */
    uint8_t env_reg;
    bool env_excludes_variadics;

    /* ---- Variadics. */

    /* The number that a call must put in `mark_reg` for a callee that may expect more than the IL
     * says, or NONE. NULL if no call does. */
    uint32_t (*variadic_mark)(const struct func *f, const struct inst *call);
    uint8_t mark_reg;
    /* The size of a save area, which ends with the float registers that are left, each whole. NULL
     * if the convention has none. */
    uint32_t (*save_area_size)(const struct variadics *variadics);
    /* These write IR: once at the entry, for each vastart, and for each vaarg. */
    void (*save_variadics)(struct builder at, struct variadics *variadics);
    void (*start_list)(struct builder at, const struct variadics *variadics, ref list);
    /* It is not asked for a vector that is passed by reference. */
    ref (*next_in_list)(struct builder at, enum type type, ref list);
};

/* Fields of a struct abi, on any of Apple's systems. */
#define APPLE_SYMBOLS                                                                              \
    .binds_exports = true, .has_thread_descriptors = true, .omits_landing_pads = true

static inline enum reg_class class_of(unsigned type)
{
    return is_float(type) || is_vector(type) ? CLASS_FLOAT : CLASS_INT;
}

static inline bool passes_env(const struct func *f, const struct inst *call)
{
    const struct signature *signature = &f->signatures.at[call->signature];
    for (uint32_t i = 0; i < signature->num_params; i++)
        if (f->passings.at[signature->first + i].kind == PASS_ENV)
            return true;
    return false;
}

/* In bytes: of the vector that a value on the stack is, or is part of; or 0. */
static inline uint32_t size_of_passed_vector(struct passing passing)
{
    return is_vector_access(passing.access) ? access_size(passing.access) : 0;
}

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
