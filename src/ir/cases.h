/* The table of an OP_CASES, which is a switch as a front end states it.
 *
 * The default comes first, and its value means nothing. The cases follow, with their values rising
 * as unsigned numbers of the subject's type. The terminator has one edge to each of its targets. */
#ifndef PHIAL_IR_CASES_H
#define PHIAL_IR_CASES_H

#include "ir/func.h"

struct switch_case {
    uint32_t succ;
    uint32_t weight; /* if the terminator's `sub` has SWITCH_WEIGHED */
    uint64_t value;
};

enum { WORDS_PER_CASE = sizeof(struct switch_case) / sizeof(uint32_t) };

/* With the default. */
static inline uint32_t count_cases(const struct inst *cases)
{
    return cases->args[2] / WORDS_PER_CASE;
}

static inline struct switch_case case_at(const struct func *f, const struct inst *cases, uint32_t i)
{
    struct switch_case entry;
    memcpy(&entry, &f->pool.at[cases->args[1] + i * WORDS_PER_CASE], sizeof entry);
    return entry;
}

#endif
