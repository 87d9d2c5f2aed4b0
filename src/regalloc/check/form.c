/* The checker's first stage: the form of a result.
 *
 * Needs:   nothing.
 * Ensures: the function is valid; every index in the result is in range and in order; each operand
 *          meets its constraint and avoids the clobbers; each edit is of its kind and class, and
 *          respects the flags; `saved` is complete; unreachable blocks have no code. */
#include "base/bits.h"
#include "base/buffer.h"
#include "regalloc/check/check.h"

/* Keeps the number of steps within 32 bits. */
#define CHECK_MAX_EDITS (4 * PHIAL_RA_MAX_ITEMS)

static uint32_t check_source_of_edge(const phial_ra_func *func, edge_id edge)
{
    block_id block = 0;
    while (edge >= func->blocks[block].first_edge + func->blocks[block].num_edges)
        block++;
    return block;
}

static uint32_t check_terminator(const phial_ra_func *func, block_id block)
{
    return func->blocks[block].first_inst + func->blocks[block].num_insts - 1;
}

const char *ph_check_describe_edit(const struct checker *checker, const phial_ra_edit *edit,
                                   edge_id edge)
{
    struct buffer text = {.arena = checker->arena};
    ph_put_format(&text, "the edit %s <- %s ", CHECK_NAME(checker, edit->to),
                  CHECK_NAME(checker, edit->from));
    if (edge == NONE)
        ph_put_format(&text, "before instruction %u", edit->inst);
    else
        ph_put_format(&text, "on the edge @%u -> @%u", check_source_of_edge(checker->func, edge),
                      checker->func->edges[edge].target);
    put_char(&text, '\0');
    return text.start;
}

/* ---- Locations ------------------------------------------------------------------------------ */

static uint64_t check_unsaved(const struct checker *checker, unsigned cls, uint64_t written)
{
    return written & checker->machine->classes[cls].callee_saved & ~checker->result->saved[cls];
}

static const char *check_saved(const struct checker *checker, phial_ra_loc written)
{
    for (unsigned cls = 0; cls < checker->machine->num_classes; cls++)
        if (check_unsaved(checker, cls, check_overlapping(checker, written, cls)))
            return "the register is callee-saved and is not listed as saved";
    return NULL;
}

/* ---- Edits ---------------------------------------------------------------------------------- */

/* Returns what is wrong with an edit, or NULL. */
static const char *check_edit(const struct checker *checker, const phial_ra_edit *edit,
                              bool flags_live)
{
    if (edit->cls >= checker->machine->num_classes)
        return "there is no such class";
    const phial_ra_func *func = checker->func;
    if (func->sizes && edit->value != NONE &&
        (edit->value >= func->num_values || func->values[edit->value].cls != edit->cls))
        return "its value, which gives its size, is not one of its class";
    struct check_access access = check_edit_access(checker, edit);
    bool recomputes = phial_ra_kind_of(edit->from) == PHIAL_RA_LOC_CONSTANT;
    const char *why = recomputes
                          ? ph_check_recomputation(checker, edit->from, edit->cls, flags_live)
                          : ph_check_location(checker, edit->from, access);
    if (why || (why = ph_check_location(checker, edit->to, access)) != NULL)
        return why;

    bool from_reg = check_is_reg(edit->from), to_reg = check_is_reg(edit->to);
    if (!from_reg && !to_reg)
        return recomputes ? "it recomputes into memory" : "it copies memory to memory";
    if (from_reg && edit->from != edit->to &&
        check_overlapping(checker, edit->to, edit->cls) & bit(phial_ra_reg_of(edit->from)))
        return "its two registers overlap";
    phial_ra_edit_kind kind = recomputes  ? PHIAL_RA_RECOMPUTED
                              : !from_reg ? PHIAL_RA_RELOAD
                              : to_reg    ? PHIAL_RA_MOVE
                                          : PHIAL_RA_STORE;
    if (edit->kind != kind)
        return "its kind does not match its locations";
    if (flags_live && !edit->keep_flags)
        return "the flags are live, and it is not marked keep_flags";
    return check_saved(checker, edit->to);
}

static bool check_keeps_flags(const struct checker *checker, inst_id inst)
{
    return checker->func->insts[inst].flags & PHIAL_RA_KEEP_FLAGS;
}

