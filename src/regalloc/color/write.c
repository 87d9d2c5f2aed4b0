/* From a colouring to the plan.
 *
 * Needs:   a round in which every node got a colour.
 * Ensures: the class's operands have their locations, and its links have become edits, edges' moves
 *          and stores. */
#include "regalloc/color/color.h"

struct color_writer {
    const struct colorer *c;
    struct spills *spills[PHIAL_RA_MAX_CLASSES];
    struct plan *plan;
    VEC(struct move) moves;
};

static uint8_t color_at(const struct colorer *c, uint32_t place)
{
    return is_node(place) ? c->nodes.at[leader_of(c, place)].color : NO_REG;
}

static uint64_t color_mask(const struct colorer *c, uint32_t place, unsigned cls)
{
    return is_node(place) && c->nodes.at[place].cls == cls ? bit(color_at(c, place)) : 0;
}

static struct spills *spills_for(const struct color_writer *w, value_id value)
{
    return w->spills[w->c->func->values[value].cls];
}

static phial_ra_loc loc_at(struct color_writer *w, uint32_t place, value_id value)
{
    if (place == IN_MEMORY)
        return spill_memory(spills_for(w, value), value);
    return is_node(place) ? phial_ra_reg_loc(w->c->nodes.at[place].cls, color_at(w->c, place))
                          : place;
}

static void write_evictions(struct color_writer *w, block_id block, const struct step *step,
                            unsigned stage)
{
    inst_id inst = step->inst + (stage == LINKS_STORE);
    uint8_t reason = stage == LINKS_STORE ? PHIAL_RA_FOR_PRESSURE : PHIAL_RA_FOR_CLOBBER;
    for (uint32_t i = step->links[stage]; i < step->links[stage + 1]; i++) {
        struct link link = w->c->links.at[i];
        note_eviction(spills_for(w, link.value),
                      (struct eviction){link.value, block, inst, NONE, color_at(w->c, link.from),
                                        reason, true});
    }
}

static phial_ra_loc list_as_kept(struct color_writer *w, uint32_t node)
{
    value_id value = w->c->nodes.at[node].value;
    phial_ra_loc reg = loc_at(w, node, value);
    VEC_PUSH(w->plan->arena, w->moves, (struct move){reg, reg, value, PHIAL_RA_FOR_OPERAND});
    return reg;
}

static bool is_reserved_reg(const struct colorer *c, phial_ra_loc loc)
{
    return is_reg(loc) && !(c->job->banks[class_of_reg(loc)].allocatable & reg_mask(loc));
}

/* Adds to an aliased copy the registers that it must leave alone, and returns their units. */
static uint64_t list_survivors(struct color_writer *w, const struct step *step, unsigned stage)
{
    const struct colorer *c = w->c;
    struct link_span span = c->live_after[2 * (step - c->steps.at) + (stage == LINKS_AFTER)];
    uint64_t units = 0;
    for (uint32_t i = span.first; i < span.end; i++) {
        uint32_t node = c->survivors.at[i];
        if (stage != LINKS_AFTER || !is_reserved_reg(c, loc_at(w, node, c->nodes.at[node].value)))
            units |= units_of_loc(c->job->banks, list_as_kept(w, node));
    }
    return units;
}

/* Writes the links of a stage, with any moves that are already listed. */
static void write_copy(struct color_writer *w, const struct step *step, unsigned stage,
                       uint64_t spare)
{
    inst_id inst = step->inst + (stage == LINKS_AFTER);
    for (uint32_t i = step->links[stage]; i < step->links[stage + 1]; i++) {
        struct link link = w->c->links.at[i];
        phial_ra_loc from = link.from == IN_MEMORY
                                ? reload_source(spills_for(w, link.value), link.value,
                                                keeps_flags(w->c->func, inst))
                                : loc_at(w, link.from, link.value);
        if (from)
            VEC_PUSH(w->plan->arena, w->moves,
                     (struct move){from, loc_at(w, link.to, link.value), link.value,
                                   link.is_for_tie ? PHIAL_RA_FOR_TIE : PHIAL_RA_FOR_OPERAND});
    }
    if (w->moves.count == 0)
        return;
    if (w->c->is_aliased)
        spare = ~list_survivors(w, step, stage);
    plan_any_copy(w->plan, &w->plan->edits[stage == LINKS_AFTER ? GAP_ARRIVE : GAP_PREPARE],
                  edit_before(w->plan, inst, lowest_bit(w->c->classes)), w->moves.at,
                  w->moves.count, spare);
    w->moves.count = 0;
}

static void write_def(struct color_writer *w, operand_id k)
{
    const struct colorer *c = w->c;
    value_id value = c->func->operands[k].value;
    struct spill_info *info = &spills_for(w, value)->infos[value];
    bool lasts = c->places[k] == IN_MEMORY || c->live->values[value].flags & LIVE_INCOMING;
    bool moves_on = !lasts && c->places_after[k] != IN_MEMORY;
    info->def_loc = moves_on ? loc_at(w, c->places_after[k], value) : w->plan->locs[k];
    info->is_transient = !lasts && !moves_on && !always_recomputable(c->func, value);
    w->plan->written[c->func->values[value].cls] |= reg_mask(w->plan->locs[k]);
}

/* A result in a stack location may need a register to reach its slot. Among aliased classes, only a
 * copy that knows the survivors can borrow one. A result in a reserved register leaves with
 * them, since it could not be put back there. */
