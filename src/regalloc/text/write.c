/* Writes the text format, which docs/text-format.md describes. */
#include "regalloc/text/write.h"

#include <phial/machines.h>

#include <stdio.h>

#include "base/bits.h"
#include "base/buffer.h"
#include "regalloc/context.h"
#include "regalloc/names.h"
#include "regalloc/text/text.h"

enum { DUMP_VALUES_PER_LINE = 12, DUMP_EDGES_PER_LINE = 4 };

struct dumper {
    struct phial_ra *ra;
    const phial_ra_func *func;
    const phial_ra_result *result; /* or NULL */
    phial_ra_names names;
    bool whole_file;
    const phial_ra_range *ranges;
    uint32_t num_ranges;

    struct buffer out;
    const phial_ra_machine *machine;
    const phial_ra_ready *ready; /* if the machine is one */
    struct text_keywords words;
    uint64_t by_name[PHIAL_RA_MAX_CLASSES]; /* the registers whose names identify them */
    uint32_t next_edit, next_split, next_map;
};

static void dump_require(const struct dumper *dumper, bool holds, const char *what)
{
    if (!holds)
        ph_fail(&dumper->ra->fault, PHIAL_ERR_INPUT, NONE, "the function cannot be written: %s",
                what);
}

static bool dump_within(uint32_t first, uint32_t count, uint32_t size)
{
    return (uint64_t)first + count <= size;
}

static bool dump_anchor_holds(const phial_ra_func *func, value_id value)
{
    if (!(func->values[value].flags & (PHIAL_RA_INTERIOR | PHIAL_RA_PINNED)))
        return true;
    return func->anchors &&
           (base_of(func, value) == NONE ? func->values[value].flags & PHIAL_RA_PINNED
                                         : base_of(func, value) < func->num_values);
}

/* Asks for far less than validation does, because a wrong function is the kind worth writing. */
static bool dump_indices_hold(const phial_ra_func *func)
{
    bool hold = true;
    for (uint32_t v = 0; v < func->num_values; v++)
        hold &= func->values[v].cls < func->machine->num_classes && dump_anchor_holds(func, v);
    for (uint32_t b = 0; b < func->num_blocks; b++) {
        const phial_ra_block *block = &func->blocks[b];
        hold &= dump_within(block->first_inst, block->num_insts, func->num_insts) &&
                dump_within(block->first_param, block->num_params, func->num_params) &&
                dump_within(block->first_edge, block->num_edges, func->num_edges);
    }
    for (uint32_t i = 0; i < func->num_insts; i++) {
        const phial_ra_inst *inst = &func->insts[i];
        hold &= dump_within(inst->first_operand, inst->num_operands, func->num_operands) &&
                inst->clobbers <= func->num_clobber_sets;
    }
    for (uint32_t o = 0; o < func->num_operands; o++) {
        phial_ra_operand operand = func->operands[o];
        hold &= operand.value < func->num_values && operand.role <= PHIAL_RA_EARLY_DEF &&
                operand.constraint <= PHIAL_RA_ANYWHERE;
    }
    for (uint32_t e = 0; e < func->num_edges; e++) {
        phial_ra_edge edge = func->edges[e];
        hold &= edge.target < func->num_blocks &&
                clobbers_of_edge(func, e) <= func->num_clobber_sets &&
                dump_within(edge.first_arg, func->blocks[edge.target].num_params, func->num_args);
    }
    for (uint32_t p = 0; p < func->num_params; p++)
        hold &= func->params[p] < func->num_values;
    for (uint32_t a = 0; a < func->num_args; a++)
        hold &= func->args[a] < func->num_values || func->args[a] == PHIAL_RA_NONE;
    return hold;
}

/* ---- Names and numbers ---------------------------------------------------------------------- */

static void dump_name(struct buffer *out, const char *name, bool reserved)
{
    ph_text_put_name(out, text_of(name), reserved);
}

