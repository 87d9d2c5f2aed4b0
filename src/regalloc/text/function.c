/* Reads a function, and the result that may be written beside it.
 *
 * Values are numbered as they first appear, and blocks as they are defined. Only what the arrays
 * could not express is refused here; the rest is for the allocator and the checker to judge. */
#include <stdlib.h>

#include "base/bits.h"
#include "regalloc/context.h"
#include "regalloc/text/reader.h"

/* A base may be declared after the values that point into it. */
struct named_base {
    value_id value;
    struct text_token name;
};

struct function_text {
    phial_ra_reader *reader;
    struct arena *arena;
    struct func_draft draft;
    struct text_names values, blocks, clobber_sets;
    index_vec set_of_name;          /* for each of clobber_sets */
    VEC(struct text_token) targets; /* for each edge */
    VEC(struct named_base) bases;
    VEC(const char *) mnemonics;
    index_vec inst_places;

    bool has_result;
    VEC(phial_ra_loc) locs;
    VEC(phial_ra_edit) edits, edge_edits;
    VEC(phial_ra_split) splits;
    VEC(phial_ra_stack_map) stack_maps;
    VEC(phial_ra_root) roots;
    uint32_t open_edit; /* the place of an edit that no instruction has followed yet, or NONE */
};

/* ---- Values and clobbers -------------------------------------------------------------------- */

static uint32_t text_read_value(struct function_text *text)
{
    struct string name = ph_text_expect(text->reader, TEXT_VALUE, "a value, such as %x").text;
    uint32_t value = ph_text_find_name(&text->values, name);
    if (value != NONE)
        return value;
    VEC_PUSH(text->arena, text->draft.values, (phial_ra_value){0});
    return ph_text_add_name(text->arena, &text->values, name);
}

static unsigned text_read_class_name(phial_ra_reader *reader)
{
    const phial_ra_machine *machine = reader->machine;
    if (text_number(text_bare_word(reader)) != NONE)
        return ph_text_read_number(reader, machine->num_classes - 1);
    struct text_token name = ph_text_expect(reader, TEXT_WORD, "a class or a flag");
    unsigned cls = 0;
    for (const phial_ra_class *class = machine->classes;
         !class->name || !string_equal(text_of(class->name), name.text); class ++)
        if (++cls == machine->num_classes) {
            ph_text_refuse_later_word(reader, name);
            TEXT_FAIL(reader, name.place,
                      "%s is not a class, 'size(N)', 'recompute', 'clobbers_flags' or, from "
                      "version 2, 'reference', 'interior' or 'pinned'",
                      ph_text_show(reader, name.text));
        }
    return cls;
}

/* "size(BYTES)" or "size(BYTES, ALIGNMENT)". Without the parenthesis, the word names a class. */
static bool text_accept_size(struct function_text *text, uint32_t value)
{
    phial_ra_reader *reader = text->reader;
    const struct string source = reader->source.text;
    if (reader->cursor == source.length || source.at[reader->cursor] != '(' ||
        !text_accept_word(reader, "size"))
        return false;
    ph_text_advance(reader);
    ph_draft_pad_sizes(text->arena, &text->draft);
    phial_ra_size *size = &text->draft.sizes.at[value];
    size->size = (uint16_t)ph_text_read_number(reader, UINT16_MAX);
    if (text_accept(reader, ','))
        size->align = (uint16_t)ph_text_read_number(reader, UINT16_MAX);
    ph_text_expect(reader, ')', "')'");
    return true;
}

/* In parentheses: a register, which gives the value its class too, or else a base. */
static void text_read_anchor(struct function_text *text, value_id value, bool is_register)
{
    phial_ra_reader *reader = text->reader;
    ph_text_expect(reader, '(', "'('");
    if (is_register) {
        uint32_t place = reader->token.place;
        struct text_register reg = ph_text_read_register(reader, NONE);
        if (reg.cls >= reader->machine->num_classes)
            TEXT_FAIL(reader, place, "the machine has no class %u", reg.cls);
        text->draft.values.at[value].cls = (uint8_t)reg.cls;
        ph_draft_set(text->arena, &text->draft.anchors, value, reg.number);
    } else {
        struct named_base base = {value, ph_text_expect(reader, TEXT_VALUE, "a value, such as %x")};
        VEC_PUSH(text->arena, text->bases, base);
    }
    ph_text_expect(reader, ')', "')'");
}

