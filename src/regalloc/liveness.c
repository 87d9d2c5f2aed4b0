/* Liveness.
 *
 * Method: one walk back over the function chains the uses, finds the definitions, and carries
 * register hints up through ties and phis. The values that outlive their blocks are then dealt
 * into lanes. Rows take two more passes over the blocks, with no iteration (Brandner et al., 2011):
 * one back along the forward edges, and one that spreads what is live into each loop over it. */
#include "regalloc/liveness.h"

#include "base/map.h"

struct walker {
    struct job *job;
    struct liveness *live;
    VEC(struct call_site) calls; /* the last first */
    uint32_t block;
    float frequency;
    uint32_t max_plain_operands;
    bool has_stack_operand;
    bool needs_ssa;
};

static ALWAYS_INLINE struct live_value *chain_use(struct walker *w, uint32_t value, uint32_t use,
                                                  uint32_t position)
{
    struct live_value *info = &w->live->values[value];
    struct use *uses = w->live->uses;
    w->needs_ssa |= info->def != 0;
    uses[use] = (struct use){info->first_use, position, w->block,
                             uses[info->first_use].weight + w->frequency};
    info->first_use = use;
    info->end = MAX(info->end, position);
    return info;
}

static ALWAYS_INLINE void note_def(struct walker *w, uint32_t value, uint32_t operand,
                                   uint32_t position)
{
    struct live_value *info = &w->live->values[value];
    w->needs_ssa |= info->def != 0;
    info->def = position;
    info->end = MAX(info->end, position);
    info->block = w->block;
    info->operand = operand;
    if (info->end > w->job->spans[w->block].end)
        VEC_PUSH(w->job->arena, w->live->globals, value);
}

static void set_hint(struct live_value *info, unsigned reg)
{
    info->hint = (uint8_t)reg;
    info->flags |= LIVE_HAS_HINT;
}

/* If nothing later reads `source`, it would do well to be where `value` wants to be. */
static void pass_wishes(struct liveness *live, uint32_t value, uint32_t source, uint32_t position)
{
    const struct live_value *wisher = &live->values[value];
    struct live_value *info = &live->values[source];
    if (live->uses[info->first_use].position <= position && info->end > position)
        return;
    if (info->end > position && (info->partner || info->flags & LIVE_HAS_HINT))
        return;
    info->partner = wisher->partner ? wisher->partner : value + 1;
    if (wisher->flags & LIVE_HAS_HINT)
        set_hint(info, wisher->hint);
}

static void note_hazards(struct walker *w, const phial_ra_inst *inst, uint32_t position,
                         const uint64_t *fixed, const uint64_t *fixed_defs)
{
    const phial_ra_func *func = &w->job->func;
    uint32_t num_classes = func->machine->num_classes;
    bool is_call = false;
    for (uint32_t c = 0; inst->clobbers && c < num_classes && !is_call; c++) {
        uint64_t lost = clobbered_by(func, inst, c) | fixed_defs[c];
        is_call = count_bits(lost) > 2 && 3 * count_bits(lost & w->job->banks[c].allocatable) >=
                                              func->machine->classes[c].num_order;
    }
    if (is_call) {
        float weight = VEC_LAST(w->calls).weight + w->frequency;
        VEC_PUSH(w->job->arena, w->calls, (struct call_site){position, w->block, weight});
    }
    for (uint32_t c = 0; c < num_classes; c++) {
        struct class_liveness *cls = &w->live->of_class[c];
        uint64_t clobbers = clobbered_by(func, inst, c), regs = fixed[c] | (is_call ? 0 : clobbers);
        cls->clobbered |= clobbers;
        if (is_call)
            cls->lost_at_calls &= clobbers | fixed_defs[c];
        if (regs)
            VEC_PUSH(w->job->arena, cls->hazards, (struct hazard){position, regs});
    }
}