static void list_stores_from_stack(struct color_writer *w, block_id block, inst_id i)
{
    const struct colorer *c = w->c;
    const phial_ra_inst *inst = &c->func->insts[i];
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        phial_ra_operand operand = c->func->operands[k];
        if (!is_colored_class(c, operand.value) || !is_def(operand) ||
            i == terminator_of(c->func, block))
            continue;
        struct spills *spills = spills_for(w, operand.value);
        struct spill_info *info = &spills->infos[operand.value];
        bool must_leave = info->is_transient || (is_reserved_reg(c, info->def_loc) &&
                                                 !always_recomputable(c->func, operand.value));
        if (!must_leave || !c->live->values[operand.value].first_use)
            continue;
        info->is_transient = false;
        info->def_loc = spill_memory(spills, operand.value);
        VEC_PUSH(
            w->plan->arena, w->moves,
            (struct move){w->plan->locs[k], info->def_loc, operand.value, PHIAL_RA_FOR_PRESSURE});
    }
}

static void write_step(struct color_writer *w, block_id block, const struct step *step)
{
    const struct colorer *c = w->c;
    const phial_ra_inst *inst = &c->func->insts[step->inst];
    unsigned cls = lowest_bit(c->classes);
    uint64_t spare = clobbered_by(c->func, inst, cls);
    for (operand_id k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        phial_ra_operand operand = c->func->operands[k];
        if (!is_colored_class(c, operand.value))
            continue;
        w->plan->locs[k] = loc_at(w, c->places[k], operand.value);
        if (c->places[k] == IN_MEMORY)
            set_memory_operand(w->plan, k, block, w->plan->locs[k]);
        if (is_def(operand))
            write_def(w, k);
        else
            spare &= ~color_mask(c, c->places[k], cls);
    }
    write_evictions(w, block, step, LINKS_EVICT);
    write_copy(w, step, LINKS_BEFORE, spare);
    if (c->is_aliased)
        list_stores_from_stack(w, block, step->inst);
    write_copy(w, step, LINKS_AFTER, 0);
    write_evictions(w, block, step, LINKS_STORE);
}

/* The registers that are held as `edge` ends, and with `sources`, those that its links read. */
static uint64_t regs_on_edge(const struct colorer *c, edge_id edge, unsigned cls, bool sources)
{
    const struct color_block *target = &c->blocks[c->job->flow.succs[edge]];
    uint64_t regs = 0;
    for (uint32_t i = target->first_entry; i < target->first_exit; i++)
        regs |= color_mask(c, c->held.at[i].node, cls);
    for (uint32_t i = c->edge_links[edge].first; sources && i < c->edge_links[edge].end; i++)
        regs |= color_mask(c, c->links.at[i].from, cls);
    return regs;
}

static void write_block(struct color_writer *w, block_id b)
{
    const struct colorer *c = w->c;
    const struct color_block *block = &c->blocks[b];
    for (uint32_t i = block->first_entry; i < block->first_exit; i++) {
        struct held_value held = c->held.at[i];
        if (c->live->values[held.value].def == c->job->spans[b].start)
            spills_for(w, held.value)->infos[held.value].def_loc = loc_at(w, held.node, held.value);
    }
    for (uint32_t i = block->first_step; i < block->end_step; i++)
        write_step(w, b, &c->steps.at[i]);

    uint32_t first = c->job->flow.first_succ[b], end = c->job->flow.first_succ[b + 1];
    for (edge_id edge = first; edge < end; edge++) {
        for (uint32_t i = c->edge_links[edge].first; i < c->edge_links[edge].end; i++) {
            struct link link = c->links.at[i];
            ph_spill_transfer(spills_for(w, link.value), (struct pred){b, edge},
                              (struct transfer){link.value, link.phi, color_at(c, link.from),
                                                color_at(c, link.to)},
                              !link.clean);
        }
        FOR_BITS (cls, c->classes)
            w->plan->edge_regs[cls][edge] = (struct edge_regs){
                ~regs_on_edge(c, edge, (unsigned)cls, false),
                end == first + 2 ? ~regs_on_edge(c, first + (edge == first), (unsigned)cls, true)
                                 : 0};
    }
}

static unsigned find_held_color(const void *allocator, block_id block, value_id value)
{
    const struct colorer *c = allocator;
    for (uint32_t i = c->blocks[block].first_entry; i < c->blocks[block].first_exit; i++)
        if (c->held.at[i].value == value)
            return color_at(c, c->held.at[i].node);
    return NO_REG;
}

static void join_colored_edge(struct color_writer *w, edge_id edge, uint32_t first_move)
{
    const struct color_block *target = &w->c->blocks[w->c->job->flow.succs[edge]];
    if (!has_moves_since(w->plan, edge, first_move))
        return;
    w->moves.count = 0;
    for (uint32_t i = target->first_entry; i < target->first_exit; i++)
        list_as_kept(w, w->c->held.at[i].node);
    ph_join_edge_moves(w->plan, w->c->classes, edge, first_move, w->moves.at, w->moves.count);
}

void ph_color_write_plan(const struct colorer *c, struct spills *spills)
{
    struct color_writer w = {.c = c, .plan = spills->plan};
    uint32_t first_move = w.plan->edge_moves.count;
    FOR_BITS (cls, c->classes) {
        w.spills[cls] = c->is_aliased ? NEW_COPY(c->arena, struct spills, spills, 1) : spills;
        w.spills[cls]->cls = (unsigned)cls;
        if (c->is_aliased)
            fork_spills(w.spills[cls]);
    }
    for (uint32_t rank = 0; rank < c->job->flow.num_reached; rank++)
        write_block(&w, c->job->flow.order[rank]);
    FOR_BITS (cls, c->classes)
        ph_place_stores(w.spills[cls], find_held_color, c);
    for (edge_id edge = 0; c->is_aliased && edge < c->func->num_edges; edge++)
        join_colored_edge(&w, edge, first_move);
}
