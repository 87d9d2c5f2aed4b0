/* Random machines and functions.
 *
 * Each function draws its own rate for each feature, and most rates are zero, so that one failure
 * shows few features at once and rare pairs of them still meet. An instruction is satisfiable by
 * construction: each operand first takes a register that is still free, as a witness, and then
 * gets a constraint that the witness meets. Wide instructions use up every register. */
#include "generate.h"

#include <phial/machines.h>

#include <stdlib.h>

#include "base/bits.h"
#include "base/vec.h"
#include "generate_extended.h"
#include "generate_flow.h"
#include "generate_overlaps.h"
#include "graph/flow.h"
#include "regalloc/analysis/liveness.h"

enum { MAX_SUBSETS = 4, MAX_OPERANDS = 160, SHARED_STACK_LOCATIONS = 4 };

enum style {
    STYLE_SMALL,  /* a few blocks, joined at random */
    STYLE_LARGE,  /* dozens, mostly in nested loops */
    STYLE_CROWDED /* the same, with more values live than liveness follows exactly */
};

enum feature {
    /* Operands. */
    FIXED,
    SUBSET,
    ANY,
    MEMORY,
    STACK,
    TIED,
    LATE,
    EARLY,
    REPEATED,
    RESERVED,
    /* Instructions. */
    COPY,
    CALL,
    CLOBBER,
    KEEP_FLAGS,
    COMMUTE,
    WIDE,
    BUSY_TERMINATOR,
    /* Values. */
    CONSTANT,
    RECOMPUTE,
    UNDEFINED,
    OLD,
    PARAMS,
    REASSIGN,
    UNDOMINATED,
    /* Edges. */
    BRANCH,
    BACK_EDGE,
    WILD_EDGE,
    UNREACHABLE,
    NUM_FEATURES
};

struct draft_inst {
    const phial_ra_operand *operands;
    uint32_t num_operands;
    unsigned flags;
    const uint64_t *clobbers;
};

struct draft_block {
    index_vec params, targets;
    VEC(struct draft_inst) insts;
    float frequency;
    index_vec in_scope; /* the values whose defs dominate its end */
};

/* The registers and stack locations that an instruction's operands hold so far. */
struct claims {
    uint64_t before[PHIAL_RA_MAX_CLASSES], after[PHIAL_RA_MAX_CLASSES];
    uint64_t clobbers[PHIAL_RA_MAX_CLASSES], destroyed[PHIAL_RA_MAX_CLASSES];
    uint64_t stack_before, stack_after;
    phial_ra_operand operands[MAX_OPERANDS];
    uint32_t count;
    index_vec defined;
};

struct generator {
    struct fault fault;
    struct arena arena;
    uint64_t state;
    enum style style;
    bool has_overlaps, is_plain;
    uint8_t rates[NUM_FEATURES]; /* in percent */

    phial_ra_machine machine;
    uint64_t allocatable[PHIAL_RA_MAX_CLASSES];
    phial_ra_builder *builder;
    phial_ra_func func;

    VEC(phial_ra_value) values;
    index_vec assigned; /* every value that has a def so far */
    struct draft_block *blocks, *block;
    uint32_t num_blocks, max_insts;
};

static uint32_t below(struct generator *g, uint32_t bound)
{
    return random_below(&g->state, bound);
}

static bool one_in(struct generator *g, uint32_t n)
{
    return below(g, n) == 0;
}

static bool wants(struct generator *g, enum feature feature)
{
    return g->rates[feature] && below(g, 100) < g->rates[feature];
}

static uint64_t random_mask(struct generator *g, unsigned width)
{
    uint64_t high = below(g, UINT32_MAX);
    return (high << 32 | below(g, UINT32_MAX)) & low_bits(width);
}

/* Low registers are favoured, so that instructions compete for the same ones. */
static unsigned pick_bit(struct generator *g, uint64_t mask)
{
    unsigned count = count_bits(mask);
    for (unsigned skip = below(g, one_in(g, 2) ? MIN(count, 3) : count); skip > 0; skip--)
        mask &= mask - 1;
    return lowest_bit(mask);
}

static uint32_t *shuffled(struct generator *g, uint32_t count, uint32_t first_to_move)
{
    uint32_t *items = NEW(&g->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = i;
        if (i > first_to_move) {
            uint32_t other = first_to_move + below(g, i + 1 - first_to_move);
            SWAP(uint32_t, items[i], items[other]);
        }
    }
    return items;
}

