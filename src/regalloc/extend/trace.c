/* Liveness of values in places, found only where it is wanted.
 *
 * Needs:   the client's function and its flow; perhaps a result for it that is right but for its
 *          stack maps and its edges' clobbers.
 * Ensures: the survivors of trace.h. Wherever an interior pointer survives, so does its base.
 * Method:  each read starts a trail, which is followed back to the definition: through the edits
 *          that brought the value, and the copies and phis that renamed it. A trail goes straight
 *          to the last event that concerns it, and jumps up the dominator tree over blocks that
 *          have none. So the time follows the number of survivors, not values times blocks. A
 *          trail that finds no definition on any path is of an unassigned value, whose place may
 *          be another's: it leaves no survivor.
 *
 *     %r[rbx] = new
 *   + store slot(0) <- rbx
 *     safepoint                     One trail comes up in rbx. The other starts in rax, and
 *     use %r[rbx]                   goes on in slot(0). Both pass the safepoint, so the
 *   + reload rax <- slot(0)         collector must update both copies.
 *     ret %r[rax] */
#include "regalloc/extend/trace.h"

#include "base/sort.h"

/* An event's subject is a value that is assigned, a location that is written, or one of these. */
#define SAFEPOINTS NONE
#define CLOBBERING_EDGES (NONE - 1)

/* A block's entry, an edit, an instruction, or the start of an edge. Moments follow flow.order;
 * after a block's own come those of its edges. */
struct moment {
    const phial_ra_edit *edit;
    gap_id gap;     /* if it is an instruction or an edge; else NONE */
    uint32_t start; /* the first moment of its block, or of its edge */
};

struct moment_range {
    uint32_t first, end;
};

struct traced_block {
    uint32_t first, end; /* its own moments */
    /* Every path from the end of the immediate dominator stays before the moment `reach`. Likewise
     * for `far`, a dominator so chosen that any climb takes logarithmic time. */
    uint32_t reach, far_reach;
    block_id far;
    uint32_t depth;
};

/* `loc` holds `value` just before `moment`, which is in `block`, on one of its edges, or next. */
struct trail {
    value_id value;
    phial_ra_loc loc;
    block_id block;
    uint32_t moment;
    uint32_t visit; /* the latest on its way, or NONE */
};

struct tracer {
    const struct job *job;
    const phial_ra_func *func;
    const struct extended_result *allocated;
    VEC(struct moment) moments;
    VEC(uint64_t) events; /* a subject above a moment; sorted */
    struct traced_block *blocks;
    struct moment_range *edges;
    struct map params; /* from a block and a value, to its position there */
    struct map trail_ids,
        seen; /* from a value and a place; from that id and a moment, to a visit */
    VEC(struct trail) pending;
    survivor_vec survivors;
    index_vec survivor_visits;
    VEC(uint64_t) links;       /* a visit above one that led to it */
    bool *is_never_unassigned; /* by value: constants, references and pinned values */
    index_vec grounded;        /* visits that have found a definition */
};

/* ---- Events --------------------------------------------------------------------------------- */

static void add_moment(struct tracer *t, const phial_ra_edit *edit, gap_id gap)
{
    bool is_start = !edit && gap >= t->func->num_insts;
    uint32_t start = is_start ? t->moments.count : VEC_LAST(t->moments).start;
    VEC_PUSH(t->job->arena, t->moments, (struct moment){edit, gap, start});
}

static void add_event_at(struct tracer *t, uint32_t subject, uint32_t moment)
{
    VEC_PUSH(t->job->arena, t->events, pair_key(subject, moment));
}

static void add_event(struct tracer *t, uint32_t subject)
{
    add_event_at(t, subject, t->moments.count - 1);
}

static void add_edit_moment(struct tracer *t, const phial_ra_edit *edit)
{
    add_moment(t, edit, NONE);
    add_event(t, edit->to);
}

static phial_ra_loc traced_loc(const struct tracer *t, operand_id k)
{
    return t->allocated ? t->allocated->locs[k] : 0;
}

