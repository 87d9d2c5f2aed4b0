/* Leading all of a function's indirect jumps through one.
 *
 * Needs:   strict SSA, in which each OP_IJMP has an edge to each block that it may go to.
 * Ensures: the same, with at most one OP_IJMP, which has its table.
 * Why:     an address can name only one place, so nothing can be put on an edge that is just one of
 *          several ways to it. Once there is one jump, an address can name that jump's edge, and
 *          the passes and the allocator split it like any other. Layout copies the jump back to the
 *          end of each block that leads to it, where all the copies agree on where values are.
 * Method:  a new block, the hub, takes the address as a phi. A target's phi gets its inputs through
 *          a slot, which promotion turns into a phi of the hub. Phis that have the same inputs, as
 *          those of an interpreter's handlers do, share a slot. A value whose definition no longer
 *          dominates a use also goes through a slot.
 *
 *     @a   ijmp %p, @x, @y                @a    store %u, slot; jmp @hub
 *     @b   ijmp %q, @x, @y                @b    store %v, slot; jmp @hub
 *     @x   %m = phi @a %u, @b %v    =>    @hub  %r = phi @a %p, @b %q; ijmp %r, @x, @y
 *     @y   %n = phi @a %u, @b %v          @x    %m = load slot
 *                                         @y    %n = load slot */
#include "ir/edit.h"
#include "ir/front/finish.h"
#include "ir/front/indirect.h"
#include "ir/values.h"

struct funnel {
    struct func *f;
    struct arena *scratch;
    const struct indirect_jumps *indirect;
    index_vec jumps, targets;  /* blocks */
    uint32_t *succ_of;         /* by block: its place among the targets, or NONE */
    struct map slot_by_inputs; /* by a hash of them */
    struct map stored;         /* by slot and jump */
    struct map slot_of;        /* by phi */
};

static void find_jumps(struct funnel *u)
{
    const struct func *f = u->f;
    for (block_index b = 0; b < f->blocks.count; b++) {
        if (terminator_of(f, b)->op != OP_IJMP)
            continue;
        VEC_PUSH(u->scratch, u->jumps, b);
        for (uint32_t succ = 0; succ < block_at(f, b)->succs.count; succ++) {
            block_index target = successor(f, b, succ);
            if (target != u->indirect->shared && u->succ_of[target] == NONE) {
                u->succ_of[target] = u->targets.count;
                VEC_PUSH(u->scratch, u->targets, target);
            }
        }
    }
}

/* ---- Phis ----------------------------------------------------------------------------------- */

/* The block that a phi's input comes from if that is by an indirect jump, or else NONE. */
static block_index jump_of_input(const struct func *f, ref phi, uint32_t pred)
{
    block_index from = source_of(f, inst_at(f, phi)->block, pred).block;
    return terminator_of(f, from)->op == OP_IJMP ? from : NONE;
}

/* Whatever their order. */
static uint64_t hash_inputs(const struct func *f, ref phi)
{
    uint32_t hash = 0;
    for (uint32_t pred = 0; pred < inst_at(f, phi)->count; pred++)
        if (jump_of_input(f, phi, pred) != NONE)
            hash += hash_word(pair_key(jump_of_input(f, phi, pred), *phi_input(f, phi, pred)));
    return pair_key(inst_at(f, phi)->type, hash);
}

static bool can_share(const struct funnel *u, ref phi, ref slot)
{
    for (uint32_t pred = 0; pred < inst_at(u->f, phi)->count; pred++) {
        block_index from = jump_of_input(u->f, phi, pred);
        ref stored = from == NONE ? NONE : map_get(&u->stored, pair_key(slot, from));
        if (stored != NONE && stored != *phi_input(u->f, phi, pred))
            return false;
    }
    return true;
}

