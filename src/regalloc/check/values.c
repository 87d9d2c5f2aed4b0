/* The checker's last stage: every use reads the right value on every path.
 *
 * Needs:   the timeline.
 * Ensures: on each path to a use, its location holds its value, or the value is unassigned.
 * Method:  a use demands that a place hold a value at a point, and the demand is followed
 *          backwards. An edit turns it into a demand on the edit's source; a copy or a parameter,
 *          into one for the copied value or the argument. It is met by a def of the value in the
 *          place. If the place is overwritten first, it goes on as a demand that the value be
 *          unassigned, which any def refutes. A demand that was seen before is met: round a loop,
 *          that is a proof by induction.
 *
 *          At a safepoint the collector moves every object. A demand for a reference gets past one
 *          only in a place that the stack map lists, and any other demand only in one that it does
 *          not. Each root is a demand too. An unassigned reference must have been made null.
 *
 *          No block has a state. A demand moves straight to the last write of its place or its
 *          value, and leaps up the dominator tree over blocks that write neither, so a value that
 *          lives through a large region costs as little as one that does not.
 *
 *     0: %a[rdi] = entry          At 3, rax is demanded to hold %b. The reload makes that a demand
 *      + store slot(0) <- rdi     on slot(0), and the copy one for %a. The call writes neither, and
 *     1: call                     is passed over. The store makes it a demand on rdi, which the
 *     2: %b = copy %a             def at 0 meets. Without the store it would come to 0 as a demand
 *      + reload rax <- slot(0)    on slot(0), and be refuted.
 *     3: ret %b[rax] */
#include "regalloc/check/homes.h"
#include "regalloc/check/leaps.h"

/* Besides an index, a demand's place may be a PHIAL_RA_LOC_CONSTANT location, or this. */
#define DEMAND_NOWHERE NONE

struct check_demand {
    uint32_t point, place, value;
    uint32_t block, edge; /* the point is in the block; or, unless `edge` is NONE, on that edge */
    /* If the place is nowhere: what it was, what it had to hold, and what destroyed it. */
    uint32_t lost_place, lost_value, lost_step;
    bool is_null; /* an edge leaves `value`, a reference, undefined: the place must hold null */
};

struct seen_demand {
    uint32_t point, place, value; /* point 0 marks an empty entry */
};

/* The writes that matter to a demand, on each side of its point. */
struct quiet_span {
    uint32_t first, end;               /* no step in [first, end) writes its place or its value */
    const struct check_write *assigns; /* the write of the value by step first - 1, or NULL */
};

struct prover {
    struct checker *checker;
    range_vec *ranges; /* or NULL */
    const bool *assigned;
    const struct leaps *leaps;
    uint64_t num_forks;
    struct check_homes homes;
    VEC(struct check_demand) pending;
    struct seen_demand *seen;
    uint32_t num_seen, seen_capacity;

    /* What is being proved: that `inst` finds `value` in `loc`. */
    inst_id inst;
    value_id value;
    phial_ra_loc loc;
};

/* ---- Demands -------------------------------------------------------------------------------- */

static struct seen_demand *prover_probe(const struct prover *prover, struct seen_demand key)
{
    uint32_t mask = prover->seen_capacity - 1;
    uint32_t i = hash_word(pair_key(hash_word(pair_key(key.place, key.value)), key.point));
    for (;; i++) {
        struct seen_demand *entry = &prover->seen[i & mask];
        if (entry->point == 0 ||
            (entry->point == key.point && entry->place == key.place && entry->value == key.value))
            return entry;
    }
}

