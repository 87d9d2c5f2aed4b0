/* Encoding AArch64 instructions. */
#include "mach/emit/emit.h"
#include "target/arm64/arm64.h"

static uint32_t low(int64_t n, unsigned bits)
{
    return (uint32_t)((uint64_t)n & low_bits(bits));
}

/* A field has the same place in every instruction that has it. */
static inline uint32_t register_bits(const struct insn *insn, enum field field, unsigned position)
{
    return insn->regs[field] == NO_REG ? 0 : low(insn->regs[field], 5) << position;
}

static uint32_t address_bits(const struct insn *insn)
{
    enum { SCALED = 1 << 24, INDEXED = 1 << 21 | 2 << 10, POST = 1 << 10, PRE = 3 << 10 };
    unsigned extension = MOD_UXTX;
    switch (insn->mode) {
    case MODE_PRE_INDEX:
    case MODE_POST_INDEX:
        return low(insn->offset, 9) << 12 | (insn->mode == MODE_PRE_INDEX ? PRE : POST);
    case MODE_UNSIGNED_INDEX:
    case MODE_SIGNED_INDEX:
        extension = insn->mode == MODE_SIGNED_INDEX ? MOD_SXTW : MOD_UXTW;
        break;
    case MODE_BASE:
        if (insn->regs[FIELD_INDEX] != NO_REG)
            break;
        if (!is_scaled_offset(insn->offset, insn->size))
            return low(insn->offset, 9) << 12;
        return SCALED | (uint32_t)insn->offset >> lowest_bit(insn->size) << 10;
    default:
        return SCALED;
    }
    return INDEXED | (extension - MOD_UXTB) << 13 | (uint32_t)(insn->shift != 0) << 12;
}

static uint32_t pair_address_bits(const struct insn *insn)
{
    uint32_t form = insn->mode == MODE_POST_INDEX ? 1 : insn->mode == MODE_BASE ? 2 : 3;
    return form << 23 | low(insn->offset >> lowest_bit(insn->size), 7) << 15;
}

/* The field moves rotate right by one count, and keep the bits up to another. */
static uint32_t field_bits(unsigned rotation, unsigned highest)
{
    return rotation << 16 | highest << 10;
}

/* The eight bits of an immediate for vectors lie in two places. */
static uint32_t split_byte(uint32_t byte)
{
    return byte >> 5 << 16 | byte % 32 << 5;
}

/* The bits `op` and `cmode`, which say how that byte becomes a lane. */
static uint32_t expansion_bits(unsigned size, unsigned shift)
{
    if (size == 1 || size == 8)
        return (uint32_t)(size == 8) << 29 | 0xe << 12;
    return (uint32_t)(size == 2) << 15 | shift / 8 << 13;
}

/* The lowest bit that is set gives the lanes' size, and the number stands above it. */
static uint32_t lane_bits(unsigned size, uint32_t lane)
{
    return (2 * lane + 1) * size << 16;
}

static uint32_t vector_operand_bits(const struct insn *insn, enum operand operand)
{
    uint32_t imm = (uint32_t)insn->imm, shift = insn->shift, size = insn->size;
    switch (operand) {
    case LANES_LEFT:
        return (8 * size + shift) << 16;
    case LANES_RIGHT:
        return (16 * size - shift) << 16;
    case FIRST_BYTE:
        return shift << 11;
    case LANE_BYTE:
        return split_byte(imm) | expansion_bits(size, shift);
    case LANE_FRACTION:
        return split_byte(imm) | (uint32_t)(size == 8) << 29;
    case LANE_WRITTEN:
        return lane_bits(size, imm);
    case LANE_READ:
        return lane_bits(size, shift);
    case LANE_MOVED:
        return lane_bits(size, imm) | shift * size << 11;
    case SOURCE_TWICE:
        return register_bits(insn, FIELD_BASE, 16);
    default:
        return 0;
    }
}

