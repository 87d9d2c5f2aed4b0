#include "simulate.h"

#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "regalloc/context.h"

/* What a def computes is a token that no other def does. Value v, if recomputable, is token v + 1.
 */
typedef uint32_t token;
#define GARBAGE 0
#define UNASSIGNED UINT32_MAX
#define FIRST_NULL (UINT32_MAX - 1)

enum { NUM_STACK_LOCATIONS = 64, NUM_REGS = PHIAL_RA_MAX_CLASSES * PHIAL_RA_MAX_REGS };

/* A register, a cell, a stack location, or one byte of the frame. */
struct unit {
    token content;
    uint16_t byte; /* which byte of the content a byte of the frame holds */
    uint8_t cls;
    bool lasts;       /* beyond one instruction */
    uint32_t expires; /* the first moment at which it no longer holds `content` */
};

enum { FIRST_CELL = NUM_REGS, FIRST_STACK = 2 * NUM_REGS };
enum { FIRST_BYTE = FIRST_STACK + NUM_STACK_LOCATIONS };

struct computer {
    const struct simulation *simulation;
    const phial_ra_func *func;
    const phial_ra_result *result;
    struct unit *units;
    token *values, *initial_values, *passed;
    token next_token;
    token null;          /* it moves too: the checker knows of no reference that may go stale */
    uint32_t now;        /* counts instructions, on from one path to the next */
    uint32_t path_start; /* units that were written before this hold garbage */
    uint32_t *written;   /* when each unit was */
    bool wrong;
};

static token unassigned(const struct computer *c, uint32_t value)
{
    return is_reference(c->func, value) ? c->null : UNASSIGNED;
}

static uint32_t first_unit(phial_ra_loc loc)
{
    static const uint32_t bases[] = {[PHIAL_RA_LOC_SLOT] = FIRST_BYTE,
                                     [PHIAL_RA_LOC_STACK] = FIRST_STACK,
                                     [PHIAL_RA_LOC_CELL] = FIRST_CELL};
    return bases[phial_ra_kind_of(loc)] + phial_ra_index_of(loc);
}

static uint32_t count_units(const struct computer *c, phial_ra_loc loc, unsigned cls)
{
    return phial_ra_kind_of(loc) == PHIAL_RA_LOC_SLOT ? c->func->machine->classes[cls].spill_size
                                                      : 1;
}

static token load(const struct computer *c, phial_ra_loc loc, unsigned cls)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT &&
        is_reference(c->func, phial_ra_index_of(loc)))
        return c->null;
    /* A recomputable value that a copy has assigned is whatever that copied. */
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT)
        return c->values[phial_ra_index_of(loc)] == UNASSIGNED ? phial_ra_index_of(loc) + 1
                                                               : c->values[phial_ra_index_of(loc)];
    uint32_t first = first_unit(loc);
    for (uint32_t i = 0; i < count_units(c, loc, cls); i++) {
        const struct unit *unit = &c->units[first + i];
        if (unit->content != c->units[first].content || unit->byte != i || unit->cls != cls ||
            c->now >= unit->expires || c->written[first + i] < c->path_start)
            return GARBAGE;
    }
    return c->units[first].content;
}

/* `at` is the moment of the instruction that will read the content next. */
static void store(struct computer *c, phial_ra_loc loc, unsigned cls, token content, uint32_t at)
{
    uint32_t first = first_unit(loc);
    for (uint32_t i = 0; i < count_units(c, loc, cls); i++) {
        struct unit *unit = &c->units[first + i];
        *unit = (struct unit){content, (uint16_t)i, (uint8_t)cls, unit->lasts,
                              unit->lasts ? UINT32_MAX : at + 1};
        c->written[first + i] = c->now;
    }
}

static void run_edit(struct computer *c, const phial_ra_edit *edit)
{
    store(c, edit->to, edit->cls, load(c, edit->from, edit->cls), c->now);
}

static void expect(struct computer *c, uint32_t value, phial_ra_loc loc)
{
    if (c->values[value] != UNASSIGNED &&
        load(c, loc, c->func->values[value].cls) != c->values[value])
        c->wrong = true;
}

