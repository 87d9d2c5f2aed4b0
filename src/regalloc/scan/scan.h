/* `scan`, the default allocator: one pass over the blocks for each class, with no backtracking.
 *
 *   entry.c        chooses the register map that a block starts with; loop.c, that of a loop
 *   walk.c         carries the map through the block's instructions; constrained.c, the hard ones
 *   aliased.h      does the same for classes whose registers overlap
 *   choose.c       says which register to take and which value to evict
 *   maps.c         keeps the maps at the ends of blocks
 *   reconcile.c    makes the maps at the two ends of each edge agree
 *
 * A value is in at most one register. It is dirty there if it may not have been evicted since its
 * definition, and only then is its eviction noted for spills.h.
 *
 * A block's entry map is an offer. A register in it is filled on the incoming edges only if some
 * instruction turns out to read it, so a wrong guess costs little. */
#ifndef PHIAL_REGALLOC_SCAN_SCAN_H
#define PHIAL_REGALLOC_SCAN_SCAN_H

#include "regalloc/plan/spills.h"
#include "regalloc/scan/losses.h"

struct reg_map {
    uint64_t occupied, dirty;
    const value_id *values; /* by register, for those occupied */
};

/* Masks of registers, but for the indices. A block in which the class is idle is all zeros. */
struct scan_block {
    struct reg_map entry, exit;
    uint64_t written;    /* those that it fills or clobbers */
    uint64_t inherited;  /* those that its ancestors do */
    uint64_t moved_to;   /* those that it first writes by moving a value out of the way */
    uint32_t first_edit; /* where its own start, among the plan's GAP_PREPARE */
    block_id parent;     /* the block whose exit map it starts with, less dead values; or NONE */
    block_id root;       /* the ancestor that has no parent, or itself */

    /* Only of a root. */
    uint64_t phis;   /* those that its own phis enter in */
    uint64_t needed; /* those that it or a descendant reads; after reconciling, or what follows */
    uint64_t valid;  /* those that really hold what the entry map says */
};

struct scan_loop {
    position_id start, end;
    float frequency;        /* of its header */
    float calls;            /* the frequency of all the calls in it */
    const value_id *values; /* its entry map's */
    uint64_t used_regs;     /* the registers in its entry map whose values it uses */
    uint64_t live_through;  /* the others */
    uint64_t disturbed;     /* the registers written, or emptied by an eviction, anywhere in it */
};

struct scan_value {
    use_id next_use;
    position_id last_read;
    uint32_t candidate; /* meaningful only if that candidate names this value */
    uint16_t lane;      /* as in its live_value */
    uint8_t reg;        /* where it was last put; the map says whether it still is */
    uint8_t web_reg;    /* of the web that it names: read it with web_reg_of() */
};

/* A value that may enter a block in a register. */
struct candidate {
    value_id value;
    float weight;
    float present; /* the frequency of the edges that have it in a register */
    float votes;   /* by how much `reg` leads the others */
    uint8_t reg;
    bool dirty, wants_safe, placed;
    bool dodges_calls; /* it is a loop's phi, and its web is dead at all the loop's calls */
};

struct scan {
    /* The map at the current position. */
    uint64_t occupied, dirty;
    value_id values[PHIAL_RA_MAX_REGS];

    position_id position;
    block_id block;
    inst_id inst;
    position_id block_end;
    const uint64_t *live_out; /* its row */
    float frequency;
    uint64_t written, needed, evicted;        /* so far in the block */
    struct scan_loop *loop;                   /* the innermost around it */
    const struct call_site *next_call;        /* the first at or after the position */
    const struct fixed_site *next_fixed_site; /* likewise; later ones are at lower addresses */

    unsigned cls, class_bit;
    phial_ra_loc first_reg; /* the location of register 0 */
    const struct bank *bank;
    uint64_t allocatable;
    uint64_t safe;    /* the allocatable registers that calls leave alone */
    uint64_t unsaved; /* the callee-saved registers that nothing has written yet */
    uint64_t ever_written;
    uint64_t promised; /* those in which an edge has brought a phi's input to a block yet to come */
    position_id promised_until[PHIAL_RA_MAX_REGS];
    uint32_t map_size;
    unsigned room_elsewhere; /* registers for temporaries that other aliased classes keep free */

