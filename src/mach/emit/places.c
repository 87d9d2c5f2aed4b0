/* The allocator's ranges say where a value is as an instruction starts, after the edits before it.
 * Among those edits, it is where they will fetch it from:
 *
 *     mov %rdi, %rbx      here it is in %rdi, which the edits still to come lead back to
 *     mov $1, %edi        here it is in %rbx
 *     call f              the range: in %rbx
 *
 * A range ends at the value's last use. From there its register is followed until it is written, or
 * until a label, where other paths come in. */
#include "mach/emit/places.h"

/* Among more edits than this, and among more ranges that overlap, a value may be missed. */
enum { MAX_EDITS_AHEAD = 32, MAX_OVERLAPS = 4 };

static bool is_reg(phial_ra_loc loc)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG;
}

static uint32_t list_of(const phial_ra_range *range)
{
    return 2 * range->value + !is_reg(range->loc);
}

static void index_ranges(struct places *places)
{
    const struct mach *m = places->m;
    uint32_t num_lists = 2 * m->func.num_values;
    uint32_t *first = NEW_ZEROED(m->arena, uint32_t, num_lists + 1);
    phial_ra_range *ranges = NEW(m->arena, phial_ra_range, m->num_ranges);
    for (uint32_t i = 0; i < m->num_ranges; i++)
        first[list_of(&m->ranges[i])]++;
    for (uint32_t list = 1; list <= num_lists; list++)
        first[list] += first[list - 1];
    for (uint32_t i = m->num_ranges; i-- > 0;)
        ranges[--first[list_of(&m->ranges[i])]] = m->ranges[i];
    places->ranges = ranges;
    places->first_range = first;
}

static uint32_t count_edits_before(const phial_ra_result *result, uint32_t inst)
{
    uint32_t low = 0, high = result->num_edits;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (result->edits[middle].inst < inst)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The entry's instruction has no code, and only says where the parameters are. */
static void approach(struct places *places, uint32_t inst)
{
    const phial_ra_result *result = places->m->result;
    places->inst = MAX(inst, 1);
    places->has_left_block = false;
    if (result->num_edits) {
        places->edits = result->edits + count_edits_before(result, places->inst);
        places->end_of_edits = result->edits + count_edits_before(result, places->inst + 1);
    }
}

void ph_begin_places(struct places *places, const struct mach *m)
{
    *places =
        (struct places){.m = m, .last_reg = NEW_ZEROED(m->arena, uint8_t, m->func.num_values)};
    index_ranges(places);
    approach(places, 0);
}

/* ---- Finding -------------------------------------------------------------------------------- */

static bool is_written(const struct writes *writes, phial_ra_loc loc)
{
    if (is_reg(loc))
        return writes->regs[phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS] >> phial_ra_reg_of(loc) & 1;
    for (uint32_t i = 0; i < writes->num_memory; i++)
        if (i == MAX_LISTED_WRITES || writes->memory[i] == loc)
            return true;
    return false;
}

/* Where what `loc` will hold after the edits is now, or 0. */
static phial_ra_loc before_edits(const struct places *places, phial_ra_loc loc)
{
    unsigned steps = 0;
    for (const phial_ra_edit *edit = places->end_of_edits; edit != places->edits; steps++) {
        if (steps == MAX_EDITS_AHEAD)
            return 0;
        if ((--edit)->to == loc)
            loc = edit->from;
    }
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT ? 0 : loc;
}

static phial_ra_loc find_in_list(const struct places *places, uint32_t list,
                                 const struct writes *writes)
{
    uint32_t first = places->first_range[list], low = first, high = places->first_range[list + 1];
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (places->ranges[middle].first_inst <= places->inst)
            low = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = low; i > first && low - i < MAX_OVERLAPS; i--) {
        const phial_ra_range *range = &places->ranges[i - 1];
        phial_ra_loc loc = range->end_inst > places->inst ? before_edits(places, range->loc) : 0;
        if (loc && !is_written(writes, loc))
            return loc;
    }
    return 0;
}

/* Memory comes first, since a value stays there for longer. */
phial_ra_loc ph_find_place(const struct places *places, value_id value, const struct writes *writes)
{
    for (uint32_t list = 2 * value + 2; places->inst != NONE && list-- > 2 * value;) {
        phial_ra_loc loc = find_in_list(places, list, writes);
        if (loc)
            return loc;
    }
    phial_ra_loc last = phial_ra_make_loc(PHIAL_RA_LOC_REG, places->last_reg[value]);
    bool stays = places->holders[places->last_reg[value]] == value && !writes->any_dead_values;
    return stays && !is_written(writes, last) ? last : 0;
}

