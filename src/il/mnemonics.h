/* The IL's instruction names, and what each means. The parser and the printer both read them. */
#ifndef PHIAL_IL_MNEMONICS_H
#define PHIAL_IL_MNEMONICS_H

#include "il/names.h"
#include "ir/func.h"

/* How the rest of the line is written. */
enum syntax {
    SYNTAX_UNARY,
    SYNTAX_BINARY,
    SYNTAX_LOAD, /* of the result's type */
    SYNTAX_NARROW_LOAD,
    SYNTAX_CAST,
    SYNTAX_ALLOC,
    SYNTAX_PHI,
    SYNTAX_CALL,
    SYNTAX_STORE,
    SYNTAX_BLIT,
    SYNTAX_VASTART,
    SYNTAX_DBGLOC,
    SYNTAX_JMP,
    SYNTAX_JNZ,
    SYNTAX_RET,
    SYNTAX_HLT
};

struct mnemonic {
    _Alignas(8) char text[8];
    uint8_t op, sub, from; /* as in the instruction */
    uint8_t syntax;
    uint8_t results;  /* bit t is set if its result may have type t; TYPE_VOID stands for none */
    uint8_t reads[2]; /* the operands' types; TYPE_VOID stands for the result's */
};

/* Row 0 is empty, and so is the last. */
extern const struct mnemonic ph_mnemonics[];

enum { MNEMONIC_INDEX_BITS = 9 };

struct mnemonic_index {
    uint8_t rows[1 << MNEMONIC_INDEX_BITS];
};

void ph_index_mnemonics(struct mnemonic_index *index);

/* The slot that holds the row of `word`, as short_word() gives it, or else 0. */
static inline uint32_t mnemonic_slot(const struct mnemonic_index *index, uint64_t word)
{
    uint32_t slot = (uint32_t)(scramble(word) >> (64 - MNEMONIC_INDEX_BITS));
    while (load_word(ph_mnemonics[index->rows[slot]].text) != word && index->rows[slot])
        slot = (slot + 1) % COUNT_OF(index->rows);
    return slot;
}

/* TYPE_VOID if it is not w, l, s or d. */
static inline enum type type_of_letter(char c)
{
    return c == 'l'   ? TYPE_L
           : c == 'w' ? TYPE_W
           : c == 'd' ? TYPE_D
           : c == 's' ? TYPE_S
                      : TYPE_VOID;
}

/* The type that a cast to `type` reads. */
static inline enum type cast_partner(unsigned type)
{
    return is_float(type) ? type - TYPE_S + TYPE_W : type - TYPE_W + TYPE_S;
}

#endif
