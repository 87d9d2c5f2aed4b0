/* The call graph: which definitions are needed, and the order in which to optimise functions.
 *
 * At level 1 the driver builds the graph; runs the early passes on each function in `order` and
 * publishes the result; prunes the graph; and finishes the functions that are still live. Threads
 * may take functions in any order that respects `needs`. A function learns only about those that
 * it needs, directly or not, so its code does not depend on timing. */
#ifndef PHIAL_OPT_ANALYSIS_CALL_GRAPH_H
#define PHIAL_OPT_ANALYSIS_CALL_GRAPH_H

#include "ir/module.h"

struct call_graph {
    const struct module *module;
    bool *live;     /* by definition */
    bool has_edges; /* a live function names a definition; if not, nothing need be published */

    /* The live functions, as definitions, callees first. Before order[i] is started, order[n] must
     * have been published for each n in needs[first_need[i], first_need[i + 1]), which rise, and
     * stay below i. */
    uint32_t num_functions;
    definition_index *order;
    uint32_t *first_need, *needs;

    /* For the passes: see opt/analysis/summary.h. */
    struct summary *summaries; /* by definition */
    uint8_t *library_flags;    /* by symbol */
    bool has_memset;           /* a pass may add calls of it */
};

/* The definitions that are reached from what is exported, common or in a named section. This is
 * all that level 0 needs. */
bool *ph_find_live(const struct module *module, struct arena *arena);

struct call_graph *ph_call_graph_build(const struct module *module, struct arena *arena);

/* Saves a function as the early passes left it. `arena` must last as long as the graph. Threads
 * may publish different functions at once. */
void ph_call_graph_publish(struct call_graph *graph, definition_index definition, struct func *f,
                           struct arena *arena);

/* What was published. */
const struct func *ph_call_graph_body(const struct call_graph *graph, definition_index definition);

/* Once all are published: how many of the calls that a profile counted have been inlined. */
uint64_t ph_inlined_calls(const struct call_graph *graph, definition_index definition);

/* Once all are published: clears `live` for what inlining and folding left unused. `arena`
 * must last as long as the graph. */
void ph_call_graph_prune(struct call_graph *graph, struct arena *arena);

#endif
