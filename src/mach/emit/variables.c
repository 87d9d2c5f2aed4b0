/* Needs:   the notes of layout, and the allocator's ranges.
 * Ensures: at every instruction, a variable is where its ranges say, or has no range there.
 * Method:  an instruction's view says which value a variable has, and places.c where that is.
 *          One edit or selected instruction may become several, and finish() may merge several into
 *          one. So the notes are cut into *steps*, across whose ends nothing was merged. At a
 *          step's first byte all is known. Within it, only what it does not write is.
 *
 * Until the points are chosen, a range's bound counts instructions, and not points. */
#include "mach/emit/variables.h"

#include "ir/debug/views.h"
#include "mach/emit/places.h"

/* Each variable in memory repeats the ranges in which memory can be trusted. */
enum { MEMORY_RANGES_PER_INSN = 8, SPARE_MEMORY_RANGES = 1 << 16 };

struct linked_range {
    struct variable_range range;
    uint32_t previous; /* of the same variable, or NONE */
};

/* Of an inlined call, or the function itself: the ranges in `trusted` that may meet its code. */
struct extent {
    uint32_t first, end;
};

struct variable_finder {
    struct mach *m;
    const struct func *f;
    const struct sighting *sightings;
    struct variable_table *table;
    struct places places;
    range_bound done; /* the end of the last instruction that was described */

    VEC(struct linked_range) ranges;
    struct map last_range; /* by call and home */
    dbgloc_index *call_of; /* by activation: where it is at this instruction, or NONE */

    VEC(struct variable_range) trusted;
    struct extent *extents; /* by the location of a call */
    uint64_t memory_budget;
};

/* ---- Parts ---------------------------------------------------------------------------------- */

static int64_t local_offset(const struct mach *m, uint32_t offset)
{
    return (int64_t)m->frame.locals + offset - m->frame.incoming;
}

static int64_t param_offset(const struct func *f, uint32_t param)
{
    return f->passings.at[f->signatures.at[0].first + param].where;
}

/* Whether `r` is a slot that has room, or a parameter on the stack. */
static bool find_in_frame(const struct mach *m, ref r, int64_t *offset)
{
    const struct inst *inst = inst_at(m->f, r);
    uint32_t slot = map_get(&m->slot_map, r);
    if (slot != NONE) {
        *offset = local_offset(m, m->slots.at[slot].offset);
        return true;
    }
    if (inst->op != OP_PARAM)
        return false;
    struct passing passing = m->f->passings.at[m->f->signatures.at[0].first + inst->args[0]];
    *offset = passing.where;
    return passing.kind == PASS_AGGREGATE && passing.home == HOME_STACK;
}

static bool find_value(const struct variable_finder *v, ref r, const struct writes *writes,
                       struct variable_part *part)
{
    const struct mach *m = v->m;
    value_id value = m->value_of[r];
    phial_ra_loc loc = value ? ph_find_place(&v->places, value, writes) : 0;
    uint32_t index = phial_ra_index_of(loc);
    part->kind = PART_IN_FRAME;
    part->value = 0;
    switch (phial_ra_kind_of(loc)) {
    case PHIAL_RA_LOC_REG:
        part->kind = PART_IN_REGISTER;
        part->index = m->isa->dwarf_number(index / PHIAL_RA_MAX_REGS, phial_ra_reg_of(loc));
        return true;
    case PHIAL_RA_LOC_SLOT:
        part->value = local_offset(m, index);
        return true;
    case PHIAL_RA_LOC_STACK:
        part->value = param_offset(v->f, index);
        return true;
    default:
        part->kind = PART_FRAME_ADDRESS;
        return v->places.is_framed && find_in_frame(m, r, &part->value);
    }
}

