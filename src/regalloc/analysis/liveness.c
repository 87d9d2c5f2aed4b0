/* Liveness: the walk over the instructions.
 *
 * Method: one walk back over the function chains the uses, finds the definitions, calls and
 * fixed sites, and carries register hints up through ties and phis. lanes.c does the rest. */
#include "regalloc/analysis/liveness.h"

#include "base/map.h"

/* The registers of one class that an instruction's operands fix. */
struct fixed_regs {
    uint64_t by_uses, by_defs;
};

struct walker {
    struct job *job;
    struct liveness *live;
    VEC(struct call_site) calls; /* the last first */
    uint32_t max_plain_operands;
    bool has_stack_operand;
    struct fixed_regs fixed[PHIAL_RA_MAX_CLASSES]; /* empty between instructions */
    uint32_t call_clobbers; /* the last set that was like a call by itself, or 0 */
};

/* The walk's place. */
struct cursor {
    block_id block;
    position_id position;
    float frequency;
};

static ALWAYS_INLINE void chain_use(struct live_value *info, struct use *uses, size_t use,
                                    struct cursor at)
{
    uint32_t next = info->first_use;
    uses[use].next = next;
    uses[use].position = at.position;
    uses[use].block = at.block;
    uses[use].weight = uses[next].weight + at.frequency;
    info->first_use = (use_id)use;
    info->end = MAX(info->end, at.position);
    info->last_block = if_else(next, info->last_block, at.block);
}

static ALWAYS_INLINE void note_def(struct live_value *info, operand_id operand, struct cursor at)
{
    info->def = at.position;
    info->block = at.block;
    info->operand = operand;
}

static void set_hint(struct live_value *info, unsigned reg)
{
    info->hint = (uint8_t)reg;
    info->flags |= LIVE_HAS_HINT;
}

/* If nothing later reads `source`, it would do well to be where `value` wants to be. */
static void pass_preferences(struct live_value *values, value_id value, uint32_t source,
                             position_id position)
{
    const struct live_value *later = &values[value];
    struct live_value *info = &values[source];
    if (info->end > position)
        return;
    info->partner = later->partner != NONE ? later->partner : value;
    if (later->flags & LIVE_HAS_HINT)
        set_hint(info, later->hint);
}

static bool destroys_a_third(const struct job *job, unsigned cls, uint64_t lost)
{
    return count_bits(lost) > 2 && 3 * count_bits(lost & job->banks[cls].allocatable) >=
                                       job->func.machine->classes[cls].num_order;
}

/* Whether an instruction with clobbers destroys a third of some class. */
static bool is_like_a_call(struct walker *w, const phial_ra_inst *inst)
{
    const struct job *job = w->job;
    if (inst->clobbers == w->call_clobbers)
        return true;
    for (uint32_t c = 0; c < job->func.machine->num_classes; c++) {
        uint64_t clobbered = clobbered_by(&job->func, inst, c);
        if (destroys_a_third(job, c, clobbered)) {
            w->call_clobbers = inst->clobbers;
            return true;
        }
        if (destroys_a_third(job, c, clobbered | w->fixed[c].by_defs))
            return true;
    }
    return false;
}

/* Returns the classes that the instruction clobbers. */
static unsigned note_fixed_sites(struct walker *w, const phial_ra_inst *inst, block_id block,
                                 position_id position)
{
    static const uint64_t no_clobbers[PHIAL_RA_MAX_CLASSES];
    const struct job *job = w->job;
    uint32_t num_classes = job->func.machine->num_classes;
    const uint64_t *clobbers = inst->clobbers
                                   ? job->func.clobbers + (size_t)(inst->clobbers - 1) * num_classes
                                   : no_clobbers;
    bool is_call = inst->clobbers && is_like_a_call(w, inst);
    if (is_call) {
        float weight = VEC_LAST(w->calls).weight + job->spans[block].frequency;
        VEC_PUSH(job->arena, w->calls, (struct call_site){position, block, weight});
    }

    unsigned classes = 0;
    for (uint32_t c = 0; c < num_classes; c++) {
        struct class_liveness *cls = &w->live->of_class[c];
        uint64_t read = w->fixed[c].by_uses, written = w->fixed[c].by_defs;
        w->fixed[c] = (struct fixed_regs){0};
        classes |= (unsigned)(clobbers[c] != 0) << c;
        cls->clobbered |= clobbers[c];
        if (is_call)
            cls->lost_at_calls &= clobbers[c] | written;
        else
            written |= clobbers[c];
        if (read | written)
            VEC_PUSH(job->arena, cls->fixed_sites,
                     (struct fixed_site){position, read | written, written});
    }
    return classes;
}