static void check_edits(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    const phial_ra_result *result = checker->result;
    checker->first_edit = NEW(checker->arena, uint32_t, func->num_blocks + 1);
    uint32_t next = 0, previous_inst = 0;
    for (block_id b = 0; b < func->num_blocks; b++) {
        checker->first_edit[b] = next;
        inst_id last = check_terminator(func, b);
        for (; next < result->num_edits && result->edits[next].inst <= last; next++) {
            const phial_ra_edit *edit = &result->edits[next];
            const char *why = check_edit(checker, edit, check_keeps_flags(checker, edit->inst));
            if (edit->inst < previous_inst)
                why = "the edits are out of order";
            else if (checker->graph.rank[b] == NONE)
                why = "its block is unreachable";
            if (why)
                CHECK_FAIL(checker, edit->inst, "%s is wrong: %s",
                           ph_check_describe_edit(checker, edit, NONE), why);
            previous_inst = edit->inst;
        }
    }
    checker->first_edit[func->num_blocks] = next;
    if (next < result->num_edits)
        CHECK_FAIL(checker, NONE, "%s is wrong: there is no such instruction",
                   ph_check_describe_edit(checker, &result->edits[next], NONE));
}

static void check_split(const struct checker *checker, const phial_ra_split *split, block_id block)
{
    const phial_ra_func *func = checker->func;
    uint32_t target = func->edges[split->edge].target, terminator = check_terminator(func, block);
    if (checker->graph.rank[block] == NONE)
        CHECK_FAIL(checker, terminator, "the edge @%u -> @%u is split, but is unreachable", block,
                   target);
    bool flags_live = check_keeps_flags(checker, func->blocks[target].first_inst);
    for (uint32_t i = 0; i < split->num_edits; i++) {
        const phial_ra_edit *edit = &checker->result->edge_edits[split->first_edit + i];
        const char *why = edit->inst != PHIAL_RA_NONE ? "it also names an instruction"
                                                      : check_edit(checker, edit, flags_live);
        if (why)
            CHECK_FAIL(checker, terminator, "%s is wrong: %s",
                       ph_check_describe_edit(checker, edit, split->edge), why);
    }
}

static void check_splits(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    const phial_ra_result *result = checker->result;
    checker->split_of = NEW_NONE(checker->arena, uint32_t, func->num_edges);
    uint64_t total = 0;
    block_id block = 0;
    for (uint32_t i = 0; i < result->num_splits; i++) {
        const phial_ra_split *split = &result->splits[i];
        if (split->edge >= func->num_edges || (i > 0 && split->edge <= split[-1].edge))
            CHECK_FAIL(checker, NONE, "split %u names edge %u, which is out of range or of order",
                       i, split->edge);
        total += split->num_edits;
        if (MAX(total, (uint64_t)split->first_edit + split->num_edits) > result->num_edge_edits)
            CHECK_FAIL(checker, NONE, "split %u has more edits than the result holds", i);
        while (split->edge >= func->blocks[block].first_edge + func->blocks[block].num_edges)
            block++;
        check_split(checker, split, block);
        checker->split_of[split->edge] = i;
    }
}

/* ---- Instructions --------------------------------------------------------------------------- */

/* An instruction as the result has it. */
struct checked_inst {
    const phial_ra_inst *inst;
    const phial_ra_operand *operands;
    const phial_ra_loc *locs;
    bool swapped; /* operands 1 and 2 have traded constraints */
};

static uint32_t check_partner(const struct checked_inst *at, uint32_t operand)
{
    return at->swapped && (operand == 1 || operand == 2) ? 3 - operand : operand;
}

static const char *check_constraint(const struct checker *checker, const struct checked_inst *at,
                                    uint32_t operand, unsigned cls)
{
    phial_ra_operand asked = at->operands[check_partner(at, operand)];
    phial_ra_loc loc = at->locs[operand];
    uint64_t reg = check_is_reg(loc) ? bit(phial_ra_reg_of(loc)) : 0;
    value_id value = at->operands[operand].value;
    if (is_pinned(checker->func, value)) {
        bool is_at_home = loc == pinned_loc(checker->func, value);
        if (is_def(asked) && !is_at_home)
            return "it is pinned to another register";
        if (is_at_home && asked.constraint <= PHIAL_RA_ANY)
            return NULL;
    }
    switch (asked.constraint) {
    case PHIAL_RA_FIXED:
        return loc == phial_ra_reg_loc(cls, asked.arg) ? NULL : "it is fixed to another register";
    case PHIAL_RA_STACK:
        if (loc != phial_ra_make_loc(PHIAL_RA_LOC_STACK, asked.arg))
            return "it is fixed to another stack location";
        return NULL;
    case PHIAL_RA_TIED:
        if (loc != at->locs[check_partner(at, asked.arg)])
            return "it is tied to an operand in another place";
        if (reg)
            return NULL;
        break;
    case PHIAL_RA_SUBSET_OR_MEMORY:
        if (reg & ~checker->machine->subsets[asked.arg])
            return "it needs memory, or a register of its subset";
        break;
    case PHIAL_RA_SUBSET:
        if (!(reg & checker->machine->subsets[asked.arg]))
            return "it needs a register of its subset";
        break;
    case PHIAL_RA_REG:
        if (!reg)
            return "it needs a register";
        break;
    case PHIAL_RA_MEMORY:
        if (reg)
            return "it needs memory";
        break;
    default:
        break;
    }
    if (reg & ~checker->allocatable[cls])
        return "the register is not allocatable";
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_STACK && is_def(asked))
        return "it is not fixed to that stack location";
    return NULL;
}

