/* Encoding x86-64 instructions. Where there are several encodings, it is the one that GNU as takes,
 * which is the shortest. */
#include "mach/emit/emit.h"
#include "target/amd64/amd64.h"

enum { REX = 0x40, REX_W = REX | 8, REX_R = REX | 4, REX_X = REX | 2, REX_B = REX | 1 };
enum { MOD_DISP8 = 0x40, MOD_DISP32 = 0x80, MOD_REGISTER = 0xc0 };

/* In ModRM's `rm`: a SIB byte follows; there is no base. In a SIB byte: no index; no base. */
enum { RM_SIB = RSP, RM_RIP = RBP, SIB_NO_INDEX = RSP << 3, SIB_NO_BASE = RBP };

enum { SHORT_JUMP_SIZE = 2, PREFIX_16_BIT = 0x66, PREFIX_FS = 0x64, PREFIX_GS = 0x65 };

/* What a row and an instruction come to. */
struct encoding {
    unsigned opcode, rex;
    unsigned reg, rm;
    unsigned imm_size;
    bool has_modrm;
};

static ALWAYS_INLINE void choose_immediate(struct encoding *e, const struct insn *insn,
                                           const struct row *row)
{
    static const uint8_t fixed_sizes[NUM_IMMEDIATES] = {
        [I_IMM8] = 1, [I_IMM32] = 4, [I_IMM64] = 8, [I_PREDICATE] = 1, [I_MASK] = 1};
    bool on_accumulator = insn->mode == MODE_REGISTER && e->rm == RAX;
    bool has_byte_form = row->immediate == I_IMM_ALU || row->immediate == I_IMM_MUL;
    if (row->immediate == I_COUNT) {
        e->imm_size = insn->imm != 1;
        e->opcode += insn->imm == 1 ? 0x10 : 0;
    } else if (fixed_sizes[row->immediate]) {
        e->imm_size = fixed_sizes[row->immediate];
    } else if (has_byte_form && insn->size > 1 && fits_signed(insn->imm, 8)) {
        e->imm_size = 1;
        e->opcode += 2;
    } else {
        e->imm_size = MIN(insn->size, 4);
        if (on_accumulator && (row->immediate == I_IMM_ALU || row->immediate == I_IMM_TEST)) {
            e->opcode = row->immediate == I_IMM_TEST ? 0xa9 : row->digit << 3 | 5;
            e->has_modrm = false;
        }
    }
}

/* The bits of a REX prefix that `reg`, which may be NO_REG, calls for in the field that `extension`
 * extends. */
static inline unsigned rex_to_reach(unsigned reg, unsigned extension)
{
    return (reg / R8 == 1) * extension;
}

/* %spl, %bpl, %sil and %dil exist only with a REX prefix. */
static inline unsigned rex_for_byte(unsigned reg, unsigned width, unsigned size)
{
    return ((reg >= RSP) & ((width == W_R8BIT) | ((width == W_SIZED) & (size == 1)))) * REX;
}

static ALWAYS_INLINE struct encoding choose_encoding(const struct insn *insn, const struct row *row)
{
    struct encoding e = {.opcode = row->opcode, .rm = insn->regs[FIELD_BASE]};
    e.has_modrm = (row->reg != W_ADDED) & (row->reg != W_ABSENT);
    e.reg = if_else(e.has_modrm & (row->reg != W_DIGIT), insn->regs[FIELD_MAIN], row->digit);
    if (row->immediate != I_NO_IMM)
        choose_immediate(&e, insn, row);
    unsigned int_size = if_else(row->sizing == BY_INT, insn->size, 0);
    e.opcode += if_else(row->flags & CONDITIONAL, insn->cond, 0) - (int_size == 1);
    e.rex = if_else((row->flags & WIDE) | (int_size == 8), REX_W, 0);
    if (row->reg == W_ABSENT)
        return e;

    if (insn->mode == MODE_REGISTER) {
        unsigned swapped = if_else(row->flags & REVERSES, e.reg ^ e.rm, 0);
        e.reg ^= swapped;
        e.rm ^= swapped;
        e.opcode +=
            if_else(row->reg == W_ADDED, e.rm & 7, 0) - if_else(row->flags & REVERSES, 2, 0);
    } else {
        e.rex |= rex_to_reach(insn->regs[FIELD_INDEX], REX_X);
    }
    e.rex |= rex_to_reach(e.rm, REX_B) | rex_to_reach(e.reg, REX_R);
    if (UNLIKELY(insn->size == 1 || row->rm == W_R8BIT))
        e.rex |= rex_for_byte(e.reg, row->reg, insn->size) |
                 (insn->mode == MODE_REGISTER ? rex_for_byte(e.rm, row->rm, insn->size) : 0);
    return e;
}