/* Records that the demand has come back to `step`, and says whether it had before. */
static bool prover_saw(struct prover *prover, const struct check_demand *demand, uint32_t step)
{
    if (prover->num_seen >= prover->seen_capacity / 2) {
        const struct seen_demand *old = prover->seen;
        uint32_t old_capacity = prover->seen_capacity;
        if (old_capacity > UINT32_MAX / 2)
            ph_fail(&prover->checker->ra->fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
        prover->seen_capacity = MAX(2 * old_capacity, 128);
        prover->seen =
            NEW_ZEROED(prover->checker->arena, struct seen_demand, prover->seen_capacity);
        for (uint32_t i = 0; i < old_capacity; i++)
            if (old[i].point != 0)
                *prover_probe(prover, old[i]) = old[i];
    }
    struct seen_demand key = {step + 1, demand->place, demand->is_null ? NONE : demand->value};
    struct seen_demand *entry = prover_probe(prover, key);
    if (entry->point != 0)
        return true;
    *entry = key;
    prover->num_seen++;
    return false;
}

static bool prover_is_place(const struct prover *prover, uint32_t place)
{
    return place < prover->checker->places.count;
}

static bool prover_is_transient(const struct prover *prover, uint32_t place)
{
    return prover_is_place(prover, place) && prover->checker->places.at[place].transient;
}

/* Narrows `span` to the subject's writes around `point`, and returns the one before, or NULL. */
static const struct check_write *prover_narrow(const struct checker *checker, uint32_t subject,
                                               uint32_t point, struct quiet_span *span)
{
    uint32_t first = checker->first_write[subject], end = checker->first_write[subject + 1];
    uint32_t low = first, high = end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (checker->writes[middle].step < point)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < end)
        span->end = MIN(span->end, checker->writes[low].step);
    if (low == first)
        return NULL;
    span->first = MAX(span->first, checker->writes[low - 1].step + 1);
    return &checker->writes[low - 1];
}

static struct quiet_span prover_quiet_span(const struct prover *prover,
                                           const struct check_demand *demand)
{
    const struct checker *checker = prover->checker;
    struct quiet_span span = {.end = checker->num_steps};
    if (prover_is_place(prover, demand->place))
        prover_narrow(checker, checker->func->num_values + demand->place, demand->point, &span);
    if (prover_is_transient(prover, demand->place))
        span.first = MAX(span.first, checker->steps[demand->point - 1].last_inst + 1);
    if (demand->is_null)
        return span;
    if (prover_is_place(prover, demand->place) && is_reference(checker->func, demand->value))
        prover_narrow(checker, check_safepoint_subject(checker), demand->point, &span);
    const struct check_write *last = prover_narrow(checker, demand->value, demand->point, &span);
    if (last && last->step + 1 == span.first)
        span.assigns = last;
    return span;
}

/* The writes of `place` by `step`. */
static struct check_span prover_writes_at(const struct checker *checker, uint32_t place,
                                          uint32_t step)
{
    uint32_t subject = checker->func->num_values + place;
    struct quiet_span span = {0};
    const struct check_write *last = prover_narrow(checker, subject, step + 1, &span);
    uint32_t end = last ? (uint32_t)(last - checker->writes) + 1 : 0, first = end;
    while (first > checker->first_write[subject] && checker->writes[first - 1].step == step)
        first--;
    return (struct check_span){first, end};
}

static bool prover_is_safepoint(const struct checker *checker, uint32_t step)
{
    return checker->steps[step].kind == CHECK_INST &&
           checker->func->insts[checker->steps[step].index].flags & PHIAL_RA_SAFEPOINT;
}

/* Whether a place that holds `value` before an instruction or an edge's start still does after. */
static bool prover_survives(const struct checker *checker, uint32_t place, value_id value,
                            uint32_t step)
{
    const phial_ra_func *func = checker->func;
    struct check_span writes = prover_writes_at(checker, place, step);
    if (!is_reference(func, value) || !prover_is_safepoint(checker, step))
        return writes.first == writes.end;
    if (writes.end - writes.first != 1 || checker->writes[writes.first].source == NONE)
        return false;
    phial_ra_root root = checker->result->roots[checker->writes[writes.first].source];
    return check_place_for(checker, root.loc, root.value) == place &&
           base_of(func, root.value) == base_of(func, value);
}

/* ---- Messages ------------------------------------------------------------------------------- */

static const phial_ra_edit *prover_edit_at(const struct checker *checker, uint32_t step)
{
    const struct check_step *at = &checker->steps[step];
    if (at->kind == CHECK_EDIT)
        return &checker->result->edits[at->index];
    return at->kind == CHECK_EDGE_EDIT ? &checker->result->edge_edits[at->index] : NULL;
}

static const char *prover_describe_edit(const struct checker *checker, uint32_t step)
{
    edge_id edge = NONE;
    for (uint32_t i = 0; i < checker->result->num_splits; i++) {
        struct check_span span = checker->edge_steps[checker->result->splits[i].edge];
        if (span.first <= step && step < span.end)
            edge = checker->result->splits[i].edge;
    }
    return ph_check_describe_edit(checker, prover_edit_at(checker, step), edge);
}

