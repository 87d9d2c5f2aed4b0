/* Printing x86-64 instructions in AT&T syntax. */
#include "mach/emit/text.h"
#include "target/amd64/amd64.h"

#define NUMBERED(prefix, suffix)                                                                   \
    TEXT(prefix "8" suffix), TEXT(prefix "9" suffix), TEXT(prefix "10" suffix),                    \
        TEXT(prefix "11" suffix), TEXT(prefix "12" suffix), TEXT(prefix "13" suffix),              \
        TEXT(prefix "14" suffix), TEXT(prefix "15" suffix)
#define NAMED(prefix)                                                                              \
    TEXT(prefix "ax"), TEXT(prefix "cx"), TEXT(prefix "dx"), TEXT(prefix "bx"), TEXT(prefix "sp"), \
        TEXT(prefix "bp"), TEXT(prefix "si"), TEXT(prefix "di")

static const struct short_text registers[][16] = {
    [W_R8BIT] = {TEXT("%al"), TEXT("%cl"), TEXT("%dl"), TEXT("%bl"), TEXT("%spl"), TEXT("%bpl"),
                 TEXT("%sil"), TEXT("%dil"), NUMBERED("%r", "b")},
    [W_R16] = {NAMED("%"), NUMBERED("%r", "w")},
    [W_R32] = {NAMED("%e"), NUMBERED("%r", "d")},
    [W_R64] = {NAMED("%r"), NUMBERED("%r", "")},
    [W_XMM] = {TEXT("%xmm0"), TEXT("%xmm1"), TEXT("%xmm2"), TEXT("%xmm3"), TEXT("%xmm4"),
               TEXT("%xmm5"), TEXT("%xmm6"), TEXT("%xmm7"), NUMBERED("%xmm", "")},
    [W_YMM] = {TEXT("%ymm0"), TEXT("%ymm1"), TEXT("%ymm2"), TEXT("%ymm3"), TEXT("%ymm4"),
               TEXT("%ymm5"), TEXT("%ymm6"), TEXT("%ymm7"), NUMBERED("%ymm", "")},
};

static const struct short_text conditions[] = {
    TEXT("o"), TEXT("no"), TEXT("b"), TEXT("ae"), TEXT("e"), TEXT("ne"), TEXT("be"), TEXT("a"),
    TEXT("s"), TEXT("ns"), TEXT("p"), TEXT("np"), TEXT("l"), TEXT("ge"), TEXT("le"), TEXT("g"),
};

static inline char *write_register(char *to, const struct insn *insn, unsigned width,
                                   unsigned field)
{
    if (width == W_SIZED)
        width = width_of(insn->size);
    else if (width == W_VEC)
        width = insn->size == WIDE_VECTOR_SIZE ? W_YMM : W_XMM;
    return write_short(to, &registers[width][insn->regs[field]]);
}

/* A label or a symbol, with its modifier and offset. */
static char *write_reference(char *to, const struct insn *insn, const struct piece *piece)
{
    if (insn->mode == MODE_GOT || insn->mode == MODE_THREAD_GOT || insn->mode == MODE_THREAD_OFFSET)
        to = write_relocated(to, insn, piece, reloc_of_mode(insn->mode));
    else
        to = write_name(to, insn, piece);
    return write_offset(to, insn->offset);
}

static inline bool needs_directive(const struct insn *insn, const struct piece *piece)
{
    return insn->mode == MODE_GOT && piece->spellings[RELOC_GOTPCREL].directive.at;
}

static NEVER_INLINE char *write_thread_memory(char *to, const struct insn *insn,
                                              const struct piece *piece)
{
    switch (insn->mode) {
    case MODE_THREAD_POINTER:
        return WRITE(to, "%fs:0");
    case MODE_THREAD_TABLE:
        return write_number(WRITE(to, "%gs:"), insn->offset);
    case MODE_THREAD_INDEX:
        return WRITE(write_string(to, piece->spellings[RELOC_THREAD_INDEX].before), "(%rip)");
    default:
        to = write_offset(write_relocated(to, insn, piece, RELOC_THREAD_BLOCK), insn->offset);
        return WRITE(write_register(WRITE(to, "("), insn, W_R64, FIELD_BASE), ")");
    }
}

static ALWAYS_INLINE char *write_memory(char *to, const struct insn *insn,
                                        const struct piece *piece)
{
    if (insn->mode >= MODE_THREAD_POINTER)
        return write_thread_memory(to, insn, piece);
    if (insn->mode != MODE_BASE) {
        if (needs_directive(insn, piece))
            return WRITE(to, "0(%rip)");
        to = write_reference(to, insn, piece);
        if (insn->mode != MODE_THREAD_OFFSET)
            return WRITE(to, "(%rip)");
    } else if (insn->offset) {
        to = write_number(to, insn->offset);
    }
    *to++ = '(';
    if (insn->regs[FIELD_BASE] != NO_REG)
        to = write_register(to, insn, W_R64, FIELD_BASE);
    if (insn->regs[FIELD_INDEX] != NO_REG) {
        *to++ = ',';
        to = write_register(to, insn, W_R64, FIELD_INDEX);
        if (insn->shift) {
            *to++ = ',';
            *to++ = (char)('0' + (1 << insn->shift));
        }
    }
    *to++ = ')';
    return to;
}

