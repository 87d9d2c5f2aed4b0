/* x86-64: registers, conditions and the table of instructions. */
#ifndef PHIAL_TARGET_AMD64_AMD64_H
#define PHIAL_TARGET_AMD64_AMD64_H

#include "ir/features.h"
#include "mach/select/select.h"

enum gpr { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

/* Each stands for its level of the psABI: x86-64-v2, and x86-64-v3 with AVX2, BMI and lzcnt. */
enum { HAS_SSE4 = FIRST_FEATURE_OF_ISA, HAS_VEX = FIRST_FEATURE_OF_ISA << 1 };

/* Of each class. */
enum { NUM_REGS = 16 };

/* On Windows, a callee may use so many bytes above its return address. */
enum { SHADOW_SIZE = 32 };

enum { CLOBBERS_OF_STRING_COPY = FIRST_CLOBBERS_OF_ISA, CLOBBERS_OF_DESCRIPTOR };

/* As the processor numbers them. After ucomis, equality takes two flags and so two jumps. */
enum cc {
    CC_O,
    CC_NO,
    CC_B,
    CC_AE,
    CC_E,
    CC_NE,
    CC_BE,
    CC_A,
    CC_S,
    CC_NS,
    CC_P,
    CC_NP,
    CC_L,
    CC_GE,
    CC_LE,
    CC_G,
    CC_FLOAT_E,
    CC_FLOAT_NE
};

enum {
    /* The cell that holds the thread pointer, %fs:0. A MODE_THREAD_OFFSET has that for its base. */
    MODE_THREAD_POINTER = MODE_FIRST_OF_TARGET,

    /* With `has_thread_index`, a thread has a table of each module's block of data. */
    MODE_THREAD_TABLE, /* the cell that holds its address, at `offset` from %gs */
    MODE_THREAD_INDEX, /* the cell that holds this module's index in it */
    MODE_THREAD_BLOCK  /* base + where `symbol` is in the block + `offset` */
};

enum {
    RELOC_PC32 = RELOC_FIRST_OF_TARGET,
    RELOC_PLT32,
    RELOC_GOTPCREL,
    RELOC_GOTTPOFF,
    RELOC_TPOFF32,
    RELOC_THREAD_INDEX, /* a distance to that cell, whatever the symbol */
    RELOC_THREAD_BLOCK
};

enum row_name {
    X_BEFORE_FIRST = M_FIRST_ROW - 1,
#define ROW(name, ...) X_##name,
#include "target/amd64/insns.def"
    X_BEFORE_VEX, /* is no row */
#include "target/amd64/vex_insns.def"
#undef ROW
    NUM_ROWS
};

static inline bool may_have_vex(unsigned op)
{
    return op > X_BEFORE_VEX;
}

/* FIELD_EXTRA is VEX's own register field. It is 0 if the instruction has no such operand. */
static inline bool has_vex(const struct insn *insn)
{
    return insn->regs[FIELD_EXTRA] != NO_REG;
}

/* The other rows of an operation whose own row works on registers. */
struct variants {
    row_id with_imm, into_memory;
};

static inline struct variants variants_of(enum row_name op)
{
    static const struct variants variants[NUM_ROWS] = {
        [X_ADD] = {X_ADD_IMM, X_ADD_STORE}, [X_SUB] = {X_SUB_IMM, X_SUB_STORE},
        [X_AND] = {X_AND_IMM, X_AND_STORE}, [X_OR] = {X_OR_IMM, X_OR_STORE},
        [X_XOR] = {X_XOR_IMM, X_XOR_STORE}, [X_ROR] = {.with_imm = X_ROR_IMM},
        [X_SHL] = {.with_imm = X_SHL_IMM},  [X_SHR] = {.with_imm = X_SHR_IMM},
        [X_SAR] = {.with_imm = X_SAR_IMM}};
    return variants[op];
}

/* ModRM's `reg` is FIELD_MAIN. Its `rm` is FIELD_BASE, as a register or as part of an address. */
enum syntax {
    NO_OPERANDS,
    RM_ALONE,
    RM_REG,
    REG_RM,
    IMM_RM,
    IMM_RM_REG,
    CL_RM,
    STAR_RM,
    IMM_REG_RM,
    DESTINATION, /* a label or a symbol */

