/* Copying blocks, and restoring SSA form afterwards. */
#include "opt/cfg/duplicate.h"

#include "graph/ssa.h"
#include "ir/dbgloc.h"
#include "ir/values.h"
#include "ir/vector.h"
#include "ir/weights.h"

struct version {
    ref copy;               /* in the latest copy of its block */
    uint32_t variable : 30; /* that it defines, counted from 1; or 0 */
    uint32_t feeds_phi : 1; /* along an edge of its own block */
    uint32_t escapes : 1;   /* it has some other use outside its block */
};

static void cover_new_insts(struct duplicator *d)
{
    uint32_t added = d->f->insts.count - d->versions.count;
    VEC_RESERVE(d->scratch, d->versions, added);
    memset(d->versions.at + d->versions.count, 0, added * sizeof *d->versions.at);
    d->versions.count += added;
}

static void find_escapes(const struct func *f, struct version *versions)
{
    struct inst *insts = f->insts.at;
    for (block_index block = 0; block < f->blocks.count; block++) {
        const struct block *b = block_at(f, block);
        struct inst *inst = &insts[b->first];
        for (; inst->op == OP_PHI; inst = &insts[inst->next]) {
            const struct edge *pred = b->preds.at;
            FOR_OPERANDS (operand, f, inst) {
                if (insts[*operand].block == pred++->block)
                    versions[*operand].feeds_phi = true;
                else
                    versions[*operand].escapes = true;
            }
        }
        for (; inst != insts; inst = &insts[inst->next]) {
            struct operand_pair pair = first_operands(inst);
            versions[pair.a].escapes |= insts[pair.a].block != block;
            versions[pair.b].escapes |= insts[pair.b].block != block;
            if (!pair.is_all)
                FOR_OPERANDS (operand, f, inst)
                    versions[*operand].escapes |= insts[*operand].block != block;
        }
    }
}

static void update_versions(struct duplicator *d)
{
    bool is_first = d->versions.count == 0;
    if (is_first)
        VEC_RESERVE(d->scratch, d->versions, d->f->insts.count + d->f->insts.count / 4);
    if (d->versions.count != d->f->insts.count)
        cover_new_insts(d);
    if (is_first && !d->never_bypasses)
        find_escapes(d->f, d->versions.at);
}

bool ph_can_bypass(struct duplicator *d, block_index block)
{
    update_versions(d);
    FOR_INSTS (r, d->f, block) {
        unsigned op = inst_at(d->f, r)->op;
        struct version version = d->versions.at[r];
        if (version.escapes || (version.feeds_phi && op != OP_PHI) || op_is(op, EFFECT))
            return false;
    }
    return true;
}

/* Moves the counted runs that an edge accounts for out of its target, and returns them. */
static float take_runs(struct func *f, struct exit entry)
{
    struct block *target = block_at(f, target_of(f, entry).block);
    float runs = f->profiled ? runs_on_edge(f, entry.block, entry.succ) : 0;
    runs = MIN(runs, target->frequency);
    target->frequency -= runs;
    return runs;
}

static void redirect_with_inputs(struct duplicator *d, struct exit entry, block_index to)
{
    ph_edge_redirect(d->f, entry.block, entry.succ, to);
    ph_set_inputs(d->f, entry, d->inputs.at);
    d->changed = true;
}

void ph_bypass(struct duplicator *d, struct exit entry, struct exit onward)
{
    struct func *f = d->f;
    struct edge skipped = target_of(f, entry);
    ph_get_inputs(f, onward, &d->inputs, d->scratch);
    for (ref *input = d->inputs.at, i = 0; i < d->inputs.count; i++)
        if (inst_at(f, input[i])->block == skipped.block)
            input[i] = *phi_input(f, input[i], skipped.index);
    forget_block(f, skipped.block);
    take_runs(f, entry);
    redirect_with_inputs(d, entry, target_of(f, onward).block);
}

void ph_enter_copy(struct duplicator *d, struct exit entry, block_index copy)
{
    ph_get_inputs(d->f, entry, &d->inputs, d->scratch);
    block_at(d->f, copy)->frequency += take_runs(d->f, entry);
    redirect_with_inputs(d, entry, copy);
}