/* ---- Machines ------------------------------------------------------------------------------- */

static phial_ra_class random_class(struct generator *g)
{
    static const uint16_t sizes[] = {8, 8, 8, 4, 4, 16, 1, 2, 10, 12, 32, 256};
    uint32_t count = 2 + below(g, one_in(g, 8) ? 63 : one_in(g, 3) ? 14 : 4);
    phial_ra_class class = {.num_regs = one_in(g, 64) ? 64 : count};
    class.num_order = class.num_regs - (one_in(g, 2) ? 0 : below(g, MIN(class.num_regs, 4)));
    const uint32_t *regs = shuffled(g, class.num_regs, one_in(g, 2) ? 0 : NONE);
    uint8_t *order = NEW(&g->arena, uint8_t, class.num_order);
    for (uint32_t i = 0; i < class.num_order; i++)
        order[i] = (uint8_t)regs[i];
    class.order = order;
    class.callee_saved = one_in(g, 2) ? 0 : random_mask(g, class.num_regs);
    class.save_cost = one_in(g, 4) ? below(g, 40) : 0;
    class.spill_size = sizes[below(g, COUNT_OF(sizes))];
    class.spill_align = one_in(g, 4) ? (uint32_t)bit(below(g, 7)) : 0;
    class.num_cells = one_in(g, 4) ? 1 + below(g, one_in(g, 8) ? 64 : 3) : 0;
    return class;
}

/* One of the ready machines that have overlaps, or of those that have none; or seldom NULL. */
static const phial_ra_ready *pick_ready(struct generator *g)
{
    const phial_ra_ready *ready = phial_ra_nth_machine(below(g, g->has_overlaps ? 32 : 100));
    return ready && (ready->machine.overlaps != NULL) == g->has_overlaps ? ready : NULL;
}

static void make_machine(struct generator *g)
{
    const phial_ra_ready *ready = pick_ready(g);
    if (ready) {
        g->machine = ready->machine;
    } else {
        uint32_t num_classes = one_in(g, 2) ? 1 : 1 + below(g, one_in(g, 4) ? 8 : 3);
        num_classes += g->has_overlaps && num_classes < 6 ? below(g, 3) : 0;
        phial_ra_class *classes = NEW(&g->arena, phial_ra_class, num_classes);
        for (uint32_t cls = 0; cls < num_classes; cls++)
            classes[cls] = random_class(g);
        uint32_t num_subsets = g->rates[SUBSET] ? 1 + below(g, MAX_SUBSETS) : 0;
        uint64_t *subsets = NEW(&g->arena, uint64_t, num_subsets);
        for (uint32_t i = 0; i < num_subsets; i++)
            subsets[i] = random_mask(g, one_in(g, 2) ? 4 : classes[0].num_regs);
        g->machine = (phial_ra_machine){.classes = classes,
                                        .subsets = subsets,
                                        .num_classes = num_classes,
                                        .num_subsets = num_subsets};
        if (g->has_overlaps)
            g->machine.overlaps = random_overlaps(&g->arena, &g->state, &g->machine);
    }
    for (uint32_t cls = 0; cls < g->machine.num_classes; cls++) {
        g->allocatable[cls] = 0;
        for (uint32_t i = 0; i < g->machine.classes[cls].num_order; i++)
            g->allocatable[cls] |= bit(g->machine.classes[cls].order[i]);
    }
}

/* ---- Values --------------------------------------------------------------------------------- */

static unsigned pick_class(struct generator *g)
{
    return one_in(g, g->has_overlaps ? 8 : 2) ? 0 : below(g, g->machine.num_classes);
}

static uint32_t new_value(struct generator *g, unsigned cls, unsigned flags)
{
    VEC_PUSH(&g->arena, g->values, (phial_ra_value){(uint8_t)cls, (uint8_t)flags});
    return g->values.count - 1;
}

/* A value of the class from `list`, searching back from a recent one or from any; or NONE. */
static uint32_t pick_from(struct generator *g, const index_vec *list, unsigned cls)
{
    if (list->count == 0)
        return NONE;
    uint32_t skipped = below(g, wants(g, OLD) ? list->count : MIN(list->count, 4));
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t value = list->at[list->count - 1 - (skipped + i) % list->count];
        if (g->values.at[value].cls == cls)
            return value;
    }
    return NONE;
}

