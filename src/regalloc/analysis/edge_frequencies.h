/* How often each edge is taken, from how often each block runs. */
#ifndef PHIAL_REGALLOC_ANALYSIS_EDGE_FREQUENCIES_H
#define PHIAL_REGALLOC_ANALYSIS_EDGE_FREQUENCIES_H

#include "regalloc/analysis/job.h"

/* One for each edge out of a reachable block. The job has its flow and its spans. */
const float *ph_find_edge_frequencies(const struct job *job);

#endif
