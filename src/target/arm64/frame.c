/* AArch64 stack frames. From high addresses to low: the locals, the saved registers, what alloc has
 * taken, and the outgoing arguments. With the locals on top, the first store of a small frame makes
 * all of it, and a frame pointer reaches them with the wide, positive offsets. */
#include "target/arm64/finish.h"

/* Stacks end in a guard of at least 64 KiB. No two accesses are further apart than twice this. */
enum { PROBE_STEP = 32 * 1024 };

/* What one store can move the stack pointer by, and one load move it back. */
enum { MAX_PAIR_STEP = 496, MAX_SINGLE_STEP = 240 };

/* Whether save `i` goes in one instruction with the next. */
static bool starts_pair(const struct frame *frame, uint32_t i)
{
    return i + 1 < frame->num_saves && frame->saves[i].cls == frame->saves[i + 1].cls;
}

static uint32_t saves_size(const struct frame *frame)
{
    return (uint32_t)align_up(8 * frame->num_saves, STACK_ALIGN);
}

/* From the frame address to the saved registers. */
static uint32_t depth_of(const struct frame *frame)
{
    return frame->size - frame->outgoing_size;
}

/* How much of that the first store takes. */
static uint32_t pushed_size(const struct frame *frame)
{
    uint32_t limit = starts_pair(frame, 0) ? MAX_PAIR_STEP : MAX_SINGLE_STEP;
    return frame->num_saves && depth_of(frame) <= limit ? depth_of(frame) : saves_size(frame);
}

void ph_arm64_plan_frame(struct frame *frame)
{
    if (frame->has_calls || frame->has_pointer)
        save_first(frame, LR);
    if (frame->has_pointer)
        save_first(frame, FP); /* with LR, a frame record */
    uint32_t locals = (uint32_t)align_up(8 * frame->num_saves, frame->locals_align);
    uint32_t depth = (uint32_t)align_up(locals + frame->locals_size, STACK_ALIGN);
    for (uint32_t i = 0; i < frame->num_saves; i++)
        frame->saves[i].offset = (int32_t)(8 * i - depth);

    uint32_t below = frame->has_pointer ? 0 : frame->outgoing_size;
    frame->size = depth + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? FP : SP;
    frame->locals = (int32_t)(below + locals);
    frame->incoming = (int32_t)(below + depth);
    frame->epilogue_length = (frame->num_saves + 1) / 2 + (depth != pushed_size(frame)) +
                             (frame->has_pointer || frame->outgoing_size);
}

/* Moves the stack pointer down to the address in SCRATCH, touching the stack on the way so that it
 * cannot step over the guard. */
static void probe_down(struct mach *m)
{
    uint32_t again = new_label(&m->code);
    append_label(&m->code, again);
    put_memory(m, A_LDR_X, ZR, MODE_BASE, SP, 0);
    put_imm(m, A_SUB_IMM, SP, SP, PROBE_STEP);
    put_regs(m, A_CMP_EXT, NO_REG, SP, SCRATCH)->imm = MOD_UXTX;
    put_branch(m, CC_HI, again);
    put_imm(m, A_ADD_IMM, SP, SCRATCH, 0);
    put_memory(m, A_LDR_X, ZR, MODE_BASE, SP, 0);
}

void ph_arm64_grow_stack(struct mach *m, unsigned result, unsigned size)
{
    put_regs(m, A_SUB_EXT, SCRATCH, SP, size)->imm = MOD_UXTX;
    put_imm(m, A_AND_IMM, SCRATCH, SCRATCH, -STACK_ALIGN);
    probe_down(m);
    ph_arm64_add(m, result, SP, m->frame.outgoing_size);
}

/* Adds to the stack pointer, which is `*depth` below the frame address. That is NULL once the
 * frame address is counted from the frame pointer. */
static void move_stack(struct mach *m, int64_t distance, int64_t *depth)
{
    if (distance == 0)
        return;
    if (depth)
        *depth -= distance;
    bool is_direct = is_addend((uint64_t)MAX(distance, -distance)) && distance >= -PROBE_STEP;
    if (is_direct) {
        ph_arm64_add(m, SP, SP, distance);
        if (depth)
            append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, *depth);
        return;
    }
    ph_arm64_add(m, SCRATCH, SP, distance);
    if (distance >= -PROBE_STEP) {
        put_imm(m, A_ADD_IMM, SP, SCRATCH, 0);
    } else {
        if (depth)
            append_unwind(m, UNWIND_FRAME, CLASS_INT, SCRATCH, *depth);
        probe_down(m);
    }
    if (depth)
        append_unwind(m, UNWIND_FRAME, CLASS_INT, SP, *depth);
}

/* Stores or loads save `i`, and the next if they are a pair. Returns the one after. */
static uint32_t transfer(struct mach *m, uint32_t i, bool loads, unsigned mode, int64_t offset)
{
    static const uint8_t rows[NUM_CLASSES][2] = {{A_STR_X, A_LDR_X}, {A_STR_D, A_LDR_D}};
    const struct save *save = &m->frame.saves[i];
    struct insn *insn = put_memory(m, rows[save->cls][loads], save->reg, mode, SP, offset);
    if (!starts_pair(&m->frame, i))
        return i + 1;
    insn->op += TO_PAIR;
    insn->regs[FIELD_EXTRA] = save[1].reg;
    return i + 2;
}

static void transfer_all_but_first(struct mach *m, bool loads)
{
    for (uint32_t i = 1 + starts_pair(&m->frame, 0); i < m->frame.num_saves;)
        i = transfer(m, i, loads, MODE_BASE, 8 * i);
}

void ph_arm64_prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t pushed = pushed_size(frame), depth = 0;
    move_stack(m, pushed - depth_of(frame), &depth);
    if (frame->num_saves) {
        transfer(m, 0, false, MODE_PRE_INDEX, -pushed);
        depth += pushed;
        append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, depth);
        transfer_all_but_first(m, false);
        describe_saves(m, UNWIND_SAVED);
    }
    if (frame->has_pointer) {
        put_imm(m, A_ADD_IMM, FP, SP, 0);
        append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, FP, 0);
    }
    move_stack(m, -(int64_t)frame->outgoing_size, frame->has_pointer ? NULL : &depth);
}

void ph_arm64_epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t pushed = pushed_size(frame), depth = frame->incoming;
    if (frame->has_pointer) {
        put_imm(m, A_ADD_IMM, SP, FP, 0);
        append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, SP, 0);
    } else {
        move_stack(m, frame->outgoing_size, &depth);
    }
    if (frame->num_saves) {
        transfer_all_but_first(m, true);
        transfer(m, 0, true, MODE_POST_INDEX, pushed);
        depth -= pushed;
        append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, depth);
        describe_saves(m, UNWIND_RESTORED);
    }
    move_stack(m, depth, &depth);
}
