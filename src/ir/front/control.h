/* Building the control flow that QBE lacks: weighted branches, switches, several results and tail
 * calls. indirect.h has jumps to a block's address.
 *
 * A mistake that involves no name of the front end's fails at once, with PHIAL_ERR_INPUT. */
#ifndef PHIAL_IR_FRONT_CONTROL_H
#define PHIAL_IR_FRONT_CONTROL_H

#include "ir/cases.h"
#include "ir/front/signature.h"

/* ---- Branches and switches ------------------------------------------------------------------ */

enum { USUAL_WEIGHT = 1 };

/* Only the ratios of a terminator's weights count, and only if one of them `is_given`. */
struct weighted_target {
    struct label_use use;
    uint32_t weight;
    bool is_given;
};

void ph_end_with_weighted_branch(struct body *body, ref condition, struct weighted_target taken,
                                 struct weighted_target other, source_place place);

/* A switch is begun, given its cases in any order, and ended, with nothing built in between. It is
 * one predecessor of each of its targets, however many cases go there. */
struct switch_builder {
    ref subject;
    enum type type;
    bool is_weighed;
    VEC(struct switch_case) cases; /* the default first */
    struct map case_by_value, succ_by_label;
};

/* `type` is that of an integer, at which `subject` was read. */
struct switch_builder ph_begin_switch(struct body *body, ref subject, enum type type,
                                      struct weighted_target fallback);
/* `value` is cut to the type. */
void ph_add_case(struct body *body, struct switch_builder *cases, uint64_t value,
                 struct weighted_target target, source_place place);
void ph_end_switch(struct body *body, const struct switch_builder *cases, source_place place);

/* ---- Several results ------------------------------------------------------------------------ */

/* The base types of a function's or a call's results. */
struct result_list {
    const uint8_t *types;
    uint32_t count;
};

/* Gives results to the signature that was last ended, which has none. */
void ph_add_results(struct body *body, struct result_list results, source_place place);

/* As end_call(), with a variable for each result. */
void ph_end_call_with_results(struct body *body, struct call_builder *call,
                              struct result_list results, const variable_index *variables,
                              source_place place);

/* Each value was read at the type of its result. */
void ph_end_with_results(struct body *body, const ref *values, uint32_t count, source_place place);

/* ---- Tail calls ----------------------------------------------------------------------------- */

/* Ends the call and its block. The callee has the function's own results. */
void ph_end_with_tail_call(struct body *body, struct call_builder *call, source_place place);

#endif
