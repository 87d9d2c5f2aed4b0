/* The checker's second stage: what writes each place and each value, and when.
 *
 * Needs:   a result whose form is right.
 * Ensures: the places, steps and writes of check.h. No def shares memory or a register with
 *          another def or a late use, nor an early def with any use. An edit writes a reserved
 *          register or a stack location only for an operand that is fixed there. A pinned register
 *          is written only to assign its value, since a recomputation may read it at any point.
 * Method:  a write is listed for every place that it overlaps. Since operands cannot
 *          collide, an instruction is one step: it reads, and then it writes.
 *
 *     step 0: the block's entry
 *     step 1: %a[rdi] = entry             rdi is written by steps 1 and 3,
 *     step 2: + store slot(0) <- rdi      slot(0) by step 2,
 *     step 3: call !clobbers(rdi)         and %a by step 1. */
#include "base/bits.h"
#include "base/sort.h"
#include "regalloc/check/check.h"

/* Few functions need more forks than this. */
enum { FORKS_FOR_ANY = 1 << 14, FORKS_PER_INST = 4 };

struct listed_write {
    uint32_t subject;
    struct check_write write;
};

/* What the current instruction does with a place. Operands of earlier ones are stale. */
struct place_marks {
    uint32_t def, early_def; /* operands that write it, or some of it */
    uint32_t fixed_use;
};

struct timeline {
    struct checker *checker;
    uint64_t named_regs[PHIAL_RA_MAX_CLASSES]; /* those that any operand or edit names */
    uint32_t first_memory, first_cell;         /* places; cells sort last */
    uint32_t widest;                           /* the greatest extent */
    struct place_marks *marks;
    VEC(struct listed_write) listed;
    uint32_t block, last_inst;
    uint32_t root;                    /* the one that the collector is writing, or NONE */
    operand_id *first_def, *next_def; /* by edge, by operand: lists of the defs for each edge */
};

/* ---- Places --------------------------------------------------------------------------------- */

static void timeline_note(struct timeline *line, phial_ra_loc loc, struct check_access access)
{
    struct checker *checker = line->checker;
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG)
        line->named_regs[access.cls] |= bit(phial_ra_reg_of(loc));
    else if (loc != 0 && phial_ra_kind_of(loc) != PHIAL_RA_LOC_CONSTANT)
        map_slot(checker->arena, &checker->memory_places, check_memory_key(loc, access));
}

static void timeline_note_edits(struct timeline *line, const phial_ra_edit *edits, uint32_t first,
                                uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++) {
        struct check_access access = check_edit_access(line->checker, &edits[i]);
        timeline_note(line, edits[i].from, access);
        timeline_note(line, edits[i].to, access);
    }
}

static void timeline_note_root(struct timeline *line, phial_ra_root root)
{
    const struct checker *checker = line->checker;
    const phial_ra_value *values = checker->func->values;
    value_id base = base_of(checker->func, root.value);
    timeline_note(line, root.loc, check_access_of(checker, values[root.value].cls, root.value));
    if (base != NONE)
        timeline_note(line, root.base, check_access_of(checker, values[base].cls, base));
}

/* Also maps each stack location to the one operand that names it, or to num_operands. */
static void timeline_note_all(struct timeline *line, struct map *stack_operand)
{
    struct checker *checker = line->checker;
    const phial_ra_func *func = checker->func;
    const phial_ra_result *result = checker->result;
    for (inst_id i = 0; i < func->num_insts; i++) {
        const phial_ra_inst *inst = &func->insts[i];
        if (inst->flags & PHIAL_RA_COPY)
            continue;
        for (operand_id o = inst->first_operand; o < inst->first_operand + inst->num_operands;
             o++) {
            timeline_note(line, result->locs[o], check_operand_access(checker, o));
            if (func->operands[o].constraint == PHIAL_RA_STACK) {
                uint32_t *only = map_slot(checker->arena, stack_operand, func->operands[o].arg);
                *only = *only == NONE ? o : func->num_operands;
            }
        }
    }
    timeline_note_edits(line, result->edits, 0, result->num_edits);
    for (uint32_t m = 0; m < result->num_stack_maps; m++)
        for (uint32_t i = 0; i < result->stack_maps[m].num_roots; i++)
            timeline_note_root(line, result->roots[result->stack_maps[m].first_root + i]);
    for (uint32_t i = 0; i < result->num_splits; i++)
        timeline_note_edits(line, result->edge_edits, result->splits[i].first_edit,
                            result->splits[i].num_edits);
}