static bool dump_is_keyword(const char *const *list, const char *name)
{
    return ph_text_find_keyword(list, text_of(name)) != NONE;
}

/* For a class or a register, which may stand where a number or a keyword could. */
static void dump_machine_name(struct dumper *dumper, const char *name)
{
    dump_name(&dumper->out, name,
              (name[0] >= '0' && name[0] <= '9') ||
                  dump_is_keyword(dumper->words.constraints, name) ||
                  dump_is_keyword(dumper->words.loc_kinds, name) ||
                  dump_is_keyword(dumper->words.value_flags, name));
}

static void dump_numbered(struct buffer *out, char sigil, const char *const *names, uint32_t index)
{
    put_char(out, sigil);
    if (names && names[index])
        dump_name(out, names[index], false);
    else
        put_unsigned(out, index);
}

static void dump_value(struct dumper *dumper, uint32_t value)
{
    dump_numbered(&dumper->out, '%', dumper->names.values, value);
}

/* Returns `names` if no two things would be written alike, or else NULL. */
static const char *const *dump_distinct(struct arena *arena, const char *const *names,
                                        uint32_t count)
{
    struct text_names table = {0};
    for (uint32_t i = 0; names && i < count; i++) {
        char digits[MAX_DECIMAL_LENGTH];
        struct string name = {digits, (uint32_t)(ph_write_unsigned(digits, i) - digits)};
        if (names[i])
            name = text_of(names[i]);
        if (ph_text_find_name(&table, name) != NONE)
            return NULL;
        ph_text_add_name(arena, &table, name);
    }
    return names;
}

/* Nine digits identify a float. The decimal point is '.' in every locale. */
static void dump_float(struct buffer *out, float number)
{
    char text[32];
    snprintf(text, sizeof text, "%.9g", (double)number);
    bool seen_point = false;
    for (const char *c = text; *c; c++) {
        if (text_is_word_char(*c))
            put_char(out, *c);
        else if (!seen_point)
            put_char(out, '.');
        seen_point |= !text_is_word_char(*c);
    }
}

static void dump_call(struct buffer *out, const char *word, uint32_t number)
{
    put_text(out, word);
    put_char(out, '(');
    put_unsigned(out, number);
    put_char(out, ')');
}

static void dump_flags(struct buffer *out, const char *before, const char *const *words,
                       unsigned flags)
{
    for (unsigned i = 0; flags && words[i]; i++) {
        if (flags & bit(i)) {
            put_text(out, before);
            put_text(out, words[i]);
        }
    }
}

/* ---- Machines ------------------------------------------------------------------------------- */

static void dump_register(struct dumper *dumper, unsigned cls, unsigned reg)
{
    struct short_name spare;
    if (cls < PHIAL_RA_MAX_CLASSES && reg < PHIAL_RA_MAX_REGS && dumper->by_name[cls] & bit(reg))
        dump_machine_name(dumper,
                          ph_ra_reg_name(dumper->machine, phial_ra_reg_loc(cls, reg), &spare));
    else
        ph_put_format(&dumper->out, "reg(%u, %u)", cls, reg);
}

static void dump_registers(struct dumper *dumper, unsigned cls, uint64_t mask)
{
    FOR_BITS (reg, mask) {
        put_char(&dumper->out, ' ');
        dump_register(dumper, cls, reg);
    }
}

static void dump_find_register_names(struct dumper *dumper)
{
    struct text_registers table = {0};
    for (unsigned cls = 0; cls < dumper->machine->num_classes; cls++)
        ph_text_add_registers(&dumper->ra->scratch, &table, dumper->machine, cls);
    for (uint32_t i = 0; i < table.locs.count; i++)
        dumper->by_name[phial_ra_index_of(table.locs.at[i]) / PHIAL_RA_MAX_REGS] |=
            bit(phial_ra_reg_of(table.locs.at[i]));
}

static void dump_setting(struct buffer *out, const char *word, uint32_t number)
{
    if (number)
        ph_put_format(out, "\n        %s %u", word, number);
}

