/* What passes have to say about a function's blocks, for --annotate. */
#ifndef PHIAL_IR_REMARKS_H
#define PHIAL_IR_REMARKS_H

#include "base/vec.h"
#include "ir/index.h"

struct remark {
    block_index block;
    struct string text;
};

/* In the function's arena. A block has at most one. */
struct remarks {
    VEC(struct remark) list;
};

#endif