static void add_part(struct variable_finder *v, struct binding binding, const struct writes *writes)
{
    struct variable_part part = {.offset = binding.offset, .size = binding.size};
    if (binding.kind == BOUND_TO_CONSTANT) {
        struct debug_constant constant = v->f->debug->constants.at[binding.value];
        part.kind = constant.symbol == NONE ? PART_NUMBER : PART_SYMBOL;
        part.index = constant.symbol;
        part.value = (int64_t)(constant.bits + (uint64_t)binding.addend);
    } else if (binding.kind == BOUND_TO_VALUE && (find_value(v, binding.value, writes, &part) ||
                                                  (ph_bind_to_operand(v->f, &binding) &&
                                                   find_value(v, binding.value, writes, &part)))) {
        part.addend = binding.addend;
    } else {
        return;
    }
    /* DWARF numbers only the low 16 bytes of a vector register. */
    if (part.kind != PART_IN_REGISTER || part.size <= access_size(ACCESS_V16))
        VEC_PUSH(v->table->arena, v->table->parts, part);
}

/* ---- Ranges --------------------------------------------------------------------------------- */

static bool continues(const struct variable_table *table, struct variable_range before,
                      struct variable_range range)
{
    const struct variable_part *parts = table->parts.at;
    return before.end == range.start && before.num_parts == range.num_parts &&
           memcmp(parts + before.first_part, parts + range.first_part,
                  range.num_parts * sizeof *parts) == 0;
}

/* Its parts are the table's last. If they are those of the range before, that grows instead. */
static void add_range(struct variable_finder *v, uint64_t key, struct variable_range range)
{
    uint32_t *last = map_slot(v->m->arena, &v->last_range, key);
    if (*last != NONE && continues(v->table, v->ranges.at[*last].range, range)) {
        v->ranges.at[*last].range.end = range.end;
        v->table->parts.count = range.first_part;
        return;
    }
    VEC_PUSH(v->m->arena, v->ranges, (struct linked_range){range, *last});
    *last = v->ranges.count - 1;
}

/* For the bindings of one variable, from the view's `first`. Returns the next variable's first. */
static uint32_t describe_variable(struct variable_finder *v, struct view view, uint32_t first,
                                  const struct writes *writes, range_bound end)
{
    home_index h = binding_at(v->f, view, first).home;
    const struct debug_home *home = &v->f->debug->homes.at[h];
    dbgloc_index call = v->call_of[home->activation];
    bool is_shown = call != NONE && !(home->is_indirect && view.doubts_memory);
    struct variable_range range = {v->done, end, v->table->parts.count, 0};
    uint32_t i = first;
    for (; i < view.count && binding_at(v->f, view, i).home == h; i++) {
        struct binding binding = binding_at(v->f, view, i);
        if (is_shown && (!home->is_indirect || binding.size == POINTER_SIZE))
            add_part(v, binding, writes);
    }
    range.num_parts = v->table->parts.count - range.first_part;
    if (range.num_parts)
        add_range(v, pair_key(call, h), range);
    return i;
}

static void trust_memory(struct variable_finder *v, dbgloc_index location, range_bound end)
{
    if (v->trusted.count && VEC_LAST(v->trusted).end == v->done)
        VEC_LAST(v->trusted).end = end;
    else
        VEC_PUSH(v->m->arena, v->trusted, (struct variable_range){v->done, end, 0, 1});
    do {
        location = v->f->dbglocs.at[location].call;
        struct extent *extent = &v->extents[location];
        extent->first = extent->end ? extent->first : v->trusted.count - 1;
        extent->end = v->trusted.count;
    } while (location);
}

static void mark_calls(struct variable_finder *v, dbgloc_index location, bool are_active)
{
    const struct dbgloc *dbglocs = v->f->dbglocs.at;
    for (dbgloc_index call = dbglocs[location].call; call; call = dbglocs[call].call)
        v->call_of[dbglocs[call].activation] = are_active ? call : NONE;
}

