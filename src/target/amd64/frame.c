/* x86-64 stack frames: registers are pushed, and a leaf keeps its locals below the stack pointer if
 * they fit there. */
#include "target/amd64/amd64.h"

enum { RED_ZONE = 128, RETURN_ADDRESS_SIZE = 8 };

static uint32_t pushed_size(const struct frame *frame)
{
    return RETURN_ADDRESS_SIZE + 8 * frame->num_saves;
}

void ph_amd64_plan_frame(struct frame *frame)
{
    if (frame->has_pointer) {
        memmove(frame->saves + 1, frame->saves, frame->num_saves++ * sizeof *frame->saves);
        frame->saves[0] = (struct save){CLASS_INT, RBP, 0};
    }
    for (uint32_t i = 0; i < frame->num_saves; i++)
        frame->saves[i].offset = -RETURN_ADDRESS_SIZE - 8 * (int32_t)(i + 1);

    uint32_t pushed = pushed_size(frame);
    bool is_leaf = !frame->has_calls && !frame->has_pointer;
    uint32_t align = is_leaf ? MAX(frame->locals_align, 8) : STACK_ALIGN;
    uint32_t depth = (uint32_t)align_up(pushed + frame->locals_size, align);
    frame->size = is_leaf && depth - pushed <= RED_ZONE ? pushed : depth + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? RBP : RSP;
    frame->incoming = frame->has_pointer ? 16 : (int32_t)frame->size;
    frame->locals = frame->incoming - (int32_t)depth;
    frame->epilogue_length = frame->num_saves + (frame->size != pushed || frame->has_pointer);
    frame->at_entry = frame->size - pushed >= PROBE_INTERVAL;
}

static void put_regs(struct mach *m, enum row_name op, unsigned reg, unsigned rm)
{
    append_insn(&m->code, make_on_regs(op, 8, reg, rm));
}

static void put_imm(struct mach *m, enum row_name op, unsigned rm, int64_t imm)
{
    append_insn(&m->code, make_on_regs(op, 8, NO_REG, rm))->imm = imm;
}

static void put_memory(struct mach *m, enum row_name op, unsigned reg, unsigned base,
                       int64_t offset)
{
    struct insn *insn = append_insn(&m->code, make_on_regs(op, 8, reg, base));
    insn->mode = MODE_BASE;
    insn->offset = (int32_t)offset;
}

/* Moves the stack pointer down to the address in `bottom`, touching each page on the way so that it
 * cannot step over a guard page. */
static void probe_down_to(struct mach *m, unsigned bottom)
{
    uint32_t again = new_label(&m->code);
    struct insn jump = make_insn(X_JCC, 0);
    jump.cond = CC_A;
    append_label(&m->code, again);
    put_memory(m, X_TEST, RSP, RSP, 0);
    put_imm(m, X_SUB_IMM, RSP, PROBE_INTERVAL);
    put_regs(m, X_CMP, RSP, bottom);
    append_jump(m, jump, again);
    put_regs(m, X_MOV, RSP, bottom);
    put_memory(m, X_TEST, RSP, RSP, 0);
}

void ph_amd64_grow_stack(struct mach *m, unsigned result, unsigned size)
{
    put_regs(m, X_MOV, result, RSP);
    put_regs(m, X_SUB, result, size);
    put_imm(m, X_AND_IMM, result, -(int64_t)m->frame.outgoing_align);
    probe_down_to(m, result);
    if (m->frame.outgoing_size)
        put_imm(m, X_ADD_IMM, result, m->frame.outgoing_size);
}

void ph_amd64_prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    bool follows_rsp = true; /* the frame address is counted from it */
    for (uint32_t i = 0; i < frame->num_saves; i++) {
        struct save save = frame->saves[i];
        put_regs(m, X_PUSH, NO_REG, save.reg);
        if (follows_rsp)
            append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, RSP, -save.offset);
        if (frame->has_pointer && i == 0) {
            append_unwind(m, UNWIND_SAVED, CLASS_INT, RBP, save.offset);
            put_regs(m, X_MOV, RBP, RSP);
            append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, RBP, 0);
            follows_rsp = false;
        }
    }

    uint32_t rest = frame->size - pushed_size(frame);
    if (frame->at_entry) {
        put_memory(m, X_LEA, R11, RSP, -(int64_t)rest);
        if (follows_rsp)
            append_unwind(m, UNWIND_FRAME, CLASS_INT, R11, frame->size);
        probe_down_to(m, R11);
    } else if (rest) {
        put_imm(m, X_SUB_IMM, RSP, rest);
    }
    if (rest && follows_rsp)
        append_unwind(m, frame->at_entry ? UNWIND_FRAME : UNWIND_FRAME_OFFSET, CLASS_INT, RSP,
                      frame->size);
    if (frame->outgoing_align > STACK_ALIGN)
        put_imm(m, X_AND_IMM, RSP, -(int64_t)frame->outgoing_align);
    /* Until now, each register still held what its copy does. */
    for (uint32_t i = frame->has_pointer; i < frame->num_saves; i++)
        append_unwind(m, UNWIND_SAVED, CLASS_INT, frame->saves[i].reg, frame->saves[i].offset);
}

void ph_amd64_epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    uint32_t pushed = pushed_size(frame);
    if (frame->has_pointer) {
        put_memory(m, X_LEA, RSP, RBP, frame->incoming - (int64_t)pushed);
    } else if (frame->size != pushed) {
        put_imm(m, X_ADD_IMM, RSP, frame->size - pushed);
        append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, RSP, pushed);
    }
    for (uint32_t i = frame->num_saves; i-- > 0;) {
        put_regs(m, X_POP, NO_REG, frame->saves[i].reg);
        if (!frame->has_pointer || i == 0)
            append_unwind(m, frame->has_pointer ? UNWIND_FRAME : UNWIND_FRAME_OFFSET, CLASS_INT,
                          RSP, -frame->saves[i].offset - 8);
    }
}
