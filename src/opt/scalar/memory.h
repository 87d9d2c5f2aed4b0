/* What memory is known to hold, during a walk down the dominator tree. */
#ifndef PHIAL_OPT_SCALAR_MEMORY_H
#define PHIAL_OPT_SCALAR_MEMORY_H

#include "opt/pass.h"

struct memory;

/* `flow` is the function's as the walk starts. Edges may be removed during the walk. */
struct memory *ph_memory_begin(struct func *f, const struct flow *flow,
                               const struct pass_context *context);

/* Blocks are entered in flow->dom_order; one that is skipped must lose its successors. */
void ph_memory_enter(struct memory *m, block_index block);

/* Each instruction that reads or writes is reported in turn, folded. A load is answered with the
 * value that can stand for it, which may be itself. Stores that turn out dead are removed. */
ref ph_memory_load(struct memory *m, ref load);
void ph_memory_store(struct memory *m, ref store);
void ph_memory_touch(struct memory *m, ref other);
void ph_memory_return(struct memory *m);

/* Removes the stores to private slots that nothing reads. */
void ph_memory_finish(struct memory *m);

/* Builds before `before` what `load` reads, from an access that starts at its address and covers
 * it. */
ref ph_value_left_by(struct func *f, ref earlier, ref load, ref before);

#endif
