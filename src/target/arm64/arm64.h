/* AArch64: registers, conditions, immediates and the table of instructions. */
#ifndef PHIAL_TARGET_ARM64_ARM64_H
#define PHIAL_TARGET_ARM64_ARM64_H

#include "mach/select/risc.h"

/* The encoding calls both of the last two 31, and the instruction decides which is meant. */
enum gpr { FP = 29, LR = 30, SP = 31, ZR = 63 };

enum {
    /* IP0, which the ABI lets a linker clobber. Never allocated: it holds what an instruction has
     * no room for. */
    SCRATCH = 16,
    /* IP1, which no argument or epilogue touches. A jump through it may land on `bti c`. */
    TAIL_CALLEE = 17,
    /* The operands of the instructions that expand to loops, which clobber them. */
    LOOP_TO = 14,
    LOOP_FROM = 15,
    /* This and the next are never allocated: they carry the bytes that a blit copies. */
    SCRATCH_VECTOR = 30
};

enum { CLOBBERS_OF_LOOP = FIRST_CLOBBERS_OF_ISA, CLOBBERS_OF_DESCRIPTOR };

/* Of each class. */
enum { NUM_REGS = 32 };

/* What each round of A_COPY_LOOP moves. */
enum { COPY_STEP = 32 };

/* As the processor numbers them. */
/* clang-format off */
enum cc {
    CC_EQ, CC_NE, CC_HS, CC_LO, CC_MI, CC_PL, CC_VS, CC_VC, CC_HI, CC_LS, CC_GE, CC_LT, CC_GT, CC_LE
};
/* clang-format on */

/* What is done to FIELD_INDEX before it is used. The shifts are numbered as the processor does,
 * and so are the extensions, but from MOD_UXTB. */
/* clang-format off */
enum modifier {
    MOD_LSL, MOD_LSR, MOD_ASR, MOD_ROR,
    MOD_UXTB, MOD_UXTH, MOD_UXTW, MOD_UXTX, MOD_SXTB, MOD_SXTH, MOD_SXTW
};
/* clang-format on */

static inline bool is_extension(unsigned modifier)
{
    return modifier >= MOD_UXTB;
}

/* With a symbol or a label, adrp takes the page, and other instructions add the offset in it to
 * their base. MODE_BASE has an index or an offset, never both. */
enum {
    MODE_THREAD_HIGH = MODE_FIRST_OF_TARGET, /* the upper 12 bits of a MODE_THREAD_OFFSET */
    MODE_THREAD_LOW,                         /* the lower 12 */
    MODE_UNSIGNED_INDEX,                     /* as MODE_BASE, with a word for an index */
    MODE_SIGNED_INDEX,
    MODE_PRE_INDEX, /* base + `offset`, which becomes the base */
    MODE_POST_INDEX /* the base, to which `offset` is then added */
};

enum {
    RELOC_CALL26 = RELOC_FIRST_OF_TARGET,
    RELOC_JUMP26,
    RELOC_PAGE,
    RELOC_GOT_PAGE,
    RELOC_GOT_LOW,
    RELOC_THREAD_GOT_PAGE,
    RELOC_THREAD_GOT_LOW,
    RELOC_THREAD_HIGH,
    RELOC_THREAD_LOW,
    RELOC_ADD_LOW,
    RELOC_ACCESS8_LOW,
    RELOC_ACCESS16_LOW,
    RELOC_ACCESS32_LOW,
    RELOC_ACCESS64_LOW,
    RELOC_ACCESS128_LOW
};

/* ---- The table ------------------------------------------------------------------------------ */

enum row_name {
    A_BEFORE_FIRST = M_FIRST_ROW - 1,
#define ROW(name, ...) A_##name,
#include "target/arm64/insns.def"
#undef ROW
    NUM_ROWS
};

/* The other rows of an operation. Each is 0 where there is none. */
struct variants {
    row_id with_imm, extended, inverted; /* by its last operand */
    row_id pair;                         /* of two accesses side by side */
    row_id opposite;                     /* of a branch on a register */
};

