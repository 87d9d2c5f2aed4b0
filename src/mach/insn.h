/* Machine instructions, in one shape for all targets.
 *
 * Selection fills in all but the registers, which come from the allocator. Each target's table
 * says what its rows do with the fields. */
#ifndef PHIAL_MACH_INSN_H
#define PHIAL_MACH_INSN_H

#include "base/vec.h"
#include "obj/piece.h"

/* An index in a target's table of instructions, or an `enum shared_op`. */
typedef uint16_t row_id;

enum reg_class { CLASS_INT, CLASS_FLOAT, NUM_CLASSES };

/* What every target has, and none prints or encodes. Its own rows are numbered after these. */
enum shared_op {
    M_NOTHING, /* holds operands for the allocator: the entry, a plain jump, a return */
    M_LABEL,   /* binds the label `symbol` */
    M_ALIGN,   /* to `offset` bytes, unless that takes more than `imm` */
    M_LINE,    /* file `symbol`, line `offset`, column `imm`, in the inlined call `origin` */
    M_UNWIND,  /* the unwind_event `cond`, on DWARF's register `symbol`, with `offset` */
    M_POINT,   /* the next of the points that the ranges of variables refer to */
    M_FIRST_ROW
};

/* An instruction has at most one operand that is more than a register or an immediate. */
enum mode {
    MODE_REGISTER, /* it has none */
    MODE_BASE,     /* base + (index << `shift`) + `offset`; the index may be absent */
    MODE_LABEL,    /* the label `symbol`, + `offset` */
    MODE_JUMP,     /* a jump to the label `symbol`; when it is encoded, `offset` bytes away */

    /* The ways to reach `symbol`, among which symbol_mode() chooses. */
    MODE_SYMBOL,        /* by its distance from the code, + `offset` */
    MODE_GOT,           /* by the cell that holds its address */
    MODE_THREAD_OFFSET, /* local-exec: by its distance from the thread pointer, + `offset` */
    MODE_THREAD_GOT,    /* initial-exec: by the cell that holds that distance */

    /* These become MODE_LABEL just before printing or encoding. */
    MODE_LITERAL, /* a read-only constant: see literal_address() and ph_vector_literal() */
    MODE_TABLE,   /* the jump table `symbol` */

    /* These become MODE_BASE once the frame is known. They keep their index and add to `offset`. */
    MODE_SLOT,     /* the slot `symbol` */
    MODE_INCOMING, /* the caller's argument area */
    MODE_OUTGOING, /* this function's */

    MODE_FIRST_OF_TARGET
};

/* Indices in `regs`. Without an address, the first two are registers like the others. */
enum field { FIELD_BASE, FIELD_INDEX, FIELD_MAIN, FIELD_EXTRA, NUM_FIELDS, FIELD_NONE };

/* Besides a register's number, a field may hold none, or wait for the location of an operand. */
enum { FIRST_OPERAND = 64, NO_REG = 0xff };

/* In bytes. The widest value is a vector. */
enum { POINTER_SIZE = 8, MAX_VALUE_SIZE = 32 };

struct insn {
    row_id op;
    uint8_t size; /* of its operands, in bytes */
    uint8_t cond; /* in the target's numbers: see opposite_cc() */
    uint8_t regs[NUM_FIELDS];
    uint8_t mode, shift;
    uint8_t reach;  /* of a jump: 0 for its shortest form, and up */
    bool is_pinned; /* a volatile or atomic access: finishing merges nothing with it or across it */
    int32_t offset;
    uint32_t symbol;
    /* What it came from: when selected, an IR instruction; in finished code, the allocator's
     * instruction that it is, or that it goes before. */
    uint32_t origin;
    int64_t imm;
};

_Static_assert(sizeof(struct insn) == 32, "it is copied often");

/* Whether it is one of the target's own, and not a shared op. */
static inline bool has_row(const struct insn *insn)
{
    return insn->op >= M_FIRST_ROW;
}

/* These make an instruction with no register yet. To copy one whose fields were just written stalls
 * the processor, so what runs often makes it where it is to stay. */
static inline struct insn *init_insn(struct insn *insn, unsigned op, unsigned size)
{
    *insn = (struct insn){.op = op, .size = size, .regs = {NO_REG, NO_REG, NO_REG, NO_REG}};
    return insn;
}

static inline struct insn make_insn(unsigned op, unsigned size)
{
    struct insn insn;
    return *init_insn(&insn, op, size);
}

/* Has `field` wait for wherever the allocator puts the instruction's operand number `n`. Only
 * FIELD_BASE can take a place in memory. */
static inline void link_operand(struct insn *insn, enum field field, unsigned n)
{
    insn->regs[field] = (uint8_t)(FIRST_OPERAND + n);
}

/* Every target numbers its condition codes in pairs of opposites, as the processors encode them. */
static inline uint8_t opposite_cc(unsigned cc)
{
    return (uint8_t)(cc ^ 1);
}

static inline uint8_t opposite_if(bool negates, unsigned cc)
{
    return (uint8_t)(cc ^ negates);
}

static inline bool is_symbol_mode(unsigned mode)
{
    return mode == MODE_SYMBOL || mode == MODE_GOT || mode == MODE_THREAD_OFFSET ||
           mode == MODE_THREAD_GOT;
}

/* Whether a printer may ask for the spelling of the instruction's `symbol`. */
static inline bool may_name_symbol(unsigned mode)
{
    return is_symbol_mode(mode) || mode >= MODE_FIRST_OF_TARGET;
}

/* With MODE_LITERAL, `shift` is the logarithm of the size. It may have this flag too, and `symbol`
 * is then an index in the code's `literals`. */
enum { LITERAL_IS_LISTED = 0x80 };

static inline unsigned literal_size(const struct insn *insn)
{
    return 1u << (insn->shift & ~LITERAL_IS_LISTED);
}

static inline bool is_frame_mode(unsigned mode)
{
    return mode == MODE_SLOT || mode == MODE_INCOMING || mode == MODE_OUTGOING;
}

struct jump_table {
    const label_id *labels;
    uint32_t count;
};

struct comment {
    struct string text;
    uint32_t position; /* it goes before this instruction */
    bool trails;       /* on the line of the one before */
};

/* Finished instructions, in their final order. */
struct code {
    struct arena *arena;
    VEC(struct insn) insns;
    VEC(struct jump_table) tables;
    const struct literal *literals;
    label_id *block_labels;       /* for the definition's `blocks` */
    VEC(struct comment) comments; /* by position */
    uint32_t num_labels;
};

/* These append an instruction, which stays where it is until the next: one that is still to be
 * written, one with no register yet, or a copy. */
static inline struct insn *append_room(struct code *code)
{
    VEC_RESERVE(code->arena, code->insns, 1);
    return &code->insns.at[code->insns.count++];
}

static inline struct insn *append_op(struct code *code, unsigned op, unsigned size)
{
    return init_insn(append_room(code), op, size);
}

static inline struct insn *append_insn(struct code *code, struct insn insn)
{
    struct insn *added = append_room(code);
    *added = insn;
    return added;
}

static inline uint32_t count_rows(const struct code *code)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->insns.count; i++)
        count += has_row(&code->insns.at[i]);
    return count;
}

static inline label_id new_label(struct code *code)
{
    return code->num_labels++;
}

static inline void append_label(struct code *code, label_id label)
{
    append_op(code, M_LABEL, 0)->symbol = label;
}

static inline bool fits_signed(int64_t n, unsigned bits)
{
    return (uint64_t)n + ((uint64_t)1 << (bits - 1)) < (uint64_t)1 << bits;
}

#endif
