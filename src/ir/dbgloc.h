/* Where instructions come from in the client's own source.
 *
 * A `dbgloc` is not kept as an instruction. Each instruction has a location instead, which goes
 * wherever it goes, so no pass can see lines, count them or copy them without bound. A location in
 * inlined code names that of its call, and so on outwards:
 *
 *     1: main.c:7                        main's own
 *     2: main.c:7  callee $work          one copy of $work
 *     3: work.c:3  callee $square  in 2  one copy of $square, within that
 *     4: work.c:9                  in 3  an instruction of that copy
 *
 * Location 0 is none. Those of the function's own `dbgloc`s follow it, in the order of the text. A
 * function with no lines has no tables. */
#ifndef PHIAL_IR_DBGLOC_H
#define PHIAL_IR_DBGLOC_H

#include "ir/func.h"

/* Code that is inlined deeper than this counts as part of the call at this depth. */
enum { MAX_INLINED_DEPTH = 32 };

struct dbgloc {
    file_index file;
    uint32_t line, column;
    dbgloc_index call;   /* the location of the inlined call that it is in, or 0 */
    uint32_t depth;      /* how many calls it is in */
    symbol_index callee; /* if it is that of an inlined call, a symbol; or else NONE */
};

static inline dbgloc_index dbgloc_of(const struct func *f, ref r)
{
    return r < f->located.count ? f->located.at[r] : 0;
}

dbgloc_index ph_add_dbgloc(struct func *f, struct dbgloc location);
void ph_set_dbgloc(struct func *f, ref r, dbgloc_index location);

static inline void share_dbgloc(struct func *f, ref r, ref model)
{
    if (UNLIKELY(f->located.count))
        ph_set_dbgloc(f, r, dbgloc_of(f, model));
}

/* One copy of some code. The calls that were inlined in it become calls of their own, so that a
 * breakpoint on a callee stops in every copy. */
struct dbgloc_copier {
    struct func *to;
    const struct func *from;
    struct arena *scratch;
    dbgloc_index call; /* what the whole copy is in */
    struct map copies;
};

/* For `body`, in the place of `call`. */
struct dbgloc_copier ph_copier_for_call(struct func *f, ref call, const struct func *body,
                                        struct arena *scratch);

/* For code of the loop that `block` tests or closes. The calls that the loop is in stay shared. */
struct dbgloc_copier ph_copier_for_loop(struct func *f, block_index block, struct arena *scratch);

/* Gives `copy` the location that corresponds to that of `original`, if that has one. */
void ph_copy_dbgloc(struct dbgloc_copier *copier, ref copy, ref original);

static inline void copy_dbgloc(struct dbgloc_copier *copier, ref copy, ref original)
{
    if (UNLIKELY(dbgloc_of(copier->from, original)))
        ph_copy_dbgloc(copier, copy, original);
}

#endif