static void text_resolve_bases(struct function_text *text)
{
    for (uint32_t i = 0; i < text->bases.count; i++) {
        struct text_token name = text->bases.at[i].name;
        value_id base = ph_text_find_name(&text->values, name.text);
        if (base == NONE)
            TEXT_FAIL(text->reader, name.place, "there is no value %%%s",
                      ph_text_show(text->reader, name.text));
        ph_draft_set(text->arena, &text->draft.anchors, text->bases.at[i].value, base);
    }
}

static void text_read_declarations(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    do {
        struct text_token name = reader->token;
        uint32_t known = text->draft.values.count, index = text_read_value(text);
        if (index < known)
            TEXT_FAIL(reader, name.place, "%%%s is declared after it has appeared",
                      ph_text_show(reader, name.text));
        phial_ra_value *value = &text->draft.values.at[index];
        while (text_accept(reader, ':')) {
            if (text_accept_size(text, index))
                continue;
            uint32_t flag = ph_text_find_keyword(reader->words.value_flags, text_bare_word(reader));
            if (flag == NONE) {
                value->cls = (uint8_t)text_read_class_name(reader);
            } else {
                value->flags |= (uint8_t)bit(flag);
                ph_text_advance(reader);
                if (bit(flag) & (PHIAL_RA_INTERIOR | PHIAL_RA_PINNED))
                    text_read_anchor(text, index, bit(flag) == PHIAL_RA_PINNED);
            }
        }
        text_accept(reader, ',');
    } while (reader->token.kind == TEXT_VALUE);
}

/* Adds a clobber set: any registers, after the word "call" if it has those that a call destroys. */
static uint32_t text_read_clobber_set(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    uint32_t width = reader->machine->num_classes, set = text->draft.clobbers.count / width;
    uint64_t masks[PHIAL_RA_MAX_CLASSES] = {0};
    if (reader->call_clobbers && text_accept_word(reader, "call"))
        memcpy(masks, reader->call_clobbers, width * sizeof *masks);
    ph_text_read_registers(reader, masks, width);
    for (unsigned cls = 0; cls < width; cls++)
        VEC_PUSH(text->arena, text->draft.clobbers, masks[cls]);
    return set;
}

static void text_read_clobbers_line(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    struct text_token name = ph_text_expect(reader, TEXT_WORD, "a name for the set");
    if (ph_text_find_name(&text->clobber_sets, name.text) != NONE)
        TEXT_FAIL(reader, name.place, "there is already a clobber set %s",
                  ph_text_show(reader, name.text));
    ph_text_expect(reader, '=', "'='");
    uint32_t set = text_read_clobber_set(text);
    ph_text_add_name(text->arena, &text->clobber_sets, name.text);
    VEC_PUSH(text->arena, text->set_of_name, set);
}

/* In parentheses: a set's name, or a set. */
static uint32_t text_read_clobbers(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    ph_text_expect(reader, '(', "'('");
    uint32_t named = NONE;
    if (reader->token.kind == TEXT_WORD)
        named = ph_text_find_name(&text->clobber_sets, reader->token.text);
    if (named != NONE)
        ph_text_advance(reader);
    uint32_t set = named != NONE ? text->set_of_name.at[named] : text_read_clobber_set(text);
    ph_text_expect(reader, ')', "')'");
    return set;
}

/* ---- Results -------------------------------------------------------------------------------- */

static uint32_t text_read_argument(phial_ra_reader *reader, uint32_t most)
{
    ph_text_expect(reader, '(', "'('");
    uint32_t number = ph_text_read_number(reader, most);
    ph_text_expect(reader, ')', "')'");
    return number;
}

