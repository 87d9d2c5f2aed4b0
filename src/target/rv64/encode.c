/* Encoding RISC-V instructions. */
#include "mach/emit/emit.h"
#include "target/rv64/rv64.h"

enum { RD_AT = 7, RS1_AT = 15, RS2_AT = 20, AUIPC = 0x17 };

/* A field has the same place in every instruction that has it. */
static inline uint32_t register_bits(const struct insn *insn, enum field field, unsigned at)
{
    return insn->regs[field] == NO_REG ? 0 : (uint32_t)insn->regs[field] << at;
}

static uint32_t other_bits(const struct insn *insn, enum form form)
{
    int64_t n = insn->offset;
    switch (form) {
    case RD_TWICE:
        return register_bits(insn, RS1, RS2_AT);
    case RD_RS_IMM:
    case RD_IMM:
        return imm_bits(insn->imm, false);
    case RD_RS_AT:
    case RD_ONLY_AT:
        return place_bits(insn->imm, 1, 0, 25);
    case RD_UPPER:
        return place_bits(insn->imm, 19, 0, 12);
    case RD_MEM:
    case RS_MEM:
        return insn->mode == MODE_BASE ? imm_bits(n, form == RS_MEM) : 0;
    case RS_RS_LABEL:
        return place_bits(n, 12, 12, 31) | place_bits(n, 10, 5, 25) | place_bits(n, 4, 1, 8) |
               place_bits(n, 11, 11, 7);
    case LABEL:
        return place_bits(n, 20, 20, 31) | place_bits(n, 10, 1, 21) | place_bits(n, 11, 11, 20) |
               place_bits(n, 19, 12, 12);
    default:
        return 0;
    }
}

static uint8_t *encode_one(uint8_t *to, const struct insn *insn)
{
    const struct row *row = &ph_rv64_rows[insn->op];
    if (row->layout != FULL_SIZE || row->form == BARE) {
        store_le16(to, (uint16_t)(row->bits | ph_rv64_short_operands(insn)));
        return to + 2;
    }
    assert(row->form != EXPANDS);
    store_le32(to, row->bits | register_bits(insn, RD, RD_AT) | register_bits(insn, RS1, RS1_AT) |
                       register_bits(insn, RS2, RS2_AT) | other_bits(insn, row->form));
    return to + 4;
}

/* The auipc writes the register that the instruction reads first. */
static uint8_t *encode_pair(uint8_t *to, const struct insn *insn)
{
    uint8_t *end = encode_one(to + 4, insn);
    store_le32(to, AUIPC | place_bits(load_le32(to + 4), RS1_AT + 4, RS1_AT, RD_AT));
    return end;
}

static unsigned reloc_of(const struct insn *insn)
{
    switch (insn->op) {
    case R_CALL:
    case R_TAIL:
        return RELOC_CALL_PAIR;
    case R_LA:
        return RELOC_GOT_PAIR;
    case R_LA_THREAD:
        return RELOC_THREAD_GOT_PAIR;
    default:
        return ph_rv64_rows[insn->op].form == RS_MEM ? RELOC_STORE_PAIR : RELOC_PAIR;
    }
}

static uint8_t *encode_jump(uint8_t *to, const struct insn *jump)
{
    struct insn insns[2];
    const struct insn *last = &insns[ph_rv64_spell_jump(insns, jump) - 1];
    if (last != insns)
        to = encode_one(to, insns);
    if (last->op != R_JUMP)
        return encode_one(to, last);
    uint8_t *end = encode_pair(to, last);
    patch_pair(to, last->offset, false);
    return end;
}

uint8_t *ph_rv64_encode(uint8_t *to, const struct insn *insn, struct encoder *encoder)
{
    if (LIKELY(insn->mode == MODE_REGISTER || insn->mode == MODE_BASE))
        return encode_one(to, insn);
    if (insn->mode == MODE_JUMP)
        return encode_jump(to, insn);
    add_reloc(encoder, to, reloc_of(insn), insn->offset);
    return encode_pair(to, insn);
}
