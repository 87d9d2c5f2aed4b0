/* The passes, for the table and for tests. Each is described at the top of its file. */
#ifndef PHIAL_OPT_PASSES_H
#define PHIAL_OPT_PASSES_H

#include "opt/pass.h"

/* Values, memory and calls. */
unsigned ph_promote(struct func *f, const struct pass_context *context);
/* The same, but it does nothing unless there is a slot to promote. */
unsigned ph_promote_again(struct func *f, const struct pass_context *context);
unsigned ph_loop_tail_recursion(struct func *f, const struct pass_context *context);
unsigned ph_inline(struct func *f, const struct pass_context *context);
unsigned ph_simplify(struct func *f, const struct pass_context *context);
unsigned ph_use_constant_arguments(struct func *f, const struct pass_context *context);
unsigned ph_read_constant_data(struct func *f, const struct pass_context *context);
unsigned ph_shorten_comparisons(struct func *f, const struct pass_context *context);
unsigned ph_forward_loads(struct func *f, const struct pass_context *context);
unsigned ph_remove_dead_code(struct func *f, const struct pass_context *context);

/* Control flow. */
unsigned ph_tidy(struct func *f, const struct pass_context *context);
unsigned ph_thread_jumps(struct func *f, const struct pass_context *context);
unsigned ph_copy_traces(struct func *f, const struct pass_context *context);
unsigned ph_recover_switches(struct func *f, const struct pass_context *context);
unsigned ph_make_selects(struct func *f, const struct pass_context *context);
unsigned ph_mark_tail_calls(struct func *f, const struct pass_context *context);
unsigned ph_weigh_blocks(struct func *f, const struct pass_context *context);

/* Loops and code motion. */
unsigned ph_unroll_loops(struct func *f, const struct pass_context *context);
unsigned ph_batch_iterations(struct func *f, const struct pass_context *context);
unsigned ph_version_loops(struct func *f, const struct pass_context *context);
unsigned ph_repeat_hot_loops(struct func *f, const struct pass_context *context);
unsigned ph_widen_counters(struct func *f, const struct pass_context *context);
unsigned ph_rotate_loops(struct func *f, const struct pass_context *context);
unsigned ph_replace_fills(struct func *f, const struct pass_context *context);
unsigned ph_vectorise_loops(struct func *f, const struct pass_context *context);
unsigned ph_merge_counters(struct func *f, const struct pass_context *context);
unsigned ph_hoist_invariants(struct func *f, const struct pass_context *context);
unsigned ph_reduce_strength(struct func *f, const struct pass_context *context);
unsigned ph_schedule(struct func *f, const struct pass_context *context);
unsigned ph_interleave(struct func *f, const struct pass_context *context);
unsigned ph_sink_values(struct func *f, const struct pass_context *context);

/* Idioms. */
unsigned ph_match_idioms(struct func *f, const struct pass_context *context);
unsigned ph_merge_stores(struct func *f, const struct pass_context *context);
unsigned ph_expand_divisions(struct func *f, const struct pass_context *context);

/* Vectors. */
unsigned ph_vectorise_straight_code(struct func *f, const struct pass_context *context);

#endif
