/* The C extension: which instructions fit in 16 bits, and where their operands then go. */
#include "target/rv64/rv64.h"

/* Masks of registers. */
#define ANY UINT32_MAX
#define NOT_ZERO (ANY << 1)
#define ONLY(reg) (1u << (reg))

/* Bits `high` to `low` of an immediate go from bit `at`. */
struct run {
    uint8_t high, low, at;
};

struct short_format {
    uint32_t rd, rs1, rs2; /* the registers that each may be; 0 if there is no such operand */
    uint8_t rd_at, rs1_at, rs2_at; /* 0 if it is implied */
    bool tied;                     /* rd must be rs1 */
    int16_t least, most;           /* of the immediate or the offset */
    uint8_t step;                  /* which is a multiple of this */
    bool nonzero;
    struct run runs[9]; /* up to one that is at 0 */
};

/* clang-format off */
#define SIX_BITS      {{5, 5, 12}, {4, 0, 2}}
#define WORD_OFFSET   0, 124, 4, false, {{5, 3, 10}, {2, 2, 6}, {6, 6, 5}}
#define DOUBLE_OFFSET 0, 248, 8, false, {{5, 3, 10}, {7, 6, 5}}

static const struct short_format formats[] = {
    /*              rd        rs1       rs2         their bits  tied   immediate */
    [CR_TIED]    = {NOT_ZERO, NOT_ZERO, NOT_ZERO,   7, 0, 2,    true,  0, 0, 1, false, {{0}}},
    [CR_MOVE]    = {NOT_ZERO, NOT_ZERO, 0,          7, 2, 0,    false, 0, 0, 1, false, {{0}}},
    [CR_JUMP]    = {0,        NOT_ZERO, 0,          0, 7, 0,    false, 0, 0, 1, false, {{0}}},
    [CA]         = {COMMON,   COMMON,   COMMON,     7, 0, 2,    true,  0, 0, 1, false, {{0}}},
    [CI]         = {NOT_ZERO, NOT_ZERO, 0,          7, 0, 0,    true,  -32, 31, 1, false, SIX_BITS},
    [CI_NONZERO] = {NOT_ZERO, NOT_ZERO, 0,          7, 0, 0,    true,  -32, 31, 1, true, SIX_BITS},
    [CI_SHIFT]   = {NOT_ZERO, NOT_ZERO, 0,          7, 0, 0,    true,  1, 63, 1, true, SIX_BITS},
    [CI_SET]     = {NOT_ZERO, 0,        0,          7, 0, 0,    false, -32, 31, 1, false, SIX_BITS},
    [CI_UPPER]   = {NOT_ZERO ^ ONLY(SP), 0, 0,      7, 0, 0,    false, -32, 31, 1, true, SIX_BITS},
    [CI_STACK]   = {ONLY(SP), ONLY(SP), 0,          7, 0, 0,    true,  -512, 496, 16, true,
                    {{9, 9, 12}, {4, 4, 6}, {6, 6, 5}, {8, 7, 3}, {5, 5, 2}}},
    [CIW]        = {COMMON,   ONLY(SP), 0,          2, 0, 0,    false, 4, 1020, 4, true,
                    {{5, 4, 11}, {9, 6, 7}, {2, 2, 6}, {3, 3, 5}}},
    [CB_IMM]     = {COMMON,   COMMON,   0,          7, 0, 0,    true,  -32, 31, 1, false, SIX_BITS},
    [CB_SHIFT]   = {COMMON,   COMMON,   0,          7, 0, 0,    true,  1, 63, 1, true, SIX_BITS},
    [CI_WORD]    = {NOT_ZERO, ONLY(SP), 0,          7, 0, 0,    false, 0, 252, 4, false,
                    {{5, 5, 12}, {4, 2, 4}, {7, 6, 2}}},
    [CI_DOUBLE]  = {NOT_ZERO, ONLY(SP), 0,          7, 0, 0,    false, 0, 504, 8, false,
                    {{5, 5, 12}, {4, 3, 5}, {8, 6, 2}}},
    [CI_FLOAT]   = {ANY,      ONLY(SP), 0,          7, 0, 0,    false, 0, 504, 8, false,
                    {{5, 5, 12}, {4, 3, 5}, {8, 6, 2}}},
    [CL_WORD]    = {COMMON,   COMMON,   0,          2, 7, 0,    false, WORD_OFFSET},
    [CL_DOUBLE]  = {COMMON,   COMMON,   0,          2, 7, 0,    false, DOUBLE_OFFSET},
    [CSS_WORD]   = {0,        ONLY(SP), ANY,        0, 0, 2,    false, 0, 252, 4, false,
                    {{5, 2, 9}, {7, 6, 7}}},
    [CSS_DOUBLE] = {0,        ONLY(SP), ANY,        0, 0, 2,    false, 0, 504, 8, false,
                    {{5, 3, 10}, {8, 6, 7}}},
    [CS_WORD]    = {0,        COMMON,   COMMON,     0, 7, 2,    false, WORD_OFFSET},
    [CS_DOUBLE]  = {0,        COMMON,   COMMON,     0, 7, 2,    false, DOUBLE_OFFSET},
    [CB]         = {0,        COMMON,   ONLY(ZERO), 0, 7, 0,    false, -256, 254, 2, false,
                    {{8, 8, 12}, {4, 3, 10}, {7, 6, 5}, {2, 1, 3}, {5, 5, 2}}},
    [CJ]         = {0,        0,        0,          0, 0, 0,    false, -2048, 2046, 2, false,
                    {{11, 11, 12}, {4, 4, 11}, {9, 8, 9}, {10, 10, 8}, {6, 6, 7}, {7, 7, 6},
                     {3, 1, 3}, {5, 5, 2}}},
};
/* clang-format on */

