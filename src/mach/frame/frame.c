/* Arranging an allocated function's frame: where its slots lie, and whether it has a frame record.
 *
 * A record comes first in its function, even where the rest of the prologue is shrink-wrapped. It
 * is then there at every fault, and a debugger that has no unwind data finds it. */
#include "base/bits.h"
#include "base/sort.h"
#include "mach/maps/maps.h"

/* The smallest come first, where short offsets reach the most of them. */
static void place_slots(struct mach *m)
{
    uint64_t size = m->result->frame_size;
    uint32_t align = MAX(m->result->frame_align, 1);
    uint64_t *order = NEW(m->arena, uint64_t, m->slots.count);
    for (uint32_t i = 0; i < m->slots.count; i++)
        order[i] = pair_key(m->slots.at[i].size, i);
    ph_sort_words(m->arena, order, m->slots.count);
    for (uint32_t i = 0; i < m->slots.count; i++) {
        struct slot *slot = &m->slots.at[(uint32_t)order[i]];
        assert(slot->align <= m->abi->stack_align);
        size = align_up(size, slot->align);
        slot->offset = (uint32_t)size;
        size += slot->size;
        align = MAX(align, slot->align);
    }
    if (size + m->frame.outgoing_size > MAX_STACK_BYTES)
        ph_refuse_function(m->f, "the stack frame takes more than 1 GiB");
    m->frame.locals_size = (uint32_t)size;
    m->frame.locals_align = align;
}

/* A crash reporter prints a line for each record, so it is given the very records that QBE makes.
 * QBE goes by the calls in the source, each of which has left a signature. */
static bool needs_record(const struct mach *m)
{
    const struct module *module = m->f->module;
    if (m->frame.has_pointer || m->frame.has_safepoints)
        return true;
    /* Without one, gdb sees no prologue, and stops before the parameters have been stored. */
    if (shows_all_memory(m) && keeps_frame_records(module))
        return true;
    if (keeps_backtraces(module))
        return m->abi->framing->traces_leaves || m->f->signatures.count > 1 || m->frame.is_variadic;
    return (keeps_frame_records(module) || m->abi->demands_frame_records) && m->frame.has_calls;
}

/* Where it sees no record, a debugger looks for a pushed return address at the stack pointer. */
static bool hides_return_address(const struct mach *m)
{
    uint32_t pushed = m->target->object->isa->pushed_by_call;
    return pushed && !m->frame.has_record && m->frame.size != pushed;
}

static void arrange_for_abi(struct mach *m)
{
    struct frame *frame = &m->frame;
    frame->num_saves = frame->saves_size = 0;
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++) {
        uint8_t size = m->abi->saved_sizes[cls];
        uint64_t saved = m->result->saved[cls];
        if (UNLIKELY(m->mapping) && cls == CLASS_INT)
            saved &= ph_written_registers(m);
        if (UNLIKELY(m->calls_keep_no_floats) && cls == CLASS_FLOAT)
            saved &= ph_named_registers(m, CLASS_FLOAT);
        FOR_BITS (reg, saved) {
            frame->saves[frame->num_saves++] = (struct save){(uint8_t)cls, (uint8_t)reg, size, 0};
            frame->saves_size += size;
        }
    }
    m->abi->framing->arrange(frame, m);
}

void ph_arrange_frame(struct mach *m)
{
    const struct module *module = m->f->module;
    place_slots(m);
    m->frame.stack_align = m->abi->stack_align;
    m->frame.red_zone = may_use_red_zone(module) ? m->abi->red_zone : 0;
    m->frame.variadics_size = m->frame.is_variadic ? m->abi->variadics_room : 0;
    m->frame.has_record = needs_record(m);
    arrange_for_abi(m);
    if (hides_return_address(m) && keeps_frame_records(module) && !keeps_backtraces(module)) {
        m->frame.has_record = true;
        arrange_for_abi(m);
    }
}

void ph_wrap_frame(struct mach *m)
{
    m->frame.is_wrapped = true;
    if (m->frame.has_record && !has_early_record(&m->frame))
        arrange_for_abi(m);
}
