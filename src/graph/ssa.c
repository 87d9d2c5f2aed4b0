/* SSA construction by looking backwards from each read (Braun et al., 2013).
 *
 * Needs:   the order and dominators; blocks entered in that order.
 * Ensures: each read resolves to the one value that reaches it. Phis stand only where a read needs
 *          them, and those that merge a single value are gone.
 * Method:  a block is sealed once all its predecessors are filled: on arrival, unless it heads a
 *          loop. A read is answered at once if the variable's last write dominates it with no
 *          unsealed block in between. Any other read leaves a pending phi. When every block is
 *          sealed these are looked up, one variable at a time, by ssa_lookup.c.
 *
 *     @0: x = 1 -> @1        @1: read x -> @2, @3        @2: x = 2 -> @1        @3: read x
 *
 * @1 is not sealed when it reads, so that read is pending. At the end it turns out to be a phi of 1
 * and 2, which is what @3 reads too. Without the write in @2 both would stand for 1. */
#include "base/sort.h"
#include "graph/ssa_builder.h"

/* Each sweep settles any chain of trivial phis that runs its way. Real code needs one or two. */
enum { MAX_TRIVIAL_SWEEPS = 8 };

struct ssa_builder *ph_ssa_begin(struct arena *arena, const struct flow *flow,
                                 uint32_t num_variables, uint32_t first_phi)
{
    struct ssa_builder *ssa = NEW(arena, struct ssa_builder, 1);
    *ssa = (struct ssa_builder){
        .arena = arena, .flow = flow, .num_variables = num_variables, .first_phi = first_phi};
    ssa->variables = NEW_NONE(arena, struct ssa_variable, num_variables);
    VEC_RESERVE(arena, ssa->writes, 2 * num_variables);
    VEC_RESERVE(arena, ssa->entries, flow->num_reached);
    return ssa;
}

void ph_ssa_enter(struct ssa_builder *ssa, uint32_t block)
{
    const struct flow *flow = ssa->flow;
    ssa->rank = flow->rank[block];
    ssa->sealed_from = flow->loops[flow->loop_of[block]].first;
}

void ph_ssa_write(struct ssa_builder *ssa, uint32_t variable, uint32_t value)
{
    struct ssa_variable *v = &ssa->variables[variable];
    if (v->last_write != NONE && ssa->writes.at[v->last_write].rank == ssa->rank) {
        ssa->writes.at[v->last_write].value = value;
    } else {
        VEC_PUSH(ssa->arena, ssa->writes, (struct ssa_write){ssa->rank, value, v->last_write});
        v->last_write = ssa->writes.count - 1;
    }
    v->value = value;
    v->rank = ssa->rank;
}

void ph_ssa_write_last(struct ssa_builder *ssa, uint32_t variable, uint32_t value)
{
    ph_ssa_write(ssa, variable, value);
    ssa->variables[variable].settled_from = ssa->rank;
}

uint32_t ph_ssa_read(struct ssa_builder *ssa, uint32_t variable)
{
    struct ssa_variable *v = &ssa->variables[variable];
    if (v->rank == ssa->rank ||
        (v->rank < ssa->rank && (v->rank >= ssa->sealed_from || v->rank == v->settled_from) &&
         rank_dominates(ssa->flow, v->rank, ssa->rank)))
        return v->value;
    v->rank = ssa->rank;
    v->value = v->last_pending = new_ssa_entry(ssa, ssa->rank, v->last_pending);
    return v->value;
}

uint32_t ph_ssa_resolve(struct ssa_builder *ssa, uint32_t value)
{
    uint32_t root = value;
    while (root >= ssa->first_phi && root != NONE && ssa_entry_of(ssa, root)->stands_for != root)
        root = ssa_entry_of(ssa, root)->stands_for;
    while (value != root) {
        struct ssa_entry *entry = ssa_entry_of(ssa, value);
        value = entry->stands_for;
        entry->stands_for = root;
    }
    return root;
}

/* ---- Trivial phis --------------------------------------------------------------------------- */

/* The undefined value counts as a value like any other. Merging it with x to give x would let x
 * stand where it does not dominate. */
static bool remove_if_trivial(struct ssa_builder *ssa, const struct ssa_phi *phi)
{
    if (ssa_entry_of(ssa, phi->value)->stands_for != phi->value)
        return false;
    uint32_t same = phi->block == 0 ? NONE : phi->value;
    for (uint32_t i = 0; i < count_preds(ssa->flow, phi->block); i++) {
        uint32_t input = ph_ssa_resolve(ssa, phi->inputs[i]);
        if (input == same || input == phi->value)
            continue;
        if (same != phi->value)
            return false;
        same = input;
    }
    ssa_entry_of(ssa, phi->value)->stands_for = same;
    return true;
}

static void remove_trivial_ssa_phis(struct ssa_builder *ssa, const uint64_t *by_rank)
{
    uint32_t count = ssa->phis.count;
    bool removed = true;
    for (unsigned sweep = 0; removed && sweep < MAX_TRIVIAL_SWEEPS; sweep++) {
        removed = false;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = (uint32_t)by_rank[sweep % 2 ? count - 1 - i : i];
            removed |= remove_if_trivial(ssa, &ssa->phis.at[index]);
        }
    }
}

static const struct ssa_phi *list_needed_phis(struct ssa_builder *ssa, uint32_t *num_phis)
{
    uint32_t count = ssa->phis.count;
    uint64_t *by_rank = NEW(ssa->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        by_rank[i] = (uint64_t)ssa->flow->rank[ssa->phis.at[i].block] << 32 | i;
    ph_sort_words(ssa->arena, by_rank, count);
    remove_trivial_ssa_phis(ssa, by_rank);

    struct ssa_phi *kept = NEW(ssa->arena, struct ssa_phi, count);
    *num_phis = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct ssa_phi phi = ssa->phis.at[(uint32_t)by_rank[i]];
        if (ssa_entry_of(ssa, phi.value)->stands_for != phi.value)
            continue;
        uint32_t *inputs = (uint32_t *)phi.inputs; /* only the client may not write them */
        for (uint32_t k = 0; k < count_preds(ssa->flow, phi.block); k++)
            inputs[k] = ph_ssa_resolve(ssa, inputs[k]);
        kept[(*num_phis)++] = phi;
    }
    return kept;
}

static inline bool look_up_within_budget(struct ssa_builder *ssa)
{
    uint32_t num_accesses = ssa->writes.count + ssa->entries.count;
    ssa->write_at = NEW_ZEROED(ssa->arena, uint32_t, ssa->flow->num_reached);
    ssa->work_left = shared_ssa_budget(ssa->flow) + own_ssa_budget(num_accesses);
    return ph_ssa_look_up(ssa, 0, ssa->num_variables);
}

const struct ssa_phi *ph_ssa_finish(struct ssa_builder *ssa, uint32_t *num_phis)
{
    if (UNLIKELY(!look_up_within_budget(ssa))) {
        ph_ssa_drop_unread_writes(ssa);
        ssa->work_left = INT64_MAX;
        ph_ssa_look_up(ssa, 0, ssa->num_variables);
    }
    return list_needed_phis(ssa, num_phis);
}

struct ssa_form ph_ssa_finish_linear(struct ssa_builder *ssa)
{
    struct ssa_form form = {0};
    if (UNLIKELY(!look_up_within_budget(ssa))) {
        ph_ssa_drop_unread_writes(ssa);
        ph_ssa_share_budget(ssa, &form);
    }
    form.phis = list_needed_phis(ssa, &form.num_phis);
    return form;
}