static void dump_units(struct buffer *out, phial_ra_overlap overlap, uint32_t num_regs)
{
    ph_put_format(out, "\n        file %u", overlap.file);
    for (uint32_t reg = 0; reg < num_regs; reg++) {
        const char *before = " (";
        FOR_BITS (unit, overlap.units[reg]) {
            ph_put_format(out, "%s%u", before, (unsigned)unit);
            before = " ";
        }
        put_char(out, ')');
    }
}

static void dump_class(struct dumper *dumper, unsigned cls)
{
    struct buffer *out = &dumper->out;
    const phial_ra_class *class = &dumper->machine->classes[cls];
    put_text(out, "\n    class");
    if (class->name) {
        put_char(out, ' ');
        dump_machine_name(dumper, class->name);
    }
    put_text(out, "\n        registers");
    if (!class->reg_names)
        ph_put_format(out, " %u", class->num_regs);
    for (unsigned reg = 0; class->reg_names && reg < class->num_regs; reg++) {
        struct short_name spare;
        put_char(out, ' ');
        dump_machine_name(dumper,
                          ph_ra_reg_name(dumper->machine, phial_ra_reg_loc(cls, reg), &spare));
    }
    put_text(out, "\n        order");
    for (uint32_t i = 0; i < class->num_order; i++)
        dump_registers(dumper, cls, bit(class->order[i]));
    if (class->callee_saved)
        put_text(out, "\n        callee_saved");
    dump_registers(dumper, cls, class->callee_saved);
    dump_setting(out, "save_cost", class->save_cost);
    dump_setting(out, "spill_size", class->spill_size);
    dump_setting(out, "spill_align", class->spill_align);
    dump_setting(out, "cells", class->num_cells);
    if (dumper->machine->overlaps && dumper->machine->overlaps[cls].units)
        dump_units(out, dumper->machine->overlaps[cls], class->num_regs);
}

/* The earliest version of the format that can say all that there is to say. */
static unsigned dump_version(const struct dumper *dumper)
{
    const phial_ra_func *func = dumper->func;
    bool is_new = ph_ra_is_extended(func);
    for (uint32_t cls = 0; func->machine->overlaps && cls < func->machine->num_classes; cls++)
        is_new |= func->machine->overlaps[cls].units != NULL;
    for (uint32_t v = 0; func->sizes && v < func->num_values; v++)
        is_new |= func->sizes[v].size || func->sizes[v].align;
    for (edge_id e = 0; func->edge_frequencies && e < func->num_edges; e++)
        is_new |= given_edge_frequency(func, e) > 0;
    return is_new ? 2 : 1;
}

static void dump_machine(struct dumper *dumper)
{
    struct buffer *out = &dumper->out;
    const phial_ra_machine *machine = dumper->machine;
    ph_put_format(out, TEXT_MAGIC " %u\nmachine", dump_version(dumper));
    if (machine->name) {
        put_char(out, ' ');
        dump_name(out, machine->name, false);
    }
    if (!dumper->ready) {
        for (unsigned cls = 0; cls < machine->num_classes; cls++)
            dump_class(dumper, cls);
        for (uint32_t i = 0; i < machine->num_subsets; i++) {
            put_text(out, "\n    subset");
            FOR_BITS (reg, machine->subsets[i])
                ph_put_format(out, " %u", (unsigned)reg);
        }
    }
    put_char(out, '\n');
}

/* ---- Results -------------------------------------------------------------------------------- */