static phial_ra_loc text_read_location(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    text->has_result = true;
    if (reader->token.kind == TEXT_VALUE)
        return phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, text_read_value(text));
    uint32_t kind = ph_text_find_keyword(reader->words.loc_kinds, text_bare_word(reader));
    if (kind == NONE) {
        struct text_register reg = ph_text_read_register(reader, PHIAL_RA_MAX_REGS - 1);
        return phial_ra_reg_loc(reg.cls, reg.number);
    }
    ph_text_advance(reader);
    if (kind == PHIAL_RA_LOC_SLOT || kind == PHIAL_RA_LOC_STACK)
        return phial_ra_make_loc(kind, text_read_argument(reader, phial_ra_index_of(UINT32_MAX)));
    struct text_register pair = ph_text_read_pair(reader, PHIAL_RA_MAX_REGS - 1);
    return phial_ra_make_loc(kind, pair.cls * PHIAL_RA_MAX_REGS + pair.number);
}

static void text_read_frame(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    text->has_result = true;
    if (text_accept_word(reader, "frame"))
        reader->result.frame_size = ph_text_read_number(reader, NONE);
    if (text_accept_word(reader, "align"))
        reader->result.frame_align = ph_text_read_number(reader, NONE);
    if (text_accept_word(reader, "saved"))
        ph_text_read_registers(reader, reader->result.saved, PHIAL_RA_MAX_CLASSES);
}

static bool text_block_has_edges(const struct function_text *text)
{
    return text->draft.edges.count > VEC_LAST(text->draft.blocks).first_edge;
}

/* An edit after an edge is on that edge. Any other is before the next instruction. */
static void text_place_edit(struct function_text *text, phial_ra_edit edit, uint32_t place)
{
    if (!text_block_has_edges(text)) {
        edit.inst = text->draft.insts.count;
        VEC_PUSH(text->arena, text->edits, edit);
        text->open_edit = place;
        return;
    }
    uint32_t edge = text->draft.edges.count - 1;
    if (text->splits.count == 0 || VEC_LAST(text->splits).edge != edge)
        VEC_PUSH(text->arena, text->splits, (phial_ra_split){edge, text->edge_edits.count, 0});
    VEC_LAST(text->splits).num_edits++;
    VEC_PUSH(text->arena, text->edge_edits, edit);
}

static void text_read_edit(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    uint32_t place = ph_text_advance(reader).place;
    phial_ra_edit edit = {.value = PHIAL_RA_NONE, .inst = PHIAL_RA_NONE};
    edit.kind = (uint8_t)ph_text_read_keyword(reader, reader->words.edit_kinds,
                                              "'move', 'store', 'reload' or 'recompute'");
    edit.to = text_read_location(text);
    ph_text_expect(reader, TEXT_BACK_ARROW, "'<-'");
    edit.from = text_read_location(text);
    phial_ra_loc reg = phial_ra_kind_of(edit.to) == PHIAL_RA_LOC_REG ? edit.to : edit.from;
    if (phial_ra_kind_of(reg) == PHIAL_RA_LOC_REG)
        edit.cls = (uint8_t)(phial_ra_index_of(reg) / PHIAL_RA_MAX_REGS);
    if (text_accept_word(reader, "of"))
        edit.value = text_read_value(text);
    if (text_accept_word(reader, "for"))
        edit.reason = (uint8_t)ph_text_read_keyword(reader, reader->words.reasons, "a reason");
    edit.keep_flags = text_accept(reader, '!');
    if (edit.keep_flags && !text_accept_word(reader, "keep_flags"))
        ph_text_expected(reader, "'keep_flags'");
    text_place_edit(text, edit, place);
}

/* In parentheses: "%value[LOCATION]", and "in LOCATION" if it is interior, for each root. */
static void text_read_stack_map(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    phial_ra_stack_map map = {text->draft.insts.count, text->roots.count, 0};
    text->has_result = true;
    ph_text_expect(reader, '(', "'('");
    for (; !text_accept(reader, ')'); map.num_roots++) {
        phial_ra_root root = {.value = text_read_value(text)};
        ph_text_expect(reader, '[', "'['");
        root.loc = text_read_location(text);
        ph_text_expect(reader, ']', "']'");
        if (text_accept_word(reader, "in"))
            root.base = text_read_location(text);
        VEC_PUSH(text->arena, text->roots, root);
        text_accept(reader, ',');
    }
    VEC_PUSH(text->arena, text->stack_maps, map);
}

/* ---- Instructions --------------------------------------------------------------------------- */

