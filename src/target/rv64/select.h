/* What the parts of RISC-V's instruction selection share. */
#ifndef PHIAL_TARGET_RV64_SELECT_H
#define PHIAL_TARGET_RV64_SELECT_H

#include "target/rv64/rv64.h"

/* Adds an instruction, given the values of its operands; 0 is none. */
struct insn *ph_rv64_put(struct selector *s, enum row_name op, value_id rd, value_id rs1,
                         value_id rs2);

/* These return `rd`. If that is 0, they make a temporary. */
static inline value_id put(struct selector *s, enum row_name op, value_id rd, value_id rs1,
                           value_id rs2)
{
    rd = rd ? rd : temporary(s);
    ph_rv64_put(s, op, rd, rs1, rs2);
    return rd;
}

static inline value_id put_imm(struct selector *s, enum row_name op, value_id rd, value_id rs1,
                               int64_t imm)
{
    rd = put(s, op, rd, rs1, 0);
    VEC_LAST(s->selected).imm = imm;
    return rd;
}

static inline enum row_name float_row(enum type type, enum row_name for_single,
                                      enum row_name for_double)
{
    return type == TYPE_D ? for_double : for_single;
}

/* ---- memory.c ---- */

value_id ph_rv64_integer(struct selector *s, int64_t n);

/* Loads the result, which has `type`, from where `load` does. */
void ph_rv64_load(struct selector *s, enum access access, enum type type, const struct inst *load);
void ph_rv64_select_store(struct selector *s, const struct inst *inst);
void ph_rv64_select_memory(struct selector *s, const struct inst *inst);

/* An integer operand in a register. Unlike value_of(), this takes a constant as it is at `type`. */
static inline value_id operand_value(struct selector *s, ref r, enum type type)
{
    int64_t n;
    return match_const(s, r, type, &n) ? ph_rv64_integer(s, n) : value_of(s, r);
}

/* ---- arithmetic.c ---- */

void ph_rv64_select_extreme(struct selector *s, const struct inst *inst);

/* ---- compare.c ---- */

void ph_rv64_select_compare(struct selector *s, const struct inst *compare);
void ph_rv64_select_branch(struct selector *s, const struct inst *jnz);

#endif
