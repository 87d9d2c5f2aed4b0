/* Where the allocator's values are, between any two finished instructions. */
#ifndef PHIAL_MACH_EMIT_PLACES_H
#define PHIAL_MACH_EMIT_PLACES_H

#include "mach/layout/notes.h"

enum { NUM_REG_LOCS = NUM_CLASSES * PHIAL_RA_MAX_REGS, MAX_LISTED_WRITES = 4 };

/* The places that some code writes. */
struct writes {
    uint64_t regs[NUM_CLASSES];
    phial_ra_loc memory[MAX_LISTED_WRITES];
    uint32_t num_memory;  /* if it is more than are listed, any */
    bool any_dead_values; /* wherever they are */
};

/* A walk through the notes. */
struct places {
    const struct mach *m;
    /* The ranges of value v in registers are those from first_range[2 * v], and then come those in
     * memory. */
    const phial_ra_range *ranges;
    const uint32_t *first_range;

    /* What comes next: these edits, and then the allocator's instruction. That is NONE on an edge,
     * where the ranges say nothing. */
    const phial_ra_edit *edits, *end_of_edits;
    uint32_t inst;
    bool has_left_block; /* `inst` has been passed, and changed nothing */
    bool is_framed;

    /* Values stay in their registers after their ranges end. Each half confirms the other. */
    value_id holders[NUM_REG_LOCS];
    uint8_t *last_reg; /* by value */
};

void ph_begin_places(struct places *places, const struct mach *m);

/* A place that has the value now, and is not among `writes`; or 0. */
phial_ra_loc ph_find_place(const struct places *places, value_id value,
                           const struct writes *writes);

void ph_add_writes(const struct mach *m, const struct note *note, struct writes *writes);

/* Each goes past what it is given. */
void ph_pass_note(struct places *places, const struct note *note);
void ph_pass_label(struct places *places);

#endif
