/* Inlining the functions that must always be, at every level. */
#ifndef PHIAL_OPT_CALLS_ALWAYS_H
#define PHIAL_OPT_CALLS_ALWAYS_H

#include "opt/analysis/call_graph.h"

/* Does to a body that was just built what has been done to its caller. */
struct body_lowering {
    void (*lower)(const void *client, struct func *f);
    const void *client;
};

/* `f` follows the ABI, and has not been promoted. `calls` is NULL at level 0. Fails with
 * PHIAL_ERR_INPUT if a direct call of such a function cannot be inlined. */
void ph_inline_always(struct func *f, const struct call_graph *calls, struct body_lowering lowering,
                      struct arena *scratch);

#endif