static void timeline_add_memory(struct timeline *line, uint64_t key,
                                const struct map *stack_operand)
{
    struct checker *checker = line->checker;
    const phial_ra_func *func = checker->func;
    struct check_place place = {.loc = (phial_ra_loc)(key >> 32), .extent = 1, .cls = (uint8_t)key};
    if (phial_ra_kind_of(place.loc) == PHIAL_RA_LOC_SLOT) {
        place.extent = (uint16_t)(key >> 8);
    } else if (phial_ra_kind_of(place.loc) == PHIAL_RA_LOC_STACK) {
        uint32_t only = map_get(stack_operand, phial_ra_index_of(place.loc));
        place.transient = only >= func->insts[0].num_operands || !is_def(func->operands[only]);
    }
    line->widest = MAX(line->widest, place.extent);
    map_probe(&checker->memory_places, key)->value = checker->places.count;
    VEC_PUSH(checker->arena, checker->places, place);
    if (phial_ra_kind_of(place.loc) != PHIAL_RA_LOC_CELL)
        line->first_cell = checker->places.count;
}

static void timeline_find_pins(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    for (value_id value = 0; func->anchors && value < func->num_values; value++) {
        if (!is_pinned(func, value))
            continue;
        struct check_place *place = &checker->places.at[phial_ra_index_of(pinned_loc(func, value))];
        place->transient = false;
        place->pinned = true;
    }
}

static void timeline_find_places(struct timeline *line)
{
    struct checker *checker = line->checker;
    struct map stack_operand = {0};
    timeline_note_all(line, &stack_operand);

    const struct map *memory = &checker->memory_places;
    line->first_memory = line->first_cell = checker->machine->num_classes * PHIAL_RA_MAX_REGS;
    VEC_RESERVE(checker->arena, checker->places, line->first_memory + memory->count);
    for (unsigned cls = 0; cls < checker->machine->num_classes; cls++)
        for (unsigned reg = 0; reg < PHIAL_RA_MAX_REGS; reg++)
            VEC_PUSH(checker->arena, checker->places,
                     (struct check_place){phial_ra_reg_loc(cls, reg), 1, (uint8_t)cls,
                                          !(checker->allocatable[cls] & bit(reg)), false});
    timeline_find_pins(checker);

    uint64_t *keys = NEW(checker->arena, uint64_t, memory->count);
    for (uint32_t i = 0, count = 0; i < memory->capacity; i++)
        if (memory->entries[i].taken)
            keys[count++] = memory->entries[i].key;
    ph_sort_words(checker->arena, keys, memory->count);
    for (uint32_t i = 0; i < memory->count; i++)
        timeline_add_memory(line, keys[i], &stack_operand);
    line->marks = NEW_NONE(checker->arena, struct place_marks, checker->places.count);
}

/* ---- Steps ---------------------------------------------------------------------------------- */

static void timeline_add_step(struct timeline *line, enum check_step_kind kind, uint32_t index,
                              inst_id inst)
{
    struct checker *checker = line->checker;
    if (kind == CHECK_INST)
        line->last_inst = checker->num_steps;
    checker->steps[checker->num_steps++] =
        (struct check_step){kind, index, inst, line->block, line->last_inst};
}

/* The latest step writes `subject`. */
static void timeline_list(struct timeline *line, uint32_t subject, uint32_t source)
{
    struct checker *checker = line->checker;
    VEC_PUSH(checker->arena, line->listed,
             (struct listed_write){subject, {checker->num_steps - 1, source}});
}

static void timeline_list_place(struct timeline *line, uint32_t place)
{
    timeline_list(line, line->checker->func->num_values + place, line->root);
}

static void timeline_overwrite(struct timeline *line, uint32_t place, operand_id operand)
{
    timeline_list_place(line, place);
    if (operand == NONE)
        return;
    line->marks[place].def = operand;
    if (line->checker->func->operands[operand].role == PHIAL_RA_EARLY_DEF)
        line->marks[place].early_def = operand;
}