/* A client may have left the flag out. The clobbers give a call away all the same. */
bool ph_check_destroys_cells(const struct checker *checker, const phial_ra_inst *inst, unsigned cls)
{
    if (inst->flags & PHIAL_RA_CALL || !inst->clobbers)
        return inst->flags & PHIAL_RA_CALL;
    const phial_ra_func *func = checker->func;
    uint64_t caller_saved =
        checker->allocatable[cls] & ~checker->machine->classes[cls].callee_saved;
    uint64_t destroyed = check_destroyed(checker, inst, cls);
    for (operand_id o = inst->first_operand; o < inst->first_operand + inst->num_operands; o++) {
        phial_ra_operand operand = func->operands[o];
        if (is_def(operand) && operand.constraint == PHIAL_RA_FIXED &&
            check_class_of(checker, o) == cls)
            destroyed |= bit(operand.arg);
    }
    return caller_saved && !(caller_saved & ~destroyed);
}

static const char *check_clobbers(const struct checker *checker, const struct checked_inst *at,
                                  uint32_t operand, unsigned cls)
{
    phial_ra_operand asked = at->operands[operand];
    phial_ra_loc loc = at->locs[operand];
    if (asked.role == PHIAL_RA_USE)
        return NULL;
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_CELL)
        return asked.role != PHIAL_RA_DEF && ph_check_destroys_cells(checker, at->inst, cls)
                   ? "cells do not survive a call"
                   : NULL;
    if (asked.constraint == PHIAL_RA_TIED)
        asked = at->operands[asked.arg];
    if (asked.constraint == PHIAL_RA_FIXED && at->operands[operand].role == PHIAL_RA_DEF)
        return NULL;
    value_id value = at->operands[operand].value;
    if (at->operands[operand].role == PHIAL_RA_EARLY_DEF && !checker->is_read[value] &&
        !checker->func->values[value].flags)
        return NULL;
    if (check_is_reg(loc) && check_destroyed(checker, at->inst, cls) & bit(phial_ra_reg_of(loc)))
        return "the instruction clobbers that register";
    return NULL;
}

static bool check_may_drop(const struct checker *checker, const struct checked_inst *at)
{
    for (uint32_t i = 1; i < at->inst->num_operands; i++)
        if (is_def(at->operands[i]) || !is_pinned(checker->func, at->operands[i].value))
            return false;
    return is_def(at->operands[0]) && !(at->inst->flags & PHIAL_RA_SAFEPOINT) &&
           checker->func->values[at->operands[0].value].flags & PHIAL_RA_RECOMPUTE;
}

/* Returns what is wrong with an operand of a reachable instruction, or NULL. */
static const char *check_operand(const struct checker *checker, const struct checked_inst *at,
                                 uint32_t i)
{
    phial_ra_operand operand = at->operands[i];
    unsigned cls = checker->func->values[operand.value].cls;
    if (operand.constraint == PHIAL_RA_ANYWHERE)
        return ph_check_whereabouts(checker, at->locs[i], operand.value);
    const char *why =
        ph_check_location(checker, at->locs[i], check_access_of(checker, cls, operand.value));
    if (why || (why = check_constraint(checker, at, i, cls)) != NULL ||
        (why = check_clobbers(checker, at, i, cls)) != NULL)
        return why;
    return is_def(operand) ? check_saved(checker, at->locs[i]) : NULL;
}

