/* What select.c records of a function, and emit.c prints. */
#ifndef FUNCTION_H
#define FUNCTION_H

#include "backend.h"

#include <phial/machines.h>

enum { WORD_CLASS = PHIAL_RA_INT_CLASS, PAIR_CLASS = 4 }; /* of the ready machine "arm32" */
enum { LIMIT = 1024 };                                    /* on values, and on instructions */

/* What the allocator is not told of an instruction. In `text`, and for a digit N:
 *
 *     %rN  operand N's register      %lN, %hN  the low and the high half of its pair
 *     %eN  the block's edge N        %#  `offset`      %s  `callee`      %x  the epilogue */
struct instruction {
    const char *text;
    const char *callee;
    unsigned offset;
};

struct backend {
    const phial_ra_ready *arm;
    phial_ra_options options;
    phial_ra *ra;
    phial_ra_builder *builder;

    const char *name;
    struct instruction insts[LIMIT];
    enum type types[LIMIT];  /* by value */
    uint64_t numbers[LIMIT]; /* by value: what a constant is, and 0 for a reference, as null */
};

void emit_function(const struct backend *b, const phial_ra_func *func,
                   const phial_ra_result *result);

#endif