static uint32_t operand_bits(const struct insn *insn, enum operand operand)
{
    enum { HIGH_ADDEND = 1 << 22 };
    uint32_t imm = (uint32_t)insn->imm, shift = insn->shift, top = 8u * insn->size - 1;
    switch (operand) {
    case SHIFTED:
        return imm << 22 | shift << 10;
    case EXTENDED:
        return (imm - MOD_UXTB) << 13 | shift << 10;
    case ADDEND:
        if (insn->mode != MODE_REGISTER)
            return insn->mode == MODE_THREAD_HIGH ? HIGH_ADDEND : 0;
        return imm < 0x1000 ? imm << 10 : HIGH_ADDEND | imm >> 12 << 10;
    case PATTERN:
        return ph_arm64_encode_pattern((uint64_t)insn->imm, insn->size) << 10;
    case HALFWORD:
        return shift / 16 << 21 | imm << 5;
    case FRACTION:
        return imm << 13;
    case LEFT:
        return field_bits(-shift & top, top - shift);
    case RIGHT:
        return field_bits(shift, top);
    case ROTATION:
        return field_bits(low(insn->regs[FIELD_BASE], 5), shift); /* extr, with one source twice */
    case TAKEN:
        return field_bits(shift, shift + imm - 1);
    case PLACED:
        return field_bits(-shift & top, imm - 1);
    case BIT:
        return shift % 32 << 19;
    case CONDITION:
    case OPPOSITE:
        return (uint32_t)(operand == OPPOSITE ? opposite_cc(insn->cond) : insn->cond) << 12;
    case SMALL:
        return imm << 16;
    case GUARD:
        return shift / 16 << 12 | shift % 16;
    case SUFFIX:
        return insn->cond;
    case ADDRESS:
        return address_bits(insn);
    case PAIR_ADDRESS:
        return pair_address_bits(insn);
    case TARGET_14:
        return low(insn->offset >> 2, 14) << 5;
    case TARGET_19:
        return low(insn->offset >> 2, 19) << 5;
    case TARGET_26:
        return insn->mode == MODE_JUMP ? low(insn->offset >> 2, 26) : 0;
    default:
        return vector_operand_bits(insn, operand);
    }
}

static uint8_t *encode_one(uint8_t *to, const struct insn *insn)
{
    const struct row *row = &ph_arm64_rows[insn->op];
    uint32_t bits = row->bits | (insn->size == 8 ? row->wide_bits : 0);
    assert(row->length);
    if (UNLIKELY(row->flags & ANY_LANES)) {
        bits |= row->wide_bits == BY_LANES ? lowest_bit(insn->size) << 22 : 0;
        bits |= row->flags & HALVES ? (uint32_t)insn->cond << 30 : 0;
    }
    bits |= register_bits(insn, FIELD_MAIN, 0) | register_bits(insn, FIELD_BASE, 5) |
            register_bits(insn, FIELD_EXTRA, 10) | register_bits(insn, FIELD_INDEX, 16);
    for (const uint8_t *operand = row->operands; *operand; operand++)
        if (!(*operand & IS_REGISTER))
            bits |= operand_bits(insn, *operand);
    store_le32(to, bits);
    return to + 4;
}

uint8_t *ph_arm64_encode(uint8_t *to, const struct insn *insn, struct encoder *encoder)
{
    if (UNLIKELY(insn->reach)) {
        struct insn skip = make_skip(insn), jump = make_far_jump(insn);
        return encode_one(encode_one(to, &skip), &jump);
    }
    if (has_name(insn))
        add_reloc(encoder, to, ph_arm64_reloc_of(insn), insn->offset);
    return encode_one(to, insn);
}

unsigned ph_arm64_size_jump(struct insn *jump, int64_t distance)
{
    unsigned bits = jump->op == A_TBZ || jump->op == A_TBNZ ? 14 : 19;
    if (jump->op != A_B && !fits_signed(distance, bits + 2))
        jump->reach = 1;
    return jump->reach ? 8 : 4;
}