#define PROVER_FAIL(prover, format, ...)                                                           \
    CHECK_FAIL((prover)->checker, (prover)->inst,                                                  \
               "instruction %u reads %%%u from %s, but " format, (prover)->inst, (prover)->value,  \
               CHECK_NAME((prover)->checker, (prover)->loc), __VA_ARGS__)

/* Fails if the demand was lost to the collector, and not to the instruction itself. */
static void prover_blame_stack_map(const struct prover *prover, const struct check_demand *demand,
                                   const char *name)
{
    const struct checker *checker = prover->checker;
    struct check_span writes = prover_writes_at(checker, demand->lost_place, demand->lost_step);
    inst_id inst = checker->steps[demand->lost_step].inst;
    if (writes.first == writes.end && !checker->places.at[demand->lost_place].transient)
        PROVER_FAIL(prover, "the stack map of instruction %u leaves out %s, where %%%u goes stale",
                    inst, name, demand->lost_value);
    if (writes.first < writes.end && checker->writes[writes.first].source != NONE)
        PROVER_FAIL(prover, "the collector changes %s at instruction %u, where it should hold %%%u",
                    name, inst, demand->lost_value);
}

/* The demand has come back to where its value is made: the operand `def` of instruction `inst`, or
 * for a constant, the start of the function. */
static _Noreturn void prover_refute(const struct prover *prover, const struct check_demand *demand,
                                    inst_id inst, uint32_t def)
{
    const struct checker *checker = prover->checker;
    bool lost = demand->place == DEMAND_NOWHERE;
    uint32_t place = lost ? demand->lost_place : demand->place, value = demand->value;
    if (!prover_is_place(prover, place))
        PROVER_FAIL(prover, "%%%u is recomputed in place of %%%u", phial_ra_index_of(place), value);

    struct short_name name = ph_ra_loc_name(checker->machine, checker->places.at[place].loc);
    if (lost && prover_edit_at(checker, demand->lost_step))
        PROVER_FAIL(prover, "%s overwrites %s where it should hold %%%u",
                    prover_describe_edit(checker, demand->lost_step), name.text, value);
    if (lost && prover_is_safepoint(checker, demand->lost_step))
        prover_blame_stack_map(prover, demand, name.text);
    if (lost)
        PROVER_FAIL(prover, "%s does not survive instruction %u, where it should hold %%%u",
                    name.text, checker->steps[demand->lost_step].inst, value);
    if (def == NONE && is_reference(checker->func, value))
        PROVER_FAIL(prover, "%%%u may be unassigned, and nothing puts null in %s", value,
                    name.text);
    if (def == NONE)
        PROVER_FAIL(prover, "nothing puts the constant %%%u in %s", value, name.text);
    if (checker->result->locs[def] == 0)
        PROVER_FAIL(prover, "instruction %u is left out, and nothing recomputes %%%u in %s", inst,
                    value, name.text);
    PROVER_FAIL(prover, "instruction %u defines %%%u in %s, and nothing moves it to %s", inst,
                value, CHECK_NAME(checker, checker->result->locs[def]), name.text);
}

/* ---- Following a demand --------------------------------------------------------------------- */

static void prover_report(const struct prover *prover, const struct check_demand *demand,
                          inst_id first_inst, inst_id end_inst)
{
    const struct checker *checker = prover->checker;
    VEC_PUSH(checker->arena, *prover->ranges,
             (phial_ra_range){demand->value, checker->places.at[demand->place].loc, first_inst,
                              end_inst});
}

static bool prover_reports(const struct prover *prover, const struct check_demand *demand)
{
    return prover->ranges && prover_is_place(prover, demand->place) && !demand->is_null;
}

/* Reports the instructions among the steps [first, last] of a block. */
static void prover_report_steps(const struct prover *prover, const struct check_demand *demand,
                                uint32_t first, uint32_t last)
{
    const struct check_step *steps = prover->checker->steps;
    if (prover_reports(prover, demand) && steps[last].last_inst >= first)
        prover_report(prover, demand, steps[first].inst, steps[steps[last].last_inst].inst + 1);
}

static void prover_report_blocks(const struct prover *prover, const struct check_demand *demand,
                                 struct check_span run)
{
    const phial_ra_block *blocks = prover->checker->func->blocks, *last = &blocks[run.end - 1];
    prover_report(prover, demand, blocks[run.first].first_inst, last->first_inst + last->num_insts);
}

