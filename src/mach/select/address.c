/* Addresses in the frame, and of jump tables. */
#include "mach/select/address.h"

static void address_slot(struct selector *s, ref r, struct slot shape, struct address *address)
{
    uint32_t *slot = map_slot(s->arena, &s->slot_map, r);
    if (*slot == NONE) {
        *slot = s->m->slots.count;
        VEC_PUSH(s->arena, s->m->slots, shape);
    }
    address->mode = MODE_SLOT;
    address->symbol = *slot;
}

bool ph_frame_address(struct selector *s, ref r, struct address *address)
{
    const struct inst *inst = &s->insts[r];
    if (inst->op == OP_SLOT) {
        address_slot(s, r, (struct slot){inst->args[0], 1u << inst->sub, 0}, address);
        return true;
    }
    if (!is_frame_object(s, r))
        return false;
    const struct passing *passing = passing_of_param(s->f, inst);
    if (passing->home == HOME_SAVE_AREA) {
        address_slot(s, r, (struct slot){passing->where, s->m->abi->stack_align, 0}, address);
        s->m->save_area = (struct save_area){address->symbol, passing->access};
    } else {
        address->mode = MODE_INCOMING;
        address->offset += (int32_t)passing->where;
    }
    return true;
}

struct address ph_table_address(struct selector *s)
{
    VEC_PUSH(s->arena, s->m->switches, s->m->flow->rank[s->block]);
    return (struct address){.mode = MODE_TABLE, .symbol = s->m->switches.count - 1};
}
