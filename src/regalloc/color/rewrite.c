/* Spill rewriting: the function, restated on nodes.
 *
 * Ensures: no operand that needs a register is a spilled range. One that is fixed, tied or in a
 *          subset has a temporary of its own, joined to its value by a parallel copy.
 *
 *     %c:tied(1) = add %a, %b        where %a lives on in node A, and %b is spilled
 *
 * becomes the links T1 <- A and B <- memory, the instruction T2 = add T1, B with T2 merged into T1,
 * and the link C <- T2. Coalescing removes that one. T1 <- A stays, since C interferes with A. */
#include "regalloc/color/rewrite.h"
#include "regalloc/analysis/constraints.h"

static void stage_link(struct rewriter *r, unsigned stage, uint32_t from, uint32_t to,
                       value_id value)
{
    VEC_PUSH(r->c->arena, r->staged[stage],
             (struct link){.from = from, .to = to, .value = value, .phi = NONE});
}

static void stage_store(struct rewriter *r, unsigned stage, value_id value)
{
    if (place_now(r, value) != IN_MEMORY && !r->of[value].clean)
        stage_link(r, stage, r->of[value].node, IN_MEMORY, value);
    r->of[value].clean = true;
}

static bool is_still_live(const struct rewriter *r, value_id value)
{
    const struct liveness *live = r->c->live;
    return live->uses[r->of[value].next_use].position <= r->c->job->spans[r->block].end ||
           is_live_out(live, value, r->block);
}

/* Whether this block reads `value` again, before any call takes the registers. */
static bool is_read_soon(const struct rewriter *r, value_id value)
{
    uint32_t use = r->of[value].next_use, position = r->c->live->uses[use].position;
    uint32_t end = r->c->job->spans[r->block].end;
    return position <= MIN(end, r->next_call->position) &&
           (position == end || !r->c->alone[use - 1]);
}

/* Operand `k`, with the constraint that it has once the instruction has been commuted. */
static phial_ra_operand operand_as_commuted(const struct rewriter *r, const phial_ra_inst *inst,
                                            operand_id k)
{
    phial_ra_operand operand = r->c->func->operands[k];
    uint32_t index = k - inst->first_operand;
    if (r->commuted && index == 0)
        operand.arg = 2;
    else if (r->commuted && index <= 2)
        operand.constraint = r->c->func->operands[inst->first_operand + 3 - index].constraint;
    return operand;
}

static bool is_final_use(const struct rewriter *r, operand_id k)
{
    const struct liveness *live = r->c->live;
    return !is_live_out(live, r->c->func->operands[k].value, r->block) &&
           live->uses[live->uses[use_of_operand(k)].next].position > r->c->job->spans[r->block].end;
}

static bool ends_in_node(const struct rewriter *r, operand_id k)
{
    return place_now(r, r->c->func->operands[k].value) != IN_MEMORY && is_final_use(r, k);
}

static bool is_better_commuted(const struct rewriter *r, const phial_ra_inst *inst)
{
    const struct colorer *c = r->c;
    uint32_t first = inst->first_operand;
    if (!(inst->flags & PHIAL_RA_COMMUTES) || c->pinned[r->inst] ||
        c->live->summaries[r->inst] & INST_CONSTRAINED || !ends_in_node(r, first + 2))
        return false;
    /* Where both inputs end, it is the one that the result leads back to. */
    value_id partner = c->live->values[c->func->operands[first].value].partner;
    return !ends_in_node(r, first + 1) || partner == c->func->operands[first + 2].value;
}

/* Whether `value`, wanted here by operand `k`, should also have a node to stay in afterwards. */
static bool should_stay(const struct rewriter *r, value_id value, operand_id k)
{
    if (state_here(r, value) == RANGE_SPILLED)
        return !r->c->alone[k] && !r->c->pinned[r->inst] && is_read_soon(r, value);
    bool at_call = r->next_call->position == r->position && !is_def(r->c->func->operands[k]);
    return is_still_live(r, value) && !(at_call && state_here(r, value) == RANGE_SPLIT);
}

/* Whether the value of operand `k` comes from memory, or goes there and nowhere else. */
static bool is_only_in_memory(const struct rewriter *r, operand_id k)
{
    phial_ra_operand operand = r->c->func->operands[k];
    if (r->c->func->values[operand.value].flags & PHIAL_RA_RECOMPUTE)
        return false;
    if (!is_def(operand))
        return place_now(r, operand.value) == IN_MEMORY;
    return state_here(r, operand.value) == RANGE_SPILLED && !should_stay(r, operand.value, k);
}