static inline unsigned prefix_of(const struct insn *insn, const struct row *row)
{
    static const uint8_t size_prefixes[][MAX_VALUE_SIZE + 1] = {
        [BY_INT] = {[2] = PREFIX_16_BIT},
        [BY_SCALAR] = {[4] = 0xf3, [8] = 0xf2},
        [BY_PACKED] = {[8] = PREFIX_16_BIT}};
    return row->prefix ? row->prefix : size_prefixes[row->sizing][insn->size];
}

static inline uint8_t *write_32(uint8_t *to, int32_t n)
{
    store_le32(to, (uint32_t)n);
    return to + 4;
}

/* Writes ModRM, whose `reg` is already in `modrm`, and what follows it for a base and an index. */
static uint8_t *write_based(uint8_t *to, unsigned modrm, const struct insn *insn, bool is_relocated)
{
    unsigned base = insn->regs[FIELD_BASE], index = insn->regs[FIELD_INDEX];
    unsigned sib = if_else(index == NO_REG, SIB_NO_INDEX, insn->shift << 6 | (index & 7) << 3);
    if (base == NO_REG) {
        *to++ = (uint8_t)(modrm | RM_SIB);
        *to++ = (uint8_t)(sib | SIB_NO_BASE);
        return write_32(to, insn->offset);
    }
    base &= 7;
    bool needs_32 = is_relocated | !fits_signed(insn->offset, 8);
    bool needs_8 = (!needs_32) & ((insn->offset != 0) | (base == RM_RIP));
    bool has_sib = (index != NO_REG) | (base == RM_SIB);
    modrm |= needs_32 * MOD_DISP32 | needs_8 * MOD_DISP8;
    *to++ = (uint8_t)(modrm | if_else(has_sib, RM_SIB, base));
    *to = (uint8_t)(sib | base);
    to += has_sib;
    write_32(to, is_relocated ? 0 : insn->offset);
    return to + (size_t)4 * needs_32 + needs_8;
}

/* A distance counts from the end of the instruction, which is `rest` bytes after its own. */
static uint8_t *write_distance(uint8_t *to, const struct insn *insn, unsigned kind, unsigned rest,
                               struct encoder *encoder)
{
    add_reloc(encoder, to, kind, insn->offset - 4 - (int32_t)rest);
    return write_32(to, 0);
}

static ALWAYS_INLINE uint8_t *write_modrm(uint8_t *to, const struct encoding *e,
                                          const struct insn *insn, struct encoder *encoder)
{
    unsigned modrm = (e->reg & 7) << 3;
    switch (insn->mode) {
    case MODE_REGISTER:
        *to = (uint8_t)(MOD_REGISTER | modrm | (e->rm & 7));
        return to + 1;
    case MODE_BASE:
    case MODE_THREAD_POINTER:
    case MODE_THREAD_TABLE:
        return write_based(to, modrm, insn, false);
    case MODE_THREAD_OFFSET:
    case MODE_THREAD_BLOCK:
        to = write_based(to, modrm, insn, true);
        add_reloc(encoder, to - 4, reloc_of_mode(insn->mode), insn->offset);
        return to;
    default: {
        reloc_kind kind = reloc_of_mode(insn->mode);
        *to = (uint8_t)(modrm | RM_RIP);
        return write_distance(to + 1, insn, kind, e->imm_size, encoder);
    }
    }
}

static inline uint8_t *write_opcode(uint8_t *to, unsigned opcode)
{
    if (UNLIKELY(opcode > 0xffff))
        *to++ = (uint8_t)(opcode >> 16);
    *to = (uint8_t)(opcode >> 8);
    to += opcode > 0xff;
    *to = (uint8_t)opcode;
    return to + 1;
}

/* Writes what stands for the prefix, REX, and the opcode's first bytes; and then its last byte. The
 * numbers of registers are inverted. */
