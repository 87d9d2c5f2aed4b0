/* Letting references be their own handles.
 *
 * Needs:   the allocator's input in strict SSA form, in which only handles are its references.
 * Ensures: the same results, with fewer copies.
 * Method:  a value that no safepoint finds live is never changed by a collector, so it may as well
 *          be a reference. A copy between two references is then no copy:
 *
 *              %handle = copy %x                   call !safepoint
 *              call !safepoint                     load [%x]
 *              %y = copy %handle
 *              load [%y]
 *
 *          Had %x been read after the call, as a number, it would have kept a place of its own. */
#include "base/sort.h"
#include "mach/maps/maps.h"

struct definition_point {
    uint32_t block;
    uint32_t position; /* how many safepoints come before the value exists */
};

struct merger {
    struct mach *m;
    const phial_ra_func *func;
    phial_ra_value *values;
    bool *is_candidate;                   /* by value */
    struct definition_point *definitions; /* by value */
    uint32_t *first_safepoint;            /* by block, and one more */
    VEC(uint64_t) live_in;                /* a value above a block */
};

static bool is_written(phial_ra_operand operand)
{
    return operand.role == PHIAL_RA_DEF || operand.role == PHIAL_RA_EARLY_DEF;
}

static bool is_reference(const struct merger *x, value_id value)
{
    return x->values[value].flags & PHIAL_RA_REFERENCE;
}

/* ---- Candidates: what copies and phis join to a handle -------------------------------------- */

static value_id find_leader(value_id *leaders, value_id value)
{
    while (leaders[value] != value)
        value = leaders[value] = leaders[leaders[value]];
    return value;
}

static void join(const struct merger *x, value_id *leaders, value_id a, value_id b)
{
    if (b != NONE && !(x->values[b].flags & PHIAL_RA_RECOMPUTE))
        leaders[find_leader(leaders, a)] = find_leader(leaders, b);
}

static value_id *new_identity(const struct merger *x)
{
    value_id *values = NEW(x->m->arena, value_id, x->func->num_values);
    for (value_id v = 0; v < x->func->num_values; v++)
        values[v] = v;
    return values;
}

static void find_candidates(struct merger *x)
{
    const phial_ra_func *func = x->func;
    value_id *leaders = new_identity(x);
    for (const phial_ra_inst *inst = func->insts; inst != func->insts + func->num_insts; inst++)
        if (inst->flags & PHIAL_RA_COPY)
            join(x, leaders, func->operands[inst->first_operand].value,
                 func->operands[inst->first_operand + 1].value);
    for (uint32_t e = 0; e < func->num_edges; e++) {
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        for (uint32_t i = 0; i < target->num_params; i++)
            join(x, leaders, func->params[target->first_param + i],
                 func->args[func->edges[e].first_arg + i]);
    }
    bool *has_handle = NEW_ZEROED(x->m->arena, bool, func->num_values);
    for (value_id v = 0; v < func->num_values; v++)
        has_handle[find_leader(leaders, v)] |= is_reference(x, v);
    for (value_id v = 0; v < func->num_values; v++)
        x->is_candidate[v] = !x->values[v].flags && has_handle[find_leader(leaders, v)];
}

/* ---- Ruling out those that are live at a safepoint ------------------------------------------ */

static void note_read(struct merger *x, value_id value, uint32_t block, uint32_t position)
{
    if (value == NONE || !x->is_candidate[value])
        return;
    struct definition_point made = x->definitions[value];
    if (position != (made.block == block ? made.position : x->first_safepoint[block]))
        x->is_candidate[value] = false;
    else if (made.block != block)
        VEC_PUSH(x->m->arena, x->live_in, pair_key(value, block));
}