static void dump_location(struct dumper *dumper, phial_ra_loc loc)
{
    phial_ra_loc_kind kind = phial_ra_kind_of(loc);
    uint32_t index = phial_ra_index_of(loc), cls = index / PHIAL_RA_MAX_REGS;
    if (kind == PHIAL_RA_LOC_REG) {
        dump_register(dumper, cls, phial_ra_reg_of(loc));
    } else if (kind == PHIAL_RA_LOC_CELL) {
        ph_put_format(&dumper->out, "cell(%u, %u)", cls, phial_ra_reg_of(loc));
    } else if (kind == PHIAL_RA_LOC_SLOT || kind == PHIAL_RA_LOC_STACK) {
        dump_call(&dumper->out, dumper->words.loc_kinds[kind], index);
    } else {
        dump_require(dumper, kind == PHIAL_RA_LOC_CONSTANT && index < dumper->func->num_values,
                     "a location is malformed");
        dump_value(dumper, index);
    }
}

static void dump_edit(struct dumper *dumper, const phial_ra_edit *edit, const char *indent)
{
    struct buffer *out = &dumper->out;
    dump_require(dumper, edit->kind <= PHIAL_RA_RECOMPUTED && edit->reason <= PHIAL_RA_FOR_BORROW,
                 "an edit's kind or reason is unknown");
    put_text(out, indent);
    put_text(out, "+ ");
    put_text(out, dumper->words.edit_kinds[edit->kind]);
    put_char(out, ' ');
    dump_location(dumper, edit->to);
    put_text(out, " <- ");
    dump_location(dumper, edit->from);
    if (edit->value < dumper->func->num_values) {
        put_text(out, " of ");
        dump_value(dumper, edit->value);
    }
    put_text(out, " for ");
    put_text(out, dumper->words.reasons[edit->reason]);
    put_text(out, edit->keep_flags ? " !keep_flags\n" : "\n");
}

static void dump_edits_before(struct dumper *dumper, uint32_t inst)
{
    const phial_ra_result *result = dumper->result;
    while (result && dumper->next_edit < result->num_edits &&
           result->edits[dumper->next_edit].inst == inst)
        dump_edit(dumper, &result->edits[dumper->next_edit++], "  ");
}

/* The next split, if it is of an edge below `end`. */
static const phial_ra_split *dump_split_before(const struct dumper *dumper, uint32_t end)
{
    const phial_ra_result *result = dumper->result;
    if (result && dumper->next_split < result->num_splits &&
        result->splits[dumper->next_split].edge < end)
        return &result->splits[dumper->next_split];
    return NULL;
}

static void dump_split(struct dumper *dumper, uint32_t edge)
{
    const phial_ra_split *split = dump_split_before(dumper, edge + 1);
    if (!split || split->edge != edge)
        return;
    dump_require(dumper,
                 dump_within(split->first_edit, split->num_edits, dumper->result->num_edge_edits),
                 "a split's edits are out of range");
    for (uint32_t i = 0; i < split->num_edits; i++)
        dump_edit(dumper, &dumper->result->edge_edits[split->first_edit + i], "      ");
    dumper->next_split++;
}

static void dump_frame(struct dumper *dumper)
{
    const phial_ra_result *result = dumper->result;
    ph_put_format(&dumper->out, "    result frame %u align %u", result->frame_size,
                  result->frame_align);
    const char *word = " saved";
    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++) {
        if (result->saved[cls]) {
            put_text(&dumper->out, word);
            word = "";
        }
        dump_registers(dumper, cls, result->saved[cls]);
    }
    put_char(&dumper->out, '\n');
}

/* ---- Functions ------------------------------------------------------------------------------ */

static void dump_operand(struct dumper *dumper, uint32_t index, phial_ra_role implied)
{
    struct buffer *out = &dumper->out;
    phial_ra_operand operand = dumper->func->operands[index];
    if (operand.role != implied) {
        put_text(out, dumper->words.roles[operand.role]);
        put_char(out, ' ');
    }
    dump_value(dumper, operand.value);
    if (operand.constraint != PHIAL_RA_REG)
        put_char(out, ':');
    if (operand.constraint == PHIAL_RA_FIXED)
        dump_register(dumper, dumper->func->values[operand.value].cls, operand.arg);
    else if (text_takes_argument(operand.constraint))
        dump_call(out, dumper->words.constraints[operand.constraint], operand.arg);
    else
        put_text(out, dumper->words.constraints[operand.constraint]);
    if (dumper->result && dumper->result->locs[index]) {
        put_char(out, '[');
        dump_location(dumper, dumper->result->locs[index]);
        put_char(out, ']');
    }
    if (edge_of_def(dumper->func, index))
        dump_call(out, " on", edge_of_def(dumper->func, index) - 1);
}