/* Returns the classes that the instruction clobbers. */
static NEVER_INLINE unsigned walk_constraints(struct walker *w, const phial_ra_inst *inst,
                                              uint32_t position)
{
    const phial_ra_func *func = &w->job->func;
    const phial_ra_operand *first = func->operands + inst->first_operand,
                           *end = first + inst->num_operands;
    uint64_t fixed[PHIAL_RA_MAX_CLASSES] = {0}, fixed_defs[PHIAL_RA_MAX_CLASSES] = {0};
    for (const phial_ra_operand *operand = first; operand != end; operand++) {
        struct live_value *info = &w->live->values[operand->value];
        unsigned cls = func->values[operand->value].cls;
        if (operand->constraint == PHIAL_RA_FIXED) {
            fixed[cls] |= bit(operand->arg);
            if (is_def(*operand))
                fixed_defs[cls] |= bit(operand->arg);
            else
                set_hint(info, operand->arg);
        } else if (is_def(*operand) && operand->constraint != PHIAL_RA_REG &&
                   operand->constraint != PHIAL_RA_TIED) {
            /* Its slot may be written while the instruction still reads another value's. */
            info->flags |= LIVE_APART;
        }
        w->has_stack_operand |= operand->constraint == PHIAL_RA_STACK;
    }
    note_hazards(w, inst, position, fixed, fixed_defs);

    unsigned classes = 0;
    for (uint32_t c = 0; inst->clobbers && c < func->machine->num_classes; c++)
        classes |= (unsigned)(clobbered_by(func, inst, c) != 0) << c;
    return classes;
}

static ALWAYS_INLINE unsigned walk_inst(struct walker *w, const phial_ra_inst *inst,
                                        uint32_t position)
{
    const phial_ra_func *func = &w->job->func;
    const phial_ra_operand *operands = func->operands;
    uint32_t first = inst->first_operand, end = first + inst->num_operands, def = NONE;
    unsigned classes = 0, num_defs = 0, unusual = 0;
    for (uint32_t i = end; i-- > first;) {
        phial_ra_operand operand = operands[i];
        classes |= 1u << func->values[operand.value].cls;
        unusual |= (operand.role & PHIAL_RA_LATE_USE) |
                   (operand.constraint > PHIAL_RA_ANY && operand.constraint != PHIAL_RA_TIED);
        if (is_def(operand)) {
            /* A value that its own instruction reads is not in SSA form. */
            w->needs_ssa |=
                w->live->uses[w->live->values[operand.value].first_use].position == position;
            note_def(w, operand.value, i, position);
            def = i;
            num_defs++;
        } else {
            chain_use(w, operand.value, use_of_operand(i), position);
        }
    }
    if (def != NONE && operands[def].constraint == PHIAL_RA_TIED)
        pass_wishes(w->live, operands[def].value, operands[first + operands[def].arg].value,
                    position);
    w->live->classes |= classes;
    if (unusual | inst->clobbers | (num_defs > 1) | (inst->num_operands > w->max_plain_operands))
        return classes | walk_constraints(w, inst, position) | INST_CONSTRAINED;
    return classes;
}

static void walk_args(struct walker *w, const phial_ra_block *block, uint32_t position)
{
    const phial_ra_func *func = &w->job->func;
    for (uint32_t e = block->first_edge + block->num_edges; e-- > block->first_edge;) {
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        for (uint32_t p = target->num_params; p-- > 0;) {
            uint32_t arg = func->edges[e].first_arg + p;
            if (func->args[arg] != NONE)
                chain_use(w, func->args[arg], use_of_arg(func, arg), position)->partner =
                    func->params[target->first_param + p] + 1;
        }
    }
}

static void walk_block(struct walker *w, uint32_t b)
{
    const phial_ra_func *func = &w->job->func;
    const phial_ra_block *block = &func->blocks[b];
    struct block_span *span = &w->job->spans[b];
    w->block = b;
    w->frequency = span->frequency;

    uint32_t position = span->end;
    if (func->num_args)
        walk_args(w, block, position);
    for (uint32_t first = block->first_inst, i = first + block->num_insts; i-- > first;) {
        position--;
        if (UNLIKELY(func->insts[i].flags & PHIAL_RA_COPY)) {
            w->needs_ssa |= !w->job->origin;
            w->live->summaries[i] = 0;
        } else {
            w->live->summaries[i] = (uint16_t)walk_inst(w, &func->insts[i], position);
        }
    }
    for (uint32_t p = block->first_param + block->num_params; p-- > block->first_param;) {
        note_def(w, func->params[p], p, span->start);
        w->live->values[func->params[p]].flags |= LIVE_PARAM;
        w->live->classes |= 1u << func->values[func->params[p]].cls;
    }
    span->first_call = w->calls.count;
}

