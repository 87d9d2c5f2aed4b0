/* Finishing AArch64 instructions after allocation: what one instruction cannot hold is expanded. */
#include "target/arm64/finish.h"

#include "mach/frame/probe.h"
#include "target/arm64/atomic.h"

/* `b` reaches 2^25 instructions, and each of ours may become two. */
enum { MAX_INSNS = 1 << 23 };

static void put_constant(struct mach *m, unsigned reg, uint64_t n)
{
    VEC_RESERVE(m->arena, m->code.insns, 4);
    m->code.insns.count += ph_arm64_spell_constant(m->code.insns.at + m->code.insns.count, reg, n);
}

void ph_arm64_add(struct mach *m, unsigned d, unsigned n, int64_t addend)
{
    enum row_name op = addend < 0 ? A_SUB : A_ADD;
    int64_t size = addend < 0 ? -addend : addend;
    if (size >> 24) {
        put_constant(m, SCRATCH, (uint64_t)size);
        put_regs(m, variants_of(op)->extended, d, n, SCRATCH)->imm = MOD_UXTX;
        return;
    }
    if (size >> 12) {
        put_imm(m, variants_of(op)->with_imm, d, n, size & ~0xfff);
        n = d;
    }
    if (size & 0xfff || n != d)
        put_imm(m, variants_of(op)->with_imm, d, n, size & 0xfff);
}

/* Appends `op` with the name that `named` has, in `mode`. */
static void put_named(struct mach *m, enum row_name op, unsigned reg, unsigned base,
                      const struct insn *named, unsigned mode)
{
    struct insn *insn = put_memory(m, op, reg, mode, base, named->offset);
    insn->symbol = named->symbol;
    insn->shift = named->shift;
}

static void expand_address(struct mach *m, const struct insn *insn)
{
    unsigned reg = insn->regs[FIELD_MAIN];
    if (insn->mode == MODE_BASE) {
        ph_arm64_add(m, reg, insn->regs[FIELD_BASE], insn->offset);
        return;
    }
    if (insn->mode == MODE_THREAD_OFFSET) {
        put_regs(m, A_MRS, reg, NO_REG, NO_REG);
        put_named(m, A_ADD_IMM, reg, reg, insn, MODE_THREAD_HIGH);
        put_named(m, A_ADD_IMM, reg, reg, insn, MODE_THREAD_LOW);
    } else {
        bool in_cell = insn->mode == MODE_GOT || insn->mode == MODE_THREAD_GOT;
        put_named(m, A_ADRP, reg, NO_REG, insn, insn->mode);
        put_named(m, in_cell ? A_LDR_X : A_ADD_IMM, reg, reg, insn, insn->mode);
    }
    if (insn->mode == MODE_THREAD_GOT) {
        put_regs(m, A_MRS, SCRATCH, NO_REG, NO_REG);
        put_regs(m, A_ADD, reg, reg, SCRATCH);
    }
    ph_arm64_add(m, reg, reg, insn->imm);
}

static void put_loop_end(struct mach *m, unsigned size, unsigned reg, label_id again)
{
    append_jump(m, make_on_regs(A_CBNZ, size, reg, NO_REG, NO_REG), again);
}

static void put_vectors(struct mach *m, enum row_name op, unsigned base)
{
    struct insn *insn = put_memory(m, op, SCRATCH_VECTOR, MODE_POST_INDEX, base, COPY_STEP);
    insn->regs[FIELD_EXTRA] = SCRATCH_VECTOR + 1;
    insn->size = COPY_STEP / 2;
}

/* The bytes go through the vector registers, unless the loop has been given an integer one. */
static void expand_copy(struct mach *m, const struct insn *loop)
{
    unsigned spare = loop->regs[FIELD_MAIN];
    label_id again = new_label(&m->code);
    put_constant(m, SCRATCH, (uint64_t)loop->imm / (spare == NO_REG ? COPY_STEP : 8));
    append_label(&m->code, again);
    if (spare == NO_REG) {
        put_vectors(m, A_LDP_Q, LOOP_FROM);
        put_vectors(m, A_STP_Q, LOOP_TO);
    } else {
        put_memory(m, A_LDR_X, spare, MODE_POST_INDEX, LOOP_FROM, 8);
        put_memory(m, A_STR_X, spare, MODE_POST_INDEX, LOOP_TO, 8);
    }
    put_imm(m, A_SUB_IMM, SCRATCH, SCRATCH, 1);
    put_loop_end(m, 8, SCRATCH, again);
}

