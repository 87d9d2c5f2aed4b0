/* RISC-V, as RV64GC: registers, immediates and the table of instructions. */
#ifndef PHIAL_TARGET_RV64_RV64_H
#define PHIAL_TARGET_RV64_RV64_H

#include "mach/select/risc.h"

/* clang-format off */
#define INT_NAMES(X) \
    X("zero"), X("ra"), X("sp"), X("gp"), X("tp"), X("t0"), X("t1"), X("t2"), \
    X("s0"), X("s1"), X("a0"), X("a1"), X("a2"), X("a3"), X("a4"), X("a5"), \
    X("a6"), X("a7"), X("s2"), X("s3"), X("s4"), X("s5"), X("s6"), X("s7"), \
    X("s8"), X("s9"), X("s10"), X("s11"), X("t3"), X("t4"), X("t5"), X("t6")
#define FLOAT_NAMES(X) \
    X("ft0"), X("ft1"), X("ft2"), X("ft3"), X("ft4"), X("ft5"), X("ft6"), X("ft7"), \
    X("fs0"), X("fs1"), X("fa0"), X("fa1"), X("fa2"), X("fa3"), X("fa4"), X("fa5"), \
    X("fa6"), X("fa7"), X("fs2"), X("fs3"), X("fs4"), X("fs5"), X("fs6"), X("fs7"), \
    X("fs8"), X("fs9"), X("fs10"), X("fs11"), X("ft8"), X("ft9"), X("ft10"), X("ft11")
/* clang-format on */

enum gpr { ZERO = 0, RA = 1, SP = 2, TP = 4, FP = 8, A0 = 10 };

enum {
    /* t0 is never allocated: it holds what an instruction has no room for. A jump through it would
     * be predicted as a return. */
    SCRATCH = 5,
    /* t1, which no argument or epilogue touches. */
    TAIL_CALLEE = 6,
    /* t1, t2 and t3: what R_COPY_LOOP clobbers. */
    LOOP_TO = 6,
    LOOP_FROM = 7,
    LOOP_DATA = 28
};

/* A mask of the 8 registers that a compressed instruction can name in 3 bits. */
#define COMMON 0xff00u

enum { CLOBBERS_OF_LOOP = FIRST_CLOBBERS_OF_ISA };

/* Of each class. */
enum { NUM_REGS = 32 };

/* What each round of R_COPY_LOOP moves. */
enum { COPY_STEP = 32 };

/* The fields of struct insn, as the manual names them. An address is RS1 + `offset`. */
#define RD FIELD_MAIN
#define RS1 FIELD_BASE
#define RS2 FIELD_INDEX

/* The condition of a branch. */
enum cc { CC_EQ, CC_NE, CC_LT, CC_GE, CC_LTU, CC_GEU };

/* Whether an atomic instruction releases or acquires. */
enum ordering_bit { ORDERING_RL = 1, ORDERING_AQ = 2 };

/* How far a jump goes: 256 bytes or 2 KiB if it is compressed, 4 KiB, 1 MiB, or 2 GiB. For the last
 * two, a branch becomes its opposite over a jump. */
enum reach { REACH_SHORT, REACH_BRANCH, REACH_JUMP, REACH_ALL };

/* A pair is an auipc and the instruction after it, which share a distance between them. */
enum {
    RELOC_CALL_PAIR = RELOC_FIRST_OF_TARGET,
    RELOC_PAIR,
    RELOC_STORE_PAIR,
    RELOC_GOT_PAIR,
    RELOC_THREAD_GOT_PAIR
};

/* ---- The table ------------------------------------------------------------------------------ */

enum row_name {
    R_BEFORE_FIRST = M_FIRST_ROW - 1,
#define ROW(name, ...) R_##name,
#define SHORT(name, ...) R_C_##name,
#include "target/rv64/insns.def"
#undef ROW
#undef SHORT
    NUM_ROWS
};

/* The operands, in the order in which they are printed. RD is written, and all else is read. */
enum form {
    RD_RS_RS,
    RD_RS,
    RD_TWICE,  /* as RD_RS, with the source encoded as both */
    RD_RS_RTZ, /* as RD_RS, rounding towards zero */
    RD_RS_IMM, /* 12 signed bits of `imm`, or the count of a shift */
    RD_IMM,
    RD_UPPER,   /* 20 signed bits of `imm` */
    RD_MEM,     /* with a symbol or a label for an address, a pair whose auipc writes RS1 */
    RD_RS_AT,   /* RS2, and the address in RS1 */
    RD_ONLY_AT, /* the same without RS2 */
    RD_NAME,    /* a pair */
    RS_MEM,     /* RS2, and an address as for RD_MEM */
    RS_RS_LABEL,
    RS,
    LABEL,
    NAME,      /* a pair */
    FAR_LABEL, /* a pair */
    BARE,
    BARE_WORD, /* not compressed */
    EXPANDS
};

static inline bool writes_rd(unsigned form)
{
    return form == RD_RS_RS || form == RD_RS || form == RD_TWICE || form == RD_RS_RTZ ||
           form == RD_RS_IMM || form == RD_IMM || form == RD_UPPER || form == RD_MEM ||
           form == RD_RS_AT || form == RD_ONLY_AT || form == RD_NAME;
}

/* The compressed formats of the manual, split by what their operands may be. */
/* clang-format off */
enum layout {
    FULL_SIZE,
    CR_TIED, CR_MOVE, CR_JUMP, CA,
    CI, CI_NONZERO, CI_SHIFT, CI_SET, CI_UPPER, CI_STACK, CIW, CB_IMM, CB_SHIFT,
    CI_WORD, CI_DOUBLE, CI_FLOAT, CL_WORD, CL_DOUBLE, CSS_WORD, CSS_DOUBLE, CS_WORD, CS_DOUBLE,
    CB, CJ
};
/* clang-format on */

