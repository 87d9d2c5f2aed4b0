/* Finishing x86-64 instructions once they have registers: sequences are expanded, shorter forms are
 * chosen, and an instruction is merged with those just before it.
 *
 * Selection reads the flags of no arithmetic that is changed here, so they need no care until a
 * comparison is dropped in their favour. A label is an instruction of its own, so nothing is merged
 * across one. */
#include "mach/frame/probe.h"
#include "target/amd64/atomic.h"
#include "target/amd64/vex.h"

enum { MAX_LOOKBACK = 6 };

static struct insn *last_insn(const struct mach *m)
{
    return &VEC_LAST(m->code.insns);
}

static void put_regs(struct mach *m, const struct insn *cause, enum row_name op, unsigned size,
                     unsigned reg, unsigned rm)
{
    append_insn(&m->code, make_on_regs(op, size, reg, rm))->origin = cause->origin;
}

static void put_conditional_jump(struct mach *m, const struct insn *cause, enum cc cc,
                                 label_id label)
{
    struct insn jump = make_insn(X_JCC, 0);
    jump.cond = cc;
    jump.origin = cause->origin;
    append_jump(m, jump, label);
}

/* The register that an instruction's form defines first, or NO_REG. */
static unsigned written_reg(const struct insn *insn)
{
    const struct constraints *form = &ph_amd64_forms[ph_amd64_rows[insn->op].form].constraints;
    if (!form->count || form->rules[0].role != PHIAL_RA_DEF || form->rules[0].field == FIELD_NONE)
        return NO_REG;
    bool in_memory = form->rules[0].field == FIELD_BASE && insn->mode != MODE_REGISTER;
    return in_memory ? NO_REG : insn->regs[form->rules[0].field];
}

static bool names_reg(const struct insn *insn, unsigned reg)
{
    return reg != NO_REG && (insn->regs[FIELD_MAIN] == reg || insn->regs[FIELD_BASE] == reg ||
                             insn->regs[FIELD_INDEX] == reg);
}

/* Whether the flags already say what a comparison of registers would. */
static bool flags_are_known(const struct mach *m, const struct insn *compare)
{
    const struct insn *setter = last_insn(m);
    for (unsigned i = 0; ph_amd64_rows[setter->op].flags & KEEPS_FLAGS; i++, setter--)
        if (i == MAX_LOOKBACK || names_reg(compare, written_reg(setter)))
            return false;
    if (setter->size != compare->size)
        return false;
    if (setter->op == compare->op)
        return setter->mode == MODE_REGISTER && setter->imm == compare->imm &&
               memcmp(setter->regs, compare->regs, sizeof setter->regs) == 0;
    unsigned reg = compare->regs[FIELD_BASE], cc = compare->cond;
    bool tests_alone = compare->op == X_TEST && compare->regs[FIELD_MAIN] == reg;
    bool asks_zero_or_sign = cc == CC_E || cc == CC_NE || cc == CC_S || cc == CC_NS;
    return tests_alone && asks_zero_or_sign && ph_amd64_rows[setter->op].flags & TESTS &&
           written_reg(setter) == reg;
}

static void finish_compare(struct mach *m, struct insn *insn)
{
    if (insn->mode == MODE_REGISTER) {
        if (insn->op == X_CMP_IMM && insn->imm == 0) {
            insn->op = X_TEST;
            insn->regs[FIELD_MAIN] = insn->regs[FIELD_BASE];
        }
        if (flags_are_known(m, insn))
            return;
    }
    append_insn(&m->code, *insn);
}

void ph_amd64_branch(struct mach *m, struct insn *insn, label_id label)
{
    if (insn->op != X_BRANCH)
        finish_compare(m, insn);
    if (insn->cond == CC_FLOAT_E) {
        label_id unordered = new_label(&m->code);
        put_conditional_jump(m, insn, CC_P, unordered);
        put_conditional_jump(m, insn, CC_E, label);
        append_label(&m->code, unordered);
    } else if (insn->cond == CC_FLOAT_NE) {
        put_conditional_jump(m, insn, CC_NE, label);
        put_conditional_jump(m, insn, CC_P, label);
    } else {
        put_conditional_jump(m, insn, insn->cond, label);
    }
}

/* Turns a move, and an addition or a small shift of its destination, into a lea. */
static bool merge_into_lea(struct mach *m, const struct insn *insn)
{
    struct insn *move = last_insn(m);
    unsigned to = move->regs[FIELD_MAIN], from = move->regs[FIELD_BASE];
    if (move->op != X_MOV || move->mode != MODE_REGISTER || move->size < insn->size ||
        insn->mode != MODE_REGISTER ||
        insn->regs[insn->op == X_ADD ? FIELD_MAIN : FIELD_BASE] != to)
        return false;
    if (insn->op == X_ADD) {
        move->regs[FIELD_INDEX] = insn->regs[FIELD_BASE] == to ? from : insn->regs[FIELD_BASE];
    } else if (insn->op == X_ADD_IMM) {
        move->offset = (int32_t)insn->imm;
    } else if (insn->imm <= 3) {
        move->regs[FIELD_INDEX] = (uint8_t)from;
        move->regs[FIELD_BASE] = insn->imm == 1 ? from : NO_REG;
        move->shift = insn->imm == 1 ? 0 : (uint8_t)insn->imm;
    } else {
        return false;
    }
    move->op = X_LEA;
    move->size = insn->size;
    move->mode = MODE_BASE;
    move->origin = insn->origin;
    return true;
}

