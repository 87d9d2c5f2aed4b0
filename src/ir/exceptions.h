/* Calls with a landing block.
 *
 * To the passes, such a call comes back whether or not it throws, and the block's terminator then
 * says which it was:
 *
 *     %x =l call $f()                     it has CALL_LANDS, and is the block's only such call
 *     %e =l result %call, 1               the exception and
 *     %s =w result %call, 2               the selector, which are always its last two results
 *     ...                                 anything; it runs in both cases
 *     unwind $personality, @next, @landing
 *
 * The results that do not apply hold any bits. So no pass needs to know of exceptions to be right,
 * as long as it keeps the call and the OP_UNWIND in one block, and keeps both edges even if they
 * lead to one place. Layout gives the unwinder its own copy of what stands between the two, which
 * is seldom anything, so nothing is tested when the call returns.
 *
 * As built, the two results are not there yet, and an OP_CAUGHT reads what landed last. */
#ifndef PHIAL_IR_EXCEPTIONS_H
#define PHIAL_IR_EXCEPTIONS_H

#include "ir/edit.h"

/* The successors of an OP_UNWIND. */
enum { SUCC_RETURNED, SUCC_LANDED };

/* What the unwinder hands over: the `sub` of an OP_CAUGHT, and the order of the two results. */
enum caught { CAUGHT_EXCEPTION, CAUGHT_SELECTOR, NUM_CAUGHT };

static inline enum type type_of_caught(enum caught which)
{
    return which == CAUGHT_EXCEPTION ? TYPE_L : TYPE_W;
}

static inline bool ends_in_unwind(const struct func *f, block_index block)
{
    return terminator_of(f, block)->op == OP_UNWIND;
}

/* The operands of an OP_UNWIND are the personality, and then the types that it catches: each a
 * symbol, or 0 for any. */
static inline symbol_index personality_of(const struct func *f, const struct inst *unwind)
{
    return inst_at(f, f->pool.at[unwind->first])->symbol;
}

static inline uint32_t count_catches(const struct inst *unwind)
{
    return unwind->count - 1;
}

/* NONE stands for any type. */
static inline symbol_index caught_type(const struct func *f, const struct inst *unwind, uint32_t i)
{
    const struct inst *type = inst_at(f, f->pool.at[unwind->first + 1 + i]);
    return type->op == OP_SYMBOL ? type->symbol : NONE;
}

/* The call of a block that ends in an OP_UNWIND; 0 if it has none, which is a fault. */
ref ph_landing_call(const struct func *f, block_index block);

/* What follows a call's results. */
ref ph_after_results(const struct func *f, ref call);

/* Gives a call its last two results, which come as `passings` says, and lists them in `caught`. */
void ph_add_caught(struct func *f, ref call, const struct passing *passings, ref *caught);

/* Lists those two, with 0 for one that has been removed. */
void ph_find_caught(const struct func *f, ref call, ref *caught);

#endif
