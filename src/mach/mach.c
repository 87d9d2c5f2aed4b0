/* Allocating a selected function's registers, and planning its frame. */
#include "mach/mach.h"

#include "base/bits.h"
#include "base/sort.h"
#include "regalloc/context.h"

_Noreturn void ph_refuse_function(const struct func *f, const char *problem)
{
    const struct symbol *symbol = &f->module->symbols.at[f->symbol];
    uint32_t place =
        symbol->definition == NONE ? NONE : f->module->definitions.at[symbol->definition].place;
    ph_fail(f->arena->fault, PHIAL_ERR_INPUT, place, "in $%.*s, %s", STRING_ARGS(symbol->name),
            problem);
}

/* The target's machine, without the registers that this function may not be given. */
static const phial_ra_machine *restrict_machine(const struct mach *m)
{
    phial_ra_machine *machine = NEW_COPY(m->arena, phial_ra_machine, m->backend->machine, 1);
    phial_ra_class *classes = NEW_COPY(m->arena, phial_ra_class, machine->classes, NUM_CLASSES);
    machine->classes = classes;
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++) {
        uint8_t *order = NEW(m->arena, uint8_t, classes[cls].num_order);
        unsigned count = 0, limit = m->options.max_regs ? m->options.max_regs : UINT32_MAX;
        for (unsigned i = 0; i < classes[cls].num_order && count < limit; i++) {
            uint8_t reg = classes[cls].order[i];
            if (!(m->frame.has_pointer && cls == CLASS_INT && reg == m->backend->frame_reg))
                order[count++] = reg;
        }
        classes[cls].order = order;
        classes[cls].num_order = count;
    }
    return machine;
}

static phial_status find_allocation(struct mach *m, phial_ra *ra)
{
    if (m->options.local) {
        phial_ra_result *result = NEW(m->arena, phial_ra_result, 1);
        *result = ph_allocate_locally(m);
        m->result = result;
        return m->options.measure ? phial_ra_measure(ra, &m->func, result, &result->stats)
                                  : PHIAL_OK;
    }
    phial_ra_options options = {.allocator = m->options.allocator,
                                .frequencies_are_guesses = !m->f->profiled};
    return ph_ra_run(ra, &m->func, &options, m->flow, &m->result);
}

void ph_allocate(struct mach *m, phial_ra *ra)
{
    if (m->frame.has_pointer || m->options.max_regs)
        m->func.machine = restrict_machine(m);
    phial_status status = find_allocation(m, ra);
    if (status == PHIAL_OK && m->options.check)
        status = phial_ra_check(ra, &m->func, m->result);
    if (status != PHIAL_OK) {
        struct string name = m->f->module->symbols.at[m->f->symbol].name;
        ph_fail(m->arena->fault, status, NONE, "allocating registers for $%.*s: %s",
                STRING_ARGS(name), phial_ra_error(ra));
    }
}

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
        assert(slot->align <= STACK_ALIGN);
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

void ph_plan_frame(struct mach *m)
{
    struct frame *frame = &m->frame;
    place_slots(m);
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++)
        FOR_BITS (reg, m->result->saved[cls])
            frame->saves[frame->num_saves++] = (struct save){(uint8_t)cls, (uint8_t)reg, 0};
    m->backend->plan_frame(frame);
}