/* Starts the machine afresh, with nothing in it but what the ranges at `inst` say. */
static void keep_only_ranges(struct computer *c, uint32_t inst)
{
    const struct simulation *simulation = c->simulation;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < simulation->num_ranges; i++) {
            const phial_ra_range *range = &simulation->ranges[i];
            if (inst < range->first_inst || inst >= range->end_inst)
                continue;
            if (pass == 0)
                expect(c, range->value, range->loc);
            else if (c->values[range->value] != UNASSIGNED)
                store(c, range->loc, c->func->values[range->value].cls, c->values[range->value],
                      c->now);
        }
        if (pass == 0)
            c->path_start = ++c->now;
    }
}

/* Until the instruction ends, this is what its operand `o` computes. */
static token computed_by(const struct computer *c, uint32_t o)
{
    uint32_t value = c->func->operands[o].value;
    return c->func->values[value].flags & PHIAL_RA_RECOMPUTE ? value + 1 : c->next_token + o;
}

/* An early def that is tied comes after the read of its own use. */
static bool is_read_first(const struct computer *c, const phial_ra_inst *inst, uint32_t use)
{
    const phial_ra_operand *operands = c->func->operands + inst->first_operand;
    for (uint32_t k = 0; c->func->flags & PHIAL_RA_EXTENDED && k < inst->num_operands; k++)
        if (operands[k].constraint == PHIAL_RA_TIED && operands[k].role == PHIAL_RA_EARLY_DEF &&
            inst->first_operand + operands[k].arg == use)
            return true;
    return false;
}

static void run_role(struct computer *c, const phial_ra_inst *inst, phial_ra_role role)
{
    for (uint32_t o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++) {
        uint32_t value = c->func->operands[o].value;
        if (c->func->operands[o].role != role || is_read_first(c, inst, o))
            continue;
        if (!c->result->locs[inst->first_operand])
            return; /* it is left out */
        if (role == PHIAL_RA_USE || role == PHIAL_RA_LATE_USE)
            expect(c, value, c->result->locs[o]);
        else
            store(c, c->result->locs[o], c->func->values[value].cls, computed_by(c, o), c->now + 1);
    }
}

/* Whether the class has caller-saved registers, and it destroys them all. */
static bool is_like_a_call(const struct computer *c, const phial_ra_inst *inst, uint32_t cls,
                           uint64_t clobbers)
{
    const phial_ra_class *class = &c->func->machine->classes[cls];
    uint64_t accounted = clobbers | class->callee_saved;
    for (uint32_t o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++) {
        phial_ra_operand operand = c->func->operands[o];
        bool defines = operand.role == PHIAL_RA_DEF || operand.role == PHIAL_RA_EARLY_DEF;
        if (defines && operand.constraint == PHIAL_RA_FIXED &&
            c->func->values[operand.value].cls == cls)
            accounted |= (uint64_t)1 << operand.arg;
    }
    bool any_caller_saved = false;
    for (uint32_t i = 0; i < class->num_order; i++) {
        if (!(accounted >> class->order[i] & 1))
            return false;
        any_caller_saved |= !(class->callee_saved >> class->order[i] & 1);
    }
    return any_caller_saved;
}

static void run_clobbers(struct computer *c, const phial_ra_inst *inst, bool may_be_call)
{
    const phial_ra_machine *machine = c->func->machine;
    for (uint32_t cls = 0; cls < machine->num_classes; cls++) {
        uint64_t mask = inst->clobbers
                            ? c->func->clobbers[(inst->clobbers - 1) * machine->num_classes + cls]
                            : 0;
        bool is_call =
            inst->flags & PHIAL_RA_CALL || (inst->clobbers && is_like_a_call(c, inst, cls, mask));
        for (uint32_t reg = 0; mask; reg++, mask >>= 1)
            if (mask & 1)
                c->units[cls * PHIAL_RA_MAX_REGS + reg].content = GARBAGE;
        for (uint32_t cell = 0; may_be_call && is_call && cell < machine->classes[cls].num_cells;
             cell++)
            c->units[FIRST_CELL + cls * PHIAL_RA_MAX_REGS + cell].content = GARBAGE;
    }
}

static token moved(token reference)
{
    return reference == UNASSIGNED ? reference : reference * 2654435761u + 12345;
}

static unsigned class_of(const struct computer *c, uint32_t value)
{
    return c->func->values[value].cls;
}

