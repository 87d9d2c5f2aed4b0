/* From the result for a restated function, back to one for the client's. */
#include "regalloc/extend/restate.h"

struct recoverer {
    const struct restatement *restatement;
    const phial_ra_func *given;
    const phial_ra_result *restated;
    struct extended_result *out;
    struct edit_list edits;
    phial_ra_split *split_of; /* by restated edge */
    uint32_t next_edit;
    uint64_t written[PHIAL_RA_MAX_CLASSES];
    edit_vec discarded;
    struct map fetches; /* from a probe and a place, to the first of those on its contents' way */
};

static phial_ra_loc client_loc(const struct recoverer *r, phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) != PHIAL_RA_LOC_CONSTANT)
        return loc;
    return phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT,
                             r->restatement->origins.at[phial_ra_index_of(loc)]);
}

static void recover_edit(struct recoverer *r, gap_id gap, phial_ra_edit edit)
{
    if (edit.value != NONE) {
        edit.value = r->restatement->origins.at[edit.value];
        if (edit.value == NONE)
            return;
    }
    edit.from = client_loc(r, edit.from);
    ph_list_edit(&r->edits, gap, EDIT_ORDINARY, edit);
}

/* Blocks are taken in order, in which the edits of any one gap run. */
static void recover_block(struct recoverer *r, block_id b)
{
    const struct restatement *restatement = r->restatement;
    const phial_ra_result *result = r->restated;
    const phial_ra_block *block = &restatement->func.blocks[b];
    for (inst_id last = terminator_of(&restatement->func, b);
         r->next_edit < result->num_edits && result->edits[r->next_edit].inst <= last;
         r->next_edit++)
        recover_edit(r, restatement->inst_gaps.at[result->edits[r->next_edit].inst],
                     result->edits[r->next_edit]);
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
        for (uint32_t i = 0; restatement->edge_gaps.at[e] != NONE && i < r->split_of[e].num_edits;
             i++)
            recover_edit(r, restatement->edge_gaps.at[e],
                         result->edge_edits[r->split_of[e].first_edit + i]);
}

/* ---- Probes --------------------------------------------------------------------------------- */

static void discard_edit(struct recoverer *r, block_id probe, const phial_ra_edit *edit)
{
    struct arena *arena = r->out->job->arena;
    uint32_t first = MIN(map_get(&r->fetches, pair_key(probe, edit->from)), r->discarded.count);
    VEC_PUSH(arena, r->discarded, *edit);
    *map_slot(arena, &r->fetches, pair_key(probe, edit->to)) = first;
}

static bool could_fetch(const phial_ra_func *func, const phial_ra_edit *edit, value_id value)
{
    return edit->cls == func->values[value].cls &&
           (edit->value == NONE || bytes_of(func, edit->value) == bytes_of(func, value));
}

/* Where the value was before the probe. An unassigned one is read from anywhere, which may lead to
 * a place that does not suit it. */
static phial_ra_loc source_before(const struct recoverer *r, block_id probe,
                                  struct sighting sighting)
{
    phial_ra_loc loc = r->restated->locs[sighting.read_by];
    uint32_t first = map_get(&r->fetches, pair_key(probe, loc));
    if (first >= r->discarded.count ||
        !could_fetch(&r->restatement->func, &r->discarded.at[first], sighting.value))
        return loc;
    return r->discarded.at[first].from;
}

static void recover_sighting(struct recoverer *r, block_id probe, struct sighting sighting)
{
    phial_ra_loc loc = client_loc(r, source_before(r, probe, sighting));
    value_id value = r->restatement->origins.at[sighting.value];
    if (sighting.operand != NONE)
        r->out->locs[sighting.operand] = loc;
    else
        *map_slot(r->out->job->arena, &r->out->bases, pair_key(sighting.inst, value)) = loc;
}

/* Each of its instructions reads one sighting, but for the last. */
static void recover_probe(struct recoverer *r, block_id b, struct added_block probe)
{
    const phial_ra_result *result = r->restated;
    phial_ra_split split = r->split_of[probe.entrance];
    for (uint32_t i = 0; i < split.num_edits; i++)
        discard_edit(r, b, &result->edge_edits[split.first_edit + i]);
    inst_id inst = r->restatement->func.blocks[b].first_inst;
    for (uint32_t i = probe.first; i <= probe.end; i++, inst++) {
        while (r->next_edit < result->num_edits && result->edits[r->next_edit].inst == inst)
            discard_edit(r, b, &result->edits[r->next_edit++]);
        if (i < probe.end)
            recover_sighting(r, b, r->restatement->sightings.at[i]);
    }
}

/* ---- Operands and registers ----------------------------------------------------------------- */

static void recover_operands(struct recoverer *r, const phial_ra_inst *inst)
{
    const phial_ra_func *func = r->given;
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        operand_id restated = r->restatement->restated[k];
        value_id value = func->operands[k].value;
        if (restated != NONE) {
            r->out->locs[k] = r->restated->locs[restated];
            if (!r->out->locs[k])
                return; /* it is left out */
        } else if (is_pinned(func, value)) {
            r->out->locs[k] = pinned_loc(func, value);
        } else if (func->values[value].flags & PHIAL_RA_RECOMPUTE) {
            r->out->locs[k] = phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, value);
        }
    }
}

/* Those of pinned values and of edges' clobbers are news to the allocator. */
static void note_saved(struct recoverer *r)
{
    const phial_ra_machine *machine = r->given->machine;
    for (unsigned cls = 0; cls < machine->num_classes; cls++)
        r->out->result->saved[cls] |=
            ph_regs_touched(machine, r->written, cls) & machine->classes[cls].callee_saved;
}

static void recover_given_block(struct recoverer *r, const phial_ra_block *block)
{
    const phial_ra_func *func = r->given;
    for (inst_id i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
        const phial_ra_inst *inst = &func->insts[i];
        if (inst->flags & PHIAL_RA_COPY)
            continue;
        recover_operands(r, inst);
        for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
            if (is_def(func->operands[k]))
                r->written[func->values[func->operands[k].value].cls] |= reg_mask(r->out->locs[k]);
    }
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
        for (unsigned cls = 0; cls < func->machine->num_classes; cls++)
            r->written[cls] |= clobbered_by_set(func, clobbers_of_edge(func, e), cls);
}

struct extended_result ph_recover(const struct restatement *restatement, phial_ra_result *result)
{
    const struct job *job = restatement->job;
    const phial_ra_func *func = &restatement->func;
    struct extended_result out = {
        .job = job,
        .result = result,
        .locs = NEW_ZEROED(&job->ra->output, phial_ra_loc, job->func.num_operands)};
    struct recoverer r = {.restatement = restatement,
                          .given = &job->func,
                          .restated = result,
                          .out = &out,
                          .edits.job = job,
                          .split_of = NEW_ZEROED(job->arena, phial_ra_split, func->num_edges)};
    for (uint32_t i = 0; i < result->num_splits; i++)
        r.split_of[result->splits[i].edge] = result->splits[i];
    for (block_id b = 0, first_added = func->num_blocks - restatement->added.count;
         b < func->num_blocks; b++) {
        if (b >= first_added && restatement->added.at[b - first_added].pred.edge == NONE)
            recover_probe(&r, b, restatement->added.at[b - first_added]);
        else
            recover_block(&r, b);
    }
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++)
        recover_given_block(&r, &job->func.blocks[job->flow.order[rank]]);
    note_saved(&r);
    result->locs = out.locs;
    ph_install_edits(&r.edits, result);
    return out;
}