/* The use, if any, that ends in the slot which the def that is tied to it would be stored to. */
static operand_id find_change_in_slot(const struct rewriter *r, const phial_ra_inst *inst)
{
    const struct colorer *c = r->c;
    const phial_ra_operand *operands = c->func->operands;
    if (!(inst->flags & INST_TIE_MAY_FOLD) || c->live->summaries[r->inst] & INST_CONSTRAINED ||
        r->commuted || r->inst == terminator_of(c->func, r->block))
        return NONE;
    operand_id def = inst->first_operand;
    while (operands[def].constraint != PHIAL_RA_TIED)
        def++;
    operand_id use = inst->first_operand + operands[def].arg;
    value_id result = operands[def].value;
    if (!is_colored_class(c, result) || c->webs[result] != c->webs[operands[use].value] ||
        !is_final_use(r, use) || !is_only_in_memory(r, use))
        return NONE;
    bool is_read_here = c->live->uses[r->of[result].next_use].position <
                        MIN(c->job->spans[r->block].end, r->next_call->position);
    return state_here(r, result) == RANGE_SPILLED && !is_read_here ? use : NONE;
}

/* Operand `k` as commuted, and asking for memory if that spares its tie or subset a temporary. */
static phial_ra_operand operand_as_folded(const struct rewriter *r, const phial_ra_inst *inst,
                                          operand_id k)
{
    phial_ra_operand operand = operand_as_commuted(r, inst, k);
    bool folds = operand.constraint == PHIAL_RA_SUBSET
                     ? may_be_in_memory(inst, operand) && is_only_in_memory(r, k)
                     : r->changed_in_slot != NONE && (k == r->changed_in_slot || is_def(operand));
    operand.constraint = folds ? PHIAL_RA_MEMORY : operand.constraint;
    return operand;
}

/* A place for `operand`, which is number `k`, alone; or IN_MEMORY if it can do with its value's. */
static uint32_t own_place(struct rewriter *r, const phial_ra_inst *inst, phial_ra_operand operand,
                          operand_id k, bool is_tied_to)
{
    struct colorer *c = r->c;
    if (operand.constraint == PHIAL_RA_STACK)
        return phial_ra_make_loc(PHIAL_RA_LOC_STACK, operand.arg);
    if (!needs_register(operand) ||
        (operand.constraint == PHIAL_RA_REG && !is_tied_to && !c->pinned[r->inst]))
        return IN_MEMORY;
    uint32_t node = add_node(r, operand.value, NONE, 0), cls = c->nodes.at[node].cls;
    if (c->pinned[r->inst])
        c->nodes.at[node].leader = node_of_reg(c, cls, phial_ra_reg_of(r->solution[k]));
    else if (operand.constraint == PHIAL_RA_FIXED)
        c->nodes.at[node].leader = node_of_reg(c, cls, operand.arg);
    else if (operand.constraint == PHIAL_RA_TIED)
        c->nodes.at[node].leader = c->places[inst->first_operand + operand.arg];
    else
        c->nodes.at[node].allowed = candidate_regs(c->job, operand, phases_of(operand, is_tied_to),
                                                   clobbered_by(c->func, inst, cls));
    return node;
}

static bool must_be_in_memory(const struct rewriter *r, phial_ra_operand operand)
{
    return operand.constraint == PHIAL_RA_MEMORY ||
           (operand.constraint == PHIAL_RA_ANY && r->c->pinned[r->inst]);
}