static void dump_stack_map(struct dumper *dumper, inst_id inst)
{
    const phial_ra_result *result = dumper->result;
    if (!result || dumper->next_map == result->num_stack_maps ||
        result->stack_maps[dumper->next_map].inst != inst)
        return;
    phial_ra_stack_map map = result->stack_maps[dumper->next_map++];
    dump_require(dumper, dump_within(map.first_root, map.num_roots, result->num_roots),
                 "a stack map's roots are out of range");
    put_text(&dumper->out, " !roots(");
    for (uint32_t i = 0; i < map.num_roots; i++) {
        phial_ra_root root = result->roots[map.first_root + i];
        dump_require(dumper, root.value < dumper->func->num_values, "a root has no value");
        put_text(&dumper->out, i ? ", " : "");
        dump_value(dumper, root.value);
        put_char(&dumper->out, '[');
        dump_location(dumper, root.loc);
        put_text(&dumper->out, root.base ? "] in " : "]");
        if (root.base)
            dump_location(dumper, root.base);
    }
    put_char(&dumper->out, ')');
}

/* Leaves the line open, for a terminator's edges. */
static void dump_inst(struct dumper *dumper, uint32_t index)
{
    struct buffer *out = &dumper->out;
    const phial_ra_inst *inst = &dumper->func->insts[index];
    uint32_t o = inst->first_operand, end = o + inst->num_operands;
    put_text(out, "    ");
    for (; o < end && is_def(dumper->func->operands[o]); o++) {
        dump_operand(dumper, o, PHIAL_RA_DEF);
        put_text(out, o + 1 < end && is_def(dumper->func->operands[o + 1]) ? ", " : " = ");
    }

    const char *mnemonic = dumper->names.insts ? dumper->names.insts[index] : NULL;
    if (mnemonic)
        dump_name(out, mnemonic, dump_is_keyword(dumper->words.line_starts, mnemonic));
    else
        put_text(out, inst->flags & PHIAL_RA_COPY ? "copy" : "op");
    for (const char *before = " "; o < end; o++, before = ", ") {
        put_text(out, before);
        dump_operand(dumper, o, PHIAL_RA_USE);
    }
    dump_flags(out, " !", dumper->words.inst_flags,
               inst->flags & (mnemonic ? UINT16_MAX : ~(unsigned)PHIAL_RA_COPY));
    if (inst->clobbers)
        dump_call(out, " !clobbers", inst->clobbers - 1);
    dump_stack_map(dumper, index);
}

static void dump_label(struct dumper *dumper, uint32_t block, const uint32_t *values,
                       uint32_t first)
{
    struct buffer *out = &dumper->out;
    uint32_t count = dumper->func->blocks[block].num_params;
    dump_numbered(out, '@', dumper->names.blocks, block);
    for (uint32_t i = 0; i < count; i++) {
        put_text(out, i == 0 ? "(" : ", ");
        if (values[first + i] == PHIAL_RA_NONE)
            put_text(out, "undef");
        else
            dump_value(dumper, values[first + i]);
    }
    if (count)
        put_char(out, ')');
}

static void dump_edge(struct dumper *dumper, edge_id edge)
{
    struct buffer *out = &dumper->out;
    const phial_ra_func *func = dumper->func;
    dump_label(dumper, func->edges[edge].target, func->args, func->edges[edge].first_arg);
    if (clobbers_of_edge(func, edge))
        dump_call(out, " !clobbers", clobbers_of_edge(func, edge) - 1);
    if (given_edge_frequency(func, edge) > 0) {
        put_text(out, " !frequency(");
        dump_float(out, func->edge_frequencies[edge]);
        put_char(out, ')');
    }
}

