/* What a front end calls to give a call a landing block. ir/exceptions.h says what these make.
 *
 *     end_call(...);
 *     uint32_t begun = ph_begin_unwind(body, personality, place);
 *     ph_add_catch(body, begun, type, place);                        any number of times
 *     ph_end_with_unwind(body, begun, next, landing, place);
 *
 * Each fails with PHIAL_ERR_INPUT at `place`. */
#ifndef PHIAL_IR_FRONT_LANDING_H
#define PHIAL_IR_FRONT_LANDING_H

#include "ir/exceptions.h"
#include "ir/front/body.h"

/* The call that the open block ends with, but for its results and the references that are made of
 * them; or 0. A guard is no call. */
ref ph_last_call(const struct body *body);

/* Refuses an operand that is not just the address of a symbol. `role` is such as "a type". */
void ph_require_symbol(const struct body *body, ref operand, const char *role, source_place place);

uint32_t ph_begin_unwind(struct body *body, ref personality, source_place place);
/* `type` is an address, or 0 for any. */
void ph_add_catch(struct body *body, uint32_t begun, ref type, source_place place);
void ph_end_with_unwind(struct body *body, uint32_t begun, struct label_use next,
                        struct label_use landing, source_place place);

/* Whether `r` is made only if its call does not throw. */
static inline bool is_returned_value(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    return inst->op == OP_RESULT && has_landing(inst_at(f, inst->args[0]));
}

/* Whether operand `i` of `user` is such a value, and may be read after its call has thrown. */
bool ph_may_miss_result(struct func *f, ref user, uint32_t i);

#endif