static void rewrite_use(struct rewriter *r, const phial_ra_inst *inst, uint32_t k)
{
    struct colorer *c = r->c;
    phial_ra_operand operand = operand_as_folded(r, inst, k);
    uint32_t value = operand.value, *place = &c->places[k];
    struct value_state *at = &r->of[value];
    at->next_use = c->live->uses[use_of_operand(k)].next;
    if (state_here(r, value) == RANGE_SPILLED && c->alone[k])
        at->node = IN_MEMORY;
    uint32_t source = at->loaded_for == r->inst ? IN_MEMORY : place_now(r, value);

    bool is_tied_to = *place != IN_MEMORY;
    *place = own_place(r, inst, operand, k, is_tied_to);
    if (*place != IN_MEMORY ||
        (must_be_in_memory(r, operand) && always_recomputable(c->func, value))) {
        stage_link(r, LINKS_BEFORE, source, *place, value);
        VEC_LAST(r->staged[LINKS_BEFORE]).is_for_tie = is_tied_to && source != IN_MEMORY;
    } else if (must_be_in_memory(r, operand)) {
        stage_store(r, LINKS_EVICT, value);
    } else if (place_now(r, value) != IN_MEMORY) {
        *place = place_now(r, value);
    } else if (should_stay(r, value, k)) {
        *place = own_node(r, value);
        reside(r, value, *place, true);
        stage_link(r, LINKS_BEFORE, IN_MEMORY, *place, value);
        c->nodes.at[*place].spillable = true;
        at->loaded_for = r->inst;
    } else if (operand.constraint == PHIAL_RA_REG || always_recomputable(c->func, value)) {
        *place = add_node(r, value, NONE, bank_of_value(c, value)->allocatable);
        stage_link(r, LINKS_BEFORE, IN_MEMORY, *place, value);
    }
    c->places_after[k] = place_now(r, value);
}

static void rewrite_def(struct rewriter *r, const phial_ra_inst *inst, uint32_t k)
{
    struct colorer *c = r->c;
    phial_ra_operand operand = operand_as_folded(r, inst, k);
    uint32_t value = operand.value, *place = &c->places[k];
    bool ends_block = is_defined_by_terminator(c->live, value, r->block);
    bool stays = r->changed_in_slot == NONE && should_stay(r, value, k);
    bool spilled = state_here(r, value) == RANGE_SPILLED;

    *place = own_place(r, inst, operand, k, false);
    bool in_memory =
        must_be_in_memory(r, operand) || (operand.constraint == PHIAL_RA_ANY && spilled && !stays);
    if (*place == IN_MEMORY && !in_memory) {
        *place = stays ? own_node(r, value)
                       : add_node(r, value, NONE, bank_of_value(c, value)->allocatable);
        reside(r, value, *place, false);
    } else if (stays && !ends_block) {
        bool lasts = *place == IN_MEMORY || c->live->values[value].flags & LIVE_INCOMING;
        reside(r, value, own_node(r, value), lasts);
        stage_link(r, LINKS_AFTER, *place, place_now(r, value), value);
    } else if (is_node(*place)) {
        reside(r, value, *place, false);
    }
    uint32_t place_after = c->places_after[k] = place_now(r, value);
    if (stays && !ends_block)
        c->nodes.at[place_after].spillable = true;
    if (spilled && !ends_block)
        stage_store(r, LINKS_STORE, value);
    if (!stays && !ends_block)
        r->of[value].node = IN_MEMORY;
}

/* Only whole ranges stay in registers across a call. */
static void leave_for_call(struct rewriter *r)
{
    struct colorer *c = r->c;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < r->residents.count; i++) {
        uint32_t value = r->residents.at[i], node = place_now(r, value);
        bool crosses = node != IN_MEMORY && is_still_live(r, value);
        if (crosses && state_here(r, value) == RANGE_WHOLE) {
            c->nodes.at[node].split_cost +=
                reload_cost(c, value) * c->job->spans[r->block].frequency;
            r->residents.at[kept++] = value;
            continue;
        }
        if (crosses)
            stage_store(r, LINKS_EVICT, value);
        r->of[value].node = IN_MEMORY;
        r->of[value].listed_in = NONE;
    }
    r->residents.count = kept;
}

static void finish_step(struct rewriter *r)
{
    struct colorer *c = r->c;
    struct step step = {.inst = r->inst};
    for (unsigned stage = 0; stage < NUM_LINK_STAGES; stage++) {
        step.links[stage] = c->links.count;
        for (uint32_t i = 0; i < r->staged[stage].count; i++)
            VEC_PUSH(c->arena, c->links, r->staged[stage].at[i]);
        r->staged[stage].count = 0;
    }
    step.links[NUM_LINK_STAGES] = c->links.count;
    VEC_PUSH(c->arena, c->steps, step);
}

