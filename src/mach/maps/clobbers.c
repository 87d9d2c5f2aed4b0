/* Keeping references out of callee-saved registers.
 *
 * A root must be in the frame, so one in such a register is stored before each safepoint and
 * reloaded after it. On a rare path that is ideal. On a usual one it is better stored once, and the
 * allocator sees to that if it is told that the call keeps no integer register. The call does keep
 * them, so the prologue saves only those that are really written. */
#include "mach/maps/maps.h"

/* A block is rare if it runs this many times less often than its loop turns, or its function. */
#define RARE 2.0f

static bool is_rare(const struct mach *m, uint32_t b)
{
    const struct flow *flow = m->flow;
    uint32_t loop = flow->loop_of[flow->order[b]];
    block_index top = loop ? flow->loops[loop].header : 0;
    return RARE * m->func.blocks[b].frequency < block_at(m->f, top)->frequency;
}

static uint32_t add_clobber_set(struct mach *m)
{
    phial_ra_func *func = &m->func;
    size_t count = (size_t)NUM_CLASSES * func->num_clobber_sets;
    uint64_t *masks = NEW(m->arena, uint64_t, count + NUM_CLASSES);
    memcpy(masks, func->clobbers, count * sizeof *masks);
    memcpy(masks + count, m->abi->call_clobbers, sizeof m->abi->call_clobbers);
    masks[count + CLASS_INT] |=
        m->abi->machine.classes[CLASS_INT].callee_saved & ~bit(m->isa->frame_reg);
    func->clobbers = masks;
    return ++func->num_clobber_sets;
}

/* Only handles that are made in the same block are counted, as nearly all are. */
void ph_clobber_at_safepoints(struct mach *m)
{
    phial_ra_func *func = &m->func;
    phial_ra_inst *insts = NEW_COPY(m->arena, phial_ra_inst, func->insts, func->num_insts);
    uint32_t set = m->mapping->clobber_set = add_clobber_set(m);
    for (uint32_t b = 0; b < func->num_blocks; b++) {
        const phial_ra_block *block = &func->blocks[b];
        uint32_t num_handles = 0, end = is_rare(m, b) ? 0 : block->first_inst + block->num_insts;
        for (uint32_t i = block->first_inst; i < end; i++) {
            unsigned op = inst_at(m->f, selected_insn(m, i)->origin)->op;
            if (insts[i].flags & PHIAL_RA_COPY && op == OP_ROOT)
                num_handles++;
            else if (insts[i].flags & PHIAL_RA_COPY && num_handles)
                num_handles--;
            else if (insts[i].flags & PHIAL_RA_SAFEPOINT && insts[i].clobbers && num_handles)
                insts[i].clobbers = set;
        }
    }
    func->insts = insts;
}

uint64_t ph_written_registers(const struct mach *m)
{
    uint64_t written = ph_named_registers(m, CLASS_INT);
    for (uint32_t i = 0; i < m->func.num_insts; i++) {
        uint32_t set = m->func.insts[i].clobbers;
        if (set && set != m->mapping->clobber_set)
            written |= m->func.clobbers[(set - 1) * NUM_CLASSES + CLASS_INT];
    }
    return written;
}
