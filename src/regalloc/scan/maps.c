/* The register maps that blocks keep: saving one, and how much of it a successor may rely on. */
#include "regalloc/scan/scan.h"

enum { EXITS_CONSIDERED = 4 };

const value_id *ph_scan_save_map(struct scan *s)
{
    /* Copying by fixed amounts is quicker than copying only what there is. */
    enum { STEP = 16 };
    uint32_t *values = NEW(s->arena, uint32_t, align_up(s->map_size, STEP));
    for (uint32_t i = 0; i < s->map_size; i += STEP)
        memcpy(values + i, s->values + i, STEP * sizeof *values);
    return values;
}

/* A value that only passes through a loop, and loses its register somewhere in it, is not counted
 * on at the loop's exits. It then needs no reload inside the loop. */
uint64_t ph_scan_regs_past_exit(const struct scan *s, block_id from, uint32_t to)
{
    const struct flow *flow = &s->job->flow;
    const struct reg_map *exit = &s->blocks[from].exit;
    uint64_t regs = exit->occupied;
    uint32_t loop = flow->loop_of[from];
    for (unsigned n = 0; n < EXITS_CONSIDERED && !loop_contains(flow, loop, to); n++) {
        const uint32_t *at_header = s->blocks[flow->loops[loop].header].entry.values;
        FOR_BITS (reg, regs & s->loops[loop].live_through & s->loops[loop].disturbed)
            if (at_header[reg] == exit->values[reg])
                regs &= ~bit(reg);
        loop = flow->loops[loop].parent;
    }
    return regs;
}