static inline const struct variants *variants_of(unsigned op)
{
    /* clang-format off */
    static const struct variants variants[NUM_ROWS] = {
        [A_ADD]   = {.with_imm = A_ADD_IMM, .extended = A_ADD_EXT},
        [A_SUB]   = {.with_imm = A_SUB_IMM, .extended = A_SUB_EXT},
        [A_CMP]   = {.with_imm = A_CMP_IMM, .extended = A_CMP_EXT},
        [A_AND]   = {.with_imm = A_AND_IMM, .inverted = A_BIC},
        [A_ORR]   = {.with_imm = A_ORR_IMM, .inverted = A_ORN},
        [A_EOR]   = {.with_imm = A_EOR_IMM, .inverted = A_EON},
        [A_LDRSW] = {.pair = A_LDPSW},
        [A_LDR_W] = {.pair = A_LDP_W},    [A_STR_W] = {.pair = A_STP_W},
        [A_LDR_X] = {.pair = A_LDP_X},    [A_STR_X] = {.pair = A_STP_X},
        [A_LDR_S] = {.pair = A_LDP_S},    [A_STR_S] = {.pair = A_STP_S},
        [A_LDR_D] = {.pair = A_LDP_D},    [A_STR_D] = {.pair = A_STP_D},
        [A_LDR_Q] = {.pair = A_LDP_Q},    [A_STR_Q] = {.pair = A_STP_Q},
        [A_CBZ]   = {.opposite = A_CBNZ}, [A_CBNZ]  = {.opposite = A_CBZ},
        [A_TBZ]   = {.opposite = A_TBNZ}, [A_TBNZ]  = {.opposite = A_TBZ},
    };
    /* clang-format on */
    return &variants[op];
}

/* Which registers an operand names. BANK_INT and BANK_FLOAT go by the size. */
enum bank {
    BANK_W,
    BANK_X,
    BANK_S,
    BANK_D,
    BANK_Q,
    BANK_INT,
    BANK_FLOAT,
    BANK_EXTENDED, /* w, or x with MOD_UXTX */

    /* Vectors, whose lanes have `size` bytes unless it says otherwise. */
    BANK_LANES,
    BANK_BYTES,
    BANK_LONG,    /* lanes of twice that */
    BANK_HALF,    /* the low half; or with a `cond` of 1, the high one */
    BANK_INDEXED, /* the lane `imm` if it is written, or the lane `shift` if it is read */
    BANK_ONE,     /* the first lane, as a scalar */
    BANK_TABLE    /* bytes, as a list of one register */
};

enum { BANK_SHIFT = 2, IS_DEFINED = 1 << 6, IS_REGISTER = 1 << 7 };

#define READ(bank, field) (IS_REGISTER | BANK_##bank << BANK_SHIFT | FIELD_##field)
#define WRITTEN(bank, field) (READ(bank, field) | IS_DEFINED)

enum operand {
    END,

    /* Registers, as Arm's manual names them: a bank (R and F go by the size, E is extended), and
     * D for the destination, T for what is stored or tested, or N, M or A for a source. */
    /* clang-format off */
    RD = WRITTEN(INT, MAIN), RT = READ(INT, MAIN), RN = READ(INT, BASE), RM = READ(INT, INDEX),
    RA = READ(INT, EXTRA), EM = READ(EXTENDED, INDEX),
    WD = WRITTEN(W, MAIN), WT = READ(W, MAIN), WN = READ(W, BASE), WM = READ(W, INDEX),
    XD = WRITTEN(X, MAIN), XT = READ(X, MAIN), XN = READ(X, BASE), XM = READ(X, INDEX),
    FD = WRITTEN(FLOAT, MAIN), FN = READ(FLOAT, BASE), FM = READ(FLOAT, INDEX),
    SD = WRITTEN(S, MAIN), ST = READ(S, MAIN), SN = READ(S, BASE),
    DD = WRITTEN(D, MAIN), DT = READ(D, MAIN), DN = READ(D, BASE),
    QD = WRITTEN(Q, MAIN), QT = READ(Q, MAIN),
    WD2 = WRITTEN(W, EXTRA), XD2 = WRITTEN(X, EXTRA), SD2 = WRITTEN(S, EXTRA),
    DD2 = WRITTEN(D, EXTRA), QD2 = WRITTEN(Q, EXTRA),
    WA = READ(W, EXTRA), XA = READ(X, EXTRA), SA = READ(S, EXTRA), DA = READ(D, EXTRA),
    QA = READ(Q, EXTRA),
    VD = WRITTEN(LANES, MAIN), VN = READ(LANES, BASE), VM = READ(LANES, INDEX),
    BD = WRITTEN(BYTES, MAIN), BN = READ(BYTES, BASE), BM = READ(BYTES, INDEX),
    LD = WRITTEN(LONG, MAIN), LN = READ(LONG, BASE),
    HD = WRITTEN(HALF, MAIN), HN = READ(HALF, BASE), HM = READ(HALF, INDEX),
    ID = WRITTEN(INDEXED, MAIN), IN = READ(INDEXED, BASE),
    OD = WRITTEN(ONE, MAIN), TN = READ(TABLE, BASE),
    /* clang-format on */