static void prover_lose(struct check_demand *demand, uint32_t step)
{
    demand->lost_place = demand->place;
    demand->lost_value = demand->value;
    demand->lost_step = step;
    demand->place = DEMAND_NOWHERE;
}

/* Takes the demand back over the step before its point. Returns whether that meets it. */
static bool prover_undo_step(struct prover *prover, struct check_demand *demand,
                             const struct check_write *assigns)
{
    const struct checker *checker = prover->checker;
    uint32_t step = --demand->point;
    const phial_ra_edit *edit = prover_edit_at(checker, step);
    if (edit) {
        struct check_access access = check_edit_access(checker, edit);
        if (check_place_of(checker, edit->to, access) != demand->place ||
            access.size < check_access_of(checker, edit->cls, demand->value).size)
            prover_lose(demand, step);
        else if (edit->kind == PHIAL_RA_RECOMPUTED)
            demand->place = edit->from;
        else
            demand->place = check_place_of(checker, edit->from, access);
        return false;
    }
    if (!assigns) {
        if (demand->is_null || prover_is_transient(prover, demand->place) ||
            !prover_survives(checker, demand->place, demand->value, step))
            prover_lose(demand, step);
        return false;
    }

    uint32_t inst = checker->steps[step].index, def = assigns->source;
    if (checker->func->insts[inst].flags & PHIAL_RA_COPY) {
        demand->value = checker->func->operands[def + 1].value;
        if (prover_is_transient(prover, demand->place))
            prover_lose(demand, step);
        return false;
    }
    if (!prover_is_place(prover, demand->place) ||
        demand->place !=
            check_place_of(checker, checker->result->locs[def], check_operand_access(checker, def)))
        prover_refute(prover, demand, inst, def);
    return true;
}

static bool prover_may_leap(const struct prover *prover, struct leap leap, struct quiet_span quiet)
{
    return quiet.first <= prover->checker->block_steps[leap.block].end && leap.reach <= quiet.end;
}

static void prover_land(const struct prover *prover, struct check_demand *demand, block_id block)
{
    demand->block = block;
    demand->point = prover->checker->block_steps[block].end;
}

/* Takes a demand from its block's entry to the end of the highest dominator that it can reach
 * unchanged. Returns false if there is none. */
static bool prover_leap(const struct prover *prover, struct check_demand *demand,
                        struct quiet_span quiet)
{
    block_id block = demand->block;
    while (block != 0 && quiet.first <= prover->checker->block_steps[block].first) {
        struct leap leap = prover->leaps[block].far;
        if (!prover_may_leap(prover, leap, quiet))
            leap = prover->leaps[block].near;
        if (!prover_may_leap(prover, leap, quiet))
            break;
        block = leap.block;
    }
    if (block == demand->block)
        return false;
    prover_land(prover, demand, block);
    return true;
}

/* The same for one leap, over a region that is known, and is reported. */
static bool prover_leap_and_report(struct prover *prover, struct check_demand *demand,
                                   struct quiet_span quiet)
{
    const struct leaps *leaps = &prover->leaps[demand->block];
    bool is_scattered = leaps->far.region->num_runs == REGION_SCATTERED;
    struct leap leap =
        !is_scattered && prover_may_leap(prover, leaps->far, quiet) ? leaps->far : leaps->near;
    if (leap.region->num_runs == REGION_SCATTERED || !prover_may_leap(prover, leap, quiet))
        return false;
    for (uint32_t i = 0; i < leap.region->num_runs; i++)
        prover_report_blocks(prover, demand, leap.region->runs[i]);
    prover->num_forks += is_scattered;
    prover_land(prover, demand, leap.block);
    return true;
}

/* Leaves `demand` to be proved as the edge ends; or the block, if the edge is NONE. */
static void prover_defer(struct prover *prover, struct check_demand demand, struct check_exit exit)
{
    const struct checker *checker = prover->checker;
    demand.block = exit.block;
    demand.edge = exit.edge;
    demand.point = exit.edge == NONE ? checker->block_steps[exit.block].end
                                     : checker->edge_steps[exit.edge].end;
    VEC_PUSH(checker->arena, prover->pending, demand);
}

