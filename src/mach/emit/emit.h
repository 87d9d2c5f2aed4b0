/* Printing and encoding finished code. */
#ifndef PHIAL_MACH_EMIT_EMIT_H
#define PHIAL_MACH_EMIT_EMIT_H

#include "mach/isa.h"

/* Something that happens at a point among the instructions whose size is fixed. */
struct mark {
    uint32_t position;
    struct insn *insn; /* a jump, a shared op, or the instruction that a relocation is in */
    bool is_reloc;
    uint8_t kind;
    int32_t addend;
};

struct encoder {
    struct arena *arena;
    struct buffer bytes;
    struct insn *insn; /* the one being encoded */
    VEC(struct mark) marks;
};

/* For a target's encode(): `field` refers to the instruction's symbol, or with MODE_LABEL to its
 * label, plus `addend`. Not for a MODE_JUMP, whose distance is given. */
static inline void add_reloc(struct encoder *encoder, const uint8_t *field, unsigned kind,
                             int32_t addend)
{
    uint32_t position = (uint32_t)((const char *)field - encoder->bytes.start);
    VEC_PUSH(encoder->arena, encoder->marks,
             (struct mark){position, encoder->insn, true, (uint8_t)kind, addend});
}

/* Writes `code` into a piece that has its labels. Changes only what `enum mode` says is settled
 * now, and the jumps' reach. */
void ph_emit_code(struct code *code, const struct isa *isa, struct piece *piece);

#endif
