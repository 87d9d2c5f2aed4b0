/* Which data is read-only or private, and what a load from read-only data gives.
 *
 * Data is read-only if it has that attribute; or if no other module can name it, and every use of
 * its address, followed through sums, is to load or compare. It is private if it is also stored to,
 * and its address passes through no phi. */
#include "ir/names.h"
#include "ir/vector.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/summary.h"

enum data_kind { READ_ONLY, PRIVATE };

static bool *flag_of(struct summary *summary, enum data_kind kind)
{
    return kind == READ_ONLY ? &summary->is_read_only : &summary->is_private;
}

/* A weak definition may give way to one that holds something else. */
static bool has_known_contents(const struct module *module, symbol_index symbol)
{
    return has_attribute(module, symbol, ATTRIBUTE_READ_ONLY) &&
           !has_attribute(module, symbol, ATTRIBUTE_WEAK);
}

static bool names_candidate(const struct call_graph *graph, const struct func *f,
                            enum data_kind kind)
{
    FOR_SAVED_CONSTANTS (inst, f)
        if (summary_named_by(graph, inst) && *flag_of(summary_named_by(graph, inst), kind))
            return true;
    return false;
}

static const uint8_t reading_uses[NUM_OPS] = {
    [OP_ADD] = HARMLESS_BOTH | DERIVES, [OP_SUB] = HARMLESS_BOTH | DERIVES,
    [OP_PHI] = HARMLESS_BOTH | DERIVES, [OP_LOAD] = HARMLESS_FIRST,
    [OP_BLIT] = HARMLESS_SECOND,        [OP_CMP] = HARMLESS_BOTH,
};

/* Returns whether the function names data that may still be of that kind. */
static bool rule_out_leaks(struct call_graph *graph, const struct func *f, enum data_kind kind,
                           struct arena *arena)
{
    if (!names_candidate(graph, f, kind))
        return false;
    struct arena_mark mark = arena_mark(arena);
    const bool *leaks = ph_find_leaks(f, kind == READ_ONLY ? reading_uses : ph_private_uses, arena);
    for (ref r = f->insts.count - 1; op_is(inst_at(f, r)->op, FLOATING); r--) {
        struct summary *named = summary_named_by(graph, inst_at(f, r));
        if (named && leaks[r] && !has_known_contents(f->module, inst_at(f, r)->symbol))
            *flag_of(named, kind) = false;
    }
    ph_arena_release(arena, mark);
    return names_candidate(graph, f, kind);
}

static bool is_hidden_data(const struct call_graph *graph, definition_index d)
{
    const struct definition *data = &graph->module->definitions.at[d];
    return graph->live[d] && !data->is_function && !data->thread && !graph->summaries[d].is_shared;
}

/* What a signal handler or another thread may name is not in view. Strings are many, and those that
 * are not read-only have almost all been passed to a call. */
static void find_private_data(struct call_graph *graph, struct arena *arena)
{
    const struct module *module = graph->module;
    for (definition_index d = 0; d < module->definitions.count; d++) {
        const struct definition *data = &module->definitions.at[d];
        graph->summaries[d].is_private = is_hidden_data(graph, d) &&
                                         !graph->summaries[d].is_read_only &&
                                         !graph->summaries[d].is_entered && data->num_items &&
                                         data->items[0].kind != ITEM_STRING;
    }
    for (uint32_t i = 0; i < graph->num_functions; i++)
        if (graph->live[graph->order[i]])
            rule_out_leaks(graph, graph->summaries[graph->order[i]].body, PRIVATE, arena);
}

void ph_study_data(struct call_graph *graph, struct arena *arena)
{
    const struct module *module = graph->module;
    for (definition_index d = 0; d < module->definitions.count; d++)
        graph->summaries[d].is_read_only =
            is_hidden_data(graph, d) ||
            (graph->live[d] && has_known_contents(module, module->definitions.at[d].symbol));
    for (uint32_t i = 0; i < graph->num_functions; i++) {
        struct summary *summary = &graph->summaries[graph->order[i]];
        if (graph->live[graph->order[i]])
            summary->reads_data = rule_out_leaks(graph, summary->body, READ_ONLY, arena);
    }
    if (!is_promised(module, PROMISE_PLAIN_MEMORY))
        find_private_data(graph, arena);
    for (definition_index d = 0; d < module->definitions.count; d++) {
        const struct definition *data = &module->definitions.at[d];
        if (!graph->summaries[d].is_read_only)
            continue;
        uint64_t *ends = graph->summaries[d].item_ends = NEW(arena, uint64_t, data->num_items);
        for (uint64_t i = 0, end = 0; i < data->num_items; i++)
            ends[i] = end += item_size(&data->items[i]);
    }
}

/* The item that holds byte `offset`, which is within the data. */
static uint32_t item_at(const uint64_t *ends, uint32_t count, uint64_t offset)
{
    uint32_t low = 0, high = count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ends[middle] > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

ref ph_load_constant(const struct call_graph *graph, struct func *f, ref load)
{
    struct inst inst = *inst_at(f, load);
    const struct summary *summary = summary_of(graph, f, inst.args[0]);
    if (!summary || !summary->is_read_only)
        return 0;
    const struct definition *data = &graph->module->definitions.at[summary - graph->summaries];
    uint64_t offset = inst_at(f, inst.args[0])->bits + extend_bits(inst.args[2], ACCESS_SW);
    struct vector_bytes bytes = {0};
    unsigned size = access_size(inst.sub);
    assert(size > 0);
    if (offset >= summary->num_bytes || size > summary->num_bytes - offset)
        return 0;

    for (unsigned i = 0; i < size; i++) {
        uint32_t index = item_at(summary->item_ends, data->num_items, offset + i);
        const struct item *item = &data->items[index];
        uint64_t within = offset + i - (summary->item_ends[index] - item_size(item));
        if (item->kind == ITEM_ADDRESS) {
            /* Code may not be able to reach another module's symbol as directly as data can. */
            bool whole = i == 0 && within == 0 && item->size == 8 && inst.sub == ACCESS_L;
            return whole && item->value == 0 &&
                           graph->module->symbols.at[item->symbol].definition != NONE
                       ? ph_symbol(f, item->symbol, 0, 0)
                       : 0;
        }
        if (item->kind != ITEM_ZEROS)
            bytes.at[i] = item->kind == ITEM_STRING ? (uint8_t)item->bytes[within]
                                                    : (uint8_t)(item->value >> 8 * within);
    }
    if (is_vector(inst.type))
        return ph_build_vector_constant(builder_before(f, load), inst.type, &bytes);
    return ph_const(f, inst.type, extend_bits(load_word((const char *)bytes.at), inst.sub));
}
