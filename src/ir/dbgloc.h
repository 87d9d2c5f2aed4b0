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

typedef uint32_t lexical_index;    /* a scope of a function of the source; 0 is its outermost */
typedef uint32_t activation_index; /* 0 is none */

/* What the source's variables hold: see debug/variables.h. */
struct view {
    uint32_t first; /* of its bindings */
    uint16_t count;
    bool doubts_memory; /* variables that are in memory may not be up to date */
};

static inline bool same_view(struct view a, struct view b)
{
    return a.count == b.count && (a.count == 0 || a.first == b.first) &&
           a.doubts_memory == b.doubts_memory;
}

struct dbgloc {
    file_index file;
    uint32_t line, column;
    dbgloc_index call;   /* the location of the inlined call that it is in, or 0 */
    uint32_t depth;      /* how many calls it is in */
    symbol_index callee; /* if it is that of an inlined call, a symbol; or else NONE */

    /* These are 0 in a function that has no variables. */
    lexical_index scope;
    activation_index activation; /* of an inlined call */
    dbgloc_index row;            /* the location from which it differs only in its view, or 0 */
    struct view view;
};

static inline dbgloc_index dbgloc_of(const struct func *f, ref r)
{
    return r < f->located.count ? f->located.at[r] : 0;
}

/* Two locations with the same result are one to the line table. */
static inline dbgloc_index row_of(const struct func *f, dbgloc_index location)
{
    return location && f->dbglocs.at[location].row ? f->dbglocs.at[location].row : location;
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
