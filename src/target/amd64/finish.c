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

/* `insn` is the last of the code. */
typedef void finisher(struct mach *m, struct insn *insn);

static void drop_last(struct mach *m)
{
    m->code.insns.count--;
}

/* Makes `insn` another, of the same origin. */
static void replace(struct insn *insn, enum row_name op, unsigned size, unsigned reg, unsigned rm)
{
    uint32_t origin = insn->origin;
    init_on_regs(insn, op, size, reg, rm)->origin = origin;
}

/* Puts an instruction before the last, which it returns. */
static struct insn *put_before(struct mach *m, enum row_name op, unsigned size, unsigned reg,
                               unsigned rm)
{
    struct insn *last = append_insn(&m->code, VEC_LAST(m->code.insns));
    replace(last - 1, op, size, reg, rm);
    return last;
}

static struct insn *put_conditional_jump(struct mach *m, enum cc cc, label_id label)
{
    struct insn *jump = aim_jump(append_op(&m->code, X_JCC, 0), label);
    jump->cond = cc;
    return jump;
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
static bool flags_are_known(const struct insn *compare)
{
    const struct insn *setter = compare - 1;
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
    if (insn->mode != MODE_REGISTER)
        return;
    if (insn->op == X_CMP_IMM && insn->imm == 0) {
        insn->op = X_TEST;
        insn->regs[FIELD_MAIN] = insn->regs[FIELD_BASE];
    }
    if (flags_are_known(insn))
        drop_last(m);
}

void ph_amd64_branch(struct mach *m, struct insn *insn, label_id label)
{
    uint32_t origin = insn->origin;
    enum cc cc = insn->cond;
    if (insn->op == X_BRANCH)
        drop_last(m);
    else
        finish_compare(m, insn);
    if (cc == CC_FLOAT_E) {
        label_id unordered = new_label(&m->code);
        put_conditional_jump(m, CC_P, unordered)->origin = origin;
        put_conditional_jump(m, CC_E, label)->origin = origin;
        append_label(&m->code, unordered);
    } else if (cc == CC_FLOAT_NE) {
        put_conditional_jump(m, CC_NE, label)->origin = origin;
        put_conditional_jump(m, CC_P, label)->origin = origin;
    } else {
        put_conditional_jump(m, cc, label)->origin = origin;
    }
}

/* ---- Shorter forms -------------------------------------------------------------------------- */

/* Turns a move, and an addition or a small shift of its destination, into a lea. */
static bool merge_into_lea(struct mach *m, struct insn *insn)
{
    struct insn *move = insn - 1;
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
    drop_last(m);
    return true;
}

static void finish_add(struct mach *m, struct insn *insn)
{
    if (merge_into_lea(m, insn) || insn->op == X_ADD)
        return;
    if (insn->imm == 1 || insn->imm == -1) {
        insn->op = insn->imm == 1 ? X_INC : X_DEC;
    } else if (insn->imm == 128) {
        insn->op = X_SUB_IMM;
        insn->imm = -128;
    }
}

static void finish_left_shift(struct mach *m, struct insn *insn)
{
    if (!merge_into_lea(m, insn) && insn->imm == 1 && insn->mode == MODE_REGISTER) {
        insn->op = X_ADD;
        insn->regs[FIELD_MAIN] = insn->regs[FIELD_BASE];
    }
}

static void finish_constant(struct mach *m, struct insn *insn)
{
    if (insn->imm == 0 && !m->flags_live)
        replace(insn, X_XOR, 4, insn->regs[FIELD_BASE], insn->regs[FIELD_BASE]);
}

static bool stores_zero_long(const struct insn *insn)
{
    return insn->op == X_MOV_IMM && insn->imm == 0 && insn->size == 8 && insn->mode == MODE_BASE &&
           !insn->is_pinned;
}

/* Clears two neighbouring longs with one store, which is a third of the length. */
static void merge_zero_stores(struct mach *m, struct insn *insn)
{
    struct insn *pair = insn - 1;
    if (!stores_zero_long(pair) || !stores_zero_long(insn))
        return;
    bool are_adjacent = pair->shift == insn->shift && (int64_t)pair->offset + 8 == insn->offset &&
                        memcmp(pair->regs, insn->regs, sizeof pair->regs) == 0;
    unsigned sole_base = insn->regs[FIELD_INDEX] == NO_REG ? insn->regs[FIELD_BASE] : NO_REG;
    if (!are_adjacent || !may_merge_accesses(m, sole_base) ||
        has_feature(m, SPARES_VECTOR_REGISTERS))
        return;
    drop_last(m);
    uint8_t scratch = m->abi->scratch_vector;
    pair->op = X_MOVUPS_STORE;
    pair->regs[FIELD_MAIN] = scratch;
    const struct insn *writer = pair - 1;
    for (unsigned i = 0; i < MAX_LOOKBACK && writer->op == X_MOVUPS_STORE; i++)
        writer--;
    if (writer->op != X_XORPS || writer->regs[FIELD_MAIN] != scratch)
        put_before(m, X_XORPS, 8, scratch, scratch);
}

/* ---- Sequences ------------------------------------------------------------------------------ */

/* Clearing the register before the comparison takes the extension off the critical path. */
static void finish_set(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_BASE];
    if (ph_amd64_rows[insn[-1].op].flags & COMPARES && !names_reg(insn - 1, reg)) {
        struct insn set = VEC_POP(m->code.insns);
        put_before(m, X_XOR, 4, reg, reg);
        append_insn(&m->code, set);
    } else {
        uint32_t origin = insn->origin;
        append_on_regs(m, X_MOVZB, 4, reg, reg)->origin = origin;
    }
}

