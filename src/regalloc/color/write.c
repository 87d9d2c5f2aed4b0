/* From a colouring to the plan.
 *
 * Needs:   a round in which every node got a colour.
 * Ensures: the class's operands have their locations, and its links have become edits, edges' moves
 *          and stores. */
#include "regalloc/color/color.h"

struct color_writer {
    const struct colorer *c;
    struct spills *spills;
    struct plan *plan;
    VEC(struct move) moves;
};

static uint8_t color_at(const struct colorer *c, uint32_t place)
{
    return is_node(place) ? c->nodes.at[leader_of(c, place)].color : NO_REG;
}

static uint64_t color_mask(const struct colorer *c, uint32_t place)
{
    return is_node(place) ? bit(color_at(c, place)) : 0;
}

static phial_ra_loc loc_at(struct color_writer *w, uint32_t place, value_id value)
{
    if (place == IN_MEMORY)
        return spill_memory(w->spills, value);
    return is_node(place) ? phial_ra_reg_loc(w->c->cls, color_at(w->c, place)) : place;
}

static void write_evictions(struct color_writer *w, block_id block, const struct step *step,
                            unsigned stage)
{
    inst_id inst = step->inst + (stage == LINKS_STORE);
    uint8_t reason = stage == LINKS_STORE ? PHIAL_RA_FOR_PRESSURE : PHIAL_RA_FOR_CLOBBER;
    for (uint32_t i = step->links[stage]; i < step->links[stage + 1]; i++) {
        struct link link = w->c->links.at[i];
        note_eviction(w->spills, (struct eviction){link.value, block, inst, NONE,
                                                   color_at(w->c, link.from), reason, true});
    }
}

static void write_copy(struct color_writer *w, const struct step *step, unsigned stage,
                       uint64_t spare)
{
    phial_ra_edit model = {0};
    w->moves.count = 0;
    for (uint32_t i = step->links[stage]; i < step->links[stage + 1]; i++) {
        struct link link = w->c->links.at[i];
        model = edit_before(w->plan, step->inst + (stage == LINKS_AFTER), w->c->cls);
        phial_ra_loc from = link.from == IN_MEMORY
                                ? reload_source(w->spills, link.value, model.keep_flags)
                                : loc_at(w, link.from, link.value);
        if (from)
            VEC_PUSH(w->plan->arena, w->moves,
                     (struct move){from, loc_at(w, link.to, link.value), link.value,
                                   link.is_for_tie ? PHIAL_RA_FOR_TIE : PHIAL_RA_FOR_OPERAND});
    }
    if (w->moves.count)
        ph_plan_copy(w->plan, &w->plan->edits[stage == LINKS_AFTER ? GAP_ARRIVE : GAP_PREPARE],
                     model, w->moves.at, w->moves.count, spare);
}

static void write_def(struct color_writer *w, operand_id k)
{
    const struct colorer *c = w->c;
    value_id value = c->func->operands[k].value;
    struct spill_info *info = &w->spills->infos[value];
    bool lasts = c->places[k] == IN_MEMORY || c->live->values[value].flags & LIVE_INCOMING;
    bool moves_on = !lasts && c->places_after[k] != IN_MEMORY;
    info->def_loc = moves_on ? loc_at(w, c->places_after[k], value) : w->plan->locs[k];
    info->is_transient = !lasts && !moves_on && !always_recomputable(c->func, value);
    w->plan->written[c->cls] |= reg_mask(w->plan->locs[k]);
}

static void write_step(struct color_writer *w, block_id block, const struct step *step)
{
    const struct colorer *c = w->c;
    const phial_ra_inst *inst = &c->func->insts[step->inst];
    uint64_t spare = clobbered_by(c->func, inst, c->cls);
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
            spare &= ~color_mask(c, c->places[k]);
    }
    write_evictions(w, block, step, LINKS_EVICT);
    write_copy(w, step, LINKS_BEFORE, spare);
    write_copy(w, step, LINKS_AFTER, 0);
    write_evictions(w, block, step, LINKS_STORE);
}

/* The registers that are held as `edge` ends, and with `sources`, those that its links read. */
static uint64_t regs_on_edge(const struct colorer *c, edge_id edge, bool sources)
{
    const struct color_block *target = &c->blocks[c->job->flow.succs[edge]];
    uint64_t regs = 0;
    for (uint32_t i = target->first_entry; i < target->first_exit; i++)
        regs |= color_mask(c, c->held.at[i].node);
    for (uint32_t i = c->edge_links[edge].first; sources && i < c->edge_links[edge].end; i++)
        regs |= color_mask(c, c->links.at[i].from);
    return regs;
}

static void write_block(struct color_writer *w, block_id b)
{
    const struct colorer *c = w->c;
    const struct color_block *block = &c->blocks[b];
    for (uint32_t i = block->first_entry; i < block->first_exit; i++) {
        struct held_value held = c->held.at[i];
        if (c->live->values[held.value].def == c->job->spans[b].start)
            w->spills->infos[held.value].def_loc = loc_at(w, held.node, held.value);
    }
    for (uint32_t i = block->first_step; i < block->end_step; i++)
        write_step(w, b, &c->steps.at[i]);

    uint32_t first = c->job->flow.first_succ[b], end = c->job->flow.first_succ[b + 1];
    for (edge_id edge = first; edge < end; edge++) {
        for (uint32_t i = c->edge_links[edge].first; i < c->edge_links[edge].end; i++) {
            struct link link = c->links.at[i];
            ph_spill_transfer(w->spills, (struct pred){b, edge},
                              (struct transfer){link.value, link.phi, color_at(c, link.from),
                                                color_at(c, link.to)},
                              !link.clean);
        }
        w->plan->edge_regs[c->cls][edge] = (struct edge_regs){
            ~regs_on_edge(c, edge, false),
            end == first + 2 ? ~regs_on_edge(c, first + (edge == first), true) : 0};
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

void ph_color_write_plan(const struct colorer *c, struct spills *spills)
{
    struct color_writer w = {c, spills, spills->plan, {0}};
    spills->cls = c->cls;
    for (uint32_t rank = 0; rank < c->job->flow.num_reached; rank++)
        write_block(&w, c->job->flow.order[rank]);
    ph_place_stores(spills, find_held_color, c);
}
