/* A function's table of landing pads (its LSDA), which its personality routine reads. */
#ifndef PHIAL_OBJ_EXCEPTIONS_H
#define PHIAL_OBJ_EXCEPTIONS_H

#include "obj/draft.h"

/* How these tables and call frames encode a pointer, as the Linux Standard Base names it. */
enum {
    DW_EH_PE_absptr = 0x00,
    DW_EH_PE_udata4 = 0x03,
    DW_EH_PE_sdata4 = 0x0b,
    DW_EH_PE_pcrel = 0x10,
    DW_EH_PE_indirect = 0x80,
    DW_EH_PE_omit = 0xff,

    /* A 32-bit distance to a thing, and to a cell that holds its address. */
    DISTANCE_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
    CELL_ENCODING = DW_EH_PE_indirect | DISTANCE_ENCODING
};

/* A call. It catches the types from `first_type` up to one that `is_last`, or none if that is NONE.
 * Any other exception lands too, to be cleaned up after. */
struct landing_site {
    code_point start, end, pad;
    uint32_t first_type;
};

struct caught_type {
    symbol_index symbol; /* NONE for any */
    bool is_last;
};

struct exception_table {
    symbol_index personality;
    VEC(struct landing_site) sites; /* in order; there is one at least */
    VEC(struct caught_type) types;
    code_point start, end; /* of the function */

    /* Once it has been filed: the table, and a cell that holds the personality's address. */
    struct draft_place place, personality_cell;
    /* In their place, if the writer is to put the table after the function's unwind data. */
    const struct draft *unfiled;
};

/* Gives the piece a copy of a table whose points are still labels, all of which have been bound. */
void ph_piece_exceptions(struct piece *piece, const struct exception_table *table);

/* For a piece that has one, just before it is added. */
void ph_file_exception_table(struct object *object, const struct piece *piece);

#endif