/* Blocks come after their dominators, so a definition is seen before its reads. */
static void scan_block(struct merger *x, uint32_t b)
{
    const phial_ra_func *func = x->func;
    const phial_ra_block *block = &func->blocks[b];
    uint32_t position = x->first_safepoint[b];
    for (uint32_t i = 0; i < block->num_params; i++)
        x->definitions[func->params[block->first_param + i]] =
            (struct definition_point){b, position};
    for (uint32_t i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
        const phial_ra_inst *inst = &func->insts[i];
        uint32_t after = position + ((inst->flags & PHIAL_RA_SAFEPOINT) != 0);
        for (uint32_t k = 0; k < inst->num_operands; k++) {
            phial_ra_operand operand = func->operands[inst->first_operand + k];
            bool is_early = operand.role == PHIAL_RA_USE && operand.constraint != PHIAL_RA_ANYWHERE;
            if (is_written(operand))
                x->definitions[operand.value] = (struct definition_point){b, after};
            else
                note_read(x, operand.value, b, is_early ? position : after);
        }
        position = after;
    }
    x->first_safepoint[b + 1] = position;
    for (uint32_t e = block->first_edge; e < block->first_edge + block->num_edges; e++)
        for (uint32_t i = 0; i < func->blocks[func->edges[e].target].num_params; i++)
            note_read(x, func->args[func->edges[e].first_arg + i], b, position);
}

/* Follows each value back from the blocks that it is live into, as far as its definition. */
static void follow_liveness(struct merger *x)
{
    const struct flow *flow = x->m->flow;
    value_id *live_out = NEW_NONE(x->m->arena, value_id, x->func->num_blocks);
    ph_sort_words(x->m->arena, x->live_in.at, x->live_in.count);
    while (x->live_in.count) {
        uint64_t key = VEC_POP(x->live_in);
        value_id value = (value_id)(key >> 32);
        const struct block *block = block_at(x->m->f, flow->order[(uint32_t)key]);
        for (uint32_t i = 0; i < block->preds.count && x->is_candidate[value]; i++) {
            uint32_t pred = flow->rank[block->preds.at[i].block];
            if (pred == NONE || live_out[pred] == value)
                continue;
            live_out[pred] = value;
            note_read(x, value, pred, x->first_safepoint[pred + 1]);
        }
    }
}

/* ---- Renaming ------------------------------------------------------------------------------- */

/* The instructions that were copies stay, with no operands. */
static void remove_copies(const struct merger *x)
{
    phial_ra_func *func = &x->m->func;
    struct arena *arena = x->m->arena;
    value_id *names = new_identity(x);
    phial_ra_inst *insts = NEW_COPY(arena, phial_ra_inst, func->insts, func->num_insts);
    phial_ra_operand *operands = NEW(arena, phial_ra_operand, func->num_operands);
    uint32_t count = 0;
    for (phial_ra_inst *inst = insts; inst != insts + func->num_insts; inst++) {
        const phial_ra_operand *old = func->operands + inst->first_operand;
        if (inst->flags & PHIAL_RA_COPY && is_reference(x, old[0].value) &&
            is_reference(x, old[1].value)) {
            names[old[0].value] = names[old[1].value];
            *inst = (phial_ra_inst){0};
        }
        inst->first_operand = count;
        for (uint32_t k = 0; k < inst->num_operands; k++) {
            operands[count] = old[k];
            operands[count++].value = names[old[k].value];
        }
    }
    value_id *args = NEW(arena, value_id, func->num_args);
    for (uint32_t i = 0; i < func->num_args; i++)
        args[i] = func->args[i] == NONE ? NONE : names[func->args[i]];
    func->insts = insts;
    func->operands = operands;
    func->num_operands = count;
    func->args = args;
}

void ph_merge_handles(struct mach *m)
{
    phial_ra_func *func = &m->func;
    struct merger x = {.m = m,
                       .func = func,
                       .values = NEW_COPY(m->arena, phial_ra_value, func->values, func->num_values),
                       .is_candidate = NEW(m->arena, bool, func->num_values),
                       .definitions = NEW_NONE(m->arena, struct definition_point, func->num_values),
                       .first_safepoint = NEW_ZEROED(m->arena, uint32_t, func->num_blocks + 1)};
    find_candidates(&x);
    for (uint32_t b = 0; b < func->num_blocks; b++)
        scan_block(&x, b);
    follow_liveness(&x);
    for (value_id v = 0; v < func->num_values; v++)
        if (x.is_candidate[v])
            x.values[v].flags = PHIAL_RA_REFERENCE;
    remove_copies(&x);
    func->values = x.values;
    func->flags |= PHIAL_RA_EXTENDED;
}
