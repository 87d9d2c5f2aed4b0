/* References and guards, as a front end leaves them, and the first step that they go through.
 *
 * - A slot with SLOT_REFERENCE starts as null, and follows its object.
 * - So does the value of an OP_REFERENCE. Whatever reads either gets the address of that moment.
 * - A call with CALL_SAFEPOINT is where objects move.
 * - A call with only CALL_GUARD is a guard. Its operands are the handler, the guard's number, the
 *   values that it reports, and its condition.
 *
 * No pass knows of the first two or the last: they are restated in plain terms before any runs. */
#ifndef PHIAL_IR_COLLECTOR_COLLECTOR_H
#define PHIAL_IR_COLLECTOR_COLLECTOR_H

#include "ir/build.h"

/* Each fails with PHIAL_ERR_INPUT, at the place of an instruction that cannot be right. */

/* Leaves every reference in a slot that is set to null, with no flag. Returns those slots. */
index_vec ph_gather_references(struct func *f, struct arena *scratch);

static inline ref build_root(struct builder at, ref reference)
{
    at.f->has_roots = true;
    return build_unary(at, OP_ROOT, TYPE_L, 0, TYPE_VOID, reference);
}

void ph_expand_guards(struct func *f);

/* Gives the reference in each of `slots` a new value after each safepoint that it outlives. */
void ph_relocate_references(struct func *f, index_vec slots, struct arena *scratch);

static inline void restate_for_collector(struct func *f, struct arena *scratch)
{
    if (!UNLIKELY(f->has_references | f->has_guards))
        return;
    struct arena_mark mark = arena_mark(scratch);
    index_vec slots = f->has_references ? ph_gather_references(f, scratch) : (index_vec){0};
    if (f->has_guards)
        ph_expand_guards(f);
    if (slots.count)
        ph_relocate_references(f, slots, scratch);
    ph_arena_release(scratch, mark);
}

#endif
