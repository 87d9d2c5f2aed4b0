/* Printing AArch64 instructions. */
#include "mach/emit/text.h"
#include "target/arm64/arm64.h"

static const char conditions[][2] = {{'e', 'q'}, {'n', 'e'}, {'h', 's'}, {'l', 'o'}, {'m', 'i'},
                                     {'p', 'l'}, {'v', 's'}, {'v', 'c'}, {'h', 'i'}, {'l', 's'},
                                     {'g', 'e'}, {'l', 't'}, {'g', 't'}, {'l', 'e'}};

static const struct short_text modifiers[] = {
    TEXT("lsl"),  TEXT("lsr"),  TEXT("asr"),  TEXT("ror"),  TEXT("uxtb"), TEXT("uxth"),
    TEXT("uxtw"), TEXT("uxtx"), TEXT("sxtb"), TEXT("sxth"), TEXT("sxtw")};

static inline char *write_register(char *to, enum bank bank, unsigned reg)
{
    *to = "wxsdq"[bank];
    if (reg == ZR)
        return WRITE(to + 1, "zr");
    if (reg == SP && bank == BANK_X)
        return WRITE(to, "sp");
    return write_number(to + 1, reg);
}

static char *write_vector(char *to, const struct insn *insn, enum operand operand)
{
    enum bank bank = bank_of(operand, insn);
    unsigned size =
        bank == BANK_BYTES || bank == BANK_TABLE ? 1 : insn->size << (bank == BANK_LONG);
    unsigned reg = insn->regs[field_of(operand)];
    if (!is_vector_bank(bank))
        return write_register(to, bank, reg);
    char letter = "bhsd"[lowest_bit(size)];
    if (bank == BANK_ONE) {
        *to = letter;
        return write_number(to + 1, reg);
    }
    to = WRITE(write_number(bank == BANK_TABLE ? WRITE(to, "{v") : WRITE(to, "v"), reg), ".");
    if (bank != BANK_INDEXED)
        to = write_number(to,
                          (bank == BANK_HALF && !insn->cond ? 8 : VECTOR_SIZE) >> lowest_bit(size));
    *to++ = letter;
    if (bank == BANK_INDEXED)
        return WRITE(write_number(WRITE(to, "["), operand & IS_DEFINED ? insn->imm : insn->shift),
                     "]");
    return bank == BANK_TABLE ? WRITE(to, "}") : to;
}

static inline char *write_immediate(char *to, int64_t n)
{
    *to = '#';
    return write_number(to + 1, n);
}

static inline char *write_condition(char *to, unsigned cc)
{
    return (char *)memcpy(to, conditions[cc], 2) + 2;
}

static char *write_pattern(char *to, uint64_t n)
{
    to = WRITE(to, "#0x");
    for (unsigned digits = highest_bit(n) / 4 + 1; digits-- > 0;)
        *to++ = "0123456789abcdef"[n >> 4 * digits & 15];
    return to;
}

/* Every such float is a whole number of 128ths. */
static char *write_fraction(char *to, unsigned bits)
{
    unsigned n = (16 + bits % 16) << ((bits >> 4 & 7) ^ 4);
    to = bits >> 7 ? WRITE(to, "#-") : WRITE(to, "#");
    to = WRITE(write_number(to, n / 128), ".");
    do {
        n = n % 128 * 10;
        *to++ = (char)('0' + n / 128);
    } while (n % 128);
    return to;
}

/* With the comma before it; a shift by 0 is left out. */
static char *write_modifier(char *to, unsigned modifier, unsigned amount)
{
    if (modifier == MOD_LSL && amount == 0)
        return to;
    to = write_short(WRITE(to, ", "), &modifiers[modifier]);
    return amount || !is_extension(modifier) ? write_immediate(WRITE(to, " "), amount) : to;
}

static char *write_lane_byte(char *to, const struct insn *insn)
{
    if (insn->size < 8 || insn->imm == 0)
        return write_modifier(write_immediate(to, insn->imm), MOD_LSL, insn->shift);
    uint64_t bytes = 0;
    FOR_BITS (i, (uint64_t)insn->imm)
        bytes |= (uint64_t)UINT8_MAX << 8 * i;
    return write_pattern(to, bytes);
}

/* The part of a name's address that the instruction takes. */
static char *write_part(char *to, const struct insn *insn, const struct piece *piece)
{
    to = write_offset(write_relocated(to, insn, piece, ph_arm64_reloc_of(insn)), insn->offset);
    return insn->mode == MODE_THREAD_HIGH ? WRITE(to, ", lsl #12") : to;
}

