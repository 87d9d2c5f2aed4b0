/* RISC-V stack frames. From high addresses to low: a variadic function's argument registers, the
 * saved registers, the locals, what alloc has taken, and the outgoing arguments.
 *
 * A frame record is the first two of the saved registers, and the frame register points just above
 * it, as the psABI says. QBE points it at the record itself, and crash reporters that were written
 * for QBE look there. So where backtraces are kept, a copy of the record lies above the record. */
#include "mach/frame/probe.h"
#include "target/rv64/finish.h"

/* The most that one instruction moves the stack pointer by, both ways. A frame of this size needs
 * no probe: with its callee's, it is still less than the guard. */
enum { MAX_STEP = 2032 };

enum { RECORD_SAVES = 2, RECORD_SIZE = POINTER_SIZE * RECORD_SAVES };

/* How much of the frame is made with an early record. */
static uint32_t early_size(const struct frame *frame)
{
    return has_early_record(frame) ? (uint32_t)frame->record.depth + RECORD_SIZE : 0;
}

/* From the frame address to the last of the saved registers. */
static uint32_t saves_depth(const struct frame *frame)
{
    uint32_t first = has_early_record(frame) ? early_size(frame) : (uint32_t)frame->record.depth;
    return first + frame->saves_size;
}

/* How much of the frame is there when the prologue saves the registers. */
static uint32_t first_step(const struct frame *frame)
{
    return frame->size <= MAX_STEP ? frame->size
                                   : (uint32_t)align_up(saves_depth(frame), frame->stack_align);
}

/* Sets the record's depth even if there is none: the saved registers start there. */
static void place_record(struct frame *frame, const struct module *module)
{
    int32_t depth = (int32_t)frame->variadics_size + (keeps_backtraces(module) ? RECORD_SIZE : 0);
    frame->record.depth = depth;
    if (frame->has_record && frame->is_wrapped) {
        frame->record = (struct early_record){
            {pointer_save(RA, -depth - POINTER_SIZE), pointer_save(FP, -depth - RECORD_SIZE)},
            2,
            depth,
            3};
        return;
    }
    if (frame->has_record)
        save_first(frame, FP);
    if (frame->has_calls || frame->has_record)
        save_first(frame, RA);
}

static void arrange(struct frame *frame, const struct mach *m)
{
    /* The first step may start below a caller's whole frame and the room for variadics. */
    frame->probe_step = m->abi->guard_size - MAX_STEP - m->abi->variadics_room;
    place_record(frame, m->f->module);
    uint32_t saved = saves_depth(frame);
    stack_saves_downward(frame, saved - frame->saves_size);

    uint32_t depth = (uint32_t)align_up(saved + frame->locals_size, frame->stack_align);
    frame->size = depth + frame->outgoing_size;
    frame->base_reg = frame->has_pointer ? FP : SP;
    frame->incoming = frame->has_pointer ? frame->record.depth : (int32_t)frame->size;
    frame->locals = frame->incoming - (int32_t)depth;
    frame->epilogue_length = frame->num_saves + (first_step(frame) != early_size(frame)) +
                             (frame->has_pointer || frame->size != first_step(frame));
}

/* Moves the stack pointer from one depth below the frame address to another. */
static void move_stack(struct mach *m, int64_t from, int64_t to)
{
    if (from == to)
        return;
    ph_rv64_add(m, SP, SP, from - to);
    if (!has_early_record(&m->frame))
        append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, to);
}

/* ---- Prologues and epilogues. The stack pointer is `depth` below the frame address. ---------- */

static void transfer(struct mach *m, const struct save *saves, uint32_t count, bool loads,
                     int64_t depth)
{
    for (uint32_t i = 0; i < count; i++)
        put_access(m, transfer_row(m, &saves[i], loads), saves[i].reg, SP, depth + saves[i].offset);
}

static void store_saves(struct mach *m, const struct save *saves, uint32_t count, int64_t depth)
{
    transfer(m, saves, count, false, depth);
    append_saves(m, UNWIND_SAVED, saves, count);
}

/* This comes before the other saves, since gdb reads no prologue beyond the store of a float. */
static void make_record(struct mach *m, const struct save *record, int64_t depth)
{
    store_saves(m, record, RECORD_SAVES, depth);
    if (keeps_backtraces(m->f->module))
        transfer(m, record, RECORD_SAVES, false, depth + RECORD_SIZE);
    ph_rv64_add(m, FP, SP, depth - m->frame.record.depth);
    if (m->frame.has_pointer || has_early_record(&m->frame))
        append_unwind(m, UNWIND_FRAME, CLASS_INT, FP, m->frame.record.depth);
}

static void push_record(struct mach *m)
{
    int64_t depth = early_size(&m->frame);
    ph_rv64_add(m, SP, SP, -depth);
    append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, depth);
    make_record(m, m->frame.record.saves, depth);
}

static void pop_record(struct mach *m)
{
    const struct early_record *record = &m->frame.record;
    int64_t depth = early_size(&m->frame);
    append_unwind(m, UNWIND_FRAME, CLASS_INT, SP, depth);
    transfer(m, record->saves, record->num_saves, true, depth);
    describe_record(m, UNWIND_RESTORED);
    ph_rv64_add(m, SP, SP, depth);
    append_unwind(m, UNWIND_FRAME_OFFSET, CLASS_INT, SP, 0);
}

static void prologue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t first = first_step(frame), rest = frame->size - first;
    move_stack(m, early_size(frame), first);
    uint32_t in_record = frame->has_record && !has_early_record(frame) ? RECORD_SAVES : 0;
    if (in_record)
        make_record(m, frame->saves, first);
    store_saves(m, frame->saves + in_record, frame->num_saves - in_record, first);
    if (!rest)
        return;
    bool follows_sp = !frame->has_pointer && !has_early_record(frame);
    ph_lower_stack(m, SCRATCH, (uint32_t)rest, frame->stack_align, follows_sp ? frame->size : NONE);
}

static void epilogue(struct mach *m)
{
    const struct frame *frame = &m->frame;
    int64_t first = first_step(frame);
    if (frame->has_pointer) {
        ph_rv64_add(m, SP, FP, frame->incoming - first);
        append_unwind(m, UNWIND_FRAME, CLASS_INT, SP, first);
    } else {
        move_stack(m, frame->size, first);
    }
    transfer(m, frame->saves, frame->num_saves, true, first);
    describe_saves(m, UNWIND_RESTORED);
    move_stack(m, first, early_size(frame));
}

const struct framing ph_rv64_framing = {
    .arrange = arrange,
    .push_record = push_record,
    .pop_record = pop_record,
    .prologue = prologue,
    .epilogue = epilogue,
    .traces_leaves = true,
};