static void text_read_constraint(struct function_text *text, phial_ra_operand *operand,
                                 struct string name)
{
    phial_ra_reader *reader = text->reader;
    uint32_t place = reader->token.place;
    uint32_t constraint = ph_text_find_keyword(reader->words.constraints, text_bare_word(reader));
    if (constraint == NONE) {
        struct text_register reg = ph_text_read_register(reader, UINT16_MAX);
        if (reg.cls != text->draft.values.at[operand->value].cls)
            TEXT_FAIL(reader, place,
                      "this register is not in the class of %%%s, which a 'values' line can set",
                      ph_text_show(reader, name));
        *operand = phial_ra_fixed(*operand, reg.number);
        return;
    }
    ph_text_advance(reader);
    operand->constraint = (uint8_t)constraint;
    if (text_takes_argument(constraint))
        operand->arg = (uint16_t)text_read_argument(reader, UINT16_MAX);
}

/* Before the '=', `implied` is PHIAL_RA_DEF, and only defs may stand. */
static void text_read_operands(struct function_text *text, phial_ra_role implied)
{
    phial_ra_reader *reader = text->reader;
    do {
        phial_ra_operand operand = {.role = (uint8_t)implied};
        uint32_t place = reader->token.place;
        if (reader->token.kind == TEXT_WORD)
            operand.role = (uint8_t)ph_text_read_keyword(reader, reader->words.roles,
                                                         "a value, 'late', 'def' or 'early'");
        if (implied == PHIAL_RA_DEF && !is_def(operand))
            TEXT_FAIL(reader, place, "a use goes after the mnemonic");
        struct string name = reader->token.text;
        operand.value = text_read_value(text);
        if (text_accept(reader, ':'))
            text_read_constraint(text, &operand, name);
        VEC_PUSH(text->arena, text->draft.operands, operand);

        phial_ra_loc loc = 0;
        if (text_accept(reader, '[')) {
            loc = text_read_location(text);
            ph_text_expect(reader, ']', "']'");
        }
        VEC_PUSH(text->arena, text->locs, loc);
        if (text_accept_word(reader, "on"))
            ph_draft_set(text->arena, &text->draft.def_edges, text->draft.operands.count - 1,
                         1 + text_read_argument(reader, PHIAL_RA_MAX_ITEMS));
    } while (text_accept(reader, ','));
}

