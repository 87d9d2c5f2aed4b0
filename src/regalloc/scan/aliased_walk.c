/* The walk of `scan` over the blocks, for the aliased classes of a file. */
#include "regalloc/scan/aliased.h"

/* The narrowest class chooses last, and leaves about this many registers to temporaries. */
enum { ROOM_IN_NARROWEST = 3 };

/* Whether the current block, or the loop that it heads, has a use for a value that arrives. */
static bool is_wanted_here(const struct scan *s, value_id value)
{
    const struct flow *flow = &s->job->flow;
    value_id partner = s->infos[value].partner;
    if (partner != NONE && s->infos[partner].def == s->position)
        return true;
    if (!is_live_in(s->live, value, s->block))
        return false;
    if (!is_loop_header(flow, s->block))
        return true;
    block_id last = flow->order[flow->loops[flow->loop_of[s->block]].end - 1];
    return next_use_of(s, value)->position <= s->job->spans[last].end;
}

/* Among those that have been walked; NONE for the entry. */
static block_id hottest_pred(const struct job *job, block_id b)
{
    const struct flow *flow = &job->flow;
    block_id hottest = NONE;
    float most = -1;
    for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++) {
        struct pred pred = flow->preds[p];
        float frequency = edge_frequency(job, pred.block, pred.edge);
        if (flow->rank[pred.block] < flow->rank[b] && frequency > most) {
            hottest = pred.block;
            most = frequency;
        }
    }
    return hottest;
}

/* The registers in which `pred` brings such values. */
static uint64_t arriving_regs(const struct scan *s, block_id pred)
{
    uint64_t regs = 0;
    FOR_BITS (reg, pred == NONE ? 0 : s->blocks[pred].exit.occupied)
        regs |= (uint64_t)is_wanted_here(s, s->blocks[pred].exit.values[reg]) << reg;
    return regs;
}

/* As many of `regs` as overlap no other, starting with those that are also in `first`. */
static uint64_t disjoint_regs(const struct scan *s, uint64_t regs, uint64_t first)
{
    if (!s->bank->aliasing->overlaps_itself)
        return regs;
    uint64_t chosen = 0;
    while (regs) {
        unsigned reg = first_in_order(s->bank, narrow(regs, first));
        chosen |= bit(reg);
        regs &= ~regs_over(s, units_of_reg(s, reg));
    }
    return chosen;
}

/* Gives a value that lost its register at a join another of `regs`, or leaves it in memory. */
static void reseat(struct scan *s, value_id value, bool dirty, uint64_t regs)
{
    bool is_phi = s->infos[value].def == s->position;
    if (is_phi)
        s->spills.infos[value].def_loc = 0;
    if (!regs)
        return;
    unsigned reg = ph_scan_choose(s, value, regs);
    occupy(s, reg, value, dirty);
    if (is_phi) {
        s->spills.infos[value].def_loc = s->first_reg + reg;
        s->blocks[s->block].phis |= bit(reg);
    }
}

/* The predecessors vote class by class, and may elect registers that overlap. Adds to `held` those
 * that stand, and finds the other values places outside `reserved`. */
static void settle_votes(struct file_scan *f, struct scan *s, uint64_t reserved)
{
    value_id losers[PHIAL_RA_MAX_REGS];
    uint64_t lost = 0, dirty = s->dirty;
    FOR_BITS (reg, s->occupied) {
        losers[reg] = s->values[reg];
        if (f->held & units_of_reg(s, reg))
            lost |= bit(reg);
        else
            f->held |= units_of_reg(s, reg);
    }
    if (!lost)
        return;
    s->occupied &= ~lost;
    s->blocks[s->block].phis &= ~lost;
    FOR_BITS (reg, lost) {
        reseat(s, losers[reg], dirty >> reg & 1,
               s->allocatable & ~s->unsaved & ~regs_over(s, f->held | reserved));
        f->held |= units_of_set(s, s->occupied);
    }
    s->blocks[s->block].entry.values = ph_scan_save_map(s);
}

/* Each class chooses among the registers that the classes before it have not taken, and that those
 * after it do not arrive in. A loop's choice is always within those. */
static void enter_join(struct file_scan *f)
{
    uint64_t arriving[PHIAL_RA_MAX_CLASSES], reserved = 0;
    block_id pred = hottest_pred(f->scans->job, f->scans->block);
    for (struct scan *s = f->scans; s != f->end; s++)
        reserved |= units_of_set(s, arriving[s->cls] = arriving_regs(s, pred));
    for (struct scan *s = f->scans; s != f->end; s++) {
        if (f->idle & s->class_bit)
            continue;
        uint64_t safe = s->safe;
        reserved &= ~units_of_set(s, arriving[s->cls]);
        s->allocatable =
            disjoint_regs(s, s->allocatable & ~regs_over(s, f->held | reserved), arriving[s->cls]);
        s->safe &= s->allocatable;
        ph_scan_enter(s);
        s->allocatable = s->bank->allocatable;
        s->safe = safe;
        settle_votes(f, s, reserved);
    }
    note_saved_units(f, f->held);
}

