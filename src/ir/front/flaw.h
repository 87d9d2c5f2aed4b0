/* What can be wrong with a function's body. The builder finds it, and the front end words it, since
 * only that knows what its variables and labels are called. */
#ifndef PHIAL_IR_FRONT_FLAW_H
#define PHIAL_IR_FRONT_FLAW_H

#include "ir/index.h"

/* A front end numbers these itself, from 1 and with few gaps. 0 is none. */
typedef uint32_t variable_index;
typedef uint32_t label_index;

/* Each comment names the fields of `struct flaw` that the kind sets. */
enum flaw_kind {
    FLAW_TOO_MANY_INSTS,
    FLAW_FRAME_TOO_LARGE,
    FLAW_TOO_MANY_ARGUMENTS,
    FLAW_SECOND_ELLIPSIS,
    FLAW_SECOND_ENV,
    FLAW_UNNAMED_PARAMETER, /* one follows the ellipsis */
    FLAW_NOT_VARIADIC,      /* but it uses vastart */
    FLAW_NO_RESULT,         /* but it returns a value */
    FLAW_ADDRESS_AS_FLOAT,  /* `symbol` is read at `wanted` */

    FLAW_LABEL_DEFINED_TWICE, /* `label` */
    FLAW_LABEL_UNDEFINED,     /* `label` */
    FLAW_JUMP_TO_ENTRY,       /* `label` */
    FLAW_NO_TERMINATOR,       /* in `block` */

    FLAW_PHI_IN_ENTRY,
    FLAW_PHI_TOO_LATE,      /* that of `variable` follows another instruction in `block` */
    FLAW_PHI_STRAY_INPUT,   /* `label` is no predecessor of `block` */
    FLAW_PHI_SECOND_INPUT,  /* from `label` */
    FLAW_PHI_MISSING_INPUT, /* from `block` */
    FLAW_PHI_REASSIGNED,    /* the phi of `variable` reads itself, and is not its only assignment */
    FLAW_PHI_AVOIDED,       /* that of `variable`, in `block`, does not dominate `reader` */

    FLAW_MIXED_REFERENCE, /* `variable` is assigned as a reference, and as something else */
    FLAW_NEVER_ASSIGNED,  /* `variable` */
    FLAW_WRONG_TYPE,      /* `variable` has the type `actual`, and is read at `wanted` */
    FLAW_TYPE_CHANGED     /* `variable` has the type `actual`, and is assigned a `wanted` */
};

struct flaw {
    enum flaw_kind kind;
    source_place place;
    variable_index variable;
    label_index label;
    symbol_index symbol;
    block_index block, reader;
    unsigned actual, wanted;
};

/* Fails with PHIAL_ERR_INPUT at the flaw's place. */
typedef void flaw_reporter(const void *client, const struct flaw *flaw);

#endif
