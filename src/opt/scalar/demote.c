/* Demotion: loads and stores for the variables that SSA construction left in memory.
 *
 * Needs:   at most one load and one store of a variable in a block.
 * Ensures: each load stands where its block first read the variable. Each store stands as early as
 *          it can: after that load, and after the definition of what it stores. So no value lives
 *          longer than it did. */
#include "opt/scalar/demote.h"

#include "base/bits.h"

struct demoter {
    struct func *f;
    struct arena *scratch;
    struct map slot_of; /* by variable */
    struct map load_of; /* by variable and block */
    index_vec slots;
    uint32_t *positions; /* by instruction, rising within a block; 0 for none */
};

/* Inserts `r` at the first place after `after`, or in the block if that is 0, where it may stand.
 */
static void insert_after(struct func *f, block_index block, ref after, ref r)
{
    ref before = after ? inst_at(f, after)->next : block_at(f, block)->first;
    while (inst_at(f, before)->op == OP_PHI || inst_at(f, before)->op == OP_PARAM ||
           inst_at(f, before)->op == OP_RESULT)
        before = inst_at(f, before)->next;
    ph_inst_insert(f, before, r);
}

static ref slot_for(struct demoter *d, uint32_t variable, enum type type)
{
    ref *slot = map_slot(d->scratch, &d->slot_of, variable);
    if (*slot == NONE) {
        unsigned align = MIN(type_size(type), MAX_SLOT_ALIGN);
        *slot = ph_inst_new(d->f, (struct inst){.op = OP_SLOT,
                                                .type = TYPE_L,
                                                .sub = (uint8_t)lowest_bit(align),
                                                .from = type,
                                                .args = {type_size(type), SLOT_DEMOTED},
                                                .place = NONE});
        VEC_PUSH(d->scratch, d->slots, *slot);
    }
    return *slot;
}

static void add_load(struct demoter *d, struct ssa_access access)
{
    ref slot = slot_for(d, access.variable, inst_at(d->f, access.value)->type);
    struct inst *load = inst_at(d->f, access.value);
    load->op = OP_LOAD;
    load->sub = access_of_type(load->type);
    load->args[0] = slot;
    load->place = NONE;
    insert_after(d->f, access.block, load->prev, access.value);
    *map_slot(d->scratch, &d->load_of, pair_key(access.variable, access.block)) = access.value;
}

static void number_insts(struct demoter *d)
{
    d->positions = NEW_ZEROED(d->scratch, uint32_t, d->f->insts.count);
    for (uint32_t block = 0, position = 0; block < d->f->blocks.count; block++)
        FOR_INSTS (r, d->f, block)
            d->positions[r] = ++position;
}

static void add_store(struct demoter *d, struct ssa_access access)
{
    struct func *f = d->f;
    ref slot = map_get(&d->slot_of, access.variable);
    ref load = map_get(&d->load_of, pair_key(access.variable, access.block));
    ref after = inst_at(f, access.value)->block == access.block ? access.value : 0;
    if (load != NONE && d->positions[load] > d->positions[after])
        after = load;
    struct inst store = {.op = OP_STORE,
                         .sub = access_of_type(inst_at(f, slot)->from),
                         .args = {slot, access.value},
                         .place = NONE};
    insert_after(f, access.block, after, ph_inst_new(f, store));
}

void ph_demote_variables(struct func *f, struct arena *scratch, const struct ssa_form *form)
{
    struct demoter d = {.f = f, .scratch = scratch};
    for (uint32_t i = 0; i < form->loads.count; i++)
        add_load(&d, form->loads.at[i]);
    number_insts(&d);
    for (uint32_t i = 0; i < form->stores.count; i++)
        add_store(&d, form->stores.at[i]);
    for (uint32_t i = 0; i < d.slots.count; i++)
        insert_after(f, 0, 0, d.slots.at[i]);
}