static void enter_file_block(struct file_scan *f, block_id b)
{
    const struct job *job = f->scans->job;
    f->held = f->idle = 0;
    for (struct scan *s = f->scans; s != f->end; s++) {
        ph_scan_open_block(s, b);
        if (b != 0 && is_idle(s, b)) {
            f->idle |= s->class_bit;
            s->blocks[b] = (struct scan_block){0};
            s->occupied = 0;
        }
    }
    if (b == 0 || count_preds(&job->flow, b) > 1 || job->func.blocks[b].num_params) {
        enter_join(f);
    } else {
        for (struct scan *s = f->scans; s != f->end; s++) {
            if (!(f->idle & s->class_bit))
                ph_scan_enter(s);
            f->held |= units_of_set(s, s->occupied);
        }
    }
    f->awaited = 0;
    for (struct scan *s = f->scans; s != f->end; s++) {
        note_entry_map(s, b);
        f->awaited |= s->position <= s->loop->end ? units_of_set(s, s->loop->used_regs) : 0;
    }
}

static void scan_file_block(struct file_scan *f, block_id b)
{
    const struct scan *any = f->scans;
    enter_file_block(f, b);
    if (f->idle == f->classes)
        return;
    f->position = any->position;
    for (f->inst = any->func->blocks[b].first_inst; ++f->position < any->block_end; f->inst++) {
        unsigned summary = any->live->summaries[f->inst];
        if (summary & f->classes)
            ph_scan_aliased_inst(f);
        for (struct scan *s = f->scans; summary & INST_CONSTRAINED && s != f->end; s++) {
            catch_up(f, s);
            pass_sites(s);
        }
    }
    for (struct scan *s = f->scans; s != f->end; s++) {
        catch_up(f, s);
        if (!(f->idle & s->class_bit))
            ph_scan_close_block(s);
    }
}

static void join_scanned_edge(struct file_scan *f, edge_id edge, uint32_t first_move)
{
    struct plan *plan = f->scans->plan;
    if (!has_moves_since(plan, edge, first_move))
        return;
    f->moves.count = 0;
    for (const struct scan *s = f->scans; s != f->end; s++) {
        const struct reg_map *entry = &s->blocks[s->job->flow.succs[edge]].entry;
        list_kept_regs(f, s, entry->occupied, entry->values);
    }
    ph_join_edge_moves(plan, f->classes, edge, first_move, f->moves.at, f->moves.count);
}

static void add_file_class(struct file_scan *f, const struct scan *model, unsigned cls)
{
    const struct job *job = model->job;
    struct scan *s = f->end++;
    for (; s != f->scans && s[-1].bank->aliasing->width < job->banks[cls].aliasing->width; s--)
        *s = s[-1];
    *s = *model;
    s->blocks = NEW(s->arena, struct scan_block, job->func.num_blocks);
    s->loops = NEW(s->arena, struct scan_loop, job->flow.num_loops);
    s->lane_holders = NEW_NONE(s->arena, uint32_t, 64 * s->live->words);
    fork_spills(&s->spills);
    ph_scan_start_class(s, cls);
    *f->unsaved |= units_of_set(s, s->unsaved);
}

void ph_scan_file(const struct scan *model, unsigned classes)
{
    const struct job *job = model->job;
    struct plan *plan = model->plan;
    struct file_scan f = {
        .scans = NEW(plan->arena, struct scan, count_bits(classes)),
        .classes = classes,
        .unsaved = &plan->unsaved_units[job->func.machine->overlaps[lowest_bit(classes)].file]};
    f.end = f.scans;
    VEC_START(plan->arena, f.operands, PHIAL_RA_MAX_REGS);
    VEC_START(plan->arena, f.moves, PHIAL_RA_MAX_REGS);
    FOR_BITS (cls, classes)
        add_file_class(&f, model, (unsigned)cls);
    for (struct scan *s = f.scans; s != f.end; s++) {
        f.of_class[s->cls] = s;
        s->room_elsewhere = s + 1 != f.end ? ROOM_IN_NARROWEST : 0;
        *f.unsaved &=
            ~units_of_set(s, s->allocatable & ~job->func.machine->classes[s->cls].callee_saved);
    }
    for (uint32_t rank = 0; rank < job->flow.num_reached; rank++)
        scan_file_block(&f, job->flow.order[rank]);

    uint32_t first = plan->edge_moves.count;
    for (struct scan *s = f.scans; s != f.end; s++)
        ph_scan_reconcile(s);
    for (edge_id edge = 0; edge < job->func.num_edges; edge++)
        join_scanned_edge(&f, edge, first);
}