static inline char *write_mnemonic(char *to, const struct insn *insn, const struct row *row)
{
    memcpy(to, row->mnemonic, sizeof row->mnemonic);
    to += row->length;
    if (row->flags & CONDITIONAL)
        return write_short(to, &conditions[insn->cond]);
    static const char suffixes[][MAX_VALUE_SIZE + 1] = {
        [BY_INT] = " bw l   q", [BY_SCALAR] = "    s   d", [BY_PACKED] = "    s   d"};
    *to = suffixes[row->sizing][insn->size];
    return to + (row->sizing != BY_FIXED);
}

/* The operands of an instruction with VEX, or with a syntax that only vectors have. */
static const char *letters_of(const struct insn *insn, const struct row *row)
{
    /* The immediate, rm, extra, reg, and the mask. */
    static const char letters[NUM_SYNTAXES][5] = {[RM_REG] = "mr",
                                                  [REG_RM] = "rm",
                                                  [IMM_RM_REG] = "imr",
                                                  [IMM_REG_RM] = "irm",
                                                  [RM_EXTRA] = "me",
                                                  [RM_EXTRA_REG] = "mer",
                                                  [EXTRA_RM_REG] = "emr",
                                                  [IMM_RM_EXTRA] = "ime",
                                                  [IMM_RM_EXTRA_REG] = "imer",
                                                  [MASK_RM_EXTRA_REG] = "kmer"};
    if (row->flags & MERGES)
        return letters[row->immediate == I_NO_IMM ? RM_EXTRA_REG : IMM_RM_EXTRA_REG];
    return letters[ph_amd64_forms[has_vex(insn) ? vex_form(row->form) : row->form].syntax];
}

static NEVER_INLINE char *print_by_letters(char *to, const struct insn *insn, const struct row *row,
                                           const struct piece *piece)
{
    if (has_vex(insn) && !(row->flags & ONLY_VEX))
        *to++ = 'v';
    to = write_mnemonic(to, insn, row);
    for (const char *first = letters_of(insn, row), *letter = first; *letter; letter++) {
        to = letter == first ? WRITE(to, " ") : WRITE(to, ", ");
        if (*letter == 'i')
            to = write_number(WRITE(to, "$"), insn->imm);
        else if (*letter == 'm')
            to = insn->mode == MODE_REGISTER ? write_register(to, insn, row->rm, FIELD_BASE)
                                             : write_memory(to, insn, piece);
        else
            to = write_register(to, insn, row->reg == W_DIGIT ? row->rm : row->reg,
                                *letter == 'r'   ? FIELD_MAIN
                                : *letter == 'e' ? FIELD_EXTRA
                                                 : FIELD_INDEX);
    }
    return WRITE(to, "\n");
}

char *ph_amd64_print(char *to, const struct insn *insn, const struct piece *piece)
{
    const struct row *row = &ph_amd64_rows[insn->op];
    unsigned syntax = ph_amd64_forms[row->form].syntax;
    assert(row->length);
    *to++ = '\t';
    if (insn->mode == MODE_JUMP) {
        to = WRITE(write_mnemonic(to, insn, row), " ");
        return WRITE(write_label(to, piece, insn->symbol), "\n");
    }
    if (has_vex(insn) || syntax == IMM_REG_RM)
        return print_by_letters(to, insn, row, piece);
    to = write_mnemonic(to, insn, row);
    *to++ = ' ';
    switch (syntax) {
    case NO_OPERANDS:
        to[-1] = '\n';
        return to;
    case DESTINATION:
        /* Unlike a call, GNU as would bind this jump to a definition in the same section. */
        to = insn->op == X_JMP_SYMBOL ? write_relocated(to, insn, piece, RELOC_PLT32)
                                      : write_reference(to, insn, piece);
        return WRITE(to, "\n");
    case REG_RM:
        to = WRITE(write_register(to, insn, row->reg, FIELD_MAIN), ", ");
        break;
    case IMM_RM:
    case IMM_RM_REG:
        to = WRITE(write_number(WRITE(to, "$"), insn->imm), ", ");
        break;
    case CL_RM:
        to = WRITE(to, "%cl, ");
        break;
    case STAR_RM:
        if (UNLIKELY(insn->op == X_JMP_LEAVING)) /* GNU as and LLVM agree on no spelling of it */
            return WRITE(to - (row->length + 1), ".byte 0x49, 0xff, 0xe3 # rex.W jmp *%r11\n");
        to = WRITE(to, "*");
        break;
    default:
        break;
    }
    to = insn->mode == MODE_REGISTER ? write_register(to, insn, row->rm, FIELD_BASE)
                                     : write_memory(to, insn, piece);
    if (syntax == RM_REG || syntax == IMM_RM_REG)
        to = write_register(WRITE(to, ", "), insn, row->reg, FIELD_MAIN);
    if (UNLIKELY(needs_directive(insn, piece))) {
        to = write_string(WRITE(to, "\n\t"), piece->spellings[RELOC_GOTPCREL].directive);
        to = write_relocated(to, insn, piece, RELOC_GOTPCREL);
    }
    return WRITE(to, "\n");
}
