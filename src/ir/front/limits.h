/* What no front end may exceed. docs/il.md states these for users. */
#ifndef PHIAL_IR_FRONT_LIMITS_H
#define PHIAL_IR_FRONT_LIMITS_H

#include "base/base.h"

#define MAX_OBJECT_SIZE ((uint64_t)1 << 40) /* of a type, or of one data definition */

enum {
    MAX_FUNCTION_INSTS = 1 << 24,
    MAX_FRAME_SIZE = 1 << 30,
    MAX_ARGUMENTS = 1 << 14, /* or results */
    MAX_CASES = 1 << 22,     /* of one switch */
    MAX_ALIGNMENT = 1 << 24
};

#endif
