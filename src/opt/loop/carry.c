/* Carrying: what one pass of a loop stores for the next to load goes round in a phi.
 *
 * Ensures: control flow is unchanged and every store stays, so only the wait for memory goes. Only
 *          loads of plain memory go, and one that decides whether the loop ends stays unless its
 *          memory is private.
 * Method:  in an innermost loop with no call, pair each store that every pass makes with an earlier
 *          load of the same place, if nothing else in the loop may write there. */
#include "ir/build.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/analysis/polling.h"
#include "opt/passes.h"

enum { MOST_LOADS = 16, MOST_STORES = 16 };

struct carrier {
    struct func *f;
    const struct pass_context *context;
    const struct flow *flow;
    struct aliases aliases; /* these two are worked out when first needed */
    const bool *polled;

    uint32_t loop;
    ref loads[MOST_LOADS], stores[MOST_STORES]; /* of loads, only those at invariant addresses */
    uint8_t loads_before[MOST_STORES];
    unsigned num_loads, num_stores;
};

/* Returns false if the loop has too many stores, or writes in some other way. */
static bool list_accesses(struct carrier *c)
{
    c->num_loads = c->num_stores = 0;
    FOR_LOOP_INSTS (r, c->f, c->flow, c->loop) {
        const struct inst *inst = inst_at(c->f, r);
        if (inst->op == OP_LOAD) {
            if (c->num_loads < MOST_LOADS && is_outside(c->f, c->flow, c->loop, inst->args[0]))
                c->loads[c->num_loads++] = r;
        } else if (op_is(inst->op, WRITES)) {
            if (inst->op != OP_STORE || c->num_stores == MOST_STORES)
                return false;
            c->loads_before[c->num_stores] = (uint8_t)c->num_loads;
            c->stores[c->num_stores++] = r;
        }
    }
    return true;
}

static bool same_place(const struct inst *load, const struct inst *store)
{
    return load->args[0] == store->args[0] && load->args[2] == store->args[2] &&
           as_unsigned(load->sub) == store->sub;
}

static bool can_carry(struct carrier *c, ref load, ref store)
{
    struct func *f = c->f;
    uint32_t first = inst_at(f, load)->block, second = inst_at(f, store)->block;
    if (!dominates(c->flow, first, second) ||
        !dominates(c->flow, second, last_latch(c->flow, c->loop)))
        return false;
    if (!ph_is_plain_access(&c->aliases, f, c->context, load))
        return false;
    if (!c->aliases.f)
        c->aliases = ph_find_aliases(f, c->context);
    struct location location = ph_location_of(&c->aliases, load);
    if (first != c->flow->loops[c->loop].header && !ph_is_readable(&c->aliases, location))
        return false;
    for (unsigned i = 0; i < c->num_stores; i++)
        if (c->stores[i] != store && ph_may_write(&c->aliases, c->stores[i], location))
            return false;
    if (!c->polled)
        c->polled = ph_find_polled(f, &c->aliases, c->context->scratch);
    return is_private(&c->aliases, location) || !c->polled[load];
}

static void carry(struct carrier *c, ref load, ref store, uint32_t entry)
{
    struct func *f = c->f;
    uint32_t header = c->flow->loops[c->loop].header;
    const struct inst old = *inst_at(f, load);
    ref first = ph_clone(f, load), next = inst_at(f, store)->args[1];
    ph_inst_insert(f, block_at(f, source_of(f, header, entry).block)->last, first);
    if (access_size(old.sub) < type_size(old.type))
        next = build_extend(folding_before(f, store), old.type, old.sub, next);
    ref phi = ph_phi_new(f, header, old.type);
    *phi_input(f, phi, entry) = first;
    *phi_input(f, phi, !entry) = next;
    become_copy(f, load, phi);
}

static bool carry_in_loop(struct carrier *c)
{
    struct func *f = c->f;
    const struct loop *loop = &c->flow->loops[c->loop];
    if (loop->last_inner != c->loop || count_preds(c->flow, loop->header) != 2 ||
        find_preheader(f, c->flow, c->loop) == NONE || !list_accesses(c))
        return false;
    uint32_t entry = source_of(f, loop->header, 0).block == last_latch(c->flow, c->loop);
    bool changed = false;
    for (unsigned s = 0; s < c->num_stores; s++) {
        for (unsigned l = 0; l < c->loads_before[s]; l++) {
            const struct inst *load = inst_at(f, c->loads[l]);
            if (load->op == OP_LOAD && same_place(load, inst_at(f, c->stores[s])) &&
                can_carry(c, c->loads[l], c->stores[s])) {
                carry(c, c->loads[l], c->stores[s], entry);
                changed = true;
            }
        }
    }
    return changed;
}

unsigned ph_carry_stored_values(struct func *f, const struct pass_context *context)
{
    if (f->blocks.count == 1 || f->returns_twice)
        return 0;
    struct carrier c = {.f = f, .context = context, .flow = ph_func_flow(f)};
    bool changed = false;
    for (c.loop = 1; c.loop < c.flow->num_loops; c.loop++)
        changed |= carry_in_loop(&c);
    return changed ? CLEANUP_SWEEP : 0;
}
