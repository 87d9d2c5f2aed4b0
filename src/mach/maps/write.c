/* Encoding a safepoint's map, as docs/collectors.md lays it out. */
#include <phial/maps.h>
#include <stdlib.h>

#include "mach/maps/maps.h"

/* ---- Registers that a guard reports --------------------------------------------------------- */

struct register_set {
    uint64_t masks[NUM_CLASSES];
};

static enum reg_class class_at(phial_ra_loc loc)
{
    return phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS;
}

static struct register_set reported_registers(const struct mach *m, uint32_t i)
{
    const phial_ra_inst *inst = &m->func.insts[i];
    struct register_set set = {0};
    for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        phial_ra_loc loc = m->result->locs[k];
        if (m->func.operands[k].constraint == PHIAL_RA_ANYWHERE &&
            phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG)
            set.masks[class_at(loc)] |= bit(phial_ra_reg_of(loc));
    }
    return set;
}

void ph_reserve_register_slot(struct mach *m)
{
    uint32_t most = 0;
    for (uint32_t i = 0; i < m->result->num_stack_maps; i++) {
        struct register_set set = reported_registers(m, m->result->stack_maps[i].inst);
        most = MAX(most, count_bits(set.masks[CLASS_INT]) + count_bits(set.masks[CLASS_FLOAT]));
    }
    m->mapping->register_slot = m->slots.count;
    if (most)
        VEC_PUSH(m->arena, m->slots, (struct slot){most * POINTER_SIZE, POINTER_SIZE, 0});
}

/* Where a register of the set is saved, from the frame's base register. */
static int32_t saved_at(const struct mach *m, struct register_set set, unsigned cls, unsigned reg)
{
    uint32_t index = count_bits(set.masks[cls] & low_bits(reg)) +
                     (cls == CLASS_FLOAT ? count_bits(set.masks[CLASS_INT]) : 0);
    return m->frame.locals +
           (int32_t)(m->slots.at[m->mapping->register_slot].offset + index * POINTER_SIZE);
}

void ph_save_reported_registers(struct mach *m, uint32_t inst)
{
    struct register_set set = reported_registers(m, inst);
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++) {
        struct edit_form form = m->isa->edits[PHIAL_RA_STORE][cls];
        FOR_BITS (reg, set.masks[cls]) {
            struct insn store = make_insn(form.op, POINTER_SIZE);
            store.regs[form.from] = (uint8_t)reg;
            store.regs[FIELD_BASE] = m->frame.base_reg;
            store.mode = MODE_BASE;
            store.offset = saved_at(m, set, cls, reg);
            store.origin = inst;
            m->flags_live = false;
            m->isa->finish(m, append_insn(&m->code, store));
        }
    }
}

/* ---- Maps ----------------------------------------------------------------------------------- */

/* Where the frame record is, from the frame's base register. */
static int32_t record_offset(const struct mach *m)
{
    const struct frame *frame = &m->frame;
    const struct save *save = has_early_record(frame) ? frame->record.saves : frame->saves;
    while (save->cls != CLASS_INT || save->reg != m->isa->frame_reg)
        save++;
    return frame->incoming + save->offset;
}

static void put_place(struct buffer *out, const struct mach *m, int32_t offset)
{
    assert(offset % POINTER_SIZE == 0);
    put_sleb(out, (offset - record_offset(m)) / POINTER_SIZE);
}

static int compare_inst(const void *inst, const void *map)
{
    uint32_t a = *(const uint32_t *)inst, b = ((const phial_ra_stack_map *)map)->inst;
    return (a > b) - (a < b);
}

static void put_roots(struct buffer *out, const struct mach *m, uint32_t inst)
{
    const phial_ra_result *result = m->result;
    const phial_ra_stack_map *map =
        bsearch(&inst, result->stack_maps, result->num_stack_maps, sizeof *map, compare_inst);
    assert(map);
    put_uleb(out, map->num_roots);
    for (uint32_t i = 0; i < map->num_roots; i++)
        put_place(out, m, offset_in_frame(m, result->roots[map->first_root + i].loc));
}

static void put_located(struct buffer *out, const struct mach *m, unsigned type, phial_ra_loc loc,
                        struct register_set set)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG) {
        put_le(out, type | PHIAL_GUARD_REGISTER << 4, 1);
        put_le(out, m->isa->dwarf_number(class_at(loc), phial_ra_reg_of(loc)), 1);
        put_place(out, m, saved_at(m, set, class_at(loc), phial_ra_reg_of(loc)));
    } else {
        assert(phial_ra_kind_of(loc) != PHIAL_RA_LOC_CONSTANT);
        put_le(out, type | PHIAL_GUARD_SLOT << 4, 1);
        put_place(out, m, offset_in_frame(m, loc));
    }
}

static void put_values(struct buffer *out, const struct mach *m, uint32_t inst)
{
    uint32_t guard = map_get(&m->mapping->guards, selected_insn(m, inst)->origin);
    struct reported_list list =
        guard == NONE ? (struct reported_list){0} : m->mapping->lists.at[guard];
    struct register_set set = reported_registers(m, inst);
    put_uleb(out, list.count);
    for (uint32_t i = 0, k = m->func.insts[inst].first_operand; i < list.count; i++) {
        if (list.at[i].is_constant) {
            put_le(out, list.at[i].type | PHIAL_GUARD_CONSTANT << 4, 1);
            put_sleb(out, list.at[i].bits);
            continue;
        }
        while (m->func.operands[k].constraint != PHIAL_RA_ANYWHERE)
            k++;
        put_located(out, m, list.at[i].type, m->result->locs[k++], set);
    }
}

void ph_write_stack_map(struct mach *m, uint32_t inst)
{
    struct buffer out = {.arena = m->arena};
    put_roots(&out, m, inst);
    put_values(&out, m, inst);
    struct stack_map map = {new_label(&m->code), {out.start, (uint32_t)buffer_size(&out)}};
    append_label(&m->code, map.point);
    VEC_PUSH(m->arena, m->mapping->maps, map);
}