/* Whether a demand at a block's entry can be left to the proof that its place is a home. */
static bool prover_assume_home(struct prover *prover, const struct check_demand *demand)
{
    struct check_homes *homes = &prover->homes;
    struct check_home home = {demand->place, demand->value};
    if (prover->num_forks < prover->checker->fork_budget ||
        !prover_is_place(prover, demand->place) ||
        !ph_check_assume_home(prover->checker, homes, home, demand->block))
        return false;
    for (uint32_t i = 0; i < homes->unproved.count; i++)
        prover_defer(prover, *demand, homes->unproved.at[i]);
    return true;
}

static bool prover_makes_null(const struct checker *checker, uint32_t place)
{
    return phial_ra_kind_of(place) == PHIAL_RA_LOC_CONSTANT &&
           is_reference(checker->func, phial_ra_index_of(place));
}

/* Hands a demand at a block's entry to each edge that arrives there. `param` may be NULL. */
static void prover_fork(struct prover *prover, const struct check_demand *demand,
                        const struct check_write *param)
{
    const struct checker *checker = prover->checker;
    const phial_ra_func *func = checker->func;
    const struct check_graph *graph = &checker->graph;
    for (uint32_t p = graph->first_pred[demand->block]; p < graph->first_pred[demand->block + 1];
         p++) {
        struct check_demand next = *demand;
        if (param)
            next.value = func->args[func->edges[graph->preds[p].edge].first_arg + param->source];
        if (next.value == PHIAL_RA_NONE && is_reference(func, demand->value)) {
            next.value = demand->value;
            next.is_null = true;
        }
        if (next.value != PHIAL_RA_NONE)
            prover_defer(prover, next, graph->preds[p]);
        prover->num_forks += !param;
    }
}

/* Takes a demand that has come to its block's entry further. Returns false if it is met or forks.
 */
static bool prover_leave_block(struct prover *prover, struct check_demand *demand,
                               struct quiet_span quiet)
{
    uint32_t entry = prover->checker->block_steps[demand->block].first;
    const struct check_write *param = quiet.first == entry + 1 ? quiet.assigns : NULL;
    bool may_leap =
        demand->block != 0 && quiet.first <= entry && !prover_is_transient(prover, demand->place);
    bool reports = prover_reports(prover, demand);
    if (may_leap && !reports && prover_leap(prover, demand, quiet))
        return true;
    if (prover_saw(prover, demand, entry) || (!param && prover_assume_home(prover, demand)))
        return false;
    if (may_leap && reports && prover_leap_and_report(prover, demand, quiet))
        return true;
    if (demand->block == 0 && !prover->assigned[demand->value])
        prover_refute(prover, demand, NONE, NONE);
    if (demand->block == 0 && is_reference(prover->checker->func, demand->value) &&
        !prover_makes_null(prover->checker, demand->place))
        prover_refute(prover, demand, NONE, NONE);
    prover_fork(prover, demand, param);
    return false;
}

static bool prover_is_recomputed(const struct checker *checker, const struct check_demand *demand)
{
    if (demand->is_null)
        return prover_makes_null(checker, demand->place);
    return demand->place == phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, demand->value) &&
           !is_reference(checker->func, demand->value);
}

/* Follows a demand until it is met or forks. */
static void prover_follow(struct prover *prover, struct check_demand demand)
{
    /* Most demands are met within a few steps, and are not worth remembering. */
    enum { UNRECORDED_STEPS = 3 };
    const struct checker *checker = prover->checker;
    for (uint32_t taken = 0; !prover_is_recomputed(checker, &demand); taken++) {
        struct check_span within = checker->block_steps[demand.block];
        struct quiet_span quiet = prover_quiet_span(prover, &demand);
        uint32_t floor = within.first + 1;
        if (demand.edge != NONE)
            floor = checker->edge_steps[demand.edge].first;
        else
            prover_report_steps(prover, &demand, MAX(quiet.first, floor),
                                MIN(demand.point, within.end - 1));

        if (quiet.first > floor) {
            demand.point = quiet.first;
            if (taken >= UNRECORDED_STEPS && prover_saw(prover, &demand, demand.point - 1))
                return;
            if (prover_undo_step(prover, &demand, quiet.assigns))
                return;
        } else if (demand.edge != NONE) {
            demand.edge = NONE;
            demand.point = within.end;
        } else if (!prover_leave_block(prover, &demand, quiet)) {
            return;
        }
    }
}