/* The latest step writes `place`, by the def `operand` unless that is NONE. */
static void timeline_write(struct timeline *line, uint32_t place, operand_id operand)
{
    const struct checker *checker = line->checker;
    const struct check_place *places = checker->places.at;
    phial_ra_loc first = places[place].loc, end = first + places[place].extent;
    if (place < line->first_memory) {
        for (unsigned cls = 0; cls < checker->machine->num_classes; cls++)
            FOR_BITS (reg, check_overlapping(checker, first, cls) & line->named_regs[cls])
                timeline_overwrite(line, cls * PHIAL_RA_MAX_REGS + reg, operand);
        return;
    }
    uint32_t other = place;
    while (other > line->first_memory && places[other - 1].loc + line->widest > first)
        other--;
    for (; other < checker->places.count && places[other].loc < end; other++)
        if (places[other].loc + places[other].extent > first)
            timeline_overwrite(line, other, operand);
}

static bool timeline_is_operand(const phial_ra_inst *inst, operand_id operand)
{
    return operand - inst->first_operand < inst->num_operands;
}

static uint32_t timeline_operand_place(const struct checker *checker, operand_id operand)
{
    return check_place_of(checker, checker->result->locs[operand],
                          check_operand_access(checker, operand));
}

/* `edge` is NONE for an edit before `inst`. */
static void timeline_add_edit(struct timeline *line, uint32_t index, inst_id inst, edge_id edge)
{
    struct checker *checker = line->checker;
    const phial_ra_result *result = checker->result;
    const phial_ra_edit *edit = edge == NONE ? &result->edits[index] : &result->edge_edits[index];
    uint32_t place = check_place_of(checker, edit->to, check_edit_access(checker, edit));
    if ((checker->places.at[place].transient || checker->places.at[place].pinned ||
         phial_ra_kind_of(edit->to) == PHIAL_RA_LOC_STACK) &&
        (edge != NONE ||
         !timeline_is_operand(&checker->func->insts[inst], line->marks[place].fixed_use)))
        CHECK_FAIL(checker, inst, "%s is wrong: only a use that is fixed there may be put in %s",
                   ph_check_describe_edit(checker, edit, edge), CHECK_NAME(checker, edit->to));
    timeline_add_step(line, edge == NONE ? CHECK_EDIT : CHECK_EDGE_EDIT, index, inst);
    timeline_write(line, place, NONE);
}

static void timeline_mark_fixed_uses(struct timeline *line, const phial_ra_inst *inst)
{
    const struct checker *checker = line->checker;
    value_id copy =
        inst->flags & PHIAL_RA_COPY ? checker->func->operands[inst->first_operand].value : NONE;
    if (copy != NONE && is_pinned(checker->func, copy))
        line->marks[phial_ra_index_of(pinned_loc(checker->func, copy))].fixed_use =
            inst->first_operand + 1;
    for (operand_id o = inst->first_operand; timeline_is_operand(inst, o); o++) {
        phial_ra_operand operand = checker->func->operands[o];
        unsigned cls = check_class_of(checker, o);
        phial_ra_loc loc = operand.constraint == PHIAL_RA_FIXED
                               ? phial_ra_reg_loc(cls, operand.arg)
                               : phial_ra_make_loc(PHIAL_RA_LOC_STACK, operand.arg);
        bool is_at_home = is_pinned(checker->func, operand.value) &&
                          loc == pinned_loc(checker->func, operand.value);
        if (!is_def(operand) && !is_at_home &&
            (operand.constraint == PHIAL_RA_FIXED || operand.constraint == PHIAL_RA_STACK))
            line->marks[check_place_of(checker, loc, check_operand_access(checker, o))].fixed_use =
                o;
    }
}

/* Fails if `other` is an operand of the same instruction as `operand`. */
static void timeline_keep_apart(const struct checker *checker, uint32_t index, operand_id operand,
                                uint32_t other)
{
    const phial_ra_inst *inst = &checker->func->insts[index];
    const phial_ra_operand *operands = checker->func->operands;
    const phial_ra_loc *locs = checker->result->locs;
    if (timeline_is_operand(inst, other))
        CHECK_FAIL(checker, index,
                   "instruction %u: operand %u, %%%u, is in %s, but the %s of %%%u writes %s",
                   index, operand - inst->first_operand, operands[operand].value,
                   CHECK_NAME(checker, locs[operand]),
                   operands[other].role == PHIAL_RA_EARLY_DEF ? "early def" : "def",
                   operands[other].value, CHECK_NAME(checker, locs[other]));
}

static void timeline_lose_cells(struct timeline *line, const phial_ra_inst *inst)
{
    const struct checker *checker = line->checker;
    const struct check_place *places = checker->places.at;
    bool lost = false;
    for (uint32_t cell = line->first_cell; cell < checker->places.count; cell++) {
        if (cell == line->first_cell || places[cell].cls != places[cell - 1].cls)
            lost = ph_check_destroys_cells(checker, inst, places[cell].cls);
        if (lost)
            timeline_list_place(line, cell);
    }
}