static inline ref in_copy(const struct duplicator *d, block_index block, ref r)
{
    return inst_at(d->f, r)->block == block ? d->versions.at[r].copy : r;
}

static void copy_inst(struct duplicator *d, ref r, block_index block, block_index copy)
{
    struct func *f = d->f;
    ref clone = ph_clone(f, r);
    ph_inst_append(f, copy, clone);
    note_value_copy(f, clone, r);
    FOR_OPERANDS (operand, f, inst_at(f, clone))
        *operand = in_copy(d, block, *operand);
    struct version *version = &d->versions.at[r];
    version->copy = clone;
    if ((version->escapes || d->never_bypasses) && !version->variable) {
        VEC_PUSH(d->scratch, d->variables, inst_at(f, r)->type);
        version->variable = d->variables.count;
    }
    struct version inherited = *version;
    VEC_PUSH(d->scratch, d->versions, inherited);
}

static void copy_edge(struct duplicator *d, struct exit model, block_index block, block_index copy)
{
    struct func *f = d->f;
    ph_edge_add_like(f, copy, model);
    struct edge target = VEC_LAST(block_at(f, copy)->succs);
    FOR_PHIS (phi, f, target.block) {
        ref *input = phi_input(f, phi, target.index);
        *input = in_copy(d, block, *input);
    }
}

static void move_to_entry(struct func *f, ref constant)
{
    ref start = first_after_params(f);
    if (start != constant)
        move_before(f, start, constant);
    if (dbgloc_of(f, constant))
        ph_set_dbgloc(f, constant, 0);
    FOR_OPERANDS (operand, f, inst_at(f, constant))
        if (is_vector(inst_at(f, *operand)->type))
            move_to_entry(f, *operand);
}

/* A phi of its copies would not be a constant, which that of a shuffle must stay. */
static NEVER_INLINE void lift_vector_constants(struct func *f, block_index block)
{
    struct vector_bytes bytes;
    for (ref r = block_at(f, block)->first, next; r; r = next) {
        next = inst_at(f, r)->next;
        if (ph_vector_constant(f, r, &bytes))
            move_to_entry(f, r);
    }
}

block_index ph_duplicate(struct duplicator *d, block_index block, const struct exit *onward)
{
    struct func *f = d->f;
    update_versions(d);
    if (UNLIKELY(f->has_vectors))
        lift_vector_constants(f, block);
    block_index copy = ph_block_new(f);
    struct dbgloc_copier dbglocs = ph_copier_for_loop(f, block, d->scratch);
    FOR_INSTS (r, f, block) {
        copy_inst(d, r, block, copy);
        if (d->never_bypasses) /* a loop's block holds whole calls; a join may hold only an end */
            copy_dbgloc(&dbglocs, block_at(f, copy)->last, r);
    }
    if (onward) {
        copy_edge(d, *onward, block, copy);
        ph_keep_only(f, (struct exit){copy, 0});
    } else {
        for (uint32_t succ = 0; succ < block_at(f, block)->succs.count; succ++)
            copy_edge(d, (struct exit){block, succ}, block, copy);
    }
    return copy;
}

/* ---- Repair --------------------------------------------------------------------------------- */

/* Operand `index` of `user` is to be `value`, as the SSA builder numbers it. */
struct patch {
    ref user;
    uint32_t index, value;
};

struct repair {
    struct duplicator *d;
    struct ssa_builder *ssa;
    VEC(struct patch) patches;
    uint32_t first_phi;
    ref *phis; /* by their number less `first_phi` */
};

static void read_operand(struct repair *repair, ref user, const ref *operand)
{
    struct duplicator *d = repair->d;
    uint32_t value = ph_ssa_read(repair->ssa, d->versions.at[*operand].variable - 1);
    uint32_t index = (uint32_t)(operand - operands_of(d->f, inst_at(d->f, user)));
    if (value != *operand)
        VEC_PUSH(d->scratch, repair->patches, (struct patch){user, index, value});
}

