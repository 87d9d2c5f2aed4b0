#include "il/mnemonics.h"

#include "ir/arithmetic.h"

/* What a result may be. */
enum {
    NOTHING = 1 << TYPE_VOID,
    LONG = 1 << TYPE_L,
    SINGLE = 1 << TYPE_S,
    DOUBLE = 1 << TYPE_D,
    INTEGER = 1 << TYPE_W | LONG,
    FLOAT = SINGLE | DOUBLE,
    ANY = INTEGER | FLOAT
};

/* clang-format off */
#define ROW(text, op, sub, from, syntax, results, first, second) \
    {text, OP_##op, sub, from, SYNTAX_##syntax, results, {first, second}}
#define PLAIN(text, op, syntax, results) ROW(text, op, 0, 0, syntax, results, 0, 0)
#define SHIFT(text, op) ROW(text, op, 0, 0, BINARY, INTEGER, 0, TYPE_W)
#define LOAD(text, access) ROW(text, LOAD, ACCESS_##access, 0, UNARY, INTEGER, TYPE_L, 0)
#define WORD_LOAD(text) ROW(text, LOAD, ACCESS_SW, 0, LOAD_WORD, INTEGER, TYPE_L, 0)
#define WHOLE_LOAD(text) ROW(text, LOAD, 0, 0, LOAD, ANY, TYPE_L, 0)
#define STORE(text, access, type) ROW(text, STORE, ACCESS_##access, 0, STORE, NOTHING, TYPE_##type, 0)
#define EXTEND(text, access, results) ROW(text, EXT, ACCESS_##access, 0, UNARY, results, TYPE_W, 0)
#define CONVERT(text, op, from, results) ROW(text, op, 0, TYPE_##from, UNARY, results, TYPE_##from, 0)
#define ALLOC(text, order) ROW(text, ALLOC, order, 0, ALLOC, LONG, 0, 0)
#define COMPARE(text, condition, type) \
    ROW(text, CMP, COND_##condition, type, BINARY, INTEGER, type, type)
#define INTEGER_COMPARE(text, condition) \
    COMPARE("c" text "w", condition, TYPE_W), COMPARE("c" text "l", condition, TYPE_L)
#define FLOAT_COMPARE(text, condition) \
    COMPARE("c" text "s", condition, TYPE_S), COMPARE("c" text "d", condition, TYPE_D)
#define EXTRA(text, op, results) PLAIN(text, op, ARITHMETIC, results)
#define OVERFLOW_TEST(text, test) \
    ROW(text "w", OVERFLOW, OVERFLOW_##test, TYPE_W, ARITHMETIC, INTEGER, 0, 0), \
    ROW(text "l", OVERFLOW, OVERFLOW_##test, TYPE_L, ARITHMETIC, INTEGER, 0, 0)

/* Of two names for one instruction, the first is printed. */
const struct mnemonic ph_mnemonics[] = {
    PLAIN("", NOP, HLT, 0),

    WHOLE_LOAD("load"), WHOLE_LOAD("loadl"), WHOLE_LOAD("loads"), WHOLE_LOAD("loadd"),
    LOAD("loadsb", SB), LOAD("loadub", UB), LOAD("loadsh", SH), LOAD("loaduh", UH),
    LOAD("loaduw", UW), WORD_LOAD("loadsw"), WORD_LOAD("loadw"),
    STORE("storeb", UB, W), STORE("storeh", UH, W), STORE("storew", UW, W),
    STORE("storel", L, L),  STORE("stores", S, S),  STORE("stored", D, D),
    ALLOC("alloc4", 2), ALLOC("alloc8", 3), ALLOC("alloc16", 4),
    ALLOC("alloc1", 2), ALLOC("alloc2", 2),

    PLAIN("jmp", JMP, JMP, NOTHING),    PLAIN("jnz", JNZ, JNZ, NOTHING),
    PLAIN("ret", RET, RET, NOTHING),    PLAIN("hlt", HLT, HLT, NOTHING),
    PLAIN("phi", PHI, PHI, ANY),        PLAIN("call", CALL, CALL, ANY | NOTHING),
    PLAIN("copy", COPY, UNARY, ANY),    PLAIN("cast", CAST, CAST, ANY),
    PLAIN("blit", BLIT, BLIT, NOTHING), PLAIN("dbgloc", DBGLOC, DBGLOC, NOTHING),
    PLAIN("vastart", VASTART, VASTART, NOTHING),
    ROW("vaarg", VAARG, 0, 0, UNARY, ANY, TYPE_L, 0),

    PLAIN("add", ADD, BINARY, ANY),       PLAIN("sub", SUB, BINARY, ANY),
    PLAIN("mul", MUL, BINARY, ANY),       PLAIN("div", DIV, BINARY, ANY),
    PLAIN("neg", NEG, UNARY, ANY),        PLAIN("rem", REM, BINARY, INTEGER),
    PLAIN("udiv", UDIV, BINARY, INTEGER), PLAIN("urem", UREM, BINARY, INTEGER),
    PLAIN("and", AND, BINARY, INTEGER),   PLAIN("or", OR, BINARY, INTEGER),
    PLAIN("xor", XOR, BINARY, INTEGER),
    SHIFT("shl", SHL), SHIFT("shr", SHR), SHIFT("sar", SAR),

    EXTEND("extsb", SB, INTEGER), EXTEND("extub", UB, INTEGER),
    EXTEND("extsh", SH, INTEGER), EXTEND("extuh", UH, INTEGER),
    EXTEND("extsw", SW, LONG),    EXTEND("extuw", UW, LONG),

    INTEGER_COMPARE("eq", EQ),   INTEGER_COMPARE("ne", NE),
    INTEGER_COMPARE("slt", SLT), INTEGER_COMPARE("sle", SLE),
    INTEGER_COMPARE("sgt", SGT), INTEGER_COMPARE("sge", SGE),
    INTEGER_COMPARE("ult", ULT), INTEGER_COMPARE("ule", ULE),
    INTEGER_COMPARE("ugt", UGT), INTEGER_COMPARE("uge", UGE),
    FLOAT_COMPARE("eq", EQ),     FLOAT_COMPARE("ne", NE),
    FLOAT_COMPARE("lt", FLT),    FLOAT_COMPARE("le", FLE),
    FLOAT_COMPARE("gt", FGT),    FLOAT_COMPARE("ge", FGE),
    FLOAT_COMPARE("o", ORDERED), FLOAT_COMPARE("uo", UNORDERED),

    CONVERT("exts", FCONV, S, DOUBLE),   CONVERT("truncd", FCONV, D, SINGLE),
    CONVERT("stosi", FTOSI, S, INTEGER), CONVERT("stoui", FTOUI, S, INTEGER),
    CONVERT("dtosi", FTOSI, D, INTEGER), CONVERT("dtoui", FTOUI, D, INTEGER),
    CONVERT("swtof", SITOF, W, FLOAT),   CONVERT("uwtof", UITOF, W, FLOAT),
    CONVERT("sltof", SITOF, L, FLOAT),   CONVERT("ultof", UITOF, L, FLOAT),

    /* QBE has none of these. */
    OVERFLOW_TEST("saddo", SADD), OVERFLOW_TEST("ssubo", SSUB), OVERFLOW_TEST("smulo", SMUL),
    OVERFLOW_TEST("uaddo", UADD), OVERFLOW_TEST("usubo", USUB), OVERFLOW_TEST("umulo", UMUL),
    EXTRA("mulh", MULH, INTEGER), EXTRA("umulh", UMULH, INTEGER), EXTRA("select", SELECT, ANY),
    EXTRA("clz", CLZ, INTEGER),   EXTRA("ctz", CTZ, INTEGER),     EXTRA("popcnt", POPCNT, INTEGER),
    EXTRA("rotl", ROTL, INTEGER), EXTRA("rotr", ROTR, INTEGER),   EXTRA("bswap", BSWAP, INTEGER),
    EXTRA("min", MIN, ANY),       EXTRA("max", MAX, ANY),         EXTRA("abs", ABS, ANY),
    EXTRA("umin", UMIN, INTEGER), EXTRA("umax", UMAX, INTEGER),   EXTRA("sqrt", SQRT, FLOAT),
    EXTRA("floor", FLOOR, FLOAT), EXTRA("ceil", CEIL, FLOAT),     EXTRA("trunc", TRUNC, FLOAT),
    EXTRA("nearest", NEAREST, FLOAT),

    PLAIN("", NOP, HLT, 0),
};
/* clang-format on */

void ph_index_mnemonics(struct mnemonic_index *index)
{
    *index = (struct mnemonic_index){0};
    for (uint8_t row = 1; ph_mnemonics[row].text[0]; row++)
        index->rows[mnemonic_slot(load_word(ph_mnemonics[row].text))] = row;
}

const struct mnemonic *ph_find_mnemonic(struct string name)
{
    for (const struct mnemonic *row = &ph_mnemonics[1]; row->text[0]; row++)
        if (string_equal(name, string_of(row->text)))
            return row;
    return &ph_mnemonics[0];
}