/* A value to read, or NONE. */
static uint32_t pick_input(struct generator *g, unsigned cls)
{
    if (wants(g, CONSTANT)) {
        uint32_t constant = new_value(g, cls, PHIAL_RA_RECOMPUTE);
        VEC_PUSH(&g->arena, g->block->in_scope, constant);
        return constant;
    }
    return pick_from(g, wants(g, UNDOMINATED) ? &g->assigned : &g->block->in_scope, cls);
}

/* A value to assign that is not in `taken`, to which it is added. */
static uint32_t pick_output(struct generator *g, unsigned cls, bool recomputable, index_vec *taken)
{
    uint32_t value = wants(g, REASSIGN) ? pick_from(g, &g->assigned, cls) : NONE;
    for (uint32_t i = 0; i < taken->count; i++)
        if (taken->at[i] == value)
            value = NONE;
    if (value == NONE || g->values.at[value].flags) {
        unsigned flags = PHIAL_RA_RECOMPUTE | (one_in(g, 2) ? PHIAL_RA_CLOBBERS_FLAGS : 0);
        value = new_value(g, cls, recomputable ? flags : 0);
    }
    VEC_PUSH(&g->arena, *taken, value);
    return value;
}

static void publish(struct generator *g, const index_vec *defined)
{
    for (uint32_t i = 0; i < defined->count; i++) {
        VEC_PUSH(&g->arena, g->block->in_scope, defined->at[i]);
        VEC_PUSH(&g->arena, g->assigned, defined->at[i]);
    }
}

/* ---- Operands ------------------------------------------------------------------------------- */

struct phases {
    bool before, after;
    bool may_be_clobbered; /* if it is fixed */
};

static bool claim_register(struct generator *g, struct claims *claims, unsigned cls,
                           struct phases phases, phial_ra_operand *operand)
{
    bool fixed = wants(g, FIXED);
    uint64_t free = g->allocatable[cls];
    if (wants(g, RESERVED)) {
        fixed = true;
        free = low_bits(g->machine.classes[cls].num_regs) & ~(one_in(g, 2) ? free : 0);
    }
    if (phases.before)
        free &= ~claims->before[cls];
    if (phases.after)
        free &=
            ~claims->after[cls] & ~(fixed && phases.may_be_clobbered ? 0 : claims->destroyed[cls]);
    if (!free)
        return false;

    if (!fixed && g->machine.num_subsets && wants(g, SUBSET)) {
        uint32_t subset = below(g, g->machine.num_subsets);
        if (free & g->machine.subsets[subset]) {
            free &= g->machine.subsets[subset];
            operand->constraint = PHIAL_RA_SUBSET;
            operand->arg = (uint16_t)subset;
        }
    }
    unsigned witness = pick_bit(g, free);
    if (fixed)
        *operand = phial_ra_fixed(*operand, witness);
    add_overlapping(&g->machine, cls, phases.before ? bit(witness) : 0, claims->before);
    add_overlapping(&g->machine, cls, phases.after ? bit(witness) : 0, claims->after);
    return true;
}

static bool claim_stack(struct generator *g, struct claims *claims, struct phases phases,
                        phial_ra_operand *operand)
{
    /* Only the first instruction names the higher ones, so its defs there are parameters. */
    bool first = g->block == g->blocks && g->block->insts.count == 0;
    uint64_t free = low_bits(first ? 64 : SHARED_STACK_LOCATIONS);
    free &= ~(phases.before ? claims->stack_before : 0) & ~(phases.after ? claims->stack_after : 0);
    if (!free)
        return false;
    operand->constraint = PHIAL_RA_STACK;
    operand->arg = (uint16_t)pick_bit(g, free);
    claims->stack_before |= phases.before ? bit(operand->arg) : 0;
    claims->stack_after |= phases.after ? bit(operand->arg) : 0;
    return true;
}