static void expand_float_choice(struct mach *m, const struct insn *insn)
{
    label_id skip = new_label(&m->code);
    put_conditional_jump(m, opposite_cc(insn->cond), skip);
    append_on_regs(m, X_MOVAPS, 8, insn->regs[FIELD_MAIN], insn->regs[FIELD_BASE]);
    append_label(&m->code, skip);
}

/* From 2^63 up, a long is halved, keeping its last bit for the rounding, and then doubled. */
static void expand_unsigned_to_float(struct mach *m, const struct insn *insn)
{
    unsigned to = insn->regs[FIELD_MAIN], from = insn->regs[FIELD_BASE];
    unsigned half = insn->regs[FIELD_INDEX];
    enum row_name convert = insn->size == 4 ? X_CVTSI2SS : X_CVTSI2SD;
    label_id even = new_label(&m->code), done = new_label(&m->code);
    append_on_regs(m, X_XORPS, 8, to, to);
    append_on_regs(m, convert, 8, to, from);
    append_on_regs(m, X_TEST, 8, from, from);
    put_conditional_jump(m, CC_NS, done);
    append_on_regs(m, X_MOV, 8, half, from);
    append_on_regs(m, X_SHR_IMM, 8, NO_REG, half)->imm = 1;
    put_conditional_jump(m, CC_AE, even);
    append_on_regs(m, X_OR_IMM, 8, NO_REG, half)->imm = 1;
    append_label(&m->code, even);
    append_on_regs(m, convert, 8, to, half);
    append_on_regs(m, X_ADDF, insn->size, to, to);
    append_label(&m->code, done);
}

/* An address that takes two instructions is one recipe, whose offset is in `imm` for the GOT. */
static void expand_symbol(struct mach *m, const struct insn *insn)
{
    uint8_t reg = insn->regs[FIELD_MAIN];
    if (insn->mode == MODE_GOT) {
        append_insn(&m->code, *insn);
        struct insn *sum = append_on_regs(m, X_LEA, 8, reg, reg);
        sum->mode = MODE_BASE;
        sum->offset = (int32_t)insn->imm;
    } else {
        append_on_regs(m, X_MOV, 8, reg, NO_REG)->mode = MODE_THREAD_POINTER;
        append_insn(&m->code, *insn)->regs[FIELD_BASE] = reg;
    }
}

static bool is_long_address(const struct insn *insn)
{
    return (insn->mode == MODE_THREAD_OFFSET || insn->mode == MODE_GOT) &&
           (insn->mode != MODE_GOT || insn->imm) && (insn->op == X_MOV || insn->op == X_LEA);
}