/* Moves every object: each reference changes, and so does each root, which must hold one. */
static void collect(struct computer *c, uint32_t inst)
{
    phial_ra_stack_map map = {0};
    for (uint32_t i = 0; i < c->result->num_stack_maps; i++)
        if (c->result->stack_maps[i].inst == inst)
            map = c->result->stack_maps[i];
    for (uint32_t i = 0; i < map.num_roots; i++) {
        phial_ra_root root = c->result->roots[map.first_root + i];
        expect(c, root.value, root.loc);
        store(c, root.loc, class_of(c, root.value),
              moved(load(c, root.loc, class_of(c, root.value))), c->now);
    }
    for (uint32_t v = 0; v < c->func->num_values; v++)
        if (is_reference(c->func, v))
            c->values[v] = moved(c->values[v]);
    c->null = moved(c->null);
    for (uint32_t i = map.first_root; i < map.first_root + map.num_roots; i++)
        if (c->result->roots[i].base)
            expect(c, base_of(c->func, c->result->roots[i].value), c->result->roots[i].base);
}

static void run_operands_anywhere(struct computer *c, const phial_ra_inst *inst)
{
    for (uint32_t o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++)
        if (c->func->operands[o].constraint == PHIAL_RA_ANYWHERE)
            expect(c, c->func->operands[o].value, c->result->locs[o]);
}

/* Assigns the defs for `edge`, which is as in `def_edges`. */
static void assign_defs(struct computer *c, const phial_ra_inst *inst, uint32_t edge)
{
    for (uint32_t o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++)
        if (is_def(c->func->operands[o]) && edge_of_def(c->func, o) == edge)
            c->values[c->func->operands[o].value] = computed_by(c, o);
}

static void run_inst(struct computer *c, const phial_ra_inst *inst)
{
    const phial_ra_operand *operands = c->func->operands;
    uint32_t first = inst->first_operand;
    c->next_token += c->func->num_operands;
    if (inst->flags & PHIAL_RA_COPY) {
        c->values[operands[first].value] = c->values[operands[first + 1].value];
        if (is_pinned(c->func, operands[first].value))
            expect(c, operands[first].value, pinned_loc(c->func, operands[first].value));
    } else {
        for (uint32_t o = first; o < first + inst->num_operands; o++)
            if (is_read_first(c, inst, o))
                expect(c, operands[o].value, c->result->locs[o]);
        run_role(c, inst, PHIAL_RA_EARLY_DEF);
        run_role(c, inst, PHIAL_RA_USE);
        if (inst->num_operands == 0 || c->result->locs[first])
            run_clobbers(c, inst, true);
        if (inst->flags & PHIAL_RA_SAFEPOINT)
            collect(c, (uint32_t)(inst - c->func->insts));
        run_role(c, inst, PHIAL_RA_DEF);
        run_role(c, inst, PHIAL_RA_LATE_USE);
        run_operands_anywhere(c, inst);
        assign_defs(c, inst, 0);
    }
    c->now++;
}

static void run_block(struct computer *c, const phial_ra_block *block)
{
    uint32_t edit = 0;
    while (edit < c->result->num_edits && c->result->edits[edit].inst < block->first_inst)
        edit++;
    for (uint32_t i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
        for (; edit < c->result->num_edits && c->result->edits[edit].inst == i; edit++)
            run_edit(c, &c->result->edits[edit]);
        if (c->simulation->trust_ranges)
            keep_only_ranges(c, i);
        run_inst(c, &c->func->insts[i]);
    }
}

/* The edge's own clobbers, and the defs that it has, which survive those. */
static void leave_by(struct computer *c, const phial_ra_block *block, uint32_t position)
{
    const phial_ra_func *func = c->func;
    const phial_ra_inst *inst = &func->insts[block->first_inst + block->num_insts - 1];
    run_clobbers(c,
                 &(phial_ra_inst){.clobbers = clobbers_of_edge(func, block->first_edge + position)},
                 false);
    for (uint32_t o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++)
        if (is_def(func->operands[o]) &&
            (!edge_of_def(func, o) || edge_of_def(func, o) == 1 + position))
            store(c, c->result->locs[o], class_of(c, func->operands[o].value), computed_by(c, o),
                  c->now);
    assign_defs(c, inst, 1 + position);
}