/* Adds an operand with whatever constraint can still be met. */
static void add_operand(struct generator *g, struct claims *claims, uint32_t value,
                        phial_ra_role role)
{
    phial_ra_operand operand = phial_ra_make_operand(value, role, PHIAL_RA_REG, 0);
    struct phases phases = {role != PHIAL_RA_DEF, role != PHIAL_RA_USE, role == PHIAL_RA_DEF};
    if (wants(g, MEMORY))
        operand.constraint = PHIAL_RA_MEMORY;
    else if (!(wants(g, STACK) && claim_stack(g, claims, phases, &operand)) &&
             (wants(g, ANY) ||
              !claim_register(g, claims, g->values.at[value].cls, phases, &operand)))
        operand.constraint = PHIAL_RA_ANY;
    claims->operands[claims->count++] = operand;
}

static void add_def(struct generator *g, struct claims *claims)
{
    unsigned cls = pick_class(g);
    uint32_t value = pick_output(g, cls, wants(g, RECOMPUTE) && one_in(g, 4), &claims->defined);
    add_operand(g, claims, value, wants(g, EARLY) ? PHIAL_RA_EARLY_DEF : PHIAL_RA_DEF);
}

static void add_use(struct generator *g, struct claims *claims)
{
    uint32_t value = pick_input(g, pick_class(g));
    if (claims->count && wants(g, REPEATED)) {
        phial_ra_operand other = claims->operands[below(g, claims->count)];
        bool reads = other.role == PHIAL_RA_USE || other.role == PHIAL_RA_LATE_USE;
        bool fixed = other.constraint == PHIAL_RA_FIXED || other.constraint == PHIAL_RA_STACK;
        if (reads && fixed && one_in(g, 2)) {
            other.role = PHIAL_RA_USE;
            claims->operands[claims->count++] = other;
            return;
        }
        value = reads ? other.value : value;
    }
    if (value != NONE)
        add_operand(g, claims, value, wants(g, LATE) ? PHIAL_RA_LATE_USE : PHIAL_RA_USE);
}

/* Adds a def and the use that it is tied to. Returns their class, or NONE if they do not fit. */
static uint32_t add_tied_pair(struct generator *g, struct claims *claims)
{
    unsigned cls = pick_class(g);
    phial_ra_operand use = phial_ra_use(pick_input(g, cls));
    if (use.value == NONE ||
        !claim_register(g, claims, cls, (struct phases){true, true, true}, &use))
        return NONE;
    uint32_t def = pick_output(g, cls, false, &claims->defined), at = claims->count;
    bool def_first = at == 0 || one_in(g, 2);
    claims->operands[at + !def_first] =
        phial_ra_make_operand(def, PHIAL_RA_DEF, PHIAL_RA_TIED, at + def_first);
    claims->operands[at + def_first] = use;
    claims->count += 2;
    return cls;
}

/* ---- Instructions --------------------------------------------------------------------------- */

static unsigned add_clobbers(struct generator *g, struct claims *claims)
{
    bool call = wants(g, CALL), everything = call && one_in(g, 4);
    if (!call && !wants(g, CLOBBER))
        return 0;
    uint64_t kept[PHIAL_RA_MAX_CLASSES] = {0};
    for (uint32_t cls = 0; cls < g->machine.num_classes; cls++)
        add_overlapping(&g->machine, cls, g->machine.classes[cls].callee_saved, kept);
    for (uint32_t cls = 0; cls < g->machine.num_classes; cls++) {
        const phial_ra_class *class = &g->machine.classes[cls];
        if (g->has_overlaps && !everything && one_in(g, call ? 8 : 2))
            continue;
        if (call)
            claims->clobbers[cls] = low_bits(class->num_regs) & ~(everything ? 0 : kept[cls]);
        else if (one_in(g, 2))
            claims->clobbers[cls] = bit(pick_bit(g, low_bits(class->num_regs)));
        else
            claims->clobbers[cls] = random_mask(g, class->num_regs);
        add_overlapping(&g->machine, cls, claims->clobbers[cls], claims->destroyed);
    }
    return call && !everything ? PHIAL_RA_CALL : 0; /* the flag may be left out */
}

