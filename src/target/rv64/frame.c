/* RISC-V stack frames. From high addresses to low: a variadic function's argument registers, the
 * saved registers, the locals, what alloc has taken, and the outgoing arguments. A frame pointer
 * points just above the saved registers, of which the first two are then a frame record. */
#include "target/rv64/finish.h"

/* The most that one instruction moves the stack pointer by, both ways. A frame of this size
 * needs no probe: with its callee's, it is still less than a page. */
enum { MAX_STEP = 2032 };

static uint32_t variadics_size(const struct frame *frame)
{
    return frame->is_variadic ? 8 * NUM_ARGS : 0;
}

static uint32_t saves_size(const struct frame *frame)
{
    return variadics_size(frame) + 8 * frame->num_saves;
}

/* How much of the frame is made before the registers are saved. */
static uint32_t first_step(const struct frame *frame)
{
    return frame->size <= MAX_STEP ? frame->size
                                   : (uint32_t)align_up(saves_size(frame), STACK_ALIGN);
}

void ph_rv64_plan_frame(struct frame *frame)
{
    if (frame->has_pointer)
        save_first(frame, FP);
    if (frame->has_calls || frame->has_pointer)
        save_first(frame, RA);
    for (uint32_t i = 0; i < frame->num_saves; i++)
        frame->saves[i].offset = -(int32_t)(variadics_size(frame) + 8 * (i + 1));

    uint32_t depth = (uint32_t)align_up(saves_size(frame) + frame->locals_size, STACK_ALIGN);
    frame->size = depth + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? FP : SP;
    frame->incoming = (int32_t)(frame->has_pointer ? variadics_size(frame) : frame->size);
    frame->locals = frame->incoming - (int32_t)depth;
    frame->epilogue_length = frame->num_saves + (first_step(frame) != 0) +
                             (frame->has_pointer || frame->size != first_step(frame));
}

/* Moves the stack pointer down to the address in SCRATCH, touching each page on the way so that it
 * cannot step over a guard page. */
static void probe_down(struct mach *m)
{
    uint32_t again = new_label(&m->code);
    append_label(&m->code, again);
    put_access(m, R_LD, ZERO, SP, 0);
    put_with_imm(m, R_ADDI, SP, SP, -PROBE_INTERVAL / 2);
    put_loop_end(m, CC_LTU, SCRATCH, SP, again);
    put_regs(m, R_MV, SP, SCRATCH, NO_REG);
    put_access(m, R_LD, ZERO, SP, 0);
}

void ph_rv64_grow_stack(struct mach *m, unsigned result, unsigned size)
{
    put_regs(m, R_SUB, SCRATCH, SP, size);
    put_with_imm(m, R_ANDI, SCRATCH, SCRATCH, -STACK_ALIGN);
    probe_down(m);
    ph_rv64_add(m, result, SP, m->frame.outgoing_size);
}

/* Adds to the stack pointer, which is then `depth` below the frame address. */
static void move_stack(struct mach *m, int64_t distance, int64_t depth)
{
    if (distance == 0)
        return;
    ph_rv64_add(m, SP, SP, distance);
    append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, depth);
}

static void transfer_saves(struct mach *m, enum row_name for_ints, enum row_name for_floats)
{
    int64_t depth = first_step(&m->frame);
    for (uint32_t i = 0; i < m->frame.num_saves; i++) {
        struct save save = m->frame.saves[i];
        put_access(m, save.cls == CLASS_INT ? for_ints : for_floats, save.reg, SP,
                   depth + save.offset);
    }
}

void ph_rv64_prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t first = first_step(frame), rest = frame->size - first;
    move_stack(m, -first, first);
    transfer_saves(m, R_SD, R_FSD);
    describe_saves(m, UNWIND_SAVED);
    if (frame->has_pointer) {
        ph_rv64_add(m, FP, SP, first - frame->incoming);
        append_unwind(m, UNWIND_FRAME, CLASS_INT, FP, frame->incoming);
    }
    if (!rest)
        return;
    ph_rv64_add(m, SCRATCH, SP, -rest);
    if (!frame->has_pointer)
        append_unwind(m, UNWIND_FRAME, CLASS_INT, SCRATCH, frame->size);
    probe_down(m);
    if (!frame->has_pointer)
        append_unwind(m, UNWIND_FRAME, CLASS_INT, SP, frame->size);
}

void ph_rv64_epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t first = first_step(frame);
    if (frame->has_pointer) {
        ph_rv64_add(m, SP, FP, frame->incoming - first);
        append_unwind(m, UNWIND_FRAME, CLASS_INT, SP, first);
    } else {
        move_stack(m, frame->size - first, first);
    }
    transfer_saves(m, R_LD, R_FLD);
    describe_saves(m, UNWIND_RESTORED);
    move_stack(m, first, 0);
}