/* Returns what its summary gains. */
static NEVER_INLINE unsigned walk_constraints(struct walker *w, const phial_ra_inst *inst,
                                              block_id block, position_id position)
{
    const phial_ra_func *func = &w->job->func;
    const phial_ra_operand *first = func->operands + inst->first_operand;
    const phial_ra_operand *end = first + inst->num_operands;
    uint64_t exceptions = 0; /* to INST_ALL_FIXED */
    for (const phial_ra_operand *operand = first; operand != end; operand++) {
        struct live_value *info = &w->live->values[operand->value];
        if (operand->constraint == PHIAL_RA_FIXED) {
            struct fixed_regs *own = &w->fixed[lowest_bit(info->class_bit)];
            uint64_t *regs = is_def(*operand) ? &own->by_defs : &own->by_uses;
            exceptions |= (*regs & bit(operand->arg)) | (operand->role > PHIAL_RA_DEF);
            *regs |= bit(operand->arg);
            if (!is_def(*operand))
                set_hint(info, operand->arg);
            continue;
        }
        /* Its slot may be written while the instruction still reads another value's. */
        if (is_def(*operand) && operand->constraint != PHIAL_RA_REG &&
            operand->constraint != PHIAL_RA_TIED)
            info->flags |= LIVE_APART;
        w->has_stack_operand |= operand->constraint == PHIAL_RA_STACK;
        exceptions = 1;
    }
    return note_fixed_sites(w, inst, block, position) | INST_CONSTRAINED |
           (exceptions ? 0 : INST_ALL_FIXED);
}

/* These add up, over an instruction's operands, above the bits for their classes. */
enum { A_TIE = 1 << 8, A_DEF = 1 << 9, A_HARD_ONE = 2 * A_DEF };
static const uint16_t operand_traits[PHIAL_RA_STACK + 1][PHIAL_RA_EARLY_DEF + 1] = {
    [PHIAL_RA_REG] = {0, A_DEF, A_HARD_ONE, A_HARD_ONE},
    [PHIAL_RA_ANY] = {0, A_DEF, A_HARD_ONE, A_HARD_ONE},
    [PHIAL_RA_TIED] = {[PHIAL_RA_DEF] = A_DEF + A_TIE},
    [PHIAL_RA_FIXED] = {A_HARD_ONE, A_HARD_ONE, A_HARD_ONE, A_HARD_ONE},
    [PHIAL_RA_SUBSET] = {A_HARD_ONE, A_HARD_ONE, A_HARD_ONE, A_HARD_ONE},
    [PHIAL_RA_MEMORY] = {A_HARD_ONE, A_HARD_ONE, A_HARD_ONE, A_HARD_ONE},
    [PHIAL_RA_STACK] = {A_HARD_ONE, A_HARD_ONE, A_HARD_ONE, A_HARD_ONE},
};

/* Returns the sum of the operands' traits, or NONE if one reads or assigns a value that is assigned
 * later on. */
static ALWAYS_INLINE uint32_t walk_operands(struct live_value *values, struct use *uses,
                                            const phial_ra_operand *operands,
                                            const phial_ra_inst *inst, struct cursor at)
{
    uint32_t traits = 0;
    for (size_t first = inst->first_operand, k = first + inst->num_operands; k != first;) {
        const phial_ra_operand *operand = &operands[--k];
        struct live_value *info = &values[operand->value];
        if (UNLIKELY(info->def))
            return NONE;
        traits = (traits | info->class_bit) + operand_traits[operand->constraint][operand->role];
        if (is_def(*operand))
            note_def(info, (operand_id)k, at);
        else
            chain_use(info, uses, k + use_of_operand(0), at);
    }
    return traits;
}

/* Either input of an instruction that commutes may become its result. */
static NEVER_INLINE void walk_tie(struct liveness *live, const phial_ra_operand *operands,
                                  bool commutes, position_id position)
{
    const phial_ra_operand *tied = operands;
    while (tied->constraint != PHIAL_RA_TIED)
        tied++;
    pass_preferences(live->values, tied->value, operands[tied->arg].value, position);
    if (commutes)
        pass_preferences(live->values, operands[0].value, operands[2].value, position);
}

/* Like walk_args() and walk_block(), returns false if the function turns out not to be in SSA form.
 */