static unsigned add_operands(struct generator *g, struct claims *claims, bool entry)
{
    unsigned flags = add_clobbers(g, claims);
    uint32_t width = 2 * g->machine.classes[0].num_order + 4;
    uint32_t count = wants(g, WIDE) ? below(g, width) : below(g, 4) + entry;
    uint32_t defs_in_four = entry ? 4u - one_in(g, 8) : count > 4 ? below(g, 5) : 1 + below(g, 2);
    if (wants(g, COMMUTE)) {
        uint32_t cls = add_tied_pair(g, claims), other = cls == NONE ? NONE : pick_input(g, cls);
        if (other != NONE) {
            add_operand(g, claims, other, PHIAL_RA_USE);
            flags |= PHIAL_RA_COMMUTES;
            count /= 3;
        }
    }
    for (; count > 0 && claims->count + 2 <= MAX_OPERANDS; count--) {
        if (below(g, 4) >= defs_in_four)
            add_use(g, claims);
        else if (!wants(g, TIED) || add_tied_pair(g, claims) == NONE)
            add_def(g, claims);
    }
    return flags;
}

static unsigned add_copy(struct generator *g, struct claims *claims)
{
    unsigned cls = pick_class(g);
    uint32_t source = pick_input(g, cls);
    if (source == NONE)
        return 0;
    claims->operands[0] = phial_ra_def(pick_output(g, cls, wants(g, RECOMPUTE), &claims->defined));
    claims->operands[1] = phial_ra_use(source);
    for (; claims->count < 2; claims->count++)
        claims->operands[claims->count].constraint = one_in(g, 2) ? PHIAL_RA_ANY : PHIAL_RA_REG;
    return PHIAL_RA_COPY;
}

static void add_inst(struct generator *g, bool terminator)
{
    struct claims claims;
    memset(&claims, 0, offsetof(struct claims, operands));
    claims.count = 0;
    claims.defined = (index_vec){0};

    bool entry = g->block == g->blocks && g->block->insts.count == 0;
    struct draft_inst inst = {.flags = wants(g, KEEP_FLAGS) ? PHIAL_RA_KEEP_FLAGS : 0};
    if (terminator && !entry && !wants(g, BUSY_TERMINATOR)) {
        uint32_t uses = g->block->targets.count == 1 ? 0 : 1;
        if (g->block->targets.count == 0 && wants(g, OLD))
            uses = below(g, MIN(g->block->in_scope.count, MAX_OPERANDS) + 1);
        while (uses-- > 0)
            add_use(g, &claims);
    } else if (!terminator && !entry && wants(g, COPY)) {
        inst.flags |= add_copy(g, &claims);
    } else if (wants(g, RECOMPUTE)) {
        add_operand(g, &claims, pick_output(g, pick_class(g), true, &claims.defined), PHIAL_RA_DEF);
    } else {
        inst.flags |= add_operands(g, &claims, entry);
    }

    inst.operands = NEW_COPY(&g->arena, phial_ra_operand, claims.operands, claims.count);
    inst.num_operands = claims.count;
    for (uint32_t cls = 0; cls < g->machine.num_classes && !inst.clobbers; cls++)
        if (claims.clobbers[cls])
            inst.clobbers = NEW_COPY(&g->arena, uint64_t, claims.clobbers, g->machine.num_classes);
    VEC_PUSH(&g->arena, g->block->insts, inst);
    publish(g, &claims.defined);
}

/* ---- Control flow --------------------------------------------------------------------------- */

static void make_blocks(struct generator *g, bool is_program)
{
    struct sketch sketch = {
        .arena = &g->arena,
        .state = &g->state,
        .size = 1 + below(g, is_program      ? 80
                             : one_in(g, 40) ? 60
                             : one_in(g, 4)  ? 12
                                             : 5),
        .branches = g->rates[BRANCH],
        .back_edges = g->rates[BACK_EDGE],
        .wild_edges = g->rates[WILD_EDGE],
        .unreachable = g->rates[UNREACHABLE],
    };
    if (is_program)
        sketch_program(&sketch);
    else
        sketch_tangle(&sketch);
    g->num_blocks = sketch.blocks.count;
    g->blocks = NEW_ZEROED(&g->arena, struct draft_block, g->num_blocks);
    bool frequencies = one_in(g, is_program ? 2 : 4);
    for (uint32_t b = 0; b < g->num_blocks; b++) {
        g->blocks[b].targets = sketch.blocks.at[b].targets;
        g->blocks[b].frequency = frequencies ? sketch.blocks.at[b].frequency : 0;
    }
}

