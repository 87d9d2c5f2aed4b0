/* Finding what is live, and ordering the functions.
 *
 * No body has been built yet, so the graph goes by the references that the front end listed. The
 * order is a postorder, and a function needs those that it refers to and that come earlier: a cycle
 * is simply cut where the search closes it. */
#include "opt/analysis/call_graph.h"

#include "base/sort.h"
#include "ir/library.h"
#include "ir/promise.h"
#include "opt/analysis/summary.h"

static bool is_root(const struct definition *definition)
{
    return definition->exported || definition->common || definition->section.at;
}

static uint32_t count_references(const struct definition *definition)
{
    return definition->is_function ? definition->num_references : definition->num_items;
}

/* The symbol that a definition's reference or item `i` names, or NONE. */
static inline symbol_index referenced_symbol(const struct definition *definition, uint32_t i)
{
    if (definition->is_function)
        return definition->references[i].symbol;
    return definition->items[i].kind == ITEM_ADDRESS ? definition->items[i].symbol : NONE;
}

static inline definition_index referenced(const struct module *module,
                                          const struct definition *definition, uint32_t i)
{
    symbol_index symbol = referenced_symbol(definition, i);
    return symbol == NONE ? NONE : module->symbols.at[symbol].definition;
}

static bool is_always_inlined(const struct module *module, definition_index d)
{
    return has_attribute(module, module->definitions.at[d].symbol, ATTRIBUTE_ALWAYS_INLINE);
}

struct reach {
    const struct module *module;
    bool *live;
    uint32_t *stack, depth;
};

static inline void reach_definition(struct reach *reach, definition_index definition)
{
    if (definition != NONE && !reach->live[definition]) {
        reach->live[definition] = true;
        reach->stack[reach->depth++] = definition;
    }
}

static void reach_from_body(struct reach *reach, const struct func *body)
{
    FOR_SAVED_CONSTANTS (inst, body)
        if (inst->op == OP_SYMBOL)
            reach_definition(reach, reach->module->symbols.at[inst->symbol].definition);
}

/* Goes by the published bodies if there are `summaries`, and else by the references. */
static void mark_live(const struct module *module, const struct summary *summaries, bool *live,
                      struct arena *arena)
{
    struct arena_mark mark = arena_mark(arena);
    uint32_t count = module->definitions.count;
    struct reach reach = {module, live, NEW(arena, uint32_t, count), 0};
    memset(live, 0, count * sizeof *live);
    for (definition_index d = 0; d < count; d++)
        if (is_root(&module->definitions.at[d]))
            reach_definition(&reach, d);
    while (reach.depth) {
        definition_index d = reach.stack[--reach.depth];
        const struct definition *definition = &module->definitions.at[d];
        if (summaries && definition->is_function)
            reach_from_body(&reach, summaries[d].body);
        else
            for (uint32_t i = 0; i < count_references(definition); i++)
                reach_definition(&reach, referenced(module, definition, i));
    }
    ph_arena_release(arena, mark);
}

bool *ph_find_live(const struct module *module, struct arena *arena)
{
    bool *live = NEW(arena, bool, module->definitions.count);
    mark_live(module, NULL, live, arena);
    return live;
}

static void note_references(struct call_graph *graph, definition_index d)
{
    const struct module *module = graph->module;
    const struct definition *definition = &module->definitions.at[d];
    struct summary *summary = &graph->summaries[d];
    summary->is_shared |= is_root(definition);
    summary->may_be_overridden = !binds_locally(module, definition->symbol);
    for (uint32_t i = 0; i < count_references(definition); i++) {
        definition_index target = referenced(module, definition, i);
        if (!definition->is_function)
            summary->num_bytes += item_size(&definition->items[i]);
        if (target == NONE) {
            if (definition->is_function && definition->references[i].is_call && !graph->has_memset)
                graph->has_memset = ph_implies_memset(module, definition->references[i].symbol);
            continue;
        }
        graph->has_edges |= definition->is_function;
        if (!definition->is_function) {
            graph->summaries[target].is_shared = graph->summaries[target].is_pointed_to = true;
        } else if (definition->references[i].is_call) {
            graph->summaries[target].num_calls++;
            summary->is_recursive |= target == d;
        } else {
            graph->summaries[target].is_pointed_to = true;
        }
    }
}

struct search_frame {
    definition_index definition;
    uint32_t next; /* reference */
};

