/* What an instruction set gives the shared code generator. docs/porting.md walks through it. */
#ifndef PHIAL_MACH_ISA_H
#define PHIAL_MACH_ISA_H

#include "ir/vector.h"
#include "mach/insn.h"
#include "mach/target.h"

struct address;
struct encoder;
struct selector;

/* One of the allocator's values, which is a virtual register. 0 is none. */
typedef uint32_t value_id;

/* The numbers of the allocator's clobber sets. */
enum { CLOBBERS_OF_CALL = 1, FIRST_CLOBBERS_OF_ISA };

/* The most that one instruction takes, as text (besides a symbol's name) and as bytes. */
enum { MAX_INSN_TEXT = 256, MAX_INSN_BYTES = 32 };

/* Where an indirect call or jump may land. */
enum landing {
    LANDING_ENTRY,
    LANDING_CASE,
    LANDING_BLOCK,
    LANDING_SECOND_RETURN,
    LANDING_EXCEPTION,
    NUM_LANDINGS
};

/* How the allocator's edits of one kind are made, in one class. */
struct edit_form {
    row_id op;
    uint8_t to, from; /* fields */
};

/* Each appends one step of the code that grows the stack: see frame/probe.h. */
struct stack_steps {
    void (*add)(struct mach *m, unsigned to, unsigned from, int64_t addend);
    void (*stack_minus)(struct mach *m, unsigned to, unsigned reg); /* to = stack pointer - reg */
    void (*align_down)(struct mach *m, unsigned reg, uint32_t align);
    void (*touch)(struct mach *m); /* reads at the stack pointer */
    /* If the stack pointer is above `limit`, by a signed comparison. */
    void (*jump_if_above)(struct mach *m, unsigned limit, label_id label);
};

/* A level of the instruction set above its baseline. */
struct cpu {
    const char *name;  /* as `--cpu` takes it */
    unsigned features; /* that it adds to the baseline's */
};

struct isa {
    unsigned features;        /* the baseline's; the module has those that may be used */
    const struct cpu *cpus;   /* up to one without a name; or NULL */
    vector_cost *vector_cost; /* NULL if it never has HAS_VECTORS */

    /* ---- Registers. The ABI says which are allocated, and which a call keeps. */
    const uint64_t (*clobbers)[NUM_CLASSES]; /* its own sets, from FIRST_CLOBBERS_OF_ISA */
    uint32_t num_clobber_sets;
    uint8_t stack_reg;
    uint8_t frame_reg; /* withheld from the allocator where frame records are kept */
    uint8_t (*dwarf_number)(unsigned cls, unsigned reg);

    /* ---- Selection: see select/select.h. */

    /* May be NULL. Rewrites the instructions first, and leaves the control flow alone. */
    void (*prepare)(const struct mach *m);

    /* Called for what must run or is needed, except phis, parameters, results, copies, slots,
     * calls, jmp and ret. A jnz ends in the instruction that branch() is later given. */
    void (*select)(struct selector *s, const struct inst *inst);
    /* A value that holds an OP_CONST or an OP_SYMBOL. */
    value_id (*constant)(struct selector *s, const struct inst *inst);
    /* One that holds the first `size` of `bytes`, by ph_vector_recipe(). An instruction that makes
     * a constant vector is never given to select(). */
    value_id (*vector_constant)(struct selector *s, const struct vector_bytes *bytes,
                                unsigned size);
    /* Writes the address that it is given, in any mode, to FIELD_MAIN. */
    row_id take_address;

    /* ACCESS_UW or ACCESS_SW: the extension that instructions on words tend to do anyway.
     * ACCESS_L if prepare() leaves no needless one. */
    uint8_t word_extension;
    /* Whether what is selected for `inst`, which is not a phi, leaves its value so extended. */
    bool (*is_extended)(const struct func *f, const struct inst *inst);

    /* Calls: arguments go to the stack by store() and blit(), then call() adds the instruction with
     * the callee as its only operand. */
    void (*store)(struct selector *s, enum access access, ref value, const struct address *to);
    void (*blit)(struct selector *s, const struct address *to, ref from, uint32_t size);
    void (*call)(struct selector *s, const struct inst *call, bool is_tail);

    /* ---- Finishing, after allocation. The hooks append to the code: see mach.h. */

    /* By phial_ra_edit_kind and class. Each is given the size of what it moves. */
    struct edit_form edits[PHIAL_RA_RECOMPUTED][NUM_CLASSES];
    /* The same for vectors. Their places in the frame are aligned to 16 bytes, and no more. */
    struct edit_form vector_edits[PHIAL_RA_RECOMPUTED];
    row_id jump, ret;
    row_id indirect_jump; /* to the register in FIELD_BASE, and so to a LANDING_BLOCK */
    /* Stores a whole vector register, for a target whose ABI uses HOME_SAVE_AREA. */
    row_id save_vector;
    /* The row that marks each kind of landing, or M_NOTHING. */
    row_id landing_pads[NUM_LANDINGS];
    /* A linker may make a distant call by an indirect jump. */
    bool has_veneers;
    /* `insn` has just been appended, with its registers and frame offsets. Leaves it, changes it,
     * merges it with those before it, or puts several in its place. */
    void (*finish)(struct mach *m, struct insn *insn);
    /* The same, into code that goes to `label` if its `cond` holds, and else falls through. */
    void (*branch)(struct mach *m, struct insn *insn, label_id label);
    /* May be NULL. Changes finished code where it stands, once all of it is there. */
    void (*polish)(struct mach *m);
    const struct stack_steps *stack;
    /* An inner loop starts at a multiple of so many bytes, unless it would be less than
     * `loop_slack` past one anyway. A short one may have more, so that one fetch holds it all. */
    uint8_t loop_align, short_loop_align, loop_slack;

    /* ---- Output: see emit/emit.h. Both write at `to`, and return where they stopped. */
    char *(*print)(char *to, const struct insn *insn, const struct piece *piece);
    uint8_t *(*encode)(uint8_t *to, const struct insn *insn, struct encoder *encoder);
    const char *(*row_name)(unsigned op); /* for dumps */
    /* Raises a jump's `reach` until it spans `distance` from its own start. Returns its size. */
    unsigned (*size_jump)(struct insn *jump, int64_t distance);
    /* In text, jumps keep a reach of 0 in a function of up to so many instructions. */
    uint32_t max_unsized_insns;
};

#endif
