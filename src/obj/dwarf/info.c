/* One unit of DWARF 4:
 *
 *     compile unit        with a range for each function that has lines
 *       types and data    if the module describes any
 *       subprogram        each inlined function, once, with no code
 *       subprogram        each function that has lines
 *         its variables
 *         inlined subroutines and lexical blocks, with theirs, and so on inwards
 *
 * Every address is a relocation of its own, so a linker may move or drop any function. */
#include "obj/dwarf/info.h"

#include "obj/dwarf/variables.h"
#include "obj/format.h"

enum { INFO_VERSION = 4, ARANGES_VERSION = 2 };

/* What is kept of a piece. */
struct described_function {
    const struct definition *definition;
    const struct inlined_call *calls;
    const struct scope_event *scopes;
    const struct variable_table *variables; /* or NULL */
    uint32_t num_calls, num_scopes;
    file_index file;
};

void ph_debug_info_add(struct debug_info *debug, struct object *object, const struct piece *piece)
{
    struct arena *arena = object->arena;
    struct described_function function = {
        .definition = piece->definition,
        .calls = NEW_COPY(arena, struct inlined_call, piece->calls.at, piece->calls.count),
        .scopes = NEW_COPY(arena, struct scope_event, piece->scopes.at, piece->scopes.count),
        .variables = piece->variables ? ph_copy_variable_table(piece->variables, arena) : NULL,
        .num_calls = piece->calls.count,
        .num_scopes = piece->scopes.count,
        .file = piece->file};
    VEC_PUSH(arena, debug->functions, function);
    debug->has_inlined_calls |= function.num_calls != 0;
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* From one scope event to another. */
struct range {
    uint32_t first, end;
};

/* An inlined call, a lexical block, or the function itself. 0 ends a list of children. */
struct scope {
    scope_index first_child, next_sibling;
    VEC(struct range) ranges;
    index_vec variables;
};

/* With no type, a debugger would take a function to return nothing, and refuse to cast that. */
static void put_function_head(struct unit *u, symbol_index symbol, file_index file)
{
    const struct module *module = u->object->module;
    const struct symbol *named = &module->symbols.at[symbol];
    struct buffer *out = &u->info.bytes;
    put_terminated(out, name_as_written(named));
    put_le(out, module->definitions.at[named->definition].exported, 1);
    put_uleb(out, file + 1);
    put_le(out, u->unknown_type, 4);
}

static void put_abstract_functions(struct unit *u, const struct described_function *function)
{
    struct buffer *out = &u->info.bytes;
    for (uint32_t i = 0; i < function->num_calls; i++) {
        const struct inlined_call *call = &function->calls[i];
        if (call->callee == NONE)
            continue;
        uint32_t *entry = map_slot(u->object->arena, &u->abstract, call->callee);
        if (*entry != NONE)
            continue;
        *entry = (uint32_t)buffer_size(out);
        put_code(out, ABSTRACT_FUNCTION, false);
        put_function_head(u, call->callee, call->callee_file);
        put_le(out, DW_INL_inlined, 1);
    }
}

/* The ranges of a call include those of the calls within it. */
static const struct scope *find_scopes(const struct described_function *function,
                                       struct arena *arena)
{
    struct scope *scopes = NEW_ZEROED(arena, struct scope, 1 + function->num_calls);
    for (scope_index call = function->num_calls; call; call--) {
        struct scope *parent = &scopes[function->calls[call - 1].parent];
        scopes[call].next_sibling = parent->first_child;
        parent->first_child = call;
    }
    for (uint32_t i = 0; i + 1 < function->num_scopes; i++) {
        for (scope_index call = function->scopes[i].call; call;
             call = function->calls[call - 1].parent) {
            struct scope *scope = &scopes[call];
            if (scope->ranges.count && VEC_LAST(scope->ranges).end == i)
                VEC_LAST(scope->ranges).end++;
            else
                VEC_PUSH(arena, scope->ranges, (struct range){i, i + 1});
        }
    }
    for (uint32_t v = 0; function->variables && v < function->variables->variables.count; v++)
        VEC_PUSH(arena, scopes[function->variables->variables.at[v].scope].variables, v);
    return scopes;
}

static bool has_children(const struct scope *scope)
{
    return scope->first_child || scope->variables.count;
}

static struct range whole(const struct described_function *function)
{
    return (struct range){0, function->num_scopes - 1};
}

static void put_bounds(struct draft *draft, const struct described_function *function,
                       struct range range)
{
    ph_draft_address(draft, function->definition->symbol, function->scopes[range.first].point);
    ph_draft_address(draft, function->definition->symbol, function->scopes[range.end].point);
}

static void put_start_and_size(struct draft *draft, const struct described_function *function)
{
    symbol_index symbol = function->definition->symbol;
    code_point start = function->scopes[0].point;
    ph_draft_address(draft, symbol, start);
    ph_draft_length(draft, symbol, start, function->scopes[whole(function).end].point);
}

static void end_ranges(struct draft *draft)
{
    put_le(&draft->bytes, 0, ADDRESS_SIZE);
    put_le(&draft->bytes, 0, ADDRESS_SIZE);
}

static void put_scope_head(struct unit *u, const struct inlined_call *call, bool is_parent)
{
    struct buffer *out = &u->info.bytes;
    put_code(out, call->callee == NONE ? LEXICAL_BLOCK : CALL, is_parent);
    if (call->callee != NONE)
        put_le(out, map_get(&u->abstract, call->callee), 4);
    ph_draft_link(&u->info, &u->ranges, buffer_size(&u->ranges.bytes));
    if (call->callee == NONE)
        return;
    put_uleb(out, call->line ? call->file + 1 : 0);
    put_uleb(out, call->line);
    put_uleb(out, call->column);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_INLINED_DEPTH times MAX_LEXICAL_DEPTH */
static void put_children(struct unit *u, const struct described_function *function,
                         const struct scope *scopes, scope_index parent)
{
    const struct variable_table *table = function->variables;
    for (uint32_t i = 0; table && i < scopes[parent].variables.count; i++)
        ph_put_variable(u, function->definition->symbol, table,
                        &table->variables.at[scopes[parent].variables.at[i]]);
    for (scope_index n = scopes[parent].first_child; n; n = scopes[n].next_sibling) {
        put_scope_head(u, &function->calls[n - 1], has_children(&scopes[n]));
        for (uint32_t i = 0; i < scopes[n].ranges.count; i++)
            put_bounds(&u->ranges, function, scopes[n].ranges.at[i]);
        end_ranges(&u->ranges);
        put_children(u, function, scopes, n);
    }
    if (has_children(&scopes[parent]))
        put_char(&u->info.bytes, 0);
}

static void put_function(struct unit *u, const struct described_function *function)
{
    struct buffer *out = &u->info.bytes;
    bool has_variables = function->variables && function->variables->variables.count;
    bool is_parent = has_variables || function->num_calls;
    put_abstract_functions(u, function);
    put_code(out, has_variables ? FUNCTION_WITH_FRAME : FUNCTION, is_parent);
    put_function_head(u, function->definition->symbol, function->file);
    put_start_and_size(&u->info, function);
    if (has_variables) {
        put_uleb(out, 1);
        put_le(out, DW_OP_call_frame_cfa, 1);
    }
    if (is_parent)
        put_children(u, function, find_scopes(function, u->object->arena), 0);
}

/* ---- The unit ------------------------------------------------------------------------------- */

static void put_unit(struct unit *u, const struct draft *abbrev, const struct draft *lines)
{
    const struct debug_info *debug = u->debug;
    struct string folder = u->object->module->debug_folder;
    struct buffer *out = &u->info.bytes;
    size_t start = open_record(out);
    put_le(out, INFO_VERSION, 2);
    ph_draft_link(&u->info, abbrev, 0);
    put_le(out, ADDRESS_SIZE, 1);

    put_code(out, folder.length ? UNIT_IN_FOLDER : UNIT, true);
    ph_draft_link(&u->info, lines, 0);
    put_le(out, 0, ADDRESS_SIZE); /* what the ranges count from */
    ph_draft_link(&u->info, &u->ranges, 0);
    put_terminated(out, debug_file_name(u->object, debug->functions.at[0].file));
    put_terminated(out, STRING("phial " PHIAL_VERSION));
    put_le(out, DW_LANG_C, 1); /* or addr2line takes every name for a mangled one, and drops it */
    if (folder.length)
        put_terminated(out, folder);
    for (uint32_t i = 0; i < debug->functions.count; i++)
        put_bounds(&u->ranges, &debug->functions.at[i], whole(&debug->functions.at[i]));
    end_ranges(&u->ranges);

    u->unknown_type = (uint32_t)buffer_size(out);
    put_code(out, UNKNOWN_TYPE, false);
    if (u->object->module->debug) {
        ph_put_types(u);
        ph_put_data_variables(u);
    }
    for (uint32_t i = 0; i < debug->functions.count; i++)
        put_function(u, &debug->functions.at[i]);
    put_char(out, 0);
    close_record(out, start);
}

/* Some readers find a unit by this index alone. */
static void put_address_index(struct unit *u)
{
    const struct debug_info *debug = u->debug;
    struct buffer *out = &u->aranges.bytes;
    size_t start = open_record(out);
    put_le(out, ARANGES_VERSION, 2);
    ph_draft_link(&u->aranges, &u->info, 0);
    put_le(out, ADDRESS_SIZE, 1);
    put_le(out, 0, 5); /* no segments, and padding to the size of a pair */
    for (uint32_t i = 0; i < debug->functions.count; i++)
        put_start_and_size(&u->aranges, &debug->functions.at[i]);
    end_ranges(&u->aranges);
    close_record(out, start);
}

void ph_file_debug_info(const struct debug_info *debug, const struct draft *lines)
{
    struct object *object = lines->object;
    struct unit u = {.object = object,
                     .debug = debug,
                     .info = new_draft(object, dwarf_section_name(object, DWARF_INFO)),
                     .ranges = new_draft(object, dwarf_section_name(object, DWARF_RANGES)),
                     .aranges = new_draft(object, dwarf_section_name(object, DWARF_ADDRESS_INDEX))};
    struct draft abbrev = new_draft(object, dwarf_section_name(object, DWARF_ABBREVIATIONS));
    u.locations = new_draft(object, dwarf_section_name(object, DWARF_LOCATIONS));
    ph_put_abbreviations(&abbrev.bytes, object->module->debug ? NUM_ENTRIES : FIRST_TYPED_ENTRY);
    put_unit(&u, &abbrev, lines);
    put_address_index(&u);
    const struct draft *drafts[] = {lines, &abbrev, &u.ranges, &u.info, &u.aranges};
    for (size_t i = 0; i < COUNT_OF(drafts); i++)
        ph_draft_file(drafts[i], 0, 1);
    if (buffer_size(&u.locations.bytes))
        ph_draft_file(&u.locations, 0, 1);
}
