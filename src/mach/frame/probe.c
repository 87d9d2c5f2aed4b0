/* Growing the stack in steps. Every target runs the same loop:
 *
 *             limit = the new stack pointer + step
 *             goto test
 *     again:  sp -= step; touch
 *     test:   if (sp > limit) goto again
 *             sp = limit - step; touch
 *
 * So the stack pointer never goes below where it is to end. The comparison is signed, so that a
 * size beyond the address space still runs into the guard. */
#include "mach/frame/probe.h"

static void probe_down(struct mach *m, unsigned limit)
{
    const struct stack_steps *stack = m->isa->stack;
    unsigned sp = m->isa->stack_reg;
    int64_t step = m->frame.probe_step;
    label_id again = new_label(&m->code), test = new_label(&m->code);
    append_goto(m, test);
    append_label(&m->code, again);
    stack->add(m, sp, sp, -step);
    stack->touch(m);
    append_label(&m->code, test);
    stack->jump_if_above(m, limit, again);
    stack->add(m, sp, limit, -step);
    stack->touch(m);
}

/* Turns the address that is needed into the limit. */
static void align_limit(struct mach *m, unsigned limit, uint32_t align)
{
    m->isa->stack->align_down(m, limit, align);
    m->isa->stack->add(m, limit, limit, m->frame.probe_step);
}

void ph_lower_stack(struct mach *m, unsigned limit, uint32_t size, uint32_t align, uint32_t depth)
{
    unsigned sp = m->isa->stack_reg;
    int64_t step = m->frame.probe_step;
    if (align > m->frame.stack_align) {
        m->isa->stack->add(m, limit, sp, -(int64_t)size);
        align_limit(m, limit, align);
    } else {
        m->isa->stack->add(m, limit, sp, step - size);
    }
    if (depth != NONE)
        append_unwind(m, UNWIND_FRAME, CLASS_INT, limit, depth - step);
    probe_down(m, limit);
    if (depth != NONE)
        append_unwind(m, UNWIND_FRAME, CLASS_INT, sp, depth);
}

void ph_grow_stack(struct mach *m, unsigned limit, unsigned result, unsigned size, uint32_t align)
{
    m->isa->stack->stack_minus(m, limit, size);
    align_limit(m, limit, align);
    probe_down(m, limit);
    m->isa->stack->add(m, result, m->isa->stack_reg, m->frame.outgoing_size);
}