static void add_inst_moment(struct tracer *t, inst_id i)
{
    const phial_ra_inst *inst = &t->func->insts[i];
    add_moment(t, NULL, i);
    if (inst->flags & PHIAL_RA_SAFEPOINT)
        add_event(t, SAFEPOINTS);
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(t->func->operands[k]) && !edge_of_def(t->func, k))
            add_event(t, t->func->operands[k].value);
}

static void add_edge_moments(struct tracer *t, block_id b, const phial_ra_split *split_of)
{
    const phial_ra_func *func = t->func;
    const phial_ra_block *block = &func->blocks[b];
    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        t->edges[e].first = t->moments.count;
        add_moment(t, NULL, gap_on_edge(func, e));
        if (clobbers_of_edge(func, e))
            add_event(t, CLOBBERING_EDGES);
        for (uint32_t i = 0; i < split_of[e].num_edits; i++)
            add_edit_moment(t, &t->allocated->result->edge_edits[split_of[e].first_edit + i]);
        t->edges[e].end = t->moments.count;
    }
    const phial_ra_inst *inst = &func->insts[terminator_of(func, b)];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (edge_of_def(func, k))
            add_event_at(t, func->operands[k].value,
                         t->edges[block->first_edge + edge_of_def(func, k) - 1].first);
}

static void add_block_moments(struct tracer *t, block_id b, const uint32_t *first_edit)
{
    const phial_ra_block *block = &t->func->blocks[b];
    t->blocks[b].first = t->moments.count;
    add_moment(t, NULL, NONE);
    for (uint32_t p = 0; p < block->num_params; p++) {
        value_id param = t->func->params[block->first_param + p];
        add_event(t, param);
        *map_slot(t->job->arena, &t->params, pair_key(b, param)) = p;
    }
    for (inst_id i = block->first_inst; i <= terminator_of(t->func, b); i++) {
        for (uint32_t k = first_edit[i]; k < first_edit[i + 1]; k++)
            add_edit_moment(t, &t->allocated->result->edits[k]);
        add_inst_moment(t, i);
    }
    t->blocks[b].end = t->moments.count;
}

static void list_events(struct tracer *t)
{
    const struct job *job = t->job;
    struct edit_index edits = ph_index_edits(job, t->allocated ? t->allocated->result : NULL);
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        add_block_moments(t, job->flow.order[rank], edits.first);
        add_edge_moments(t, job->flow.order[rank], edits.split_of);
    }
    ph_sort_words(job->arena, t->events.at, t->events.count);
}