/* From the end of what was described last, to `end`. */
static void describe(struct variable_finder *v, struct sighting sighting,
                     const struct writes *writes, range_bound end)
{
    bool is_in_block = v->places.inst != NONE;
    if (sighting.location && is_in_block) {
        struct view view = v->f->dbglocs.at[sighting.location].view;
        view.doubts_memory |= sighting.doubts_memory;
        if (!view.doubts_memory && v->places.is_framed)
            trust_memory(v, sighting.location, end);
        mark_calls(v, sighting.location, true);
        for (uint32_t i = 0; i < view.count;)
            i = describe_variable(v, view, i, writes, end);
        mark_calls(v, sighting.location, false);
    }
    v->done = end;
}

/* ---- Steps ---------------------------------------------------------------------------------- */

struct step {
    const struct note *notes, *end_of_notes;
    uint32_t first_insn, end_insn;
};

static void describe_step(struct variable_finder *v, struct step step)
{
    const struct mach *m = v->m;
    struct writes nothing = {0}, writes = {0};
    bool is_merged = step.end_of_notes - step.notes > 1, is_first = true;
    bool expands = false; /* an instruction, so that what has no origin has a borrowed line */
    for (const struct note *note = step.notes; note != step.end_of_notes; note++) {
        ph_add_writes(m, note, &writes);
        expands |= note->kind == NOTE_INST && has_row(selected_insn(m, note->index));
    }
    for (uint32_t i = step.first_insn; i < step.end_insn; i++) {
        if (m->code.insns.at[i].op == M_LABEL) {
            ph_pass_label(&v->places);
            is_first &= v->places.inst == NONE;
        }
        if (m->code.insns.at[i].op == M_ALIGN) /* padding has the line of what is before it */
            v->done = 2 * (i + 1);
        if (!has_row(&m->code.insns.at[i]))
            continue;
        struct sighting sighting = v->sightings[i];
        if (expands && m->code.insns.at[i].origin == 0)
            sighting.location = 0;
        sighting.doubts_memory |= is_merged;
        if (is_first)
            describe(v, sighting, &nothing, 2 * i + 1);
        describe(v, sighting, &writes, 2 * (i + 1));
        is_first = false;
    }
    for (const struct note *note = step.notes; note != step.end_of_notes; note++)
        ph_pass_note(&v->places, note);
}

static void describe_steps(struct variable_finder *v)
{
    const struct mach *m = v->m;
    const struct note *notes = m->notes.at;
    uint32_t count = m->notes.count;
    uint32_t *first_changed = NEW_NONE(m->arena, uint32_t, count + 1); /* from each note on */
    for (uint32_t n = count; n-- > 0;)
        first_changed[n] = MIN(notes[n].first_changed, first_changed[n + 1]);
    struct step step = {notes, notes, 0, 0};
    for (uint32_t n = 0; n < count; n++) {
        if (notes[n].position > first_changed[n + 1])
            continue;
        step = (struct step){step.end_of_notes, notes + n + 1, step.end_insn, notes[n].position};
        describe_step(v, step);
    }
    describe_step(v, (struct step){notes, notes, step.end_insn, m->code.insns.count});
}

/* At level 0, all is in memory from the first line on. */
static void trust_all_memory(struct variable_finder *v)
{
    uint32_t first = 0, count = v->m->code.insns.count;
    while (first < count && !(v->sightings[first].location && v->m->code.insns.at[first].origin))
        first++;
    v->done = 2 * first;
    if (first < count)
        trust_memory(v, v->sightings[first].location, 2 * count);
}

