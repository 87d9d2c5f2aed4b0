/* What the files that parse one function share.
 *
 * A read of a temporary becomes its latest assignment in the text. If there is none yet, an OP_NOP
 * stands in, and the first assignment takes its place. Most reads are in the block of that
 * assignment, and are then settled; the others are noted, and checked when the function ends. */
#ifndef PHIAL_IL_PARSER_H
#define PHIAL_IL_PARSER_H

#include "il/print.h"
#include "il/reader.h"
#include "ir/verify.h"

/* A read that its assignment may not dominate. */
struct read {
    uint32_t temporary;
    ref value;
    uint32_t block; /* for a phi's operand, first its label, and later that label's block */
    uint32_t place;
    uint8_t type;
    bool by_phi;
    bool early; /* it comes before any assignment in the text */
};

/* An assignment to a temporary that `earlier` had already assigned. */
struct reassignment {
    uint32_t temporary;
    ref earlier;
    uint32_t place;
};

struct jump {
    uint32_t block, label, place;
};

/* Stands beside a phi's operand until the predecessors are known. */
struct phi_input {
    uint32_t label, place;
    ref value;
};

struct parser {
    struct lexer lexer;
    struct func *f;
    const struct function_text *text;
    const struct mnemonic_index *mnemonics;
    const struct mention *mention; /* the next */
    bool check_only;
    uint32_t block; /* the open one, or NONE after a jump */
    ref last;       /* in the open block */
    uint64_t frame_size;
    struct names temporaries; /* values: the latest assignment */
    struct names labels;      /* values: 1 + the block */
    VEC(struct read) reads;
    VEC(struct reassignment) reassignments;
    VEC(struct jump) jumps;           /* by block, then as its successors */
    VEC(struct phi_input) phi_inputs; /* a phi's `first` is an index here, until it is resolved */
};

/* Makes the edges, and puts the operands of phis in their order. */
void ph_resolve_labels(struct parser *p);

/* Checks the noted reads, drops unreachable blocks, and leaves the function in strict SSA. */
void ph_resolve_temporaries(struct parser *p);

_Noreturn void ph_fail_type(const struct parser *p, uint32_t place, uint32_t temporary,
                            unsigned actual, unsigned wanted);

/* "word", "long", "single" or "double". */
const char *ph_type_name(unsigned type);

/* The arguments that "%.*s" takes for a name. */
#define TEMPORARY_ARGS(p, number) NAME_ARGS(text_of(&(p)->temporaries.entries.at[number]))
#define BLOCK_ARGS(p, block) NAME_ARGS(ph_block_label((p)->f, block))
#define LABEL_ARGS(p, number) NAME_ARGS(text_of(&(p)->labels.entries.at[number]))

#endif
