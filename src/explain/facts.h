/* What can be said of an allocation, for comments in assembly and for the page. */
#ifndef PHIAL_EXPLAIN_FACTS_H
#define PHIAL_EXPLAIN_FACTS_H

#include <phial/regalloc.h>

#include "base/buffer.h"

enum { NUM_REASONS = PHIAL_RA_FOR_BORROW + 1 };

struct held_value {
    uint32_t value;
    phial_ra_loc reg;
};

/* The registers whose contents will be read, by class and then by number. */
struct register_map {
    const struct held_value *at;
    uint32_t count;
};

struct facts {
    const phial_ra_range *ranges; /* as phial_ra_ranges() gives them */
    uint32_t num_ranges;
    /* By block: before its first edit or instruction, and after its terminator. Both are empty in
     * an unreachable block. */
    const struct register_map *entry, *exit;
};

/* The facts live in `arena`, whose fault takes any failure. It is not one of `ra`'s. */
struct facts ph_find_facts(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                           struct arena *arena);

/* Why an edit is there, as a few words with no capital: "a call or clobber takes its register". */
const char *ph_reason_phrase(phial_ra_reason reason);

/* Writes "rax", "slot 16", ... */
void ph_put_location(struct buffer *out, const phial_ra_machine *machine, phial_ra_loc loc);

#endif
