/* Block frequencies from the weights of edges. */
#ifndef PHIAL_GRAPH_FREQUENCY_H
#define PHIAL_GRAPH_FREQUENCY_H

#include "graph/flow.h"

#define GREATEST_FREQUENCY 1e15f

/* `chances[e]` is the probability that a block leaves by edge e; those of one block add up to 1.
 * Returns the runs of each reachable block for one of the entry, all positive and finite. `flow`
 * has its order. */
float *ph_propagate_frequencies(struct arena *arena, const struct flow *flow, const float *chances);

#endif