/* A def for one edge is assigned there. Until then it only keeps clear of those for all edges. */
static void timeline_add_def(struct timeline *line, inst_id index, operand_id def)
{
    const struct checker *checker = line->checker;
    const phial_ra_func *func = checker->func;
    uint32_t place = timeline_operand_place(checker, def), other = line->marks[place].def;
    if (checker->places.at[place].pinned && !is_pinned(func, func->operands[def].value))
        CHECK_FAIL(checker, index, "instruction %u defines %%%u in %s, where another is pinned",
                   index, func->operands[def].value,
                   CHECK_NAME(checker, checker->result->locs[def]));
    if (!edge_of_def(func, def) || (other != NONE && !edge_of_def(func, other)))
        timeline_keep_apart(checker, index, def, other);
    timeline_write(line, place, def);
    if (!edge_of_def(func, def)) {
        timeline_list(line, func->operands[def].value, def);
        return;
    }
    edge_id edge = func->blocks[line->block].first_edge + edge_of_def(func, def) - 1;
    line->next_def[def] = line->first_def[edge];
    line->first_def[edge] = def;
}

/* Whether one that may be anywhere lasts through the instruction is for values.c to say. */
static void timeline_add_use(const struct timeline *line, inst_id index, operand_id use)
{
    const struct checker *checker = line->checker;
    const phial_ra_operand *operands = checker->func->operands;
    if (operands[use].constraint == PHIAL_RA_ANYWHERE)
        return;
    const struct place_marks *marks = &line->marks[timeline_operand_place(checker, use)];
    operand_id def = operands[use].role == PHIAL_RA_LATE_USE ? marks->def : marks->early_def;
    bool is_tied = def != NONE && operands[def].constraint == PHIAL_RA_TIED &&
                   checker->func->insts[index].first_operand + operands[def].arg == use;
    if (!is_tied)
        timeline_keep_apart(checker, index, use, def);
}

/* The collector moves every object, so it writes each root. */
static void timeline_collect(struct timeline *line, inst_id index)
{
    const struct checker *checker = line->checker;
    phial_ra_stack_map map = check_map_of(checker, index);
    timeline_list(line, check_safepoint_subject(checker), NONE);
    for (line->root = map.first_root; line->root < map.first_root + map.num_roots; line->root++) {
        phial_ra_root root = checker->result->roots[line->root];
        timeline_write(line, check_place_for(checker, root.loc, root.value), NONE);
    }
    line->root = NONE;
}

static void timeline_add_inst(struct timeline *line, uint32_t index)
{
    const struct checker *checker = line->checker;
    const phial_ra_func *func = checker->func;
    const phial_ra_inst *inst = &func->insts[index];
    timeline_add_step(line, CHECK_INST, index, index);
    if (check_is_left_out(checker, inst)) {
        timeline_list(line, func->operands[inst->first_operand].value, inst->first_operand);
        return;
    }

    for (operand_id o = inst->first_operand; timeline_is_operand(inst, o); o++)
        if (is_def(func->operands[o]))
            timeline_add_def(line, index, o);
    for (operand_id o = inst->first_operand; timeline_is_operand(inst, o); o++)
        if (!is_def(func->operands[o]))
            timeline_add_use(line, index, o);
    if (inst->flags & PHIAL_RA_SAFEPOINT)
        timeline_collect(line, index);

    for (unsigned cls = 0; inst->clobbers && cls < func->machine->num_classes; cls++)
        FOR_BITS (reg, check_destroyed(checker, inst, cls) & line->named_regs[cls])
            timeline_list_place(line, cls * PHIAL_RA_MAX_REGS + reg);
    if (inst->flags & PHIAL_RA_CALL || inst->clobbers)
        timeline_lose_cells(line, inst);
}

/* An edge's clobbers spare the terminator's defs, each of which has marked its place. */
static void timeline_clobber_on_edge(struct timeline *line, inst_id terminator, edge_id edge)
{
    const struct checker *checker = line->checker;
    const phial_ra_func *func = checker->func;
    for (unsigned cls = 0; cls < func->machine->num_classes; cls++) {
        FOR_BITS (reg, check_destroyed_by(checker, clobbers_of_edge(func, edge), cls)) {
            uint32_t place = cls * PHIAL_RA_MAX_REGS + reg;
            if (!timeline_is_operand(&func->insts[terminator], line->marks[place].def))
                timeline_list_place(line, place);
        }
    }
}