static struct flow find_flow(struct generator *g)
{
    uint32_t *first_succ = NEW(&g->arena, uint32_t, g->num_blocks + 1);
    index_vec succs = {0};
    for (uint32_t b = 0; b < g->num_blocks; b++) {
        first_succ[b] = succs.count;
        for (uint32_t i = 0; i < g->blocks[b].targets.count; i++)
            VEC_PUSH(&g->arena, succs, g->blocks[b].targets.at[i]);
    }
    first_succ[g->num_blocks] = succs.count;
    struct flow flow = {.num_blocks = g->num_blocks, .first_succ = first_succ, .succs = succs.at};
    ph_flow_order(&g->arena, &flow);
    ph_flow_dominators(&g->arena, &flow);
    return flow;
}

/* `scope` is what the block may read from its start. */
static void fill_block(struct generator *g, uint32_t index, index_vec scope)
{
    struct draft_block *block = g->block = &g->blocks[index];
    for (uint32_t i = 0; i < scope.count; i++)
        VEC_PUSH(&g->arena, block->in_scope, scope.at[i]);
    if (index != 0 && wants(g, PARAMS)) {
        uint32_t most = wants(g, WIDE) ? g->machine.classes[0].num_order + 4 : 3;
        for (uint32_t count = 1 + below(g, most); count > 0; count--)
            pick_output(g, pick_class(g), false, &block->params);
        publish(g, &block->params);
    }
    for (uint32_t count = below(g, g->max_insts + 1); count > 0; count--)
        add_inst(g, false);
    add_inst(g, true);
}

static void insert_before_terminator(struct generator *g, struct draft_block *block,
                                     struct draft_inst inst)
{
    struct draft_inst terminator = VEC_POP(block->insts);
    VEC_PUSH(&g->arena, block->insts, inst);
    VEC_PUSH(&g->arena, block->insts, terminator);
}

/* Takes up nearly all of liveness's lanes, with values that last from the entry to `last`. */
static void add_crowd(struct generator *g, struct draft_block *last)
{
    uint32_t count = MAX_LANES - below(g, MIN(MAX_LANES, 12));
    phial_ra_constraint constraint = one_in(g, 2) ? PHIAL_RA_ANY : PHIAL_RA_MEMORY;
    phial_ra_operand *defs = NEW(&g->arena, phial_ra_operand, count);
    phial_ra_operand *uses = NEW(&g->arena, phial_ra_operand, count);
    for (uint32_t i = 0; i < count; i++) {
        defs[i] = uses[i] = phial_ra_make_operand(new_value(g, 0, 0), PHIAL_RA_USE, constraint, 0);
        defs[i].role = PHIAL_RA_DEF;
    }
    insert_before_terminator(g, g->blocks, (struct draft_inst){defs, count, 0, NULL});
    insert_before_terminator(g, last, (struct draft_inst){uses, count, 0, NULL});
}

static void emit_edges(struct generator *g, const uint32_t *number_of)
{
    for (uint32_t i = 0; i < g->block->targets.count; i++) {
        uint32_t target = g->block->targets.at[i];
        const index_vec *params = &g->blocks[target].params;
        uint32_t *args = NEW(&g->arena, uint32_t, params->count);
        for (uint32_t p = 0; p < params->count; p++)
            args[p] = wants(g, UNDEFINED) ? NONE : pick_input(g, g->values.at[params->at[p]].cls);
        phial_ra_add_edge(g->builder, number_of[target], args, params->count);
    }
}

static const float *draw_edge_frequencies(struct generator *g)
{
    static const float choices[] = {0, 0, 0, 1e-30F, 0.25F, 1, 70, 1e30F};
    float *frequencies = NEW(&g->arena, float, g->func.num_edges);
    for (uint32_t e = 0; e < g->func.num_edges; e++)
        frequencies[e] = choices[below(g, COUNT_OF(choices))];
    return frequencies;
}