/* Whether all that `inst` does is to make a value that will be recomputed wherever it is read. */
static bool can_leave_out(const struct rewriter *r, const phial_ra_inst *inst)
{
    const struct colorer *c = r->c;
    if (inst->num_operands != 1 || c->live->summaries[r->inst] & INST_CONSTRAINED ||
        r->inst == terminator_of(c->func, r->block))
        return false;
    phial_ra_operand operand = c->func->operands[inst->first_operand];
    return is_def(operand) && always_recomputable(c->func, operand.value) &&
           state_here(r, operand.value) == RANGE_SPILLED;
}

static void rewrite_inst(struct rewriter *r)
{
    struct colorer *c = r->c;
    const phial_ra_inst *inst = &c->func->insts[r->inst];
    const phial_ra_operand *operands = c->func->operands;
    uint32_t first = inst->first_operand, end = first + inst->num_operands;
    for (uint32_t k = first; k < end; k++)
        if (is_def(operands[k]))
            r->of[operands[k].value].next_use = c->live->values[operands[k].value].first_use;
    if (can_leave_out(r, inst))
        return;
    if (c->pinned[r->inst] || (c->round == 1 && c->live->summaries[r->inst] & INST_CONSTRAINED))
        ph_solve_constraints(c->job, r->inst, lowest_bit(c->classes), r->solution + first);

    r->commuted = is_better_commuted(r, inst);
    r->changed_in_slot = find_change_in_slot(r, inst);

    /* Until a use has its place, anything but IN_MEMORY there says that a def is tied to it. */
    for (uint32_t k = first; k < end; k++)
        c->places[k] = IN_MEMORY;
    for (uint32_t k = first; k < end; k++)
        if (operands[k].constraint == PHIAL_RA_TIED)
            c->places[first + operand_as_commuted(r, inst, k).arg] = 0;
    for (uint32_t k = first; k < end; k++)
        if (is_colored_class(c, operands[k].value) && !is_def(operands[k]))
            rewrite_use(r, inst, k);
    if (r->next_call->position == r->position) {
        leave_for_call(r);
        r->next_call++;
    }
    for (uint32_t k = first; k < end; k++)
        if (is_colored_class(c, operands[k].value) && is_def(operands[k]))
            rewrite_def(r, inst, k);
    finish_step(r);
}

static void rewrite_block(struct rewriter *r, block_id b)
{
    struct colorer *c = r->c;
    r->block = b;
    r->inst = c->func->blocks[b].first_inst;
    r->position = c->job->spans[b].start;
    r->next_call = c->live->calls + c->job->spans[b].first_call;
    r->residents.count = 0;
    ph_color_enter(r);
    c->blocks[b].first_step = c->steps.count;
    for (; ++r->position < c->job->spans[b].end; r->inst++) {
        if (c->live->summaries[r->inst] & c->classes)
            rewrite_inst(r);
        else if (r->next_call->position == r->position)
            r->next_call++;
    }
    c->blocks[b].end_step = c->steps.count;
    ph_color_leave(r);
}

bool ph_color_rewrite(struct colorer *c)
{
    const phial_ra_func *func = c->func;
    struct rewriter r = {
        .c = c,
        .of = NEW_NONE(c->arena, struct value_state, func->num_values),
        .live_in = start_live_in_lister(c),
        .solution = NEW(c->arena, phial_ra_loc, func->num_operands),
    };
    c->places = NEW(c->arena, uint32_t, func->num_operands);
    c->places_after = NEW_NONE(c->arena, uint32_t, func->num_operands);
    c->blocks = NEW(c->arena, struct color_block, func->num_blocks);
    c->edge_links = NEW(c->arena, struct link_span, func->num_edges);
    VEC_START(c->arena, c->links, func->num_operands + 1);
    VEC_START(c->arena, c->nodes, c->first_virtual + func->num_operands);
    for (uint32_t reg = 0; reg < c->first_virtual; reg++)
        c->nodes.at[c->nodes.count++] = (struct node){
            .allowed = bit(reg % PHIAL_RA_MAX_REGS),
            .value = NONE,
            .leader = reg,
            .range = NONE,
            .state = NODE_FIXED,
            .cls = (uint8_t)(c->is_aliased ? reg / PHIAL_RA_MAX_REGS : lowest_bit(c->classes)),
            .color = reg % PHIAL_RA_MAX_REGS};

    for (uint32_t rank = 0; rank < c->job->flow.num_reached; rank++) {
        rewrite_block(&r, c->job->flow.order[rank]);
        if (c->work_left < 0)
            return false;
    }
    ph_color_link_edges(&r);
    return true;
}