static void order_from(struct call_graph *graph, definition_index root, bool *seen,
                       struct search_frame *stack)
{
    const struct module *module = graph->module;
    uint32_t depth = 0;
    seen[root] = true;
    stack[depth++] = (struct search_frame){root, 0};
    while (depth) {
        struct search_frame *top = &stack[depth - 1];
        const struct definition *definition = &module->definitions.at[top->definition];
        if (top->next == definition->num_references) {
            graph->summaries[top->definition].position = graph->num_functions;
            graph->order[graph->num_functions++] = top->definition;
            depth--;
            continue;
        }
        definition_index target = referenced(module, definition, top->next++);
        if (target != NONE && !seen[target] && module->definitions.at[target].is_function) {
            seen[target] = true;
            stack[depth++] = (struct search_frame){target, 0};
        }
    }
}

static void find_needs(struct call_graph *graph, uint64_t num_references, struct arena *arena)
{
    const struct module *module = graph->module;
    graph->first_need = NEW_ZEROED(arena, uint32_t, graph->num_functions + 1);
    graph->needs = NEW(arena, uint32_t, num_references);

    struct arena_mark mark = arena_mark(arena);
    uint64_t *pairs = NEW(arena, uint64_t, num_references);
    uint32_t *needed_by = NEW_NONE(arena, uint32_t, graph->num_functions), count = 0;
    for (uint32_t position = 0; position < graph->num_functions; position++) {
        const struct definition *definition = &module->definitions.at[graph->order[position]];
        for (uint32_t i = 0; i < definition->num_references; i++) {
            definition_index target = referenced(module, definition, i);
            uint32_t need = target == NONE ? NONE : graph->summaries[target].position;
            if (need >= position && need != NONE)
                graph->summaries[target].closes_cycle = true;
            if (need < position && needed_by[need] != position) {
                needed_by[need] = position;
                pairs[count++] = pair_key(position, need);
            }
        }
        graph->first_need[position + 1] = count;
    }
    ph_sort_words(arena, pairs, count);
    for (uint32_t i = 0; i < count; i++)
        graph->needs[i] = (uint32_t)pairs[i];
    ph_arena_release(arena, mark);
}

/* A function is hotter for each call of it, by the heat of the caller. The root damps what would
 * otherwise be a count of paths. */
static void estimate_heat(struct call_graph *graph)
{
    const struct module *module = graph->module;
    for (uint32_t i = graph->num_functions; i-- > 0;) {
        const struct definition *definition = &module->definitions.at[graph->order[i]];
        struct summary *own = &graph->summaries[graph->order[i]];
        bool has_other_callers = own->is_shared || own->is_pointed_to || own->closes_cycle;
        own->heat = rough_root(own->heat + (float)has_other_callers);
        for (uint32_t k = 0; k < definition->num_references; k++) {
            definition_index target = referenced(module, definition, k);
            if (target != NONE && graph->summaries[target].position < i)
                graph->summaries[target].heat += definition->references[k].is_call ? own->heat : 0;
        }
    }
}

/* A function that must be inlined is so even into one that is earlier in the order, which then
 * mentions all that it does. */
static void widen_cycles(struct call_graph *graph)
{
    const struct module *module = graph->module;
    bool reaches_back = false;
    for (uint32_t i = 0; i < graph->num_functions; i++)
        reaches_back |= graph->summaries[graph->order[i]].closes_cycle &&
                        is_always_inlined(module, graph->order[i]);
    for (uint32_t i = 0; reaches_back && i < graph->num_functions; i++) {
        const struct definition *definition = &module->definitions.at[graph->order[i]];
        for (uint32_t k = 0;
             is_always_inlined(module, graph->order[i]) && k < definition->num_references; k++)
            if (referenced(module, definition, k) != NONE)
                graph->summaries[referenced(module, definition, k)].closes_cycle = true;
    }
}

/* Each link of a chain of functions that must be inlined would hold a copy of all those below it.
 * So far up a chain, one with a single call leaves its own calls to the function that takes it in.
 */
static void defer_deep_inlining(struct call_graph *graph, struct arena *arena)
{
    enum { MOST_EAGER_LINKS = 8 };
    struct arena_mark mark = arena_mark(arena);
    uint32_t *links = NEW_ZEROED(arena, uint32_t, graph->num_functions);
    for (uint32_t i = 0; i < graph->num_functions; i++) {
        if (!is_always_inlined(graph->module, graph->order[i]))
            continue;
        for (uint32_t k = graph->first_need[i]; k < graph->first_need[i + 1]; k++)
            links[i] = MAX(links[i], links[graph->needs[k]]);
        struct summary *summary = &graph->summaries[graph->order[i]];
        summary->defers_inlining =
            ++links[i] > MOST_EAGER_LINKS && has_one_call(summary) && !summary->closes_cycle;
    }
    ph_arena_release(arena, mark);
}