    struct plan *plan;
    struct arena *arena;
    const struct job *job;
    const phial_ra_func *func;
    const struct liveness *live;
    const phial_ra_operand *operands; /* func->operands */
    phial_ra_loc *locs;               /* plan->locs */
    const struct live_value *infos;   /* live->values */
    const struct use *uses;           /* live->uses */
    struct scan_value *states;
    struct scan_block *blocks;
    struct scan_loop *loops;
    value_id *lane_holders; /* the value that has each lane now */
    struct spills spills;

    /* Working space. */
    VEC(struct candidate) candidates;
    VEC(struct move) moves;
    index_vec own_operands;
};

/* The steps of the walk, for one that takes several classes through it. */
void ph_scan_start_class(struct scan *s, unsigned cls);
void ph_scan_open_block(struct scan *s, block_id b);
void ph_scan_close_block(struct scan *s);

/* Sets the map up for the current block, which ph_scan_enter_loop() finishes if it heads a loop. */
void ph_scan_enter(struct scan *s);
void ph_scan_enter_loop(struct scan *s);
/* Allocates the current instruction, which is INST_CONSTRAINED. */
void ph_scan_constrained(struct scan *s);
/* Once every block has been walked: adds the edges' moves, and the stores. */
void ph_scan_reconcile(struct scan *s);
/* A lasting copy of `values`. */
const value_id *ph_scan_save_map(struct scan *s);

/* What usable_regs() comes to for an edge between different loops. */
uint64_t ph_scan_regs_past_exit(const struct scan *s, uint32_t from, uint32_t to);

/* The best of `regs`, which are allocatable and not none, for `value` from here on. */
unsigned ph_scan_choose(const struct scan *s, value_id value, uint64_t regs);
/* The register that `value` would like for the sake of its phis, ties or fixed uses, or NO_REG. */
unsigned ph_scan_preference(const struct scan *s, value_id value);
/* How much is lost, for each position that a register is won, by evicting `value` now. */
float ph_scan_worth(const struct scan *s, value_id value);
/* Whether a member of the web of the current loop's `phi` may be live across a call in the loop. */
bool ph_scan_web_meets_call(const struct scan *s, value_id phi);
/* The one of the occupied `regs` whose value is worth least. */
unsigned ph_scan_victim(const struct scan *s, uint64_t regs);
/* A `safe` register, all being occupied, whose value it pays to evict for `value`; or NO_REG. */
unsigned ph_scan_safe_victim(const struct scan *s, value_id value);
/* Those of `regs` that it pays to move `value` to when it must leave its own. */
uint64_t ph_scan_regs_worth_a_move(const struct scan *s, value_id value, uint64_t regs);

/* Whether use `k` of a plain instruction, which is in no register, is best changed in its slot: it
 * ends here, and the def that is tied to it has the same slot, and is not wanted soon. */
bool ph_scan_changes_in_slot(const struct scan *s, const phial_ra_inst *inst, operand_id k);

/* The best of the `regs` that are worth a move, if they are free; NO_REG to evict it. */
static inline unsigned choose_move_target(const struct scan *s, value_id value, uint64_t regs)
{
    regs = ph_scan_regs_worth_a_move(s, value, regs);
    return regs ? ph_scan_choose(s, value, regs) : NO_REG;
}

/* The registers of `from`'s exit map that `to` should rely on. */
static inline uint64_t usable_regs(const struct scan *s, block_id from, uint32_t to)
{
    const uint32_t *loop_of = s->job->flow.loop_of;
    return loop_of[from] == loop_of[to] ? s->blocks[from].exit.occupied
                                        : ph_scan_regs_past_exit(s, from, to);
}

static inline bool is_at_terminator(const struct scan *s)
{
    return s->position + 1 == s->block_end;
}

static inline bool in_class(const struct scan *s, value_id value)
{
    return s->infos[value].class_bit == s->class_bit;
}

static inline bool holds(const struct scan *s, unsigned reg, value_id value)
{
    return (s->occupied >> reg & 1) & (s->values[reg] == value);
}

static inline bool is_resident(const struct scan *s, value_id value)
{
    return holds(s, s->states[value].reg, value);
}

static inline bool is_candidate(const struct scan *s, value_id value)
{
    uint32_t index = s->states[value].candidate;
    return index < s->candidates.count && s->candidates.at[index].value == value;
}

/* The register that `map` has `value` in, among `regs`, or NO_REG. */
static inline unsigned find_in_map(const struct scan *s, const struct reg_map *map, uint64_t regs,
                                   value_id value)
{
    unsigned latest = s->states[value].reg;
    if (regs >> latest & 1 && map->values[latest] == value)
        return latest;
    FOR_BITS (reg, regs)
        if (map->values[reg] == value)
            return (unsigned)reg;
    return NO_REG;
}