/* The atomic addition is not in the base architecture. */
static void expand_count(struct mach *m)
{
    label_id again = new_label(&m->code);
    append_label(&m->code, again);
    put_regs(m, A_LDXR, SCRATCH, LOOP_TO, NO_REG);
    put_imm(m, A_ADD_IMM, SCRATCH, SCRATCH, 1);
    put_regs(m, A_STXR, SCRATCH, LOOP_TO, LOOP_FROM);
    put_loop_end(m, 4, LOOP_FROM, again);
}

/* An access to a literal, or with an offset that it has no room for. */
static void expand_access(struct mach *m, struct insn access)
{
    if (access.mode == MODE_LITERAL) {
        put_named(m, A_ADRP, SCRATCH, NO_REG, &access, MODE_LITERAL);
        access.regs[FIELD_BASE] = SCRATCH;
    } else if (fits_signed(access.offset, 24) && is_offset(access.offset & 0xfff, access.size)) {
        ph_arm64_add(m, SCRATCH, access.regs[FIELD_BASE], access.offset & ~0xfff);
        access.regs[FIELD_BASE] = SCRATCH;
        access.offset &= 0xfff;
    } else {
        put_constant(m, SCRATCH, (uint64_t)(int64_t)access.offset);
        access.regs[FIELD_INDEX] = SCRATCH;
        access.offset = 0;
    }
    append_insn(&m->code, access);
}

static void expand(struct mach *m, const struct insn *insn)
{
    switch (insn->op) {
    case A_CONSTANT:
        put_constant(m, insn->regs[FIELD_MAIN], (uint64_t)insn->imm);
        break;
    case A_ADDRESS_OF:
        expand_address(m, insn);
        break;
    case A_GROW_STACK:
        ph_grow_stack(m, SCRATCH, insn->regs[FIELD_MAIN], insn->regs[FIELD_INDEX],
                      m->frame.stack_align);
        break;
    case A_COPY_LOOP:
        expand_copy(m, insn);
        break;
    case A_UPDATE_LOOP:
    case A_CAS_LOOP:
        ph_arm64_expand_retry_loop(m, insn);
        break;
    case A_COUNT:
        expand_count(m);
        break;
    default:
        expand_access(m, *insn);
        break;
    }
}

static void merge_last(struct mach *m)
{
    struct insn insn = VEC_POP(m->code.insns);
    ph_arm64_merge(m, &insn);
}

void ph_arm64_finish(struct mach *m, struct insn *insn)
{
    unsigned flags = ph_arm64_rows[insn->op].flags;
    if (UNLIKELY(m->code.insns.count > MAX_INSNS))
        ph_refuse_function(m->f, "the code is too long for this target's jumps");
    if (flags & EXPANDS || insn->mode == MODE_LITERAL ||
        (insn->mode == MODE_BASE && !is_offset(insn->offset, insn->size)))
        expand_last(m, expand);
    else if ((flags & (COMPARES | PAIRS) && !insn->is_pinned) || insn->op == A_ADD_IMM ||
             insn->op == A_SUB_IMM)
        merge_last(m);
}

void ph_arm64_branch(struct mach *m, struct insn *insn, label_id label)
{
    if (ph_arm64_rows[insn->op].flags & TESTS) {
        if (insn->cond == CC_NE)
            insn->op = variants_of(insn->op)->opposite;
        aim_jump(insn, label);
        return;
    }
    struct insn test = VEC_POP(m->code.insns);
    if (test.op != A_B_COND)
        ph_arm64_merge(m, &test);
    put_branch(m, test.cond, label);
    VEC_LAST(m->code.insns).origin = test.origin;
}