static void shorten_add(struct insn *insn)
{
    if (insn->imm == 1 || insn->imm == -1) {
        insn->op = insn->imm == 1 ? X_INC : X_DEC;
    } else if (insn->imm == 128) {
        insn->op = X_SUB_IMM;
        insn->imm = -128;
    }
}

/* Clearing the register before the comparison takes the extension off the critical path. */
static void finish_set(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_BASE];
    struct insn before = *last_insn(m);
    bool can_clear = ph_amd64_rows[before.op].flags & COMPARES && !names_reg(&before, reg);
    if (can_clear) {
        m->code.insns.count--;
        put_regs(m, &before, X_XOR, 4, reg, reg);
        append_insn(&m->code, before);
    }
    append_insn(&m->code, *insn);
    if (!can_clear)
        put_regs(m, insn, X_MOVZB, 4, reg, reg);
}

static void finish_float_choice(struct mach *m, const struct insn *insn)
{
    label_id skip = new_label(&m->code);
    put_conditional_jump(m, insn, opposite_cc(insn->cond), skip);
    put_regs(m, insn, X_MOVAPS, 8, insn->regs[FIELD_MAIN], insn->regs[FIELD_BASE]);
    append_label(&m->code, skip);
}

/* From 2^63 up, a long is halved, keeping its last bit for the rounding, and then doubled. */
static void finish_unsigned_to_float(struct mach *m, const struct insn *insn)
{
    unsigned to = insn->regs[FIELD_MAIN], from = insn->regs[FIELD_BASE];
    unsigned half = insn->regs[FIELD_INDEX];
    enum row_name convert = insn->size == 4 ? X_CVTSI2SS : X_CVTSI2SD;
    label_id even = new_label(&m->code), done = new_label(&m->code);
    put_regs(m, insn, X_XORPS, 8, to, to);
    put_regs(m, insn, convert, 8, to, from);
    put_regs(m, insn, X_TEST, 8, from, from);
    put_conditional_jump(m, insn, CC_NS, done);
    put_regs(m, insn, X_MOV, 8, half, from);
    put_regs(m, insn, X_SHR_IMM, 8, NO_REG, half);
    last_insn(m)->imm = 1;
    put_conditional_jump(m, insn, CC_AE, even);
    put_regs(m, insn, X_OR_IMM, 8, NO_REG, half);
    last_insn(m)->imm = 1;
    append_label(&m->code, even);
    put_regs(m, insn, convert, 8, to, half);
    put_regs(m, insn, X_ADDF, insn->size, to, to);
    append_label(&m->code, done);
}

static bool stores_zero_long(const struct insn *insn)
{
    return insn->op == X_MOV_IMM && insn->imm == 0 && insn->size == 8 && insn->mode == MODE_BASE &&
           !insn->is_pinned;
}

/* Clears two neighbouring longs with one store, which is a third of the length. */
static bool merge_zero_stores(struct mach *m, const struct insn *insn)
{
    struct insn pair = *last_insn(m);
    if (!stores_zero_long(insn) || !stores_zero_long(&pair))
        return false;
    bool are_adjacent = pair.shift == insn->shift && (int64_t)pair.offset + 8 == insn->offset &&
                        memcmp(pair.regs, insn->regs, sizeof pair.regs) == 0;
    unsigned sole_base = insn->regs[FIELD_INDEX] == NO_REG ? insn->regs[FIELD_BASE] : NO_REG;
    if (!are_adjacent || !may_merge_accesses(m, sole_base) ||
        has_feature(m, SPARES_VECTOR_REGISTERS))
        return false;
    m->code.insns.count--;
    uint8_t scratch = m->abi->scratch_vector;
    const struct insn *writer = last_insn(m);
    for (unsigned i = 0; i < MAX_LOOKBACK && writer->op == X_MOVUPS_STORE; i++)
        writer--;
    if (writer->op != X_XORPS || writer->regs[FIELD_MAIN] != scratch)
        put_regs(m, &pair, X_XORPS, 8, scratch, scratch);
    pair.op = X_MOVUPS_STORE;
    pair.regs[FIELD_MAIN] = scratch;
    append_insn(&m->code, pair);
    return true;
}

static void put_constant(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_BASE];
    if (insn->imm == 0 && !m->flags_live)
        put_regs(m, insn, X_XOR, 4, reg, reg);
    else
        append_insn(&m->code, *insn);
}

