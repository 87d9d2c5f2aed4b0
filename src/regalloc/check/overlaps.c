/* The checker's own view of which registers overlap: every pair of them is compared. */
#include "base/bits.h"
#include "regalloc/check/check.h"

static uint64_t overlaps_within(const phial_ra_machine *machine, unsigned cls, unsigned reg,
                                unsigned other_cls)
{
    phial_ra_overlap own = machine->overlaps[cls], other = machine->overlaps[other_cls];
    if (!own.units || !other.units || own.file != other.file)
        return cls == other_cls ? bit(reg) : 0;
    uint64_t regs = 0;
    for (unsigned r = 0; r < machine->classes[other_cls].num_regs; r++)
        regs |= own.units[reg] & other.units[r] ? bit(r) : 0;
    return regs;
}

static void overlaps_widen_clobbers(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    size_t width = checker->machine->num_classes, count = func->num_clobber_sets * width;
    uint64_t *destroyed = NEW_ZEROED(checker->arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        FOR_BITS (reg, func->clobbers[i])
            for (unsigned cls = 0; cls < width; cls++)
                destroyed[i - i % width + cls] |=
                    checker->overlapping[i % width * PHIAL_RA_MAX_REGS + reg][cls];
    checker->destroyed = destroyed;
}

void ph_check_overlaps(struct checker *checker)
{
    typedef uint64_t by_class[PHIAL_RA_MAX_CLASSES];
    const phial_ra_machine *machine = checker->machine;
    checker->destroyed = checker->func->clobbers;
    if (!machine->overlaps)
        return;
    by_class *table =
        NEW_ZEROED(checker->arena, by_class, machine->num_classes * PHIAL_RA_MAX_REGS);
    for (unsigned cls = 0; cls < machine->num_classes; cls++)
        for (unsigned reg = 0; reg < machine->classes[cls].num_regs; reg++)
            for (unsigned other = 0; other < machine->num_classes; other++)
                table[cls * PHIAL_RA_MAX_REGS + reg][other] =
                    overlaps_within(machine, cls, reg, other);
    checker->overlapping = (const by_class *)table;
    overlaps_widen_clobbers(checker);
}