struct call_graph *ph_call_graph_build(const struct module *module, struct arena *arena)
{
    uint32_t count = module->definitions.count;
    struct call_graph *graph = NEW_ZEROED(arena, struct call_graph, 1);
    graph->module = module;
    graph->live = ph_find_live(module, arena);
    graph->order = NEW(arena, uint32_t, count);
    graph->summaries = NEW_ZEROED(arena, struct summary, count);
    graph->library_flags = NEW_ZEROED(arena, uint8_t, module->symbols.count);
    for (symbol_index s = 0; s < module->symbols.count; s++)
        graph->library_flags[s] = ph_library_flags(module, s);

    uint64_t num_references = 0;
    for (definition_index d = 0; d < count; d++) {
        graph->summaries[d].position = NONE;
        if (graph->live[d]) {
            note_references(graph, d);
            num_references += module->definitions.at[d].num_references;
        }
    }

    struct arena_mark mark = arena_mark(arena);
    bool *seen = NEW_ZEROED(arena, bool, count);
    struct search_frame *stack = NEW(arena, struct search_frame, count);
    for (definition_index d = 0; d < count; d++)
        if (graph->live[d] && module->definitions.at[d].is_function && !seen[d])
            order_from(graph, d, seen, stack);
    ph_arena_release(arena, mark);
    find_needs(graph, num_references, arena);
    if (graph->has_edges)
        estimate_heat(graph);
    if (module->attributes & ATTRIBUTE_ALWAYS_INLINE) {
        widen_cycles(graph);
        defer_deep_inlining(graph, arena);
    }
    return graph;
}

void ph_call_graph_publish(struct call_graph *graph, definition_index definition, struct func *f,
                           struct arena *arena)
{
    /* The last flow that a pass asked for is recent enough: loops are made before `simplify`. */
    graph->summaries[definition].has_loop = f->flow.num_loops > 1;
    const struct func *saved = ph_func_save(f, arena);
    ph_summarise(&graph->summaries[definition], saved, f->arena);
}

const struct func *ph_call_graph_body(const struct call_graph *graph, definition_index definition)
{
    return graph->summaries[definition].body;
}

uint64_t ph_inlined_calls(const struct call_graph *graph, definition_index definition)
{
    return graph->summaries[definition].inlined_calls;
}

/* Finds what a signal handler or another thread may run: whatever has its address taken, and
 * what that names. */
static void mark_entered(struct call_graph *graph, struct arena *arena)
{
    const struct module *module = graph->module;
    struct arena_mark mark = arena_mark(arena);
    uint32_t count = module->definitions.count;
    struct reach reach = {module, NEW_ZEROED(arena, bool, count), NEW(arena, uint32_t, count), 0};
    for (uint32_t i = 0; i < graph->num_functions; i++)
        if (graph->live[graph->order[i]] && graph->summaries[graph->order[i]].is_pointed_to)
            reach_definition(&reach, graph->order[i]);
    while (reach.depth) {
        struct summary *summary = &graph->summaries[reach.stack[--reach.depth]];
        summary->is_entered = true;
        if (summary->body)
            reach_from_body(&reach, summary->body);
    }
    ph_arena_release(arena, mark);
}

void ph_call_graph_prune(struct call_graph *graph, struct arena *arena)
{
    mark_live(graph->module, graph->summaries, graph->live, arena);
    if (!is_promised(graph->module, PROMISE_PLAIN_MEMORY))
        mark_entered(graph, arena);
    ph_study_data(graph, arena);
    ph_find_constant_arguments(graph, arena);
}

static bool needs_directly(const struct call_graph *graph, uint32_t position, uint32_t need)
{
    uint32_t low = graph->first_need[position], high = graph->first_need[position + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->needs[middle] == need)
            return true;
        if (graph->needs[middle] < need)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

const struct summary *ph_published_callee(const struct call_graph *graph, struct func *f, ref call)
{
    struct inst *inst = inst_at(f, call);
    ref target = f->pool.at[inst->first];
    if (inst_at(f, target)->op != OP_SYMBOL || inst_at(f, target)->bits != 0)
        return NULL;
    inst->sub |= graph->library_flags[inst_at(f, target)->symbol];
    if (UNLIKELY(f->promises & PROMISE_LIBC))
        inst->sub |= ph_own_library_flags(f, inst_at(f, target)->symbol);
    const struct summary *callee = summary_of(graph, f, target);
    if (!callee || graph->module->symbols.at[inst_at(f, target)->symbol].returns_twice)
        return NULL;
    const struct summary *own = own_summary(graph, f);
    if (!(inst->sub & CALL_KNOWN) && !needs_directly(graph, own->position, callee->position))
        return NULL;
    inst->sub |= CALL_KNOWN | (callee->call_flags & CALL_COLD);
    if (!callee->may_be_overridden)
        inst->sub |= callee->call_flags;
    return callee;
}