/* Narrows `calm` to the moments between the subject's events on either side of `moment`. */
static void narrow_calm(const struct tracer *t, uint32_t subject, uint32_t moment,
                        struct moment_range *calm)
{
    const uint64_t *events = t->events.at, key = pair_key(subject, moment);
    uint32_t low = 0, high = t->events.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (events[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < t->events.count && events[low] >> 32 == subject)
        calm->end = MIN(calm->end, (uint32_t)events[low]);
    if (low > 0 && events[low - 1] >> 32 == subject)
        calm->first = MAX(calm->first, (uint32_t)events[low - 1] + 1);
}

static bool happens_at(const struct tracer *t, uint32_t subject, uint32_t moment)
{
    struct moment_range calm = {0, NONE};
    narrow_calm(t, subject, moment, &calm);
    return calm.end == moment;
}

/* The moments around a trail's in which nothing concerns it. */
static struct moment_range calm_around(const struct tracer *t, struct trail trail)
{
    struct moment_range calm = {0, NONE};
    narrow_calm(t, trail.value, trail.moment, &calm);
    if (trail.loc)
        narrow_calm(t, trail.loc, trail.moment, &calm);
    if (is_reference(t->func, trail.value))
        narrow_calm(t, SAFEPOINTS, trail.moment, &calm);
    if (is_reg(trail.loc))
        narrow_calm(t, CLOBBERING_EDGES, trail.moment, &calm);
    return calm;
}

/* ---- Jumps ---------------------------------------------------------------------------------- */

static void prepare_jumps(struct tracer *t)
{
    const struct flow *flow = &t->job->flow;
    for (uint32_t rank = 1; rank < flow->num_reached; rank++) {
        block_id b = flow->order[rank], idom = flow->idom[b];
        struct traced_block *block = &t->blocks[b];
        const struct traced_block *parent = &t->blocks[idom], *middle = &t->blocks[parent->far];
        uint32_t loop = outermost_loop_after(flow, b, flow->rank[idom]);
        uint32_t end = loop ? flow->loops[loop].end : rank;
        block->reach = end < flow->num_reached ? t->blocks[flow->order[end]].first : NONE;
        block->depth = parent->depth + 1;
        block->far = idom;
        block->far_reach = block->reach;
        if (parent->depth - middle->depth == middle->depth - t->blocks[middle->far].depth) {
            block->far = middle->far;
            block->far_reach = MAX(block->reach, MAX(parent->far_reach, middle->far_reach));
        }
    }
}

/* The highest dominator from whose end all paths to `b` are calm; or `b` itself. */
static block_id jump_from(const struct tracer *t, block_id b, struct moment_range calm)
{
    while (b != 0) {
        const struct traced_block *block = &t->blocks[b];
        block_id idom = t->job->flow.idom[b];
        if (calm.first <= t->blocks[block->far].end && block->far_reach <= calm.end)
            b = block->far;
        else if (calm.first <= t->blocks[idom].end && block->reach <= calm.end)
            b = idom;
        else
            break;
    }
    return b;
}

/* ---- Trails --------------------------------------------------------------------------------- */

static void ground(struct tracer *t, struct trail trail)
{
    if (trail.visit != NONE)
        VEC_PUSH(t->job->arena, t->grounded, trail.visit);
}

/* One that has come to a recomputation goes on without a place, only to find a definition. */
static void add_trail(struct tracer *t, struct trail trail)
{
    if (trail.value == NONE)
        return;
    bool is_recomputed = phial_ra_kind_of(trail.loc) == PHIAL_RA_LOC_CONSTANT;
    bool is_sure = t->is_never_unassigned[trail.value];
    if (is_sure)
        ground(t, trail);
    if (is_pinned(t->func, trail.value) ||
        (t->allocated && is_sure && (is_recomputed || !trail.loc)))
        return;
    trail.loc = is_recomputed ? 0 : trail.loc;
    VEC_PUSH(t->job->arena, t->pending, trail);
}

/* Notes that the trail has come to its moment. Returns whether it is the first to. */
static bool pay_visit(struct tracer *t, struct trail *trail)
{
    struct arena *arena = t->job->arena;
    uint32_t *id = map_slot(arena, &t->trail_ids, pair_key(trail->value, trail->loc));
    *id = MIN(*id, t->trail_ids.count);
    uint32_t *visit = map_slot(arena, &t->seen, pair_key(*id, trail->moment));
    bool is_first = *visit == NONE;
    *visit = MIN(*visit, t->seen.count - 1);
    if (trail->visit != NONE && t->func->edge_clobbers)
        VEC_PUSH(arena, t->links, pair_key(*visit, trail->visit));
    trail->visit = *visit;
    return is_first;
}

static void add_survivor(struct tracer *t, struct trail trail, gap_id site)
{
    VEC_PUSH(t->job->arena, t->survivors, (struct survivor){site, trail.loc, trail.value});
    VEC_PUSH(t->job->arena, t->survivor_visits, trail.visit);
}

/* The trail lasts through the instruction `inst`, at its moment. Recurses once, for a base. */
static void pass_through_inst(struct tracer *t, struct trail trail, inst_id inst)
{
    add_trail(t, trail);
    if (!(t->func->insts[inst].flags & PHIAL_RA_SAFEPOINT) || !is_reference(t->func, trail.value) ||
        phial_ra_kind_of(trail.loc) == PHIAL_RA_LOC_CONSTANT)
        return;
    add_survivor(t, trail, inst);
    trail.value = base_of(t->func, trail.value);
    if (trail.value == NONE)
        return;
    trail.loc = t->allocated ? map_get(&t->allocated->bases, pair_key(inst, trail.value)) : 0;
    pass_through_inst(t, trail, inst);
}

static void undo_inst(struct tracer *t, struct trail trail, inst_id i)
{
    const phial_ra_inst *inst = &t->func->insts[i];
    if (!happens_at(t, trail.value, trail.moment)) {
        pass_through_inst(t, trail, i);
    } else if (inst->flags & PHIAL_RA_COPY) {
        trail.value = t->func->operands[inst->first_operand + 1].value;
        add_trail(t, trail);
    } else {
        ground(t, trail);
    }
}

static void undo_edge_start(struct tracer *t, struct trail trail, edge_id edge)
{
    if (happens_at(t, trail.value, trail.moment)) {
        ground(t, trail);
        return;
    }
    trail.moment = t->blocks[trail.block].end;
    if (clobbered_on(t->func, edge, t->func->values[trail.value].cls) & reg_mask(trail.loc) &&
        !happens_at(t, trail.value, trail.moment - 1))
        add_survivor(t, trail, gap_on_edge(t->func, edge));
    add_trail(t, trail);
}

static void undo_entry(struct tracer *t, struct trail trail)
{
    const struct flow *flow = &t->job->flow;
    uint32_t param = map_get(&t->params, pair_key(trail.block, trail.value));
    for (uint32_t p = flow->first_pred[trail.block]; p < flow->first_pred[trail.block + 1]; p++) {
        struct pred pred = flow->preds[p];
        value_id value = trail.value;
        if (param != NONE)
            value = t->func->args[t->func->edges[pred.edge].first_arg + param];
        add_trail(
            t, (struct trail){value, trail.loc, pred.block, t->edges[pred.edge].end, trail.visit});
    }
}

/* Takes a trail back over one event, or one jump. */
static void follow_trail(struct tracer *t, struct trail trail)
{
    struct moment_range calm = calm_around(t, trail);
    bool is_on_edge = trail.moment > t->blocks[trail.block].end;
    block_id above = is_on_edge ? trail.block : jump_from(t, trail.block, calm);
    if (above != trail.block) {
        add_trail(t,
                  (struct trail){trail.value, trail.loc, above, t->blocks[above].end, trail.visit});
        return;
    }
    trail.moment = MAX(calm.first, t->moments.at[trail.moment - 1].start + 1) - 1;
    if (!pay_visit(t, &trail))
        return;

    struct moment moment = t->moments.at[trail.moment];
    if (moment.edit) {
        trail.loc = moment.edit->from;
        add_trail(t, trail);
    } else if (moment.gap == NONE) {
        undo_entry(t, trail);
    } else if (moment.gap < t->func->num_insts) {
        undo_inst(t, trail, moment.gap);
    } else {
        undo_edge_start(t, trail, moment.gap - t->func->num_insts);
    }
}

/* ---- Reads ---------------------------------------------------------------------------------- */

static value_id find_kin(value_id *kin, value_id value)
{
    while (kin[value] != value)
        value = kin[value] = kin[kin[value]];
    return value;
}

/* A set is named by a reference, if it has one. */
static void join_kin(const phial_ra_func *func, value_id *kin, value_id a, value_id b)
{
    a = find_kin(kin, a);
    b = find_kin(kin, b);
    if (is_reference(func, a))
        kin[b] = a;
    else
        kin[a] = b;
}

/* The sets of values that copies and phis connect. */
static value_id *group_kin(const struct job *job)
{
    const phial_ra_func *func = &job->func;
    value_id *kin = NEW(job->arena, value_id, func->num_values);
    for (value_id value = 0; value < func->num_values; value++)
        kin[value] = value;
    for (inst_id i = 0; i < func->num_insts; i++) {
        const phial_ra_operand *operands = func->operands + func->insts[i].first_operand;
        if (func->insts[i].flags & PHIAL_RA_COPY)
            join_kin(func, kin, operands[0].value, operands[1].value);
    }
    for (edge_id e = 0; e < func->num_edges; e++) {
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        const value_id *args = func->args + func->edges[e].first_arg;
        for (uint32_t p = 0; p < target->num_params; p++)
            if (args[p] != NONE)
                join_kin(func, kin, args[p], func->params[target->first_param + p]);
    }
    return kin;
}

/* Unless an edge has clobbers, only the trails that may lead to a reference matter. */
static void start_trails(struct tracer *t, value_id *kin, block_id block, uint32_t moment)
{
    const phial_ra_func *func = t->func;
    inst_id i = t->moments.at[moment].gap;
    const phial_ra_inst *inst = &func->insts[i];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        phial_ra_operand operand = func->operands[k];
        struct trail trail = {operand.value, traced_loc(t, k), block, moment, NONE};
        if (is_def(operand) ||
            !(func->edge_clobbers || is_reference(func, find_kin(kin, operand.value))))
            continue;
        if (inst->flags & PHIAL_RA_COPY) {
            value_id to = func->operands[inst->first_operand].value;
            if (!is_pinned(func, to))
                continue;
            trail.loc = t->allocated ? pinned_loc(func, to) : 0;
        }
        if (operand.role == PHIAL_RA_LATE_USE || operand.constraint == PHIAL_RA_ANYWHERE)
            pass_through_inst(t, trail, i);
        else
            add_trail(t, trail);
    }
}

