/* Making vectors, for any front end. */
#ifndef PHIAL_IR_FRONT_VECTORS_H
#define PHIAL_IR_FRONT_VECTORS_H

#include "ir/front/body.h"
#include "ir/vector_typing.h"

enum { MAX_LANES = WIDE_VECTOR_SIZE };

/* Stands for a sign, in an operation that floats have too. They have none with another. */
enum { SIGNED_OR_FLOAT = SIGN_UNSIGNED + 1 };

/* `inst` has its opcode, its `sub`, any args[2] that is no operand, and its subject_type(). This
 * works out the other type, and a sign that is left open. Returns false if there is no such
 * instruction. */
bool ph_complete_vector(struct inst *inst);

/* Adds an instruction to the open block. */
ref ph_add_vector(struct body *body, struct inst inst, source_place place);

/* Each of these adds what its result needs, which the caller then adds. */
struct inst ph_prepare_not(struct body *body, enum type type, ref x, source_place place);
/* `lanes` are operands that were read at the lane_type(). */
struct inst ph_prepare_lanes(struct body *body, enum type type, const ref *lanes,
                             source_place place);
/* `lanes` are below twice their number. */
struct inst ph_prepare_shuffle(struct body *body, enum type type, ref x, ref y,
                               const uint8_t *lanes, source_place place);

#endif