    /* With VEX. A mask is the register in FIELD_INDEX. */
    RM_EXTRA,
    RM_EXTRA_REG,
    EXTRA_RM_REG,
    IMM_RM_EXTRA,
    IMM_RM_EXTRA_REG,
    MASK_RM_EXTRA_REG,
    NUM_SYNTAXES
};

enum form_name {
    F_PLAIN,        /* no operands */
    F_BARE,         /* a register, where the allocator is not involved */
    F_LOAD,         /* reg = f(rm) */
    F_LOAD_REG,     /* the same, and rm is a register */
    F_ADDRESS,      /* the same, and rm is in memory */
    F_EXTRACT,      /* rm = f(reg), in a register */
    F_STORE,        /* rm = f(rm, reg), in memory */
    F_STORE_IMM,    /* rm = imm, in memory */
    F_TOUCH,        /* rm = f(rm), in memory */
    F_SWAP,         /* the same with reg, which gets the old value */
    F_SWAP_IF,      /* the same, but %rax is compared and gets it */
    F_CONSTANT,     /* rm = imm, in a register */
    F_UPDATE,       /* reg = f(reg, rm) */
    F_UPDATE_REG,   /* the same, and rm is never a spill slot */
    F_COMMUTE,      /* the same, and the operands may trade places */
    F_CHOOSE,       /* reg = rm, if the flags say so */
    F_CHOOSE_REG,   /* the same, and rm is a register */
    F_SET,          /* rm = f(flags), in a register */
    F_MODIFY,       /* rm = f(rm) */
    F_MODIFY_IMM,   /* rm = f(rm, imm) */
    F_CARRY,        /* rm = f(rm, imm, flags) */
    F_SHIFT,        /* rm = f(rm, %cl) */
    F_LOAD_IMM,     /* reg = f(rm, imm) */
    F_PICK_IMM,     /* the same, and rm is a register */
    F_UPDATE_IMM,   /* reg = f(reg, rm, imm) */
    F_EXTRACT_IMM,  /* rm = f(reg, imm), in a register */
    F_HIGH_HALF,    /* %rdx = f(%rax, rm) */
    F_QUOTIENT,     /* %rax = f(%rax, rm) */
    F_REMAINDER,    /* %rdx = f(%rax, rm) */
    F_COMPARE,      /* f(reg, rm) */
    F_READ,         /* f(rm, reg) */
    F_READ_REG,     /* the same, and rm is a register */
    F_READ_IMM,     /* f(rm, imm) */
    F_FILL_SCRATCH, /* the ABI's scratch vector = rm, in memory */
    F_PUT_SCRATCH,  /* the reverse */
    F_STRING_COPY,  /* to %rdi from %rsi, of %rcx bytes */
    F_GROW,         /* reg = new stack, of rm bytes */
    F_WITH_SPARE,   /* reg = f(rm), with a register of its own in FIELD_INDEX */
    F_ON_FLAGS,     /* a branch on the flags that the instruction before has left */
    F_JUMP,         /* to a label */
    F_DIRECT,       /* to a symbol */
    F_INDIRECT,     /* to rm */
    F_VIA_R11,      /* to %r11, which no argument or epilogue touches */

