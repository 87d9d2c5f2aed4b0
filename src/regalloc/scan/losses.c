/* Recording where values lose their registers: see losses.h. */
#include "regalloc/scan/losses.h"

#include "regalloc/scan/scan.h"

static void record(const struct scan *s, struct loss loss)
{
    VEC_PUSH(s->arena, s->plan->losses->list, loss);
}

void ph_record_eviction(const struct scan *s, unsigned reg, phial_ra_reason reason)
{
    uint8_t cause = reason == PHIAL_RA_FOR_CLOBBER ? LOST_TO_CLOBBER
                    : reason == PHIAL_RA_FOR_TIE   ? LOST_TO_TIE
                                                   : LOST_TO_PRESSURE;
    record(s, (struct loss){s->values[reg], s->first_reg + reg, s->inst, NONE, cause,
                            s->dirty >> reg & 1});
}

static void record_edge(const struct scan *s, struct pred pred, block_id b)
{
    const struct reg_map *exit = &s->blocks[pred.block].exit, *entry = &s->blocks[b].entry;
    uint64_t usable = usable_regs(s, pred.block, b);
    FOR_BITS (reg, exit->occupied) {
        value_id value = exit->values[reg];
        uint8_t cause = is_loop_header(&s->job->flow, b) ? LOST_AT_LOOP : LOST_AT_JOIN;
        if (!(usable >> reg & 1))
            cause = LOST_AT_EXIT;
        else if (!is_live_in(s->live, value, b) ||
                 find_in_map(s, entry, entry->occupied, value) != NO_REG)
            continue;
        record(s, (struct loss){value, s->first_reg + (unsigned)reg, NONE, pred.edge, cause,
                                exit->dirty >> reg & 1});
    }
}

void ph_record_edge_losses(const struct scan *s)
{
    const struct flow *flow = &s->job->flow;
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        block_id b = flow->order[rank];
        for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++)
            record_edge(s, flow->preds[p], b);
    }
}
