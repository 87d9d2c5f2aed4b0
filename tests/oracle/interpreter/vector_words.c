/* The vector instructions by name. */
#include <stdio.h>

#include "vectors.h"

/* clang-format off */
#define SIGNED(text, which) {text, LANES, 0, true, which}
#define UNSIGNED(text, which) {text, LANES, 0, false, which}
#define BOTH(text, which) SIGNED(text, which), UNSIGNED("u" text, which)

static const Mnemonic vector_results[] = {
    SIGNED("add", V_ADD), SIGNED("sub", V_SUB), SIGNED("mul", V_MUL), SIGNED("div", V_DIV),
    SIGNED("neg", V_NEG), SIGNED("abs", V_ABS), BOTH("min", V_MIN), BOTH("max", V_MAX),
    UNSIGNED("shl", V_SHL), UNSIGNED("shr", V_SHR), SIGNED("sar", V_SHR),
    UNSIGNED("popcnt", V_POPCNT), BOTH("absdiff", V_ABSDIFF), BOTH("addsat", V_ADDSAT),
    BOTH("subsat", V_SUBSAT), UNSIGNED("uavg", V_AVG), BOTH("mulh", V_MULH),
    SIGNED("mulq15", V_MULQ15), SIGNED("sqrt", V_SQRT), SIGNED("floor", V_FLOOR),
    SIGNED("ceil", V_CEIL), SIGNED("trunc", V_TRUNC), SIGNED("nearest", V_NEAREST),
    SIGNED("pmin", V_PMIN), SIGNED("pmax", V_PMAX), UNSIGNED("and", V_AND), UNSIGNED("or", V_OR),
    UNSIGNED("xor", V_XOR), UNSIGNED("not", V_NOT), UNSIGNED("andnot", V_ANDNOT),
    UNSIGNED("blend", V_BLEND), BOTH("itof", V_ITOF), SIGNED("ftoi", V_FTOI),
    UNSIGNED("ftoui", V_FTOI), UNSIGNED("vector", V_VECTOR), UNSIGNED("splat", V_SPLAT),
    UNSIGNED("insert", V_INSERT), UNSIGNED("shuffle", V_SHUFFLE), UNSIGNED("swizzle", V_SWIZZLE),
    UNSIGNED("join", V_JOIN), UNSIGNED("low", V_LOW), UNSIGNED("high", V_HIGH),
    BOTH("widenlow", V_WIDENLOW), BOTH("widenhigh", V_WIDENHIGH), BOTH("mullow", V_MULLOW),
    BOTH("mulhigh", V_MULHIGH), BOTH("addpairs", V_ADDPAIRS), SIGNED("dot", V_DOT),
    SIGNED("narrow", V_NARROW), BOTH("narrowsat", V_NARROWSAT),
};

/* The type of the operands follows these. */
static const Mnemonic stems[] = {
    {"store", STORE, 0, false, 0}, UNSIGNED("extract", V_EXTRACT), SIGNED("sextract", V_EXTRACT),
    UNSIGNED("reduceadd", V_ADD), SIGNED("reducemin", V_MIN), SIGNED("reducemax", V_MAX),
    UNSIGNED("reduceumin", V_MIN), UNSIGNED("reduceumax", V_MAX), UNSIGNED("reduceand", V_AND),
    UNSIGNED("reduceor", V_OR), UNSIGNED("reducexor", V_XOR), UNSIGNED("bitmask", V_BITMASK),
    UNSIGNED("any", V_ANY), UNSIGNED("all", V_ALL),
};
/* clang-format on */

char vector_type_named(const char *text, size_t length)
{
    if (length < 2 || text[1] < '1' || text[1] > '9')
        return 0;
    for (int type = 1; type <= VECTOR_TYPES; type++)
        if (is_spelled(&(Name){.text = text, .length = length}, vector_name((char)type)))
            return (char)type;
    return 0;
}

static const Mnemonic *find(const Mnemonic *table, size_t count, const char *text, size_t length)
{
    for (size_t i = 0; i < count; i++)
        if (*table[i].text == *text &&
            is_spelled(&(Name){.text = text, .length = length}, table[i].text))
            return &table[i];
    return NULL;
}

/* A word that is no other stem is a comparison, as the scalars have it. */
static Mnemonic with_operand_type(Machine *m, const Name *name, size_t stem, char type)
{
    const Mnemonic *found = find(stems, LENGTH(stems), name->text, stem);
    Mnemonic what;
    if (found) {
        what = *found;
    } else {
        char word[16];
        snprintf(word, sizeof word, "%.*s%c", (int)stem, name->text,
                 is_float(lane_of(type)) ? 'd' : 'l');
        what = mnemonic_of(m, &(Name){.text = word, .length = strlen(word)});
        if (what.opcode != COMPARE)
            refuse(m, "%.*s is not an instruction", (int)name->length, name->text);
        what.opcode = LANE_COMPARE;
    }
    what.operand_type = type;
    return what;
}

Mnemonic mnemonic_for(Machine *m, Name *name, char result)
{
    for (size_t suffix = 2; suffix <= 3 && suffix < name->length && !name->scope; suffix++) {
        char type = vector_type_named(name->text + name->length - suffix, suffix);
        if (type)
            return with_operand_type(m, name, name->length - suffix, type);
    }
    const Mnemonic *found = NULL;
    if (is_vector_type(result))
        found = find(vector_results, LENGTH(vector_results), name->text, name->length);
    return found ? *found : mnemonic_of(m, name);
}