/* A call's `imm` is 0, or 1 more than what the ABI's `mark_reg` should hold. */
static void finish_transfer(struct mach *m, struct insn *insn)
{
    if (insn->op == X_JMP_R11 && m->abi->framing->leaving_jump != M_NOTHING)
        insn->op = m->abi->framing->leaving_jump;
    if (UNLIKELY(m->vector_size == WIDE_VECTOR_SIZE)) {
        struct insn transfer = VEC_POP(m->code.insns);
        ph_amd64_clear_upper_halves(m, &transfer);
        insn = append_insn(&m->code, transfer);
    }
    if (insn->imm) {
        insn = put_before(m, X_CONST_U32, 4, NO_REG, m->abi->mark_reg);
        insn[-1].imm = insn->imm - 1;
        finish_constant(m, insn - 1);
    }
}

static void finish_sequence(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_MAIN], rm = insn->regs[FIELD_BASE];
    switch (insn->op) {
    case X_DIV:
    case X_REM:
        put_before(m, insn->size == 8 ? X_CQTO : X_CLTD, 0, NO_REG, NO_REG);
        break;
    case X_UDIV:
    case X_UREM:
        put_before(m, X_XOR, 4, RDX, RDX);
        break;
    case X_POPCNT: /* some processors wait for its destination */
        if (rm != reg && insn->regs[FIELD_INDEX] != reg)
            put_before(m, X_XOR, 4, reg, reg);
        break;
    case X_ZEROF:
        replace(insn, X_XORPS, 8, reg, reg);
        break;
    case X_ONES:
        replace(insn, X_PCMPEQD, insn->size, reg, reg);
        break;
    case X_CMOVF:
        expand_last(m, expand_float_choice);
        break;
    case X_CVTU2F:
        expand_last(m, expand_unsigned_to_float);
        break;
    case X_GROW_STACK:
        drop_last(m);
        ph_grow_stack(m, reg, reg, rm, m->frame.outgoing_align);
        break;
    default:
        assert(insn->op == X_RESIZE);
        drop_last(m);
        break;
    }
}

/* The rest of the register is taken from the source if that can be, and else it is cleared. */
static void avoid_waiting(struct mach *m, struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_MAIN], source = insn->regs[FIELD_BASE];
    bool reads_vector = ph_amd64_rows[insn->op].rm == W_XMM && insn->mode == MODE_REGISTER;
    if (reads_vector && has_feature(m, HAS_VEX))
        insn->regs[FIELD_EXTRA] = (uint8_t)source;
    else if (!reads_vector || source != reg)
        put_before(m, X_XORPS, 8, reg, reg);
}

static NEVER_INLINE void finish_unusual(struct mach *m, struct insn *insn)
{
    unsigned flags = ph_amd64_rows[insn->op].flags;
    if (flags & COMPARES)
        finish_compare(m, insn);
    else if (insn->is_pinned)
        ph_amd64_finish_pinned(m);
    else if (flags & MERGES)
        avoid_waiting(m, insn);
    else
        expand_last(m, expand_symbol);
}

void ph_amd64_finish(struct mach *m, struct insn *insn)
{
    /* clang-format off */
    static finisher *const finishers[NUM_ROWS] = {
        [X_ADD] = finish_add, [X_ADD_IMM] = finish_add, [X_SHL_IMM] = finish_left_shift,
        [X_CONST_U32] = finish_constant, [X_MOV_IMM] = merge_zero_stores, [X_SET] = finish_set,

        [X_CALL] = finish_transfer, [X_CALL_TO] = finish_transfer, [X_CALL_R11] = finish_transfer,
        [X_RET] = finish_transfer, [X_JMP_SYMBOL] = finish_transfer, [X_JMP_R11] = finish_transfer,

        [X_DIV] = finish_sequence, [X_REM] = finish_sequence, [X_UDIV] = finish_sequence,
        [X_UREM] = finish_sequence, [X_POPCNT] = finish_sequence, [X_ZEROF] = finish_sequence,
        [X_ONES] = finish_sequence, [X_CMOVF] = finish_sequence,
        [X_CVTU2F] = finish_sequence, [X_GROW_STACK] = finish_sequence,
        [X_RESIZE] = finish_sequence};
    /* clang-format on */
    if (UNLIKELY((ph_amd64_rows[insn->op].flags & (COMPARES | MERGES)) | insn->is_pinned) ||
        UNLIKELY(is_long_address(insn)))
        finish_unusual(m, insn);
    else if (finishers[insn->op])
        finishers[insn->op](m, insn);
}
