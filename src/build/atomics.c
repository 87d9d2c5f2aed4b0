/* Volatile and atomic accesses, and the promises of one access. */
#include "build/attributes.h"
#include "ir/front/access.h"

static struct inst *last_inst(const phial_builder *b)
{
    return inst_at(&b->func, last_added(b));
}

static enum sync sync_of(phial_builder *b, phial_order order)
{
    static const uint8_t syncs[] = {[PHIAL_RELAXED] = SYNC_RELAXED,
                                    [PHIAL_ACQUIRE] = SYNC_ACQUIRE,
                                    [PHIAL_RELEASE] = SYNC_RELEASE,
                                    [PHIAL_ACQ_REL] = SYNC_ACQ_REL,
                                    [PHIAL_SEQ_CST] = SYNC_SEQ_CST};
    if ((unsigned)order >= COUNT_OF(syncs))
        MISUSE(b, "%d is not an order", (int)order);
    return (enum sync)syncs[order];
}

static void refuse_if(phial_builder *b, const char *problem)
{
    if (problem)
        MISUSE(b, "%s", problem);
}

/* ---- Loads and stores ----------------------------------------------------------------------- */

static phial_value load(phial_builder *b, phial_type type, ref address, enum sync sync)
{
    const struct scalar_type *scalar = ph_scalar_type(b, type);
    add_inst(b, OP_LOAD, scalar->type, address, 0)->sub = load_access(scalar);
    refuse_if(b, ph_sync_access(last_inst(b), sync));
    return value_handle(b, last_added(b));
}

static void store(phial_builder *b, phial_type type, ref address, phial_value value, enum sync sync)
{
    const struct scalar_type *scalar = ph_scalar_type(b, type);
    ref stored = ph_use_low(b, value, scalar->type, "the value");
    add_inst(b, OP_STORE, TYPE_VOID, address, stored)->sub = as_unsigned(scalar->access);
    refuse_if(b, ph_sync_access(last_inst(b), sync));
}

phial_value phial_volatile_load(phial_builder *b, phial_type type, phial_value address,
                                int64_t offset)
{
    ENTER_FOR(b, phial_value);
    return load(b, type, ph_use_address(b, address, offset), SYNC_VOLATILE);
}

void phial_volatile_store(phial_builder *b, phial_type type, phial_value address, int64_t offset,
                          phial_value value)
{
    ENTER(b);
    store(b, type, ph_use_address(b, address, offset), value, SYNC_VOLATILE);
}

phial_value phial_atomic_load(phial_builder *b, phial_type type, phial_value address,
                              phial_order order)
{
    ENTER_FOR(b, phial_value);
    return load(b, type, ph_use_address(b, address, 0), sync_of(b, order));
}

void phial_atomic_store(phial_builder *b, phial_type type, phial_value address, phial_value value,
                        phial_order order)
{
    ENTER(b);
    store(b, type, ph_use_address(b, address, 0), value, sync_of(b, order));
}

/* ---- Updates -------------------------------------------------------------------------------- */

/* Gives its order to the update that was added last, and extends the old value as its type says. */
static phial_value end_update(phial_builder *b, const struct scalar_type *scalar, phial_order order)
{
    refuse_if(b, ph_sync_access(last_inst(b), sync_of(b, order)));
    if (is_below_word(scalar) && is_signed(scalar->access))
        add_inst(b, OP_EXT, TYPE_W, last_added(b), 0)->sub = scalar->access;
    return value_handle(b, last_added(b));
}

phial_value phial_atomic_update(phial_builder *b, phial_update update, phial_type type,
                                phial_value address, phial_value value, phial_order order)
{
    static const uint8_t updates[] = {
        [PHIAL_EXCHANGE] = UPDATE_EXCHANGE, [PHIAL_FETCH_ADD] = UPDATE_ADD,
        [PHIAL_FETCH_SUB] = UPDATE_SUB,     [PHIAL_FETCH_AND] = UPDATE_AND,
        [PHIAL_FETCH_OR] = UPDATE_OR,       [PHIAL_FETCH_XOR] = UPDATE_XOR};
    ENTER_FOR(b, phial_value);
    if ((unsigned)update >= COUNT_OF(updates))
        MISUSE(b, "%d is not an update", (int)update);
    const struct scalar_type *scalar = ph_scalar_type(b, type);
    ref place = ph_use_address(b, address, 0);
    ref operand = ph_use_low(b, value, scalar->type, "the value");
    init_update(add_inst(b, OP_UPDATE, scalar->type, 0, 0), (enum update)updates[update],
                as_unsigned(scalar->access), place, operand);
    return end_update(b, scalar, order);
}

phial_value phial_compare_and_swap(phial_builder *b, phial_type type, phial_value address,
                                   phial_value expected, phial_value desired, phial_order order)
{
    ENTER_FOR(b, phial_value);
    const struct scalar_type *scalar = ph_scalar_type(b, type);
    ref place = ph_use_address(b, address, 0);
    ref from = ph_use_low(b, expected, scalar->type, "the expected value");
    ref to = ph_use_low(b, desired, scalar->type, "the desired value");
    init_cas(add_inst(b, OP_CAS, scalar->type, 0, 0), as_unsigned(scalar->access), place, from, to);
    return end_update(b, scalar, order);
}

void phial_fence(phial_builder *b, phial_order order)
{
    ENTER(b);
    require_block(b);
    enum sync sync = sync_of(b, order);
    add_inst(b, OP_FENCE, TYPE_VOID, 0, 0)->flags = (uint8_t)sync;
}

/* ---- Promises ------------------------------------------------------------------------------- */

void phial_promise_access(phial_builder *b, unsigned promises)
{
    ENTER(b);
    require_block(b);
    if (promises & ~(unsigned)(PHIAL_PLAIN_MEMORY | PHIAL_IN_BOUNDS))
        MISUSE(b, "an access can promise only PHIAL_PLAIN_MEMORY and PHIAL_IN_BOUNDS");
    ref last = block_at(&b->func, b->body.at.point.block)->last;
    if (is_reference(b, last) && inst_at(&b->func, last)->args[0] == inst_at(&b->func, last)->prev)
        last = inst_at(&b->func, last)->prev; /* a load of PHIAL_REF */
    refuse_if(b, ph_promise_access(inst_at(&b->func, last), ph_promises_among(promises)));
}
