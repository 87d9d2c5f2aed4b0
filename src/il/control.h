/* The syntax of the control flow that QBE lacks: see docs/control-flow.md. */
#ifndef PHIAL_IL_CONTROL_H
#define PHIAL_IL_CONTROL_H

#include "il/extensions.h"
#include "il/operand.h"

/* The rest of a `jnz` that is not written in the usual way, from just after its first label. */
const char *ph_parse_weighted_branch(struct parser *p, ref condition, struct parsed_label taken,
                                     source_place place);

/* The values of a `ret`, in a function that has several results. */
const char *ph_parse_returned(struct parser *p, const char *at, source_place place);

/* The rest of a line that assigns several results, from the comma after the first. */
const char *ph_parse_call_of_several(struct parser *p, const char *at, variable_index first,
                                     source_place place);

/* Tells the body which of its labels have their addresses taken. */
void ph_declare_addressed_labels(struct parser *p, uint32_t count);

#endif
