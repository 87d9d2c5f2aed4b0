/* Finishing RISC-V instructions after allocation: what one instruction cannot hold is expanded. */
#include "target/rv64/finish.h"

#include "mach/frame/probe.h"
#include "target/rv64/atomic.h"

/* ---- Constants ------------------------------------------------------------------------------ */

/* Returns 0 if `n` has more than 32 signed bits. */
static unsigned spell_word(struct insn *insns, unsigned reg, int64_t n)
{
    if (!fits_signed(n, 32))
        return 0;
    int64_t low = low_part(n), high = (int32_t)(uint32_t)(n - low) / 4096;
    if (!high) {
        insns[0] = make_with_imm(R_LI, reg, NO_REG, low);
        return 1;
    }
    /* Just below 2^31 the upper part is negative, and the sum must wrap as a word. */
    insns[0] = make_with_imm(R_LUI, reg, NO_REG, high);
    insns[1] = make_with_imm(R_ADDIW, reg, reg, low);
    return low ? 2 : 1;
}

/* A word, and then one more step. */
unsigned ph_rv64_spell_constant(struct insn insns[MAX_CONSTANT_INSNS], unsigned reg, int64_t n)
{
    if (fits_signed(n, 32))
        return spell_word(insns, reg, n);
    unsigned below = lowest_bit((uint64_t)n), above = 63 - highest_bit((uint64_t)n);
    unsigned to_upper = below > 12 ? below - 12 : below;
    const struct {
        int64_t word;
        enum row_name op;
        int64_t imm;
    } ways[] = {
        {n >> below, R_SLLI, below},
        {n >> to_upper, R_SLLI, to_upper},
        {(int64_t)((uint64_t)n << above | low_bits(above)), R_SRLI, above},
        {(int64_t)((uint64_t)n << above), R_SRLI, above},
    };
    for (unsigned length = 1; length < MAX_CONSTANT_INSNS; length++) {
        for (unsigned i = 0; i < COUNT_OF(ways); i++) {
            if (spell_word(insns, reg, ways[i].word) == length) {
                insns[length] = make_with_imm(ways[i].op, reg, reg, ways[i].imm);
                return length + 1;
            }
        }
    }
    return 0;
}

static void put_constant(struct mach *m, unsigned reg, int64_t n)
{
    struct insn insns[MAX_CONSTANT_INSNS];
    unsigned count = ph_rv64_spell_constant(insns, reg, n);
    assert(count);
    for (unsigned i = 0; i < count; i++)
        put_insn(m, insns[i]);
}

void ph_rv64_add(struct mach *m, unsigned rd, unsigned rs, int64_t addend)
{
    /* The stack pointer must stay aligned between two steps. */
    int64_t first = rd == SP ? 0 : first_of_two_imms(addend);
    if (addend == 0) {
        if (rd != rs)
            put_regs(m, R_MV, rd, rs, NO_REG);
    } else if (is_imm(addend)) {
        put_with_imm(m, R_ADDI, rd, rs, addend);
    } else if (first) {
        put_with_imm(m, R_ADDI, rd, rs, first);
        put_with_imm(m, R_ADDI, rd, rd, addend - first);
    } else {
        unsigned holder = rd == rs || rd == SP ? SCRATCH : rd;
        put_constant(m, holder, addend);
        put_regs(m, R_ADD, rd, holder, rs);
    }
}

/* ---- Addresses ------------------------------------------------------------------------------ */

static void expand_address(struct mach *m, struct insn insn)
{
    unsigned reg = insn.regs[RD], mode = insn.mode;
    int32_t offset = insn.offset;
    if (mode == MODE_BASE) {
        ph_rv64_add(m, reg, insn.regs[RS1], offset);
        return;
    }
    insn.op = mode == MODE_GOT ? R_LA : mode == MODE_THREAD_GOT ? R_LA_THREAD : R_LLA;
    insn.regs[RS1] = (uint8_t)reg;
    if (insn.op != R_LLA) {
        insn.mode = MODE_SYMBOL;
        insn.offset = 0;
    }
    append_insn(&m->code, insn);
    if (mode == MODE_THREAD_GOT)
        put_regs(m, R_ADD, reg, reg, TP);
    ph_rv64_add(m, reg, reg, offset - insn.offset);
}

/* An access to a name, or with an offset that it has no room for. */
static void expand_access(struct mach *m, struct insn access)
{
    const struct row *row = &ph_rv64_rows[access.op];
    unsigned base = access.regs[RS1];
    access.regs[RS1] = SCRATCH;
    if (access.mode == MODE_BASE) {
        int64_t far = first_of_two_imms(access.offset);
        if (!far)
            far = access.offset > INT32_MAX - 0x800 ? access.offset
                                                    : access.offset - low_part(access.offset);
        ph_rv64_add(m, SCRATCH, base, far);
        access.offset -= (int32_t)far;
    } else if (row->form == RD_MEM && !row->floats) {
        access.regs[RS1] = access.regs[RD];
    }
    append_insn(&m->code, access);
}

/* ---- Copying memory ------------------------------------------------------------------------- */

static void copy_by_chunks(struct mach *m, unsigned size)
{
    for (unsigned offset = 0, chunk; offset < size; offset += chunk) {
        chunk = MIN(8, 1u << highest_bit(size - offset));
        put_access(m, load_row(chunk), LOOP_DATA, LOOP_FROM, offset);
        put_access(m, store_row(chunk), LOOP_DATA, LOOP_TO, offset);
    }
}

static void expand_copy(struct mach *m, int64_t size)
{
    label_id again = new_label(&m->code);
    int64_t whole = size - size % COPY_STEP;
    ph_rv64_add(m, SCRATCH, LOOP_FROM, whole);
    append_label(&m->code, again);
    copy_by_chunks(m, COPY_STEP);
    put_with_imm(m, R_ADDI, LOOP_FROM, LOOP_FROM, COPY_STEP);
    put_with_imm(m, R_ADDI, LOOP_TO, LOOP_TO, COPY_STEP);
    put_branch(m, CC_NE, LOOP_FROM, SCRATCH, again);
    copy_by_chunks(m, (unsigned)(size - whole));
}

/* ---- Instructions --------------------------------------------------------------------------- */

static void expand(struct mach *m, const struct insn *insn)
{
    switch (insn->op) {
    case R_CONSTANT:
        put_constant(m, insn->regs[RD], insn->imm);
        break;
    case R_ADDRESS_OF:
        expand_address(m, *insn);
        break;
    case R_GROW_STACK:
        ph_grow_stack(m, SCRATCH, insn->regs[RD], insn->regs[RS1], m->frame.stack_align);
        break;
    case R_UPDATE_LOOP:
    case R_CAS_LOOP:
        ph_rv64_expand_retry_loop(m, insn);
        break;
    case R_COPY_LOOP:
        expand_copy(m, insn->imm);
        break;
    default:
        expand_access(m, *insn);
        break;
    }
}

void ph_rv64_finish(struct mach *m, struct insn *insn)
{
    unsigned form = ph_rv64_rows[insn->op].form;
    bool is_access = form == RD_MEM || form == RS_MEM;
    if (form == EXPANDS || (is_access && (insn->mode != MODE_BASE || !is_imm(insn->offset))))
        expand_last(m, expand);
    else
        ph_rv64_compress(insn);
}

void ph_rv64_branch(struct mach *m, struct insn *insn, label_id label)
{
    (void)m;
    aim_jump(insn, label)->op = branch_row(insn->cond);
}