/* The calls were met last first, and each block counted those from its start on. */
static void order_calls(struct walker *w)
{
    for (uint32_t i = 0, j = w->calls.count - 1; i < j; i++, j--)
        SWAP(struct call_site, w->calls.at[i], w->calls.at[j]);
    for (uint32_t i = 0; i < w->job->flow.num_reached; i++) {
        struct block_span *span = &w->job->spans[w->job->flow.order[i]];
        span->first_call = w->calls.count - span->first_call;
    }
    w->live->calls = w->calls.at;
}

static void find_incoming_params(const struct job *job, struct liveness *live)
{
    const phial_ra_func *func = &job->func;
    struct map users = {0};
    for (uint32_t i = 0; i < func->num_operands; i++)
        if (func->operands[i].constraint == PHIAL_RA_STACK)
            ++*map_slot(job->arena, &users, func->operands[i].arg);
    for (uint32_t i = 0; i < func->insts[0].num_operands; i++) {
        phial_ra_operand operand = func->operands[i];
        /* A count starts from NONE, so one user makes it 0. */
        if (is_def(operand) && !always_recomputable(func, operand.value) &&
            operand.constraint == PHIAL_RA_STACK && map_get(&users, operand.arg) == 0)
            live->values[operand.value].flags |= LIVE_INCOMING;
    }
}

/* Returns false if the function turns out not to be in SSA form. */
static bool walk_function(struct job *job, struct liveness *live)
{
    const phial_ra_func *func = &job->func;
    *live = (struct liveness){
        .job = job,
        .values = NEW_ZEROED(job->arena, struct live_value, func->num_values),
        .uses = NEW(job->arena, struct use, use_of_arg(func, func->num_args)),
        .summaries = NEW(job->arena, uint16_t, func->num_insts),
        .exact = true,
    };
    live->uses[0] = (struct use){.position = NONE};
    struct walker w = {.job = job, .live = live, .max_plain_operands = PHIAL_RA_MAX_REGS};
    VEC_PUSH(job->arena, w.calls, (struct call_site){.position = NONE});
    for (uint32_t c = 0; c < func->machine->num_classes; c++) {
        VEC_PUSH(job->arena, live->of_class[c].hazards, (struct hazard){.position = NONE});
        live->of_class[c].lost_at_calls = UINT64_MAX;
        w.max_plain_operands = MIN(w.max_plain_operands, func->machine->classes[c].num_order);
    }

    for (uint32_t i = job->flow.num_reached; i-- > 0 && !w.needs_ssa;)
        walk_block(&w, job->flow.order[i]);
    if (w.needs_ssa)
        return false;
    order_calls(&w);
    if (w.has_stack_operand)
        find_incoming_params(job, live);
    return true;
}

/* A value that is read in a loop that it is not defined in is live all through that loop. Only its
 * last use can extend its interval. Returns the rank of the interval's last block, or NONE if the
 * definition does not dominate the uses. */
static uint32_t finish_interval(const struct liveness *live, struct live_value *value)
{
    const struct job *job = live->job;
    uint32_t block = value->block;
    for (uint32_t use = value->first_use; use; use = live->uses[use].next) {
        block = live->uses[use].block;
        if (!dominates(&job->flow, value->block, block))
            return NONE;
    }
    uint32_t loop = outermost_loop_after(&job->flow, block, job->flow.rank[value->block]);
    if (loop == 0)
        return job->flow.rank[block];
    uint32_t last = job->flow.loops[loop].end - 1;
    value->end = job->spans[job->flow.order[last]].end + 1;
    return last;
}

