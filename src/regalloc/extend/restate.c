/* Restating an extended function: its values, blocks and edges. See restate.h. */
#include "regalloc/extend/restate.h"

#include "base/sort.h"
#include "regalloc/extend/trace.h"
#include "regalloc/overlap/overlap.h"

/* What is known of the whole function before any of it is restated. */
struct outline {
    VEC(uint64_t) bases;   /* a safepoint above a base that it needs; sorted */
    uint32_t *first_base;  /* by instruction */
    index_vec nulls;       /* the references that start as null */
    block_id *first_piece; /* by block: a probe cuts one in two. Then the number of pieces. */
    operand_id *first_def, *next_def; /* by edge, by operand: lists of the defs for each edge */
};

/* ---- The outline ---------------------------------------------------------------------------- */

static void find_bases(const struct job *job, struct outline *outline)
{
    const phial_ra_func *func = &job->func;
    outline->first_base = NEW_ZEROED(job->arena, uint32_t, func->num_insts + 1);
    bool any_interior = false;
    for (value_id value = 0; value < func->num_values; value++)
        any_interior |= base_of(func, value) != NONE;
    if (!any_interior)
        return;

    survivor_vec survivors = ph_trace_survivors(job, NULL);
    struct map listed = {0};
    for (uint32_t i = 0; i < survivors.count; i++) {
        value_id base = base_of(func, survivors.at[i].value);
        uint64_t key = pair_key(survivors.at[i].site, base);
        if (base == NONE || map_get(&listed, key) != NONE)
            continue;
        *map_slot(job->arena, &listed, key) = 0;
        VEC_PUSH(job->arena, outline->bases, key);
        outline->first_base[survivors.at[i].site + 1]++;
    }
    ph_sort_words(job->arena, outline->bases.at, outline->bases.count);
    for (inst_id i = 0; i < func->num_insts; i++)
        outline->first_base[i + 1] += outline->first_base[i];
}

/* A reference needs no null if its first assignment dominates its reads. */
struct null_finder {
    const struct job *job;
    struct outline *outline;
    block_id *assigned_in; /* by value */
    block_id block;
};

static void note_reference_read(struct null_finder *f, value_id value)
{
    if (value == NONE || !is_reference(&f->job->func, value))
        return;
    block_id *assigned = &f->assigned_in[value];
    if (*assigned == NONE || !dominates(&f->job->flow, *assigned, f->block)) {
        VEC_PUSH(f->job->arena, f->outline->nulls, value);
        *assigned = 0;
    }
}

static void note_reference_write(struct null_finder *f, value_id value)
{
    if (f->assigned_in[value] == NONE)
        f->assigned_in[value] = f->block;
}

static value_id base_at(const struct outline *outline, uint32_t n)
{
    assert(outline->bases.at && n < outline->bases.count);
    return (value_id)outline->bases.at[n];
}

static void find_nulls_at(struct null_finder *f, inst_id i)
{
    const phial_ra_func *func = &f->job->func;
    operand_id first = func->insts[i].first_operand, end = first + func->insts[i].num_operands;
    for (uint32_t n = f->outline->first_base[i]; n < f->outline->first_base[i + 1]; n++)
        note_reference_read(f, base_at(f->outline, n));
    for (operand_id k = first; k < end; k++)
        if (!is_def(func->operands[k]))
            note_reference_read(f, func->operands[k].value);
    for (operand_id k = first; k < end; k++)
        if (is_def(func->operands[k]) && !edge_of_def(func, k))
            note_reference_write(f, func->operands[k].value);
}

static void find_nulls(const struct job *job, struct outline *outline)
{
    const phial_ra_func *func = &job->func;
    struct null_finder f = {job, outline, NEW_NONE(job->arena, block_id, func->num_values), 0};
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        const phial_ra_block *block = &func->blocks[f.block = job->flow.order[rank]];
        for (uint32_t p = 0; p < block->num_params; p++)
            note_reference_write(&f, func->params[block->first_param + p]);
        for (inst_id i = block->first_inst; i < block->first_inst + block->num_insts; i++)
            find_nulls_at(&f, i);
        for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
            for (uint32_t p = 0; p < func->blocks[func->edges[e].target].num_params; p++)
                note_reference_read(&f, func->args[func->edges[e].first_arg + p]);
    }
}

