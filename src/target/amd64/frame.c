/* x86-64 stack frames: registers are pushed, and a leaf keeps its locals in the red zone if it may
 * and they fit there. A frame record is always an early one.
 *
 * A call touches the stack, so a function may move the stack pointer by just less than the guard
 * before it must touch it again. */
#include "target/amd64/amd64.h"

enum { RED_ZONE = 128, RETURN_ADDRESS_SIZE = 8, RECORD_SIZE = 16, PROBE_STEP = GUARD_SIZE };

/* From the frame address to the last of the saved registers. */
static uint32_t saves_depth(const struct frame *frame)
{
    return (frame->has_record ? RECORD_SIZE : RETURN_ADDRESS_SIZE) + 8 * frame->num_saves;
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
    if (!may_use_red_zone(module))
        return depth;
    if (keeps_frame_records(module) && !frame->has_record &&
        depth - RETURN_ADDRESS_SIZE <= RED_ZONE)
        return RETURN_ADDRESS_SIZE;
    return depth - saves_depth(frame) <= RED_ZONE ? saves_depth(frame) : depth;
}

void ph_amd64_arrange_frame(struct frame *frame, const struct module *module)
{
    if (frame->has_record)
        frame->record = (struct early_record){{{CLASS_INT, RBP, -RECORD_SIZE}}, 1, RECORD_SIZE, 1};
    uint32_t saved = saves_depth(frame);
    for (uint32_t i = 0; i < frame->num_saves; i++)
        frame->saves[i].offset = (int32_t)(8 * (frame->num_saves - 1 - i) - saved);

    bool is_leaf = !frame->has_calls && !frame->has_pointer;
    uint32_t align = is_leaf ? MAX(frame->locals_align, 8) : STACK_ALIGN;
    uint32_t depth = (uint32_t)align_up(saved + frame->locals_size, align);
    frame->size = is_leaf ? leaf_size(frame, module, depth) : depth + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? RBP : RSP;
    frame->incoming = frame->has_pointer ? RECORD_SIZE : (int32_t)frame->size;
    frame->locals = frame->incoming - (int32_t)depth;
    frame->epilogue_length = frame->num_saves + (unpushed_size(frame) || frame->has_pointer);
    frame->at_entry = unpushed_size(frame) + frame->outgoing_align - STACK_ALIGN >= PROBE_STEP;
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

/* ---- Growing the stack ---------------------------------------------------------------------- */

static void probe(struct mach *m)
{
    put_memory(m, X_TEST, RSP, RSP, 0);
}

/* Moves the stack pointer down to PROBE_STEP below `limit`, touching the stack after each step. The
 * comparison is signed, so that a size beyond the address space still runs into the guard. */
static void probe_down(struct mach *m, unsigned limit)
{
    label_id again = new_label(&m->code), test = new_label(&m->code);
    struct insn jump = make_insn(X_JCC, 0);
    jump.cond = CC_G;
    append_goto(m, test);
    append_label(&m->code, again);
    put_imm(m, X_SUB_IMM, RSP, PROBE_STEP);
    probe(m);
    append_label(&m->code, test);
    put_regs(m, X_CMP, RSP, limit);
    append_jump(m, jump, again);
    put_memory(m, X_LEA, RSP, limit, -PROBE_STEP);
    probe(m);
}

/* Turns the address that is needed into the limit for probe_down(). */
static void align_limit(struct mach *m, unsigned reg)
{
    put_imm(m, X_AND_IMM, reg, -(int64_t)m->frame.outgoing_align);
    put_imm(m, X_ADD_IMM, reg, PROBE_STEP);
}

void ph_amd64_grow_stack(struct mach *m, unsigned result, unsigned size)
{
    put_regs(m, X_MOV, result, RSP);
    put_regs(m, X_SUB, result, size);
    align_limit(m, result);
    probe_down(m, result);
    put_memory(m, X_LEA, result, RSP, m->frame.outgoing_size);
}

/* ---- Prologues and epilogues ---------------------------------------------------------------- */

void ph_amd64_push_record(struct mach *m)
{
    put_regs(m, X_PUSH, NO_REG, RBP);
    append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, RSP, RECORD_SIZE);
    describe_record(m, UNWIND_SAVED);
    put_regs(m, X_MOV, RBP, RSP);
    append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, RBP, 0);
}

void ph_amd64_pop_record(struct mach *m)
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

static void make_large_frame(struct mach *m, int64_t size)
{
    const struct frame *frame = &m->frame;
    bool realigns = frame->outgoing_align > STACK_ALIGN;
    put_memory(m, X_LEA, R11, RSP, realigns ? -size : PROBE_STEP - size);
    if (realigns)
        align_limit(m, R11);
    describe_depth(m, UNWIND_FRAME, R11, (int64_t)frame->size - PROBE_STEP);
    probe_down(m, R11);
    describe_depth(m, UNWIND_FRAME, RSP, frame->size);
}

static void make_small_frame(struct mach *m, int64_t size)
{
    const struct frame *frame = &m->frame;
    put_imm(m, X_SUB_IMM, RSP, size);
    describe_depth(m, UNWIND_FRAME_OFFSET, RSP, frame->size);
    if (frame->outgoing_align > STACK_ALIGN)
        put_imm(m, X_AND_IMM, RSP, -(int64_t)frame->outgoing_align);
    if (frame->has_pointer)
        probe(m); /* an alloc takes its first step from here */
}

void ph_amd64_prologue(struct mach *m)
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
        make_large_frame(m, unpushed_size(frame));
    else if (unpushed_size(frame) || frame->outgoing_align > STACK_ALIGN)
        make_small_frame(m, unpushed_size(frame));
    /* Until now, each register still held what its copy does. */
    describe_saves(m, UNWIND_SAVED);
}

void ph_amd64_epilogue(struct mach *m)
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
            describe_depth(m, UNWIND_FRAME_OFFSET, RSP, -save->offset - 8);
        }
    }
}