/* Returns false if the function turns out not to be in SSA form. */
static bool deal_lanes(const struct job *job, struct liveness *live)
{
    /* Lists of lanes: those that are free, and those that come free after each block. */
    uint32_t *freed_after = NEW_NONE(job->arena, uint32_t, job->flow.num_reached);
    uint32_t *next = NEW(job->arena, uint32_t, MIN(live->globals.count, MAX_LANES));
    uint32_t spare = NONE, num_lanes = 0, rank = 0;
    for (uint32_t i = live->globals.count; i-- > 0;) {
        struct live_value *value = &live->values[live->globals.at[i]];
        uint32_t last = finish_interval(live, value);
        if (last == NONE)
            return false;
        while (spare == NONE && rank < job->flow.rank[value->block])
            spare = freed_after[rank++];
        uint32_t lane = spare;
        if (lane != NONE) {
            spare = next[lane];
        } else if (num_lanes < MAX_LANES) {
            lane = num_lanes++;
        } else {
            live->exact = false;
            continue;
        }
        next[lane] = freed_after[last];
        freed_after[last] = lane;
        value->lane = (uint16_t)lane;
        value->flags |= LIVE_HAS_LANE;
    }
    live->words = (uint32_t)bitset_words(num_lanes);
    return true;
}

/* Starts each block's first row with what it reads, and its second with what it defines. */
static void seed_rows(struct liveness *live)
{
    for (uint32_t i = 0; i < live->globals.count; i++) {
        const struct live_value *value = &live->values[live->globals.at[i]];
        if (!(value->flags & LIVE_HAS_LANE))
            continue;
        for (uint32_t use = value->first_use; use; use = live->uses[use].next)
            bitset_add(row_in(live, live->uses[use].block), value->lane);
        bitset_add(row_out(live, value->block), value->lane);
    }
}

static void flow_rows_back(struct liveness *live)
{
    const struct flow *flow = &live->job->flow;
    for (uint32_t rank = flow->num_reached; rank-- > 0;) {
        uint32_t block = flow->order[rank];
        uint64_t *in = row_in(live, block), *out = row_out(live, block);
        for (uint32_t word = 0; word < live->words; word++) {
            uint64_t leaving = 0;
            for (uint32_t e = flow->first_succ[block]; e < flow->first_succ[block + 1]; e++) {
                uint32_t succ = flow->succs[e];
                if (flow->rank[succ] <= rank)
                    continue;
                /* A side entrance leads on to all that its loop's header does. */
                uint32_t entered = flow->irreducible ? outermost_loop_after(flow, succ, rank) : 0;
                leaving |= row_in(live, entered ? flow->loops[entered].header : succ)[word];
            }
            in[word] = (in[word] | leaving) & ~out[word];
            out[word] = leaving;
        }
    }
}

static void spread_rows_over_loops(struct liveness *live)
{
    const struct flow *flow = &live->job->flow;
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        uint32_t block = flow->order[rank], loop = flow->loop_of[block];
        if (loop == 0)
            continue;
        const uint64_t *through = row_in(live, flow->loops[loop].header);
        uint64_t *in = row_in(live, block), *out = row_out(live, block);
        if (in == through && flow->loops[loop].parent != 0)
            through = row_in(live, flow->loops[flow->loops[loop].parent].header);
        bool is_header = flow->loops[loop].header == block;
        for (uint32_t word = 0; word < live->words; word++) {
            in[word] |= through[word];
            out[word] |= is_header ? in[word] : through[word];
        }
    }
}

/* A value whose definition is not reached is read as undefined, which takes SSA construction. */
static bool all_reads_have_defs(const struct liveness *live)
{
    const struct job *job = live->job;
    if (job->origin || job->flow.num_reached == job->func.num_blocks)
        return true;
    for (uint32_t value = 0; value < job->func.num_values; value++)
        if (live->values[value].first_use && !live->values[value].def &&
            !always_recomputable(&job->func, value))
            return false;
    return true;
}

bool ph_find_ssa_liveness(struct job *job, struct liveness *live)
{
    if (!walk_function(job, live) || !all_reads_have_defs(live) || !deal_lanes(job, live))
        return false;
    live->rows = NEW_ZEROED(job->arena, uint64_t, (uint64_t)job->func.num_blocks * 2 * live->words);
    if (live->words == 0)
        return true;
    seed_rows(live);
    flow_rows_back(live);
    if (job->flow.num_loops > 1)
        spread_rows_over_loops(live);
    return true;
}

void ph_find_liveness(struct job *job, struct liveness *live)
{
    struct arena_mark mark = arena_mark(job->arena);
    if (ph_find_ssa_liveness(job, live))
        return;
    ph_arena_release(job->arena, mark);
    ph_job_build_ssa(job);
    bool is_ssa = ph_find_ssa_liveness(job, live);
    assert(is_ssa);
    (void)is_ssa;
}
