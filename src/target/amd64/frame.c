/* System V stack frames for x86-64: registers are pushed, and a leaf keeps its locals in the red
 * zone if it may and they fit there. A frame record is always an early one.
 *
 * A call touches the stack, so a function may move the stack pointer by just less than the guard
 * before it must touch it again. */
#include "mach/frame/probe.h"
#include "target/amd64/stack.h"

enum { RETURN_ADDRESS_SIZE = 8, RECORD_SIZE = 16, CACHE_LINE_SIZE = 64 };

/* From the frame address to the last of the saved registers. */
static uint32_t saves_depth(const struct frame *frame)
{
    return (frame->has_record ? RECORD_SIZE : RETURN_ADDRESS_SIZE) + frame->saves_size;
}

static bool saves_in_red_zone(const struct frame *frame)
{
    return frame->size < saves_depth(frame);
}

/* How far the stack pointer moves after the pushes. */
static uint32_t unpushed_size(const struct frame *frame)
{
    return saves_in_red_zone(frame) ? 0 : frame->size - saves_depth(frame);
}

/* `depth` is from the frame address to the locals. A leaf that leaves the stack pointer alone can
 * be unwound without a record or unwind data. */
static uint32_t leaf_size(const struct frame *frame, const struct module *module, uint32_t depth)
{
    if (keeps_frame_records(module) && !frame->has_record &&
        depth - RETURN_ADDRESS_SIZE <= frame->red_zone)
        return RETURN_ADDRESS_SIZE;
    return depth - saves_depth(frame) <= frame->red_zone ? saves_depth(frame) : depth;
}

static void arrange(struct frame *frame, const struct mach *m)
{
    if (frame->has_record)
        frame->record = (struct early_record){{pointer_save(RBP, -RECORD_SIZE)}, 1, RECORD_SIZE, 1};
    uint32_t saved = saves_depth(frame);
    stack_saves_downward(frame, saved - frame->saves_size);

    bool is_leaf = !frame->has_calls && !frame->has_pointer;
    uint32_t align = is_leaf ? MAX(frame->locals_align, 8) : frame->stack_align;
    uint32_t depth = (uint32_t)align_up(saved + frame->locals_size, align);
    frame->size = is_leaf ? leaf_size(frame, m->f->module, depth) : depth + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? RBP : RSP;
    frame->incoming = frame->has_pointer ? RECORD_SIZE : (int32_t)frame->size;
    frame->locals = frame->incoming - (int32_t)depth;
    frame->epilogue_length = frame->num_saves + (unpushed_size(frame) || frame->has_pointer);
    /* Probes a whole page apart would all compete for one set of the cache. */
    frame->probe_step = m->abi->guard_size - CACHE_LINE_SIZE;
    frame->at_entry =
        unpushed_size(frame) + frame->outgoing_align - frame->stack_align >= frame->probe_step;
}

/* ---- Prologues and epilogues ---------------------------------------------------------------- */

static void push_record(struct mach *m)
{
    put_regs(m, X_PUSH, NO_REG, RBP);
    append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, RSP, RECORD_SIZE);
    describe_record(m, UNWIND_SAVED);
    put_regs(m, X_MOV, RBP, RSP);
    append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, RBP, 0);
}

static void pop_record(struct mach *m)
{
    put_regs(m, X_POP, NO_REG, RBP);
    append_unwind(m, UNWIND_FRAME, CLASS_INT, RSP, RETURN_ADDRESS_SIZE);
}

/* States that `reg` is `depth` below the frame address, unless a record says where that is. */
static void describe_depth(struct mach *m, enum unwind_event event, unsigned reg, int64_t depth)
{
    if (!m->frame.has_record)
        append_unwind(m, event, CLASS_INT, reg, depth);
}

static void make_small_frame(struct mach *m, int64_t size)
{
    const struct frame *frame = &m->frame;
    put_imm(m, X_SUB_IMM, RSP, size);
    describe_depth(m, UNWIND_FRAME_OFFSET, RSP, frame->size);
    if (frame->outgoing_align > frame->stack_align)
        put_imm(m, X_AND_IMM, RSP, -(int64_t)frame->outgoing_align);
    if (frame->has_pointer)
        m->isa->stack->touch(m); /* an alloc takes its first step from here */
}

static void prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    for (const struct save *save = frame->saves; save != frame->saves + frame->num_saves; save++) {
        if (saves_in_red_zone(frame)) {
            put_memory(m, X_MOV_STORE, save->reg, RSP, frame->incoming + save->offset);
        } else {
            put_regs(m, X_PUSH, NO_REG, save->reg);
            describe_depth(m, UNWIND_FRAME_OFFSET, RSP, -save->offset);
        }
    }
    if (frame->at_entry)
        ph_lower_stack(m, R11, unpushed_size(frame), frame->outgoing_align,
                       frame->has_record ? NONE : frame->size);
    else if (unpushed_size(frame) || frame->outgoing_align > frame->stack_align)
        make_small_frame(m, unpushed_size(frame));
    /* Until now, each register still held what its copy does. */
    describe_saves(m, UNWIND_SAVED);
}

static void epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    if (frame->has_pointer) {
        put_memory(m, X_LEA, RSP, RBP, frame->incoming - (int64_t)saves_depth(frame));
    } else if (unpushed_size(frame)) {
        put_imm(m, X_ADD_IMM, RSP, unpushed_size(frame));
        describe_depth(m, UNWIND_FRAME_OFFSET, RSP, saves_depth(frame));
    }
    for (uint32_t i = frame->num_saves; i-- > 0;) {
        const struct save *save = &frame->saves[i];
        if (saves_in_red_zone(frame)) {
            put_memory(m, X_MOV, save->reg, RSP, frame->incoming + save->offset);
        } else {
            put_regs(m, X_POP, NO_REG, save->reg);
            describe_depth(m, UNWIND_FRAME_OFFSET, RSP, -save->offset - save->size);
        }
    }
}

const struct framing ph_amd64_framing = {
    .arrange = arrange,
    .push_record = push_record,
    .pop_record = pop_record,
    .prologue = prologue,
    .epilogue = epilogue,
    .saves_outlive_epilogue = true, /* a signal handler leaves them alone */
};