/* For how long an instruction needs a value in its place. */
enum prover_need {
    NEED_BEFORE,
    NEED_DURING, /* a place that is not relied on beyond the instruction will do */
    NEED_AFTER
};

static void prover_prove(struct prover *prover, uint32_t step, value_id value, phial_ra_loc loc,
                         enum prover_need need)
{
    const struct checker *checker = prover->checker;
    bool is_constant = phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT;
    struct check_demand demand = {.point = step,
                                  .place = is_constant ? loc : check_place_for(checker, loc, value),
                                  .value = value,
                                  .block = checker->steps[step].block,
                                  .edge = NONE};
    prover->value = value;
    prover->loc = loc;
    if (need != NEED_BEFORE && !is_constant &&
        ((need == NEED_AFTER && prover_is_transient(prover, demand.place)) ||
         !prover_survives(checker, demand.place, value, step)))
        prover_lose(&demand, step);
    prover_follow(prover, demand);
    while (prover->pending.count)
        prover_follow(prover, VEC_POP(prover->pending));
}

static void prover_prove_roots(struct prover *prover, uint32_t step)
{
    const struct checker *checker = prover->checker;
    phial_ra_stack_map map = check_map_of(checker, prover->inst);
    for (uint32_t i = map.first_root; i < map.first_root + map.num_roots; i++) {
        phial_ra_root root = checker->result->roots[i];
        prover_prove(prover, step, root.value, root.loc, NEED_DURING);
        if (root.base)
            prover_prove(prover, step, base_of(checker->func, root.value), root.base, NEED_DURING);
    }
}

static void prover_prove_uses(struct prover *prover, uint32_t step)
{
    const struct checker *checker = prover->checker;
    const phial_ra_func *func = checker->func;
    prover->inst = checker->steps[step].index;
    const phial_ra_inst *inst = &func->insts[prover->inst];
    if (inst->flags & PHIAL_RA_COPY) {
        const phial_ra_operand *copy = func->operands + inst->first_operand;
        if (is_pinned(func, copy[0].value))
            prover_prove(prover, step, copy[1].value, pinned_loc(func, copy[0].value), NEED_BEFORE);
    }
    if (check_is_left_out(checker, inst))
        return;
    for (operand_id o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++) {
        phial_ra_operand operand = func->operands[o];
        enum prover_need need = operand.constraint == PHIAL_RA_ANYWHERE ? NEED_AFTER
                                : operand.role == PHIAL_RA_LATE_USE     ? NEED_DURING
                                                                        : NEED_BEFORE;
        if (!is_def(operand))
            prover_prove(prover, step, operand.value, checker->result->locs[o], need);
    }
    prover_prove_roots(prover, step);
}

static void prover_prove_all(void *argument)
{
    struct prover *prover = argument;
    const struct checker *checker = prover->checker;
    for (uint32_t step = 0; step < checker->num_steps; step++)
        if (checker->steps[step].kind == CHECK_INST)
            prover_prove_uses(prover, step);
    if (prover->ranges && prover->homes.list.count > 0)
        ph_check_home_ranges(checker, &prover->homes, prover->ranges);
}

static const bool *prover_find_assigned(const struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    bool *assigned = NEW_ZEROED(checker->arena, bool, func->num_values);
    for (operand_id o = 0; o < func->num_operands; o++)
        assigned[func->operands[o].value] |= is_def(func->operands[o]);
    for (uint32_t p = 0; p < func->num_params; p++)
        assigned[func->params[p]] = true;
    return assigned;
}

void ph_check_values(struct checker *checker, range_vec *ranges)
{
    const struct prover start = {.checker = checker,
                                 .ranges = ranges,
                                 .assigned = prover_find_assigned(checker),
                                 .leaps = ph_check_find_leaps(checker, ranges != NULL)};
    struct prover prover = start;
    struct fault *fault = &checker->ra->fault;
    phial_status status = ph_attempt(fault, prover_prove_all, &prover);
    if (status == PHIAL_OK)
        return;
    if (status != PHIAL_ERR_CHECK || prover.homes.list.count == 0)
        ph_fail(fault, status, fault->place, "%s", fault->message);

    /* What was refuted may be just a guess about a home. */
    checker->fork_budget = UINT64_MAX;
    if (ranges)
        ranges->count = 0;
    prover = start;
    prover_prove_all(&prover);
}
