/* Allocating a selected function's registers. */
#include "mach/maps/maps.h"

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
    if (!reserves_frame_reg(m) && !m->options.max_regs && !m->vector_size)
        return &m->abi->machine;
    phial_ra_machine *machine = NEW_COPY(m->arena, phial_ra_machine, &m->abi->machine, 1);
    phial_ra_class *classes = NEW_COPY(m->arena, phial_ra_class, machine->classes, NUM_CLASSES);
    machine->classes = classes;
    if (m->vector_size) {
        classes[CLASS_FLOAT].spill_size = m->vector_size;
        classes[CLASS_FLOAT].spill_align = VECTOR_SIZE;
    }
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

static uint64_t mask_in_class(phial_ra_loc loc, enum reg_class cls)
{
    return loc == phial_ra_reg_loc(cls, phial_ra_reg_of(loc)) ? bit(phial_ra_reg_of(loc)) : 0;
}

static bool is_larger(const struct mach *m, value_id value, unsigned size)
{
    return !size || (value != NONE && m->func.sizes[value].size > size);
}

/* Those that hold values of more than `size` bytes. */
static uint64_t find_registers(const struct mach *m, enum reg_class cls, unsigned size)
{
    const phial_ra_result *result = m->result;
    uint64_t found = 0;
    for (uint32_t k = 0; k < m->func.num_operands; k++)
        if (is_larger(m, m->func.operands[k].value, size))
            found |= mask_in_class(result->locs[k], cls);
    for (uint32_t i = 0; i < result->num_edits + result->num_edge_edits; i++) {
        const phial_ra_edit *edit =
            i < result->num_edits ? &result->edits[i] : &result->edge_edits[i - result->num_edits];
        if (is_larger(m, edit->value, size))
            found |= mask_in_class(edit->to, cls);
    }
    return found;
}

uint64_t ph_named_registers(const struct mach *m, enum reg_class cls)
{
    return find_registers(m, cls, 0);
}

/* A call may keep only the low part of a callee-saved register. That is enough for the scalars of
 * a function, and few functions hold a vector across a call. So only one that turns out to have put
 * a vector in such a register is allocated again, with calls that keep none of them. */
static bool may_lose_vectors(const struct mach *m)
{
    uint64_t kept = m->abi->machine.classes[CLASS_FLOAT].callee_saved;
    return m->frame.has_calls &&
           kept & find_registers(m, CLASS_FLOAT, m->abi->saved_sizes[CLASS_FLOAT]);
}

static void keep_no_floats_at_calls(struct mach *m)
{
    uint64_t kept = m->abi->machine.classes[CLASS_FLOAT].callee_saved;
    uint64_t *masks = NEW_COPY(m->arena, uint64_t, m->func.clobbers,
                               (size_t)NUM_CLASSES * m->func.num_clobber_sets);
    /* The sets that have any floats are those of calls, of whatever kind. */
    for (uint32_t set = 0; set < m->func.num_clobber_sets; set++)
        if (masks[set * NUM_CLASSES + CLASS_FLOAT])
            masks[set * NUM_CLASSES + CLASS_FLOAT] |= kept;
    m->func.clobbers = masks;
    m->calls_keep_no_floats = true;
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
    if (UNLIKELY(m->vector_size) && status == PHIAL_OK && may_lose_vectors(m)) {
        keep_no_floats_at_calls(m);
        status = find_allocation(m, ra);
    }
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
