/* Windows stack frames for x86-64.
 *
 * The unwinder is told the steps of one prologue, at the function's start. It knows an epilogue by
 * its very instructions: an add or a lea to %rsp, pops, and a return or a jump out. So there are
 * two shapes, of which the second is for a function whose stack pointer moves:
 *
 *     push %rbp; mov %rsp, %rbp       push %rbp
 *     push the others                 push the others
 *     sub $all, %rsp                  sub $vectors, %rsp; lea record(%rsp), %rbp
 *     save the vectors                save the vectors
 *     (the prologue ends)             (the prologue ends)
 *     ...                             sub $rest, %rsp ...
 *     restore the vectors             restore the vectors
 *     add $all, %rsp                  lea pushes(%rbp), %rsp
 *     pop; ret                        pop; ret
 *
 * In the first, the unwinder counts from %rsp, and a frame record is nothing to it. In the second
 * it counts from %rbp, which may be at most 240 bytes above %rsp when it is set, and above every
 * save. All the saves take 224 bytes below the record. */
#include "target/amd64/stack.h"

enum { RETURN_ADDRESS_SIZE = 8, RECORD_SIZE = 16 };

/* The integer registers come first among the saves. */
static uint32_t count_pushes(const struct frame *frame)
{
    uint32_t count = 0;
    while (count < frame->num_saves && frame->saves[count].cls == CLASS_INT)
        count++;
    return count;
}

/* From the frame address to the stack pointer, after `count` pushes. */
static uint32_t pushed_depth(uint32_t count)
{
    return RETURN_ADDRESS_SIZE + POINTER_SIZE * count;
}

/* The same to the last saved register, which is aligned. */
static uint32_t saves_depth(const struct frame *frame)
{
    return (uint32_t)align_up(RETURN_ADDRESS_SIZE + frame->saves_size, VECTOR_SIZE);
}

static void arrange(struct frame *frame, const struct mach *m)
{
    if (frame->has_record)
        save_first(frame, RBP);
    uint32_t depth = RETURN_ADDRESS_SIZE;
    for (struct save *save = frame->saves; save != frame->saves + frame->num_saves; save++) {
        depth = (uint32_t)align_up(depth + save->size, save->size);
        save->offset = -(int32_t)depth;
    }
    if (frame->has_calls)
        frame->outgoing_size = MAX(frame->outgoing_size, SHADOW_SIZE);
    if (frame->has_calls || frame->has_pointer || frame->locals_size)
        depth = (uint32_t)align_up(depth + frame->locals_size, frame->stack_align);
    frame->size = depth + (frame->has_calls || frame->has_pointer ? frame->outgoing_size : 0);
    frame->base_reg = frame->has_pointer ? RBP : RSP;
    frame->incoming = frame->has_pointer ? RECORD_SIZE : (int32_t)frame->size;
    frame->locals = frame->incoming - (int32_t)depth;
    frame->epilogue_length =
        frame->num_saves + (frame->has_pointer || frame->size > pushed_depth(count_pushes(frame)));
    frame->probe_step = m->abi->guard_size;
    frame->at_entry = true;
}

/* ---- Prologues and epilogues ---------------------------------------------------------------- */

static void describe_step(struct mach *m, enum unwind_event event, unsigned reg, int64_t offset)
{
    append_insn(
        &m->code,
        (struct insn){.op = M_UNWIND, .cond = event, .symbol = reg, .offset = (int32_t)offset});
}

/* Touches each page of the next `size` bytes, as __chkstk would, before the stack pointer moves. */
static void probe(struct mach *m, int64_t size)
{
    int64_t step = m->frame.probe_step;
    label_id again = new_label(&m->code);
    struct insn jump = make_insn(X_JCC, 0);
    jump.cond = CC_GE;
    put_imm(m, X_CONST_S32, R11, -step);
    append_label(&m->code, again);
    put_memory(m, X_TEST, RSP, RSP, 0);
    VEC_LAST(m->code.insns).regs[FIELD_INDEX] = R11;
    put_imm(m, X_SUB_IMM, R11, step);
    put_imm(m, X_CMP_IMM, R11, -size);
    append_jump(m, jump, again);
}

static void set_pointer(struct mach *m, uint32_t depth)
{
    if (depth == RECORD_SIZE)
        put_regs(m, X_MOV, RBP, RSP);
    else
        put_memory(m, X_LEA, RBP, RSP, depth - RECORD_SIZE);
}

static void transfer_vector(struct mach *m, enum row_name op, const struct save *save)
{
    put_memory(m, op, save->reg, m->frame.base_reg, m->frame.incoming + save->offset);
}

static void prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    uint32_t num_pushes = count_pushes(frame), pushed = pushed_depth(num_pushes);
    for (uint32_t i = 0; i < num_pushes; i++) {
        put_regs(m, X_PUSH, NO_REG, frame->saves[i].reg);
        describe_step(m, UNWIND_PUSHED, frame->saves[i].reg, 0);
        if (i == 0 && frame->has_record && !frame->has_pointer)
            set_pointer(m, RECORD_SIZE);
    }
    if (frame->size - pushed >= frame->probe_step)
        probe(m, frame->size - pushed);

    uint32_t depth = frame->has_pointer ? saves_depth(frame) : frame->size;
    if (depth > pushed) {
        put_imm(m, X_SUB_IMM, RSP, depth - pushed);
        describe_step(m, UNWIND_LOWERED, RSP, depth - pushed);
    }
    if (frame->has_pointer) {
        set_pointer(m, depth);
        describe_step(m, UNWIND_POINTER_SET, RBP, depth - RECORD_SIZE);
    }
    for (uint32_t i = num_pushes; i < frame->num_saves; i++) {
        const struct save *save = &frame->saves[i];
        transfer_vector(m, X_MOVUPS_STORE, save);
        describe_step(m, UNWIND_VECTOR_SAVED, save->reg, (int64_t)depth + save->offset);
    }
    describe_step(m, UNWIND_PROLOGUE_ENDED, 0, 0);

    if (frame->size > depth)
        put_imm(m, X_SUB_IMM, RSP, frame->size - depth);
    if (frame->has_pointer)
        m->isa->stack->touch(m); /* an alloc takes its first step from here */
}

static void epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    uint32_t num_pushes = count_pushes(frame), pushed = pushed_depth(num_pushes);
    for (uint32_t i = num_pushes; i < frame->num_saves; i++)
        transfer_vector(m, X_MOVUPS, &frame->saves[i]);
    if (frame->has_pointer)
        put_memory(m, X_LEA, RSP, RBP, RECORD_SIZE - (int64_t)pushed);
    else if (frame->size > pushed)
        put_imm(m, X_ADD_IMM, RSP, frame->size - pushed);
    for (uint32_t i = num_pushes; i-- > 0;)
        put_regs(m, X_POP, NO_REG, frame->saves[i].reg);
}

const struct framing ph_amd64_windows_framing = {
    .arrange = arrange,
    .prologue = prologue,
    .epilogue = epilogue,
    .saves_outlive_epilogue = true, /* as far as the unwinder is told */
    .after_landing_call = X_NOP,
    .leaving_jump = X_JMP_LEAVING,
};