/* A reference is never unassigned: it is null. So only the survivors of edges are in doubt. */
static void drop_unassigned(struct tracer *t)
{
    struct arena *arena = t->job->arena;
    bool *is_grounded = NEW_ZEROED(arena, bool, t->seen.count);
    uint32_t *first_link = NEW_NONE(arena, uint32_t, t->seen.count), kept = 0;
    ph_sort_words(arena, t->links.at, t->links.count);
    for (uint32_t i = t->links.count; i-- > 0;)
        first_link[t->links.at[i] >> 32] = i;
    while (t->grounded.count) {
        uint32_t visit = VEC_POP(t->grounded);
        if (is_grounded[visit])
            continue;
        is_grounded[visit] = true;
        for (uint32_t i = first_link[visit]; i < t->links.count && t->links.at[i] >> 32 == visit;
             i++)
            VEC_PUSH(arena, t->grounded, (uint32_t)t->links.at[i]);
    }
    for (uint32_t i = 0; i < t->survivors.count; i++)
        if (t->survivors.at[i].site < t->func->num_insts || is_grounded[t->survivor_visits.at[i]])
            t->survivors.at[kept++] = t->survivors.at[i];
    t->survivors.count = kept;
}

static bool *find_never_unassigned(const struct job *job)
{
    const phial_ra_func *func = &job->func;
    bool *never = NEW(job->arena, bool, func->num_values);
    for (value_id value = 0; value < func->num_values; value++)
        never[value] = func->values[value].flags != 0;
    for (operand_id k = 0; k < func->num_operands; k++)
        if (is_def(func->operands[k]) &&
            func->values[func->operands[k].value].flags & PHIAL_RA_RECOMPUTE)
            never[func->operands[k].value] = false;
    return never;
}

survivor_vec ph_trace_survivors(const struct job *job, const struct extended_result *allocated)
{
    struct tracer t = {.job = job,
                       .func = &job->func,
                       .allocated = allocated,
                       .blocks = NEW_ZEROED(job->arena, struct traced_block, job->func.num_blocks),
                       .edges = NEW(job->arena, struct moment_range, job->func.num_edges)};
    t.is_never_unassigned = find_never_unassigned(job);
    list_events(&t);
    prepare_jumps(&t);
    value_id *kin = group_kin(job);
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++) {
        block_id b = job->flow.order[rank];
        for (uint32_t moment = t.blocks[b].first; moment < t.blocks[b].end; moment++)
            if (t.moments.at[moment].gap != NONE)
                start_trails(&t, kin, b, moment);
        while (t.pending.count)
            follow_trail(&t, VEC_POP(t.pending));
    }
    if (t.func->edge_clobbers)
        drop_unassigned(&t);
    return t.survivors;
}
