/* The IL's instructions by name. */
#include "arithmetic.h"
#include "atomics.h"
#include "machine.h"

/* clang-format off */
#define INTEGER_COMPARISONS(suffix, type)                                                          \
    {"ceq" suffix, COMPARE, type, false, EQUAL},                                                   \
    {"cne" suffix, COMPARE, type, false, LESS | GREATER},                                      \
    ORDERINGS("cs", suffix, type, true), ORDERINGS("cu", suffix, type, false)

#define FLOAT_COMPARISONS(suffix, type)                                                            \
    {"ceq" suffix, COMPARE, type, true, EQUAL},                                                    \
    {"cne" suffix, COMPARE, type, true, LESS | GREATER | UNORDERED},                           \
    {"co" suffix, COMPARE, type, true, LESS | EQUAL | GREATER},                                \
    {"cuo" suffix, COMPARE, type, true, UNORDERED}, ORDERINGS("c", suffix, type, true)

#define ORDERINGS(prefix, suffix, type, is_signed)                                                 \
    {prefix "lt" suffix, COMPARE, type, is_signed, LESS},                                          \
    {prefix "le" suffix, COMPARE, type, is_signed, LESS | EQUAL},                              \
    {prefix "gt" suffix, COMPARE, type, is_signed, GREATER},                                   \
    {prefix "ge" suffix, COMPARE, type, is_signed, GREATER | EQUAL}

#define PLAIN(text, opcode) {text, opcode, 0, false, 0}
#define SIGNED(text, opcode, type) {text, opcode, type, true, 0}
#define UNSIGNED(text, opcode, type) {text, opcode, type, false, 0}
#define ALLOCATION(text, align) {text, ALLOC, 0, false, align}

static const Mnemonic mnemonics[] = {
    PLAIN("add", ADD), PLAIN("sub", SUB), PLAIN("mul", MUL), PLAIN("div", DIV), PLAIN("neg", NEG),
    PLAIN("udiv", UDIV), PLAIN("rem", REM), PLAIN("urem", UREM),
    PLAIN("and", AND), PLAIN("or", OR), PLAIN("xor", XOR),
    PLAIN("sar", SAR), PLAIN("shr", SHR), PLAIN("shl", SHL),
    PLAIN("cast", CAST), PLAIN("copy", COPY), PLAIN("phi", PHI), PLAIN("call", CALL),
    PLAIN("jmp", JMP), PLAIN("jnz", JNZ), PLAIN("ret", RET), PLAIN("hlt", HLT),
    UNSIGNED("switchw", SWITCH, 'w'), UNSIGNED("switchl", SWITCH, 'l'),
    PLAIN("ijmp", IJMP), PLAIN("tail", TAIL),
    PLAIN("blit", BLIT), PLAIN("vastart", VASTART), PLAIN("vaarg", VAARG), PLAIN("dbgloc", DBGLOC),
    PLAIN("guard", GUARD), PLAIN("personality", PERSONALITY), PLAIN("unwind", UNWIND),
    PLAIN("exception", EXCEPTION), PLAIN("selector", SELECTOR),
    PLAIN("load", LOAD), PLAIN("loadl", LOAD), PLAIN("loads", LOAD), PLAIN("loadd", LOAD),
    SIGNED("loadw", LOAD, 'w'), SIGNED("loadsw", LOAD, 'w'), UNSIGNED("loaduw", LOAD, 'w'),
    SIGNED("loadsh", LOAD, 'h'), UNSIGNED("loaduh", LOAD, 'h'),
    SIGNED("loadsb", LOAD, 'b'), UNSIGNED("loadub", LOAD, 'b'),
    UNSIGNED("storeb", STORE, 'b'), UNSIGNED("storeh", STORE, 'h'), UNSIGNED("storew", STORE, 'w'),
    UNSIGNED("storel", STORE, 'l'), UNSIGNED("stores", STORE, 's'), UNSIGNED("stored", STORE, 'd'),
    SIGNED("extsw", EXTEND, 'w'), UNSIGNED("extuw", EXTEND, 'w'),
    SIGNED("extsh", EXTEND, 'h'), UNSIGNED("extuh", EXTEND, 'h'),
    SIGNED("extsb", EXTEND, 'b'), UNSIGNED("extub", EXTEND, 'b'),
    SIGNED("exts", RESIZE_FLOAT, 's'), SIGNED("truncd", RESIZE_FLOAT, 'd'),
    SIGNED("stosi", TO_INTEGER, 's'), UNSIGNED("stoui", TO_INTEGER, 's'),
    SIGNED("dtosi", TO_INTEGER, 'd'), UNSIGNED("dtoui", TO_INTEGER, 'd'),
    SIGNED("swtof", TO_FLOAT, 'w'), UNSIGNED("uwtof", TO_FLOAT, 'w'),
    SIGNED("sltof", TO_FLOAT, 'l'), UNSIGNED("ultof", TO_FLOAT, 'l'),
    ALLOCATION("alloc1", 4), ALLOCATION("alloc2", 4), ALLOCATION("alloc4", 4),
    ALLOCATION("alloc8", 8), ALLOCATION("alloc16", 16),
    INTEGER_COMPARISONS("w", 'w'), INTEGER_COMPARISONS("l", 'l'),
    FLOAT_COMPARISONS("s", 's'), FLOAT_COMPARISONS("d", 'd'),
    ARITHMETIC_MNEMONICS, ATOMIC_MNEMONICS,
};
/* clang-format on */

Mnemonic mnemonic_of(Machine *m, Name *name)
{
    for (size_t i = 0; i < LENGTH(mnemonics) && !name->scope; i++) {
        name->index = i;
        name->scope = is_spelled(name, mnemonics[i].text);
    }
    if (!name->scope)
        refuse(m, "%.*s is not an instruction", (int)name->length, name->text);
    return mnemonics[name->index];
}