enum { FD = 1 << RD, F1 = 1 << RS1, F2 = 1 << RS2 };

/* A compressed row has only `bits`, `layout` and `full`, and is printed as that. */
struct row {
    uint32_t bits;
    row_id full;
    uint8_t form, floats, layout;
    uint8_t length;
    char mnemonic[14];
};

extern const struct row ph_rv64_rows[NUM_ROWS + 1];
extern const char *const ph_rv64_registers[NUM_CLASSES][NUM_REGS];
extern const struct stack_steps ph_rv64_stack_steps;
extern const struct framing ph_rv64_framing;

/* Defined in object.c, for elf.c and its like to name. */
extern const struct object_isa ph_rv64_object_isa;

/* An instruction on registers. Those that its row lacks are NO_REG. */
static inline struct insn make_on_regs(enum row_name op, unsigned rd, unsigned rs1, unsigned rs2)
{
    struct insn insn = make_insn(op, 8);
    insn.regs[RD] = (uint8_t)rd;
    insn.regs[RS1] = (uint8_t)rs1;
    insn.regs[RS2] = (uint8_t)rs2;
    return insn;
}

static inline struct insn make_with_imm(enum row_name op, unsigned rd, unsigned rs1, int64_t imm)
{
    struct insn insn = make_on_regs(op, rd, rs1, NO_REG);
    insn.imm = imm;
    return insn;
}

/* The rows that move `size` bytes to and from an integer register. */
static inline enum row_name load_row(unsigned size)
{
    return size == 8 ? R_LD : size == 4 ? R_LW : size == 2 ? R_LHU : R_LBU;
}

static inline enum row_name store_row(unsigned size)
{
    return size == 8 ? R_SD : size == 4 ? R_SW : size == 2 ? R_SH : R_SB;
}

static inline enum row_name branch_row(unsigned cc)
{
    static const row_id rows[] = {[CC_EQ] = R_BEQ, [CC_NE] = R_BNE,   [CC_LT] = R_BLT,
                                  [CC_GE] = R_BGE, [CC_LTU] = R_BLTU, [CC_GEU] = R_BGEU};
    return (enum row_name)rows[cc];
}

/* ---- Immediates ----------------------------------------------------------------------------- */

static inline bool is_imm(int64_t n)
{
    return fits_signed(n, 12);
}

/* What an immediate must add to a multiple of 4096 to make `n`. */
static inline int64_t low_part(int64_t n)
{
    return ((n & 0xfff) ^ 0x800) - 0x800;
}

/* The larger part of `n`, if it is the sum of two immediates; else 0. */
static inline int64_t first_of_two_imms(int64_t n)
{
    int64_t first = n < 0 ? -2048 : 2047;
    return is_imm(n - first) ? first : 0;
}

/* Bits `high` to `low` of the low word of `n`, placed from bit `at`. */
static inline uint32_t place_bits(int64_t n, unsigned high, unsigned low, unsigned at)
{
    return ((uint32_t)n << (31 - high) >> (31 - high + low)) << at;
}

static inline uint32_t imm_bits(int64_t n, bool is_store)
{
    return is_store ? place_bits(n, 11, 5, 25) | place_bits(n, 4, 0, 7) : place_bits(n, 11, 0, 20);
}

/* Puts a distance in a pair that has none yet. */
static inline void patch_pair(uint8_t *at, int64_t distance, bool is_store)
{
    store_le32(at, load_le32(at) | place_bits(distance + 0x800, 31, 12, 12));
    store_le32(at + 4, load_le32(at + 4) | imm_bits(distance, is_store));
}

enum { MAX_CONSTANT_INSNS = 3 };

/* Writes the instructions that put `n` in `reg`, and returns their number; or 0 if it takes more.
 * Any `n` of 32 signed bits takes at most two. */
unsigned ph_rv64_spell_constant(struct insn insns[MAX_CONSTANT_INSNS], unsigned reg, int64_t n);

/* Gives an instruction the compressed row that can hold its operands, if there is one. Not for
 * a jump, or an instruction with a name. */
void ph_rv64_compress(struct insn *insn);

/* The bits of a compressed instruction's operands. */
uint32_t ph_rv64_short_operands(const struct insn *insn);

/* Writes the one or two instructions that a jump is at its `reach`, and returns their number. */
unsigned ph_rv64_spell_jump(struct insn insns[2], const struct insn *jump);

/* ---- The hooks of struct isa ---------------------------------------------------------------- */

void ph_rv64_extend_words(const struct mach *m);
void ph_rv64_select(struct selector *s, const struct inst *inst);
value_id ph_rv64_constant(struct selector *s, const struct inst *inst);
void ph_rv64_store_argument(struct selector *s, enum access access, ref r,
                            const struct address *to);
void ph_rv64_call(struct selector *s, const struct inst *call, bool is_tail);
void ph_rv64_finish(struct mach *m, struct insn *insn);
void ph_rv64_branch(struct mach *m, struct insn *insn, label_id label);
char *ph_rv64_print(char *to, const struct insn *insn, const struct piece *piece);
uint8_t *ph_rv64_encode(uint8_t *to, const struct insn *insn, struct encoder *encoder);
unsigned ph_rv64_size_jump(struct insn *jump, int64_t distance);

#endif
