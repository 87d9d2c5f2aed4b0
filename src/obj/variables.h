/* Where the variables of a piece are, in terms that belong to no format. */
#ifndef PHIAL_OBJ_VARIABLES_H
#define PHIAL_OBJ_VARIABLES_H

#include "ir/debug/types.h"
#include "obj/piece.h"

/* Offsets in the frame count from the frame address. */
enum part_kind {
    PART_IN_REGISTER,  /* `index`, as DWARF numbers it */
    PART_IN_FRAME,     /* at `value` */
    PART_NUMBER,       /* it is `value` */
    PART_SYMBOL,       /* it is the address of the symbol `index`, plus `value` */
    PART_FRAME_ADDRESS /* it is the address of the frame at `value` */
};

/* `size` bytes of a variable, from `offset`. */
struct variable_part {
    int64_t value;
    int64_t addend; /* to what is in a register or in the frame */
    uint32_t index;
    uint16_t offset;
    uint8_t size, kind;
};

/* Twice the number of one of the piece's points; plus 1 for the byte after that point. So what is
 * true only as an instruction starts is not claimed within it, as while a call is in progress. */
typedef uint32_t range_bound;

struct variable_range {
    range_bound start, end;
    uint32_t first_part, num_parts; /* by offset; what lies between them is unknown */
};

struct piece_variable {
    struct string name;
    debug_type_index type;
    scope_index scope;
    bool is_parameter;
    bool is_indirect; /* each range has one part, which is its address */
    uint32_t first_range, num_ranges;
};

struct variable_table {
    struct arena *arena; /* where it grows */
    VEC(struct piece_variable) variables;
    VEC(struct variable_range) ranges;
    VEC(struct variable_part) parts;
    VEC(code_point) points; /* as ph_piece_point() adds them */
};

#endif