static int64_t immediate_of(const struct insn *insn)
{
    return insn->mode == MODE_REGISTER ? insn->imm : insn->offset;
}

/* A mask of 0 is for an operand that is not there. */
static inline bool allows(uint32_t mask, unsigned reg)
{
    return !mask || mask >> reg & 1;
}

/* The tests that fail most often come first. */
static inline bool fits(const struct short_format *format, const struct insn *insn)
{
    if ((format->tied && insn->regs[RD] != insn->regs[RS1]) ||
        !allows(format->rs1, insn->regs[RS1]))
        return false;
    int64_t n = immediate_of(insn);
    return n >= format->least && n <= format->most && !(n & (format->step - 1)) &&
           (n || !format->nonzero) && allows(format->rd, insn->regs[RD]) &&
           allows(format->rs2, insn->regs[RS2]);
}

static bool commutes(unsigned op)
{
    return op == R_ADD || op == R_ADDW || op == R_AND || op == R_OR || op == R_XOR;
}

void ph_rv64_compress(struct insn *insn)
{
    if (insn->regs[RD] == insn->regs[RS2] && commutes(insn->op))
        SWAP(uint8_t, insn->regs[RS1], insn->regs[RS2]);
    else if (insn->op == R_ADDI && insn->imm == 0)
        insn->op = R_MV;
    for (unsigned op = insn->op + 1u; ph_rv64_rows[op].layout != FULL_SIZE; op++) {
        if (fits(&formats[ph_rv64_rows[op].layout], insn)) {
            insn->op = (row_id)op;
            return;
        }
    }
}

static inline uint32_t register_bits(unsigned reg, uint32_t mask, unsigned at)
{
    return at ? (mask == COMMON ? reg % 8 : reg) << at : 0;
}

uint32_t ph_rv64_short_operands(const struct insn *insn)
{
    const struct short_format *format = &formats[ph_rv64_rows[insn->op].layout];
    uint32_t bits = register_bits(insn->regs[RD], format->rd, format->rd_at) |
                    register_bits(insn->regs[RS1], format->rs1, format->rs1_at) |
                    register_bits(insn->regs[RS2], format->rs2, format->rs2_at);
    int64_t n = immediate_of(insn);
    for (const struct run *run = format->runs; n && run->at; run++)
        bits |= place_bits(n, run->high, run->low, run->at);
    return bits;
}