static inline void note_reads_of(struct scan *s, uint64_t regs)
{
    s->needed |= regs & ~s->written;
}

static inline void note_writes_to(struct scan *s, uint64_t regs)
{
    s->written |= regs;
    s->unsaved &= ~regs;
}

/* A value moves out of the way, to `reg`. This comes before the write is noted. */
static inline void note_move_to(struct scan *s, unsigned reg)
{
    s->blocks[s->block].moved_to |= bit(reg) & ~s->written;
}

static inline void occupy(struct scan *s, unsigned reg, value_id value, bool dirty)
{
    s->occupied |= bit(reg);
    s->dirty = (s->dirty & ~bit(reg)) | (uint64_t)dirty << reg;
    s->values[reg] = value;
    s->states[value].reg = (uint8_t)reg;
}

/* Notes that the value in `reg` must be in memory from here on. It stays in the map. */
static inline void make_clean(struct scan *s, unsigned reg, phial_ra_reason reason)
{
    if (s->dirty >> reg & 1)
        note_eviction(&s->spills,
                      (struct eviction){s->values[reg], s->block, s->inst, NONE, (uint8_t)reg,
                                        (uint8_t)reason, s->written >> reg & 1});
    s->dirty &= ~bit(reg);
}

static inline void evict(struct scan *s, unsigned reg, phial_ra_reason reason)
{
    if (UNLIKELY(s->plan->losses))
        ph_record_eviction(s, reg, reason);
    make_clean(s, reg, reason);
    s->occupied &= ~bit(reg);
    s->evicted |= bit(reg);
}

/* Evicts the references, at an instruction with PHIAL_RA_ROOTS_IN_MEMORY. Returns their registers.
 */
static inline uint64_t evict_roots(struct scan *s)
{
    uint64_t occupied = s->occupied;
    FOR_BITS (reg, occupied)
        if (s->infos[s->values[reg]].traits & VALUE_LOST_AT_CALLS)
            evict(s, (unsigned)reg, PHIAL_RA_FOR_CLOBBER);
    return occupied & ~s->occupied;
}

/* The register that `value`'s web prefers, or NO_REG. It is kept as one more, so that the states
 * can start zeroed. */
static inline unsigned web_reg_of(const struct scan *s, value_id value)
{
    return (uint8_t)(s->states[s->spills.webs[value]].web_reg - 1);
}

static inline void set_web_reg(struct scan *s, value_id value, unsigned reg)
{
    s->states[s->spills.webs[value]].web_reg = (uint8_t)(reg + 1);
}

/* The register in which the current loop's next turn expects `value`'s web, or NO_REG. */
static inline unsigned loop_reg_of(const struct scan *s, value_id value)
{
    unsigned reg = web_reg_of(s, value);
    const web_id *webs = s->spills.webs;
    if (reg == NO_REG || !(s->loop->used_regs >> reg & 1))
        return NO_REG;
    return webs[s->loop->values[reg]] == webs[value] ? reg : NO_REG;
}

/* Makes `reg` what `value`'s web prefers, unless the current loop expects it somewhere else. */
static inline void prefer_for_web(struct scan *s, value_id value, unsigned reg)
{
    if (loop_reg_of(s, value) == NO_REG)
        set_web_reg(s, value, reg);
}

/* Whether the current instruction, which defines `value`, can be left out. */
static inline bool is_made_where_read(const struct scan *s, const phial_ra_inst *inst,
                                      value_id value)
{
    return s->infos[value].traits == PHIAL_RA_RECOMPUTE && inst->num_operands == 1 &&
           !is_at_terminator(s);
}

/* Settles the place of use `k` if that is memory. Returns where to bring it from, or 0. */
static ALWAYS_INLINE phial_ra_loc source_of_use(struct scan *s, operand_id k)
{
    phial_ra_operand operand = s->operands[k];
    value_id value = operand.value;
    phial_ra_loc *loc = &s->locs[k];
    bool resident = is_resident(s, value);
    if (operand.constraint == PHIAL_RA_STACK) {
        *loc = phial_ra_make_loc(PHIAL_RA_LOC_STACK, operand.arg);
    } else if (!is_reg(*loc)) {
        set_memory_operand(s->plan, k, s->block, spill_memory(&s->spills, value));
        if (!always_recomputable(s->func, value)) {
            if (resident)
                make_clean(s, s->states[value].reg, PHIAL_RA_FOR_OPERAND);
            return 0;
        }
    }
    return resident ? s->first_reg + s->states[value].reg
                    : reload_source(&s->spills, value, keeps_flags(s->func, s->inst));
}

