/* An exact solver for one instruction's operands, where their registers overlap.
 *
 * Method: this is packing and not matching, so it is a search. The demand with the least choice
 * goes next, and takes the register that leaves the others most. A branch is cut once some demands
 * need more units than they can reach between them (Hall, 1935), and a register that has failed for
 * one demand is not tried for another just like it.
 *
 *     %q:vector, %a:single, %b:single        with q0 and q1, and s0 to s7, and %a fixed to s5
 *
 * %a has one choice, which takes q1 from %q. That has one choice left, q0, and %b then gets s4.
 *
 * One early mistake can take very long to undo, so the search starts again with other tie-breaks
 * and twice the steps whenever it has used them up (Gomes, Selman and Kautz, 1998). */
#include "base/map.h"
#include "regalloc/analysis/constraints.h"
#include "regalloc/overlap/overlap.h"

enum { FIRST_ROUND_STEPS = 2 * MAX_DEMANDS, PACKING_ROUNDS = 12 };

struct packer {
    const struct bank *banks;
    struct reg_demand *demands; /* those before the depth of the search have their registers */
    uint32_t count;
    uint32_t round;
    int32_t steps_left;
    uint64_t noise;
};

/* The registers that are left to the demand at each place in `demands`. */
struct choices {
    uint64_t regs[MAX_DEMANDS];
};

static const struct aliasing *aliasing_of(const struct packer *p, uint32_t d)
{
    return p->banks[p->demands[d].cls].aliasing;
}

static uint32_t next_noise(struct packer *p)
{
    return hash_word(p->noise += 0x9e3779b97f4a7c15u) >> 8;
}

/* Whether the demands of one phase that can reach only `units` fit in them. */
static bool fit_in(const struct packer *p, const uint64_t *reach, uint32_t depth, unsigned phase,
                   uint64_t units)
{
    unsigned needed = 0;
    for (uint32_t d = depth; d < p->count; d++)
        if (p->demands[d].phases & phase && !(reach[d] & ~units))
            needed += aliasing_of(p, d)->width;
    return needed <= count_bits(units);
}

static bool may_all_fit(const struct packer *p, const struct choices *left, uint32_t depth)
{
    uint64_t reach[MAX_DEMANDS];
    for (uint32_t d = depth; d < p->count; d++)
        reach[d] = units_of_regs(aliasing_of(p, d)->units, left->regs[d]);
    for (unsigned phase = PHASE_BEFORE; phase <= PHASE_AFTER; phase++) {
        uint64_t all = 0;
        for (uint32_t d = depth; d < p->count; d++) {
            if (!(p->demands[d].phases & phase))
                continue;
            all |= reach[d];
            if (!fit_in(p, reach, depth, phase, reach[d]))
                return false;
        }
        if (!fit_in(p, reach, depth, phase, all))
            return false;
    }
    return true;
}

/* Few registers, many units and both phases all make a demand hard to meet later. */
static uint32_t hardest_demand(struct packer *p, const struct choices *left, uint32_t depth)
{
    uint32_t hardest = depth, least = UINT32_MAX;
    for (uint32_t d = depth; d < p->count; d++) {
        uint32_t others = count_bits(left->regs[d]) - 1, width = aliasing_of(p, d)->width;
        uint32_t ease = others * 4096 / (width * width * count_bits(p->demands[d].phases));
        if (p->round > 1)
            ease += ease * (next_noise(p) % 16) / 8;
        if (ease < least) {
            least = ease;
            hardest = d;
        }
    }
    return hardest;
}

/* The share of their registers that the later demands lose if demand `d` takes `units`. */
static uint32_t harm_to_others(const struct packer *p, const struct choices *left, uint32_t d,
                               uint64_t units)
{
    uint32_t harm = 0;
    for (uint32_t other = d + 1; other < p->count; other++) {
        const struct aliasing *aliasing = aliasing_of(p, other);
        if (p->demands[other].phases & p->demands[d].phases)
            harm += 4096 * count_bits(left->regs[other] & regs_on_units(aliasing, units)) /
                    count_bits(left->regs[other]);
    }
    return harm;
}

/* The first round follows the machine's order, which nearly always works. */
static unsigned next_to_try(struct packer *p, const struct choices *left, uint32_t d)
{
    const struct bank *bank = &p->banks[p->demands[d].cls];
    unsigned best = lowest_bit(left->regs[d]);
    if (is_power_of_two(left->regs[d]))
        return best;
    if (p->round == 0)
        return first_in_order(bank, left->regs[d]);
    uint32_t least = UINT32_MAX;
    FOR_BITS (reg, left->regs[d]) {
        uint32_t harm = harm_to_others(p, left, d, bank->aliasing->units[reg]);
        if (p->round > 1)
            harm += harm * (next_noise(p) % 16) / 64;
        if (harm < least) {
            least = harm;
            best = (unsigned)reg;
        }
    }
    return best;
}

/* Leaves in `after` what the later demands have once `d` is in `reg`. False if one has nothing. */
static bool take_reg(const struct packer *p, const struct choices *left, uint32_t d, unsigned reg,
                     struct choices *after)
{
    uint64_t units = aliasing_of(p, d)->units[reg];
    for (uint32_t other = d + 1; other < p->count; other++) {
        after->regs[other] = left->regs[other];
        if (p->demands[other].phases & p->demands[d].phases)
            after->regs[other] &= ~regs_on_units(aliasing_of(p, other), units);
        if (!after->regs[other])
            return false;
    }
    return true;
}

static void rule_out(const struct packer *p, struct choices *left, uint32_t d, unsigned reg)
{
    uint64_t regs = left->regs[d];
    for (uint32_t other = d; other < p->count; other++)
        if (left->regs[other] == regs && p->demands[other].cls == p->demands[d].cls &&
            p->demands[other].phases == p->demands[d].phases)
            left->regs[other] &= ~bit(reg);
}

/* Recurses once for each demand. Leaves `demands` in the order that it found them in. */
static bool pack_from(struct packer *p, struct choices *left, uint32_t depth)
{
    if (depth == p->count)
        return true;
    if (p->round > 0 && !may_all_fit(p, left, depth))
        return false;
    uint32_t hardest = hardest_demand(p, left, depth);
    SWAP(struct reg_demand, p->demands[depth], p->demands[hardest]);
    SWAP(uint64_t, left->regs[depth], left->regs[hardest]);
    bool packed = false;
    while (!packed && left->regs[depth] && --p->steps_left >= 0) {
        struct choices after = {0};
        unsigned reg = next_to_try(p, left, depth);
        p->demands[depth].reg[0] = p->demands[depth].reg[1] = (uint8_t)reg;
        packed = take_reg(p, left, depth, reg, &after) && pack_from(p, &after, depth + 1);
        rule_out(p, left, depth, reg);
    }
    SWAP(struct reg_demand, p->demands[depth], p->demands[hardest]);
    return packed;
}

enum packing ph_pack_demands(const struct job *job, struct reg_demand *demands, uint32_t count)
{
    struct packer p = {.banks = job->banks, .demands = demands, .count = count};
    for (; p.round < PACKING_ROUNDS; p.round++) {
        struct choices left = {0};
        for (uint32_t d = 0; d < count; d++)
            left.regs[d] = demands[d].regs;
        p.steps_left = FIRST_ROUND_STEPS << p.round;
        if (pack_from(&p, &left, 0))
            return PACKED;
        if (p.steps_left >= 0)
            return PACKING_IMPOSSIBLE;
    }
    return PACKING_TOO_TANGLED;
}