static const phial_ra_block *run_edge(struct computer *c, uint32_t index)
{
    const phial_ra_func *func = c->func;
    for (uint32_t s = 0; s < c->result->num_splits; s++)
        for (uint32_t i = 0;
             c->result->splits[s].edge == index && i < c->result->splits[s].num_edits; i++)
            run_edit(c, &c->result->edge_edits[c->result->splits[s].first_edit + i]);

    const phial_ra_block *target = &func->blocks[func->edges[index].target];
    for (uint32_t p = 0; p < target->num_params; p++) {
        uint32_t arg = func->args[func->edges[index].first_arg + p];
        c->passed[p] = arg == PHIAL_RA_NONE ? unassigned(c, func->params[target->first_param + p])
                                            : c->values[arg];
    }
    for (uint32_t p = 0; p < target->num_params; p++)
        c->values[func->params[target->first_param + p]] = c->passed[p];
    return target;
}

static void run_path(struct computer *c, uint64_t *random)
{
    memcpy(c->values, c->initial_values, c->func->num_values * sizeof *c->values);
    c->next_token = c->func->num_values + 1;
    c->null = FIRST_NULL;
    c->path_start = ++c->now;
    const phial_ra_block *block = c->func->blocks;
    for (uint32_t fuel = 4 * c->func->num_blocks + 8; fuel > 0 && !c->wrong; fuel--) {
        run_block(c, block);
        if (block->num_edges == 0)
            break;
        uint32_t position = random_below(random, block->num_edges);
        if (c->func->def_edges || c->func->edge_clobbers)
            leave_by(c, block, position);
        block = run_edge(c, block->first_edge + position);
    }
}

static void set_up(struct computer *c, uint32_t num_units)
{
    const phial_ra_func *func = c->func;
    for (uint32_t u = FIRST_CELL; u < num_units; u++)
        c->units[u].lasts = u < FIRST_STACK || u >= FIRST_BYTE;
    for (uint32_t cls = 0; cls < func->machine->num_classes; cls++)
        for (uint32_t i = 0; i < func->machine->classes[cls].num_order; i++)
            c->units[cls * PHIAL_RA_MAX_REGS + func->machine->classes[cls].order[i]].lasts = true;

    bool named[NUM_STACK_LOCATIONS] = {0};
    for (uint32_t v = 0; v < func->num_values; v++) {
        c->initial_values[v] =
            func->values[v].flags & PHIAL_RA_RECOMPUTE ? v + 1 : unassigned(c, v);
        if (is_pinned(func, v))
            c->units[first_unit(pinned_loc(func, v))].lasts = true;
    }
    for (uint32_t o = 0; o < func->num_operands; o++) {
        phial_ra_operand operand = func->operands[o];
        bool defines = operand.role == PHIAL_RA_DEF || operand.role == PHIAL_RA_EARLY_DEF;
        if (defines)
            c->initial_values[operand.value] = unassigned(c, operand.value);
        if (operand.constraint == PHIAL_RA_STACK) {
            c->units[FIRST_STACK + operand.arg].lasts =
                defines && o < func->insts[0].num_operands && !named[operand.arg];
            named[operand.arg] = true;
        }
    }
}

bool simulate(const struct simulation *simulation)
{
    const phial_ra_func *func = simulation->func;
    uint32_t num_units = FIRST_BYTE + simulation->result->frame_size;
    struct computer c = {.simulation = simulation,
                         .func = func,
                         .null = FIRST_NULL,
                         .result = simulation->result,
                         .units = calloc(num_units, sizeof *c.units),
                         .written = calloc(num_units, sizeof *c.written),
                         .values =
                             calloc(2 * func->num_values + func->num_params + 1, sizeof(token))};
    if (!c.units || !c.written || !c.values)
        abort();
    c.initial_values = c.values + func->num_values;
    c.passed = c.initial_values + func->num_values;
    set_up(&c, num_units);

    uint64_t random = 0;
    for (uint32_t path = 0; path < simulation->num_paths && !c.wrong; path++)
        run_path(&c, &random);
    free(c.units);
    free(c.written);
    free(c.values);
    return !c.wrong;
}