static void store_inputs(struct funnel *u, ref phi)
{
    struct func *f = u->f;
    enum type type = inst_at(f, phi)->type;
    ref *known = map_slot(u->scratch, &u->slot_by_inputs, hash_inputs(f, phi));
    if (*known == NONE || !can_share(u, phi, *known))
        *known = ph_build_variable_slot(builder_before(f, first_after_params(f)), type);
    ref slot = *map_slot(u->scratch, &u->slot_of, phi) = *known;
    for (uint32_t pred = 0; pred < inst_at(f, phi)->count; pred++) {
        block_index from = jump_of_input(f, phi, pred);
        ref *stored = from == NONE ? NULL : map_slot(u->scratch, &u->stored, pair_key(slot, from));
        if (stored && *stored == NONE) {
            *stored = *phi_input(f, phi, pred);
            build_store(builder_before(f, block_at(f, from)->last), type, slot, 0, *stored);
        }
    }
}

static void load_inputs(const struct funnel *u, struct exit exit)
{
    struct func *f = u->f;
    struct edge target = target_of(f, exit);
    struct builder at =
        builder_before(f, block_at(f, ph_edge_split(f, exit.block, exit.succ))->last);
    FOR_PHIS (phi, f, target.block) {
        ref input = build_load(at, inst_at(f, phi)->type, map_get(&u->slot_of, phi), 0);
        *phi_input(f, phi, target.index) = input;
    }
}

/* ---- The hub -------------------------------------------------------------------------------- */

static block_index gather_jumps(const struct funnel *u)
{
    struct func *f = u->f;
    block_index hub = ph_block_ending(f, OP_IJMP, 0);
    ref address = ph_phi_new(f, hub, TYPE_L);
    terminator_of(f, hub)->args[0] = address;
    for (uint32_t i = 0; i < u->jumps.count; i++) {
        block_index from = u->jumps.at[i];
        remove_successors(f, from);
        if (from == u->indirect->shared)
            continue;
        ph_edge_add(f, from, hub);
        struct exit exit = {from, 0};
        *phi_input(f, address, target_of(f, exit).index) = terminator_of(f, from)->args[0];
        ph_keep_only(f, exit);
    }
    return hub;
}

/* No jump goes to a block that none lists, so any edge will do for its address. */
static void finish_hub(const struct funnel *u, const struct body *body, block_index hub)
{
    if (u->targets.count == 1) {
        ph_keep_only(u->f, (struct exit){hub, 0});
        return;
    }
    struct inst *jump = terminator_of(u->f, hub);
    jump->args[2] = u->indirect->addressed.count;
    jump->args[1] = ph_pool_new(u->f, jump->args[2]);
    for (uint32_t i = 0; i < jump->args[2]; i++) {
        uint32_t succ = u->succ_of[body->blocks.at[u->indirect->addressed.at[i].label]];
        u->f->pool.at[jump->args[1] + i] = succ == NONE ? 0 : succ;
    }
}

void ph_funnel_indirect_jumps(struct body *body)
{
    struct func *f = body->at.f;
    struct funnel u = {.f = f, .scratch = body->scratch, .indirect = body->indirect};
    u.succ_of = NEW_NONE(u.scratch, uint32_t, f->blocks.count);
    find_jumps(&u);
    if (u.jumps.count == 1)
        finish_hub(&u, body, u.jumps.at[0]);
    if (u.jumps.count <= 1)
        return;
    for (uint32_t i = 0; i < u.targets.count; i++)
        FOR_PHIS (phi, f, u.targets.at[i])
            store_inputs(&u, phi);

    block_index hub = gather_jumps(&u);
    for (uint32_t succ = 0; succ < u.targets.count; succ++) {
        ph_edge_add(f, hub, u.targets.at[succ]);
        if (has_phis(f, u.targets.at[succ]))
            load_inputs(&u, (struct exit){hub, succ});
    }
    finish_hub(&u, body, hub);
    ph_remove_unreachable(f);
    ph_demote_undominated(body);
}