    SHIFTED = END + 1, /* the modifier `imm`, by `shift` bits */
    EXTENDED,          /* the modifier `imm`, and then to the left by `shift` */
    ADDEND,            /* `imm`, see is_addend(); or part of an address, if there is a mode */
    PATTERN,           /* `imm`, see ph_arm64_encode_pattern() */
    HALFWORD,          /* 16 bits of `imm`, to the left by `shift` */
    FRACTION,          /* the float that the 8 bits of `imm` stand for */
    ZERO,
    LEFT, /* by `shift` bits */
    RIGHT,
    ROTATION,
    TAKEN,     /* the `imm` bits from bit `shift` of the source */
    PLACED,    /* the lowest `imm` bits, at bit `shift` of the result */
    BIT,       /* number `shift`, which is 32 or more exactly if the size is 8 */
    CONDITION, /* `cond` */
    OPPOSITE,  /* the same, encoded as its opposite */
    SUFFIX,    /* the same, in the mnemonic */
    SMALL,     /* 5 bits of `imm` */
    GUARD, /* compares if the condition `shift` / 16 holds, and else sets the flags `shift` % 16 */
    THREAD_POINTER,
    ALL_ACCESSES, /* what a barrier orders, among the processors that share memory */
    EARLIER_LOADS,
    LANES_LEFT, /* by `shift` bits */
    LANES_RIGHT,
    FIRST_BYTE,    /* number `shift` */
    LANE_BYTE,     /* `imm`, to the left by `shift`; for longs, a byte of ones for each bit of it */
    LANE_FRACTION, /* as FRACTION */
    /* These are not printed, and encode what the registers' names say. */
    LANE_WRITTEN,
    LANE_READ,
    LANE_MOVED,
    SOURCE_TWICE,
    PAGE,
    ADDRESS,
    PAIR_ADDRESS, /* a base and an offset only */
    BARE_ADDRESS, /* a base only */
    TARGET_14,    /* a label, or for the last also a symbol, within so many bits of instructions */
    TARGET_19,
    TARGET_26
};

#undef READ
#undef WRITTEN

/* The bits that are set if `size` is 8. */
#define BY_FIXED 0u
#define BY_INT (1u << 31)
#define BY_FLOAT (1u << 22)
#define BY_BYTES (1u << 30)
#define BY_FIELD (BY_INT | BY_FLOAT)
#define BY_LANES (3u << 22) /* and for a smaller size, its logarithm goes there */

enum row_flags {
    COMPARES = 1 << 0, /* sets the flags and nothing else; any other that sets them is a BARRIER */
    LOADS = 1 << 1,
    STORES = 1 << 2,
    PAIRS = 1 << 3,    /* has a variant for a pair */
    BRANCHES = 1 << 4, /* may fall through, and changes nothing */
    TESTS = 1 << 5,    /* branches if a register or a bit is 0, or with a `cond` of CC_NE, if not */
    BARRIER = 1 << 6,  /* nothing is known across it */
    EXPANDS = 1 << 7,
    HALVES = 1 << 8, /* has a BANK_HALF, and for the high one, a 2 after its mnemonic */

    /* The sizes of lanes that a row for vectors has. */
    LANES_1 = 1 << 9,
    LANES_2 = 2 * LANES_1,
    LANES_4 = 4 * LANES_1,
    LANES_8 = 8 * LANES_1,
    SHORT_LANES = LANES_1 | LANES_2 | LANES_4,
    ANY_LANES = SHORT_LANES | LANES_8,
    FLOAT_LANES = LANES_4 | LANES_8,
    SHORT_HALVES = SHORT_LANES | HALVES,
    SINGLE_HALVES = LANES_4 | HALVES
};

struct row {
    char mnemonic[16];
    uint32_t bits, wide_bits;
    uint16_t flags;
    uint8_t length;
    uint8_t operands[5]; /* up to END */
};

extern const struct row ph_arm64_rows[NUM_ROWS];
extern const char *const ph_arm64_registers[NUM_CLASSES][NUM_REGS];
extern const struct stack_steps ph_arm64_stack_steps;
extern const struct framing ph_arm64_framing;

/* Defined in object.c, for elf.c and its like to name. */
extern const struct object_isa ph_arm64_object_isa;

static inline enum field field_of(unsigned operand)
{
    return (enum field)(operand % (1 << BANK_SHIFT));
}