static bool has_probe(const phial_ra_func *func, const struct outline *outline, inst_id i)
{
    const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
    for (uint32_t k = 0; k < func->insts[i].num_operands; k++)
        if (operands[k].constraint == PHIAL_RA_ANYWHERE)
            return true;
    /* As a terminator, a safepoint cannot be left out. */
    bool may_be_left_out = func->insts[i].num_operands > 0 && is_def(operands[0]) &&
                           func->values[operands[0].value].flags & PHIAL_RA_RECOMPUTE;
    return outline->first_base[i] < outline->first_base[i + 1] ||
           (may_be_left_out && func->insts[i].flags & PHIAL_RA_SAFEPOINT);
}

static void list_edge_defs(const phial_ra_func *func, struct outline *outline, block_id b)
{
    const phial_ra_inst *inst = &func->insts[terminator_of(func, b)];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        if (!edge_of_def(func, k))
            continue;
        edge_id edge = func->blocks[b].first_edge + edge_of_def(func, k) - 1;
        outline->next_def[k] = outline->first_def[edge];
        outline->first_def[edge] = k;
    }
}

static struct outline draw_outline(const struct job *job)
{
    const phial_ra_func *func = &job->func;
    struct outline outline = {.first_piece = NEW(job->arena, block_id, func->num_blocks + 1),
                              .first_def = NEW_NONE(job->arena, operand_id, func->num_edges),
                              .next_def = NEW(job->arena, operand_id, func->num_operands)};
    find_bases(job, &outline);
    find_nulls(job, &outline);
    block_id next = 0;
    for (block_id b = 0; b < func->num_blocks; b++) {
        outline.first_piece[b] = next++;
        for (inst_id i = func->blocks[b].first_inst; i < terminator_of(func, b); i++)
            next += has_probe(func, &outline, i);
        list_edge_defs(func, &outline, b);
    }
    outline.first_piece[func->num_blocks] = next;
    return outline;
}

/* ---- Edges ---------------------------------------------------------------------------------- */

static void add_restated_edge(struct restater *r, block_id target, gap_id gap)
{
    VEC_PUSH(r->arena, r->draft.edges, (phial_ra_edge){target, r->draft.args.count});
    VEC_PUSH(r->arena, r->out->edge_gaps, gap);
}

static void lead_to_added_block(struct restater *r, const struct outline *outline,
                                struct added_block added)
{
    added.entrance = r->draft.edges.count;
    add_restated_edge(r, outline->first_piece[r->given->num_blocks] + r->out->added.count,
                      added.pred.edge == NONE ? NONE : gap_on_edge(r->given, added.pred.edge));
    VEC_PUSH(r->arena, r->out->added, added);
}

static void start_as_null(struct restater *r, const struct outline *outline)
{
    for (uint32_t i = 0; i < outline->nulls.count; i++) {
        value_id value = outline->nulls.at[i];
        phial_ra_operand copy[2] = {phial_ra_def(value),
                                    phial_ra_use(ph_add_stand_in(r, value, PHIAL_RA_RECOMPUTE))};
        ph_add_restated(r, PHIAL_RA_COPY, copy, 2);
    }
}

/* Adds the edge, after the instructions that its arguments need. */
static void restate_exit(struct restater *r, const struct outline *outline, edge_id e)
{
    const phial_ra_func *func = r->given;
    const phial_ra_block *target = &func->blocks[func->edges[e].target];
    add_restated_edge(r, outline->first_piece[func->edges[e].target], gap_on_edge(func, e));
    for (uint32_t p = 0; p < target->num_params; p++) {
        value_id arg = ph_restate_argument(r, func->params[target->first_param + p],
                                           func->args[func->edges[e].first_arg + p]);
        VEC_PUSH(r->arena, r->draft.args, arg);
    }
}

enum argument_code { ARGUMENTS_CONVERT = 1, ARGUMENTS_MAKE_NULL = 2 };

/* What an edge's arguments take, beyond a plain phi. */
static unsigned code_for_arguments(const phial_ra_func *func, edge_id e)
{
    const phial_ra_block *target = &func->blocks[func->edges[e].target];
    const value_id *args = func->args + func->edges[e].first_arg;
    unsigned code = 0;
    for (uint32_t p = 0; p < target->num_params; p++) {
        value_id param = func->params[target->first_param + p];
        if (args[p] == NONE)
            code |= is_reference(func, param) ? ARGUMENTS_MAKE_NULL : 0;
        else if (is_pinned(func, args[p]) || !are_alike(func, args[p], param))
            code |= ARGUMENTS_CONVERT;
    }
    return code;
}