static void dump_block(struct dumper *dumper, uint32_t index)
{
    struct buffer *out = &dumper->out;
    const phial_ra_func *func = dumper->func;
    const phial_ra_block *block = &func->blocks[index];
    dump_label(dumper, index, func->params, block->first_param);
    put_char(out, ':');
    if (func->flags & PHIAL_RA_FREQUENCIES) {
        put_text(out, " frequency ");
        dump_float(out, block->frequency);
    }
    for (uint32_t i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
        put_char(out, '\n');
        dump_edits_before(dumper, i);
        dump_inst(dumper, i);
    }

    uint32_t end = block->first_edge + block->num_edges;
    bool own_lines = block->num_edges > DUMP_EDGES_PER_LINE || block->num_insts == 0 ||
                     dump_split_before(dumper, end);
    if (own_lines)
        put_char(out, '\n');
    for (uint32_t e = block->first_edge; e < end; e++) {
        put_text(out, own_lines ? "    -> " : e == block->first_edge ? " -> " : ", ");
        dump_edge(dumper, e);
        if (own_lines) {
            put_char(out, '\n');
            dump_split(dumper, e);
        }
    }
    if (!own_lines)
        put_char(out, '\n');
}

/* By its name, unless an earlier class has that name too. */
static void dump_class_of(struct dumper *dumper, phial_ra_value value)
{
    const phial_ra_class *classes = dumper->machine->classes;
    const char *name = classes[value.cls].name;
    for (unsigned cls = 0; name && cls < value.cls; cls++)
        if (classes[cls].name && strcmp(classes[cls].name, name) == 0)
            name = NULL;
    put_char(&dumper->out, ':');
    if (name)
        dump_machine_name(dumper, name);
    else
        put_unsigned(&dumper->out, value.cls);
}

static void dump_size(struct buffer *out, phial_ra_size size)
{
    if (size.align)
        ph_put_format(out, ":size(%u, %u)", size.size, size.align);
    else if (size.size)
        dump_call(out, ":size", size.size);
}

static void dump_value_flags(struct dumper *dumper, value_id value)
{
    const phial_ra_func *func = dumper->func;
    struct buffer *out = &dumper->out;
    unsigned anchored = PHIAL_RA_INTERIOR | PHIAL_RA_PINNED, flags = func->values[value].flags;
    dump_flags(out, ":", dumper->words.value_flags, flags & ~anchored);
    FOR_BITS (flag, flags & anchored) {
        ph_put_format(out, ":%s(", dumper->words.value_flags[flag]);
        if (bit(flag) == PHIAL_RA_PINNED)
            dump_register(dumper, func->values[value].cls, func->anchors[value]);
        else
            dump_value(dumper, func->anchors[value]);
        put_char(out, ')');
    }
}

static void dump_declarations(struct dumper *dumper)
{
    struct buffer *out = &dumper->out;
    const phial_ra_func *func = dumper->func;
    for (uint32_t v = 0; v < func->num_values; v++) {
        put_text(out, v % DUMP_VALUES_PER_LINE == 0 ? "\n    values " : " ");
        dump_value(dumper, v);
        if (func->values[v].cls != 0)
            dump_class_of(dumper, func->values[v]);
        dump_value_flags(dumper, v);
        if (func->sizes)
            dump_size(out, func->sizes[v]);
    }
    unsigned width = dumper->machine->num_classes;
    for (uint32_t set = 0; set < func->num_clobber_sets; set++) {
        ph_put_format(out, "\n    clobbers %u =", set);
        const uint64_t *masks = func->clobbers + (size_t)set * width;
        if (dumper->ready && !memcmp(masks, dumper->ready->call_clobbers, width * sizeof *masks))
            put_text(out, " call");
        else
            for (unsigned cls = 0; cls < width; cls++)
                dump_registers(dumper, cls, masks[cls]);
    }
    put_char(out, '\n');
}