static void check_clobbers_saved(const struct checker *checker, inst_id inst, uint32_t set)
{
    for (unsigned cls = 0; set && cls < checker->machine->num_classes; cls++)
        FOR_BITS (reg, check_unsaved(checker, cls, check_destroyed_by(checker, set, cls)))
            CHECK_FAIL(
                checker, inst,
                "instruction %u clobbers %s, which is callee-saved and is not listed as saved",
                inst, CHECK_NAME(checker, phial_ra_reg_loc(cls, reg)));
}

static void check_inst(const struct checker *checker, uint32_t index, bool reachable, bool last)
{
    const phial_ra_func *func = checker->func;
    const phial_ra_inst *inst = &func->insts[index];
    if (inst->flags & PHIAL_RA_COPY)
        return;
    struct checked_inst at = {.inst = inst};
    if (inst->num_operands) {
        at.operands = func->operands + inst->first_operand;
        at.locs = checker->result->locs + inst->first_operand;
        at.swapped = inst->flags & PHIAL_RA_COMMUTES && at.locs[0] != at.locs[1];
        if (at.locs[0] == 0 && !last && check_may_drop(checker, &at))
            return;
    }

    for (uint32_t i = 0; i < inst->num_operands; i++) {
        const char *why = reachable    ? check_operand(checker, &at, i)
                          : at.locs[i] ? "its block is unreachable"
                                       : NULL;
        if (why)
            CHECK_FAIL(checker, index, "instruction %u: operand %u, %%%u, is in %s, but %s", index,
                       i, at.operands[i].value, CHECK_NAME(checker, at.locs[i]), why);
    }
    if (reachable)
        check_clobbers_saved(checker, index, inst->clobbers);
}

static const bool *check_find_reads(const struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    bool *is_read = NEW_ZEROED(checker->arena, bool, func->num_values);
    for (operand_id o = 0; o < func->num_operands; o++)
        is_read[func->operands[o].value] |= !is_def(func->operands[o]);
    for (uint32_t arg = 0; arg < func->num_args; arg++)
        if (func->args[arg] != NONE)
            is_read[func->args[arg]] = true;
    return is_read;
}

/* ---- The whole result ----------------------------------------------------------------------- */

static void check_header(struct checker *checker)
{
    const phial_ra_result *result = checker->result;
    if (!result)
        CHECK_FAIL(checker, NONE, "there is no result");
    if ((checker->func->num_operands && !result->locs) || (result->num_edits && !result->edits) ||
        (result->num_splits && !result->splits) || (result->num_edge_edits && !result->edge_edits))
        CHECK_FAIL(checker, NONE, "one of the result's arrays is missing");
    if (MAX(result->num_edits, result->num_edge_edits) > CHECK_MAX_EDITS)
        CHECK_FAIL(checker, NONE, "the result has more than %u edits", CHECK_MAX_EDITS);
    if (result->frame_size > phial_ra_index_of(UINT32_MAX))
        CHECK_FAIL(checker, NONE, "the frame is larger than a location can reach");

    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++) {
        uint64_t callee_saved = 0;
        if (cls < checker->machine->num_classes) {
            const phial_ra_class *class = &checker->machine->classes[cls];
            callee_saved = class->callee_saved;
            for (uint32_t i = 0; i < class->num_order; i++)
                checker->allocatable[cls] |= bit(class->order[i]);
        }
        FOR_BITS (reg, result->saved[cls] & ~callee_saved)
            CHECK_FAIL(checker, NONE, "%s is listed as saved, but is not callee-saved",
                       CHECK_NAME(checker, phial_ra_reg_loc(cls, reg)));
    }
}

void ph_check_form(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    checker->arena = &checker->ra->scratch;
    ph_arena_reset(checker->arena);
    ph_ra_validate(checker->ra, func);
    checker->machine = func->machine;

    check_header(checker);
    ph_check_overlaps(checker);
    ph_check_graph(checker);
    check_edits(checker);
    check_splits(checker);
    ph_check_stack_maps(checker);
    checker->is_read = check_find_reads(checker);
    for (block_id b = 0; b < func->num_blocks; b++) {
        inst_id last = check_terminator(func, b);
        for (uint32_t i = func->blocks[b].first_inst; i <= last; i++)
            check_inst(checker, i, checker->graph.rank[b] != NONE, i == last);
        for (uint32_t i = 0; checker->graph.rank[b] != NONE && i < func->blocks[b].num_edges; i++)
            check_clobbers_saved(checker, last,
                                 clobbers_of_edge(func, func->blocks[b].first_edge + i));
    }
}
