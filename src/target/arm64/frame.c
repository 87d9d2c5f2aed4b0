/* AArch64 stack frames. From high addresses to low: an early record, the locals, the saved
 * registers, what alloc has taken, and the outgoing arguments. With the locals on top, the first
 * store of a small frame makes all of it, and a frame pointer reaches them with the wide, positive
 * offsets. Any other record is the first two of the saved registers. */
#include "mach/frame/probe.h"
#include "target/arm64/finish.h"

enum { RECORD_SIZE = 16 };

/* What one store can move the stack pointer by, and one load move it back. */
enum { MAX_PAIR_STEP = 496, MAX_SINGLE_STEP = 240 };

/* A function moves the stack pointer at most twice without touching the stack: for its locals, and
 * for its outgoing arguments. With steps of half the guard, its callee's first is then within it.
 */
static uint32_t max_unprobed(const struct frame *frame)
{
    return frame->probe_step / 2;
}

/* Whether save `i` goes in one instruction with the next. */
static bool starts_pair(const struct frame *frame, uint32_t i)
{
    return i + 1 < frame->num_saves && frame->saves[i].cls == frame->saves[i + 1].cls;
}

static uint32_t aligned_saves_size(const struct frame *frame)
{
    return (uint32_t)align_up(frame->saves_size, frame->stack_align);
}

/* From the frame address, or from an early record, to the saved registers. */
static uint32_t depth_of(const struct frame *frame)
{
    return frame->size - frame->outgoing_size - (uint32_t)frame->record.depth;
}

/* How much of that the first store takes. */
static uint32_t pushed_size(const struct frame *frame)
{
    uint32_t limit = starts_pair(frame, 0) ? MAX_PAIR_STEP : MAX_SINGLE_STEP;
    return frame->num_saves && depth_of(frame) <= limit ? depth_of(frame)
                                                        : aligned_saves_size(frame);
}

/* A debugger that has no unwind data does not look for the record beyond a probe. */
static void place_record(struct frame *frame, const struct module *module)
{
    bool is_early =
        frame->is_wrapped || (keeps_frame_records(module) &&
                              frame->locals_size > max_unprobed(frame) - frame->stack_align);
    if (frame->has_record && is_early) {
        frame->record = (struct early_record){
            {pointer_save(FP, -RECORD_SIZE), pointer_save(LR, -POINTER_SIZE)}, 2, RECORD_SIZE, 1};
        return;
    }
    if (frame->has_calls || frame->has_record)
        save_first(frame, LR);
    if (frame->has_record)
        save_first(frame, FP);
}

static void arrange(struct frame *frame, const struct mach *m)
{
    frame->probe_step = m->abi->guard_size / 2;
    place_record(frame, m->f->module);
    uint32_t locals = (uint32_t)align_up(frame->saves_size, frame->locals_align);
    uint32_t depth = (uint32_t)align_up(locals + frame->locals_size, frame->stack_align);
    int32_t saves = -frame->record.depth - (int32_t)depth; /* from the frame address */
    for (uint32_t i = 0, below = 0; i < frame->num_saves; below += frame->saves[i++].size)
        frame->saves[i].offset = saves + (int32_t)below;

    frame->size = (uint32_t)-saves + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? FP : SP;
    frame->incoming = !frame->has_pointer       ? (int32_t)frame->size
                      : has_early_record(frame) ? RECORD_SIZE
                                                : -saves;
    frame->locals = frame->incoming + saves + (int32_t)locals;
    frame->epilogue_length = (frame->num_saves + 1) / 2 + (depth != pushed_size(frame)) +
                             (frame->has_pointer || frame->outgoing_size);
}

/* ---- Moving the stack pointer --------------------------------------------------------------- */

/* Sets the stack pointer in one step, so that a signal finds it only where it was or is to be. */
static void set_stack(struct mach *m, unsigned base, int64_t distance)
{
    bool is_direct = is_addend((uint64_t)MAX(distance, -distance));
    ph_arm64_add(m, is_direct ? SP : SCRATCH, base, distance);
    if (!is_direct)
        put_imm(m, A_ADD_IMM, SP, SCRATCH, 0);
}

/* In what follows, the stack pointer is `*depth` below the frame address. `depth` is NULL where
 * that is counted from the frame register. */