static void dump_function(struct dumper *dumper)
{
    const phial_ra_result *result = dumper->result;
    put_text(&dumper->out, "\nfunction");
    if (dumper->names.function) {
        put_char(&dumper->out, ' ');
        dump_name(&dumper->out, dumper->names.function, false);
    }
    if (dumper->func->flags & PHIAL_RA_PRIVATE_SLOTS)
        put_text(&dumper->out, " !private_slots");
    dump_declarations(dumper);
    if (result)
        dump_frame(dumper);
    for (uint32_t b = 0; b < dumper->func->num_blocks; b++)
        dump_block(dumper, b);
    dump_require(dumper,
                 !result || (dumper->next_edit == result->num_edits &&
                             dumper->next_split == result->num_splits &&
                             dumper->next_map == result->num_stack_maps),
                 "the edits, splits or stack maps are out of order or of range");
}

static void dump_prepare(struct dumper *dumper)
{
    const phial_ra_func *func = dumper->func;
    struct arena *arena = dumper->out.arena = &dumper->ra->scratch;
    dumper->machine = func->machine;
    const phial_ra_ready *ready = phial_ra_find_machine(func->machine->name);
    dumper->ready = ready && &ready->machine == func->machine ? ready : NULL;
    dumper->words = ph_text_keywords(TEXT_VERSION);
    dumper->names.values = dump_distinct(arena, dumper->names.values, func->num_values);
    dumper->names.blocks = dump_distinct(arena, dumper->names.blocks, func->num_blocks);
    dump_find_register_names(dumper);
}

static void dump_all(void *argument)
{
    struct dumper *dumper = argument;
    const phial_ra_func *func = dumper->func;
    ph_arena_reset(&dumper->ra->scratch);
    dump_require(dumper, func != NULL, "there is none");
    ph_ra_validate_machine(dumper->ra, func->machine);
    dump_require(dumper, dump_indices_hold(func), "one of its indices is out of range");
    dump_prepare(dumper);
    if (dumper->whole_file)
        dump_machine(dumper);
    else if (dump_version(dumper) > 1)
        ph_put_format(&dumper->out, "\n" TEXT_MAGIC " %u", dump_version(dumper));
    dump_function(dumper);
    ph_buffer_flush(&dumper->out);
}

static void dump_ranges(void *argument)
{
    struct dumper *dumper = argument;
    struct buffer *out = &dumper->out;
    dump_prepare(dumper);
    for (uint32_t i = 0; i < dumper->num_ranges; i++) {
        const phial_ra_range *range = &dumper->ranges[i];
        if (i == 0 || range[-1].value != range->value) {
            put_text(out, "# ");
            dump_value(dumper, range->value);
        }
        put_char(out, ' ');
        dump_location(dumper, range->loc);
        ph_put_format(out, " %u", range->first_inst);
        if (range->end_inst - range->first_inst > 1)
            ph_put_format(out, "-%u", range->end_inst - 1);
        put_char(out, i + 1 < dumper->num_ranges && range[1].value == range->value ? ',' : '\n');
    }
    ph_buffer_flush(out);
}

phial_status ph_ra_dump(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                        const phial_ra_names *names, const phial_writer *writer,
                        phial_ra_dump_part part)
{
    struct dumper dumper = {
        .ra = ra, .func = func, .out.writer = writer, .whole_file = part == PHIAL_RA_DUMP_FILE};
    if (names)
        dumper.names = *names;
    if (part != PHIAL_RA_DUMP_RANGES) {
        dumper.result = result;
        return ph_attempt(&ra->fault, dump_all, &dumper);
    }
    phial_status status = ph_ra_ranges(ra, func, result, &dumper.ranges, &dumper.num_ranges);
    return status == PHIAL_OK ? ph_attempt(&ra->fault, dump_ranges, &dumper) : status;
}
