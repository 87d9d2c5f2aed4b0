/* Bits of assembly text, for the targets' printers. Each writes at `to`, and returns its end.
 *
 * Short texts are copied whole, with their padding, which what comes next overwrites. */
#ifndef PHIAL_MACH_EMIT_TEXT_H
#define PHIAL_MACH_EMIT_TEXT_H

#include "mach/insn.h"
#include "obj/piece.h"
#include "obj/target.h"

struct short_text {
    char text[7];
    uint8_t length;
};

#define TEXT(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

#define WRITE(to, literal) ((char *)memcpy(to, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

static inline char *write_short(char *to, const struct short_text *text)
{
    memcpy(to, text, sizeof *text);
    return to + text->length;
}

static inline char *write_number(char *to, int64_t n)
{
    if ((uint64_t)n >= 100)
        return ph_write_signed(to, n);
    unsigned tens = (unsigned)n / 10;
    *to = (char)('0' + tens);
    to += tens != 0;
    *to = (char)('0' + (unsigned)n - 10 * tens);
    return to + 1;
}

static inline char *write_string(char *to, struct string string)
{
    return string.length ? (char *)memcpy(to, string.at, string.length) + string.length : to;
}

/* An instruction's label or symbol. */
static inline char *write_name(char *to, const struct insn *insn, const struct piece *piece)
{
    if (insn->mode == MODE_JUMP || insn->mode == MODE_LABEL)
        return write_label(to, piece, insn->symbol);
    struct string name = symbol_spelling(piece, insn->symbol);
    return (char *)memcpy(to, name.at, name.length) + name.length;
}

/* The same, as the format asks for a relocation. */
static inline char *write_relocated(char *to, const struct insn *insn, const struct piece *piece,
                                    reloc_kind kind)
{
    const struct reloc_spelling *spelling = &piece->spellings[kind];
    return write_string(write_name(write_string(to, spelling->before), insn, piece),
                        spelling->after);
}

/* What is added to a name: nothing for 0, and else with its sign. */
static inline char *write_offset(char *to, int64_t offset)
{
    if (offset > 0)
        *to++ = '+';
    return offset ? write_number(to, offset) : to;
}

#endif