struct variable_finder *ph_find_variables(struct mach *m, const struct sighting *sightings,
                                          struct piece *piece)
{
    struct func *f = m->f;
    struct variable_finder *v = NEW(m->arena, struct variable_finder, 1);
    piece->variables = NEW_ZEROED(piece->arena, struct variable_table, 1);
    piece->variables->arena = piece->arena;
    *v = (struct variable_finder){
        .m = m,
        .f = f,
        .sightings = sightings,
        .table = piece->variables,
        .call_of = NEW_NONE(m->arena, dbgloc_index, f->debug->activations.count),
        .extents = NEW_ZEROED(m->arena, struct extent, f->dbglocs.count),
        .memory_budget = MEMORY_RANGES_PER_INSN * (uint64_t)m->code.insns.count +
                         f->debug->homes.count + SPARE_MEMORY_RANGES};
    v->call_of[OWN_ACTIVATION] = 0;
    ph_settle_views(f, NULL, m->arena);
    if (m->options.level == 0) {
        trust_all_memory(v);
    } else {
        ph_begin_places(&v->places, m);
        describe_steps(v);
    }
    return v;
}

/* ---- The table ------------------------------------------------------------------------------ */

static void list_memory_ranges(struct variable_finder *v, dbgloc_index call,
                               const struct debug_home *home)
{
    struct variable_table *table = v->table;
    struct variable_part part = {.size = POINTER_SIZE,
                                 .kind = home->is_indirect ? PART_IN_FRAME : PART_FRAME_ADDRESS};
    if (!find_in_frame(v->m, home->where, &part.value))
        return;
    part.value += home->offset;
    struct extent extent = v->extents[v->m->options.level ? call : 0];
    for (uint32_t i = extent.first; i < extent.end && v->memory_budget; i++, v->memory_budget--) {
        VEC_PUSH(table->arena, table->ranges, v->trusted.at[i]);
        VEC_LAST(table->ranges).first_part = table->parts.count;
    }
    VEC_PUSH(table->arena, table->parts, part);
}

static void list_view_ranges(struct variable_finder *v, uint64_t key)
{
    struct variable_table *table = v->table;
    uint32_t first = table->ranges.count;
    for (uint32_t i = map_get(&v->last_range, key); i != NONE; i = v->ranges.at[i].previous)
        VEC_PUSH(table->arena, table->ranges, v->ranges.at[i].range);
    for (uint32_t end = table->ranges.count; first + 1 < end; first++, end--)
        SWAP(struct variable_range, table->ranges.at[first], table->ranges.at[end - 1]);
}

void ph_add_variable(struct variable_finder *finder, dbgloc_index call, home_index home,
                     scope_index scope)
{
    struct variable_table *table = finder->table;
    const struct debug_home *at = &finder->f->debug->homes.at[home];
    const struct debug_variable *declared = variable_of(finder->f, home);
    struct piece_variable variable = {.name = declared->name,
                                      .type = declared->type,
                                      .scope = scope,
                                      .is_parameter = declared->is_parameter,
                                      .is_indirect = at->is_indirect || at->kind == IN_FRAME,
                                      .first_range = table->ranges.count};
    variable.name.at = NEW_COPY(table->arena, char, variable.name.at, variable.name.length);
    if (at->kind == IN_FRAME)
        list_memory_ranges(finder, call, at);
    else
        list_view_ranges(finder, pair_key(call, home));
    variable.num_ranges = table->ranges.count - variable.first_range;
    VEC_PUSH(table->arena, table->variables, variable);
}

const bool *ph_choose_points(struct variable_finder *finder)
{
    uint32_t count = finder->m->code.insns.count + 1;
    bool *is_point = NEW_ZEROED(finder->m->arena, bool, count);
    uint32_t *numbers = NEW(finder->m->arena, uint32_t, count);
    struct variable_table *table = finder->table;
    for (uint32_t i = 0; i < table->ranges.count; i++)
        is_point[table->ranges.at[i].start / 2] = is_point[table->ranges.at[i].end / 2] = true;
    for (uint32_t i = 0, number = 0; i < count; number += is_point[i++])
        numbers[i] = number;
    for (uint32_t i = 0; i < table->ranges.count; i++) {
        struct variable_range *range = &table->ranges.at[i];
        range->start = 2 * numbers[range->start / 2] + range->start % 2;
        range->end = 2 * numbers[range->end / 2] + range->end % 2;
    }
    return is_point;
}