static char *write_address(char *to, const struct insn *insn, const struct piece *piece)
{
    unsigned index = insn->regs[FIELD_INDEX];
    to = write_register(WRITE(to, "["), BANK_X, insn->regs[FIELD_BASE]);
    if (insn->mode == MODE_POST_INDEX)
        return write_immediate(WRITE(to, "], "), insn->offset);
    if (insn->mode == MODE_PRE_INDEX)
        return WRITE(write_immediate(WRITE(to, ", "), insn->offset), "]!");
    if (has_name(insn)) {
        to = write_part(WRITE(to, ", "), insn, piece);
    } else if (index != NO_REG) {
        unsigned modifier = insn->mode == MODE_BASE           ? MOD_LSL
                            : insn->mode == MODE_SIGNED_INDEX ? MOD_SXTW
                                                              : MOD_UXTW;
        to = write_register(WRITE(to, ", "), modifier == MOD_LSL ? BANK_X : BANK_W, index);
        to = write_modifier(to, modifier, insn->shift);
    } else if (insn->offset) {
        to = write_immediate(WRITE(to, ", "), insn->offset);
    }
    return WRITE(to, "]");
}

/* `to` follows a separator of two characters, or the mnemonic and a space. */
static char *write_operand(char *to, const struct insn *insn, enum operand operand,
                           const struct piece *piece)
{
    switch (operand) {
    case SHIFTED:
    case EXTENDED:
        return write_modifier(to - 2, (unsigned)insn->imm, insn->shift);
    case ADDEND:
        return has_name(insn) ? write_part(to, insn, piece) : write_immediate(to, insn->imm);
    case PATTERN:
        return write_pattern(to, (uint64_t)insn->imm & low_bits(8 * insn->size));
    case HALFWORD:
        return write_modifier(write_immediate(to, insn->imm), MOD_LSL, insn->shift);
    case FRACTION:
        return write_fraction(to, (unsigned)insn->imm);
    case ZERO:
        return insn->op == A_FZERO ? WRITE(to, "#0") : WRITE(to, "#0.0");
    case TAKEN:
    case PLACED:
        return write_immediate(WRITE(write_immediate(to, insn->shift), ", "), insn->imm);
    case CONDITION:
    case OPPOSITE:
        return write_condition(to, insn->cond);
    case SMALL:
        return write_immediate(to, insn->imm);
    case GUARD:
        return write_condition(WRITE(write_immediate(to, insn->shift % 16), ", "),
                               insn->shift / 16);
    case THREAD_POINTER:
        return WRITE(to, "tpidr_el0");
    case ALL_ACCESSES:
        return WRITE(to, "ish");
    case EARLIER_LOADS:
        return WRITE(to, "ishld");
    case PAGE:
        return write_part(to, insn, piece);
    case ADDRESS:
    case PAIR_ADDRESS:
        return write_address(to, insn, piece);
    case BARE_ADDRESS:
        return WRITE(write_register(WRITE(to, "["), BANK_X, insn->regs[FIELD_BASE]), "]");
    case TARGET_14:
    case TARGET_19:
    case TARGET_26:
        return insn->mode == MODE_REGISTER ? write_offset(WRITE(to, "."), insn->offset)
                                           : write_name(to, insn, piece);
    default:
        return write_immediate(to, insn->shift);
    }
}

/* The same, in a row for vectors. */
static char *write_vector_operand(char *to, const struct insn *insn, enum operand operand)
{
    switch (operand) {
    case LANE_BYTE:
        return write_lane_byte(to, insn);
    case LANE_FRACTION:
        return write_fraction(to, (unsigned)insn->imm);
    case SMALL:
        return write_immediate(to, insn->imm);
    case LANES_LEFT:
    case LANES_RIGHT:
    case FIRST_BYTE:
        return write_immediate(to, insn->shift);
    default:
        return operand & IS_REGISTER ? write_vector(to, insn, operand) : to - 2;
    }
}

static NEVER_INLINE char *write_vector_operands(char *to, const struct insn *insn)
{
    const struct row *row = &ph_arm64_rows[insn->op];
    to = row->flags & HALVES && insn->cond ? WRITE(to, "2 ") : WRITE(to, " ");
    for (const uint8_t *operand = row->operands; *operand != END; operand++)
        to = WRITE(write_vector_operand(to, insn, *operand), ", ");
    return WRITE(to - 2, "\n");
}

static char *print_one(char *to, const struct insn *insn, const struct piece *piece)
{
    const struct row *row = &ph_arm64_rows[insn->op];
    const uint8_t *operand = row->operands;
    assert(row->length);
    *to++ = '\t';
    to = (char *)memcpy(to, row->mnemonic, sizeof row->mnemonic) + row->length;
    if (UNLIKELY(row->flags & ANY_LANES))
        return write_vector_operands(to, insn);
    if (*operand == SUFFIX) {
        to = write_condition(to, insn->cond);
        operand++;
    }
    if (*operand == END)
        return WRITE(to, "\n");
    for (*to++ = ' ';; to = WRITE(to, ", ")) {
        to = *operand & IS_REGISTER
                 ? write_register(to, bank_of(*operand, insn), insn->regs[field_of(*operand)])
                 : write_operand(to, insn, *operand, piece);
        if (*++operand == END)
            return WRITE(to, "\n");
    }
}

char *ph_arm64_print(char *to, const struct insn *insn, const struct piece *piece)
{
    if (LIKELY(!insn->reach))
        return print_one(to, insn, piece);
    struct insn skip = make_skip(insn), jump = make_far_jump(insn);
    return print_one(print_one(to, &skip, piece), &jump, piece);
}