static void restate_exits(struct restater *r, const struct outline *outline, block_id b)
{
    const phial_ra_block *block = &r->given->blocks[b];
    bool brings_nulls = terminator_of(r->given, b) == 0 && outline->nulls.count;
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        if (brings_nulls || outline->first_def[e] != NONE || code_for_arguments(r->given, e))
            lead_to_added_block(r, outline, (struct added_block){.pred = {b, e}});
        else
            restate_exit(r, outline, e);
        if (r->given->edge_frequencies)
            ph_draft_set_edge_frequency(r->arena, &r->draft, r->given->edge_frequencies[e]);
    }
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static void restate_given_inst(struct restater *r, const struct outline *outline, block_id b,
                               inst_id i)
{
    const phial_ra_inst *inst = &r->given->insts[i];
    const phial_ra_operand *operands = r->given->operands + inst->first_operand;
    if (inst->flags & PHIAL_RA_COPY) {
        ph_restate_copy(r, operands[0].value, operands[1].value);
        return;
    }
    struct added_block probe = {.pred = {b, NONE}, .first = r->out->sightings.count};
    ph_begin_restated_inst(r, i);
    for (uint32_t n = outline->first_base[i]; n < outline->first_base[i + 1]; n++)
        ph_add_sighting(r, i, NONE, base_at(outline, n));
    ph_finish_restated_inst(r, i, r->out->job->flow.rank[b] != NONE);
    probe.end = r->out->sightings.count;
    if (!has_probe(r->given, outline, i))
        return;

    /* As the first successor it is ordered next, so that what it reads can end there. */
    lead_to_added_block(r, outline, probe);
    if (i < terminator_of(r->given, b)) {
        add_restated_edge(r, r->draft.blocks.count, i + 1);
        ph_draft_start_block(r->arena, &r->draft, VEC_LAST(r->draft.blocks).frequency);
    }
}

/* Whether the block ends with nothing but a jump, so that its edge's code may come before that. A
 * null may not: there it would be no value of the client's, and have no range. */
static bool ends_with_bare_jump(const phial_ra_func *func, block_id b)
{
    inst_id last = terminator_of(func, b);
    edge_id edge = func->blocks[b].first_edge;
    const phial_ra_inst *inst = &func->insts[last];
    return func->blocks[b].num_edges == 1 && last != 0 && inst->num_operands == 0 &&
           !may_be_call(inst) && !(inst->flags & PHIAL_RA_SAFEPOINT) &&
           !clobbers_of_edge(func, edge) && !(code_for_arguments(func, edge) & ARGUMENTS_MAKE_NULL);
}

static void restate_given_block(struct restater *r, const struct outline *outline, block_id b)
{
    const struct job *job = r->out->job;
    const phial_ra_block *block = &r->given->blocks[b];
    ph_draft_start_block(r->arena, &r->draft,
                         job->flow.rank[b] == NONE ? 0 : job->spans[b].frequency);
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++)
        VEC_PUSH(r->arena, r->draft.params, r->given->params[p]);

    bool is_bare = ends_with_bare_jump(r->given, b);
    for (inst_id i = block->first_inst, last = terminator_of(r->given, b); i <= last; i++) {
        r->gap = i;
        r->keep_flags = r->given->insts[i].flags & PHIAL_RA_KEEP_FLAGS;
        if (i == 1 && b == 0)
            start_as_null(r, outline);
        if (i == last && is_bare)
            restate_exit(r, outline, block->first_edge);
        restate_given_inst(r, outline, b, i);
    }
    if (!is_bare)
        restate_exits(r, outline, b);
}

