#include "generate_overlaps.h"

#include "base/bits.h"
#include "generate.h"

/* Runs of units that are aligned, that start anywhere, or that skip every other one; or units with
 * no pattern at all. Those past the end of the file go round to its start. */
static const uint64_t *random_units(struct arena *arena, uint64_t *state, uint32_t num_regs,
                                    uint32_t num_units)
{
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 2, 3, 4};
    uint32_t width = widths[random_below(state, COUNT_OF(widths))];
    uint32_t stride = random_below(state, 3) ? width : 1 + random_below(state, 4);
    uint32_t spacing = random_below(state, 8) ? 1 : 2;
    uint32_t start = random_below(state, 3) ? 0 : random_below(state, num_units);
    bool is_scattered = random_below(state, 12) == 0;
    uint64_t *units = NEW_ZEROED(arena, uint64_t, num_regs);
    for (uint32_t reg = 0; reg < num_regs; reg++)
        for (uint32_t part = 0; part < width; part++)
            units[reg] |= bit(is_scattered ? random_below(state, num_units)
                                           : (start + reg * stride + part * spacing) % num_units);
    return units;
}

const phial_ra_overlap *random_overlaps(struct arena *arena, uint64_t *state,
                                        const phial_ra_machine *machine)
{
    static const uint8_t file_sizes[] = {3, 4, 6, 8, 8, 12, 16, 16, 24, 32, 48, 64};
    phial_ra_overlap *overlaps = NEW_ZEROED(arena, phial_ra_overlap, machine->num_classes);
    uint32_t num_units = file_sizes[random_below(state, COUNT_OF(file_sizes))];
    uint32_t num_files = random_below(state, 4) ? 1 : 2;
    for (uint32_t cls = 0; cls < machine->num_classes; cls++) {
        overlaps[cls].file = random_below(state, num_files);
        if (random_below(state, 8))
            overlaps[cls].units =
                random_units(arena, state, machine->classes[cls].num_regs, num_units);
    }
    return overlaps;
}

static uint32_t find_leader(uint32_t *leaders, uint32_t value)
{
    while (leaders[value] != value)
        value = leaders[value] = leaders[leaders[value]];
    return value;
}

static void join_values(uint32_t *leaders, uint32_t a, uint32_t b)
{
    if (b == PHIAL_RA_NONE)
        return;
    uint32_t leader = find_leader(leaders, b);
    leaders[find_leader(leaders, a)] = leader;
}

static uint32_t *join_copied_values(struct arena *arena, const phial_ra_func *func)
{
    uint32_t *leaders = NEW(arena, uint32_t, func->num_values);
    for (uint32_t value = 0; value < func->num_values; value++)
        leaders[value] = value;
    for (const phial_ra_inst *inst = func->insts; inst != func->insts + func->num_insts; inst++)
        if (inst->flags & PHIAL_RA_COPY)
            join_values(leaders, func->operands[inst->first_operand].value,
                        func->operands[inst->first_operand + 1].value);
    for (uint32_t e = 0; e < func->num_edges; e++) {
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        for (uint32_t p = 0; p < target->num_params; p++)
            join_values(leaders, func->params[target->first_param + p],
                        func->args[func->edges[e].first_arg + p]);
    }
    return leaders;
}

const phial_ra_size *random_sizes(struct arena *arena, uint64_t *state, const phial_ra_func *func)
{
    uint32_t *leaders = join_copied_values(arena, func);
    phial_ra_size *sizes = NEW_ZEROED(arena, phial_ra_size, func->num_values);
    for (uint32_t value = 0; value < func->num_values; value++) {
        uint32_t most = func->machine->classes[func->values[value].cls].spill_size;
        sizes[value].size = (uint16_t)(most >> random_below(state, 4));
        sizes[value].align = random_below(state, 8) ? 0 : (uint16_t)bit(random_below(state, 7));
    }
    for (uint32_t value = 0; value < func->num_values; value++)
        sizes[value].size = sizes[find_leader(leaders, value)].size;
    return sizes;
}

void add_overlapping(const phial_ra_machine *machine, unsigned cls, uint64_t regs, uint64_t *masks)
{
    const phial_ra_overlap *overlaps = machine->overlaps;
    uint64_t units = 0;
    masks[cls] |= regs;
    FOR_BITS (reg, overlaps && overlaps[cls].units ? regs : 0)
        units |= overlaps[cls].units[reg];
    for (uint32_t other = 0; units && other < machine->num_classes; other++)
        if (overlaps[other].units && overlaps[other].file == overlaps[cls].file)
            for (uint32_t reg = 0; reg < machine->classes[other].num_regs; reg++)
                masks[other] |= overlaps[other].units[reg] & units ? bit(reg) : 0;
}
