/* Printing RISC-V instructions.
 *
 * A compressed row is printed as the row that it shortens, which the assembler compresses in the
 * same way. The assembler also stretches a branch as far as REACH_JUMP. */
#include "mach/emit/text.h"
#include "target/rv64/rv64.h"

static const struct short_text names[NUM_CLASSES][NUM_REGS] = {{INT_NAMES(TEXT)},
                                                               {FLOAT_NAMES(TEXT)}};

static const struct short_text orderings[] = {
    TEXT(""), [ORDERING_RL] = TEXT(".rl"), [ORDERING_AQ] = TEXT(".aq"),
    [ORDERING_AQ | ORDERING_RL] = TEXT(".aqrl")};

static inline char *write_register(char *to, const struct insn *insn, const struct row *row,
                                   enum field field)
{
    return write_short(to, &names[row->floats >> field & 1][insn->regs[field]]);
}

/* The same, and the comma after it. */
static inline char *write_first(char *to, const struct insn *insn, const struct row *row,
                                enum field field)
{
    return WRITE(write_register(to, insn, row, field), ", ");
}

static char *write_place(char *to, const struct insn *insn, const struct piece *piece)
{
    return write_offset(write_name(to, insn, piece), insn->offset);
}

/* A pair names the register for its auipc, unless that is the one that it loads. */
static char *write_address(char *to, const struct insn *insn, const struct row *row,
                           const struct piece *piece)
{
    if (insn->mode == MODE_BASE)
        return WRITE(write_register(WRITE(write_number(to, insn->offset), "("), insn, row, RS1),
                     ")");
    to = write_place(to, insn, piece);
    return row->form == RD_MEM && !row->floats ? to
                                               : write_register(WRITE(to, ", "), insn, row, RS1);
}

/* What follows the destination, if there is one. */
static char *write_sources(char *to, const struct insn *insn, const struct row *row,
                           const struct piece *piece)
{
    switch (row->form) {
    case RD_RS_RS:
        return write_register(write_first(to, insn, row, RS1), insn, row, RS2);
    case RD_RS:
    case RD_TWICE:
    case RS:
        return write_register(to, insn, row, RS1);
    case RD_RS_RTZ:
        return WRITE(write_first(to, insn, row, RS1), "rtz");
    case RD_RS_IMM:
        return write_number(write_first(to, insn, row, RS1), insn->imm);
    case RD_IMM:
        return write_number(to, insn->imm);
    case RD_UPPER:
        return write_number(to, place_bits(insn->imm, 19, 0, 0));
    case RD_MEM:
        return write_address(to, insn, row, piece);
    case RS_MEM:
        return write_address(write_first(to, insn, row, RS2), insn, row, piece);
    case RD_RS_AT:
    case RD_ONLY_AT:
        to = row->form == RD_RS_AT ? write_first(to, insn, row, RS2) : to;
        return WRITE(write_register(WRITE(to, "("), insn, row, RS1), ")");
    case RD_NAME:
    case NAME:
        return write_place(to, insn, piece);
    case RS_RS_LABEL:
        to = write_first(write_first(to, insn, row, RS1), insn, row, RS2);
        return insn->reach == REACH_ALL ? WRITE(to, "1f") : write_name(to, insn, piece);
    case LABEL:
        return write_name(to, insn, piece);
    case FAR_LABEL:
        return WRITE(write_name(to, insn, piece), ", t0");
    default:
        assert(row->form == BARE || row->form == BARE_WORD);
        return to - 1;
    }
}

static char *print_one(char *to, const struct insn *insn, const struct piece *piece)
{
    const struct row *row = &ph_rv64_rows[ph_rv64_rows[insn->op].full];
    *to++ = '\t';
    to = (char *)memcpy(to, row->mnemonic, sizeof row->mnemonic) + row->length;
    if (UNLIKELY(row->form == RD_RS_AT || row->form == RD_ONLY_AT))
        to = write_short(to, &orderings[insn->imm]);
    *to++ = ' ';
    if (writes_rd(row->form))
        to = write_first(to, insn, row, RD);
    return WRITE(write_sources(to, insn, row, piece), "\n");
}

char *ph_rv64_print(char *to, const struct insn *insn, const struct piece *piece)
{
    if (LIKELY(insn->reach != REACH_ALL))
        return print_one(to, insn, piece);
    struct insn insns[2];
    if (ph_rv64_spell_jump(insns, insn) == 1)
        return print_one(to, insns, piece);
    return WRITE(print_one(print_one(to, &insns[0], piece), &insns[1], piece), "1:\n");
}
