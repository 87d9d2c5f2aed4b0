/* Homes: slots that hold a variable at the start of every block. */
#ifndef PHIAL_REGALLOC_CHECK_HOMES_H
#define PHIAL_REGALLOC_CHECK_HOMES_H

#include "regalloc/check/check.h"

struct check_home {
    uint32_t place, value;
};

/* A zeroed one is empty. */
struct check_homes {
    VEC(struct check_home) list;
    struct map known;    /* by place and value: an index in `list`, or NOT_A_HOME */
    VEC(uint64_t) reads; /* an index in `list`, above a block at whose start that is demanded */
    VEC(struct check_exit) unproved;
};

/* Takes a demand at the start of `block` as met, if `home` looks like one. Returns whether it did.
 * The first time, that leaves in `unproved` the ends of blocks (with no edge) and the edges at
 * which the caller must prove the same demand. */
bool ph_check_assume_home(const struct checker *checker, struct check_homes *homes,
                          struct check_home home, block_id block);

/* Adds the blocks that each home lives through, on its way to the demands that it met. */
void ph_check_home_ranges(const struct checker *checker, struct check_homes *homes,
                          range_vec *ranges);

#endif