static void text_read_inst(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    uint32_t place = reader->token.place;
    if (text_block_has_edges(text))
        TEXT_FAIL(reader, place, "the block has ended with its edges: expected a label");
    phial_ra_inst inst = {.first_operand = text->draft.operands.count};
    if (reader->token.kind == TEXT_VALUE || text_at_word(reader, "early") ||
        text_at_word(reader, "def")) {
        text_read_operands(text, PHIAL_RA_DEF);
        ph_text_expect(reader, '=', "'=' or ','");
    }

    const char *mnemonic = NULL;
    if (text_accept_word(reader, "copy"))
        inst.flags = PHIAL_RA_COPY;
    else if (!text_accept_word(reader, "op"))
        mnemonic = ph_text_copy(text->arena, ph_text_expect(reader, TEXT_WORD, "a mnemonic").text);
    if (reader->token.kind == TEXT_VALUE || reader->token.kind == TEXT_WORD)
        text_read_operands(text, PHIAL_RA_USE);
    while (text_accept(reader, '!')) {
        if (text_accept_word(reader, "clobbers"))
            inst.clobbers = 1 + text_read_clobbers(text);
        else if (text_accept_word(reader, "roots"))
            text_read_stack_map(text);
        else
            inst.flags |= (uint16_t)bit(
                ph_text_read_keyword(reader, reader->words.inst_flags,
                                     "'clobbers', 'call', 'commutes', 'keep_flags', 'copy' or, "
                                     "from version 2, 'safepoint' or 'roots_in_memory'"));
    }

    if (text->draft.operands.count - inst.first_operand > UINT16_MAX)
        TEXT_FAIL(reader, place, "an instruction has at most %d operands", UINT16_MAX);
    inst.num_operands = (uint16_t)(text->draft.operands.count - inst.first_operand);
    VEC_PUSH(text->arena, text->draft.insts, inst);
    VEC_PUSH(text->arena, text->mnemonics, mnemonic);
    VEC_PUSH(text->arena, text->inst_places, place);
    text->open_edit = NONE;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* strtof() would take the locale's decimal point, so the point is moved into the exponent. */
static float text_read_frequency(struct function_text *text)
{
    enum { LONGEST = 64, FAR_EXPONENT = 1000 };
    struct string word = text_bare_word(text->reader);
    char plain[LONGEST + 1 + MAX_DECIMAL_LENGTH + 1] = "", *end = plain;
    long exponent = 0;
    bool point = false;
    uint32_t i = 0;
    for (; i < word.length && word.length <= LONGEST; i++) {
        if (word.at[i] >= '0' && word.at[i] <= '9') {
            *end++ = word.at[i];
            exponent -= point;
        } else if (word.at[i] == '.' && !point) {
            point = true;
        } else {
            break;
        }
    }
    if (i + 1 < word.length && (word.at[i] | 0x20) == 'e') {
        const char *start = ph_text_copy(text->arena, word);
        char *stop;
        long written = strtol(start + i + 1, &stop, 10);
        exponent += MAX(MIN(written, FAR_EXPONENT), -FAR_EXPONENT);
        i = (uint32_t)(stop - start);
    }
    if (end == plain || i != word.length)
        ph_text_expected(text->reader, "a frequency, such as 10, 0.5 or 1e-3");
    ph_text_advance(text->reader);
    *end++ = 'e';
    *ph_write_signed(end, exponent) = '\0';
    return strtof(plain, NULL);
}

static void text_read_value_list(struct function_text *text, index_vec *list, bool undefined)
{
    phial_ra_reader *reader = text->reader;
    if (!text_accept(reader, '(') || text_accept(reader, ')'))
        return;
    do {
        uint32_t value =
            undefined && text_accept_word(reader, "undef") ? PHIAL_RA_NONE : text_read_value(text);
        VEC_PUSH(text->arena, *list, value);
    } while (text_accept(reader, ','));
    ph_text_expect(reader, ')', "')' or ','");
}

static void text_close_edits(const struct function_text *text)
{
    if (text->open_edit != NONE)
        TEXT_FAIL(text->reader, text->open_edit,
                  "an edit goes before an instruction, or after an edge");
}

static void text_start_block(struct function_text *text, struct string name, uint32_t place)
{
    text_close_edits(text);
    if (ph_text_find_name(&text->blocks, name) != NONE)
        TEXT_FAIL(text->reader, place, "there is already a block @%s",
                  ph_text_show(text->reader, name));
    ph_text_add_name(text->arena, &text->blocks, name);
    ph_draft_start_block(text->arena, &text->draft, 1);
}

static void text_read_label(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    struct text_token name = ph_text_advance(reader);
    text_start_block(text, name.text, name.place);
    text_read_value_list(text, &text->draft.params, false);
    ph_text_expect(reader, ':', "':' after a block's label");
    if (text_accept_word(reader, "frequency")) {
        VEC_LAST(text->draft.blocks).frequency = text_read_frequency(text);
        text->draft.flags |= PHIAL_RA_FREQUENCIES;
    }
}

/* After a `!`. */
static void text_read_edge_flag(struct function_text *text)
{
    struct func_draft *draft = &text->draft;
    if (text_accept_word(text->reader, "clobbers")) {
        ph_draft_set(text->arena, &draft->edge_clobbers, draft->edges.count - 1,
                     1 + text_read_clobbers(text));
    } else if (text_accept_word(text->reader, "frequency")) {
        ph_text_expect(text->reader, '(', "'('");
        ph_draft_set_edge_frequency(text->arena, draft, text_read_frequency(text));
        ph_text_expect(text->reader, ')', "')'");
        draft->flags |= PHIAL_RA_FREQUENCIES;
    } else {
        ph_text_expected(text->reader, "'clobbers' or 'frequency'");
    }
}

static void text_read_edges(struct function_text *text)
{
    text_close_edits(text);
    do {
        struct text_token target = ph_text_expect(text->reader, TEXT_BLOCK, "a block, such as @b");
        VEC_PUSH(text->arena, text->targets, target);
        VEC_PUSH(text->arena, text->draft.edges, (phial_ra_edge){NONE, text->draft.args.count});
        text_read_value_list(text, &text->draft.args, true);
        while (text_accept(text->reader, '!'))
            text_read_edge_flag(text);
    } while (text_accept(text->reader, ','));
}

static void text_resolve_edges(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    uint32_t count = text->draft.edges.count;
    for (uint32_t e = 0; e < count; e++) {
        phial_ra_edge *edge = &text->draft.edges.at[e];
        struct text_token name = text->targets.at[e];
        edge->target = ph_text_find_name(&text->blocks, name.text);
        if (edge->target == NONE)
            TEXT_FAIL(reader, name.place, "there is no block @%s", ph_text_show(reader, name.text));
        uint32_t given =
            (e + 1 < count ? edge[1].first_arg : text->draft.args.count) - edge->first_arg;
        uint32_t wanted = text->draft.blocks.at[edge->target].num_params;
        if (given != wanted)
            TEXT_FAIL(reader, name.place, "@%s takes %u argument%s, and is given %u",
                      ph_text_show(reader, name.text), wanted, wanted == 1 ? "" : "s", given);
    }
}

/* ---- Functions ------------------------------------------------------------------------------ */

static void text_read_line(struct function_text *text)
{
    phial_ra_reader *reader = text->reader;
    if (reader->token.kind == TEXT_BLOCK) {
        text_read_label(text);
    } else if (text_accept_word(reader, "values")) {
        text_read_declarations(text);
    } else if (text_accept_word(reader, "clobbers")) {
        text_read_clobbers_line(text);
    } else if (text_accept_word(reader, "result")) {
        text_read_frame(text);
    } else {
        if (text->draft.blocks.count == 0)
            text_start_block(text, STRING("0"), reader->token.place);
        if (reader->token.kind == '+') {
            text_read_edit(text);
        } else {
            if (reader->token.kind != TEXT_ARROW)
                text_read_inst(text);
            if (text_accept(reader, TEXT_ARROW))
                text_read_edges(text);
        }
    }
    ph_text_end_line(reader);
}

static void text_finish_function(struct function_text *text, const char *name)
{
    phial_ra_reader *reader = text->reader;
    text_close_edits(text);
    text_resolve_bases(text);
    ph_draft_complete(text->arena, &text->draft);
    phial_ra_func func = ph_draft_finish(&text->draft, reader->machine);
    func.flags |= ph_ra_is_extended(&func) ? PHIAL_RA_EXTENDED : 0;
    text_resolve_edges(text);
    for (uint32_t b = 0; b < func.num_blocks && !(func.flags & PHIAL_RA_FREQUENCIES); b++)
        text->draft.blocks.at[b].frequency = 0;

    phial_ra_result *result = &reader->result;
    result->locs = text->locs.at;
    result->edits = text->edits.at;
    result->splits = text->splits.at;
    result->edge_edits = text->edge_edits.at;
    result->num_edits = text->edits.count;
    result->num_splits = text->splits.count;
    result->num_edge_edits = text->edge_edits.count;
    result->stack_maps = text->stack_maps.at;
    result->num_stack_maps = text->stack_maps.count;
    result->roots = text->roots.at;
    result->num_roots = text->roots.count;
    reader->inst_places = text->inst_places.at;
    reader->parsed = (phial_ra_parsed){
        .func = func,
        .result = text->has_result ? result : NULL,
        .names = {name, text->values.names.at, text->blocks.names.at, text->mnemonics.at}};
}

void ph_text_read_function(phial_ra_reader *reader)
{
    struct function_text text = {.reader = reader, .arena = &reader->function, .open_edit = NONE};
    reader->result = (phial_ra_result){0};
    const char *name = NULL;
    if (reader->token.kind == TEXT_WORD)
        name = ph_text_copy(text.arena, ph_text_advance(reader).text);
    if (text_accept(reader, '!')) {
        if (!text_accept_word(reader, "private_slots"))
            ph_text_expected(reader, "'private_slots'");
        text.draft.flags |= PHIAL_RA_PRIVATE_SLOTS;
    }
    ph_text_end_line(reader);
    while (!text_at_section(reader))
        text_read_line(&text);
    text_finish_function(&text, name);
}