/* One that does not depend on the instruction. */
static inline enum bank bank_of(unsigned operand, const struct insn *insn)
{
    enum bank bank = (enum bank)(operand % IS_DEFINED >> BANK_SHIFT);
    if (bank == BANK_INT)
        return insn->size == 8 ? BANK_X : BANK_W;
    if (bank == BANK_FLOAT)
        return insn->size == 8 ? BANK_D : BANK_S;
    if (bank == BANK_EXTENDED)
        return insn->imm == MOD_UXTX ? BANK_X : BANK_W;
    return bank;
}

/* Of what bank_of() gives. */
static inline bool is_vector_bank(enum bank bank)
{
    return bank != BANK_W && bank != BANK_X;
}

static inline bool has_lanes_of(unsigned op, unsigned size)
{
    return ph_arm64_rows[op].flags & size * LANES_1;
}

/* An instruction on registers. Those that its row lacks are NO_REG. */
static inline struct insn make_on_regs(enum row_name op, unsigned size, unsigned d, unsigned n,
                                       unsigned m)
{
    struct insn insn = make_insn(op, size);
    insn.regs[FIELD_MAIN] = (uint8_t)d;
    insn.regs[FIELD_BASE] = (uint8_t)n;
    insn.regs[FIELD_INDEX] = (uint8_t)m;
    return insn;
}

/* Whether an instruction holds part of the address of a symbol or a label. */
static inline bool has_name(const struct insn *insn)
{
    return is_symbol_mode(insn->mode) || insn->mode == MODE_LABEL ||
           insn->mode == MODE_THREAD_HIGH || insn->mode == MODE_THREAD_LOW;
}

/* A branch with a `reach` of 1 is two instructions: its opposite, over a jump. */
static inline struct insn make_skip(const struct insn *branch)
{
    struct insn skip = *branch;
    if (skip.op == A_B_COND)
        skip.cond = opposite_cc(skip.cond);
    else
        skip.op = variants_of(skip.op)->opposite;
    skip.mode = MODE_REGISTER;
    skip.reach = 0;
    skip.offset = 8;
    return skip;
}

static inline struct insn make_far_jump(const struct insn *branch)
{
    return (struct insn){
        .op = A_B, .mode = MODE_JUMP, .symbol = branch->symbol, .offset = branch->offset - 4};
}

/* ---- Immediates ----------------------------------------------------------------------------- */

/* 12 bits, which may be shifted left by 12. */
static inline bool is_addend(uint64_t n)
{
    return n < 0x1000 || (n & ~(uint64_t)0xfff000) == 0;
}

static inline bool is_scaled_offset(int64_t offset, unsigned size)
{
    return (offset & (size - 1)) == 0 && (uint64_t)offset < (uint64_t)0x1000 * size;
}

static inline bool is_offset(int64_t offset, unsigned size)
{
    return is_scaled_offset(offset, size) || fits_signed(offset, 9);
}

static inline bool is_pair_offset(int64_t offset, unsigned size)
{
    return (offset & (size - 1)) == 0 && fits_signed(offset, 7 + lowest_bit(size));
}

/* The bits N:immr:imms for the low `size` bytes of `n`, if they repeat one rotated run of ones;
 * else NONE. */
uint32_t ph_arm64_encode_pattern(uint64_t n, unsigned size);

/* The 8 bits that stand for a float of `size` bytes, or NONE. */
uint32_t ph_arm64_encode_fraction(uint64_t bits, unsigned size);

/* Writes the one to four instructions that put `n` in `reg`, and returns their number. */
unsigned ph_arm64_spell_constant(struct insn insns[4], unsigned reg, uint64_t n);

/* ---- The hooks of struct isa ---------------------------------------------------------------- */

void ph_arm64_spread_counts(const struct mach *m);
void ph_arm64_select(struct selector *s, const struct inst *inst);
value_id ph_arm64_constant(struct selector *s, const struct inst *inst);
value_id ph_arm64_vector_constant(struct selector *s, const struct vector_bytes *bytes,
                                  unsigned size);
vector_cost ph_arm64_vector_cost;
void ph_arm64_store(struct selector *s, enum access access, ref r, const struct address *to);
void ph_arm64_blit(struct selector *s, const struct address *place, ref r, uint32_t size);
void ph_arm64_call(struct selector *s, const struct inst *call, bool is_tail);
void ph_arm64_finish(struct mach *m, struct insn *insn);
void ph_arm64_branch(struct mach *m, struct insn *insn, label_id label);
char *ph_arm64_print(char *to, const struct insn *insn, const struct piece *piece);
uint8_t *ph_arm64_encode(uint8_t *to, const struct insn *insn, struct encoder *encoder);
unsigned ph_arm64_size_jump(struct insn *jump, int64_t distance);

/* The relocation for the part of an address that an instruction holds. */
reloc_kind ph_arm64_reloc_of(const struct insn *insn);

#endif
