/* From the result for a function that was restated with loads and stores, back to the client's.
 *
 * Ensures: each demoted value has a home, after the other slots. The loads and stores are edits,
 *          and all that an edge block holds is in a split of its edge. */
#include "regalloc/analysis/demote.h"
#include "regalloc/plan/plan.h"

struct restorer {
    const struct demotion *demotion;
    const phial_ra_result *restated;
    struct arena *output;
    phial_ra_loc *homes; /* by value */
    phial_ra_loc *locs;
    uint32_t next_edit; /* of the restated result */
    edit_vec edits, edge_edits;
    VEC(phial_ra_split) splits;
};

static void lay_out_homes(struct restorer *r, phial_ra_result *result)
{
    const phial_ra_func *func = &r->demotion->given;
    uint64_t size = result->frame_size;
    for (value_id value = 0; value < func->num_values; value++) {
        if (!r->demotion->in_memory[value])
            continue;
        const phial_ra_class *cls = &func->machine->classes[func->values[value].cls];
        size = align_up(size, spill_alignment(cls));
        r->homes[value] = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, (uint32_t)size);
        size += cls->spill_size;
        result->frame_align = MAX(result->frame_align, spill_alignment(cls));
    }
    set_frame_size(r->output->fault, result, size);
}

static void restore_operands(struct restorer *r, const phial_ra_inst *restated, inst_id inst)
{
    const phial_ra_func *given = &r->demotion->given;
    for (uint32_t k = 0; k < restated->num_operands; k++) {
        uint32_t from = restated->first_operand + k, to = given->insts[inst].first_operand + k;
        value_id value = given->operands[to].value;
        bool has_stand_in = r->demotion->restated.operands[from].value != value;
        r->locs[to] =
            has_stand_in && r->restated->locs[from] ? r->homes[value] : r->restated->locs[from];
    }
}

static void restore_access(struct restorer *r, const phial_ra_inst *access, uint32_t next,
                           edit_vec *out)
{
    const phial_ra_func *func = &r->demotion->restated;
    if (access->num_operands == 0 || !r->restated->locs[access->first_operand])
        return;
    phial_ra_operand operand = func->operands[access->first_operand];
    phial_ra_loc reg = r->restated->locs[access->first_operand], home = r->homes[operand.value];
    phial_ra_edit model = {.inst = next,
                           .cls = func->values[operand.value].cls,
                           .keep_flags = access->flags & PHIAL_RA_KEEP_FLAGS};
    struct move load = {home, reg, operand.value, PHIAL_RA_FOR_OPERAND};
    struct move store = {reg, home, operand.value, PHIAL_RA_FOR_EDGE};
    VEC_PUSH(r->output, *out, make_edit(model, is_def(operand) ? load : store));
}

/* Blocks are taken in order. */
static void restore_block(struct restorer *r, block_id block, edit_vec *out)
{
    const phial_ra_func *func = &r->demotion->restated;
    const phial_ra_result *result = r->restated;
    for (inst_id i = func->blocks[block].first_inst; i <= terminator_of(func, block); i++) {
        struct demoted_inst inst = r->demotion->insts[i];
        while (r->next_edit < result->num_edits && result->edits[r->next_edit].inst == i) {
            VEC_PUSH(r->output, *out, result->edits[r->next_edit++]);
            VEC_LAST(*out).inst = inst.inst;
        }
        if (inst.is_added)
            restore_access(r, &func->insts[i], inst.inst, out);
        else
            restore_operands(r, &func->insts[i], inst.inst);
    }
}

static void restore_split(struct restorer *r, const phial_ra_split *split)
{
    for (uint32_t i = 0; i < split->num_edits; i++)
        VEC_PUSH(r->output, r->edge_edits, r->restated->edge_edits[split->first_edit + i]);
}

static void restore_edges(struct restorer *r, struct arena *scratch)
{
    const phial_ra_func *given = &r->demotion->given, *func = &r->demotion->restated;
    phial_ra_split *split_of = NEW_ZEROED(scratch, phial_ra_split, func->num_edges);
    for (uint32_t i = 0; i < r->restated->num_splits; i++)
        split_of[r->restated->splits[i].edge] = r->restated->splits[i];
    for (edge_id edge = 0; edge < given->num_edges; edge++) {
        uint32_t first = r->edge_edits.count, target = func->edges[edge].target;
        restore_split(r, &split_of[edge]);
        if (target >= given->num_blocks) {
            restore_block(r, target, &r->edge_edits);
            restore_split(r, &split_of[func->blocks[target].first_edge]);
        }
        if (r->edge_edits.count > first)
            VEC_PUSH(r->output, r->splits,
                     (phial_ra_split){edge, first, r->edge_edits.count - first});
    }
}

void ph_restore_demoted(const struct job *job, phial_ra_result *result)
{
    const phial_ra_func *given = &job->demotion->given;
    struct restorer r = {.demotion = job->demotion,
                         .restated = result,
                         .output = &job->ra->output,
                         .homes = NEW(job->arena, phial_ra_loc, given->num_values),
                         .locs = NEW(&job->ra->output, phial_ra_loc, given->num_operands)};
    lay_out_homes(&r, result);
    for (block_id block = 0; block < given->num_blocks; block++)
        restore_block(&r, block, &r.edits);
    restore_edges(&r, job->arena);
    result->locs = r.locs;
    result->edits = r.edits.at;
    result->num_edits = r.edits.count;
    result->splits = r.splits.at;
    result->num_splits = r.splits.count;
    result->edge_edits = r.edge_edits.at;
    result->num_edge_edits = r.edge_edits.count;

    phial_ra_stats before = result->stats;
    struct job as_given;
    ph_job_open(&as_given, job->ra, given);
    ph_job_analyse(&as_given, NULL);
    result->stats = ph_measure_result(&as_given, result);
    result->stats.allocator = before.allocator;
    result->stats.graph_too_large = before.graph_too_large;
}
