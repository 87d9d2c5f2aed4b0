/* Drawing allocations: one HTML page that needs no other file and no network.
 * docs/explain.md shows what is on it. These calls are not in the one-file allocator. */
#ifndef PHIAL_REGALLOC_EXPLAIN_H
#define PHIAL_REGALLOC_EXPLAIN_H

#include "regalloc_text.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The code that the client makes of a result, as one line of text for each instruction and edit.
 * Any pointer may be NULL, and any text may hold any bytes. In a terminator's text, "@N" stands for
 * block N, if that is one of its targets. */
typedef struct phial_ra_listing {
    const char *const *insts;
    const char *const *edits;
    const char *const *edge_edits;
} phial_ra_listing;

/* Writes a page with no function on it yet. `title` may be NULL. Fails with PHIAL_ERR_MEMORY or
 * PHIAL_ERR_OUTPUT. The result of the last run stays valid. */
PHIAL_API phial_status phial_ra_explain_begin(phial_ra *ra, const char *title,
                                              const phial_writer *writer);

PHIAL_API phial_status phial_ra_explain_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                          const phial_ra_result *result,
                                          const phial_ra_names *names,
                                          const phial_ra_listing *listing,
                                          const phial_writer *writer);

/* Writes a function, to be appended to a page, which is complete after each. What is written
 * depends on the arguments alone, so other contexts and threads may write other functions.
 *
 * `result` may be anyone's, with `stats` from phial_ra_measure(). `names` and `listing` may be
 * NULL. Fails as phial_ra_check() does, before writing anything, or with PHIAL_ERR_OUTPUT. The
 * result of the last run stays valid. */
static inline phial_status phial_ra_explain(phial_ra *ra, const phial_ra_func *func,
                                            const phial_ra_result *result,
                                            const phial_ra_names *names,
                                            const phial_ra_listing *listing,
                                            const phial_writer *writer)
{
    return phial_ra_explain_v(PHIAL_API_VERSION, ra, func, result, names, listing, writer);
}

#ifdef __cplusplus
}
#endif

#endif