static void describe_move(struct mach *m, int64_t distance, int64_t *depth)
{
    if (depth)
        append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, *depth -= distance);
}

static void raise_stack(struct mach *m, int64_t size, int64_t *depth)
{
    if (size == 0)
        return;
    set_stack(m, SP, size);
    describe_move(m, size, depth);
}

static void lower_stack(struct mach *m, int64_t size, int64_t *depth)
{
    const struct frame *frame = &m->frame;
    if (size > frame->probe_step) {
        ph_lower_stack(m, SCRATCH, (uint32_t)size, frame->stack_align,
                       depth ? (uint32_t)(*depth += size) : NONE);
    } else if (size) {
        put_imm(m, A_SUB_IMM, SP, SP, size);
        describe_move(m, -size, depth);
        if (size > max_unprobed(frame))
            m->isa->stack->touch(m);
    }
}

/* ---- Prologues and epilogues ---------------------------------------------------------------- */

static void push_record(struct mach *m)
{
    put_memory(m, A_STP_X, FP, MODE_PRE_INDEX, SP, -RECORD_SIZE)->regs[FIELD_EXTRA] = LR;
    append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, RECORD_SIZE);
    describe_record(m, UNWIND_SAVED);
    put_imm(m, A_ADD_IMM, FP, SP, 0);
    append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, FP, 0);
}

static void pop_record(struct mach *m)
{
    put_memory(m, A_LDP_X, FP, MODE_POST_INDEX, SP, RECORD_SIZE)->regs[FIELD_EXTRA] = LR;
    append_unwind(m, UNWIND_FRAME, CLASS_INT, SP, 0);
    describe_record(m, UNWIND_RESTORED);
}

/* Stores or loads save `i`, and the next if they are a pair. Returns the one after. */
static uint32_t transfer(struct mach *m, uint32_t i, bool loads, unsigned mode, int64_t offset)
{
    const struct save *save = &m->frame.saves[i];
    struct insn *insn = put_memory(m, transfer_row(m, save, loads), save->reg, mode, SP, offset);
    insn->size = save->size;
    if (!starts_pair(&m->frame, i))
        return i + 1;
    insn->op = variants_of(insn->op)->pair;
    insn->regs[FIELD_EXTRA] = save[1].reg;
    return i + 2;
}

static void transfer_all_but_first(struct mach *m, bool loads)
{
    for (uint32_t i = 1 + starts_pair(&m->frame, 0); i < m->frame.num_saves;)
        i = transfer(m, i, loads, MODE_BASE, m->frame.saves[i].offset - m->frame.saves[0].offset);
}

static void prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t pushed = pushed_size(frame), *depth = has_early_record(frame) ? NULL : &(int64_t){0};
    lower_stack(m, depth_of(frame) - pushed, depth);
    if (frame->num_saves) {
        transfer(m, 0, false, MODE_PRE_INDEX, -pushed);
        describe_move(m, -pushed, depth);
        transfer_all_but_first(m, false);
        describe_saves(m, UNWIND_SAVED);
    }
    if (frame->has_record && !has_early_record(frame)) {
        put_imm(m, A_ADD_IMM, FP, SP, 0);
        if (frame->has_pointer)
            append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, FP, 0);
    }
    lower_stack(m, frame->outgoing_size, frame->has_pointer ? NULL : depth);
}

static void epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t pushed = pushed_size(frame);
    int64_t *depth = has_early_record(frame) ? NULL : &(int64_t){frame->incoming};
    if (!frame->has_pointer) {
        raise_stack(m, frame->outgoing_size, depth);
    } else if (has_early_record(frame)) {
        set_stack(m, FP, -(int64_t)depth_of(frame));
    } else {
        set_stack(m, FP, 0);
        append_unwind(m, UNWIND_FRAME_REGISTER, CLASS_INT, SP, 0);
    }
    if (frame->num_saves) {
        transfer_all_but_first(m, true);
        transfer(m, 0, true, MODE_POST_INDEX, pushed);
        describe_move(m, pushed, depth);
        describe_saves(m, UNWIND_RESTORED);
    }
    raise_stack(m, depth_of(frame) - pushed, depth);
}

const struct framing ph_arm64_framing = {
    .arrange = arrange,
    .push_record = push_record,
    .pop_record = pop_record,
    .prologue = prologue,
    .epilogue = epilogue,
    .traces_leaves = true,
};
