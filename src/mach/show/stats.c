/* What a finished function holds, and with a profile, how much of that is executed. */
#include "ir/weights.h"
#include "mach/mach.h"

static void count_edit(phial_executed *executed, const phial_ra_edit *edit, float frequency)
{
    double *counts[] = {[PHIAL_RA_MOVE] = &executed->moves,
                        [PHIAL_RA_STORE] = &executed->stores,
                        [PHIAL_RA_RELOAD] = &executed->reloads,
                        [PHIAL_RA_RECOMPUTED] = &executed->recomputations};
    *counts[edit->kind] += (double)whole_runs(executed->calls * frequency);
}

static phial_executed count_executed(const struct mach *m, double calls)
{
    const phial_ra_result *result = m->result;
    const phial_ra_block *blocks = m->func.blocks;
    phial_executed executed = {.calls = calls};
    for (uint32_t i = 0, b = 0; i < result->num_edits; i++) {
        while (blocks[b].first_inst + blocks[b].num_insts <= result->edits[i].inst)
            b++;
        count_edit(&executed, &result->edits[i], blocks[b].frequency);
    }
    for (uint32_t i = 0, b = 0; i < result->num_splits; i++) {
        phial_ra_split split = result->splits[i];
        while (blocks[b].first_edge + blocks[b].num_edges <= split.edge)
            b++;
        float frequency = runs_on_edge(m->f, m->flow->order[b], split.edge - blocks[b].first_edge);
        for (uint32_t k = 0; k < split.num_edits; k++)
            count_edit(&executed, &result->edge_edits[split.first_edit + k], frequency);
    }
    return executed;
}

struct mach_stats ph_mach_stats(const struct mach *m, double calls)
{
    uint32_t below_base = (uint32_t)(m->frame.incoming - m->frame.locals);
    struct mach_stats stats = {.allocation = m->result->stats,
                               .frame_size = MAX(m->frame.size, below_base),
                               .num_insts = count_rows(&m->code),
                               .counted = m->f->counted};
    if (m->f->profiled)
        stats.executed = count_executed(m, calls);
    return stats;
}