/* A call's `imm` is 0, or 1 more than what the ABI's `mark_reg` should hold. */
static void set_mark(struct mach *m, struct insn *call)
{
    if (!call->imm)
        return;
    struct insn count = make_on_regs(X_CONST_U32, 4, NO_REG, m->abi->mark_reg);
    count.imm = call->imm - 1;
    count.origin = call->origin;
    put_constant(m, &count);
}

/* An address that takes two instructions is one recipe, whose offset is in `imm` for the GOT. */
static void finish_symbol(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_MAIN];
    put_regs(m, insn, X_MOV, 8, reg, NO_REG);
    if (insn->mode == MODE_GOT) {
        *last_insn(m) = *insn;
        *insn = make_on_regs(X_LEA, 8, reg, reg);
        insn->mode = MODE_BASE;
        insn->offset = (int32_t)last_insn(m)->imm;
        insn->origin = last_insn(m)->origin;
    } else {
        last_insn(m)->mode = MODE_THREAD_POINTER;
        insn->regs[FIELD_BASE] = (uint8_t)reg;
    }
}

/* Appends what must come before an instruction, and may change it. Returns whether it still needs
 * to be appended. */
static inline bool prepare(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_MAIN], rm = insn->regs[FIELD_BASE];
    switch (insn->op) {
    case X_MOV:
    case X_LEA:
        if (insn->mode == MODE_THREAD_OFFSET || (insn->mode == MODE_GOT && insn->imm))
            finish_symbol(m, insn);
        return true;
    case X_ADD:
        return !merge_into_lea(m, insn);
    case X_ADD_IMM:
        if (merge_into_lea(m, insn))
            return false;
        shorten_add(insn);
        return true;
    case X_SHL_IMM:
        if (merge_into_lea(m, insn))
            return false;
        if (insn->imm == 1 && insn->mode == MODE_REGISTER) {
            insn->op = X_ADD;
            insn->regs[FIELD_MAIN] = (uint8_t)rm;
        }
        return true;
    case X_MOV_IMM:
        return !merge_zero_stores(m, insn);
    case X_CONST_U32:
        put_constant(m, insn);
        return false;
    case X_DIV:
    case X_REM:
        put_regs(m, insn, insn->size == 8 ? X_CQTO : X_CLTD, 0, NO_REG, NO_REG);
        return true;
    case X_UDIV:
    case X_UREM:
        put_regs(m, insn, X_XOR, 4, RDX, RDX);
        return true;
    case X_SET:
        finish_set(m, insn);
        return false;
    case X_RET:
    case X_CALL_TO:
        clear_upper_halves(m, insn);
        return true;
    case X_JMP_R11:
        clear_upper_halves(m, insn);
        if (m->abi->framing->leaving_jump != M_NOTHING)
            insn->op = m->abi->framing->leaving_jump;
        set_mark(m, insn);
        return true;
    case X_JMP_SYMBOL:
    case X_CALL:
    case X_CALL_R11:
        clear_upper_halves(m, insn);
        set_mark(m, insn);
        return true;
    case X_ZEROF:
        put_regs(m, insn, X_XORPS, 8, reg, reg);
        return false;
    case X_RESIZE:
        return false;
    case X_ONES:
        put_regs(m, insn, X_PCMPEQD, insn->size, reg, reg);
        return false;
    case X_POPCNT: /* some processors wait for its destination */
        if (rm != reg && insn->regs[FIELD_INDEX] != reg)
            put_regs(m, insn, X_XOR, 4, reg, reg);
        return true;
    case X_CMOVF:
        finish_float_choice(m, insn);
        return false;
    case X_CVTU2F:
        finish_unsigned_to_float(m, insn);
        return false;
    case X_GROW_STACK:
        ph_grow_stack(m, reg, reg, rm, m->frame.outgoing_align);
        return false;
    default:
        return true;
    }
}

/* The rest of the register is taken from the source if that can be, and else it is cleared. */
static void avoid_waiting(struct mach *m, struct insn *insn, const struct row *row)
{
    unsigned reg = insn->regs[FIELD_MAIN], source = insn->regs[FIELD_BASE];
    bool reads_vector = row->rm == W_XMM && insn->mode == MODE_REGISTER;
    if (reads_vector && has_feature(m, HAS_VEX))
        insn->regs[FIELD_EXTRA] = (uint8_t)source;
    else if (!reads_vector || source != reg)
        put_regs(m, insn, X_XORPS, 8, reg, reg);
}

void ph_amd64_finish(struct mach *m, struct insn *insn)
{
    const struct row *row = &ph_amd64_rows[insn->op];
    if (row->flags & COMPARES) {
        finish_compare(m, insn);
        return;
    }
    if (UNLIKELY(insn->is_pinned)) {
        ph_amd64_finish_pinned(m, insn);
        return;
    }
    if (row->flags & MERGES)
        avoid_waiting(m, insn, row);
    if (prepare(m, insn))
        append_insn(&m->code, *insn);
}
