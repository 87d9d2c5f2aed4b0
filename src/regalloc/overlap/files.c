/* Which classes are aliased, and their tables. */
#include "regalloc/overlap/overlap.h"

static struct aliasing *tabulate_class(struct arena *arena, const uint64_t *units,
                                       uint32_t num_regs, unsigned classes)
{
    struct aliasing *aliasing = NEW_ZEROED(arena, struct aliasing, 1);
    aliasing->units = units;
    aliasing->classes = classes;
    aliasing->width = MAX_UNITS;
    uint64_t seen = 0;
    for (uint32_t reg = 0; reg < num_regs; reg++) {
        aliasing->width = MIN(aliasing->width, count_bits(units[reg]));
        aliasing->overlaps_itself |= (seen & units[reg]) != 0;
        seen |= units[reg];
        FOR_BITS (unit, units[reg])
            aliasing->regs_on[unit / 4][1 << unit % 4] |= bit(reg);
    }
    for (unsigned nibble = 0; nibble <= highest_bit(seen) / 4; nibble++) {
        uint64_t *regs = aliasing->regs_on[nibble];
        for (unsigned set = 3; set < 16; set++)
            regs[set] = regs[set & (set - 1)] | regs[1 << lowest_bit(set)];
    }
    return aliasing;
}

/* Those of `classes` that are in `file`, if any two of their registers overlap; else none. */
static unsigned aliased_in_file(const phial_ra_machine *machine, unsigned classes, uint32_t file)
{
    unsigned members = 0;
    uint64_t seen = 0, shared = 0;
    FOR_BITS (cls, classes) {
        phial_ra_overlap overlap = machine->overlaps[cls];
        if (!overlap.units || overlap.file != file)
            continue;
        members |= 1u << cls;
        for (uint32_t reg = 0; reg < machine->classes[cls].num_regs; reg++) {
            shared |= seen & overlap.units[reg];
            seen |= overlap.units[reg];
        }
    }
    return shared ? members : 0;
}

unsigned ph_find_aliasing(struct arena *arena, const phial_ra_machine *machine, unsigned classes,
                          struct bank *banks)
{
    unsigned aliased = 0;
    for (uint32_t file = 0; file < PHIAL_RA_MAX_CLASSES; file++) {
        unsigned members = aliased_in_file(machine, classes, file);
        FOR_BITS (cls, members)
            banks[cls].aliasing = tabulate_class(arena, machine->overlaps[cls].units,
                                                 machine->classes[cls].num_regs, members);
        aliased |= members;
    }
    return aliased;
}
