/* Atomic updates, as they are with one thread. Each is an UPDATE, whose `detail` says which. */
#ifndef ORACLE_ATOMICS_H
#define ORACLE_ATOMICS_H

#include "machine.h"

/* The others are the opcodes ADD, SUB, AND, OR and XOR. */
enum { EXCHANGE = COPY, SWAP_IF_EQUAL = COMPARE };

/* clang-format off */
#define UPDATES(text, which)                                                                       \
    {text "b", UPDATE, 'b', false, which}, {text "h", UPDATE, 'h', false, which},                  \
    {text "w", UPDATE, 'w', false, which}, {text "l", UPDATE, 'l', false, which}

#define ATOMIC_MNEMONICS                                                                           \
    UPDATES("xchg", EXCHANGE), UPDATES("cas", SWAP_IF_EQUAL), UPDATES("fetchadd", ADD),            \
    UPDATES("fetchsub", SUB), UPDATES("fetchand", AND), UPDATES("fetchor", OR),                    \
    UPDATES("fetchxor", XOR), {"fence", FENCE, 0, false, 0}
/* clang-format on */

/* Whether a word is a modifier of an access. If it is an order, the instruction becomes atomic. */
bool take_access_modifier(Instruction *instruction, const Name *word);

/* Refuses an atomic access of `type` that some target may find misaligned. */
void check_alignment(Machine *m, const Instruction *instruction, Value address, char type);

/* Returns the old value. The operands are as they are written. */
Value execute_update(Machine *m, const Instruction *instruction, const Value operands[3]);

#endif
