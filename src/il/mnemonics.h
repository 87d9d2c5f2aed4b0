/* The IL's instruction names, and what each means. The parser and the printer both read them. */
#ifndef PHIAL_IL_MNEMONICS_H
#define PHIAL_IL_MNEMONICS_H

#include "il/lexer.h"
#include "ir/func.h"

/* How the rest of the line is written. */
enum syntax {
    SYNTAX_UNARY,
    SYNTAX_BINARY,
    SYNTAX_LOAD, /* of the result's type */
    SYNTAX_LOAD_WORD,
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
    SYNTAX_HLT,
    SYNTAX_ARITHMETIC, /* see arithmetic.h */
    SYNTAX_VECTOR,     /* see vectors.h */
    SYNTAX_EXTENSION   /* see extensions.h */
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

/* The index only makes finding a row fast, and with this multiplier no two rows share a slot. */
#define MNEMONIC_MULTIPLIER 0xd6673aeebd39dcc5u
enum { MNEMONIC_INDEX_BITS = 10 };

struct mnemonic_index {
    uint8_t rows[1 << MNEMONIC_INDEX_BITS];
};

void ph_index_mnemonics(struct mnemonic_index *index);

static inline uint32_t mnemonic_slot(uint64_t word)
{
    return (uint32_t)(word * MNEMONIC_MULTIPLIER >> (64 - MNEMONIC_INDEX_BITS));
}

/* The row of `name`, or row 0. */
const struct mnemonic *ph_find_mnemonic(struct string name);

/* The text leaves out the last operand of a test for overflow. */
static inline uint32_t count_written_operands(const struct inst *inst)
{
    return count_operands(inst) - (inst->op == OP_OVERFLOW);
}

/* TYPE_VOID if it is not w, l, s or d. */
static inline enum type type_of_letter(char c)
{
    static const uint8_t types[256] = {
        ['w'] = TYPE_W, ['l'] = TYPE_L, ['s'] = TYPE_S, ['d'] = TYPE_D};
    return types[(unsigned char)c];
}

#endif
