/* What targets share whose instructions name three registers, of which one may be a constant zero,
 * and reach memory only by loads and stores. */
#ifndef PHIAL_MACH_SELECT_RISC_H
#define PHIAL_MACH_SELECT_RISC_H

#include "mach/select/select.h"

/* ---- Operands ------------------------------------------------------------------------------- */

/* In place of a value: the zero register. */
#define ZERO_VALUE NONE

/* For an operand that may be the zero register. */
static inline value_id value_or_zero(struct selector *s, ref r, enum type type)
{
    return is_const(s, r, type, 0) ? ZERO_VALUE : value_of(s, r);
}

/* `r`, if it is an `op` on `type` that is better folded here than made apart; or NULL. Several
 * users nearby may each fold it. */
static inline const struct inst *match_cheap(const struct selector *s, ref r, enum op op,
                                             enum type type)
{
    const struct inst *inst = &s->insts[r];
    const struct usage *usage = &s->usage[r];
    bool matches =
        inst->op == op && inst->type == type && !usage->value && !(usage->flags & USED_BY_PHI) &&
        may_postpone(s, r) &&
        (usage->count == 1 || op == OP_EXT ? is_in_same_loop(s, r) : inst->block == s->block);
    return matches ? inst : NULL;
}

/* The operands of the instruction being added, which have room. */
struct operand_list {
    struct insn *insn;
    phial_ra_operand *at;
    unsigned zero_reg, count;
};

static inline void list_operand(struct operand_list *list, const value_id *values, enum field field,
                                phial_ra_role role)
{
    if (values[field] == ZERO_VALUE) {
        list->insn->regs[field] = (uint8_t)list->zero_reg;
    } else if (values[field]) {
        link_operand(list->insn, field, list->count);
        list->at[list->count++] = phial_ra_make_operand(values[field], role, PHIAL_RA_REG, 0);
    }
}

/* Adds `insn` with a value in any register for each of its fields; 0 is none. FIELD_MAIN is written
 * if it `defines`, and all else is read. */
static ALWAYS_INLINE struct insn *add_on_regs(struct selector *s, struct insn insn,
                                              unsigned zero_reg, bool defines,
                                              const value_id values[NUM_FIELDS])
{
    VEC_RESERVE(s->arena, s->operands, NUM_FIELDS);
    struct operand_list list = {ph_begin_insn(s, insn), s->operands.at + s->operands.count,
                                zero_reg, 0};
    list_operand(&list, values, FIELD_MAIN, defines ? PHIAL_RA_DEF : PHIAL_RA_USE);
    list_operand(&list, values, FIELD_BASE, PHIAL_RA_USE);
    list_operand(&list, values, FIELD_INDEX, PHIAL_RA_USE);
    list_operand(&list, values, FIELD_EXTRA, PHIAL_RA_USE);
    last_added(s)->num_operands = (uint16_t)list.count;
    s->operands.count += list.count;
    return list.insn;
}

/* A constant that the row `op` writes to FIELD_MAIN. */
static inline value_id add_recipe(struct selector *s, enum reg_class cls, unsigned op,
                                  unsigned size, struct address address, int64_t imm)
{
    struct insn recipe = make_recipe(op, size, address);
    recipe.imm = imm;
    return ph_constant(s, cls, &recipe);
}

/* The hook call(): the row `direct` names a symbol, and `indirect` reads FIELD_BASE. No argument or
 * epilogue touches the register `spare`. */
static inline void add_call(struct selector *s, const struct inst *call, unsigned direct,
                            unsigned indirect, bool is_tail, unsigned spare)
{
    symbol_index symbol = direct_callee(s->f, call);
    if (symbol != NONE) {
        struct insn *insn = ph_begin_insn(s, make_insn(direct, 8));
        insn->mode = MODE_SYMBOL;
        insn->symbol = symbol;
        return;
    }
    phial_ra_operand target = phial_ra_use(ph_consumed_value(s, callee_of(s->f, call)));
    link_operand(ph_begin_insn(s, make_insn(indirect, 8)), FIELD_BASE, 0);
    /* With few registers to allocate, the arguments may take them all. */
    add_operand(s, is_tail || s->m->options.max_regs ? phial_ra_fixed(target, spare) : target);
}

/* ---- Loads and stores ----------------------------------------------------------------------- */

/* The load whose place an extension or a cast can read with `*access` instead; or NULL. */
const struct inst *ph_match_converting_load(const struct selector *s, const struct inst *inst,
                                            enum access *access);

/* A value whose low bytes are those that `access` stores of `r`. It may be ZERO_VALUE, and of
 * either class. */
value_id ph_stored_value(struct selector *s, ref r, enum access access, bool *is_in_float);

/* ---- Bit fields ----------------------------------------------------------------------------- */

/* The `width` bits of `source` from bit `from`, extended, and shifted left by `to`. */
struct bit_field {
    ref source;
    unsigned from, width, to;
    bool is_signed;
};

/* Whether `inst` is an extension, a mask of low bits, or a shift by a constant. */
bool ph_describe_field(const struct selector *s, const struct inst *inst, struct bit_field *field);

/* Makes `*outer`, whose result has `bits`, start from its source's own source, if match_cheap()
 * agrees and the two are still one field. Of `from` and `to`, one stays 0. */
bool ph_deepen_field(const struct selector *s, struct bit_field *outer, unsigned bits);

/* ---- Comparisons ---------------------------------------------------------------------------- */

struct comparison {
    enum condition cond;
    enum type type;
    ref left, right; /* `right` is 0 for zero */
};

/* Puts a constant on the right, and turns x > -1 and x <= -1 into tests of the sign. */
struct comparison ph_describe_comparison(const struct selector *s, const struct inst *compare);

/* That the word `r` is not 0. */
static inline struct comparison describe_truth(const struct selector *s, ref r)
{
    const struct inst *compare = ph_match_compare(s, r);
    return compare ? ph_describe_comparison(s, compare)
                   : (struct comparison){COND_NE, TYPE_W, r, 0};
}

static inline bool tests_zero(const struct comparison *c)
{
    return !c->right && !is_float(c->type) && is_equality(c->cond);
}

static inline bool tests_sign(const struct comparison *c)
{
    return !c->right && (c->cond == COND_SLT || c->cond == COND_SGE);
}

#endif