    /* With VEX. */
    F_BINARY,         /* reg = f(extra, rm) */
    F_BINARY_REG,     /* the same, and rm is never a spill slot */
    F_BINARY_IMM,     /* reg = f(extra, rm, imm) */
    F_BLEND,          /* reg = f(extra, rm, mask), in registers */
    F_BY_EXTRA,       /* reg = f(rm, extra) */
    F_INTO_EXTRA,     /* extra = f(rm) */
    F_INTO_EXTRA_IMM, /* extra = f(rm, imm), in registers */
    NUM_FORMS
};

/* What a form becomes with VEX. */
static inline enum form_name vex_form(unsigned form)
{
    static const uint8_t freed[NUM_FORMS] = {[F_UPDATE] = F_BINARY,
                                             [F_COMMUTE] = F_BINARY,
                                             [F_UPDATE_REG] = F_BINARY_REG,
                                             [F_UPDATE_IMM] = F_BINARY_IMM,
                                             [F_MODIFY_IMM] = F_INTO_EXTRA_IMM};
    return freed[form] ? freed[form] : form;
}

struct form {
    uint8_t syntax;
    struct constraints constraints;
};

/* How an instruction's `size` shows. */
enum sizing {
    BY_FIXED,  /* not at all */
    BY_INT,    /* b, w, l or q: the opcode's lowest bit, the prefix 66, nothing, REX.W */
    BY_SCALAR, /* s or d: the prefix f3 or f2 */
    BY_PACKED  /* s or d: nothing, or the prefix 66 */
};

enum width {
    W_R8BIT,
    W_R16,
    W_R32,
    W_R64,
    W_XMM,
    W_YMM,
    W_VEC,   /* one of those two, by the instruction's size */
    W_SIZED, /* an integer register of the instruction's size */
    W_DIGIT, /* `reg` holds the row's digit */
    W_ADDED, /* there is no ModRM, and `rm` is added to the opcode */
    W_ABSENT /* there is no ModRM */
};

enum immediate {
    I_NO_IMM,
    I_IMM8,
    I_IMM32,
    I_IMM64,
    I_IMM,       /* of the instruction's size, up to 32 bits */
    I_IMM_TEST,  /* the same, with a short form for the accumulator */
    I_IMM_MUL,   /* the same as I_IMM, or a byte with 2 added to the opcode */
    I_IMM_ALU,   /* with both of those short forms */
    I_COUNT,     /* a byte, with a short form for 1 */
    I_PREDICATE, /* the row's digit, which the mnemonic spells */
    I_MASK,      /* the register in FIELD_INDEX, in the top half of a byte */
    NUM_IMMEDIATES
};

enum row_flags {
    WIDE = 1 << 0,        /* always has REX.W */
    CONDITIONAL = 1 << 1, /* `cond` ends the mnemonic, and is added to the opcode */
    REVERSES = 1 << 2,    /* between registers, assemblers choose the opcode 2 below */
    KEEPS_FLAGS = 1 << 3, /* and writes no register but the first that its form defines */
    TESTS = 1 << 4,       /* sets the zero and sign flags by its result */
    COMPARES = 1 << 5,    /* sets the flags and nothing else */
    MERGES = 1 << 6,      /* waits for its destination's old value, though it does not need it */
    NEEDS_SSE4 = 1 << 7,
    ONLY_VEX = 1 << 8,
    ONLY_YMM = 1 << 9
};

struct row {
    char mnemonic[16];
    uint8_t length;
    uint8_t form, sizing, reg, rm;
    uint8_t prefix, digit, immediate;
    uint16_t flags;
    uint32_t opcode;
};

extern const struct row ph_amd64_rows[NUM_ROWS];
extern const struct form ph_amd64_forms[NUM_FORMS];
extern const char *const ph_amd64_registers[NUM_CLASSES][NUM_REGS];
extern const struct stack_steps ph_amd64_stack_steps;
extern const struct framing ph_amd64_framing, ph_amd64_windows_framing;

/* Defined in object.c, for elf.c and its like to name. */
extern const struct object_isa ph_amd64_object_isa;

static inline bool has_feature(const struct mach *m, unsigned feature)
{
    return m->f->module->features & feature;
}

/* The width of an integer register of `size` bytes. */
static inline enum width width_of(unsigned size)
{
    static const uint8_t widths[] = {[1] = W_R8BIT, [2] = W_R16, [4] = W_R32, [8] = W_R64};
    return (enum width)widths[size];
}

/* These make an instruction on registers. Those that its row lacks are ignored. */
static inline struct insn *init_on_regs(struct insn *insn, enum row_name op, unsigned size,
                                        unsigned reg, unsigned rm)
{
    init_insn(insn, op, size);
    insn->regs[FIELD_MAIN] = (uint8_t)reg;
    insn->regs[FIELD_BASE] = (uint8_t)rm;
    return insn;
}

static inline struct insn make_on_regs(enum row_name op, unsigned size, unsigned reg, unsigned rm)
{
    struct insn insn;
    return *init_on_regs(&insn, op, size, reg, rm);
}

static inline struct insn *append_on_regs(struct mach *m, enum row_name op, unsigned size,
                                          unsigned reg, unsigned rm)
{
    return init_on_regs(append_room(&m->code), op, size, reg, rm);
}

/* The hooks of struct isa. */
void ph_amd64_select(struct selector *s, const struct inst *inst);
value_id ph_amd64_constant(struct selector *s, const struct inst *inst);
void ph_amd64_store(struct selector *s, enum access access, ref value, const struct address *to);
void ph_amd64_blit(struct selector *s, const struct address *to, ref from, uint32_t size);
void ph_amd64_call(struct selector *s, const struct inst *call, bool is_tail);
value_id ph_amd64_vector_constant(struct selector *s, const struct vector_bytes *bytes,
                                  unsigned size);
vector_cost ph_amd64_vector_cost;
void ph_amd64_polish(struct mach *m);
void ph_amd64_finish(struct mach *m, struct insn *insn);
void ph_amd64_branch(struct mach *m, struct insn *insn, label_id label);
char *ph_amd64_print(char *to, const struct insn *insn, const struct piece *piece);
uint8_t *ph_amd64_encode(uint8_t *to, const struct insn *insn, struct encoder *encoder);
unsigned ph_amd64_size_jump(struct insn *jump, int64_t distance);

/* The relocation of a memory operand that has a name. */
static inline reloc_kind reloc_of_mode(unsigned mode)
{
    switch (mode) {
    case MODE_GOT:
        return RELOC_GOTPCREL;
    case MODE_THREAD_GOT:
        return RELOC_GOTTPOFF;
    case MODE_THREAD_OFFSET:
        return RELOC_TPOFF32;
    case MODE_THREAD_INDEX:
        return RELOC_THREAD_INDEX;
    case MODE_THREAD_BLOCK:
        return RELOC_THREAD_BLOCK;
    default:
        return RELOC_PC32;
    }
}

#endif