static ALWAYS_INLINE bool walk_insts(struct walker *w, const phial_ra_block *block,
                                     struct cursor at)
{
    struct liveness *live = w->live;
    const phial_ra_func *func = &w->job->func;
    const phial_ra_operand *operands = func->operands;
    struct live_value *values = live->values;
    struct use *uses = live->uses;
    uint16_t *summary = live->summaries + block->first_inst + block->num_insts;
    unsigned classes = 0;
    for (const phial_ra_inst *first = func->insts + block->first_inst,
                             *inst = first + block->num_insts;
         inst != first;) {
        inst--;
        summary--;
        at.position--;
        if (UNLIKELY(inst->flags & PHIAL_RA_COPY)) {
            if (!w->job->origin)
                return false;
            continue;
        }
        uint32_t traits = walk_operands(values, uses, operands, inst, at);
        *summary = traits % A_TIE;
        classes |= traits;
        if (UNLIKELY(traits == NONE))
            return false;
        if (traits & A_TIE)
            walk_tie(live, operands + inst->first_operand, inst->flags & PHIAL_RA_COMMUTES,
                     at.position);
        if (traits >= A_HARD_ONE || inst->clobbers || inst->num_operands > w->max_plain_operands)
            *summary |= walk_constraints(w, inst, at.block, at.position);
    }
    live->block_classes[at.block] |= classes % A_TIE;
    return true;
}

static bool walk_args(struct liveness *live, const phial_ra_func *func, const phial_ra_block *block,
                      struct cursor at)
{
    for (edge_id e = block->first_edge + block->num_edges; e-- > block->first_edge;) {
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        if (target->num_params)
            at.frequency = edge_frequency(live->job, at.block, e);
        for (uint32_t p = target->num_params; p-- > 0;) {
            uint32_t arg = func->edges[e].first_arg + p;
            if (func->args[arg] == NONE)
                continue;
            struct live_value *info = &live->values[func->args[arg]];
            if (info->def)
                return false;
            chain_use(info, live->uses, use_of_arg(func, arg), at);
            info->partner = func->params[target->first_param + p];
            live->block_classes[at.block] |= info->class_bit;
        }
    }
    return true;
}

static NEVER_INLINE bool walk_block(struct walker *w, block_id b)
{
    const phial_ra_func *func = &w->job->func;
    const phial_ra_block *block = &func->blocks[b];
    struct block_span *span = &w->job->spans[b];
    struct cursor at = {b, span->end, span->frequency};
    if ((func->num_args && !walk_args(w->live, func, block, at)) || !walk_insts(w, block, at))
        return false;
    at.position = span->start;
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        if (w->live->values[func->params[p]].def)
            return false;
        note_def(&w->live->values[func->params[p]], p, at);
        w->live->block_classes[b] |= w->live->values[func->params[p]].class_bit;
    }
    span->first_call = w->calls.count;
    return true;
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
    for (operand_id i = 0; i < func->num_operands; i++)
        if (func->operands[i].constraint == PHIAL_RA_STACK)
            ++*map_slot(job->arena, &users, func->operands[i].arg);
    for (operand_id i = 0; i < func->insts[0].num_operands; i++) {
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
        .values = NEW(job->arena, struct live_value, func->num_values),
        .uses = NEW(job->arena, struct use, use_of_arg(func, func->num_args)),
        .summaries = NEW_ZEROED(job->arena, uint16_t, func->num_insts),
        .block_classes = NEW_ZEROED(job->arena, uint8_t, func->num_blocks),
    };
    live->uses[0] = (struct use){.position = NONE};
    for (value_id value = 0, count = func->num_values; value < count; value++)
        live->values[value] =
            (struct live_value){.partner = NONE,
                                .class_bit = (uint8_t)(1u << func->values[value].cls),
                                .traits = func->values[value].flags};
    struct walker w = {.job = job, .live = live, .max_plain_operands = PHIAL_RA_MAX_REGS};
    VEC_START(job->arena, w.calls, func->num_insts / 4 + 4);
    VEC_PUSH(job->arena, w.calls, (struct call_site){.position = NONE});
    for (uint32_t c = 0; c < func->machine->num_classes; c++) {
        VEC_START(job->arena, live->of_class[c].fixed_sites, c == 0 ? func->num_insts / 4 + 4 : 4);
        VEC_PUSH(job->arena, live->of_class[c].fixed_sites, (struct fixed_site){.position = NONE});
        live->of_class[c].lost_at_calls = UINT64_MAX;
        w.max_plain_operands = MIN(w.max_plain_operands, func->machine->classes[c].num_order);
    }

    for (uint32_t i = job->flow.num_reached; i-- > 0;)
        if (!walk_block(&w, job->flow.order[i]))
            return false;
    order_calls(&w);
    if (w.has_stack_operand)
        find_incoming_params(job, live);
    return true;
}

bool ph_find_ssa_liveness(struct job *job, struct liveness *live)
{
    return walk_function(job, live) && ph_find_lanes(live);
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