static void timeline_add_edge(struct timeline *line, inst_id terminator, edge_id edge)
{
    const struct checker *checker = line->checker;
    operand_id first = line->first_def ? line->first_def[edge] : NONE;
    if (first == NONE && !clobbers_of_edge(checker->func, edge))
        return;
    timeline_add_step(line, CHECK_EDGE, terminator, terminator);
    timeline_clobber_on_edge(line, terminator, edge);
    for (operand_id def = first; def != NONE; def = line->next_def[def])
        line->marks[timeline_operand_place(checker, def)].def = NONE;
    for (operand_id def = first; def != NONE; def = line->next_def[def]) {
        uint32_t place = timeline_operand_place(checker, def);
        timeline_keep_apart(checker, terminator, def, line->marks[place].def);
        timeline_write(line, place, def);
        timeline_list(line, checker->func->operands[def].value, def);
    }
}

static void timeline_add_block(struct timeline *line, uint32_t index)
{
    struct checker *checker = line->checker;
    const phial_ra_func *func = checker->func;
    const phial_ra_result *result = checker->result;
    const phial_ra_block *block = &func->blocks[index];

    line->block = index;
    checker->block_steps[index].first = checker->num_steps;
    timeline_add_step(line, CHECK_BLOCK_ENTRY, index, block->first_inst);
    for (uint32_t i = 0; i < block->num_params; i++)
        timeline_list(line, func->params[block->first_param + i], i);
    uint32_t edit = checker->first_edit[index], end_edit = checker->first_edit[index + 1];
    inst_id end_inst = block->first_inst + block->num_insts;
    for (inst_id i = block->first_inst; i < end_inst; i++) {
        if (edit < end_edit && result->edits[edit].inst == i)
            timeline_mark_fixed_uses(line, &func->insts[i]);
        for (; edit < end_edit && result->edits[edit].inst == i; edit++)
            timeline_add_edit(line, edit, i, NONE);
        timeline_add_inst(line, i);
    }
    checker->block_steps[index].end = checker->num_steps;

    for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++) {
        checker->edge_steps[e].first = checker->num_steps;
        timeline_add_edge(line, end_inst - 1, e);
        if (checker->split_of[e] != NONE) {
            const phial_ra_split *split = &result->splits[checker->split_of[e]];
            for (uint32_t i = 0; i < split->num_edits; i++)
                timeline_add_edit(line, split->first_edit + i, end_inst - 1, e);
        }
        checker->edge_steps[e].end = checker->num_steps;
    }
}

/* A counting sort, which keeps each subject's writes in the order of their steps. */
static void timeline_group_writes(struct timeline *line)
{
    struct checker *checker = line->checker;
    uint32_t num_subjects = check_safepoint_subject(checker) + 1;
    uint32_t *first = NEW_ZEROED(checker->arena, uint32_t, num_subjects + 1);
    for (uint32_t i = 0; i < line->listed.count; i++)
        first[line->listed.at[i].subject]++;
    for (uint32_t s = 1; s <= num_subjects; s++)
        first[s] += first[s - 1];
    checker->writes = NEW(checker->arena, struct check_write, line->listed.count);
    for (uint32_t i = line->listed.count; i-- > 0;)
        checker->writes[--first[line->listed.at[i].subject]] = line->listed.at[i].write;
    checker->first_write = first;
}

void ph_check_timeline(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    const phial_ra_result *result = checker->result;
    struct timeline line = {.checker = checker, .root = NONE};
    if (func->def_edges) {
        line.first_def = NEW_NONE(checker->arena, operand_id, func->num_edges);
        line.next_def = NEW(checker->arena, operand_id, func->num_operands);
    }
    timeline_find_places(&line);

    uint32_t max_steps = func->num_blocks + func->num_edges + func->num_insts + result->num_edits +
                         result->num_edge_edits;
    checker->steps = NEW(checker->arena, struct check_step, max_steps);
    checker->block_steps = NEW(checker->arena, struct check_span, func->num_blocks);
    checker->edge_steps = NEW(checker->arena, struct check_span, func->num_edges);
    for (uint32_t rank = 0; rank < checker->graph.num_reached; rank++)
        timeline_add_block(&line, checker->graph.order[rank]);
    timeline_group_writes(&line);
    checker->fork_budget = FORKS_FOR_ANY + FORKS_PER_INST * (uint64_t)func->num_insts;
}
