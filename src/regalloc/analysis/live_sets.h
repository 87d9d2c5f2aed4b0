/* Exact liveness for any number of chosen values, as persistent sets.
 *
 * Neighbouring blocks have much the same values live, and their sets share all but the difference.
 * So there is no table of blocks times values, however many are live at once. Each step is slower
 * than on a row of lanes, so sets serve only where rows or lists would grow too long. */
#ifndef PHIAL_REGALLOC_ANALYSIS_LIVE_SETS_H
#define PHIAL_REGALLOC_ANALYSIS_LIVE_SETS_H

#include "base/trie.h"
#include "regalloc/ids.h"

struct liveness;

struct live_sets {
    struct trie_pool pool;
    const value_id *chosen; /* by key */
    uint32_t num_chosen;
    uint32_t *keys; /* by value, or NONE */
    trie *in, *out; /* by block, as is_live_in() and is_live_out() have it */
};

/* Needs the values' definitions and uses. Keeps `chosen`, which do best in the code's order. */
void ph_find_live_sets(const struct liveness *live, const value_id *chosen, uint32_t count,
                       struct live_sets *sets);

/* For each key, the chosen values that are live where its value is defined, or are defined there.
 */
const trie *ph_sets_at_defs(const struct liveness *live, struct live_sets *sets);

#endif