static uint8_t *write_vex(uint8_t *to, const struct encoding *e, unsigned prefix,
                          const struct insn *insn)
{
    enum { SHORT_VEX = 0xc5, LONG_VEX = 0xc4, MAP_0F = 1, MAP_0F38, MAP_0F3A, LENGTH_256 = 4 };
    unsigned escape = e->opcode >> 8, rex = e->rex & ~REX;
    unsigned map = escape == 0x0f ? MAP_0F : escape == 0x0f38 ? MAP_0F38 : MAP_0F3A;
    unsigned implied = prefix == 0x66 ? 1 : prefix == 0xf3 ? 2 : prefix == 0xf2 ? 3 : 0;
    unsigned last = (insn->regs[FIELD_EXTRA] ^ 15) << 3 | implied |
                    (insn->size == WIDE_VECTOR_SIZE ? LENGTH_256 : 0);
    if (map == MAP_0F && !(rex & ~REX_R)) {
        *to++ = SHORT_VEX;
        *to++ = (uint8_t)((rex ? 0 : 0x80) | last);
    } else {
        *to++ = LONG_VEX;
        *to++ = (uint8_t)((~rex & 7) << 5 | map);
        *to++ = (uint8_t)((rex & REX_W ? 0x80 : 0) | last);
    }
    *to = (uint8_t)e->opcode;
    return to + 1;
}

static NEVER_INLINE uint8_t *encode_with_vex(uint8_t *to, const struct insn *insn,
                                             struct encoder *encoder)
{
    const struct row *row = &ph_amd64_rows[insn->op];
    struct encoding e = choose_encoding(insn, row);
    /* The short prefix extends only `reg`, so a move may be better encoded as a store. */
    if (insn->op == X_MOVAPS && e.rex == REX_B) {
        e.opcode++;
        e.rex = REX_R;
        SWAP(unsigned, e.reg, e.rm);
    }
    to = write_vex(to, &e, prefix_of(insn, row), insn);
    if (e.has_modrm)
        to = write_modrm(to, &e, insn, encoder);
    *to = row->immediate == I_PREDICATE ? row->digit
          : row->immediate == I_MASK    ? (uint8_t)(insn->regs[FIELD_INDEX] << 4)
                                        : (uint8_t)insn->imm;
    return to + e.imm_size;
}

static unsigned long_jump_size(const struct insn *jump)
{
    return ph_amd64_rows[jump->op].opcode > 0xff ? 6 : 5;
}

unsigned ph_amd64_size_jump(struct insn *jump, int64_t distance)
{
    jump->reach |= !fits_signed(distance - SHORT_JUMP_SIZE, 8);
    return jump->reach ? long_jump_size(jump) : SHORT_JUMP_SIZE;
}

static uint8_t *encode_jump(uint8_t *to, const struct insn *jump, const struct row *row)
{
    unsigned cond = if_else(row->flags & CONDITIONAL, jump->cond, 0);
    if (jump->reach)
        return write_32(write_opcode(to, row->opcode + cond),
                        jump->offset - (int32_t)long_jump_size(jump));
    to[0] = (uint8_t)(row->digit + cond);
    to[1] = (uint8_t)(jump->offset - SHORT_JUMP_SIZE);
    return to + SHORT_JUMP_SIZE;
}

uint8_t *ph_amd64_encode(uint8_t *to, const struct insn *insn, struct encoder *encoder)
{
    const struct row *row = &ph_amd64_rows[insn->op];
    assert(row->length);
    if (insn->mode == MODE_JUMP)
        return encode_jump(to, insn, row);
    if (has_vex(insn))
        return encode_with_vex(to, insn, encoder);
    struct encoding e = choose_encoding(insn, row);
    unsigned prefix = prefix_of(insn, row);
    if (UNLIKELY(insn->mode == MODE_THREAD_POINTER || insn->mode == MODE_THREAD_TABLE))
        *to++ = insn->mode == MODE_THREAD_POINTER ? PREFIX_FS : PREFIX_GS;
    *to = (uint8_t)prefix;
    to += prefix != 0;
    *to = (uint8_t)e.rex;
    to += e.rex != 0;
    to = write_opcode(to, e.opcode);
    if (e.has_modrm)
        to = write_modrm(to, &e, insn, encoder);
    else if (row->form == F_DIRECT)
        to = write_distance(to, insn, RELOC_PLT32, 0, encoder);
    store_le64(to, row->immediate == I_PREDICATE ? row->digit : (uint64_t)insn->imm);
    return to + e.imm_size;
}