static inline void report_block(struct repair *repair, block_index block)
{
    const struct func *f = repair->d->f;
    const struct version *versions = repair->d->versions.at;
    const struct block *b = block_at(f, block);
    struct inst *insts = f->insts.at;
    ph_ssa_enter(repair->ssa, block);
    for (ref r = b->first; r; r = insts[r].next) {
        struct operand_pair pair = first_operands(&insts[r]);
        if ((versions[pair.a].variable | versions[pair.b].variable | !pair.is_all) &&
            insts[r].op != OP_PHI)
            FOR_OPERANDS (operand, f, &insts[r])
                if (UNLIKELY(versions[*operand].variable))
                    read_operand(repair, r, operand);
        if (UNLIKELY(versions[r].variable))
            ph_ssa_write(repair->ssa, versions[r].variable - 1, r);
    }
    for (uint32_t i = 0; i < b->succs.count; i++) {
        const struct edge *succ = &b->succs.at[i];
        for (ref r = block_at(f, succ->block)->first; insts[r].op == OP_PHI; r = insts[r].next) {
            const ref *input = phi_input(f, r, succ->index);
            if (versions[*input].variable)
                read_operand(repair, r, input);
        }
    }
}

static ref value_to_ref(const struct repair *repair, uint32_t value, enum type type)
{
    if (value == NONE)
        return ph_undef(repair->d->f, type);
    return value < repair->first_phi ? value : repair->phis[value - repair->first_phi];
}

static void note_phis(const struct repair *repair, const struct ssa_phi *phis, uint32_t count)
{
    const struct duplicator *d = repair->d;
    ref *originals = NEW(d->scratch, ref, d->variables.count + 1);
    for (ref r = 0; r < d->versions.count; r++)
        originals[d->versions.at[r].variable] = r;
    for (const struct ssa_phi *phi = phis; phi != phis + count; phi++)
        note_value_copy(d->f, repair->phis[phi->value - repair->first_phi],
                        originals[phi->variable + 1]);
}

static void place_phis(struct repair *repair, const struct flow *flow)
{
    struct duplicator *d = repair->d;
    struct func *f = d->f;
    uint32_t count, end = repair->first_phi;
    const struct ssa_phi *phis = ph_ssa_finish(repair->ssa, &count);
    for (uint32_t i = 0; i < count; i++)
        end = MAX(end, phis[i].value + 1);
    repair->phis = NEW(d->scratch, ref, end - repair->first_phi);
    for (uint32_t i = 0; i < count; i++)
        repair->phis[phis[i].value - repair->first_phi] =
            ph_phi_new(f, phis[i].block, d->variables.at[phis[i].variable]);
    if (UNLIKELY(f->debug))
        note_phis(repair, phis, count);

    for (const struct ssa_phi *phi = phis; phi != phis + count; phi++) {
        const struct pred *preds = flow->preds + flow->first_pred[phi->block];
        for (uint32_t i = 0; i < count_preds(flow, phi->block); i++) {
            struct exit exit = exit_of(flow, preds[i]);
            ref input = value_to_ref(repair, phi->inputs[i], d->variables.at[phi->variable]);
            *phi_input(f, repair->phis[phi->value - repair->first_phi], target_of(f, exit).index) =
                input;
        }
    }
}

void ph_finish_duplication(struct duplicator *d)
{
    if (!d->variables.count)
        return;
    struct func *f = d->f;
    const struct flow *flow = ph_func_flow(f);
    update_versions(d);
    struct repair repair = {.d = d, .first_phi = f->insts.count};
    repair.ssa = ph_ssa_begin(d->scratch, flow, d->variables.count, repair.first_phi);
    for (uint32_t i = 0; i < flow->num_reached; i++)
        report_block(&repair, flow->order[i]);
    place_phis(&repair, flow);
    for (uint32_t i = 0; i < repair.patches.count; i++) {
        struct patch patch = repair.patches.at[i];
        ref old = operands_of(f, inst_at(f, patch.user))[patch.index];
        ref value = value_to_ref(&repair, ph_ssa_resolve(repair.ssa, patch.value),
                                 d->variables.at[d->versions.at[old].variable - 1]);
        operands_of(f, inst_at(f, patch.user))[patch.index] = value;
    }
}
