/* The conditions of comparisons. As with types, no code relies on the order of the rows, and a new
 * one goes last. */
#ifndef PHIAL_IR_CONDITION_H
#define PHIAL_IR_CONDITION_H

#include "base/base.h"

enum condition {
    COND_EQ,
    COND_NE,
    COND_SLT,
    COND_SGE,
    COND_SLE,
    COND_SGT,
    COND_ULT,
    COND_UGE,
    COND_ULE,
    COND_UGT,
    COND_FLT,
    COND_NOT_FLT,
    COND_FLE,
    COND_NOT_FLE,
    COND_FGT,
    COND_NOT_FGT,
    COND_FGE,
    COND_NOT_FGE,
    COND_ORDERED,
    COND_UNORDERED,
    NUM_CONDITIONS
};

/* How the operands are ranked. */
enum ordering { ORDER_NONE, ORDER_SIGNED, ORDER_UNSIGNED, ORDER_FLOAT };

/* Flags: how the first operand can stand to the second. Only a NaN is unordered. */
enum outcomes { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8 };

struct condition_info {
    uint8_t ordering;
    uint8_t holds; /* for these outcomes */
    uint8_t opposite;
    uint8_t swapped;     /* what holds with the operands exchanged */
    uint8_t as_unsigned; /* the same for integers that are not negative */
    bool is_negative;    /* it is taken as the negation of its opposite */
};

/* clang-format off */
#define CONDITION(name, ordering, less, equal, greater, unordered, opposite, swapped, same, is_negative) \
    [COND_##name] = {ORDER_##ordering,                                                                   \
                     (less) * IF_LESS | (equal) * IF_EQUAL | (greater) * IF_GREATER |                    \
                         (unordered) * IF_UNORDERED,                                                     \
                     COND_##opposite, COND_##swapped, COND_##same, is_negative}

static const struct condition_info condition_table[NUM_CONDITIONS] = {
    /*        name       ordering  <  =  >  NaN opposite   swapped    unsigned   negative */
    CONDITION(EQ,        NONE,     0, 1, 0, 0,  NE,        EQ,        EQ,        false),
    CONDITION(NE,        NONE,     1, 0, 1, 1,  EQ,        NE,        NE,        true),
    CONDITION(SLT,       SIGNED,   1, 0, 0, 0,  SGE,       SGT,       ULT,       false),
    CONDITION(SGE,       SIGNED,   0, 1, 1, 0,  SLT,       SLE,       UGE,       true),
    CONDITION(SLE,       SIGNED,   1, 1, 0, 0,  SGT,       SGE,       ULE,       false),
    CONDITION(SGT,       SIGNED,   0, 0, 1, 0,  SLE,       SLT,       UGT,       true),
    CONDITION(ULT,       UNSIGNED, 1, 0, 0, 0,  UGE,       UGT,       ULT,       false),
    CONDITION(UGE,       UNSIGNED, 0, 1, 1, 0,  ULT,       ULE,       UGE,       true),
    CONDITION(ULE,       UNSIGNED, 1, 1, 0, 0,  UGT,       UGE,       ULE,       false),
    CONDITION(UGT,       UNSIGNED, 0, 0, 1, 0,  ULE,       ULT,       UGT,       true),
    CONDITION(FLT,       FLOAT,    1, 0, 0, 0,  NOT_FLT,   FGT,       FLT,       false),
    CONDITION(NOT_FLT,   FLOAT,    0, 1, 1, 1,  FLT,       NOT_FGT,   NOT_FLT,   true),
    CONDITION(FLE,       FLOAT,    1, 1, 0, 0,  NOT_FLE,   FGE,       FLE,       false),
    CONDITION(NOT_FLE,   FLOAT,    0, 0, 1, 1,  FLE,       NOT_FGE,   NOT_FLE,   true),
    CONDITION(FGT,       FLOAT,    0, 0, 1, 0,  NOT_FGT,   FLT,       FGT,       false),
    CONDITION(NOT_FGT,   FLOAT,    1, 1, 0, 1,  FGT,       NOT_FLT,   NOT_FGT,   true),
    CONDITION(FGE,       FLOAT,    0, 1, 1, 0,  NOT_FGE,   FLE,       FGE,       false),
    CONDITION(NOT_FGE,   FLOAT,    1, 0, 0, 1,  FGE,       NOT_FLE,   NOT_FGE,   true),
    CONDITION(ORDERED,   FLOAT,    1, 1, 1, 0,  UNORDERED, ORDERED,   ORDERED,   false),
    CONDITION(UNORDERED, FLOAT,    0, 0, 0, 1,  ORDERED,   UNORDERED, UNORDERED, true),
};

#undef CONDITION
/* clang-format on */

static inline enum ordering ordering_of(unsigned condition)
{
    return condition_table[condition].ordering;
}

static inline bool is_equality(unsigned condition)
{
    return ordering_of(condition) == ORDER_NONE;
}

static inline bool holds_if(unsigned condition, enum outcomes outcome)
{
    return condition_table[condition].holds & outcome;
}

static inline enum condition negate_condition(unsigned condition)
{
    return condition_table[condition].opposite;
}

static inline enum condition negate_if(bool negates, unsigned condition)
{
    return negates ? negate_condition(condition) : condition;
}

static inline enum condition swap_condition(unsigned condition)
{
    return condition_table[condition].swapped;
}

static inline enum condition unsigned_condition(unsigned condition)
{
    return condition_table[condition].as_unsigned;
}

/* Of each two opposites, one is positive: ==, < or <= of integers, and what a NaN makes false. */
static inline bool is_negative_condition(unsigned condition)
{
    return condition_table[condition].is_negative;
}

static inline enum condition positive_condition(unsigned condition)
{
    return negate_if(is_negative_condition(condition), condition);
}

#endif
