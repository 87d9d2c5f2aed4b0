/* Operands and results: the part of parsing that runs most often, kept where it can be inlined. */
#ifndef PHIAL_IL_OPERAND_H
#define PHIAL_IL_OPERAND_H

#include "il/parser.h"

struct operand {
    const char *end;
    ref value;
};

/* Any operand, after any blanks. `label` is that of the predecessor if a phi reads it, and
 * otherwise 0. */
struct operand ph_parse_operand(struct parser *p, const char *at, unsigned type, uint32_t label);

/* The instruction that an assignment to a temporary that is not new will be. */
ref ph_assign_again(struct parser *p, uint32_t temporary, unsigned type, uint32_t place);

const char *ph_expect_after_blanks(const struct parser *p, const char *at, char c);

/* Fails if the function has too many instructions. */
void ph_limit_insts(const struct parser *p, uint32_t place);

/* Makes room for an instruction. */
void ph_grow_insts(struct parser *p, uint32_t place);

/* Interns the name after the sigil at `*at`, and moves past it. */
static ALWAYS_INLINE uint32_t parse_name(struct parser *p, struct names *names, const char **at)
{
    struct string name = {*at + 1, name_length(*at + 1)};
    if (UNLIKELY(!char_is(name.at[0], CHAR_NAME_START)))
        ph_name_at(&p->lexer, *at); /* which fails */
    *at = end_of(name);
    return intern_padded(names, name);
}

/* Settles the usual operand by itself: a temporary with a short name and the right type, assigned
 * in this block or the entry. A word that is in the table is a valid name. */
static ALWAYS_INLINE ref parse_operand(struct parser *p, const char **cursor, unsigned type)
{
    const char *name = *cursor + 2;
    uint64_t word;
    size_t length;
    if (STARTS_WITH(*cursor, " %") && short_word(name, &word, &length)) {
        const struct names *names = &p->temporaries;
        ref r = names->entries.at[*name_slot(names, word, (struct string){0})].value;
        const struct inst *inst = inst_at(p->f, r);
        if (LIKELY(type_fits(inst->type, type) && (inst->block == p->block || inst->block == 0) &&
                   name[length] != '$')) {
            *cursor = name + length;
            return r;
        }
    }
    struct operand operand = ph_parse_operand(p, *cursor, type, 0);
    *cursor = operand.end;
    return operand.value;
}

static ALWAYS_INLINE ref reserve_inst(struct parser *p, uint32_t place)
{
    if (UNLIKELY(p->f->insts.count == p->f->insts.capacity))
        ph_grow_insts(p, place);
    return p->f->insts.count++;
}

/* Makes instruction `r` the last of the open block, for the caller to fill in. While a block is
 * open, instruction 0 stands before its first. */
static ALWAYS_INLINE struct inst *append_as(struct parser *p, ref r, unsigned op, uint32_t place)
{
    struct inst *insts = p->f->insts.at, *inst = &insts[r];
    uint32_t block = p->block, last = p->last;
    insts[last].next = p->last = r;
    memset(inst, 0, sizeof *inst);
    inst->op = (uint8_t)op;
    inst->block = block;
    inst->prev = last;
    inst->place = place;
    return inst;
}

static ALWAYS_INLINE struct inst *append(struct parser *p, unsigned op, uint32_t place)
{
    return append_as(p, reserve_inst(p, place), op, place);
}

static ALWAYS_INLINE struct inst *assign(struct parser *p, uint32_t temporary, unsigned op,
                                         unsigned type, uint32_t place)
{
    ref *latest = &p->temporaries.entries.at[temporary].value;
    ref r =
        LIKELY(*latest == 0) ? reserve_inst(p, place) : ph_assign_again(p, temporary, type, place);
    *latest = r;
    struct inst *inst = append_as(p, r, op, place);
    inst->type = (uint8_t)type;
    return inst;
}

static ALWAYS_INLINE const char *expect(const struct parser *p, const char *at, char c)
{
    return LIKELY(*at == c) ? at + 1 : ph_expect_after_blanks(p, at, c);
}

/* ---- In signature.c ------------------------------------------------------------------------- */

/* A scalar, sub-word or aggregate type. */
const char *ph_parse_passing(struct parser *p, const char *at, struct passing *passing);

/* The function's parameters, from the opening parenthesis. */
const char *ph_parse_parameters(struct parser *p, const char *at);

/* What follows `call`. `result` is NULL if there is none, and otherwise goes to `temporary`. */
const char *ph_parse_call(struct parser *p, const char *at, uint32_t place, uint32_t temporary,
                          const struct passing *result);

/* Counts bytes against the limit on the function's frame. */
void ph_grow_frame(struct parser *p, uint64_t size, uint32_t place);

#endif