/* Whether nothing of this class happens in block `b`, or is in a register on the way there. */
static inline bool is_idle(const struct scan *s, block_id b)
{
    const struct flow *flow = &s->job->flow;
    if (s->live->block_classes[b] & s->class_bit)
        return false;
    for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++) {
        block_id pred = flow->preds[p].block;
        if (flow->rank[pred] >= flow->rank[b] || s->blocks[pred].exit.occupied)
            return false;
    }
    return true;
}

static inline void note_entry_map(struct scan *s, block_id b)
{
    s->blocks[b].entry.occupied = s->occupied;
    s->blocks[b].entry.dirty = s->dirty & s->occupied;
}

/* Steps past the current instruction, which is INST_CONSTRAINED. */
static inline void pass_sites(struct scan *s)
{
    s->next_call += s->next_call->position == s->position;
    s->next_fixed_site -= s->next_fixed_site->position == s->position;
}

/* Starts the life of a value, before it has a place. */
static inline void begin_value(struct scan *s, value_id value)
{
    const struct live_value *info = &s->infos[value];
    s->states[value].next_use = info->first_use;
    s->states[value].lane = info->lane;
    s->lane_holders[info->lane] = value;
}

/* The instruction leaves `value` in the allocatable register `reg`. */
static inline void define_in(struct scan *s, value_id value, unsigned reg)
{
    const struct live_value *info = &s->infos[value];
    note_writes_to(s, bit(reg));
    if (info->first_use == 0)
        return;
    occupy(s, reg, value, info->traits != PHIAL_RA_RECOMPUTE);
    bool may_be_wanted_again = info->partner != NONE || info->lane != LANE_LOCAL;
    if (may_be_wanted_again && web_reg_of(s, value) == NO_REG)
        set_web_reg(s, value, reg);
}

/* Whether `value`, which has been read in this block and is next read by use `next`, is dead. */
static inline bool is_dead_before(const struct scan *s, value_id value, uint32_t next)
{
    unsigned lane = s->states[value].lane;
    if (UNLIKELY(lane == LANE_OVERFLOW) && !is_live_out(s->live, value, s->block))
        lane = LANE_LOCAL;
    return (s->uses[next].position > s->block_end) & !bitset_has(s->live_out, lane);
}

static inline bool is_last_use(const struct scan *s, value_id value, operand_id operand)
{
    return is_dead_before(s, value, s->uses[use_of_operand(operand)].next);
}

static inline void pass_use(struct scan *s, value_id value, use_id use)
{
    s->states[value].next_use = s->uses[use].next;
    s->states[value].last_read = s->position;
}

static inline const struct use *next_use_of(const struct scan *s, value_id value)
{
    return &s->uses[s->states[value].next_use];
}

/* Whether the current loop holds a use of `value` that its next turn will come to. */
static inline bool is_read_next_turn(const struct scan *s, value_id value)
{
    return s->infos[value].def < s->loop->start && s->states[value].last_read > s->loop->start;
}

/* Whether `value` only passes through the current loop. */
static inline bool is_live_through(const struct scan *s, value_id value)
{
    return s->infos[value].def < s->loop->start && s->states[value].last_read <= s->loop->start &&
           next_use_of(s, value)->position > s->loop->end;
}

/* To be passed to a phi of its own web is no use to a value, but its use chain counts that too. */
static inline float within_web_weight(const struct scan *s, value_id value, float weight)
{
    float web_weight = s->spills.infos[s->spills.webs[value]].web_weight;
    return web_weight > 0 && web_weight < weight ? web_weight : weight;
}

/* The frequency of the uses that `value` has yet to reach. */
static inline float future_of(const struct scan *s, value_id value)
{
    float again = is_read_next_turn(s, value) ? s->loop->frequency : 0;
    return within_web_weight(s, value, next_use_of(s, value)->weight + again);
}

/* Keeps those of `regs` that are in `better`, if there are any. */
static inline uint64_t narrow(uint64_t regs, uint64_t better)
{
    return regs & better ? regs & better : regs;
}

#endif
