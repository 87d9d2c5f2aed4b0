/* Allocating a selected function's registers. */
#include "mach/mach.h"

_Noreturn void ph_refuse_function(const struct func *f, const char *problem)
{
    const struct symbol *symbol = &f->module->symbols.at[f->symbol];
    source_place place =
        symbol->definition == NONE ? NONE : f->module->definitions.at[symbol->definition].place;
    ph_fail(f->arena->fault, PHIAL_ERR_INPUT, place, "in $%.*s, %s", STRING_ARGS(symbol->name),
            problem);
}

static bool reserves_frame_reg(const struct mach *m)
{
    return m->frame.has_pointer || m->frame.has_safepoints || keeps_frame_records(m->f->module) ||
           m->abi->demands_frame_records;
}

static void withhold(struct arena *arena, phial_ra_class *regs, uint8_t reg)
{
    uint8_t *order = NEW_COPY(arena, uint8_t, regs->order, regs->num_order);
    uint8_t *found = memchr(order, reg, regs->num_order);
    assert(found);
    memmove(found, found + 1, (size_t)(order + --regs->num_order - found));
    regs->order = order;
}

const phial_ra_machine *ph_restricted_machine(const struct mach *m)
{
    if (!reserves_frame_reg(m) && !m->options.max_regs)
        return &m->abi->machine;
    phial_ra_machine *machine = NEW_COPY(m->arena, phial_ra_machine, &m->abi->machine, 1);
    phial_ra_class *classes = NEW_COPY(m->arena, phial_ra_class, machine->classes, NUM_CLASSES);
    machine->classes = classes;
    if (reserves_frame_reg(m))
        withhold(m->arena, &classes[CLASS_INT], m->isa->frame_reg);
    for (unsigned cls = 0; m->options.max_regs && cls < NUM_CLASSES; cls++)
        classes[cls].num_order = MIN(classes[cls].num_order, m->options.max_regs);
    return machine;
}

/* The allocator's block b is the function's flow->order[b]. */
static void describe_flow(const struct mach *m, phial_ra_options *options)
{
    const struct flow *flow = m->flow;
    uint32_t *dominators = NEW(m->arena, uint32_t, flow->num_reached);
    dominators[0] = PHIAL_RA_NONE;
    for (uint32_t b = 1, count = flow->num_reached; b < count; b++)
        dominators[b] = flow->rank[flow->idom[flow->order[b]]];
    phial_ra_loop *loops = NEW(m->arena, phial_ra_loop, flow->num_loops - 1);
    for (uint32_t i = 1; i < flow->num_loops; i++)
        loops[i - 1] =
            (phial_ra_loop){flow->loops[i].first, flow->loops[i].end, flow->loops[i].irreducible};
    options->dominators = dominators;
    options->loops = loops;
    options->num_loops = flow->num_loops - 1;
}

static phial_status find_allocation(struct mach *m, phial_ra *ra)
{
    phial_ra_options options = {.allocator = m->options.allocator,
                                .frequencies_are_guesses = !m->f->profiled,
                                .skip_stats = !m->options.measure,
                                .trusted = true};
    if (options.allocator != PHIAL_RA_USE_LOCAL)
        describe_flow(m, &options);
    return phial_ra_run(ra, &m->func, &options, &m->result);
}

static phial_status keep_ranges(struct mach *m, phial_ra *ra)
{
    phial_status status = phial_ra_ranges(ra, &m->func, m->result, &m->ranges, &m->num_ranges);
    m->ranges = NEW_COPY(m->arena, phial_ra_range, m->ranges, m->num_ranges);
    return status;
}

void ph_allocate(struct mach *m, phial_ra *ra)
{
    m->func.machine = ph_restricted_machine(m);
    phial_status status = find_allocation(m, ra);
    if (status == PHIAL_OK && m->options.check)
        status = phial_ra_check(ra, &m->func, m->result);
    if (status == PHIAL_OK && m->f->debug && m->options.level > 0)
        status = keep_ranges(m, ra);
    if (status != PHIAL_OK) {
        struct string name = m->f->module->symbols.at[m->f->symbol].name;
        ph_fail(m->arena->fault, status, NONE, "allocating registers for $%.*s: %s",
                STRING_ARGS(name), phial_ra_error(ra));
    }
}