static void fill_edge_block(struct restater *r, const struct outline *outline, struct pred pred)
{
    const struct job *job = r->out->job;
    bool is_reachable = job->flow.rank[pred.block] != NONE;
    ph_draft_start_block(r->arena, &r->draft,
                         is_reachable ? edge_frequency(job, pred.block, pred.edge) : 0);
    r->gap = gap_on_edge(r->given, pred.edge);
    r->keep_flags = edge_keeps_flags(r->given, pred.block, pred.edge) ? PHIAL_RA_KEEP_FLAGS : 0;
    if (terminator_of(r->given, pred.block) == 0)
        start_as_null(r, outline);
    for (operand_id k = outline->first_def[pred.edge]; k != NONE; k = outline->next_def[k]) {
        phial_ra_operand copy[2] = {phial_ra_def(r->given->operands[k].value),
                                    phial_ra_use(r->operands[r->fates[k]].value)};
        if (bytes_of(r->given, copy[0].value) ==
            bytes_of(r->given, r->out->origins.at[copy[1].value]))
            ph_add_restated(r, PHIAL_RA_COPY, copy, 2);
        else
            ph_add_conversion(r, copy[0].value, copy[1].value);
    }
    restate_exit(r, outline, pred.edge);
    ph_add_restated(r, 0, NULL, 0);
}

static void fill_probe(struct restater *r, struct added_block probe)
{
    ph_draft_start_block(r->arena, &r->draft, 0);
    r->gap = NONE;
    r->keep_flags = 0;
    for (uint32_t i = probe.first; i < probe.end; i++) {
        struct sighting *sighting = &r->out->sightings.at[i];
        phial_ra_operand read =
            phial_ra_make_operand(sighting->value, PHIAL_RA_USE, PHIAL_RA_ANY, 0);
        sighting->read_by = r->draft.operands.count;
        ph_add_restated(r, 0, &read, 1);
    }
    ph_add_restated(r, 0, NULL, 0);
}

/* Whether a callee-saved register would do a reference more harm than good. A call with its roots
 * in memory may have to store and reload it, and any other call would only reload it. */
static bool are_references_lost_at_calls(const struct job *job)
{
    const phial_ra_func *func = &job->func;
    double lead = 0;
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        block_id b = job->flow.order[rank];
        for (inst_id i = func->blocks[b].first_inst; i <= terminator_of(func, b); i++) {
            unsigned flags = func->insts[i].flags;
            if (func->insts[i].clobbers && flags & (PHIAL_RA_CALL | PHIAL_RA_SAFEPOINT))
                lead += (flags & PHIAL_RA_ROOTS_IN_MEMORY ? 2 : -1) * job->spans[b].frequency;
        }
    }
    return lead > 0;
}

static struct restater start_restater(struct restatement *out, const struct job *job)
{
    const phial_ra_func *func = &job->func;
    struct arena *arena = job->arena;
    *out = (struct restatement){.job = job,
                                .machine = *func->machine,
                                .restated = NEW_NONE(arena, operand_id, func->num_operands)};
    struct restater r = {
        .out = out,
        .given = func,
        .arena = arena,
        .draft.flags = (func->flags & ~(uint32_t)PHIAL_RA_EXTENDED) | FUNC_WEIGHTED,
        .is_temporary = ph_find_temporaries(arena, func),
        .reference_flags = are_references_lost_at_calls(job) ? VALUE_LOST_AT_CALLS : 0,
        .operands = NEW_COPY(arena, phial_ra_operand, func->operands, func->num_operands),
        .fates = NEW(arena, operand_id, func->num_operands),
        .assigned_by = NEW_NONE(arena, inst_id, func->num_values),
    };
    ph_job_open(&r.solver, job->ra, ph_widen_func(arena, func));
    for (uint32_t i = 0; i < func->machine->num_subsets; i++)
        VEC_PUSH(arena, r.subsets, func->machine->subsets[i]);
    for (value_id value = 0; value < func->num_values; value++)
        ph_add_stand_in(&r, value,
                        func->values[value].flags & (PHIAL_RA_RECOMPUTE | PHIAL_RA_CLOBBERS_FLAGS));
    return r;
}

void ph_restate(struct restatement *out, const struct job *job)
{
    const phial_ra_func *func = &job->func;
    struct outline outline = draw_outline(job);
    struct restater r = start_restater(out, job);
    for (block_id b = 0; b < func->num_blocks; b++)
        restate_given_block(&r, &outline, b);
    for (uint32_t i = 0; i < out->added.count; i++) {
        if (out->added.at[i].pred.edge == NONE)
            fill_probe(&r, out->added.at[i]);
        else
            fill_edge_block(&r, &outline, out->added.at[i].pred);
    }
    ph_draft_complete(r.arena, &r.draft);
    out->func = ph_draft_finish(&r.draft, &out->machine);
    out->func.clobbers = func->clobbers;
    out->func.num_clobber_sets = func->num_clobber_sets;
    ph_ra_validate_sizes(job->ra, &out->func);
}