/* ---- Walking -------------------------------------------------------------------------------- */

static void add_write(struct writes *writes, phial_ra_loc loc)
{
    if (is_reg(loc))
        writes->regs[phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS] |= bit(phial_ra_reg_of(loc));
    else if (loc && writes->num_memory++ < MAX_LISTED_WRITES)
        writes->memory[writes->num_memory - 1] = loc;
}

static bool is_def(const phial_ra_operand *operand)
{
    return operand->role == PHIAL_RA_DEF || operand->role == PHIAL_RA_EARLY_DEF;
}

void ph_add_writes(const struct mach *m, const struct note *note, struct writes *writes)
{
    if (note->kind == NOTE_EDIT)
        add_write(writes, note->edit->to);
    writes->any_dead_values |= note->kind == NOTE_FRAME_CODE;
    if (note->kind != NOTE_INST || note->index == 0)
        return;
    const phial_ra_inst *inst = &m->func.insts[note->index];
    for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++)
        if (is_def(&m->func.operands[k]))
            add_write(writes, m->result->locs[k]);
    for (unsigned cls = 0; inst->clobbers && cls < NUM_CLASSES; cls++)
        writes->regs[cls] |= m->func.clobbers[(inst->clobbers - 1) * NUM_CLASSES + cls];
    /* A collector moves only what is live. */
    writes->any_dead_values |= (inst->flags & PHIAL_RA_SAFEPOINT) != 0;
}

static void drop_holder(struct places *places, value_id value)
{
    if (places->holders[places->last_reg[value]] == value)
        places->holders[places->last_reg[value]] = 0;
}

static void hold_operands(struct places *places, const phial_ra_inst *inst, bool defs)
{
    const struct mach *m = places->m;
    for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        value_id value = m->func.operands[k].value;
        phial_ra_loc loc = m->result->locs[k];
        if (is_def(&m->func.operands[k]) != defs || !(defs || is_reg(loc)))
            continue;
        drop_holder(places, value);
        if (is_reg(loc)) {
            places->last_reg[value] = (uint8_t)phial_ra_index_of(loc);
            places->holders[phial_ra_index_of(loc)] = value;
        }
    }
}

static void drop_written(struct places *places, const struct writes *writes)
{
    if (writes->any_dead_values)
        memset(places->holders, 0, sizeof places->holders);
    for (unsigned cls = 0; cls < NUM_CLASSES; cls++)
        FOR_BITS (reg, writes->regs[cls])
            places->holders[cls * PHIAL_RA_MAX_REGS + reg] = 0;
}

static void enter_block(struct places *places, const phial_ra_block *block)
{
    for (uint32_t i = 0; i < block->num_params; i++)
        drop_holder(places, places->m->func.params[block->first_param + i]);
    approach(places, block->first_inst);
}

/* Until the next label, the jumps that end a block still find what its terminator did. */
static void leave_block(struct places *places, const phial_ra_block *block)
{
    struct note last = {.kind = NOTE_INST, .index = block->first_inst + block->num_insts - 1};
    struct writes writes = {0};
    ph_add_writes(places->m, &last, &writes);
    bool changes = writes.num_memory || writes.regs[CLASS_INT] || writes.regs[CLASS_FLOAT];
    places->inst = changes ? NONE : last.index;
    places->edits = places->end_of_edits;
    places->has_left_block = true;
}

void ph_pass_note(struct places *places, const struct note *note)
{
    const phial_ra_func *func = &places->m->func;
    struct writes writes = {0};
    ph_add_writes(places->m, note, &writes);
    if (note->kind == NOTE_INST)
        hold_operands(places, &func->insts[note->index], false);
    drop_written(places, &writes);
    switch (note->kind) {
    case NOTE_BLOCK:
        enter_block(places, &func->blocks[note->index]);
        break;
    case NOTE_EDGE:
        places->inst = NONE;
        break;
    case NOTE_EDIT:
        if (places->edits != places->end_of_edits && note->edit == places->edits)
            places->edits++;
        else
            places->inst = NONE;
        break;
    case NOTE_INST:
        hold_operands(places, &func->insts[note->index], true);
        approach(places, note->index + 1);
        break;
    case NOTE_END_OF_BLOCK:
        leave_block(places, &func->blocks[note->index]);
        break;
    case NOTE_FRAME:
    case NOTE_FRAME_CODE:
        places->is_framed = note->index;
        break;
    }
}

void ph_pass_label(struct places *places)
{
    memset(places->holders, 0, sizeof places->holders);
    if (places->has_left_block)
        places->inst = NONE;
}