static void emit_function(struct generator *g)
{
    const uint32_t *layout = shuffled(g, g->num_blocks, one_in(g, 3) ? 1 : NONE);
    uint32_t *number_of = NEW(&g->arena, uint32_t, g->num_blocks);
    for (uint32_t i = 0; i < g->num_blocks; i++)
        number_of[layout[i]] = i;

    phial_ra_builder_reset(g->builder);
    for (uint32_t i = 0; i < g->num_blocks; i++) {
        const struct draft_block *block = g->block = &g->blocks[layout[i]];
        phial_ra_add_block(g->builder, block->params.at, block->params.count, block->frequency);
        for (uint32_t k = 0; k < block->insts.count; k++) {
            const struct draft_inst *inst = &block->insts.at[k];
            phial_ra_add_inst(g->builder, inst->operands, inst->num_operands, inst->flags,
                              inst->clobbers);
        }
        emit_edges(g, number_of);
    }
    for (uint32_t v = 0; v < g->values.count; v++)
        phial_ra_add_value(g->builder, g->values.at[v].cls, g->values.at[v].flags);
    if (phial_ra_build(g->builder, &g->func) != PHIAL_OK)
        abort();
    if (one_in(g, 16))
        g->func.flags |= PHIAL_RA_PRIVATE_SLOTS;
    if (g->func.flags & PHIAL_RA_FREQUENCIES && one_in(g, 4))
        g->func.edge_frequencies = draw_edge_frequencies(g);
}

static void draw_rates(struct generator *g)
{
    static const uint8_t rates[] = {5, 10, 10, 20, 20, 35, 60};
    uint32_t rarity = 1 + below(g, 4);
    for (unsigned feature = 0; feature < NUM_FEATURES; feature++)
        g->rates[feature] = one_in(g, rarity) ? rates[below(g, COUNT_OF(rates))] : 0;
    g->rates[OLD] = (uint8_t)below(g, 101);
    g->rates[PARAMS] = (uint8_t)below(g, 101);
    g->rates[BRANCH] = (uint8_t)below(g, 70);
    g->rates[BACK_EDGE] = (uint8_t)below(g, 50);
    if (!one_in(g, 3))
        g->rates[REASSIGN] = g->rates[UNDOMINATED] = 0;

    /* Values stay in registers through loops only where instructions are tame, and few. */
    if (g->style != STYLE_SMALL && !one_in(g, 4)) {
        g->rates[WIDE] /= 16;
        g->rates[OLD] /= 1 + below(g, 8);
        g->rates[CLOBBER] /= 4;
        g->rates[CALL] = (uint8_t)below(g, 20);
    }
}

static void generate(void *argument)
{
    struct generator *g = argument;
    draw_rates(g);
    make_machine(g);
    g->max_insts = 1 + below(g, one_in(g, 10) ? 20 : 5);
    make_blocks(g, g->style != STYLE_SMALL && !one_in(g, 4));

    struct flow flow = find_flow(g);
    fill_block(g, 0, (index_vec){0});
    for (uint32_t rank = 1; rank < flow.num_reached; rank++)
        fill_block(g, flow.order[rank], g->blocks[flow.idom[flow.order[rank]]].in_scope);
    for (uint32_t b = 0; b < g->num_blocks; b++)
        if (flow.rank[b] == NONE)
            fill_block(g, b, g->assigned);
    if (g->style == STYLE_CROWDED)
        add_crowd(g, &g->blocks[flow.order[flow.num_reached - 1]]);
    emit_function(g);
    if (g->has_overlaps && one_in(g, 2))
        g->func.sizes = random_sizes(&g->arena, &g->state, &g->func);
    if (!g->is_plain && one_in(g, 3))
        g->func = extend_at_random(&g->arena, &g->state, &g->func);
}

const phial_ra_func *generate_function(struct generator *generator, uint64_t seed)
{
    ph_arena_reset(&generator->arena);
    memset(&generator->values, 0, sizeof generator->values);
    generator->assigned = (index_vec){0};
    generator->style = seed % 256 == 255 ? STYLE_CROWDED
                       : seed % 16 == 15 ? STYLE_LARGE
                                         : STYLE_SMALL;
    generator->state = seed * 0xd1342543de82ef95u;
    if (ph_attempt(&generator->fault, generate, generator) != PHIAL_OK)
        abort();
    return &generator->func;
}

void generate_overlaps(struct generator *generator, bool has_overlaps)
{
    generator->has_overlaps = has_overlaps;
}

void generate_only_plain(struct generator *generator)
{
    generator->is_plain = true;
}

struct generator *generator_new(void)
{
    struct generator *generator = calloc(1, sizeof *generator);
    if (!generator || !(generator->builder = phial_ra_builder_new(&generator->machine, NULL)))
        abort();
    ph_arena_init(&generator->arena, NULL, &generator->fault);
    return generator;
}

void generator_free(struct generator *generator)
{
    phial_ra_builder_free(generator->builder);
    ph_arena_free(&generator->arena);
    free(generator);
}
